"""The trace that a run records, and the exceptions that end a run."""

from collections.abc import Callable, Hashable, MutableMapping, Sequence
from enum import Enum
from typing import NamedTuple, Protocol

from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.context import DeadlineExceededError
from foldcheck.semantics.smt.terms import TRUE, Term
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor
from foldcheck.syntax.ir.operation import Function, Operation, Value

Environment = MutableMapping[Value, RuntimeValue]

# Maps a position to the condition that an op writes there, and a function that returns the written element.
WriteFunction = Callable[[Index], tuple[Term, Callable[[], Scalar]]]

_MAX_CONCRETE_ITERATION_COUNT, _MAX_UNROLLED_ITERATION_COUNT = 20_000, 300


class UnsupportedError(Exception):
    """`subject` names the unsupported op or type."""

    def __init__(self, subject: str, message: str) -> None:
        super().__init__(message)
        self.subject = subject


class UnmodeledOpError(Exception):
    """The semantics of a registered op does not cover this use, so the op is treated as uninterpreted."""


class ConditionKind(Enum):
    PRECONDITION = "the run has undefined behavior if it is false"
    ASSUMPTION = "assumed in `before`, and not required of `after`"
    EXPENSIVE_ASSUMPTION = "an assumption that is rarely needed and expensive to solve"
    UNSPECIFIED_PRECONDITION = "MLIR may or may not require it: no proof uses it, and no counterexample violates it"
    UNINTERPRETED_PRECONDITION = "the precondition of an uninterpreted op"
    BARRIER = "marks an op that may not return: later conditions do not hold for the run up to here"


class Condition(NamedTuple):
    """Holds if `predicate` holds at every position. The predicate of a scalar condition has rank 0."""

    name: str
    op: Operation
    predicate: Tensor
    kind: ConditionKind = ConditionKind.PRECONDITION
    readers: Sequence[ReadTracker] = ()  # where these are read, the condition is likely to matter


class TraceEntry(NamedTuple):
    """One executed op. A function's arguments are the results of an entry whose op is the function."""

    op: Operation
    operands: Sequence[tuple[Value, RuntimeValue]]
    results: Sequence[tuple[Value, RuntimeValue]]


class UninterpretedOpCall(NamedTuple):
    """An op without semantics, about to run."""

    op: Operation
    environment: Environment
    stack: tuple[Function, ...]
    is_pure: bool
    guard: Term = TRUE  # it runs only if this holds
    is_convergent: bool = False  # although it is pure, its results may depend on the control flow around it

    @property
    def depends_on_guard(self) -> bool:
        return self.is_convergent or not self.is_pure


class Trace:
    """The conditions and entries of a run, in execution order."""

    def __init__(self) -> None:
        self.conditions: list[Condition] = []
        self.entries: list[TraceEntry] = []
        self.strides: list[Term] = []
        self.guarded_ops: set[Operation] = set()  # the ops that ran under a guard
        self.barrier_constraints: list[ShapeConstraints] = []  # the constraints at each op that may not return

    def fork(self, strides: list[Term]) -> Trace:
        """Return the trace for a region, which has its own conditions and entries and appends to `strides`."""
        child = Trace()
        child.strides, child.guarded_ops, child.barrier_constraints = (
            strides,
            self.guarded_ops,
            self.barrier_constraints,
        )
        return child


class ReadTracker(Protocol):
    """An object that records the positions at which it was read."""

    @property
    def reads(self) -> Sequence[Index]: ...


class IterationLimitError(DeadlineExceededError):
    """Unrolling the loops would exceed the iteration budget."""


class UnrollConfig:
    """How a run treats loops: a concrete run executes every iteration, and any other may unroll `unroll_bound`."""

    def __init__(
        self,
        is_concrete: bool = False,
        unroll_bound: int = 0,
        is_unsat: Callable[[list[Term]], bool] = lambda _: False,
    ) -> None:
        self.is_concrete, self.unroll_bound = is_concrete, unroll_bound
        self.is_unsat = is_unsat  # checks a conjunction with the solver
        self.unwinding_assumptions: list[
            tuple[Operation, Term]
        ] = []  # that each unrolled loop exits within the bound
        self._charged_loops: set[Hashable] = set()
        self.iteration_count = 0

    def consume_budget(self, iterations: int, loop: Hashable) -> None:
        """Charge `iterations` once for each `loop`. Raise IterationLimitError if the budget is exceeded."""
        self.iteration_count += 0 if loop in self._charged_loops else iterations
        self._charged_loops.add(loop)
        if self.iteration_count > (
            _MAX_UNROLLED_ITERATION_COUNT if self.unroll_bound else _MAX_CONCRETE_ITERATION_COUNT
        ):
            raise IterationLimitError
