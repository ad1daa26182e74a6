"""Removes one dim from a function: from all tensors that share it, and from the ops' attributes and operands.

Each op's `type_relations` say which dims correspond. By default, those of tensors of equal rank do, in order.
The result may be invalid IR, so the caller must verify it.
"""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.type_relations import (
    SIZES,
    SLICE_LISTS,
    DimAttribute,
    DimMapping,
    DimOperand,
    DynamicSizes,
    GeneratedElements,
    IndexingMapsAttribute,
    IndexPerDim,
    Permutation,
    Projection,
    Reassociation,
    SameType,
    Slice,
    Tiling,
    TypeRelation,
    get_int_array,
    get_reassociation,
)
from foldcheck.syntax.assembly_format import RESULT, SEGMENT_SIZES, MixedIndexList
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I32,
    I64,
    INDEX,
    AffineExpr,
    AffineMap,
    ArrayAttr,
    Attribute,
    DenseArray,
    NumberAttr,
    TensorType,
)
from foldcheck.syntax.ir.errors import InvalidIRError
from foldcheck.syntax.ir.op_names import RETURN_OP
from foldcheck.syntax.ir.operation import Block, Operation, Value
from foldcheck.toolchain import ir_editing

Dim = tuple[Value, int]

# The attributes that are assumed to list dims, in an op without relations.
_DIM_LIST_ATTRIBUTES = ("permutation", "dimensions", Tiling.TILED_DIMS, Tiling.OUTER_PERMUTATION)


def find_dim_classes(function: Operation) -> list[set[Dim]]:
    """Return the tensor dims of `function`, partitioned into classes that must be removed together."""
    classes = {
        (tensor, dim): {(tensor, dim)}
        for tensor in ir_editing.collect_values(function)
        for dim in range(len(_get_shape(tensor)))
    }
    for op in (inner for child in function.iter_children() for inner in child.walk() if inner.name != RETURN_OP):
        first_dim_by_axis: dict[Hashable, Dim] = {}
        for value, axes in _label_axes(op):
            for dim, axis in zip(range(len(_get_shape(value))), axes, strict=False):
                small, large = sorted(
                    (classes[value, dim], classes[first_dim_by_axis.setdefault(axis, (value, dim))]), key=len
                )
                if small is not large:
                    large |= small
                    classes.update(dict.fromkeys(small, large))
    return list({id(dims): dims for dims in classes.values()}.values())


def drop_dims(function: Operation, dims: Collection[Dim]) -> None:
    """Remove `dims` from `function`, in place."""
    entry = function.regions[0][0]
    constants = {op.results[0]: op.attributes.get("value") for op in function.walk() if ir_editing.is_constant(op)}
    for op in [inner for child in entry.operations for inner in child.walk()]:
        if any((value, dim) in dims for value, axes in _label_axes(op) for dim in range(len(axes))):
            _OpUpdater(op, dims, entry, constants).update_op()
    for value in {value for value, _ in dims}:
        ir_editing.set_shape(value, _remove_indices(_get_shape(value), _select_dims(value, dims)))
    ir_editing.resize_constants(function)
    ir_editing.update_function_type(function)


def _get_shape(value: Value) -> tuple[int, ...]:
    return value.type.shape if isinstance(value.type, TensorType) else ()


def _select_dims(value: Value, dims: Collection[Dim]) -> set[int]:
    """Return the indices of the dims of `value` that are in `dims`."""
    return {dim for dim in range(len(_get_shape(value))) if (value, dim) in dims}


def _remove_indices[T](items: Sequence[T], removed_indices: Collection[Hashable]) -> list[T]:
    return [item for index, item in enumerate(items) if index not in removed_indices]


def _renumber_dim(dim: int, removed_dims: Collection[Hashable]) -> int:
    """Return the index of `dim` after `removed_dims` are removed."""
    return dim - sum(n in removed_dims for n in range(min(dim, 256)))


def _get_array_items[T](attribute: Attribute | None, kind: type[T]) -> list[T]:
    return [item for item in attribute.items if isinstance(item, kind)] if isinstance(attribute, ArrayAttr) else []


