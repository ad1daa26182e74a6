"""The semantics of all structured ops: a loop nest that runs a body on elements, in index order."""

from collections.abc import Sequence
from functools import cached_property, partial

from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.dialects.arith.floats import FASTMATH
from foldcheck.semantics.dialects.arith.integers import OVERFLOW
from foldcheck.semantics.hazards import Hazard, assume_allocated, forbid_hazard, guard_hazard, make_selector
from foldcheck.semantics.loops.recurrences import (
    LoopCarriedValue,
    LoopVariable,
    compute_loop_results,
    make_counters,
    substitute_variables,
)
from foldcheck.semantics.op_context import OpContext, ScalarBody
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    ZERO,
    Term,
    get_summands,
    list_subterms,
    make_and,
    make_linear_combination,
    make_or,
    make_product,
)
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, select_scalar
from foldcheck.syntax.ir.attributes import AffineExpr, AffineMap, ShapedType
from foldcheck.syntax.ir.operation import Operation, Value

# With one of these as its last op, a reduction has the same result in any order.
_ORDER_INDEPENDENT_OPS = {
    f"arith.{name}" for name in ["andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui", "maximumf", "minimumf"]
}


def get_loop_index(expression: AffineExpr) -> int | None:
    """Return the loop index if `expression` is a single dim once MLIR's parser has dropped `* 1` and `+ 0`, or
    None.
    """
    if expression.operands and expression.kind != "mod":
        (left, right), neutral = expression.operands, AffineExpr("constant", int(expression.kind != "+"))
        is_swapped = left is neutral and expression.kind in "+*"
        return get_loop_index(right) if is_swapped else get_loop_index(left) if right is neutral else None
    return expression.value if expression.kind == "d" else None


def run_loop_nest(
    context: OpContext, maps: Sequence[AffineMap], parallel_loops: Sequence[int], operands: Sequence[RuntimeValue]
) -> list[Tensor]:
    """Return the results of a structured op. The last `operands` are the inits, one for each result."""
    block = context.op.regions[0][0]
    if not context.op.results or any(isinstance(argument.type, ShapedType) for argument in block.arguments):
        raise UnmodeledOpError
    tensors = [Tensor((), partial(_get_same_scalar, x)) if isinstance(x, Scalar) else x for x in operands]
    nest = _StructuredLoopNest(context, maps, [tensor for tensor in tensors if isinstance(tensor, Tensor)])
    assume_allocated(context)
    results = [Tensor(nest.operands[n].shape, _LoopNestOutput(nest, n).get_element) for n in nest.outputs]
    return [_forbid_races(nest, n, parallel_loops, result) for n, result in zip(nest.outputs, results, strict=True)]


def _forbid_races(nest: _StructuredLoopNest, output: int, parallel_loops: Sequence[int], result: Tensor) -> Tensor:
    """Require that two iterations which differ in a parallel loop write different elements of `output`.

    Returns `result`, with poison where they may not: so a race in `before` does not excuse one in another op.
    """
    context, extents, map = nest.context, nest.extents, nest.maps[output]
    shared_loops = [loop for loop in nest.reduction_loops[output] if loop in parallel_loops]
    if not shared_loops:
        return result
    name = f"no two parallel iterations write one element of operand {output}"
    indexing_loops = {part.value for part in map.walk() if isinstance(part, AffineExpr) and part.kind == "d"}
    repeats = make_or(extents[loop] > 1 for loop in shared_loops if loop not in indexing_loops)
    repeats &= make_and(extent > 0 for extent in extents)
    forbid_hazard(context, Hazard.RACE, ~repeats, name)
    if compound_loops := [loop for loop in shared_loops if loop in indexing_loops]:

        def is_race_free(pair: Index) -> Term:
            first, second = Index(pair[: len(extents)]), Index(pair[len(extents) :])
            collide = nest.get_position(output, first).equals(nest.get_position(output, second))
            are_ordered = make_and(first[loop].equals(second[loop]) for loop in compound_loops)
            return guard_hazard(context, Hazard.RACE, collide.implies(are_ordered), str(map))

        context.add_pointwise_precondition(Index((*extents, *extents)), is_race_free, name)
    if context.state.config.unroll_config.is_concrete:
        return result
    is_lost = make_selector(context, "lost update") & repeats
    return Tensor(result.shape, lambda i: Scalar(result[i].value, result[i].poison | is_lost))


def _get_same_scalar(scalar: Scalar, _: Index) -> Scalar:
    return scalar


def _compute_argument_dependencies(
    block_ops: Sequence[Operation], arguments: Sequence[Value]
) -> dict[Value, frozenset[int]]:
    """Return, for each value, the indices of the block `arguments` that it is computed from."""
    dependencies = {argument: frozenset([index]) for index, argument in enumerate(arguments)}
    for op in block_ops:
        sources = frozenset[int]().union(
            *(dependencies.get(value, ()) for value in op.operands + op.collect_captures())
        )
        dependencies.update(dict.fromkeys(op.results, sources))
    return dependencies


