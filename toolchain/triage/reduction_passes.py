"""The edits that may reduce a program, in the order in which the reducer applies them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from foldcheck.checks.function_check import ParsedModule
from foldcheck.semantics.dialects.linalg.region_builders import ImplicitBody
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.verifier import InvalidOpError, find_first_verifier_error, verify_ops, verify_structure
from foldcheck.syntax.assembly_format import SEGMENT_SIZES
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    INDEX,
    Attribute,
    DenseArray,
    DenseElements,
    FloatType,
    NumberAttr,
    OpaqueAttr,
    TensorType,
    VectorType,
    get_storage_size,
    get_type_encoding,
    wrap_to_signed,
)
from foldcheck.syntax.ir.operation import Function, Operation
from foldcheck.toolchain import ir_editing
from foldcheck.toolchain.pipeline_runner import is_script
from foldcheck.toolchain.triage import rank_reduction

# Returns an edited copy, or None. It is cheap to create and may be expensive to call.
Candidate = Callable[[], ParsedModule | None]
# Mutates a copy of a function. Its arguments are that copy, and a map from each op to its copy.
_Edit = Callable[[Operation, Mapping[Operation, Operation]], object]

_STRUCTURAL_ATTRIBUTES = {"sym_name", "function_type", "value", "callee", SEGMENT_SIZES}
_MIN_SLICE_LENGTH = 12  # most miscompilations involve fewer ops
_MAX_REPAIR_COUNT = 40  # attempts to adjust other sizes to a changed one


def measure_size(program: ParsedModule) -> tuple[int, ...]:
    """Return a lexicographic size. Each accepted edit must decrease it, so reduction terminates."""
    ops, values = list(program.module.walk()), ir_editing.collect_values(program.module)
    attributes = [
        value
        for op in ops
        for name, value in op.attributes.items()
        if name not in _STRUCTURAL_ATTRIBUTES and not _is_default(value)
    ]
    dense = [value for op in ops if isinstance(value := op.attributes.get("value"), DenseElements)]
    return (
        sum(not ir_editing.is_constant(op) for op in ops),
        sum(len(function.type.results) for function in program.functions.values()),
        sum(
            len(value.type.shape) + bool(value.type.encoding)
            for value in values
            if isinstance(value.type, TensorType)
        ),
        len(ops),
        len(attributes),
        sum(abs(n) for op in ops for n in _collect_static_numbers(op)),
        sum(abs(value.value) for op in ops if isinstance(value := op.attributes.get("value"), NumberAttr)),
        sum(len(value.data) + any(value.data) for value in dense),
        len(values),
    )


def find_verifier_error(program: ParsedModule) -> InvalidOpError | None:
    """Return the first error of foldcheck's verifier in `program`, or of an op that is invalid for any tool."""
    errors = (
        find_first_verifier_error(function, verify_structure, verify_ops)
        for function in _get_editable_functions(program)
    )
    return next(filter(None, errors), None) or next(
        filter(None, map(_find_implicit_violation, program.module.walk())), None
    )


def _find_implicit_violation(op: Operation) -> InvalidOpError | None:
    """Return an error if `op` violates an invariant that MLIR assumes but does not verify."""
    definition = OP_DEFINITIONS.get(op.name)
    if definition and (reason := definition.find_implicit_violation(op)):
        return InvalidOpError(op, reason)
    directives = definition.directives if definition and op.regions else ()
    if any(isinstance(body, ImplicitBody) and not body.can_print(op) for body in directives):
        return InvalidOpError(op, "patterns assume the default body of a named op, though MLIR does not verify it")
    return None


def _is_default(attribute: Attribute) -> bool:
    return isinstance(attribute, OpaqueAttr) and attribute.body == "none"


def _get_editable_functions(program: ParsedModule) -> list[Function]:
    return [
        function
        for function in program.functions.values()
        if not is_script(function.op) and ir_editing.is_single_block(function.op)
    ]


