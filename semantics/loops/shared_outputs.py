"""Finds the elements of an `scf.forall` shared output that one iteration accesses.

Each access becomes a condition: its positions are private, which means that no other iteration writes there.
Privacy is an uninterpreted predicate while the body runs, and the loop defines it once all writes are known.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from foldcheck.semantics import effects
from foldcheck.semantics.op_context import OpContext, merge_static_and_dynamic
from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import BOOL, TRUE, ZERO, Abstraction, Symbol, Term
from foldcheck.semantics.trace import Condition
from foldcheck.semantics.type_relations import get_retained_dims
from foldcheck.semantics.values import Index, Tensor, make_pointwise_predicate
from foldcheck.syntax.ir.attributes import DenseArray, TensorType
from foldcheck.syntax.ir.operation import Block, Operation, Value

RACE_CONDITION = "no other iteration of the scf.forall writes the element that it accesses"

_ACCESS_ABSTRACTION = Abstraction("which elements of a shared output an iteration accesses")


class SharedOutputView(NamedTuple):
    """A value that shares the buffer of `output`, through a chain of `extract_slice` ops, outermost first."""

    output: SharedOutput
    slices: tuple[Operation, ...] = ()


class SharedOutput:
    """The uses of the block argument `target` of a forall's body. `key` names its privacy predicate."""

    def __init__(self, target: Value, body: Block, key: Hashable) -> None:
        self.target, self.terminator = target, body.operations[-1]
        self.is_private = Symbol(("is private", key), BOOL, abstracted_source=_ACCESS_ABSTRACTION)
        self.views = {target: SharedOutputView(self)}
        # The views that an op may access in full, and whether one certainly does.
        self.full_accesses: dict[SharedOutputView, bool] = {}
        self.partial_accesses: set[Operation] = set()
        self._blocks = {SharedOutputView(self): body}  # the block that defines each view
        self._visit_block(body, None)

    def _visit_block(self, block: Block, parent: Operation | None) -> None:
        for op in block.operations:
            for index, operand in enumerate(op.operands):
                if operand in self.views and not has_trait(op, Trait.METADATA_ONLY):
                    self._visit_use(op, index, block, parent)
            for region in op.regions:
                for nested_block in region:
                    self._visit_block(nested_block, op)

    def _visit_use(self, op: Operation, index: int, block: Block, parent: Operation | None) -> None:
        view = self.views[op.operands[index]]
        if op.name in OP_DEFINITIONS and OP_DEFINITIONS[op.name].accessed_operand == index:
            self.partial_accesses.add(op)
            if has_trait(op, Trait.VIEW):
                self.views[op.results[0]] = nested_view = SharedOutputView(self, (*view.slices, op))
                self._blocks[nested_view] = block
            elif has_trait(op, Trait.IN_PLACE_UPDATE):
                self.views[op.results[0]] = view
        elif has_trait(op, Trait.CAST) and isinstance(op.results[0].type, TensorType):
            self.views[op.results[0]] = view
        elif op.name == "scf.for" and _is_updated_in_place(op, index - 3):
            self.views[op.regions[0][0].arguments[index - 2]] = self.views[op.results[index - 3]] = view
        elif not (
            op.name == "scf.yield" and parent and parent.name == "scf.for" and parent.results[index] in self.views
        ):
            is_in_parallel = parent is not None and parent.name == "scf.forall.in_parallel"
            is_unconditional = block is self._blocks[view] or is_in_parallel
            is_certain = is_unconditional and _accesses_all_elements(op, index)
            self.full_accesses[view] = is_certain or self.full_accesses.get(view, False)


def _get_accessed_operand(op: Operation) -> Value:
    index = OP_DEFINITIONS[op.name].accessed_operand
    assert index is not None, f"the definition of {op.name} has no accessed_operand"
    return op.operands[index]


def _is_updated_in_place(loop: Operation, result_index: int) -> bool:
    """Return True if `loop` yields its iteration argument at `result_index`, or a chain of updates of it."""
    body = loop.regions[0][0]
    producers = {result: op for op in body.operations for result in op.results}
    value = body.operations[-1].operands[result_index]
    while producer := producers.get(value):
        index = producer.results.index(value)
        if has_trait(producer, Trait.IN_PLACE_UPDATE):
            value = _get_accessed_operand(producer)
        elif producer.name == "scf.for" and _is_updated_in_place(producer, index):
            value = producer.operands[index + 3]
        else:
            return False
    return value is body.arguments[result_index + 1]


