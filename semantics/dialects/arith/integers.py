"""Integer arithmetic, comparison and selection."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from foldcheck.semantics.elementwise import (
    BOOL_RESULT,
    BOOLS,
    INTEGERS,
    ScalarOutcome,
    apply_elementwise,
    are_equal_except_element_type,
    define_elementwise_op,
    format_types,
    get_element_width,
    infer_comparison_type,
    make_i1,
    propagate_poison,
    verify_comparison,
    verify_same_type,
)
from foldcheck.semantics.hazards import Hazard, guard_hazard
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt.integers import wrap_signed, wrap_unsigned
from foldcheck.semantics.smt.terms import FALSE, Term, make_int, make_ite, make_product, make_sum
from foldcheck.semantics.type_relations import FixedElementType, SameElementType
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor, select_scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    Directive,
    EnumKeyword,
    FlagSet,
    Operand,
    OperationState,
    PrintState,
    TypeConstraint,
    TypeOf,
    UnitKeyword,
    make_enum_options,
)
from foldcheck.syntax.ir.attributes import I1, I64, Type, join_with_commas, replace_element_type
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation

OVERFLOW = FlagSet("overflow", "overflowFlags", "#arith.overflow", {"none": (), "nsw": ("nsw",), "nuw": ("nuw",)})
EXACT = UnitKeyword("exact", "isExact")

# Takes two signed operands, their width, and the op's flags.
BinarySemantics = Callable[[Term, Term, int, frozenset[str]], ScalarOutcome]
BinaryPreconditions = Mapping[str, Callable[[int, Scalar, Scalar], Term]]


def has_flagged_overflow(
    flags: frozenset[str], width: int, signed: Callable[[], Term], unsigned: Callable[[], Term]
) -> Term:
    """Return the condition that the exact `signed` result violates `nsw`, or the exact `unsigned` one `nuw`."""
    violates_nsw = ~integers.is_in_signed_range(signed(), width) if "nsw" in flags else FALSE
    return violates_nsw | (~unsigned().between(0, (1 << width) - 1) if "nuw" in flags else FALSE)


def _make_wrapping_op(exact: Callable[[Term, Term], Term]) -> BinarySemantics:
    return lambda x, y, width, flags: (
        wrap_signed(exact(x, y), width),
        has_flagged_overflow(
            flags, width, lambda: exact(x, y), lambda: exact(wrap_unsigned(x, width), wrap_unsigned(y, width))
        ),
    )


def _make_unsigned_op(operation: BinarySemantics) -> BinarySemantics:
    def compute_unsigned(x: Term, y: Term, width: int, flags: frozenset[str]) -> ScalarOutcome:
        outcome = operation(wrap_unsigned(x, width), wrap_unsigned(y, width), width, flags)
        return (
            (wrap_signed(outcome[0], width), outcome[1])
            if isinstance(outcome, tuple)
            else wrap_signed(outcome, width)
        )

    return compute_unsigned


def _make_flagless_op(operation: Callable[[Term, Term], Term]) -> BinarySemantics:
    return lambda x, y, width, flags: operation(x, y)


def _make_division_op(quotient: Callable[[Term, Term], Term]) -> BinarySemantics:
    return lambda x, y, width, flags: (quotient(x, y), ~(quotient(x, y) * y).equals(x) if flags else FALSE)


def _compute_signed_remainder(x: Term, y: Term) -> Term:
    return x - integers.make_truncating_div(x, y) * y


def _shift_left(x: Term, y: Term, width: int, flags: frozenset[str]) -> ScalarOutcome:
    shift = wrap_unsigned(y, width)
    result = integers.make_shl(x, shift, width)
    loses_signed = ~integers.make_ashr(result, shift).equals(x) if "nsw" in flags else FALSE
    loses_unsigned = (
        ~integers.make_ashr(wrap_unsigned(result, width), shift).equals(wrap_unsigned(x, width))
        if "nuw" in flags
        else FALSE
    )
    return result, (shift >= width) | loses_signed | loses_unsigned


def _shift_right(x: Term, y: Term, width: int, flags: frozenset[str]) -> ScalarOutcome:
    shift = wrap_unsigned(y, width)
    result = integers.make_ashr(x, shift)
    return result, (shift >= width) | (
        ~integers.make_shl(result, shift, width).equals(wrap_signed(x, width)) if flags else FALSE
    )


def is_divided_by_minus_one(dividend: int, x: Scalar, y: Scalar) -> Term:
    """Return whether `y` is -1 and `x` may be `dividend`, as poison may."""
    return y.value.equals(-1) & (x.poison | x.value.equals(dividend))


_DIVISION_PRECONDITIONS: BinaryPreconditions = {
    "the divisor is neither zero nor poison": lambda width, x, y: ~y.poison & ~y.value.equals(0)
}
_SIGNED_DIVISION_PRECONDITIONS: BinaryPreconditions = {
    **_DIVISION_PRECONDITIONS,
    "the division does not overflow": lambda width, x, y: (
        ~is_divided_by_minus_one(integers.get_signed_range(width)[0], x, y)
    ),
}


class BinaryHazard(NamedTuple):
    """The operands on which an op's lowering traps or overflows, although its documentation defines a result."""

    hazard: Hazard
    description: str
    is_present: Callable[[int, Scalar, Scalar], Term]  # takes INT_MIN, the dividend and the divisor


