"""The interface between the semantics of one op and the interpreter."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from foldcheck.semantics.smt.integers import get_index_max
from foldcheck.semantics.smt.terms import (
    TRUE,
    Term,
    make_and,
    make_int,
)
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import (
    Condition,
    ConditionKind,
    Environment,
    TraceEntry,
    UnmodeledOpError,
)
from foldcheck.semantics.values import (
    SCALAR_SHAPE,
    Index,
    RuntimeValue,
    Scalar,
    Tensor,
    make_pointwise_predicate,
)
from foldcheck.syntax.assembly_format import INDEX, MixedIndexList, Operand, Operands
from foldcheck.syntax.ir.attributes import DYNAMIC, TensorType, Type, UnrankedTensorType, get_type_encoding
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value


def is_tracked_type(type: Type) -> bool:
    """Return True if checks track each value of `type` as a whole, which they cannot do inside a scalar body."""
    return isinstance(type, UnrankedTensorType) or get_type_encoding(type) is not None


class InterpreterCallbacks(NamedTuple):
    """The interpreter's entry points, through which an op runs its regions and callees."""

    run_function: Callable[[State, Function, Sequence[RuntimeValue]], list[RuntimeValue]]
    run_block: Callable[
        [State, Operation, Block, Sequence[RuntimeValue], Environment, Operation | None], list[RuntimeValue]
    ]


class OpContext:
    """The op that is being interpreted. Through it, the op's semantics adds conditions and runs regions."""

    def __init__(
        self, callbacks: InterpreterCallbacks, state: State, op: Operation, environment: Environment
    ) -> None:
        self._callbacks = callbacks
        self.state = state
        self.op = op
        self.environment = environment
        self.stack = state.stack

    @property
    def result_type(self) -> Any:
        """The type of the first result."""
        return self.op.results[0].type

    def add_precondition(self, holds: Term, name: str) -> None:
        """Record that the function has undefined behavior unless `holds` is true."""
        self.state.add_precondition(self.op, holds, name)

    def add_assumption(self, holds: Term, name: str) -> None:
        """Assume `holds` in `before`, without requiring it of `after`."""
        self.state.add_precondition(self.op, holds, name, ConditionKind.ASSUMPTION)

    def add_unspecified_precondition(self, holds: Term, name: str) -> None:
        """Add a precondition that MLIR leaves open: no proof uses it, and no counterexample violates it."""
        self.state.add_precondition(self.op, holds, name, ConditionKind.UNSPECIFIED_PRECONDITION)

    def add_pointwise_precondition(
        self, shape: Index, holds: Callable[[Index], Term], name: str, *readers: Tensor
    ) -> None:
        """Add the precondition `holds` at each position in `shape`. `readers` default to the op's results."""
        self.state.add_condition(
            Condition(name, self.op, make_pointwise_predicate(shape, holds), ConditionKind.PRECONDITION, readers)
        )

    def record_stride(self, stride: Term) -> None:
        """Record `stride`. Counterexamples prefer positive strides, and report when they need another."""
        self.state.trace.strides.append(stride)

    def resolve_indices(self, scalars: Iterable[Any], operand_name: str) -> Index:
        """Return the values of `scalars`, and require that none is poison. `operand_name` is for the message."""
        scalars = list(scalars)
        self.add_precondition(
            make_and(~scalar.poison for scalar in scalars), f"no poison is used as {operand_name}"
        )
        return Index(scalar.value for scalar in scalars)

    def resolve_operand_group(self, group: Operands, operands: Sequence[Value]) -> object:
        """Return the argument that the op's semantics receives for the `operands` of `group`."""
        values: Sequence[object] = [self.environment[operand] for operand in operands]
        if group.constraint is INDEX:
            values = self.resolve_indices(values, group.name) if values else Index()
            if isinstance(group, MixedIndexList):
                return merge_static_and_dynamic(group.get_static_values(self.op), values)
        return values[0] if isinstance(group, Operand) else values

    def require_non_negative_sizes(self, shape: Index) -> Index:
        """Require that no size in `shape` is negative, and return `shape`."""
        self.add_precondition(shape.is_non_negative, "no size is negative")
        return shape

    def conform_to_type(self, value: RuntimeValue, type: Type) -> RuntimeValue:
        """Require that `value` has the static sizes of `type`, and return it with those as constants."""
        if not isinstance(value, Tensor) or not isinstance(type, TensorType):
            return value
        pairs = zip(value.shape, type.shape, strict=True)
        shape = Index(size if static == DYNAMIC else make_int(static) for size, static in pairs)
        self.add_precondition(value.shape.equals(shape), f"the run-time shape is that of {type}")
        if not self.state.config.assumes_conditions:
            facts = self.state.shape_constraints
            new_sizes = (size for size in shape if facts.simplify(size) not in facts.extents)
            if (fits := make_and(size <= get_index_max() for size in new_sizes)) is not TRUE:
                self.add_precondition(fits, "the sizes fit an index")
        return value.with_shape(shape)

    def reshape_tensor(self, source: Tensor, shape: Iterable[Term]) -> Tensor:
        """Return the elements of `source` in `shape`, in row-major order."""
        return self.state.shape_constraints.reshape_tensor(source, Index(shape))

    def run_function(self, function: Function, arguments: Sequence[RuntimeValue]) -> list[RuntimeValue]:
        return self._callbacks.run_function(self.state, function, arguments)

    def run_block(
        self, state: State, block: Block, arguments: Sequence[RuntimeValue], terminator: Operation | None = None
    ) -> list[RuntimeValue]:
        """Run a block of the op's regions in `state`, and return the operands of `terminator`."""
        return self._callbacks.run_block(state, self.op, block, arguments, self.environment, terminator)

    def inline_function(self, function: Function, operands: list[RuntimeValue]) -> list[RuntimeValue]:
        """Return the results of `function` on `operands`, and attribute its conditions to this op."""
        state = self.state
        entry_count, condition_count = len(state.trace.entries), len(state.trace.conditions)
        results = self.run_function(function, operands)
        del state.trace.entries[entry_count:]
        state.trace.conditions[condition_count:] = [
            condition._replace(op=self.op) for condition in state.trace.conditions[condition_count:]
        ]
        return results

    def generate_from_body(self, shape: Index, runs_at: Callable[[Index], Term] = lambda _: TRUE) -> Tensor:
        """Return the tensor of `shape` whose elements the op's region yields.

        It runs only where `runs_at` holds.
        """
        body = ScalarBody(self)

        def get_arguments(position: Index) -> tuple[Index, list[Scalar]]:
            return position, [Scalar(i) for i in position]

        body.add_preconditions(shape, get_arguments, runs_at)
        return Tensor(shape, lambda i: body(*get_arguments(i))[0])


