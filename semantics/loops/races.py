"""Turns the accesses of an `scf.forall` to a shared output into preconditions, once its writes are known."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial, reduce
from operator import and_

from foldcheck.semantics.hazards import Hazard, guard_hazard
from foldcheck.semantics.loops.shared_outputs import RACE_CONDITION, SharedOutput
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import get_effects, is_terminator
from foldcheck.semantics.op_traits import Effect
from foldcheck.semantics.smt.terms import Term, list_subterms, make_or, substitute_symbols
from foldcheck.semantics.trace import Condition, WriteFunction
from foldcheck.semantics.values import Index, Tensor, make_pointwise_predicate


def get_race_scope(init: Tensor) -> Hashable:
    """Return a key that is equal for equal initial values. A race in `before` permits one only for the same key."""
    return tuple(term.id for term in (*init.shape, *init[init.shape.make_symbolic_index()]))


def find_accessed_positions(condition: Condition, output: SharedOutput) -> list[Index]:
    """Return the symbolic positions in `output` that `condition` requires to be private."""
    if condition.name != RACE_CONDITION:
        return []
    terms = list_subterms([condition.predicate[condition.predicate.shape.make_symbolic_index("access")].value])
    return [Index(term.args) for term in terms if term.op == "symbol" and term.data == output.is_private]


def define_privacy(
    condition: Condition, output: SharedOutput, extents: Index, is_private: Callable[[Index, Index], Term]
) -> Condition:
    """Return `condition` with `is_private(i, position)` for the predicate of `output`, at each `i` in `extents`."""
    predicate, rank = condition.predicate, len(extents)

    def is_satisfied(i: Index) -> Term:
        definition = {output.is_private: lambda *position: is_private(Index(i[:rank]), Index(position))}
        return substitute_symbols([predicate[Index(i[rank:])].value], definition)[0]

    return condition._replace(
        predicate=make_pointwise_predicate(Index((*extents, *predicate.shape)), is_satisfied), readers=()
    )


def resolve_unrolled_accesses(
    context: OpContext,
    output: SharedOutput,
    init: Tensor,
    conditions_by_iteration: Sequence[Sequence[Condition]],
    writers_by_iteration: Sequence[Sequence[WriteFunction]],
) -> list[list[Condition]]:
    """Return each iteration's conditions, with the privacy predicate of `output` defined.

    An access is compared only with the writes whose bounding boxes overlap its own, and dropped if there are none.
    """
    scope = get_race_scope(init)
    accesses = [[(c, find_accessed_positions(c, output)) for c in group] for group in conditions_by_iteration]
    writes = [
        (iteration, position)
        for iteration, group in enumerate(accesses)
        for condition, positions in group
        if Effect.SHARED_OUTPUT_WRITE in get_effects(condition.op)
        and not is_terminator(condition.op)
        and condition.op.operands[1] is output.target
        for position in positions
    ]

    @cache
    def find_writes_in_range(dim: int, low: int, high: int) -> frozenset[int]:
        return frozenset(
            n
            for n, (_, written) in enumerate(writes)
            if written[dim].lower_bound <= high and written[dim].upper_bound >= low
        )

    def find_writing_iterations(position: Index) -> set[int]:
        by_dim = [find_writes_in_range(dim, i.lower_bound, i.upper_bound) for dim, i in enumerate(position)]
        return {writes[n][0] for n in (reduce(and_, by_dim) if by_dim else range(len(writes)))}

    def is_private(iterations: Sequence[int], _: Index, position: Index) -> Term:
        is_written = make_or(writer(position)[0] for n in iterations for writer in writers_by_iteration[n])
        return guard_hazard(context, Hazard.RACE, ~is_written, scope)

    resolved: list[list[Condition]] = [[] for _ in accesses]
    for iteration, group in enumerate(accesses):
        for condition, positions in group:
            others = sorted({n for position in positions for n in find_writing_iterations(position)} - {iteration})
            if others:
                resolved[iteration].append(define_privacy(condition, output, Index(), partial(is_private, others)))
            elif not positions:
                resolved[iteration].append(condition)
    return resolved
