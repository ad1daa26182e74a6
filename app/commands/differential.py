"""`--against` and `--pattern`: reports how a change to an opt tool affects each function."""

from collections.abc import Sequence
from functools import partial
lazy from difflib import get_close_matches

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.results import Change, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.scheduling.tasks import Check
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.toolchain import pattern_applications
from foldcheck.toolchain.debug_counters import PipelineTimeline, ToolRunCache
from foldcheck.toolchain.pipeline_runner import (
    ChunkRewrite,
    PipelineJob,
    PipelineRunner,
    is_script,
    isolate_function,
)
from foldcheck.toolchain.triage import bisection
from foldcheck.toolchain.triage.build_comparison import (
    compare_results,
    create_old_runner,
    has_same_output,
    run_old_build,
)


def make_never_fired_error(pattern: str, attempted_patterns: Sequence[str] = ()) -> InputError:
    """Return the error for a `--pattern` that never fired, with the closest name in `attempted_patterns`."""
    suggestions = (
        []
        if any(pattern_applications.is_pattern_named(name, pattern) for name in attempted_patterns)
        else get_close_matches(pattern, attempted_patterns, 1)
    )
    return InputError(
        f"the pattern {pattern} never fired" + "".join(f"; did you mean {name}?" for name in suggestions)
    )


class _BuildChecker:
    """Checks the output of one build. With a `pattern`, a function in which it does not fire is unchanged."""

    def __init__(self, rewriter: PipelineRunner, pattern: str | None) -> None:
        self.rewriter, self._pattern = rewriter, pattern
        self._run_cache = ToolRunCache(rewriter)
        self._applications: dict[
            tuple[PipelineJob, object], tuple[PipelineTimeline, list[pattern_applications.PatternApplication]]
        ] = {}

    def prepare(self, rewrites: Sequence[ChunkRewrite]) -> None:
        """Find the applications of the pattern in all changed functions, with batched tool invocations."""
        if not self._pattern:
            return
        requests = {
            (rewrite.job, function.path): (isolate_function(function, rewrite.before), rewrite.job.flags)
            for rewrite in rewrites
            if isinstance(rewrite.before, ParsedModule)
            for function in rewrite.before.functions.values()
            if function.op in rewrite.changed_functions and not is_script(function.op)
        }
        self._run_cache = ToolRunCache(self.rewriter)
        self._run_cache.fetch_logs(requests.values())
        timelines = [PipelineTimeline(self._run_cache, *request) for request in requests.values()]
        entries = zip(
            timelines,
            pattern_applications.find_applications(self._run_cache, timelines, self._pattern),
            strict=True,
        )
        self._applications = dict(zip(requests, entries, strict=True))

    def check_function(self, rewrite: ChunkRewrite, function: Function) -> Result | None:
        """Return the result for `function`, or None if it is checked through its callers."""
        entry = self._applications.get((rewrite.job, function.path))
        if not self._pattern or not entry:
            return self.rewriter.check_function(rewrite, function)
        unchanged = Result(Verdict.UNCHANGED, file=rewrite.job.file, line=function.op.line, name=function.name)
        folded_op_name = pattern_applications.get_folded_op_name(self._pattern)
        if not entry[1] and not (folded_op_name and folded_op_name in entry[0].initial_state + entry[0].log):
            return unchanged
        pipeline_result = self.rewriter.check_function(rewrite, function)
        return pipeline_result and (
            bisection.check_pattern_applications(
                self._run_cache, rewrite, function, pipeline_result, self._pattern, *entry
            )
            or unchanged
        )

    def attach_blame(self, rewrite: ChunkRewrite, function: Function, result: Result) -> Result:
        """Return `result`, with its blame if it is a refutation that `--pattern` has not attributed yet."""
        needs_blame = result.verdict is Verdict.REFUTED and not self._pattern
        return bisection.attach_blame(self.rewriter, rewrite, function, result) if needs_blame else result


