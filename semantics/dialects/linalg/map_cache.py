"""Identifies the `linalg` ops that take their indexing maps from `linalg.memoized_indexing_maps`."""

from foldcheck.semantics.dialects.linalg.named_ops import _get_fixed_maps, _get_matmul_maps, _get_window_maps
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.syntax.ir.operation import Operation


def is_cache_read(op: Operation) -> bool:
    """Return True if MLIR reads the cache on `op`.

    Only named ops of a fixed rank that have no `indexing_maps` attribute do. Older releases of MLIR define the
    matmuls that way, and print their generic form without that attribute.
    """
    get_maps = getattr(getattr(OP_DEFINITIONS.get(op.name), "get_indexing_maps", None), "func", None)
    is_older_matmul = get_maps is _get_matmul_maps and bool(op.properties) and "indexing_maps" not in op.attributes
    return is_older_matmul or get_maps in (_get_fixed_maps, _get_window_maps)
