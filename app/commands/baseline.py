"""The baseline file of known failures: a header, then one JSON object per line, sorted."""

import fcntl
import json
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from foldcheck.checks.comment_directives import find_definition_headers
from foldcheck.checks.results import Result, Standing, Verdict
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import Chunk, read_source_text, split_chunks
from foldcheck.toolchain.output_files import write_file_atomically
from foldcheck.toolchain.tool_flags import UnsupportedFlagError, normalize_user_flags

_HEADER_PREFIX = "# foldcheck baseline, version "
_VERSION = "2"
_READABLE_VERSIONS = ("1", _VERSION)  # version 1 has no `output_digest`
_UPDATE_HINT = "run again with --update-baseline"


class BaselineKey(NamedTuple):
    """Identifies a result.

    `file` is relative to the baseline, and `occurrence` is the 1-based index among the file's functions called
    `name`.
    """

    file: str
    name: str
    occurrence: int
    flags: tuple[str, ...] | None


class BaselineRecord(NamedTuple):
    """One line of a baseline.

    A refutation without `output_digest`, as version 1 recorded it, matches any output.
    """

    key: BaselineKey
    verdict: Verdict
    kind: str | None
    is_from_run_line: bool
    output_digest: str | None

    @property
    def json_line(self) -> str:
        fields = {
            "file": self.key.file,
            "name": self.key.name,
            "occurrence": self.key.occurrence,
            "flags": self.key.flags,
            "verdict": self.verdict,
            "kind": self.kind,
            "run_line": self.is_from_run_line or None,
            "output_digest": self.output_digest,
        }
        return json.dumps({name: value for name, value in fields.items() if value is not None})

    @property
    def outcome(self) -> str:
        return self.verdict + (f" ({self.kind})" if self.kind else "")

    def matches_result(self, result: Result) -> bool:
        return self.has_same_outcome(result) and self.output_digest in (None, result.output_digest)

    def has_same_outcome(self, result: Result) -> bool:
        """Return True if `result` has this verdict and kind.

        All inconclusive verdicts are treated as equal, because which one occurs can depend on the machine's speed.
        """
        is_same = self.verdict is result.verdict and self.kind == _get_recorded_kind(result)
        return is_same or (
            self.verdict.exit_code == result.verdict.exit_code == 3 and self.kind == _get_recorded_kind(result)
        )


def _get_recorded_kind(result: Result) -> str | None:
    return result.kind or (result.conformance if result.fails_to_conform else None)


def _is_recordable(result: Result) -> bool:
    """Return True if `result` is a failure that a baseline can accept.

    An unmet expectation of a comment directive or rule is not: it must be fixed in the source file.
    """
    return bool(result.exit_code and (result.verdict.exit_code or result.fails_to_conform) and not result.is_fatal)


class _ResultLocator:
    """Identifies locations in a file independently of line numbers."""

    def __init__(self, text: str) -> None:
        self._file_chunk = Chunk(text)
        chunks = split_chunks(text)
        self._chunk_start_lines, self._headers_by_chunk = (
            [chunk.line for chunk in chunks],
            [list(find_definition_headers(chunk)) for chunk in chunks],
        )
        self._lines_by_name: dict[str, list[int]] = defaultdict(list)
        for header in (header for chunk_headers in self._headers_by_chunk for header in chunk_headers):
            self._lines_by_name[header.name].append(header.line)

    def locate_result(self, result: Result) -> tuple[str, int]:
        """Return the name and occurrence of `result`.

        An unnamed result is identified by its enclosing function, or else by its RUN line or chunk.
        """
        name, line = result.name, result.line
        if not name and line == result.run_line:
            return "RUN:", sum("RUN:" in text for text in self._file_chunk.text.split("\n", line)[:line])
        if not name:
            chunk_number = max(bisect_right(self._chunk_start_lines, line), 1)
            if not (headers := self._headers_by_chunk[chunk_number - 1]):
                return "", chunk_number
            line, name = max((header for header in headers if header.line <= line), default=headers[0])
        return name, max(
            bisect_right(self._lines_by_name.get(name) or self._lines_by_name[name.partition("/")[0]], line), 1
        )


