"""The human-readable text report."""

from collections import Counter
from collections.abc import Iterator

from foldcheck.checks.results import CrossCheck, Report, Result, Standing, Verdict
from foldcheck.reports.differential_text import format_change_counts, format_change_suffix, format_coverage
lazy from foldcheck.reports.counterexample_text import format_refutation

_COLOR_CODES = {0: "32", 1: "1;31", 2: "1;35", 3: "33"}  # by exit code
_MAX_BLOCKER_COUNT = 10
_CROSS_CHECK_LABELS = {CrossCheck.AGREES_ON_STEPS: "agrees on each step", CrossCheck.UNDECIDED: "is undecided"}
_BASELINE_LABELS = {
    Standing.RECORDED: "recorded in",
    Standing.NEW: "new since",
    Standing.CHANGED: "changed since",
    Standing.FIXED: "fixed since",
}


def to_text(report: Report, colour: bool = False) -> str:
    """Return an entry for each result except the unchanged ones, then a summary.

    A result that the baseline records gets one line.
    """
    lines = []
    for result in report.results:
        if result.verdict is not Verdict.UNCHANGED or result.exit_code or result.change:
            location = (result.file or "foldcheck") + "".join(
                f":{number}" for number in (result.line, result.column) if number
            )
            lines.append(f"{escape_unprintable(location)}: {format_headline(result, colour)}")
            if result.baseline is not Standing.RECORDED:
                lines += [f"  {escape_unprintable(line)}" for line in format_details(result)]
    lines += ["", format_summary(report, colour)] if lines else [format_summary(report, colour)]
    if blockers := [f"{name} ({count})" for name, count in report.blockers]:
        rest = [f"and {len(blockers) - _MAX_BLOCKER_COUNT} more"] if len(blockers) > _MAX_BLOCKER_COUNT else []
        lines.append(
            escape_unprintable(f"unsupported because of: {', '.join(blockers[:_MAX_BLOCKER_COUNT] + rest)}")
        )
    return "\n".join([*lines, *map(escape_unprintable, format_coverage(report))])


def _colorize(text: str, verdict: Verdict, colour: bool) -> str:
    return f"\x1b[{_COLOR_CODES[verdict.exit_code]}m{text}\x1b[0m" if colour else text


def format_headline(result: Result, colour: bool = False) -> str:
    verdict = _colorize(result.verdict + (f" ({result.kind})" if result.kind else ""), result.verdict, colour)
    subject = f" @{result.name}" if result.name else ""
    if result.pattern and not result.blame:
        subject += f" ({result.pattern})"
    subject += format_change_suffix(result)
    if result.expected:
        subject += ", as expected" if result.verdict is result.expected else f", but should be {result.expected}"
    if result.baseline:
        subject += f", {_BASELINE_LABELS[result.baseline]} the baseline"
    if result.run_line and result.flags is not None:
        subject += f" (RUN line {result.run_line}: {' '.join(result.flags) or 'no flags'})"
    return verdict + escape_unprintable(subject)


def format_summary(report: Report, colour: bool = False) -> str:
    results = report.results
    counts = [_colorize(f"{count} {verdict}", verdict, colour) for verdict, count in report.counts.items()]
    other_counts: dict[str, int] = {
        "of the unproved as expected": sum(
            result.verdict is result.expected is not Verdict.PROVED for result in results
        ),
        **Counter(str(result.conformance) for result in results if result.conformance),
        **Counter(f"{_BASELINE_LABELS[result.baseline]} the baseline" for result in results if result.baseline),
        "obsolete in the baseline (--update-baseline drops them)": report.obsolete,
        **Counter(
            f"where cvc5 {_CROSS_CHECK_LABELS.get(result.cross_check, result.cross_check)}"
            for result in results
            if result.cross_check
        ),
        "SMT-LIB files written": sum(len(result.smt) for result in results),
        "waived by fail-on": sum(result.waived for result in results),
        f"{'chunk' if report.skipped == 1 else 'chunks'} skipped for expected-error": report.skipped,
        "skipped by a marker": report.marked,
    }
    counts += [f"{count} {label}" for label, count in other_counts.items() if count]
    counts += format_change_counts(report)
    counts += ["interrupted before the end"] * report.is_interrupted
    return ", ".join(counts or ["nothing to check in this shard"])


def format_details(result: Result) -> Iterator[str]:
    if result.message:
        yield result.message
    if result.old and result.old.message not in ("", result.message):
        yield f"with the old tool: {result.old.message}"
    if counterexample := result.counterexample:
        for argument in counterexample.arguments:
            is_dynamic = argument.shape is not None and ("?" in argument.type or "*" in argument.type)
            shape = f" of shape {'x'.join(map(str, argument.shape or ())) or '[]'}" if is_dynamic else ""
            yield f"  {argument.name}: {argument.type}{shape} = {argument.value}"
        if counterexample.needs:
            yield f"the miscompilation occurs only with {' and '.join(counterexample.needs)}"
    if result.holds_with:
        yield f"proved with {' '.join(result.holds_with)}"
    if result.condition:
        yield from (f"correct if and only if: {result.condition}", f"static guard: {result.guard}")
    yield from (line for note in result.notes for line in f"note: {note}".split("\n"))
    if result.before:
        yield from f"// before\n{result.before}\n// after\n{result.after}".split("\n")
    elif result.explanation or result.blame or result.after or result.replay:
        yield from format_refutation(result)


def escape_unprintable(text: str) -> str:
    """Return `text` with unprintable characters escaped, so that input cannot inject terminal control codes."""
    return (
        text
        if text.isprintable()
        else "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    )
