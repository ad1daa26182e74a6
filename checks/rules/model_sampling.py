"""Finds small models that assign the metavariables of an instance."""

import random
from collections.abc import Iterator, Sequence

from foldcheck.checks.rules.bindings import ELEMENT, ENCODING, FORM, IS_STATIC, SIZE, STATIC_SIZE, UNKNOWN
from foldcheck.checks.rules.instance import RuleInstance
from foldcheck.semantics import static_shapes
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import FALSE, INT, Term, TermRewriter, list_subterms, make_and, make_int, make_or
from foldcheck.semantics.smt.z3_solver import Model, SolverStatus, open_optional_constraint_solver, solve_assertions
from foldcheck.syntax.ir.attributes import FloatType, TensorType

_QUERY_TIMEOUT_SECONDS = 0.2
_MAX_MAGNITUDE = 12
_MAX_ATTEMPT_COUNT = 8


class ModelSampler:
    """Finds models of `assertions` that satisfy as many soft constraints as possible, in priority order."""

    def __init__(
        self, instance: RuleInstance, assertions: Sequence[Term], encoding: SmtEncoding = SmtEncoding.ABSTRACT
    ) -> None:
        self._instance, self._assertions, self._encoding = instance, list(assertions), encoding
        layouts = [instance.bindings.get_layout(name) for name in instance.rule.variables if name.is_tensor]
        scalar_bindings = [
            entry
            for instantiated_op in instance.instantiated_ops.values()
            for scalar_bindings in instantiated_op.index_lists.values()
            for entry in scalar_bindings
        ]
        terms = [
            *assertions,
            *(term for shape, encoding in layouts for term in (*shape, encoding)),
            *(
                term
                for scalar_binding in scalar_bindings
                for term in (scalar_binding.constant_value, scalar_binding.is_inline)
            ),
        ]
        self._symbols = [
            term for term in list_subterms(terms) if term.op == "symbol" and term.sort is INT and not term.args
        ]

    def _select_symbols(self, *roles: str) -> list[Term]:
        return [symbol for symbol in self._symbols if len(symbol.data.key) == 3 and symbol.data.key[1] in roles]

    def _select_integer_symbols(self) -> list[Term]:
        return [
            symbol
            for symbol in self._select_symbols(STATIC_SIZE, SIZE, ELEMENT)
            if not isinstance(symbol.data.key[2], FloatType)
        ]

    def _make_printability_constraints(self) -> list[Term]:
        """Return the constraints under which the instance can be printed as MLIR."""
        types = self._instance.bindings.types_by_legality_symbol

        def is_bounded(type: TensorType, dim: int) -> Term:
            others = ((holds, other) for holds, other in types.items() if other.rank == type.rank)
            return make_and(
                static_shapes.is_dynamic(other.shape[dim]) | ~(holds & _make_encoding_equality(type, other))
                for holds, other in others
            )

        illegal_by_bounds = [
            holds
            | make_or(
                ~static_shapes.is_dynamic(size) & is_bounded(type, dim) for dim, size in enumerate(type.shape)
            )
            for holds, type in types.items()
        ]
        return [
            self._instance.has_non_negative_sizes,
            make_and(illegal_by_bounds),
            make_and(number.between(-_MAX_MAGNITUDE, _MAX_MAGNITUDE) for number in self._select_symbols(ENCODING)),
            *(number.between(-_MAX_MAGNITUDE, _MAX_MAGNITUDE) for number in self._select_integer_symbols()),
        ]

    def find_simplest_model(self, *soft_constraints: Term) -> Model | None:
        """Return a model with few encodings and static sizes, and no size of 0 or 1, as far as possible."""
        return self._solve_with_soft_constraints(
            [
                *self._make_printability_constraints(),
                *soft_constraints,
                *(number.equals(0) for number in self._select_symbols(ENCODING)),
                *(number <= 0 for number in self._select_symbols(ENCODING)),
                *(size.between(2, 6) for size in self._select_symbols(SIZE, STATIC_SIZE)),
                *(form.equals(UNKNOWN) for form in self._select_symbols(IS_STATIC, FORM)),
                *(number.between(0, 4) for number in self._select_integer_symbols()),
            ]
        )

    def _find_nontrivial_cast_model(self) -> Model | None:
        """Return a model whose casts change the shape. Folding an identity cast has no obligation to violate."""
        bindings, casts = (
            self._instance.bindings,
            (op for op in self._instance.rule.source_ops if has_trait(op.name, Trait.CAST)),
        )
        shapes = (
            (bindings.get_layout(op.operands["source"][0]).shape, bindings.get_layout(op.result).shape)
            for op in casts
            if op.result
        )
        return self.find_simplest_model(*(~static_shapes.are_shapes_equal(*pair) for pair in shapes))

    def find_empty_tensor_model(self) -> Model | None:
        """Return a model with empty tensors.

        Those of one static shape are equal, which can expose a lost encoding.
        """
        flags = [flag > 0 for flag in self._select_symbols(IS_STATIC, FORM)]
        return self._solve_with_soft_constraints(
            [
                *self._make_printability_constraints(),
                *flags,
                *(number.equals(0) for number in self._select_integer_symbols()),
            ]
        )

    def sample_model(self, rng: random.Random) -> Model | None:
        """Return a random model or None.

        Each symbol gets a value that does not simplify the assertions to false.
        """
        choices = {
            symbol: list(range(symbol.lower_bound, symbol.upper_bound + 1))
            for symbol in self._select_symbols(IS_STATIC, FORM)
        }
        choices |= {number: [0, 0, 0, -1, -1, -2] for number in self._select_symbols(ENCODING)}
        choices |= {number: [0, 1, 2, 3, 4, 2, 3, 4, 5, 6] for number in self._select_integer_symbols()}
        for _ in range(_MAX_ATTEMPT_COUNT):
            rest, chosen = make_and([*self._assertions, self._instance.has_non_negative_sizes]), []
            for symbol, options in choices.items():
                larger = range(7, 50) if len(options) > 6 else ()
                for value in (*rng.sample(options, len(options)), *larger):
                    if (narrowed := TermRewriter({symbol: make_int(value)})(rest)) is not FALSE:
                        rest = narrowed
                        chosen.append(symbol.equals(value))
                        break
                else:
                    break
            else:
                model = solve_assertions(
                    [*self._assertions, *chosen, *self._make_printability_constraints()[:2]],
                    self._encoding,
                    _QUERY_TIMEOUT_SECONDS,
                )
                if not isinstance(model, SolverStatus):
                    return model
        return None

    def generate_models(self, random_model_count: int) -> Iterator[Model]:
        """Yield the simplest model, two special cases, and up to `random_model_count` random models."""
        if (simplest_model := self.find_simplest_model()) is not None:
            yield simplest_model
            yield from filter(
                None, (attempt() for attempt in (self._find_nontrivial_cast_model, self.find_empty_tensor_model))
            )
            yield from filter(None, (self.sample_model(random.Random(seed)) for seed in range(random_model_count)))

    def _solve_with_soft_constraints(self, soft_constraints: Sequence[Term]) -> Model | None:
        """Return a model that satisfies `soft_constraints` greedily in order, or None if there is no model."""
        satisfied, pending = list[Term](), [list(soft_constraints)]
        with open_optional_constraint_solver(self._assertions, soft_constraints, self._encoding) as solve_with:
            best = solve_with([], max(5 * _QUERY_TIMEOUT_SECONDS, min(get_remaining_seconds() / 8, 15)))
            while pending and not isinstance(best, SolverStatus):
                batch = pending.pop()
                model = solve_with(satisfied + batch, _QUERY_TIMEOUT_SECONDS)
                if not isinstance(model, SolverStatus):
                    satisfied, best = satisfied + batch, model
                elif len(batch) > 1:
                    pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
        return None if isinstance(best, SolverStatus) else best


def _make_encoding_equality(first: TensorType, second: TensorType) -> Term:
    return Term.equals(*(vars(type.encoding)["number"] for type in (first, second)))
