"""Compares the results of two builds of an opt tool, for `--against`."""

from collections.abc import Sequence

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.results import Change, OldResult, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.syntax.ir.operation import Function
from foldcheck.toolchain.opt_tool import ChunkOutput, UnusableToolError
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner, isolate_function

_CORRECT_VERDICTS = (Verdict.PROVED, Verdict.UNCHANGED)


def compare_results(
    new: Result, old: Result, rewrites: tuple[ChunkRewrite, ChunkRewrite], has_same_output: bool
) -> Result:
    """Return `new` with its `old` field, and with the `change` from `old` to `new`."""
    is_incorrect, was_incorrect = (
        result.verdict is Verdict.REFUTED or (result.verdict is Verdict.ERROR and rewrite.output.has_crashed)
        for result, rewrite in zip((new, old), rewrites, strict=True)
    )
    change = None
    if is_incorrect and (was_incorrect or has_same_output):
        change = Change.STILL_WRONG
    elif is_incorrect and old.verdict is not Verdict.ERROR:
        change = Change.REGRESSED
    elif was_incorrect and new.verdict in _CORRECT_VERDICTS:
        change = Change.FIXED
    elif new.verdict is Verdict.UNCHANGED and old.verdict not in (Verdict.UNCHANGED, Verdict.ERROR):
        change = Change.NO_LONGER_REWRITTEN
    return new._replace(change=change, old=OldResult(old.verdict, old.kind, old.message, has_same_output))


def has_same_output(rewrites: tuple[ChunkRewrite, ChunkRewrite], function: Function) -> bool:
    """Return True if both builds produce the same IR for `function` and its callees."""
    texts = [
        (isolate_function(rewritten, rewrite.after), rewrite.verifier_errors.get(original.op))
        for rewrite in rewrites
        if isinstance(rewrite.before, ParsedModule) and isinstance(rewrite.after, ParsedModule)
        if (original := rewrite.before.functions.get(function.path))
        and (rewritten := rewrite.after.functions.get(function.path))
        and not rewritten.op.parse_error
    ]
    return len(texts) == 2 and texts[0] == texts[1]


def create_old_runner(settings: Settings) -> PipelineRunner:
    """Return a runner for the tool of `--against`."""
    return PipelineRunner(settings._replace(tool=settings.against))


def run_old_build(
    rewriter: PipelineRunner, jobs: Sequence[PipelineJob], may_reject_flags: bool = False
) -> dict[PipelineJob, ChunkRewrite]:
    """Return the old build's rewrite for each job.

    Raises UnusableToolError unless `may_reject_flags`: the flags of a RUN line may be newer than the tool.
    """
    rewrites = {}
    for job, rewrite in zip(jobs, rewriter.run_jobs(jobs), strict=True):
        if isinstance(rewrite, UnusableToolError) and not may_reject_flags:
            raise rewrite
        rewrites[job] = (
            rewrite
            if isinstance(rewrite, ChunkRewrite)
            else ChunkRewrite(job, rewrite, ChunkOutput(failure=rewrite.message), rewriter.context)
        )
    return rewrites
