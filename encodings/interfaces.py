"""The interfaces of encodings and attribute contracts, for the checks and for Python plugins."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.complex_numbers import split_complex
from foldcheck.semantics.smt.integers import wrap_unsigned
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    INT,
    ZERO,
    Abstraction,
    Symbol,
    Term,
    make_and,
    make_bool,
    make_int,
    make_or,
)
from foldcheck.semantics.static_shapes import make_size_term
from foldcheck.semantics.values import (
    Index,
    Scalar,
    Tensor,
    get_value_key,
    make_pointwise_predicate,
    make_scalar_predicate,
    select_scalar,
)
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    INDEX,
    Attribute,
    ComplexType,
    FloatType,
    IntegerType,
    NumberAttr,
    TensorType,
    Type,
    get_bit_width,
)
from foldcheck.syntax.ir.operation import Operation

UNDECIDED_CLAIM = Abstraction("a part of a claim that cannot be decided")

# The maximum element counts over which a quantifier is unrolled: for the solver, and on concrete values.
_MAX_SYMBOLIC_UNROLL_COUNT, _MAX_CONCRETE_UNROLL_COUNT = 256, 20_000


class Clause(NamedTuple):
    """One part of a claim. `text` names it in reports. `predicate` is None if its condition is unknown."""

    text: str
    predicate: Tensor | None = None

    @staticmethod
    def that(text: str, holds: Term) -> Clause:
        """Return the clause that the condition `holds` is true."""
        return Clause(text, make_scalar_predicate(holds))

    @staticmethod
    def for_all(text: str, shape: Iterable[Term], holds: Callable[[Index], Term]) -> Clause:
        """Return the clause that `holds` is true at each position in `shape`, which need not be a tensor's."""
        return Clause(text, make_pointwise_predicate(Index(shape), holds))


class Number(NamedTuple):
    """An element, or a number to compare one with. Comparisons are exact, after a decimal is rounded."""

    term: Term
    type: Type
    is_decimal: bool = False  # written like 0.1, which denotes the nearest float of the other operand's type

    @staticmethod
    def from_attribute(attribute: NumberAttr) -> Number:
        value = Scalar.from_bits(make_int(attribute.value), attribute.type).value
        return Number(value, attribute.type, attribute.type is _F64)

    @property
    def parts(self) -> tuple[Number, Number]:
        """The real and the imaginary part."""
        if not isinstance(self.type, ComplexType):
            return self, Number(ZERO, INDEX)
        real, imaginary = (Number(part, self.type.element) for part in split_complex(self.term, self.type))
        return real, imaginary

    @property
    def integer(self) -> Term:
        """The real part, rounded toward zero. An i1 is 0 or 1."""
        term, type, _ = self.parts[0]
        if isinstance(type, FloatType):
            return floats.make_truncate(term, 64)
        return wrap_unsigned(term, get_bit_width(type)) if is_unsigned(type) else term

    @property
    def is_nonzero(self) -> Term:
        """The condition that the number is not zero. -0.0 is zero, and NaN is not."""
        return make_or(
            ~(x.equals(0) if x.sort is INT else floats.make_predicate("zero", x)) for x, _, _ in self.parts
        )

    def equals(self, other: Number) -> Term:
        """Return the condition that the two numbers are equal."""
        for number, zero in ((self, other), (other, self)):
            if zero.term is ZERO or (zero.term.sort is not INT and floats.get_float_value(zero.term) == 0):
                return ~number.is_nonzero
        return make_and(_compare_reals("equal", x, y) for x, y in zip(self.parts, other.parts, strict=True))

    def is_less_than(self, other: Number) -> Term:
        """Return the condition `self < other`, which is false if either has a nonzero imaginary part."""
        (x, x_imaginary), (y, y_imaginary) = self.parts, other.parts
        return _compare_reals("less", x, y) & ~x_imaginary.is_nonzero & ~y_imaginary.is_nonzero


_F32, _F64, _F128 = (FloatType(name) for name in ("f32", "f64", "f128"))


def is_unsigned(type: Type) -> bool:
    return type is I1 or (isinstance(type, IntegerType) and type.signedness == "u")


def _compare_reals(relation: str, left: Number, right: Number) -> Term:
    """Return the exact comparison of two real numbers. `relation` is "equal" or "less"."""
    x, y = _get_comparison_operand(left, right), _get_comparison_operand(right, left)
    if (first := _get_integer_ratio(x)) and (second := _get_integer_ratio(y)):
        x, y = first[0] * second[1], second[0] * first[1]
        return x.equals(y) if relation == "equal" else x < y
    for candidate_constant, other in ((x, y), (y, x)) if relation == "equal" else ():
        is_constant = candidate_constant.value is not None or floats.get_float_value(candidate_constant) is not None
        if (
            is_constant
            and isinstance(other.sort, FloatType)
            and not floats.is_representable_in(candidate_constant, other.sort)
        ):
            return FALSE
    operand_types = (term.sort for term in (x, y) if isinstance(term.sort, FloatType))
    type = next(
        (
            candidate
            for candidate in (*operand_types, _F32, _F64)
            if floats.is_representable_in(x, candidate) and floats.is_representable_in(y, candidate)
        ),
        _F128,
    )
    return floats.make_predicate(relation, floats.make_to_fp(x, type), floats.make_to_fp(y, type))


