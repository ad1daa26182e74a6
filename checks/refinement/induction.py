"""Lemmas about the loops in a query, which let the solver reason by induction without quantifiers.

If two loops have different results, then their initial values or trip counts differ, or some iteration maps
matching values to values that do not match. Each lemma states this, with fresh variables for that iteration.
"""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from foldcheck.semantics.loops.recurrences import LoopVariable, Recurrence, make_counters
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.range_simplifier import simplify_with_ranges
from foldcheck.semantics.smt.terms import FALSE, Term, list_subterms, make_and, make_ite, make_product
from foldcheck.semantics.values import Index, Scalar

_MAX_LEMMA_COUNT = 48
_MAX_PERMUTED_LOOP_COUNT = 4
_MAX_UNROLLED_ITERATION_COUNT = 256  # summed over all loops

# The loops that appear in some terms, each with the carried values and positions that are read.
_LoopUses = dict[Recurrence, list[tuple[int, Index]]]


def build_loop_lemmas(terms: Sequence[Term], constraints: ShapeConstraints, should_unroll: bool) -> list[Term]:
    """Return the induction lemmas for the loops in `terms`. With `should_unroll`, short loops are also unrolled."""
    uses = _find_loop_uses(terms)
    if not uses:
        return []
    induction_lemmas = list(itertools.islice(_LemmaGenerator(constraints).generate_lemmas(uses), _MAX_LEMMA_COUNT))
    return [
        constraints.simplify(lemma)
        for lemma in (*induction_lemmas, *(_generate_unrolling_lemmas(uses, constraints) if should_unroll else ()))
    ]


def _find_loop_uses(terms: Sequence[Term]) -> _LoopUses:
    uses: _LoopUses = {}
    for loop, index, position in filter(None, map(Recurrence.match_result, reversed(list_subterms(terms)))):
        uses.setdefault(loop, []).append((index, position))
    return uses


def _generate_unrolling_lemmas(uses: _LoopUses, constraints: ShapeConstraints) -> Iterator[Term]:
    """Yield that each short scalar loop equals its unrolled form."""
    pending, seen, budget = list(uses), set(uses), _MAX_UNROLLED_ITERATION_COUNT
    for loop in pending:
        points = loop.extents.enumerate_positions(budget)
        if points is None or any(rank for _, rank, _ in loop.skeleton.carried_signatures):
            continue
        positions = [Index()] * len(loop.skeleton.carried_signatures)
        unread = [
            LoopVariable("unread", type, Index()).get_element for type, _, _ in loop.skeleton.carried_signatures
        ]
        current = [
            first
            for first, _ in loop.instantiate_iteration(make_counters(loop.extents, "unread"), unread, positions)
        ]
        for point in points:
            budget -= 1
            current = [
                after
                for _, after in loop.instantiate_iteration(
                    point, [partial(_get_scalar, x) for x in current], positions
                )
            ]
        results = map(loop.get_result, range(len(current)))
        lemma = constraints.simplify(
            make_and(x.is_refined_by(y) & y.is_refined_by(x) for x, y in zip(results, current, strict=True))
        )
        pending += [inner for inner in _find_loop_uses([lemma]) if inner not in seen]
        seen.update(pending)
        yield lemma


def _get_scalar(scalar: Scalar, _: Index) -> Scalar:
    return scalar


def _can_compare(old: Recurrence, new: Recurrence) -> bool:
    trip_counts = {make_product(loop.extents).value for loop in (old, new)} - {None}
    kinds = [[kind[:2] for kind in loop.skeleton.carried_signatures] for loop in (old, new)]
    return (
        old != new
        and kinds[0] == kinds[1]
        and len(trip_counts) < 2
        and not (old.skeleton.reads_bits or new.skeleton.reads_bits)
    )


def _has_no_poison(loop: Recurrence) -> bool:
    return all(loop.get_invariant_poison(index) is FALSE for index in range(len(loop.skeleton.carried_signatures)))


