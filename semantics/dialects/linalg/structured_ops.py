"""The base of all structured ops, and the ops whose loops or body are explicit in the IR."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.dialects.linalg.loop_nest import get_loop_index, run_loop_nest
from foldcheck.semantics.dialects.linalg.region_builders import BodyBuilder, ImplicitBody, verify_body
from foldcheck.semantics.elementwise import format_types
from foldcheck.semantics.hazards import assume_allocated
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition, has_trait
from foldcheck.semantics.op_traits import Effect, Trait, make_memref_effects
from foldcheck.semantics.smt.terms import FALSE, make_int
from foldcheck.semantics.static_shapes import (
    add_verifier_constraint,
    are_sizes_equal,
    are_static,
    are_types_equal,
    get_static_value,
    is_dynamic,
)
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import (
    CopiedElements,
    IndexingMapsAttribute,
    NoElementsRead,
    Permutation,
    Projection,
    RearrangedElements,
    SameElementType,
    SameType,
    ScalarOf,
)
from foldcheck.semantics.values import RuntimeValue, Scalar, Tensor
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    BODY,
    INDEX,
    PARSE_ONLY_ATTRIBUTES,
    RESULT,
    RESULTS,
    Directive,
    IntegerDirective,
    IntegerListDirective,
    Operand,
    Operands,
    OperationState,
    OptionalGroup,
    PrintState,
    TypeConstraint,
    TypeOf,
    TypesOf,
    format_dictionary,
)
from foldcheck.syntax.ir.attributes import (
    I64,
    AffineExpr,
    AffineMap,
    AnyTensorType,
    ArrayAttr,
    Attribute,
    DenseArray,
    OpaqueAttr,
    StringAttr,
    TensorType,
    Type,
    UnrankedTensorType,
    get_element_type,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InputError, InvalidIRError, verify_that
from foldcheck.syntax.ir.operation import Operation, Value
from foldcheck.syntax.memref_types import convert_memref_to_tensor, is_memref

IndexingMaps = Sequence[AffineMap]

_RANKED = TypeConstraint(
    "a ranked tensor or memref", lambda type: isinstance(convert_memref_to_tensor(type), TensorType)
)
_SCALAR = TypeConstraint("a scalar", lambda type: not isinstance(convert_memref_to_tensor(type), AnyTensorType))
_EFFECTS = make_memref_effects(Effect.READ | Effect.WRITE)

TIED_RESULTS = SameType("outputs", RESULT)
INS = OptionalGroup("ins", "(", Operands("inputs"), ":", TypesOf("inputs"), ")")
OUTS = OptionalGroup("outs", "(", Operands("outputs", _RANKED), ":", TypesOf("outputs"), ")")


class StructuredOpDefinition(OpDefinition):
    """An op with the semantics of `run_loop_nest`. `maps` returns its indexing maps, and verifies the attributes
    that define them.

    The body is the op's own region, which is also what MLIR lowers.
    """

    def __init__(
        self, name: str, *syntax: Directive | str, maps: Callable[[Operation], IndexingMaps], **options: Any
    ) -> None:
        super().__init__(name, *syntax, result=None, effects=_EFFECTS, traits=Trait.STRUCTURED, **options)
        self.get_indexing_maps = maps
        self.get_parallel_loops: Callable[[Operation], Sequence[int]] = self._get_output_loops
        self.verifier(self._verify_structured_op)
        self.semantics(self.interpret_loop_nest)

    def interpret_loop_nest(
        self, context: OpContext, inputs: list[RuntimeValue], outputs: list[RuntimeValue]
    ) -> list[Tensor]:
        return run_loop_nest(
            context, self.get_indexing_maps(context.op), self.get_parallel_loops(context.op), [*inputs, *outputs]
        )

    def _get_output_loops(self, op: Operation) -> list[int]:
        """Return the loops that index the last output, which are the parallel ones of most named ops."""
        return [loop for loop in map(get_loop_index, self.get_indexing_maps(op)[-1].results) if loop is not None]

    def _verify_structured_op(self, op: Operation, inputs: list[Type], outputs: list[Type]) -> None:
        tensors = [type for type in outputs if isinstance(type, TensorType)]
        verify_that(
            [result.type for result in op.results] == tensors,
            f"expected result types ({join_with_commas(tensors)}), got ({format_types(op.results)})",
        )
        kinds = {
            is_memref(type)
            for type in inputs + outputs
            if isinstance(convert_memref_to_tensor(type), AnyTensorType)
        }
        verify_that(len(kinds) < 2, f"expected only tensors or only memrefs, got ({format_types(op.operands)})")
        _verify_maps(self.get_indexing_maps(op), [get_static_shape(value) for value in op.operands])
        verify_body(op, outputs)
        for inner in op.regions[0][0].operations:
            if has_trait(inner, Trait.LOOP_INDEX):
                dim, loop_count = _DIM.get_value(inner), self.get_indexing_maps(op)[0].dim_count
                verify_that(
                    0 <= dim < loop_count, f"expected the dim of linalg.index in [0, {loop_count}), got {dim}"
                )


def get_static_shape(value: Value) -> tuple[int, ...]:
    type = convert_memref_to_tensor(value.type)
    if isinstance(type, UnrankedTensorType):
        raise InvalidIRError(f"expected a ranked operand, got {value.type}")
    return type.shape if isinstance(type, TensorType) else ()


def _verify_maps(maps: IndexingMaps, shapes: Sequence[tuple[int, ...]]) -> None:
    verify_that(
        maps and len(maps) == len(shapes),
        f"expected one indexing map for each of the {len(shapes)} operands, got {len(maps)}",
    )
    extents: dict[int | None, int] = {}
    for map, shape in zip(maps, shapes, strict=True):
        verify_that(
            map.dim_count == maps[0].dim_count and not map.symbol_count,
            f"expected a map of {maps[0].dim_count} dims and no "
            f"symbols, got {map.dim_count} and {map.symbol_count}",
        )
        verify_that(
            len(map.results) == len(shape),
            f"expected a map of {len(shape)} results, the rank of its operand, got {map}",
        )
        for expression, size in zip(map.results, shape, strict=True):
            extents.setdefault(get_loop_index(expression), size)
    unbound_loops = sorted(set(range(maps[0].dim_count)) - extents.keys())
    verify_that(
        not unbound_loops, f"expected each loop to index an operand dim, but loops {unbound_loops} index none"
    )
    loops = [extents[loop] for loop in range(maps[0].dim_count)]
    if (is_checked := are_static(loops)) is FALSE:  # MLIR checks the bounds only if all loops are static
        return
    last = [get_static_value(extent) - 1 for extent in loops]
    for map, shape in zip(maps, shapes, strict=True):
        ends = zip(apply_map(map, [make_int(0)] * len(last), []), apply_map(map, last, []), strict=True)
        for expression, size, (start, end) in zip(map.results, shape, ends, strict=True):
            static_size = get_static_value(size)
            fits = (
                (start < static_size) & (end < static_size)
                if get_loop_index(expression) is None
                else static_size.equals(end + 1)
            )
            holds = ((start >= 0) & (end >= 0) & fits) | static_size.equals(0) | is_dynamic(size)
            add_verifier_constraint(
                is_checked.implies(holds), f"the range of {expression} does not match a dim of size {size}"
            )


def make_projection_map(loop_count: int, selected_loops: Sequence[int]) -> AffineMap:
    """Return the map from `loop_count` dims to `selected_loops`."""
    return AffineMap(loop_count, 0, tuple(AffineExpr("d", loop) for loop in selected_loops))


def get_explicit_maps(op: Operation) -> IndexingMaps:
    """Return the maps in the `indexing_maps` attribute of `op`."""
    items = op.require_attribute("indexing_maps", ArrayAttr).items
    maps = [item for item in items if isinstance(item, AffineMap)]
    verify_that(
        len(maps) == len(items),
        f"expected only affine maps in indexing_maps, got {len(items) - len(maps)} other attributes",
    )
    return maps


def get_output_rank(op: Operation) -> int:
    verify_that(op.operands, "expected an output, got no operands")
    return len(get_static_shape(op.operands[-1]))


def make_identity_maps(op: Operation) -> IndexingMaps:
    return [make_projection_map(rank := get_output_rank(op), range(rank))] * len(op.operands)


# generic


_TRAITS = ("doc", "indexing_maps", "iterator_types", "library_call")
_ITERATORS: dict[Attribute, Attribute] = {
    StringAttr(kind): OpaqueAttr("#linalg.iterator_type", kind) for kind in ("parallel", "reduction")
}


class _GenericTraits(Directive):
    """The leading dictionary of a generic, in which iterator types are strings."""

    attribute_name = "iterator_types"

    def parse(self, state: OperationState) -> None:
        attributes = state.op.attributes = state.parser.parse_optional_dictionary()
        if isinstance(kinds := attributes.get(self.attribute_name), ArrayAttr):
            attributes[self.attribute_name] = ArrayAttr(tuple(_ITERATORS.get(kind, kind) for kind in kinds.items))

    def print(self, state: PrintState) -> str:
        traits = {name: value for name, value in state.op.attributes.items() if name in _TRAITS}
        words = {kind: word for word, kind in _ITERATORS.items()}
        kinds = state.op.require_attribute(self.attribute_name, ArrayAttr).items
        return format_dictionary(traits | {self.attribute_name: ArrayAttr(tuple(words[kind] for kind in kinds))})

    def verify(self, op: Operation) -> None:
        kinds = op.require_attribute(self.attribute_name, ArrayAttr).items
        verify_that(
            set(kinds) <= set(_ITERATORS.values()),
            f"expected parallel or reduction iterator_types, got [{join_with_commas(kinds)}]",
        )
        for map in get_explicit_maps(op):
            verify_that(
                map.dim_count == len(kinds),
                f"expected maps of {len(kinds)} dims, one per iterator, got {map.dim_count}",
            )


class _GenericAttributes(Directive):
    def parse(self, state: OperationState) -> None:
        if state.parser.accept_token("attrs"):
            state.parser.expect_token("=")
            ATTRIBUTES.parse(state)

    def print(self, state: PrintState) -> str:
        return f"attrs = {format_dictionary(state.discardable_attributes)}" if state.discardable_attributes else ""


generic = StructuredOpDefinition(
    "linalg.generic",
    _GenericTraits(),
    PARSE_ONLY_ATTRIBUTES,
    INS,
    OUTS,
    _GenericAttributes(),
    BODY,
    RESULTS,
    maps=get_explicit_maps,
    relations=[IndexingMapsAttribute()],
)
generic.printed_attributes |= set(_TRAITS)
generic.inherent_attributes |= generic.printed_attributes
generic.get_parallel_loops = lambda op: [
    loop
    for loop, kind in enumerate(op.require_attribute("iterator_types", ArrayAttr).items)
    if kind is not _ITERATORS[StringAttr("reduction")]
]

_DIM = IntegerDirective("dim")
index = OpDefinition(
    "linalg.index",
    _DIM,
    ATTRIBUTES,
    ":",
    TypeOf(RESULT),
    result=INDEX,
    effects=Effect.NONE,
    traits=Trait.LOOP_INDEX,
)


@index.semantics
def _interpret_index(context: OpContext) -> Scalar:
    if context.state.point is None:  # the parent op is uninterpreted
        raise UnmodeledOpError
    return Scalar(context.state.point[_DIM.get_value(context.op)])


# map, reduce, transpose and broadcast


class _UnsegmentedOpDefinition(StructuredOpDefinition):
    """A structured op without operand segment sizes, whose result types are those of its tensor outputs."""

    def __init__(
        self, name: str, *syntax: Directive | str, maps: Callable[[Operation], IndexingMaps], **options: Any
    ) -> None:
        super().__init__(name, *syntax, maps=maps, segments=False, results=self._infer_result_types, **options)

    @staticmethod
    def _infer_result_types(state: OperationState) -> list[Type]:
        return [type for type in state.get_stated_types("outputs") if isinstance(type, TensorType)]

    def split_operands(self, op: Operation) -> dict[str, list[Value]]:
        input_count = len(op.operands) // 2 if op.name == "linalg.reduce" else len(op.operands) - 1
        _RANKED.verify_values(op.operands, "operands")
        verify_that(
            op.operands and (op.name == "linalg.map" or input_count * 2 == len(op.operands)),
            f"expected an output, and one input for each unless it is a map, got {len(op.operands)} operands",
        )
        return {"inputs": op.operands[:input_count], "outputs": op.operands[input_count:]}

    def verify(self, op: Operation, constants: Mapping[Value, int] | None = {}) -> None:
        super().verify(op, constants)
        sizes: dict[int | None, int] = {}
        for map, value in zip(self.get_indexing_maps(op), op.operands, strict=True):
            for expression, size in zip(map.results, get_static_shape(value), strict=True):
                add_verifier_constraint(
                    are_sizes_equal(sizes.setdefault(get_loop_index(expression), size), size),
                    f"expected operands of matching shapes, got ({format_types(op.operands)})",
                )


class _PayloadOp(Directive):
    """An optional `{ op }`, which abbreviates a body that applies that op."""

    def parse(self, state: OperationState) -> None:
        parser = state.parser
        if parser.accept_token("{"):
            state.payload = parser.consume_token(), parser.parse_optional_dictionary()
            parser.expect_token("}")

    def print(self, state: PrintState) -> str:
        return ""


class _CombinerRegion(Directive):
    """`(arguments) { ...

    }`, unless there is a payload op, whose operands `select_operands` takes from the arguments.
    """

    region_count = 1

    def __init__(self, select_operands: Callable[[list[Value]], list[Value]]) -> None:
        self._select_operands = select_operands

    def parse(self, state: OperationState) -> None:
        parser, op = state.parser, state.op
        if state.payload is None:
            op.regions.append(parser.parse_region(parser.parse_delimited_list("(", parser.parse_block_argument)))
            return
        if not state.groups["outputs"]:
            raise InputError(f"expected an output of {op.name}, got none", op.line)
        (name, attributes), builder = (
            state.payload,
            BodyBuilder(op, state.get_stated_types("inputs") + state.get_stated_types("outputs")),
        )
        arguments = builder.block.arguments
        result = builder.add_op(name, arguments[-1].type, *self._select_operands(arguments), attributes=attributes)
        op.regions.append([builder.finish_block(result)])

    def print(self, state: PrintState) -> str:
        arguments = state.op.regions[0][0].arguments
        parameters = join_with_commas(f"{state.format_names([value])}: {value.type}" for value in arguments)
        return f"({parameters}) {state.print_region(state.op.regions[0], False)}"


_DIMENSIONS, _PERMUTATION = IntegerListDirective("dimensions"), IntegerListDirective("permutation")
_COPY_BODY = ImplicitBody(lambda _, element, *others: element)
_OPERANDS = (PARSE_ONLY_ATTRIBUTES, INS, OUTS)


def _make_map_without_dimensions(op: Operation, rank: int) -> AffineMap:
    dims = _DIMENSIONS.get_values(op)
    verify_that(
        len(set(dims) & set(range(rank))) == len(dims),
        f"expected distinct dimensions in [0, {rank}), got {list(dims)}",
    )
    return make_projection_map(rank, [loop for loop in range(rank) if loop not in dims])


def _get_reduce_maps(op: Operation) -> IndexingMaps:
    rank, count = len(get_static_shape(op.operands[0])), len(op.operands) // 2
    dims = list(_DIMENSIONS.get_values(op))
    verify_that(dims == sorted(dims), f"expected increasing dimensions, got {dims}")
    return [make_projection_map(rank, range(rank))] * count + [_make_map_without_dimensions(op, rank)] * count


def _get_transpose_maps(op: Operation) -> IndexingMaps:
    permutation, rank = _PERMUTATION.get_values(op), get_output_rank(op)
    verify_that(
        sorted(permutation) == list(range(rank)), f"expected a permutation of {rank} dims, got {list(permutation)}"
    )
    return [
        make_projection_map(rank, [permutation.index(dim) for dim in range(rank)]),
        make_projection_map(rank, range(rank)),
    ]


def _get_broadcast_maps(op: Operation) -> IndexingMaps:
    return [_make_map_without_dimensions(op, get_output_rank(op)), make_identity_maps(op)[0]]


_UnsegmentedOpDefinition(
    "linalg.map",
    _PayloadOp(),
    *_OPERANDS,
    ATTRIBUTES,
    _CombinerRegion(lambda values: values[:-1]),
    maps=make_identity_maps,
)
_UnsegmentedOpDefinition(
    "linalg.reduce",
    *(_PayloadOp(), *_OPERANDS, "dimensions", "=", _DIMENSIONS, ATTRIBUTES),
    _CombinerRegion(lambda values: [values[-1], *values[:-1]]),
    maps=_get_reduce_maps,
    relations=[Projection("inputs", "outputs", "dimensions"), TIED_RESULTS],
)
transpose = _UnsegmentedOpDefinition(
    "linalg.transpose",
    *_OPERANDS,
    "permutation",
    "=",
    _PERMUTATION,
    ATTRIBUTES,
    _COPY_BODY,
    maps=_get_transpose_maps,
    relations=[
        Permutation("inputs", "outputs", "permutation"),
        TIED_RESULTS,
        SameElementType("inputs", "outputs"),
        CopiedElements("inputs"),
    ],
)
transpose.find_implicit_violation = lambda op: (
    "at rank 0, MLIR 22's verifier crashes or runs out of memory"
    if op.attributes.get("permutation") is DenseArray(I64, ())
    else None
)
_UnsegmentedOpDefinition(
    "linalg.broadcast",
    *_OPERANDS,
    "dimensions",
    "=",
    _DIMENSIONS,
    ATTRIBUTES,
    _COPY_BODY,
    maps=_get_broadcast_maps,
    relations=[
        SameElementType("inputs", "outputs"),
        Projection("outputs", "inputs", "dimensions"),
        TIED_RESULTS,
        RearrangedElements(),
    ],
)


# fill, which has no indexing maps, as rules apply to it at every rank

fill = OpDefinition(
    "linalg.fill",
    ATTRIBUTES,
    *("ins", "(", Operand("value", _SCALAR), ":", TypeOf("value"), ")"),
    *("outs", "(", Operand("dest", _RANKED), ":", TypeOf("dest"), ")"),
    *(PARSE_ONLY_ATTRIBUTES, RESULTS, _COPY_BODY),
    result=None,
    segments=True,
    effects=make_memref_effects(Effect.WRITE),
    traits=Trait.STRUCTURED | Trait.REMATERIALIZABLE | Trait.READS_ALL_ELEMENTS,
    relations=[ScalarOf("value", "dest", is_deferred=True), SameType("dest", RESULT), NoElementsRead()],
)


@fill.verifier
def _verify_fill(op: Operation, value: Type, dest: Type) -> None:
    verify_that(
        len(op.results) == isinstance(dest, TensorType),
        f"expected one result for a tensor and none for a memref, got {len(op.results)} for {dest}",
    )
    for result in op.results:
        add_verifier_constraint(
            are_types_equal(result.type, dest),
            f"expected the result to have the dest type {dest}, got {result.type}",
        )
    verify_that(
        value is get_element_type(convert_memref_to_tensor(dest)),
        f"expected a value of the element type of {dest}, got {value}",
    )
    verify_body(op, [dest])


@fill.semantics
def _interpret_fill(context: OpContext, value: RuntimeValue, dest: RuntimeValue) -> Tensor:
    if not isinstance(value, Scalar) or not isinstance(dest, Tensor) or not _COPY_BODY.can_print(context.op):
        raise UnmodeledOpError
    assume_allocated(context)
    return Tensor(dest.shape, lambda _: value)
