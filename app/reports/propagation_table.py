"""For each encoding and each op that changes the data: what a pattern should do with the encoding."""

import itertools
from collections.abc import Iterator, Sequence

from foldcheck.checks.results import Report, Result, Verdict


def render_table(report: Report) -> str:
    """Return one Markdown table per sample, from the results named `question/sample`."""
    sample_results = [result for result in report.results if "/" in result.name]
    rebuilt_encodings = {
        entry.pattern: entry.rebuilds for entry in report.results if entry.rebuilds and entry.condition == "true"
    }
    samples = list(dict.fromkeys(_get_sample_name(result) for result in sample_results))
    sample_results.sort(key=lambda result: samples.index(_get_sample_name(result)))
    lines = []
    for sample, results in itertools.groupby(sample_results, _get_sample_name):
        lines += [
            f"### {_format_code_span(sample)}",
            "",
            "| Op | Keeping it is correct if and only if | What to do |",
            "|---|---|---|",
        ]
        lines += [
            f"| {' | '.join(_format_cells(result, rebuilt_encodings.get(result.name)))} |" for result in results
        ] + [""]
    errors = (entry for entry in report.results if entry.verdict is Verdict.ERROR and entry not in sample_results)
    return "\n".join(
        [*lines, *(f"- {_format_code_span(f'{entry.file}:{entry.line}: {entry.message}')}" for entry in errors)]
    ).rstrip()


def _get_sample_name(result: Result) -> str:
    return result.name.partition("/")[2]


def _format_cells(result: Result, rebuilt_encoding: str | None) -> Sequence[str]:
    condition = (
        _format_code_span(result.condition)
        if result.condition
        else f"{result.verdict}: {_format_code_span(result.message)}"
    )
    if result.holds_with:
        condition += f" (proved with {_format_code_span(' '.join(result.holds_with))})"
    return result.name.partition("/")[0], condition, "; else ".join(_format_advice(result, rebuilt_encoding))


def _format_advice(result: Result, rebuilt_encoding: str | None) -> Iterator[str]:
    if result.guard == "true":
        yield "always keep"
        return
    if result.guard and result.guard != "false":
        yield f"keep if {_format_code_span(result.guard)}"
    if rebuilt_encoding:
        yield f"rebuild as {_format_code_span(rebuilt_encoding)}"
    if not rebuilt_encoding or " where " in rebuilt_encoding:
        yield "bail out"


def _format_code_span(text: str) -> str:
    """Return `text` as a Markdown code span that is safe inside a table cell."""
    return "`" + " ".join(text.replace("`", "'").replace("|", r"\|").split()) + "`"
