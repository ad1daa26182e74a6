"""The definitions of `pack` and `unpack`, which `linalg` and `tensor` share."""

from collections.abc import Mapping, Sequence
from functools import partial

from foldcheck.semantics.elementwise import format_sizes
from foldcheck.semantics.hazards import assume_allocated
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OP_DEFINITIONS, OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.integers import make_ceil_div, make_floor_div, make_mod
from foldcheck.semantics.smt.terms import Term, make_and
from foldcheck.semantics.static_shapes import (
    Size,
    add_verifier_constraint,
    are_shapes_equal,
    are_sizes_compatible,
    are_types_equal,
    compute_size,
    is_dynamic,
    require_if_static,
)
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import CopiedElements, SameElementType, SameType, ScalarOf, Tiling
from foldcheck.semantics.values import Index, Scalar, Tensor, select_scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RANKED,
    RESULT,
    IntegerListDirective,
    MixedIndexList,
    Operand,
    Operands,
    OptionalGroup,
    TypeOf,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, TensorType, Type, get_element_type, join_with_commas
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation, Value

_OUTER_PERMUTATION, _TILED_DIMS = map(IntegerListDirective, (Tiling.OUTER_PERMUTATION, Tiling.TILED_DIMS))
_TILES = MixedIndexList("static_inner_tiles")
_PADDING = OptionalGroup("padding_value", "(", Operands("padding value"), ":", TypeOf("padding value"), ")")
_LAYOUT = (
    OptionalGroup("outer_dims_perm", "=", _OUTER_PERMUTATION),
    *("inner_dims_pos", "=", _TILED_DIMS),
    *("inner_tiles", "=", _TILES),
    *("into", Operand("dest", RANKED), ATTRIBUTES, ":", TypeOf("source"), "->", TypeOf("dest", RESULT)),
)


def _get_outer_permutation(op: Operation, rank: int) -> Sequence[int]:
    """Return the unpacked dim that corresponds to each outer packed dim."""
    return (_OUTER_PERMUTATION.attribute_name in op.attributes and _OUTER_PERMUTATION.get_values(op)) or range(rank)


def infer_packed_shape(op: Operation, shape: Sequence[Size], tiles: Sequence[Size]) -> list[Size]:
    """Return the static shape that results from packing `shape` with the layout of `op`."""
    counts = {
        dim: compute_size(make_ceil_div, shape[dim], n)
        for dim, n in zip(_TILED_DIMS.get_values(op), tiles, strict=True)
    }
    return [*(counts.get(dim, shape[dim]) for dim in _get_outer_permutation(op, len(shape))), *tiles]


def _verify_nonzero_tiles(tiles: Sequence[Size]) -> None:
    add_verifier_constraint(
        make_and(require_if_static(lambda n: ~n.equals(0), tile) for tile in tiles),
        f"expected nonzero inner_tiles, got {format_sizes(tiles)}",
    )


def _verify_layout(op: Operation, unpacked: TensorType, packed: TensorType, tiles: Sequence[Size]) -> None:
    dims, all_dims = _TILED_DIMS.get_values(op), range(unpacked.rank)
    add_verifier_constraint(
        are_types_equal(op.results[0].type, op.operands[1].type),
        f"expected the result to have the dest type {op.operands[1].type}, got {op.results[0].type}",
    )
    _verify_nonzero_tiles(tiles)
    verify_that(
        len(set(dims) & set(all_dims)) == len(dims),
        f"expected inner_dims_pos to be distinct dims of {unpacked}, got {list(dims)}",
    )
    permutation = list(_get_outer_permutation(op, unpacked.rank))
    verify_that(
        sorted(permutation) == list(all_dims),
        f"expected outer_dims_perm to permute {unpacked.rank} dims, got {permutation}",
    )
    verify_that(
        len(tiles) == len(dims), f"expected {len(dims)} inner_tiles, one for each tiled dim, got {len(tiles)}"
    )
    verify_that(
        packed.rank == unpacked.rank + len(tiles),
        f"expected a packed type of rank {unpacked.rank + len(tiles)}, got {packed}",
    )
    add_verifier_constraint(
        are_shapes_equal(packed.shape[unpacked.rank :], tiles),
        f"expected the last packed dims to be the inner_tiles {format_sizes(tiles)}, got {packed}",
    )
    fits = make_and(
        map(are_sizes_compatible, infer_packed_shape(op, unpacked.shape, tiles), packed.shape, strict=False)
    )
    add_verifier_constraint(
        fits, f"expected the outer packed dims to be the tile counts of {unpacked}, got {packed}"
    )


def _verify_pack(
    op: Operation,
    result: TensorType,
    source: TensorType,
    dest: TensorType,
    padding: list[Type],
    tiles: Sequence[Size],
) -> None:
    _verify_layout(op, source, dest, tiles)
    verify_that(
        padding in ([], [source.element]),
        f"expected at most one padding_value of type {source.element}, got ({join_with_commas(padding)})",
    )


