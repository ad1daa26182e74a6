"""The part of the text report that explains a refutation."""

from collections.abc import Iterator, Sequence

from foldcheck.checks.results import AnnotatedLine, CellMark, Explanation, GridCell, Result, TensorGrid
from foldcheck.reports.side_by_side import (
    diff_listings,
    format_caption,
    is_alpha_equivalent,
    split_into_planes,
    split_listing,
)

_MARK_DELIMITERS = {CellMark.DIFFERS: "*", CellMark.BROKEN: "!"}
_READ_SUFFIXES = {CellMark.READ_BEFORE: "b", CellMark.READ_AFTER: "a"}
_LEGEND = {
    CellMark.DIFFERS: "*x* differs",
    CellMark.BROKEN: "!x! breaks the claim",
    CellMark.READ_BEFORE: "x<b is read by `before`",
    CellMark.READ_AFTER: "x<a is read by `after`",
}


def format_refutation(result: Result) -> Iterator[str]:
    """Yield the lines of the result's listings, tensor grids, responsible rewrite and replay."""
    explanation, blame = result.explanation, result.blame
    if explanation:
        yield from _format_listings(("before:", "after:"), explanation.before, explanation.after)
        yield from _format_grids(explanation)
    elif result.after:
        yield from _format_listings(("", "the tool's output:"), [], split_listing(result.after))
    if blame:
        yield f"caused by: {blame.pattern or 'code outside any pattern'}, in the pass {blame.pass_name}"
        old, new = split_listing(blame.before), split_listing(blame.after)
        if not explanation or not (
            is_alpha_equivalent(old, explanation.before) and is_alpha_equivalent(new, explanation.after)
        ):
            yield from _format_listings(("just before that rewrite:", "just after it:"), old, new)
    if result.replay:
        yield f"replay: {result.replay}: {result.replay_reason}"
        yield from (
            f"  {side} {text}"
            for side, text in zip(("before:", "after: "), result.replay_outputs or (), strict=False)
        )


def _format_listings(
    titles: Sequence[str], before: Sequence[AnnotatedLine], after: Sequence[AnnotatedLine]
) -> Iterator[str]:
    rows = diff_listings(before, after)
    for side, (title, sign) in enumerate(zip(titles, "-+", strict=True)):
        yield from [title] if title else []
        for row in rows:
            if line := (row.before, row.after)[side]:
                yield f"{sign if row.is_changed else ' '} {line.text}" + (f"  // {line.note}" if line.note else "")


def _format_grids(explanation: Explanation) -> Iterator[str]:
    """Yield the lines of the grids and their legend. Inputs are listed earlier, so only marked ones are drawn."""
    grids = [
        grid
        for grid in explanation.grids
        if grid.shape and (grid.role != "input" or any(cell.marks for cell in grid.cells))
    ]
    for grid in grids:
        yield from _format_grid(grid)
    marks = {mark for grid in grids for cell in grid.cells for mark in cell.marks}
    if legend := [text for mark, text in _LEGEND.items() if mark in marks]:
        yield f"({'; '.join(legend)})"
    if explanation.reads:
        yield explanation.reads


def _format_grid(grid: TensorGrid) -> Iterator[str]:
    yield f"{format_caption(grid)}:{'' if grid.cells else ' no elements'}"
    parts = [_format_cell(cell) for cell in grid.cells]
    left_width, right_width = (max((len(part[n]) for part in parts), default=0) for n in (0, 1))
    for title, rows in split_into_planes(grid):
        yield from [f"  {title}"] if title else []
        for row in rows:
            yield (
                "  "
                + " ".join(
                    f"{text:>{left_width}}{suffix:<{right_width}}"
                    for text, suffix in (_format_cell(cell) for _, cell in row)
                )
            ).rstrip()


def _format_cell(cell: GridCell) -> tuple[str, str]:
    """Return the right-aligned text of `cell`, and its suffix."""
    delimiter = next((_MARK_DELIMITERS[mark] for mark in cell.marks if mark in _MARK_DELIMITERS), " ")
    readers = "".join(_READ_SUFFIXES.get(mark, "") for mark in cell.marks)
    return delimiter + cell.text, f"<{readers}" if readers else delimiter
