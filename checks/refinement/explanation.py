"""Shows what two functions do on a counterexample. This runs after the verdict, and only for a refutation."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import get_format_if_valid
from foldcheck.checks.refinement import inputs, value_formatting
from foldcheck.checks.refinement.def_use import find_encoded_definitions
from foldcheck.checks.refinement.vc_generator import VcGenerator
from foldcheck.checks.results import (
    AnnotatedLine,
    CellMark,
    Counterexample,
    Explanation,
    GridCell,
    Kind,
    Result,
    TensorGrid,
)
from foldcheck.encodings.interfaces import Encoding, Subject
from foldcheck.semantics.smt.context import DeadlineExceededError, term_scope
from foldcheck.semantics.smt.terms import FALSE, TRUE, Symbol, Term, list_subterms
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import Interpretation
from foldcheck.semantics.trace import Condition, ConditionKind, UnsupportedError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor
from foldcheck.syntax.ir.attributes import INDEX, IndexType, IntegerType, Type, get_element_type, join_with_commas
from foldcheck.syntax.ir.operation import Function, Operation, Value
from foldcheck.syntax.printer import Printer

Position = tuple[int, ...]
ElementRead = tuple[int, Position]  # an argument index, and a position in that argument

_TIMEOUT_SECONDS = 2.0
_MAX_COLUMN_COUNT, _MAX_ROW_COUNT, _MAX_PLANE_COUNT = 12, 8, 4  # of a grid
_MAX_SCANNED_POSITION_COUNT = 4096  # positions at which a condition is evaluated
_MAX_SHOWN_READ_COUNT = 8
_MAX_INPUT_GRID_COUNT = 6
_PADDING_OP_SUFFIXES = (".pad", ".pack")


def add_explanation(result: Result, before: Function, after: Function | None, context: Context) -> Result:
    """Return `result` with an explanation. After a timeout, the explanation has only the two listings."""
    if after is None or before.op.parse_error or after.op.parse_error:
        return result
    names = [value.name for value in before.body[0].arguments]
    explanation = Explanation(_build_listing(before, names, {}), _build_listing(after, names, {}))
    if result.counterexample:
        try:
            with (
                suppress(DeadlineExceededError, UnsupportedError),
                term_scope(_TIMEOUT_SECONDS, context.make_pair(before, after).index_width),
            ):
                run = ConcreteRun(before, after, result.counterexample, context)
                old, new = (
                    _build_annotations(run.generator.before, before),
                    _build_annotations(run.generator.after, after, run.violated_precondition),
                )
                explanation = Explanation(_build_listing(before, names, old), _build_listing(after, names, new))
                builder = _GridBuilder(run, result.kind)
                explanation = explanation._replace(
                    grids=tuple(builder.generate_grids()), reads=builder.format_reads()
                )
        except Exception as error:  # the verdict is valid without an explanation
            result = result._replace(notes=(*result.notes, f"foldcheck failed to explain this: {error!r}"))
    return result._replace(explanation=explanation)


class ResultDifference(NamedTuple):
    """The result in which the sides differ. `position` is None if their shapes differ."""

    result_index: int
    position: Position | None


class ConcreteRun:
    """Both functions on a counterexample. It must be used inside one `term_scope`."""

    def __init__(self, before: Function, after: Function, example: Counterexample, context: Context) -> None:
        self.example, self.pair = example, context.make_pair(before, after)
        self.interpretation = inputs.restore_interpretation(example)
        self.arguments = self.pair.make_arguments(self.interpretation)
        self.generator = VcGenerator.from_functions(self.pair, self.arguments, is_concrete=True)
        self.results = _get_returned_values(self.generator)

    def _list_positions(self, shape: Index) -> list[Index]:
        """Return the positions of `shape` to scan, starting with that of the counterexample."""
        reported = Index.of(self.example.position)
        is_inside = len(reported) == len(shape) and shape.contains(reported) is TRUE
        return [reported] * is_inside + list(shape.enumerate_positions(_MAX_SCANNED_POSITION_COUNT) or ())

    @cached_property
    def violated_precondition(self) -> Condition | None:
        """The first precondition that `after` violates, or None."""
        required = (
            condition
            for condition in self.generator.after.trace.conditions
            if condition.kind is ConditionKind.PRECONDITION
        )
        return next(
            (
                condition
                for condition in required
                if any(
                    condition.predicate.instantiate_at(i) is FALSE
                    for i in self._list_positions(condition.predicate.shape)
                )
            ),
            None,
        )

    @cached_property
    def difference(self) -> ResultDifference | None:
        """The first result whose shape differs, or else the first element that differs, or None."""
        pairs = [] if self.violated_precondition else list(enumerate(zip(*self.results, strict=True)))
        for index, (old, new) in pairs:
            if value_formatting.get_sizes(old).numbers != value_formatting.get_sizes(new).numbers:
                return ResultDifference(index, None)
        for index, (old, new) in pairs:
            old_elements, new_elements = get_elements(old), get_elements(new)
            for i in self._list_positions(old_elements.shape):
                if old_elements[i].is_refined_by(new_elements[i]) is FALSE:
                    return ResultDifference(index, i.numbers)
        return None


def _get_returned_values(generator: VcGenerator) -> list[list[RuntimeValue]]:
    """Return the values that each side returns."""
    return [
        [value for _, value in state.trace.entries[-1].operands] for state in (generator.before, generator.after)
    ]


def get_elements(value: RuntimeValue) -> Tensor:
    """Return `value` as a tensor. A scalar has rank 0, and an unranked tensor is flattened."""
    if isinstance(value, Scalar):
        return Tensor((), lambda _: value)
    return value.elements if isinstance(value, UnrankedTensor) else value


def _build_annotations(state: State, function: Function, failure: Condition | None = None) -> dict[Operation, str]:
    """Return the result shapes or values of each top-level op, up to the one that has undefined behavior."""
    top_level_ops, notes = set(function.body[0].operations), dict[Operation, str]()
    failing_op = next((op for op in function.op.iter_children() if failure and failure.op in op.walk()), None)
    for op, _, results in state.trace.entries:
        if failure and op in (failing_op, failure.op):
            return notes | {failing_op or op: f"undefined behavior: requires that {failure.name}"}
        if op in top_level_ops and results and not op.name.endswith(".constant"):
            texts = (
                value_formatting.format_value_summary(runtime_value, value.type)
                if isinstance(runtime_value, Scalar)
                else f"shape {value_formatting.format_shape(runtime_value)}"
                for value, runtime_value in results
            )
            notes.setdefault(op, join_with_commas(texts))
    return notes


class _AnnotatingPrinter(Printer):
    """Keeps the user's SSA names, and appends a NUL and the note to the first line of each op in `notes`."""

    def __init__(self, user_names: Mapping[Value, str], notes: Mapping[Operation, str]) -> None:
        super().__init__(get_format_if_valid)
        self._user_names, self._notes = user_names, notes

    def format_names(self, values: Sequence[Value], prefix: str = "%") -> str:
        return ", ".join(
            [self._user_names.get(value) or Printer.format_names(self, [value], prefix) for value in values]
        )

    def print_operation(self, op: Operation) -> str:
        first, newline, rest = super().print_operation(op).partition("\n")
        return first + (f"\0{self._notes[op]}" if op in self._notes else "") + newline + rest


