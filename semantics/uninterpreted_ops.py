"""Runs an op that has no semantics: its results are uninterpreted, and so are most of its preconditions."""

from collections.abc import Iterator, Sequence
from typing import Any

from foldcheck.semantics import effects
from foldcheck.semantics.smt.floats import get_fixed_nan_bits
from foldcheck.semantics.smt.integers import get_index_max
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, ONE, ZERO, Abstraction, Symbol, Term, make_ite
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import make_symbolic_scalar, make_symbolic_value
from foldcheck.semantics.trace import (
    ConditionKind,
    Environment,
    UninterpretedOpCall,
    UnmodeledOpError,
)
from foldcheck.semantics.values import (
    RuntimeValue,
    Scalar,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, I1, INDEX, ShapedType, TensorType, Type
from foldcheck.syntax.ir.operation import Operation
lazy from foldcheck.syntax.memref_types import convert_memref_to_tensor, is_memref


def run_uninterpreted(state: State, op: Operation, environment: Environment) -> Sequence[RuntimeValue]:
    """Return the symbolic results of `op`, and record its preconditions."""
    is_pure = state.config.external_semantics.is_pure(op) and effects.is_repeatable(op)
    is_convergent = is_pure and state.config.is_convergent(op)
    if (
        is_pure
        and not is_convergent
        and not op.regions
        and not op.collect_references()
        and all(_is_scalar(v.type) for v in op.operands + op.results)
    ):
        return _apply_uninterpreted_function(state, op, [environment[value] for value in op.operands])
    if state.is_per_element or state.loop_depth:  # its results would have to differ between iterations
        raise UnmodeledOpError
    for name, condition, kind in _list_preconditions(op, environment):
        state.add_precondition(op, condition, name, kind)
    key = state.config.get_call_key(
        UninterpretedOpCall(op, environment, state.stack, is_pure, state.guard, is_convergent)
    )
    if is_pure:  # an op without effects may still be unsafe to speculate
        state.add_precondition(
            op,
            Symbol((key, "defined"), BOOL, abstracted_source=Abstraction.from_op_name(op.name))(),
            "the op has no undefined behavior",
            ConditionKind.UNINTERPRETED_PRECONDITION,
        )
    elif effects.may_not_return(op) and not state.config.unroll_config.is_concrete:
        state.add_barrier(op)
    return [
        make_symbolic_value((key, index), result.type, Abstraction.from_op_name(op.name))
        for index, result in enumerate(op.results)
    ]


def _apply_uninterpreted_function(state: State, op: Operation, operands: Sequence[Any]) -> Sequence[RuntimeValue]:
    """Return the results of a pure scalar `op` as uninterpreted functions of `operands`."""
    types = tuple(value.type for value in op.operands + op.results)
    key = (op.name, state.config.external_semantics.get_significant_attributes(op), types, state.config.region_key)
    arguments = [term for operand in operands for term in (operand.value, make_ite(operand.poison, ONE, ZERO))]
    float_terms = (operand.value for operand in operands if operand.value.sort is not INT)
    arguments += (get_fixed_nan_bits(state.config.fastmath.choose_nan_bits(term)) for term in float_terms)
    state.add_precondition(
        op,
        Symbol(key, BOOL, abstracted_source=Abstraction.from_op_name(op.name))(*arguments),
        "the op has no undefined behavior",
        ConditionKind.UNINTERPRETED_PRECONDITION,
    )
    return [
        make_symbolic_scalar((key, index), result.type, Abstraction.from_op_name(op.name), arguments)
        for index, result in enumerate(op.results)
    ]


def _list_preconditions(op: Operation, environment: Environment) -> Iterator[tuple[str, Term, ConditionKind]]:
    """Yield what is known of the preconditions of an uninterpreted op: assertions, traps and memory bounds."""
    operands = [environment[value] for value in op.operands]
    if effects.is_trap(op):
        yield "the op is not reached", FALSE, ConditionKind.UNSPECIFIED_PRECONDITION
    for name, value in zip(op.operands, operands, strict=True) if effects.is_assertion(op) else ():
        if name.type is I1 and isinstance(value, Scalar):
            yield "the condition holds", value.value < 0, ConditionKind.UNSPECIFIED_PRECONDITION
    if shape := get_accessed_shape(op):
        for size, index in zip(shape, operands[-len(shape) :], strict=True):
            assert isinstance(index, Scalar)
            upper_bound = get_index_max() if size == DYNAMIC else size
            yield (
                "the indices are in bounds",
                ~index.poison & index.value.between(0, upper_bound - 1),
                ConditionKind.PRECONDITION,
            )


def get_accessed_shape(op: Operation) -> Sequence[int] | None:
    """Return the shape of the memref of which `op` accesses one element, whose indices are the last operands."""
    if not op.name.startswith("memref.") or not op.name.endswith(("load", "store", "atomic_rmw")):
        return None
    for position, operand in enumerate(op.operands):
        if is_memref(operand.type) and isinstance(type := convert_memref_to_tensor(operand.type), TensorType):
            index_types = [value.type for value in op.operands[position + 1 :]]
            if index_types == [INDEX] * type.rank:
                return type.shape
    return None


def _is_scalar(type: Type) -> bool:
    return not isinstance(type, ShapedType)
