"""The claims of encodings and attributes: assumed for `before`, and required of `after`.

A claim holds for a tensor with poison or uninitialized elements if some choice of them makes it hold. To assume or
refute a claim, the choice is an uninterpreted function. To prove one, the constants 0 and 1 are tried.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.refinement.def_use import TensorOccurrence, can_be_equal, find_encoded_definitions
from foldcheck.checks.refinement.inputs import encode_number
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.results import Kind
from foldcheck.encodings.interfaces import UNDECIDED_CLAIM, Clause, Subject
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.shape_constraints import delinearize_offset
from foldcheck.semantics.smt.integers import make_floor_div
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Abstraction,
    Symbol,
    Term,
    get_summands,
    list_subterms,
    make_int,
)
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import make_symbolic_scalar, make_symbolic_value
from foldcheck.semantics.trace import Condition, ConditionKind
from foldcheck.semantics.values import (
    Index,
    Scalar,
    Tensor,
    get_value_key,
    list_refinement_predicates,
    make_scalar_predicate,
    select_scalar,
    skolemize,
)
from foldcheck.syntax.ir.attributes import Type, get_element_type, get_type_encoding, join_with_commas
from foldcheck.syntax.ir.operation import Operation

_MAX_READ_COUNT, _MAX_INSTANCE_COUNT = 32, 256
_MAX_SHOWN_READ_COUNT = 16
_EARLY_CHECK_POSITION_COUNT = 1024

# Returns the element that replaces poison, from the tensor's index, the position and the element type.
_PoisonChoice = Callable[[int, Index, Type], Scalar]


def _make_constant_choice(number: Term) -> _PoisonChoice:
    return lambda _, position, type: Scalar.from_bits(encode_number(number, type), type)


class Claim(NamedTuple):
    """A property of `tensors` at `op`. `build_clauses` takes a subject for each tensor. `title` is for messages."""

    op: Operation
    title: str
    tensors: Sequence[tuple[Tensor, Type]]
    build_clauses: Callable[[list[Subject]], Iterable[Clause]]
    key: Hashable = None  # equal for claims of the same property on the same values
    may_not_apply: bool = False  # the op is in a region, which may never run

    def _make_opaque_condition(self, clauses: Sequence[Clause]) -> Term | None:
        """Return a boolean symbol for the whole claim if `clauses` do not decide it, and otherwise None."""
        is_undecided = (
            self.may_not_apply or self.may_be_poison or any(predicate is None for _, predicate in clauses)
        )
        return (
            Symbol(self.key, BOOL, abstracted_source=UNDECIDED_CLAIM)()
            if is_undecided and self.key is not None
            else None
        )

    @property
    def may_be_poison(self) -> bool:
        return any(
            tensor[tensor.shape.make_symbolic_index()].is_unspecified is not FALSE for tensor, _ in self.tensors
        )

    def make_subjects(self, choice: _PoisonChoice | None = None) -> list[Subject]:
        """Return a subject for each tensor, in which `choice` replaces the poison and uninitialized elements."""
        key = object()

        def get_element(tensor_index: int, position: Index) -> Scalar:
            tensor, type = self.tensors[tensor_index]
            is_unspecified = tensor[position].is_unspecified
            if is_unspecified is FALSE:
                return tensor[position]
            chosen = (
                choice(tensor_index, position, type)
                if choice
                else make_symbolic_scalar(
                    (key, tensor_index), type, Abstraction("the choice of poison elements"), position
                )
            )
            return Scalar(
                select_scalar(
                    is_unspecified, lambda: Scalar(chosen.value), lambda: Scalar(tensor[position].value)
                ).value
            )

        return [
            Subject(Tensor(tensor.shape, partial(get_element, n)), type)
            for n, (tensor, type) in enumerate(self.tensors)
        ]

    def build_witness_clauses(self) -> list[list[Clause]]:
        """Return the clauses under each candidate choice for the poison elements."""
        return [
            list(self.build_clauses(self.make_subjects(_make_constant_choice(n))))
            for n in ((ZERO, ONE) if self.may_be_poison else (ZERO,))
        ]

    def add_assumptions(self, state: State, is_concrete: bool) -> None:
        """Add the claim to the preconditions of `state`."""
        if is_concrete:
            options = self.build_witness_clauses()
            clauses = next((option for option in options if all(map(_is_true_at_origin, option))), options[0])
        else:
            clauses = list(self.build_clauses(self.make_subjects()))
            if (opaque_condition := self._make_opaque_condition(clauses)) is not None:
                state.add_precondition(self.op, opaque_condition, f"{self.title} holds")
            if self.may_not_apply:
                return
        for clause_index, (text, predicate) in enumerate(clauses):
            name = f"{self.title} holds: {text}"
            if predicate and predicate.shape:
                if is_concrete and _has_early_violation(predicate):
                    state.add_precondition(self.op, FALSE, name)
                state.add_condition(
                    Condition(
                        name, self.op, predicate, ConditionKind.PRECONDITION, [_ClauseTriggers(self, clause_index)]
                    )
                )
            elif predicate:
                state.add_precondition(self.op, predicate.instantiate_at(Index()), name)
                state.shape_constraints.add_divisibility_constraints(predicate.instantiate_at(Index()))

    def make_obligation(
        self, kind: Kind, is_concrete: bool, get_alternatives: Callable[[], list[list[Tensor]]] = list
    ) -> Obligation:
        """Return the obligation that the claim holds.

        `get_alternatives` returns further options, for when the clauses cannot be proved one by one.
        """
        if is_concrete:
            clauses = [] if self.may_not_apply else list(self.build_clauses(self.make_subjects()))
            return Obligation(
                kind,
                [[predicate for _, predicate in clauses if predicate]],
                partial(self._format_violation, clauses),
            )
        undecided = make_scalar_predicate(Symbol("opaque", BOOL, abstracted_source=UNDECIDED_CLAIM)())
        witness_clauses = self.build_witness_clauses()
        options = [[predicate or undecided for _, predicate in clauses] for clauses in witness_clauses]
        symbols = (term.data for term in list_subterms([skolemize(options[0])]) if term.op == "symbol")
        if len(options) > 1 or any(symbol.abstracted_source == UNDECIDED_CLAIM for symbol in symbols):
            options += get_alternatives()
        if (opaque_condition := self._make_opaque_condition(witness_clauses[0])) is not None:
            options.append([make_scalar_predicate(opaque_condition)])
        return Obligation(kind, options, lambda *_: self.title)

    def _format_violation(self, clauses: list[Clause], failed: Tensor | None, position: Index) -> str:
        clause_index = next(n for n, clause in enumerate(clauses) if clause.predicate is failed)
        # Fresh subjects show which elements this one instance reads.
        subjects = self.make_subjects()
        predicate = list(self.build_clauses(subjects))[clause_index].predicate
        assert predicate
        predicate.instantiate_at(position)
        reads = [
            f"{value_formatting.format_position(i)} = {value_formatting.format_scalar(tensor[i], type)}"
            for subject, (tensor, type) in zip(subjects, self.tensors, strict=True)
            for i in subject.tensor.reads
            if i and tensor.shape.contains(i) is TRUE
        ]
        elements = (
            f"; it reads {join_with_commas(reads)}" if position and 0 < len(reads) <= _MAX_SHOWN_READ_COUNT else ""
        )
        shapes = join_with_commas(
            value_formatting.format_shape(tensor) for tensor, _ in self.tensors if tensor.shape
        )
        location = f"{value_formatting.format_op_location(self.op)} in `after`" + (
            f", for shape {shapes}" if shapes else ""
        )
        return f"{self.title} is false at {location}. The violated clause: {clauses[clause_index].text}{elements}"


def _is_true_at_origin(clause: Clause) -> bool:
    return (
        not clause.predicate or clause.predicate.instantiate_at(Index([ZERO] * len(clause.predicate.shape))) is TRUE
    )


def _has_early_violation(predicate: Tensor) -> bool:
    """Return True if `predicate` has too many positions to enumerate, and is false at one of the first."""
    if (
        predicate.shape.numbers is None
        or predicate.shape.enumerate_positions(_EARLY_CHECK_POSITION_COUNT) is not None
    ):
        return False
    positions = (
        Index(delinearize_offset(make_int(offset), predicate.shape))
        for offset in range(_EARLY_CHECK_POSITION_COUNT)
    )
    return any(predicate.instantiate_at(position) is FALSE for position in positions)


class _ClauseTriggers:
    """Finds the instances of a clause that mention the elements that were read."""

    def __init__(self, claim: Claim, clause_index: int) -> None:
        self._claim, self._clause_index = claim, clause_index

    @cached_property
    def _symbolic_instance(self) -> tuple[Index, list[tuple[Tensor, Index]]]:
        """The variables and reads of a symbolic instance. It runs on placeholders, so no read is recorded."""

        def make_placeholder(tensor: Tensor, type: Type) -> Subject:
            return Subject(Tensor(tensor.shape, partial(make_symbolic_scalar, "placeholder", type, None)), type)

        subjects = [make_placeholder(*pair) for pair in self._claim.tensors]
        predicate = list(self._claim.build_clauses(subjects))[self._clause_index].predicate
        assert predicate
        variables = predicate.shape.make_symbolic_index("trigger")
        predicate.instantiate_at(variables)
        pairs = zip(self._claim.tensors, subjects, strict=True)
        return variables, [(tensor, read) for (tensor, _), subject in pairs for read in subject.tensor.reads]

    @property
    def reads(self) -> list[Index]:
        variables, patterns = self._symbolic_instance
        unsolved, groups = {variable for variable in variables if variable.value is None}, []
        for tensor, pattern in patterns:
            solvers = {
                variable: (dim, solve)
                for dim, term in enumerate(pattern)
                for variable, solve in _invert_term(term, unsolved)
            }
            if solvers:
                unsolved -= solvers.keys()
                reads = tensor.reads
                reads = (
                    reads
                    if len(reads) <= 2 * _MAX_READ_COUNT
                    else reads[:_MAX_READ_COUNT] + reads[-_MAX_READ_COUNT:]
                )
                groups.append(
                    [{variable: solve(read[dim]) for variable, (dim, solve) in solvers.items()} for read in reads]
                )
        choices = itertools.islice(itertools.product(*groups), _MAX_INSTANCE_COUNT)
        merged = ({variable: term for part in choice for variable, term in part.items()} for choice in choices)
        return [Index(values.get(variable, variable) for variable in variables) for values in merged]


def _invert_term(term: Term, variables: set[Term]) -> Iterator[tuple[Term, Callable[[Term], Term]]]:
    """If `term` has exactly one of `variables`, yield it with a function that guesses it from the term's value."""
    free_variables = variables.intersection(list_subterms([term]))
    if len(free_variables) == 1:
        (variable,) = free_variables
        scale = next((coefficient for coefficient, monomial in get_summands(term) if monomial is variable), 0)
        rest = term - variable * scale
        is_linear = scale and variable not in list_subterms([rest])
        yield (
            variable,
            (lambda value: make_floor_div(value - rest, make_int(scale))) if is_linear else (lambda value: value),
        )