def _build_listing(
    function: Function, argument_names: Sequence[str], notes: Mapping[Operation, str]
) -> tuple[AnnotatedLine, ...]:
    """Return the lines of `function`, annotated with `notes`."""
    entry = function.body[0]
    named = [*zip(entry.arguments, argument_names, strict=False)]
    named += [(value, value.name) for op in entry.operations for value in op.results]
    by_name = {name: value for value, name in reversed(named) if re.fullmatch(r"%(?!arg\d)[A-Za-z_][\w$.-]*", name)}
    text = _AnnotatingPrinter({value: name for name, value in by_name.items()}, notes).print_operation(function.op)
    return tuple(AnnotatedLine(*line.split("\0", 1)) for line in text.split("\n"))


class _GridBuilder:
    """Builds the grids for one counterexample."""

    def __init__(self, run: ConcreteRun, kind: Kind | None) -> None:
        self._run, self._kind = run, kind
        self._functions = run.pair.before, run.pair.after
        self._difference = None if kind is Kind.ENCODING_FALSE else run.difference

    @cached_property
    def _traced_results(self) -> list[list[RuntimeValue]] | None:
        """The results on inputs with symbolic elements, so that each element shows what it depends on."""
        run, integer_types = self._run, (IndexType, IntegerType)

        def make_interpretation(is_concrete: Callable[[Type, bool], bool]) -> Interpretation:
            def interpret(symbol: Symbol, coordinates: Sequence[Term], shape: Index) -> Term:
                assert isinstance(symbol.key, tuple)
                is_fixed = inputs.is_size(symbol) or is_concrete(symbol.key[2], not coordinates)
                return run.interpretation(symbol, coordinates, shape) if is_fixed else symbol(*coordinates)

            return interpret

        # Inputs that determine an index must be concrete. Try the index scalars first, then more inputs.
        for is_concrete in (
            lambda type, is_scalar: type is INDEX and is_scalar,
            lambda type, is_scalar: type is INDEX or (is_scalar and isinstance(type, integer_types)),
        ):
            arguments = inputs.make_function_arguments(run.pair.before, make_interpretation(is_concrete))
            traced = _get_returned_values(VcGenerator.from_functions(run.pair, arguments, is_concrete=True))
            pairs = zip(itertools.chain(*traced), itertools.chain(*run.results), strict=True)
            if all(get_elements(x).shape == get_elements(y).shape for x, y in pairs):
                index, position = self._difference or (0, None)
                if position is None or all(_find_input_reads(side[index], position) is not None for side in traced):
                    return traced
        return None

    def _get_reads(self, side: int) -> list[ElementRead] | None:
        index, position = self._difference or (0, None)
        return (
            None
            if position is None or not self._traced_results
            else _find_input_reads(self._traced_results[side][index], position)
        )

    def format_reads(self) -> str | None:
        """Return a sentence on the input elements that the differing element reads on each side, or None."""
        arguments, difference, clauses = self._run.example.arguments, self._difference, []
        for side, name in enumerate(("before", "after")):
            reads = self._get_reads(side)
            if reads is None or not any(argument.shape for argument in arguments):
                return None
            texts = [
                arguments[n].name + (str(list(coordinates)) if coordinates else "")
                for n, coordinates in reads[:_MAX_SHOWN_READ_COUNT]
            ]
            rest = f" and {len(reads) - _MAX_SHOWN_READ_COUNT} more" if len(reads) > _MAX_SHOWN_READ_COUNT else ""
            clauses.append(f"`{name}` reads {join_with_commas(texts) or 'no input'}{rest}")
        assert difference
        element = f"element {list(difference.position)} of " if difference.position else ""
        return f"for {element}result {difference.result_index}, {' and '.join(clauses)}"

    def generate_grids(self) -> Iterator[TensorGrid]:
        yield from self._generate_input_grids()
        if self._kind is Kind.ENCODING_FALSE:
            yield from self._generate_violation_grid()
        elif self._difference:
            yield from (self._build_result_grid(side, *self._difference) for side in (0, 1))

    def _generate_input_grids(self) -> Iterator[TensorGrid]:
        reads = {CellMark.READ_BEFORE: self._get_reads(0) or [], CellMark.READ_AFTER: self._get_reads(1) or []}
        first_reads = dict(reversed([*reads[CellMark.READ_BEFORE], *reads[CellMark.READ_AFTER]]))
        tensors = [n for n, value in enumerate(self._run.arguments) if not isinstance(value, Scalar)]
        for n in sorted(sorted(tensors, key=lambda n: n not in first_reads)[:_MAX_INPUT_GRID_COUNT]):
            marked = {
                mark: {coordinates for index, coordinates in side_reads if index == n}
                for mark, side_reads in reads.items()
            }
            name, type = self._run.example.arguments[n].name, self._functions[0].type.inputs[n]
            yield _build_grid(name, "input", get_elements(self._run.arguments[n]), type, first_reads.get(n), marked)

    def _build_result_grid(self, side: int, index: int, position: Position | None) -> TensorGrid:
        old, new = (get_elements(results[index]) for results in self._run.results)
        tensor, role = (old, new)[side], ("before", "after")[side]
        shown = list(_compute_window(tensor.shape.numbers or (), position)[2])

        def is_different(i: Index) -> bool:
            is_shared = len(old.shape) == len(new.shape) and old.shape.contains(i) & new.shape.contains(i) is TRUE
            return not is_shared or old[i].is_refined_by(new[i]) is FALSE

        def is_padding(coordinates: Position) -> bool:
            sources = (
                _find_input_reads(self._traced_results[side][index], coordinates) if self._traced_results else None
            )
            return sources is not None and all(self._run.example.arguments[n].shape is None for n, _ in sources)

        has_padding_op = any(
            op.name.endswith(_PADDING_OP_SUFFIXES) for function in self._functions for op in function.op.walk()
        )
        padding = {coordinates for coordinates in shown if has_padding_op and is_padding(coordinates)}
        marked = {
            CellMark.DIFFERS: {coordinates for coordinates in shown if is_different(Index.of(coordinates))},
            CellMark.PADDING: padding if len(padding) < len(shown) else set(),
        }
        return _build_grid(
            f"result {index} {role}", role, tensor, self._functions[0].type.results[index], position, marked
        )

    def _generate_violation_grid(self) -> Iterator[TensorGrid]:
        for occurrence in find_encoded_definitions([self._run.generator.after]):
            semantics = occurrence.type.encoding and self._run.pair.declarations.find_encoding(
                occurrence.type.encoding
            )
            groups = semantics and list(
                _generate_violating_groups(semantics, occurrence.tensor, occurrence.type.element)
            )
            if groups:
                violating = {coordinates for group in groups for coordinates in group}
                title = f"the result of {occurrence.op.name} after"
                yield _build_grid(
                    title,
                    "after",
                    occurrence.tensor,
                    occurrence.type,
                    min(violating, default=None),
                    {CellMark.BROKEN: violating},
                )
                return


