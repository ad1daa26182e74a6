"""`foldcheck opt`: runs an opt tool on files, and checks each function that it changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple
lazy from tempfile import TemporaryDirectory

from foldcheck.checks.function_check import ParsedModule, find_counterpart, make_error_result
from foldcheck.checks.results import Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.scheduling.cache_key import compute_digest, compute_tool_fingerprint, may_name_file
from foldcheck.scheduling.result_collector import ResultCollector, SourceFile, has_expected_error
from foldcheck.scheduling.task_runner import run_tasks
from foldcheck.scheduling.tasks import Check, Checker, PreparedTask, Task
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.source import SPLIT_MARKER, Chunk, is_blank, split_chunks
from foldcheck.toolchain.opt_tool import ChunkOutput, UnusableToolError
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner
from foldcheck.toolchain.tool_flags import normalize_user_flags
lazy from foldcheck.commands.differential import BuildComparator, make_never_fired_error
lazy from foldcheck.scheduling.output_digest import Output
lazy from foldcheck.toolchain.debug_counters import ToolRunCache
lazy from foldcheck.toolchain.lit_run_lines import UnsupportedRunLineError, parse_run_lines
lazy from foldcheck.toolchain.triage import bisection

DEFAULT_FLAGS = ("--canonicalize",)


class _OptItem(NamedTuple):
    """A job, and the RUN line that supplied its flags.

    If the tool rejects the flags, only the line's first job reports it.
    """

    job: PipelineJob
    run_line: int | None = None
    is_first: bool = False


def run_opt(
    sources: Iterable[SourceFile],
    flags: Sequence[str] | None,
    settings: Settings,
    collector: ResultCollector,
    each_step: bool = False,
) -> None:
    """Check what the opt tool does to `sources`. If `flags` is None, each file's RUN lines supply them."""
    flags = None if flags is None else normalize_user_flags(flags)
    checker = _OptChecker(settings, flags is None, each_step)
    items = (item for source in sources for item in _create_items(source, flags, settings, collector))
    run_tasks(
        checker,
        [(collector.allocate_slot(), Task(item.job.file, item.job.chunk, item)) for item in items],
        collector,
    )
    if settings.pattern and not settings.shard and not any(result.pattern for result in collector.report.results):
        raise make_never_fired_error(settings.pattern)


class _OptChecker(Checker[_OptItem]):
    """Checks the tool's rewrites.

    The validation token is the tool's fingerprint, or a digest of its output if the tool is a script or a flag may
    name a file.
    """

    def __init__(self, settings: Settings, follows_run_lines: bool, each_step: bool) -> None:
        super().__init__(settings, follows_run_lines, each_step)
        self._rewriter, self._each_step = PipelineRunner(settings), each_step
        self._follows_run_lines, self.tool = follows_run_lines, self._rewriter.tool.path
        self._comparator, self._may_name_file = None, cache(may_name_file)
        if settings.against or settings.pattern:
            self._comparator = BuildComparator(self._rewriter, settings, follows_run_lines, each_step)

    @contextmanager
    def open_session(self) -> Iterator[None]:
        with (
            _create_scratch_directory()
            if self._follows_run_lines
            else nullcontext() as self._rewriter.tool.working_directory
        ):
            yield

    def get_cache_key_data(self, item: _OptItem) -> object:
        return None if self._each_step or self._comparator else item  # equal outputs do not imply equal steps

    def compute_validation_tokens(self, items: Sequence[_OptItem]) -> list[str]:
        jobs = [item.job for item in items if not self._get_tool_fingerprint(item.job)]
        outputs = dict(zip(jobs, self._rewriter.collect_outputs(jobs), strict=True))
        return [self._get_tool_fingerprint(item.job) or _hash_tool_output(outputs[item.job]) for item in items]

    @cached_property
    def _tool_fingerprint(self) -> str | None:
        return compute_tool_fingerprint(self._rewriter.tool.path) if self.settings.uses_cache else None

    def _get_tool_fingerprint(self, job: PipelineJob) -> str | None:
        """Return the tool's fingerprint, or None if it does not determine the output of `job`."""
        return (
            None
            if self._may_name_file(job.flags, self._rewriter.tool.working_directory or ".")
            else self._tool_fingerprint
        )

    def prepare_tasks(self, items: Sequence[_OptItem]) -> list[PreparedTask]:
        rewrites = self._rewriter.run_jobs([item.job for item in items])
        step_runs = _prepare_step_runs(self._rewriter, rewrites) if self._each_step else None
        if self._comparator:
            self._comparator.prepare([rewrite for rewrite in rewrites if isinstance(rewrite, ChunkRewrite)])
        prepared = []
        for (job, run_line, is_first), rewrite in zip(items, rewrites, strict=True):
            if isinstance(rewrite, ChunkRewrite):
                checks = [
                    self._make_check(rewrite, subject, step_runs)
                    for subject in self._rewriter.get_subjects(rewrite)
                ]
                checks = self._comparator.make_checks(rewrite, checks) if self._comparator else checks
            elif run_line is None:
                raise rewrite
            else:
                error = InputError(f"cannot use this RUN line: {rewrite.message}", run_line)
                checks = [Check.from_result(make_error_result(job.file, error))] * is_first
            checks = [
                check._replace(placeholder=check.placeholder._replace(flags=job.flags, run_line=run_line))
                for check in checks
            ]
            output = rewrite.output if isinstance(rewrite, ChunkRewrite) else rewrite
            prepared.append(PreparedTask(checks, self._get_tool_fingerprint(job) or _hash_tool_output(output)))
        return prepared

    def _make_check(
        self, rewrite: ChunkRewrite, subject: Function | Result, step_runs: ToolRunCache | None
    ) -> Check:
        if isinstance(subject, Result):
            return Check.from_result(subject)._replace(output=_get_output(rewrite, None))
        return Check(
            Result(Verdict.UNKNOWN, file=rewrite.job.file, line=subject.op.line, name=subject.name),
            partial(self._rewriter.check_function, rewrite, subject),
            partial(_attribute_or_check_steps, self._rewriter, rewrite, subject, step_runs),
            self._rewriter.context.try_make_pair(subject, rewrite.changed_functions.get(subject.op)),
            _get_output(rewrite, subject),
        )


