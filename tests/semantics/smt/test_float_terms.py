"""Float terms simplify on construction. Each must still evaluate to Python's result, also in Z3."""

import math
import operator
import struct
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from term_checks import (
    EXACT_ENCODINGS,
    INT64_MAX,
    INT64_MIN,
    TIMEOUT_SECONDS,
    assert_z3_agrees,
    make_equalities,
    make_variable,
    substitute_values,
)

from foldcheck.semantics.smt import floats, integers
from foldcheck.semantics.smt.complex_numbers import make_complex, split_complex
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import TRUE, Abstraction, Symbol, make_ite
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.syntax.ir.attributes import ComplexType, FloatType

# Floats. A double has enough bits that rounding its result again yields the narrower format's result.

F16, F32, F64 = map(FloatType, ("f16", "f32", "f64"))
STRUCT_FORMATS = {F16: "<e", F32: "<f", F64: "<d"}
FLOAT_EDGES = [0.0, -0.0, 1.0, -1.0, 0.1, -2.5, 65504.0, 2.0**-24, 5e-324, 1e308, math.inf, -math.inf, math.nan]


def encode_float(value, type):
    try:
        return int.from_bytes(struct.pack(STRUCT_FORMATS[type], value), "little", signed=True)
    except OverflowError:
        return encode_float(math.copysign(math.inf, value), type)


