"""Mutates a function in the ways that tests of patterns tend to omit.

A mutation may produce invalid IR, so each mutant is verified.
"""

import math
import random
from collections.abc import Callable, Sequence

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.syntax.assembly_format import SEGMENT_SIZES, MixedIndexList, make_function_type
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I32,
    I64,
    INDEX,
    DenseArray,
    DenseElements,
    FloatType,
    NumberAttr,
    NumericType,
    OpaqueAttr,
    StringAttr,
    TensorType,
    Type,
    UnitAttr,
    get_bit_width,
    get_element_type,
    get_storage_size,
    join_with_commas,
    wrap_to_signed,
)
from foldcheck.syntax.ir.errors import InvalidIRError
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value
from foldcheck.toolchain import ir_editing
from foldcheck.toolchain.triage import rank_reduction, reduction_passes

_MAX_ATTEMPT_COUNT = 12
_MAX_ELEMENT_COUNT = 64  # of a constant that is not a splat
_DYNAMIC_SIZE_BOUND = 100
_SIZE_LISTS = ("static_sizes", "static_output_shape")


class _InapplicableMutationError(Exception):
    """The function has nothing that this mutation applies to."""


class _FunctionMutator:
    def __init__(self, function: Operation, rng: random.Random) -> None:
        self._function, self._entry, self._rng = function, function.regions[0][0], rng

    def _choose_target[T](self, options: Sequence[T]) -> T:
        if not options:
            raise _InapplicableMutationError
        return self._rng.choice(options)

    def _list_ops(self) -> list[tuple[Block, Operation]]:
        return [(block, op) for block in ir_editing.collect_blocks(self._function) for op in block.operations]

    def _list_tensors(self) -> list[tuple[Value, TensorType]]:
        return [(v, v.type) for v in ir_editing.collect_values(self._function) if isinstance(v.type, TensorType)]

    def _create_index(self, number: int | None) -> Value:
        """Return a new index constant, or a new argument if `number` is None."""
        if number is None:
            self._entry.arguments.append(Value("", INDEX))
            return self._entry.arguments[-1]
        self._entry.operations.insert(0, ir_editing.create_constant(NumberAttr(number, INDEX)))
        return self._entry.operations[0].results[0]

    def _list_mixed_groups(self, op: Operation) -> list[MixedIndexList]:
        groups = OP_DEFINITIONS[op.name].groups if op.name in OP_DEFINITIONS else ()
        return [group for group in groups if isinstance(group, MixedIndexList)]

    def _set_entry(self, op: Operation, group: MixedIndexList, index: int, entry: int | Value) -> None:
        groups, static_values = OP_DEFINITIONS[op.name].split_operands(op), list(group.get_static_values(op))
        start = static_values[:index].count(DYNAMIC)
        groups[group.name][start : start + (static_values[index] == DYNAMIC)] = (
            [entry] if isinstance(entry, Value) else []
        )
        static_values[index] = DYNAMIC if isinstance(entry, Value) else entry
        op.operands = [value for values in groups.values() for value in values]
        op.attributes[group.attribute_name] = DenseArray(I64, tuple(static_values))
        if SEGMENT_SIZES in op.attributes:
            op.attributes[SEGMENT_SIZES] = DenseArray(I32, tuple(map(len, groups.values())))

    def _list_entries(self, *attributes: str) -> list[tuple[Operation, MixedIndexList, int, int]]:
        return [
            (op, group, index, entry)
            for _, op in self._list_ops()
            for group in self._list_mixed_groups(op)
            if not attributes or group.attribute_name in attributes
            for index, entry in enumerate(group.get_static_values(op))
        ]

    def _resize_dim(self, is_candidate: Callable[[int], bool], size: int) -> None:
        """Set one dim to `size` in all the tensors that share it, and in the size lists that state it."""
        dim = self._choose_target(
            [
                (v, n)
                for v, type in self._list_tensors()
                for n, old_size in enumerate(type.shape)
                if is_candidate(old_size)
            ]
        )
        dims = next(shared for shared in rank_reduction.find_dim_classes(self._function) if dim in shared)
        old_size = _get_shape(dim[0])[dim[1]]
        for op, group, index, entry in self._list_entries(*_SIZE_LISTS):
            sized_value = op.operands[0] if "insert" in op.name else op.results[0]
            if entry == old_size and (sized_value, index) in dims:
                self._set_entry(op, group, index, self._create_index(old_size) if size == DYNAMIC else size)
        for value, index in dims:
            if (shape := _get_shape(value))[index] == old_size:
                ir_editing.set_shape(value, (*shape[:index], size, *shape[index + 1 :]))
        for _, op in self._list_ops():
            if op.name in ("tensor.empty", "tensor.generate") and (
                result_dims := [n for v, n in dims if v in op.results]
            ):
                start = _get_shape(op.results[0])[: result_dims[0]].count(DYNAMIC)
                op.operands[start : start + (old_size == DYNAMIC)] = (
                    [self._create_index(old_size)] if size == DYNAMIC else []
                )

    def _toggle_static_sizes(self, type: TensorType) -> TensorType:
        """Return `type` with some static sizes made dynamic, and some dynamic ones static."""
        shape = [
            (self._rng.choice((4, 2, 1, 3)) if size == DYNAMIC else DYNAMIC) if self._rng.random() < 1 / 2 else size
            for size in type.shape
        ]
        return TensorType(tuple(shape), type.element, type.encoding)

    # The mutations

    def add_encodings(self) -> None:
        """Add an encoding to all tensors, or to those of one rank or of one type."""
        (_, chosen), scope, is_bounds = (
            self._choose_target(self._list_tensors()),
            self._rng.randrange(4),
            self._rng.random() < 1 / 4,
        )
        existing_encodings = [type.encoding for _, type in self._list_tensors() if type.encoding and not is_bounds]
        named_encoding = self._rng.choice([StringAttr("encoding"), *existing_encodings])
        for value, type in self._list_tensors():
            if not type.encoding and (type is chosen, type.rank == chosen.rank, True, True)[scope]:
                bounds = join_with_commas(_DYNAMIC_SIZE_BOUND if size == DYNAMIC else "?" for size in type.shape)
                encoding = OpaqueAttr("stablehlo.bounds", bounds) if is_bounds else named_encoding
                value.type = (
                    type
                    if is_bounds and _is_static_tensor(type)
                    else TensorType(type.shape, type.element, encoding)
                )

    def strip_encodings(self) -> None:
        ir_editing.strip_encodings(self._function)

    def make_dynamic(self) -> None:
        self._resize_dim(lambda size: size != DYNAMIC, DYNAMIC)

    def make_static(self) -> None:
        self._resize_dim(lambda size: size == DYNAMIC, self._rng.choice((4, 2, 8, 1, 0)))

    def make_zero_or_unit(self) -> None:
        self._resize_dim(lambda size: size > 1, self._rng.randrange(2))

    def cast_argument(self) -> None:
        value, type = self._choose_target(
            [(v, type) for v, type in self._list_tensors() if v in self._entry.arguments]
        )
        index = self._entry.arguments.index(value)
        self._entry.arguments[index] = Value("", self._toggle_static_sizes(type))
        self._entry.operations.insert(0, ir_editing.create_op("tensor.cast", [self._entry.arguments[index]], []))
        self._entry.operations[0].results = [value]

    def cast_result(self) -> None:
        terminator = self._entry.operations[-1]
        value, type = self._choose_target(
            [(v, type) for v, type in self._list_tensors() if v in terminator.operands]
        )
        self._entry.operations.insert(
            -1, cast := ir_editing.create_op("tensor.cast", [value], [self._toggle_static_sizes(type)])
        )
        terminator.operands[terminator.operands.index(value)] = cast.results[0]

    def make_argument_constant(self) -> None:
        value = self._choose_target(self._entry.arguments)
        type, element = value.type, get_element_type(value.type)
        if not isinstance(element, NumericType) or (type is not element and not _is_static_tensor(type)):
            raise _InapplicableMutationError
        count = math.prod(_get_shape(value))
        numbers = (
            range(count)
            if 1 < count <= _MAX_ELEMENT_COUNT and self._rng.random() < 1 / 2
            else [self._rng.choice((0, 1, 2, 4, -1))]
        )
        bits = [element.format.encode(float(n)) if isinstance(element, FloatType) else n for n in numbers]
        width, op = get_bit_width(element), ir_editing.create_op("arith.constant", [], [], value=UnitAttr())
        if isinstance(type, TensorType):
            data = b"".join((n % (1 << width)).to_bytes(get_storage_size(element), "little") for n in bits)
            op.attributes["value"] = DenseElements(type, data)
        else:
            op.attributes["value"] = NumberAttr(wrap_to_signed(bits[0], width), element)
        op.results = [value]
        self._entry.arguments.remove(value)
        self._entry.operations.insert(0, op)

    def make_entry_operand(self) -> None:
        """Replace a static entry of a mixed list with a constant or an argument."""
        op, group, index, entry = self._choose_target(
            [entry for entry in self._list_entries() if entry[3] != DYNAMIC]
        )
        self._set_entry(op, group, index, self._create_index(None if self._rng.random() < 1 / 3 else entry))

    def make_constant_argument(self) -> None:
        op = self._choose_target([op for op in self._entry.operations if ir_editing.is_constant(op)])
        self._entry.operations.remove(op)
        self._entry.arguments += op.results

    def generalize_constants(self) -> None:
        """Replace most offsets, strides and index constants with arguments, so that some input is in bounds."""
        for op, group, index, entry in self._list_entries("static_offsets", "static_strides"):
            if entry not in (DYNAMIC, 0, 1) and self._rng.random() < 3 / 4:
                self._set_entry(op, group, index, self._create_index(None))
        for op in [op for op in self._entry.operations if ir_editing.is_constant(op)]:
            if op.results[0].type is INDEX and self._rng.random() < 3 / 4:
                self._entry.operations.remove(op)
                self._entry.arguments += op.results

    def change_entry(self) -> None:
        op, group, index, _ = self._choose_target(self._list_entries("static_offsets", "static_low", "static_high"))
        self._set_entry(op, group, index, self._rng.randrange(3))

    def change_stride(self) -> None:
        op, group, index, _ = self._choose_target(self._list_entries("static_strides"))
        stride = self._rng.choice((2, 2, 3, 1, -1, 0))
        self._set_entry(op, group, index, self._create_index(stride) if self._rng.random() < 1 / 3 else stride)

    def reduce_rank(self) -> None:
        """Set one size of a slice to 1, and drop that dim from the slice and from its casts."""
        op, group, index, _ = self._choose_target(self._list_entries("static_sizes"))
        is_insert = "insert" in op.name
        chain = [op.operands[0] if is_insert else op.results[0]]
        if len(_get_shape(chain[0])) != len(group.get_static_values(op)):
            raise _InapplicableMutationError
        self._set_entry(op, group, index, 1)
        casts = [(*cast.results, *cast.operands) for _, cast in self._list_ops() if cast.name == "tensor.cast"]
        for result, source in reversed(casts) if is_insert else casts:
            inner, outer = (result, source) if is_insert else (source, result)
            chain += [outer] if inner in chain else []
        defining_ops = {defining_op for _, defining_op in self._list_ops() if chain[-1] in defining_op.results}
        for value in chain:
            ir_editing.set_shape(value, (size for dim, size in enumerate(_get_shape(value)) if dim != index))
        if is_insert and defining_ops:
            ir_editing.replace_ops_with_arguments(self._function, defining_ops, keep_operands_live=False)

    def drop_dim(self) -> None:
        rank_reduction.drop_dims(
            self._function, self._choose_target(rank_reduction.find_dim_classes(self._function))
        )


