"""Complex arithmetic."""

import cmath
import operator
from collections.abc import Callable, Sequence
from functools import partial

from foldcheck.semantics.dialects.arith.floats import FASTMATH, is_flag_violated
from foldcheck.semantics.elementwise import is_signless, make_i1, propagate_poison, verify_comparison
from foldcheck.semantics.fastmath import INEXACT_FLAG, MAX_EXPANDED_EXPONENT, VALUE_CHANGING_FLAGS
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition, make_fixed_result_types
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.complex_numbers import make_complex, split_complex
from foldcheck.semantics.smt.floats import make_arithmetic, make_fp_neg
from foldcheck.semantics.smt.terms import INT, Abstraction, Symbol, Term, make_and, make_int
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    AttributeDirective,
    Operand,
    OperationState,
    TypeConstraint,
    TypeOf,
)
from foldcheck.syntax.ir.attributes import (
    I1,
    ArrayAttr,
    ComplexType,
    FloatType,
    IntegerType,
    NumberAttr,
    Type,
    get_bit_width,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.literals import pack_complex_bits

FLOAT = TypeConstraint("a float", lambda type: isinstance(type, FloatType))
COMPLEX = TypeConstraint(
    "a complex number of floats", lambda type: isinstance(type, ComplexType) and FLOAT.accepts(type.element)
)

_MAX_EVALUATED_MAGNITUDE = 1e6

# Takes the parts of all operands, and returns those of the result.
ComplexFormula = Callable[..., Sequence[Term]]


def _get_part_type(type: Type) -> Type:
    return type.element if isinstance(type, ComplexType) else type


def _abstract_noncanonical(part: Term) -> Term:
    """Return `part`, or a symbol if it is an f80 with a wrong leading bit, which arithmetic would normalize."""
    value = floats.get_float_value(part)
    if value is None or value != value or floats.make_float(value, floats.get_float_type(part)) is part:
        return part
    return Symbol(("malformed", part), part.sort, abstracted_source=Abstraction("a malformed f80"))()


def _apply_to_parts(context: OpContext, operands: Sequence[Scalar], formula: ComplexFormula) -> Scalar:
    """Return `formula` applied to the real and imaginary parts of `operands`."""
    types = [value.type for value in context.op.operands]
    if get_bit_width(_get_part_type(types[0])) % 8:  # the stored parts would have spare bits
        raise UnmodeledOpError

    def compute(*values: Term) -> tuple[Term, Term]:
        pairs = zip(values, types, strict=True)
        parts = [p for x, t in pairs for p in (split_complex(x, t) if isinstance(t, ComplexType) else [x])]
        parts = list(map(_abstract_noncanonical, parts))
        results = [context.state.config.fastmath.choose_nan_bits(result) for result in formula(*parts)]
        return make_complex(*results) if len(results) == 2 else results[0], is_flag_violated(
            context, *parts, *results
        )

    return propagate_poison(compute)(*operands)


def _define_complex_op(name: str, operands: Sequence[str], formula: ComplexFormula, is_real: bool = False) -> None:
    """Define the op `complex.<name>`. `formula` takes the context, then the parts of all operands."""

    def infer_result_type(state: OperationState) -> list[Type]:
        return [_get_part_type(state.types[operands[0]]) if is_real else state.types[operands[0]]]

    directives = [directive for operand in operands for directive in (",", Operand(operand, COMPLEX))][1:]
    definition = OpDefinition(
        f"complex.{name}",
        *directives,
        FASTMATH,
        ATTRIBUTES,
        ":",
        TypeOf(*operands),
        results=infer_result_type,
        effects=Effect.NONE,
        speculatable=True,
    )
    definition.semantics(lambda context, *values: _apply_to_parts(context, values, partial(formula, context)))
    # Even an exact op is nondeterministic in the bits of a NaN, which a complex value exposes.
    FASTMATH.inexact_ops.add(f"complex.{name}")

    @definition.verifier
    def verify(op: Operation, result: Type, *types: Type) -> None:
        verify_that(
            len(set(types)) == 1 and result is (_get_part_type(types[0]) if is_real else types[0]),
            f"expected operands of one type and a matching result, got ({join_with_commas(types)}) -> {result}",
        )


_UNARY_OPERANDS, _BINARY_OPERANDS = ("operand",), ("lhs", "rhs")

# Exact ops


def _make_exact_formula(*parts: Callable[..., Term], name: str = "") -> ComplexFormula:
    def compute_parts(context: OpContext, *values: Term) -> list[Term]:
        apply = partial(
            context.state.config.fastmath.apply_op, name or context.op.name, FASTMATH.get_flags(context.op)
        )
        return [apply(part, *values, mode=str(part_index)) for part_index, part in enumerate(parts)]

    return compute_parts


_add, _mul = partial(make_arithmetic, "add"), partial(make_arithmetic, "mul")
_PRODUCT_PARTS: Sequence[Callable[..., Term]] = (
    lambda p, q, r, s: _add(_mul(p, r), make_fp_neg(_mul(q, s))),
    lambda p, q, r, s: _add(_mul(q, r), _mul(p, s)),
)
_define_complex_op("re", _UNARY_OPERANDS, lambda _, p, q: [p], is_real=True)
_define_complex_op("im", _UNARY_OPERANDS, lambda _, p, q: [q], is_real=True)
_define_complex_op(
    "neg",
    _UNARY_OPERANDS,
    _make_exact_formula(lambda p, q: floats.flip_sign_bit(p), lambda p, q: floats.flip_sign_bit(q)),
)
_define_complex_op(
    "conj", _UNARY_OPERANDS, _make_exact_formula(lambda p, q: p, lambda p, q: floats.flip_sign_bit(q))
)
_define_complex_op(
    "add", _BINARY_OPERANDS, _make_exact_formula(lambda p, q, r, s: _add(p, r), lambda p, q, r, s: _add(q, s))
)
_define_complex_op(
    "sub",
    _BINARY_OPERANDS,
    _make_exact_formula(lambda p, q, r, s: _add(p, make_fp_neg(r)), lambda p, q, r, s: _add(q, make_fp_neg(s))),
)
_define_complex_op("mul", _BINARY_OPERANDS, _make_exact_formula(*_PRODUCT_PARTS))

# Inexact ops. On moderate constants each is close to the result of `cmath`, and may equal it.


def _evaluate_with_cmath(function: Callable[..., complex], parts: Sequence[Term]) -> complex | None:
    """Return `function` of the constant `parts`, or None if one is symbolic or large, or if that is not finite."""
    values = [part.value if part.sort is INT else floats.get_float_value(part) for part in parts]
    constants = [
        float(value)
        for value in values
        if value is not None and -_MAX_EVALUATED_MAGNITUDE < value < _MAX_EVALUATED_MAGNITUDE
    ]
    if len(constants) < len(parts) or floats.get_float_type(parts[0]).width > 64:
        return None
    try:
        result = complex(
            function(*(complex(*constants[offset : offset + 2]) for offset in range(0, len(constants), 2)))
        )
    except ArithmeticError, ValueError:
        return None
    return result if cmath.isfinite(result) else None


def _compute_inexact(function: Callable[..., complex], context: OpContext, *parts: Term) -> list[Term]:
    """Return the parts of the result of an inexact op that approximates `function`."""
    name, flags, value = context.op.name, FASTMATH.get_flags(context.op), _evaluate_with_cmath(function, parts)
    reference_parts = (value.real, value.imag) if value is not None else None

    def get_permitted_result(part_index: int, is_in_after: bool) -> Term | None:
        if name == "complex.div" and list(map(floats.get_float_value, parts[2:])) == [1, 0]:
            return floats.forget_nan_bits(parts[part_index])
        if (
            name == "complex.powi"
            and not is_in_after
            and 0 < (parts[2].value or 0) <= MAX_EXPANDED_EXPONENT
            and not reference_parts
        ):
            power: Sequence[Term] = parts[:2]
            for _ in range(parts[2].lower_bound - 1):
                power = _make_exact_formula(*_PRODUCT_PARTS, name="complex.mul")(context, *power, *parts[:2])
            return power[part_index]
        return (
            floats.make_float(reference_parts[part_index], floats.get_float_type(parts[0]))
            if reference_parts
            else None
        )

    results = [
        context.state.config.fastmath.apply_inexact_op(
            name, flags, parts, partial(get_permitted_result, index), index
        )
        for index in range(2 if isinstance(context.result_type, ComplexType) else 1)
    ]
    # Implementations differ most on the axes, where the branch cuts lie, and on very small or large parts.
    part_values = (floats.get_float_value(part) or 0 for part in parts if part.sort is not INT)
    if (
        value is None
        or flags & VALUE_CHANGING_FLAGS != {INEXACT_FLAG}
        or not all(1 / 64 <= part_value * part_value <= 64 for part_value in part_values)
    ):
        return results
    pairs = zip(results, (value.real, value.imag), strict=False)
    return [
        floats.attach_error_bounds(term, part, abs(value)) if term.op == "symbol" else term for term, part in pairs
    ]


_UNARY_FUNCTIONS: dict[str, Callable[[complex], complex]] = {
    **{f.__name__: f for f in (cmath.cos, cmath.sin, cmath.tan, cmath.tanh, cmath.exp, cmath.log, cmath.sqrt)},
    "expm1": lambda z: 2 * cmath.exp(z / 2) * cmath.sinh(z / 2),
    "log1p": lambda z: 2 * cmath.atanh(z / (2 + z)),
    "rsqrt": lambda z: 1 / cmath.sqrt(z),
    "sign": lambda z: z / abs(z),
}
for _name, _function in _UNARY_FUNCTIONS.items():
    _define_complex_op(_name, _UNARY_OPERANDS, partial(_compute_inexact, _function))
_define_complex_op("abs", _UNARY_OPERANDS, partial(_compute_inexact, abs), is_real=True)
_define_complex_op("angle", _UNARY_OPERANDS, partial(_compute_inexact, cmath.phase), is_real=True)
_define_complex_op("div", _BINARY_OPERANDS, partial(_compute_inexact, operator.truediv))
_define_complex_op("pow", _BINARY_OPERANDS, partial(_compute_inexact, operator.pow))
_define_complex_op(
    "atan2",
    _BINARY_OPERANDS,
    partial(_compute_inexact, lambda y, x: -1j * cmath.log((x + 1j * y) / cmath.sqrt(x * x + y * y))),
)

powi = OpDefinition(
    "complex.powi",
    *(Operand("lhs", COMPLEX), ",", Operand("rhs", TypeConstraint("a signless integer", is_signless))),
    *(FASTMATH, ATTRIBUTES, ":", TypeOf(RESULT, "lhs"), ",", TypeOf("rhs")),
    effects=Effect.NONE,
    speculatable=True,
)
powi.verifier(
    lambda op, result, lhs, rhs: verify_that(
        result is lhs, f"expected lhs to have the result type {result}, got {lhs}"
    )
)
powi.semantics(
    lambda context, *values: _apply_to_parts(context, values, partial(_compute_inexact, operator.pow, context))
)

FASTMATH.inexact_ops.add("complex.powi")

# Ops without flags

create = OpDefinition(
    "complex.create",
    *(Operand("real", FLOAT), ",", Operand("imaginary", FLOAT), ATTRIBUTES, ":", TypeOf(RESULT)),
    result=COMPLEX,
    effects=Effect.NONE,
    speculatable=True,
    traits=Trait.READS_FLOAT_BITS,
)
create.semantics(lambda context, *values: _apply_to_parts(context, values, lambda *parts: parts))


@create.verifier
def _verify_create(op: Operation, result: ComplexType, real: Type, imaginary: Type) -> None:
    verify_that(
        real is imaginary is result.element,
        f"expected both parts to be {result.element}, got {real} and {imaginary}",
    )


def _define_comparison(name: str, is_equality: bool) -> None:
    def compare_parts(p: Term, q: Term, r: Term, s: Term) -> list[Term]:
        equal = make_and([floats.make_predicate("equal", p, r), floats.make_predicate("equal", q, s)])
        return [make_i1(equal if is_equality else ~equal)]

    syntax = (Operand("lhs", COMPLEX), ",", Operand("rhs", COMPLEX), ATTRIBUTES, ":", TypeOf("lhs", "rhs"))
    definition = OpDefinition(
        f"complex.{name}", *syntax, results=make_fixed_result_types(I1), effects=Effect.NONE, speculatable=True
    )
    definition.verifier(verify_comparison)
    definition.semantics(lambda context, *values: _apply_to_parts(context, values, compare_parts))


_define_comparison("eq", True)
_define_comparison("neq", False)

bitcast = OpDefinition(
    "complex.bitcast",
    Operand("operand"),
    ATTRIBUTES,
    ":",
    TypeOf("operand"),
    "to",
    TypeOf(RESULT),
    effects=Effect.NONE,
    speculatable=True,
    traits=Trait.READS_FLOAT_BITS,
)


@bitcast.verifier
def _verify_bitcast(op: Operation, result: Type, operand: Type) -> None:
    if result is not operand:
        complex_type, scalar_type = (result, operand) if isinstance(result, ComplexType) else (operand, result)
        verify_that(
            isinstance(complex_type, ComplexType),
            f"expected a complex operand or result, got {operand} and {result}",
        )
        verify_that(
            isinstance(scalar_type, IntegerType | FloatType),
            f"expected an integer or a float to pair with {complex_type}, got {scalar_type}",
        )
        verify_that(
            2 * get_bit_width(_get_part_type(complex_type)) == get_bit_width(scalar_type),
            f"expected equal bit widths, got {operand} and {result}",
        )


@bitcast.semantics
def _interpret_bitcast(context: OpContext, operand: Scalar) -> Scalar:
    if context.result_type is context.op.operands[0].type:
        return operand
    if get_bit_width(context.result_type) != get_bit_width(context.op.operands[0].type):
        raise UnmodeledOpError
    return Scalar.from_bits(operand.bits, context.result_type, operand.poison)


# Folding a tensor of complex numbers creates this op.
complex_constant = OpDefinition(
    "complex.constant",
    AttributeDirective("value", ArrayAttr),
    ATTRIBUTES,
    ":",
    TypeOf(RESULT),
    result=TypeConstraint("complex", lambda type: isinstance(type, ComplexType)),
    effects=Effect.NONE,
    speculatable=True,
    traits=Trait.CONSTANT,
)


def _get_complex_parts(op: Operation) -> list[NumberAttr]:
    return [part for part in op.require_attribute("value", ArrayAttr).items if isinstance(part, NumberAttr)]


@complex_constant.verifier
def _verify_complex_constant(op: Operation, result: ComplexType) -> None:
    types = [part.type for part in _get_complex_parts(op)]
    verify_that(
        types == [result.element] * len(op.require_attribute("value", ArrayAttr).items) == [result.element] * 2,
        f"expected two numbers of type {result.element}, got {op.attributes['value']}",
    )


@complex_constant.semantics
def _interpret_complex_constant(context: OpContext) -> Scalar:
    return Scalar(
        make_int(
            pack_complex_bits(*(part.value for part in _get_complex_parts(context.op)), type=context.result_type)
        )
    )
