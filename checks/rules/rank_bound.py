"""The rank up to which a rule must be checked to hold at every rank. docs/rules.md has the argument."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from foldcheck.checks.rules.case_enumeration import MAX_CHECKED_RANK
from foldcheck.checks.rules.rule import Rule
from foldcheck.checks.rules.type_variables import Metavariable, ValueVariable

# One origin of an element: the number of tests over all dims that fail on it, and the inputs that it reads.
_DependencyPath = tuple[int, tuple[int, ...]]


class RankBound(NamedTuple):
    """The rank up to which a rule is checked. `unbounded_reason` is None if that proves it for every rank."""

    rank: int
    unbounded_reason: str | None = None
    is_per_dim: bool = True  # a counterexample needs only `rank` dims, or groups of dims


def compute_rank_bound(rule: Rule, comparison_count: int = 1) -> RankBound:
    """Return the rank bound for counterexamples that take up to `comparison_count` comparisons of two values."""
    facts, enumerator = rule.rank_facts, rule.enumerator
    reason = _find_unbounded_reason(rule)
    retained_dims = {(axes.root, key) for axes, key in facts.retained_dims if axes.root.rank is None}
    dim_indices = {name for name, axes, _ in facts.runtime_dims if axes.root.rank is None}
    rank = (
        len(retained_dims) + len(dim_indices) + comparison_count * _count_witness_dims(rule, comparison_count > 1)
    )
    if not reason and rank > MAX_CHECKED_RANK:
        reason = f"a counterexample may need {rank} dims"
    if reason and enumerator.free_rank_variables:
        return RankBound(MAX_CHECKED_RANK, reason, is_per_dim=False)
    return RankBound(rank, "a reshape's group can have any number of dims" if enumerator.has_open_groups else None)


def _find_unbounded_reason(rule: Rule) -> str | None:
    """Return why a counterexample cannot be projected to fewer dims, or None if it can."""
    facts = rule.rank_facts
    for axes, use in facts.whole_rank_uses:
        if axes is None or axes.root.rank is None:
            return use
    reshaped = (pair for pair in facts.reshapes if pair[0].shape_variable.root is not pair[1].shape_variable.root)
    if any(name.axes.root.rank is None for pair in reshaped for name in pair):
        return "it reshapes listed elements"
    if not rule.enumerator.is_forest:
        return "its reassociations do not nest"
    for name, axes, _ in facts.runtime_dims:
        uses = [
            (other.root, is_in_source_pattern)
            for user, other, is_in_source_pattern in facts.runtime_dims
            if user is name
        ]
        is_only_a_dim = name.is_input and facts.use_counts[name] == len(uses) and (axes.root, True) in uses
        if axes.root.rank is None and not (is_only_a_dim and all(other is axes.root for other, _ in uses)):
            return "it computes with the index of a dim"
    return None


def _count_witness_dims(rule: Rule, is_all_pairs: bool) -> int:
    """Return how many dims two elements need to differ.

    That is one for each test that fails, and one for each pair of reads of an input, to keep their positions
    distinct.
    """
    ops = [op for op in (*rule.source_ops, *rule.result_ops) if op.result and op.data_dependencies]
    dependencies = {op.result: op.data_dependencies for op in ops if op.result and op.result.is_tensor}

    @cache
    def list_paths(source: ValueVariable | Metavariable) -> frozenset[_DependencyPath]:
        if isinstance(source, ValueVariable) and source in dependencies:
            return frozenset(
                path for test_count, reads in dependencies[source] for path in combine_paths(test_count, reads)
            )
        is_read = isinstance(source, Metavariable) or (source.is_tensor and source.is_input)
        return frozenset([(0, (id(source),) if is_read else ())])

    def combine_paths(test_count: int, reads: Sequence[ValueVariable | Metavariable]) -> Iterable[_DependencyPath]:
        for parts in itertools.product(*map(list_paths, reads)):
            yield (
                test_count + sum(n for n, _ in parts),
                tuple(sorted(read for _, path_reads in parts for read in path_reads)),
            )

    # Scalars are computed once, whichever elements are compared.
    scalars = [
        read for op in ops if op.result not in dependencies for _, reads in op.data_dependencies for read in reads
    ]
    source_tensors, result_tensors = (
        [name for name in dependencies if name and name.is_new == is_new] for is_new in (False, True)
    )
    inputs = [name for name in rule.variables if name.is_input and name.is_tensor]
    pairs = (
        itertools.product([*source_tensors, *inputs], [*result_tensors, *source_tensors, *inputs])
        if is_all_pairs
        else rule.replacements
    )
    dim_counts = (
        test_count + sum(math.comb(count, 2) for count in Counter(reads).values()) + bool(scalars)
        for pair in (*pairs, *([name] for name in result_tensors))
        for test_count, reads in combine_paths(0, [*pair, *scalars])
    )
    return max([1, *dim_counts])
