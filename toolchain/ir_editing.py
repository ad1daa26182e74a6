"""Clones IR, and edits functions to make them smaller."""

import copy
import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from foldcheck.checks.function_check import ParsedModule
from foldcheck.syntax.assembly_format import make_function_type
from foldcheck.syntax.ir.attributes import (
    Attribute,
    DenseElements,
    NumberAttr,
    TensorType,
    Type,
    VectorType,
    get_storage_size,
)
from foldcheck.syntax.ir.op_names import CONSTANT_OP
from foldcheck.syntax.ir.operation import Block, Operation, Value, collect_functions


def clone_program(program: ParsedModule) -> tuple[ParsedModule, dict[Operation, Operation]]:
    """Return a deep copy of `program`, and a map from each op to its copy."""
    ops: dict[Operation, Operation] = {}
    values: dict[Value, Value] = {}

    def clone_values(originals: Sequence[Value]) -> list[Value]:
        return [values.get(value) or values.setdefault(value, Value(value.name, value.type)) for value in originals]

    def clone_block(original: Block) -> Block:
        copied = Block(clone_values(original.arguments), original.label)
        copied.operations = [clone_op(op) for op in original.operations]
        return copied

    def clone_op(op: Operation) -> Operation:
        copied = ops[op] = copy.copy(op)
        copied.operands, copied.results, copied.stated_types = (
            clone_values(op.operands),
            clone_values(op.results),
            [],
        )
        copied.attributes, copied.regions = (
            dict(op.attributes),
            [[clone_block(block) for block in region] for region in op.regions],
        )
        return copied

    return reindex_functions(program._replace(module=clone_op(program.module))), ops


def reindex_functions(program: ParsedModule) -> ParsedModule:
    """Return `program` with `functions` rebuilt, after functions were added, removed or renamed."""
    return program._replace(functions={function.path: function for function in collect_functions(program.module)})


def collect_blocks(op: Operation) -> list[Block]:
    """Return all blocks inside `op`, at any depth."""
    return [block for inner in op.walk() for region in inner.regions for block in region]


def collect_values(op: Operation) -> list[Value]:
    """Return all values that are defined inside `op`."""
    return [
        value
        for block in collect_blocks(op)
        for value in (*block.arguments, *(result for child in block.operations for result in child.results))
    ]


def collect_used_values(ops: Iterable[Operation]) -> dict[Value, None]:
    """Return the operands of `ops` and of their nested ops, as an ordered set."""
    return dict.fromkeys(value for op in ops for inner in op.walk() for value in inner.operands)


def replace_uses(op: Operation, replacements: Mapping[Value, Value]) -> None:
    for inner in op.walk():
        inner.operands = [replacements.get(value, value) for value in inner.operands]


def erase_ops(parent: Operation, ops_to_erase: Collection[Operation]) -> None:
    for block in collect_blocks(parent):
        block.operations = [op for op in block.operations if op not in ops_to_erase]


def is_single_block(function: Operation) -> bool:
    """Return True if `function` has one block, which ends in a return op."""
    return len(function.regions[0]) == 1 and function.regions[0][0].operations[-1].name.endswith(".return")


def update_function_type(function: Operation) -> None:
    """Drop the unused arguments of the single-block `function`, and set its type to match its body."""
    (entry,), used_values = function.regions[0], collect_used_values([function])
    old_type = function.attributes["function_type"]
    entry.arguments = [value for value in entry.arguments if value in used_values]
    function.attributes["function_type"] = make_function_type(entry.arguments, entry.operations[-1].operands)
    for name in ("arg_attrs", "res_attrs") if function.attributes["function_type"] is not old_type else ():
        function.attributes.pop(name, None)


