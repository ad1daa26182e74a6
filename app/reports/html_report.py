"""A report as one self-contained page. It is built as an element tree, so input text cannot inject markup."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from foldcheck.checks.results import AnnotatedLine, CellMark, Report, Result, TensorGrid, Verdict
from foldcheck.reports.side_by_side import diff_listings, format_caption, split_into_planes, split_listing
from foldcheck.reports.text import escape_unprintable

_LEGEND = {
    CellMark.DIFFERS: "differs",
    CellMark.PADDING: "padding: from no input tensor",
    CellMark.POISON: "poison",
    CellMark.BROKEN: "in a group that breaks the claim",
    CellMark.READ_BEFORE: "read by before",
    CellMark.READ_AFTER: "read by after",
}


def render_html(report: Report) -> str:
    style, script = (
        files("foldcheck.reports").joinpath(name).read_text("utf-8") for name in ("report.css", "report.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head = _build_element(
        "head",
        Element("meta", charset="utf-8"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        Element(
            "meta",
            {"http-equiv": "Content-Security-Policy"},
            content=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        ),
        _build_element("title", "foldcheck report"),
        _build_raw_element("style", style),
    )
    ordered = sorted(report.results, key=lambda result: (1, 2, 3, 0).index(result.verdict.exit_code))
    body = _build_element(
        "body",
        _build_header(report),
        _build_element("main", *map(_build_result_article, ordered)),
        _build_raw_element("script", script),
    )
    markup: bytes = tostring(_build_element("html", head, body, lang="en"), encoding="us-ascii", method="html")
    return "<!DOCTYPE html>\n" + markup.decode()


def _build_element(name: str, *content: Element | str, **attributes: str) -> Element:
    """Return an element with text or child elements.

    The attribute `kind` becomes `class`, and `_` in an attribute name becomes `-`.
    """
    element = Element(
        name,
        {
            "class" if key == "kind" else key.replace("_", "-"): escape_unprintable(value)
            for key, value in attributes.items()
        },
    )
    element.text = escape_unprintable("".join(item for item in content if isinstance(item, str)))
    element.extend([item for item in content if isinstance(item, Element)])
    return element


def _build_raw_element(name: str, text: str) -> Element:
    element = Element(name)
    element.text = text
    return element


def _build_header(report: Report) -> Element:
    checkboxes = [
        _build_element(
            "label",
            _build_element(
                "input",
                type="checkbox",
                value=verdict,
                **({} if verdict is Verdict.UNCHANGED and len(report.counts) > 1 else {"checked": ""}),
            ),
            _build_element("span", f"{count} {verdict}"),
            kind=f"badge exit{verdict.exit_code}",
        )
        for verdict, count in report.counts.items()
    ]
    patterns = Counter(result.pattern for result in report.results if result.pattern).most_common()
    options = [_build_element("option", f"{name} ({count})", value=name) for name, count in patterns]
    pattern_select = _build_element(
        "select", _build_element("option", "all patterns", value=""), *options, id="pattern", aria_label="Pattern"
    )
    skipped = [_build_element("span", f"{report.skipped} skipped for expected-error", kind="quiet")] * bool(
        report.skipped
    )
    return _build_element(
        "header",
        _build_element("h1", "foldcheck"),
        *checkboxes,
        pattern_select,
        *skipped,
        _build_element("span", id="shown", kind="quiet", role="status"),
    )


def _build_result_article(result: Result) -> Element:
    verdict = result.verdict + (f" ({result.kind})" if result.kind else "")
    location = result.file + (f":{result.line}" if result.line else "")
    title = [
        _build_element("span", verdict, kind=f"badge exit{result.verdict.exit_code}"),
        _build_element("code", f"@{result.name}" if result.name else ""),
        _build_element("strong", result.pattern or ""),
        _build_element("span", " ".join([location, *(result.flags or ())]), kind="quiet"),
    ]
    return _build_element(
        "article",
        _build_element("h2", *title),
        *_build_details(result),
        data_verdict=result.verdict,
        data_pattern=result.pattern or "",
    )


def _build_details(result: Result) -> Iterator[Element]:
    counterexample, explanation, blame = result.counterexample, result.explanation, result.blame
    texts = [result.message, *(f"Note: {note}" for note in result.notes)]
    if counterexample and counterexample.needs:
        texts.append(f"The miscompilation occurs only with {' and '.join(counterexample.needs)}.")
    if result.holds_with:
        texts.append(f"Proved with {' '.join(result.holds_with)}.")
    if result.replay:
        texts.append(f"Replay: {result.replay}: {result.replay_reason}")
        texts += [
            f"{side}: {text}" for side, text in zip(("before", "after"), result.replay_outputs or (), strict=False)
        ]
    yield from (_build_element("p", text) for text in texts if text)
    grids = explanation.grids if explanation else ()
    drawn_inputs = {grid.title for grid in grids if grid.role == "input" and grid.extent == grid.shape}
    values = [
        f"{argument.name}: {argument.type} = {argument.value}"
        for argument in (counterexample.arguments if counterexample else ())
        if argument.name not in drawn_inputs
    ]
    yield from (
        [_build_element("p", *(_build_element("code", value, kind="input") for value in values))] if values else []
    )
    if explanation:
        yield _build_diff_table(("before", "after"), explanation.before, explanation.after)
        yield from _build_grid_section(grids, explanation.reads) if grids else ()
    elif result.after:
        yield _build_diff_table(("", "after"), [], split_listing(result.after))
    if blame:
        cause = f"Caused by: {blame.pattern or 'code outside any pattern'}, in the pass {blame.pass_name}"
        diff = _build_diff_table(
            ("just before", "just after"), split_listing(blame.before), split_listing(blame.after)
        )
        yield _build_element("details", _build_element("summary", cause), diff)


def _build_diff_table(
    titles: Iterable[str], before: Sequence[AnnotatedLine], after: Sequence[AnnotatedLine]
) -> Element:
    def build_cell(line: AnnotatedLine | None, change: str) -> Element:
        note = (
            [_build_element("span", line.note, kind="note fails" if line.note.startswith("undefined") else "note")]
            if line and line.note
            else []
        )
        return _build_element("td", line.text if line else "", *note, kind=change if line else "")

    rows = [
        _build_element(
            "tr",
            build_cell(row.before, "removed" * row.is_changed),
            build_cell(row.after, "added" * row.is_changed),
        )
        for row in diff_listings(before, after)
    ]
    return _build_element(
        "table", _build_element("tr", *(_build_element("th", title) for title in titles)), *rows, kind="diff"
    )


def _build_grid_section(grids: Sequence[TensorGrid], reads: str | None) -> Iterator[Element]:
    yield _build_element("div", *map(_build_grid_figure, grids), kind="grids")
    marks = {mark for grid in grids for cell in grid.cells for mark in cell.marks}
    legend_entries = [
        _build_element("span", _build_element("i", kind=mark), _build_element("span", text))
        for mark, text in _LEGEND.items()
        if mark in marks
    ]
    yield _build_element("p", *legend_entries, kind="legend quiet")
    if reads:
        yield _build_element("p", reads)


def _build_grid_figure(grid: TensorGrid) -> Element:
    tables = []
    for title, rows in split_into_planes(grid):
        cells = (
            [
                _build_element(
                    "td",
                    cell.text,
                    kind=" ".join(cell.marks),
                    title=", ".join([str(list(position)), *map(_LEGEND.__getitem__, cell.marks)]),
                )
                for position, cell in row
            ]
            for row in rows
        )
        tables.append(
            _build_element(
                "table",
                *[_build_element("caption", title)] * bool(title),
                *(_build_element("tr", *row) for row in cells),
                kind="grid",
            )
        )
    return _build_element(
        "figure",
        _build_element("figcaption", format_caption(grid)),
        *tables or [_build_element("span", "no elements", kind="quiet")],
    )
