"""Hides each op's results from the normal form, so that a solver has to reason from one op to the next.

A barrier is a term that equals its argument and is opaque to simplification. Constants get none.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from foldcheck.semantics.smt.context import CONTEXT
from foldcheck.semantics.smt.terms import INT, TERM_BUILDERS, Term, intern_term
from foldcheck.semantics.values import RuntimeValue, Scalar, Tensor


def enable_barriers() -> AbstractContextManager[None]:
    """Return a context in which each op's results get a barrier."""
    return CONTEXT.override(has_simplification_barriers=True)


def wrap_in_barriers(values: Sequence[RuntimeValue]) -> Sequence[RuntimeValue]:
    """Return `values` wrapped in barriers if those are enabled, and unchanged otherwise."""
    return list(map(_wrap_value, values)) if CONTEXT.has_simplification_barriers else values


def _wrap_value(value: RuntimeValue) -> RuntimeValue:
    if isinstance(value, Tensor):
        return Tensor(map(make_barrier, value.shape), lambda position: _wrap_scalar(value[position]))
    return _wrap_scalar(value) if isinstance(value, Scalar) else value


def _wrap_scalar(scalar: Scalar) -> Scalar:
    return scalar._replace(value=make_barrier(scalar.value))


def make_barrier(term: Term) -> Term:
    if term.op == "float":  # it must keep its bits, even as a NaN
        return TERM_BUILDERS["float"](term.data, make_barrier(term.args[0]))
    is_constant = term.op == "constant" if term.sort is INT else term.op == "nan"
    return (
        term
        if is_constant
        else intern_term("barrier", None, (term,), term.sort, term.lower_bound, term.upper_bound)
    )


TERM_BUILDERS["barrier"] = lambda _, term: make_barrier(term)