def replace_ops_with_arguments(
    function: Operation, ops_to_erase: Collection[Operation], keep_operands_live: bool = True
) -> None:
    """Erase `ops_to_erase`, and turn their results into arguments of `function`.

    With `keep_operands_live`, `function` returns the values that only those ops used.
    """
    (entry,) = function.regions[0]
    return_op = entry.operations[-1]
    erased_results = [result for op in function.walk() if op in ops_to_erase for result in op.results]
    erased_operands, erased_result_set = (
        collect_used_values(op for op in function.walk() if op in ops_to_erase),
        set(erased_results),
    )
    return_op.operands = [value for value in return_op.operands if value not in erased_result_set]
    erase_ops(function, ops_to_erase)
    if keep_operands_live:
        used_values = collect_used_values([function])
        defined_values = (result for op in entry.operations if not is_constant(op) for result in op.results)
        return_op.operands += [
            value for value in defined_values if value in erased_operands and value not in used_values
        ]
    entry.arguments += erased_results
    update_function_type(function)


def is_constant(op: Operation) -> bool:
    return op.name.endswith(".constant")


def compute_backward_slice(function: Operation, roots: Iterable[Operation]) -> set[Operation]:
    """Return `roots`, and the ops of the entry block of `function` on which they depend."""
    slice_ops = set(roots)
    used_values = collect_used_values(slice_ops)
    for op in reversed(function.regions[0][0].operations):
        if op not in slice_ops and any(result in used_values for result in op.results):
            slice_ops.add(op)
            used_values |= collect_used_values([op])
    return slice_ops


def reduce_to_cone(function: Operation, op: Operation) -> None:
    """Reduce `function` to `op`, its backward slice, and a return of its results."""
    *body, return_op = function.regions[0][0].operations
    return_op.operands = list(op.results)
    erase_ops(function, set(body) - compute_backward_slice(function, [op]))
    update_function_type(function)


def promote_block_to_body(function: Operation, op: Operation, block: Block) -> None:
    """Make `block`, which belongs to the top-level `op`, the body of `function`."""
    (entry,) = function.regions[0]
    *block_ops, terminator = block.operations
    return_op = entry.operations[-1]
    yielded_values = [
        result for child in block_ops for result in child.results if result in collect_used_values([terminator])
    ]
    return_op.operands = list(terminator.operands) or yielded_values
    entry.arguments += block.arguments
    entry.operations = [*entry.operations[: entry.operations.index(op)], *block_ops, return_op]
    erase_ops(function, set(entry.operations) - compute_backward_slice(function, [*block_ops, return_op]))
    update_function_type(function)


def create_op(name: str, operands: Sequence[Value], types: Sequence[Type], **properties: Attribute) -> Operation:
    op = Operation(name)
    op.operands, op.results = list(operands), [Value("", type) for type in types]
    op.attributes, op.properties = properties, frozenset(properties)
    return op


def create_constant(value: NumberAttr) -> Operation:
    return create_op(CONSTANT_OP, [], [value.type], value=value)


def set_shape(value: Value, shape: Iterable[int]) -> None:
    if isinstance(value.type, TensorType):
        value.type = TensorType(tuple(shape), value.type.element, value.type.encoding)
    elif isinstance(value.type, VectorType):
        value.type = VectorType(tuple(shape), value.type.element, value.type.scalable_dims)


def resize_constants(parent: Operation) -> None:
    """Set the type of each dense constant to that of its result, and truncate its data to that size."""
    for op in filter(is_constant, parent.walk()):
        dense, type = op.attributes.get("value"), op.results[0].type
        if isinstance(dense, DenseElements) and isinstance(type, TensorType | VectorType):
            op.attributes["value"] = DenseElements(
                type, dense.data[: math.prod(type.shape) * get_storage_size(type.element)]
            )


def strip_encodings(function: Operation, encoding: Attribute | None = None) -> None:
    """Remove `encoding` from the values of `function`, or all encodings if it is None."""
    for value in collect_values(function):
        if isinstance(value.type, TensorType) and encoding in (None, value.type.encoding):
            value.type = TensorType(value.type.shape, value.type.element)
    resize_constants(function)
