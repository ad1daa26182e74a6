"""A report in the formats that CI systems read: JUnit XML, SARIF 2.1.0 and GitHub's annotations."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from foldcheck.checks.results import Report, Result, Standing, Verdict
from foldcheck.reports.text import escape_unprintable, format_details, format_headline, format_summary

_INTERRUPTED_RESULT = Result(Verdict.ERROR, "the run was interrupted before the end")
_BASELINE_STATES = {
    Standing.RECORDED: "unchanged",
    Standing.NEW: "new",
    Standing.CHANGED: "updated",
    Standing.FIXED: "absent",
}


def _collect_results(report: Report) -> tuple[Result, ...]:
    return report.results + (_INTERRUPTED_RESULT,) * report.is_interrupted


def _select_findings(report: Report) -> Iterator[Result]:
    return (result for result in _collect_results(report) if result.exit_code or result.verdict.exit_code)


def _format_finding(result: Result) -> str:
    return "\n".join(map(escape_unprintable, (format_headline(result), *format_details(result))))


def _get_display_path(result: Result) -> Path:
    """Return the result's path, relative to the working directory if below it, as CI systems expect."""
    path, working_directory = Path(result.file), Path.cwd()
    return path.relative_to(working_directory) if path.is_relative_to(working_directory) else path


def render_junit(report: Report) -> str:
    """Return JUnit XML with a suite per file. An unproved result that does not fail the run counts as skipped."""
    root, suites, name_counts = ElementTree.Element("testsuites", name="foldcheck"), {}, Counter[tuple[str, str]]()
    for result in _collect_results(report):
        file = escape_unprintable(str(_get_display_path(result))) if result.file else "foldcheck"
        if file not in suites:
            suites[file] = ElementTree.SubElement(root, "testsuite", name=file)
        name = escape_unprintable(" ".join((result.name or f"line {result.line}", *(result.flags or ()))))
        name_counts[file, name] += 1
        name += f" ({name_counts[file, name]})" if name_counts[file, name] > 1 else ""
        case = ElementTree.SubElement(suites[file], "testcase", classname=file, name=name, file=file)
        case.attrib |= {"line": str(result.line), "time": f"{result.seconds:.3f}"}
        if result.exit_code or result.verdict.exit_code:
            tag = {0: "skipped", 2: "error"}.get(result.exit_code, "failure")
            message = escape_unprintable(": ".join(filter(None, (format_headline(result), result.message))))
            ElementTree.SubElement(
                case, tag, message=message, type=result.kind or result.verdict
            ).text = _format_finding(result)
    for element in (root, *suites.values()):
        tag_counts = Counter(child.tag for child in element.iter())
        for name, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(name, str(tag_counts[tag]))
        element.set("time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.3f}")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root).decode("ascii")


def render_sarif(report: Report) -> str:
    findings = list(_select_findings(report))
    rules = [{"id": rule, "shortDescription": {"text": rule}} for rule in sorted(set(map(_get_rule_id, findings)))]
    is_complete = not report.is_interrupted and not any(result.is_fatal for result in findings)
    run = {
        "tool": {"driver": {"name": "foldcheck", "rules": rules}},
        "invocations": [{"executionSuccessful": is_complete, "exitCode": report.exit_code}],
        "results": list(map(_serialize_sarif_result, findings)),
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1)


def _get_rule_id(result: Result) -> str:
    return "/".join(filter(None, (result.verdict, result.kind)))


def _serialize_sarif_result(result: Result) -> dict[str, Any]:
    # In SARIF, braces make a placeholder and `[text](target)` makes a link.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", _format_finding(result))
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
    level = "error" if result.verdict is Verdict.REFUTED or result.exit_code in (1, 2) else "warning"
    fields: dict[str, Any] = {"ruleId": _get_rule_id(result), "level": level, "message": {"text": text}}
    if result.file:
        path = _get_display_path(result)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
        region = {"startLine": result.line or 1} | ({"startColumn": result.column} if result.column else {})
        fields["locations"] = [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}]
    if result.baseline:
        fields["baselineState"] = _BASELINE_STATES[result.baseline]
    if result.baseline is Standing.RECORDED or result.verdict is result.expected:
        fields["suppressions"] = [{"kind": "external" if result.baseline else "inSource"}]
    return fields


def render_github(report: Report) -> str:
    """Return an error annotation per failing result, and a warning per result that `fail_on` waives.

    Other results are omitted, because GitHub shows only a few annotations.
    """
    lines = []
    for result in _select_findings(report):
        if result.exit_code or result.waived:
            location = (
                {"file": _get_display_path(result), "line": result.line, "col": result.column}
                if result.file
                else {}
            )
            fields = location | {"title": f"foldcheck: {format_headline(result)}"}
            properties = ",".join(
                f"{key}={_percent_encode(escape_unprintable(str(value)), '%:,')}"
                for key, value in fields.items()
                if value
            )
            level, message = (
                "warning" if result.waived else "error",
                _percent_encode(_format_finding(result), "%\n"),
            )
            lines.append(f"::{level} {properties}::{message}")
    return "\n".join([*lines, format_summary(report)])


def _percent_encode(text: str, reserved_characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in reserved_characters})