class _LemmaGenerator:
    def __init__(self, constraints: ShapeConstraints) -> None:
        self._shape_constraints = constraints
        self._counter = itertools.count()

    def generate_lemmas(self, uses: _LoopUses) -> Iterator[Term]:
        """Yield a lemma for each pair of comparable loops: outer loops first, then those across their bodies."""
        pending = [(old, new, uses[old] + uses[new]) for old, new in itertools.combinations(uses, 2)]
        pending.sort(key=lambda item: item[0].name is item[1].name)
        for old, new, reads in pending:
            if not _can_compare(old, new):
                continue
            is_symmetric = _has_no_poison(old) and _has_no_poison(new)
            for first, second in [(old, new)] if is_symmetric else [(old, new), (new, old)]:
                for key, is_bijective, counters in self._generate_correspondences(first, second):
                    lemma, steps = self._build_lemma(key, first, second, is_bijective, counters, reads)
                    left, right = (
                        _find_loop_uses([self._shape_constraints.simplify(term) for term in side]) for side in steps
                    )
                    pending += [
                        (x, y, left[x] + right[y])
                        for x, y in itertools.product(left, right)
                        if x not in right and y not in left and not (x in uses and y in uses)
                    ]
                    yield lemma

    def _simplify_in_range(self, statement: Term) -> Term:
        return simplify_with_ranges(self._shape_constraints.simplify(statement), self._shape_constraints.extents)

    def _generate_correspondences(
        self, old: Recurrence, new: Recurrence
    ) -> Iterator[tuple[Hashable, Term, tuple[Index, Index]]]:
        """Yield the ways to pair iterations: a key, the condition that all are paired, and one pair's counters."""
        is_swapped = len(old.extents) < len(new.extents)
        fine, coarse = (new.extents, old.extents) if is_swapped else (old.extents, new.extents)
        may_permute = (old.skeleton.is_unordered or new.skeleton.is_unordered) and len(
            fine
        ) <= _MAX_PERMUTED_LOOP_COUNT
        dims = tuple(range(len(fine)))
        for order in itertools.permutations(dims) if may_permute else [dims]:
            key = ("iteration", next(self._counter))
            counters = make_counters(fine, key)
            extents, ordered = Index(fine[dim] for dim in order), Index(counters[dim] for dim in order)
            is_bijective = extents.equals(coarse) if len(fine) == len(coarse) else FALSE
            if is_bijective is FALSE and len(fine) == len(coarse) and order != dims:
                continue
            if is_bijective is FALSE:
                is_bijective = (
                    make_product(fine).equals(make_product(coarse)) & fine.is_non_negative & coarse.is_non_negative
                )
                ordered = Index(self._shape_constraints.map_position(extents, ordered, coarse))
            yield key, is_bijective, (ordered, counters) if is_swapped else (counters, ordered)

    def _build_lemma(
        self,
        key: Hashable,
        old: Recurrence,
        new: Recurrence,
        is_bijective: Term,
        counters: tuple[Index, Index],
        reads: Sequence[tuple[int, Index]],
    ) -> tuple[Term, tuple[list[Term], list[Term]]]:
        """Return the lemma that `new` refines `old`, and the terms that it takes from each body."""
        variables = [
            LoopVariable((key, n), type, old.get_shape(n))
            for n, (type, _, _) in enumerate(old.skeleton.carried_signatures)
        ]
        positions = [variable.symbolic_index for variable in variables]
        refining_pairs = [
            _make_refining_pair(variable, old.get_invariant_poison(n), new.get_invariant_poison(n))
            for n, variable in enumerate(variables)
        ]
        old_steps, new_steps = (
            loop.instantiate_iteration(counters[side], [pair[side] for pair in refining_pairs], positions)
            for side, loop in enumerate((old, new))
        )
        finer = 0 if len(old.extents) >= len(new.extents) else 1
        is_in_bounds = (old, new)[finer].extents.contains(counters[finer])
        premises = [is_bijective]
        for index, variable in enumerate(variables):
            (first, following), (new_first, new_following) = old_steps[index], new_steps[index]
            is_preserved = first.is_refined_as_operand(new_first) & self._simplify_in_range(
                is_in_bounds.implies(following.is_refined_as_operand(new_following))
            )
            premises += [
                variable.shape.equals(new.get_shape(index)),
                variable.shape.contains(variable.symbolic_index).implies(is_preserved),
            ]
        conclusion = make_and(
            old.get_shape(index)
            .contains(position)
            .implies(old.get_result(index, position).is_refined_by(new.get_result(index, position)))
            for index, position in reads
        )
        steps = [[term for pair in side for scalar in pair for term in scalar] for side in (old_steps, new_steps)]
        return make_and(premises).implies(conclusion), (steps[0], steps[1])


def _make_refining_pair(
    variable: LoopVariable, old_poison: Term | None, new_poison: Term | None
) -> tuple[Callable[[Index], Scalar], Callable[[Index], Scalar]]:
    """Return two arbitrary loop-carried values of which the second refines the first."""
    other = variable._replace(key=(variable.key, "other"))

    def read_old(position: Index) -> Scalar:
        poison = variable.get_element(position).poison if old_poison is None else old_poison
        if old_poison is None and new_poison is not None:
            poison |= new_poison
        return Scalar(
            make_ite(poison, other.get_element(position).value, variable.get_element(position).value), poison
        )

    def read_new(position: Index) -> Scalar:
        poison = (
            read_old(position).poison & other.get_element(position).poison if new_poison is None else new_poison
        )
        return Scalar(variable.get_element(position).value, poison)

    return read_old, read_new