class Baseline:
    """A baseline file.

    Raises InputError if `path` is not a baseline, or is missing and `should_update` is False.
    """

    def __init__(self, path: Path, should_update: bool) -> None:
        self._path, self._should_update, self._directory = path, should_update, path.absolute().parent.resolve()
        self._records = self._read_records()

    def classify_results(
        self, results: Sequence[Result], texts: Mapping[str, str], is_complete: bool
    ) -> tuple[list[Result], int]:
        """Return `results` with their baseline status, and the number of obsolete records.

        `texts` maps each file that was read to its text. `is_complete` means that the run checked everything in
        those files. Updates the file first, if requested.
        """
        locators = {file: _ResultLocator(texts.get(file, "")) for file in {result.file for result in results}}
        files = {file: self._make_relative(file) for file in locators}
        keys = [
            BaselineKey(
                files[result.file], *locators[result.file].locate_result(result), _get_portable_flags(result)
            )
            for result in results
        ]
        results_by_key: dict[BaselineKey, list[Result]] = defaultdict(list)
        for key, result in zip(keys, results, strict=True):
            if not result.is_fatal:
                results_by_key[key].append(result)
        obsolete = self._find_obsolete_records(results_by_key, is_complete)
        if self._should_update:
            self._update_file(results_by_key, obsolete)
            obsolete = set()
        records_by_key: dict[BaselineKey, list[BaselineRecord]] = defaultdict(list)
        for record in self._records:
            records_by_key[record.key].append(record)
        return [
            _compare_with_records(result, records_by_key[key], results_by_key[key])
            for key, result in zip(keys, results, strict=True)
        ], len(obsolete)

    def _make_relative(self, file: str) -> str:
        if file.startswith("<"):  # text, or standard input
            return file
        path = Path(file).absolute()
        return Path(os.path.relpath(path.parent.resolve() / path.name, self._directory)).as_posix()

    def _find_obsolete_records(
        self, results_by_key: Mapping[BaselineKey, Sequence[Result]], is_complete: bool
    ) -> set[BaselineRecord]:
        """Return the records whose function or file no longer exists.

        Records of other files, and of other commands on these files, are out of scope.
        """
        runs = {(key.file, key.flags) for key in results_by_key}
        files_with_run_lines = {key.file for key, results in results_by_key.items() if results[0].run_line}

        def is_obsolete(record: BaselineRecord) -> bool:
            file, flags = record.key.file, record.key.flags
            is_in_scope = file in files_with_run_lines if record.is_from_run_line else (file, flags) in runs
            return (is_complete and is_in_scope) or (
                not file.startswith("<") and _is_deleted(self._directory / file)
            )

        return {record for record in self._records if record.key not in results_by_key and is_obsolete(record)}

    def _update_file(
        self, results_by_key: Mapping[BaselineKey, Sequence[Result]], obsolete: set[BaselineRecord]
    ) -> None:
        with self._lock_directory():
            self._records = {
                record for record in self._read_records() - obsolete if record.key not in results_by_key
            } | {
                BaselineRecord(
                    key,
                    result.verdict,
                    _get_recorded_kind(result),
                    result.run_line is not None,
                    result.output_digest,
                )
                for key, results in results_by_key.items()
                for result in filter(_is_recordable, results)
            }
            lines = [_HEADER_PREFIX + _VERSION, *sorted(record.json_line for record in self._records)]
            write_file_atomically(self._path, "".join(f"{line}\n" for line in lines))

    @contextmanager
    def _lock_directory(self) -> Iterator[None]:
        """Serialize concurrent updates by shards. The lock is on the directory, because the file is replaced."""
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._directory, os.O_RDONLY)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def _read_records(self) -> set[BaselineRecord]:
        try:
            if self._path.exists():
                return set(_parse_records(read_source_text(self._path)))
            if self._should_update:
                return set()
            raise InputError("there is no such baseline; to start one, add --update-baseline")
        except InputError as error:
            error.file = str(self._path)
            raise