class BinaryOp(NamedTuple):
    """The semantics of a binary integer op. `modifier` is the directive of its flags."""

    compute: BinarySemantics
    modifier: Directive | None = None
    preconditions: BinaryPreconditions | None = None
    hazard: BinaryHazard | None = None

    def interpret(self, context: OpContext, lhs: RuntimeValue, rhs: RuntimeValue) -> RuntimeValue:
        width, flags = get_element_width(context.result_type), frozenset[str]()
        if self.modifier:
            flags = (
                OVERFLOW.get_flags(context.op)
                if self.modifier is OVERFLOW
                else frozenset(EXACT.get_keyword(context.op).split())
            )
        conditions: dict[str, Callable[..., Term]] = {
            name: partial(holds, width) for name, holds in (self.preconditions or {}).items()
        }
        if self.hazard:
            hazard, name, is_present = self.hazard
            int_min = integers.get_signed_range(width)[0]
            conditions[name] = lambda x, y: guard_hazard(context, hazard, ~is_present(int_min, x, y))
        compute_scalar = propagate_poison(lambda x, y: self.compute(x, y, width, flags))
        return apply_elementwise(context, [lhs, rhs], compute_scalar, conditions)


def make_binary_operands(constraint: TypeConstraint) -> tuple[Directive | str, ...]:
    return Operand("lhs", constraint), ",", Operand("rhs", constraint)


BINARY_OPS = {
    "addi": BinaryOp(_make_wrapping_op(Term.__add__), OVERFLOW),
    "subi": BinaryOp(_make_wrapping_op(Term.__sub__), OVERFLOW),
    "muli": BinaryOp(_make_wrapping_op(Term.__mul__), OVERFLOW),
    "divsi": BinaryOp(_make_division_op(integers.make_truncating_div), EXACT, _SIGNED_DIVISION_PRECONDITIONS),
    "divui": BinaryOp(
        _make_unsigned_op(_make_division_op(integers.make_floor_div)), EXACT, _DIVISION_PRECONDITIONS
    ),
    "ceildivsi": BinaryOp(_make_flagless_op(integers.make_ceil_div), None, _SIGNED_DIVISION_PRECONDITIONS),
    "ceildivui": BinaryOp(
        _make_unsigned_op(_make_flagless_op(integers.make_ceil_div)), None, _DIVISION_PRECONDITIONS
    ),
    "floordivsi": BinaryOp(_make_flagless_op(integers.make_floor_div), None, _SIGNED_DIVISION_PRECONDITIONS),
    "remsi": BinaryOp(
        _make_flagless_op(_compute_signed_remainder),
        None,
        _DIVISION_PRECONDITIONS,
        BinaryHazard(Hazard.REMAINDER_OVERFLOW, "INT_MIN or poison is not divided by -1", is_divided_by_minus_one),
    ),
    "remui": BinaryOp(_make_unsigned_op(_make_flagless_op(integers.make_mod)), None, _DIVISION_PRECONDITIONS),
    "maxsi": BinaryOp(_make_flagless_op(integers.make_max)),
    "maxui": BinaryOp(_make_unsigned_op(_make_flagless_op(integers.make_max))),
    "minsi": BinaryOp(_make_flagless_op(integers.make_min)),
    "minui": BinaryOp(_make_unsigned_op(_make_flagless_op(integers.make_min))),
    "andi": BinaryOp(_make_flagless_op(partial(integers.make_bitwise, "and"))),
    "ori": BinaryOp(_make_flagless_op(partial(integers.make_bitwise, "or"))),
    "xori": BinaryOp(_make_flagless_op(partial(integers.make_bitwise, "xor"))),
    "shli": BinaryOp(_shift_left, OVERFLOW),
    "shrsi": BinaryOp(_shift_right, EXACT),
    "shrui": BinaryOp(_make_unsigned_op(_shift_right), EXACT),
}


