"""The ops of `math` that have one exact result."""

from collections.abc import Callable
from fractions import Fraction

from foldcheck.semantics.dialects.arith.floats import (
    DICTIONARY_FASTMATH,
    FASTMATH,
    apply_with_fastmath,
    define_float_op,
    make_float_extremum,
)
from foldcheck.semantics.elementwise import (
    BOOL_RESULT,
    FLOATS,
    INTEGERS,
    apply_elementwise,
    define_elementwise_op,
    get_element_width,
    make_i1,
    propagate_poison,
    verify_comparison,
    verify_same_type,
)
from foldcheck.semantics.hazards import make_selector
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt import floats, integers
from foldcheck.semantics.smt.floats import (
    make_arithmetic,
    make_fp_abs,
    make_fp_neg,
    make_predicate,
    make_round_to_integral,
)
from foldcheck.semantics.smt.integers import (
    get_signed_range,
    make_ashr,
    wrap_signed,
    wrap_unsigned,
)
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    ONE,
    ZERO,
    Abstraction,
    Symbol,
    Term,
    make_int,
    make_ite,
    make_sum,
)
from foldcheck.semantics.trace import Condition, ConditionKind, UnmodeledOpError
from foldcheck.semantics.values import RuntimeValue, Scalar, Tensor, make_pointwise_predicate
from foldcheck.syntax.assembly_format import ATTRIBUTES, RESULT, Operand, TypeOf
from foldcheck.syntax.ir.attributes import I1, FloatType, get_element_type, replace_element_type

# Floats


def _make_float_like(x: Term, value: Fraction | float) -> Term:
    return floats.make_float(value, floats.get_float_type(x))


def _make_floor(x: Term) -> Term:
    integral = make_round_to_integral(x)
    return make_ite(
        make_predicate("less", x, integral), make_arithmetic("add", integral, _make_float_like(x, -1.0)), integral
    )


def _make_with_sign(x: Term, is_negative: Term) -> Term:
    return make_ite(is_negative, make_fp_neg(make_fp_abs(x)), make_fp_abs(x))


def _make_trunc(x: Term) -> Term:
    return _make_with_sign(_make_floor(make_fp_abs(x)), make_predicate("negative", x))


def _make_round(x: Term) -> Term:
    """Return `x` rounded to an integral value, with ties away from zero."""
    integral = _make_floor(make_fp_abs(x))
    rounds_down = make_predicate(
        "less", make_arithmetic("add", make_fp_abs(x), make_fp_neg(integral)), _make_float_like(x, 0.5)
    )
    return _make_with_sign(
        make_ite(rounds_down, integral, make_arithmetic("add", integral, _make_float_like(x, 1.0))),
        make_predicate("negative", x),
    )


def _make_copysign(x: Term, y: Term) -> Term:
    """Return `x` with the sign bit of `y`. A NaN has a sign bit too."""
    is_negative = floats.make_to_bits(y) < 0
    return floats.set_sign_bit(x, _make_with_sign(x, is_negative), lambda _: is_negative)


def _register_strict_semantics(definition: OpDefinition, compute_strict: Callable[..., Term]) -> None:
    @definition.semantics
    def interpret(context: OpContext, *operands: RuntimeValue) -> RuntimeValue:
        type = get_element_type(context.op.operands[0].type)
        if isinstance(type, FloatType) and type.format.style == "scale":  # it has neither a sign nor a zero
            raise UnmodeledOpError
        return apply_with_fastmath(context, operands, compute_strict)


for _name, _strict in {
    "absf": lambda x: floats.set_sign_bit(x, make_fp_abs(x), lambda _: FALSE),
    "sqrt": floats.make_sqrt,
    "roundeven": make_round_to_integral,
    "floor": _make_floor,
    "ceil": lambda x: make_fp_neg(_make_floor(make_fp_neg(x))),
    "trunc": _make_trunc,
    "round": _make_round,
}.items():
    _register_strict_semantics(define_float_op(f"math.{_name}", "operand"), _strict)
_register_strict_semantics(
    define_float_op("math.copysign", "lhs", "rhs", traits=Trait.READS_FLOAT_BITS), _make_copysign
)
_register_strict_semantics(define_float_op("math.fma", "a", "b", "c"), floats.make_fma)

clampf = define_elementwise_op(
    "math.clampf",
    *(Operand("value", FLOATS), "to", "[", Operand("min", FLOATS), ",", Operand("max", FLOATS), "]"),
    *(FASTMATH, ATTRIBUTES, ":", TypeOf(RESULT, "value", "min", "max")),
    result=FLOATS,
)
clampf.verifier(verify_same_type)


