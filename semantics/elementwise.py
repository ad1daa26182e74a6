"""Type constraints, verifiers and semantics shared by the ops that apply to scalars and elementwise."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.integers import get_runtime_width
from foldcheck.semantics.smt.terms import FALSE, ONE, ZERO, Term, make_ite, make_or
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.type_relations import Elementwise, FixedElementType, ScalarOf, TypeRelation
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor
from foldcheck.syntax.assembly_format import RESULT, Directive, OperationState, TypeConstraint
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    INDEX,
    AnyTensorType,
    FloatType,
    IntegerType,
    TensorType,
    Type,
    get_element_type,
    get_type_encoding,
    join_with_commas,
    replace_element_type,
)
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation, Value

# A result, or a result and the condition under which it is poison.
ScalarOutcome = Term | tuple[Term, Term]


def is_signless(type: Type) -> bool:
    return isinstance(type, IntegerType) and not type.signedness


def make_element_constraint(description: str, accepts: Callable[[Type], bool]) -> TypeConstraint:
    """Return the constraint for a scalar, tensor or vector whose element type satisfies `accepts`."""
    return TypeConstraint(
        f"{description}, or a tensor or vector of it", lambda type: accepts(get_element_type(type))
    )


BOOLS = make_element_constraint("i1", lambda type: type is I1)
FIXED_INTEGERS = make_element_constraint("a signless integer", is_signless)
INTEGERS = make_element_constraint("a signless integer or index", lambda type: is_signless(type) or type is INDEX)
FLOATS = make_element_constraint("a float", lambda type: isinstance(type, FloatType))
# Unlike an index that addresses an element, this one may be poison.
INDEX_VALUE = TypeConstraint("index", lambda type: type is INDEX)
BOOL_RESULT = FixedElementType(RESULT, I1)


def define_elementwise_op(
    name: str,
    *syntax: Directive | str,
    speculatable: bool = False,
    traits: Trait = Trait.NONE,
    relations: Sequence[TypeRelation] = (),
    broadcast: str | None = None,
    **options: Any,
) -> OpDefinition:
    """Register and return an op without effects, with the relation `Elementwise(broadcast)` and `relations`.

    `speculatable` says that no element causes undefined behavior. Dynamic shapes still may, if they differ.
    """
    return OpDefinition(
        name,
        *syntax,
        effects=Effect.NONE,
        speculatable=speculatable and _has_static_shapes,
        traits=traits | Trait.READS_ALL_ELEMENTS,
        relations=[Elementwise(broadcast), *relations],
        **options,
    )


def _has_static_shapes(op: Operation) -> bool:
    types = (value.type for value in op.operands + op.results if isinstance(value.type, AnyTensorType))
    return all(isinstance(type, TensorType) and DYNAMIC not in type.shape for type in types)


def make_index_relations(*groups: str) -> list[TypeRelation]:
    """Return the relations that make the result and `groups` scalars of type `index`."""
    return [ScalarOf(group, INDEX) for group in (RESULT, *groups)]


def are_shapes_compatible(left: Type, right: Type) -> bool:
    """Return True if `left` and `right` can have the same run-time shape."""
    if isinstance(left, TensorType) and isinstance(right, TensorType):
        pairs = zip(left.shape, right.shape, strict=False)
        return left.rank == right.rank and all(m == n or DYNAMIC in (m, n) for m, n in pairs)
    if isinstance(left, AnyTensorType) and isinstance(right, AnyTensorType):
        return True
    return are_equal_except_element_type(left, right)


def are_equal_except_element_type(left: Type, right: Type) -> bool:
    return replace_element_type(left, I1) is replace_element_type(right, I1)


def format_types(values: Iterable[Value]) -> str:
    """Return the comma-separated types of `values`, for a verifier's message."""
    return join_with_commas(value.type for value in values)