def round_to_type(value, type):
    return struct.unpack(
        STRUCT_FORMATS[type], encode_float(value, type).to_bytes(type.width // 8, "little", signed=True)
    )[0]


def divide(x, y):
    return x / y if y else x * math.copysign(math.inf, y)


FLOAT_OPERATIONS = {
    "add": operator.add,
    "mul": operator.mul,
    "div": divide,
    "rem": lambda x, y: math.nan if y == 0 or math.isinf(x) else math.fmod(x, y),
}
FLOAT_TESTS = {
    "less": operator.lt,
    "equal": operator.eq,
    "same": lambda x, y: repr(x) == repr(y),
    "nan": math.isnan,
    "infinite": math.isinf,
    "zero": lambda x: x == 0,
    "negative": lambda x: repr(x).startswith("-"),
}
FORMS = ["variable", "constant", "negated", "negated twice", "widened and back"]
FLOAT_OPERANDS = st.tuples(
    st.sampled_from(FORMS), st.sampled_from(FLOAT_EDGES) | st.floats(width=16) | st.floats(width=32) | st.floats()
)


def make_operand(name, operand, type, bindings):
    """Return a term of the form in `operand`, and its value."""
    form, value = operand[0], round_to_type(operand[1], type)
    if form == "constant":
        return floats.make_float(value, type), value
    bits = make_variable(name, *integers.get_signed_range(type.width))
    bindings[bits] = encode_float(value, type)
    term = floats.make_from_bits(bits, type)
    if form == "negated":
        return floats.make_fp_neg(term), -value
    if form == "negated twice":
        return floats.make_fp_neg(floats.make_fp_neg(term)), value
    return term if form == "variable" else floats.make_to_fp(floats.make_to_fp(term, F64), type), value


def apply_operation(name, left, right, type):
    bindings = {}
    (x, p), (y, q) = make_operand("x", left, type, bindings), make_operand("y", right, type, bindings)
    return floats.make_arithmetic(name, x, y), round_to_type(FLOAT_OPERATIONS[name](p, q), type), bindings


def format_value(term, bindings):
    return repr(float(floats.get_float_value(substitute_values(term, bindings))))


@pytest.mark.parametrize("name", FLOAT_OPERATIONS)
@given(FLOAT_OPERANDS, FLOAT_OPERANDS, st.sampled_from(list(STRUCT_FORMATS)))
def test_float_arithmetic_agrees_with_python(name, left, right, type):
    with term_scope():
        term, value, bindings = apply_operation(name, left, right, type)
        assert format_value(term, bindings) == repr(value)


@pytest.mark.parametrize("name", FLOAT_OPERATIONS)
@pytest.mark.parametrize("forms", [("variable", "constant"), ("constant", "negated"), ("negated", "variable")])
def test_float_arithmetic_agrees_with_python_at_the_edges(name, forms):
    with term_scope():
        for x in FLOAT_EDGES:
            for y in FLOAT_EDGES:
                term, value, bindings = apply_operation(name, (forms[0], x), (forms[1], y), F32)
                assert format_value(term, bindings) == repr(value), (x, y)


@pytest.mark.parametrize("name", ["add", "mul", "div"])
@settings(max_examples=8)
@given(FLOAT_OPERANDS, FLOAT_OPERANDS)
@example(("variable", -0.0), ("constant", 0.0))
@example(("negated", math.inf), ("variable", math.inf))
@example(("variable", math.nan), ("constant", -1.0))
def test_float_arithmetic_agrees_with_z3(name, left, right):
    with term_scope():
        term, value, bindings = apply_operation(name, left, right, F16)
        assert_z3_agrees(bindings, floats.make_predicate("same", term, floats.make_float(value, F16)))


@pytest.mark.parametrize("encoding", SmtEncoding, ids=lambda encoding: encoding.name)
def test_rem_is_not_encoded_as_the_ieee_remainder(encoding):
    with term_scope():
        term, value, bindings = apply_operation("rem", ("variable", 5.0), ("variable", 3.0), F16)
        condition = floats.make_predicate("same", term, floats.make_float(value, F16))
        assert isinstance(
            solve_assertions([*make_equalities(bindings), condition], encoding, TIMEOUT_SECONDS), dict
        )


@pytest.mark.parametrize("name", FLOAT_TESTS)
@settings(max_examples=8)
@given(FLOAT_OPERANDS, FLOAT_OPERANDS)
@example(("variable", -0.0), ("constant", 0.0))
@example(("negated", math.nan), ("variable", math.nan))
@example(("variable", -math.inf), ("constant", math.nan))
def test_float_predicate_agrees_with_python_and_z3(name, left, right):
    with term_scope():
        bindings = {}
        x, y = make_operand("x", left, F32, bindings), make_operand("y", right, F32, bindings)
        for operands in [(x, y), (x, x)] if name in ("less", "equal", "same") else [(x,)]:
            terms, values = zip(*operands, strict=True)
            term = floats.make_predicate(name, *terms)
            condition = term if FLOAT_TESTS[name](*values) else ~term
            assert substitute_values(condition, bindings) is TRUE
            assert_z3_agrees(bindings, condition)


@pytest.mark.parametrize("value", [*FLOAT_EDGES, 255.9, -255.9, 256.0, 2049.0, 65520.0])
def test_narrowing_and_truncation_agree_with_python_and_z3(value):
    with term_scope():
        bindings = {}
        x, value = make_operand("x", ("variable", value), F32, bindings)
        round_trip = floats.make_to_fp(floats.make_to_fp(x, F16), F32)
        condition = floats.make_predicate("same", round_trip, floats.make_float(round_to_type(value, F16), F32))
        condition &= floats.make_truncate(x, 8).equals(math.trunc(value) if abs(value) < 256 else 256)
        assert substitute_values(condition, bindings) is TRUE
        assert_z3_agrees(bindings, condition)


@pytest.mark.parametrize("value", [0, -1, 2**24 + 1, 2**24 + 3, INT64_MIN, INT64_MAX])
def test_integers_round_to_floats_as_in_python_and_z3(value):
    with term_scope():
        x = make_variable("x")
        condition = floats.make_predicate(
            "same", floats.make_to_fp(x, F32), floats.make_float(round_to_type(float(value), F32), F32)
        )
        assert substitute_values(condition, {x: value}) is TRUE
        assert_z3_agrees({x: value}, condition)


@pytest.mark.parametrize("encoding", SmtEncoding, ids=lambda encoding: encoding.name)
def test_nan_keeps_its_bits_only_when_copied(encoding):
    with term_scope():
        bits = make_variable("x", *integers.get_signed_range(32))
        x = floats.make_from_bits(bits, F32)
        assert floats.make_to_bits(x) is bits
        changed = ~floats.make_to_bits(floats.make_arithmetic("mul", x, floats.make_float(1.0, F32))).equals(bits)
        assert isinstance(solve_assertions([bits.equals(0x7FC00001), changed], encoding, TIMEOUT_SECONDS), dict)
        if encoding in EXACT_ENCODINGS:
            assert (
                solve_assertions([bits.equals(0x3F800001), changed], encoding, TIMEOUT_SECONDS)
                is SolverStatus.UNSAT
            )


# Compound float expressions, in every format. A symbolic expression must evaluate to its constant-folded value.

FORMATS = [
    "f16",
    "bf16",
    "f32",
    "f80",
    "f8E5M2",
    "f8E4M3",
    "f8E4M3FN",
    "f8E5M2FNUZ",
    "f6E2M3FN",
    "f4E2M1FN",
    "f8E8M0FNU",
]


def make_round_trip(name):
    return lambda x, y: floats.make_to_fp(floats.make_to_fp(x, FloatType(name)), floats.get_float_type(x))


def make_selection(name, count):
    return lambda x, y: make_ite(
        floats.make_predicate(name, *(x, y)[:count]), x, floats.make_float(2.0, floats.get_float_type(x))
    )


FLOAT_BUILDERS = {
    **{name: partial(floats.make_arithmetic, name) for name in FLOAT_OPERATIONS},
    **{name: make_selection(name, 1 + (name in ("less", "equal", "same"))) for name in FLOAT_TESTS},
    **{f"through {name}": make_round_trip(name) for name in ("f16", "bf16", "f32", "f8E4M3FN")},
    "negate": lambda x, y: floats.make_fp_neg(x),
    "absolute": lambda x, y: floats.make_fp_abs(x),
    "sqrt": lambda x, y: floats.make_sqrt(x),
    "round": lambda x, y: floats.make_round_to_integral(x),
    "fma": lambda x, y: floats.make_fma(y, x, y),
}
FLOAT_LEAVES = ["x", "y", 0.0, -0.0, 1.0, -1.0, -3.0, math.inf, math.nan]
FLOAT_SUBEXPRESSIONS = [
    "x",
    "y",
    *((name, leaf, "y") for name in ("negate", "absolute", "less", "through f32") for leaf in "xy"),
]


def build_term(expression, leaves, type):
    if isinstance(expression, tuple):
        return FLOAT_BUILDERS[expression[0]](*(build_term(part, leaves, type) for part in expression[1:]))
    return leaves[expression] if isinstance(expression, str) else floats.make_float(expression, type)


def build_symbolic_and_folded(expression, type, x, y):
    constants = {"x": floats.make_float(x, type), "y": floats.make_float(y, type)}
    bits = {name: make_variable(name, *integers.get_signed_range(type.width)) for name in constants}
    bindings = {bits[name]: floats.make_to_bits(constants[name]).value for name in constants}
    variables = {name: floats.make_from_bits(bits[name], type) for name in constants}
    return build_term(expression, variables, type), build_term(expression, constants, type), bindings


@pytest.mark.parametrize("name", FLOAT_BUILDERS)
@settings(max_examples=60)
@given(
    st.sampled_from(FORMATS).map(FloatType),
    *[st.sampled_from(FLOAT_SUBEXPRESSIONS) | st.sampled_from(FLOAT_LEAVES)] * 2,
)
def test_simplified_float_expression_matches_constant_folding(name, type, left, right):
    with term_scope():
        for x, y in [(0.0, -0.0), (-0.0, 1.5), (-1.5, 0.4), (math.inf, -0.0), (math.nan, 3.0), (-6.0, 1e-7)]:
            term, folded, bindings = build_symbolic_and_folded((name, left, right), type, x, y)
            assert floats.make_predicate("same", substitute_values(term, bindings), folded) is TRUE, (x, y)


@pytest.mark.parametrize("name", [name for name in FLOAT_BUILDERS if name != "rem" and "FN" not in name])
@settings(max_examples=2)
@given(*[st.sampled_from(FLOAT_SUBEXPRESSIONS)] * 2, *[st.sampled_from(FLOAT_EDGES)] * 2)
def test_a_simplified_float_expression_agrees_with_z3(name, left, right, x, y):
    with term_scope():
        term, folded, bindings = build_symbolic_and_folded((name, left, right), F16, x, y)
        assert_z3_agrees(
            bindings, floats.make_predicate("same", term, folded), [SmtEncoding.ABSTRACT, SmtEncoding.MIXED]
        )


@given(st.floats(0, allow_infinity=False), st.floats(-1e9, 1e9), st.floats(-1e9, 1e9))
def test_roots_and_fused_products_round_once(x, y, z):
    with term_scope():
        p, q, r = (floats.make_float(value, F64) for value in (x, y, z))
        assert floats.get_float_value(floats.make_sqrt(p)) == math.sqrt(x)
        assert floats.get_float_value(floats.make_round_to_integral(q)) == round(y)
        assert floats.get_float_value(floats.make_fma(q, r, q)) == float(Fraction(y) * Fraction(z) + Fraction(y))


@pytest.mark.parametrize("name", ["add", "mul", "div"])
@given(st.floats(-9, 9, width=32), st.sampled_from(FLOAT_EDGES) | st.floats(-9, 9), st.floats(-1, 1), st.booleans())
def test_bounds_on_an_inexact_float_hold_of_each_value_within_them(name, middle, other, error, is_first):
    with term_scope():
        inexact, other_term = (
            Symbol("inexact", F32, abstracted_source=Abstraction("a test"))(),
            floats.make_float(other, F32),
        )
        real = floats.make_float(middle + error * max(abs(middle), 1) / 2**12, F32)
        bounded, exact = (
            floats.make_arithmetic(name, *(x, other_term)[:: 1 if is_first else -1])
            for x in (floats.attach_error_bounds(inexact, middle, abs(middle)), real)
        )
        assert bounded.op != "within" or bounded.data[0] <= floats.get_float_value(exact) <= bounded.data[1]
        for test in FLOAT_TESTS:
            others = [other_term] * (test in ("less", "equal", "same"))
            assert floats.make_predicate(test, bounded, *others) is not ~floats.make_predicate(test, exact, *others)


@given(*[st.sampled_from([0, -1, 2**31 - 1, -(2**31)]) | st.integers(-(2**31), 2**31 - 1)] * 2)
def test_complex_number_round_trips_the_bits_of_its_parts(real, imaginary):
    with term_scope():
        bindings = {
            make_variable("re", *integers.get_signed_range(32)): real,
            make_variable("im", *integers.get_signed_range(32)): imaginary,
        }
        packed = make_complex(*(floats.make_from_bits(bits, F32) for bits in bindings))
        for term in (packed, substitute_values(packed, bindings)):
            parts = split_complex(term, ComplexType(F32))
            assert [substitute_values(floats.make_to_bits(part), bindings).value for part in parts] == [
                real,
                imaginary,
            ]
