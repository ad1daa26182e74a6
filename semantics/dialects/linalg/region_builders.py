"""The bodies of structured ops: their terminator, and the implicit bodies that a custom assembly format omits."""

from collections.abc import Callable, Mapping, Sequence

from foldcheck.semantics.elementwise import format_types
from foldcheck.semantics.op_definition import define_terminator
from foldcheck.semantics.op_traits import Effect
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    Directive,
    Operands,
    OperationState,
    PrintState,
    YieldedTypes,
)
from foldcheck.syntax.ir.attributes import (
    I1,
    Attribute,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    NumberAttr,
    NumericType,
    TensorType,
    Type,
    get_bit_width,
    join_with_commas,
    wrap_to_signed,
)
from foldcheck.syntax.ir.errors import InputError, verify_that
from foldcheck.syntax.ir.operation import Block, Operation, Value
from foldcheck.syntax.memref_types import convert_memref_to_tensor

YIELD = "linalg.yield"
define_terminator(YIELD, Operands("values"), ATTRIBUTES, YieldedTypes("values"), effects=Effect.NONE)

UNARY_FUNCTION_OPS = {
    **{name: f"math.{name}" for name in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")},
    **{"abs": "math.absf", "negf": "arith.negf", "reciprocal": "arith.divf", "square": "arith.mulf"},
}
# The op for floats, integers, i1 and complex numbers.
BINARY_FUNCTION_OPS = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", None),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", None),
    "max_unsigned": (None, "arith.maxui", None, None),
    "min_unsigned": (None, "arith.minui", None, None),
    "powf": ("math.powf", None, None, None),
}


def get_scalar_type(type: Type) -> Type:
    """Return the type of the block argument for an operand of `type`."""
    tensor = convert_memref_to_tensor(type)
    return tensor.element if isinstance(tensor, TensorType) else type


def verify_body(op: Operation, outputs: Sequence[Type]) -> None:
    verify_that(len(op.regions[0]) == 1, f"expected a body of one block, got {len(op.regions[0])}")
    block = op.regions[0][0]
    scalars = [get_scalar_type(value.type) for value in op.operands]
    verify_that(
        [value.type for value in block.arguments] == scalars,
        f"expected block arguments ({join_with_commas(scalars)}), got ({format_types(block.arguments)})",
    )
    verify_that(block.operations and block.operations[-1].name == YIELD, f"expected the body to end in {YIELD}")
    yielded = [value.type for value in block.operations[-1].operands]
    expected = list(map(get_scalar_type, outputs))
    verify_that(
        yielded == expected,
        f"expected the body to yield ({join_with_commas(expected)}), got ({join_with_commas(yielded)})",
    )


