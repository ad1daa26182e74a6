"""Collects the results of a run in input order."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path

from foldcheck.checks.function_check import make_error_result
from foldcheck.checks.results import Coverage, Report, Result
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.limits import check_limits
from foldcheck.syntax.source import Chunk, read_source_text

# Receives the number of finished chunks and the total number of chunks.
ProgressCallback = Callable[[int, int], None]


class SourceFile:
    """A file, or named text. A file is read only once, because it may be a pipe."""

    def __init__(self, name: str, text: str | None = None) -> None:
        self.name, self._text = name, text and text.removeprefix("\ufeff").replace("\r\n", "\n")

    def read(self) -> str:
        if self._text is None:
            self._text = read_source_text(Path(self.name))
        check_limits(self._text)
        return self._text


def has_expected_error(chunk: Chunk) -> bool:
    return "expected-error" in chunk.text and bool(re.search(r"//.*\bexpected-error(-re)?\s*(@|\{\{)", chunk.text))


class ResultCollector:
    """Stores results in input order, regardless of the order in which they finish."""

    def __init__(self, progress: ProgressCallback | None = None) -> None:
        self.skipped_chunk_count = 0
        self.skipped_function_count = 0
        self.texts: dict[str, str] = {}  # by file name, for each file that was read
        self.chunk_count = 0
        self.is_complete = True  # the run checks everything in those files
        self.coverage: Coverage | None = None
        self._is_shard = False
        self._finished_count = 0
        self._progress = progress
        self._slots: list[list[Result]] = []

    def read_source(self, source: SourceFile) -> str:
        """Return the text of `source`, and store it in `texts`. Raises InputError."""
        text = self.texts[source.name] = source.read()
        return text

    def allocate_slot(self) -> list[Result]:
        """Return a new list for the results of the next file or chunk."""
        self._slots.append([])
        return self._slots[-1]

    def add_error(self, file: str, error: InputError) -> None:
        """Add an `error` result, which is fatal unless it is about the contents of an existing `file`."""
        is_fatal = not (file in self.texts or os.path.isfile(file))  # noqa: PTH113
        self.allocate_slot().append(make_error_result(file, error)._replace(is_fatal=is_fatal))

    def add_fatal_error(self, file: str, error: InputError) -> None:
        self.allocate_slot().append(make_error_result(file, error)._replace(is_fatal=True))

    def select_shard(self, index: int, count: int, groups: Mapping[int, Hashable]) -> set[int]:
        """Drop the slots of the other shards, and return the `id` of each remaining slot.

        `groups` maps the `id` of a slot to a key. Slots with equal keys are in the same shard.
        """
        if not 1 <= index <= count:
            raise InputError(f"expected a shard I/N with I from 1 to N, got {index}/{count}")
        group_indices: dict[Hashable, int] = {}
        slot_groups = [
            group_indices.setdefault(groups.get(id(slot), id(slot)), len(group_indices)) for slot in self._slots
        ]
        self._is_shard, self.is_complete = bool(self._slots), self.is_complete and count == 1
        self._slots = [
            slot
            for slot, group_index in zip(self._slots, slot_groups, strict=True)
            if group_index % count == index - 1
        ]
        self.skipped_chunk_count *= index == 1
        return set(map(id, self._slots))

    def fill_slot(self, slot: list[Result], results: Iterable[Result | None]) -> None:
        slot[:] = filter(None, results)
        self._finished_count += 1
        if self._progress:
            self._progress(self._finished_count, self.chunk_count)

    @property
    def report(self) -> Report:
        results = tuple(result for slot in self._slots for result in slot)
        return Report(
            results, self.skipped_chunk_count, self.skipped_function_count, self._is_shard, coverage=self.coverage
        )
