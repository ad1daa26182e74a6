"""Runs the region of a control-flow op, which is reached only under some condition."""

from collections.abc import Sequence

from foldcheck.semantics.op_context import OpContext, is_tracked_type
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import TRUE, Term, make_ite
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, select_scalar
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.operation import Block


def reject_tracked_values(context: OpContext) -> None:
    """Raise UnmodeledOpError if the op defines a tracked value: its claim cannot be assumed conditionally."""
    has_calls = any(has_trait(inner, Trait.CALL) for inner in context.op.walk())
    ops = [context.op, *(callee.op for callee in (list_with_callees(context.stack[-1])[1:] if has_calls else ()))]
    values = (value for op in ops for inner in op.walk() for value in inner.results)
    if any(is_tracked_type(value.type) for value in values):
        raise UnmodeledOpError


def run_region(
    context: OpContext, state: State, block: Block, arguments: Sequence[RuntimeValue]
) -> list[RuntimeValue]:
    """Return the values that `block` yields. A terminator with a region of its own runs like any other op."""
    last = block.operations[-1]
    return context.run_block(state, block, arguments, None if last.regions else last)


def merge_values(condition: Term, then: RuntimeValue, otherwise: RuntimeValue) -> RuntimeValue:
    """Return the value that is `then` if `condition` holds, and `otherwise` if not."""
    if then is otherwise or condition is TRUE:
        return then
    if isinstance(then, Scalar) and isinstance(otherwise, Scalar):
        return select_scalar(condition, lambda: then, lambda: otherwise)
    assert isinstance(then, Tensor) and isinstance(otherwise, Tensor)
    shape = (make_ite(condition, m, n) for m, n in zip(then.shape, otherwise.shape, strict=True))
    return Tensor(shape, lambda i: select_scalar(condition, lambda: then[Index(i)], lambda: otherwise[Index(i)]))
