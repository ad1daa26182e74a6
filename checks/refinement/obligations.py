"""The obligations of `after`: to have no undefined behavior, and to return the shapes and elements of `before`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.refinement.copy_origins import make_same_origin_condition
from foldcheck.checks.results import Kind
from foldcheck.semantics.smt.terms import Term, make_and, make_or
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import Condition
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, make_refinement_predicates, skolemize
from foldcheck.syntax.ir.attributes import Type

_MAX_SHOWN_OPERAND_COUNT = 12


class Obligation(NamedTuple):
    """Holds if all predicates of some option do. `format_violation` describes a false one in a concrete run."""

    kind: Kind
    options: Sequence[Sequence[Tensor]]
    format_violation: Callable[[Tensor | None, Index], str]
    compared_values: tuple[RuntimeValue, RuntimeValue] | None = None  # the values whose elements it compares

    @property
    def sufficient_goal(self) -> Term:
        """A goal that implies `goal`, and may be easier to prove."""
        before, after = self.compared_values or (None, None)
        if isinstance(before, Tensor) and isinstance(after, Tensor):
            position = before.shape.make_symbolic_index()
            if (is_same := make_same_origin_condition(before[position], after[position])) is not None:
                return before.shape.contains(position).implies(is_same)
        return self.goal

    @property
    def goal(self) -> Term:
        return make_or(skolemize(option, tag or "") for tag, option in enumerate(self.options))

    @property
    def positions(self) -> list[Index]:
        """The symbolic positions that appear in `goal`."""
        return [
            predicate.shape.make_symbolic_index(tag or "")
            for tag, option in enumerate(self.options)
            for predicate in option
        ]

    def expand_goal(self, max_element_count: int) -> Term:
        """Return the goal, with the quantifier expanded for each constant shape of up to `max_element_count`."""

        def expand_predicate(predicate: Tensor, tag: int) -> Term:
            positions = predicate.shape.enumerate_positions(max_element_count)
            return (
                skolemize([predicate], tag or "")
                if positions is None
                else make_and(map(predicate.instantiate_at, positions))
            )

        return make_or(
            make_and(expand_predicate(predicate, tag) for predicate in option)
            for tag, option in enumerate(self.options)
        )


def generate_definedness_obligations(after: State) -> Iterator[Obligation]:
    """Yield an obligation for each precondition of `after`."""
    for condition in after.trace.conditions:
        yield Obligation(
            Kind.UNDEFINED, [[condition.predicate]], partial(_format_undefined_behavior, after, condition)
        )


def _format_undefined_behavior(after: State, condition: Condition, predicate: object, position: Index) -> str:
    location = f" at {value_formatting.format_position(position)}" if position else ""
    operands = next((event.operands for event in after.trace.entries if event.op is condition.op), ())
    operand_texts = ", ".join(
        f"{operand.name or f'operand {index}'} is {value_formatting.format_value_summary(value, operand.type)}"
        for index, (operand, value) in enumerate(operands[:_MAX_SHOWN_OPERAND_COUNT])
    )
    violation = f"{value_formatting.format_op_location(condition.op)} requires that {condition.name}{location}"
    return f"`after` has undefined behavior: {violation}" + (f"; here {operand_texts}" if operand_texts else "")


def generate_result_obligations(
    types: Sequence[Type], before: Sequence[RuntimeValue], after: Sequence[RuntimeValue]
) -> Iterator[Obligation]:
    """Yield the obligations for the results. All shapes come first, as elements are compared on equal shapes."""
    sides = list(zip(range(len(types)), types, before, after, strict=True))
    predicates = [make_refinement_predicates(old, new, Scalar.is_refined_as_result) for _, _, old, new in sides]
    for side, (shape, _) in zip(sides, predicates, strict=True):
        yield Obligation(Kind.SHAPE, [shape], partial(_format_shape_mismatch, *side))
    for side, (_, elements) in zip(sides, predicates, strict=True):
        yield Obligation(Kind.VALUE, [[elements]], partial(_format_value_mismatch, *side), side[2:])


def _format_shape_mismatch(
    result_index: int, type: Type, before: RuntimeValue, after: RuntimeValue, predicate: object, position: Index
) -> str:
    old, new = value_formatting.format_shape(before), value_formatting.format_shape(after)
    return f"result {result_index} has shape {old} before, and {new} after"


def _format_value_mismatch(
    result_index: int, type: Type, before: RuntimeValue, after: RuntimeValue, predicate: object, position: Index
) -> str:
    old, new = (value_formatting.format_element(value, position, type) for value in (before, after))
    if old == new == value_formatting.COMPUTED_FROM_UNINITIALIZED:
        change = f"is {old} on both sides, and can have a value in `after` that it cannot have in `before`"
    else:
        change = f"is {old} before and {new} after"
    if isinstance(before, Tensor):
        result = f"result {result_index} (shape {value_formatting.format_shape(before)})"
        return f"element {value_formatting.format_position(position)} of {result} {change}"
    return f"{f'element {position[0]} of ' if position else ''}result {result_index} {change}"
