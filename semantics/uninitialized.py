"""The contents of `tensor.empty`: unspecified values, which are not poison.

`after` must be correct for all of its contents, and a proof may choose those of `before`. That choice is a witness.
Each tensor's contents are an uninterpreted function of the position. By default, the nth tensor of one type has the
same function on both sides, which is the identity witness.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import get_runtime_width, get_signed_range
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    Abstraction,
    Symbol,
    Term,
    find_symbols,
    list_subterms,
    make_constant_function,
    make_ite,
    substitute_symbols,
)
from foldcheck.syntax.ir.attributes import Type

UNINITIALIZED_ABSTRACTION = Abstraction("uninitialized contents")
AFTER_NAMESPACE = "after"  # the namespace of `after` in a concrete run

# Maps the symbol of a tensor in `before` to the bits of its element at each position.
Witness = Mapping[Symbol, Callable[..., Term]]


class Allocation(NamedTuple):
    """An uninitialized tensor. In a loop, its symbol takes the induction variables ahead of the position."""

    element_type: Type
    shape: Sequence[Term]
    argument_count: int


class UninitializedContents:
    """Names the uninitialized tensors of one run. Two runs with the same `namespace` share their symbols."""

    def __init__(
        self, namespace: Hashable = None, witness: Witness | None = None, poison: Term | None = None
    ) -> None:
        self.allocations: dict[Symbol, Allocation] = {}
        self.poison = poison  # if not None, the contents are zeros that are poison under this condition
        self.is_used = False
        self._namespace, self._witness = namespace, witness or {}
        self._counts: Counter[Hashable] = Counter()

    def allocate(self, allocation: Allocation) -> Callable[..., Term]:
        """Return the function from a position to the bits of the element there."""
        element_type, shape, argument_count = allocation
        kind = (element_type, tuple(size.value for size in shape), argument_count)
        self._counts[kind] += 1
        key = (UNINITIALIZED_ABSTRACTION, self._namespace, kind, self._counts[kind])
        symbol = Symbol(key, INT, *get_signed_range(get_runtime_width(element_type)), UNINITIALIZED_ABSTRACTION)
        self.allocations[symbol] = allocation
        return self._witness.get(symbol) or symbol.__call__


def make_uniform_contents(element_type: Type) -> Term:
    """Return the bits of one arbitrary element, for the witness in which all elements are equal."""
    bounds = get_signed_range(get_runtime_width(element_type))
    return Symbol((UNINITIALIZED_ABSTRACTION, None, element_type), INT, *bounds, UNINITIALIZED_ABSTRACTION)()


def is_uninitialized_read(term: Term) -> bool:
    return term.op == "symbol" and term.data.abstracted_source == UNINITIALIZED_ABSTRACTION


def depends_on_uninitialized(terms: Iterable[object]) -> bool:
    return any(symbol.abstracted_source == UNINITIALIZED_ABSTRACTION for symbol in find_symbols(terms))


def _may_depend_on_uninitialized(terms: Iterable[Term]) -> bool:
    """Return True unless `terms` depend on inputs alone: an uninterpreted op does not show what it has read."""
    return any(symbol.abstracted_source for symbol in find_symbols(terms))


def is_in_namespace(symbol: Symbol, namespace: Hashable) -> bool:
    return (
        symbol.abstracted_source == UNINITIALIZED_ABSTRACTION
        and isinstance(symbol.key, tuple)
        and symbol.key[1] == namespace
    )


def _get_copied_read(term: Term) -> Term | None:
    """Return the uninitialized read of which `term` is a copy, or None."""
    bits = term.args[0] if term.op == "float" else term
    while bits.op == "barrier":
        bits = bits.args[0]
    has_all_bits = term.op != "float" or (bits.lower_bound, bits.upper_bound) == get_signed_range(
        floats.get_float_type(term).width
    )
    return bits if is_uninitialized_read(bits) and has_all_bits else None


def _get_arms(term: Term) -> Sequence[Term]:
    return term.args[1:] if term.op == "choose" else term.args if term.op == "barrier" else ()


def _list_choices(value: Term) -> list[Term]:
    """Return `value` and the arms of its nested selections, each after its own arms."""
    visited, pending = {value}, [value]
    while pending:
        arms = [arm for arm in _get_arms(pending.pop()) if arm not in visited]
        visited.update(arms)
        pending += arms
    return sorted(visited, key=lambda term: term.id)


def is_uninitialized(value: Term, replacement: Term | None = None) -> Term:
    """Return the condition under which `value` is a copy of an uninitialized element.

    With `replacement`, the element must also be able to hold that value, which an extended integer may not.
    """
    choices = _list_choices(value)
    if not any(_get_copied_read(term) is not None for term in choices):
        return FALSE
    # The arm that a test of uninitialized contents selects, as in a minimum, is not arbitrary.
    has_dependent_test = _may_depend_on_uninitialized(term.args[0] for term in choices if term.op == "choose")
    conditions: dict[Term, Term] = {}
    for term in choices:
        if (read := _get_copied_read(term)) is not None:
            conditions[term] = TRUE
            if replacement is not None and replacement.sort is INT:
                conditions[term] = replacement.between(read.lower_bound, read.upper_bound)
        elif term.op == "barrier":
            conditions[term] = conditions[term.args[0]]
        elif term.op == "choose" and not (has_dependent_test and _may_depend_on_uninitialized(term.args[:1])):
            conditions[term] = make_ite(term.args[0], *(conditions[arm] for arm in term.args[1:]))
        else:
            conditions[term] = FALSE
    return conditions[value]


def list_computed_parts(value: Term) -> list[Term]:
    """Return the parts of `value` other than copies of uninitialized elements: tests, arms and positions."""
    parts: list[Term] = []
    for term in _list_choices(value):
        if (read := _get_copied_read(term)) is not None:
            parts += read.args
        elif term.op != "barrier":
            parts.append(term.args[0] if term.op == "choose" else term)
    return parts


def get_created_poison(poison: Term) -> Term:
    """Return the condition `poison` for arguments that hold no poison."""
    symbols = {
        t.data
        for t in list_subterms([poison])
        if t.op == "symbol" and t.sort is BOOL and not t.data.abstracted_source
    }
    return substitute_symbols([poison], {s: make_constant_function(FALSE) for s in symbols if is_poison_symbol(s)})[
        0
    ]


def is_poison_symbol(symbol: Symbol) -> bool:
    return isinstance(symbol.key, tuple) and symbol.key[-1] == "poison"
