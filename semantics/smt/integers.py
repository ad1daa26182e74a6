"""Division, wrap-around, bit operations and constant tables, over exact integers."""

import math
import operator
from collections.abc import Callable, Sequence

from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.terms import (
    MAX_FLATTENED_ARGUMENT_COUNT,
    ONE,
    TERM_BUILDERS,
    ZERO,
    Term,
    by_id,
    get_factors,
    get_summands,
    make_bounded_int,
    make_int,
    make_ite,
    make_linear_combination,
    make_product,
)
from foldcheck.syntax.ir.attributes import INDEX, DenseElements, Type, get_bit_width

INDEX_MIN, INDEX_MAX = -(2**63), 2**63 - 1

_BITWISE_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


def get_signed_range(width: int) -> tuple[int, int]:
    return -(1 << width >> 1), max((1 << width >> 1) - 1, 0)


def get_index_max() -> int:
    """Return the largest run-time value of `index`. INDEX_MAX is that of an attribute, which always has 64 bits."""
    return get_signed_range(get_index_width())[1]


def get_runtime_width(type: Type) -> int:
    """Return the bit width of a run-time scalar of `type`."""
    return get_index_width() if type is INDEX else get_bit_width(type)


def get_required_width(*terms: Term) -> int:
    """Return the two's-complement bit width that represents every value of `terms`."""
    return 1 + max(max(term.upper_bound, ~term.lower_bound, 0).bit_length() for term in terms)


def is_in_signed_range(term: Term, width: int) -> Term:
    """Return the condition that `term` is a signed integer of `width` bits."""
    return term.between(*get_signed_range(width))


def make_min(left: Term, right: Term) -> Term:
    left, right = sorted((left, right), key=by_id)
    return make_ite(left >= right, right, left)


def make_max(left: Term, right: Term) -> Term:
    left, right = sorted((left, right), key=by_id)
    return make_ite(left >= right, left, right)


def make_abs(term: Term) -> Term:
    return make_ite(term >= 0, term, -term)


def make_floor_div(dividend: Term, divisor: Term) -> Term:
    """Return the quotient rounded down. Division by zero returns zero, so that every term has a value."""
    if divisor.value is not None:
        return _divide_by_constant(dividend, divisor.value)
    if (quotient := divide_exactly(dividend, divisor)) is not None:
        return make_ite(divisor.equals(0), ZERO, quotient)
    if divisor.lower_bound >= 0 and (factor := math.gcd(*(k for k, _ in get_summands(divisor)))) > 1:
        return make_floor_div(_divide_by_constant(dividend, factor), _divide_by_constant(divisor, factor))
    max_magnitude = max(dividend.upper_bound, -dividend.lower_bound)
    low, high = (
        (min(dividend.lower_bound, 0), max(dividend.upper_bound, 0))
        if divisor.lower_bound >= 0
        else (-max_magnitude, max_magnitude)
    )
    return make_bounded_int("div", None, (dividend, divisor), low, high)


