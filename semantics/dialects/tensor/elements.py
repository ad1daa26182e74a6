"""The `tensor` ops that build tensors from scalars, or read and write single elements."""

from collections.abc import Sequence
from functools import partial

from foldcheck.semantics.elementwise import format_types, is_signless
from foldcheck.semantics.hazards import assume_allocated
from foldcheck.semantics.loops.shared_outputs import record_access
from foldcheck.semantics.op_context import OpContext, merge_static_and_dynamic
from foldcheck.semantics.op_definition import OpDefinition, define_terminator
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.terms import INT, ONE, ZERO, Abstraction, Symbol, Term, make_and
from foldcheck.semantics.static_shapes import (
    add_verifier_constraint,
    are_sizes_equal,
    are_types_equal,
    multiply_sizes,
)
from foldcheck.semantics.trace import Condition, ConditionKind, UnmodeledOpError
from foldcheck.semantics.type_relations import (
    CopiedElements,
    DynamicSizes,
    GeneratedElements,
    IndexPerDim,
    ListedElements,
    NoElementsRead,
    RearrangedElements,
    SameElementType,
    SameType,
    ScalarOf,
)
from foldcheck.semantics.values import Index, Scalar, Tensor, get_value_key, make_pointwise_predicate, select_scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    BODY,
    INDEX,
    RANKED,
    RESULT,
    IntegerListDirective,
    Operand,
    Operands,
    OperationState,
    Signature,
    TypeConstraint,
    TypeOf,
    UnitKeyword,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, TensorType, Type, VectorType, get_element_type
from foldcheck.syntax.ir.attributes import INDEX as INDEX_TYPE
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation

# Up to this many coordinates, a scatter is unrolled one write at a time.
_MAX_UNROLLED_WRITE_COUNT = 64

_TYPE = (ATTRIBUTES, ":", TypeOf(RESULT))
_INDICES = Operands("indices", INDEX, "[]")


def _require_scalar_element_type(type: TensorType) -> Type:
    """Return the element type of `type`. Raise UnmodeledOpError for a vector, which a `Scalar` cannot represent."""
    if isinstance(type.element, VectorType):
        raise UnmodeledOpError
    return type.element


def _verify_sizes(result: TensorType, sizes: list[Type]) -> None:
    verify_that(
        len(sizes) == result.shape.count(DYNAMIC),
        f"expected one size for each dynamic dim of {result}, got {len(sizes)}",
    )


def _verify_element_type(tensor: TensorType, element: Type) -> None:
    verify_that(element is tensor.element, f"expected the element type of {tensor}, got {element}")


def _resolve_result_shape(context: OpContext, sizes: Index) -> Index:
    return context.require_non_negative_sizes(merge_static_and_dynamic(context.result_type.shape, sizes))


empty = OpDefinition(
    "tensor.empty",
    Operands("sizes", INDEX, "()"),
    *_TYPE,
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.REMATERIALIZABLE,
    relations=[DynamicSizes(), NoElementsRead()],
)
empty.verifier(lambda op, result, sizes: _verify_sizes(result, sizes))


@empty.semantics
def _interpret_empty(context: OpContext, sizes: Index) -> Tensor:
    return context.state.make_uninitialized(_resolve_result_shape(context, sizes), context.result_type.element)


splat = OpDefinition(
    "tensor.splat",
    Operand("input"),
    Operands("sizes", INDEX, "[]", optional=True),
    *_TYPE,
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.REMATERIALIZABLE,
    relations=[ScalarOf("input", RESULT), DynamicSizes(), NoElementsRead()],
)


@splat.verifier
def _verify_splat(op: Operation, result: TensorType, input: Type, sizes: list[Type]) -> None:
    _verify_element_type(result, input)
    _verify_sizes(result, sizes)


@splat.semantics
def _interpret_splat(context: OpContext, input: Scalar, sizes: Index) -> Tensor:
    _require_scalar_element_type(context.result_type)
    return Tensor(_resolve_result_shape(context, sizes), lambda _: input)


from_elements = OpDefinition(
    "tensor.from_elements",
    Operands("elements"),
    *_TYPE,
    result=RANKED,
    effects=Effect.NONE,
    speculatable=True,
    relations=[ListedElements()],
)


