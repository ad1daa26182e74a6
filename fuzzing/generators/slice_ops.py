"""Producers for slices, padding and concatenation."""

from collections.abc import Sequence
from typing import NamedTuple

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.tensor_ops import format_element_region
from foldcheck.fuzzing.generators.value_types import ValueType
from foldcheck.syntax.ir.attributes import join_with_commas


class SliceSpec(NamedTuple):
    """A slice `part` of a tensor `whole`. `operands` is the text of its offsets, sizes and strides."""

    operands: str
    whole: ValueType
    part: ValueType


def _record_slice(
    builder: FunctionBuilder,
    whole: ValueType,
    part: ValueType,
    unreduced: ValueType,
    offsets: Sequence[int],
    strides: Sequence[int],
) -> SliceSpec:
    """Return the slice, which other ops on `whole` or `part` may reuse. `unreduced` has the rank of `whole`."""
    # MLIR's verifier rejects most empty slices whose offset is static.
    offset_list = join_with_commas(
        builder.format_entry(offset, size > 0 and builder.draw_is_static())
        for offset, size in zip(offsets, unreduced.sizes, strict=True)
    )
    operands = f"[{offset_list}] [{builder.format_shape(unreduced)}] [{builder.format_mixed_list(strides)}]"
    spec = SliceSpec(operands, whole, part)
    return builder.record_choice(("whole", whole), spec) if 0 not in strides else spec


def _draw_slice_with_result(builder: FunctionBuilder, part: ValueType) -> SliceSpec:
    rng, dims = builder.rng, part.dims
    while len(dims) < 4 and builder.draw_bool(1 / 3):
        dims.insert(rng.randint(0, len(dims)), (1, True))
    offsets, strides, sizes = [], [], []
    for size, _ in dims:
        start, stride = rng.choice((0, 0, 1, 2)), rng.choices((1, 2, 3, -1, -2, 0), (16, 4, 4, 3, 1, 1))[0]
        span = max(size - 1, 0) * abs(stride)
        offsets.append(start + span * (stride < 0))
        strides.append(stride)
        sizes.append(start + span + rng.choice((1, 1, 2)))
    whole = builder.draw_tensor_type(part.element, sizes)
    return _record_slice(builder, whole, part, part.with_dims(dims), offsets, strides)


def draw_slice_of(builder: FunctionBuilder, whole: ValueType) -> SliceSpec:
    """Return an in-bounds slice of `whole` that addresses no element twice."""
    rng = builder.rng

    def draw_slice() -> SliceSpec:
        offsets, strides, sizes = [], [], []
        for extent in whole.sizes:
            offset = rng.randrange(extent) if extent and builder.draw_bool() else 0
            stride = rng.choices((1, 2, 3, -1, -2), (18, 6, 1, 2, 1))[0] if extent else 1
            max_size = len(range(offset, extent if stride > 0 else -1, stride))
            offsets.append(offset)
            strides.append(stride)
            sizes.append(rng.choice((max_size, max_size, min(max_size, 1), max(max_size - 1, 0))))
        unreduced = builder.draw_tensor_type(whole.element, sizes)
        part = whole.with_dims(dim for dim in unreduced.dims if dim != (1, True) or builder.draw_bool())
        return builder.record_choice(
            ("part", part), _record_slice(builder, whole, part, unreduced, offsets, strides)
        )

    return builder.reuse_choice(("whole", whole), draw_slice)


@register_producer("tensor.extract_slice")
def produce_extract_slice(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    operands, whole, _ = builder.reuse_choice(("part", type), lambda: _draw_slice_with_result(builder, type))
    return builder.emit_op(f"{op_name} {builder.get_value(whole)}{operands} : {whole} to {type}", type)


@register_producer("tensor.insert_slice")
def produce_insert_slice(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    operands, _, part = draw_slice_of(builder, type)
    destination, source = builder.get_value(type), builder.get_value(part)
    return builder.emit_op(f"{op_name} {source} into {destination}{operands} : {part} into {type}", type)


@register_producer("tensor.pad", accepts=lambda type: type.is_tensor and type.rank)
def produce_pad(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng, dims, lows, highs = builder.rng, [], [], []
    for size, is_static in type.dims:
        low = min(rng.choice((0, 0, 1, 2)), size)
        high = min(rng.choice((0, 1, 2)), size - low)
        are_static = [builder.draw_is_static() for _ in range(3)]
        if all(are_static) and not is_static:
            are_static[rng.randrange(3)] = False
        dims.append((size - low - high, are_static[0]))
        lows.append(builder.format_entry(low, are_static[1]))
        highs.append(builder.format_entry(high, are_static[2]))
    source, flag = type.with_dims(dims), "nofold " * builder.draw_bool(1 / 8)
    operands = f"{builder.get_value(source)} {flag}low[{join_with_commas(lows)}] high[{join_with_commas(highs)}]"
    return builder.emit_op(
        f"{op_name} {operands} {format_element_region(builder, type)} : {source} to {type}", type
    )


@register_producer("tensor.concat", accepts=lambda type: type.is_tensor and type.rank)
def produce_concat(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    axis, inputs = builder.rng.randrange(type.rank), []
    remaining_size = type.sizes[axis]
    for remaining_count in reversed(range(builder.rng.choice((2, 2, 2, 1, 3, 4)))):
        size = builder.rng.randint(0, remaining_size) if remaining_count else remaining_size
        inputs.append(builder.draw_tensor_type(type.element, [*type.sizes[:axis], size, *type.sizes[axis + 1 :]]))
        remaining_size -= size
    operands = join_with_commas(map(builder.get_value, inputs))
    return builder.emit_op(f"{op_name} dim({axis}) {operands} : ({join_with_commas(inputs)}) -> {type}", type)
