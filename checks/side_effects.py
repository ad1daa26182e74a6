"""Decides whether an op is pure, from its definition, its declaration, or the result of a CSE probe."""

from collections.abc import Callable, Hashable

from foldcheck.semantics.op_definition import get_effects, has_trait, is_terminator
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.syntax.ir.attributes import ComplexType, NumericType, get_element_type
from foldcheck.syntax.ir.operation import Function, Operation
from foldcheck.syntax.memref_types import is_memref


class PurityAnalysis:
    """A predicate that returns True if an op is known to have no side effects."""

    def __init__(self, is_declared_pure: Callable[[Operation], bool]) -> None:
        self._is_declared_pure = is_declared_pure
        self._probe_results: dict[Hashable, bool] = {}

    def __call__(self, op: Operation) -> bool:
        if Effect.UNKNOWN not in (effects := get_effects(op)):
            children = (child for child in op.iter_children() if not is_terminator(child))
            return not effects and all(map(self, children))
        return self._is_declared_pure(op) or (
            bool(self._probe_results) and self._probe_results.get(op.compute_fingerprint(), False)
        )

    def is_probed(self, fingerprint: Hashable) -> bool:
        return fingerprint in self._probe_results

    def record_probe(self, fingerprint: Hashable, is_pure: bool) -> None:
        self._probe_results[fingerprint] = is_pure


def find_uninterpreted_value_ops(function: Function) -> list[Operation]:
    """Return the uninterpreted ops of `function` that operate on values only, and so may be pure."""

    def has_value_semantics(op: Operation) -> bool:
        """Return True if `op` has only numeric element types. A constant may have any type except memref."""
        inputs = op.operands + op.collect_captures()
        if not inputs and not op.regions:
            return not any(is_memref(result.type) for result in op.results)
        return all(
            isinstance(get_element_type(value.type), NumericType | ComplexType) for value in inputs + op.results
        )

    uninterpreted_ops = (
        op
        for op in function.op.walk()
        if op.results and Effect.UNKNOWN in get_effects(op) and not has_trait(op, Trait.CALL)
    )
    return list(filter(has_value_semantics, uninterpreted_ops))
