"""Producers for the named ops of `linalg`."""

import math
import re
from collections.abc import Sequence

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import PRODUCERS, register_producer
from foldcheck.fuzzing.generators.value_types import F32, F64, I1, I8, I32, I64, ValueType
from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.dialects.linalg.structured_ops import StructuredOpDefinition
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.terms import make_int
from foldcheck.syntax.ir.attributes import I64 as I64_TYPE
from foldcheck.syntax.ir.attributes import (
    AffineExpr,
    AffineMap,
    DenseElements,
    DictionaryAttr,
    TensorType,
    Type,
    join_with_commas,
)
from foldcheck.syntax.ir.operation import Operation

_UNARY_FUNCTIONS = ("abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "square")
_UNARY_FUNCTIONS_INEXACT = ("exp", "log", "rsqrt", "tanh", "erf")
_BINARY_FUNCTIONS = ("add", "sub", "mul", "div", "div_unsigned", "max", "min", "powf")
_FUNCTIONS = (*_UNARY_FUNCTIONS, *_UNARY_FUNCTIONS_INEXACT, *_BINARY_FUNCTIONS, "select")
_CASTS = ("", "", "{cast = #linalg.type_fn<cast_signed>}", "{cast = #linalg.type_fn<cast_unsigned>}")
_CONTRACTION_INPUT_ELEMENTS: dict[Type, Sequence[Type]] = {
    I8: [I32],
    I32: [I8, I32],
    F32: [F32, I8],
    F64: [F32],
}
_MAX_CONTRACTION_ELEMENT_COUNT = 18


def is_numeric_tensor(type: ValueType) -> bool:
    return type.is_tensor and type.is_numeric


def draw_binary_op(builder: FunctionBuilder, type: ValueType) -> str:
    """Return the name of a binary `arith` op that is defined on all elements of `type`."""
    names = (
        ("subf", "mulf", "addf", "maximumf")
        if type.is_float
        else ("subi", "muli", "addi", "minui", "maxsi", "xori")
    )
    return f"arith.{builder.rng.choice(names)}"


def _emit_structured_op(
    builder: FunctionBuilder,
    prefix: str,
    input_types: Sequence[ValueType],
    type: ValueType,
    suffix: str | None = None,
    inputs: Sequence[str] = (),
) -> str:
    """Emit `prefix ins(...) outs(...) suffix` and return its result. `suffix` defaults to the result type."""
    operands = (
        f"ins({join_with_commas(inputs or map(builder.get_value, input_types))} : {join_with_commas(input_types)})"
    )
    suffix = f"-> {type}" if suffix is None else suffix
    return builder.emit_op(f"{prefix} {operands} outs({builder.get_init(type)} : {type}) {suffix}", type)


@register_producer("linalg.elementwise", *(f"linalg.{name}" for name in _FUNCTIONS), accepts=is_numeric_tensor)
def produce_elementwise(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    rng, function, prefix = builder.rng, op_name.removeprefix("linalg."), op_name
    if function == "elementwise":
        function = rng.choice(_FUNCTIONS)
        function += rng.choice(("_signed", "_unsigned")) * (function in ("max", "min"))
        prefix += f" kind=#linalg.elementwise_kind<{function}>"
    is_unary = function in (*_UNARY_FUNCTIONS, *_UNARY_FUNCTIONS_INEXACT)
    if (is_unary or function == "powf") and type.element not in (F32, F64):
        return None
    if function.endswith("_unsigned") and type.is_float:
        return None
    source = builder.draw_tensor_type(type.element, type.sizes)
    input_types = [source.with_element(I1)] * (function == "select") + [source] * (1 if is_unary else 2)
    if prefix == op_name and builder.draw_bool(0.2):  # a scalar or rank-0 input is broadcast
        input_types[0] = rng.choice((ValueType(input_types[0].element), input_types[0].with_dims([])))
    inputs = builder.get_operands(f"linalg.{function}", input_types)
    return _emit_structured_op(builder, prefix, input_types, type, inputs=inputs)


@register_producer("linalg.copy")
def produce_copy(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    element, prefix = type.element, op_name
    if element in (elements := (I8, I32, I64, F32, F64)) and builder.draw_bool():
        element, prefix = builder.rng.choice(elements), f"{op_name} {builder.rng.choice(_CASTS)}"
    return _emit_structured_op(builder, prefix, [builder.draw_tensor_type(element, type.sizes)], type)


@register_producer("linalg.fill")
def produce_fill(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    return _emit_structured_op(
        builder, op_name, [ValueType(type.element)], type, inputs=[builder.get_scalar(type.element)]
    )


@register_producer("linalg.fill_rng_2d")
def produce_fill_rng(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    if type.rank != 2 or type.element not in (F32, F64, I32):
        return None
    bounds = [builder.add_argument(ValueType(F64), [builder.rng.uniform(*limits)]) for limits in ((-9, 0), (1, 9))]
    input_types = [ValueType(element) for element in (F64, F64, I32)]
    return _emit_structured_op(builder, op_name, input_types, type, inputs=[*bounds, builder.get_scalar(I32)])


@register_producer("linalg.transpose", accepts=lambda type: type.is_tensor and type.rank)
def produce_transpose(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    order = builder.draw_permutation(range(type.rank))
    source = type.select_dims(map(order.index, range(type.rank)))
    return _emit_structured_op(builder, op_name, [source], type, f"permutation = {order}")


@register_producer("linalg.broadcast")
def produce_broadcast(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    added_dims = [dim for dim in range(type.rank) if builder.draw_bool()]
    source = type.select_dims(dim for dim in range(type.rank) if dim not in added_dims)
    return _emit_structured_op(builder, op_name, [source], type, f"dimensions = {added_dims}")


@register_producer("linalg.reduce", accepts=lambda type: is_numeric_tensor(type) and type.rank < 4)
def produce_reduce(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng, dims, element = builder.rng, type.dims, type.element
    rank = rng.randint(type.rank + 1, max(type.rank + 1, 3))
    reduced_dims = sorted(rng.sample(range(rank), rank - type.rank))
    for dim in reduced_dims:
        dims.insert(dim, (rng.choice(builder.config.sizes), builder.draw_is_static()))
    combiner, suffix = draw_binary_op(builder, type), f"dimensions = {reduced_dims}"
    if builder.draw_bool():
        return _emit_structured_op(builder, f"{op_name} {{ {combiner} }}", [type.with_dims(dims)], type, suffix)
    body = f"%y = {combiner} %x, %sum : {element}\nlinalg.yield %y : {element}"
    suffix += f" (%x: {element}, %sum: {element}) {{\n{body}\n}}"
    return _emit_structured_op(builder, op_name, [type.with_dims(dims)], type, suffix)


@register_producer("linalg.map", accepts=is_numeric_tensor)
def produce_map(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    return _emit_structured_op(builder, f"{op_name} {{ {draw_binary_op(builder, type)} }}", [type] * 2, type, "")


def _draw_indexing_maps(builder: FunctionBuilder, op_name: str) -> tuple[Sequence[AffineMap], str]:
    """Return the indexing maps of a contraction, convolution or pooling, and the attributes that select them."""
    rng, op, definition = builder.rng, Operation(op_name), OP_DEFINITIONS[op_name]
    assert isinstance(definition, StructuredOpDefinition)
    # batch_reduce_matmul is uninterpreted with an unsigned cast, which MLIR 22 ignores.
    casts = _CASTS[:-1] if op_name == "linalg.batch_reduce_matmul" else _CASTS
    attributes = rng.choice(casts) * ("cast" in definition.inherent_attributes)
    if op_name == "linalg.contract" or (op_name == "linalg.matmul" and builder.draw_bool()):
        orders = [rng.sample(loops, 2) for loops in ([0, 2], [2, 1])] + [[0, 1]]
        maps = [AffineMap(3, 0, tuple(AffineExpr("d", loop) for loop in order)) for order in orders]
        return maps, f"indexing_maps = [{join_with_commas(maps)}] {attributes}"
    if "strides" in definition.inherent_attributes:
        count = sum(index.kind == "+" for index in definition.get_indexing_maps(op)[0].results)
        for name in ("strides", "dilations"):
            data = b"".join(rng.randint(1, 2).to_bytes(8, "little") for _ in range(count))
            op.attributes[name] = DenseElements(TensorType((count,), I64_TYPE), data)
        attributes = str(DictionaryAttr(tuple(op.attributes.items())))
    return definition.get_indexing_maps(op), attributes


@register_producer(
    *(
        name
        for name in OP_DEFINITIONS
        if re.match(r"linalg\.(dot|contract|.*(conv_|pool|mat|mmt4d))", name) and name not in PRODUCERS
    ),
    accepts=lambda type: type.is_tensor and 0 < math.prod(type.sizes) <= _MAX_CONTRACTION_ELEMENT_COUNT,
)
def produce_contraction(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    """The shapes come from foldcheck's own maps. If those are wrong, MLIR rejects the op or its results differ."""
    if type.element not in _CONTRACTION_INPUT_ELEMENTS:
        return None
    rng, ((*input_maps, output_map), attributes) = builder.rng, _draw_indexing_maps(builder, op_name)
    if len(output_map.results) != type.rank or (type.is_float and (len(input_maps) > 2 or "unsigned" in op_name)):
        return None
    output_sizes = dict(zip(output_map.results, type.sizes, strict=True))
    reduction_sizes = (1, 2, 2) if output_map.dim_count > 6 else (1, 2, 3)
    extents = [
        output_sizes.get(AffineExpr("d", loop), rng.choice(reduction_sizes)) for loop in range(output_map.dim_count)
    ]
    with term_scope():
        last_indices = [make_int(extent - 1) for extent in extents]
        shapes = [
            [int(index.lower_bound) + 1 for index in apply_map(map, last_indices, [])] for map in input_maps[:2]
        ]
    element = rng.choice(_CONTRACTION_INPUT_ELEMENTS[type.element])
    zero_points = [ValueType(I32)] * (len(input_maps) - 2)
    input_types = [*(builder.draw_tensor_type(element, shape) for shape in shapes), *zero_points]
    return _emit_structured_op(builder, f"{op_name} {attributes}", input_types, type)
