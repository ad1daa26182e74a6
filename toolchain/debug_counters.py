"""Stops a pipeline at intermediate states of one function, with the opt tool's debug counters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from foldcheck.checks.function_check import ParsedModule, SymbolPath, format_op
from foldcheck.checks.results import Kind, Result, Verdict
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.literals import has_wide_float_type
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain import action_log
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, ChunkOutput, UnusableToolError
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner

FOLDS_ONLY_FLAGS = ("--canonicalize", "--mlir-debug-counter=apply-pattern-count=0")

_Request = tuple[str, tuple[str, ...]]  # a state, and the flags to run on it
_DISABLE_THREADING_FLAG = (
    "--mlir-disable-threading"  # with threads, the order of counted actions is nondeterministic
)


class ToolRunCache:
    """Memoizes the tool's output for each state and flags. A batch takes one invocation for each set of flags."""

    def __init__(self, rewriter: PipelineRunner) -> None:
        self.rewriter = rewriter
        self.outputs: dict[_Request, str | None] = {}
        self.logs: dict[_Request, str] = {}
        self.verifier_outputs: dict[str, ChunkOutput] = {}

    def fetch_outputs(self, requests: Iterable[_Request]) -> None:
        """Add the missing `requests` to `outputs`."""
        for flags, states in _group_by_flags(
            request for request in requests if request not in self.outputs
        ).items():
            try:
                self._store_outputs(
                    states, flags, self.rewriter.tool.run_pipeline(states, _disable_threading(flags))
                )
            except UnusableToolError:
                self.outputs |= {(state, flags): None for state in states}

    def fetch_logs(self, requests: Iterable[_Request]) -> None:
        """Add the missing `requests` to `logs`."""
        for flags, (first, *others) in _group_by_flags(
            request for request in requests if request not in self.logs
        ).items():
            # A batch's log is split into equal pass counts. If a chunk ends early, each is logged on demand.
            action_count = len(self._log_batch([first], flags, None))
            if others and action_count:
                self._log_batch(others, flags, action_count)

    def _log_batch(self, states: Sequence[str], flags: tuple[str, ...], action_count: int | None) -> list[str]:
        """Store the log of each state, which has `action_count` top-level actions. Return all of those actions."""
        try:
            outcomes, log = self.rewriter.tool.run_with_action_log(states, _disable_threading(flags))
        except UnusableToolError:
            self.logs |= {(state, flags): "" for state in states}
            return []
        self._store_outputs(states, flags, outcomes)
        parts = action_log.split_top_level_actions(log)
        action_count = len(parts) if action_count is None else action_count
        if len(states) == 1 or (
            len(parts) == action_count * len(states) and not any(outcome.failure for outcome in outcomes)
        ):
            self.logs |= {
                (state, flags): "".join(parts[index * action_count : (index + 1) * action_count])
                for index, state in enumerate(states)
            }
        return parts

    def _store_outputs(
        self, states: Sequence[str], flags: tuple[str, ...], outcomes: Sequence[ChunkOutput]
    ) -> None:
        for state, outcome in zip(states, outcomes, strict=True):
            self.outputs[state, flags] = None if outcome.failure else _make_state(outcome.text)

    def verify_all_states(self) -> None:
        """Verify each state in `outputs` with the tool."""
        states = [
            state for state in dict.fromkeys(self.outputs.values()) if state and state not in self.verifier_outputs
        ]
        self.verifier_outputs |= zip(
            states, self.rewriter.tool.run_chunks(states, [GENERIC_FORM_FLAG]), strict=True
        )


def _make_state(output: str) -> str:
    """Return `output` in a form that the tool parses without rounding its f80 and f128 constants."""
    program = has_wide_float_type(output) and ParsedModule.try_parse("", Chunk(output), is_tool_output=True)
    return (
        print_ir(program.module)
        if isinstance(program, ParsedModule) and program.is_fully_parsed
        else output.strip()
    )


def _group_by_flags(requests: Iterable[_Request]) -> dict[tuple[str, ...], list[str]]:
    groups = defaultdict(list)
    for state, flags in dict.fromkeys(requests):
        groups[flags].append(state)
    return groups


