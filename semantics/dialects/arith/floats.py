"""Floating-point arithmetic and comparison."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from foldcheck.semantics.elementwise import (
    BOOL_RESULT,
    FLOATS,
    apply_elementwise,
    define_elementwise_op,
    infer_comparison_type,
    make_i1,
    propagate_poison,
    verify_comparison,
    verify_same_type,
)
from foldcheck.semantics.fastmath import INEXACT_FLAG, VALUE_CHANGING_FLAGS
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.floats import make_arithmetic, make_fp_neg, make_predicate
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, Abstraction, Symbol, Term, by_id, make_ite, make_or
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import RuntimeValue
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    EnumKeyword,
    FlagSet,
    Operand,
    PrintState,
    TypeOf,
    make_enum_options,
)
from foldcheck.syntax.ir.attributes import I64, Attribute, FloatType, OpaqueAttr, get_element_type
from foldcheck.syntax.ir.operation import Operation

_FLAG_NAMES = ("nnan", "ninf", *sorted(VALUE_CHANGING_FLAGS - {INEXACT_FLAG}))


class _FastMathFlags(FlagSet):
    """The `fastmath` attribute.

    The ops in `inexact_ops` also have INEXACT_FLAG, and get the default attribute when verified, as in MLIR.
    """

    def __init__(self) -> None:
        flags_by_keyword = {"none": (), "fast": _FLAG_NAMES} | {flag: (flag,) for flag in _FLAG_NAMES}
        super().__init__("fastmath", "fastmath", "#arith.fastmath", flags_by_keyword)
        self.inexact_ops: set[str] = set()

    def verify(self, op: Operation) -> None:
        if op.name in self.inexact_ops:
            op.attributes.setdefault(self.attribute_name, OpaqueAttr(self.name, "none"))
        super().verify(op)

    def get_flags(self, op: Operation) -> frozenset[str]:
        return super().get_flags(op) | ({INEXACT_FLAG} if op.name in self.inexact_ops else set())

    def print(self, state: PrintState) -> str:
        return super().print(state) if super().get_flags(state.op) else ""


class _DictionaryFastMathFlags(_FastMathFlags):
    """The `fastmath` attribute of an op that prints it in its attribute dictionary."""

    def print(self, state: PrintState) -> str:
        return ""

    def get_dictionary_entries(self, op: Operation) -> Mapping[str, Attribute]:
        return {self.attribute_name: op.attributes[self.attribute_name]} if self.get_flags(op) else {}


FASTMATH, DICTIONARY_FASTMATH = _FastMathFlags(), _DictionaryFastMathFlags()


def is_flag_violated(context: OpContext, *values: Term) -> Term:
    """Return the condition that one of `values`, the op's operands and results, violates its `nnan` or `ninf`."""
    flags = FASTMATH.get_flags(context.op)
    forbidden = [kind for flag, kind in (("nnan", "nan"), ("ninf", "infinite")) if flag in flags]
    return make_or(make_predicate(kind, value) for kind in forbidden for value in values if value.sort is not INT)


def apply_with_fastmath(
    context: OpContext, operands: Sequence[RuntimeValue], compute_strict: Callable[..., Term], mode: str = ""
) -> RuntimeValue:
    """Return `compute_strict` applied to each element, relaxed as the op's fastmath flags allow."""
    flags, fastmath = FASTMATH.get_flags(context.op), context.state.config.fastmath
    returns_float = isinstance(get_element_type(context.result_type), FloatType)

    def compute(*values: Term) -> tuple[Term, Term]:
        result = (
            fastmath.apply_op(context.op.name, flags, compute_strict, *values, mode=mode)
            if returns_float
            else compute_strict(*values)
        )
        return result, is_flag_violated(context, *values, result)

    return apply_elementwise(context, operands, propagate_poison(compute))


def make_float_extremum(is_maximum: bool, ignores_nan: bool, x: Term, y: Term) -> Term:
    """Return the maximum or minimum of `x` and `y`. With `ignores_nan`, it is that of `maxnumf` or `minnumf`."""
    x, y = sorted((x, y), key=by_id)
    less = make_predicate("less", x, y) | (make_predicate("equal", x, y) & make_predicate("negative", x))
    if ignores_nan:
        mixed_zeros = make_predicate("equal", x, y) & ~make_predicate("same", x, y)
        zero_choice = Symbol(
            ("either zero", is_maximum, x.sort),
            BOOL,
            abstracted_source=Abstraction("the sign of a zero from maxnumf or minnumf"),
        )
        less = make_ite(mixed_zeros, zero_choice(x, y), less)
    ordered = make_ite(less, y, x) if is_maximum else make_ite(less, x, y)
    if_x_is_nan, if_y_is_nan = (y, x) if ignores_nan else (x, y)
    return floats.forget_nan_bits(
        make_ite(make_predicate("nan", x), if_x_is_nan, make_ite(make_predicate("nan", y), if_y_is_nan, ordered))
    )


