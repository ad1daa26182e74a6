"""Infers the weakest condition under which a rule is correct."""

import itertools
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.refinement.solver_portfolio import prove_goal
from foldcheck.checks.results import Result, Verdict, make_unsupported_result
from foldcheck.checks.rules.inference.formula_minimization import (
    Clause,
    FormulaPrinter,
    InferenceError,
    find_assignment,
    format_conjunction,
    minimize_condition,
)
from foldcheck.checks.rules.inference.quantifier_elimination import compute_failure_condition, find_reads
from foldcheck.checks.rules.instance import RuleInstance
from foldcheck.checks.rules.preservation_checks import PreservationChecker
from foldcheck.checks.rules.prove import find_whole_shape_use, make_proof_result, prove_rule
from foldcheck.checks.rules.rank_bound import compute_rank_bound
from foldcheck.checks.rules.rule import NoSuchInstanceError, Rule
from foldcheck.checks.rules.symbolic_instance import InstanceExecution, make_substitution
from foldcheck.checks.rules.type_variables import Metavariable, RankVariable, ValueVariable
from foldcheck.semantics.smt.context import DeadlineExceededError, term_scope
from foldcheck.semantics.smt.integers import make_floor_div
from foldcheck.semantics.smt.terms import (
    FALSE,
    TRUE,
    Symbol,
    Term,
    TermRewriter,
    find_symbols,
    list_subterms,
    make_and,
    make_int,
    make_ite,
    make_or,
)
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.uninitialized import is_poison_symbol
from foldcheck.syntax.ir.attributes import join_with_commas


class _InstanceConditions:
    """The exact conditions under which one instance is correct: statically, for its sizes, and for its elements.

    Each is a formula over the metavariables and the inputs' scalars and sizes, and may assume the earlier ones.
    """

    def __init__(self, instance: RuleInstance) -> None:
        self.instance = instance
        self.is_valid = instance.is_valid & instance.has_non_negative_sizes
        self.premises = [instance.premise, instance.bindings.make_legality_congruence_axiom()]
        self.size_condition = self.element_condition = TRUE
        self.is_empty = FALSE  # the last result
        self.definedness_assumptions: list[Term] = []
        self.unbounded_reason: str | None = None
        if find_assignment([self.is_valid, *self.premises]) is not None:
            self._compute_conditions(InstanceExecution(instance, assume_no_poison=True))

    def check_with_poison(self, mentioned: Container[ValueVariable]) -> None:
        """Raise InferenceError unless the condition suffices even if all but the `mentioned` values are poison."""
        condition = make_and([*self.premises, self.is_valid, self.size_condition, self.element_condition])
        if self.instance.assume_no_poison or find_assignment([condition, *self.definedness_assumptions]) is None:
            return
        execution, sources = InstanceExecution(self.instance), self.instance.bindings.scalar_sources
        preservation = PreservationChecker(execution, is_thorough=True, is_value_equality_assumed=True)
        mentioned_terms = [term for term, source in sources.items() if source.name in mentioned]
        execution.assume_condition(condition & execution.make_no_poison_condition(mentioned_terms))
        for obligation in (*execution.vc_generator.obligations, *preservation.make_encoding_obligations()):
            has_poison = any(map(is_poison_symbol, find_symbols([obligation.goal])))
            if has_poison and not prove_goal(
                execution.vc_generator.assumptions, obligation.goal, obligation.positions
            ):
                raise InferenceError("it depends on which operands are poison; --assume-no-poison rules that out")

    def _compute_conditions(self, execution: InstanceExecution) -> None:
        preservation = PreservationChecker(execution, is_thorough=True, is_value_equality_assumed=True)
        self.unbounded_reason = find_whole_shape_use(execution, preservation)
        execution.assume_condition(make_and([*self.premises, self.is_valid]))
        assumptions = execution.vc_generator.assumptions
        self.definedness_assumptions = [term for term in assumptions.build_assertions(TRUE) if not find_reads(term)]
        self.is_empty = make_or(size.equals(0) for size in getattr(execution.source_outputs[-1], "shape", ()))
        pending_obligations = [*execution.vc_generator.obligations, *preservation.make_encoding_obligations()]
        scalar_obligations = [
            obligation
            for obligation in pending_obligations
            if not any(obligation.positions) and not find_reads(obligation.goal)
        ]
        size_condition = assumptions.simplify_term(
            make_and(
                [
                    preservation.make_no_loss_condition(),
                    preservation.make_attribute_condition(),
                    *(obligation.goal for obligation in scalar_obligations),
                ]
            )
        )
        if (
            find_assignment([~make_and(preservation.conservative_conditions), *self.definedness_assumptions])
            is not None
        ):
            raise InferenceError(
                "a new tensor may lose an encoding in special instances; `where unencoded` rules that out"
            )
        self.size_condition = _eliminate_count_symbols(size_condition)
        if find_assignment([size_condition, *self.definedness_assumptions]) is not None:
            execution.assume_condition(size_condition)
            assumptions = execution.vc_generator.assumptions
            unmet = (
                obligation
                for obligation in pending_obligations
                if obligation not in scalar_obligations
                and not prove_goal(assumptions, obligation.goal, obligation.positions, quickly=True)
            )
            self.element_condition = _eliminate_count_symbols(
                ~make_or(compute_failure_condition(obligation, assumptions) for obligation in unmet)
            )

    def list_conditions(self) -> Iterator[tuple[Term, list[Term]]]:
        """Yield each condition, with the assumptions under which it may be simplified."""
        yield self.is_valid, self.premises
        yield self.size_condition, self.definedness_assumptions
        yield self.element_condition, [self.size_condition, *self.definedness_assumptions]