def has_element_claim(type: Type, declarations: Declarations) -> bool:
    """Return True if the claim of the encoding of `type` reads the tensor's elements."""
    encoding = get_type_encoding(type)
    semantics = declarations.find_encoding(encoding) if encoding else None
    if semantics is None:
        return False
    tensor = make_symbolic_value("sample", type)
    assert isinstance(tensor, Tensor)
    skolemize(predicate for _, predicate in semantics.claim(Subject(tensor, get_element_type(type))) if predicate)
    return bool(tensor.reads)


def _make_encoding_claim(occurrence: TensorOccurrence, declarations: Declarations) -> Claim | None:
    """Return the claim of the encoding of `occurrence`, or None if the encoding is undeclared."""
    semantics = declarations.find_encoding(occurrence.type.encoding) if occurrence.type.encoding else None
    if semantics is None:
        return None
    title = f"the claim of {occurrence.type.encoding}"
    return Claim(
        occurrence.op,
        title,
        [(occurrence.tensor, occurrence.type.element)],
        lambda subjects: semantics.claim(subjects[0]),
    )


def _collect_distinct_definitions(
    states: Sequence[State], get_key: Callable[[Tensor], Hashable] = get_value_key
) -> dict[Hashable, TensorOccurrence]:
    """Return the first definition of each encoded tensor, by encoding, element type and `get_key(tensor)`."""
    occurrences: dict[Hashable, TensorOccurrence] = {}
    for occurrence in find_encoded_definitions(states):
        occurrences.setdefault(
            (occurrence.type.encoding, occurrence.type.element, get_key(occurrence.tensor)), occurrence
        )
    return occurrences