def define_float_op(name: str, *operands: str, traits: Trait = Trait.NONE) -> OpDefinition:
    """Define and return an op whose `operands` and result have one float type."""
    directives = [directive for operand in operands for directive in (",", Operand(operand, FLOATS))][1:]
    definition = define_elementwise_op(
        name,
        *directives,
        FASTMATH,
        ATTRIBUTES,
        ":",
        TypeOf(RESULT, *operands),
        result=FLOATS,
        speculatable=True,
        traits=traits,
    )
    definition.verifier(verify_same_type)
    return definition


def _define_strict_op(name: str, compute_strict: Callable[..., Term], *operands: str) -> None:
    @define_float_op(name, *operands).semantics
    def interpret(context: OpContext, *values: RuntimeValue) -> RuntimeValue:
        if name in ("arith.negf", "arith.subf") and get_element_type(context.result_type) is FloatType("f8E8M0FNU"):
            raise UnmodeledOpError  # it has no sign
        return apply_with_fastmath(context, values, compute_strict)


_define_strict_op("arith.negf", floats.flip_sign_bit, "operand")
_define_strict_op("arith.addf", partial(make_arithmetic, "add"), "lhs", "rhs")
_define_strict_op("arith.subf", lambda x, y: make_arithmetic("add", x, make_fp_neg(y)), "lhs", "rhs")
_define_strict_op("arith.mulf", partial(make_arithmetic, "mul"), "lhs", "rhs")
_define_strict_op("arith.divf", partial(make_arithmetic, "div"), "lhs", "rhs")
_define_strict_op("arith.remf", partial(make_arithmetic, "rem"), "lhs", "rhs")
_define_strict_op("arith.maximumf", partial(make_float_extremum, True, False), "lhs", "rhs")
_define_strict_op("arith.minimumf", partial(make_float_extremum, False, False), "lhs", "rhs")
_define_strict_op("arith.maxnumf", partial(make_float_extremum, True, True), "lhs", "rhs")
_define_strict_op("arith.minnumf", partial(make_float_extremum, False, True), "lhs", "rhs")

# For each predicate, the outcomes that make it true: less, equal, greater, unordered.
_OUTCOMES = {
    "false": "", "oeq": "=", "ogt": ">", "oge": ">=", "olt": "<", "ole": "<=", "one": "<>", "ord": "<=>",
    "ueq": "=?", "ugt": ">?", "uge": ">=?", "ult": "<?", "ule": "<=?", "une": "<>?", "uno": "?", "true": "<=>?",
}  # fmt: skip
_PREDICATE = EnumKeyword("predicate", make_enum_options(list(_OUTCOMES), I64))

cmpf = define_elementwise_op(
    "arith.cmpf",
    _PREDICATE,
    ",",
    Operand("lhs", FLOATS),
    ",",
    Operand("rhs", FLOATS),
    FASTMATH,
    ATTRIBUTES,
    ":",
    TypeOf("lhs", "rhs"),
    results=infer_comparison_type,
    speculatable=True,
    relations=[BOOL_RESULT],
)
cmpf.verifier(verify_comparison)


@cmpf.semantics
def _interpret_cmpf(context: OpContext, lhs: RuntimeValue, rhs: RuntimeValue) -> RuntimeValue:
    outcomes = _OUTCOMES[_PREDICATE.get_keyword(context.op)]
    accepts_unordered = "?" in outcomes

    def compare(x: Term, y: Term) -> Term:
        # An unordered predicate is the negation of an ordered one.
        ordered = {
            "<": make_predicate("less", x, y),
            "=": make_predicate("equal", x, y),
            ">": make_predicate("less", y, x),
        }
        holds = make_or(
            term if (outcome in outcomes) != accepts_unordered else FALSE for outcome, term in ordered.items()
        )
        return make_i1(~holds if accepts_unordered else holds)

    return apply_with_fastmath(context, [lhs, rhs], compare)