def _get_comparison_operand(number: Number, other: Number) -> Term:
    """Return the term of `number`. A decimal is rounded to the float type of `other` if it stays finite and
    nonzero.
    """
    if number.is_decimal and isinstance(other.type, FloatType):
        rounded = floats.make_to_fp(number.term, other.type)
        return rounded if isinstance(floats.get_float_value(rounded), Fraction) else number.term
    return number.integer if number.term.sort is INT else number.term


def _get_integer_ratio(term: Term) -> tuple[Term, int] | None:
    """Return the numerator and denominator of an integer or a finite float constant, or else None."""
    if term.sort is INT:
        return term, 1
    value = floats.get_float_value(term)
    if value is None or not (isinstance(value, Fraction) or value == 0):
        return None
    numerator, denominator = value.as_integer_ratio()
    return make_int(numerator), denominator


class Subject:
    """The run-time tensor that a claim constrains. It contains no poison."""

    def __init__(self, tensor: Tensor, element: Type) -> None:
        self.tensor = tensor
        self.element = element

    @property
    def shape(self) -> Index:
        return self.tensor.shape

    def __getitem__(self, position: Sequence[Term]) -> Number:
        """Return the element at `position`, or zero if `position` is out of bounds."""
        index = Index(position)
        scalar = select_scalar(
            self.shape.contains(index), lambda: self.tensor[index], lambda: Scalar.from_bits(ZERO, self.element)
        )
        return Number(scalar.value, self.element)

    def get_in_bounds(self, position: Index) -> Number:
        """Return the element at `position`, which must be in bounds."""
        return Number(self.tensor[position].value, self.element)

    @property
    def value_key(self) -> Hashable:
        return self.element, get_value_key(self.tensor)

    @property
    def unroll_limit(self) -> int:
        """The maximum number of positions over which a quantifier is unrolled."""
        bits = self.tensor[Index([ZERO] * len(self.shape))].bits if self.shape.numbers is not None else None
        return (
            _MAX_CONCRETE_UNROLL_COUNT
            if bits is not None and bits.value is not None
            else _MAX_SYMBOLIC_UNROLL_COUNT
        )

    def undecided(self, key: Hashable, *arguments: Term) -> Term:
        """Return an uninterpreted boolean function of this tensor, `key` and `arguments`."""
        return Symbol((key, self.value_key), BOOL, abstracted_source=UNDECIDED_CLAIM)(*arguments)

    def make_undecided_integer(self, key: Hashable, lower_bound: int, upper_bound: int, *arguments: Term) -> Term:
        """Return an uninterpreted integer function of this tensor, `key` and `arguments`, with inclusive bounds."""
        return Symbol((key, self.value_key), INT, lower_bound, upper_bound, UNDECIDED_CLAIM)(*arguments)


class Encoding:
    """The semantics of one attribute as an encoding. By default it is legal on any type and claims nothing."""

    is_droppable = False
    can_bind_metavariables = False  # its parameters may be a rule's metavariables
    depends_on_sizes = True  # whether its verifier depends on the static sizes

    def illegality(self, type: TensorType) -> str | None:
        """Return the verifier rule that `type` violates by having this encoding, or None."""
        return None

    def find_undecided_rule(self, type: TensorType) -> str | None:
        """Return a verifier rule that cannot be decided for `type`, or None."""
        return None

    def claim(self, x: Subject) -> Iterable[Clause]:
        """Return the clauses that hold for a tensor of a legal type. They may depend on its rank, not its sizes."""
        return ()

    def accepts(self, type: TensorType) -> bool:
        """Return True if `type`, which has another encoding or none, may replace this one without a loss."""
        return False

    # For rules, whose types have terms for static sizes

    def get_legality_condition(self, type: TensorType) -> Term | None:
        """Return the condition under which `type` passes the encoding verifier, or None if it is unknown."""
        sizes = [make_size_term(size).value for size in type.shape]
        if None in sizes and self.depends_on_sizes:
            return None
        shape = tuple(DYNAMIC if size is None else size for size in sizes)
        return make_bool(not self.illegality(TensorType(shape, type.element, type.encoding)))

    def get_acceptance_condition(self, type: TensorType) -> Term:
        """Return a sufficient condition for `accepts(type)`."""
        return FALSE


class Contract:
    """The obligations of a rewrite for a discardable attribute. Declarations add derived values and claims."""

    def __init__(self, name: str, keep: bool = False, drop: bool = False) -> None:
        self.name, self.must_keep, self.must_drop = name, keep, drop
        self.has_claim = self.is_derived = False

    def is_applicable_to(self, op: Operation) -> bool:
        return True

    def describe_staleness(self, op: Operation) -> str | None:
        """Return how the attribute on `op` differs from its derived value, or None if it does not."""
        return None

    def get_freshness_condition(self, op: Operation) -> Term:
        """Return the condition under which the attribute is not stale, for an op of a rule."""
        return make_bool(self.describe_staleness(op) is None)

    def make_clauses(self, op: Operation, value: Attribute, subjects: Sequence[Subject | None]) -> Iterator[Clause]:
        """Return the clauses that `value` claims of `subjects`: the operands of `op`, then its results."""
        return iter(())


# Returns the semantics of an attribute, or None if it does not recognize the attribute.
EncodingFinder = Callable[[Attribute], Encoding | None]