def _generate_violating_groups(encoding: Encoding, tensor: Tensor, element: Type) -> Iterator[list[Position]]:
    """Yield the elements that each false instance of a clause reads."""

    def build_predicates() -> tuple[Tensor, list[Tensor]]:
        watched = Tensor(tensor.shape, tensor.__getitem__)
        return watched, [
            clause.predicate for clause in encoding.claim(Subject(watched, element)) if clause.predicate
        ]

    for index, predicate in enumerate(build_predicates()[1]):
        false_positions = (
            i
            for i in predicate.shape.enumerate_positions(_MAX_SCANNED_POSITION_COUNT) or ()
            if predicate.instantiate_at(i) is FALSE
        )
        for position in itertools.islice(false_positions, _MAX_COLUMN_COUNT * _MAX_ROW_COUNT):
            watched, fresh = build_predicates()
            fresh[index].instantiate_at(position)
            yield [i.numbers for i in watched.reads if i.numbers is not None and tensor.shape.contains(i) is TRUE]


def _find_input_reads(value: RuntimeValue, position: Position) -> list[ElementRead] | None:
    """Return the input elements that `value[position]` depends on, or None if one has a symbolic position."""
    element, reads = get_elements(value)[Index.of(position)], set()
    for term in list_subterms([element.value, element.poison]):
        if term.op == "symbol" and isinstance(key := term.data.key, tuple) and isinstance(key[0], int):
            if (coordinates := Index(term.args).numbers) is None:
                return None
            reads.add((key[0], coordinates))
    return sorted(reads)


