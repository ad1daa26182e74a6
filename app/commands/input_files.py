"""Finds the input files below a directory."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from foldcheck.scheduling.result_collector import ResultCollector, SourceFile
from foldcheck.syntax.ir.errors import InputError

_AFTER_SUFFIXES = {".src.mlir": ".tgt.mlir", "before.mlir": "after.mlir"}


def find_inputs(paths: Iterable[Path], suffix: str, collector: ResultCollector) -> Iterator[Path]:
    """Yield each file of `paths`, and the files with `suffix` below each directory."""
    for path in paths:
        yield from _find_files(path, [f"*{suffix}"], f"{suffix} file", collector) if path.is_dir() else [path]


def find_sources(paths: Iterable[Path], collector: ResultCollector) -> Iterator[SourceFile]:
    """Yield each file of `paths`, and the .mlir files below each directory."""
    return (SourceFile(str(file)) for file in find_inputs(paths, ".mlir", collector))


def find_pairs(directories: Iterable[Path], collector: ResultCollector) -> Iterator[tuple[SourceFile, SourceFile]]:
    """Yield each X.src.mlir with its X.tgt.mlir, and each before.mlir with its after.mlir."""
    for directory in directories:
        for file in _find_files(directory, ["*.src.mlir", "before.mlir"], "X.src.mlir or before.mlir", collector):
            suffix = next(suffix for suffix in _AFTER_SUFFIXES if file.name.endswith(suffix))
            yield SourceFile(str(file)), SourceFile(str(file).removesuffix(suffix) + _AFTER_SUFFIXES[suffix])


def _find_files(root: Path, patterns: Sequence[str], description: str, collector: ResultCollector) -> list[Path]:
    """Return the sorted files below `root` whose name matches one of `patterns`.

    Symbolic links are followed, and each directory is visited once. A path that may hold input and cannot be read
    is a fatal error in `collector`, and so is finding no file.
    """
    files, errors = list[Path](), dict[Path, str]()
    visited: set[tuple[int, int]] = set()
    pending = deque([root])
    while pending:
        directory = pending.pop()
        try:
            status = directory.stat()
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            with os.scandir(directory) as iterator:
                entries = sorted(iterator, key=lambda entry: entry.name)
        except OSError as error:
            errors[directory] = f"cannot read the directory: {error.strerror}"
            continue
        for entry in entries:
            path = directory / entry.name
            is_match = any(fnmatchcase(entry.name, pattern) for pattern in patterns)
            try:
                if entry.is_symlink():
                    entry.stat()
                if entry.is_dir():
                    # Links come last, so that a directory inside `root` is reported under its own path.
                    (pending.appendleft if entry.is_symlink() else pending.append)(path)
                elif is_match:
                    files.append(path)
            except OSError as error:
                if is_match or not path.suffix[1:].isalpha():  # without a file extension, it may be a directory
                    errors[path] = f"cannot follow the symbolic link: {error.strerror}"
    if not files and not errors:
        errors[root] = f"this directory has no {description} below it"
    for path, message in sorted(errors.items()):
        collector.add_fatal_error(str(path), InputError(message))
    return sorted(files)