def _accesses_all_elements(op: Operation, index: int) -> bool:
    """Return True if `op` reads each element of operand `index`, or overwrites it as a destination."""
    get_maps = getattr(OP_DEFINITIONS.get(op.name), "get_indexing_maps", None)
    if get_maps is None:
        return (
            has_trait(op, Trait.READS_ALL_ELEMENTS) if op.name in OP_DEFINITIONS else effects.reads_all_elements(op)
        )
    results, body = get_maps(op)[index].results, op.regions[0][0]
    is_output = index >= len(op.operands) - len(op.results)
    is_read = any(body.arguments[index] in inner.operands + inner.collect_captures() for inner in body.operations)
    is_surjective = len(set(results)) == len(results) and all(result.kind == "d" for result in results)
    return is_surjective and (is_output or is_read)


def _get_output_position(context: OpContext, view: SharedOutputView, position: Index) -> Index:
    """Return the position in the shared output of `position` in `view`."""
    for op in reversed(view.slices):
        operands = (context.environment[operand] for operand in op.operands[1:])
        dynamic_values = (operand.value for operand in operands)  # type: ignore[union-attr]
        static_lists = [
            op.require_attribute(f"static_{name}", DenseArray).values for name in ("offsets", "sizes", "strides")
        ]
        offsets, _, strides = (merge_static_and_dynamic(entries, dynamic_values) for entries in static_lists)
        assert isinstance(op.results[0].type, TensorType)
        by_dim = dict(zip(get_retained_dims(static_lists[1], op.results[0].type.shape), position, strict=True))
        position = offsets + strides * [by_dim.get(dim, ZERO) for dim in range(len(offsets))]
    return position


def _add_access(
    context: OpContext,
    view: SharedOutputView,
    shape: Index,
    get_position: Callable[[Index], Index],
    is_accessed: Callable[[Index], Term],
) -> None:
    def is_race_free(i: Index) -> Term:
        return is_accessed(i).implies(view.output.is_private(*_get_output_position(context, view, get_position(i))))

    context.state.add_condition(
        Condition(RACE_CONDITION, context.op, make_pointwise_predicate(shape, is_race_free))
    )


def _make_access_predicate(is_certain: bool) -> Callable[[Index], Term]:
    """Return whether an access happens. An uncertain one supports neither a proof nor a counterexample."""
    return lambda _: TRUE if is_certain else Symbol("may access", BOOL, abstracted_source=_ACCESS_ABSTRACTION)()


def record_access(
    context: OpContext,
    shape: Index,
    get_position: Callable[[Index], Index],
    is_accessed: Callable[[Index], Term] = lambda _: TRUE,
) -> None:
    """Record that the op accesses its tensor at `get_position(i)` for each `i` in `shape` that `is_accessed`.

    Does nothing unless that tensor is a view of a shared output. An `extract_slice` represents the ops that
    access its result in full.
    """
    views = context.state.shared_views
    view = views.get(_get_accessed_operand(context.op)) if views else None
    if view is None:
        return
    if not has_trait(context.op, Trait.VIEW):
        _add_access(context, view, shape, get_position, is_accessed)
    elif (is_certain := view.output.full_accesses.get(views[context.op.results[0]])) is not None:
        _add_access(context, view, shape, get_position, _make_access_predicate(is_certain))


def record_full_accesses(context: OpContext) -> None:
    """At the end of a forall's body, record the accesses to its shared outputs that `record_access` has not."""
    state = context.state
    for target in state.writes:
        view, tensor = state.shared_views[target], context.environment[target]
        if view.output.terminator is not context.op:
            continue
        assert isinstance(tensor, Tensor)
        is_certain = view.output.full_accesses.get(view)
        if is_certain is None and not state.config.unroll_config.is_concrete:
            # An op in the region of an uninterpreted op has not run, and may access any element.
            executed_ops = {entry.op for entry in state.trace.entries}
            is_certain = None if view.output.partial_accesses <= executed_ops else False
        if is_certain is not None:
            _add_access(context, view, tensor.shape, Index, _make_access_predicate(is_certain))
