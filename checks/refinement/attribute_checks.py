"""The obligations of `after` for `nofold` and for discardable attributes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property, partial

from foldcheck.checks.refinement.claims import Claim
from foldcheck.checks.refinement.def_use import (
    ProveCallback,
    can_be_equal,
    is_all_unspecified,
    is_metadata_only,
    make_equality_predicates,
)
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.checks.results import Kind, Result, Verdict, make_note_result
from foldcheck.encodings.interfaces import UNDECIDED_CLAIM, Clause, Contract, Subject
from foldcheck.encodings.memoized_indexing_maps import CachedMapsContract
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.dialects.tensor.slices import NOFOLD
from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.terms import INT, Symbol
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import TraceEntry
from foldcheck.semantics.values import (
    Index,
    RuntimeValue,
    Scalar,
    Tensor,
    UnrankedTensor,
    get_value_key,
    list_refinement_predicates,
)
from foldcheck.syntax.ir.attributes import UNIT, Attribute, get_element_type
from foldcheck.syntax.ir.operation import Operation, Value

# The maximum number of solver queries for a finding that is only a note.
_MAX_NOTE_QUERY_COUNT = 8


def get_discardable_attributes(op: Operation, declarations: Declarations) -> list[str]:
    """Return the names of the discardable attributes of `op`.

    On an unregistered op, only names with a dialect prefix or a contract count.
    """
    if definition := OP_DEFINITIONS.get(op.name):
        return [
            name
            for name in op.attributes
            if name not in definition.inherent_attributes and name not in op.properties
        ]
    return [
        name
        for name in op.attributes
        if name not in op.properties and ("." in name or declarations.has_user_contract(name))
    ]


def _get_op_entries(state: State) -> list[TraceEntry]:
    """Return one trace entry for each op, omitting those that only bind a region's arguments."""
    events = (
        entry
        for entry in state.trace.entries
        if entry.op.is_function or all(value in entry.op.results for value, _ in entry.results)
    )
    return [event._replace(results=[]) if event.op.is_function else event for event in events]


def _make_claim(contract: Contract, event: TraceEntry, value: Attribute, ancestor_key: Hashable = None) -> Claim:
    """Return the claim of `contract` for the op of `event`. `ancestor_key` identifies the enclosing op."""
    runtime_values = dict([*event.operands, *event.results])
    values = {
        ssa_value: runtime_values[ssa_value]
        for ssa_value in event.op.operands + event.op.results
        if ssa_value in runtime_values
    }
    tensors = [
        (_convert_to_tensor(runtime_value), get_element_type(ssa_value.type))
        for ssa_value, runtime_value in values.items()
    ]

    def build_clauses(subjects: list[Subject]) -> Iterator[Clause]:
        by_value = dict(zip(values, subjects, strict=True))
        return contract.make_clauses(
            event.op, value, [by_value.get(ssa_value) for ssa_value in event.op.operands + event.op.results]
        )

    title = f"the claim of {contract.name}{'' if value is UNIT else f' = {value}'}"
    return Claim(
        event.op,
        title,
        tensors,
        build_clauses,
        (contract, value, _get_entry_key(event), ancestor_key),
        ancestor_key is not None,
    )


def _get_entry_key(event: TraceEntry) -> Hashable:
    """Return a key that is equal for identical ops with identical operand and result values."""
    return event.op.compute_fingerprint(), *(get_value_key(value) for _, value in (*event.operands, *event.results))


def _convert_to_tensor(value: RuntimeValue) -> Tensor:
    if isinstance(value, UnrankedTensor):
        # No claim can read an unranked tensor. One symbolic size represents its shape, to keep it distinct.
        shape = Symbol(("shape", get_value_key(value.sizes)), INT, 1, INDEX_MAX, UNDECIDED_CLAIM)()
        return Tensor((shape, *value.elements.shape), lambda i: value.elements[Index(i[1:])])
    return Tensor(Index(), lambda _: value) if isinstance(value, Scalar) else value


