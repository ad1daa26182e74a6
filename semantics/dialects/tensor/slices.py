"""The `tensor` ops that extract or combine blocks: slices, pad and concat."""

from collections.abc import Callable, Sequence
from typing import Any

from foldcheck.semantics.dialects.tensor.elements import verify_generator_body
from foldcheck.semantics.dialects.tensor.reshapes import verify_same_element_type
from foldcheck.semantics.elementwise import INDEX_VALUE, format_sizes
from foldcheck.semantics.hazards import assume_allocated
from foldcheck.semantics.loops.shared_outputs import record_access
from foldcheck.semantics.op_context import OpContext, merge_static_and_dynamic
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.integers import is_in_signed_range, make_floor_div, make_mod
from foldcheck.semantics.smt.terms import FALSE, ONE, ZERO, Term, make_and, make_sum
from foldcheck.semantics.static_shapes import (
    add_sizes,
    add_verifier_constraint,
    are_sizes_compatible,
    are_sizes_equal,
    compute_size,
    is_dynamic,
    is_rank_reduction,
    require_if_static,
    select_first_static,
)
from foldcheck.semantics.trace import UnmodeledOpError, WriteFunction
from foldcheck.semantics.type_relations import (
    CopiedElements,
    DerivedShape,
    DimAttribute,
    GeneratedElements,
    IndexPerDim,
    SameElementType,
    SameRank,
    SameType,
    Slice,
    get_retained_dims,
)
from foldcheck.semantics.values import Index, Scalar, Tensor, select_scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    BODY,
    RANKED,
    RESULT,
    IntegerDirective,
    MixedIndexList,
    Operand,
    Operands,
    Signature,
    TypeOf,
    UnitKeyword,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, TensorType, Type, get_element_type, join_with_commas
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation

StaticList = tuple[int, ...]

_OFFSETS, _SIZES, _STRIDES = (MixedIndexList(f"static_{name}") for name in ("offsets", "sizes", "strides"))
_OFFSETS.constraint = _STRIDES.constraint = INDEX_VALUE  # `_resolve_slice` checks them for poison
_SLICE = (_OFFSETS, _SIZES, _STRIDES, ATTRIBUTES, ":")


def _verify_slice(
    base: TensorType, slice_type: TensorType, offsets: StaticList, sizes: StaticList, strides: StaticList
) -> None:
    verify_that(
        len(offsets) == len(sizes) == len(strides) == base.rank,
        f"expected {base.rank} offsets, sizes and strides, got {len(offsets)}, {len(sizes)} and {len(strides)}",
    )
    add_verifier_constraint(
        make_and(require_if_static(lambda n: n >= 0, n) for n in offsets + sizes),
        f"expected non-negative offsets and sizes, got {format_sizes(offsets)} and {format_sizes(sizes)}",
    )
    verify_same_element_type(base, slice_type)
    add_verifier_constraint(
        is_rank_reduction(sizes, slice_type.shape),
        f"expected a slice type of sizes {format_sizes(sizes)} or a rank reduction of it, got {slice_type}",
    )
    for dim, (extent, offset, size, stride) in enumerate(zip(base.shape, offsets, sizes, strides, strict=True)):
        last = compute_size(lambda first, count, increment: first + (count - 1) * increment, offset, size, stride)
        is_in_bounds = make_and(require_if_static(Term.__lt__, position, extent) for position in (offset, last))
        add_verifier_constraint(
            is_in_bounds,
            f"offset, size and stride {format_sizes((offset, size, stride))} exceed dim {dim} of {base}",
        )


