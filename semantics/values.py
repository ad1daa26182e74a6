"""Run-time values. A tensor is a shape and a function from an index to an element."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.context import CONTEXT
from foldcheck.semantics.smt.integers import get_index_max, make_select_tree
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    ONE,
    TRUE,
    ZERO,
    Abstraction,
    Symbol,
    Term,
    make_and,
    make_int,
    make_ite,
    make_product,
)
from foldcheck.semantics.uninitialized import get_created_poison, is_uninitialized
from foldcheck.syntax.ir.attributes import FloatType, Type

# Up to this rank, the solver knows the element count of an unranked tensor from its sizes.
_MAX_EXPANDED_RANK = 5
# The number of nested element reads at which the stack is unwound.
_MAX_READ_DEPTH = 40


class Scalar(NamedTuple):
    """A value and its poison condition. Integers are signed, and any other non-float is the integer of its bits."""

    value: Term
    poison: Term = FALSE

    @staticmethod
    def from_bits(bits: Term, type: Type, poison: Term = FALSE) -> Scalar:
        return Scalar(floats.make_from_bits(bits, type) if isinstance(type, FloatType) else bits, poison)

    @staticmethod
    def make_poison(type: Type) -> Scalar:
        return Scalar.from_bits(ZERO, type, TRUE)

    @property
    def bits(self) -> Term:
        return self.value if self.value.sort is INT else floats.make_to_bits(self.value)

    def is_refined_by(self, other: Scalar, compares_nan_bits: bool = False) -> Term:
        """Return the condition that this is poison, or that `other` is the same non-poison value."""
        if self.poison is TRUE:
            return TRUE
        old_value, new_value = self.value, other.value
        if old_value.sort is INT:
            is_same = old_value.equals(new_value)
        else:
            is_same = (
                floats.is_refined_by(old_value, new_value)
                if compares_nan_bits
                else floats.make_predicate("same", old_value, new_value)
            )
        return self.poison | (is_same if other.poison is self.poison else ~other.poison & is_same)

    def is_refined_as_operand(self, other: Scalar) -> Term:
        """Return the condition that an uninterpreted op may get `other` instead of this."""
        return self.is_refined_by(other, compares_nan_bits=True)

    def is_refined_as_result(self, other: Scalar) -> Term:
        """Return the condition that a function may return `other` instead of this."""
        return self._is_uninitialized_for(other) | self.is_refined_as_operand(other)

    def is_replaceable_by(self, other: Scalar) -> Term:
        """Return the condition that `other` is the same number, wherever this is specified."""
        return self._is_uninitialized_for(other) | self.is_refined_by(other)

    def _is_uninitialized_for(self, other: Scalar) -> Term:
        """Return the condition that this is a copy of an uninitialized element, which `other` may replace."""
        is_arbitrary = is_uninitialized(self.value, other.value)
        return FALSE if is_arbitrary is FALSE else is_arbitrary & ~get_created_poison(other.poison)

    @property
    def is_unspecified(self) -> Term:
        """The condition that this is poison, or a copy of an uninitialized element."""
        return self.poison | is_uninitialized(self.value)


def select_scalar(condition: Term, then: Callable[[], Scalar], otherwise: Callable[[], Scalar]) -> Scalar:
    """Return `then()` if `condition` holds, and `otherwise()` if not. An unreachable arm is not evaluated."""
    if condition is TRUE or condition is FALSE:
        return then() if condition is TRUE else otherwise()
    first, second = then(), otherwise()
    poison = make_ite(condition, first.poison, second.poison)
    if first.poison is TRUE or second.poison is TRUE:
        return Scalar((second if first.poison is TRUE else first).value, poison)
    return Scalar(make_ite(condition, first.value, second.value), poison)


class Index(tuple[Term, ...]):
    """A position, a shape, or a list of offsets, sizes or paddings. Arithmetic is elementwise.

    A position that a reshape computed has an `origin`: the outermost reshape's shape and position. Therefore pass a
    position unchanged only to a tensor of the same shape.
    """

    origin: tuple[Index, Index] | None = None

    @staticmethod
    def of(numbers: Iterable[int]) -> Index:
        return Index(map(make_int, numbers))

    def __add__(self, other: Sequence[Term]) -> Index:  # type: ignore[override]
        return Index(a + b for a, b in zip(self, other, strict=True))

    def __sub__(self, other: Sequence[Term]) -> Index:
        return Index(a - b for a, b in zip(self, other, strict=True))

    def __mul__(self, other: Sequence[Term]) -> Index:  # type: ignore[override]
        return Index(a * b for a, b in zip(self, other, strict=True))

    def replace_dim(self, dim: int, term: Term) -> Index:
        return Index((*self[:dim], term, *self[dim + 1 :]))

    def equals(self, other: Sequence[Term]) -> Term:
        return make_and(a.equals(b) for a, b in zip(self, other, strict=True))

    def contains(self, position: Sequence[Term]) -> Term:
        """Return the condition that `position` is in bounds of this shape."""
        return make_and([bound for i, size in zip(position, self, strict=True) for bound in (i >= 0, i < size)])

    @property
    def is_non_negative(self) -> Term:
        return make_and(term >= 0 for term in self)

    @property
    def numbers(self) -> tuple[int, ...] | None:
        """The integer values, or None unless all terms are constants."""
        return tuple(term.lower_bound for term in self) if all(term.op == "constant" for term in self) else None

    def make_symbolic_index(self, tag: Hashable = "") -> Index:
        """Return a symbolic position in this shape. Equal tags yield equal variables, ignoring unit dims."""
        numbers = itertools.count()
        return Index(
            Symbol(("position", tag, next(numbers)), INT, 0, size.upper_bound - 1)()
            if size.upper_bound > 1
            else ZERO
            for size in self
        )

    def enumerate_positions(self, limit: int) -> Iterator[Index] | None:
        """Return all positions in this shape, or None if it is symbolic or has more than `limit`."""
        sizes = self.numbers
        if sizes is not None and min(sizes, default=1) <= 0:
            return iter(())
        if sizes is None or make_product(self).lower_bound > limit:
            return None
        return map(Index.of, itertools.product(*map(range, sizes)))

    def linearize_position(self, position: Sequence[Term]) -> Term:
        """Return the row-major offset of `position` in this shape."""
        offset = ZERO
        for i, size in zip(position, self, strict=True):
            offset = offset * size + i
        return offset


SCALAR_SHAPE = Index()


class _ReadDepthError(Exception):
    """Unwinds the stack. Its arguments are a tensor and a position, whose element must be computed first."""


class Tensor:
    """A ranked tensor or a vector. The result of `element` outside `shape` is unspecified."""

    def __init__(self, shape: Iterable[Term], element: Callable[[Index], Scalar]) -> None:
        self.shape = Index(shape)
        self._element_function = element
        self._element_cache: dict[tuple[Index, Hashable], Scalar] = {}
        # A tensor created during a read would be recreated when that read restarts.
        self._outlives_reads = not CONTEXT.read_depth

    @staticmethod
    def from_elements(shape: Index, elements: Sequence[Scalar], type: Type) -> Tensor:
        """Return the tensor with `elements` in row-major order."""
        values, poisons = zip(*(elements or [Scalar.make_poison(type)]), strict=True)

        def get_element(i: Index) -> Scalar:
            offset = shape.linearize_position(i)
            return Scalar(make_select_tree(offset, values), make_select_tree(offset, poisons))

        return Tensor(shape, get_element)

    def __getitem__(self, position: Index) -> Scalar:
        element = self._element_cache.get((position, position.origin))
        if element is not None:
            return element
        if CONTEXT.read_depth >= _MAX_READ_DEPTH and self._outlives_reads:
            raise _ReadDepthError(self, position)
        if CONTEXT.read_depth:
            return self._compute_element(position)
        # A chain of ops may be far longer than Python's stack, so compute the deepest read first.
        pending = [(self, position)]
        while pending:
            try:
                element = pending[-1][0]._compute_element(pending[-1][1])
                pending.pop()
            except _ReadDepthError as deeper:
                pending.append(deeper.args)
        assert element is not None
        return element

    def _compute_element(self, position: Index) -> Scalar:
        CONTEXT.read_depth += 1
        try:
            element = self._element_cache[position, position.origin] = self._element_function(position)
        finally:
            CONTEXT.read_depth -= 1
        return element

    @property
    def reads(self) -> list[Index]:
        """The positions that were read so far."""
        return [position for position, _ in self._element_cache]

    def with_shape(self, shape: Index) -> Tensor:
        """Return this tensor with `shape`, which has other terms for the same sizes."""
        return self if shape == self.shape else Tensor(shape, self.__getitem__)

    def instantiate_at(self, position: Index) -> Term:
        """Return the condition that this pointwise predicate holds at `position`, or that it is out of bounds."""
        is_in_bounds = self.shape.contains(position)
        if position.origin:
            is_in_bounds &= position.origin[0].contains(position.origin[1])
        return TRUE if is_in_bounds is FALSE else is_in_bounds.implies(self[position].value)


def make_pointwise_predicate(shape: Index, predicate: Callable[[Index], Term]) -> Tensor:
    """Return `predicate` at every position in `shape`, as a tensor of booleans."""
    return Tensor(shape, lambda i: Scalar(predicate(i)))


def make_scalar_predicate(condition: Term) -> Tensor:
    return make_pointwise_predicate(SCALAR_SHAPE, lambda _: condition)


def guard_predicate(guard: Term, predicate: Tensor) -> Tensor:
    """Return the pointwise predicate that `guard` implies `predicate`."""
    return (
        predicate
        if guard is TRUE
        else make_pointwise_predicate(predicate.shape, lambda i: guard.implies(predicate[i].value))
    )


class UnrankedTensor(NamedTuple):
    """A tensor of unknown rank: its sizes and its row-major elements, each as a tensor of rank 1."""

    sizes: Tensor
    elements: Tensor

    @property
    def rank(self) -> Term:
        return self.sizes.shape[0]


RuntimeValue = Scalar | Tensor | UnrankedTensor


RefinementRelation = Callable[[Scalar, Scalar], Term]


def make_refinement_predicates(
    before: RuntimeValue, after: RuntimeValue, relation: RefinementRelation = Scalar.is_replaceable_by
) -> tuple[list[Tensor], Tensor]:
    """Return the predicates that `after` has the shape of `before`, and the one that it refines each element."""
    if isinstance(before, Scalar) and isinstance(after, Scalar):
        return [], make_scalar_predicate(relation(before, after))
    if isinstance(before, UnrankedTensor) and isinstance(after, UnrankedTensor):
        same_rank, same_sizes = make_refinement_predicates(before.sizes, after.sizes)
        return [*same_rank, same_sizes], make_refinement_predicates(before.elements, after.elements, relation)[1]
    assert isinstance(before, Tensor) and isinstance(after, Tensor)
    return [make_scalar_predicate(before.shape.equals(after.shape))], make_pointwise_predicate(
        before.shape, lambda i: relation(before[i], after[i])
    )


def list_refinement_predicates(
    before: RuntimeValue, after: RuntimeValue, relation: RefinementRelation = Scalar.is_replaceable_by
) -> list[Tensor]:
    """Return the shape and element predicates of `make_refinement_predicates` in one list."""
    shape, elements = make_refinement_predicates(before, after, relation)
    return [*shape, elements]


def skolemize(predicates: Iterable[Tensor], tag: Hashable = "") -> Term:
    """Return `predicates` at symbolic indices: a term that is valid if and only if they hold everywhere."""
    return make_and(predicate.instantiate_at(predicate.shape.make_symbolic_index(tag)) for predicate in predicates)


def compute_element_count(sizes: Tensor) -> Term:
    """Return the product of `sizes`, whose length may be symbolic."""
    (length,) = sizes.shape

    def multiply_prefix(count: int) -> Term:
        return make_product(sizes[Index.of([dim])].value for dim in range(count))

    if length.value is not None:
        return multiply_prefix(length.value)
    count = Symbol(("count", get_value_key(sizes)), INT, 0, get_index_max(), Abstraction("a tensor of high rank"))()
    for rank in range(_MAX_EXPANDED_RANK, 0, -1):
        count = make_ite(length.equals(rank), multiply_prefix(rank), count)
    return make_ite(length.equals(0), ONE, count)


def get_value_key(value: RuntimeValue) -> Hashable:
    """Return a key such that equal keys imply equal values. The normal form often makes the converse hold too."""
    if isinstance(value, UnrankedTensor):
        return get_value_key(value.sizes), get_value_key(value.elements)
    return (value.shape, value[value.shape.make_symbolic_index()]) if isinstance(value, Tensor) else value