class _StructuredLoopNest:
    """The loop nest of a structured op. Constructing it adds the op's preconditions.

    An operand's index is also that of its argument of the body.
    """

    def __init__(self, context: OpContext, maps: Sequence[AffineMap], operands: Sequence[Tensor]) -> None:
        self.context, self.maps, self.operands = context, maps, operands
        self.block, self.make_scope_key = context.op.regions[0][0], context.state.make_scope_key
        self.outputs = range(len(operands) - len(context.op.results), len(operands))
        self.yielded = dict(zip(self.outputs, self.block.operations[-1].operands, strict=True))
        self.dependencies = _compute_argument_dependencies(self.block.operations, self.block.arguments)
        self._used_values = {value for op in self.block.operations for value in op.operands + op.collect_captures()}
        self.extents = self._unify_extents()
        self._require_bounds()
        # For each output, the loops that may revisit one element.
        self.reduction_loops = {n: self._find_reduction_loops(maps[n]) for n in self.outputs}
        self.variables = {
            n: LoopVariable(
                (self.make_scope_key("accumulator"), n - self.outputs[0]), self.block.arguments[n].type, Index()
            )
            for n in self.outputs
            if self.reduction_loops[n]
        }
        self.body = ScalarBody(context)
        self._require_body_defined()

    def _unify_extents(self) -> Index:
        """Return the extent of each loop, and require that all sizes that it indexes equal it."""
        sizes: list[list[Term]] = [[] for _ in range(self.maps[0].dim_count)]
        for map, operand in zip(self.maps, self.operands, strict=True):
            for expression, size in zip(map.results, operand.shape, strict=True):
                if (loop := get_loop_index(expression)) is not None:
                    sizes[loop].append(size)
        extents = Index(
            next((size for size in loop_sizes if size.value is not None), loop_sizes[0]) for loop_sizes in sizes
        )
        for loop, loop_sizes in enumerate(sizes):
            self.context.add_precondition(
                make_and(size.equals(extents[loop]) for size in loop_sizes), f"the sizes of loop {loop} agree"
            )
        return extents

    def _require_bounds(self) -> None:
        point = make_counters(self.extents, self.make_scope_key("bounds"))
        last = dict(zip(point, (extent - 1 for extent in self.extents), strict=True))
        has_iterations = make_and(extent > 0 for extent in self.extents)
        for operand_index, (map, operand) in enumerate(zip(self.maps, self.operands, strict=True)):
            if None not in (get_loop_index(expression) for expression in map.results):
                continue
            name, divisors = f"operand {operand_index} is accessed in bounds", list[Term]()
            indices = apply_map(map, point, divisors)
            if not all(x in last or x is ONE for index in indices for _, x in get_summands(index)):
                self.context.add_precondition(
                    has_iterations.implies(make_and(divisor > 0 for divisor in divisors)), name
                )
                self.context.add_pointwise_precondition(
                    self.extents, partial(self._is_in_bounds, operand_index), name
                )
                continue
            for expression, index, size in zip(map.results, indices, operand.shape, strict=True):
                extremes = [
                    make_linear_combination(
                        (k, x if x is ONE else last[x] if k * sign > 0 else ZERO) for k, x in get_summands(index)
                    )
                    for sign in (-1, 1)
                ]
                if get_loop_index(expression) is None:
                    self.context.add_precondition(
                        has_iterations.implies((extremes[0] >= 0) & (extremes[1] < size)), name
                    )

    def _is_in_bounds(self, operand_index: int, point: Index) -> Term:
        return self.operands[operand_index].shape.contains(self.get_position(operand_index, point))

    def _find_reduction_loops(self, map: AffineMap) -> list[int]:
        indexing_loops, simplify = (
            [get_loop_index(expression) for expression in map.results],
            self.context.state.shape_constraints.simplify,
        )
        return [
            loop
            for loop, extent in enumerate(self.extents)
            if loop not in indexing_loops and simplify(extent) is not ONE
        ]

    def _require_body_defined(self) -> None:
        accumulators = {n: variable.get_element() for n, variable in self.variables.items()}
        conditions = self.body.add_preconditions(
            self.extents, lambda point: self.get_body_arguments(point, accumulators)
        )
        symbols = {term for scalar in accumulators.values() for term in scalar}
        if symbols and not symbols.isdisjoint(list_subterms(conditions)):
            raise UnmodeledOpError

    def get_position(self, operand_index: int, point: Index) -> Index:
        """Return the position in operand `operand_index` that the iteration at `point` accesses."""
        map = self.maps[operand_index]
        is_identity = [get_loop_index(expression) for expression in map.results] == list(range(len(point)))
        return point if is_identity else Index(apply_map(map, point, []))

    def get_body_arguments(self, point: Index, accumulators: dict[int, Scalar]) -> tuple[Index, list[Scalar]]:
        """Return `point` and the body's arguments there. The element of an unused argument is not read."""
        return point, [
            accumulators.get(operand_index)
            or (
                self.operands[operand_index][self.get_position(operand_index, point)]
                if argument in self._used_values
                else Scalar(ZERO)
            )
            for operand_index, argument in enumerate(self.block.arguments)
        ]


