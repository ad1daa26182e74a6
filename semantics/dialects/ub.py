"""`ub.poison`."""

from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect
from foldcheck.semantics.trace import UnmodeledOpError, UnsupportedError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor
from foldcheck.syntax.assembly_format import ATTRIBUTES, RESULT, Directive, OperationState, PrintState, TypeOf
from foldcheck.syntax.ir.attributes import DYNAMIC, OpaqueAttr, ShapedType, UnrankedTensorType


class _PoisonKind(Directive):
    """An optional `<attribute>`, by which a dialect makes only a part of a value poison."""

    attribute_name = "value"
    FULL_POISON = OpaqueAttr("#ub.poison")

    def parse(self, state: OperationState) -> None:
        if state.parser.peek_token().startswith("<"):
            state.op.attributes["value"] = state.parser.parse_angle_bracketed("")

    def print(self, state: PrintState) -> str:
        kind = state.op.attributes.get("value", self.FULL_POISON)
        return "" if kind is self.FULL_POISON else f"<{kind}>"


poison = OpDefinition("ub.poison", ATTRIBUTES, _PoisonKind(), ":", TypeOf(RESULT), effects=Effect.NONE)


@poison.semantics
def _interpret_poison(context: OpContext) -> RuntimeValue:
    type = context.result_type
    if context.op.attributes.get("value", _PoisonKind.FULL_POISON) is not _PoisonKind.FULL_POISON:
        raise UnmodeledOpError
    if not isinstance(type, ShapedType):
        return Scalar.make_poison(type)
    if isinstance(type, UnrankedTensorType) or DYNAMIC in type.shape:
        raise UnsupportedError("ub.poison", f"ub.poison of {type} has no known shape")
    return Tensor(Index.of(type.shape), lambda _: Scalar.make_poison(type.element))
