"""Draws the operand types, indices and attributes that satisfy an op's `type_relations` for a given result type."""

from typing import NamedTuple

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.value_types import ELEMENT_TYPES, INDEX_TYPE, ValueType
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.static_shapes import make_size_term
from foldcheck.semantics.type_relations import (
    SIZES,
    DerivedShape,
    DimAttribute,
    DimOperand,
    DynamicSizes,
    IndexPerDim,
    Permutation,
    Projection,
    SameRank,
    SameType,
    ScalarOf,
    TypeRelation,
)
from foldcheck.syntax.assembly_format import RESULT, IntegerListDirective, MixedIndexList, Operand, Operands
from foldcheck.syntax.ir.attributes import DYNAMIC, I32, I64, Attribute, DenseArray, NumberAttr
from foldcheck.syntax.ir.operation import Operation

_MAX_ATTEMPT_COUNT = 40  # to draw operands from which a `DerivedShape` computes the result's sizes
_SHAPE_RELATIONS = (Permutation, Projection, DerivedShape, DynamicSizes, IndexPerDim, DimAttribute, DimOperand)


class RelatedOperand(NamedTuple):
    """The type of an operand. `number` is set for an index that must have this value at run time."""

    type: ValueType
    number: int | None = None


class RelatedOperands(NamedTuple):
    """The operands of each group, in the op's order, and the attributes that the relations determine."""

    groups: list[list[RelatedOperand]]
    attributes: dict[str, Attribute]


def has_shape_relations(definition: OpDefinition) -> bool:
    """Return True if a relation of `definition` gives its operands other shapes than that of the result."""
    return any(isinstance(relation, _SHAPE_RELATIONS) for relation in definition.relations)


def draw_related_operands(
    builder: FunctionBuilder, definition: OpDefinition, result: ValueType
) -> RelatedOperands | None:
    """Return operands for `result` that satisfy the relations of `definition`, or None if none was found."""
    attempts = (_OperandSampler(builder, definition, result).draw_operands() for _ in range(_MAX_ATTEMPT_COUNT))
    return next(filter(None, attempts), None)


