"""Finds what may rule out a counterexample without being modelled, so that it must not be reported."""

from collections.abc import Iterable, Iterator

from foldcheck.checks.refinement import inputs
from foldcheck.semantics import effects
from foldcheck.semantics.function_attributes import (
    ARGUMENT_ATTRIBUTES,
    find_unmodeled_constraint,
    get_parameter_attributes,
)
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import Term, list_subterms
from foldcheck.semantics.trace import UninterpretedOpCall
from foldcheck.semantics.uninterpreted_ops import get_accessed_shape
from foldcheck.semantics.values import Scalar, Tensor
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.attributes import INDEX, NumericType
from foldcheck.syntax.ir.operation import Function, Operation


def find_constraining_attribute(function: Function, goal: Term) -> str | None:
    """Return the name of an unmodelled attribute on an integer argument that `goal` depends on, or None."""
    for term in list_subterms([goal]) if ARGUMENT_ATTRIBUTES in function.op.attributes else ():
        if term.op == "symbol" and inputs.is_integer(term.data):
            attributes = get_parameter_attributes(function.op, ARGUMENT_ATTRIBUTES).get(term.data.key[0], {})
            if name := find_unmodeled_constraint(attributes):
                return name
    return None


def find_constraining_op(calls: Iterable[UninterpretedOpCall], goal: Term) -> str | None:
    """Return the name of an uninterpreted op whose preconditions may constrain the inputs of `goal`, or None."""
    symbols = {term for term in list_subterms([goal]) if term.op == "symbol"}
    is_about_elements = any(symbol.args for symbol in symbols)
    for call in calls:
        if not symbols.isdisjoint(list_subterms(_list_constrained_terms(call, is_about_elements))):
            return call.op.name
    return None


def _list_constrained_terms(call: UninterpretedOpCall, is_about_elements: bool) -> Iterator[Term]:
    """Yield the sizes that the op may relate, the indices that it may bound, and all that it may assert on."""
    op = call.op
    has_inner_check = any(effects.is_assertion(inner) or effects.is_trap(inner) for inner in _walk_body(call))
    takes_indices = get_accessed_shape(op) is None and any(
        not isinstance(value.type, NumericType) for value in op.operands + op.results
    )
    for ssa_value in op.operands + op.collect_captures():
        value = call.environment[ssa_value]
        if isinstance(value, Scalar):
            if has_inner_check or (takes_indices and ssa_value.type is INDEX and not has_trait(op, Trait.CALL)):
                yield value.value
        elif isinstance(value, Tensor) and ssa_value in op.operands:
            may_relate_sizes = len(op.operands) > 1 and not has_trait(op, Trait.CALL) and not is_about_elements
            yield from value.shape if has_inner_check or may_relate_sizes else ()


def _walk_body(call: UninterpretedOpCall) -> Iterator[Operation]:
    """Yield the ops in the regions of the op, and in the functions that it references."""
    yield from (inner for child in call.op.iter_children() for inner in child.walk())
    for target in map(call.stack[-1].lookup_symbol, call.op.collect_references()):
        for callee in list_with_callees(target) if isinstance(target, Function) else ():
            yield from callee.op.walk()
