"""Proves or refutes one rule."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule, check_function, make_error_result, make_invalid_ir_result
from foldcheck.checks.refinement.assumptions import Assumptions
from foldcheck.checks.refinement.explanation import add_explanation
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.solver_portfolio import (
    SHORT_TIMEOUT_SECONDS,
    CandidateQuery,
    SolverQuery,
    get_sufficient_goal,
    prove_by_subgoals,
    prove_goal,
    prove_goals_jointly,
)
from foldcheck.checks.results import Kind, Result, Verdict, make_unsupported_result
from foldcheck.checks.rules import concrete_instance
from foldcheck.checks.rules.case_enumeration import ELEMENT_TYPES, MAX_CHECKED_RANK, RuleCase
from foldcheck.checks.rules.instance import RuleInstance
from foldcheck.checks.rules.model_sampling import ModelSampler
from foldcheck.checks.rules.preservation_checks import PreservationChecker
from foldcheck.checks.rules.rank_bound import RankBound, compute_rank_bound
from foldcheck.checks.rules.rule import NoSuchInstanceError, Rule
from foldcheck.checks.rules.symbolic_instance import InstanceExecution
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics.smt.context import DeadlineExceededError, get_remaining_seconds, term_scope
from foldcheck.semantics.smt.smtlib import SmtEncoding, SmtScript
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, make_and
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.ir.attributes import join_with_commas
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import Chunk

_MAX_UNPROVEN_COUNT = 6
_RANDOM_MODEL_COUNT = 3
_CONCRETE_ELEMENT_TYPES = (ELEMENT_TYPES[:1], ELEMENT_TYPES)  # all the same, and all different
_PINNED_GIVEN_NOTE = (
    "each `arith.divui` of i1 gives `before` undefined behavior unless a value is the one chosen for `given`"
)


class UnprovenObligation(NamedTuple):
    """An obligation that was not proved, and the assertions whose models may refute it."""

    description: str
    assertions: list[Term]
    encoding: SmtEncoding = SmtEncoding.ABSTRACT
    can_retry_thoroughly: bool = False  # proving more equalities of values and types may help
    is_static: bool = False


class _WholeShapeUseError(Exception):
    """Execution shows that the rule does not treat each dim independently."""


def find_whole_shape_use(execution: InstanceExecution, preservation: PreservationChecker) -> str | None:
    """Return a reason against a rank bound that only execution reveals, or None."""
    if execution.vc_generator.assumptions.quantified_conditions:
        return "an op of the source pattern has a condition on all elements"
    if execution.has_uninitialized_dependency:
        return "it computes with uninitialized contents"
    return "an attribute's contract may depend on any dim" if preservation.has_declared_values else None


def prove_rule(rule: Rule, context: Context, can_refute: bool = True) -> Result:
    """Return the result for `rule`. Without `can_refute`, an unproved rule is `unknown`, which is faster."""
    return _prove_with_retries(rule, context, can_refute)._replace(
        expected=rule.expected_verdict if can_refute else None
    )


def _prove_with_retries(rule: Rule, context: Context, can_refute: bool) -> Result:
    timeout_seconds = context.settings.timeout
    try:
        with term_scope(timeout_seconds):
            is_thorough, fastmath_index = False, 0
            while True:
                attempt = _ProofAttempt(rule, context, is_thorough, fastmath_index, can_refute)
                result = attempt.check_rule()
                if result.verdict is Verdict.UNKNOWN and attempt.can_retry_thoroughly and not is_thorough:
                    is_thorough = True
                elif result.verdict is Verdict.UNKNOWN and attempt.has_other_choices:
                    fastmath_index += 1
                else:
                    return result
    except UnsupportedError as error:
        return make_unsupported_result(error.subject, str(error))
    except DeadlineExceededError:
        return Result(Verdict.UNKNOWN, f"timed out after {timeout_seconds:g} s (--timeout)")


@contextmanager
def instantiate_rule(rule: Rule, rule_case: RuleCase, context: Context) -> Iterator[RuleInstance]:
    """Yield the instance for `rule_case`, whose terms are valid only inside the block.

    Raises NoSuchInstanceError.
    """
    with term_scope():
        instance = RuleInstance(rule, rule_case, context)
        with instance.bindings.enable_placeholders():
            yield instance


def make_proof_result(rule: Rule, bound: RankBound) -> Result:
    """Return the result for a rule that holds in every case up to `bound`."""
    limits = [f"up to rank {MAX_CHECKED_RANK}, as {bound.unbounded_reason}"] if bound.unbounded_reason else []
    sampled_types = rule.enumerator.sampled_types
    limits += [f"for the element types {join_with_commas(sampled_types)}"] if sampled_types else []
    if limits:
        return Result(Verdict.BOUNDED, f"holds {'; and '.join(limits)}")
    return Result(
        Verdict.PROVED,
        f"holds at every rank, as rank {bound.rank} suffices" if rule.enumerator.free_rank_variables else "",
    )


class _ProofAttempt:
    """One pass over the cases of a rule, with a fixed fastmath choice and thoroughness."""

    def __init__(
        self, rule: Rule, context: Context, is_thorough: bool, fastmath_index: int, can_refute: bool
    ) -> None:
        self._fastmath, self._can_refute = fastmath_index, can_refute
        self._rule, self._context, self._is_thorough = rule, context, is_thorough
        self._unproven_descriptions: list[str] = []
        self._has_match = self._is_defined = False
        self._parse_failure: Result | None = None  # for a result pattern that does not parse as MLIR
        self._given: list[Term] = []  # assertions that make a model assign the values in `given`
        self.can_retry_thoroughly = self.has_other_choices = False

    def check_rule(self) -> Result:
        source_tensor_count = sum(name.is_tensor and not name.is_new for name in self._rule.variables)
        self._rank_bound = compute_rank_bound(self._rule, 2 * source_tensor_count if self._is_thorough else 1)
        try:
            return self._check_cases(self._rank_bound)
        except _WholeShapeUseError as error:
            self._rank_bound = RankBound(MAX_CHECKED_RANK, str(error), is_per_dim=False)
            return self._check_cases(self._rank_bound)

    def _check_cases(self, bound: RankBound) -> Result:
        for rule_case in self._rule.enumerator.enumerate_cases(bound.rank):
            with suppress(NoSuchInstanceError), instantiate_rule(self._rule, rule_case, self._context) as instance:
                for unproven in self._find_unproven_obligations(instance):
                    if self._can_refute and (refutation := self._find_refutation(instance, unproven)):
                        return refutation
                    self._unproven_descriptions.append(unproven.description)
                    self.can_retry_thoroughly |= unproven.can_retry_thoroughly
            if len(self._unproven_descriptions) >= (_MAX_UNPROVEN_COUNT if self._can_refute else 1):
                break
        if self._parse_failure:
            return self._parse_failure
        if self._unproven_descriptions:
            return Result(Verdict.UNKNOWN, f"could neither prove nor refute that {self._unproven_descriptions[0]}")
        if not self._is_defined:
            message = (
                "the source pattern has undefined behavior wherever the rule applies"
                if self._has_match
                else "no valid source pattern meets the guard"
            )
            message += f", up to rank {MAX_CHECKED_RANK}" if bound.unbounded_reason else ""
            is_sampled = self._rule.enumerator.sampled_types is not None
            return Result(
                Verdict.VACUOUS, message + f", for the element types {join_with_commas(ELEMENT_TYPES)}" * is_sampled
            )
        return make_proof_result(self._rule, bound)

    def _can_fail(self, instance: RuleInstance, holds: Term) -> bool:
        """Return False if the premise of `instance` provably implies `holds`."""
        facts = instance.bindings.make_legality_congruence_axiom() if self._is_thorough else TRUE
        return (
            solve_assertions([~holds, instance.premise, facts], SmtEncoding.ABSTRACT, get_remaining_seconds() / 4)
            is not SolverStatus.UNSAT
        )

    def _find_unproven_obligations(self, instance: RuleInstance) -> Iterator[UnprovenObligation]:
        if self._can_fail(instance, instance.has_numeric_operands):
            raise InputError(
                "the result pattern uses a size that may be dynamic as a number; `.dim` is the run-time size"
            )
        for op, name, holds in instance.restated_types:
            if self._can_fail(instance, holds):
                raise_input_error(
                    op.location, f"{name.location.text} need not have the type written here; `_` omits it"
                )
        static = [instance.premise, instance.bindings.make_legality_congruence_axiom()]
        if self._can_fail(instance, instance.is_valid):
            failure = [~instance.is_valid, *static]
            # Prefer a counterexample whose source pattern has no undefined behavior.
            defined = [
                *failure,
                *InstanceExecution(instance, is_source_only=True).vc_generator.assumptions.build_assertions(TRUE),
            ]
            is_possible = not isinstance(
                solve_assertions(defined, SmtEncoding.ABSTRACT, SHORT_TIMEOUT_SECONDS), SolverStatus
            )
            yield UnprovenObligation(
                "the result pattern is valid",
                defined if is_possible else failure,
                can_retry_thoroughly=True,
                is_static=True,
            )
        if instance.is_valid is FALSE:
            return
        execution = InstanceExecution(instance, fastmath_index=self._fastmath)
        self.has_other_choices |= execution.has_other_choices
        self._given = [
            instance.given,
            *(symbol.equals(execution.substitute_runtime_values(symbol)) for symbol in instance.given_values),
        ]
        if mismatch := execution.vc_generator.mismatch:
            raise mismatch
        preservation = PreservationChecker(execution, self._is_thorough)
        if self._unproven_descriptions:
            execution.assume_condition(instance.is_valid)
        if (
            self._rule.enumerator.free_rank_variables
            and self._rank_bound.is_per_dim
            and (reason := find_whole_shape_use(execution, preservation))
        ):
            raise _WholeShapeUseError(reason)
        yield from self._check_runtime_obligations(execution, preservation)
        assumptions = execution.vc_generator.assumptions
        for description, holds in (
            ("encodings", preservation.make_no_loss_condition()),
            ("attributes", preservation.make_attribute_condition()),
        ):
            if self._can_fail(instance, holds) and not prove_goal(assumptions, holds):
                failure = [*assumptions.build_assertions(~holds), *static]
                yield UnprovenObligation(
                    f"the {description} are preserved", failure, can_retry_thoroughly=description == "encodings"
                )
        if self._can_fail(instance, instance.has_non_negative_sizes):
            yield UnprovenObligation(
                "no static size is negative", [~instance.has_non_negative_sizes, *static], is_static=True
            )
        if not self._is_defined:
            self._has_match |= (
                solve_assertions([instance.premise], SmtEncoding.MIXED, SHORT_TIMEOUT_SECONDS)
                is not SolverStatus.UNSAT
            )
            query = SolverQuery(assumptions, TRUE)
            list(_take_until_exact(query.generate_candidates((SHORT_TIMEOUT_SECONDS,))))
            self._is_defined = not query.is_unsat

    def _check_runtime_obligations(
        self, execution: InstanceExecution, preservation: PreservationChecker
    ) -> Iterator[UnprovenObligation]:
        """Yield the unproven run-time obligations. Sizes come first, as their equality simplifies the elements."""
        pending_obligations = [*execution.vc_generator.obligations, *preservation.make_encoding_obligations()]
        on_sizes = [
            obligation
            for obligation in pending_obligations
            if obligation.kind in (Kind.UNDEFINED, Kind.SHAPE) and not any(obligation.positions)
        ]
        yield from self._check_obligations(execution.vc_generator.assumptions, on_sizes)
        execution.assume_condition(make_and(obligation.goal for obligation in on_sizes))
        yield from self._check_obligations(
            execution.vc_generator.assumptions,
            [obligation for obligation in pending_obligations if obligation not in on_sizes],
        )

    def _check_obligations(
        self, assumptions: Assumptions, obligations: list[Obligation]
    ) -> Iterator[UnprovenObligation]:
        """Yield those `obligations` that are not proved. Each is assumed for the later ones."""
        pending_obligations = [
            (obligation, goal)
            for obligation in obligations
            if (goal := make_and(assumptions.get_unproved_conjuncts(obligation.goal))) is not TRUE
        ]
        if prove_goals_jointly(assumptions, pending_obligations):
            assumptions.add_lemma(make_and(goal for _, goal in pending_obligations))
            return
        for obligation, goal in pending_obligations:
            goal, description = (
                make_and(assumptions.get_unproved_conjuncts(goal)),
                _DESCRIPTIONS_BY_KIND[obligation.kind],
            )
            query = SolverQuery(assumptions, ~goal, obligation.positions)
            if not prove_by_subgoals(
                assumptions, get_sufficient_goal(assumptions, obligation, goal), obligation.positions
            ):
                candidates = (
                    candidate
                    for candidate in query.generate_candidates((SHORT_TIMEOUT_SECONDS, 2.0))
                    if candidate.has_model
                )
                satisfiable_queries = [
                    UnprovenObligation(description, candidate.assertions, candidate.encoding)
                    for candidate in _take_until_exact(candidates)
                ]
                if not query.is_unsat:
                    unproven = (
                        satisfiable_queries[-1]
                        if satisfiable_queries
                        else UnprovenObligation(
                            description, assumptions.build_assertions(~goal, obligation.positions)
                        )
                    )
                    yield unproven._replace(can_retry_thoroughly=obligation.kind is Kind.ENCODING_FALSE)
            assumptions.add_lemma(goal)

    def _find_refutation(self, instance: RuleInstance, unproven: UnprovenObligation) -> Result | None:
        """Return a refutation with two functions that `verify` refutes, or None if none was found."""
        tried = set()
        given = [] if unproven.is_static or not instance.given_values else self._given
        is_guard_exact = (
            unproven.encoding is not SmtEncoding.ABSTRACT
            or SmtScript([instance.premise], unproven.encoding).is_exact
        )
        encoding = unproven.encoding if is_guard_exact else SmtEncoding.MIXED
        models = ModelSampler(instance, [*unproven.assertions, *given], encoding).generate_models(
            _RANDOM_MODEL_COUNT
        )
        for model, elements in ((model, elements) for model in models for elements in _CONCRETE_ELEMENT_TYPES):
            with suppress(NoSuchInstanceError):
                texts = concrete_instance.format_instance(instance, model, elements)
                if texts in tried:
                    continue
                tried.add(texts)
                result = verify_instance(texts, self._context)
                if result.counterexample and instance.given_values:
                    texts = concrete_instance.format_instance(instance, model, elements, is_given_pinned=True)
                    result = verify_instance(texts, self._context)
                    if not result.counterexample:
                        continue
                    result = result._replace(notes=(*result.notes, _PINNED_GIVEN_NOTE))
                if result.verdict is Verdict.REFUTED:
                    return result._replace(before=texts.before, after=texts.after)
                if unproven.is_static and result.file == "after" and not self._parse_failure:
                    self._parse_failure = make_invalid_ir_result(result.message)._replace(
                        before=texts.before, after=texts.after
                    )
        return None


def _take_until_exact(candidates: Iterator[CandidateQuery]) -> Iterator[CandidateQuery]:
    for candidate in candidates:
        yield candidate
        if candidate.is_exact:
            return


def verify_instance(texts: concrete_instance.InstanceTexts, context: Context) -> Result:
    """Return the result of `verify` on the two functions of `texts`."""
    before, after = (
        ParsedModule.try_parse(name, Chunk(text)) for name, text in zip(texts._fields, texts, strict=True)
    )
    if isinstance(before, InputError):
        return make_error_result("before", before)
    if isinstance(after, InputError):
        return make_error_result("after", after)
    (old,), (new,) = before.functions.values(), after.functions.values()
    result = check_function(old, before, after, context)
    assert result
    return add_explanation(result, old, new, context) if result.verdict is Verdict.REFUTED else result


_DESCRIPTIONS_BY_KIND = {
    Kind.UNDEFINED: "the result pattern has no undefined behavior",
    Kind.SHAPE: "the shapes are the same",
    Kind.VALUE: "the values are the same",
    Kind.ENCODING_FALSE: "the encodings hold",
    Kind.ATTRIBUTE: "the attributes' claims hold",
}
