"""Floating-point terms.

Two floats are the same if they are the same number with the same sign, or both NaN. A float that was only copied,
or had its sign set, keeps its bits. The result of arithmetic may be any NaN, so its NaN bits are unspecified. An
inexact result on constants has known bounds, which decide some predicates.
"""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial

from foldcheck.semantics.smt.integers import get_signed_range, wrap_signed
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    TERM_BUILDERS,
    TRUE,
    ZERO,
    Abstraction,
    Symbol,
    Term,
    by_id,
    intern_term,
    list_subterms,
    make_and,
    make_bool,
    make_bounded_int,
    make_int,
    make_ite,
    make_or,
)
from foldcheck.syntax.ir.attributes import FloatType, wrap_to_signed
from foldcheck.syntax.ir.float_formats import NEAREST_EVEN, FloatValue

# The solver lacks these formats. f32 represents their values, and is wide enough that double rounding is exact.
_SMALL_STYLES = ("fn", "fnuz", "finite")
_F32 = FloatType("f32")

_PREDICATES: dict[str, Callable[..., bool]] = {
    "less": operator.lt,
    "equal": operator.eq,
    "same": lambda a, b: (a != a and b != b) or (a == b and _get_sign(a) == _get_sign(b)),
    "nan": lambda a: a != a,
    "infinite": lambda a: abs(a) == math.inf,
    "zero": lambda a: a == 0,
    "negative": lambda a: a == a and _get_sign(a) < 0,
}


def get_float_type(term: Term) -> FloatType:
    assert isinstance(term.sort, FloatType)
    return term.sort


def make_from_bits(bits: Term, type: FloatType) -> Term:
    if bits.op == "bits" and bits.args[0].sort is type:
        return bits.args[0]
    return intern_term("float", type, (bits,), type)


def make_to_bits(term: Term) -> Term:
    if term.op == "float":
        return term.args[0]
    if term.op == "with_bits":
        return _replace_sign_bit(term.args[1], term.args[2], get_float_type(term).width)
    if term.op == "choose" and {term.args[1].op, term.args[2].op} <= {"float", "with_bits"}:
        return make_ite(term.args[0], make_to_bits(term.args[1]), make_to_bits(term.args[2]))
    return _make_bits_term(term)


def make_stored_bits(term: Term) -> Term:
    """Return the bits of `term` in a form from which `make_from_bits` recovers a change of sign."""
    return _make_bits_term(term) if term.op == "with_bits" else make_to_bits(term)


def _make_bits_term(term: Term) -> Term:
    return make_bounded_int("bits", None, (term,), *get_signed_range(get_float_type(term).width))


def make_float(value: FloatValue, type: FloatType, mode: str = NEAREST_EVEN) -> Term:
    return make_from_bits(make_int(wrap_to_signed(type.format.encode(value, mode), type.width)), type)


def get_float_value(term: Term) -> FloatValue | None:
    """Return the value of `term`, or None if it is not a constant."""
    if term.op == "nan":
        return math.nan
    bits = term.args[0].value if term.op == "float" else None
    return None if bits is None else _decode_bits(get_float_type(term), bits)


@lru_cache(4096)
def _decode_bits(type: FloatType, bits: int) -> FloatValue:
    return type.format.decode(bits)


def _make_folded_result(value: FloatValue, type: FloatType, origin: object, mode: str = NEAREST_EVEN) -> Term:
    """Return `value` rounded to `type`. `origin` identifies the unspecified bits of a NaN."""
    style = type.format.style
    if (style == "finite" and not -math.inf < value < math.inf) or (style == "scale" and value <= 0):
        # MLIR does not specify the result for these values, and its folds and lowerings differ.
        return Symbol(
            ("lacking", type, str(value)),
            type,
            abstracted_source=Abstraction(f"a value that {type} cannot represent"),
        )()
    rounded = make_float(value, type, mode)
    return (
        intern_term("nan", (type, origin), (), type)
        if isinstance(result := get_float_value(rounded), float) and math.isnan(result)
        else rounded
    )


def forget_nan_bits(term: Term) -> Term:
    """Return `term` with unspecified bits where it is a NaN."""
    if (value := get_float_value(term)) is not None:
        return _make_folded_result(value, get_float_type(term), term)
    return intern_term("recomputed", None, (strip_nan_wrappers(term),), term.sort)


def strip_nan_wrappers(term: Term) -> Term:
    """Return the same float as `term`, for a use that does not depend on the bits of a NaN."""
    return term.args[0] if term.op in ("recomputed", "with_bits") else term