@from_elements.verifier
def _verify_from_elements(op: Operation, result: TensorType, elements: list[Type]) -> None:
    add_verifier_constraint(
        are_sizes_equal(len(elements), multiply_sizes(result.shape)),
        f"expected a static result type of {len(elements)} elements, got {result}",
    )
    for element in elements:
        _verify_element_type(result, element)


@from_elements.semantics
def _interpret_from_elements(context: OpContext, elements: list[Scalar]) -> Tensor:
    return Tensor.from_elements(
        Index.of(context.result_type.shape), elements, _require_scalar_element_type(context.result_type)
    )


define_terminator(
    "tensor.yield",
    Operand("value"),
    ATTRIBUTES,
    ":",
    TypeOf("value"),
    effects=Effect.NONE,
    relations=[ScalarOf("value")],
)


def verify_generator_body(op: Operation, result: TensorType) -> None:
    """Verify a region that takes a position in `result` and yields the element there."""
    verify_that(len(op.regions[0]) == 1, f"expected a body of one block, got {len(op.regions[0])}")
    block = op.regions[0][0]
    verify_that(
        [value.type for value in block.arguments] == [INDEX_TYPE] * result.rank,
        f"expected {result.rank} block arguments of type index, got ({format_types(block.arguments)})",
    )
    yields = [inner for inner in block.operations if inner.name == "tensor.yield"]
    verify_that(
        yields and yields == block.operations[-1:] and yields[0].operands,
        f"expected one tensor.yield of a value, at the end of the body, got {len(yields)} in the body",
    )
    _verify_element_type(result, yields[0].operands[0].type)


generate = OpDefinition(
    "tensor.generate",
    Operands("sizes", INDEX),
    BODY,
    *_TYPE,
    result=RANKED,
    effects=Effect.NONE,
    relations=[DynamicSizes(), GeneratedElements()],
)


@generate.verifier
def _verify_generate(op: Operation, result: TensorType, sizes: list[Type]) -> None:
    _verify_sizes(result, sizes)
    verify_generator_body(op, result)


@generate.semantics
def _interpret_generate(context: OpContext, sizes: Index) -> Tensor:
    return context.generate_from_body(_resolve_result_shape(context, sizes))


def _infer_element_type(state: OperationState) -> list[Type]:
    return [get_element_type(state.types["tensor"])]


extract = OpDefinition(
    "tensor.extract",
    Operand("tensor", RANKED),
    _INDICES,
    ATTRIBUTES,
    ":",
    TypeOf("tensor"),
    results=_infer_element_type,
    effects=Effect.NONE,
    accessed_operand=0,
    relations=[IndexPerDim("indices", "tensor"), ScalarOf(RESULT, "tensor"), CopiedElements("tensor")],
)


@extract.verifier
def _verify_extract(op: Operation, element: Type, tensor: TensorType, indices: list[Type]) -> None:
    _verify_element_type(tensor, element)
    verify_that(len(indices) == tensor.rank, f"expected {tensor.rank} indices for {tensor}, got {len(indices)}")


def _access_element(context: OpContext, tensor: Tensor, position: Index) -> None:
    context.add_precondition(tensor.shape.contains(position), "the indices are in bounds")
    assume_allocated(context)
    record_access(context, Index(), lambda _: position)


@extract.semantics
def _interpret_extract(context: OpContext, tensor: Tensor, position: Index) -> Scalar:
    _access_element(context, tensor, position)
    if isinstance(context.result_type, VectorType):
        raise UnmodeledOpError
    return tensor[position]


insert = OpDefinition(
    "tensor.insert",
    Operand("scalar"),
    "into",
    Operand("dest", RANKED),
    _INDICES,
    ATTRIBUTES,
    ":",
    TypeOf("dest", RESULT),
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.IN_PLACE_UPDATE,
    accessed_operand=1,
    relations=[
        ScalarOf("scalar", "dest"),
        IndexPerDim("indices", "dest"),
        SameType("dest", RESULT),
        CopiedElements("dest", test_count=1),
    ],
)


@insert.verifier
def _verify_insert(op: Operation, result: Type, scalar: Type, dest: TensorType, indices: list[Type]) -> None:
    verify_that(result is dest, f"expected the result to have the dest type {dest}, got {result}")
    _verify_extract(op, scalar, dest, indices)


