"""The semantics of `scf.for` and `scf.forall`: a summary of one symbolic iteration, or an unrolling."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

from foldcheck.semantics.hazards import Hazard, forbid_hazard, guard_hazard
from foldcheck.semantics.loops import summaries
from foldcheck.semantics.loops.races import (
    define_privacy,
    find_accessed_positions,
    get_race_scope,
    resolve_unrolled_accesses,
)
from foldcheck.semantics.loops.recurrences import (
    LoopCarriedValue,
    LoopVariable,
    compute_loop_results,
    find_invariant_poison,
    find_symbols_in_keys,
    make_counters,
    substitute_variables,
)
from foldcheck.semantics.loops.shared_outputs import SharedOutput
from foldcheck.semantics.loops.summaries import IterationSpace, IterationWrite
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.regions import merge_values, reject_tracked_values, run_region
from foldcheck.semantics.smt.integers import get_runtime_width, get_signed_range, make_ceil_div, wrap_signed
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Abstraction,
    Term,
    list_subterms,
    make_and,
    make_int,
    make_ite,
    make_or,
    make_product,
)
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import make_symbolic_scalar
from foldcheck.semantics.trace import Condition, ConditionKind, UnmodeledOpError, WriteFunction
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, make_pointwise_predicate, select_scalar
from foldcheck.syntax.ir.attributes import INDEX, ShapedType, Type, get_element_type
from foldcheck.syntax.ir.operation import Block, Value

_RACE_ABSTRACTION = Abstraction("a data race")
_EFFECTFUL_ITERATION_COST = 8  # in iterations, as the solver may have to pair each one


class _ScfLoop:
    """The bounds of an `scf` loop nest, and the methods that run its body."""

    def __init__(self, context: OpContext, lower: Index, upper: Index, steps: Index) -> None:
        context.add_precondition(make_and(step_size > 0 for step_size in steps), "each step is positive")
        self.context, self.state, self.block = context, context.state, context.op.regions[0][0]
        self._lower, self._steps, self._spans = lower, steps, upper - lower
        self._trip_counts = Index(map(make_ceil_div, self._spans, steps, strict=False))
        self.key = ("loop", self.state.loop_depth)
        self.counters = make_counters(self._trip_counts, self.key)
        self._is_unsigned = "unsignedCmp" in context.op.attributes
        self._width = get_runtime_width(self.block.arguments[0].type) if lower else 0
        self._counters_fit = make_and(
            map(self._is_counter_in_range, lower, upper, steps, self._trip_counts, strict=True)
        )
        forbid_hazard(context, Hazard.COUNTER_OVERFLOW, self._counters_fit, "the loop counter does not overflow")

    def _is_counter_in_range(self, lower: Term, upper: Term, step: Term, trip_count: Term) -> Term:
        """Return whether the counter fits its type up to and including the increment that ends the loop."""
        min_value, max_value = (0, (1 << self._width) - 1) if self._is_unsigned else get_signed_range(self._width)
        # The bounds of a forall may be 64-bit attributes. Any other bound fits.
        bounds_fit = make_and(x.between(min_value, max_value) for x in (lower, upper, step) if x.value is not None)
        if step is ONE:
            return bounds_fit
        # The last case is exact. The others imply it, and need no nonlinear arithmetic.
        cases = (
            upper <= lower,
            upper + step - 1 <= max_value,
            (lower + step >= upper) & (lower + step <= max_value),
            lower + step * trip_count <= max_value,
        )
        return bounds_fit & make_or(cases)

    def list_unrolled_iterations(self) -> list[tuple[Index, Term]] | None:
        """Return the counters and the guard of each iteration, or None if the loop is not to be unrolled."""
        unroll_config, trip_counts = (
            self.state.config.unroll_config,
            Index(map(self.state.shape_constraints.simplify, self._trip_counts)),
        )
        is_undefined = unroll_config.is_concrete and self._counters_fit is FALSE
        if is_undefined or any(count.upper_bound <= 0 for count in trip_counts):
            return []
        is_constant = trip_counts.numbers is not None
        if not (
            unroll_config.unroll_bound
            or (is_constant and (unroll_config.is_concrete or max(trip_counts.numbers or [1]) == 1))
        ):
            return None
        if not is_constant:
            reject_tracked_values(self.context)
            unroll_config.unwinding_assumptions.append(
                (
                    self.context.op,
                    self.state.guard.implies(
                        make_and(
                            count <= unroll_config.unroll_bound for count in trip_counts if count.value is None
                        )
                    ),
                )
            )
        limits = Index(
            make_int(unroll_config.unroll_bound) if count.value is None else count for count in trip_counts
        )
        has_effects = unroll_config.unroll_bound and not self.state.config.external_semantics.is_pure(
            self.context.op
        )
        unroll_config.consume_budget(
            make_product(limits).lower_bound * (_EFFECTFUL_ITERATION_COST if has_effects else 1), object()
        )
        points = limits.enumerate_positions(make_product(limits).lower_bound) or ()
        return [(point, TRUE if is_constant else self.is_executed(point)) for point in points]

    def is_executed(self, counters: Index) -> Term:
        """Return the condition that the iteration at `counters` is executed."""
        return self._spans.contains(self._steps * counters)

    def get_induction_variables(self, counters: Index) -> list[RuntimeValue]:
        """Return the induction variables at `counters`.

        They are in bounds, so only an unsigned one needs wrapping.
        """
        indices = self._lower + self._steps * counters
        return [Scalar(wrap_signed(index, self._width) if self._is_unsigned else index) for index in indices]

    def run_iteration(self, point: Index, guard: Term, values: Sequence[RuntimeValue]) -> list[RuntimeValue]:
        """Run the body at `point` under `guard`, with the carried `values`, and return the yielded values."""
        inner = self.state if guard is TRUE else self.state.fork(guard)
        yielded = run_region(self.context, inner, self.block, [*self.get_induction_variables(point), *values])
        if guard is not TRUE:
            self.state.merge(inner, guard)
        return yielded

    def run_symbolically(self, values: Sequence[RuntimeValue]) -> tuple[list[RuntimeValue], State]:
        """Run the body at symbolic counters, and return the yielded values and the state of that iteration."""
        reject_tracked_values(self.context)
        if self.state.is_per_element:
            raise UnmodeledOpError
        inner = self.state.fork(self.is_executed(self.counters))
        inner.loop_depth += 1
        arguments = [*self.get_induction_variables(self.counters), *values]
        return run_region(self.context, inner, self.block, arguments), inner

    def make_iteration_space(self, inner: State, premise: Term) -> IterationSpace:
        def can_prove(claim: Term) -> bool:
            return inner.can_prove((premise & self.counters.is_non_negative).implies(claim))

        return IterationSpace(self._spans, self._steps, self._trip_counts, self.counters, can_prove)

    def add_body_conditions(
        self, inner: State, variables: Sequence[LoopVariable], invariant_poison: dict[LoopVariable, Term]
    ) -> None:
        """Add the conditions of `inner` for each iteration.

        They must not depend on the loop-carried `variables`.
        """
        carried = {symbol for variable in variables for symbol in variable.symbols}
        for condition in inner.trace.conditions:
            position = condition.predicate.shape.make_symbolic_index((self.key, "condition"))
            holds = Scalar(condition.predicate.instantiate_at(position))
            for variable, poison in invariant_poison.items():
                holds = summaries.substitute_element(holds, variable, None, poison)
            if holds.value is TRUE or condition.kind is ConditionKind.EXPENSIVE_ASSUMPTION:
                continue
            self.reject_symbols_in_keys(holds, variables)
            if not carried.isdisjoint(term.data for term in list_subterms(holds) if term.op == "symbol"):
                if (
                    condition.kind is ConditionKind.UNSPECIFIED_PRECONDITION
                ):  # no proof uses it, and a concrete run checks it
                    continue
                raise UnmodeledOpError
            self.state.trace.conditions.append(self._quantify_over_iterations(condition, holds, position))
        self.state.merge_entries(inner)

    def _quantify_over_iterations(self, condition: Condition, holds: Scalar, position: Index) -> Condition:
        if not condition.predicate.shape and set(self.counters).isdisjoint(list_subterms(holds)):
            has_iterations = make_and(span > 0 for span in self._spans)
            return condition._replace(
                predicate=make_pointwise_predicate(Index(), lambda _: has_iterations.implies(holds.value))
            )
        # The inner sizes may differ between iterations, and `holds` is true outside them.
        shape = Index([*self._trip_counts, *(make_int(size.upper_bound) for size in condition.predicate.shape)])
        variables, loop_count = [*self.counters, *position], len(self.counters)

        def evaluate_at(i: Index) -> Term:
            return self.is_executed(Index(i[:loop_count])).implies(substitute_variables(holds, variables, i).value)

        return condition._replace(predicate=make_pointwise_predicate(shape, evaluate_at), readers=())

    def reject_symbols_in_keys(self, terms: Sequence[Term], variables: Sequence[LoopVariable]) -> None:
        """Raise UnmodeledOpError if a counter or one of `variables` occurs in the key of a symbol in `terms`."""
        loop_symbols = {*(counter.data for counter in self.counters), *(s for v in variables for s in v.symbols)}
        if not loop_symbols.isdisjoint(find_symbols_in_keys(terms)):
            raise UnmodeledOpError


def _convert_to_tensor(value: RuntimeValue) -> Tensor:
    if isinstance(value, Scalar):
        return Tensor((), lambda _: value)
    if not isinstance(value, Tensor):
        raise UnmodeledOpError
    return value


def _convert_from_tensor(template: RuntimeValue, tensor: Tensor) -> RuntimeValue:
    """Return `tensor`, or its only element if `template` is a scalar."""
    return tensor[Index()] if isinstance(template, Scalar) else tensor


def _make_loop_variable(loop: _ScfLoop, result_index: int, init: RuntimeValue) -> LoopVariable:
    element_type = get_element_type(loop.context.op.results[result_index].type)
    if isinstance(element_type, ShapedType):
        raise UnmodeledOpError
    return LoopVariable((loop.key, result_index), element_type, _convert_to_tensor(init).shape)


def run_for(
    context: OpContext, lower: Index, upper: Index, steps: Index, inits: list[RuntimeValue]
) -> list[RuntimeValue]:
    """Return the results of an `scf.for`."""
    loop = _ScfLoop(context, lower, upper, steps)
    iterations, values = loop.list_unrolled_iterations(), inits
    if iterations is None:
        return _summarize_for(loop, inits)
    for point, guard in iterations:
        values = [
            merge_values(guard, new, old)
            for new, old in zip(loop.run_iteration(point, guard, values), values, strict=True)
        ]
    return values


def _summarize_for(loop: _ScfLoop, inits: list[RuntimeValue]) -> list[RuntimeValue]:
    """Return the results of an `scf.for` as closed forms or recurrences, from one symbolic iteration."""
    op, block = loop.context.op, loop.block
    carried_values = zip(block.operations[-1].operands, block.arguments[1:], op.operands[3:], strict=True)
    variables = {
        index: _make_loop_variable(loop, index, inits[index])
        for index, (yielded, *incoming) in enumerate(carried_values)
        if yielded not in incoming
    }
    values = list(inits)
    for result_index, variable in variables.items():
        values[result_index] = _convert_from_tensor(
            inits[result_index], Tensor(variable.shape, variable.get_element)
        )
    yielded, inner = loop.run_symbolically(values)
    carried = []
    for result_index, variable in variables.items():
        initial, next_value = _convert_to_tensor(inits[result_index]), _convert_to_tensor(yielded[result_index])
        if not inner.can_prove(initial.shape.equals(next_value.shape)):
            raise UnmodeledOpError
        carried.append(
            LoopCarriedValue(variable, initial[variable.symbolic_index], next_value[variable.symbolic_index])
        )
        loop.reject_symbols_in_keys(carried[-1].next, list(variables.values()))
    loop.add_body_conditions(inner, list(variables.values()), find_invariant_poison(carried))
    recurrence_results = compute_loop_results(
        loop.make_iteration_space(inner, TRUE).trip_counts, loop.counters, carried
    )
    for result_index, carried_value, result in zip(variables, carried, recurrence_results, strict=True):
        element = _summarize_pointwise(loop, inner, carried_value, [c.variable for c in carried])
        closed_form = (
            result
            if element is None
            else Tensor(result.shape, partial(substitute_variables, element, carried_value.variable.symbolic_index))
        )
        values[result_index] = _convert_from_tensor(inits[result_index], closed_form)
    return values


def _summarize_pointwise(
    loop: _ScfLoop, inner: State, carried: LoopCarriedValue, variables: Sequence[LoopVariable]
) -> Scalar | None:
    """Return the final element of `carried` at its symbolic index, or None if an iteration reads another carried
    element.
    """
    variable, initial, next_value = carried
    current, symbols = variable.get_element(variable.symbolic_index), {s for v in variables for s in v.symbols}
    write = summaries.infer_write(next_value, current)
    if any(t.op == "symbol" and t.data in symbols and t not in current for t in list_subterms(next_value)):
        return None
    iterations = loop.make_iteration_space(inner, variable.shape.contains(variable.symbolic_index))
    has_invariant_guard = not set(current) & set(list_subterms([write.is_written]))
    if not has_invariant_guard or not iterations.can_prove(
        write.is_written | _make_iff(next_value.poison, current.poison)
    ):
        write = IterationWrite(TRUE, next_value)
    single_write = write._replace(element=summaries.substitute_element(write.element, variable, *initial))
    if (element := summaries.summarize_single_write(iterations, single_write, initial)) is not None:
        return element
    accumulator = LoopVariable((variable.key, "accumulator"), variable.type, Index())
    write = write._replace(
        element=summaries.substitute_element(write.element, variable, *accumulator.get_element())
    )
    return summaries.summarize_accumulation(iterations, write, accumulator, initial)


def _make_iff(left: Term, right: Term) -> Term:
    return left.implies(right) & right.implies(left)


def run_forall(context: OpContext, lower: Index, upper: Index, steps: Index, outputs: list[Tensor]) -> list[Tensor]:
    """Return the results of an `scf.forall`.

    Each iteration reads the initial `outputs`. Accessing an element that another iteration writes is a race.
    """
    loop = _ScfLoop(context, lower, upper, steps)
    iterations, state = loop.list_unrolled_iterations(), context.state
    writes, targets = state.writes, loop.block.arguments[len(lower) :]
    shared_outputs = [_share_output(state, loop.block, target, target) for target in targets]
    try:
        if iterations is None:
            _, inner = loop.run_symbolically(outputs)
            results = [
                _summarize_shared_output(loop, inner, index, output, shared_outputs[index], writes[targets[index]])
                for index, output in enumerate(outputs)
            ]
            loop.add_body_conditions(inner, [], {})
            return results
        writers_by_iteration: list[list[list[WriteFunction]]] = []
        condition_offsets = [len(state.trace.conditions)]
        for point, guard in iterations:
            loop.run_iteration(point, guard, outputs)
            writers_by_iteration.append(
                [[partial(_apply_guarded_writer, guard, writer) for writer in writes[target]] for target in targets]
            )
            writes.update((target, []) for target in targets)
            condition_offsets.append(len(state.trace.conditions))
    finally:
        for target in targets:
            del writes[target]
    conditions = [state.trace.conditions[start:end] for start, end in pairwise(condition_offsets)]
    for index, shared_output in enumerate(shared_outputs):
        conditions = resolve_unrolled_accesses(
            context, shared_output, outputs[index], conditions, [writers[index] for writers in writers_by_iteration]
        )
    state.trace.conditions[condition_offsets[0] :] = chain.from_iterable(conditions)
    return [
        Tensor(
            output.shape,
            partial(
                _get_final_element,
                output,
                context.op.results[index].type,
                [writers[index] for writers in writers_by_iteration],
            ),
        )
        for index, output in enumerate(outputs)
    ]


def _share_output(state: State, block: Block, target: Value, key: Hashable) -> SharedOutput:
    """Start recording the writes and accesses of `block` to its argument `target`."""
    shared_output = SharedOutput(target, block, key)
    state.writes[target] = []
    state.shared_views = {**state.shared_views, **shared_output.views}
    return shared_output


def track_writes(state: State, block: Block, arguments: Sequence[RuntimeValue]) -> list[Tensor]:
    """Return two tensors for each shared output of a forall's `block`: the written positions, and the final
    elements.

    Read them only after `block` has run.
    """

    def is_written(type: Type, writers: Sequence[WriteFunction], position: Index) -> Scalar:
        return Scalar(make_ite(_combine_writes(type, _list_writes(writers, position)).is_written, ONE, ZERO))

    tensors = []
    for target, output in zip(block.arguments, arguments, strict=True):
        if isinstance(output, Tensor):
            _share_output(state, block, target, get_race_scope(output))
            writers = state.writes[target]
            tensors.append(Tensor(output.shape, partial(is_written, target.type, writers)))
            tensors.append(Tensor(output.shape, partial(_get_final_element, output, target.type, [writers])))
    return tensors


def _apply_guarded_writer(guard: Term, writer: WriteFunction, position: Index) -> tuple[Term, Callable[[], Scalar]]:
    is_written, element = writer(position)
    return guard & is_written, element


def _list_writes(writers: Sequence[WriteFunction], position: Index) -> Iterator[IterationWrite]:
    for is_written, element in (writer(position) for writer in writers):
        if is_written is not FALSE:
            yield IterationWrite(is_written, element())


def _make_racing_value(type: Type, first: Scalar, second: Scalar) -> Scalar:
    """Return the unspecified element that remains if `first` and `second` are written in an unknown order."""
    unspecified = make_symbolic_scalar(
        "race", get_element_type(type), _RACE_ABSTRACTION, [first.value, second.value]
    )
    return Scalar(unspecified.value, first.poison | second.poison)


def _merge_racing_values(type: Type, first: Scalar, second: Scalar) -> Scalar:
    return select_scalar(
        first.is_refined_by(second) & second.is_refined_by(first),
        lambda: first,
        lambda: _make_racing_value(type, first, second),
    )


def _combine_writes(type: Type, writes: Iterator[IterationWrite]) -> IterationWrite:
    """Return the single write that is equivalent to the unordered `writes` at one position."""
    combined = IterationWrite(FALSE, Scalar.make_poison(get_element_type(type)))
    for is_written, element in writes:
        merged_element = select_scalar(
            combined.is_written,
            partial(_merge_racing_values, type, combined.element, element),
            partial(Scalar, *element),
        )
        combined = IterationWrite(
            combined.is_written | is_written,
            merged_element
            if combined.is_written is FALSE
            else select_scalar(is_written, partial(Scalar, *merged_element), partial(Scalar, *combined.element)),
        )
    return combined


def _get_final_element(
    init: Tensor, type: Type, writers_by_iteration: Sequence[Sequence[WriteFunction]], position: Index
) -> Scalar:
    """Return the element of a shared output at `position` after all iterations have written."""
    is_written, element = _combine_writes(
        type, _list_writes([writer for writers in writers_by_iteration for writer in writers], position)
    )
    return select_scalar(is_written, lambda: element, lambda: init[position])


def _summarize_shared_output(
    loop: _ScfLoop,
    inner: State,
    result_index: int,
    init: Tensor,
    output: SharedOutput,
    writers: Sequence[WriteFunction],
) -> Tensor:
    """Return one result of a forall from a symbolic iteration, and add its race conditions to `inner`."""
    variable = _make_loop_variable(loop, result_index, init)
    symbolic_index, initial = variable.symbolic_index, init[variable.symbolic_index]
    write = _combine_writes(variable.type, _list_writes(writers, symbolic_index))
    loop.reject_symbols_in_keys([write.is_written, *write.element], [])
    iterations = loop.make_iteration_space(inner, init.shape.contains(symbolic_index))
    element = initial if write.is_written is FALSE else summaries.summarize_single_write(iterations, write, initial)
    has_one_writer, scope = element is not None, get_race_scope(init)

    def is_private(other_counters: Index, position: Index) -> Term:
        own_write = (
            make_or(writer(position)[0] for writer in writers)
            if has_one_writer
            else other_counters.equals(loop.counters)
        )
        other_write = substitute_variables(
            Scalar(write.is_written), [*loop.counters, *symbolic_index], [*other_counters, *position]
        ).value
        return guard_hazard(
            loop.context, Hazard.RACE, own_write | ~(loop.is_executed(other_counters) & other_write), scope
        )

    inner.trace.conditions = [
        define_privacy(c, output, iterations.trip_counts, is_private) if find_accessed_positions(c, output) else c
        for c in inner.trace.conditions
    ]
    if element is None:
        racing = LoopVariable((variable.key, "racing"), variable.type, Index())
        written_flag = LoopVariable((variable.key, "hits"), INDEX, Index())
        raced = select_scalar(
            write.is_written,
            lambda: _make_racing_value(variable.type, racing.get_element(), write.element),
            racing.get_element,
        )
        carried = [
            LoopCarriedValue(racing, Scalar.from_bits(ZERO, variable.type), raced),
            LoopCarriedValue(
                written_flag,
                Scalar(ZERO),
                select_scalar(
                    write.is_written,
                    lambda: Scalar(ONE, written_flag.get_element().poison),
                    written_flag.get_element,
                ),
            ),
        ]
        written, was_written = (
            result[Index()] for result in compute_loop_results(iterations.trip_counts, loop.counters, carried)
        )
        element = select_scalar(was_written.value.equals(0), lambda: initial, lambda: written)
    return Tensor(init.shape, partial(substitute_variables, element, symbolic_index))