def _map_arms(term: Term, map_arm: Callable[[Term], Term]) -> Term:
    """Return the nested selections of `term`, with `map_arm` applied to each arm that is no selection."""
    results: dict[Term, Term] = {}
    pending = [term]
    while pending:
        current = pending[-1]
        arms = current.args[1:] if current.op == "choose" else current.args if current.op == "barrier" else ()
        if missing := [arm for arm in arms if arm not in results]:
            pending += missing
        elif current.op == "choose":
            results[pending.pop()] = make_ite(current.args[0], *(results[arm] for arm in arms))
        else:
            results[pending.pop()] = results[arms[0]] if arms else map_arm(current)
    return results[term]


def has_fixed_bits(term: Term) -> Term:
    """Return the condition that `term` was only copied or had its sign set, so that even a NaN keeps its bits."""
    return _map_arms(
        term, lambda arm: _are_bits_fixed(arm.args[1]) if arm.op == "with_bits" else make_bool(arm.op == "float")
    )


def _are_bits_fixed(bits: Term) -> Term:
    return _map_arms(bits, lambda arm: has_fixed_bits(arm.args[0]) if arm.op == "bits" else TRUE)


def _has_fixed_sign(arm: Term) -> Term:
    """Return TRUE if the sign of `arm` was set, and not from that of a computed NaN."""
    return make_bool(arm.op == "with_bits" and all(term.op != "bits" for term in list_subterms([arm.args[2]])))


def _get_sign_bit(arm: Term) -> Term:
    return arm.args[2] if arm.op == "with_bits" else make_to_bits(arm) < 0


def get_fixed_nan_bits(term: Term) -> Term:
    """Return the bits of `term` where it is a NaN with fixed bits, and zero elsewhere."""
    if (is_fixed := has_fixed_bits(term)) is FALSE:
        return ZERO
    bits = _map_arms(term, lambda arm: ZERO if has_fixed_bits(arm) is FALSE else make_to_bits(arm))
    return make_ite(is_fixed & make_predicate("nan", term), bits, ZERO)


def _replace_sign_bit(bits: Term, is_negative: Term, width: int) -> Term:
    magnitude = make_ite(bits < 0, bits + (1 << width - 1), bits)
    return wrap_signed(make_ite(is_negative, magnitude - (1 << width - 1), magnitude), width)


def _make_with_bits(value: Term, bits: Term, is_negative: Term) -> Term:
    """Return `value`, which has the sign `is_negative` and otherwise these `bits`."""
    type = get_float_type(value)
    if is_negative is (bits < 0):
        convert = partial(make_from_bits, type=type)
        return convert(bits) if _are_bits_fixed(bits) is TRUE else _map_arms(bits, convert)
    if bits.op == "bits" and get_float_value(value) is not None:
        return value
    if bits.value is not None and is_negative in (TRUE, FALSE):
        return make_from_bits(_replace_sign_bit(bits, is_negative, type.width), type)
    return intern_term("with_bits", None, (strip_nan_wrappers(value), bits, is_negative), type)


def set_sign_bit(operand: Term, value: Term, get_sign: Callable[[Term], Term]) -> Term:
    """Return `value`, which is `operand` with another sign, with the payload of a NaN kept as IEEE 754 requires.

    `get_sign` maps the sign bit of `operand` to that of the result.
    """
    type = get_float_type(operand)
    if type.format.style != "ieee":
        return value
    if operand.op == "with_bits":
        return _make_with_bits(value, operand.args[1], get_sign(operand.args[2]))
    if has_fixed_bits(operand) is FALSE and get_sign(TRUE) is not get_sign(FALSE):
        return value
    bits = _map_arms(operand, make_to_bits)
    return _make_with_bits(value, bits, get_sign(bits < 0))


def flip_sign_bit(operand: Term) -> Term:
    return set_sign_bit(operand, make_fp_neg(operand), Term.__invert__)


def is_refined_by(before: Term, after: Term) -> Term:
    """Return the condition that two floats are the same, and that a NaN keeps its fixed bits or fixed sign."""
    is_same = make_predicate("same", before, after)
    if before is after:
        return is_same
    if before.op == after.op == "float" and get_float_type(before).format.style == "ieee":
        return before.args[0].equals(after.args[0])
    requirements = []
    if (is_fixed := has_fixed_bits(before)) is not FALSE:
        old_bits = _map_arms(before, lambda arm: ZERO if has_fixed_bits(arm) is FALSE else make_to_bits(arm))
        requirements.append(is_fixed.implies(old_bits.equals(_map_arms(after, make_to_bits))))
    if is_fixed is not TRUE and (is_sign_fixed := _map_arms(before, _has_fixed_sign)) is not FALSE:
        old_sign, new_sign = (_map_arms(term, _get_sign_bit) for term in (before, after))
        requirements.append(is_sign_fixed.implies(make_ite(old_sign, new_sign, ~new_sign)))
    if (is_recomputed := _map_arms(after, lambda arm: make_bool(arm.op == "recomputed"))) is not FALSE:
        # A symbol may be a value that a loop only copies.
        requirements.append(~(is_recomputed & _map_arms(before, lambda arm: make_bool(arm.op == "symbol"))))
    return is_same & make_predicate("nan", before).implies(make_and(requirements)) if requirements else is_same