class ScalarBody:
    """The region of an op that runs it on scalars, once at each point of an iteration space."""

    def __init__(self, context: OpContext) -> None:
        self._context = context
        self._block = context.op.regions[0][0]
        self._run_cache: dict[Hashable, tuple[list[Any], State]] = {}

    def __call__(self, point: Index, arguments: Sequence[Scalar]) -> list[Scalar]:
        return self._run_at(point, arguments)[0]

    def _run_at(self, point: Index, arguments: Sequence[Scalar]) -> tuple[list[Any], State]:
        context, key = self._context, (point, *arguments)
        if key not in self._run_cache:
            inner = context.state.fork_for_element(point)
            inner.stack = context.stack
            yielded = context.run_block(inner, self._block, arguments, self._block.operations[-1])
            self._run_cache[key] = yielded, inner
        return self._run_cache[key]

    def add_preconditions(
        self,
        shape: Index,
        get_arguments: Callable[[Index], tuple[Index, Sequence[Scalar]]],
        runs_at: Callable[[Index], Term] = lambda _: TRUE,
    ) -> list[Term]:
        """Require that the body is defined wherever it runs, and return its nontrivial conditions at a symbolic
        point.
        """
        context = self._context

        def quantify_condition(template: Condition) -> Tensor:
            def evaluate_at(point: Index) -> Term:
                conditions = self._run_at(*get_arguments(point))[1].trace.conditions
                return make_and(
                    c.predicate.instantiate_at(SCALAR_SHAPE)
                    for c in conditions
                    if _get_condition_key(c) == _get_condition_key(template)
                )

            return make_pointwise_predicate(shape, lambda i: runs_at(i).implies(evaluate_at(i)))

        yielded, sample = self._run_at(*get_arguments(shape.make_symbolic_index(context.state.make_scope_key())))
        if not all(isinstance(x, Scalar) for x in yielded) or any(
            c.predicate.shape for c in sample.trace.conditions
        ):
            raise UnmodeledOpError
        for op, operands, results in sample.trace.entries[1:]:
            captured = [operand for operand in operands if operand[0] in context.environment]
            context.state.trace.entries.append(
                TraceEntry(op, captured, [pair for pair in results if isinstance(pair[1], Scalar)])
            )
        nontrivial = [c for c in sample.trace.conditions if c.predicate.instantiate_at(SCALAR_SHAPE) is not TRUE]
        for condition in {_get_condition_key(c): c for c in nontrivial}.values():
            context.state.add_condition(condition._replace(predicate=quantify_condition(condition)))
        return [condition.predicate.instantiate_at(SCALAR_SHAPE) for condition in nontrivial]


def _get_condition_key(condition: Condition) -> Hashable:
    return condition.op, condition.name, condition.kind


def merge_static_and_dynamic(static_values: Sequence[int], values: Iterable[Any]) -> Index:
    """Return `static_values` with each dynamic entry replaced by the next of `values`."""
    remaining = iter(values)
    return Index(next(remaining) if static == DYNAMIC else make_int(static) for static in static_values)
