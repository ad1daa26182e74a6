"""Formats ops and the values of a concrete run. A term that did not fold to a constant prints as `?`."""

import math

from foldcheck.semantics.smt.terms import TRUE, Term
from foldcheck.semantics.uninitialized import depends_on_uninitialized, is_uninitialized
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor
from foldcheck.syntax.ir.attributes import (
    FloatType,
    Type,
    format_nested_lists,
    format_scalar_literal,
    get_element_type,
    join_with_commas,
)
from foldcheck.syntax.ir.operation import Operation

MAX_SHOWN_ELEMENT_COUNT = 64
COMPUTED_FROM_UNINITIALIZED = "computed from uninitialized contents"


def format_op_location(op: Operation) -> str:
    """Return the name of `op` with its line number. An op in a tool's output has no line number."""
    return f"{op.name} (line {op.line})" if op.line else op.name


def _format_integer(term: Term) -> str:
    return "?" if term.value is None else str(term.value)


def format_position(index: Index) -> str:
    return f"[{join_with_commas(map(_format_integer, index))}]"


def get_sizes(value: RuntimeValue) -> Index:
    """Return the dim sizes of `value`. A scalar has none."""
    if isinstance(value, UnrankedTensor):
        return Index(value.sizes[i].value for i in value.sizes.shape.enumerate_positions(1024) or ())
    return value.shape if isinstance(value, Tensor) else Index()


def format_shape(value: RuntimeValue) -> str:
    return "x".join(map(_format_integer, get_sizes(value))) or "[]"


def format_scalar(value: Scalar, type: Type) -> str:
    if value.poison is TRUE or value.value.op == "nan":
        return "poison" if value.poison is TRUE else "NaN"
    bits = value.bits.value
    if bits is None:
        if is_uninitialized(value.value) is TRUE:
            return "uninitialized"
        return COMPUTED_FROM_UNINITIALIZED if depends_on_uninitialized([value.value]) else "?"
    text = format_scalar_literal(bits, type)
    if isinstance(type, FloatType) and text.startswith("0x"):
        number = type.format.decode(bits)
        return f"NaN ({text})" if number != number else str(number) if abs(number) == math.inf else text
    return text


def format_element(value: RuntimeValue, index: Index, type: Type) -> str:
    scalar_value = (
        value
        if isinstance(value, Scalar)
        else (value.elements if isinstance(value, UnrankedTensor) else value)[index]
    )
    return format_scalar(scalar_value, get_element_type(type))


def format_value_summary(value: RuntimeValue, type: Type) -> str:
    """Return the value of a scalar, or the shape of a tensor."""
    return format_scalar(value, type) if isinstance(value, Scalar) else f"a {format_shape(value)} tensor"


def format_contents(value: RuntimeValue, type: Type) -> str | None:
    """Return all elements of `value` as nested lists, or None if there are too many."""
    if isinstance(value, Scalar):
        return format_scalar(value, type)
    tensor = value.elements if isinstance(value, UnrankedTensor) else value
    positions = tensor.shape.enumerate_positions(MAX_SHOWN_ELEMENT_COUNT)
    if positions is None:
        return None
    items = [format_element(tensor, i, type) for i in positions]
    return format_nested_lists(items, get_sizes(value).numbers or ()) if items else "[]"