def _get_relations(op: Operation) -> tuple[Sequence[TypeRelation], dict[str, list[Value]]]:
    """Return the relations of `op` and its values by group. An op with invalid operand groups has neither."""
    definition = OP_DEFINITIONS.get(op.name)
    try:
        return (
            (definition.relations, definition.split_operands(op) | {RESULT: op.results}) if definition else ((), {})
        )
    except InvalidIRError:
        return (), {}


def _label_axes(op: Operation) -> Iterator[tuple[Value, Sequence[Hashable]]]:
    """Yield each tensor of `op` with a label for each dim. Dims with the same label are removed together."""
    relations, groups = _get_relations(op)
    if any(isinstance(relation, IndexingMapsAttribute) for relation in relations):
        maps = _get_array_items(op.attributes.get("indexing_maps"), AffineMap)
        for value, map in zip(op.operands + op.results, maps + maps[len(maps) - len(op.results) :], strict=False):
            yield value, [result.value if result.kind == "d" else result for result in map.results]
    elif mappings := [relation for relation in relations if isinstance(relation, DimMapping)]:
        for mapping in mappings:
            bases = _get_same_type_values(mapping.base, relations, groups)
            base_rank = max((len(_get_shape(value)) for value in bases), default=0)
            yield from ((value, range(len(_get_shape(value)))) for value in bases)
            for value in _get_same_type_values(mapping.derived, relations, groups):
                yield value, mapping.map_dims(op, base_rank, _get_shape(value))
    else:
        values = op.operands + op.results
        for block in (block for region in op.regions for block in region):
            values += [*block.arguments, *(value for last in block.operations[-1:] for value in last.operands)]
        for value in values:
            rank = len(_get_shape(value))
            yield value, [(rank, dim) for dim in range(rank)]


def _get_same_type_values(
    group: str, relations: Sequence[TypeRelation], groups: Mapping[str, list[Value]]
) -> list[Value]:
    """Return the values of `group`, and of the groups that have its type."""
    tied_groups = (
        relation.groups for relation in relations if isinstance(relation, SameType) and group in relation.groups
    )
    return [
        value
        for name in dict.fromkeys((group, *(name for names in tied_groups for name in names)))
        for value in groups[name]
    ]


