"""Each row of docs/faults.md is true of both tools."""

import re
import shlex
from typing import NamedTuple

import pytest
from paths import ROOT

from foldcheck import Settings, Verdict
from foldcheck.syntax.source import split_chunks
from foldcheck.toolchain import pattern_applications
from foldcheck.toolchain.debug_counters import PipelineTimeline, ToolRunCache
from foldcheck.toolchain.opt_tool import UnusableToolError
from foldcheck.toolchain.pipeline_runner import PipelineJob, PipelineRunner


class DocumentedBug(NamedTuple):
    pattern: str
    outcomes: tuple[str, str]
    job: PipelineJob


def parse_rows():
    for section in (ROOT / "docs/faults.md").read_text().split("\n## ")[1:]:
        flags = tuple(shlex.split(section.partition("\n")[0].strip("`")))
        for line in re.findall(r"^\| (?!Pattern).*", section, re.MULTILINE):
            pattern, _, *outcomes, link = line.strip("| ").split(" | ")
            name, path = re.fullmatch(r"\[(.*)\]\(\.\./(.*)\)", link).groups()
            chunks = split_chunks((ROOT / path).read_text())
            (chunk,) = (chunk for chunk in chunks if len(chunks) == 1 or f"{name}(" in chunk.text)
            yield DocumentedBug(pattern.strip("`"), tuple(outcomes), PipelineJob(f"{path} {name}", chunk, flags))


ROWS = list(parse_rows())


def get_outcome(rewriter, rewrite):
    if isinstance(rewrite, UnusableToolError):
        return "n/a"
    ((_, result),) = rewriter.check_rewrite(rewrite)
    if result.verdict is Verdict.ERROR:
        return "crash" if rewrite.output.has_crashed else "n/a" if "not found" in result.message else result.message
    return "no" if result.verdict in (Verdict.PROVED, Verdict.UNCHANGED) else result.kind or result.verdict


@pytest.mark.parametrize(("tool", "column"), [("mlir_opt", 0), ("iree_opt", 1)])
def test_documented_outcomes_match_the_tool(request, tool, column):
    rewriter = PipelineRunner(Settings(request.getfixturevalue(tool), timeout=30))
    actual_outcomes = [get_outcome(rewriter, rewrite) for rewrite in rewriter.run_jobs([row.job for row in ROWS])]
    pairs = zip(ROWS, actual_outcomes, strict=True)
    assert [
        (row.job.file, actual) for row, actual in pairs if actual not in row.outcomes[column].split(" or ")
    ] == []


def test_each_pattern_is_tried_on_its_reproducer(mlir_opt):
    """Bisection would be a stronger check, but takes far longer."""
    pattern_rows = [row for row in ROWS if row.outcomes[0] != "crash" and row.pattern != "None"]
    runs = ToolRunCache(PipelineRunner(Settings(mlir_opt)))
    runs.fetch_logs((row.job.chunk.text, row.job.flags) for row in pattern_rows)
    for pattern, _, job in pattern_rows:
        op = pattern_applications.get_folded_op_name(pattern)
        assert (
            op in job.chunk.text
            if op
            else pattern in PipelineTimeline(runs, job.chunk.text, job.flags).attempted_patterns
        )


def test_each_example_has_a_row():
    texts = (path.read_text() for path in (ROOT / "examples/faults").glob("*.mlir"))
    assert {chunk for text in texts for chunk in split_chunks(text)} <= {row.job.chunk for row in ROWS}
