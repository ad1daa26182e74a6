"""Computes the verdict for one pair of valid functions."""

import time
from collections.abc import Iterator

from foldcheck.checks.refinement import counterexample_search
from foldcheck.checks.refinement.counterexample_blockers import find_constraining_attribute
from foldcheck.checks.refinement.fastmath_choices import list_fastmath_choices
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.solver_portfolio import (
    SHORT_TIMEOUT_SECONDS,
    SolverQuery,
    get_sufficient_goal,
    prove_by_subgoals,
    prove_goal,
    prove_goals_jointly,
)
from foldcheck.checks.refinement.vacuity import is_vacuous, make_vacuous_result
from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.checks.refinement.vc_generator import FunctionPair, VcGenerator
from foldcheck.checks.results import Kind, Result, Verdict, make_unsupported_result, select_primary_result
from foldcheck.semantics.fastmath import FastMath
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import DeadlineExceededError, term_scope
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, list_subterms, make_and
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.verifier import list_with_callees
lazy from foldcheck.checks.refinement import compositional_check

ASSUME_NO_POISON = "--assume-no-poison"
UNROLL_BOUND = 3
_MIN_COMPOSITIONAL_OP_COUNT = 32  # a function with at least this many ops is first checked compositionally
# Constants up to this size are compared element by element if the quantified goal is not proved.
_MAX_EXPANDED_ELEMENT_COUNT = 1 << 20
_CLAIM_KINDS = (Kind.ENCODING_FALSE, Kind.ATTRIBUTE)
_GOAL_DESCRIPTIONS = {
    Kind.UNDEFINED: "that `after` has no undefined behavior",
    Kind.ENCODING_FALSE: "that the encodings hold",
    Kind.ATTRIBUTE: "that the attributes' claims hold",
}


def check_refinement(pair: FunctionPair, timeout: float) -> Result:
    """Return the verdict on whether `pair.after` refines `pair.before`. `timeout` is in seconds."""
    deadline = time.monotonic() + timeout
    result = _check_until(pair, deadline, timeout)
    if pair.assume_no_poison or not pair.before.type.inputs or not _can_be_due_to_poison(result):
        return result
    result_without_poison = _check_until(pair._replace(assume_no_poison=True), deadline, timeout)
    if result_without_poison.verdict is Verdict.REFUTED:
        return result_without_poison
    return (
        result._replace(holds_with=(ASSUME_NO_POISON,))
        if result_without_poison.verdict is Verdict.PROVED
        else result
    )


def _can_be_due_to_poison(result: Result) -> bool:
    if result.verdict is Verdict.REFUTED:
        example = result.counterexample
        return (
            any(argument.poison for argument in example.arguments)
            if example
            else result.kind is not Kind.ENCODING_LOST
        )
    return result.verdict in (Verdict.UNKNOWN, Verdict.UNSUPPORTED, Verdict.BOUNDED)


def _check_until(pair: FunctionPair, deadline: float, timeout: float) -> Result:
    """Return the verdict that is reached by `deadline`. `timeout` is only used in messages."""
    difference, result = "", None
    if len(pair.before.body[0].operations) >= _MIN_COMPOSITIONAL_OP_COUNT:
        result, difference = compositional_check.check_compositionally(pair, deadline - time.monotonic())
    if result is None:
        functions = list_with_callees(pair.before) + list_with_callees(pair.after)
        has_loops = any(has_trait(op, Trait.LOOP) for function in functions for op in function.op.walk())
        result = _check_whole_function(pair, (deadline - time.monotonic()) / (1 + has_loops), timeout)
        if has_loops and result.verdict in (Verdict.UNKNOWN, Verdict.UNSUPPORTED):
            unrolled = _check_whole_function(
                pair._replace(unroll_bound=UNROLL_BOUND), deadline - time.monotonic(), timeout
            )
            result = unrolled if unrolled.verdict in (Verdict.PROVED, Verdict.REFUTED, Verdict.BOUNDED) else result
    if difference and result.verdict in (Verdict.REFUTED, Verdict.UNKNOWN, Verdict.UNSUPPORTED):
        return result._replace(message=f"{result.message}; {difference}")
    return result


def _check_whole_function(pair: FunctionPair, remaining_seconds: float, timeout: float) -> Result:
    """Return the verdict of comparing the functions without cut points. `timeout` is only used in messages."""
    findings: list[Result] = []
    try:
        with term_scope(remaining_seconds, pair.index_width):
            for choices in _order_fastmath_choices(pair):
                findings = []
                for finding in _generate_findings(pair._replace(fastmath=choices)):
                    findings.append(finding)
                    # Prefer a counterexample that needs no edge case: keep searching if this one does.
                    needs_edge_case = finding.counterexample and finding.counterexample.needs
                    if finding.verdict in (Verdict.REFUTED, Verdict.VACUOUS) and not needs_edge_case:
                        return finding
                if select_primary_result(findings).verdict in (Verdict.PROVED, Verdict.REFUTED):
                    break
    except UnsupportedError as error:
        return make_unsupported_result(error.subject, str(error))
    except DeadlineExceededError:
        findings.append(Result(Verdict.UNKNOWN, f"timed out after {timeout:g} s (--timeout)"))
    return select_primary_result(findings)


