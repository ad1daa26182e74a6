"""Checks a long function one cone at a time.

Each value of `after` is matched with one of `before`: syntactically if the same op defines it from matched values,
and otherwise by a proof about its cone, the few ops between it and the values matched so far. These cut points are
unconstrained in the proof, so a cone that fails is no refutation. It only locates the difference.
"""

import bisect
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.checks.refinement.vc_generator import FunctionPair
from foldcheck.semantics.effects import is_repeatable, may_not_return, may_read_float_bits
from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait, is_terminator
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.context import DeadlineExceededError, get_remaining_seconds
from foldcheck.semantics.smt.terms import Abstraction
from foldcheck.semantics.symbolic_values import make_symbolic_value
from foldcheck.semantics.values import Index, RuntimeValue, Tensor
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    INDEX,
    DenseArray,
    FloatType,
    FunctionType,
    IntegerType,
    StringAttr,
    SymbolRef,
    TensorType,
    Type,
    get_bit_width,
    get_element_type,
    multiply_static_sizes,
    replace_element_type,
)
from foldcheck.syntax.ir.op_names import FUNCTION_OP, RETURN_OP
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value

_MAX_CONE_OP_COUNT = 48  # ops on one side
_MAX_VISITED_OP_COUNT, _MAX_ATTEMPT_COUNT, _MAX_EXPANDED_CUT_COUNT = 48, 3, 6
_MAX_FAILURE_COUNT = 8  # with more unmatched ops in its cone, a value is not matched

# Each cone has its own copy of a chain of rematerializable ops up to this length.
_MAX_REMATERIALIZED_OP_COUNT = 12

# Returns the notes if the cones are proved, or else None. The arguments are created in the proof's term scope.
# The boolean is whether the proof resolves the nondeterministic choices of `before`.
ConeProver = Callable[[FunctionPair, Callable[[], list[RuntimeValue]], bool], Sequence[str] | None]


def _may_reference_symbol(op: Operation) -> bool:
    """Return True if `op` is unregistered, or if an inherent attribute of it is a symbol reference."""
    definition = OP_DEFINITIONS.get(op.name)
    return definition is None or any(
        isinstance(op.attributes.get(name), SymbolRef) for name in definition.inherent_attributes
    )


class CutPointResult(NamedTuple):
    """`difference` describes the first value that could not be matched, and is empty if all cones are proved."""

    difference: str
    notes: Sequence[str] = ()


def _get_type_key(type: Type) -> Hashable:
    """Return a key that is equal for types whose values can match.

    Static tensors match in any shape, with their elements in row-major order.
    """
    is_static = isinstance(type, TensorType) and DYNAMIC not in type.shape
    return (type.element, multiply_static_sizes(type.shape)) if isinstance(type, TensorType) and is_static else type


class _Cone(NamedTuple):
    """The ops that compute some values from the matched values in `cut_points`."""

    ops: set[Operation]
    cut_points: set[Value]


