"""The ops of `bufferization` that only hint at which buffer will hold a tensor."""

from foldcheck.semantics.elementwise import format_types
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait, make_memref_effects
from foldcheck.semantics.smt.terms import FALSE
from foldcheck.semantics.static_shapes import can_cast
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import RuntimeValue, Tensor
from foldcheck.syntax.assembly_format import ATTRIBUTES, TENSOR, Operand, Signature, UnitKeyword
from foldcheck.syntax.ir.attributes import AnyTensorType, Type, get_element_type, join_with_commas
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.memref_types import convert_memref_to_tensor

materialize = OpDefinition(
    "bufferization.materialize_in_destination",
    *(
        Operand("source", TENSOR),
        "in",
        UnitKeyword("restrict"),
        UnitKeyword("writable"),
        Operand("dest"),
        ATTRIBUTES,
        ":",
        Signature(),
    ),
    result=None,
    effects=make_memref_effects(Effect.WRITE),
    traits=Trait.READS_ALL_ELEMENTS,
)


@materialize.verifier
def _verify_materialize(op: Operation, source: Type, dest: Type) -> None:
    verify_that(
        isinstance(convert_memref_to_tensor(dest), AnyTensorType),
        f"expected dest to be a tensor or memref, got {dest}",
    )
    dest_tensor = convert_memref_to_tensor(dest)
    verify_that(
        get_element_type(source) is get_element_type(dest_tensor),
        f"expected source and dest of one element type, got {source} and {dest}",
    )
    is_compatible = type(source) is type(dest_tensor) and can_cast(source, dest_tensor) is not FALSE
    verify_that(is_compatible, f"expected source and dest of compatible shapes, got {source} and {dest}")
    verify_that(
        ("writable" in op.attributes) == (dest_tensor is not dest),
        f"expected `writable` if and only if dest is a memref, got dest {dest}",
    )
    verify_that(
        "restrict" not in op.attributes or dest_tensor is not dest,
        f"expected a memref dest for `restrict`, got {dest}",
    )
    expected_types = [dest] * isinstance(dest, AnyTensorType)
    verify_that(
        [result.type for result in op.results] == expected_types,
        f"expected result types ({join_with_commas(expected_types)}), got ({format_types(op.results)})",
    )


@materialize.semantics
def _interpret_materialize(context: OpContext, source: RuntimeValue, dest: RuntimeValue) -> Tensor:
    if not isinstance(source, Tensor) or not isinstance(dest, Tensor):
        raise UnmodeledOpError
    context.add_precondition(source.shape.equals(dest.shape), "the source has the destination's shape")
    return source
