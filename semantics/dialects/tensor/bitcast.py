"""`tensor.bitcast`, which may also change the static shape."""

from foldcheck.semantics.casts import interpret_bitcast, make_cast_syntax, register_cast
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.type_relations import CopiedElements, SameRank
from foldcheck.syntax.assembly_format import RESULT, TypeConstraint
from foldcheck.syntax.ir.attributes import AnyTensorType, FloatType, IntegerType

_TENSOR_OF_BITS = TypeConstraint(
    "a tensor of integers or floats",
    lambda type: isinstance(type, AnyTensorType) and isinstance(type.element, IntegerType | FloatType),
)

bitcast = OpDefinition(
    "tensor.bitcast",
    *make_cast_syntax(_TENSOR_OF_BITS),
    result=_TENSOR_OF_BITS,
    effects=Effect.NONE,
    traits=Trait.READS_FLOAT_BITS,
    relations=[SameRank("operand", RESULT), CopiedElements("operand")],
)
register_cast(bitcast, "as wide as", interpret_bitcast)