def assume_encodings(before: State, declarations: Declarations, is_concrete: bool) -> None:
    # Concrete tensors that differ may read the same at a symbolic position.
    for occurrence in _collect_distinct_definitions([before], id if is_concrete else get_value_key).values():
        if claim := _make_encoding_claim(occurrence, declarations):
            claim.add_assumptions(before, is_concrete)


def generate_encoding_obligations(
    before: Sequence[State], after: State, declarations: Declarations, is_concrete: bool
) -> Iterator[Obligation]:
    """Yield an obligation for each encoding of `after` that is not trivially assumed.

    Any claim, declared or not, holds for a tensor that has the encoding in `before`, with any elements made poison.
    """
    assumed, occurrences_by_encoding = _collect_distinct_definitions(before), defaultdict(list)
    for old in assumed.values():
        occurrences_by_encoding[old.type.encoding].append(old)

    def list_refinement_options(new: TensorOccurrence) -> list[list[Tensor]]:
        return [
            list_refinement_predicates(new.tensor, old.tensor)
            for old in occurrences_by_encoding[new.type.encoding]
            if can_be_equal(old.type, new.type)
        ]

    def get_simplified_key(occurrence: TensorOccurrence) -> Hashable:
        """Return the key of `occurrence`, simplified by the size equalities of `before`."""
        simplify = before[-1].shape_constraints.simplify
        shape = Index(map(simplify, occurrence.tensor.shape))
        element = map(simplify, occurrence.tensor[shape.make_symbolic_index()])
        return occurrence.type.encoding, occurrence.type.element, shape, *element

    yield from [] if is_concrete else _generate_legality_obligations(before, after, declarations)
    new_occurrences = [
        occurrence for key, occurrence in _collect_distinct_definitions([after]).items() if key not in assumed
    ]
    if new_occurrences and before[-1].shape_constraints.bindings:
        old_keys = set(map(get_simplified_key, assumed.values()))
        new_occurrences = [new for new in new_occurrences if get_simplified_key(new) not in old_keys]
    for new in new_occurrences:
        if claim := _make_encoding_claim(new, declarations):
            yield claim.make_obligation(Kind.ENCODING_FALSE, is_concrete, partial(list_refinement_options, new))
        else:
            yield Obligation(
                Kind.ENCODING_FALSE, list_refinement_options(new), partial(_format_unjustified_encoding, new)
            )