class BuildComparator:
    """Builds the checks of `opt` for the settings `against` and `pattern`."""

    def __init__(
        self, rewriter: PipelineRunner, settings: Settings, follows_run_lines: bool, each_step: bool
    ) -> None:
        if each_step:
            raise InputError("--each-step cannot be combined with --against or --pattern")
        self._follows_run_lines = follows_run_lines
        self._new_build, self._pattern = _BuildChecker(rewriter, settings.pattern), settings.pattern
        self._old_build = _BuildChecker(create_old_runner(settings), settings.pattern) if settings.against else None
        self._old_rewrites: dict[PipelineJob, ChunkRewrite] = {}

    def prepare(self, rewrites: Sequence[ChunkRewrite]) -> None:
        """Run the old build on the jobs of `rewrites`, and find the pattern's applications in both builds."""
        self._new_build.prepare(rewrites)
        if self._old_build:
            self._old_build.rewriter.tool.working_directory = self._new_build.rewriter.tool.working_directory
            jobs = [rewrite.job for rewrite in rewrites]
            self._old_rewrites = run_old_build(self._old_build.rewriter, jobs, self._follows_run_lines)
            self._old_build.prepare(list(self._old_rewrites.values()))

    def make_checks(self, rewrite: ChunkRewrite, default_checks: Sequence[Check]) -> list[Check]:
        """Return the checks that replace `default_checks`, which has one for each subject of `rewrite`."""
        pairs = zip(default_checks, self._new_build.rewriter.get_subjects(rewrite), strict=True)
        return [
            Check(check.placeholder, partial(self._check_subject, rewrite, subject)) for check, subject in pairs
        ]

    def _check_subject(self, rewrite: ChunkRewrite, subject: Function | Result) -> Result | None:
        """Return the result for `subject`, or None if it is not reported."""
        function = subject if isinstance(subject, Function) else None
        result = self._new_build.check_function(rewrite, subject) if isinstance(subject, Function) else subject
        if result and function:
            result = self._new_build.attach_blame(rewrite, function, result)
        if result and self._old_build:
            result = self._compare_with_old_build(self._old_build, rewrite, function, result)
        is_irrelevant = self._pattern and result and result.verdict is Verdict.UNCHANGED and not result.pattern
        return None if is_irrelevant else result

    def _compare_with_old_build(
        self, build: _BuildChecker, rewrite: ChunkRewrite, function: Function | None, result: Result
    ) -> Result:
        """Return `result` with the result of the old `build`, and the change between them."""
        old_rewrite = self._old_rewrites[rewrite.job]
        rewrites, subjects = (rewrite, old_rewrite), build.rewriter.get_subjects(old_rewrite)
        if function:
            is_same = has_same_output(rewrites, function)
        else:
            is_same = bool(rewrite.checker) and rewrite.output.text.strip() == old_rewrite.output.text.strip()
        if is_same and not self._pattern:
            return compare_results(result, result, rewrites, True)
        # If either tool fails on the entire chunk, its most severe result applies to every function.
        matching_subjects = [
            candidate
            for candidate in subjects
            if isinstance(candidate, Result) or not function or candidate.path == function.path
        ]
        matching_subjects = (
            [candidate for candidate in matching_subjects if isinstance(candidate, Function)] or matching_subjects
            if function
            else matching_subjects
        )
        old_results = [
            (candidate, old_result)
            for candidate in matching_subjects
            if (
                old_result := candidate
                if isinstance(candidate, Result)
                else build.check_function(old_rewrite, candidate)
            )
        ]
        subject, old_result = max(
            old_results,
            key=lambda pair: pair[1].verdict is Verdict.REFUTED,
            default=(None, Result(Verdict.UNCHANGED)),
        )
        result = compare_results(result, old_result, rewrites, is_same)
        if result.change is Change.FIXED and isinstance(subject, Function):
            old_result = build.attach_blame(old_rewrite, subject, old_result)
        return result if result.blame else result._replace(pattern=result.pattern or old_result.pattern)
