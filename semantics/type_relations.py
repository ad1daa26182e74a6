"""The relations between the dims and element types of an op's operands and results.

An op's definition lists them once. The rule compiler infers omitted types from them, rank reduction finds the dims
that it must remove together, and the program generator derives operand types. The op's verifier still decides what
is valid. Values are named by their operand group, or by RESULT.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from foldcheck.syntax.ir.attributes import ArrayAttr, DenseArray, NumberAttr, Type
from foldcheck.syntax.ir.operation import Operation

SIZES = "sizes"
SLICE_LISTS = ("offsets", SIZES, "strides")


class TypeRelation:
    """The base of all relations."""


class GroupRelation(TypeRelation):
    """A relation between all values of `groups`."""

    def __init__(self, *groups: str) -> None:
        self.groups = groups


# Element types


class SameElementType(GroupRelation):
    """The values have one element type."""


@dataclass
class FixedElementType(TypeRelation):
    """The values of `group` have the element type `type`."""

    group: str
    type: Type


@dataclass
class ElementConversion(TypeRelation):
    """The op converts the elements of `source` to the element type of `target`, which may be the same."""

    source: str
    target: str


@dataclass
class ScalarOf(TypeRelation):
    """The values of `group` are scalars of `element`: a type, the element type of a group, or any if it is None.

    With `is_deferred`, a mismatch in a rule's result pattern is left to the verifier, and is no input error.
    """

    group: str
    element: Type | str | None = None
    is_deferred: bool = False


# Shapes


@dataclass
class Elementwise(TypeRelation):
    """All values have one shape, and each result element depends only on the operands' elements at its position.

    The group `broadcast` may be a scalar instead. Values that share a `TypeOf` have one element type.
    """

    broadcast: str | None = None


class SameRank(GroupRelation):
    """The values are tensors whose dims correspond in order. Their sizes may differ."""


class SameRuntimeShape(SameRank):
    """The values are tensors of one shape. The verifier compares their sizes only if all are static."""


class SameType(GroupRelation):
    """The values have one type."""


@dataclass
class DerivedShape(TypeRelation):
    """The static shape of the result defaults to `compute` of `arguments`.

    An argument names a tensor for its shape, a variadic group for its shapes, a mixed list for its static entries,
    or a `DimAttribute` for its value. Sizes may be terms, so `compute` must use the functions of `static_shapes`.
    """

    compute: Callable[..., Sequence[Any]]
    arguments: Sequence[str]


class DynamicSizes(TypeRelation):
    """The group SIZES has one index for each dynamic dim of the result."""


@dataclass
class IndexPerDim(TypeRelation):
    """The index list or mixed list `group` has one entry for each dim of `tensor`."""

    group: str
    tensor: str


@dataclass
class DimAttribute(TypeRelation):
    """The integer `attribute` is a dim of `tensor`."""

    attribute: str
    tensor: str


@dataclass
class DimOperand(TypeRelation):
    """The index operand `group` is a dim of `tensor`."""

    group: str
    tensor: str


@dataclass
class RankQuery(TypeRelation):
    """The result depends on the rank of `tensor`."""

    tensor: str


@dataclass
class ShapeOperand(TypeRelation):
    """The 1-d tensor `group` has one element for each dim of the result."""

    group: str


class IndexingMapsAttribute(TypeRelation):
    """The `indexing_maps` attribute maps the loops in `iterator_types` to the dims of each operand."""


# Mappings between the dims of two tensors


@dataclass
class DimMapping(TypeRelation):
    """Each dim of the tensor `derived` corresponds to dims of the tensor `base`."""

    base: str
    derived: str

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[Hashable]:
        """Return the dim of `base` for each dim of `derived`, or a tuple if it has several. `op` may be invalid."""
        raise NotImplementedError


@dataclass
class Permutation(DimMapping):
    """Dim `i` of `derived` is dim `attribute[i]` of `base`."""

    attribute: str

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[int]:
        return get_int_array(op, self.attribute)


@dataclass
class Projection(DimMapping):
    """`derived` has the dims of `base` that the array `attribute` does not list."""

    attribute: str

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[int]:
        return [dim for dim in range(base_rank) if dim not in get_int_array(op, self.attribute)]


class Slice(DimMapping):
    """`derived` is the slice of `base` that the mixed lists SLICE_LISTS select, and may lack unit dims."""

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[int]:
        return get_retained_dims(get_int_array(op, "static_sizes"), derived_shape)


class Reassociation(DimMapping):
    """Each dim of `derived` is the product of one group of dims of `base`, in the `reassociation` attribute."""

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[Hashable]:
        return [group[0] if len(group) == 1 else tuple(group) for group in get_reassociation(op)]


class Tiling(DimMapping):
    """`derived` has the dims of `base` in the order `outer_dims_perm`, then a tile for each of `inner_dims_pos`."""

    TILED_DIMS, OUTER_PERMUTATION, TILES = "inner_dims_pos", "outer_dims_perm", "inner tiles"

    def map_dims(self, op: Operation, base_rank: int, derived_shape: Sequence[int]) -> Sequence[int]:
        outer_dims = get_int_array(op, self.OUTER_PERMUTATION) or range(base_rank)
        return [*outer_dims, *get_int_array(op, self.TILED_DIMS)]


# The origins of the result's elements


class ElementOrigin(TypeRelation):
    """Says where result elements come from. Without one, a rule is proved only up to a rank, as "bounded"."""


@dataclass
class CopiedElements(ElementOrigin):
    """A result element may be a copy of one element of a tensor of `group`, whose position is computed per dim.

    `test_count` is the number of tests over all dims, such as "is in the slice", that fail for such an element.
    """

    group: str
    test_count: int = 0


@dataclass
class GeneratedElements(ElementOrigin):
    """A result element may be yielded by the body, which takes its position. `test_count` is as for a copy."""

    test_count: int = 0


class RearrangedElements(ElementOrigin):
    """The result elements are copies, whose positions depend on all dims at once."""


class NoElementsRead(ElementOrigin):
    """The result depends on no element of a tensor."""


class ListedElements(ElementOrigin):
    """The group `elements` lists the elements of the result."""


class ConstantElements(ElementOrigin):
    """The `value` attribute is the result."""


def get_int_array(op: Operation, name: str) -> tuple[int, ...]:
    """Return the values of the array attribute `name`, or none if `op` has no such array."""
    attribute = op.attributes.get(name)
    return attribute.values if isinstance(attribute, DenseArray) else ()


def get_reassociation(reshape: Operation) -> list[list[int]]:
    groups = reshape.require_attribute("reassociation", ArrayAttr).items
    return [sorted(n.value for n in group.walk() if isinstance(n, NumberAttr)) for group in groups]


def get_retained_dims(sizes: Sequence[int], slice_shape: Sequence[int]) -> list[int]:
    """Return the dims of a valid slice with the static `sizes` that `slice_shape` does not drop."""
    retained_dims: list[int] = []
    for dim, size in enumerate(sizes):
        if len(retained_dims) < len(slice_shape) and size == slice_shape[len(retained_dims)]:
            retained_dims.append(dim)
    return retained_dims