def _order_fastmath_choices(pair: FunctionPair) -> list[FastMath | None]:
    """Return the fastmath choices, starting with one that has a quick proof. A wrong one can use up the timeout."""

    def is_proved_quickly(choices: FastMath | None) -> bool:
        generator = VcGenerator.from_functions(pair._replace(fastmath=choices), pair.make_arguments())
        goal = make_and(obligation.goal for obligation in generator.obligations)
        return bool(prove_goal(generator.assumptions, goal, quickly=True))

    options = list_fastmath_choices(pair)
    best_index = (
        next((n for n, choices in enumerate(options) if is_proved_quickly(choices)), 0) if len(options) > 1 else 0
    )
    fresh = list_fastmath_choices(pair)  # a run mutates the choices
    return [fresh.pop(best_index), *fresh]


def _generate_findings(pair: FunctionPair) -> Iterator[Result]:
    """Yield each reason why `pair` is not proved."""
    generator = VcGenerator.from_functions(pair, pair.make_arguments())
    findings = _generate_failures(generator)
    first = next(findings, None)
    # A counterexample is an input on which `before` has no undefined behavior.
    if not (first and first.counterexample) and is_vacuous(generator):
        yield make_vacuous_result(generator)
    yield from [first] if first else []
    yield from findings
    if loops := [op for op, is_within_bound in generator.unwinding_assumptions if is_within_bound is not TRUE]:
        suffix = " and each loop like it" if len(set(loops)) > 1 else ""
        yield Result(
            Verdict.BOUNDED,
            f"holds where {format_op_location(loops[0])}{suffix} runs at most {pair.unroll_bound} times",
        )


def _generate_failures(generator: VcGenerator) -> Iterator[Result]:
    """Yield a result for each obligation, encoding or attribute whose check fails."""
    if mismatch := generator.mismatch:
        yield make_unsupported_result(mismatch.subject, str(mismatch))
    assumptions = generator.assumptions
    pending_obligations = [
        (obligation, goal)
        for obligation in generator.obligations
        if (goal := make_and(assumptions.get_unproved_conjuncts(obligation.goal))) is not TRUE
    ]
    if prove_goals_jointly(assumptions, pending_obligations):
        pending_obligations = []
    yield from _check_obligations(
        generator, [item for item in pending_obligations if item[0].kind not in _CLAIM_KINDS]
    )
    # A lost encoding is reported before a false one, which it often causes.
    yield from generator.check_encoding_losses()
    yield from _check_obligations(generator, [item for item in pending_obligations if item[0].kind in _CLAIM_KINDS])
    yield from generator.check_attributes()


def _check_obligations(
    generator: VcGenerator, pending_obligations: list[tuple[Obligation, Term]]
) -> Iterator[Result]:
    """Yield a result for each obligation that is not proved. Proved scalar goals become lemmas."""
    for obligation, goal in pending_obligations:
        goal = make_and(generator.assumptions.get_unproved_conjuncts(goal))
        if failure := _check_obligation(generator, obligation, goal):
            yield failure
        elif not any(obligation.positions):
            generator.assumptions.add_lemma(goal)


def _check_obligation(generator: VcGenerator, obligation: Obligation, goal: Term) -> Result | None:
    """Return None if `goal` is proved, and otherwise a refuted, unsupported or unknown result."""
    assumptions = generator.assumptions
    if any(term.op == "table" for term in list_subterms([goal])):
        if prove_goal(assumptions, goal, obligation.positions, quickly=True):
            return None
        expanded = make_and(assumptions.get_unproved_conjuncts(obligation.expand_goal(_MAX_EXPANDED_ELEMENT_COUNT)))
        goal = expanded if expanded in (TRUE, FALSE) or len(expanded.args) <= 4096 else goal
    if prove_by_subgoals(assumptions, get_sufficient_goal(assumptions, obligation, goal), obligation.positions):
        return None
    query = SolverQuery(assumptions, ~goal, obligation.positions)
    attribute = find_constraining_attribute(generator.pair.before, goal)
    blocking_op = attribute or generator.matcher.find_blocking_op(obligation.kind, goal)
    if generator.mismatch:
        candidates = query.generate_candidates(
            (SHORT_TIMEOUT_SECONDS,), 1
        )  # no proof is possible, so only try for a cheap refutation
    else:
        candidates = (
            query.generate_candidates((SHORT_TIMEOUT_SECONDS,))
            if blocking_op or counterexample_search.has_uninterpreted_op(goal)
            else query.generate_candidates()
        )
    assertions: list[Term] = []
    for candidate in candidates:
        assertions = candidate.assertions
        refutation = (
            None if blocking_op else counterexample_search.find_counterexample(generator, obligation, candidate)
        )
        if refutation and not (blocking_op := generator.matcher.find_blocking_op(refutation.kind, goal)):
            return refutation
    if query.is_unsat:
        return None
    subject = _GOAL_DESCRIPTIONS.get(obligation.kind, f"that the results have the same {obligation.kind}")
    abstractions = counterexample_search.find_abstractions([goal]) or counterexample_search.find_abstractions(
        assertions
    )
    if op := blocking_op or next(
        (abstraction.description for abstraction in abstractions if abstraction.is_op), None
    ):
        return make_unsupported_result(op, f"cannot show {subject}: it depends on {op}, which has no semantics")
    if query.is_unknown:
        reason = "Z3 returned unknown"
    elif abstractions:
        reason = f"it depends on {abstractions[0]}"
    elif assumptions.unspecified_preconditions:
        precondition = assumptions.unspecified_preconditions[0]
        reason = f"it depends on whether {format_op_location(precondition.op)} guarantees that {precondition.name}"
    else:
        reason = "all models were spurious"
    return Result(Verdict.UNKNOWN, f"could neither prove nor refute {subject}: {reason}")
