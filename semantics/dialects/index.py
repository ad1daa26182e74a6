"""The ops of the `index` dialect. They share their semantics with those of `arith`, and have no flags."""

from functools import partial

from foldcheck.semantics.casts import make_cast_syntax, register_cast
from foldcheck.semantics.dialects.arith.casts import make_integer_cast
from foldcheck.semantics.dialects.arith.constants import register_constant
from foldcheck.semantics.dialects.arith.integers import (
    BINARY_OPS,
    PREDICATES,
    BinaryHazard,
    BinaryOp,
    interpret_comparison,
    is_divided_by_minus_one,
    make_binary_operands,
)
from foldcheck.semantics.elementwise import (
    BOOL_RESULT,
    INDEX_VALUE,
    define_elementwise_op,
    make_index_relations,
    verify_comparison,
)
from foldcheck.semantics.hazards import Hazard
from foldcheck.semantics.op_definition import OpDefinition, make_fixed_result_types
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.integers import wrap_signed, wrap_unsigned
from foldcheck.semantics.smt.terms import make_int
from foldcheck.semantics.type_relations import ScalarOf
from foldcheck.semantics.values import Scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    AttributeDirective,
    Directive,
    EnumKeyword,
    IntegerDirective,
    Operand,
    TypeConstraint,
)
from foldcheck.syntax.ir.attributes import I1, INDEX, IndexType, IntegerType, OpaqueAttr

_BOOL = TypeConstraint("i1", lambda type: type is I1)
_ANY_INTEGER = TypeConstraint("an integer or index", lambda type: isinstance(type, IntegerType | IndexType))


def _define_index_op(
    name: str, *syntax: Directive | str, speculatable: bool, traits: Trait = Trait.NONE
) -> OpDefinition:
    """Register and return an op whose operands and result have type `index`."""
    groups = [directive.name for directive in syntax if isinstance(directive, Operand)]
    return define_elementwise_op(
        name,
        *syntax,
        result=INDEX_VALUE,
        results=make_fixed_result_types(INDEX),
        speculatable=speculatable,
        traits=traits,
        relations=make_index_relations(*groups),
    )


# Constants

register_constant(
    _define_index_op(
        "index.constant", ATTRIBUTES, IntegerDirective("value", INDEX), speculatable=True, traits=Trait.CONSTANT
    )
)
register_constant(
    define_elementwise_op(
        "index.bool.constant",
        ATTRIBUTES,
        AttributeDirective("value"),
        result=_BOOL,
        results=make_fixed_result_types(I1),
        speculatable=True,
        traits=Trait.CONSTANT,
        relations=[ScalarOf(RESULT, I1)],
    )
)
_define_index_op("index.sizeof", ATTRIBUTES, speculatable=True).semantics(
    lambda _: Scalar(make_int(get_index_width()))
)

# Binary ops

_ARITH_NAMES = {
    "add": "addi", "sub": "subi", "mul": "muli", "divs": "divsi", "divu": "divui", "rems": "remsi", "remu": "remui",
    "ceildivs": "ceildivsi", "ceildivu": "ceildivui", "floordivs": "floordivsi",
    "maxs": "maxsi", "maxu": "maxui", "mins": "minsi", "minu": "minui",
    "and": "andi", "or": "ori", "xor": "xori", "shl": "shli", "shrs": "shrsi", "shru": "shrui",
}  # fmt: skip
_make_lowering_hazard = partial(BinaryHazard, Hazard.LOWERED_DIVISION_OVERFLOW, "its lowering does not overflow")
_HAZARDS = {
    "ceildivs": _make_lowering_hazard(
        lambda int_min, x, y: (
            is_divided_by_minus_one(~int_min, x, y) | (~x.poison & x.value.equals(int_min) & (y.value > 1))
        )
    ),
    "floordivs": _make_lowering_hazard(lambda int_min, x, y: is_divided_by_minus_one(int_min + 1, x, y)),
}


def _define_binary(name: str, arith_op: BinaryOp) -> None:
    syntax = (*make_binary_operands(INDEX_VALUE), ATTRIBUTES)
    definition = _define_index_op(f"index.{name}", *syntax, speculatable=not arith_op.preconditions)
    definition.semantics(arith_op._replace(modifier=None, hazard=_HAZARDS.get(name, arith_op.hazard)).interpret)


for _name, _arith_name in _ARITH_NAMES.items():
    _define_binary(_name, BINARY_OPS[_arith_name])

# Comparison and casts

_PREDICATE = EnumKeyword("pred", {name: OpaqueAttr("#index", f"cmp_predicate {name}") for name in PREDICATES})
index_cmp = define_elementwise_op(
    "index.cmp",
    _PREDICATE,
    "(",
    *make_binary_operands(INDEX_VALUE),
    ")",
    ATTRIBUTES,
    results=make_fixed_result_types(I1),
    speculatable=True,
    relations=[BOOL_RESULT],
)
index_cmp.verifier(verify_comparison)
index_cmp.semantics(partial(interpret_comparison, _PREDICATE))


for _name, _interpret_integer in (("index.casts", wrap_signed), ("index.castu", wrap_unsigned)):
    _cast = define_elementwise_op(_name, *make_cast_syntax(_ANY_INTEGER), result=_ANY_INTEGER, speculatable=True)
    register_cast(_cast, "index", make_integer_cast(_interpret_integer))
