"""Turns the solver's candidate queries into the smallest input that reproduces a miscompilation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from foldcheck.checks.refinement import inputs
from foldcheck.checks.refinement.assumptions import Assumptions, Premises
from foldcheck.checks.refinement.counterexample_validation import ConcreteEvaluation
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.solver_portfolio import SHORT_TIMEOUT_SECONDS, CandidateQuery, SolverQuery
from foldcheck.checks.refinement.vc_generator import VcGenerator
from foldcheck.checks.results import Result
from foldcheck.semantics.loops import recurrences
from foldcheck.semantics.smt.context import DeadlineExceededError, get_remaining_seconds, term_scope
from foldcheck.semantics.smt.terms import (
    FALSE,
    TRUE,
    Abstraction,
    Symbol,
    Term,
    list_subterms,
    make_and,
    make_constant_function,
    make_or,
    make_sum,
    substitute_symbols,
)
from foldcheck.semantics.smt.z3_solver import (
    Model,
    SolveFunction,
    SolverStatus,
    open_incremental_solver,
    solve_assertions,
)
from foldcheck.semantics.trace import IterationLimitError
from foldcheck.semantics.values import Index, Scalar, Tensor, skolemize

NEEDS_ZERO_SIZE, NEEDS_NON_POSITIVE_STRIDE, NEEDS_POISON = (
    "a size of zero",
    "a stride that is zero or negative",
    "a poison argument",
)

_SMALL_VALUE_BOUND = 6
_MAX_MINIMIZED_POISON_READS = 8
_GUESS_COUNT, _EARLY_GUESS_COUNT = 60, 6
_LARGER_SIZES = (2, 3, 7, 19)
_MAX_ITERATION_COUNT = 1500  # loop iterations, summed over the guesses near one model
_MAX_EXPANDED_POSITION_COUNT = 1024


def find_counterexample(generator: VcGenerator, obligation: Obligation, candidate: CandidateQuery) -> Result | None:
    """Return a refutation derived from `candidate`, for `obligation` or any other, or None."""
    preconditions = skolemize(condition.predicate for condition in generator.assumptions.unspecified_preconditions)
    candidate = candidate._replace(
        assertions=[*candidate.assertions, generator.assumptions.simplify_term(preconditions)]
    )
    reads = [
        term for term in list_subterms(candidate.assertions) if term.op == "symbol" and inputs.is_poison(term.data)
    ]
    assertions = substitute_symbols(
        candidate.assertions, {read.data: make_constant_function(FALSE) for read in reads}
    )
    refutation = _find_refutation(generator, obligation, candidate._replace(assertions=assertions))
    if refutation or not reads:
        return refutation
    candidate = candidate._replace(assertions=[*candidate.assertions, make_or(reads)])
    refutation = _find_refutation(generator, obligation, candidate, reads)
    if (
        not refutation
        or not (example := refutation.counterexample)
        or not any(argument.poison for argument in example.arguments)
    ):
        return refutation
    return refutation._replace(counterexample=example._replace(needs=(*example.needs, NEEDS_POISON)))


def _find_refutation(
    generator: VcGenerator, obligation: Obligation, candidate: CandidateQuery, poison_reads: Sequence[Term] = ()
) -> Result | None:
    """Return a refutation near a model of `candidate` in which few of `poison_reads` are true, or None."""
    if FALSE in candidate.assertions:
        return None
    soft_constraints = _build_soft_constraints(generator)
    positive_sizes, positive_strides = soft_constraints.values()
    minimizer = _ModelMinimizer(candidate, poison_reads)
    # If the goal depends on uninterpreted ops, most models are spurious.
    may_be_spurious = has_uninterpreted_op(candidate.assertions[0])
    guess_count = (
        0
        if may_be_spurious or (candidate.is_exact and not find_abstractions(candidate.assertions[:1]))
        else _GUESS_COUNT
    )
    has_loops = (
        recurrences.LOOP_RESULT_ABSTRACTION in find_abstractions(candidate.assertions[:1]) and not may_be_spurious
    )
    if candidate.is_early:
        model = None if may_be_spurious else minimizer.find_smallest_model(positive_sizes & positive_strides)
        positions = obligation.positions
        return (
            None if model is None else _validate_model(generator, model, positions, _EARLY_GUESS_COUNT, has_loops)
        )
    for soft_constraint in dict.fromkeys(
        (positive_sizes & positive_strides, positive_sizes, positive_strides, TRUE)
    ):
        model = minimizer.find_smallest_model(soft_constraint)
        if model is None:
            continue
        refutation = _validate_model(generator, model, obligation.positions, guess_count, has_loops)
        # Two loops often agree on their first few iterations.
        for larger in (
            minimizer.generate_larger_models(soft_constraint)
            if has_loops and soft_constraint is positive_sizes & positive_strides
            else ()
        ):
            refutation = refutation or _validate_model(generator, larger, obligation.positions, 0, has_loops)
            if refutation:
                break
        refutation = refutation or (None if may_be_spurious else _refute_with_fixed_sizes(generator, model))
        if refutation and refutation.counterexample:
            needs = [
                name
                for name, term in soft_constraints.items()
                if soft_constraint is not positive_sizes & positive_strides and minimizer.is_unsat_with(term)
            ]
            return refutation._replace(counterexample=refutation.counterexample._replace(needs=tuple(needs)))
        if may_be_spurious:
            break
    return None


def find_abstractions(terms: Sequence[Term]) -> list[Abstraction]:
    """Return the abstractions without fixed semantics that `terms` depend on, outermost first."""
    abstractions = (
        Abstraction("the bits of a computed NaN")
        if term.op == "bits"
        else term.data.abstracted_source
        if term.op == "symbol"
        else None
        for term in reversed(list_subterms(terms))
    )
    return list(dict.fromkeys(filter(None, abstractions)))


def has_uninterpreted_op(term: Term) -> bool:
    return any(abstraction.is_op for abstraction in find_abstractions([term]))


def has_defined_input(generator: VcGenerator, candidate: CandidateQuery) -> bool:
    """Return True if `before` has no undefined behavior on some input near a model of `candidate`."""
    model = _ModelMinimizer(candidate).find_small_model(TRUE, 1)
    with suppress(IterationLimitError):
        return model is not None and any(
            ConcreteEvaluation(generator.pair, *concrete_input).is_defined
            for concrete_input in inputs.generate_candidate_inputs(model)
        )
    return False


def _generate_tensors(generator: VcGenerator) -> Iterator[Tensor]:
    for event in generator.before.trace.entries:
        for _, value in event.results:
            if not isinstance(value, Scalar):
                yield value if isinstance(value, Tensor) else value.elements


def _build_soft_constraints(generator: VcGenerator) -> dict[str, Term]:
    """Return the constraints that typical inputs satisfy, keyed by their `Counterexample.needs` entry."""
    sizes = make_and(size > 0 for tensor in _generate_tensors(generator) for size in tensor.shape)
    strides = make_and(stride > 0 for stride in generator.before.trace.strides)
    simplify = generator.assumptions.simplify_term
    return {NEEDS_ZERO_SIZE: simplify(sizes), NEEDS_NON_POSITIVE_STRIDE: simplify(strides)}


def _validate_model(
    generator: VcGenerator, model: Model, positions: Sequence[Index], guess_count: int = 0, has_loops: bool = False
) -> Result | None:
    """Return the refutation of the first concrete input near `model` that reproduces one, or None."""
    suspect_positions = [
        Index.of(model.get(i.data, {}).get((), 0) if i.value is None else i.lower_bound for i in position)
        for position in positions
    ]
    with suppress(DeadlineExceededError), term_scope(get_remaining_seconds() / 2):
        iteration_count = 0
        for nearby_model, fill in inputs.generate_candidate_inputs(model, guess_count, has_loops):
            if (
                iteration_count > _MAX_ITERATION_COUNT
                and fill.rule != "counting"
                and fill not in inputs.REDUCTION_FILLS
            ):
                continue
            evaluation = ConcreteEvaluation(generator.pair, nearby_model, fill)
            if evaluation.is_defined and (refutation := evaluation.find_refutation(suspect_positions)):
                return refutation
            iteration_count += evaluation.iteration_count
    return None


def _refute_with_fixed_sizes(generator: VcGenerator, model: Model) -> Result | None:
    """Return a refutation with the sizes of `model` as constants, which expands the quantifiers, or None."""
    if not generator.assumptions.quantified_conditions:
        return None
    sizes = list_subterms(size for tensor in _generate_tensors(generator) for size in tensor.shape)
    symbols: set[Symbol] = {term.data for term in sizes if term.op == "symbol" and not term.args}
    pair = generator.pair._replace(assume_no_poison=True)
    fixed_generator = VcGenerator.from_functions(
        pair, pair.make_arguments(inputs.make_partial_interpretation(model, symbols))
    )
    assumptions = Assumptions([Premises.from_state(fixed_generator.before)], _MAX_EXPANDED_POSITION_COUNT)
    positions = [position for obligation in fixed_generator.obligations for position in obligation.positions]
    query = assumptions.simplify_term(~make_and(obligation.goal for obligation in fixed_generator.obligations))
    size_model = {
        symbol: entries for symbol, entries in model.items() if symbol in symbols or inputs.is_size(symbol)
    }
    for candidate in SolverQuery(assumptions, query, positions).generate_candidates((SHORT_TIMEOUT_SECONDS,)):
        contents = _ModelMinimizer(candidate).find_smallest_model(TRUE)
        if contents is not None and (refutation := _validate_model(generator, contents | size_model, positions)):
            return refutation
    return None


class _ModelMinimizer:
    """Finds models of a candidate query, minimizing the sizes first and then the integers."""

    def __init__(self, candidate: CandidateQuery, poison_reads: Sequence[Term] = ()) -> None:
        self._candidate, self._poison_reads = candidate, poison_reads
        self._solve_incrementally: SolveFunction | None = None  # while the solver holds its assertions
        symbols = [term for term in list_subterms(candidate.assertions) if term.op == "symbol"]
        self._sizes = [term for term in symbols if inputs.is_size(term.data)]
        self._integers = [term for term in symbols if inputs.is_integer(term.data)]

    def _solve_query(self, *constraints: Term, timeout: float = SHORT_TIMEOUT_SECONDS) -> Model | SolverStatus:
        timeout = min(timeout, get_remaining_seconds() / 4)
        if self._solve_incrementally:
            return self._solve_incrementally(constraints, timeout)
        return solve_assertions([*self._candidate.assertions, *constraints], self._candidate.encoding, timeout)

    def is_unsat_with(self, condition: Term) -> bool:
        return condition is not TRUE and self._solve_query(condition, timeout=1.0) is SolverStatus.UNSAT

    def find_small_model(self, soft_constraint: Term, *limits: int) -> Model | None:
        """Return a model of `soft_constraint` within the first satisfiable size bound, or None."""
        sizes = [
            make_and(size <= limit for size in self._sizes)
            for limit in (*limits, _SMALL_VALUE_BOUND, 2 * _SMALL_VALUE_BOUND - 1)
        ]
        bounds = [*(bound & self._make_integer_bound(_SMALL_VALUE_BOUND) for bound in sizes), sizes[-1]]
        for bound in dict.fromkeys([*bounds, *([TRUE] if self._candidate.has_model else [])]):
            model = self._solve_query(
                soft_constraint, bound, timeout=2.0 if self._candidate.has_model else SHORT_TIMEOUT_SECONDS
            )
            if not isinstance(model, SolverStatus):
                return model
        return None

    def generate_larger_models(self, soft_constraint: Term) -> Iterator[Model]:
        """Yield models with increasing sizes."""
        for min_size in _LARGER_SIZES if self._sizes else ():
            model = self._solve_query(
                soft_constraint,
                make_and(size.between(min_size, 2 * min_size - 1) for size in self._sizes),
                self._make_integer_bound(2 * min_size),
            )
            if not isinstance(model, SolverStatus):
                yield model

    def _make_integer_bound(self, bound: int) -> Term:
        return make_and(integer.between(-bound, bound) for integer in self._integers)

    def find_smallest_model(self, soft_constraint: Term) -> Model | None:
        """Return a minimized model that satisfies `soft_constraint`, or None."""
        with open_incremental_solver(
            self._candidate.assertions, self._candidate.encoding
        ) as self._solve_incrementally:
            try:
                return self._minimize_model(soft_constraint)
            finally:
                self._solve_incrementally = None

    def _minimize_model(self, soft_constraint: Term) -> Model | None:
        model = self.find_small_model(soft_constraint)
        if model is None:
            return None

        for read in self._poison_reads[:_MAX_MINIMIZED_POISON_READS]:
            if (other := self.find_small_model(soft_constraint & ~read)) is not None:
                model, soft_constraint = other, soft_constraint & ~read

        def get_magnitudes(model: Model, terms: list[Term]) -> list[int]:
            return [
                abs(value) for symbol in {term.data for term in terms} for value in model.get(symbol, {}).values()
            ]

        size_sum = make_sum(self._sizes)
        model, bound = self._minimize_measure(
            model, soft_constraint, size_sum.__le__, lambda current: sum(get_magnitudes(current, self._sizes))
        )
        return self._minimize_measure(
            model,
            soft_constraint & bound,
            self._make_integer_bound,
            lambda current: max(get_magnitudes(current, self._integers), default=0),
        )[0]

    def _minimize_measure(
        self, model: Model, constraint: Term, make_bound: Callable[[int], Term], measure: Callable[[Model], int]
    ) -> tuple[Model, Term]:
        """Return the model that minimizes `measure`, and the constraint that bounds `measure` by that minimum."""
        low, high, initial_model = 0, measure(model), model
        while low < high:
            # Z3 tends to return boundary values, and answers unsat faster than sat.
            probe = high - 1 if model is initial_model else min((low + high) // 2, max(4 * low + 3, low * low))
            smaller = self._solve_query(constraint, make_bound(probe))
            if smaller is SolverStatus.UNKNOWN:
                break
            if isinstance(smaller, SolverStatus):
                low = probe + 1
            else:
                model, high = smaller, min(measure(smaller), probe)
        return model, make_bound(max(high, measure(model)))
