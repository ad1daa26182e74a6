"""Finds ops of `after` that lack an encoding that the same tensor has at all ops of `before`."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.refinement.def_use import (
    ProveCallback,
    TensorOccurrence,
    can_be_equal,
    find_encoded_definitions,
    generate_occurrences,
    is_all_unspecified,
    is_metadata_only,
    make_equality_predicates,
)
from foldcheck.checks.results import Kind, Result, Verdict, make_note_result
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.state import State
from foldcheck.semantics.values import get_value_key
from foldcheck.syntax.ir.operation import Value


def find_encoding_losses(
    before: Sequence[State], after: State, declarations: Declarations, prove: ProveCallback
) -> Iterator[Result]:
    """Yield a result for each tensor of `after` that loses, or may lose, an encoding."""
    if not find_encoded_definitions(before):
        return
    groups: dict[Hashable, dict[object, TensorOccurrence]] = defaultdict(dict)  # by tensor, then by encoding
    for old in find_observable_occurrences(before):
        groups[get_value_key(old.tensor), old.type.element].setdefault(old.type.encoding, old)
    old_occurrences = [old for group in groups.values() for old in group.values()]
    checked: set[Hashable] = set()
    # A conversion to a sparse format is an intentional copy.
    copies = {
        new.value for new in find_encoded_definitions([after]) if has_trait(new.op, Trait.ENCODING_CONVERSION)
    }
    for new in find_observable_occurrences([after]):
        if has_trait(new.op, Trait.ENCODING_CONVERSION) or new.value in copies:
            continue
        tensor_key = get_value_key(new.tensor), new.type.element
        if new.type.encoding not in groups[tensor_key] and (tensor_key, new.type) not in checked:
            checked.add((tensor_key, new.type))
            if finding := _check_occurrence(old_occurrences, new, declarations, prove):
                yield finding


def find_observable_occurrences(states: Sequence[State]) -> Iterator[TensorOccurrence]:
    """Yield the occurrences whose encoding is observable. An all-poison tensor counts only if returned."""
    returned: set[Value] = set()
    for state in states:
        for op, operands, results in reversed(state.trace.entries):
            is_cast_of_result = has_trait(op, Trait.CAST) and any(value in returned for value, _ in results)
            if op is state.trace.entries[-1].op or is_cast_of_result:
                returned.update(value for value, _ in operands)
    for occurrence in generate_occurrences(states):
        is_argument = occurrence.is_definition and occurrence.value not in occurrence.op.results
        is_observable = occurrence.value in returned or not is_all_unspecified(occurrence.tensor)
        if not is_metadata_only(occurrence.op) and not is_argument and is_observable:
            yield occurrence


def _check_occurrence(
    old_occurrences: Sequence[TensorOccurrence],
    new: TensorOccurrence,
    declarations: Declarations,
    prove: ProveCallback,
) -> Result | None:
    """Return a result if `new` loses or may lose the encoding of an equal tensor, and otherwise None."""

    def is_same(old: TensorOccurrence) -> bool | None:
        return can_be_equal(old.type, new.type) and prove(make_equality_predicates(old.tensor, new.tensor))

    def is_lost_if_same(old: TensorOccurrence) -> bool:
        if old.type.encoding is None or old.type.encoding is new.type.encoding:
            return False
        semantics = declarations.find_encoding(old.type.encoding)
        return not (semantics and can_be_equal(old.type, new.type) and semantics.accepts(new.type))

    answers = {old: is_same(old) for old in old_occurrences if is_lost_if_same(old)}
    suspects = [old for old, answer in answers.items() if answer is not False]
    if not suspects:
        return None
    answers |= {old: is_same(old) for old in old_occurrences if old not in answers}
    equal_occurrences = [old for old, answer in answers.items() if answer]
    if len({old.type.encoding for old in equal_occurrences}) > 1 or (
        equal_occurrences and equal_occurrences[0] not in suspects
    ):
        return None
    old = (equal_occurrences or suspects)[0]
    assert old.type.encoding
    if declarations.is_droppable(old.type.encoding):
        return make_note_result(_format_loss(old, new)) if equal_occurrences else None
    if None in answers.values():
        return Result(
            Verdict.UNKNOWN,
            f"cannot determine whether {value_formatting.format_op_location(new.op)} "
            "loses an encoding: Z3 returned unknown",
        )
    return Result(Verdict.REFUTED, _format_loss(old, new), Kind.ENCODING_LOST)


def _format_loss(old: TensorOccurrence, new: TensorOccurrence) -> str:
    def format_access(occurrence: TensorOccurrence) -> str:
        return (
            f"{value_formatting.format_op_location(occurrence.op)} "
            f"{'defines' if occurrence.is_definition else 'reads'}"
        )

    return (
        f"an encoding is lost: in `after`, {format_access(new)} a {new.type}; "
        f"in `before`, {format_access(old)} the same tensor as {old.type}"
    )