@insert.semantics
def _interpret_insert(context: OpContext, scalar: Scalar, dest: Tensor, position: Index) -> Tensor:
    _require_scalar_element_type(context.result_type)
    _access_element(context, dest, position)
    return Tensor(dest.shape, lambda i: select_scalar(i.equals(position), lambda: scalar, lambda: dest[i]))


_COORDINATES = TypeConstraint(
    "a ranked tensor of integers",
    lambda t: isinstance(t, TensorType) and t.rank > 0 and (is_signless(t.element) or t.element is INDEX_TYPE),
)
_GATHER_DIMS, _SCATTER_DIMS, _UNIQUE = (
    IntegerListDirective("gather_dims"),
    IntegerListDirective("scatter_dims"),
    UnitKeyword("unique"),
)


def _verify_coordinates(
    dims: tuple[int, ...], indexed: TensorType, indices: TensorType, slices: TensorType
) -> None:
    verify_that(
        dims and list(dims) == sorted(set(dims) & set(range(indexed.rank))),
        f"expected strictly increasing dims of {indexed}, got {list(dims)}",
    )
    add_verifier_constraint(
        are_sizes_equal(indices.shape[-1], len(dims)),
        f"expected indices whose last dim is {len(dims)}, got {indices}",
    )
    batch, sizes = indices.shape[:-1], list(enumerate(indexed.shape))
    full = TensorType((*batch, *(1 if dim in dims else n for dim, n in sizes)), indexed.element, indexed.encoding)
    reduced = TensorType((*batch, *(n for dim, n in sizes if dim not in dims)), indexed.element, indexed.encoding)
    add_verifier_constraint(
        are_types_equal(slices, full) | are_types_equal(slices, reduced),
        f"expected {full} or {reduced}, got {slices}",
    )


class _GatherCoordinates:
    """The indices of a gather or scatter, which map positions in the tensor of slices to those in the `indexed`
    tensor.
    """

    def __init__(
        self, context: OpContext, dims: Sequence[int], indexed: Tensor, indices: Tensor, slices_rank: int
    ) -> None:
        self.dims, self.indices, self.batch_shape = dims, indices, Index(indices.shape[:-1])
        drops_dims = slices_rank < len(self.batch_shape) + len(indexed.shape)
        self.retained_dims = [dim for dim in range(len(indexed.shape)) if not (drops_dims and dim in dims)]
        self.slices_shape = Index(
            (*self.batch_shape, *(ONE if dim in dims else indexed.shape[dim] for dim in self.retained_dims))
        )
        self._rank = len(indexed.shape)
        self.read_tracker = Tensor(self.batch_shape, lambda _: Scalar(ZERO))  # records which coordinates are read
        extents = Index(indexed.shape[dim] for dim in dims)
        context.add_pointwise_precondition(
            self.batch_shape,
            partial(self._is_in_bounds, extents),
            "the coordinates are in bounds",
            self.read_tracker,
        )
        if _UNIQUE.get_keyword(context.op):
            context.add_pointwise_precondition(
                Index((*self.batch_shape, *self.batch_shape)), self._are_distinct, "the coordinates are unique"
            )

    def _read_scalars(self, entry: Sequence[Term]) -> list[Scalar]:
        self.read_tracker[Index(entry)]
        return [self.indices[Index((*entry, k))] for k in Index.of(range(len(self.dims)))]

    def get_coordinates(self, entry: Sequence[Term]) -> Index:
        return Index(scalar.value for scalar in self._read_scalars(entry))

    def _is_in_bounds(self, extents: Index, entry: Index) -> Term:
        return extents.contains(self.get_coordinates(entry)) & make_and(
            ~scalar.poison for scalar in self._read_scalars(entry)
        )

    def _are_distinct(self, pair: Index) -> Term:
        first, second = Index(pair[: len(self.batch_shape)]), pair[len(self.batch_shape) :]
        return first.equals(second) | ~self.get_coordinates(first).equals(self.get_coordinates(second))

    def map_to_indexed(self, i: Index) -> Index:
        by_dim = dict(zip(self.retained_dims, i[len(self.batch_shape) :], strict=True))
        by_dim.update(zip(self.dims, self.get_coordinates(i[: len(self.batch_shape)]), strict=True))
        return Index(by_dim[dim] for dim in range(self._rank))

    def map_to_slices(self, entry: Index, i: Index) -> Index:
        return Index((*entry, *(ZERO if dim in self.dims else i[dim] for dim in self.retained_dims)))


