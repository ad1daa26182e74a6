"""The `tensor` ops that query a shape, or change it and keep the elements."""

from collections.abc import Sequence

from foldcheck.semantics.casts import interpret_cast, read_sizes
from foldcheck.semantics.elementwise import is_signless
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition, make_fixed_result_types
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.integers import get_index_max, make_select_tree
from foldcheck.semantics.smt.terms import Term, make_and, make_int, make_product
from foldcheck.semantics.static_shapes import (
    add_verifier_constraint,
    are_shapes_equal,
    are_sizes_compatible,
    are_sizes_equal,
    can_cast,
    multiply_sizes,
)
from foldcheck.semantics.type_relations import (
    CopiedElements,
    DerivedShape,
    DimOperand,
    IndexPerDim,
    NoElementsRead,
    RankQuery,
    RearrangedElements,
    Reassociation,
    SameElementType,
    SameRank,
    ScalarOf,
    ShapeOperand,
)
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor, compute_element_count
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    INDEX,
    RANKED,
    RESULT,
    TENSOR,
    AttributeDirective,
    MixedIndexList,
    Operand,
    PrintState,
    Signature,
    TypeConstraint,
    TypeOf,
)
from foldcheck.syntax.ir.attributes import (
    I64,
    AnyTensorType,
    ArrayAttr,
    NumberAttr,
    TensorType,
    Type,
    join_with_commas,
)
from foldcheck.syntax.ir.attributes import INDEX as INDEX_TYPE
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation


def verify_same_element_type(*types: AnyTensorType) -> None:
    verify_that(
        len({type.element for type in types}) == 1, f"expected one element type, got {join_with_commas(types)}"
    )


cast = OpDefinition(
    "tensor.cast",
    Operand("source", TENSOR),
    ATTRIBUTES,
    ":",
    TypeOf("source"),
    "to",
    TypeOf(RESULT),
    result=TENSOR,
    effects=Effect.NONE,
    traits=Trait.CAST | Trait.REMATERIALIZABLE,
    relations=[SameRank("source", RESULT), SameElementType("source", RESULT), CopiedElements("source")],
)


@cast.verifier
def _verify_cast(op: Operation, result: AnyTensorType, source: AnyTensorType) -> None:
    verify_same_element_type(result, source)
    add_verifier_constraint(
        can_cast(source, result), f"expected source and result of compatible shapes, got {source} and {result}"
    )


cast.semantics(interpret_cast)

rank = OpDefinition(
    "tensor.rank",
    Operand("tensor", TENSOR),
    ATTRIBUTES,
    ":",
    TypeOf("tensor"),
    result=INDEX,
    results=make_fixed_result_types(INDEX_TYPE),
    effects=Effect.NONE,
    speculatable=True,
    traits=Trait.METADATA_ONLY,
    relations=[RankQuery("tensor"), ScalarOf(RESULT, INDEX_TYPE), NoElementsRead()],
)


@rank.semantics
def _interpret_rank(context: OpContext, tensor: Tensor | UnrankedTensor) -> Scalar:
    return Scalar(tensor.rank if isinstance(tensor, UnrankedTensor) else make_int(len(tensor.shape)))


dim = OpDefinition(
    "tensor.dim",
    ATTRIBUTES,
    Operand("source", TENSOR),
    ",",
    Operand("dim", INDEX),
    ":",
    TypeOf("source"),
    result=INDEX,
    results=make_fixed_result_types(INDEX_TYPE),
    effects=Effect.NONE,
    traits=Trait.METADATA_ONLY | Trait.REMATERIALIZABLE,
    relations=[ScalarOf(RESULT, INDEX_TYPE), DimOperand("dim", "source"), NoElementsRead()],
)


@dim.verifier
def _verify_dim(op: Operation, result: Type, source: AnyTensorType, index: Type) -> None:
    verify_that(
        not isinstance(source, TensorType) or source.rank, f"expected a source of rank 1 or more, got {source}"
    )


@dim.semantics
def _interpret_dim(context: OpContext, source: Tensor | UnrankedTensor, index: Term) -> Scalar:
    context.add_precondition(
        index.between(0, _interpret_rank(context, source).value - 1), "the dim is below the rank"
    )
    return Scalar(
        source.sizes[Index([index])].value
        if isinstance(source, UnrankedTensor)
        else make_select_tree(index, source.shape)
    )


class _Reassociation(AttributeDirective):
    def __init__(self) -> None:
        super().__init__("reassociation", ArrayAttr)

    def get_groups(self, op: Operation) -> list[list[int]]:
        groups = op.require_attribute(self.attribute_name, ArrayAttr).items
        lists = [group.items for group in groups if isinstance(group, ArrayAttr)]
        dims = [[dim.value for dim in items if isinstance(dim, NumberAttr) and dim.type is I64] for items in lists]
        verify_that(
            list(map(len, dims)) == list(map(len, lists)) and len(lists) == len(groups),
            f"expected the reassociation to be lists of i64 dims, got [{join_with_commas(groups)}]",
        )
        return dims

    def print(self, state: PrintState) -> str:
        return str(self.get_groups(state.op))

    def verify_shapes(self, op: Operation, expanded: TensorType, collapsed: TensorType) -> None:
        groups = self.get_groups(op)
        verify_same_element_type(expanded, collapsed)
        verify_that(
            len(groups) == collapsed.rank,
            f"expected one reassociation group for each dim of {collapsed}, got {len(groups)}",
        )
        in_order = all(groups) and [dim for group in groups for dim in group] == list(range(expanded.rank))
        verify_that(
            in_order or not groups,
            f"expected the reassociation to list the dims of {expanded} in order, got {groups}",
        )
        sizes = infer_collapsed_shape(expanded.shape, groups)
        add_verifier_constraint(
            are_shapes_equal(sizes, collapsed.shape),
            f"{expanded} does not collapse to {collapsed} with reassociation {groups}",
        )