def _resolve_slice(
    context: OpContext, offsets: list[Scalar], sizes: Index, strides: list[Scalar]
) -> tuple[Index, Index, Index]:
    """Return the offsets, sizes and strides of all dims, given the dynamic `offsets` and `strides`.

    Poison is undefined behavior, except for an overflow in a value that addresses no element: the offset of
    an empty dim, or the stride of a dim with at most one element. Merging two slices can cause one there.
    """

    def resolve(group: MixedIndexList, scalars: list[Scalar], max_unused_size: int) -> Index:
        static_values = group.get_static_values(context.op)
        dynamic_sizes = [size for size, static in zip(sizes, static_values, strict=True) if static == DYNAMIC]
        are_usable = (
            ~scalar.poison | ((size <= max_unused_size) & ~is_in_signed_range(scalar.value, get_index_width()))
            for scalar, size in zip(scalars, dynamic_sizes, strict=True)
            if scalar.poison is not FALSE
        )
        if scalars:
            context.add_precondition(make_and(are_usable), f"no poison is used as {group.name}")
        return merge_static_and_dynamic(static_values, (scalar.value for scalar in scalars))

    return resolve(_OFFSETS, offsets, 0), sizes, resolve(_STRIDES, strides, 1)


def _require_slice_in_bounds(
    context: OpContext, base: Tensor, slice_type: Type, offsets: Index, sizes: Index, strides: Index
) -> list[int]:
    """Require that the slice is in the bounds of `base`, and return the dims that `slice_type` retains."""
    context.require_non_negative_sizes(sizes)
    for dim, (extent, offset, size, stride) in enumerate(zip(base.shape, offsets, sizes, strides, strict=True)):
        is_in_bounds = Index([extent, extent]).contains([offset, offset + (size - 1) * stride])
        context.add_precondition(size.equals(0) | is_in_bounds, f"the slice is in bounds in dim {dim}")
        context.record_stride(stride)
    assert isinstance(slice_type, TensorType)
    record_access(context, sizes, lambda i: offsets + strides * i)
    return get_retained_dims(_SIZES.get_static_values(context.op), slice_type.shape)


extract_slice = OpDefinition(
    "tensor.extract_slice",
    Operand("source", RANKED),
    *_SLICE,
    TypeOf("source"),
    "to",
    TypeOf(RESULT),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.VIEW,
    accessed_operand=0,
    relations=[SameElementType("source", RESULT), Slice("source", RESULT), CopiedElements("source")],
)


@extract_slice.verifier
def _verify_extract_slice(op: Operation, result: TensorType, source: TensorType, *lists: StaticList) -> None:
    _verify_slice(source, result, *lists)


@extract_slice.semantics
def _interpret_extract_slice(context: OpContext, source: Tensor, *lists: Any) -> Tensor:
    offsets, sizes, strides = _resolve_slice(context, *lists)
    retained_dims = _require_slice_in_bounds(context, source, context.result_type, offsets, sizes, strides)

    def get_element(i: Index) -> Scalar:
        by_dim = dict(zip(retained_dims, i, strict=True))
        return source[offsets + strides * [by_dim.get(dim, ZERO) for dim in range(len(sizes))]]

    return Tensor((sizes[dim] for dim in retained_dims), get_element)


_INSERTION = (SameElementType("source", "dest"), Slice("dest", "source"))
insert_slice = OpDefinition(
    "tensor.insert_slice",
    Operand("source", RANKED),
    "into",
    Operand("dest", RANKED),
    *_SLICE,
    TypeOf("source"),
    "into",
    TypeOf("dest", RESULT),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.IN_PLACE_UPDATE | Trait.READS_ALL_ELEMENTS,
    accessed_operand=1,
    relations=[
        *_INSERTION,
        SameType("dest", RESULT),
        CopiedElements("source"),
        CopiedElements("dest", test_count=1),
    ],
)


@insert_slice.verifier
def _verify_insert_slice(
    op: Operation, result: TensorType, source: TensorType, dest: TensorType, *lists: StaticList
) -> None:
    verify_that(result is dest, f"expected the result to have the dest type {dest}, got {result}")
    _verify_slice(dest, source, *lists)


