"""Producers for constants, affine ops and calls. Elementwise ops use the generic producer."""

import math
from collections.abc import Sequence

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.value_types import INDEX_TYPE, ValueType
from foldcheck.syntax.ir.attributes import (
    ComplexType,
    FloatType,
    NumericType,
    Type,
    format_nested_lists,
    get_bit_width,
    join_with_commas,
    wrap_to_signed,
)

FLOAT_EDGE_VALUES = (0.0, 1.0, -0.0, -1.0, 2.0, 0.5, -0.5, 3.0, 0.75, 0.1, math.inf, -math.inf, math.nan)
MAX_LISTED_ELEMENT_COUNT = 12


def _draw_literal(builder: FunctionBuilder, element: Type) -> str:
    """Return a literal of type `element`: mostly one that folds test for, such as 0, -1, INT_MIN or NaN."""
    rng, width = builder.rng, get_bit_width(element)
    if isinstance(element, FloatType):
        if builder.draw_bool(0.1):
            return f"{rng.uniform(-9, 9):.3f}"
        return f"0x{element.format.encode(rng.choice(FLOAT_EDGE_VALUES)):X}"
    int_min = 1 << width - 1
    numbers = (0, 1, -1, 1, 2, -2, 3, 8, int_min, int_min, int_min - 1, int_min - 1, 255, 1 << 32)
    return str(wrap_to_signed(rng.choice(numbers), width))


@register_producer("arith.constant", accepts=lambda type: isinstance(type.element, NumericType))
def produce_constant(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    if type.is_scalar:
        return builder.emit_op(f"{op_name} {_draw_literal(builder, type.element)} : {type}", type)
    count = math.prod(type.sizes)
    if not all(type.is_static) or not count:
        return None
    is_splat = count > MAX_LISTED_ELEMENT_COUNT or builder.draw_bool(2 / 3)
    numbers = [builder.rng.randrange(3)] if is_splat else range(count)
    if type.is_numeric and builder.draw_bool(0.75):
        literals = [f"{number}{'.0' * type.is_float}" for number in numbers]
    else:
        literals = [_draw_literal(builder, type.element) for _ in numbers]
    data = literals[0] if is_splat else format_nested_lists(literals, type.sizes)
    return builder.emit_op(f"{op_name} dense<{data}> : {type}", type)


@register_producer("index.constant", accepts=lambda type: type == INDEX_TYPE)
def produce_index_constant(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    return builder.emit_op(f"{op_name} {_draw_literal(builder, type.element)}", type)


@register_producer("complex.constant", accepts=lambda type: type.is_scalar)
def produce_complex_constant(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    if not isinstance(type.element, ComplexType):
        return None
    part = type.element.element
    literals = (
        builder.rng.choice(FLOAT_EDGE_VALUES[:5]) if builder.draw_bool(0.8) else _draw_literal(builder, part)
        for _ in range(2)
    )
    return builder.emit_op(
        f"{op_name} [{join_with_commas(f'{literal} : {part}' for literal in literals)}] : {type}", type
    )


def _draw_affine_expression(builder: FunctionBuilder, variables: Sequence[str], depth: int) -> str:
    """Return an expression in `variables`. Only the last, which is a positive symbol, may be a divisor."""
    rng = builder.rng
    if not depth or builder.draw_bool(0.25):
        return str(rng.randint(-5, 5)) if builder.draw_bool(0.05) else rng.choice(variables)
    left = builder.reuse_choice(tuple(variables), lambda: _draw_affine_expression(builder, variables, depth - 1))
    operator = rng.choice(("+", "*", "floordiv", "mod", "ceildiv", "-"))
    if operator in "+-" and builder.draw_bool():
        return f"({left} {operator} {_draw_affine_expression(builder, variables, depth - 1)})"
    return f"({left} {operator} {rng.choice((2, 4, 1, 3, 8, variables[-1], *(-1, -2) * (operator == '*')))})"


@register_producer("affine.apply", "affine.min", "affine.max", accepts=lambda type: type == INDEX_TYPE)
def produce_affine_map_op(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng = builder.rng
    dims = [f"d{index}" for index in range(rng.choice((0, 0, 1, 2)))]
    symbols = [f"s{index}" for index in range(1 if dims else rng.randint(1, 2))]
    result_count = 1 if op_name == "affine.apply" else rng.choice((1, 2, 2, 3))
    results = join_with_commas(_draw_affine_expression(builder, dims + symbols, 2) for _ in range(result_count))
    dim_operands = join_with_commas(builder.get_chained_index(rng.randint(-20, 20)) for _ in dims)
    symbol_operands = join_with_commas(builder.get_chained_index(rng.randint(1, 5)) for _ in symbols)
    affine_map = f"affine_map<({join_with_commas(dims)})[{join_with_commas(symbols)}] -> ({results})>"
    return builder.emit_op(f"{op_name} {affine_map}({dim_operands})[{symbol_operands}]", type)


@register_producer("affine.linearize_index", "affine.delinearize_index", accepts=lambda type: type == INDEX_TYPE)
def produce_linearization(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng = builder.rng

    def draw_basis() -> list[tuple[int, str]]:
        sizes = rng.choices((2, 4, 1, 3, 8), k=rng.randint(2, 3))
        return [(size, builder.format_entry(size, builder.draw_bool(0.75))) for size in sizes]

    sizes, entries = zip(*builder.reuse_choice("basis", draw_basis), strict=True)
    basis = join_with_commas(entries[rng.randrange(2) :])  # the outermost bound is optional
    if op_name == "affine.linearize_index":
        indices = join_with_commas(builder.get_chained_index(rng.randrange(size)) for size in sizes)
        return builder.emit_op(
            f"{op_name} {'disjoint ' * builder.draw_bool()}[{indices}] by ({basis}) : index", type
        )
    linear_index, types = builder.get_chained_index(rng.randrange(math.prod(sizes))), [type] * len(sizes)
    return builder.emit_op(f"{op_name} {linear_index} into ({basis}) : {join_with_commas(types)}", *types)


@register_producer("func.call", accepts=lambda type: type.is_numeric and not type.is_float)
def produce_call(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    operands, types = join_with_commas(builder.get_value(type) for _ in range(2)), f"{type}, {type}"
    callee = f"@g{len(builder.callees)}"
    builder.callees.append(
        f"func.func private {callee}(%x: {type}, %y: {type}) -> ({types}) {{\n"
        f"  %z = arith.subi %x, %y : {type}\n  return %z, %x : {types}\n}}"
    )
    return builder.emit_op(f"{op_name} {callee}({operands}) : ({types}) -> ({types})", type, type)