def infer_collapsed_shape(shape: Sequence[int], groups: Sequence[Sequence[int]]) -> list[Term]:
    return [multiply_sizes(shape[dim] for dim in group) for group in groups]


_REASSOCIATION = _Reassociation()
_TYPES = (ATTRIBUTES, ":", TypeOf("source"), "into", TypeOf(RESULT))


def _collapse_sizes(context: OpContext, shape: Index) -> Index:
    groups = _REASSOCIATION.get_groups(context.op)
    if not groups:
        context.add_precondition(
            make_and(size.equals(1) for size in shape), "each dim is 1 if the collapsed rank is 0"
        )
    return Index(make_product(shape[dim] for dim in group) for group in groups)


collapse_shape = OpDefinition(
    "tensor.collapse_shape",
    Operand("source", RANKED),
    _REASSOCIATION,
    *_TYPES,
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.RESHAPE | Trait.STATIC_LOWERING,
    relations=[SameElementType(RESULT, "source"), Reassociation("source", RESULT), CopiedElements("source")],
)


@collapse_shape.verifier
def _verify_collapse_shape(op: Operation, result: TensorType, source: TensorType) -> None:
    _REASSOCIATION.verify_shapes(op, source, result)


@collapse_shape.semantics
def _interpret_collapse_shape(context: OpContext, source: Tensor) -> Tensor:
    return context.reshape_tensor(source, _collapse_sizes(context, source.shape))


expand_shape = OpDefinition(
    "tensor.expand_shape",
    Operand("source", RANKED),
    _REASSOCIATION,
    "output_shape",
    MixedIndexList("static_output_shape"),
    *_TYPES,
    result=RANKED,
    effects=Effect.NONE,
    traits=Trait.RESHAPE | Trait.STATIC_LOWERING,
    relations=[
        SameElementType("source", RESULT),
        Reassociation(RESULT, "source"),
        IndexPerDim("output shape", RESULT),
        DerivedShape(list, ["output shape"]),
        CopiedElements("source"),
    ],
)


@expand_shape.verifier
def _verify_expand_shape(op: Operation, result: TensorType, source: TensorType, shape: tuple[int, ...]) -> None:
    verify_that(len(shape) == result.rank, f"expected {result.rank} sizes in output_shape, got {len(shape)}")
    _REASSOCIATION.verify_shapes(op, result, source)


@expand_shape.semantics
def _interpret_expand_shape(context: OpContext, source: Tensor, shape: Index) -> Tensor:
    context.add_precondition(
        _collapse_sizes(context, context.require_non_negative_sizes(shape)).equals(source.shape),
        "each group's sizes multiply to the source's",
    )
    return context.reshape_tensor(source, shape)


_SHAPE = TypeConstraint(
    "a tensor of rank 1 of integers",
    lambda t: isinstance(t, TensorType) and t.rank == 1 and (is_signless(t.element) or t.element is INDEX_TYPE),
)
reshape = OpDefinition(
    "tensor.reshape",
    Operand("source", TENSOR),
    "(",
    Operand("shape", _SHAPE),
    ")",
    ATTRIBUTES,
    ":",
    Signature(),
    result=TENSOR,
    effects=Effect.NONE,
    relations=[SameElementType("source", RESULT), ShapeOperand("shape"), RearrangedElements()],
)


@reshape.verifier
def _verify_reshape(op: Operation, result: AnyTensorType, source: AnyTensorType, shape: TensorType) -> None:
    verify_same_element_type(result, source)
    if isinstance(result, TensorType):
        add_verifier_constraint(
            are_sizes_equal(shape.shape[0], result.rank),
            f"expected a shape of static length {result.rank}, got {shape}",
        )
        if isinstance(source, TensorType):
            same_count = are_sizes_compatible(multiply_sizes(source.shape), multiply_sizes(result.shape))
            add_verifier_constraint(
                same_count, f"expected source and result with equal element counts, got {source} and {result}"
            )


@reshape.semantics
def _interpret_reshape(context: OpContext, source: Tensor | UnrankedTensor, sizes: Tensor) -> RuntimeValue:
    elements = source.elements if isinstance(source, UnrankedTensor) else source
    count = compute_element_count(sizes)
    context.add_pointwise_precondition(
        sizes.shape,
        lambda i: ~sizes[i].poison & sizes[i].value.between(0, get_index_max()),
        "no size is negative, poison or too large for an index",
        sizes,
    )
    context.add_precondition(count.equals(make_product(elements.shape)), "the number of elements stays the same")
    if isinstance(context.result_type, TensorType):
        return context.reshape_tensor(elements, read_sizes(sizes, context.result_type.rank))
    return UnrankedTensor(sizes, context.reshape_tensor(elements, [count]))