def _is_deleted(path: Path) -> bool:
    """Return True if `path` is known not to exist. A file in an unreadable directory may still exist."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _normalize_recorded_flags(flags: tuple[str, ...]) -> tuple[str, ...]:
    """Version 1 recorded the flags of the command line verbatim, including output flags and response files."""
    try:
        return normalize_user_flags(flags)
    except UnsupportedFlagError:
        return flags


def _get_portable_flags(result: Result) -> tuple[str, ...] | None:
    """Return the flags of `result` with the file's directory, which differs between checkouts, replaced by `%p`."""
    directory = f"{Path(result.file).absolute().parent}/"
    return tuple(flag.replace(directory, "%p/") for flag in result.flags) if result.flags else result.flags


def _parse_records(text: str) -> Iterator[BaselineRecord]:
    header, *lines = map(str.strip, text.split("\n"))
    if text.strip() and not header.startswith(_HEADER_PREFIX):
        raise InputError(f"this is not a baseline, which starts with `{_HEADER_PREFIX}{_VERSION}`", 1)
    if text.strip() and header.removeprefix(_HEADER_PREFIX) not in _READABLE_VERSIONS:
        raise InputError(
            f"this baseline has version {header.removeprefix(_HEADER_PREFIX)}; it needs a newer foldcheck", 1
        )
    for line_number, line in enumerate(lines, 2):
        if line and not line.startswith("#"):
            try:
                yield _parse_record(line)
            except ValueError, RecursionError:
                raise InputError(
                    "this line is not a valid baseline record; fix or remove it", line_number
                ) from None


def _parse_record(line: str) -> BaselineRecord:
    match fields := json.loads(line):
        case {"file": str(file), "name": str(name), "occurrence": int(occurrence), "verdict": str(verdict)}:
            flags, kind, digest = fields.get("flags"), fields.get("kind"), fields.get("output_digest")
            if isinstance(flags, list | None) and isinstance(kind, str | None) and isinstance(digest, str | None):
                flags = None if flags is None else _normalize_recorded_flags(tuple(map(str, flags)))
                key = BaselineKey(file, name, occurrence, flags)
                return BaselineRecord(key, Verdict(verdict), kind, bool(fields.get("run_line")), digest)
    raise ValueError(line)


def _compare_with_records(
    result: Result, records: Sequence[BaselineRecord], same_key_results: Sequence[Result]
) -> Result:
    """Return `result` with its baseline status and a note. `same_key_results` usually holds only `result`."""
    if _is_recordable(result) and any(record.matches_result(result) for record in records):
        return result._replace(baseline=Standing.RECORDED)
    unmatched = min(
        (record for record in records if not any(map(record.matches_result, same_key_results))),
        key=lambda record: record.json_line,
        default=None,
    )
    description = f"the baseline has this as {unmatched.outcome}" if unmatched else "this is not in the baseline"
    if unmatched and unmatched.has_same_outcome(result):
        description += ", with a different output"
    if _is_recordable(result):
        status, advice = Standing.CHANGED if unmatched else Standing.NEW, f"fix it, or to accept it, {_UPDATE_HINT}"
    elif not unmatched or result.verdict.exit_code:
        return result
    elif unmatched.verdict is Verdict.UNKNOWN:  # a faster machine must not fail the run
        status, advice = None, f"to keep the proof, {_UPDATE_HINT}"
    else:
        status, advice = Standing.FIXED, f"to keep the fix, {_UPDATE_HINT}"
    notes = (*result.notes, f"{description}; {advice}")
    return result._replace(baseline=status, recorded=unmatched and unmatched.verdict, notes=notes)