class _FunctionGraph:
    """The def-use graph of one function. Matched values have equal `value_numbers`."""

    def __init__(self, function: Function, is_pure: Callable[[Operation], bool]) -> None:
        self.function = function
        (block,) = function.body
        *self.ops, self.terminator = block.operations
        self.index_by_op = {op: index for index, op in enumerate(block.operations)}
        self.inputs = {op: op.operands + op.collect_captures() for op in block.operations}
        self.defining_op = {result: op for op in self.ops for result in op.results}
        self.impure_ops = {op for op in self.ops if not is_pure(op)}
        self.value_numbers: dict[Value, int] = {argument: index for index, argument in enumerate(block.arguments)}
        self.rematerializable: dict[Value, int] = {}  # with the number of ops that compute each
        for op in self.ops:
            op_count = 1 + sum(self.rematerializable.get(value, 0) for value in self.inputs[op])
            is_index = all(result.type is INDEX for result in op.results) and not op.regions
            is_view = has_trait(op, Trait.RESHAPE) and op.operands[0] in self.rematerializable
            is_rematerializable = (
                has_trait(op, Trait.REMATERIALIZABLE) or is_view or not self.inputs[op] or is_index
            )
            if is_rematerializable and op_count <= _MAX_REMATERIALIZED_OP_COUNT and op not in self.impure_ops:
                self.rematerializable.update(dict.fromkeys(op.results, op_count))

    def compute_cone(self, roots: Iterable[Operation], is_cut_point: Callable[[Value], bool]) -> _Cone | None:
        """Return the cone of `roots` up to the cut points, or None if it is too large."""
        cone, pending = _Cone(set(roots), set()), list(roots)
        limit = len(pending) + _MAX_CONE_OP_COUNT
        while pending:
            for value in self.inputs[pending.pop()]:
                op = self.defining_op.get(value)
                if op in cone.ops:
                    continue
                if (
                    op is None
                    or op in self.impure_ops
                    or (value not in self.rematerializable and is_cut_point(value))
                ):
                    cone.cut_points.add(value)
                else:
                    cone.ops.add(op)
                    pending.append(op)
            if len(cone.ops) > limit:
                return None
        return cone._replace(
            cut_points={value for value in cone.cut_points if self.defining_op.get(value) not in cone.ops}
        )

    def count_compute_ops(self, cone: _Cone) -> int:
        """Return the number of computing ops in `cone`, which fusion into one body preserves."""
        return sum(map(self._compute_op_counts.__getitem__, cone.ops))

    @cached_property
    def _compute_op_counts(self) -> Counter[Operation]:
        return Counter(
            op
            for op in self.ops
            if not has_trait(op, Trait.RESHAPE) and self.rematerializable.keys().isdisjoint(op.results)
            for inner in op.walk()
            if not inner.regions and not is_terminator(inner)
        )

    def extract_function(
        self, cone: _Cone, arguments: Sequence[Value], results: Sequence[Value], returns_bits: bool
    ) -> Function:
        """Return `cone` as a function.

        With `returns_bits`, it returns the bits of each float result, so that one NaN cannot replace another.
        """
        casts = {
            value: _make_bitcast(value)
            for value in results
            if returns_bits and isinstance(get_element_type(value.type), FloatType)
        }
        results = [casts[value].results[0] if value in casts else value for value in results]
        function_op, block, terminator = Operation(FUNCTION_OP), Block(arguments), Operation(RETURN_OP)
        terminator.operands = list(results)
        block.operations = [
            *sorted(cone.ops - {self.terminator}, key=self.index_by_op.__getitem__),
            *casts.values(),
            terminator,
        ]
        function_op.regions = [[block]]
        types = (tuple(value.type for value in values) for values in (arguments, results))
        function_op.attributes = {
            "sym_name": StringAttr(self.function.name),
            "function_type": FunctionType(*types),
        }
        return self.function._replace(op=function_op)


def _make_bitcast(value: Value) -> Operation:
    op = Operation("arith.bitcast")
    integer_type = IntegerType(get_bit_width(get_element_type(value.type)))
    op.operands, op.results = [value], [Value("", replace_element_type(value.type, integer_type))]
    return op