def generate_attribute_claims(state: State, declarations: Declarations) -> Iterator[Claim]:
    """Yield the claim of each discardable attribute in the trace of `state`."""
    events = _get_op_entries(state)
    get_ancestor_keys = cache(partial(_compute_ancestor_keys, events))
    for event in events:
        for name in get_discardable_attributes(event.op, declarations):
            for contract in declarations.get_contracts(name):
                if contract.has_claim and contract.is_applicable_to(event.op):
                    yield _make_claim(contract, event, event.op.attributes[name], get_ancestor_keys().get(event.op))


def _compute_ancestor_keys(events: Sequence[TraceEntry]) -> dict[Operation, Hashable]:
    """Return the key of the outermost enclosing op, for each op in a region or in a function that one may call."""
    ancestor_keys: dict[Operation, Hashable] = {}
    callees = [event.op for event in events[1:] if event.op.is_function]
    for event in events:
        if event.op.regions and not event.op.is_function:
            nested_ops = [*event.op.iter_children(), *(callees if event.op.collect_references() else ())]
            ancestor_keys.update(
                dict.fromkeys((op for child in nested_ops for op in child.walk()), _get_entry_key(event))
            )
    return ancestor_keys


class AttributeChecker:
    """Checks that a rewrite keeps or drops each attribute as its contract requires."""

    def __init__(
        self,
        before: State,
        after: State,
        declarations: Declarations,
        prove: ProveCallback,
        prove_obligation: Callable[[Obligation], bool | None],
    ) -> None:
        self._before_entries, self._after_entries = _get_op_entries(before), _get_op_entries(after)
        self._declarations, self._prove_callback, self._prove_obligation = declarations, prove, prove_obligation
        self._is_unknown = False

    def generate_findings(self) -> Iterator[Result]:
        """Yield a result for each violation, and a note for each harmless change."""
        yield from self._check_nofold_pads()
        for event in self._before_entries:
            for name in get_discardable_attributes(event.op, self._declarations):
                yield from self._check_before_attribute(event, name)
        for event in self._after_entries:
            for name in get_discardable_attributes(event.op, self._declarations):
                yield from self._check_after_attribute(event, name)
        if self._is_unknown:
            yield Result(Verdict.UNKNOWN, "cannot determine which op replaces an annotated op: Z3 returned unknown")

    def _prove_predicates(self, predicates: Sequence[Tensor]) -> bool:
        answer = self._prove_callback(predicates)
        self._is_unknown |= answer is None
        return bool(answer)

    def _make_violation(self, message: str) -> Result:
        return (
            Result(Verdict.UNKNOWN, f"possible violation: {message}")
            if self._is_unknown
            else Result(Verdict.REFUTED, message, Kind.ATTRIBUTE)
        )

    def _can_replace(self, old: tuple[Value, RuntimeValue], new: tuple[Value, RuntimeValue]) -> bool:
        """Return True if `new` can replace `old`. Any value refines an all-poison one, so that needs equality."""
        if not can_be_equal(old[0].type, new[0].type):
            return False
        return self._prove_predicates(
            (make_equality_predicates if is_all_unspecified(old[1]) else list_refinement_predicates)(old[1], new[1])
        )

    # nofold

    def _check_nofold_pads(self) -> Iterator[Result]:
        pads = [event for event in self._before_entries if is_nofold(event.op)]
        if not pads:
            return
        old_uses, new_uses = find_live_uses(self._before_entries), find_live_uses(self._after_entries)
        for pad in pads:
            result = pad.results[0]
            pad_uses = {use for use, _, defining_op in old_uses if defining_op is pad.op}
            other_uses = {
                use
                for use, value, defining_op in old_uses
                if not is_nofold(defining_op) and self._can_replace(result, value)
            }
            for use, value, defining_op in new_uses if pad_uses else ():
                # The same tensor may have had uses that never went through the pad.
                was_through_pad = use in pad_uses - other_uses or not other_uses
                if was_through_pad and not is_nofold(defining_op) and self._can_replace(result, value):
                    yield self._make_violation(
                        f"{format_op_location(pad.op)} is marked nofold, "
                        f"but in `after` {use[0]} gets its value without a nofold pad"
                    )
                    break

    # Annotated ops of `before`

    def _check_before_attribute(self, annotated: TraceEntry, name: str) -> Iterator[Result]:
        value = annotated.op.attributes[name]
        contracts = [
            contract
            for contract in self._declarations.get_contracts(name)
            if contract.is_applicable_to(annotated.op)
        ]
        must_keep = any(contract.must_keep for contract in contracts)
        if contracts and not must_keep and not any(contract.has_claim for contract in contracts):
            return
        was_unknown = self._is_unknown
        replacements = self._find_replacements(annotated, name, None if must_keep else _MAX_NOTE_QUERY_COUNT)
        preserver = next(
            (replacement for replacement in replacements if replacement.op.attributes.get(name) is value), None
        )
        if preserver and not contracts and not self._is_unchanged(annotated, preserver):
            yield make_note_result(
                f"{name} is carried over from {format_op_location(annotated.op)} "
                f"to the {preserver.op.name} that replaces it"
            )
        elif replacements and not preserver:
            replacement = replacements[-1]
            change = (
                f"becomes {replacement.op.attributes[name]} on"
                if name in replacement.op.attributes
                else "is dropped by"
            )
            message = (
                f"{name} on {format_op_location(annotated.op)} {change} the {replacement.op.name} that replaces it"
            )
            if must_keep:
                yield self._make_violation(f"{message}, but must be kept")
            elif name not in replacement.op.attributes or not contracts:
                yield make_note_result(message + self._format_advice(contracts, replacement, value))
        self._is_unknown = self._is_unknown if must_keep else was_unknown

    def _format_advice(self, contracts: Sequence[Contract], replacement: TraceEntry, value: Attribute) -> str:
        claims = [
            _make_claim(contract, replacement, value)
            for contract in contracts
            if contract.has_claim and contract.is_applicable_to(replacement.op)
        ]
        if not claims:
            return ""
        if all(
            self._prove_obligation(claim.make_obligation(Kind.ATTRIBUTE, is_concrete=False)) for claim in claims
        ):
            return "; keeping it would be correct, as its claim still holds"
        return "; dropping it is correct, as its claim cannot be proved there"

    @cached_property
    def _entries_by_result(self) -> list[dict[Hashable, list[TraceEntry]]]:
        """For each side, the trace entries by the element type and value key of each result."""
        sides: list[dict[Hashable, list[TraceEntry]]] = [defaultdict(list), defaultdict(list)]
        for defining_ops, events in zip(sides, (self._before_entries, self._after_entries), strict=True):
            for event in events:
                for value, runtime_value in event.results:
                    defining_ops[get_element_type(value.type), get_value_key(runtime_value)].append(event)
        return sides

    def _find_replacements(self, annotated: TraceEntry, name: str, max_query_count: int | None) -> list[TraceEntry]:
        """Return the ops of `after` that define the values of `annotated`, except those that `before` also had."""
        if not annotated.results:
            old_entries, new_entries = (
                [entry for entry in events if entry.op.name == annotated.op.name]
                for events in (self._before_entries, self._after_entries)
            )
            occurrence_index = next(n for n, event in enumerate(old_entries) if event.op is annotated.op)
            return (
                new_entries[occurrence_index : occurrence_index + 1] if len(old_entries) == len(new_entries) else []
            )
        old_entries = self._find_matching_definitions(annotated, 0, max_query_count, is_thorough=True)
        new_entries = self._find_matching_definitions(
            annotated, 1, max_query_count, is_thorough=len(old_entries) > 1
        )
        # A cast only converts an existing value to the old type, unless the annotated op was a cast.
        if not has_trait(annotated.op, Trait.CAST):
            old_entries, new_entries = (
                [entry for entry in side if not has_trait(entry.op, Trait.CAST) or name in entry.op.attributes]
                for side in (old_entries, new_entries)
            )
        existing = Counter(_get_matching_key(event, name) for event in old_entries if event.op is not annotated.op)
        added = []
        for event in new_entries:
            existing[_get_matching_key(event, name)] -= 1
            if existing[_get_matching_key(event, name)] < 0:
                added.append(event)
        # An earlier op that defined the same value may have been rewritten too. The new op then replaces that one.
        order = self._index_by_op
        earlier_keys = {
            _get_matching_key(event, name) for event in old_entries if order[event.op] < order[annotated.op]
        }
        rewritten_count = sum(max(existing[key], 0) for key in earlier_keys)
        return added if len(added) > rewritten_count else [event for event in added if name in event.op.attributes]

    @cached_property
    def _index_by_op(self) -> dict[Operation, int]:
        return {event.op: index for index, event in enumerate(self._before_entries)}

    def _find_matching_definitions(
        self, annotated: TraceEntry, side: int, max_query_count: int | None, is_thorough: bool
    ) -> list[TraceEntry]:
        """Return the ops of `side` that define a value of `annotated`.

        Unless `is_thorough`, the solver is skipped if there is a syntactic match.
        """
        matches: dict[Operation, TraceEntry] = {}
        for result in annotated.results:
            syntactic_matches = self._entries_by_result[side].get(
                (get_element_type(result[0].type), get_value_key(result[1])), []
            )
            matches.update((event.op, event) for event in syntactic_matches)
            if is_thorough or all(has_trait(event.op, Trait.CAST) for event in syntactic_matches):
                events = self._after_entries if side else self._before_entries
                candidates = [
                    (entry, pair)
                    for entry in events
                    for pair in entry.results
                    if entry.op not in matches and can_be_equal(result[0].type, pair[0].type)
                ]
                matches.update(
                    (entry.op, entry)
                    for entry, pair in candidates[:max_query_count]
                    if self._can_replace(result, pair)
                )
        return list(matches.values())

    # Annotated ops of `after`

    def _check_after_attribute(self, replacement: TraceEntry, name: str) -> Iterator[Result]:
        annotated_events = [event for event in self._before_entries if name in event.op.attributes]
        for contract in self._declarations.get_contracts(name):
            if not contract.is_applicable_to(replacement.op):
                continue
            staleness = contract.describe_staleness(replacement.op)
            if (staleness or (contract.must_drop and annotated_events)) and not any(
                self._is_unchanged(annotated, replacement) for annotated in annotated_events
            ):
                subject = (
                    f"{name} = {replacement.op.attributes[name]} on {format_op_location(replacement.op)} in `after`"
                )
                yield self._make_violation(
                    f"{subject} is stale: {staleness}"
                    if staleness
                    else f"{subject} must be dropped, as the op changed"
                )
            elif (
                isinstance(contract, CachedMapsContract)
                and not staleness
                and contract.find_mismatch(replacement.op)
            ):
                yield make_note_result(
                    f"{name} on {format_op_location(replacement.op)} "
                    "in `after` is stale, but that op does not read it"
                )

    def _is_unchanged(self, old: TraceEntry, new: TraceEntry) -> bool:
        if old.op.compute_fingerprint() != new.op.compute_fingerprint() or len(old.operands) != len(new.operands):
            return False
        pairs = zip([*old.operands, *old.results], [*new.operands, *new.results], strict=True)
        return all(get_value_key(x[1]) == get_value_key(y[1]) or self._can_replace(x, y) for x, y in pairs)