def _eliminate_count_symbols(formula: Term) -> Term:
    """Return `formula` with each block count symbol replaced by its size divided by the block size."""

    def rewrite_count(term: Term) -> Term:
        is_count = term.op == "symbol" and isinstance(term.data.key, tuple) and term.data.key[0] == "count of"
        return make_floor_div(term.data.key[2], make_int(term.data.key[1])) if is_count else term

    return TermRewriter({}, rewrite_count)(formula)


def infer_precondition(rule: Rule, context: Context) -> Result:
    """Return the result for `rule`, with its weakest precondition as `condition` and `guard` if one was found."""
    proof = prove_rule(rule, context, can_refute=False)
    if proof.verdict in (Verdict.PROVED, Verdict.BOUNDED):
        rebuilds = rule.new_encoding and " where ".join(filter(None, (rule.new_encoding, rule.guard_text)))
        return proof._replace(condition="true", guard="true", rebuilds=rebuilds if rule.pattern else None)
    if proof.verdict in (Verdict.VACUOUS, Verdict.UNSUPPORTED):
        return proof
    timeout_seconds = context.settings.timeout
    try:
        with term_scope(timeout_seconds):
            return _PreconditionInference(rule, context).infer_result()
    except InferenceError as error:
        return Result(Verdict.UNKNOWN, f"found no exact condition: {error}")
    except UnsupportedError as error:
        return make_unsupported_result(error.subject, str(error))
    except DeadlineExceededError:
        return Result(Verdict.UNKNOWN, f"timed out after {timeout_seconds:g} s (--timeout)")


class _Generalization(NamedTuple):
    """A way to generalize a condition that was found at rank 1 to other ranks."""

    list_symbols: frozenset[Term] = frozenset()  # generalized to each entry of their list
    can_be_empty: bool = False  # the condition on elements is waived for an empty result
    existential_clauses: tuple[Clause, ...] = ()  # these hold of some dim, and the others of all
    dim: Metavariable | None = None  # which dim that is, if the rule names it