def _divide_by_constant(dividend: Term, divisor: int) -> Term:
    if divisor <= 0:
        return _divide_by_constant(-dividend, -divisor) if divisor else ZERO
    parts = get_summands(dividend)
    quotient_part = make_linear_combination(
        (k // divisor, term) for k, term in parts if k % divisor == 0 or term is ONE
    )
    rest = dividend - quotient_part * divisor
    if rest.op == "div" and (inner := rest.args[1].value):
        return quotient_part + _divide_by_constant(rest.args[0], inner * divisor)
    return quotient_part + make_bounded_int(
        "div", None, (rest, make_int(divisor)), rest.lower_bound // divisor, rest.upper_bound // divisor
    )


def divide_exactly(dividend: Term, divisor: Term) -> Term | None:
    """Return the quotient if `divisor` is `dividend` or a monomial that divides each summand, else None."""
    if dividend is divisor:
        return ONE
    (scale, monomial), *others = get_summands(divisor)
    parts = []
    for coefficient, term in get_summands(dividend):
        remaining = list(get_factors(term))
        for atom in get_factors(monomial):
            if others or coefficient % scale or atom not in remaining:
                return None
            remaining.remove(atom)
        parts.append((coefficient // scale, make_product(remaining)))
    return make_linear_combination(parts)


def make_ceil_div(dividend: Term, divisor: Term) -> Term:
    if divisor.value is not None and divisor.value > 0:
        return make_floor_div(dividend + divisor - 1, divisor)
    return -make_floor_div(-dividend, divisor)


def make_truncating_div(dividend: Term, divisor: Term) -> Term:
    has_same_sign = make_ite(divisor >= 0, dividend >= 0, dividend <= 0)
    return make_ite(has_same_sign, make_floor_div(dividend, divisor), make_ceil_div(dividend, divisor))


def make_mod(dividend: Term, divisor: Term) -> Term:
    """Return the remainder of `make_floor_div`."""
    if divisor.value is not None and divisor.value > 0:
        return make_wrap(dividend, 0, divisor.value)
    return dividend - make_floor_div(dividend, divisor) * divisor


def wrap_signed(term: Term, width: int) -> Term:
    return make_wrap(term, -(1 << width >> 1), 1 << width)


def wrap_unsigned(term: Term, width: int) -> Term:
    return make_wrap(term, 0, 1 << width)


def make_wrap(term: Term, low: int, modulus: int) -> Term:
    """Return the integer in [`low`, `low + modulus`) that is congruent to `term`."""
    if (term.lower_bound - low) // modulus != (term.upper_bound - low) // modulus:
        if term.op == "choose" and term.args[1].op == term.args[2].op == "constant":
            return make_ite(term.args[0], *(make_wrap(arm, low, modulus) for arm in term.args[1:]))
        term = _simplify_modulo(term, modulus)
    period_index = (term.lower_bound - low) // modulus
    if period_index == (term.upper_bound - low) // modulus:
        return term - period_index * modulus if period_index else term
    return make_bounded_int("wrap", (low, modulus), (term,), low, low + modulus - 1)


def _simplify_modulo(term: Term, modulus: int) -> Term:
    """Return a polynomial congruent to `term`, without inner wraps and with the smallest coefficients."""

    def strip_wrap(atom: Term) -> Term:
        if atom.op != "wrap" or atom.data[1] % modulus:
            return atom
        inner = atom.args[0]
        is_small = (
            len(inner.args) <= MAX_FLATTENED_ARGUMENT_COUNT
            and get_required_width(inner) <= 8 * atom.data[1].bit_length()
        )
        return inner if is_small else atom

    expanded = make_linear_combination(
        (k, make_product(map(strip_wrap, get_factors(monomial)))) for k, monomial in get_summands(term)
    )
    half = (modulus - 1) // 2
    return make_linear_combination(
        ((k + half) % modulus - half, monomial) for k, monomial in get_summands(expanded)
    )


def make_bitwise(name: str, left: Term, right: Term) -> Term:
    """Return the operation `name` (and, or or xor) on two's-complement integers."""
    if left.value is not None and right.value is not None:
        return make_int(_BITWISE_OPERATORS[name](left.value, right.value))
    if left is right:
        return ZERO if name == "xor" else left
    width = get_required_width(left, right)
    if width == 1:
        a, b = left < 0, right < 0
        return make_ite({"and": a & b, "or": a | b, "xor": make_ite(a, ~b, b)}[name], -ONE, ZERO)
    for term, mask in ((left, right.value), (right, left.value)):
        if mask == 0:
            return ZERO if name == "and" else term
        if mask == -1:
            return {"and": term, "or": -ONE, "xor": -term - 1}[name]
        if name == "and" and mask and mask > 0 and mask & (mask + 1) == 0:
            return make_wrap(term, 0, mask + 1)
    low, high = get_signed_range(width)
    is_non_negative = (any if name == "and" else all)(term.lower_bound >= 0 for term in (left, right))
    return make_bounded_int(
        "bitwise", name, tuple(sorted((left, right), key=by_id)), 0 if is_non_negative else low, high
    )


def make_shl(term: Term, amount: Term, width: int) -> Term:
    """Return `term << amount`, wrapped to `width` bits. `amount` must be non-negative."""
    if amount.value is not None:
        return wrap_signed(term * (1 << min(amount.value, width)), width)
    return ZERO if term is ZERO else make_bounded_int("shift_left", width, (term, amount), *get_signed_range(width))


def make_ashr(term: Term, amount: Term) -> Term:
    """Return `term >> amount`, rounded down. `amount` must be non-negative."""
    if amount.value is not None:
        return _divide_by_constant(term, 1 << min(amount.value, get_required_width(term)))
    return make_bounded_int(
        "shift_right",
        None,
        (term, amount),
        min(term.lower_bound, 0),
        max(term.upper_bound, -1 if term.upper_bound < 0 else 0),
    )


def make_table_lookup(constants: DenseElements, offset: Term) -> Term:
    """Return the element of `constants` at `offset`, which is clamped to the valid range."""
    if constants.stored_count <= 1 or offset.value is not None:
        return make_int(
            constants.get_element(min(max(offset.lower_bound, 0), constants.stored_count - 1))
            if constants.stored_count
            else 0
        )
    return make_bounded_int("table", constants, (offset,), *get_signed_range(get_bit_width(constants.type.element)))


def make_select_tree(offset: Term, options: Sequence[Term], start: int = 0) -> Term:
    """Return `options[offset - start]` as a balanced ite tree. The index is clamped to the valid range."""
    if offset.value is not None or len(options) == 1:
        return options[min(max(offset.lower_bound - start, 0), len(options) - 1)]
    half = len(options) // 2
    return make_ite(
        offset >= start + half,
        make_select_tree(offset, options[half:], start + half),
        make_select_tree(offset, options[:half], start),
    )


TERM_BUILDERS.update(
    div=lambda _, dividend, divisor: make_floor_div(dividend, divisor),
    wrap=lambda data, term: make_wrap(term, *data),
    bitwise=make_bitwise,
    shift_left=lambda width, term, amount: make_shl(term, amount, width),
    shift_right=lambda _, term, amount: make_ashr(term, amount),
    table=make_table_lookup,
)