class StateChecker:
    """Checks transitions between states of one function.

    A state is the generic form of a module that contains the function, or None if the tool fails. With
    `always_verify`, the tool verifies each state. Otherwise it verifies only those that foldcheck finds invalid.
    """

    def __init__(self, run_cache: ToolRunCache, path: SymbolPath, always_verify: bool) -> None:
        self._run_cache, self._path, self._always_verify = run_cache, path, always_verify
        self._programs: dict[str, ParsedModule | InputError] = {}
        self._results: dict[tuple[str, str], Result] = {}

    def parse_state(self, state: str) -> ParsedModule | InputError:
        if state not in self._programs:
            program = self._programs[state] = ParsedModule.try_parse(
                "the tool's output", Chunk(state), is_tool_output=True
            )
            for op in program.module.walk() if isinstance(program, ParsedModule) else ():
                op.line = 0
        return self._programs[state]

    def get_function(self, state: str) -> Function | None:
        """Return the function in `state`, or None if it is missing or fails to parse."""
        program = self.parse_state(state)
        function = program.functions.get(self._path) if isinstance(program, ParsedModule) else None
        return function if function and not function.op.parse_error else None

    def format_state(self, state: str) -> str:
        """Return the function in `state` in custom form, or all of `state` if it has none."""
        function = self.get_function(state)
        return format_op(function.op) if function else state.strip()

    def apply_flags(self, state: str, flags: Sequence[str]) -> str | None:
        """Return the state that `flags` produce from `state`, or None if the tool fails."""
        self._run_cache.fetch_outputs([(state, tuple(flags))])
        return self._run_cache.outputs[state, tuple(flags)]

    def check_transition(self, before: str, after: str | None) -> Result:
        """Return the memoized result of checking that `after` refines `before`."""
        if after is None:
            return Result(Verdict.ERROR, "the tool fails when it is stopped here")
        if after == before:
            return Result(Verdict.UNCHANGED)
        if (before, after) not in self._results:
            self._results[before, after] = self._compute_result(before, after)
        return self._results[before, after]

    def is_refuted(self, before: str, after: str | None) -> bool:
        return self.check_transition(before, after).verdict is Verdict.REFUTED

    def is_proved(self, before: str, after: str | None) -> bool:
        return self.check_transition(before, after).verdict in (Verdict.PROVED, Verdict.UNCHANGED)

    def _compute_result(self, before: str, after: str) -> Result:
        program, function, result = self.parse_state(before), self.get_function(before), None
        if isinstance(program, ParsedModule) and function:
            rewriter, verified = self._run_cache.rewriter, self._run_cache.verifier_outputs.get(after)
            program = program._replace(is_verified_by_tool=True)
            rewrite = ChunkRewrite(
                PipelineJob("", Chunk(before), ()), program, ChunkOutput(after), rewriter.context
            )
            rewrite.verifier_output = verified if verified and not verified.failure else None
            rewriter.probe_purity([rewrite])
            result = None if self._always_verify else rewriter.check_function(rewrite, function)
            if not result or result.kind is Kind.INVALID_IR or result.verdict is Verdict.ERROR:
                rewriter.verify_outputs([rewrite])
                result = rewriter.check_function(rewrite, function)
        return result or Result(Verdict.UNKNOWN, "the function was removed, or its type changed")


class PipelineTimeline:
    """The pipeline points of one run on `initial_state`. A tool without MLIR's action hooks has none."""

    def __init__(self, run_cache: ToolRunCache, initial_state: str, flags: Sequence[str]) -> None:
        self._run_cache, self.initial_state, self.flags = run_cache, initial_state, tuple(flags)
        run_cache.fetch_logs([(initial_state, self.flags)])
        self.log, self.final_state = (
            run_cache.logs[initial_state, self.flags],
            run_cache.outputs.get((initial_state, self.flags)),
        )

    @cached_property
    def points(self) -> list[action_log.PipelinePoint]:
        return action_log.parse_pipeline_points(self.log) if self.final_state else []

    @property
    def is_greedy(self) -> bool:
        """True if the pipeline runs MLIR's greedy driver, which also folds."""
        return action_log.GREEDY_ITERATION_ACTION in self.log

    @property
    def attempted_patterns(self) -> set[str]:
        return {
            action_log.PipelinePoint("", 0, 0, *attempt).pattern or ""
            for attempt in set(action_log.parse_attempts(self.log))
        }

    def get_state(self, index: int) -> str | None:
        """Return the state after `points[index]`, or `initial_state` if `index` is -1."""
        if index < 0:
            return self.initial_state
        self._run_cache.fetch_outputs([self.make_request(index)])
        return self._run_cache.outputs[self.make_request(index)]

    def make_request(self, index: int) -> _Request:
        return self.initial_state, self.flags + (
            self.points[index].stop_flags if index + 1 < len(self.points) else ()
        )

    @property
    def pass_ranges(self) -> list[range]:
        """For each pass, the range of its indices in `points`."""
        starts = [index for index, point in enumerate(self.points) if point.label is None]
        return [range(start, end) for start, end in zip(starts, [*starts[1:], len(self.points)], strict=False)]


def _disable_threading(flags: Sequence[str]) -> list[str]:
    return [
        *(flag for flag in flags if not f"--{flag.lstrip('-')}".startswith(_DISABLE_THREADING_FLAG)),
        _DISABLE_THREADING_FLAG,
    ]
