"""The syntax, verifier and semantics that the casts of several dialects share."""

import operator
from collections.abc import Callable, Sequence

from foldcheck.semantics.elementwise import (
    apply_elementwise,
    are_equal_except_element_type,
    are_shapes_compatible,
    get_element_width,
)
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.smt.terms import make_bool, make_product
from foldcheck.semantics.static_shapes import add_verifier_constraint, can_cast
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import Elementwise
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor
from foldcheck.syntax.assembly_format import ANY, ATTRIBUTES, RESULT, Directive, Operand, TypeConstraint, TypeOf
from foldcheck.syntax.ir.attributes import (
    INDEX,
    TensorType,
    Type,
    UnrankedTensorType,
    get_element_type,
    replace_element_type,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.memref_types import convert_memref_to_tensor, is_memref

CastSemantics = Callable[[OpContext, RuntimeValue], RuntimeValue]
WIDTH_RELATIONS = {"wider than": operator.gt, "narrower than": operator.lt, "as wide as": operator.eq}


def make_cast_syntax(source: TypeConstraint, *flags: Directive) -> Sequence[Directive | str]:
    return Operand("operand", source), *flags, ATTRIBUTES, ":", TypeOf("operand"), "to", TypeOf(RESULT)


def register_cast(definition: OpDefinition, relation: str, semantics: CastSemantics) -> None:
    """Register the verifier and the `semantics` of a cast.

    `relation` constrains the element types: a key of WIDTH_RELATIONS, "index" if exactly one is `index`, or "" for
    no constraint.
    """
    source, target = definition.groups[0].constraint, definition.result_constraint or ANY

    @definition.verifier
    def verify(op: Operation, result: Type, operand: Type) -> None:
        if is_memref(result) and is_memref(operand):
            operand, result = convert_memref_to_tensor(operand), convert_memref_to_tensor(result)
            verify_that(
                source.accepts(operand) and target.accepts(result),
                f"unsupported element types in a cast from {op.operands[0].type} to {op.results[0].type}",
            )
            verify_that(
                are_shapes_compatible(operand, result),
                f"expected compatible shapes, got {op.operands[0].type} and {op.results[0].type}",
            )
            result = replace_element_type(operand, get_element_type(result))
        is_compatible = (
            make_bool(are_equal_except_element_type(operand, result))
            if definition.find_relation(Elementwise)
            else can_cast(operand, result)
        )
        add_verifier_constraint(
            is_compatible & make_bool(not is_memref(result) and not is_memref(operand)),
            f"expected operand and result to differ only in their element type, got {operand} and {result}",
        )
        if relation == "index":
            verify_that(
                (get_element_type(result) is INDEX) != (get_element_type(operand) is INDEX),
                f"expected exactly one element type to be index, got {operand} and {result}",
            )
        elif relation:
            holds = WIDTH_RELATIONS[relation](get_element_width(result), get_element_width(operand))
            verify_that(
                holds, f"expected the result's elements to be {relation} the operand's, got {operand} to {result}"
            )

    @definition.semantics
    def interpret(context: OpContext, operand: RuntimeValue) -> RuntimeValue:
        if is_memref(context.result_type):
            raise UnmodeledOpError
        return semantics(context, operand)


def interpret_cast(context: OpContext, source: RuntimeValue) -> RuntimeValue:
    """Return `source`, ranked or unranked like the result type.

    The interpreter checks the static sizes of each result.
    """
    if isinstance(source, UnrankedTensor) and isinstance(context.result_type, TensorType):
        context.add_precondition(
            source.rank.equals(context.result_type.rank), f"the run-time rank is that of {context.result_type}"
        )
        return context.reshape_tensor(source.elements, read_sizes(source.sizes, context.result_type.rank))
    if isinstance(source, Tensor) and isinstance(context.result_type, UnrankedTensorType):
        sizes = Tensor.from_elements(Index.of([len(source.shape)]), [Scalar(size) for size in source.shape], INDEX)
        return UnrankedTensor(sizes, context.reshape_tensor(source, [make_product(source.shape)]))
    return source


def read_sizes(sizes: Tensor, length: int) -> Index:
    return Index(sizes[Index.of([dim])].value for dim in range(length))


def interpret_bitcast(context: OpContext, operand: RuntimeValue) -> RuntimeValue:
    def reinterpret_bits(x: Scalar) -> Scalar:
        bits = Scalar(context.state.config.fastmath.choose_nan_bits(x.value)).bits
        return Scalar.from_bits(bits, get_element_type(context.result_type), x.poison)

    return interpret_cast(context, apply_elementwise(context, [operand], reinterpret_bits))
