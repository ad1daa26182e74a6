"""The state of a run of one function: its path condition, shape constraints and trace."""

import copy
from collections.abc import Hashable, Mapping
from typing import Any

from foldcheck.semantics.run_config import RunConfig
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.integers import get_index_max
from foldcheck.semantics.smt.terms import ONE, TRUE, ZERO, Term, make_and, make_ite, make_product
from foldcheck.semantics.trace import Condition, ConditionKind, Trace, WriteFunction
from foldcheck.semantics.uninitialized import Allocation, make_uniform_contents
from foldcheck.semantics.values import (
    SCALAR_SHAPE,
    Index,
    Scalar,
    Tensor,
    UnrankedTensor,
    guard_predicate,
    make_pointwise_predicate,
    make_scalar_predicate,
)
from foldcheck.syntax.ir.attributes import Type
from foldcheck.syntax.ir.operation import Function, Operation, Value

_MAX_CALL_DEPTH = 50


class State:
    """A region runs on a `fork`, whose trace the parent then appends with `merge`."""

    def __init__(self, config: RunConfig, constraints: ShapeConstraints | None = None) -> None:
        self.config = config
        self.trace = Trace()
        self.shape_constraints = ShapeConstraints(constraints)
        self.guard = TRUE  # the path condition
        self.stack: tuple[Function, ...] = ()
        self.body_depth = 0  # the number of enclosing ops that run their body for each element
        self.point: Index | None = None  # the iteration of the innermost such op
        self.loop_depth = 0  # the number of enclosing loops that run for one symbolic iteration
        self.induction_variables: tuple[Term, ...] = ()  # those of all enclosing loops and bodies
        # The writes to, and the views of, the shared outputs of the enclosing loops.
        self.writes: dict[Value, list[WriteFunction]] = {}
        self.shared_views: Mapping[Value, Any] = {}
        self._bounded_shapes: set[Index] = set()
        self._ancestors: tuple[State, ...] = ()

    @property
    def is_per_element(self) -> bool:
        return self.body_depth > 0

    def make_scope_key(self, name: str = "") -> Hashable:
        """Return a key for an op's symbolic positions and counters that differs from those of enclosing ops."""
        return (name, self.body_depth) if self.body_depth else name

    def can_inline(self, callee: Function) -> bool:
        is_one_block = not callee.op.parse_error and len(callee.body) == 1
        return (
            is_one_block
            and len(self.stack) < _MAX_CALL_DEPTH
            and all(caller.op is not callee.op for caller in self.stack)
        )

    def fork(self, guard: Term) -> State:
        """Return the state for a region that runs only if `guard` holds. Its new constraints stay local."""
        child = copy.copy(self)
        child.trace, child._bounded_shapes = self.trace.fork(self.trace.strides), set(self._bounded_shapes)
        child.shape_constraints = (
            self.shape_constraints if self.is_per_element else ShapeConstraints(self.shape_constraints)
        )
        child.guard, child._ancestors = self.guard & guard, (*self._ancestors, self)
        return child

    def fork_for_element(self, point: Index) -> State:
        """Return the state for the body of an op at one `point` of its iteration space."""
        child = copy.copy(self)
        child.trace, child._bounded_shapes = self.trace.fork([]), set()
        child.body_depth, child.point = self.body_depth + 1, point
        child.induction_variables += tuple(point)
        return child

    def merge(self, child: State, guard: Term) -> None:
        """Append the trace of `child`, which was forked under `guard`."""
        self.merge_entries(child)
        self.trace.conditions += (
            c._replace(predicate=guard_predicate(guard, c.predicate)) for c in child.trace.conditions
        )

    def merge_entries(self, child: State) -> None:
        self.trace.entries += child.trace.entries
        self.trace.guarded_ops.update(entry.op for entry in child.trace.entries)

    def add_condition(self, condition: Condition) -> None:
        """Record `condition`, unless it is an assumption and this is a run of `after`."""
        if self.config.assumes_conditions or condition.kind in (
            ConditionKind.PRECONDITION,
            ConditionKind.UNINTERPRETED_PRECONDITION,
            ConditionKind.BARRIER,
        ):
            self.trace.conditions.append(condition)

    def add_precondition(
        self, op: Operation, condition: Term, name: str, kind: ConditionKind = ConditionKind.PRECONDITION
    ) -> None:
        """Record a condition of rank 0. The equalities in a precondition also become shape constraints."""
        self.add_condition(Condition(name, op, make_scalar_predicate(condition), kind))
        if kind is ConditionKind.PRECONDITION and self.config.collects_constraints and not self.is_per_element:
            self.shape_constraints.add_constraint(condition)

    def assume_sizes_fit(self, op: Operation, value: Tensor | UnrankedTensor) -> None:
        """Assume that each size of `value`, and the product of those that are not zero, fits an index."""
        shape = value.shape if isinstance(value, Tensor) else value.elements.shape
        if isinstance(value, UnrankedTensor) and value.rank.value is not None:
            shape = Index(value.sizes[Index.of([dim])].value for dim in range(value.rank.value))
        if shape in self._bounded_shapes:
            return
        self._bounded_shapes.add(shape)
        if not self.is_per_element:
            self.shape_constraints.add_extent_bounds(shape)
        name, index_max = "the sizes fit an index", get_index_max()
        self.add_condition(
            Condition(
                name,
                op,
                make_scalar_predicate(make_and(size <= index_max for size in shape)),
                ConditionKind.ASSUMPTION,
            )
        )
        count = make_pointwise_predicate(
            SCALAR_SHAPE, lambda _: make_product(make_ite(size > 0, size, ONE) for size in shape) <= index_max
        )
        self.add_condition(
            Condition(
                name,
                op,
                count,
                ConditionKind.ASSUMPTION if shape.numbers is not None else ConditionKind.EXPENSIVE_ASSUMPTION,
            )
        )

    def add_barrier(self, op: Operation) -> None:
        """Freeze the current shape constraints, as later ones hold only if `op` returns."""
        root, index, staged_constraints = (
            (*self._ancestors, self)[0],
            len(self.trace.barrier_constraints),
            self.config.staged_constraints,
        )
        self.add_condition(Condition("the op returns", op, make_scalar_predicate(TRUE), ConditionKind.BARRIER))
        self.trace.barrier_constraints.append(root.shape_constraints)
        root.shape_constraints = ShapeConstraints(
            staged_constraints[index] if index < len(staged_constraints) else root.shape_constraints
        )
        if self is not root:
            self.shape_constraints = ShapeConstraints(self.shape_constraints)

    def make_uninitialized(self, shape: Index, element_type: Type) -> Tensor:
        """Return a tensor of `shape` whose contents are unspecified."""
        contents = self.config.uninitialized
        contents.is_used = True
        if self.is_per_element and self.config.assumes_conditions and not self.config.unroll_config.is_concrete:
            # A body may run twice for one point, and a witness must be the same both times.
            return Tensor(shape, lambda _: Scalar.from_bits(make_uniform_contents(element_type), element_type))
        if (poison := contents.poison) is not None and not self.is_per_element:
            return Tensor(shape, lambda _: Scalar.from_bits(ZERO, element_type, poison))
        iteration = self.induction_variables
        read_bits = contents.allocate(Allocation(element_type, shape, len(iteration) + len(shape)))
        return Tensor(shape, lambda i: Scalar.from_bits(read_bits(*iteration, *i), element_type))

    def can_prove(self, claim: Term) -> bool:
        """Return True if `claim` provably holds whenever this region runs without prior undefined behavior."""
        simplify = self.shape_constraints.simplify
        if simplify(claim) is TRUE:
            return True
        conditions = (
            c for state in (*self._ancestors, self) for c in state.trace.conditions if not c.predicate.shape
        )
        assumptions = (
            c.predicate.instantiate_at(SCALAR_SHAPE)
            for c in conditions
            if c.kind in (ConditionKind.PRECONDITION, ConditionKind.ASSUMPTION)
        )
        return self.config.unroll_config.is_unsat([simplify(term) for term in (~claim, self.guard, *assumptions)])
