"""Runs programs through the opt tool, and through the older one if there is one, and checks the rewrites."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.checks.results import Change, Kind, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import UnusableToolError
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineJob, PipelineRunner
from foldcheck.toolchain.triage import build_comparison, reducer
from foldcheck.toolchain.triage.reducer import ToolFailure

_CHECK_TIMEOUT_SECONDS = 0.5  # enough to check fifty typical programs


class FindingKey(NamedTuple):
    """Findings with equal keys are merged. `culprit` is a pattern, or else a pass or the message of a crash."""

    culprit: str
    kind: Kind | None
    change: Change | None


def get_finding_key(result: Result) -> FindingKey:
    """Return the key of `result`. That of a fixed bug describes the old tool's failure."""
    reported = result.old if result.old and result.change is Change.FIXED else result
    fallback_culprit = (
        result.blame.pass_name
        if result.blame
        else reported.message
        if reported.verdict is Verdict.ERROR
        else "unblamed"
    )
    return FindingKey(result.pattern or fallback_culprit, reported.kind, result.change)


class ToolOutcome(NamedTuple):
    """One tool's rewrite of a program. `result` is the most severe of the results of its functions."""

    rewriter: PipelineRunner
    rewrite: ChunkRewrite
    function: Function | None
    result: Result

    @property
    def failure(self) -> ToolFailure | None:
        program = self.rewrite.before
        if isinstance(program, ParsedModule) and self.rewrite.output.has_crashed:
            return ToolFailure(self.rewrite, program, None, self.result)
        is_refuted = isinstance(program, ParsedModule) and self.function and self.result.verdict is Verdict.REFUTED
        return ToolFailure(self.rewrite, program, self.function, self.result) if is_refuted else None  # type: ignore[arg-type]

    @property
    def output(self) -> str | None:
        after, output = self.rewrite.after, self.rewrite.output
        if (
            isinstance(after, ParsedModule)
            and after.is_fully_parsed
            and not after.module.attributes
            and not output.failure
        ):
            return "\n".join(map(format_op, after.module.iter_children()))
        return output.text.strip() or None

    def attach_reproducer(self, finding: Result) -> Result:
        """Return `finding` with the program as a lit test, and the tool's output."""
        job, reported = self.rewrite.job, self.result._replace(pattern=finding.pattern if self.failure else None)
        test = reducer.format_lit_test(job.chunk.text, job.flags, self.rewriter.tool, reported)
        line = test.count("\n") - job.chunk.text.strip().count("\n")
        return finding._replace(before=test, after=self.output, line=line, notes=(*finding.notes, "not reduced"))


class ProgramOutcome(NamedTuple):
    """`evidence` is the outcome to report: a failure, or a rewrite that the new tool no longer performs."""

    result: Result
    evidence: ToolOutcome | None = None


class ProgramExecutor:
    """Runs the tool of `settings`, and that of `settings.against` if there is one."""

    def __init__(self, settings: Settings, flags: Sequence[str]) -> None:
        self.new, self.flags = PipelineRunner(settings), tuple(flags)
        self.old = build_comparison.create_old_runner(settings) if settings.against else None

    def run_tools(self, texts: Sequence[str]) -> list[list[ChunkRewrite]]:
        """Return, for each of `texts`, the new tool's rewrite and then the old tool's."""
        jobs = [PipelineJob("", Chunk(text), self.flags) for text in texts]
        old = build_comparison.run_old_build(self.old, jobs) if self.old else {}
        rewrites_by_text = []
        for rewrite in self.new.run_jobs(jobs):
            if isinstance(rewrite, UnusableToolError):
                raise rewrite
            rewrites_by_text.append([rewrite, old[rewrite.job]] if old else [rewrite])
        return rewrites_by_text

    def check_program(
        self, rewrites: Sequence[ChunkRewrite], seconds: float = _CHECK_TIMEOUT_SECONDS
    ) -> ProgramOutcome:
        """Return the outcome of one item of `run_tools`. Each check times out after `seconds`."""
        evidence = new = _check_rewrite(self.new, rewrites[0], seconds)
        result = new.result
        if self.old:
            pair = rewrites[0], rewrites[1]
            is_same = new.function is not None and build_comparison.has_same_output(pair, new.function)
            old = new if is_same else _check_rewrite(self.old, rewrites[1], seconds)
            result = build_comparison.compare_results(result, old.result, pair, is_same)
            evidence = old if result.change in (Change.FIXED, Change.NO_LONGER_REWRITTEN) else new
        if result.change is Change.NO_LONGER_REWRITTEN:
            return ProgramOutcome(result, evidence if evidence.result.verdict is Verdict.PROVED else None)
        if not evidence.failure or (self.old and not result.change):
            return ProgramOutcome(result)
        with evidence.rewriter.limit_timeout(seconds):
            is_vacuous = evidence.failure.is_vacuous(evidence.rewriter.context)
        return ProgramOutcome(Result(Verdict.VACUOUS)) if is_vacuous else ProgramOutcome(result, evidence)

    def reduce_finding(self, finding: Result, evidence: ToolOutcome, is_late: Callable[[], bool]) -> Result | None:
        """Return `finding` on a reduced program, or None if the reduction does not preserve its key."""

        def check_text(text: str) -> ProgramOutcome:
            return self.check_program(self.run_tools([text])[0], 4 * _CHECK_TIMEOUT_SECONDS)

        def has_same_change(failure: ToolFailure) -> bool:
            return not self.old or check_text(failure.rewrite.job.chunk.text).result.change is finding.change

        if not evidence.failure:
            return None
        failure = evidence.failure._replace(result=evidence.result._replace(pattern=finding.pattern))
        reduced_result = reducer.reduce_failure(
            evidence.rewriter, failure, is_interesting=has_same_change, is_late=is_late
        )
        final_outcome = check_text(reduced_result.reduced or "")
        result = reduced_result._replace(change=final_outcome.result.change, old=final_outcome.result.old)
        if finding.change is Change.FIXED:
            result = final_outcome.result._replace(
                pattern=reduced_result.pattern, blame=reduced_result.blame, notes=reduced_result.notes
            )
        if not final_outcome.evidence or get_finding_key(result) != get_finding_key(finding):
            return None
        return result._replace(before=reduced_result.reduced, after=final_outcome.evidence.output, reduced=None)


def _check_rewrite(rewriter: PipelineRunner, rewrite: ChunkRewrite, seconds: float) -> ToolOutcome:
    order = (Verdict.UNCHANGED, Verdict.PROVED)

    def get_priority(checked: tuple[Function | None, Result]) -> int:
        verdict = checked[1].verdict
        return order.index(verdict) if verdict in order else 2 + (verdict is Verdict.REFUTED)

    with rewriter.limit_timeout(seconds):
        return ToolOutcome(
            rewriter,
            rewrite,
            *max(rewriter.check_rewrite(rewrite), key=get_priority, default=(None, Result(order[0]))),
        )
