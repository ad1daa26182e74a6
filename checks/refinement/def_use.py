"""The definitions and uses of tensors in a trace."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from foldcheck.semantics.elementwise import are_shapes_compatible
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import TRUE
from foldcheck.semantics.state import State
from foldcheck.semantics.values import RuntimeValue, Scalar, Tensor, list_refinement_predicates
from foldcheck.syntax.ir.attributes import TensorType, Type, get_element_type
from foldcheck.syntax.ir.operation import Operation, Value

# Returns whether all predicates hold on every input, or None if the solver returned unknown.
ProveCallback = Callable[[Sequence[Tensor]], bool | None]


class TensorOccurrence(NamedTuple):
    """A definition or use of a ranked tensor by `op`."""

    op: Operation
    value: Value
    type: TensorType
    tensor: Tensor
    is_definition: bool


def is_metadata_only(op: Operation) -> bool:
    """Return True if `op` neither creates a tensor nor reads its elements."""
    return has_trait(op, Trait.METADATA_ONLY | Trait.CAST)


def generate_occurrences(states: Sequence[State]) -> Iterator[TensorOccurrence]:
    """Yield each use and definition of a ranked tensor in `states`, in execution order."""
    for op, operands, results in (event for state in states for event in state.trace.entries):
        for is_definition, pairs in ((False, operands), (True, results)):
            for value, tensor in pairs:
                if isinstance(value.type, TensorType) and isinstance(tensor, Tensor):
                    yield TensorOccurrence(op, value, value.type, tensor, is_definition)


def find_encoded_definitions(states: Sequence[State]) -> list[TensorOccurrence]:
    """Return the definitions of tensors whose type has an encoding."""
    return [
        occurrence
        for occurrence in generate_occurrences(states)
        if occurrence.is_definition and occurrence.type.encoding
    ]


def can_be_equal(left: Type, right: Type) -> bool:
    """Return True if a value of type `left` can equal one of type `right`."""
    return (
        type(left) is type(right)
        and get_element_type(left) is get_element_type(right)
        and are_shapes_compatible(left, right)
    )


def make_equality_predicates(left: RuntimeValue, right: RuntimeValue) -> list[Tensor]:
    """Return the predicates that `left` and `right` refine each other."""
    return [*list_refinement_predicates(left, right), *list_refinement_predicates(right, left)]


def is_all_unspecified(value: RuntimeValue) -> bool:
    """Return True if each element of `value` is poison or uninitialized."""
    if isinstance(value, Tensor):
        value = value[value.shape.make_symbolic_index()]
    return isinstance(value, Scalar) and value.is_unspecified is TRUE