_WITH_INDICES = ("[", Operand("indices", _COORDINATES), "]")
gather = OpDefinition(
    "tensor.gather",
    Operand("source", RANKED),
    *_WITH_INDICES,
    "gather_dims",
    "(",
    _GATHER_DIMS,
    ")",
    _UNIQUE,
    ATTRIBUTES,
    ":",
    Signature(),
    result=RANKED,
    effects=Effect.NONE,
    relations=[SameElementType("source", RESULT), RearrangedElements()],
)


@gather.verifier
def _verify_gather(op: Operation, result: TensorType, source: TensorType, indices: TensorType) -> None:
    _verify_coordinates(_GATHER_DIMS.get_values(op), source, indices, result)


@gather.semantics
def _interpret_gather(context: OpContext, source: Tensor, indices: Tensor) -> Tensor:
    coordinates = _GatherCoordinates(
        context, _GATHER_DIMS.get_values(context.op), source, indices, context.result_type.rank
    )
    return Tensor(coordinates.slices_shape, lambda i: source[coordinates.map_to_indexed(i)])


scatter = OpDefinition(
    "tensor.scatter",
    Operand("source", RANKED),
    "into",
    Operand("dest", RANKED),
    *_WITH_INDICES,
    "scatter_dims",
    "(",
    _SCATTER_DIMS,
    ")",
    _UNIQUE,
    ATTRIBUTES,
    ":",
    Signature(),
    result=RANKED,
    effects=Effect.NONE,
    relations=[SameElementType("source", RESULT), SameType("dest", RESULT), RearrangedElements()],
)


@scatter.verifier
def _verify_scatter(
    op: Operation, result: TensorType, source: TensorType, dest: TensorType, indices: TensorType
) -> None:
    verify_that(_UNIQUE.get_keyword(op), "expected the `unique` attribute")
    verify_that(result is dest, f"expected the result to have the dest type {dest}, got {result}")
    _verify_coordinates(_SCATTER_DIMS.get_values(op), dest, indices, source)


@scatter.semantics
def _interpret_scatter(context: OpContext, source: Tensor, dest: Tensor, indices: Tensor) -> Tensor:
    dims = _SCATTER_DIMS.get_values(context.op)
    coordinates = _GatherCoordinates(context, dims, dest, indices, len(source.shape))
    context.add_precondition(
        source.shape.equals(coordinates.slices_shape), "the source has one slice for each coordinate"
    )
    batch = coordinates.batch_shape
    # Coordinates are unique, so some function of the indices returns the entry that writes to each target.
    inverse_functions = [
        Symbol(
            ("writer", get_value_key(indices), dim),
            INT,
            0,
            INDEX_MAX,
            Abstraction("the order of a scatter's coordinates"),
        )
        for dim in range(len(batch))
    ]

    if batch.enumerate_positions(_MAX_UNROLLED_WRITE_COUNT) is None and context.state.config.assumes_conditions:
        is_inverse = make_pointwise_predicate(
            batch,
            lambda entry: entry.equals(
                [inverse(*coordinates.get_coordinates(entry)) for inverse in inverse_functions]
            ),
        )
        context.state.add_condition(
            Condition(
                "it has an inverse",
                context.op,
                is_inverse,
                ConditionKind.UNINTERPRETED_PRECONDITION,
                [coordinates.read_tracker],
            )
        )

    def get_element(i: Index) -> Scalar:
        target, result = [i[dim] for dim in dims], dest[i]
        entries = batch.enumerate_positions(_MAX_UNROLLED_WRITE_COUNT) or [
            Index(inverse(*target) for inverse in inverse_functions)
        ]
        for entry in entries:
            is_written = batch.contains(entry) & coordinates.get_coordinates(entry).equals(target)
            result = select_scalar(
                is_written,
                partial(source.__getitem__, coordinates.map_to_slices(entry, i)),
                partial(Scalar, *result),
            )
        return result

    return Tensor(dest.shape, get_element)
