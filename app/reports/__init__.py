"""The output formats of a report."""

from foldcheck.checks.results import Report
from foldcheck.reports.text import to_text as to_text
lazy from foldcheck.reports.ci_formats import render_github, render_junit, render_sarif
lazy from foldcheck.reports.html_report import render_html
lazy from foldcheck.reports.json_report import render_json
lazy from foldcheck.reports.propagation_table import render_table


def to_json(report: Report) -> str:
    return render_json(report)


def to_html(report: Report) -> str:
    """Return `report` as one self-contained page."""
    return render_html(report)


def to_table(report: Report) -> str:
    """Return the encoding conditions that `infer` found, as Markdown tables."""
    return render_table(report)


def to_junit(report: Report) -> str:
    return render_junit(report)


def to_sarif(report: Report) -> str:
    return render_sarif(report)


def to_github(report: Report) -> str:
    """Return `report` as workflow commands, which GitHub Actions shows as annotations."""
    return render_github(report)