class _CutPointMatcher:
    """Matches the values of `after` with those of `before`, in program order."""

    def __init__(self, pair: FunctionPair, prove: ConeProver) -> None:
        self._pair, self._prove_cone = pair, prove

        def is_pure(op: Operation) -> bool:
            return pair.external_semantics.is_pure(op) and is_repeatable(op) and not pair.is_convergent(op)

        self.old, self.new = (_FunctionGraph(function, is_pure) for function in (pair.before, pair.after))
        self._argument_count = len(self.old.value_numbers)
        self._numbers_by_key: dict[Hashable, list[int]] = {}  # the numbers of an op's results
        self._values_by_number: dict[int, list[Value]] = defaultdict(list)  # in `before`
        self._user_indices: dict[int, list[int]] = defaultdict(
            list
        )  # the indices of the ops of `before` that use a number
        self._matched_numbers = set(range(self._argument_count))
        self._covered_ops: set[Operation] = set()  # the ops of `after` proved free of undefined behavior
        self._likely_counterparts: dict[
            Operation, Value
        ] = {}  # ops of `after` that differ from their likely counterpart
        self._failed_ops: set[Operation] = set()  # the ops of `after` that matched no candidate
        self._used_ops: set[Operation] = (
            set()
        )  # the ops of `before` that a proof has used without resolving a choice
        self._resolved_ops: set[Operation] = set()
        self._ops_by_key: dict[Hashable, list[Operation]] = defaultdict(list)  # in `before`
        self._proof_cache: dict[Hashable, bool] = {}
        self._reads_bits = any(
            has_trait(op, Trait.READS_FLOAT_BITS) if op.name in OP_DEFINITIONS else may_read_float_bits(op)
            for side in (pair.before, pair.after)
            for function in list_with_callees(side)
            for op in function.op.walk()
        )
        self._last_match_index = 0  # the index in `before` of the last match
        # An op of `after` may only match one that precedes the next op of `before` that may not return.
        self._barrier_indices = [
            self.old.index_by_op[op] for op in self.old.ops if op in self.old.impure_ops and may_not_return(op)
        ]
        self._barrier_indices = [len(self.old.ops), *reversed(self._barrier_indices)]
        self.notes: list[str] = []
        self._number_before_values()

    def _get_op_key(self, graph: _FunctionGraph, op: Operation) -> Hashable:
        """Return a key that is equal for syntactically equivalent ops. A symbol may differ between the sides."""
        numbers = tuple(graph.value_numbers.get(value) for value in graph.inputs[op])
        may_reference = any(map(_may_reference_symbol, op.walk()))
        return (
            object()
            if None in numbers or (may_reference and op.collect_references())
            else (op.compute_fingerprint(), numbers)
        )

    def _forward_reshape(self, graph: _FunctionGraph, op: Operation) -> bool:
        """Return True if `op` is a static reshape, and assign the value number of its source to its result."""
        is_simple_reshape = (
            has_trait(op, Trait.RESHAPE) and len(op.operands) == 1 and op.operands[0] in graph.value_numbers
        )
        output_shape = op.attributes.get("static_output_shape")  # which the verifier does not compare with the type
        if isinstance(output_shape, DenseArray) and output_shape.values != getattr(
            op.results[0].type, "shape", None
        ):
            return False
        if (
            is_simple_reshape
            and _get_type_key(op.operands[0].type) == _get_type_key(op.results[0].type) != op.results[0].type
        ):
            graph.value_numbers[op.results[0]] = graph.value_numbers[op.operands[0]]
        return is_simple_reshape and op.results[0] in graph.value_numbers

    def _number_before_values(self) -> None:
        old, counter = self.old, itertools.count(self._argument_count)
        for index, op in enumerate(old.ops):
            if self._forward_reshape(old, op):
                continue
            key = object() if op in old.impure_ops else self._get_op_key(old, op)
            numbers = self._numbers_by_key.setdefault(key, [next(counter) for _ in op.results])
            self._ops_by_key[key].append(op)
            old.value_numbers.update(zip(op.results, numbers, strict=True))
            for number in {old.value_numbers[value] for value in old.inputs[op]}:
                self._user_indices[number].append(index)
        for value, number in old.value_numbers.items():
            self._values_by_number[number].append(value)

    def find_difference(self) -> str:
        """Return a description of the first difference, or an empty string if there is none."""
        try:
            return self._match_all_ops()
        except DeadlineExceededError:
            if unresolved := [op for op in self._likely_counterparts if op not in self._covered_ops]:
                return self._format_difference(unresolved[0])
            raise

    def _match_all_ops(self) -> str:
        old, new = self.old, self.new
        impure_ops = iter(op for op in old.ops if op in old.impure_ops)
        stage_start = 0
        for index, op in enumerate(new.ops):
            get_remaining_seconds()
            if op in new.impure_ops:
                counterpart, unchecked = next(impure_ops, None), []
                if counterpart and old.index_by_op[counterpart] == self._barrier_indices[-1]:
                    stage_ops = new.ops[stage_start:index]
                    unchecked = [x for x in stage_ops if x not in self._covered_ops and not self._is_constant(x)]
                    stage_start = index
                    self._barrier_indices.pop()
                if counterpart is None or not self._prove_impure_match(counterpart, op, unchecked):
                    return self._describe_first_difference(op)
                self._record_op_match(op, [old.value_numbers[result] for result in counterpart.results])
            elif self._forward_reshape(new, op):
                self._covered_ops.add(op)
            elif (key := self._get_op_key(new, op)) in self._numbers_by_key and self._can_match(op, key):
                self._used_ops.update(self._ops_by_key[key])
                self._record_op_match(op, self._numbers_by_key[key])
            else:
                for value in op.results:
                    self._search_counterpart(op, value)
                if op.results and all(value in new.value_numbers for value in op.results):
                    self._numbers_by_key[key] = [new.value_numbers[value] for value in op.results]
        if missing := next(impure_ops, None):
            return f"{format_op_location(missing)} may have effects, and has no counterpart in `after`"
        uncovered_ops = [op for op in new.ops if op not in self._covered_ops]
        returned_numbers = [
            [graph.value_numbers.get(value) for value in graph.terminator.operands] for graph in (old, new)
        ]
        if not uncovered_ops and returned_numbers[0] == returned_numbers[1]:
            return ""
        is_proved = len(uncovered_ops) <= _MAX_CONE_OP_COUNT and self._prove_refinement(
            [old.terminator], old.terminator.operands, [new.terminator, *uncovered_ops], new.terminator.operands
        )
        return "" if is_proved else self._describe_first_difference(new.terminator)

    def _is_constant(self, op: Operation) -> bool:
        return not (self.new.inputs[op] or op.regions)

    def _can_match(self, op: Operation, key: Hashable) -> bool:
        """Return True if `op` of `after` can be matched with the ops of `before` that have `key`."""
        counterparts = self._ops_by_key[key]
        is_hoisted = (
            bool(counterparts)
            and not self._is_constant(op)
            and self.old.index_by_op[counterparts[0]] >= self._barrier_indices[-1]
        )
        return not is_hoisted and self._resolved_ops.isdisjoint(counterparts)

    def _record_op_match(self, op: Operation, numbers: Sequence[int]) -> None:
        self._covered_ops.add(op)
        for value, number in zip(op.results, numbers, strict=True):
            self._record_value_match(value, number)

    def _record_value_match(self, value: Value, number: int) -> None:
        self.new.value_numbers[value] = number
        self._matched_numbers.add(number)
        if value not in self.new.rematerializable:
            self._last_match_index = self._get_definition_index(number)

    def _get_definition_index(self, number: int) -> int:
        """Return the index in `before` of the op that defines value `number`, or -1 for an argument."""
        defining_op = self.old.defining_op.get(self._values_by_number[number][0])
        return self.old.index_by_op[defining_op] if defining_op else -1

    def _prove_impure_match(self, old: Operation, new: Operation, unchecked: Sequence[Operation]) -> bool:
        """Return True if the impure op `new` refines `old`, and `unchecked` has no undefined behavior before it."""
        if [value.type for value in old.results] != [value.type for value in new.results]:
            return False
        is_same = self._get_op_key(self.old, old) == self._get_op_key(self.new, new)
        return (is_same and not unchecked) or self._prove_refinement(
            [old], old.results, [new, *unchecked], new.results
        )

    def _search_counterpart(self, op: Operation, value: Value) -> None:
        """Match `value`, a result of `op`, with the first candidate of `before` that it provably refines."""
        cone = None if value in self.new.rematerializable else self._compute_cones([], [op], set())[1]
        if cone is None or len(cone.ops & self._failed_ops) > _MAX_FAILURE_COUNT:
            return
        support = {self.new.value_numbers[cut] for cut in cone.cut_points}
        candidates = list(self._generate_candidates(support, _get_type_key(value.type)))
        cones = {
            candidate: self._compute_cones([self.old.defining_op[candidate]], [], set())[0]
            for candidate in candidates
        }
        likely = [
            candidate
            for candidate, old in cones.items()
            if old and self._get_support(self.old, old) == self._get_support(self.new, cone)
        ]
        likely.sort(key=lambda candidate: self._compute_distance(cones[candidate] or cone, cone))
        has_suspect_op = not cone.ops.isdisjoint(self._likely_counterparts)
        for candidate in (likely or candidates)[: 1 if has_suspect_op else _MAX_ATTEMPT_COUNT]:
            if self._prove_refinement([self.old.defining_op[candidate]], [candidate], [op], [value]):
                self._record_value_match(value, self.old.value_numbers[candidate])
                return
        if candidates:
            self._failed_ops.add(op)
        if likely:
            self._likely_counterparts[op] = likely[0]

    def _get_support(self, graph: _FunctionGraph, cone: _Cone) -> set[int]:
        """Return the numbers of the computed cut points of `cone`, or of its arguments if there are none."""
        numbers = {graph.value_numbers[cut] for cut in cone.cut_points}
        return {number for number in numbers if number >= self._argument_count} or numbers

    def _compute_distance(self, old: _Cone, new: _Cone) -> tuple[int, int]:
        """Return the number of cut points that the cones do not share, and the difference of their op counts."""
        unshared = {self.old.value_numbers[cut] for cut in old.cut_points} ^ {
            self.new.value_numbers[cut] for cut in new.cut_points
        }
        return len(unshared), abs(self.old.count_compute_ops(old) - self.new.count_compute_ops(new))

    def _generate_candidates(self, support: set[int], type_key: Hashable) -> Iterator[Value]:
        """Yield the unmatched values of `before` that closely follow the latest value in `support`."""

        def get_user_indices(number: int) -> list[int]:
            indices = self._user_indices[number]
            start = max(bisect.bisect(indices, self._last_match_index) - _MAX_VISITED_OP_COUNT // 8, 0)
            return indices[start : start + _MAX_VISITED_OP_COUNT // 2]

        latest = max(
            support, key=lambda n: (self._get_definition_index(n), -len(self._user_indices[n])), default=None
        )
        pending = get_user_indices(latest) if latest is not None else []
        seen, candidate_count = set(pending), 0
        for _ in range(_MAX_VISITED_OP_COUNT):
            if not pending or candidate_count > _MAX_ATTEMPT_COUNT * 2:
                return
            if pending[0] >= self._barrier_indices[-1]:
                return
            op = self.old.ops[heapq.heappop(pending)]
            for result in op.results if op not in self.old.impure_ops else ():
                number = self.old.value_numbers[result]
                if (
                    number not in self._matched_numbers
                    and result not in self.old.rematerializable
                    and _get_type_key(result.type) == type_key
                ):
                    candidate_count += 1
                    yield result
                for index in set(get_user_indices(number)) - seen:
                    seen.add(index)
                    heapq.heappush(pending, index)

    def _compute_cones(
        self, old_roots: Sequence[Operation], new_roots: Sequence[Operation], expanded: set[int]
    ) -> tuple[_Cone | None, _Cone | None]:
        """Return the cone of each side. The value numbers in `expanded` are not cut points."""

        def compute_one(graph: _FunctionGraph, roots: Sequence[Operation]) -> _Cone | None:
            return graph.compute_cone(
                roots,
                lambda value: (
                    graph.value_numbers.get(value) in self._matched_numbers
                    and graph.value_numbers[value] not in expanded
                ),
            )

        return compute_one(self.old, old_roots), compute_one(self.new, new_roots)

    def _compute_aligned_cones(
        self, old_roots: Sequence[Operation], new_roots: Sequence[Operation]
    ) -> tuple[_Cone | None, _Cone | None]:
        """Return both cones, extended past the cut points that only one uses if they then have the same ones."""
        expanded: set[int] = set()
        smallest = old, new = self._compute_cones(old_roots, new_roots, expanded)
        while old and new and len(expanded) <= _MAX_EXPANDED_CUT_COUNT:
            one_sided = {self.old.value_numbers[value] for value in old.cut_points} ^ {
                self.new.value_numbers[value] for value in new.cut_points
            }
            defining_ops = {
                number: self.old.defining_op.get(self._values_by_number[number][0])
                for number in one_sided - expanded
            }
            expandable = [
                number
                for number, defining_op in defining_ops.items()
                if defining_op and defining_op not in self.old.impure_ops
            ]
            if not expandable:
                return old, new
            expanded.add(max(expandable, key=self._get_definition_index))
            old, new = self._compute_cones(old_roots, new_roots, expanded)
        return smallest

    def _prove_refinement(
        self,
        old_roots: Sequence[Operation],
        old_results: Sequence[Value],
        new_roots: Sequence[Operation],
        new_results: Sequence[Value],
    ) -> bool:
        """Return True if `new_roots` provably have no undefined behavior and refine `old_roots`."""
        old, new = self._compute_aligned_cones(old_roots, new_roots)
        if old is None or new is None:
            return False
        old_cuts, new_cuts = _sort_cut_points(self.old, old), _sort_cut_points(self.new, new)
        numbers = [self.old.value_numbers[value] for value in old_cuts] + [
            self.new.value_numbers[value] for value in new_cuts
        ]
        inputs = [
            _ConeInput(
                numbers.index(number),
                self._values_by_number[number][0].type,
                value.type,
                number >= self._argument_count or self._pair.can_be_poison(number),
            )
            for number, value in zip(numbers, old_cuts + new_cuts, strict=True)
        ]
        unused = [Value("", cone_input.type) for cone_input in inputs]
        before = self.old.extract_function(old, old_cuts + unused[len(old_cuts) :], old_results, self._reads_bits)
        after = self.new.extract_function(new, unused[: len(old_cuts)] + new_cuts, new_results, self._reads_bits)
        key = (before.op.compute_fingerprint(), after.op.compute_fingerprint(), tuple(inputs))
        # An op's nondeterministic choice is resolved in at most one cone, and then no other may use the op.
        computing_ops = {op for op in old.ops if self.old.rematerializable.keys().isdisjoint(op.results)}
        if not computing_ops.isdisjoint(self._resolved_ops):
            return False
        for resolves_choices in (False, True) if computing_ops.isdisjoint(self._used_ops) else (False,):
            is_proved = self._proof_cache.get((key, resolves_choices))
            if is_proved is None:
                pair = self._pair._replace(before=before, after=after)
                notes = self._prove_cone(
                    pair, lambda: [cone_input.make_value() for cone_input in inputs], resolves_choices
                )
                is_proved = notes is not None
                self.notes += notes or ()
                if not notes:
                    self._proof_cache[key, resolves_choices] = is_proved
            if is_proved:
                self._covered_ops |= new.ops
                (self._resolved_ops if resolves_choices else self._used_ops).update(computing_ops)
                return True
        return False

    def _describe_first_difference(self, end: Operation) -> str:
        """Return a description of the first unmatched value that reaches `end`, preferring a suspect."""
        new, unmatched, pending = self.new, set[Operation](), [end]
        while pending:
            defining_ops = {
                new.defining_op[value] for value in new.inputs[pending.pop()] if value not in new.value_numbers
            } - unmatched
            unmatched |= defining_ops
            pending += defining_ops
        compute_ops = [
            op for op in unmatched if op.results[0] not in new.rematerializable and not has_trait(op, Trait.RESHAPE)
        ]
        first = min(
            unmatched & self._likely_counterparts.keys() or compute_ops or [end], key=new.index_by_op.__getitem__
        )
        if first is end:
            return f"the first op that differs is {format_op_location(end)} in `after`"
        return self._format_difference(first)

    def _format_difference(self, op: Operation) -> str:
        value = next(result for result in op.results if result not in self.new.value_numbers)
        text = f"the first value that differs is {value.name} of {format_op_location(op)} in `after`"
        if counterpart := self._likely_counterparts.get(op):
            text += (
                f", which replaces {counterpart.name} of {format_op_location(self.old.defining_op[counterpart])}"
            )
        return text


def _sort_cut_points(graph: _FunctionGraph, cone: _Cone) -> list[Value]:
    """Return the cut points of `cone` in order of first use."""
    ops = sorted(cone.ops, key=graph.index_by_op.__getitem__)
    return list(dict.fromkeys(value for op in ops for value in graph.inputs[op] if value in cone.cut_points))


class _ConeInput(NamedTuple):
    """A cone's argument: a value of `defined_type`, reshaped to `type`. Equal keys mean the same value."""

    key: int
    defined_type: Type
    type: Type
    may_be_poison: bool

    def make_value(self) -> RuntimeValue:
        value = make_symbolic_value(
            self.key, self.defined_type, Abstraction("a matched value") if self.may_be_poison else None
        )
        if self.defined_type is self.type or not isinstance(value, Tensor) or not isinstance(self.type, TensorType):
            return value
        return ShapeConstraints().reshape_tensor(value, Index.of(self.type.shape))


def match_cut_points(pair: FunctionPair, prove: ConeProver) -> CutPointResult:
    """Return the first difference and the notes from proving `pair` cone by cone with `prove`."""
    matcher = _CutPointMatcher(pair, prove)
    return CutPointResult(matcher.find_difference(), list(dict.fromkeys(matcher.notes)))
