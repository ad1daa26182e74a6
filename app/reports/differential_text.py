"""The parts of the text report that are about `--against` and `hunt`."""

from collections import Counter

from foldcheck.checks.results import Change, Report, Result, Verdict


def format_change_suffix(result: Result) -> str:
    """Return the suffix of a headline that compares `result` with the old tool's."""
    old = result.old
    old_outcome = old and f"was {old.verdict}" + (f" ({old.kind})" if old.kind else "")
    if result.change:
        return f": {result.change}, {old_outcome}"
    if old and old.verdict is Verdict.ERROR is not result.verdict:
        return ", and the old tool cannot run on it"
    return f", {old_outcome}" if old and old.verdict is not result.verdict else ""


def format_change_counts(report: Report) -> list[str]:
    changes = Counter(result.change for result in report.results)
    counts = [f"{changes[change]} {change}" for change in Change if changes[change]]
    return ["no findings"] if report.coverage and not report.results else counts


def format_coverage(report: Report) -> list[str]:
    if not report.coverage:
        return []
    verdicts, fired, never_fired = report.coverage
    return [
        f"{sum(verdicts.values())} programs checked"
        + "".join(f", {count} {name}" for name, count in verdicts.items()),
        f"patterns that fired ({len(fired)}): {', '.join(fired) or 'none'}",
        f"patterns never reached ({len(never_fired)}): {', '.join(never_fired) or 'none'}",
    ]
