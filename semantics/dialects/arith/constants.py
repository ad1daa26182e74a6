"""`arith.constant`."""

from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.integers import get_runtime_width, get_signed_range, make_table_lookup, make_wrap
from foldcheck.semantics.smt.terms import INT, ZERO, Abstraction, Symbol, Term, make_int, make_ite
from foldcheck.semantics.symbolic_values import is_indexable
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import ConstantElements
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    AttributeDirective,
    OperationState,
)
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    INDEX,
    DenseElements,
    IntegerType,
    NumberAttr,
    ResourceElements,
    SparseElements,
    StringAttr,
    TensorType,
    Type,
    VectorType,
    multiply_static_sizes,
)
from foldcheck.syntax.ir.errors import InputError, verify_that
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.resources import ELIDED


def _get_value_type(op: Operation) -> Type | None:
    type: Type | None = getattr(op.attributes["value"], "type", None)
    return type


def _infer_constant_type(state: OperationState) -> list[Type]:
    if type := _get_value_type(state.op):
        return [type]
    raise InputError(f"expected a typed constant value, got {state.op.attributes['value']}", state.op.line)


def _verify_constant(op: Operation, result: Type) -> None:
    value_type = _get_value_type(op)
    verify_that(value_type is result, f"expected the value to have the result type {result}, got {value_type}")
    verify_that(
        not isinstance(result, IntegerType) or not result.signedness,
        f"expected a signless integer type, got {result}",
    )
    verify_that(
        not isinstance(op.attributes["value"], StringAttr),
        "expected the value to be a number or elements, got a string",
    )


def _make_scalar(bits: Term, type: Type) -> Scalar:
    """Return the scalar with the stored `bits`. An `index` is truncated to its run-time width."""
    if type is INDEX:
        bits = make_wrap(bits, get_signed_range(get_index_width())[0], 1 << get_index_width())
    return Scalar.from_bits(bits, type)


def _interpret_constant(context: OpContext) -> RuntimeValue:
    value, type = context.op.attributes["value"], context.result_type
    if isinstance(value, NumberAttr):
        return _make_scalar(make_int(value.value), type)
    if not isinstance(value, DenseElements | SparseElements | ResourceElements):
        raise UnmodeledOpError
    if not is_indexable(type) or DYNAMIC in type.shape or isinstance(type.element, VectorType):
        raise UnmodeledOpError
    elements = (value.contents or value) if isinstance(value, ResourceElements) else value
    shape = Index.of(type.shape)
    # The same bytes are the same table in any shape.
    flat_type = TensorType((multiply_static_sizes(type.shape),), type.element)

    def get_element(i: Index) -> Scalar:
        if isinstance(elements, DenseElements):
            bits = make_table_lookup(DenseElements(flat_type, elements.data), shape.linearize_position(i))
        elif isinstance(elements, SparseElements):
            bits = ZERO
            for position, entry in elements.entries:
                bits = make_ite(i.equals(Index.of(position)), make_int(entry), bits)
        else:
            # Each elided constant represents different data, while a named blob can be reshaped.
            key = (elements.name, type if elements.name == ELIDED else flat_type)
            blob = Symbol(
                key,
                INT,
                *get_signed_range(get_runtime_width(type.element)),
                Abstraction("a constant whose data is elided or does not fit its type"),
            )
            bits = blob(shape.linearize_position(i))
        return _make_scalar(bits, type.element)

    return Tensor(shape, get_element)


def register_constant(definition: OpDefinition) -> None:
    """Register the verifier and the semantics of an op that returns its `value` attribute."""
    definition.verifier(_verify_constant)
    definition.semantics(_interpret_constant)


constant = OpDefinition(
    "arith.constant",
    ATTRIBUTES,
    AttributeDirective("value"),
    results=_infer_constant_type,
    effects=Effect.NONE,
    speculatable=True,
    traits=Trait.CONSTANT,
    relations=[ConstantElements()],
)
register_constant(constant)
constant.make_index_terms = lambda op, _: [make_int(op.require_attribute("value", NumberAttr).value)]