class BodyBuilder:
    """Builds the ops that MLIR's parser creates in the body of a named op."""

    def __init__(self, op: Operation, types: Sequence[Type]) -> None:
        self.op = op
        self.block = Block([Value(f"%in{n}", get_scalar_type(type)) for n, type in enumerate(types)])

    def add_op(
        self, name: str, type: Type | None, *operands: Value, attributes: Mapping[str, Attribute] = {}
    ) -> Value:
        """Append an op and return its result, or its first operand if `type` is None."""
        inner = Operation(name, self.op.line)
        inner.operands, inner.attributes = list(operands), dict(attributes)
        inner.results = [Value("", type)] if type else []
        self.block.operations.append(inner)
        return inner.results[0] if type else operands[0]

    def finish_block(self, result: Value) -> Block:
        """Append the terminator that yields `result`, and return the block."""
        self.add_op(YIELD, None, result)
        return self.block

    def _make_operand_error(self, function: str, operands: Sequence[Value]) -> InputError:
        types = join_with_commas(operand.type for operand in operands)
        return InputError(f"{self.op.name} cannot apply {function} to ({types})", self.op.line)

    def apply_function(self, function: str, *operands: Value) -> Value:
        """Return `function`, one of the kinds of `linalg.elementwise`, applied to `operands`."""
        type = operands[-1].type
        if function == "select" and len(operands) == 3:
            return self.add_op("arith.select", type, *operands)
        if function in UNARY_FUNCTION_OPS and len(operands) == 1 and isinstance(type, FloatType):
            if function == "reciprocal":
                one = NumberAttr(wrap_to_signed(type.format.encode(1.0), type.width), type)
                operands = (self.add_op("arith.constant", type, attributes={"value": one}), *operands)
            return self.add_op(UNARY_FUNCTION_OPS[function], type, *operands * (1 + (function == "square")))
        kinds = (isinstance(type, FloatType), isinstance(type, IntegerType) and type.width > 1, type is I1)
        names = zip(BINARY_FUNCTION_OPS.get(function, ()), (*kinds, isinstance(type, ComplexType)), strict=False)
        name = next((name for name, is_kind in names if is_kind), None)
        if name is None or len(operands) != 2:
            raise self._make_operand_error(function, operands)
        return self.add_op(name, operands[0].type, *operands)

    def cast_value(self, value: Value, target: Type, is_unsigned: bool = False) -> Value:
        """Return `value` converted to `target`, or unchanged if MLIR has no such conversion."""
        source, sign = value.type, "u" if is_unsigned else "s"
        if source is not target and isinstance(target, ComplexType):
            if isinstance(source, ComplexType):
                parts = [self.add_op(f"complex.{part}", source.element, value) for part in ("re", "im")]
                parts = [self.cast_value(part, target.element) for part in parts]
            else:
                parts = [self.cast_value(value, target.element, is_unsigned)]
                assert isinstance(target.element, NumericType)
                zero = {"value": NumberAttr(0, target.element)}
                parts.append(self.add_op("arith.constant", target.element, attributes=zero))
            return self.add_op("complex.create", target, *parts)
        widening = get_bit_width(target) - get_bit_width(source)
        name = {
            (FloatType, IntegerType): f"fpto{sign}i",
            (IndexType, IntegerType): "index_cast",
            (IntegerType, FloatType): f"{sign}itofp",
            (IntegerType, IntegerType): widening and (f"ext{sign}i" if widening > 0 else "trunci"),
            (FloatType, FloatType): widening and ("extf" if widening > 0 else "truncf"),
        }.get((type(source), type(target)))
        return self.add_op(f"arith.{name}", target, value) if name else value


class ImplicitBody(Directive):
    """A region that the op's name implies. `build_result` takes a builder and the block's arguments."""

    region_count = 1

    def __init__(self, build_result: Callable[..., Value]) -> None:
        self._build_result = build_result

    def build_block(self, op: Operation, operand_types: Sequence[Type]) -> Block:
        builder = BodyBuilder(op, operand_types)
        return builder.finish_block(self._build_result(builder, *builder.block.arguments))

    def parse(self, state: OperationState) -> None:
        types = [type for group in state.groups for type in state.get_stated_types(group)]
        if len(types) < 2:
            raise InputError(f"expected an input and an output, got {len(types)} operands", state.op.line)
        state.op.regions.append([self.build_block(state.op, types)])

    def print(self, state: PrintState) -> str:
        return ""

    def can_print(self, op: Operation) -> bool:
        try:
            return _get_block_key(self.build_block(op, [value.type for value in op.operands])) == _get_block_key(
                op.regions[0][0]
            )
        except InputError:
            return False


def _get_block_key(block: Block) -> list[object]:
    """Return a key that is equal for blocks that differ only in flags explicitly set to `none`."""
    values = [*block.arguments, *(result for op in block.operations for result in op.results)]
    return [
        (
            op.name,
            [values.index(operand) if operand in values else operand for operand in op.operands],
            [result.type for result in op.results],
            {name: value for name, value in op.attributes.items() if getattr(value, "body", "") != "none"},
        )
        for op in block.operations
    ]
