"""Layout shared by the text and HTML reports: aligned listings, and tensor grids as rows."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from foldcheck.checks.results import AnnotatedLine, GridCell, TensorGrid

_MAX_UNELIDED_ROW_COUNT, _CONTEXT_ROW_COUNT, _MAX_ROW_COUNT = 40, 2, 80
_MATCH_WINDOW_SIZE = 200
_MAX_LINE_LENGTH = 400
_VALUE_NAME = re.compile(r"%[\w$.#-]+")


class DiffRow(NamedTuple):
    before: AnnotatedLine | None
    after: AnnotatedLine | None
    is_changed: bool = False


def split_listing(text: str) -> list[AnnotatedLine]:
    return [AnnotatedLine(line) for line in text.split("\n")]


def diff_listings(before: Sequence[AnnotatedLine], after: Sequence[AnnotatedLine]) -> list[DiffRow]:
    """Return the aligned rows of `before` and `after`.

    Lines match if they differ only in value names. In long listings, rows far from a change are elided.
    """
    rows = list(_mark_operand_changes(_align_lines(before, after)))
    if len(rows) <= _MAX_UNELIDED_ROW_COUNT:
        return rows
    relevant_indices = [
        index
        for index, row in enumerate(rows)
        if row.is_changed or (row.after and row.after.note.startswith("undefined"))
    ]
    context_indices = sorted(
        {
            0,
            *(
                index + offset
                for index in relevant_indices
                for offset in range(-_CONTEXT_ROW_COUNT, _CONTEXT_ROW_COUNT + 1)
            ),
        }
    )
    visible_indices, visible_rows = set(context_indices[:_MAX_ROW_COUNT]), list[DiffRow]()
    for is_shown, indices in itertools.groupby(range(len(rows)), visible_indices.__contains__):
        run = [rows[index] for index in indices]
        counts = (sum(row[side] is not None for row in run) for side in (0, 1))
        old, new = (AnnotatedLine(f"  ... {count} lines") if count else None for count in counts)
        visible_rows += run if is_shown else [DiffRow(old, new)]
    return visible_rows


def is_alpha_equivalent(first: Sequence[AnnotatedLine], second: Sequence[AnnotatedLine]) -> bool:
    """Return True if the two listings differ only in value names."""

    def normalize_names(lines: Sequence[AnnotatedLine]) -> list[str]:
        numbers: dict[str, str] = {}
        texts = (
            _VALUE_NAME.sub(lambda name: numbers.setdefault(name[0], f"%{len(numbers)}"), line.text)
            for line in lines
        )
        return [text.replace(" ", "") for text in texts]

    return normalize_names(first) == normalize_names(second)


def _align_lines(before: Sequence[AnnotatedLine], after: Sequence[AnnotatedLine]) -> Iterator[DiffRow]:
    old, new = ([_VALUE_NAME.sub("%", line.text) for line in side] for side in (before, after))

    old_index = new_index = 0
    while old_index < len(old) or new_index < len(new):
        # Matching a window at a time, up to the end of its first match, keeps the work linear.
        old_offset, new_offset, length = SequenceMatcher(
            None,
            old[old_index : old_index + _MATCH_WINDOW_SIZE],
            new[new_index : new_index + _MATCH_WINDOW_SIZE],
            False,
        ).get_matching_blocks()[0]
        changed = itertools.zip_longest(
            map(_truncate_line, before[old_index : old_index + old_offset]),
            map(_truncate_line, after[new_index : new_index + new_offset]),
        )
        yield from (DiffRow(old_line, new_line, True) for old_line, new_line in changed)
        old_index, new_index = old_index + old_offset, new_index + new_offset
        while length and old[old_index : old_index + 1] == new[new_index : new_index + 1] != []:
            yield DiffRow(_truncate_line(before[old_index]), _truncate_line(after[new_index]))
            old_index, new_index = old_index + 1, new_index + 1


def _mark_operand_changes(rows: Iterable[DiffRow]) -> Iterator[DiffRow]:
    """Yield `rows`, marking as changed each row that pairs value names differently from their first occurrence."""
    old_to_new: dict[str, str] = {}
    new_to_old: dict[str, str] = {}
    for row in rows:
        if row.before and row.after and not row.is_changed:
            for old_name, new_name in zip(
                _VALUE_NAME.findall(row.before.text), _VALUE_NAME.findall(row.after.text), strict=False
            ):
                if old_name not in old_to_new and new_name not in new_to_old:
                    old_to_new[old_name], new_to_old[new_name] = new_name, old_name
                row = row._replace(is_changed=row.is_changed or old_to_new.get(old_name) != new_name)
        yield row


def _truncate_line(line: AnnotatedLine) -> AnnotatedLine:
    return line._replace(text=line.text[:_MAX_LINE_LENGTH] + "...") if len(line.text) > _MAX_LINE_LENGTH else line


def format_caption(grid: TensorGrid) -> str:
    text = f"{grid.title}, shape {'x'.join(map(str, grid.shape))}" if grid.shape else grid.title
    ranges = ", ".join(f"{start}..{start + size - 1}" for start, size in zip(grid.start, grid.extent, strict=True))
    return text + (f", part [{ranges}]" if grid.cells and grid.extent != grid.shape else "")


def split_into_planes(grid: TensorGrid) -> Iterator[tuple[str, list[list[tuple[tuple[int, ...], GridCell]]]]]:
    """Yield the label and rows of each 2-D plane of `grid`. A row holds (position, cell) pairs."""
    ranges = (range(start, start + size) for start, size in zip(grid.start, grid.extent, strict=True))
    cells = zip(itertools.product(*ranges), grid.cells, strict=True)
    for leading, plane in itertools.groupby(cells, lambda cell: cell[0][:-2]):
        rows = [list(row) for _, row in itertools.groupby(plane, lambda cell: cell[0][:-1])]
        yield f"[{', '.join(map(str, leading))}, :, :]" if leading else "", rows
