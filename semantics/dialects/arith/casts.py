"""The conversions between element types of `arith`."""

from collections.abc import Callable

from foldcheck.semantics.casts import (
    WIDTH_RELATIONS,
    CastSemantics,
    interpret_bitcast,
    make_cast_syntax,
    register_cast,
)
from foldcheck.semantics.dialects.arith.floats import FASTMATH, apply_with_fastmath
from foldcheck.semantics.dialects.arith.integers import OVERFLOW, has_flagged_overflow
from foldcheck.semantics.elementwise import (
    FIXED_INTEGERS,
    FLOATS,
    INTEGERS,
    ScalarOutcome,
    apply_elementwise,
    are_shapes_compatible,
    define_elementwise_op,
    get_element_width,
    is_signless,
    make_element_constraint,
    propagate_poison,
)
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import wrap_signed, wrap_unsigned
from foldcheck.semantics.smt.terms import Term
from foldcheck.semantics.values import RuntimeValue
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    Directive,
    EnumKeyword,
    Operand,
    TypeConstraint,
    TypeOf,
    make_enum_options,
)
from foldcheck.syntax.ir.attributes import (
    I32,
    FloatType,
    Type,
    get_element_type,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.float_formats import NEAREST_EVEN, ROUNDING_MODES
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.memref_types import is_memref

IntegerInterpretation = Callable[[Term, int], Term]

_ROUNDING = EnumKeyword("roundingmode", {**make_enum_options(ROUNDING_MODES, I32), "": None})


def _allow_memref(constraint: TypeConstraint) -> TypeConstraint:
    return constraint._replace(accepts=lambda type: constraint.accepts(type) or is_memref(type))


def _define_cast(
    name: str,
    source: TypeConstraint,
    target: TypeConstraint,
    relation: str,
    semantics: CastSemantics,
    *flags: Directive,
    traits: Trait = Trait.NONE,
) -> None:
    syntax = make_cast_syntax(source, *flags)
    definition = define_elementwise_op(name, *syntax, result=target, speculatable=True, traits=traits)
    register_cast(definition, relation, semantics)


def _make_cast_semantics(convert: Callable[[OpContext, Term, int, int], ScalarOutcome]) -> CastSemantics:
    """Return the semantics of an elementwise cast.

    `convert` takes the context, an element, its width and the result's width.
    """

    def interpret(context: OpContext, operand: RuntimeValue) -> RuntimeValue:
        widths = get_element_width(context.op.operands[0].type), get_element_width(context.result_type)
        return apply_elementwise(context, [operand], propagate_poison(lambda x: convert(context, x, *widths)))

    return interpret


def _get_result_float_type(context: OpContext) -> FloatType:
    type = get_element_type(context.result_type)
    assert isinstance(type, FloatType)
    return type


def make_integer_cast(interpret_integer: IntegerInterpretation) -> CastSemantics:
    return _make_cast_semantics(
        lambda _, x, source_width, target_width: wrap_signed(interpret_integer(x, source_width), target_width)
    )


def _truncate_integer(context: OpContext, x: Term, source_width: int, target_width: int) -> ScalarOutcome:
    return wrap_signed(x, target_width), has_flagged_overflow(
        OVERFLOW.get_flags(context.op), target_width, lambda: x, lambda: wrap_unsigned(x, source_width)
    )


def _make_int_to_float_cast(interpret_integer: IntegerInterpretation) -> CastSemantics:
    return _make_cast_semantics(
        lambda context, x, source_width, _: floats.make_to_fp(
            interpret_integer(x, source_width), _get_result_float_type(context)
        )
    )


def _make_float_to_int_cast(interpret_integer: IntegerInterpretation) -> CastSemantics:
    def convert(context: OpContext, x: Term, source_width: int, target_width: int) -> ScalarOutcome:
        truncated = floats.make_truncate(x, target_width)
        return wrap_signed(truncated, target_width), ~interpret_integer(truncated, target_width).equals(truncated)

    return _make_cast_semantics(convert)


def _interpret_float_cast(context: OpContext, operand: RuntimeValue) -> RuntimeValue:
    mode = (context.op.name == "arith.truncf" and _ROUNDING.get_keyword(context.op)) or NEAREST_EVEN
    return apply_with_fastmath(
        context, [operand], lambda x: floats.make_to_fp(x, _get_result_float_type(context), mode), mode
    )


def _define_scaling_cast(name: str, relation: str, compute: Callable[..., Term], *flags: Directive) -> None:
    """Define a scaling cast.

    `compute` takes the element, the scale as a power of two, the result's element type and the rounding mode.
    """
    operands = (Operand("in", FLOATS), ",", Operand("scale", FLOATS))
    types = (":", TypeOf("in"), ",", TypeOf("scale"), "to", TypeOf(RESULT))
    definition = define_elementwise_op(
        name, *operands, *flags, FASTMATH, ATTRIBUTES, *types, result=FLOATS, speculatable=True
    )

    @definition.verifier
    def verify(op: Operation, result: Type, source: Type, scale: Type) -> None:
        verify_that(
            are_shapes_compatible(source, result) and are_shapes_compatible(scale, result),
            f"expected in, scale and the result to have compatible shapes, got {source}, {scale} and {result}",
        )
        holds = WIDTH_RELATIONS[relation](get_element_width(result), get_element_width(source))
        verify_that(
            holds, f"expected the result's elements to be {relation} the operand's, got {source} to {result}"
        )

    @definition.semantics
    def interpret(context: OpContext, source: RuntimeValue, scale: RuntimeValue) -> RuntimeValue:
        mode = (flags and _ROUNDING.get_keyword(context.op)) or NEAREST_EVEN

        def compute_strict(x: Term, factor: Term) -> Term:
            return compute(
                x, floats.make_to_fp(factor, FloatType("f8E8M0FNU")), _get_result_float_type(context), mode
            )

        return apply_with_fastmath(context, [source, scale], compute_strict, mode)


def _scale_up(x: Term, scale: Term, type: FloatType, mode: str) -> Term:
    return floats.make_arithmetic("mul", floats.make_to_fp(x, type), floats.make_to_fp(scale, type))


def _scale_down(x: Term, scale: Term, type: FloatType, mode: str) -> Term:
    return floats.make_to_fp(
        floats.make_arithmetic("div", x, floats.make_to_fp(scale, floats.get_float_type(x))), type, mode
    )


_BITS = _allow_memref(
    make_element_constraint("a signless integer or a float", lambda t: is_signless(t) or isinstance(t, FloatType))
)

_define_cast("arith.extsi", FIXED_INTEGERS, FIXED_INTEGERS, "wider than", make_integer_cast(wrap_signed))
_define_cast("arith.extui", FIXED_INTEGERS, FIXED_INTEGERS, "wider than", make_integer_cast(wrap_unsigned))
_define_cast(
    "arith.trunci",
    FIXED_INTEGERS,
    FIXED_INTEGERS,
    "narrower than",
    _make_cast_semantics(_truncate_integer),
    OVERFLOW,
)
_define_cast(
    "arith.index_cast", _allow_memref(INTEGERS), _allow_memref(INTEGERS), "index", make_integer_cast(wrap_signed)
)
_define_cast(
    "arith.index_castui",
    _allow_memref(INTEGERS),
    _allow_memref(INTEGERS),
    "index",
    make_integer_cast(wrap_unsigned),
)
_define_cast("arith.sitofp", FIXED_INTEGERS, FLOATS, "", _make_int_to_float_cast(wrap_signed))
_define_cast("arith.uitofp", FIXED_INTEGERS, FLOATS, "", _make_int_to_float_cast(wrap_unsigned))
_define_cast("arith.fptosi", FLOATS, FIXED_INTEGERS, "", _make_float_to_int_cast(wrap_signed))
_define_cast("arith.fptoui", FLOATS, FIXED_INTEGERS, "", _make_float_to_int_cast(wrap_unsigned))
_define_cast("arith.extf", FLOATS, FLOATS, "wider than", _interpret_float_cast, FASTMATH)
_define_cast("arith.truncf", FLOATS, FLOATS, "narrower than", _interpret_float_cast, _ROUNDING, FASTMATH)
_define_scaling_cast("arith.scaling_extf", "wider than", _scale_up)
_define_scaling_cast("arith.scaling_truncf", "narrower than", _scale_down, _ROUNDING)
_define_cast("arith.bitcast", _BITS, _BITS, "as wide as", interpret_bitcast, traits=Trait.READS_FLOAT_BITS)
