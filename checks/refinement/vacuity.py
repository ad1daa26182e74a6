"""Checks whether `before` has undefined behavior on every input."""

from foldcheck.checks.refinement import counterexample_search
from foldcheck.checks.refinement.solver_portfolio import SHORT_TIMEOUT_SECONDS, SolverQuery
from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.checks.refinement.vc_generator import VcGenerator
from foldcheck.checks.results import Result, Verdict
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import TRUE, make_and
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.semantics.state import State
from foldcheck.semantics.values import skolemize


def is_vacuous(generator: VcGenerator) -> bool:
    """Return True if `before` provably has undefined behavior on every input."""
    assumptions = generator.get_initial_assumptions()
    if assumptions.has_trivial_model():
        return False
    query = SolverQuery(assumptions, TRUE)
    for candidate in query.generate_candidates((SHORT_TIMEOUT_SECONDS,)):
        is_witness = candidate.is_exact and not assumptions.quantified_conditions
        if is_witness or (candidate.has_model and counterexample_search.has_defined_input(generator, candidate)):
            return False
    return query.is_unsat


def make_vacuous_result(generator: VcGenerator) -> Result:
    return Result(
        Verdict.VACUOUS, f"`before` has undefined behavior on every input{_format_contradiction(generator.before)}"
    )


def _format_contradiction(before: State) -> str:
    """Return a message suffix for the first condition that contradicts the earlier ones, or an empty string."""
    terms = [
        make_and(map(condition.predicate.instantiate_at, condition.predicate.shape.enumerate_positions(64) or ()))
        & skolemize([condition.predicate])
        for condition in before.trace.conditions
    ]
    low, high = 0, len(terms)
    while low < high:
        middle = (low + high) // 2
        is_contradiction = (
            solve_assertions(terms[: middle + 1], SmtEncoding.MIXED, SHORT_TIMEOUT_SECONDS) is SolverStatus.UNSAT
        )
        low, high = (low, middle) if is_contradiction else (middle + 1, high)
    if low == len(terms):
        return ""
    return (
        f": {format_op_location(before.trace.conditions[low].op)} requires that {before.trace.conditions[low].name}"
    )
