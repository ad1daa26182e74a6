"""Eliminates the existential quantifiers over input elements and positions from the failure of an obligation.

Each round takes one model, and expresses its position and its few nonzero elements in terms of the rule's scalars
and sizes. That is a witness wherever the same formula holds. The rounds end when there is no other model.
"""

from collections.abc import Callable, Sequence
from functools import cache

from foldcheck.checks.refinement.assumptions import Assumptions, select_connected_assertions
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.rules.inference.formula_minimization import InferenceError, find_assignment
from foldcheck.semantics.smt.integers import make_floor_div
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    ZERO,
    Symbol,
    Term,
    TermRewriter,
    get_summands,
    list_subterms,
    make_and,
    make_int,
    make_ite,
    make_or,
)
from foldcheck.semantics.values import Index, skolemize

_MAX_ROUND_COUNT = 100
_BOUND_OFFSETS = (0, 1, -1, 2, -2, 3, -3)  # from a bound to the next value that meets a condition on remainders


def find_reads(term: Term) -> list[Term]:
    """Return the tensor elements and uninterpreted functions that `term` depends on."""
    return [
        part for part in list_subterms([term]) if part.op == "symbol" and (part.args or part.data.abstracted_source)
    ]


def _find_quantified_variables(term: Term) -> list[Term]:
    return [
        part for part in list_subterms([term]) if part.op == "symbol" and part.data.key[0] in ("read", "position")
    ]


def compute_failure_condition(obligation: Obligation, assumptions: Assumptions) -> Term:
    """Return the exact quantifier-free condition under which `obligation` can fail, or raise InferenceError."""
    query_assertions = assumptions.build_assertions(~obligation.goal, obligation.positions)
    query, *facts = map(assumptions.simplify_term, query_assertions)
    # What is assumed of elements unrelated to the failing position only slows the solver down.
    assertions = select_connected_assertions(
        [
            query,
            *(
                fact
                for fact in facts
                if _find_quantified_variables(fact) or not find_reads(fact) or not _find_quantified_variables(query)
            ),
        ]
    )
    reads, goal_reads = find_reads(make_and(assertions)), find_reads(assertions[0])
    if abstracted_source := next(
        (read.data.abstracted_source for read in reads if read.data.abstracted_source), None
    ):
        raise InferenceError(f"it depends on {abstracted_source}")
    claims = assumptions.simplify_term(
        skolemize((condition.predicate for condition in assumptions.quantified_conditions), "any")
    )
    failure_condition = FALSE
    # Most failures need no other nonzero elements than those that the goal reads.
    for support in (goal_reads, reads):
        restrict_to_support = _make_sparse_rewriter(support)
        failure = _eliminate_boolean_symbols(make_and(map(restrict_to_support, assertions)))
        # The assertions have the claims at some positions only.
        if find_assignment([~restrict_to_support(claims), failure, ~failure_condition]) is not None:
            break
        for _ in range(_MAX_ROUND_COUNT):
            if (values := find_assignment([failure, ~failure_condition])) is None:
                break
            failure_condition |= _project_variables(failure, values)
        if find_assignment([*assertions, ~failure_condition]) is None:
            return failure_condition
    raise InferenceError("its counterexamples follow no simple pattern")


def _eliminate_boolean_symbols(formula: Term) -> Term:
    """Return the condition that `formula` holds for some value of each Boolean symbol, which no model assigns."""
    for symbol in [term for term in list_subterms([formula]) if term.op == "symbol" and term.sort is BOOL]:
        formula = make_or(TermRewriter({symbol: value})(formula) for value in (FALSE, TRUE))
    return formula


def _make_sparse_rewriter(support: Sequence[Term]) -> Callable[[Term], Term]:
    """Return a rewriter that makes all tensors zero, except for a variable at each read in `support`."""

    def rewrite_read(term: Term) -> Term:
        if term.op != "symbol" or not term.args:
            return term
        value = ZERO
        for read_index, read in enumerate(support):
            if read.data == term.data:
                symbol = Symbol(("read", read_index), INT, read.lower_bound, read.upper_bound)()
                value = make_ite(Index(term.args).equals(read.args), symbol, value)
        return value

    if any(find_reads(index) for read in support for index in read.args):
        raise InferenceError("it depends on indices that are read from a tensor")
    return TermRewriter({}, rewrite_read)


def _project_variables(failure: Term, values: dict[Term, Term]) -> Term:
    """Return `failure` with a term for each quantified variable, chosen so that it still holds for `values`."""
    evaluated = TermRewriter(values)
    for variable in _find_quantified_variables(failure):
        bounds = _find_bounds(failure, variable)
        candidates = (*(bound + step for step in _BOUND_OFFSETS for bound in bounds), values[variable])
        is_witness = cache(lambda value: TermRewriter({**values, variable: value})(failure) is TRUE)  # noqa: B023
        chosen = next(
            candidate
            for candidate in candidates
            if variable.lower_bound <= evaluated(candidate).lower_bound <= variable.upper_bound
            and is_witness(evaluated(candidate))
        )
        failure = TermRewriter({variable: chosen})(failure) & chosen.between(
            variable.lower_bound, variable.upper_bound
        )
    return failure


def _find_bounds(formula: Term, variable: Term) -> list[Term]:
    """Return the values of `variable` at which a comparison in `formula` changes value, the simplest first."""
    bounds = {ZERO}
    for comparison in (term for term in list_subterms([formula]) if term.op in ("at_least", "equals")):
        difference = comparison.args[0] - comparison.data
        scale = next((coefficient for coefficient, monomial in get_summands(difference) if monomial is variable), 0)
        rest = difference - variable * scale
        if scale and variable not in list_subterms([rest]):
            bounds.add(make_floor_div(-rest, make_int(scale)))
    return sorted(bounds, key=lambda bound: (len(list_subterms([bound])), bound.id))
