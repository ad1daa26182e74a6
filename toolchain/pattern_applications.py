"""Finds the patterns that fired. The log has only attempts, so the tool is stopped before and after each one."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain import action_log, ir_editing
from foldcheck.toolchain.action_log import PipelinePoint
from foldcheck.toolchain.debug_counters import FOLDS_ONLY_FLAGS, PipelineTimeline, ToolRunCache

_FOLD_SUFFIX = "::fold"


class PatternApplication(NamedTuple):
    """The states before and after one rewrite. They are None if the tool cannot stop there, as in a conversion."""

    point: PipelinePoint
    before: str | None
    after: str | None


def is_pattern_named(pattern: str | None, requested_name: str) -> bool:
    """Return True if `requested_name` names `pattern`. It may be a full label, or lack the template argument."""
    names = (pattern, pattern.partition("<")[0]) if pattern else ()
    return requested_name in names or action_log.shorten_pattern_label(requested_name) in names


def get_folded_op_name(pattern: str) -> str | None:
    """Return OP if `pattern` is `OP::fold`, and otherwise None."""
    return pattern.removesuffix(_FOLD_SUFFIX) if pattern.endswith(_FOLD_SUFFIX) else None


def resolve_attempts(
    run_cache: ToolRunCache, attempts: Sequence[tuple[PipelineTimeline, PipelinePoint]]
) -> list[PatternApplication | None]:
    """Return the application for each attempt, or None if it failed. Equal stop flags share one invocation."""
    requests = [
        (timeline.initial_state, timeline.flags + stop.stop_flags)
        for timeline, point in attempts
        for stop in (point._replace(attempt_count=point.attempt_count - 1), point)
    ]
    run_cache.fetch_outputs(requests)
    states = iter(run_cache.outputs[request] for request in requests)
    candidates = [PatternApplication(point, next(states), next(states)) for _, point in attempts]
    return [
        candidate if candidate.before != candidate.after or candidate.before is None else None
        for candidate in candidates
    ]


def find_applications(
    run_cache: ToolRunCache, timelines: Sequence[PipelineTimeline], pattern: str
) -> list[list[PatternApplication]]:
    """Return the applications of `pattern`, which may be a fold, for each timeline."""
    if op_name := get_folded_op_name(pattern):
        cones = [list(_extract_cones(timeline, op_name)) for timeline in timelines]
        run_cache.fetch_outputs((cone, FOLDS_ONLY_FLAGS) for group in cones for cone in group)
        return [
            [
                PatternApplication(timeline.points[0], cone, after)
                for cone in group
                if (after := run_cache.outputs[cone, FOLDS_ONLY_FLAGS])
                and summarize_returned_ops(after) != summarize_returned_ops(cone)
            ]
            for timeline, group in zip(timelines, cones, strict=True)
        ]
    points = [
        [point for point in timeline.points if is_pattern_named(point.pattern, pattern)] for timeline in timelines
    ]
    resolved = iter(
        resolve_attempts(
            run_cache,
            [(timeline, point) for timeline, group in zip(timelines, points, strict=True) for point in group],
        )
    )
    return [list(filter(None, itertools.islice(resolved, len(group)))) for group in points]


def _parse_single_block_functions(state: str) -> Iterator[tuple[ParsedModule, Function]]:
    program = ParsedModule.try_parse("", Chunk(state))
    if isinstance(program, ParsedModule):
        functions = (
            function
            for function in program.functions.values()
            if not function.op.parse_error and ir_editing.is_single_block(function.op)
        )
        yield from ((program, function) for function in functions)


def _extract_cones(timeline: PipelineTimeline, op_name: str) -> Iterator[str]:
    """Yield a state for each top-level op named `op_name`, with only that op and its backward slice."""
    if timeline.points and timeline.is_greedy and op_name in timeline.initial_state:
        for program, function in _parse_single_block_functions(timeline.initial_state):
            for op in (op for op in function.op.iter_children() if op.name == op_name and op.results):
                copy, ops = ir_editing.clone_program(program)
                ir_editing.reduce_to_cone(ops[function.op], ops[op])
                yield print_ir(copy.module)


def summarize_returned_ops(state: str) -> list[object]:
    """Return the name, attributes and types of each op whose result is returned. Operand folds preserve these."""
    return [
        (op.name, op.attributes, [value.type for value in op.operands + op.results])
        for _, function in _parse_single_block_functions(state)
        for op in function.op.iter_children()
        if set(op.results) & set(function.body[0].operations[-1].operands)
    ]


def find_candidate_attempts(timeline: PipelineTimeline) -> list[PipelinePoint]:
    """Return the attempts that may have succeeded, without those that fail on the same op at the fixpoint."""
    log, roots = timeline.log, [re.sub(r"%[\w#:]+", "", root) for root in action_log.parse_root_ops(timeline.log)]
    # The greedy driver ends with an iteration in which nothing applies, unless it may run just one.
    earlier, _, last = log.rpartition(f"Action {action_log.GREEDY_ITERATION_ACTION}")
    fixpoint_start = (
        len(action_log.parse_root_ops(earlier)) if earlier and not last.startswith("(1)") else len(roots)
    )
    points = [point for point in timeline.points if point.label is not None]
    failed = {
        (point.label, roots[point.attempt_count - 1]) for point in points if point.attempt_count > fixpoint_start
    }
    return [point for point in points if (point.label, roots[point.attempt_count - 1]) not in failed]


def infer_fired_patterns(timelines: Iterable[PipelineTimeline]) -> list[set[str]]:
    """Return, for each timeline, the patterns that its log proves to have fired.

    The patterns for an op are attempted in a fixed order until one succeeds, so a pattern has fired if its usual
    successor is not attempted. This cannot detect the last pattern for an op, or an unnamed pattern.
    """
    logs = [(timeline, list(action_log.parse_attempts(timeline.log))) for timeline in timelines]
    successors: dict[tuple[str, str], tuple[str, str]] = {}
    for timeline, attempts in logs:
        ends = {point.attempt_count for point in timeline.points}
        pairs = enumerate(itertools.pairwise(attempts), 1)
        successors |= {
            attempt: following
            for attempt_count, (attempt, following) in pairs
            if attempt_count not in ends and all(following)
        }
    return [
        {
            point.pattern
            for point in timeline.points
            if point.label and point.op and point.pattern and len(timeline.pass_ranges) == 1
            if (following := successors.get((point.label, point.op)))
            and attempts[point.attempt_count : point.attempt_count + 1] != [following]
        }
        for timeline, attempts in logs
    ]
