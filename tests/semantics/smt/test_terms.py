"""Terms simplify on construction. Each must still evaluate to Python's result, also in Z3."""

import math
import operator
from fractions import Fraction
from itertools import pairwise, product

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from term_checks import (
    INT64_MAX,
    INT64_MIN,
    TIMEOUT_SECONDS,
    assert_z3_agrees,
    make_equalities,
    make_variable,
    substitute_values,
)

from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt import terms as term_layer
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.range_simplifier import simplify_with_ranges
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import FALSE, TRUE, make_int, make_ite
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.semantics.values import Index
from foldcheck.syntax.ir.attributes import DenseElements, IntegerType, TensorType

# Integers. An expression is a number, a variable's position, or an operation's name with operands.


def floor_divide(x, y):
    return x // y if y else 0


def wrap_to_signed(x, bits):
    return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def make_comparison_pair(relation):
    return lambda x, y: make_ite(
        relation(x, y), make_int(3), make_int(-2)
    ), lambda x, y: 3 if relation(x, y) else -2


OPERATIONS = {
    "add": (operator.add, operator.add),
    "sub": (operator.sub, operator.sub),
    "mul": (operator.mul, operator.mul),
    "neg": (lambda x, y: -x, lambda x, y: -x),
    "lt": make_comparison_pair(operator.lt),
    "le": make_comparison_pair(operator.le),
    "gt": make_comparison_pair(operator.gt),
    "ge": make_comparison_pair(operator.ge),
    "eq": (lambda x, y: make_ite(x.equals(y), x, y + 1), lambda x, y: x if x == y else y + 1),
    "logic": (
        lambda x, y: make_ite(((x >= 0) & (y < 3)).implies(x.equals(y) | ~(x >= 0)), x, y),
        lambda x, y: y if x >= 0 and y < 3 and x != y else x,
    ),
    "fits": (
        lambda x, y: make_ite(integers.is_in_signed_range(x, 8), x, y),
        lambda x, y: x if -128 <= x < 128 else y,
    ),
    "min": (integers.make_min, min),
    "max": (integers.make_max, max),
    "abs": (lambda x, y: integers.make_abs(x), lambda x, y: abs(x)),
    "floor_div": (integers.make_floor_div, floor_divide),
    "ceil_div": (integers.make_ceil_div, lambda x, y: -floor_divide(-x, y)),
    "truncating_div": (integers.make_truncating_div, lambda x, y: math.trunc(Fraction(x, y)) if y else 0),
    "modulo": (integers.make_mod, lambda x, y: x % y if y else x),
    "wrap": (lambda x, y: integers.make_wrap(x, -2, 6), lambda x, y: (x + 2) % 6 - 2),
    "i1": (lambda x, y: integers.wrap_signed(x, 1), lambda x, y: -(x % 2)),
    "i8": (lambda x, y: integers.wrap_signed(x, 8), lambda x, y: wrap_to_signed(x, 8)),
    "u8": (lambda x, y: integers.wrap_unsigned(x, 8), lambda x, y: x % 256),
    "i64": (lambda x, y: integers.wrap_signed(x + y, 64), lambda x, y: wrap_to_signed(x + y, 64)),
    "u64": (lambda x, y: integers.wrap_unsigned(x, 64), lambda x, y: x % 2**64),
    "and": (lambda x, y: integers.make_bitwise("and", x, y), operator.and_),
    "or": (lambda x, y: integers.make_bitwise("or", x, y), operator.or_),
    "xor": (lambda x, y: integers.make_bitwise("xor", x, y), operator.xor),
    "shl8": (
        lambda x, y: integers.make_shl(x, integers.wrap_unsigned(y, 4), 8),
        lambda x, y: wrap_to_signed(x << y % 16, 8),
    ),
    "shl64": (
        lambda x, y: integers.make_shl(x, integers.wrap_unsigned(y, 7), 64),
        lambda x, y: wrap_to_signed(x << y % 128, 64),
    ),
    "shr": (lambda x, y: integers.make_ashr(x, integers.wrap_unsigned(y, 7)), lambda x, y: x >> y % 128),
    "select": (lambda x, y: integers.make_select_tree(x, [y, x, -y]), lambda x, y: [y, x, -y][min(max(x, 0), 2)]),
}
RANGES = [(INT64_MIN, INT64_MAX), (0, INT64_MAX), (0, 2**64 - 1), (-128, 127), (-1, 0), (0, 5), (1, 9), (-9, -2)]
EDGES = [0, 1, -1, 2, -2, 3, 4, 7, -8, 63, 64, 127, -128, 255, 256, INT64_MAX, INT64_MIN, 2**64]