def _make_slice_writer(context: OpContext, source: Tensor, dest: Tensor, *lists: Any) -> WriteFunction:
    """Add the preconditions of an insertion, and return the function that describes its write at a position of
    `dest`.
    """
    offsets, sizes, strides = _resolve_slice(context, *lists)
    retained_dims = _require_slice_in_bounds(context, dest, context.op.operands[0].type, offsets, sizes, strides)
    context.add_precondition(
        source.shape.equals([sizes[dim] for dim in retained_dims]), "the source has the slice's sizes"
    )
    repeats = (stride.equals(0) & (size > 1) for size, stride in zip(sizes, strides, strict=True))
    context.add_precondition(make_and(~repeat for repeat in repeats), "no stride of 0 writes an element twice")
    steps = [ONE if size is ONE else stride for size, stride in zip(sizes, strides, strict=True)]

    def get_write(i: Index) -> tuple[Term, Callable[[], Scalar]]:
        distance = i - offsets
        inner = Index(map(make_floor_div, distance, steps, strict=False))
        is_written = sizes.contains(inner) & make_and(
            remainder.equals(0) for remainder in map(make_mod, distance, steps, strict=False)
        )
        return is_written, lambda: source[Index(inner[dim] for dim in retained_dims)]

    return get_write


@insert_slice.semantics
def _interpret_insert_slice(context: OpContext, source: Tensor, dest: Tensor, *lists: Any) -> Tensor:
    write = _make_slice_writer(context, source, dest, *lists)
    return Tensor(dest.shape, lambda i: select_scalar(*write(i), lambda: dest[i]))


parallel_insert_slice = OpDefinition(
    "tensor.parallel_insert_slice",
    *(Operand("source", RANKED), "into", Operand("dest", RANKED), *_SLICE),
    *(TypeOf("source"), "into", TypeOf("dest")),
    result=None,
    effects=Effect.SHARED_OUTPUT_WRITE,
    traits=Trait.READS_ALL_ELEMENTS,
    accessed_operand=1,
    relations=_INSERTION,
)


@parallel_insert_slice.verifier
def _verify_parallel_insert_slice(op: Operation, source: TensorType, dest: TensorType, *lists: StaticList) -> None:
    verify_that(not op.results, f"expected no results, got {len(op.results)}")
    _verify_slice(dest, source, *lists)


@parallel_insert_slice.semantics
def _interpret_parallel_insert_slice(context: OpContext, source: Tensor, dest: Tensor, *lists: Any) -> list[Tensor]:
    writers = context.state.writes.get(context.op.operands[1])
    if writers is None:  # the enclosing loop is uninterpreted
        raise UnmodeledOpError
    writers.append(_make_slice_writer(context, source, dest, *lists))
    return []


def _infer_padded_shape(shape: StaticList, low: StaticList, high: StaticList) -> list[Term]:
    return [add_sizes(parts) for parts in zip(low, shape, high, strict=True)]


NOFOLD = UnitKeyword("nofold")
pad = OpDefinition(
    "tensor.pad",
    Operand("source", RANKED),
    NOFOLD,
    "low",
    MixedIndexList("static_low"),
    "high",
    MixedIndexList("static_high"),
    BODY,
    ATTRIBUTES,
    ":",
    TypeOf("source"),
    "to",
    TypeOf(RESULT),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.NOFOLD | Trait.READS_ALL_ELEMENTS,
    relations=[
        SameRank("source", RESULT),
        SameElementType("source", RESULT),
        IndexPerDim("low", "source"),
        IndexPerDim("high", "source"),
        DerivedShape(_infer_padded_shape, ["source", "low", "high"]),
        CopiedElements("source"),
        GeneratedElements(test_count=1),
    ],
)


@pad.verifier
def _verify_pad(op: Operation, result: TensorType, source: TensorType, low: StaticList, high: StaticList) -> None:
    verify_that(
        len(low) == len(high) == source.rank == result.rank,
        f"expected len(low), len(high) and the result rank to equal the source rank {source.rank}, "
        f"got {len(low)}, {len(high)} and {result.rank}",
    )
    for dim, size in enumerate(_infer_padded_shape(source.shape, low, high)):
        holds = is_dynamic(size) | are_sizes_equal(size, result.shape[dim])
        add_verifier_constraint(holds, f"expected result dim {dim} to be {size.value}, got {result}")
    verify_generator_body(op, result)


