"""Enumerates the cases of a rule: ranks, reassociations, dropped dims, dim variables, flags and element types."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldcheck.checks.rules.type_variables import (
    DimGroups,
    DimRelation,
    ElementTypeVariable,
    Metavariable,
    RankVariable,
)
from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.syntax.ir.attributes import I1, INDEX, FloatType, IntegerType, OpaqueType, Type

MAX_CHECKED_RANK = 6

_ABSTRACT_TYPE_PREFIX = "!any element "
ELEMENT_TYPES: tuple[Type, ...] = (
    *map(IntegerType, (32, 8, 16, 64, 1)),
    INDEX,
    *map(FloatType, ("f32", "f16", "bf16", "f64")),
)


class RuleCase(NamedTuple):
    """One assignment of everything that is enumerated. The rest of the rule stays symbolic."""

    ranks: dict[RankVariable, int]
    reassociations: dict[DimRelation, DimGroups]
    choices: dict[Metavariable, int]
    element_types: dict[ElementTypeVariable, Type]


def _list_element_types(index: int, elements: ElementTypeVariable) -> Sequence[Type]:
    """Return the types to check for `elements`.

    Values that are only moved get one abstract type, named by `index`.
    """
    if elements.type or not elements.constraints:
        return [elements.type or OpaqueType(f"{_ABSTRACT_TYPE_PREFIX}{index}")]
    return [type for type in ELEMENT_TYPES if all(test(type) for test in elements.constraints)]


def is_abstract(type: Type) -> bool:
    return str(type).startswith(_ABSTRACT_TYPE_PREFIX)


class CaseEnumerator:
    """Enumerates the cases of one rule. Free ranks are chosen, and the others follow from the dim relations."""

    def __init__(
        self,
        axes: Sequence[RankVariable],
        relations: Sequence[DimRelation],
        metavariables: Sequence[Metavariable],
        elements: Sequence[ElementTypeVariable],
    ) -> None:
        self._axes = list(
            dict.fromkeys(rank_variable.root for rank_variable in axes if rank_variable.root.is_tensor)
        )
        self._metavariables = [
            metavariable for metavariable in metavariables if metavariable.kind in ("dim", "flag")
        ]
        self.element_type_variables = list(dict.fromkeys(rank_variable.root for rank_variable in elements))
        self._plan: list[RankVariable | DimRelation] = []
        reached, waiting = (
            {rank_variable for rank_variable in self._axes if rank_variable.rank is not None},
            list(relations),
        )
        while waiting or not reached.issuperset(self._axes):
            if ready := next((relation for relation in waiting if relation.coarse.root in reached), None):
                waiting.remove(ready)
                reached.add(ready.fine.root)
                self._plan.append(ready)
                continue
            following = {
                relation.fine.root for relation in waiting if relation.fine.root is not relation.coarse.root
            }
            first = min(
                (rank_variable for rank_variable in self._axes if rank_variable not in reached),
                key=following.__contains__,
            )
            reached.add(first)
            self._plan.append(first)
        self.free_rank_variables = [step for step in self._plan if isinstance(step, RankVariable)]
        self.relations = [relation for relation in relations if relation.fine.root is not relation.coarse.root]

    @property
    def has_open_groups(self) -> bool:
        """Whether a reshape's group can have any number of dims."""
        return any(relation.kind == "groups" and relation.fine.root.rank is None for relation in self.relations)

    @property
    def sampled_types(self) -> list[Type] | None:
        """The element types that are checked as a sample of all, or None.

        A constraint to i1 or index is no sample.
        """
        candidate_lists = (
            _list_element_types(0, type_variable)
            for type_variable in self.element_type_variables
            if type_variable.constraints and not type_variable.type
        )
        samples = [types for types in candidate_lists if types not in ([I1], [INDEX])]
        return list(dict.fromkeys(type for types in samples for type in types)) if samples else None

    @property
    def is_forest(self) -> bool:
        """Whether each dim belongs to exactly one free or fixed dim, and can be removed with it."""
        links = {
            (relation.coarse.root, relation.fine.root, relation.ends if relation.kind == "ends" else relation)
            for relation in self.relations
        }
        fine = [
            rank_variable for coarse, rank_variable, _ in links if coarse.rank is None or rank_variable.rank is None
        ]
        return len(set(fine)) == len(fine) and all(
            rank_variable.rank is None and rank_variable not in self.free_rank_variables for rank_variable in fine
        )

    def enumerate_cases(self, free_rank: int) -> list[RuleCase]:
        """Return the cases with free ranks up to `free_rank`, in ascending rank.

        Rank 0 sorts after rank 2, as its counterexamples are atypical.
        """
        fixed = {
            rank_variable: rank_variable.rank for rank_variable in self._axes if rank_variable.rank is not None
        }
        rank_assignments = sorted(
            self._enumerate_ranks(self._plan, fixed, {}, free_rank),
            key=lambda pair: sum(rank or 2.5 for rank in pair[0].values()),
        )
        return [
            RuleCase(ranks, groups, dict(zip(self._metavariables, choices, strict=True)), elements)
            for ranks, groups in rank_assignments
            for choices in itertools.product(
                *(
                    range(ranks[metavariable.axes.root] if metavariable.axes else 2)
                    for metavariable in self._metavariables
                )
            )
            for elements in self._enumerate_element_types()
        ]

    def _enumerate_element_types(self) -> Iterator[dict[ElementTypeVariable, Type]]:
        for types in itertools.product(
            *itertools.starmap(_list_element_types, enumerate(self.element_type_variables))
        ):
            get_remaining_seconds()
            yield dict(zip(self.element_type_variables, types, strict=True))

    def _enumerate_ranks(
        self,
        plan: Sequence[RankVariable | DimRelation],
        ranks: dict[RankVariable, int],
        groups: dict[DimRelation, DimGroups],
        limit: int,
    ) -> Iterator[tuple[dict[RankVariable, int], dict[DimRelation, DimGroups]]]:
        """Yield each extension of `ranks` and `groups` to the steps of `plan`, with free ranks up to `limit`."""
        get_remaining_seconds()
        if not plan:
            yield ranks, groups
        elif isinstance(step := plan[0], RankVariable):
            for rank in range(limit + 1):
                yield from self._enumerate_ranks(plan[1:], {**ranks, step: rank}, groups, limit)
        else:
            fine = step.fine.root
            for rank, reassociation in _enumerate_reassociations(step, ranks[step.coarse.root], ranks.get(fine)):
                if ranks.get(fine, rank) == rank:
                    yield from self._enumerate_ranks(
                        plan[1:], {**ranks, fine: rank}, {**groups, step: reassociation}, limit
                    )


def _enumerate_reassociations(
    relation: DimRelation, coarse: int, fine: int | None
) -> Iterator[tuple[int, DimGroups]]:
    """Yield each fine rank and its dim groups for the rank `coarse`. `fine` is the fine rank, if it is fixed."""
    if relation.kind == "groups":
        for rank in range(coarse, max(coarse, MAX_CHECKED_RANK) + 1) if fine is None else [fine]:
            # Rank 0 has no groups, and expands to any number of unit dims.
            yield from [] if coarse else [(rank, [])]
            for cuts in itertools.combinations(range(1, rank), coarse - 1) if 0 < coarse <= rank else ():
                yield rank, [list(range(*span)) for span in itertools.pairwise((0, *cuts, rank))]
        return
    masks: Iterator[Sequence[int]] = itertools.product((1, 0), repeat=coarse)
    if relation.kind == "ends":
        first, last = relation.ends
        masks = iter([[0] * first + [1] * (coarse - first - last) + [0] * last] if coarse >= first + last else [])
    for mask in masks:
        yield sum(mask), [[sum(mask[:dim])] * is_retained for dim, is_retained in enumerate(mask)]
