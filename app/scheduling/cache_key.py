"""Digests of everything that can change a verdict, except the task itself."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
lazy from importlib.metadata import entry_points

from foldcheck.checks.settings import Settings
from foldcheck.encodings.registry import ENTRY_POINT_GROUP
from foldcheck.toolchain.opt_tool import UnusableToolError, run_process

# Settings that only affect scheduling and reporting. All others are part of the cache key.
_VERDICT_NEUTRAL_SETTINGS = {
    "jobs",
    "cache",
    "memory",
    "shard",
    "scheduler",
    "baseline",
    "update_baseline",
    "fail_on",
}
_SOURCE_SUFFIXES = (".py", ".fold", ".lark")
_MIN_OPT_TOOL_BYTES = 20 << 20  # bytes, with its libraries


def compute_digest(*parts: str | bytes) -> str:
    hasher = blake2b(digest_size=20)
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        hasher.update(b"%d:" % len(data) + data)
    return hasher.hexdigest()


def compute_run_fingerprint(settings: Settings, tool: Path | None) -> str | None:
    """Return a digest of the code, solver, plugins, settings and declarations.

    Returns None if a declaration file is a pipe, which cannot be read again.
    """
    files = list(map(Path, settings.load))
    if not all(file.is_file() for file in files):
        return None
    setting_values = {
        name: _normalize_setting(value)
        for name, value in settings._asdict().items()
        if name not in _VERDICT_NEUTRAL_SETTINGS
    }
    parts = [
        compute_source_fingerprint(),
        _compute_z3_fingerprint(),
        *_read_plugin_sources(),
        ascii(setting_values),
        ascii(tool and _get_file_signature(tool)),
    ]
    return compute_digest(*parts, *(file.read_bytes() for file in files))


def _normalize_setting(value: object) -> str:
    """Return `value` as canonical text. The command line and the API use different types for the same setting."""
    if isinstance(value, list | tuple):
        return ascii(list(map(_normalize_setting, value)))
    return str(float(value) if isinstance(value, int) else value)


def _get_file_signature(file: Path) -> tuple[str, int, int]:
    return str(file), (status := file.stat()).st_size, status.st_mtime_ns


@cache
def compute_source_fingerprint() -> str:
    """Return a digest of foldcheck's source files. A version number would not identify a git checkout."""
    return compute_digest(*_read_source_files(Path(__file__).parents[1]))


def _read_source_files(root: Path) -> Iterator[str | bytes]:
    for directory, subdirectories, names in os.walk(root, followlinks=True):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(_SOURCE_SUFFIXES):
                with suppress(FileNotFoundError), open(f"{directory}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    yield from (name, file.read())


@cache
def _compute_z3_fingerprint() -> str:
    """Return a string that identifies the Z3 build, without the cost of importing it."""
    spec = find_spec("z3")
    package = Path(spec.origin or "").parent if spec else Path()
    libraries = sorted((file.name, file.stat().st_size) for file in package.glob("lib/libz3*"))
    releases = sorted(name for name in os.listdir(package.parent) if name.startswith("z3_solver-"))  # noqa: PTH208
    return ascii((releases, libraries)) if libraries else compute_digest(*_read_source_files(package))


def _read_plugin_sources() -> Iterator[str | bytes]:
    """Yield the version and source of each package that declares encodings."""
    if not any(ENTRY_POINT_GROUP.encode() in text for text in _read_entry_point_files()):
        return
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=str):
        yield from (entry.value, entry.dist.version if entry.dist else "")
        if spec := find_spec(entry.module.partition(".")[0]):
            for directory in spec.submodule_search_locations or ():
                yield from _read_source_files(Path(directory))
            if spec.origin and not spec.submodule_search_locations:
                module = Path(spec.origin)
                yield from (file.read_bytes() for file in (module, *sorted(module.parent.glob("*.fold"))))


def _read_entry_point_files() -> Iterator[bytes]:
    for directory in sys.path:
        with suppress(OSError):
            for name in os.listdir(directory or "."):  # noqa: PTH208
                if name.endswith("-info") and os.access(
                    file := f"{directory or '.'}/{name}/entry_points.txt", os.R_OK
                ):
                    yield Path(file).read_bytes()


def may_name_file(flags: Sequence[str], directory: str) -> bool:
    """Return True if the value of a flag may name a file, for a tool that runs in `directory`.

    Each pass has its own quoting rules, so this searches the values for the directory's entries instead of
    splitting them. A false positive only costs one invocation of the tool.
    """

    def strip_quoting(text: str) -> str:
        return re.sub(r"""["'\\]""", "", text).casefold()

    values = strip_quoting(" ".join(flag.partition("=")[2] for flag in flags))
    if not values.strip():
        return False
    try:
        names = map(strip_quoting, [os.curdir, os.pardir, *os.listdir(directory)])  # noqa: PTH208
    except OSError:
        return True
    return "/" in values or any(
        name in values and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", values) for name in names
    )


def compute_tool_fingerprint(tool: Path) -> str | None:
    """Return a digest that identifies the build of `tool` and its libraries.

    Returns None for a script or a launcher, which may run anything.
    """
    try:
        with tool.open("rb") as file:
            is_native = file.read(4) == b"\x7fELF"
        listing = run_process(Path("ldd"), [str(tool.resolve())], "", 60).stdout if is_native else ""
        files = [_get_file_signature(Path(name)) for name in (tool, *re.findall(r"=> (/.*) \(0x", listing))]
    except OSError, UnusableToolError:
        return None
    return (
        compute_digest(ascii(files))
        if is_native and sum(size for _, size, _ in files) > _MIN_OPT_TOOL_BYTES
        else None
    )
