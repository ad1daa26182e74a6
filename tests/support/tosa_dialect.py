"""Two ops that foldcheck lacks. `test_new_op.py` installs this file as `semantics/dialects/tosa.py`."""

from foldcheck.semantics.elementwise import apply_elementwise, define_elementwise_op, is_signless, propagate_poison
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect
from foldcheck.semantics.static_shapes import add_verifier_constraint, are_shapes_equal, are_types_equal
from foldcheck.semantics.type_relations import CopiedElements, Permutation, SameElementType, get_int_array
from foldcheck.semantics.values import Index, Tensor
from foldcheck.syntax.assembly_format import RANKED, RESULT, AttributeDirective, Operand, Signature, TypeConstraint
from foldcheck.syntax.ir.attributes import I32, DenseArray, TensorType
from foldcheck.syntax.ir.errors import verify_that

transpose = OpDefinition(
    "tosa.transpose",
    *(Operand("input", RANKED), "{", "perms", "=", AttributeDirective("perms", DenseArray), "}", ":", Signature()),
    result=RANKED,
    effects=Effect.NONE,
    relations=[SameElementType("input", RESULT), Permutation("input", RESULT, "perms"), CopiedElements("input")],
)


@transpose.verifier
def _verify_transpose(op, result, input):
    perms = get_int_array(op, "perms")
    verify_that(op.attributes["perms"].element is I32, f"expected perms of i32, got {op.attributes['perms']}")
    verify_that(perms and sorted(perms) == list(range(input.rank)), f"{perms} does not permute {input}")
    verify_that(result.element is input.element, f"expected the element type of {input}, got {result}")
    shape = [input.shape[dim] for dim in perms]
    add_verifier_constraint(are_shapes_equal(shape, result.shape), f"{result} is not {input} permuted by {perms}")


@transpose.semantics
def _interpret_transpose(context, input):
    perms = get_int_array(context.op, "perms")
    shape = Index(input.shape[dim] for dim in perms)
    return Tensor(shape, lambda i: input[Index(i[perms.index(dim)] for dim in range(len(perms)))])


_INTEGERS = TypeConstraint("a tensor of integers", lambda t: isinstance(t, TensorType) and is_signless(t.element))
bitwise_not = define_elementwise_op(
    "tosa.bitwise_not",
    *(Operand("input", _INTEGERS), ":", Signature()),
    result=_INTEGERS,
    relations=[SameElementType("input", RESULT)],
)


@bitwise_not.verifier
def _verify_bitwise_not(op, result, input):
    add_verifier_constraint(are_types_equal(result, input), f"expected the result type {input}, got {result}")


@bitwise_not.semantics
def _interpret_bitwise_not(context, input):
    return apply_elementwise(context, [input], propagate_poison(lambda x: -x - 1))
