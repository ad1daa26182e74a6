"""The assumptions of a proof: that `before` has no undefined behavior."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from foldcheck.checks.refinement.induction import build_loop_lemmas
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.integers import get_index_max
from foldcheck.semantics.smt.range_simplifier import simplify_with_ranges
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    ONE,
    TRUE,
    ZERO,
    Term,
    by_id,
    get_conjuncts,
    list_subterms,
    make_and,
    make_constant_function,
    make_int,
    substitute_symbols,
)
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import Condition, ConditionKind
from foldcheck.semantics.uninitialized import is_poison_symbol
from foldcheck.semantics.values import SCALAR_SHAPE, Index, Tensor

# A quantifier over a tensor with at most this many elements is expanded.
MAX_EXPANDED_POSITION_COUNT = 64
_MAX_MATCH_COUNT = 16


class Premises(NamedTuple):
    """The part of a run of `before` that may be assumed."""

    conditions: Sequence[Condition]
    shape_constraints: ShapeConstraints

    @staticmethod
    def from_state(state: State) -> Premises:
        return Premises(state.trace.conditions, state.shape_constraints)


class Assumptions:
    """Converts the conditions of a run into quantifier-free assertions. `runs` lists nested runs last."""

    def __init__(
        self, runs: Sequence[Premises], max_expanded_position_count: int = MAX_EXPANDED_POSITION_COUNT
    ) -> None:
        self._shape_constraints = runs[-1].shape_constraints
        self._max_expanded_position_count = max_expanded_position_count
        conditions = [condition for run in runs for condition in run.conditions]
        self.unspecified_preconditions = [
            condition for condition in conditions if condition.kind is ConditionKind.UNSPECIFIED_PRECONDITION
        ]
        conditions = [
            condition for condition in conditions if condition.kind is not ConditionKind.UNSPECIFIED_PRECONDITION
        ]
        self.quantified_conditions = [condition for condition in conditions if condition.predicate.shape]
        self._expensive_conditions = [
            condition
            for condition in conditions
            if condition.kind is ConditionKind.EXPENSIVE_ASSUMPTION and not condition.predicate.shape
        ]
        scalar_terms = (
            condition.predicate.instantiate_at(SCALAR_SHAPE)
            for condition in conditions
            if condition.kind is not ConditionKind.EXPENSIVE_ASSUMPTION and not condition.predicate.shape
        )
        self._ground_assertions = dict.fromkeys(
            part for term in scalar_terms for part in get_conjuncts(self.simplify_term(term))
        )
        self._ground_assertions.update(
            (variable.equals(self.simplify_term(variable)), None) for variable in self._shape_constraints.bindings
        )

    @cached_property
    def _extents(self) -> dict[Term, None]:
        return dict.fromkeys(sorted(map(self.simplify_term, self._shape_constraints.extents), key=by_id))

    def simplify_term(self, term: Term) -> Term:
        return self._shape_constraints.simplify(term)

    def get_unproved_conjuncts(self, goal: Term) -> list[Term]:
        """Return the conjuncts of `goal` that do not follow trivially from the assumptions."""
        parts = (
            simplify_with_ranges(part, self._extents)
            for part in get_conjuncts(self.simplify_term(goal))
            if part not in self._ground_assertions
        )
        return [part for part in parts if part is not TRUE]

    def has_trivial_model(self) -> bool:
        """Return True if the assumptions hold when all sizes are 0 or 1, and so are all other integer inputs."""
        if self.quantified_conditions:
            return False
        bindings = self._shape_constraints.bindings
        terms = [
            term
            for term in self._ground_assertions
            if term.op != "equals" or bindings.keys().isdisjoint(list_subterms([term]))
        ]
        terms += (
            self.simplify_term(variable).between(variable.lower_bound, variable.upper_bound)
            for variable in bindings
        )
        terms += (
            self.simplify_term(condition.predicate.instantiate_at(SCALAR_SHAPE))
            for condition in self._expensive_conditions
        )
        all_symbols = {term.data for term in list_subterms(terms) if term.op == "symbol"}
        symbols = {symbol for symbol in all_symbols if symbol.sort is INT and not symbol.abstracted_source}
        no_poison = {
            symbol: make_constant_function(FALSE)
            for symbol in all_symbols
            if is_poison_symbol(symbol) and not symbol.abstracted_source
        }
        for size, other in ((1, 0), (1, 1), (0, 0)):
            assignment = {
                symbol: min(max(size if symbol.lower_bound == 0 else other, symbol.lower_bound), symbol.upper_bound)
                for symbol in symbols
            }
            if (
                make_and(
                    substitute_symbols(
                        terms,
                        {symbol: make_constant_function(make_int(value)) for symbol, value in assignment.items()}
                        | no_poison,
                    )
                )
                is TRUE
            ):
                return True
        return False

    def add_lemma(self, proved: Term) -> None:
        self._ground_assertions.update(dict.fromkeys(get_conjuncts(proved)))

    def build_assertions(
        self, query: Term, positions: Sequence[Index] = (), includes_expensive: bool = False
    ) -> list[Term]:
        """Return `query` and the assumptions, with quantified ones instantiated at `positions` and at reads."""
        # An instance reads earlier tensors, which requires more instances of their conditions.
        instances = [
            term
            for condition in reversed(self.quantified_conditions)
            for term in self._instantiate_condition(condition, positions, query is not TRUE)
        ]
        if includes_expensive:
            reads = [term for term in list_subterms([query]) if term.op == "symbol" and term.args]
            instances += [
                term
                for condition in self.quantified_conditions
                for term in _generate_matching_instances(condition.predicate, reads)
            ]
            instances += [
                condition.predicate.instantiate_at(SCALAR_SHAPE) for condition in self._expensive_conditions
            ]
        assertions = [query, *self._ground_assertions, *map(self.simplify_term, instances)]
        assertions += build_loop_lemmas(assertions[:1], self._shape_constraints, includes_expensive)
        all_subterms = set(list_subterms(assertions))
        for extent in self._extents:
            if all(
                part in all_subterms
                for part in (extent.args if extent.op == "sum" else [extent])
                if part is not ONE
            ):
                assertions.append(extent.between(0, get_index_max()))
        return [term for term in dict.fromkeys(assertions) if term is not TRUE or term is query]

    def _instantiate_condition(
        self, condition: Condition, positions: Sequence[Index], has_goal: bool
    ) -> list[Term]:
        """Return the instances of the quantified `condition` that a query may need."""
        shape = condition.predicate.shape
        all_positions = shape.enumerate_positions(self._max_expanded_position_count)
        indices = list(all_positions or (Index([ZERO] * len(shape)), Index(size - 1 for size in shape)))
        if has_goal:
            reads = (read for reader in condition.readers for read in reader.reads)
            indices += [read if read.origin else Index(map(self.simplify_term, read)) for read in reads]
            indices += [
                shape.make_symbolic_index(),
                *(position for position in positions if len(position) == len(shape)),
            ]
        return [condition.predicate.instantiate_at(position) for position in indices]


def _generate_matching_instances(predicate: Tensor, reads: Sequence[Term]) -> Iterator[Term]:
    """Yield `predicate` at the positions where it reads the same elements as `reads`."""
    position = predicate.shape.make_symbolic_index("pattern")
    patterns = [
        term for term in list_subterms([predicate.instantiate_at(position)]) if set(term.args) & set(position)
    ]
    symbols = [term for term in patterns if term.op == "symbol"]
    indices_by_variable: dict[Term, list[Term]] = {i: [] for i in position}
    for pattern, read in itertools.product(symbols, reads):
        for variable, index in zip(pattern.args, read.args, strict=False) if pattern.data == read.data else ():
            if variable in indices_by_variable and index not in indices_by_variable[variable]:
                indices_by_variable[variable].append(index)
    fallback = predicate.shape.make_symbolic_index()
    choices = [
        indices_by_variable[i] if i is not ZERO and indices_by_variable[i] else [default]
        for i, default in zip(position, fallback, strict=True)
    ]
    for indices in itertools.islice(itertools.product(*choices), _MAX_MATCH_COUNT):
        yield predicate.instantiate_at(Index(indices))


def select_connected_assertions(assertions: Sequence[Term]) -> list[Term]:
    """Return `assertions[0]` and the assertions that share symbols with it, directly or transitively."""
    neighbors: dict[object, list[object]] = defaultdict(list)
    for term in list_subterms(assertions):
        parts: list[object] = [argument for argument in term.args if argument.op not in ("constant", "true")]
        for part in [*parts, term.data] if term.op == "symbol" else parts:
            neighbors[part].append(term)
            neighbors[term].append(part)
    reached: set[object] = {assertions[0]}
    pending = list(reached)
    while pending:
        unvisited = [item for item in neighbors[pending.pop()] if item not in reached]
        reached.update(unvisited)
        pending += unvisited
    return [assertion for assertion in assertions if assertion in reached]