def _define_binary(name: str, binary_op: BinaryOp) -> None:
    flags = [binary_op.modifier] if binary_op.modifier else []
    syntax = (*make_binary_operands(INTEGERS), *flags, ATTRIBUTES, ":", TypeOf(RESULT, "lhs", "rhs"))
    definition = define_elementwise_op(name, *syntax, result=INTEGERS, speculatable=not binary_op.preconditions)
    definition.verifier(verify_same_type)
    definition.semantics(binary_op.interpret)


for _name, _binary_op in BINARY_OPS.items():
    _define_binary(f"arith.{_name}", _binary_op)
OP_DEFINITIONS["arith.addi"].make_index_terms = lambda _, operands: [make_sum(operands)]
OP_DEFINITIONS["arith.muli"].make_index_terms = lambda _, operands: [make_product(operands)]


def _define_extended(
    name: str,
    exact: Callable[[Term, Term], Term],
    interpret_integer: Callable[[Term, int], Term],
    has_carry: bool = False,
) -> None:
    """Define an op that returns the low half of an exact result, and its carry or its high half."""
    types = (TypeOf("lhs", "rhs"), ",", TypeOf(RESULT, result=1)) if has_carry else (TypeOf("lhs", "rhs"),)
    definition = define_elementwise_op(
        name,
        *make_binary_operands(INTEGERS),
        ATTRIBUTES,
        ":",
        *types,
        speculatable=True,
        result=None,
        results=lambda state: [state.types["lhs"], state.types.get(RESULT, state.types["lhs"])],
    )

    @definition.verifier
    def verify(op: Operation, lhs: Type, rhs: Type) -> None:
        expected = [lhs, replace_element_type(lhs, I1) if has_carry else lhs]
        verify_that(
            lhs is rhs and [result.type for result in op.results] == expected,
            f"expected rhs {lhs} and results ({join_with_commas(expected)}), "
            f"got {rhs} and ({format_types(op.results)})",
        )

    @definition.semantics
    def interpret(context: OpContext, lhs: RuntimeValue, rhs: RuntimeValue) -> list[RuntimeValue]:
        width = get_element_width(context.result_type)

        def compute_high_half(x: Term, y: Term) -> Term:
            exact_result = exact(interpret_integer(x, width), interpret_integer(y, width))
            return (
                make_i1(exact_result >= 1 << width)
                if has_carry
                else wrap_signed(integers.make_ashr(exact_result, make_int(width)), width)
            )

        halves = (lambda x, y: wrap_signed(exact(x, y), width), compute_high_half)
        return [apply_elementwise(context, [lhs, rhs], propagate_poison(half)) for half in halves]


_define_extended("arith.addui_extended", Term.__add__, wrap_unsigned, has_carry=True)
_define_extended("arith.mului_extended", Term.__mul__, wrap_unsigned)
_define_extended("arith.mulsi_extended", Term.__mul__, wrap_signed)

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_RELATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "eq": Term.equals,
    "ne": lambda x, y: ~x.equals(y),
    "lt": Term.__lt__,
    "le": Term.__le__,
    "gt": Term.__gt__,
    "ge": Term.__ge__,
}


