"""Producers for reshapes, and for packing and unpacking."""

import math
from typing import NamedTuple

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.tensor_ops import is_nonempty_tensor
from foldcheck.fuzzing.generators.value_types import I32, I64, ValueType, make_static_type
from foldcheck.syntax.ir.attributes import INDEX, join_with_commas


class _ReshapeSpec(NamedTuple):
    reassociation: list[list[int]]
    expanded: ValueType
    collapsed: ValueType


class _PackSpec(NamedTuple):
    clauses: str
    unpacked: ValueType
    packed: ValueType


def _record_reshape(builder: FunctionBuilder, reassociation: list[list[int]], expanded: ValueType) -> _ReshapeSpec:
    """Return the reshape, which its inverse may reuse."""
    groups = map(expanded.select_dims, reassociation)
    collapsed = expanded.with_dims((math.prod(group.sizes), all(group.is_static)) for group in groups)
    spec = _ReshapeSpec(reassociation, expanded, collapsed)
    return builder.record_choice(("expanded", expanded), builder.record_choice(("collapsed", collapsed), spec))


def _draw_collapse(builder: FunctionBuilder, expanded: ValueType) -> _ReshapeSpec:
    reassociation = [[0]]
    for dim in range(1, expanded.rank):
        if builder.draw_bool():
            reassociation.append([])
        reassociation[-1].append(dim)
    return _record_reshape(builder, reassociation, expanded)