@st.composite
def draw_input(draw):
    """Draw a variable's bounds and its value."""
    low, high = draw(st.sampled_from(RANGES))
    edges = [low, high, *(edge for edge in EDGES if low < edge < high)]
    return low, high, draw(st.sampled_from(edges) | st.integers(low, high))


def make_application_strategy(operands):
    return st.tuples(st.sampled_from(list(OPERATIONS)), operands, operands)


VARIABLES = st.sampled_from("xy")
LEAVES = VARIABLES | st.sampled_from(EDGES)
SHALLOW = LEAVES | make_application_strategy(LEAVES)


def build_expression(expression, variables, values):
    """Return the term and its value. Assert that each subexpression's value is within the bounds of its term."""
    if isinstance(expression, int):
        return make_int(expression), expression
    if isinstance(expression, str):
        return variables[expression], values[expression]
    terms, numbers = zip(*(build_expression(operand, variables, values) for operand in expression[1:]), strict=True)
    on_terms, on_numbers = OPERATIONS[expression[0]]
    term, number = on_terms(*terms), on_numbers(*numbers)
    assert term.lower_bound <= number <= term.upper_bound, expression
    return term, number


def build_with_bindings(expression, x, y):
    variables = {"x": make_variable("x", *x[:2]), "y": make_variable("y", *y[:2])}
    bindings = {variables["x"]: x[2], variables["y"]: y[2]}
    return *build_expression(expression, variables, {"x": x[2], "y": y[2]}), bindings


@pytest.mark.parametrize("name", OPERATIONS)
@settings(max_examples=50)
@given(SHALLOW, SHALLOW, draw_input(), draw_input())
def test_an_integer_operation_agrees_with_python(name, left, right, x, y):
    with term_scope():
        term, number, bindings = build_with_bindings((name, left, right), x, y)
        assert substitute_values(term, bindings).value == number


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_integer_operation_agrees_with_python_at_the_edges(name):
    points = [(INT64_MIN, INT64_MAX, value) for value in (0, -1, 5, INT64_MIN, INT64_MAX)] + [
        (-1, 0, -1),
        (-1, 0, 0),
        (0, 5, 5),
    ]
    with term_scope():
        for x in points:
            for right, y in [("x", x), *(("y", y) for y in points), *((edge, x) for edge in EDGES)]:
                for expression in ((name, "x", right), (name, right, "x")):
                    term, number, bindings = build_with_bindings(expression, x, y)
                    assert substitute_values(term, bindings).value == number, (expression, x, y)


@pytest.mark.parametrize("name", OPERATIONS)
@settings(max_examples=5)
@given(VARIABLES | make_application_strategy(LEAVES), LEAVES, draw_input(), draw_input())
@example("x", "y", (INT64_MIN, INT64_MAX, INT64_MIN), (INT64_MIN, INT64_MAX, -1))
@example("x", "y", (-128, 127, -7), (-128, 127, 0))
@example("x", "y", (-128, 127, -7), (-128, 127, 2))
def test_an_integer_operation_agrees_with_z3(name, left, right, x, y):
    with term_scope():
        term, number, bindings = build_with_bindings((name, left, right), x, y)
        assert_z3_agrees(bindings, term.equals(number))


@given(st.lists(st.integers(-12, 12), min_size=4, max_size=4), st.integers(-6, 6), draw_input(), draw_input())
def test_polynomials_divide_and_compare_as_numbers_do(coefficients, k, x, y):
    p, q, r, s = coefficients
    polynomial = ("add", ("mul", "x", ("add", ("mul", "y", p), q)), ("add", ("mul", "y", r), s))
    expressions = [(name, polynomial, k) for name in ("floor_div", "ceil_div", "modulo", "ge", "lt", "eq")]
    expressions += [
        ("floor_div", ("floor_div", polynomial, k), s),
        ("modulo", ("modulo", polynomial, k * s), k),
        ("floor_div", ("mul", polynomial, "y"), ("mul", "y", k)),
        ("i8", ("mul", ("i64", polynomial, k), ("u8", "x", 0)), 0),
    ]
    with term_scope():
        for expression in expressions:
            term, number, bindings = build_with_bindings(expression, x, y)
            assert substitute_values(term, bindings).value == number, expression


