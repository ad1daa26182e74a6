"""The text of `#sparse_tensor.encoding`, which MLIR parses in many forms and prints in one."""

import re
from collections.abc import Callable
from typing import NamedTuple

from foldcheck.syntax.attribute_patterns import BracketNode, TokenTrees, get_source_text, parse_token_trees
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I64,
    AffineExpr,
    AffineMap,
    Attribute,
    NumberAttr,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InputError

SPARSE_ENCODING_NAME = "#sparse_tensor.encoding"

_LEVEL_PROPERTIES = ("nonunique", "nonordered", "soa")
_LEVEL_FORMATS = ("dense", "batch", "compressed", "loose_compressed", "singleton", "structured")
_OPTIONAL_FIELDS = ("posWidth", "crdWidth", "explicitVal", "implicitVal")


class SparseLevel(NamedTuple):
    coordinate: AffineExpr
    format: str
    sizes: tuple[int, ...]  # n and m of `structured`
    properties: tuple[str, ...]

    def __str__(self) -> str:
        coordinate = str(self.coordinate)[1:-1] if self.coordinate.operands else self.coordinate
        sizes, properties = (
            list(self.sizes) or "",
            f"({join_with_commas(self.properties)})" if self.properties else "",
        )
        return f"{coordinate} : {self.format}{sizes}{properties}"


class SparseFormat(NamedTuple):
    """A parsed encoding. `slices` has each dim's offset, size and stride, or None."""

    symbol_count: int
    slices: tuple[tuple[int, ...] | None, ...]
    levels: tuple[SparseLevel, ...]
    fields: dict[str, Attribute]

    @property
    def rank(self) -> int:
        return len(self.slices)

    def get_width(self, field: str) -> int:
        """Return the value of `field`, which is posWidth or crdWidth, or 0 if it is absent."""
        value = self.fields.get(field)
        return value.value if isinstance(value, NumberAttr) else 0

    def __str__(self) -> str:
        def format_dim(dim: int, slice: tuple[int, ...] | None) -> str:
            entries = join_with_commas("?" if entry == DYNAMIC else entry for entry in slice or ())
            return f"d{dim} : #sparse_tensor<slice({entries})>" if slice else f"d{dim}"

        symbols = (
            f"[{join_with_commas(f's{index}' for index in range(self.symbol_count))}]" if self.symbol_count else ""
        )
        dims = join_with_commas(format_dim(*item) for item in enumerate(self.slices))
        fields = [f"map = {symbols}({dims}) -> ({join_with_commas(self.levels)})"]
        fields += [f"{name} = {self.get_width(name)}" for name in _OPTIONAL_FIELDS[:2] if self.get_width(name)]
        fields += [f"{name} = {self.fields[name]}" for name in _OPTIONAL_FIELDS[2:] if name in self.fields]
        return "{" + join_with_commas(fields) + "}"


def parse_sparse_format(body: str, parse_attribute: Callable[[str], Attribute]) -> SparseFormat:
    """Return the format in `body`. `parse_attribute` parses the attributes nested in it."""
    match parse_token_trees(body):
        case [[BracketNode("{", items)]]:
            fields = {get_source_text(item[:1]): item[2:] for item in items if get_source_text(item[1:2]) == "="}
        case _:
            raise InputError(f"expected {SPARSE_ENCODING_NAME}<{{...}}>, got {SPARSE_ENCODING_NAME}<{body}>")
    if len(fields) < len(items) or "map" not in fields or fields.keys() - {"map", *_OPTIONAL_FIELDS}:
        raise InputError(
            f"expected {SPARSE_ENCODING_NAME} to have a map and "
            f"optionally {join_with_commas(_OPTIONAL_FIELDS)}, got {body}"
        )
    # Level variables, as in {l0, l1}, only name the inverse of the map.
    match [node for node in fields.pop("map") if not isinstance(node, BracketNode) or node.opener != "{"]:
        case [BracketNode("[", symbols), BracketNode("(", dims), _, BracketNode("(", levels)]:
            pass
        case [BracketNode("(", dims), _, BracketNode("(", levels)]:
            symbols = []
        case _:
            raise InputError(f"expected the map of {SPARSE_ENCODING_NAME} to be (dims) -> (levels), got {body}")
    coordinates, formats = (
        zip(*(_partition_nodes(level, ":") for level in levels), strict=True) if levels else ((), ())
    )
    dim_names = join_with_commas(get_source_text(dim[:1]) for dim in dims)
    inputs = f"({dim_names})[{join_with_commas(map(get_source_text, symbols))}]"
    results = join_with_commas(get_source_text(_partition_nodes(nodes, "=")[1] or nodes) for nodes in coordinates)
    affine_map = parse_attribute(f"affine_map<{inputs} -> ({results})>")
    assert isinstance(affine_map, AffineMap)
    values = {name: parse_attribute(get_source_text(nodes)) for name, nodes in fields.items()}
    if any(not isinstance(values.get(name, NumberAttr(0, I64)), NumberAttr) for name in _OPTIONAL_FIELDS[:2]):
        raise InputError(f"expected integers for posWidth and crdWidth of {SPARSE_ENCODING_NAME}, got {body}")
    slices = tuple(_parse_slice(get_source_text(_partition_nodes(dim, ":")[1])) for dim in dims)
    if any(slices):
        slices = tuple(slice or (DYNAMIC,) * 3 for slice in slices)
    return SparseFormat(
        len(symbols), slices, tuple(map(_parse_level, affine_map.results, formats, strict=False)), values
    )


def _partition_nodes(nodes: TokenTrees, separator: str) -> tuple[TokenTrees, TokenTrees]:
    """Return the nodes before and after the first `separator`."""
    separator_index = next(
        (index for index in range(len(nodes)) if get_source_text(nodes[index : index + 1]) == separator), len(nodes)
    )
    return nodes[:separator_index], nodes[separator_index + 1 :]


def _parse_slice(text: str) -> tuple[int, ...] | None:
    match = re.fullmatch(r"#sparse_tensor[<.]slice\((-?\d+|\?),(-?\d+|\?),(-?\d+|\?)\)>?", text.replace(" ", ""))
    if text and not match:
        raise InputError(f"expected #sparse_tensor<slice(offset, size, stride)>, got '{text}'")
    return tuple(DYNAMIC if entry == "?" else int(entry) for entry in match.groups()) if match else None


def _parse_level(coordinate: AffineExpr, nodes: TokenTrees) -> SparseLevel:
    match = re.fullmatch(r"(\w+)(?:\[(\d+),(\d+)\])?(?:\(([\w,]*)\))?", get_source_text(nodes).replace(" ", ""))
    properties = set(filter(None, (match[4] or "").split(","))) if match else set()
    if (
        not match
        or match[1] not in _LEVEL_FORMATS
        or (match[1] == "structured") != bool(match[2])
        or properties - {*_LEVEL_PROPERTIES}
    ):
        raise InputError(f"expected a level format, got '{get_source_text(nodes)}'")
    sizes = (int(match[2]), int(match[3])) if match[2] else ()
    return SparseLevel(coordinate, match[1], sizes, tuple(name for name in _LEVEL_PROPERTIES if name in properties))
