"""The ops of `vector` that tensor patterns create and fold: broadcasts, and transfers without a mask."""

from collections.abc import Sequence

from foldcheck.semantics.elementwise import format_types
from foldcheck.semantics.hazards import assume_allocated
from foldcheck.semantics.loops.shared_outputs import record_access
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait, make_memref_effects
from foldcheck.semantics.smt.terms import ONE, ZERO, Term, make_and
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, select_scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    INDEX,
    RESULT,
    Directive,
    Operand,
    Operands,
    OperationState,
    OptionalGroup,
    PrintState,
    TypeConstraint,
    TypeOf,
)
from foldcheck.syntax.ir.attributes import (
    I1,
    AffineExpr,
    AffineMap,
    ArrayAttr,
    NumberAttr,
    TensorType,
    Type,
    VectorType,
    get_bit_width,
    get_element_type,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.memref_types import convert_memref_to_tensor

_VECTOR = TypeConstraint("a vector", lambda type: isinstance(type, VectorType))
_BASE = Operand(
    "base",
    TypeConstraint("a ranked tensor or memref", lambda t: isinstance(convert_memref_to_tensor(t), TensorType)),
)
_INDICES, _MASK = Operands("indices", INDEX, "[]"), OptionalGroup(",", Operands("mask", _VECTOR))

broadcast = OpDefinition(
    "vector.broadcast",
    Operand("source"),
    ATTRIBUTES,
    ":",
    TypeOf("source"),
    "to",
    TypeOf(RESULT),
    result=_VECTOR,
    effects=Effect.NONE,
    speculatable=True,
)


@broadcast.verifier
def _verify_broadcast(op: Operation, result: VectorType, source: Type) -> None:
    shape, element = (source.shape, source.element) if isinstance(source, VectorType) else ((), source)
    fits = all(size in (1, target) for size, target in zip(shape[::-1], result.shape[::-1], strict=False))
    verify_that(
        element is result.element and len(shape) <= len(result.shape) and fits,
        f"expected a source that broadcasts to {result}, got {source}",
    )


@broadcast.semantics
def _interpret_broadcast(context: OpContext, source: Scalar | Tensor) -> Tensor:
    def get_element(i: Index) -> Scalar:
        if isinstance(source, Scalar):
            return source
        pairs = zip(source.shape, i[len(i) - len(source.shape) :], strict=True)
        return source[Index(ZERO if size is ONE else index for size, index in pairs)]

    return Tensor(Index.of(context.result_type.shape), get_element)


class _TransferDefaults(Directive):
    """Sets the attributes that the custom assembly format of a transfer may omit."""

    def __init__(self, vector_name: str) -> None:
        self._vector_name = vector_name

    def parse(self, state: OperationState) -> None:
        base, vector = convert_memref_to_tensor(state.types["base"]), state.types[self._vector_name]
        if isinstance(base, TensorType) and isinstance(vector, VectorType):
            count = len(vector.shape) - len(getattr(base.element, "shape", ()))
            last = tuple(AffineExpr("d", dim) for dim in range(max(base.rank - count, 0), base.rank))
            map = state.op.attributes.setdefault("permutation_map", AffineMap(base.rank, 0, last))
            unchecked = (NumberAttr(0, I1),) * len(getattr(map, "results", ()))
            state.op.attributes.setdefault("in_bounds", ArrayAttr(unchecked))

    def print(self, state: PrintState) -> str:
        return ""


def _get_base_dims(op: Operation) -> list[int | None]:
    """Return the dim of the base that each dim of the vector maps to, or None for a broadcast dim."""
    results = op.require_attribute("permutation_map", AffineMap).results
    return [result.value if result.kind == "d" else None for result in results]


def _get_row_bit_width(type: Type) -> int:
    return get_bit_width(get_element_type(type)) * (
        type.shape[-1] if isinstance(type, VectorType) and type.shape else 1
    )


def _verify_transfer(op: Operation, base: Type, vector: Type, indices: Sequence[Type]) -> None:
    tensor, map = convert_memref_to_tensor(base), op.require_attribute("permutation_map", AffineMap)
    assert isinstance(tensor, TensorType) and isinstance(vector, VectorType)
    dims = [dim for dim in _get_base_dims(op) if dim is not None]
    verify_that(
        len(indices) == map.dim_count == tensor.rank and not map.symbol_count,
        f"expected {tensor.rank} indices, as many map dims and no symbols, got {len(indices)} indices and {map}",
    )
    is_projection = all(x.kind == "d" or x is AffineExpr("constant", 0) for x in map.results)
    verify_that(
        is_projection and len(set(dims)) == len(dims),
        f"expected the results of permutation_map to be distinct dims or 0, got {map}",
    )
    transfer_rank = len(vector.shape) - len(getattr(tensor.element, "shape", ()))
    row_width, element_width = (_get_row_bit_width(type) for type in (vector, tensor.element))
    verify_that(
        not element_width or row_width % element_width == 0,
        f"expected the bit width of the vector's last dim to be a multiple of {element_width}, got {row_width}",
    )
    in_bounds = op.require_attribute("in_bounds", ArrayAttr).items
    verify_that(
        len(map.results) == len(in_bounds) == transfer_rank,
        f"expected {transfer_rank} permutation_map results and in_bounds flags, "
        f"got {len(map.results)} and {len(in_bounds)}",
    )


def _require_transfer_in_bounds(
    context: OpContext, base: RuntimeValue, vector: Type, start: Index, mask: object
) -> list[int]:
    """Require that the transfer is in bounds where it must be, and return the dims of `base` that it may exceed."""
    assert isinstance(vector, VectorType)
    base_type = context.op.operands[context.op.name.endswith("write")].type
    if mask or not isinstance(base, Tensor) or get_element_type(base_type) is not vector.element:
        raise UnmodeledOpError
    in_bounds = context.op.require_attribute("in_bounds", ArrayAttr).items
    lengths = dict(zip(_get_base_dims(context.op), vector.shape, strict=True))
    masked_dims = [
        base_dim
        for base_dim, is_in_bounds in zip(_get_base_dims(context.op), in_bounds, strict=True)
        if base_dim is not None and is_in_bounds is NumberAttr(0, I1)
    ]
    bound_conditions = (
        start[dim] + lengths.get(dim, 1) <= size for dim, size in enumerate(base.shape) if dim not in masked_dims
    )
    context.add_precondition(start.is_non_negative & make_and(bound_conditions), "the transfer is in bounds")
    assume_allocated(context)
    block_shape = Index.of(lengths.get(dim, 1) for dim in range(len(start)))
    record_access(context, block_shape, lambda i: start + i, lambda i: base.shape.contains(start + i))
    return masked_dims


transfer_read = OpDefinition(
    "vector.transfer_read",
    *(_BASE, _INDICES, ",", Operand("padding"), _MASK, ATTRIBUTES),
    *(":", TypeOf("base"), ",", TypeOf(RESULT), _TransferDefaults(RESULT)),
    result=_VECTOR,
    effects=make_memref_effects(Effect.READ),
    traits=Trait.MASKABLE,
    accessed_operand=0,
)


@transfer_read.verifier
def _verify_transfer_read(
    op: Operation, result: Type, base: Type, indices: list[Type], padding: Type, _: object
) -> None:
    _verify_transfer(op, base, result, indices)
    verify_that(
        padding is get_element_type(convert_memref_to_tensor(base)),
        f"expected padding of the element type of {base}, got {padding}",
    )


@transfer_read.semantics
def _interpret_transfer_read(
    context: OpContext, base: Tensor, start: Index, padding: Scalar, mask: list[Tensor]
) -> Tensor:
    masked_dims = _require_transfer_in_bounds(context, base, context.result_type, start, mask)

    def get_element(i: Index) -> Scalar:
        index_by_dim = dict(zip(_get_base_dims(context.op), i, strict=True))
        position = start + [index_by_dim.get(dim, ZERO) for dim in range(len(start))]
        return select_scalar(
            make_and(position[dim] < base.shape[dim] for dim in masked_dims),
            lambda: base[position],
            lambda: padding,
        )

    return Tensor(Index.of(context.result_type.shape), get_element)


transfer_write = OpDefinition(
    "vector.transfer_write",
    *(Operand("vector", _VECTOR), ",", _BASE, _INDICES, _MASK, ATTRIBUTES),
    *(":", TypeOf("vector"), ",", TypeOf("base"), _TransferDefaults("vector")),
    result=None,
    results=lambda state: [state.types["base"]] * isinstance(state.types["base"], TensorType),
    effects=make_memref_effects(Effect.WRITE),
    traits=Trait.MASKABLE | Trait.IN_PLACE_UPDATE,
    accessed_operand=1,
)


@transfer_write.verifier
def _verify_transfer_write(op: Operation, vector: Type, base: Type, indices: list[Type], _: object) -> None:
    _verify_transfer(op, base, vector, indices)
    verify_that(
        None not in _get_base_dims(op),
        f"expected a permutation_map without broadcast dims, got {op.attributes['permutation_map']}",
    )
    verify_that(
        [result.type for result in op.results] == [base] * isinstance(base, TensorType),
        f"expected a result of the base type {base} only if that is a tensor, got ({format_types(op.results)})",
    )


@transfer_write.semantics
def _interpret_transfer_write(
    context: OpContext, vector: Tensor, base: Tensor, start: Index, mask: list[Tensor]
) -> Tensor:
    _require_transfer_in_bounds(context, base, context.op.operands[0].type, start, mask)
    dims = [dim or 0 for dim in _get_base_dims(context.op)]
    lengths: dict[int, Term] = dict(zip(dims, vector.shape, strict=True))
    block_shape = Index(lengths.get(dim, ONE) for dim in range(len(start)))

    def get_element(i: Index) -> Scalar:
        offset = i - start
        return select_scalar(
            block_shape.contains(offset), lambda: vector[Index(offset[dim] for dim in dims)], lambda: base[i]
        )

    return Tensor(base.shape, get_element)


for _transfer in (transfer_read, transfer_write):
    _transfer.inherent_attributes |= {"permutation_map", "in_bounds"}
