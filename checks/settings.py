"""The settings of a run, and the parser of `foldcheck.toml`."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
lazy import tomllib

from foldcheck.semantics.smt.context import DEFAULT_INDEX_WIDTH
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import read_source_text

DEFAULT_TIMEOUT = 10.0
DEFAULT_MEMORY_MB = 4096
SETTINGS_FILE_NAME = "foldcheck.toml"
INDEX_BITWIDTHS = range(8, 65)  # MLIR stores an index attribute in 64 bits

PathLike = str | os.PathLike[str]

_STRING_LIST = "a list of strings"
_BITWIDTH = f"an integer from {INDEX_BITWIDTHS[0]} to {INDEX_BITWIDTHS[-1]}"
# Each key of the file, and a description of its type. Its field has underscores for the hyphens.
_EXPECTED_TYPES = {
    "tool": "a string",
    "timeout": "a positive number",
    "load": _STRING_LIST,
    "keep-attr": _STRING_LIST,
    "drop-attr": _STRING_LIST,
    "droppable-encodings": _STRING_LIST,
    "allow-encoding-loss": "true or false",
    "assume-no-poison": "true or false",
    "assume-elided-equal": "true or false",
    "index-bitwidth": _BITWIDTH,
    "jobs": "a positive number",
    "memory": "a positive number",
    "cache": "true or false",
    "baseline": "a string",
    "fail-on": _STRING_LIST,
    "substitutions": "a table of strings",
}


class Settings(NamedTuple):
    """Each field is the command-line option, and the key of `foldcheck.toml`, of the same name."""

    tool: PathLike | None = None
    timeout: float = DEFAULT_TIMEOUT
    load: Sequence[PathLike] = ()
    keep_attr: Sequence[str] = ()
    drop_attr: Sequence[str] = ()
    droppable_encodings: Sequence[str] = ()
    allow_encoding_loss: bool = False
    jobs: int | None = None  # worker processes: None for one on each core, and 0 to check in this process
    memory: float = DEFAULT_MEMORY_MB  # megabytes, for each worker
    cache: bool = True
    shard: tuple[int, int] | None = None  # (I, N), where I counts from 1
    scheduler: str | None = None
    baseline: PathLike | None = None
    update_baseline: bool = False
    fail_on: Sequence[str] | None = None  # None for every verdict that has an exit code
    substitutions: Sequence[tuple[str, str]] = ()  # those of lit, in order
    emit_smt: PathLike | None = None
    cross_check: bool = False
    against: PathLike | None = None  # an older build of the tool
    pattern: str | None = None
    assume_no_poison: bool = False
    assume_elided_equal: bool = False
    index_bitwidth: int = DEFAULT_INDEX_WIDTH  # applies where no data layout specifies one

    @property
    def needs_smt_export(self) -> bool:
        return self.emit_smt is not None or self.cross_check

    @property
    def uses_cache(self) -> bool:
        return self.cache and not self.needs_smt_export

    def validate(self) -> None:
        """Raise InputError if an option that changes the semantics has an invalid value."""
        for key, value in (
            ("assume-no-poison", self.assume_no_poison),
            ("assume-elided-equal", self.assume_elided_equal),
            ("index-bitwidth", self.index_bitwidth),
        ):
            if not _is_valid_value(key, value):
                raise InputError(f"'{key}' must be {_EXPECTED_TYPES[key]}, got {value!r}")

    @staticmethod
    def of_project(folder: PathLike = ".") -> Settings:
        """Return the settings of the nearest `foldcheck.toml` in or above the directory `folder`, or the defaults.

        Raises InputError.
        """
        start = Path(folder).absolute()
        files = (parent / SETTINGS_FILE_NAME for parent in (start, *start.parents))
        return next((Settings.from_file(file) for file in files if file.is_file()), Settings())

    @staticmethod
    def from_file(path: PathLike) -> Settings:
        """Return the settings in the file `path`. Paths in the file are relative to it. Raises InputError."""
        try:
            return _parse_settings_file(Path(path))
        except InputError as error:
            error.file = os.fspath(path)
            raise


def _parse_settings_file(path: Path) -> Settings:
    text = read_source_text(path)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        location = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        raise InputError(
            str(error).partition(" (at ")[0], *map(int, location.groups() if location else ())
        ) from None
    for key, value in table.items():
        if key not in _EXPECTED_TYPES or not _is_valid_value(key, value):
            location = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
            problem = (
                f"'{key}' must be {_EXPECTED_TYPES[key]}"
                if key in _EXPECTED_TYPES
                else f"unknown key '{key}'; the keys are {', '.join(_EXPECTED_TYPES)}"
            )
            raise InputError(problem, text.count("\n", 0, location.start()) + 1 if location else 0)
    table["load"] = [path.parent / file for file in table.get("load", ())]
    if os.sep in table.get("tool", ""):
        table["tool"] = path.parent.absolute() / table["tool"]
    if "baseline" in table:
        table["baseline"] = path.parent / table["baseline"]
    if "jobs" in table:
        table["jobs"] = math.ceil(min(table["jobs"], 4096))
    table["substitutions"] = list(table.get("substitutions", {}).items())
    return Settings(**{key.replace("-", "_"): value for key, value in table.items()})


def _is_valid_value(key: str, value: object) -> bool:
    if _EXPECTED_TYPES[key] == _BITWIDTH:
        return isinstance(value, int) and value in INDEX_BITWIDTHS
    return _describe_type(value) == _EXPECTED_TYPES[key]


def _describe_type(value: Any) -> str | None:
    match value:
        case bool():
            return "true or false"
        case str():
            return "a string"
        case int() | float() if value > 0:
            return "a positive number"
        case list() if all(isinstance(item, str) for item in value):
            return _STRING_LIST
        case dict() if all(key and isinstance(item, str) for key, item in value.items()):
            return "a table of strings"
    return None