_MUTATIONS = [
    *[_FunctionMutator.add_encodings] * 4,
    *[
        _FunctionMutator.make_dynamic,
        _FunctionMutator.make_static,
        _FunctionMutator.make_argument_constant,
        _FunctionMutator.change_stride,
    ]
    * 2,
    *[_FunctionMutator.reduce_rank, _FunctionMutator.make_entry_operand] * 2,
    *(
        _FunctionMutator.make_zero_or_unit,
        _FunctionMutator.cast_argument,
        _FunctionMutator.cast_result,
        _FunctionMutator.change_entry,
    ),
    *(_FunctionMutator.strip_encodings, _FunctionMutator.drop_dim, _FunctionMutator.make_constant_argument),
]


def _get_shape(value: Value) -> tuple[int, ...]:
    return value.type.shape if isinstance(value.type, TensorType) else ()


def _is_static_tensor(type: Type) -> bool:
    return isinstance(type, TensorType) and DYNAMIC not in type.shape


def mutate_function(
    program: ParsedModule, function: Function, rng: random.Random, context: Context
) -> ParsedModule | None:
    """Return a copy of `program` with one to three mutations of `function`, or None if none verifies."""
    current, op, remaining_count = program, function.op, rng.choice((1, 1, 2, 3))
    trusts_own_verifier = not reduction_passes.find_verifier_error(program)
    for _ in range(_MAX_ATTEMPT_COUNT if ir_editing.is_single_block(op) else 0):
        copy, ops = ir_editing.clone_program(current)
        try:
            rng.choice(_MUTATIONS)(_FunctionMutator(ops[op], rng))
        except _InapplicableMutationError, InvalidIRError:
            continue
        _update_signature(ops[op])
        is_new = ops[op].compute_fingerprint() != op.compute_fingerprint()
        if (
            is_new
            and not (trusts_own_verifier and reduction_passes.find_verifier_error(copy))
            and _has_legal_types(ops[op], context)
        ):
            current, op, remaining_count = copy, ops[op], remaining_count - 1
            if not remaining_count or not trusts_own_verifier:  # a further mutation needs valid IR
                break
    return None if current is program else current


def generalize_constants(program: ParsedModule, function: Function, rng: random.Random) -> ParsedModule:
    """Return a copy of `program` in which most index constants of `function` are arguments."""
    copy, ops = ir_editing.clone_program(program)
    _FunctionMutator(ops[function.op], rng).generalize_constants()
    _update_signature(ops[function.op])
    return copy


def _update_signature(function: Operation) -> None:
    (entry,) = function.regions[0]
    ir_editing.resize_constants(function)
    function.attributes["function_type"] = make_function_type(entry.arguments, entry.operations[-1].operands)
    for name in ("arg_attrs", "res_attrs"):
        function.attributes.pop(name, None)


def _has_legal_types(function: Operation, context: Context) -> bool:
    types = {value.type for value in ir_editing.collect_values(function)}
    with term_scope():
        return not any(
            isinstance(type, TensorType) and type.encoding and context.declarations.find_violated_rule(type)
            for type in types
        )
