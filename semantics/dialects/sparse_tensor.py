"""`sparse_tensor.convert`, which changes how a tensor is stored."""

from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.complex_numbers import split_complex
from foldcheck.semantics.smt.floats import make_predicate
from foldcheck.semantics.smt.terms import ZERO, Abstraction, Term, make_and, make_ite
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Scalar, Tensor
from foldcheck.syntax import sparse_encoding
from foldcheck.syntax.assembly_format import ATTRIBUTES, RANKED, RESULT, Operand, TypeOf
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    ComplexType,
    FloatType,
    OpaqueAttr,
    TensorType,
    Type,
    get_element_type,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation

convert = OpDefinition(
    "sparse_tensor.convert",
    *(Operand("source", RANKED), ATTRIBUTES, ":", TypeOf("source"), "to", TypeOf(RESULT)),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.ENCODING_CONVERSION,
)


@convert.verifier
def _verify_convert(op: Operation, result: TensorType, source: TensorType) -> None:
    verify_that(
        source.rank == result.rank, f"expected the result to have the source rank {source.rank}, got {result.rank}"
    )
    sizes = zip(source.shape, result.shape, strict=True)
    verify_that(
        all(new in (old, DYNAMIC) for old, new in sizes),
        f"expected each static result size to equal that of the source {source}, got {result}",
    )
    encoding = result.encoding
    if isinstance(encoding, OpaqueAttr) and encoding.name == sparse_encoding.SPARSE_ENCODING_NAME:
        verify_that(
            not any(sparse_encoding.parse_sparse_format(encoding.body or "", AttributeParser().parse).slices),
            f"expected a result encoding without slices, got {encoding}",
        )


@convert.semantics
def _interpret_convert(context: OpContext, source: Tensor) -> Tensor:
    source_type, type = context.op.operands[0].type, context.result_type
    if get_element_type(source_type) is not type.element:  # how elements convert is not documented
        raise UnmodeledOpError
    if type.encoding is None or type.encoding is getattr(source_type, "encoding", None):
        return source
    # A sparse format need not store an element that equals zero, and then reads +0 for it.
    drops_zeros = context.state.config.fastmath.choose_condition(
        context.op.name, frozenset({str(type.encoding)}), Abstraction("whether a sparse format stores -0")
    )
    return Tensor(source.shape, lambda i: _clear_zero_sign(source[i], type.element, drops_zeros))


def _clear_zero_sign(element: Scalar, type: Type, condition: Term) -> Scalar:
    """Return `element`, with +0 for -0 under `condition`."""
    if not isinstance(type.element if isinstance(type, ComplexType) else type, FloatType):
        return element
    parts = split_complex(element.value, type) if isinstance(type, ComplexType) else [element.value]
    is_zero = make_and(make_predicate("zero", part) for part in parts)
    zero = Scalar.from_bits(ZERO, type).value
    return element._replace(value=make_ite(condition & is_zero, zero, element.value))