def make_predicate(name: str, *operands: Term, depth: int = 6) -> Term:
    """Return the predicate `name`: less, equal or same of two floats, or nan, infinite, zero or negative of one."""
    operands = tuple(map(strip_nan_wrappers, operands))
    values = [get_float_value(operand) for operand in operands]
    if None not in values:
        return make_bool(_PREDICATES[name](*values))
    if (bounds := _get_all_bounds(operands)) and (outcome := _decide_from_bounds(name, *bounds)) is not None:
        return make_bool(outcome)
    if (
        depth
        and name != "same"
        and values.count(None) == 1
        and (selection := operands[values.index(None)]).op == "choose"
    ):
        # Distributing over the arms folds the constant ones, such as a padding value.
        arms = (
            make_predicate(name, *(arm if x is selection else x for x in operands), depth=depth - 1)
            for arm in selection.args[1:]
        )
        return make_ite(selection.args[0], *arms)
    if values.count(None) == 1 and (bitcast := operands[values.index(None)]).op == "float":
        # Sparse encodings test these on every element, and on the bits they need no float theory.
        bits, type, other = (
            bitcast.args[0],
            get_float_type(bitcast),
            next((v for v in values if v is not None), 0.0),
        )
        if name in ("zero", "equal") and type.format.style == "ieee" and other == other:
            patterns = (other,) if other else (0.0, -0.0)
            return make_or(bits.equals(make_float(pattern, type).args[0]) for pattern in patterns)
    if name in ("less", "equal") and any(value != value for value in values):
        return FALSE
    if len(operands) == 2 and operands[0] is operands[1]:
        return {"less": FALSE, "equal": ~make_predicate("nan", operands[0]), "same": TRUE}[name]
    if name != "same" and get_float_type(operands[0]).format.style in _SMALL_STYLES:
        return make_predicate(name, *(make_to_fp(operand, _F32) for operand in operands))
    if name in ("equal", "same"):
        operands = tuple(sorted(operands, key=by_id))
    return intern_term("float_test", name, operands, BOOL)


def make_fp_neg(term: Term) -> Term:
    term = strip_nan_wrappers(term)
    if (value := get_float_value(term)) is not None:
        return _make_folded_result(-value, get_float_type(term), ("negate", term))
    if term.op == "negate" and get_float_type(term).format.style != "scale":
        return forget_nan_bits(term.args[0])
    return _propagate_bounds(intern_term("negate", None, (term,), term.sort), operator.neg)


def make_fp_abs(term: Term) -> Term:
    term = strip_nan_wrappers(term)
    if term.op == "negate" and get_float_type(term).format.style == "ieee":
        return make_fp_abs(term.args[0])
    if _get_abs_operand(term) is not None:
        return forget_nan_bits(term)
    return forget_nan_bits(make_ite(make_predicate("negative", term), make_fp_neg(term), term))


def _get_abs_operand(term: Term) -> Term | None:
    """Return `x` if `term` is the absolute value of `x`, and None otherwise."""
    if term.op != "choose":
        return None
    condition, negated, inner = term.args
    is_absolute = condition.op == "float_test" and condition.data == "negative" and condition.args == (inner,)
    return inner if is_absolute and negated.op == "negate" and negated.args == (inner,) else None


