"""Calls. `func.func` and `func.return` are built into the parser, as downstream dialects share their syntax."""

from collections.abc import Hashable, Iterable

from foldcheck.semantics.function_attributes import (
    ARGUMENT_ATTRIBUTES,
    BEHAVIOR_ATTRIBUTES,
    DROPPABLE_ATTRIBUTES,
    NOUNDEF,
    PARAMETER_LISTS,
    POISON_GENERATING,
    RESULT_ATTRIBUTES,
    get_parameter_attributes,
    has_copied_argument,
    is_interposable,
)
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.smt.terms import BOOL, ONE, ZERO, Abstraction, Symbol, Term, make_ite
from foldcheck.semantics.trace import ConditionKind, UnmodeledOpError
from foldcheck.semantics.uninterpreted_ops import run_uninterpreted
from foldcheck.semantics.value_constraints import constrain_values
from foldcheck.semantics.values import RuntimeValue, Scalar, get_value_key
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RESULT,
    AttributeDirective,
    Operand,
    Operands,
    Signature,
    TypeOf,
    make_function_type,
)
from foldcheck.syntax.ir.attributes import SymbolRef, Type
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Function, Operation

_ARGUMENTS = Operands("arguments", brackets="()")

call = OpDefinition(
    "func.call",
    AttributeDirective("callee", SymbolRef),
    _ARGUMENTS,
    ATTRIBUTES,
    ":",
    Signature(),
    result=None,
    effects=Effect.UNKNOWN,
    traits=Trait.CALL,
)
call.inherent_attributes |= {"arg_attrs", "res_attrs", "no_inline"}


@call.semantics
def _interpret_call(context: OpContext, arguments: list[RuntimeValue]) -> list[RuntimeValue]:
    state, op = context.state, context.op
    callee = state.stack[-1].lookup_symbol(op.require_attribute("callee", SymbolRef))
    if callee is None:
        raise UnmodeledOpError
    annotated_ops = op, callee.op if isinstance(callee, Function) else callee
    if (
        not isinstance(callee, Function)
        or not state.can_inline(callee)
        or is_interposable(callee.op)
        or any(map(has_copied_argument, annotated_ops))
    ):
        constrain_values(state, annotated_ops, ARGUMENT_ATTRIBUTES, op.operands, arguments)
        results = run_uninterpreted(state, op, context.environment)
        return constrain_values(
            state,
            annotated_ops,
            RESULT_ATTRIBUTES,
            op.results,
            results,
            role=ConditionKind.UNINTERPRETED_PRECONDITION,
        )
    _require_behavior_predicates(context, callee, arguments)
    _require_attribute_predicates(context, annotated_ops, ARGUMENT_ATTRIBUTES, arguments)
    arguments = constrain_values(state, annotated_ops, ARGUMENT_ATTRIBUTES, op.operands, arguments, is_inlined=True)
    results = context.run_function(callee, arguments)
    _require_attribute_predicates(context, annotated_ops, RESULT_ATTRIBUTES, results)
    return constrain_values(state, annotated_ops, RESULT_ATTRIBUTES, op.results, results, is_inlined=True)


def _require_attribute_predicates(
    context: OpContext, annotated_ops: Iterable[Operation], list_name: str, values: list[RuntimeValue]
) -> None:
    """Require an uninterpreted predicate of `values` for each attribute that `constrain_values` does not apply."""
    for annotated_op in annotated_ops:
        for index, attributes in get_parameter_attributes(annotated_op, list_name).items():
            names = (
                DROPPABLE_ATTRIBUTES.intersection(attributes) - BEHAVIOR_ATTRIBUTES - POISON_GENERATING - {NOUNDEF}
            )
            for name in sorted(names) if index < len(values) else ():
                description = f"{PARAMETER_LISTS[list_name]} {index} satisfies {name}"
                holds = _make_attribute_predicate((name, attributes[name]), name, [values[index]])
                context.state.add_precondition(
                    context.op, holds, description, ConditionKind.UNINTERPRETED_PRECONDITION
                )


def _require_behavior_predicates(context: OpContext, callee: Function, arguments: list[RuntimeValue]) -> None:
    """Require an uninterpreted predicate of the body of `callee` for each attribute that restricts what it does."""
    for annotated_op in (context.op, callee.op):
        attributes_by_owner = {"the callee": annotated_op.attributes} | {
            f"{kind} {index}": attributes
            for list_name, kind in PARAMETER_LISTS.items()
            for index, attributes in get_parameter_attributes(annotated_op, list_name).items()
        }
        for owner, attributes in attributes_by_owner.items():
            for name in sorted(BEHAVIOR_ATTRIBUTES.intersection(attributes)):
                key = (name, attributes[name], owner, callee.op.compute_fingerprint())
                context.state.add_precondition(
                    context.op,
                    _make_attribute_predicate(key, name, arguments),
                    f"{owner} satisfies {name}",
                    ConditionKind.UNINTERPRETED_PRECONDITION,
                )


def _make_attribute_predicate(key: Hashable, attribute_name: str, values: list[RuntimeValue]) -> Term:
    """Return an uninterpreted predicate of `values`."""
    scalars = [value for value in values if isinstance(value, Scalar)]
    value_keys = tuple(value.value.sort if isinstance(value, Scalar) else get_value_key(value) for value in values)
    arguments = [term for scalar in scalars for term in (scalar.value, make_ite(scalar.poison, ONE, ZERO))]
    return Symbol((key, value_keys), BOOL, abstracted_source=Abstraction.from_op_name(attribute_name))(*arguments)


# These have no semantics, so they are uninterpreted ops.
OpDefinition(
    "func.constant",
    ATTRIBUTES,
    AttributeDirective("value", SymbolRef),
    ":",
    TypeOf(RESULT),
    effects=Effect.NONE,
    traits=Trait.FUNCTION_REFERENCE,
)
call_indirect = OpDefinition(
    "func.call_indirect",
    Operand("callee"),
    _ARGUMENTS,
    ATTRIBUTES,
    ":",
    Signature("arguments"),
    result=None,
    effects=Effect.UNKNOWN,
)


@call_indirect.verifier
def _verify_call_indirect(op: Operation, callee: Type, arguments: list[Type]) -> None:
    call_type = make_function_type(op.operands[1:], op.results)
    verify_that(callee is call_type, f"expected a callee of type {call_type}, got {callee}")