def test_equal_polynomials_are_one_object():
    with term_scope():
        x, y = make_variable("x"), make_variable("y")
        assert (x + y) * (x - y) is x * x - y * y
        assert x + y - x is y
        assert (x * 2 + 1).equals(y * 4) is FALSE
        assert (x * 2 >= 3) is (x > 1)
        assert integers.make_floor_div(x * 6 + 2, make_int(3)) is x * 2
        assert integers.wrap_signed(integers.wrap_signed(x + y, 64) - y, 64) is x
        assert ((x < y) | (x >= y)) is TRUE


def test_terms_past_the_expansion_limits_keep_their_value():
    with term_scope():
        bindings = {
            make_variable(k, -3, 3): k % 5 - 2 or 3 for k in range(term_layer.MAX_FLATTENED_ARGUMENT_COUNT + 8)
        }
        total, values = term_layer.make_sum(bindings), list(bindings.values())
        assert substitute_values(total * (total + 1), bindings).value == sum(values) * (sum(values) + 1)
        assert substitute_values(term_layer.make_product(bindings), bindings).value == math.prod(values)
        conjunction = term_layer.make_and(make_equalities(bindings))
        assert substitute_values(conjunction & (total > 0), bindings) is TRUE
        assert substitute_values(conjunction & (total < 0), bindings) is FALSE


@pytest.mark.parametrize(("offset", "expected"), [(-4, 5), (0, 5), (1, -1), (2, -128), (9, -128)])
def test_a_table_reads_the_nearest_element(offset, expected):
    with term_scope():
        x = make_variable("x")
        term = integers.make_table_lookup(DenseElements(TensorType((3,), IntegerType(8)), b"\x05\xff\x80"), x)
        assert substitute_values(term, {x: offset}).value == expected
        assert_z3_agrees({x: offset}, term.equals(expected))


@pytest.mark.parametrize("encoding", SmtEncoding, ids=lambda encoding: encoding.name)
@pytest.mark.parametrize("value", [0, -1, 5, INT64_MIN, INT64_MAX])
def test_model_has_signed_values(encoding, value):
    with term_scope():
        x = make_variable("x")
        assert solve_assertions([x.equals(value)], encoding, TIMEOUT_SECONDS) == {x.data: {(): value}}
        assert (
            solve_assertions([x > value, x * 3 <= value * 3 + 2], encoding, TIMEOUT_SECONDS) is SolverStatus.UNSAT
        )


def test_term_cannot_be_converted_to_bool():
    with pytest.raises(TypeError):
        bool(TRUE)


# Booleans, index ranges and sizes. Their input spaces are small, so they are tested exhaustively.

CONNECTIVES = {
    "and": (lambda p, q, r: p & q, lambda p, q, r: p and q),
    "or": (lambda p, q, r: p | q, lambda p, q, r: p or q),
    "not": (lambda p, q, r: ~p, lambda p, q, r: not p),
    "implies": (lambda p, q, r: p.implies(q), lambda p, q, r: q or not p),
    "choose": (make_ite, lambda p, q, r: q if p else r),
    "each": (lambda *parts: term_layer.make_and(parts), lambda *parts: all(parts)),
    "some": (lambda *parts: term_layer.make_or(parts), lambda *parts: any(parts)),
}


@given(st.recursive(st.integers(0, 4), lambda x: st.tuples(st.sampled_from(list(CONNECTIVES)), x, x, x)))
def test_a_formula_has_its_truth_table(formula):
    def evaluate(part, leaves, implementation_index):
        is_leaf = isinstance(part, int)
        return (
            leaves[part]
            if is_leaf
            else CONNECTIVES[part[0]][implementation_index](
                *(evaluate(x, leaves, implementation_index) for x in part[1:])
            )
        )

    with term_scope():
        variables = [make_variable(name, 0, 1) for name in "pqr"]
        term = evaluate(formula, [*(x > 0 for x in variables), TRUE, FALSE], 0)
        for row in product((0, 1), repeat=3):
            bindings, expected = dict(zip(variables, row, strict=True)), evaluate(formula, [*row, 1, 0], 1)
            assert substitute_values(term, bindings) is term_layer.make_bool(bool(expected))
        assert_z3_agrees(bindings, term if expected else ~term, [SmtEncoding.ABSTRACT])


