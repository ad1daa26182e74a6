"""Checks in one pass that a long function behaves the same if its uninitialized contents are poison.

That holds if it only moves and overwrites them. Poison needs no witness, so the function can be checked by cones.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from foldcheck.checks.refinement.solver_portfolio import is_unsat_abstractly
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    TRUE,
    Abstraction,
    Symbol,
    Term,
    find_symbols,
    make_constant_function,
    substitute_symbols,
)
from foldcheck.semantics.symbolic_values import make_symbolic_scalar
from foldcheck.semantics.uninitialized import UninitializedContents
from foldcheck.semantics.values import RuntimeValue, Scalar, Tensor, UnrankedTensor
from foldcheck.syntax.ir.attributes import get_element_type
from foldcheck.syntax.ir.operation import Operation

# The poison bit of all uninitialized elements, so that terms show where it propagates.
TAINT = Symbol("uninitialized contents are poison", BOOL)


def hide_computed_elements(
    contents: UninitializedContents, op: Operation, results: Sequence[RuntimeValue]
) -> Sequence[RuntimeValue]:
    """Return `results` with uninterpreted elements if a region computed them untainted, which keeps terms small."""
    return [
        Tensor(
            value.shape,
            partial(
                make_symbolic_scalar, object(), get_element_type(ssa_value.type), Abstraction("an earlier result")
            ),
        )
        if op.regions and isinstance(value, Tensor) and not (contents.is_used and is_tainted(value))
        else value
        for ssa_value, value in zip(op.results, results, strict=True)
    ]


def is_tainted(value: RuntimeValue) -> bool:
    """Return False if `value` is shown not to depend on TAINT."""
    if isinstance(value, UnrankedTensor):
        return is_tainted(value.sizes) or is_tainted(value.elements)
    tensor = Tensor((), lambda _: value) if isinstance(value, Scalar) else value
    position = tensor.shape.make_symbolic_index()
    element = tensor[position]
    if not has_taint_symbol(element):
        return False
    with_taint, without_taint = (
        substitute_symbols([element.poison], {TAINT: make_constant_function(x)})[0] for x in (TRUE, FALSE)
    )
    return has_taint_symbol([element.value, with_taint]) or not is_unsat_abstractly(
        [tensor.shape.contains(position) & with_taint & ~without_taint]
    )


def has_taint_symbol(terms: Iterable[Term]) -> bool:
    return TAINT in find_symbols(terms)
