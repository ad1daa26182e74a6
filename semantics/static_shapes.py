"""Static sizes as terms, so that one verifier both checks a concrete op and states when an op of a rule is valid.

A size is an integer, DYNAMIC, or an ite of sizes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from foldcheck.semantics.smt.context import CONTEXT
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    ONE,
    TRUE,
    Term,
    intern_term,
    make_and,
    make_bool,
    make_int,
    make_ite,
    make_or,
    make_product,
    make_sum,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, Attribute, TensorType, Type
from foldcheck.syntax.ir.errors import verify_that

# In a rule, a type's shape and an op's static lists hold terms.
Size = int | Term


class SymbolicEncoding(Attribute):
    """An encoding of a rule's type. Equal numbers mean equal encodings, and 0 means none."""

    number: Term

    def __str__(self) -> str:
        return "an encoding"


def add_verifier_constraint(condition: Term, message: str) -> None:
    """Raise InvalidIRError with `message` if `condition` is false, and record it if it is symbolic."""
    verify_that(condition is not FALSE, message)
    if condition is not TRUE:
        CONTEXT.verifier_constraints[-1].append(condition)


@contextmanager
def collect_verifier_constraints() -> Iterator[list[Term]]:
    """Yield the list that receives the verifier constraints that depend on a rule's metavariables."""
    CONTEXT.verifier_constraints.append([])
    try:
        yield CONTEXT.verifier_constraints[-1]
    finally:
        CONTEXT.verifier_constraints.pop()


def make_size_term(size: Size) -> Term:
    return size if isinstance(size, Term) else make_int(size)


def is_dynamic(size: Size) -> Term:
    if not isinstance(size, Term):
        return make_bool(size == DYNAMIC)
    if size.op == "choose":
        return make_ite(size.args[0], is_dynamic(size.args[1]), is_dynamic(size.args[2]))
    return make_bool(size.value == DYNAMIC)


def are_static(sizes: Iterable[Size]) -> Term:
    return make_and(~is_dynamic(size) for size in sizes)


def get_static_value(size: Size) -> Term:
    """Return the value of `size` in the cases where it is static."""
    size = make_size_term(size)
    if size.op != "choose":
        return make_int(size.lower_bound) if size.lower_bound == size.upper_bound else size
    condition, then, otherwise = size.args
    if DYNAMIC in (then.value, otherwise.value):
        return get_static_value(otherwise if then.value == DYNAMIC else then)
    return make_ite(condition, get_static_value(then), get_static_value(otherwise))


def make_static_size(value: Term) -> Term:
    """Return `value` as a static size. INT64_MIN, also the bits of -0.0 in f64, must stay distinct from DYNAMIC."""
    return intern_term("sum", (DYNAMIC,), (ONE,), INT, DYNAMIC, DYNAMIC) if value.value == DYNAMIC else value


def make_static_if(condition: Term, value: Term) -> Term:
    return make_ite(condition, make_static_size(value), make_int(DYNAMIC))


def compute_size(function: Callable[..., Term], *sizes: Size) -> Term:
    """Return `function` of the static `sizes`, or DYNAMIC if any of them is dynamic."""
    is_static = are_static(sizes)
    return (
        make_int(DYNAMIC)
        if is_static is FALSE
        else make_static_if(is_static, function(*map(get_static_value, sizes)))
    )


def add_sizes(sizes: Iterable[Size]) -> Term:
    return compute_size(lambda *numbers: make_sum(numbers), *sizes)


def multiply_sizes(sizes: Iterable[Size]) -> Term:
    return compute_size(lambda *numbers: make_product(numbers), *sizes)


def require_if_static(predicate: Callable[..., Term], *sizes: Size) -> Term:
    """Return the condition that `predicate` holds of `sizes` if all of them are static."""
    is_static = are_static(sizes)
    return TRUE if is_static is FALSE else is_static.implies(predicate(*map(get_static_value, sizes)))


def are_sizes_compatible(left: Size, right: Size) -> Term:
    """Return the condition that the two sizes can be equal at run time."""
    return TRUE if left == right else require_if_static(Term.equals, left, right)


def are_sizes_equal(left: Size, right: Size) -> Term:
    if left == right:
        return TRUE
    return make_ite(is_dynamic(left), is_dynamic(right), ~is_dynamic(right) & are_sizes_compatible(left, right))


def select_first_static(sizes: Sequence[Size]) -> Term:
    """Return the first static size in `sizes`, or DYNAMIC if there is none."""
    first, *rest = sizes
    return (
        make_ite(is_dynamic(first), select_first_static(rest), get_static_value(first))
        if rest
        else make_size_term(first)
    )


def are_shapes_equal(left: Sequence[Size], right: Sequence[Size]) -> Term:
    return make_and(map(are_sizes_equal, left, right, strict=False)) if len(left) == len(right) else FALSE


def are_types_equal(left: Type, right: Type) -> Term:
    if left is right or not isinstance(left, TensorType) or not isinstance(right, TensorType):
        return make_bool(left is right)
    if isinstance(left.encoding, SymbolicEncoding) and isinstance(right.encoding, SymbolicEncoding):
        same_encoding = left.encoding.number.equals(right.encoding.number)
    else:
        same_encoding = make_bool(left.encoding is right.encoding)
    return make_bool(left.element is right.element) & same_encoding & are_shapes_equal(left.shape, right.shape)


def can_cast(left: Type, right: Type) -> Term:
    """Return the condition that two tensor types can have the same run-time shape."""
    if isinstance(left, TensorType) and isinstance(right, TensorType):
        return (
            make_and(map(are_sizes_compatible, left.shape, right.shape, strict=False))
            if left.rank == right.rank
            else FALSE
        )
    return TRUE


def is_rank_reduction(sizes: Sequence[Size], shape: Sequence[Size]) -> Term:
    """Return the condition that `shape` is `sizes` without some static unit dims."""
    matched = {
        0: TRUE
    }  # for each count, the condition that the prefix of `sizes` reduces to that many leading dims
    for prefix_length, size in enumerate(sizes, 1):
        matched = {
            count: make_or(
                [
                    matched[count] & are_sizes_equal(size, 1) if count in matched else FALSE,
                    matched[count - 1] & are_sizes_equal(size, shape[count - 1]) if count - 1 in matched else FALSE,
                ]
            )
            for count in range(max(prefix_length + len(shape) - len(sizes), 0), min(prefix_length, len(shape)) + 1)
        }
    return matched.get(len(shape), FALSE)
