"""Produces an op from its definition alone: draws operand types and attributes, and keeps what verifies.

The op's `type_relations` determine the operands' shapes. By default each group gets one operand, which is a scalar
or has the shape of the result. An op with a region, or with a `Slice`, `Reassociation` or `Tiling` relation, needs
a handwritten producer.
"""

import math
import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.related_operands import draw_related_operands, has_shape_relations
from foldcheck.fuzzing.generators.value_types import ELEMENT_TYPES, I1, ValueType, make_static_type
from foldcheck.semantics.fastmath import VALUE_CHANGING_FLAGS
from foldcheck.semantics.op_definition import OP_DEFINITIONS, OpDefinition
from foldcheck.semantics.smt.context import term_scope
from foldcheck.syntax import assembly_format
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I32,
    I64,
    Attribute,
    DenseArray,
    NumberAttr,
    NumericType,
    OpaqueAttr,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InvalidIRError
from foldcheck.syntax.ir.operation import Operation, Value

_MAX_ATTEMPT_COUNT = 8
_UNCONFIGURED_ELEMENT_WEIGHT = 0.02


class _TypeSignature(NamedTuple):
    operands: Sequence[ValueType]
    results: Sequence[ValueType]


def produce_from_definition(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    """Emit `op_name` with a result of `type` and return that result, or return None if no candidate verifies."""
    definition, rng = OP_DEFINITIONS[op_name], builder.rng
    if has_shape_relations(definition):
        return _produce_from_relations(builder, op_name, type)
    prototype = make_static_type(type.element, [2] * type.rank, type.container)
    signatures = _find_signatures(definition, op_name, prototype)
    weights = [
        math.prod(
            1 if operand.element in builder.config.elements else _UNCONFIGURED_ELEMENT_WEIGHT for operand in types
        )
        for types in (set(signature.operands) for signature in signatures)
    ]
    for _ in range(_MAX_ATTEMPT_COUNT if signatures else 0):
        shaped = builder.draw_tensor_type(type.element, builder.draw_sizes(1)) if type.is_scalar else type
        operands, results = (
            [item if item.is_scalar else shaped.with_element(item.element) for item in types]
            for types in rng.choices(signatures, weights)[0]
        )
        attributes = builder.reuse_choice((op_name, type), lambda: _draw_attributes(rng, definition, type))
        with term_scope():
            op = _build_valid_op(definition, op_name, _TypeSignature(operands, results), attributes)
        if op and builder.can_emit(op):
            return _emit_op(builder, op, builder.get_operands(op_name, operands), results)
    return None


def _produce_from_relations(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    definition = OP_DEFINITIONS[op_name]
    if definition.result_constraint and not definition.result_constraint.accepts(type.to_ir()):
        return None
    for _ in range(_MAX_ATTEMPT_COUNT):
        if not (related := draw_related_operands(builder, definition, type)):
            return None
        operands = [operand for group in related.groups for operand in group]
        attributes = _draw_attributes(builder.rng, definition, type) | related.attributes
        if definition.has_segments:
            attributes[assembly_format.SEGMENT_SIZES] = DenseArray(I32, tuple(map(len, related.groups)))
        with term_scope():
            op = _build_valid_op(
                definition, op_name, _TypeSignature([operand.type for operand in operands], [type]), attributes
            )
        if op and builder.can_emit(op):
            names = [
                builder.get_value(operand.type) if operand.number is None else builder.get_index(operand.number)
                for operand in operands
            ]
            return _emit_op(builder, op, names, [type])
    return None


def _emit_op(
    builder: FunctionBuilder, op: Operation, operand_names: Sequence[str], results: Sequence[ValueType]
) -> str:
    definition = OP_DEFINITIONS[op.name]
    for operand, name in zip(op.operands, operand_names, strict=True):
        operand.name = name
    state = assembly_format.PrintState(op, definition.split_operands(op), {}, _format_names, lambda *_: "")
    return builder.emit_op(op.name + definition.print(state), *results)


def _format_names(values: Sequence[Value]) -> str:
    return join_with_commas(value.name for value in values)


@cache
def _find_signatures(definition: OpDefinition, op_name: str, result: ValueType) -> list[_TypeSignature]:
    """Return the signatures with a first `result` that verify, in which at most one operand type differs."""
    constraint = definition.result_constraint
    if constraint and not constraint.accepts(result.to_ir()):
        return []
    result_lists = [[result]] if constraint else [[result], [result] * 2, [result, result.with_element(I1)]]
    scalars = [ValueType(element) for element in ELEMENT_TYPES]
    shaped = make_static_type(I1, [2]) if result.is_scalar else result
    all_types = [*scalars, *map(shaped.with_element, ELEMENT_TYPES)]
    rng = random.Random(0)  # the cached list must not depend on the caller's seed
    attribute_sets = {tuple(_draw_attributes(rng, definition, result).items()): None for _ in range(3)}
    for candidates in (scalars, all_types) if result.is_scalar else (all_types,):
        allowed = [[type for type in candidates if g.constraint.accepts(type.to_ir())] for g in definition.groups]
        operand_lists = dict.fromkeys(
            tuple(other if index == other_index else common for index in range(len(allowed)))
            for other_index, other_types in enumerate(allowed)
            for common in candidates
            if all(common in types for index, types in enumerate(allowed) if index != other_index)
            for other in other_types
        )
        with term_scope():
            signatures = [
                signature
                for operands in (operand_lists if allowed else [()])
                for signature in (_TypeSignature(operands, results) for results in result_lists)
                if any(_build_valid_op(definition, op_name, signature, dict(items)) for items in attribute_sets)
            ]
        if signatures:
            return signatures
    return []


def _build_valid_op(
    definition: OpDefinition, op_name: str, signature: _TypeSignature, attributes: dict[str, Attribute]
) -> Operation | None:
    """Return the op with `signature` and `attributes`, or None if its verifier rejects it."""
    op = Operation(op_name)
    op.operands, op.results = ([Value("", type.to_ir()) for type in types] for types in signature)
    op.attributes = dict(attributes)
    try:
        definition.verify(op)
    except InvalidIRError:
        return None
    return op


def _draw_attributes(rng: random.Random, definition: OpDefinition, result: ValueType) -> dict[str, Attribute]:
    """Return random inherent attributes for an op with one operand in each group."""
    attributes = {
        directive.attribute_name: _draw_attribute(rng, directive, result) for directive in definition.directives
    }
    if definition.has_segments:
        attributes[assembly_format.SEGMENT_SIZES] = DenseArray(I32, (1,) * len(definition.groups))
    return {name: value for name, value in attributes.items() if value is not None}


def _draw_attribute(
    rng: random.Random, directive: assembly_format.Directive, result: ValueType
) -> Attribute | None:
    """Return a value for the attribute of `directive`, or None to omit it."""
    match directive:
        case assembly_format.EnumKeyword(options=options):
            return None if "" in options and rng.random() < 0.6 else rng.choice(list(options.values()))
        case assembly_format.FlagSet():
            # A flag that relaxes float results would hide a wrong value.
            flags = [
                name
                for name, implied in directive.flags_by_keyword.items()
                if implied and VALUE_CHANGING_FLAGS.isdisjoint(implied)
            ]
            flags = [flag for flag in flags if rng.random() < (0.1 if "nnan" in flags else 0.5)]
            return OpaqueAttr(directive.name, join_with_commas(flags)) if flags else None
        case assembly_format.MixedIndexList():
            return DenseArray(I64, (DYNAMIC,))
        case assembly_format.IntegerDirective():
            return NumberAttr(rng.randrange(max(result.rank, 1) if result.container else 4), directive.type)
        case assembly_format.IntegerListDirective():
            return DenseArray(I64, tuple(rng.sample(range(result.rank), result.rank)))
        case assembly_format.AttributeDirective() if isinstance(result.element, NumericType):
            return NumberAttr(-rng.randrange(2), result.element)
    return None
