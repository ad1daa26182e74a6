"""Finds the pass and the rewrite that miscompile a function."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.refinement.explanation import add_explanation
from foldcheck.checks.results import Blame, Kind, Result, Verdict
from foldcheck.syntax.ir.operation import Function, Operation
from foldcheck.syntax.printer import print_ir
from foldcheck.toolchain import action_log, ir_editing, pattern_applications
from foldcheck.toolchain.action_log import PipelinePoint
from foldcheck.toolchain.debug_counters import FOLDS_ONLY_FLAGS, PipelineTimeline, StateChecker, ToolRunCache
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineRunner, is_script, isolate_function

_BLAME_TIMEOUT_MULTIPLIER = 3  # the timeout of one function's bisection, as a multiple of `--timeout`
_NO_ACTION_LOG_NOTE = "the tool does not log its actions for this function, so its rewrites cannot be separated"


class _Transition(NamedTuple):
    """Two states, and the pipeline point and pattern that transform `before` into `after`."""

    before: str
    after: str
    point: PipelinePoint
    pattern: str | None = None


class _BisectionTimeoutError(Exception):
    pass


def attach_blame(rewriter: PipelineRunner, rewrite: ChunkRewrite, function: Function, result: Result) -> Result:
    """Return the refutation `result` with its explanation, and with its blame if bisection finds one."""
    result = add_explanation(result, function, rewrite.changed_functions.get(function.op), rewriter.context)
    if blame := find_blame(rewriter, rewrite, function, result.kind):
        return result._replace(pattern=blame.pattern, blame=blame)
    return result._replace(notes=(*result.notes, "found no single pass or rewrite to blame"))


def find_blame(
    rewriter: PipelineRunner, rewrite: ChunkRewrite, function: Function, kind: Kind | None
) -> Blame | None:
    """Return the rewrite that causes a failure of this `kind` in `function`, or None, by bisecting the pipeline."""
    assert isinstance(rewrite.before, ParsedModule)
    run_cache = ToolRunCache(rewriter)
    state_checker = StateChecker(run_cache, function.path, always_verify=kind is Kind.INVALID_IR)
    bisector = _Bisector(
        run_cache, state_checker, _BLAME_TIMEOUT_MULTIPLIER * rewriter.tool.timeout
    )  # `limit_timeout` does not apply
    # A miscompilation may depend on the other functions of its chunk.
    for initial_state in dict.fromkeys(
        (isolate_function(function, rewrite.before), print_ir(rewrite.before.module))
    ):
        timeline = PipelineTimeline(run_cache, initial_state, rewrite.job.flags)
        if timeline.points and state_checker.is_refuted(initial_state, timeline.final_state):
            transition = bisector.find_incorrect_transition(timeline)
            return transition and _make_blame(state_checker, transition)
    return None


def check_each_step(run_cache: ToolRunCache, rewrite: ChunkRewrite, function: Function, result: Result) -> Result:
    """Check each rewrite of `function` in isolation. `result` is that of the pipeline, and is not a refutation.

    Return the first refutation. Otherwise return the first inconclusive result if `result` is a success, or
    `result`.
    """
    assert isinstance(rewrite.before, ParsedModule)
    state_checker = StateChecker(run_cache, function.path, always_verify=True)
    timeline = PipelineTimeline(run_cache, isolate_function(function, rewrite.before), rewrite.job.flags)
    if rewrite.job.flags and not timeline.points:
        return result._replace(notes=(*result.notes, _NO_ACTION_LOG_NOTE))
    bisector, inconclusive_result = _Bisector(run_cache, state_checker, float("inf")), None

    for transition in bisector.enumerate_transitions(timeline):
        step_result = _check_transition(state_checker, transition, result)
        if step_result.verdict is Verdict.REFUTED:
            return _make_refutation(
                run_cache,
                state_checker,
                transition if transition.pattern else bisector.attribute_to_op(transition, timeline),
                result,
            )
        if step_result.verdict.exit_code and step_result.verdict is not Verdict.VACUOUS and not inconclusive_result:
            inconclusive_result = step_result._replace(
                message=f"in {transition.pattern or transition.point.pass_name}: {step_result.message}"
            )
    return inconclusive_result if inconclusive_result and not result.verdict.exit_code else result


def check_pattern_applications(
    run_cache: ToolRunCache,
    rewrite: ChunkRewrite,
    function: Function,
    pipeline_result: Result,
    pattern: str,
    timeline: PipelineTimeline,
    applications: Sequence[pattern_applications.PatternApplication],
) -> Result | None:
    """Return the result for the `applications` of `pattern` in `function`, or None if they change nothing."""
    if pipeline_result.verdict is Verdict.REFUTED:
        pipeline_result = attach_blame(run_cache.rewriter, rewrite, function, pipeline_result)
        if pattern_applications.is_pattern_named(pipeline_result.pattern, pattern):
            return pipeline_result
    state_checker = StateChecker(run_cache, function.path, always_verify=True)
    bisector, results = _Bisector(run_cache, state_checker, float("inf")), []
    for point, before, after in applications:
        if not before or not after:
            results.append(
                pipeline_result
                if pipeline_result.verdict is not Verdict.REFUTED
                else _make_cannot_stop_result(pipeline_result)
            )
            continue
        for transition in bisector.split_transition(_Transition(before, after, point, point.pattern), timeline)[:1]:
            if not transition.pattern and state_checker.is_refuted(transition.before, transition.after):
                transition = bisector.attribute_to_op(transition, timeline)
            result = _check_transition(state_checker, transition, pipeline_result)
            if result.verdict is not Verdict.REFUTED:
                results.append(result)
            elif pattern_applications.is_pattern_named(transition.pattern, pattern):
                return _make_refutation(run_cache, state_checker, transition, pipeline_result)
    if not results:
        return None
    pattern_result = next((result for result in results if result.verdict.exit_code), results[0])
    pattern_result = (
        pattern_result._replace(verdict=Verdict.PROVED)
        if pattern_result.verdict is Verdict.UNCHANGED
        else pattern_result
    )
    if pipeline_result.verdict in (Verdict.PROVED, Verdict.VACUOUS):
        pattern_result = pipeline_result
    elif pipeline_result.verdict is Verdict.REFUTED:
        pattern_result = pattern_result._replace(
            notes=(*pattern_result.notes, f"{pipeline_result.pattern or 'other code'} miscompiles this function")
        )
    return pattern_result._replace(pattern=applications[0].point.pattern or pattern)


def _make_cannot_stop_result(pipeline_result: Result) -> Result:
    message = "the tool cannot stop at this pattern, so it cannot be checked on its own"
    return Result(
        Verdict.UNKNOWN, message, file=pipeline_result.file, line=pipeline_result.line, name=pipeline_result.name
    )


def _check_transition(state_checker: StateChecker, transition: _Transition, pipeline_result: Result) -> Result:
    """Return the result for `transition`, at the location of `pipeline_result`."""
    return state_checker.check_transition(transition.before, transition.after)._replace(
        file=pipeline_result.file, line=pipeline_result.line, name=pipeline_result.name
    )


def _make_refutation(
    run_cache: ToolRunCache, state_checker: StateChecker, transition: _Transition, pipeline_result: Result
) -> Result:
    """Return the result for the refuted `transition`, with its explanation and blame."""
    result = _check_transition(state_checker, transition, pipeline_result)
    if before := state_checker.get_function(transition.before):
        result = add_explanation(
            result, before, state_checker.get_function(transition.after), run_cache.rewriter.context
        )
    note = f"this is one rewrite on its own; the pipeline as a whole is {pipeline_result.verdict}"
    return result._replace(
        pattern=transition.pattern, blame=_make_blame(state_checker, transition), notes=(*result.notes, note)
    )


def prefetch_step_states(rewriter: PipelineRunner, rewrites: Sequence[ChunkRewrite]) -> ToolRunCache:
    """Return a cache with most of the states that `check_each_step` needs, from batched invocations."""
    run_cache = ToolRunCache(rewriter)
    requests = {
        (isolate_function(function, rewrite.before), rewrite.job.flags): function.op in rewrite.changed_functions
        for rewrite in rewrites
        if isinstance(rewrite.before, ParsedModule) and not rewrite.output.failure
        for function in rewrite.before.functions.values()
        if not is_script(function.op)
    }
    run_cache.fetch_logs(requests)
    timelines = [PipelineTimeline(run_cache, *request) for request, has_changed in requests.items() if has_changed]
    run_cache.fetch_outputs(
        timeline.make_request(index) for timeline in timelines for index in range(len(timeline.points))
    )
    single_requests = [
        (before, single_flags)
        for timeline in timelines
        for index, point in enumerate(timeline.points)
        if (single_flags := _make_single_rewrite_flags(point))
        and (before := timeline.get_state(index - 1))
        and before != timeline.get_state(index)
    ]
    run_cache.fetch_outputs(single_requests)
    run_cache.fetch_outputs(
        (intermediate_state, FOLDS_ONLY_FLAGS)
        for single_request in single_requests
        if (intermediate_state := run_cache.outputs[single_request])
    )
    run_cache.verify_all_states()
    return run_cache


def _make_single_rewrite_flags(point: PipelinePoint) -> tuple[str, ...]:
    """Return flags that apply the pattern of `point` once, with no later fold. Empty outside the canonicalizer."""
    if point.label is None or "Canonicalize" not in point.pass_name:
        return ()
    return (action_log.make_canonicalize_flag(point.label, "max-iterations=1", "max-num-rewrites=1"),)


def _make_blame(state_checker: StateChecker, transition: _Transition) -> Blame:
    label = transition.point.label if transition.pattern == transition.point.pattern else None
    texts = state_checker.format_state(transition.before), state_checker.format_state(transition.after)
    return Blame(transition.point.pass_name, *texts, transition.pattern, label or None)


class _Bisector:
    def __init__(self, run_cache: ToolRunCache, state_checker: StateChecker, timeout: float) -> None:
        self._run_cache, self._state_checker, self._deadline = run_cache, state_checker, time.monotonic() + timeout

    def _bisect_index(self, count: int, predicate: Callable[[int], bool]) -> int:
        """Return an index at which `predicate` changes from False to True. It must be True at `count - 1`."""

        def evaluate_predicate(index: int) -> bool:
            if time.monotonic() > self._deadline:
                raise _BisectionTimeoutError
            return predicate(index)

        return bisect_left(range(count - 1), True, key=evaluate_predicate)

    def find_incorrect_transition(self, timeline: PipelineTimeline) -> _Transition | None:
        """Return the first incorrect transition, or None. The final state of `timeline` must be refuted."""
        state_checker, passes, pass_transition = self._state_checker, timeline.pass_ranges, None

        def is_refuted_at(index: int) -> bool:
            return state_checker.is_refuted(timeline.initial_state, timeline.get_state(index))

        def make_transition(first: int, last: int) -> _Transition | None:
            before, after = timeline.get_state(first - 1), timeline.get_state(last)
            if (
                before
                and after
                and (
                    state_checker.is_proved(timeline.initial_state, before)
                    or state_checker.is_refuted(before, after)
                )
            ):
                point = timeline.points[first]
                return _Transition(before, after, point, point.pattern)
            return None

        try:
            indices = passes[self._bisect_index(len(passes), lambda n: is_refuted_at(passes[n][-1]))]
            pass_transition = make_transition(indices[0], indices[-1])
            index = indices[self._bisect_index(len(indices), lambda n: is_refuted_at(indices[n]))]
            transition = make_transition(index, index) or pass_transition
            if transition and transition.pattern:
                transition = next(
                    (
                        part
                        for part in self._split_pattern_from_folds(transition)
                        if state_checker.is_refuted(part.before, part.after)
                    ),
                    transition,
                )
            return (
                transition if not transition or transition.pattern else self.attribute_to_op(transition, timeline)
            )
        except _BisectionTimeoutError:
            return pass_transition

    def _split_pattern_from_folds(self, transition: _Transition) -> Iterator[_Transition]:
        """Yield the transition of a canonicalization pattern, then that of later folds. Skips other patterns."""
        single_flags = _make_single_rewrite_flags(transition.point)
        intermediate_state = single_flags and self._state_checker.apply_flags(transition.before, single_flags)
        if (
            intermediate_state
            and self._state_checker.check_transition(transition.before, intermediate_state).verdict
            is not Verdict.UNCHANGED
        ):
            yield transition._replace(after=intermediate_state)
            if folded := self._state_checker.apply_flags(intermediate_state, FOLDS_ONLY_FLAGS):
                yield _Transition(intermediate_state, folded, transition.point)

    def enumerate_transitions(self, timeline: PipelineTimeline) -> Iterator[_Transition]:
        """Yield each rewrite in order. Those where the tool cannot stop are merged with the rest of their pass."""
        before = timeline.initial_state
        for indices in timeline.pass_ranges:
            states = {indices[-1]: timeline.get_state(indices[-1])}
            if self._state_checker.check_transition(before, states[indices[-1]]).verdict is Verdict.UNCHANGED:
                continue
            if timeline.get_state(indices[0]) is not None:
                states = {index: timeline.get_state(index) for index in indices}
            for index, after in states.items():
                if after and self._state_checker.check_transition(before, after).verdict is not Verdict.UNCHANGED:
                    point = timeline.points[index if len(states) > 1 else indices[0]]
                    yield from self.split_transition(_Transition(before, after, point, point.pattern), timeline)
                    before = after

    def split_transition(self, transition: _Transition, timeline: PipelineTimeline) -> list[_Transition]:
        """Return the transition of the pattern, and that of the later folds if the tool can separate them."""
        return (
            transition.point.label is not None and list(self._split_pattern_from_folds(transition))
        ) or self._resolve_spurious_transition(transition, timeline)

    def _resolve_spurious_transition(
        self, transition: _Transition, timeline: PipelineTimeline
    ) -> list[_Transition]:
        """Return `[transition]`, or rerun it if it is refuted only because folds diverged at the previous stop."""
        state_checker = self._state_checker
        if (
            transition.point.label is None
            or not state_checker.is_refuted(transition.before, transition.after)
            or state_checker.is_refuted(timeline.initial_state, transition.after)
        ):
            return [transition]
        rerun = PipelineTimeline(self._run_cache, transition.before, timeline.flags)
        states = (
            rerun.get_state(index)
            for index, point in enumerate(rerun.points)
            if point.label == transition.point.label
        )
        return [transition._replace(after=state) for state in states if state]

    def attribute_to_op(self, transition: _Transition, timeline: PipelineTimeline) -> _Transition:
        """Return `transition` narrowed to its first miscompiled op. Counters cannot stop folds or conversions."""
        state_checker = self._state_checker
        is_fold = timeline.is_greedy and state_checker.is_refuted(
            transition.before, state_checker.apply_flags(transition.before, FOLDS_ONLY_FLAGS)
        )
        flags = FOLDS_ONLY_FLAGS if is_fold else timeline.flags
        reproducer = self._find_first_miscompiled_op(transition.before, flags)
        after = reproducer and state_checker.apply_flags(reproducer[0], flags)
        if not reproducer or not after:
            return transition
        before, op_name = reproducer
        if is_fold:
            return _Transition(before, after, transition.point, f"{op_name}::fold")
        attempts = [
            point
            for point in PipelineTimeline(self._run_cache, before, flags).points
            if point.op == op_name and point.pass_name == transition.point.pass_name
        ]
        if attempts:
            return _Transition(before, after, attempts[-1], attempts[-1].pattern)
        # A conversion folds an op before it tries any pattern.
        is_fold = state_checker.is_refuted(before, state_checker.apply_flags(before, FOLDS_ONLY_FLAGS))
        return _Transition(before, after, transition.point, f"{op_name}::fold") if is_fold else transition

    def _find_first_miscompiled_op(self, state: str, flags: Sequence[str]) -> tuple[str, str] | None:
        """Return a state that ends in the first op that `flags` miscompile, and the name of that op, or None."""
        state_checker = self._state_checker
        program, function = state_checker.parse_state(state), state_checker.get_function(state)
        if not isinstance(program, ParsedModule) or not function or not ir_editing.is_single_block(function.op):
            return None
        body = function.body[0].operations[:-1]
        candidate_indices = [index for index, op in enumerate(body) if not ir_editing.is_constant(op)]

        def try_edit(verdict: Verdict, edit: Callable[[Operation, dict[Operation, Operation]], None]) -> str | None:
            copy, ops = ir_editing.clone_program(program)
            edit(ops[function.op], ops)
            text = print_ir(copy.module)
            return (
                text
                if state_checker.check_transition(text, state_checker.apply_flags(text, flags)).verdict is verdict
                else None
            )

        def try_prefix(index: int, verdict: Verdict = Verdict.REFUTED) -> str | None:
            return try_edit(
                verdict,
                lambda function_op, ops: ir_editing.replace_ops_with_arguments(
                    function_op, {ops[op] for op in body[index + 1 :]}
                ),
            )

        try_refuting_edit = partial(try_edit, Verdict.REFUTED)

        if not candidate_indices:
            return None
        index = candidate_indices[
            self._bisect_index(len(candidate_indices), lambda n: bool(try_prefix(candidate_indices[n])))
        ]
        op = body[index]
        for n in range(len(op.regions)):
            region_state = (
                len(op.regions[n]) == 1
                and op.regions[n][0].operations
                and try_refuting_edit(
                    lambda function_op, ops, n=n: ir_editing.promote_block_to_body(
                        function_op, ops[op], ops[op].regions[n][0]
                    )  # type: ignore[misc]
                )
            )
            if region_state:
                return self._find_first_miscompiled_op(region_state, flags)
        reduced_state = try_refuting_edit(
            lambda function_op, ops: ir_editing.reduce_to_cone(function_op, ops[op])
        ) or try_prefix(index)
        if reduced_state and pattern_applications.summarize_returned_ops(
            reduced_state
        ) == pattern_applications.summarize_returned_ops(state_checker.apply_flags(reduced_state, flags) or ""):
            # An unchanged op may only expose the miscompilation of an earlier op whose verdict is unknown.
            op = next((body[n] for n in candidate_indices if n < index and try_prefix(n, Verdict.UNKNOWN)), op)
        return (reduced_state, op.name) if reduced_state else None