def _split_into_spans[T](items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yield the halves of `items`, then the quarters, down to single items."""
    length = len(items)
    while length:
        length = (length + 1) // 2
        yield from (items[start : start + length] for start in range(0, len(items), length))
        length *= length > 1


def _apply_edit(program: ParsedModule, function: Function, edit: _Edit) -> ParsedModule:
    """Return a copy of `program` with `edit` applied to `function`, and its unused constants erased."""
    copy, ops = ir_editing.clone_program(program)
    edit(op := ops[function.op], ops)
    used_values = ir_editing.collect_used_values([op])
    ir_editing.erase_ops(
        op, {inner for inner in op.walk() if ir_editing.is_constant(inner) and inner.results[0] not in used_values}
    )
    ir_editing.update_function_type(op)
    return copy


def _make_function_pass(
    edits: Callable[[Operation], Iterator[_Edit]],
) -> Callable[[ParsedModule], Iterator[Candidate]]:
    """Return a reduction pass that applies `edits` to each function."""
    return lambda program: (
        partial(_apply_edit, program, function, edit)
        for function in _get_editable_functions(program)
        for edit in edits(function.op)
    )


def _erase_module_ops(program: ParsedModule) -> Iterator[Candidate]:
    def erase_from_copy(ops_to_erase: Sequence[Operation]) -> ParsedModule:
        copy, ops = ir_editing.clone_program(program)
        ir_editing.erase_ops(copy.module, {ops[op] for op in ops_to_erase})
        return ir_editing.reindex_functions(copy)

    def walk_module_ops(parent: Operation) -> Iterator[Operation]:
        for op in parent.iter_children():
            yield from [] if op.results else [op]
            yield from () if op.is_function else walk_module_ops(op)

    return (
        partial(erase_from_copy, ops_to_erase)
        for ops_to_erase in _split_into_spans(list(walk_module_ops(program.module)))
    )


def _make_erase_edit(ops_to_erase: Sequence[Operation], keep_operands_live: bool = True) -> _Edit:
    return lambda function, ops: ir_editing.replace_ops_with_arguments(
        function, {ops[op] for op in ops_to_erase}, keep_operands_live
    )


def _extract_slices(function: Operation) -> Iterator[_Edit]:
    """Yield edits that keep the ops nearest to the results of a long `function`, then each window from the end."""
    *body, return_op = function.regions[0][0].operations
    body = [op for op in body if not ir_editing.is_constant(op)]
    length = max(_MIN_SLICE_LENGTH, len(body) // 32)
    if len(body) <= length:
        return
    defining_ops = {result: op for op in body for result in op.results}
    parts, neighborhood = [], {return_op}
    for _ in range(_MIN_SLICE_LENGTH):
        neighborhood = neighborhood | {
            defining_ops[value] for value in ir_editing.collect_used_values(neighborhood) if value in defining_ops
        }
        parts += [neighborhood] if len(neighborhood) <= 2 * length else []
    parts += [set(body[max(end - length, 0) : end]) for end in range(len(body), length // 2, -(length // 2))]
    yield from (_make_erase_edit([op for op in body if op not in part]) for part in parts)


def _erase_op_spans(function: Operation) -> Iterator[_Edit]:
    """Yield edits that erase spans of ops. Constants stay while they have uses, as most bugs depend on some."""
    for block in ir_editing.collect_blocks(function):
        yield from map(
            _make_erase_edit,
            _split_into_spans([op for op in block.operations[:-1] if not ir_editing.is_constant(op)]),
        )


def _erase_single_ops(function: Operation) -> Iterator[_Edit]:
    def bypass_op(
        op: Operation, result: int, operand: int, function: Operation, ops: Mapping[Operation, Operation]
    ) -> None:
        ir_editing.replace_uses(function, {ops[op].results[result]: ops[op].operands[operand]})
        ir_editing.replace_ops_with_arguments(function, {ops[op]}, keep_operands_live=False)

    for op in (op for block in ir_editing.collect_blocks(function) for op in block.operations[:-1]):
        yield _make_erase_edit([op], keep_operands_live=False)
        for result_index, result in enumerate(op.results):
            yield from (
                partial(bypass_op, op, result_index, operand_index)
                for operand_index, operand in enumerate(op.operands)
                if operand.type is result.type
            )


def _promote_regions(function: Operation) -> Iterator[_Edit]:
    def promote_region(op: Operation, index: int, function: Operation, ops: Mapping[Operation, Operation]) -> None:
        ir_editing.promote_block_to_body(function, ops[op], ops[op].regions[index][0])

    for op in function.iter_children():
        yield from (
            partial(promote_region, op, n)
            for n, region in enumerate(op.regions)
            if len(region) == 1 and region[0].operations[1:]
        )


def _drop_results(function: Operation) -> Iterator[_Edit]:
    def drop_results(indices: Sequence[int], function: Operation, _: object) -> None:
        *body, return_op = function.regions[0][0].operations
        live_ops = ir_editing.compute_backward_slice(function, [return_op])
        return_op.operands = [value for n, value in enumerate(return_op.operands) if n not in indices]
        ir_editing.erase_ops(
            function,
            live_ops
            - ir_editing.compute_backward_slice(function, [return_op, *(op for op in body if op not in live_ops)]),
        )

    return (
        partial(drop_results, indices)
        for indices in _split_into_spans(range(len(function.regions[0][0].operations[-1].operands)))
    )


def _drop_attributes(function: Operation) -> Iterator[_Edit]:
    def drop_attribute(op: Operation, name: str, _: Operation, ops: Mapping[Operation, Operation]) -> None:
        del ops[op].attributes[name]

    def strip_encoding(encoding: Attribute, function: Operation, _: object) -> None:
        ir_editing.strip_encodings(function, encoding)

    for op in function.walk():
        yield from (
            partial(drop_attribute, op, name)
            for name, value in op.attributes.items()
            if name not in _STRUCTURAL_ATTRIBUTES and not _is_default(value)
        )
    encodings = dict.fromkeys(get_type_encoding(value.type) for value in ir_editing.collect_values(function))
    yield from (partial(strip_encoding, encoding) for encoding in encodings if encoding)


def _reduce_ranks(function: Operation) -> Iterator[_Edit]:
    def drop_dim_class(index: int, function: Operation, _: object) -> None:
        rank_reduction.drop_dims(function, rank_reduction.find_dim_classes(function)[index])

    return (partial(drop_dim_class, index) for index in range(len(rank_reduction.find_dim_classes(function))))


def _shrink_dims(function: Operation) -> Iterator[_Edit]:
    """Yield edits that shrink one class of related dims. Other dims of the same size are unchanged."""

    def resize_dim_class(index: int, size: int, function: Operation, _: object) -> None:
        for value, dim in rank_reduction.find_dim_classes(function)[index]:
            if isinstance(value.type, TensorType) and value.type.shape[dim] > size:
                ir_editing.set_shape(value, (*value.type.shape[:dim], size, *value.type.shape[dim + 1 :]))
        ir_editing.resize_constants(function)

    return (
        partial(resize_dim_class, n, size)
        for n in range(len(rank_reduction.find_dim_classes(function)))
        for size in (1, 2, 3)
    )


def _simplify_constants(function: Operation) -> Iterator[_Edit]:
    def set_attribute(
        op: Operation, name: str, value: Attribute, _: Operation, ops: Mapping[Operation, Operation]
    ) -> None:
        ops[op].attributes[name] = value

    for op in function.walk():
        for name, old in op.attributes.items():
            if name == "value" or name.startswith("static_"):
                options = _generate_simpler_attributes(
                    old, may_be_zero=name in ("value", "static_offsets", "static_low", "static_high")
                )
                yield from (partial(set_attribute, op, name, new) for new in options if new is not old)


def _generate_simpler_attributes(attribute: Attribute, may_be_zero: bool) -> Iterator[Attribute]:
    if isinstance(attribute, NumberAttr) and isinstance(attribute.type, FloatType):
        yield from (
            NumberAttr(wrap_to_signed(attribute.type.format.encode(x), attribute.type.width), attribute.type)
            for x in (0.0, 1.0)
        )
    elif isinstance(attribute, NumberAttr):
        yield from (NumberAttr(n, attribute.type) for n in _list_smaller_integers(attribute.value))
    elif isinstance(attribute, DenseElements) and attribute.data:
        element_size = get_storage_size(attribute.type.element)
        yield from (
            DenseElements(attribute.type, data) for data in (bytes(element_size), attribute.data[:element_size])
        )
    elif isinstance(attribute, DenseArray):
        values = attribute.values
        for index, old in enumerate(values):
            for new in _list_smaller_integers(old) if old != DYNAMIC else ():
                if new or may_be_zero:
                    yield DenseArray(attribute.element, (*values[:index], new, *values[index + 1 :]))


def _list_smaller_integers(number: int) -> list[int]:
    half = abs(number) // 2
    return [n for n in dict.fromkeys((0, 1, 2, 3, 4, half if number > 0 else -half)) if abs(n) < abs(number)]


def _collect_static_numbers(op: Operation) -> list[int]:
    """Return the static sizes, offsets and index constants in the types and attributes of `op`."""
    arguments = [value for region in op.regions for block in region for value in block.arguments]
    types = [value.type for value in (*op.results, *op.operands, *arguments)]
    numbers = [n for type in types if isinstance(type, TensorType | VectorType) for n in type.shape]
    for name, value in op.attributes.items():
        if isinstance(value, DenseArray) and name.startswith("static_"):
            numbers += value.values
        elif isinstance(value, NumberAttr) and value.type is INDEX:
            numbers.append(value.value)
    return [n for n in numbers if n != DYNAMIC]


def _substitute_numbers(replacements: Mapping[int, int], function: Operation, _: object) -> None:
    for value in ir_editing.collect_values(function):
        if isinstance(value.type, TensorType | VectorType):
            ir_editing.set_shape(value, (replacements.get(n, n) for n in value.type.shape))
    for op in function.walk():
        for name, old in op.attributes.items():
            if isinstance(old, DenseArray) and name.startswith("static_"):
                op.attributes[name] = DenseArray(old.element, tuple(replacements.get(n, n) for n in old.values))
            elif isinstance(old, NumberAttr) and old.type is INDEX:
                op.attributes[name] = NumberAttr(replacements.get(old.value, old.value), old.type)
    ir_editing.resize_constants(function)


def _shrink_sizes(program: ParsedModule) -> Iterator[Candidate]:
    """Yield candidates that decrease one number everywhere, and adjust the other numbers of invalidated ops."""

    def generate_repairs(
        function: Function, initial_replacements: Mapping[int, int]
    ) -> Iterator[ParsedModule | None]:
        pending = [initial_replacements]
        for replacements in pending:
            edited, copies = ir_editing.clone_program(program)
            _substitute_numbers(replacements, copies[function.op], None)
            ir_editing.update_function_type(copies[function.op])
            verifier_error = find_verifier_error(edited)
            yield None if verifier_error else edited
            invalid_op = next(
                (op for op, copy in copies.items() if verifier_error and copy is verifier_error.op), None
            )
            numbers = dict.fromkeys(_collect_static_numbers(invalid_op) if invalid_op else ())
            for other in (n for n in numbers if n > 1 and n not in replacements):
                relevant_pairs = [(old, new) for old, new in replacements.items() if old in numbers]
                options = (
                    n for old, new in relevant_pairs for n in (other - old + new, math.ceil(other * new / old))
                )
                pending += [{**replacements, other: n} for n in dict.fromkeys(options) if 0 < n < other]

    def find_valid_repair(function: Function, old: int, new: int) -> ParsedModule | None:
        return next(filter(None, islice(generate_repairs(function, {old: new}), _MAX_REPAIR_COUNT)), None)

    for function in _get_editable_functions(program):
        for old in sorted(
            {n for op in function.op.walk() for n in _collect_static_numbers(op) if n > 1}, reverse=True
        ):
            yield from (
                partial(find_valid_repair, function, old, new) for new in _list_smaller_integers(old) if new
            )


generate_slice_candidates = _make_function_pass(_extract_slices)

REDUCTION_PASSES: list[Callable[[ParsedModule], Iterator[Candidate]]] = [
    _erase_module_ops,
    generate_slice_candidates,
    *map(
        _make_function_pass,
        (_drop_results, _erase_op_spans, _promote_regions, _erase_single_ops, _drop_attributes, _reduce_ranks),
    ),
    _shrink_sizes,
    *map(_make_function_pass, (_shrink_dims, _simplify_constants)),
]