def _generate_legality_obligations(
    before: Sequence[State], after: State, declarations: Declarations
) -> Iterator[Obligation]:
    """Yield an unprovable obligation for each type that is new in `after` and that `verifyEncoding` may reject."""
    for type in {new.type for new in find_encoded_definitions([after])} - {
        old.type for old in find_encoded_definitions(before)
    }:
        semantics = declarations.find_encoding(type.encoding) if type.encoding else None
        if semantics and (rule := semantics.find_undecided_rule(type)):
            is_legal = Symbol(
                "legal",
                BOOL,
                abstracted_source=Abstraction(f"the encoding verifier's condition {rule}, which cannot be decided"),
            )()
            yield Obligation(Kind.ENCODING_FALSE, [[make_scalar_predicate(is_legal)]], lambda *_: "")


def _format_unjustified_encoding(new: TensorOccurrence, *_: object) -> str:
    return (
        f"nothing justifies the encoding {new.type.encoding} on the "
        f"result of {value_formatting.format_op_location(new.op)}, "
        f"of shape {value_formatting.format_shape(new.tensor)}: "
        "no equal tensor has it in `before`, and no declaration matches it. "
        f"To declare it, write `encoding {new.type.encoding} {{ claim ... }}` in a .fold file, and --load that"
    )