def _get_matching_key(event: TraceEntry, name: str) -> Hashable:
    op = event.op
    return op.name, op.attributes.get(name), op.results[0].type if has_trait(op, Trait.CAST) else None


def is_nofold(op: Operation | None) -> bool:
    return op is not None and has_trait(op, Trait.NOFOLD) and bool(NOFOLD.get_keyword(op))


_Use = tuple[tuple[str, int], tuple[Value, RuntimeValue], Operation | None]


def find_live_uses(events: Sequence[TraceEntry]) -> list[_Use]:
    """Return each live use of a tensor: (op name, operand index), the tensor, and its defining op past casts."""
    defining_ops: dict[Value, Operation | None] = {}
    for event in events:
        for value, _ in event.results:
            defining_ops[value] = (
                defining_ops.get(event.op.operands[0]) if has_trait(event.op, Trait.CAST) else event.op
            )
    live: set[Value] = set()
    uses: list[_Use] = []
    for op, operands, results in reversed(events):
        if op.name in OP_DEFINITIONS and results and live.isdisjoint(op.results):
            continue
        live.update(op.operands + op.collect_captures())
        if not is_metadata_only(op):
            tensors = ((index, pair) for index, pair in enumerate(operands) if isinstance(pair[1], Tensor))
            uses += [
                ((op.name, index), pair, defining_ops.get(pair[0]))
                for index, pair in tensors
                if not (is_nofold(op) and index == 0)
            ]
    return uses
