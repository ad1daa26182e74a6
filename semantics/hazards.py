"""Cases that `after` may not introduce, and whose presence in `before` excuses no other change.

A hazard has two interpretations: undefined behavior, or the result that the op's semantics computes. A boolean
input selects one for both sides, so a proof holds under both. A concrete run selects undefined behavior.
"""

from enum import Enum

from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.smt.integers import get_index_max, get_runtime_width
from foldcheck.semantics.smt.terms import BOOL, TRUE, Symbol, Term, make_and
from foldcheck.semantics.values import Tensor
from foldcheck.syntax.ir.attributes import get_element_type

SELECTOR_KEY = "interpretation"
_MAX_OBJECT_BYTES = 2**57  # the largest virtual address space of any 64-bit processor


class Hazard(Enum):
    """Each kind has its own selector, so one kind in `before` does not excuse another in `after`."""

    RACE = "race"
    COUNTER_OVERFLOW = "counter overflow"
    REMAINDER_OVERFLOW = "remainder overflow"
    LOWERED_DIVISION_OVERFLOW = "lowered division overflow"


def make_selector(context: OpContext, *key: object) -> Term:
    """Return the boolean input that selects between two interpretations. It is true in a concrete run."""
    return TRUE if context.state.config.unroll_config.is_concrete else Symbol((SELECTOR_KEY, *key), BOOL)()


def guard_hazard(context: OpContext, hazard: Hazard, is_absent: Term, *scope: object) -> Term:
    """Return the precondition for `is_absent`. Only a hazard of `before` with an equal `scope` excuses it."""
    return is_absent if is_absent is TRUE else make_selector(context, hazard.value, *scope).implies(is_absent)


def forbid_hazard(context: OpContext, hazard: Hazard, is_absent: Term, name: str) -> None:
    """Require `is_absent` under the interpretation in which `hazard` is undefined behavior."""
    if is_absent is TRUE:
        return
    context.add_precondition(guard_hazard(context, hazard, is_absent), name)
    context.add_unspecified_precondition(
        is_absent, name
    )  # keeps the solver from proposing inputs that a concrete run rejects


def assume_allocated(context: OpContext, *results: Tensor) -> None:
    """Assume that each dynamic size of the op's operands and of `results` fits the address space.

    The IR does not state this bound, so it only excuses a counter overflow: under the other interpretation of that
    hazard, a proof must hold for all sizes.
    """
    if not context.state.config.assumes_conditions or context.state.is_per_element:
        return
    max_bits = 8 * min(get_index_max(), _MAX_OBJECT_BYTES)
    operands = ((operand, context.environment[operand]) for operand in context.op.operands)
    fits = make_and(
        size <= max_bits // get_runtime_width(get_element_type(value.type))
        for value, tensor in (*operands, *zip(context.op.results, results, strict=False))
        if isinstance(tensor, Tensor)
        for size in tensor.shape
        if size.value is None
    )
    if fits is not TRUE:
        context.add_assumption(guard_hazard(context, Hazard.COUNTER_OVERFLOW, fits), "each tensor fits in memory")
