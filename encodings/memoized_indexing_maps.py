"""The indexing maps that a named `linalg` op caches in an attribute, which MLIR then uses without validation."""

from collections.abc import Sequence

from foldcheck.encodings.interfaces import Contract
from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.terms import INT, Symbol
from foldcheck.syntax.ir.attributes import AffineMap, ArrayAttr, Attribute, join_with_commas
from foldcheck.syntax.ir.operation import Operation
lazy from foldcheck.semantics.dialects.linalg.map_cache import is_cache_read

CACHED_MAPS = "linalg.memoized_indexing_maps"


class CachedMapsContract(Contract):
    """Requires the cached indexing maps of an op to equal its actual ones."""

    def __init__(self) -> None:
        super().__init__(CACHED_MAPS)

    def describe_staleness(self, op: Operation) -> str | None:
        return self.find_mismatch(op) if is_cache_read(op) else None

    def find_mismatch(self, op: Operation) -> str | None:
        """Return how the cache on `op` differs from its maps, or None, whether or not MLIR reads the cache."""
        get_maps, cached = getattr(OP_DEFINITIONS.get(op.name), "get_indexing_maps", None), op.attributes[self.name]
        if get_maps is None or (
            isinstance(cached, ArrayAttr) and _normalize_maps(cached.items) == _normalize_maps(get_maps(op))
        ):
            return None
        return f"the op's maps are now [{join_with_commas(get_maps(op))}]"


def _normalize_maps(maps: Sequence[Attribute]) -> list[object]:
    """Return keys that are equal for maps that differ only syntactically."""
    return [
        (
            map.dim_count,
            apply_map(
                map, [Symbol(index, INT, 0, INDEX_MAX)() for index in range(map.dim_count + map.symbol_count)], []
            ),
        )
        if isinstance(map, AffineMap)
        else map
        for map in maps
    ]
