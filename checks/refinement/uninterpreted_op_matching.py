"""Pairs the uninterpreted ops of `after` with those of `before`, so that each pair has the same results."""

import itertools
from collections import ChainMap, deque
from collections.abc import Callable, Hashable, Iterator

from foldcheck.checks.refinement.counterexample_blockers import find_constraining_op
from foldcheck.checks.results import Kind
from foldcheck.semantics.effects import may_not_return
from foldcheck.semantics.run_config import ExternalOpSemantics
from foldcheck.semantics.smt.terms import Term
from foldcheck.semantics.trace import UninterpretedOpCall, UnsupportedError
from foldcheck.semantics.values import get_value_key
from foldcheck.syntax.ir.operation import Function

_RecordedCall = tuple[
    UninterpretedOpCall, Hashable, Hashable
]  # with its exact description and the key of its results


class UninterpretedOpMatcher:
    """Pairs pure ops in any order, and impure ones in sequence. `prove_refinement` compares operands and regions.

    Unless `is_isolated`, the pure ops of a region also pair with those of the `outer` matcher.
    """

    def __init__(
        self,
        prove_refinement: Callable[[UninterpretedOpCall, UninterpretedOpCall], bool],
        external_semantics: ExternalOpSemantics,
        outer: UninterpretedOpMatcher | None = None,
        is_isolated: bool = False,
    ) -> None:
        self._external_semantics = external_semantics
        self._prove_refinement = prove_refinement
        self._counter: Iterator[int] = outer._counter if outer else itertools.count()
        outer = None if is_isolated else outer
        self._pending_impure_calls: deque[_RecordedCall] = deque()
        self._keys_by_description: ChainMap[Hashable, Hashable] = (
            outer._keys_by_description.new_child() if outer else ChainMap()
        )
        self._calls_by_signature: ChainMap[Hashable, list[_RecordedCall]] = (
            outer._calls_by_signature.new_child() if outer else ChainMap()
        )
        self._mismatch: UnsupportedError | None = None
        self._calls: dict[Hashable, UninterpretedOpCall] = {}  # those of `before`, by key
        self._paired_keys: set[Hashable] = set()
        self._first_matches: dict[Hashable, tuple[UninterpretedOpCall, Hashable]] = (
            outer._first_matches if outer else {}
        )

    def make_fresh_key(self) -> Hashable:
        return "unknown", next(self._counter)

    def record_before_call(self, call: UninterpretedOpCall) -> Hashable:
        """Record a call of `before`, and return the key of its results."""
        description, key = self._describe_call(call), self.make_fresh_key()
        if not call.is_pure:
            self._pending_impure_calls.append((call, description, key))
            self._calls[key] = call
            return key
        if description not in self._keys_by_description:
            self._keys_by_description[description], self._calls[key] = key, call
            self._calls_by_signature[self._get_signature(call)] = [
                *self._calls_by_signature.get(self._get_signature(call), ()),
                (call, description, key),
            ]
        return self._keys_by_description[description]

    def match_after_call(self, call: UninterpretedOpCall) -> Hashable:
        """Return the result key of the matching call of `before`, or a fresh key if none matches."""
        description = self._describe_call(call)
        key = self._find_matching_key(call, description)
        first, first_description = self._first_matches.setdefault(key, (call, description))
        # Two different operands may both refine poison, and then their results need not be equal.
        if first_description != description and not (
            self._prove_refinement(first, call) and self._prove_refinement(call, first)
        ):
            self._record_mismatch(call, "has no semantics, and `after` replaces one with two that differ")
            key = self.make_fresh_key()
        self._paired_keys.add(key)
        return key

    def _find_matching_key(self, call: UninterpretedOpCall, description: Hashable) -> Hashable:
        signature = self._get_signature(call)
        if call.is_pure and description in self._keys_by_description:
            return self._keys_by_description[description]
        if call.is_pure:
            candidates = sorted(
                self._calls_by_signature.get(signature, []), key=lambda candidate: candidate[2] in self._paired_keys
            )
        else:
            candidates = (
                [self._pending_impure_calls.popleft()] if self._pending_impure_calls and not self._mismatch else []
            )
        for earlier, earlier_description, key in candidates:
            if earlier_description == description or (
                self._get_signature(earlier) == signature and self._prove_refinement(earlier, call)
            ):
                if call.is_pure:
                    self._keys_by_description[description] = key
                return key
        if candidates and not call.is_pure and candidates[0][0].op.name != call.op.name:
            self._record_mismatch(candidates[0][0], "may have effects, and `after` lacks it or reorders it")
        elif candidates:
            self._record_mismatch(call, "has no semantics, and its operands, types, attributes or regions changed")
        else:
            self._record_mismatch(call, "has no semantics, and `before` has no matching op")
        return self.make_fresh_key()

    @property
    def mismatch(self) -> UnsupportedError | None:
        """The reason why the uninterpreted ops do not match, or None. Valid once both sides have run."""
        if self._pending_impure_calls:
            self._record_mismatch(self._pending_impure_calls[0][0], "may have effects, and `after` lacks it")
        return self._mismatch

    @property
    def calls(self) -> list[UninterpretedOpCall]:
        """The uninterpreted ops of `before`."""
        return list(self._calls.values())

    @property
    def has_calls(self) -> bool:
        return bool(self._calls or self._paired_keys)

    def find_blocking_op(self, kind: Kind | None, goal: Term) -> str | None:
        """Return the name of an uninterpreted op whose preconditions may exclude each violation of `goal`, or None.

        That is an op of `before` that `after` replaced, or one that may relate the sizes in `goal`.
        """
        for key, call in self._calls.items():
            if key not in self._paired_keys and (not call.is_pure or kind not in (Kind.SHAPE, Kind.VALUE)):
                return call.op.name
        return find_constraining_op(self._calls.values(), goal)

    def _record_mismatch(self, call: UninterpretedOpCall, reason: str) -> None:
        self._mismatch = self._mismatch or UnsupportedError(call.op.name, f"{call.op.name} {reason}")

    def _get_signature(self, call: UninterpretedOpCall) -> Hashable:
        op = call.op
        types = tuple(tuple(value.type for value in values) for values in (op.operands, op.results))
        blocks = tuple(
            tuple(tuple(value.type for value in block.arguments) for block in region) for region in op.regions
        )
        return (
            op.name,
            self._external_semantics.get_significant_attributes(op),
            types,
            blocks,
            _resolve_references(call),
            may_not_return(op),
            call.is_convergent and self,
        )

    def _describe_call(self, call: UninterpretedOpCall) -> Hashable:
        """Return a key that is equal for calls that are trivially the same."""
        inputs = call.op.operands + call.op.collect_captures()
        return (
            call.op.compute_fingerprint(),
            _resolve_references(call),
            (self, call.guard) if call.depends_on_guard else None,
            tuple(get_value_key(call.environment[value]) for value in inputs),
        )


def _resolve_references(call: UninterpretedOpCall) -> Hashable:
    """Return a key for the symbols that the op references. A function with a body gets its own verdict."""
    targets = ((name, call.stack[-1].lookup_symbol(name)) for name in call.op.collect_references())
    return frozenset(
        (name, target.type if isinstance(target, Function) else target and target.compute_fingerprint())
        for name, target in targets
    )