def make_arithmetic(name: str, left: Term, right: Term) -> Term:
    """Return the operation `name` (add, mul, div or rem), rounded to nearest even."""
    left, right, type = strip_nan_wrappers(left), strip_nan_wrappers(right), get_float_type(left)
    if name in ("add", "mul"):
        left, right = sorted((left, right), key=lambda term: (get_float_value(term) is not None, term.id))
    a, b = get_float_value(left), get_float_value(right)
    if a is not None and b is not None:
        return _make_folded_result(compute_exact_result(name, a, b), type, (name, left, right))
    # Z3 also has no arithmetic on f8E5M2, whose exponent is longer than its significand.
    if type.format.style in _SMALL_STYLES or type.name == "f8E5M2":
        return make_to_fp(make_arithmetic(name, make_to_fp(left, _F32), make_to_fp(right, _F32)), type)
    if type.format.style in ("ieee", "x87"):
        if a != a or b != b:
            return _make_folded_result(math.nan, type, (name, left, right))
        if name != "rem" and right is make_float(-0.0 if name == "add" else 1.0, type):
            return forget_nan_bits(left)
        if name in ("mul", "div") and left.op == "negate":
            return make_fp_neg(make_arithmetic(name, left.args[0], right))
        if name in ("mul", "div") and (right.op == "negate" or (b is not None and b < 0)):
            return make_fp_neg(make_arithmetic(name, left, make_fp_neg(right)))
        if (
            name in ("mul", "div")
            and (x := _get_abs_operand(left)) is not None
            and (y := _get_abs_operand(right)) is not None
        ):
            return make_fp_abs(make_arithmetic(name, x, y))
    result = intern_term("arithmetic", name, (left, right), type)
    if name == "rem" or (name == "div" and right.op == "within" and make_predicate("zero", right) is not FALSE):
        return result
    return _propagate_bounds(result, partial(compute_exact_result, name))


def make_sqrt(term: Term) -> Term:
    return _make_correctly_rounded("sqrt", _compute_exact_sqrt, term)


def make_fma(x: Term, y: Term, z: Term) -> Term:
    factors = sorted((strip_nan_wrappers(x), strip_nan_wrappers(y)), key=by_id)
    return _make_correctly_rounded(
        "fma", lambda a, b, c: compute_exact_result("add", compute_exact_result("mul", a, b), c), *factors, z
    )


def make_round_to_integral(term: Term) -> Term:
    """Return `term` rounded to an integral value, with ties to even."""
    return _make_correctly_rounded(
        "roundToIntegral",
        lambda a: Fraction(round(a)) or 0.0 * _get_sign(a) if isinstance(a, Fraction) else a,
        term,
    )


def _make_correctly_rounded(name: str, exact: Callable[..., FloatValue], *operands: Term) -> Term:
    """Return the SMT-LIB operation `name`. On constants, it is the result of `exact`, rounded once."""
    operands, type = tuple(map(strip_nan_wrappers, operands)), get_float_type(operands[0])
    values = [get_float_value(operand) for operand in operands]
    if None in values:
        return intern_term("arithmetic", name, operands, type)
    return _make_folded_result(exact(*values), type, (name, *operands))


def _compute_exact_sqrt(a: FloatValue) -> FloatValue:
    """Return the square root of `a`, or an approximation that rounds identically in every format."""
    if a < 0 or not isinstance(a, Fraction):
        return math.nan if a < 0 else a
    square = a.numerator * a.denominator << 512
    root = math.isqrt(square)
    return Fraction(2 * root + (root * root != square), a.denominator << 257)


def compute_exact_result(name: str, a: FloatValue, b: FloatValue) -> FloatValue:
    """Return the result of the operation `name` before rounding."""
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        if name == "rem":
            return a - math.trunc(a / b) * b or math.copysign(0.0, _get_sign(a))
        return (a + b or 0.0) if name == "add" else a * b if name == "mul" else a / b
    if name == "add" and 0 in (a, b) and a != b:
        return a or b
    if name == "rem":
        return a if -math.inf < a < math.inf and b == b != 0 else math.nan
    # A zero, an infinity or a NaN is an operand, so only the sign of a finite nonzero operand matters.
    x, y = (_get_sign(value) if isinstance(value, Fraction) else value for value in (a, b))
    if name == "div":
        return x * math.copysign(math.inf, y) if y == 0 else x / y
    return x + y if name == "add" else x * y


def _get_sign(value: FloatValue) -> float:
    return math.copysign(1, value) if isinstance(value, float) else 1.0 if value > 0 else -1.0


def make_to_fp(term: Term, type: FloatType, mode: str = NEAREST_EVEN) -> Term:
    """Return `term`, a float or an exact integer, rounded to `type`."""
    term = strip_nan_wrappers(term)
    value = get_float_value(term) if term.value is None else Fraction(term.value) or 0.0
    if value is not None:
        return _make_folded_result(value, type, ("convert", term), mode)
    if term.op == "convert" and _can_represent_all(get_float_type(term), term.args[0].sort):
        term = term.args[0]
    if term.sort is type:
        return forget_nan_bits(term)
    return _propagate_bounds(intern_term("convert", (type, mode), (term,), type), lambda value: value)


