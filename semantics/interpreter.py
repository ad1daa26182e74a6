"""Runs a function on symbolic or concrete values, and records the preconditions of that run."""

from collections import ChainMap
from collections.abc import Sequence
from typing import TypeGuard

from foldcheck.semantics import simplification_barriers
from foldcheck.semantics.function_attributes import ARGUMENT_ATTRIBUTES, RESULT_ATTRIBUTES
from foldcheck.semantics.loops import recurrences
from foldcheck.semantics.op_context import InterpreterCallbacks, OpContext, is_tracked_type
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.semantics.smt.terms import INT, TRUE
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import is_indexable
from foldcheck.semantics.trace import (
    Environment,
    TraceEntry,
    UnmodeledOpError,
    UnsupportedError,
)
from foldcheck.semantics.uninterpreted_ops import run_uninterpreted
from foldcheck.semantics.value_constraints import apply_attributes
from foldcheck.semantics.values import (
    RuntimeValue,
    Scalar,
    Tensor,
)
from foldcheck.semantics.verifier import is_return
from foldcheck.syntax.ir.attributes import VectorType, get_bit_width, get_element_type
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value


def run_function(state: State, function: Function, arguments: Sequence[RuntimeValue]) -> list[RuntimeValue]:
    outer, environment = state.stack, dict[Value, RuntimeValue]()
    state.stack = (*outer, function)
    try:
        arguments = apply_attributes(state, function.op, ARGUMENT_ATTRIBUTES, function.body[0].arguments, arguments)
        for block in _list_straight_line_blocks(function):
            arguments = _run_ops(state, environment, function.op, block, arguments, block.operations[-1])
        return list(
            apply_attributes(state, function.op, RESULT_ATTRIBUTES, block.operations[-1].operands, arguments)
        )
    finally:
        state.stack = outer


def run_block(
    state: State,
    parent: Operation,
    block: Block,
    arguments: Sequence[RuntimeValue],
    outer: Environment,
    terminator: Operation | None = None,
) -> list[RuntimeValue]:
    """Run each op up to `terminator`, and return that op's operands."""
    if state.loop_depth:
        state.induction_variables += tuple(value.value for value in arguments if _is_induction_variable(value))
    return _run_ops(state, ChainMap({}, outer) if outer else {}, parent, block, arguments, terminator)


_RUNNER = InterpreterCallbacks(run_function, run_block)


def _run_ops(
    state: State,
    environment: Environment,
    parent: Operation,
    block: Block,
    arguments: Sequence[RuntimeValue],
    terminator: Operation | None,
) -> list[RuntimeValue]:
    get_remaining_seconds()
    _bind_results(state, parent, [], block.arguments, arguments, environment)
    for op in block.operations:
        if not all(value in environment for value in op.operands + op.collect_captures()):
            raise UnsupportedError(parent.name, f"{parent.name} at line {parent.line} has a graph region")
        if op is terminator:
            _bind_results(state, op, op.operands, [], [], environment)
            return [environment[value] for value in op.operands]
        results = _run_op(state, op, environment)
        results = (
            results if state.config.unroll_config.is_concrete else simplification_barriers.wrap_in_barriers(results)
        )
        if state.config.result_filter and state.guard is TRUE and not state.loop_depth + state.body_depth:
            results = state.config.result_filter(op, results)
        _bind_results(state, op, op.operands, op.results, results, environment)
    return []


def _bind_results(
    state: State,
    op: Operation,
    operands: Sequence[Value],
    ssa_values: Sequence[Value],
    values: Sequence[RuntimeValue],
    environment: Environment,
) -> None:
    results = list(zip(ssa_values, values, strict=True))
    environment.update(results)
    state.trace.entries.append(TraceEntry(op, [(value, environment[value]) for value in operands], results))
    for value in values if state.config.assumes_conditions else ():
        if not isinstance(value, Scalar):
            state.assume_sizes_fit(op, value)


def _run_op(state: State, op: Operation, environment: Environment) -> Sequence[RuntimeValue]:
    """Return the results of `op` from its declared, built-in or uninterpreted semantics."""
    definition = OP_DEFINITIONS.get(op.name)
    if not definition and (declared := state.config.external_semantics.get_op_semantics(op)):
        if state.is_per_element and any(is_tracked_type(result.type) for result in op.results):
            raise UnmodeledOpError
        context = OpContext(_RUNNER, state, op, environment)
        values = declared(context, [environment[value] for value in op.operands])
        return [
            context.conform_to_type(value, result.type) for value, result in zip(values, op.results, strict=True)
        ]
    if not (
        definition
        and definition.interpret
        and definition.has_semantics_for(op)
        and all(map(_has_modeled_type, op.operands + op.results))
        and not (state.config.region_key and Trait.MASKABLE in definition.traits)
    ):
        return run_uninterpreted(state, op, environment)
    if state.is_per_element and (
        (op.regions and not definition.traits & (Trait.CONTROL_FLOW | Trait.STRUCTURED))
        or any(is_tracked_type(result.type) for result in op.results)
    ):
        raise UnmodeledOpError
    context, condition_count, entry_count = (
        OpContext(_RUNNER, state, op, environment),
        len(state.trace.conditions),
        len(state.trace.entries),
    )
    groups = zip(definition.groups, definition.split_operands(op).values(), strict=True)
    try:
        results = definition.interpret(
            context, *(context.resolve_operand_group(group, values) for group, values in groups)
        )
    except UnmodeledOpError:
        if op.regions:  # their conditions may refer to values that are out of scope outside them
            del state.trace.entries[entry_count:]
            state.trace.conditions[condition_count:] = [
                c for c in state.trace.conditions[condition_count:] if c.op is op
            ]
        return run_uninterpreted(state, op, environment)
    results = results if isinstance(results, list) else [results]
    for index, condition in enumerate(state.trace.conditions[condition_count:], condition_count):
        if condition.predicate.shape and not condition.readers:
            same_rank_results = [
                r for r in results if isinstance(r, Tensor) and len(r.shape) == len(condition.predicate.shape)
            ]
            state.trace.conditions[index] = condition._replace(readers=same_rank_results)
    return [context.conform_to_type(value, result.type) for value, result in zip(results, op.results, strict=True)]


def _list_straight_line_blocks(function: Function) -> list[Block]:
    """Return the blocks in execution order. Raise UnsupportedError unless each but the last ends in `cf.br`."""
    blocks, unvisited = function.body[:1], {block.label: block for block in function.body[1:]}
    while not is_return(last := blocks[-1].operations[-1], function):
        target = unvisited.pop(last.successors[0], None) if last.name == "cf.br" and last.successors else None
        if target is None or [value.type for value in target.arguments] != [value.type for value in last.operands]:
            raise UnsupportedError(last.name, f"{last.name} at line {last.line} is control flow without semantics")
        blocks.append(target)
    return blocks


def _is_induction_variable(value: RuntimeValue) -> TypeGuard[Scalar]:
    """Return True if `value`, an argument of a loop's body, is an integer that the loop does not carry."""
    return (
        isinstance(value, Scalar)
        and value.value.sort is INT
        and not (
            value.value.op == "symbol" and value.value.data.abstracted_source == recurrences.LOOP_RESULT_ABSTRACTION
        )
    )


def _has_modeled_type(value: Value) -> bool:
    type = value.type
    return get_bit_width(get_element_type(type)) > 0 and (is_indexable(type) or not isinstance(type, VectorType))
