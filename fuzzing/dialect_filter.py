"""Selects ops and programs by dialect, for `hunt --dialect`."""

import re
from collections.abc import Collection, Iterable

from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.syntax.ir.errors import InputError


def get_dialect(op_name: str) -> str:
    """Return the dialect prefix of `op_name`."""
    return op_name.partition(".")[0]


def list_modeled_ops(dialects: Collection[str] = ()) -> list[str]:
    """Return the sorted names of the ops that have semantics: those of `dialects`, or all if it is empty."""
    names = sorted(name for name, definition in OP_DEFINITIONS.items() if definition.interpret)
    return [name for name in names if not dialects or get_dialect(name) in dialects]


def parse_dialects(arguments: str | Iterable[str]) -> tuple[str, ...]:
    """Return the sorted dialect names in `arguments`, each of which may be a comma-separated list.

    Raises InputError for a dialect in which no op has semantics.
    """
    lists = [arguments] if isinstance(arguments, str) else arguments
    dialects = sorted({name.strip() for names in lists for name in names.split(",")})
    known_dialects = sorted(set(map(get_dialect, list_modeled_ops())))
    for dialect in dialects:
        if dialect not in known_dialects:
            raise InputError(f"unknown dialect '{dialect}'; the known dialects are {', '.join(known_dialects)}")
    return tuple(dialects)


def has_op_in_dialects(text: str, dialects: Collection[str]) -> bool:
    """Return True if `dialects` is empty, or if an op of one of them defines a value in the MLIR `text`."""
    return not dialects or not set(re.findall(r'=\s*"?(\w+)\.\w', text)).isdisjoint(dialects)