def _draw_factors(builder: FunctionBuilder, size: int, max_count: int) -> list[int]:
    """Return at least one size, and at most `max_count` if that is more, whose product is `size`."""
    factors = [size]
    while len(factors) < max_count and builder.draw_bool():
        factor = builder.rng.choice([divisor for divisor in (2, 3, 4, 1) if factors[0] % divisor == 0])
        factors = builder.draw_permutation([factors[0] // factor, factor, *factors[1:]])
    return factors


def _draw_expansion(builder: FunctionBuilder, collapsed: ValueType) -> _ReshapeSpec:
    reassociation, dims = [], list[tuple[int, bool]]()
    for size, is_static in collapsed.dims:
        factors = _draw_factors(builder, size, 5 - len(dims))
        dynamic_index = builder.rng.randrange(len(factors))
        reassociation.append(list(range(len(dims), len(dims) + len(factors))))
        for index, factor in enumerate(factors):
            dims.append((factor, is_static or (index != dynamic_index and builder.draw_is_static())))
    return _record_reshape(builder, reassociation, collapsed.with_dims(dims or [(1, True)]))


@register_producer("tensor.expand_shape", accepts=lambda type: type.is_tensor and type.rank)
def produce_expand_shape(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    reassociation, _, source = builder.reuse_choice(("expanded", type), lambda: _draw_collapse(builder, type))
    operands = f"{builder.get_value(source)} {reassociation} output_shape [{builder.format_shape(type)}]"
    return builder.emit_op(f"{op_name} {operands} : {source} into {type}", type)


@register_producer("tensor.collapse_shape")
def produce_collapse_shape(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    reassociation, source, _ = builder.reuse_choice(("collapsed", type), lambda: _draw_expansion(builder, type))
    return builder.emit_op(f"{op_name} {builder.get_value(source)} {reassociation} : {source} into {type}", type)


@register_producer("tensor.reshape", accepts=lambda type: type.is_tensor and type.rank)
def produce_reshape(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    is_permuted = builder.draw_bool(2 / 3)
    sizes = (
        builder.draw_permutation(type.sizes) if is_permuted else _draw_factors(builder, math.prod(type.sizes), 3)
    )
    source = builder.draw_tensor_type(type.element, sizes)
    if builder.draw_bool(2 / 3):
        shape_type, elements = (
            make_static_type(INDEX, [type.rank]),
            join_with_commas(map(builder.get_index, type.sizes)),
        )
        shape = builder.emit_op(f"tensor.from_elements {elements} : {shape_type}", shape_type)
    else:
        shape_type = make_static_type(builder.rng.choice((INDEX, I32, I64)), [type.rank])
        shape = builder.add_argument(shape_type, type.sizes)
    return builder.emit_op(
        f"{op_name} {builder.get_value(source)}({shape}) : ({source}, {shape_type}) -> {type}", type
    )


def _record_packing(
    builder: FunctionBuilder, unpacked: ValueType, tiled_dims: list[int], order: list[int], packed: ValueType
) -> _PackSpec:
    """Return the packing, which its inverse may reuse. `order` is the permutation of the outer dims."""
    tiles = builder.format_shape(packed.with_dims(packed.dims[unpacked.rank :]))
    clauses = f"outer_dims_perm = {order} " * (order != sorted(order) or builder.draw_bool(0.1))
    spec = _PackSpec(f"{clauses}inner_dims_pos = {tiled_dims} inner_tiles = [{tiles}]", unpacked, packed)
    return builder.record_choice(("unpacked", unpacked), builder.record_choice(("packed", packed), spec))


def _draw_tiled_dims(builder: FunctionBuilder, rank: int, count: int) -> tuple[list[int], list[int]]:
    """Return `count` dims to tile, and a permutation of the `rank` outer dims."""
    order = builder.draw_permutation(range(rank)) if builder.draw_bool(1 / 3) else list(range(rank))
    return builder.rng.sample(range(rank), count), order


def _draw_packing_of(builder: FunctionBuilder, unpacked: ValueType) -> _PackSpec:
    tiled_dims, order = _draw_tiled_dims(
        builder, unpacked.rank, min(builder.rng.choice((1, 1, 2, 2, 3)), unpacked.rank)
    )
    tiles = {dim: builder.rng.randint(1, 4) for dim in tiled_dims}
    outer_sizes = [math.ceil(unpacked.sizes[dim] / tiles.get(dim, 1)) for dim in order]
    packed = builder.draw_tensor_type(unpacked.element, [*outer_sizes, *tiles.values()])
    return _record_packing(builder, unpacked, tiled_dims, order, packed)


def _draw_unpacking_of(builder: FunctionBuilder, packed: ValueType) -> _PackSpec:
    rank = packed.rank - builder.rng.randint(1, packed.rank // 2)
    tiled_dims, order = _draw_tiled_dims(builder, rank, packed.rank - rank)
    sizes = [packed.sizes[order.index(dim)] for dim in range(rank)]
    for dim, tile in zip(tiled_dims, packed.sizes[rank:], strict=True):
        sizes[dim] = sizes[dim] * tile - (builder.rng.randrange(tile) if builder.draw_bool() else 0)
    return _record_packing(builder, builder.draw_tensor_type(packed.element, sizes), tiled_dims, order, packed)


@register_producer("linalg.pack", "tensor.pack", accepts=lambda type: is_nonempty_tensor(type) and type.rank > 1)
def produce_pack(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    clauses, source, _ = builder.reuse_choice(("packed", type), lambda: _draw_unpacking_of(builder, type))
    if math.prod(source.sizes) != math.prod(type.sizes) or builder.draw_bool(1 / 3):
        clauses = f"padding_value({builder.get_scalar(type.element)} : {type.element}) {clauses}"
    operands = f"{builder.get_value(source)} {clauses} into {builder.get_init(type)}"
    return builder.emit_op(f"{op_name} {operands} : {source} -> {type}", type)


@register_producer("linalg.unpack", "tensor.unpack", accepts=lambda type: type.is_tensor and type.rank)
def produce_unpack(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    clauses, _, source = builder.reuse_choice(("unpacked", type), lambda: _draw_packing_of(builder, type))
    operands = f"{builder.get_value(source)} {clauses} into {builder.get_init(type)}"
    return builder.emit_op(f"{op_name} {operands} : {source} -> {type}", type)