class _OpUpdater:
    """Updates the attributes, index operands and body of `op` for the removal of `dims`.

    New constants and arguments go to the `entry` block. `constants` has the value of each existing constant.
    """

    def __init__(
        self, op: Operation, dims: Collection[Dim], entry: Block, constants: Mapping[Value, Attribute | None]
    ) -> None:
        self._op, self._dims, self._entry, self._constants = op, dims, entry, constants
        self._relations, self._groups = _get_relations(op)

    def update_op(self) -> None:
        op = self._op
        if not self._relations:
            removed_dims = {dim for value, _ in _label_axes(op) for dim in _select_dims(value, self._dims)}
            self._renumber_lists(_DIM_LIST_ATTRIBUTES, removed_dims)
            return
        for relation in self._relations:
            self._apply_relation(relation)
        operand_groups = [values for name, values in self._groups.items() if name != RESULT]
        op.operands = [value for values in operand_groups for value in values]
        if SEGMENT_SIZES in op.attributes:
            op.attributes[SEGMENT_SIZES] = DenseArray(I32, tuple(map(len, operand_groups)))

    def _apply_relation(self, relation: TypeRelation) -> None:
        op = self._op
        match relation:
            case IndexPerDim(group, tensor):
                self._drop_entries(group, self._get_removed_dims(tensor))
            case DynamicSizes() if op.results:
                self._drop_entries(SIZES, self._get_removed_dims(RESULT), _get_shape(op.results[0]))
            case Slice(base):
                for group in SLICE_LISTS:
                    self._drop_entries(group, self._get_removed_dims(base))
            case Permutation(base, _, attribute) | Projection(base, _, attribute):
                self._renumber_lists([attribute], self._get_removed_dims(base))
            case Tiling(base):
                removed_dims = self._get_removed_dims(base)
                tiled_dims = get_int_array(op, Tiling.TILED_DIMS)
                self._drop_entries(Tiling.TILES, {n for n, dim in enumerate(tiled_dims) if dim in removed_dims})
                self._renumber_lists([Tiling.TILED_DIMS, Tiling.OUTER_PERMUTATION], removed_dims)
            case Reassociation(base, derived):
                removed_dims = self._get_removed_dims(base)
                rows = (
                    tuple(NumberAttr(_renumber_dim(n, removed_dims), I64) for n in row if n not in removed_dims)
                    for row in _remove_indices(get_reassociation(op), self._get_removed_dims(derived))
                )
                op.attributes["reassociation"] = ArrayAttr(tuple(map(ArrayAttr, rows)))
            case DimAttribute(attribute, tensor):
                _renumber_attribute(op, attribute, self._get_removed_dims(tensor))
            case DimOperand(group, tensor):
                if isinstance(dim := self._constants.get(self._groups[group][0]), NumberAttr):
                    number = NumberAttr(_renumber_dim(dim.value, self._get_removed_dims(tensor)), INDEX)
                    self._entry.operations.insert(0, ir_editing.create_constant(number))
                    self._groups[group] = list(self._entry.operations[0].results)
            case GeneratedElements():
                block, removed_dims = op.regions[0][0], self._get_removed_dims(RESULT)
                self._entry.arguments += [block.arguments[dim] for dim in sorted(removed_dims)]
                block.arguments = _remove_indices(block.arguments, removed_dims)
            case IndexingMapsAttribute():
                loops = {
                    axis
                    for value, axes in _label_axes(op)
                    for dim, axis in enumerate(axes)
                    if (value, dim) in self._dims
                }
                for inner in (inner for inner in op.walk() if has_trait(inner, Trait.LOOP_INDEX)):
                    _renumber_attribute(inner, "dim", loops)
                _drop_loops(op, loops)

    def _get_removed_dims(self, group: str) -> set[int]:
        return {dim for value in self._groups[group] for dim in _select_dims(value, self._dims)}

    def _renumber_lists(self, attributes: Sequence[str], removed_dims: Collection[int]) -> None:
        for name in attributes:
            if isinstance(array := self._op.attributes.get(name), DenseArray):
                dims = (_renumber_dim(dim, removed_dims) for dim in array.values if dim not in removed_dims)
                self._op.attributes[name] = DenseArray(array.element, tuple(dims))

    def _drop_entries(
        self, name: str, indices: Collection[int], static_values: Sequence[int] | None = None
    ) -> None:
        """Remove the entries at `indices` from the list `name`. It has a value per DYNAMIC in `static_values`."""
        op, values = self._op, self._groups[name]
        group = next(group for group in OP_DEFINITIONS[op.name].groups if group.name == name)
        if isinstance(group, MixedIndexList):
            static_values = group.get_static_values(op)
            op.attributes[group.attribute_name] = DenseArray(I64, tuple(_remove_indices(static_values, indices)))
        dynamic_indices = (
            range(len(values))
            if static_values is None
            else [n for n, size in enumerate(static_values) if size == DYNAMIC]
        )
        # The input of a crash may be invalid, and have more or fewer operands than dynamic entries.
        self._groups[name] = [value for n, value in zip(dynamic_indices, values, strict=False) if n not in indices]


def _renumber_attribute(op: Operation, name: str, removed_dims: Collection[Hashable]) -> None:
    if isinstance(dim := op.attributes.get(name), NumberAttr):
        op.attributes[name] = NumberAttr(_renumber_dim(dim.value, removed_dims), dim.type)


def _drop_loops(op: Operation, removed_dims: Collection[Hashable]) -> None:
    def renumber_expr(expr: AffineExpr) -> AffineExpr:
        value = _renumber_dim(expr.value, removed_dims) if expr.kind == "d" else expr.value
        return AffineExpr(expr.kind, value, tuple(map(renumber_expr, expr.operands)))

    op.attributes["iterator_types"] = ArrayAttr(
        tuple(_remove_indices(_get_array_items(op.attributes.get("iterator_types"), Attribute), removed_dims))
    )
    op.attributes["indexing_maps"] = ArrayAttr(
        tuple(
            AffineMap(
                _renumber_dim(map.dim_count, removed_dims),
                map.symbol_count,
                tuple(
                    renumber_expr(result)
                    for result in map.results
                    if (result.value if result.kind == "d" else result) not in removed_dims
                ),
            )
            for map in _get_array_items(op.attributes.get("indexing_maps"), AffineMap)
        )
    )