def is_representable_in(term: Term, type: FloatType) -> bool:
    """Return True if `type` represents every value of `term`, a float or an integer."""
    value = get_float_value(term) if term.value is None else Fraction(term.value)
    if value is not None:
        return get_float_value(make_float(value, type)) == value or (value != value and type.format.style == "ieee")
    if isinstance(term.sort, FloatType):
        return term.sort is type or _can_represent_all(type, term.sort)
    return type.format.style == "ieee" and max(-term.lower_bound, term.upper_bound) <= 1 << min(type.format[1:3])


def _can_represent_all(wide: FloatType, narrow: object) -> bool:
    if isinstance(narrow, FloatType) and narrow.format.style in _SMALL_STYLES:
        return wide.format.style == "ieee" and wide.width >= 16
    if not isinstance(narrow, FloatType) or {wide.format.style, narrow.format.style} != {"ieee"}:
        return False
    return all(w >= n for w, n in zip(wide.format[:2], narrow.format[:2], strict=True))


def make_truncate(term: Term, width: int) -> Term:
    """Return the integer part of `term` if its magnitude is below 2^width, and 2^width otherwise."""
    term, limit = strip_nan_wrappers(term), 1 << width
    if (value := get_float_value(term)) is not None:
        return make_int(math.trunc(value) if -limit < value < limit else limit)
    return make_bounded_int("truncate", width, (term,), -limit, limit)


# Bounds

Bounds = tuple[FloatValue, FloatValue]


def _attach_bounds(term: Term, low: FloatValue, high: FloatValue) -> Term:
    """Return `term` annotated with the bounds `low` and `high`, rounded outward."""
    type = get_float_type(term)
    bounds = (get_float_value(make_float(low, type, "downward")), get_float_value(make_float(high, type, "upward")))
    is_finite = all(end is not None and -math.inf < end < math.inf for end in bounds)
    return intern_term("within", bounds, (term,), type) if is_finite and type.format.style == "ieee" else term


def attach_error_bounds(term: Term, value: float, magnitude: float) -> Term:
    """Return `term` with bounds around `value`: half of its digits are correct, relative to `max(magnitude, 1)`."""
    tolerance = Fraction(max(magnitude, 1)) / (1 << min(get_float_type(term).format.fraction_bits, 52) // 2)
    return _attach_bounds(term, Fraction(value) - tolerance, Fraction(value) + tolerance)


def _get_all_bounds(terms: Sequence[Term]) -> list[Bounds] | None:
    """Return the bounds of each term if at least one has bounds and the others are constants, else None."""
    if not any(term.op == "within" for term in terms):
        return None
    bounds = [term.data if term.op == "within" else (get_float_value(term),) * 2 for term in terms]
    valid_bounds = [(low, high) for low, high in bounds if low is not None and high is not None]
    return valid_bounds if len(valid_bounds) == len(terms) else None


def _propagate_bounds(result: Term, exact: Callable[..., FloatValue]) -> Term:
    """Return `result` with the bounds implied by those of its operands. `exact` must be monotonic in each."""
    if not (bounds := _get_all_bounds(result.args)):
        return result
    corners = [exact(*corner) for corner in itertools.product(*bounds)]
    return (
        _attach_bounds(result, min(corners), max(corners))
        if all(corner_value == corner_value for corner_value in corners)
        else result
    )


def _decide_from_bounds(name: str, first: Bounds, second: Bounds = (0.0, 0.0)) -> bool | None:
    """Return the value of the predicate `name` within these bounds, or None if they do not decide it."""
    (low, high), (other_low, other_high) = first, second
    if name in ("nan", "infinite") or low != low or other_low != other_low:
        return False
    if high < other_low or low > other_high:
        return name in ("less", "negative") and high < other_low
    return None


_OTHER_ARITHMETIC: dict[str, Callable[..., Term]] = {
    "sqrt": make_sqrt,
    "fma": make_fma,
    "roundToIntegral": make_round_to_integral,
}

TERM_BUILDERS.update(
    float=lambda type, bits: make_from_bits(bits, type),
    bits=lambda _, term: make_to_bits(term),
    recomputed=lambda _, term: forget_nan_bits(term),
    with_bits=lambda _, *args: _make_with_bits(*args),
    float_test=make_predicate,
    negate=lambda _, term: make_fp_neg(term),
    arithmetic=lambda name, *terms: _OTHER_ARITHMETIC.get(name, partial(make_arithmetic, name))(*terms),
    within=lambda bounds, term: _attach_bounds(term, *bounds),
    convert=lambda data, term: make_to_fp(term, *data),
    truncate=lambda width, term: make_truncate(term, width),
)