@pad.semantics
def _interpret_pad(context: OpContext, source: Tensor, low: Index, high: Index) -> Tensor:
    if (
        get_element_type(context.op.operands[0].type) is not context.result_type.element
    ):  # which MLIR's verifier accepts
        raise UnmodeledOpError
    context.add_precondition(low.is_non_negative & high.is_non_negative, "padding is not negative")
    shape = low + source.shape + high

    def is_padding(i: Index) -> Term:
        return ~source.shape.contains(i - low)

    padding = context.generate_from_body(shape, is_padding)
    assume_allocated(context, padding)
    return Tensor(shape, lambda i: select_scalar(is_padding(i), lambda: padding[i], lambda: source[i - low]))


def _infer_concatenated_shape(shapes: Sequence[StaticList], concat_dim: int) -> list[Term]:
    columns = enumerate(zip(*shapes, strict=True))
    return [add_sizes(sizes) if dim == concat_dim else select_first_static(sizes) for dim, sizes in columns]


_DIM = IntegerDirective("dim")
concat = OpDefinition(
    "tensor.concat",
    "dim",
    "(",
    _DIM,
    ")",
    Operands("inputs", RANKED),
    ATTRIBUTES,
    ":",
    Signature(),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.READS_ALL_ELEMENTS,
    relations=[
        SameRank(RESULT, "inputs"),
        SameElementType(RESULT, "inputs"),
        DimAttribute("dim", RESULT),
        DerivedShape(_infer_concatenated_shape, ["inputs", "dim"]),
        CopiedElements("inputs"),
    ],
)


@concat.verifier
def _verify_concat(op: Operation, result: TensorType, inputs: list[TensorType]) -> None:
    verify_that(inputs, "expected at least one input, got none")
    verify_that(
        all(input.rank == result.rank for input in inputs),
        f"expected inputs of the result rank {result.rank}, got {[input.rank for input in inputs]}",
    )
    verify_that(
        0 <= _DIM.get_value(op) < result.rank, f"expected dim in [0, {result.rank}), got {_DIM.get_value(op)}"
    )
    verify_same_element_type(result, *inputs)
    for dim, size in enumerate(_infer_concatenated_shape([input.shape for input in inputs], _DIM.get_value(op))):
        matching_types = [result] if dim == _DIM.get_value(op) else [result, *inputs]
        add_verifier_constraint(
            make_and(are_sizes_compatible(size, type.shape[dim]) for type in matching_types),
            f"incompatible sizes in dim {dim} of ({join_with_commas(inputs)}) -> {result}",
        )


@concat.semantics
def _interpret_concat(context: OpContext, inputs: list[Tensor]) -> Tensor:
    dim = _DIM.get_value(context.op)
    shape = inputs[0].shape.replace_dim(dim, make_sum(input.shape[dim] for input in inputs))
    matching_shapes = (shape.equals(input.shape.replace_dim(dim, shape[dim])) for input in inputs)
    context.add_precondition(make_and(matching_shapes), "the inputs agree in all other dims")

    def make_element_function(parts: list[Tensor]) -> Callable[[Index], Scalar]:
        if len(parts) == 1:
            return lambda i: parts[0][Index(i)]
        half = len(parts) // 2
        first, second, middle = (
            make_element_function(parts[:half]),
            make_element_function(parts[half:]),
            make_sum(p.shape[dim] for p in parts[:half]),
        )
        return lambda i: select_scalar(
            i[dim] < middle, lambda: first(i), lambda: second(i.replace_dim(dim, i[dim] - middle))
        )

    return Tensor(shape, make_element_function(inputs))
