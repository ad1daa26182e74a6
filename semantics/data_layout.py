"""The width of `index` that a function's data layout specifies.

MLIR takes it from a `#dlti.dl_spec` attribute of any name on a module. `llvm.data_layout` does not affect it.
"""

import re
from collections.abc import Iterator

from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.ir.attributes import OpaqueAttr, join_with_commas
from foldcheck.syntax.ir.operation import Function, Operation

MIN_INDEX_WIDTH, MAX_INDEX_WIDTH = 2, 64

_SUBJECT = "a data layout"
_LAYOUT_OPS = ("builtin.module", "gpu.module")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|->|[\w.#!$]+|\S')
_DEPTH_CHANGES = dict.fromkeys("<([{", 1) | dict.fromkeys(">)]}", -1)


def get_layout_index_width(function: Function) -> int | None:
    """Return the `index` width around `function`, or None if no layout has one or `check_layouts` rejects it."""
    try:
        return _read_index_width(function)
    except UnsupportedError:
        return None


def check_layouts(before: Function, after: Function, default_width: int) -> None:
    """Raise Unsupported unless both functions have readable layouts with the same `index` width."""
    before_width, after_width = (_read_index_width(function) or default_width for function in (before, after))
    if before_width != after_width:
        raise UnsupportedError(
            _SUBJECT, f"`index` has {before_width} bits in `before` and {after_width} in `after`"
        )


def _read_index_width(function: Function) -> int | None:
    """Return the width in the innermost layout around `function` that has one."""
    for op in reversed((*function.parents, function.op)):
        widths = set(_read_index_entries(op))
        if not widths:
            continue
        if op.name not in _LAYOUT_OPS:
            raise UnsupportedError(
                _SUBJECT, f"cannot determine whether the `index` width on {op.name} applies to its body"
            )
        if len(widths) > 1 or not MIN_INDEX_WIDTH <= min(widths) <= MAX_INDEX_WIDTH:
            expected = f"one `index` width from {MIN_INDEX_WIDTH} to {MAX_INDEX_WIDTH}"
            raise UnsupportedError(
                _SUBJECT, f"expected {expected} in the data layout, got {join_with_commas(sorted(widths))}"
            )
        return widths.pop()
    return None


def _read_index_entries(op: Operation) -> Iterator[int]:
    """Yield the value of each `index` entry in the layout attributes of `op`."""
    for name, attribute in op.attributes.items():
        is_dlti = isinstance(attribute, OpaqueAttr) and attribute.name.startswith("#dlti")
        entries = _get_parameters(_TOKEN.findall(str(attribute)), "dl_spec") if is_dlti else None
        error = UnsupportedError(_SUBJECT, f"cannot read the data layout {name} = {attribute}")
        if entries is None and name == "dlti.dl_spec":
            raise error
        for entry in entries or ():
            match _get_parameters(entry, "dl_entry") or _split_tokens(entry, "="):
                case [["index"], [number] | [number, ":", _]] if re.fullmatch(r"0x[\da-fA-F]+|[0-9]+", number):
                    yield int(number, 16 if number.startswith("0x") else 10)
                case [key, _] if key != ["index"]:
                    pass
                case _:
                    raise error


def _get_parameters(tokens: list[str], mnemonic: str) -> list[list[str]] | None:
    """Return the parameters of `#dlti.mnemonic<...>` or `#dlti<mnemonic<...>>`, or None for other `tokens`."""
    if tokens[:2] == [f"#dlti.{mnemonic}", "<"]:
        return _split_tokens(tokens[2:-1], ",")
    if tokens[:4] == ["#dlti", "<", mnemonic, "<"]:
        return _split_tokens(tokens[4:-2], ",")
    return None


def _split_tokens(tokens: list[str], separator: str) -> list[list[str]]:
    """Split `tokens` at each `separator` outside brackets."""
    groups: list[list[str]] = [[]] if tokens else []
    depth = 0
    for token in tokens:
        depth += _DEPTH_CHANGES.get(token, 0)
        if token == separator and not depth:
            groups.append([])
        else:
            groups[-1].append(token)
    return groups