class _PreconditionInference:
    """Finds the condition in one case, and then proves a generalization of it in all other cases."""

    def __init__(self, rule: Rule, context: Context) -> None:
        self._rule, self._rank_bound = rule, compute_rank_bound(rule)
        self._mentioned_values: set[ValueVariable] | None = None  # by the first case's minimized condition
        self._instances = self._enumerate_conditions(context)
        if (first := next(self._instances, None)) is None:
            raise InferenceError("no valid source pattern was found")
        self._first = first
        with self._first.instance.bindings.enable_placeholders():
            self._clauses = [minimize_condition(*pair) for pair in self._first.list_conditions()]
            terms = list_subterms(literal for part in self._clauses for clause in part for literal in clause)
            sources = first.instance.bindings.scalar_sources
            self._mentioned_values = {sources[term].name for term in terms if term in sources}
            first.check_with_poison(self._mentioned_values)
        self._list_symbols = self._find_list_symbols(terms)

    def _enumerate_conditions(self, context: Context) -> Iterator[_InstanceConditions]:
        for rule_case in self._rule.enumerator.enumerate_cases(
            self._rank_bound.rank + (not self._rank_bound.unbounded_reason)
        ):
            with suppress(NoSuchInstanceError):
                instance = RuleInstance(self._rule, rule_case, context)
                with instance.bindings.enable_placeholders():
                    conditions = (
                        _InstanceConditions(instance) if find_assignment([instance.premise]) is not None else None
                    )
                    if conditions and self._mentioned_values is not None:
                        conditions.check_with_poison(self._mentioned_values)
                yield from [conditions] if conditions else []

    def _find_list_symbols(self, terms: list[Term]) -> dict[Term, RankVariable]:
        """Return the symbols in `terms` that are the single entry of a list of variable length, with its dims."""
        rule, bindings = self._rule, self._first.instance.bindings
        owners = {name.label: name.axes for name in rule.variables if name.is_tensor}
        owners |= {
            metavariable.label: metavariable.axes for metavariable in rule.metavariables if metavariable.axes
        }
        owners |= {f"{name.label}[0]": name.per_dim_of for name in rule.variables if name.per_dim_of}
        keys = ((term, term.data.key) for term in terms if term.op == "symbol" and len(term.data.key) == 3)
        axes_by_symbol = {
            term: owners[label].root for term, (label, _, dim) in keys if dim == 0 or label.endswith("[0]")
        }
        return {
            term: axes
            for term, axes in axes_by_symbol.items()
            if axes.rank is None and bindings.get_rank(axes) == 1
        }

    def _instantiate_clause(
        self, clause: Clause, conditions: _InstanceConditions, generalization: _Generalization
    ) -> Term:
        """Return `clause` generalized to the case of `conditions`."""
        symbols = [term for term in list_subterms(clause) if term in generalization.list_symbols]
        if not symbols:
            return make_or(clause)

        def move_symbol(symbol: Term, dim: int) -> Term:
            label, role, list_index = symbol.data.key
            key = (
                (label, role, dim) if list_index == 0 else (f"{label.removesuffix('[0]')}[{dim}]", role, list_index)
            )
            return Symbol(key, *symbol.data[1:])()

        def instantiate_at_dim(dim: int) -> Term:
            return make_substitution({symbol: move_symbol(symbol, dim) for symbol in symbols})(make_or(clause))

        bindings = conditions.instance.bindings
        dims = range(bindings.get_rank(self._list_symbols[symbols[0]]))
        if clause not in generalization.existential_clauses:
            return make_and(map(instantiate_at_dim, dims))
        if generalization.dim:
            return instantiate_at_dim(bindings.rule_case.choices[generalization.dim])
        return make_or(
            [
                *map(instantiate_at_dim, dims),
                *(
                    literal
                    for literal in clause
                    if generalization.list_symbols.isdisjoint(list_subterms([literal]))
                ),
            ]
        )

    def _is_exact(self, conditions: _InstanceConditions, generalization: _Generalization) -> bool:
        """Return True if `generalization` is equivalent to `conditions`.

        Sizes and elements are checked together, as an element has no position at rank 0.
        """
        if any(
            len(self._get_rank_variables(clause, generalization)) > 1 for part in self._clauses for clause in part
        ):
            return False
        is_valid, size_condition, element_condition = (
            make_and(self._instantiate_clause(clause, conditions, generalization) for clause in part)
            for part in self._clauses
        )
        at_run_time = size_condition & (
            element_condition | conditions.is_empty if generalization.can_be_empty else element_condition
        )
        return _is_equivalent(is_valid, conditions.is_valid, conditions.premises) and (
            find_assignment([is_valid, *conditions.premises]) is None
            or _is_equivalent(
                at_run_time,
                conditions.size_condition & conditions.element_condition,
                conditions.definedness_assumptions,
            )
        )

    def _get_rank_variables(self, clause: Clause, generalization: _Generalization) -> set[RankVariable]:
        return {self._list_symbols[term] for term in list_subterms(clause) if term in generalization.list_symbols}

    def _enumerate_generalizations(self) -> Iterator[_Generalization]:
        """Yield the candidate generalizations, the simplest first."""
        lists, empty_options = frozenset(self._list_symbols), [False, True][: 1 + bool(self._clauses[-1])]
        yield from itertools.starmap(
            _Generalization, itertools.product(dict.fromkeys([lists, frozenset()]), empty_options)
        )
        per_dim = [
            clause for part in self._clauses for clause in part if not lists.isdisjoint(list_subterms(clause))
        ]
        yield from (_Generalization(lists, False, (clause,)) for clause in per_dim)
        for metavariable in (
            metavariable
            for metavariable in self._rule.metavariables
            if metavariable.kind == "dim" and metavariable.axes
        ):
            assert metavariable.axes
            own = {symbol for symbol, axes in self._list_symbols.items() if axes is metavariable.axes.root}
            named = tuple(clause for clause in per_dim if not own.isdisjoint(list_subterms(clause)))
            for chosen in dict.fromkeys([named, *((clause,) for clause in named)]) if named else ():
                yield from (
                    _Generalization(lists, can_be_empty, chosen, metavariable) for can_be_empty in empty_options
                )

    def infer_result(self) -> Result:
        generalizations, reason = list(self._enumerate_generalizations()), "it differs in other cases"
        try:
            for conditions in itertools.chain([self._first] if self._clauses[-1] else [], self._instances):
                if not (
                    generalizations := [
                        generalization
                        for generalization in generalizations
                        if self._is_exact(conditions, generalization)
                    ]
                ):
                    break
        except InferenceError as error:
            generalizations, reason = [], str(error)
        if not generalizations:
            first_condition = _strip_sigils(self._format_condition(_Generalization()))
            raise InferenceError(
                f"for {_format_case(self._first.instance)} it is `{first_condition}`, but {reason}"
            )
        generalization = generalizations[0]
        verdict, message = make_proof_result(self._rule, self._rank_bound)[:2]
        is_of_some_dim = self._clauses[-1] or (generalization.existential_clauses and not generalization.dim)
        if self._first.unbounded_reason and self._rule.enumerator.free_rank_variables:
            verdict, message = Verdict.BOUNDED, f"up to rank {self._rank_bound.rank}"
        elif verdict is Verdict.PROVED and is_of_some_dim and self._rule.enumerator.free_rank_variables:
            verdict, message = (
                Verdict.BOUNDED,
                f"up to rank {self._rank_bound.rank + 1}, and sufficient at every rank",
            )
        elif verdict is Verdict.PROVED:
            message = "at every rank" * bool(self._rule.enumerator.free_rank_variables)
        return Result(
            verdict,
            f"the condition is necessary and sufficient {message.removeprefix('holds ')}".rstrip(),
            condition=_strip_sigils(self._format_condition(generalization)),
            guard=self._format_condition(generalization, is_guard=True),
        )

    def _format_condition(self, generalization: _Generalization, is_guard: bool = False) -> str:
        static, size_clauses, element_clauses = self._clauses
        empty_disjuncts = [f"any({self._rule.replacements[-1][0].label}.dim == 0)"] * generalization.can_be_empty

        def make_printer(clause: Clause) -> FormulaPrinter:
            scope = (
                (generalization.dim.label if generalization.dim else "any")
                if clause in generalization.existential_clauses
                else "all"
            )
            return FormulaPrinter(generalization.list_symbols, scope, is_guard)

        needed = [*size_clauses, *([] if empty_disjuncts else element_clauses)] if is_guard else []
        return format_conjunction(
            [
                *([text] for clause in needed for text in make_printer(clause).format_const_tests(clause)),
                *(make_printer(clause).format_disjuncts(clause) for clause in (*static, *size_clauses)),
                *([*make_printer(clause).format_disjuncts(clause), *empty_disjuncts] for clause in element_clauses),
            ]
        )


def _is_equivalent(first: Term, second: Term, context: list[Term]) -> bool:
    return find_assignment([make_ite(first, ~second, second), *context]) is None


def _strip_sigils(text: str) -> str:
    return re.sub(r"[%$](?=\w)", "", text)


def _format_case(instance: RuleInstance) -> str:
    rule_case = instance.bindings.rule_case
    tensors = [name for name in instance.rule.variables if name.is_tensor and name.label[0] == "%"]
    firsts = {name.axes.root: name for name in reversed(tensors)}.values()
    choices: list[tuple[Any, object]] = [*rule_case.reassociations.items(), *rule_case.choices.items()]
    types = dict.fromkeys(
        type for elements, type in rule_case.element_types.items() if not elements.type and elements.constraints
    )
    return join_with_commas(
        [
            *(f"{name.label} of rank {instance.bindings.get_rank(name.axes)}" for name in firsts),
            *(f"{metavariable.label} = {value}" for metavariable, value in choices if metavariable.label),
            *types,
        ]
    )
