"""A shorter goal for two values that only copy their inputs' elements: both copy the same element.

It implies that the values and the poison agree, and states each position once rather than twice.
"""

from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, Symbol, Term, make_int, make_ite
from foldcheck.semantics.values import Scalar


def make_same_origin_condition(before: Scalar, after: Scalar) -> Term | None:
    """Return a condition that implies that the scalars are equal, or None unless both are copies with poison."""
    if before.poison is FALSE or before == after:
        return None
    old, new = _find_origin(before), _find_origin(after)
    return None if old is None or new is None else old.equals(new)


def _find_origin(scalar: Scalar) -> Term | None:
    """Return a number that identifies the copied element, or None if `scalar` is not a choice between copies."""
    origins: dict[Term, tuple[Term, Term]] = {}  # for each arm: its number, and when a copy of it is poison
    pending = [scalar.value]
    while pending:
        term = pending[-1]
        if term.op != "choose":
            origins[pending.pop()] = _identify_element(term)
        elif missing := [arm for arm in term.args[1:] if arm not in origins]:
            pending += missing
        else:
            test, (then, otherwise) = term.args[0], (origins[arm] for arm in term.args[1:])
            origins[pending.pop()] = make_ite(test, then[0], otherwise[0]), make_ite(test, then[1], otherwise[1])
    origin, poison = origins[scalar.value]
    return origin if poison is scalar.poison else None


def _identify_element(term: Term) -> tuple[Term, Term]:
    """An input's elements get uninterpreted numbers, so two are provably equal only at equal positions."""
    read = term.args[0] if term.op == "float" else term
    key = read.data.key if read.op == "symbol" and not read.data.abstracted_source else None
    if isinstance(key, tuple) and len(key) == 3 and key[1] == "element":
        origin = Symbol((key[0], "origin"), INT, 0, INDEX_MAX)(*read.args)
        return origin, Symbol((key[0], "poison"), BOOL)(*read.args)
    return make_int(-1 - term.id), FALSE
