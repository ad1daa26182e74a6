"""`foldcheck reduce`: finds a failure in a file, and writes a minimal reproducer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from foldcheck.checks.results import Verdict
from foldcheck.checks.settings import Settings
from foldcheck.commands.opt import select_checkable_chunks
from foldcheck.scheduling.result_collector import ResultCollector, SourceFile
from foldcheck.syntax.ir.errors import InputError
from foldcheck.toolchain.output_files import write_file_atomically
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner
from foldcheck.toolchain.tool_flags import normalize_user_flags
from foldcheck.toolchain.triage import reducer


def run_reduce(
    source: SourceFile,
    output: Path,
    flags: Sequence[str],
    name: str | None,
    settings: Settings,
    collector: ResultCollector,
) -> None:
    """Reduce the first failure in `source`, or that of the function `name`, to the lit test `output`."""
    flags, rewriter = normalize_user_flags(flags), PipelineRunner(settings)
    try:
        failure = _find_first_failure(rewriter, source, output, flags, name)
    except InputError as error:
        collector.add_error(source.name, error)
        return
    result = reducer.reduce_failure(rewriter, failure, partial(write_file_atomically, output))
    collector.allocate_slot().append(result._replace(file=str(output)))


def _find_first_failure(
    rewriter: PipelineRunner, source: SourceFile, output: Path, flags: Sequence[str], name: str | None
) -> reducer.ToolFailure:
    """Return the first crash or refutation in `source`. Raises InputError if there is none.

    If a function is not decided quickly, its parts are checked before it gets the full timeout.
    """
    chunks = list(select_checkable_chunks(source.read(), ResultCollector()))
    if output.exists() and output.samefile(source.name):
        raise InputError(f"the output is the input file, which reduce never changes: {output}")
    jobs = [PipelineJob(source.name, chunk, tuple(flags)) for chunk in chunks]
    undecided: list[tuple[ChunkRewrite, str]] = []
    results = []
    with rewriter.limit_timeout(2 * reducer.MIN_CHECK_TIMEOUT):
        for rewrite in rewriter.run_jobs(jobs):
            for outcome in reducer.collect_outcomes(rewriter, rewrite, name):
                if isinstance(outcome, reducer.ToolFailure):
                    return outcome
                results.append(outcome)
                if outcome.verdict in (Verdict.UNKNOWN, Verdict.UNSUPPORTED) and isinstance(rewrite, ChunkRewrite):
                    undecided.append((rewrite, outcome.name))
        for rewrite, function in undecided:
            if failure := reducer.find_failing_slice(rewriter, rewrite, function):
                return failure
    for rewrite, function in undecided:
        for outcome in reducer.collect_outcomes(rewriter, rewrite, function):
            if isinstance(outcome, reducer.ToolFailure):
                return outcome
    for result in results:
        if result.verdict is Verdict.ERROR:
            raise InputError(f"nothing to reduce: {result.message}", result.line)
    if not results:
        raise InputError(f"nothing to reduce: found no function{f' @{name}' if name else ''}")
    raise InputError("nothing to reduce: the tool does not crash, and no function is refuted")
