"""Stores results between runs, in one small file per task.

Each file is written atomically and has a checksum, so runs need no lock, and a corrupt file is a cache miss.
"""

import io
import os
import pickle
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from foldcheck.checks import results
from foldcheck.checks.refinement.inputs import Fill
from foldcheck.checks.results import Result
from foldcheck.scheduling.cache_key import compute_digest

_CHECKSUM_LENGTH = len(compute_digest(""))
_MAX_UNUSED_SECONDS = 30 * 24 * 3600


class CacheEntry(NamedTuple):
    """The placeholder result of each of a task's checks, and the cacheable results by check index."""

    validation_token: str
    placeholders: list[Result]
    results: dict[int, Result | None]
    skipped_count: int = 0  # functions that a comment directive skips


def get_cache_directory() -> Path:
    if override := os.environ.get("FOLDCHECK_CACHE_DIR"):
        return Path(override)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "foldcheck")  # noqa: PTH111


class _ResultUnpickler(pickle.Unpickler):
    """Loads only result classes. CI systems share caches, so a cache file must not be able to run code."""

    def find_class(self, module: str, name: str) -> Any:
        result_class = Fill if name == Fill.__name__ else vars(results).get(name)
        if not isinstance(result_class, type) or result_class.__module__ != module:
            raise pickle.UnpicklingError(name)
        return result_class


class ResultCache:
    """The on-disk cache. `fingerprint` identifies the inputs that all tasks of a run share."""

    def __init__(self, fingerprint: str) -> None:
        self._directory, self._fingerprint = get_cache_directory().absolute() / "results", fingerprint
        self._pruned_directories: set[Path] = set()

    def compute_key(self, data: object) -> str:
        return compute_digest(self._fingerprint, ascii(data))

    def _get_path(self, key: str) -> Path:
        return self._directory / key[:2] / key

    def get(self, key: str) -> CacheEntry | None:
        """Return the entry for `key`, or None if it is missing or corrupt."""
        with suppress(Exception):
            data = self._get_path(key).read_bytes()
            if data[:_CHECKSUM_LENGTH].decode() == compute_digest(key, data[_CHECKSUM_LENGTH:]):
                with suppress(OSError):
                    os.utime(self._get_path(key))
                return CacheEntry(*_ResultUnpickler(io.BytesIO(data[_CHECKSUM_LENGTH:])).load())
        return None

    def put(self, key: str, entry: CacheEntry) -> None:
        """Store `entry` under `key`. Write errors are ignored."""
        path, data = self._get_path(key), pickle.dumps(tuple(entry))
        temporary_path = path.with_suffix(f".{os.urandom(6).hex()}")
        with suppress(OSError):
            if path.parent not in self._pruned_directories:
                self._prune_directory(path.parent)
            temporary_path.write_bytes(compute_digest(key, data).encode() + data)
            temporary_path.replace(path)

    def _prune_directory(self, directory: Path) -> None:
        self._pruned_directories.add(directory)
        directory.mkdir(parents=True, exist_ok=True)
        for file in directory.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _MAX_UNUSED_SECONDS:
                    file.unlink()