@clampf.semantics
def _interpret_clampf(context: OpContext, *operands: RuntimeValue) -> RuntimeValue:
    """MLIR 22's formula and expansion swap the bounds, and later releases clamp. A proof holds under both."""

    def clamp(x: Term, lower: Term, upper: Term) -> Term:
        return make_float_extremum(True, False, make_float_extremum(False, False, x, upper), lower)

    is_clamp = make_selector(context, "clampf")
    context.add_unspecified_precondition(is_clamp, "it clamps")
    return apply_with_fastmath(
        context,
        operands,
        lambda x, lower, upper: make_ite(is_clamp, clamp(x, lower, upper), clamp(x, upper, lower)),
    )


def _is_finite(x: Term) -> Term:
    return ~make_predicate("nan", x) & ~make_predicate("infinite", x)


def _is_normal(x: Term) -> Term:
    min_normal = Fraction(2) ** (1 - floats.get_float_type(x).format.bias)
    return _is_finite(x) & ~make_predicate("less", make_fp_abs(x), _make_float_like(x, min_normal))


def _define_classification(name: str, holds: Callable[[Term], Term]) -> None:
    definition = define_elementwise_op(
        f"math.{name}",
        *(Operand("operand", FLOATS), DICTIONARY_FASTMATH, ATTRIBUTES, ":", TypeOf("operand")),
        speculatable=True,
        relations=[BOOL_RESULT],
        results=lambda state: [replace_element_type(state.types["operand"], I1)],
    )
    definition.verifier(lambda op, result, operand: verify_comparison(op, result, operand, operand))
    _register_strict_semantics(definition, lambda x: make_i1(holds(x)))


_define_classification("isnan", lambda x: make_predicate("nan", x))
_define_classification("isinf", lambda x: make_predicate("infinite", x))
_define_classification("isfinite", _is_finite)
_define_classification("isnormal", _is_normal)

# Integers


def _define_unary(name: str, compute: Callable[[Term, int], Term]) -> None:
    syntax = (Operand("operand", INTEGERS), ATTRIBUTES, ":", TypeOf(RESULT, "operand"))
    definition = define_elementwise_op(f"math.{name}", *syntax, result=INTEGERS, speculatable=True)
    definition.verifier(verify_same_type)

    @definition.semantics
    def interpret(context: OpContext, operand: RuntimeValue) -> RuntimeValue:
        width = get_element_width(context.result_type)
        compute_scalar = propagate_poison(lambda x: wrap_signed(compute(x, width), width))
        return apply_elementwise(context, [operand], compute_scalar)


def _make_bit_counter(holds: Callable[[Term, int], Term]) -> Callable[[Term, int], Term]:
    """Return a function that counts the bit indices at which `holds` is true of the unsigned value."""
    return lambda x, width: make_sum(
        make_ite(holds(wrap_unsigned(x, width), bit), ONE, ZERO) for bit in range(width)
    )


_define_unary("absi", lambda x, _: integers.make_abs(x))
_define_unary("ctlz", _make_bit_counter(lambda x, bit: x < 1 << bit))
_define_unary("cttz", _make_bit_counter(lambda x, bit: wrap_unsigned(x, bit + 1).equals(0)))
_define_unary("ctpop", _make_bit_counter(lambda x, bit: wrap_unsigned(make_ashr(x, make_int(bit)), 1).equals(1)))

ipowi = define_elementwise_op(
    "math.ipowi",
    *(Operand("lhs", INTEGERS), ",", Operand("rhs", INTEGERS), ATTRIBUTES, ":", TypeOf(RESULT, "lhs", "rhs")),
    result=INTEGERS,
)
ipowi.verifier(verify_same_type)


@ipowi.semantics
def _interpret_ipowi(context: OpContext, lhs: RuntimeValue, rhs: RuntimeValue) -> RuntimeValue:
    width = get_element_width(context.result_type)

    def compute_power(base: Term, exponent: Term) -> tuple[Term, Term]:
        return _make_integer_power(base, exponent, width), base.equals(0) & (exponent < 0)

    result = apply_elementwise(context, [lhs, rhs], propagate_poison(compute_power))
    # The op is declared free of undefined behavior, yet its lowering and its folds divide by zero there.
    name = "zero has no negative power"
    if isinstance(result, Tensor):
        is_not_poison = make_pointwise_predicate(result.shape, lambda i: ~result[i].poison)
        context.state.add_condition(
            Condition(name, context.op, is_not_poison, ConditionKind.UNSPECIFIED_PRECONDITION)
        )
    elif isinstance(result, Scalar):
        context.add_unspecified_precondition(~result.poison, name)
    return result


def _make_integer_power(base: Term, exponent: Term, width: int) -> Term:
    if exponent.value is None:
        power_function = Symbol(
            ("ipowi", width), INT, *get_signed_range(width), Abstraction("a power with a run-time exponent")
        )
        return power_function(base, exponent)
    if exponent.value < 0:  # the reciprocal of any other base rounds to zero
        return make_ite(base.between(-1, 1), base if exponent.value % 2 else base * base, ZERO)
    result = wrap_signed(ONE, width)
    for bit in f"{exponent.value:b}":
        result = wrap_signed(result * result * (base if bit == "1" else ONE), width)
    return result
