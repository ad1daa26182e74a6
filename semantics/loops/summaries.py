"""Closed forms for loops that write a tensor tile by tile.

Each form is a candidate derived from one symbolic iteration, and is used only after the solver has proved it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from foldcheck.semantics.loops.recurrences import (
    LoopCarriedValue,
    LoopVariable,
    Recurrence,
    compute_loop_results,
    make_counters,
    substitute_variables,
)
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.integers import make_floor_div, make_min
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    TermRewriter,
    get_conjuncts,
    get_factors,
    get_summands,
    list_subterms,
    make_constant_function,
    make_ite,
    make_linear_combination,
    make_product,
    substitute_symbols,
)
from foldcheck.semantics.values import Index, Scalar, select_scalar

_MAX_CANDIDATE_COUNT = 4
_MAX_ITE_DEPTH = 200


class IterationSpace(NamedTuple):
    """A loop nest. In each dim, counter `k` runs from 0 while `k * step` is below the span."""

    spans: Index
    steps: Index
    trip_counts: Index
    counters: Index
    can_prove: Callable[[Term], bool]  # whether a condition holds in every iteration


class IterationWrite(NamedTuple):
    """The effect of one iteration at one position: it writes `element` if `is_written`, and nothing otherwise."""

    is_written: Term
    element: Scalar


def infer_write(next_element: Scalar, current: Scalar) -> IterationWrite:
    """Return the write that turns the element `current` into `next_element`."""

    @cache
    def is_unchanged(term: Term, depth: int) -> Term:
        if term.op != "choose" or not depth:
            return TRUE if term is current.value else FALSE
        return make_ite(term.args[0], *(is_unchanged(arm, depth - 1) for arm in term.args[1:]))

    is_written = ~is_unchanged(next_element.value, _MAX_ITE_DEPTH)
    simplify = _make_assumption_rewriter(is_written)
    return IterationWrite(is_written, Scalar(simplify(next_element.value), simplify(next_element.poison)))


def _make_assumption_rewriter(condition: Term) -> TermRewriter:
    parts = [part for part in (condition, *get_conjuncts(condition)) if part is not TRUE and part is not FALSE]
    return TermRewriter(
        {(~part if part.op == "not" else part): FALSE if part.op == "not" else TRUE for part in parts}
    )


def summarize_single_write(loop: IterationSpace, write: IterationWrite, initial: Scalar) -> Scalar | None:
    """Return the element at one position after the loop if at most one iteration writes there, else None."""
    writing_iteration = []
    for counter, trip_count in zip(loop.counters, loop.trip_counts, strict=True):
        candidates = (
            [ZERO]
            if trip_count is ONE
            else list(dict.fromkeys(_find_counter_candidates(write.is_written, counter, loop.counters)))
        )
        proved_candidates = (
            candidate
            for candidate in candidates[:_MAX_CANDIDATE_COUNT]
            if loop.can_prove(write.is_written.implies(counter.equals(candidate)))
        )
        if (counter_value := next(proved_candidates, None)) is None:
            return None
        writing_iteration.append(counter_value)
    is_written = substitute_variables(Scalar(write.is_written), loop.counters, writing_iteration).value
    is_executed = Index(writing_iteration).is_non_negative & loop.spans.contains(loop.steps * writing_iteration)
    return select_scalar(
        is_executed & is_written,
        lambda: substitute_variables(write.element, loop.counters, writing_iteration),
        lambda: initial,
    )


def _find_counter_candidates(is_written: Term, counter: Term, counters: Sequence[Term]) -> Iterator[Term]:
    """Yield the solution for `counter` of each comparison in `is_written`, ignoring overflow."""
    strip_wraps = TermRewriter(
        {}, lambda term: term.args[0] if term.op == "wrap" and term.data[1] == 1 << get_index_width() else term
    )
    for comparison in list_subterms([is_written]):
        if comparison.op not in ("at_least", "equals"):
            continue
        # A negated comparison is `bound - 1 - term >= 0`.
        difference = strip_wraps(comparison.args[0]) - comparison.data
        for side in (difference, -difference - (comparison.op == "at_least")):
            scale = make_linear_combination(
                (-k, make_product(x for x in get_factors(monomial) if x is not counter))
                for k, monomial in get_summands(side)
                if counter in get_factors(monomial)
            )
            rest = side + scale * counter
            is_solved = set(counters).isdisjoint(list_subterms([rest, scale]))
            if is_solved and scale is not ZERO and get_summands(scale)[0][0] > 0:
                yield make_floor_div(rest, scale)


def summarize_accumulation(
    loop: IterationSpace, write: IterationWrite, accumulator: LoopVariable, initial: Scalar
) -> Scalar:
    """Return the element at one position after the loop, where `write` reads the current one from `accumulator`."""
    if not set(loop.counters).isdisjoint(list_subterms([write.is_written])):
        write = IterationWrite(
            TRUE, select_scalar(write.is_written, lambda: write.element, accumulator.get_element)
        )
    reduction = _summarize_tiled_reduction(loop, write, accumulator, initial)
    if reduction is None:
        (result,) = compute_loop_results(
            loop.trip_counts, loop.counters, [LoopCarriedValue(accumulator, initial, write.element)]
        )
        reduction = result[Index()]
    return select_scalar(write.is_written, lambda: reduction, lambda: initial)


def _summarize_tiled_reduction(
    loop: IterationSpace, write: IterationWrite, accumulator: LoopVariable, initial: Scalar
) -> Scalar | None:
    """Return the untiled reduction if each iteration computes its next tile, else None."""
    match = Recurrence.match_result(write.element.value)
    if (
        match is None
        or len(loop.counters) != 1
        or [rank for _, rank, _ in match[0].skeleton.carried_signatures] != [0]
    ):
        return None
    inner, (span,), (step,), (counter,) = match[0], loop.spans, loop.steps, loop.counters
    is_unordered = inner.skeleton.is_unordered
    if write.element != inner.get_result(0):
        return None
    for dim, extent in list(enumerate(inner.extents))[: None if is_unordered else 1]:
        extents = inner.extents.replace_dim(dim, span)
        counters = make_counters(extents, (accumulator.key, "untiled"))
        reduction = accumulator._replace(key=(accumulator.key, "untiled"))
        tile_counters = counters.replace_dim(dim, counters[dim] - counter * step)
        ((start, next_element),) = inner.instantiate_iteration(tile_counters, [reduction.get_element], [Index()])
        if inner.get_invariant_poison(0) is accumulator.get_element().poison:
            next_element = Scalar(next_element.value, reduction.get_element().poison)
        is_closed = {counter, *accumulator.get_element()}.isdisjoint(list_subterms([*extents, *next_element]))
        is_next_tile = write.is_written.implies(extent.equals(make_min(step, span - counter * step)))
        if start == accumulator.get_element() and is_closed and loop.can_prove(is_next_tile):
            return compute_loop_results(
                extents, counters, [LoopCarriedValue(reduction, initial, next_element)], is_unordered
            )[0][Index()]
    return None


def substitute_element(scalar: Scalar, variable: LoopVariable, value: Term | None, poison: Term) -> Scalar:
    """Return `scalar` with `value` (unless None) and `poison` substituted for its reads of `variable`."""
    pairs = zip(variable.symbols, (value, poison), strict=True)
    return Scalar(
        *substitute_symbols(
            scalar, {symbol: make_constant_function(term) for symbol, term in pairs if term is not None}
        )
    )