def _verify_tiles(op: Operation, constants: Mapping[Value, int]) -> None:
    """Verify the rules in which MLIR treats a dynamic tile that is a constant as a static one."""
    static_values = _TILES.get_static_values(op)
    dynamic = [n for n, tile in enumerate(static_values) if not isinstance(tile, Term) and tile == DYNAMIC]
    values = dict(zip(reversed(dynamic), reversed(op.operands), strict=False))
    tiles = [constants.get(values[n], tile) if n in values else tile for n, tile in enumerate(static_values)]
    _verify_nonzero_tiles(tiles)
    if op.name.endswith("unpack") or OP_DEFINITIONS[op.name].split_operands(op)["padding value"]:
        return
    source, dest = (operand.type for operand in op.operands[:2])
    assert isinstance(source, TensorType) and isinstance(dest, TensorType)
    counts = dict(zip(_get_outer_permutation(op, source.rank), dest.shape, strict=False))
    for dim, tile in zip(_TILED_DIMS.get_values(op), tiles, strict=True):
        by_tile, by_count = (require_if_static(_is_multiple, source.shape[dim], n) for n in (tile, counts[dim]))
        add_verifier_constraint(
            by_tile & is_dynamic(tile).implies(by_count),
            f"expected a padding_value, as the tiles do not divide dim {dim} of {source}",
        )


def _is_multiple(size: Term, divisor: Term) -> Term:
    return make_mod(size, divisor).equals(0)


def _verify_unpack(
    op: Operation, result: TensorType, source: TensorType, dest: TensorType, tiles: Sequence[Size]
) -> None:
    _verify_layout(op, dest, source, tiles)


def _require_layout(
    context: OpContext, unpacked: Index, packed: Index, tiles: Index, is_exact: bool
) -> dict[int, Term]:
    """Require that `unpacked` and `packed` match the layout, and return the tile size of each tiled dim."""
    if get_element_type(context.op.operands[0].type) is not context.result_type.element:
        raise UnmodeledOpError
    assume_allocated(context)
    context.add_precondition(make_and(tile > 0 for tile in tiles), "each tile is positive")
    context.add_precondition(tiles.equals(packed[len(unpacked) :]), "the last packed dims are the tiles")
    tile_by_dim = dict(zip(_TILED_DIMS.get_values(context.op), tiles, strict=True))
    for dim, count in zip(_get_outer_permutation(context.op, len(unpacked)), packed, strict=False):
        size, tile = unpacked[dim], tile_by_dim.get(dim)
        if tile is None:
            context.add_precondition(count.equals(size), f"dim {dim}, which is not tiled, keeps its size")
        elif is_exact:
            context.add_precondition(size.equals(count * tile), f"dim {dim} is filled exactly by its tiles")
        else:
            fits = size.between(count * tile - tile + 1, count * tile)
            fits = fits if tile.value is None else count.equals(make_ceil_div(size, tile))
            context.add_precondition(fits, f"dim {dim} has just the tiles that cover it")
    return tile_by_dim


def _interpret_pack(
    context: OpContext, source: Tensor, dest: Tensor, padding: list[Scalar], tiles: Index
) -> Tensor:
    tile_by_dim = _require_layout(context, source.shape, dest.shape, tiles, is_exact=not padding)
    rank = len(source.shape)
    if not all(isinstance(value, Scalar) for value in padding):
        raise UnmodeledOpError

    def get_element(i: Index) -> Scalar:
        index_by_dim = dict(zip(_get_outer_permutation(context.op, rank), i, strict=False))
        for (dim, tile), offset_in_tile in zip(tile_by_dim.items(), i[rank:], strict=True):
            index_by_dim[dim] = index_by_dim[dim] * tile + offset_in_tile
        position = Index(index_by_dim[dim] for dim in range(rank))
        if not padding:
            return source[position]
        is_in_bounds = make_and(position[dim] < source.shape[dim] for dim in tile_by_dim)
        return select_scalar(is_in_bounds, lambda: source[position], lambda: padding[0])

    return Tensor(dest.shape, get_element)


def _interpret_unpack(context: OpContext, source: Tensor, dest: Tensor, tiles: Index) -> Tensor:
    tile_by_dim = _require_layout(context, dest.shape, source.shape, tiles, is_exact=False)

    def get_element(i: Index) -> Scalar:
        tile_indices = {dim: make_floor_div(i[dim], tile) for dim, tile in tile_by_dim.items()}
        outer = (tile_indices.get(dim, i[dim]) for dim in _get_outer_permutation(context.op, len(i)))
        return source[Index([*outer, *(i[dim] - tile_indices[dim] * tile for dim, tile in tile_by_dim.items())])]

    return Tensor(dest.shape, get_element)


def define_pack_ops(pack_name: str, unpack_name: str, traits: Trait = Trait.NONE) -> None:
    """Register a pack and an unpack op that have `traits`."""
    common = [SameElementType("source", "dest"), SameType("dest", RESULT), CopiedElements("source")]
    source, order = Operand("source", RANKED), ("source", "dest", "padding value", "inner tiles")
    define_op = partial(OpDefinition, effects=Effect.NONE, traits=traits, result=RANKED, order=order)
    pack_relations = [*common, Tiling("source", "dest"), ScalarOf("padding value", "source")]
    pack = define_op(pack_name, source, _PADDING, *_LAYOUT, relations=pack_relations)
    pack.verifier(_verify_pack)
    pack.semantics(_interpret_pack)
    unpack = define_op(unpack_name, source, *_LAYOUT, relations=[*common, Tiling("dest", "source")])
    unpack.verifier(_verify_unpack)
    unpack.semantics(_interpret_unpack)
    pack.verify_constants = unpack.verify_constants = _verify_tiles