class _LoopNestOutput:
    """The elements of one result. `_group` lists the outputs that are accumulated together with it."""

    def __init__(self, nest: _StructuredLoopNest, operand_index: int) -> None:
        self._nest, self._operand_index = nest, operand_index
        self._map, self._init, self._reduction_loops = (
            nest.maps[operand_index],
            nest.operands[operand_index],
            nest.reduction_loops[operand_index],
        )
        self._extents = Index(nest.extents[loop] for loop in self._reduction_loops)
        group = {operand_index}
        while (
            new_members := {
                n for m in group for n in nest.dependencies.get(nest.yielded[m], ()) if n in nest.variables
            }
            - group
        ):
            group |= new_members
        self._group = sorted(group)
        if any(nest.maps[member] is not self._map for member in group):
            raise UnmodeledOpError

    def _get_iteration_point(self, position: Index, counters: Sequence[Term]) -> Index:
        """Return the iteration that the reduction `counters` select among those that may write at `position`."""
        loops = [get_loop_index(expression) for expression in self._map.results]
        if loops == list(range(len(self._nest.extents))):
            return position
        index_by_loop = dict(
            [*zip(loops, position, strict=True), *zip(self._reduction_loops, counters, strict=True)]
        )
        return Index(index_by_loop.get(loop, ZERO) for loop in range(len(self._nest.extents)))

    def _run_iteration(
        self, position: Index, counters: Sequence[Term], current: dict[int, Scalar]
    ) -> dict[int, Scalar]:
        """Return the accumulators of `_group` at `position` after one iteration, given the `current` ones."""
        nest, point = self._nest, self._get_iteration_point(position, counters)
        is_written = nest.get_position(self._operand_index, point).equals(position)
        if is_written is FALSE:
            return current
        others = {n: Scalar.make_poison(variable.type) for n, variable in nest.variables.items()}
        yielded = dict(zip(nest.outputs, nest.body(*nest.get_body_arguments(point, others | current)), strict=True))
        return {
            n: select_scalar(
                is_written,
                partial(yielded.__getitem__, n),
                partial(self._get_current_element, n, position, current),
            )
            for n in self._group
        }

    def _get_current_element(self, operand_index: int, position: Index, current: dict[int, Scalar]) -> Scalar:
        return current.get(operand_index) or self._nest.operands[operand_index][position]

    def get_element(self, position: Index) -> Scalar:
        nest = self._nest
        if not self._reduction_loops:
            return self._get_current_element(self._operand_index, position, self._run_iteration(position, (), {}))
        unroll_config = nest.context.state.config.unroll_config
        if unroll_config.is_concrete and position.numbers is not None and self._extents.numbers is not None:
            return self._evaluate_reduction(position)
        return substitute_variables(
            self._symbolic_element, self._init.shape.make_symbolic_index(nest.make_scope_key()), position
        )

    def _evaluate_reduction(self, position: Index) -> Scalar:
        """Return the element at the constant `position`, by running each iteration of the reduction."""
        count = make_product(self._extents).lower_bound
        self._nest.context.state.config.unroll_config.consume_budget(count, (self, position))
        current = {n: self._nest.operands[n][position] for n in self._group}
        for counters in self._extents.enumerate_positions(count) or ():
            current = self._run_iteration(position, counters, current)
        return current[self._operand_index]

    @cached_property
    def _symbolic_element(self) -> Scalar:
        """The element at a symbolic position."""
        nest, position = self._nest, self._init.shape.make_symbolic_index(self._nest.make_scope_key())
        counters = make_counters(self._extents, nest.make_scope_key("reduction"))
        initial = {n: nest.operands[n][position] for n in self._group}
        if ZERO in self._extents:
            return initial[self._operand_index]
        next_values = self._run_iteration(
            position, counters, {n: nest.variables[n].get_element() for n in self._group}
        )
        carried = [LoopCarriedValue(nest.variables[n], initial[n], next_values[n]) for n in self._group]
        results = compute_loop_results(self._extents, counters, carried, self._is_order_independent())
        return results[self._group.index(self._operand_index)][Index()]

    def _is_order_independent(self) -> bool:
        """Return True if the reduction has the same result in any order of its iterations."""
        nest, fastmath = self._nest, self._nest.context.state.config.fastmath
        last_op = next(
            (op for op in nest.block.operations if nest.yielded[self._operand_index] in op.results), None
        )
        if last_op is None or len(self._group) > 1:
            return False
        carried_operands = [
            value for value in last_op.operands if self._operand_index in nest.dependencies.get(value, ())
        ]
        return carried_operands == [nest.block.arguments[self._operand_index]] and (
            last_op.name in _ORDER_INDEPENDENT_OPS
            or (last_op.name in ("arith.addi", "arith.muli") and not OVERFLOW.get_flags(last_op))
            or (
                last_op.name in ("arith.addf", "arith.mulf")
                and fastmath.can_reassociate(last_op.name, FASTMATH.get_flags(last_op))
            )
        )