class _OperandSampler:
    """One attempt. Shapes propagate from the result, and a tensor that they do not reach gets a random one."""

    def __init__(self, builder: FunctionBuilder, definition: OpDefinition, result: ValueType) -> None:
        self._builder, self._rng, self._definition, self._result = builder, builder.rng, definition, result
        self._groups = {group.name: group for group in definition.groups}
        self._types = {RESULT: [result]}
        self._indices: dict[str, list[int]] = {}
        self._attributes: dict[str, Attribute] = {}

    def draw_operands(self) -> RelatedOperands | None:
        relations = self._definition.relations
        for relation in [*relations] * len(relations):
            self._propagate_shapes(relation)
        if not all(map(self._draw_indices, relations)) or not all(map(self._has_derived_shape, relations)):
            return None
        return RelatedOperands(list(map(self._list_operands, self._definition.groups)), self._attributes)

    def _get_types(self, name: str) -> list[ValueType]:
        """Return the types of the tensors `name`, and draw them if no relation has determined them."""
        if name not in self._types:
            sizes = self._builder.draw_sizes(self._rng.randint(1, 3))
            self._types[name] = [self._builder.draw_tensor_type(self._result.element, sizes)]
        return self._types[name]

    def _propagate_shapes(self, relation: TypeRelation) -> None:
        types = self._types
        if isinstance(relation, SameType | SameRank):
            source = next((types[name][0] for name in relation.groups if name in types), None)
            may_differ = isinstance(relation, SameRank) and self._definition.find_relation(DerivedShape)
            for name in relation.groups:
                if source and name not in types:
                    count = (
                        1 if isinstance(self._groups[name], Operand) or not may_differ else self._rng.randint(1, 2)
                    )
                    types[name] = [self._shrink_sizes(source) if may_differ else source for _ in range(count)]
        elif isinstance(relation, Permutation | Projection) and (relation.base in types) != (
            relation.derived in types
        ):
            self._propagate_mapping(relation)

    def _shrink_sizes(self, type: ValueType) -> ValueType:
        dims = type.dims
        return type.with_dims(
            (self._rng.randint(0, size) if self._builder.draw_bool(1 / len(dims)) else size, is_static)
            for size, is_static in dims
        )

    def _propagate_mapping(self, mapping: Permutation | Projection) -> None:
        """Draw the attribute of `mapping`, and derive the type of one of its tensors from that of the other."""
        rng, has_base = self._rng, mapping.base in self._types
        source = self._types[mapping.base if has_base else mapping.derived][0]
        extra_count = rng.randint(0, 2) if isinstance(mapping, Projection) else 0
        rank = source.rank + (0 if has_base else extra_count)
        dims = rng.sample(range(rank), rank)
        op = Operation("")
        listed_dims = sorted(dims[:extra_count]) if isinstance(mapping, Projection) else dims
        is_i64 = any(
            isinstance(directive, IntegerListDirective) and directive.attribute_name == mapping.attribute
            for directive in self._definition.directives
        )
        # For an array in standard syntax, only the verifier knows the element type.
        op.attributes[mapping.attribute] = DenseArray(I64 if is_i64 else rng.choice((I32, I64)), tuple(listed_dims))
        self._attributes |= op.attributes
        base_dims = mapping.map_dims(op, rank, ())
        if has_base:
            self._types[mapping.derived] = [source.select_dims(base_dims)]
        else:
            mapped_dims = dict(zip(base_dims, source.dims, strict=True))
            free_dims = self._builder.draw_tensor_type(source.element, self._builder.draw_sizes(rank)).dims
            self._types[mapping.base] = [
                source.with_dims(mapped_dims.get(n, dim) for n, dim in enumerate(free_dims))
            ]

    def _draw_indices(self, relation: TypeRelation) -> bool:
        """Draw the indices or the dim that `relation` describes. Return False if no value is in bounds."""
        rng = self._rng
        match relation:
            case DynamicSizes():
                self._indices[SIZES] = [size for size, is_static in self._result.dims if not is_static]
            case IndexPerDim(group, tensor):
                sizes = self._get_types(tensor)[0].sizes
                if 0 in sizes:
                    return False
                self._indices[group] = list(map(rng.randrange, sizes))
            case DimAttribute(name, tensor) | DimOperand(name, tensor):
                if not (rank := self._get_types(tensor)[0].rank):
                    return False
                self._indices[name] = [dim := rng.randrange(rank)]
                if isinstance(relation, DimAttribute):
                    self._attributes[name] = NumberAttr(dim, self._definition.get_integer_type(name))
        return True

    def _has_derived_shape(self, relation: TypeRelation) -> bool:
        def get_argument(name: str) -> object:
            if name in self._indices:
                return self._indices[name] if name in self._groups else self._indices[name][0]
            shapes = [type.sizes for type in self._get_types(name)]
            return shapes[0] if isinstance(self._groups[name], Operand) else shapes

        if not isinstance(relation, DerivedShape):
            return True
        with term_scope():
            sizes = relation.compute(*map(get_argument, relation.arguments))
            return tuple(make_size_term(size).value for size in sizes) == self._result.sizes

    def _list_operands(self, group: Operands) -> list[RelatedOperand]:
        if (numbers := self._indices.get(group.name)) is not None:
            if isinstance(group, MixedIndexList):
                entries = tuple(number if self._builder.draw_is_static() else DYNAMIC for number in numbers)
                self._attributes[group.attribute_name] = DenseArray(I64, entries)
                numbers = [number for number, entry in zip(numbers, entries, strict=True) if entry == DYNAMIC]
            return [RelatedOperand(INDEX_TYPE, number) for number in numbers]
        is_scalar = any(
            isinstance(relation, ScalarOf) and relation.group == group.name
            for relation in self._definition.relations
        )
        types = [ValueType(self._result.element)] if is_scalar else self._get_types(group.name)
        elements = (self._result.element, *self._builder.draw_permutation(ELEMENT_TYPES))
        accepted = (
            element for element in elements if group.constraint.accepts(types[0].with_element(element).to_ir())
        )
        element = next(accepted, self._result.element)
        return [RelatedOperand(type.with_element(element)) for type in types]