CLAIMS = {
    "quotient": lambda offset, i, j, size: integers.make_floor_div(offset, size).equals(i),
    "remainder": lambda offset, i, j, size: integers.make_mod(offset, size).equals(j),
    "bound": lambda offset, i, j, size: (
        (offset < size * size) & ~integers.make_floor_div(offset, size).equals(size)
    ),
    "wrapped": lambda offset, i, j, size: integers.wrap_signed(offset, 64).equals(offset),
}


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize(("scale", "shift", "slack"), list(product((1, 2, -1), (0, 1, -1), (0, 1))))
def test_range_simplification_preserves_equivalence(claim, scale, shift, slack):
    """With a shift, a scale or slack, the claims about a row-major offset become false."""
    with term_scope():
        i, j, rows, columns = (make_variable(name, 0, INT64_MAX) for name in "ijmn")
        offset = i * columns + j * scale + shift
        formula = ((i < rows) & (j < columns + slack)).implies(CLAIMS[claim](offset, i, j, columns))
        simplified = simplify_with_ranges(formula, {rows * columns})
        assert simplified is TRUE or (scale, shift, slack) != (1, 0, 0) or claim == "bound"
        rows_and_columns = [*product(range(3), repeat=2), (1, INT64_MAX), (INT64_MAX, 1), (2, INT64_MAX // 2)]
        for sizes in rows_and_columns:
            for position in product(*({0, max(size - 1, 0), size} for size in sizes)):
                bindings = dict(zip((i, j, rows, columns), (*position, *sizes), strict=True))
                assert substitute_values(simplified, bindings) is substitute_values(formula, bindings), bindings
        small = term_layer.make_and(x <= 7 for x in bindings)
        assert (
            solve_assertions(
                [small, make_ite(formula, ~simplified, simplified)], SmtEncoding.ABSTRACT, TIMEOUT_SECONDS
            )
            is SolverStatus.UNSAT
        )


SIZES = st.lists(st.sampled_from(["x", "y", "z", 1, 2, 3]), max_size=4)


@given(SIZES, st.randoms(use_true_random=False), st.tuples(*[st.integers(0, 3)] * 3))
def test_a_reshape_keeps_the_row_major_offset(factors, rng, numbers):
    with term_scope():
        variables = {name: make_variable(name, 0, INT64_MAX) for name in "xyz"}
        bindings = dict(zip(variables.values(), numbers, strict=True))

        def reassociate_sizes(sizes):
            boundaries = [0, *sorted(rng.choices(range(len(sizes) + 1), k=rng.randint(0, 2))), len(sizes)]
            terms = [variables[size] if size in variables else make_int(size) for size in sizes]
            return Index(term_layer.make_product(terms[start:end]) for start, end in pairwise(boundaries))

        source, target = reassociate_sizes(factors), reassociate_sizes(rng.choice([factors, factors[::-1]]))
        position = source.make_symbolic_index()
        mapped_position = list(ShapeConstraints().map_position(source, position, target))
        positions = (
            product(*(range(substitute_values(size, bindings).value) for size in shape))
            for shape in (source, target)
        )
        for source_position, target_position in zip(*positions, strict=True):
            position_bindings = bindings | {
                i: number for i, number in zip(position, source_position, strict=True) if i.value is None
            }
            assert tuple(substitute_values(i, position_bindings).value for i in mapped_position) == target_position


@given(st.tuples(*[st.integers(-2, 2)] * 4), st.integers(2, 4))
def test_shape_constraints_preserve_values_where_they_hold(coefficients, step):
    with term_scope():
        (x, y), (p, q, r, s), constraints = (
            (make_variable(name, 0, 9) for name in "xy"),
            coefficients,
            ShapeConstraints(),
        )
        equality, multiple = (x * p + y * q + x * y * r).equals(s), integers.make_mod(y, make_int(step)).equals(0)
        constraints.add_constraint(equality)
        constraints.add_divisibility_constraints(multiple)
        term = integers.make_floor_div(x * x + 1, y + 1) - x
        for values in product(range(10), repeat=2):
            bindings = dict(zip((x, y), values, strict=True))
            if substitute_values(equality & multiple, bindings) is TRUE:
                simplified = constraints.simplify(term)
                counts = (
                    t for t in term_layer.list_subterms([simplified]) if t.op == "symbol" and t not in bindings
                )
                bindings |= dict.fromkeys(counts, values[1] // step)
                assert substitute_values(simplified, bindings) is substitute_values(term, bindings)
