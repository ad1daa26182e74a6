"""The configuration that is constant during one run of a function."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from foldcheck.semantics.fastmath import FastMath
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.trace import UninterpretedOpCall, UnrollConfig
from foldcheck.semantics.uninitialized import UninitializedContents
from foldcheck.semantics.values import RuntimeValue
from foldcheck.syntax.ir.operation import Operation


class ExternalOpSemantics(Protocol):
    """The purity, semantics and significant attributes of the ops that have no built-in semantics."""

    def is_pure(self, op: Operation) -> bool: ...

    def get_op_semantics(self, op: Operation) -> Callable[[Any, list[RuntimeValue]], list[RuntimeValue]] | None:
        """Return the declared semantics of `op`, a function of its OpContext and operands, or None."""

    def get_significant_attributes(self, op: Operation) -> Hashable: ...


class RunConfig(NamedTuple):
    """`get_call_key` returns a key for each uninterpreted op. Ops with the same key have the same results."""

    get_call_key: Callable[[UninterpretedOpCall], Hashable]
    external_semantics: ExternalOpSemantics
    fastmath: FastMath
    unroll_config: UnrollConfig
    uninitialized: UninitializedContents
    assumes_conditions: bool = True  # True for `before`, whose conditions are assumed, and False for `after`
    collects_constraints: bool = True
    region_key: Hashable = None  # identifies the enclosing region of an op that may redefine the ops in it
    is_convergent: Callable[[Operation], bool] = lambda _: False
    staged_constraints: Sequence[ShapeConstraints] = ()  # if not empty, the constraints to use after each barrier
    # Replaces the results of each op that runs unconditionally.
    result_filter: Callable[[Operation, Sequence[RuntimeValue]], Sequence[RuntimeValue]] | None = None