def _get_output(rewrite: ChunkRewrite, function: Function | None) -> Output:
    """Return the tool's output for `function`, or for the whole chunk if it has no counterpart."""
    if not isinstance(rewrite.after, ParsedModule):
        return rewrite.output.text
    rewritten = function and find_counterpart(function, rewrite.after)
    if not rewritten:
        return rewrite.after.module
    return rewrite.output.text[slice(*rewritten.op.span)] if rewritten.op.parse_error else rewritten


def _hash_tool_output(output: ChunkOutput | UnusableToolError) -> str:
    return (
        compute_digest(output.message)
        if isinstance(output, UnusableToolError)
        else compute_digest(output.text.strip(), output.failure or "")
    )


def _prepare_step_runs(rewriter: PipelineRunner, rewrites: Sequence[object]) -> ToolRunCache:
    return bisection.prefetch_step_states(
        rewriter, [rewrite for rewrite in rewrites if isinstance(rewrite, ChunkRewrite)]
    )


def _attribute_or_check_steps(
    rewriter: PipelineRunner,
    rewrite: ChunkRewrite,
    function: Function,
    step_runs: ToolRunCache | None,
    result: Result,
) -> Result:
    """Return a refuted `result` with the rewrite that causes it.

    For other verdicts, check each rewrite separately if `step_runs` is given.
    """
    is_refuted = result.verdict is Verdict.REFUTED
    if not is_refuted and (not step_runs or result.verdict in (Verdict.ERROR, Verdict.VACUOUS)):
        return result
    try:
        if step_runs and not is_refuted:
            return bisection.check_each_step(step_runs, rewrite, function, result)
        return bisection.attach_blame(rewriter, rewrite, function, result)
    except Exception as error:  # a failed bisection must not discard this refutation or the other results
        result = result._replace(notes=(*result.notes, f"foldcheck failed to follow the tool's steps: {error!r}"))
        return result if is_refuted else result._replace(verdict=Verdict.ERROR)


def _create_scratch_directory() -> AbstractContextManager[str]:
    """Return a temporary working directory, for any files that the flags of a RUN line make the tool write."""
    return TemporaryDirectory(prefix="foldcheck-")


def _create_items(
    source: SourceFile, flags: Sequence[str] | None, settings: Settings, collector: ResultCollector
) -> Iterator[_OptItem]:
    """Yield an item for each chunk of `source`, and for each RUN line if `flags` is None."""
    try:
        text = collector.read_source(source)
    except InputError as error:
        collector.add_error(source.name, error)
        return
    if flags is not None:
        yield from (
            _OptItem(PipelineJob(source.name, chunk, tuple(flags)))
            for chunk in select_checkable_chunks(text, collector)
        )
        return
    for run_line in parse_run_lines(text, Path(source.name), settings.substitutions):
        if isinstance(run_line, InputError):
            result = make_error_result(source.name, run_line)._replace(run_line=run_line.line or None)
            if isinstance(run_line, UnsupportedRunLineError):
                result = result._replace(verdict=Verdict.UNSUPPORTED, blocker="a RUN line")
            collector.allocate_slot().append(result)
        else:
            chunks = select_checkable_chunks(
                text if run_line.splits_input else text.replace(SPLIT_MARKER, "//"), collector
            )
            yield from (
                _OptItem(PipelineJob(source.name, chunk, run_line.flags), run_line.line, index == 0)
                for index, chunk in enumerate(chunks)
            )


def select_checkable_chunks(text: str, collector: ResultCollector) -> Iterator[Chunk]:
    """Yield the non-blank chunks of `text`. Those with `expected-error` are counted as skipped instead."""
    for chunk in split_chunks(text):
        if has_expected_error(chunk):
            collector.skipped_chunk_count += 1
        elif not is_blank(chunk.text):
            yield chunk