def format_sizes(sizes: Iterable[int | Term]) -> str:
    """Return a static list for a verifier's message, with `?` for each dynamic or symbolic entry."""
    values = (size.value if isinstance(size, Term) else size for size in sizes)
    return f"[{join_with_commas('?' if value in (None, DYNAMIC) else value for value in values)}]"


def verify_same_type(op: Operation, result: Type, *operands: Type) -> None:
    """Verify MLIR's SameOperandsAndResultType. Only the first operand's type must be identical to `result`."""
    verify_that(result is operands[0], f"expected operand 0 to have the result type {result}, got {operands[0]}")
    for type in operands[1:]:
        has_same_encoding = get_type_encoding(result) in (None, get_type_encoding(type))
        has_same_element = get_element_type(type) is get_element_type(result)
        verify_that(
            has_same_element and has_same_encoding and are_shapes_compatible(type, result),
            f"expected an operand type that is compatible with the result type {result}, got {type}",
        )


def verify_comparison(op: Operation, result: Type, lhs: Type, rhs: Type) -> None:
    verify_that(lhs is rhs, f"expected lhs and rhs of one type, got {lhs} and {rhs}")
    verify_that(
        result is replace_element_type(lhs, I1),
        f"expected result type {replace_element_type(lhs, I1)}, got {result}",
    )


def infer_comparison_type(state: OperationState) -> list[Type]:
    return [replace_element_type(state.types["lhs"], I1)]


def make_i1(condition: Term) -> Term:
    """Return the i1 for `condition`: -1 or 0, as all integers are stored signed."""
    return make_ite(condition, -ONE, ZERO)


def get_element_width(type: Type) -> int:
    return get_runtime_width(get_element_type(type))


def propagate_poison(compute: Callable[..., ScalarOutcome]) -> Callable[..., Scalar]:
    """Return `compute` lifted from terms to scalars. Its result is poison if an operand is."""

    def compute_scalar(*operands: Scalar) -> Scalar:
        outcome = compute(*(operand.value for operand in operands))
        value, poison = outcome if isinstance(outcome, tuple) else (outcome, FALSE)
        return Scalar(value, make_or([poison, *(operand.poison for operand in operands)]))

    return compute_scalar


def apply_elementwise(
    context: OpContext,
    operands: Sequence[Any],
    compute: Callable[..., Scalar],
    preconditions: Mapping[str, Callable[..., Term]] | None = None,
) -> RuntimeValue:
    """Return `compute` applied at each position. `preconditions` are named predicates of the same scalars."""
    first = operands[0]
    if any(type(operand) is not type(first) for operand in operands):
        raise UnmodeledOpError
    if isinstance(first, Scalar):
        for name, holds in (preconditions or {}).items():
            context.add_precondition(holds(*operands), name)
        return compute(*operands)
    if isinstance(first, UnrankedTensor):
        sizes = [operand.sizes for operand in operands]
        same_sizes = {
            "the operands have one shape": lambda n, *others: Index(m.value for m in others).equals(
                [n.value] * len(others)
            )
        }
        apply_elementwise(context, sizes, lambda size, *_: size, same_sizes)
        flattened = [operand.elements.with_shape(first.elements.shape) for operand in operands]
        return UnrankedTensor(first.sizes, _apply_to_tensors(context, flattened, compute, preconditions or {}))
    return _apply_to_tensors(context, operands, compute, preconditions or {})


def _apply_to_tensors(
    context: OpContext,
    operands: Sequence[Tensor],
    compute: Callable[..., Scalar],
    preconditions: Mapping[str, Callable[..., Term]],
) -> Tensor:
    def lift_to_positions(function: Callable[..., Any]) -> Callable[[Index], Any]:
        return lambda i: function(*[operand[i] for operand in operands])

    shape = operands[0].shape
    for operand in operands[1:]:
        context.add_precondition(shape.equals(operand.shape), "the operands have one shape")
    result = Tensor(shape, lift_to_positions(compute))
    for name, holds in preconditions.items():
        context.add_pointwise_precondition(shape, lift_to_positions(holds), name, result)
    return result