def interpret_comparison(
    predicate_keyword: EnumKeyword, context: OpContext, lhs: RuntimeValue, rhs: RuntimeValue
) -> RuntimeValue:
    predicate, width = predicate_keyword.get_keyword(context.op), get_element_width(context.op.operands[0].type)
    relation, interpret_integer = _RELATIONS[predicate[-2:]], wrap_unsigned if predicate[0] == "u" else wrap_signed
    return apply_elementwise(
        context,
        [lhs, rhs],
        propagate_poison(lambda x, y: make_i1(relation(interpret_integer(x, width), interpret_integer(y, width)))),
    )


_PREDICATE = EnumKeyword("predicate", make_enum_options(PREDICATES, I64))
cmpi = define_elementwise_op(
    "arith.cmpi",
    _PREDICATE,
    ",",
    *make_binary_operands(INTEGERS),
    ATTRIBUTES,
    ":",
    TypeOf("lhs", "rhs"),
    results=infer_comparison_type,
    speculatable=True,
    relations=[BOOL_RESULT],
)
cmpi.verifier(verify_comparison)
cmpi.semantics(partial(interpret_comparison, _PREDICATE))


class _SelectTypes(Directive):
    """The result's type, after that of the condition unless it is i1."""

    def parse(self, state: OperationState) -> None:
        types = [I1, state.parser.parse_type()]
        if state.parser.accept_token(","):
            types = [types[1], state.parser.parse_type()]
        operands = [value for group in state.groups.values() for value in group]
        state.parser.record_operand_types(state.op, operands, [*types, types[1]])
        state.result_types = types[1:]

    def print(self, state: PrintState) -> str:
        condition, result = state.op.operands[0].type, state.op.results[0].type
        return str(result) if condition is I1 else f"{condition}, {result}"


select = define_elementwise_op(
    "arith.select",
    Operand("condition", BOOLS),
    ",",
    Operand("true value"),
    ",",
    Operand("false value"),
    ATTRIBUTES,
    ":",
    _SelectTypes(),
    speculatable=True,
    broadcast="condition",
    relations=[FixedElementType("condition", I1), SameElementType(RESULT, "true value", "false value")],
)


@select.verifier
def _verify_select(op: Operation, result: Type, condition: Type, true_value: Type, false_value: Type) -> None:
    verify_that(
        result is true_value is false_value,
        f"expected both values to have the result type {result}, got {true_value} and {false_value}",
    )
    verify_that(
        condition is I1 or are_equal_except_element_type(condition, result),
        f"expected the condition to be i1 or to have the shape of {result}, got {condition}",
    )


@select.semantics
def _interpret_select(
    context: OpContext, condition: RuntimeValue, true_value: RuntimeValue, false_value: RuntimeValue
) -> RuntimeValue:
    if isinstance(condition, Scalar) and not isinstance(true_value, Scalar):
        # A poison condition leaves the shape unspecified, which is undefined behavior like a poison size.
        shapes = [value.shape for value in (true_value, false_value) if isinstance(value, Tensor)]
        context.add_precondition(
            ~condition.poison | (shapes[0].equals(shapes[1]) if shapes else FALSE), "poison selects no shape"
        )
        return _select_tensor(condition, true_value, false_value)
    return apply_elementwise(context, [condition, true_value, false_value], _select_element)


def _select_element(condition: Scalar, true_value: Scalar, false_value: Scalar) -> Scalar:
    selected = select_scalar(condition.value < 0, lambda: true_value, lambda: false_value)
    return Scalar(selected.value, condition.poison | selected.poison)


def _select_tensor(condition: Scalar, true_value: RuntimeValue, false_value: RuntimeValue) -> RuntimeValue:
    """Return the tensor that the scalar `condition` selects."""

    def select_ranked(first: Tensor, second: Tensor) -> Tensor:
        shape = (
            make_ite(condition.value < 0, first_size, second_size)
            for first_size, second_size in zip(first.shape, second.shape, strict=True)
        )
        forward_position = (lambda i: i) if first.shape == second.shape else Index
        return Tensor(
            shape, lambda i: _select_element(condition, first[forward_position(i)], second[forward_position(i)])
        )

    if isinstance(true_value, UnrankedTensor) and isinstance(false_value, UnrankedTensor):
        return UnrankedTensor(*map(select_ranked, true_value, false_value, strict=False))
    assert isinstance(true_value, Tensor) and isinstance(false_value, Tensor)
    return select_ranked(true_value, false_value)