def _compute_window(shape: Position, focus: Position | None) -> tuple[Position, Position, Iterator[Position]]:
    """Return the offsets, the sizes and the positions of the part of a tensor that is shown."""
    extent: list[int] = []
    for dim, size in enumerate(reversed(shape)):
        max_size = (
            (_MAX_COLUMN_COUNT, _MAX_ROW_COUNT)[dim]
            if dim < 2
            else _MAX_PLANE_COUNT // max(math.prod(extent[2:]), 1)
        )
        extent.append(max(min(size, max_size), 0))
    extent.reverse()
    center = focus or (0,) * len(shape)
    start = [max(min(i - n // 2, size - n), 0) for i, n, size in zip(center, extent, shape, strict=True)]
    return (
        tuple(start),
        tuple(extent),
        itertools.product(*(range(s, s + n) for s, n in zip(start, extent, strict=True))),
    )


def _build_grid(
    title: str,
    role: str,
    tensor: Tensor,
    type: Type,
    focus: Position | None,
    marked: Mapping[CellMark, set[Position]],
) -> TensorGrid:
    """Return the grid of the elements of `tensor` around `focus`."""
    shape = tensor.shape.numbers
    if shape is None:
        raise UnsupportedError(title, "the shape depends on an uninterpreted op")
    start, extent, positions = _compute_window(shape, focus)
    cells = []
    for coordinates in positions:
        element = tensor[Index.of(coordinates)]
        marks = [mark for mark, marked_positions in marked.items() if coordinates in marked_positions]
        if element.poison is TRUE:
            marks = [CellMark.POISON, *(mark for mark in marks if mark is not CellMark.PADDING)]
        cells.append(GridCell(value_formatting.format_scalar(element, get_element_type(type)), tuple(marks)))
    return TensorGrid(title, role, shape, start, extent, tuple(cells))
