"""The ops of `math` whose rounding is unspecified, such as `exp` and `powf`.

Each is an uninterpreted function. On constants it is close to the C library's result, and may equal it.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from foldcheck.semantics.dialects.arith.floats import FASTMATH, define_float_op, is_flag_violated
from foldcheck.semantics.elementwise import (
    FLOATS,
    INTEGERS,
    apply_elementwise,
    are_shapes_compatible,
    define_elementwise_op,
    format_types,
    propagate_poison,
    verify_same_type,
)
from foldcheck.semantics.fastmath import (
    INEXACT_FLAG,
    MAX_EXPANDED_EXPONENT,
    VALUE_CHANGING_FLAGS,
    FastMath,
    FastMathFlagSet,
)
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.terms import INT, Term
from foldcheck.semantics.values import RuntimeValue
from foldcheck.syntax.assembly_format import ATTRIBUTES, RESULT, Operand, TypeOf
from foldcheck.syntax.ir.attributes import FloatType, Type
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation

_F32, _F64 = FloatType("f32"), FloatType("f64")

_UNARY_FUNCTIONS: dict[str, Callable[..., float]] = {
    function.__name__: function
    for function in (
        *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan),
        *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh),
        *(math.exp, math.exp2, math.expm1, math.log, math.log2, math.log10, math.log1p),
        *(math.cbrt, math.erf, math.erfc),
    )
}
_UNARY_FUNCTIONS["rsqrt"] = lambda x: 1 / math.sqrt(x)
_FUNCTIONS = _UNARY_FUNCTIONS | {"atan2": math.atan2, "powf": math.pow, "fpowi": math.pow}
# Where C returns an infinity, Python raises an error.
_POLES = {(name, 0.0): -math.inf for name in ("log", "log2", "log10")}
_POLES |= {("log1p", -1.0): -math.inf, ("atanh", -1.0): -math.inf, ("atanh", 1.0): math.inf}


def _evaluate_with_libm(name: str, x: float, *exponent: float) -> float | None:
    """Return the C library's result for the function `name`, or None if it overflows or is a negative power of
    zero.
    """
    try:
        return _POLES.get((name, x)) or _FUNCTIONS[name](x, *exponent)
    except OverflowError:
        return None
    except ZeroDivisionError:
        return math.copysign(math.inf, x)
    except ValueError:
        return None if exponent and x == 0 else math.nan


def _is_special_case(name: str, result: float, operands: Sequence[float]) -> bool:
    """Return True if C specifies `result` exactly: outside the domain, and for most zeros, infinities and NaNs."""
    if name in ("log1p", "expm1") and result == 0 and math.copysign(1, result) < 0:
        return False  # MLIR defines and lowers them as log(1 + x) and exp(x) - 1, which return +0
    is_special_value = abs(result) in (0, 1, math.inf)
    return math.isnan(result) or (is_special_value and any(not 0 < abs(operand) < math.inf for operand in operands))


def _get_constant_values(operands: Sequence[Term]) -> list[float] | None:
    """Return the values of `operands`, or None unless each is a constant that a Python float represents exactly."""
    values = [term.value if term.sort is INT else floats.get_float_value(term) for term in operands]
    constants = [
        float(value)
        for value, term in zip(values, operands, strict=True)
        if value is not None and floats.is_representable_in(term, _F64)
    ]
    return constants if len(constants) == len(operands) else None


def _expand_to_formula(
    fastmath: FastMath, name: str, flags: FastMathFlagSet, x: Term, y: Term | None = None
) -> Term | None:
    """Return the result as a short IEEE formula that is accurate to a few ULPs, or None if there is none."""
    one = floats.make_float(1.0, floats.get_float_type(x))
    multiply, divide = (
        partial(fastmath.apply_op, f"arith.{op}f", flags - {INEXACT_FLAG}, partial(floats.make_arithmetic, op))
        for op in ("mul", "div")
    )
    take_root = partial(fastmath.apply_op, "math.sqrt", flags - {INEXACT_FLAG}, floats.make_sqrt)
    if name == "rsqrt":
        return divide(one, take_root(x))
    if name == "tan":
        return divide(_compute_inexact(fastmath, "sin", flags, x), _compute_inexact(fastmath, "cos", flags, x))
    (exponent,) = (_get_constant_values([y]) if y is not None and name != "atan2" else None) or [math.nan]
    if abs(exponent) == 0.5 and {"nsz", "ninf"} <= flags:  # the root differs from the power at -0 and -inf
        return take_root(x) if exponent > 0 else _compute_inexact(fastmath, "rsqrt", flags, x)
    # In 1 / (x * x), the product may overflow where the power is a number. Only fpowi is allowed that.
    if (
        not exponent.is_integer()
        or not (-1 if name == "powf" else -MAX_EXPANDED_EXPONENT) <= exponent <= MAX_EXPANDED_EXPONENT
    ):
        return None
    power = floats.forget_nan_bits(reduce(multiply, [x] * int(abs(exponent)))) if exponent else one
    return divide(one, power) if exponent < 0 else power


def _compute_inexact(fastmath: FastMath, name: str, flags: FastMathFlagSet, *operands: Term) -> Term:
    type, values = floats.get_float_type(operands[0]), _get_constant_values(operands)
    value = _evaluate_with_libm(name, *values) if values else None
    is_accurate = flags & VALUE_CHANGING_FLAGS <= {INEXACT_FLAG}
    if values and value is not None and is_accurate and _is_special_case(name, value, values):
        return floats.forget_nan_bits(floats.make_float(value, type))

    def get_permitted_result(is_in_after: bool) -> Term | None:
        # MLIR folds only f32 and f64, so an op that remains in `after` may have constants of another type.
        if value is not None and type.width <= 64 and (type in (_F32, _F64) or not is_in_after):
            return floats.forget_nan_bits(floats.make_float(value, type))
        if not is_in_after:
            return _expand_to_formula(fastmath, name, flags, *operands)
        if type.width < 32 and not values:
            wide = (term if term.sort is INT else floats.make_to_fp(term, _F32) for term in operands)
            return floats.make_to_fp(_compute_inexact(fastmath, name, flags, *wide), type)
        return None

    result = fastmath.apply_inexact_op(f"math.{name}", flags, operands, get_permitted_result)
    if value is None or not math.isfinite(value) or not is_accurate or result.op != "symbol":
        return result
    return floats.attach_error_bounds(result, value, abs(value))


def _interpret_inexact_op(name: str, context: OpContext, *operands: RuntimeValue) -> RuntimeValue:
    def compute(*values: Term) -> tuple[Term, Term]:
        result = _compute_inexact(context.state.config.fastmath, name, FASTMATH.get_flags(context.op), *values)
        return result, is_flag_violated(context, *values, result)

    return apply_elementwise(context, operands, propagate_poison(compute))


FASTMATH.inexact_ops.update(f"math.{name}" for name in (*_FUNCTIONS, "sincos"))
for _name in _UNARY_FUNCTIONS:
    define_float_op(f"math.{_name}", "operand").semantics(partial(_interpret_inexact_op, _name))
for _name in ("atan2", "powf"):
    define_float_op(f"math.{_name}", "lhs", "rhs").semantics(partial(_interpret_inexact_op, _name))

fpowi = define_elementwise_op(
    "math.fpowi",
    *(Operand("lhs", FLOATS), ",", Operand("rhs", INTEGERS), FASTMATH, ATTRIBUTES),
    *(":", TypeOf(RESULT, "lhs"), ",", TypeOf("rhs")),
    result=FLOATS,
    speculatable=True,
)
fpowi.semantics(partial(_interpret_inexact_op, "fpowi"))


@fpowi.verifier
def _verify_fpowi(op: Operation, result: Type, lhs: Type, rhs: Type) -> None:
    verify_same_type(op, result, lhs)
    verify_that(are_shapes_compatible(lhs, rhs), f"expected lhs and rhs of compatible shapes, got {lhs} and {rhs}")


sincos = define_elementwise_op(
    "math.sincos",
    *(Operand("operand", FLOATS), FASTMATH, ATTRIBUTES, ":", TypeOf("operand")),
    result=None,
    results=lambda state: [state.types["operand"]] * 2,
    speculatable=True,
)
sincos.semantics(
    lambda context, operand: [_interpret_inexact_op(name, context, operand) for name in ("sin", "cos")]
)


@sincos.verifier
def _verify_sincos(op: Operation, operand: Type) -> None:
    verify_that(
        [result.type for result in op.results] == [operand] * 2,
        f"expected two results of type {operand}, got ({format_types(op.results)})",
    )
