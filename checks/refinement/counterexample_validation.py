"""Runs both functions on concrete inputs. A counterexample is reported only if it reproduces here."""

import itertools
import random
from collections.abc import Callable, Iterable, Sequence

from foldcheck.checks.refinement import inputs
from foldcheck.checks.refinement.inputs import Fill
from foldcheck.checks.refinement.vc_generator import FunctionPair, VcGenerator
from foldcheck.checks.results import Counterexample, Result, Verdict
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, TRUE, Term, TermRewriter, list_subterms, make_int
from foldcheck.semantics.smt.z3_solver import Model, SolverStatus, solve_assertions
from foldcheck.semantics.trace import Condition, ConditionKind
from foldcheck.semantics.uninitialized import AFTER_NAMESPACE, is_in_namespace, is_uninitialized_read
from foldcheck.semantics.values import Index, Tensor, skolemize

_UNINITIALIZED_SAMPLE_COUNT, _QUERY_TIMEOUT_SECONDS = 4, 0.1
_MAX_ENUMERATED_POSITION_COUNT = 4096
_MAX_SCAN_ITERATION_COUNT = 256  # loop iterations after which the scan stops
_MAX_SCANNED_POSITION_COUNT = 64  # up to this size, the first violation is reported, not the solver's


class ConcreteEvaluation:
    """Both functions on one input. What depends on an uninterpreted op does not fold, so it refutes nothing."""

    def __init__(self, pair: FunctionPair, model: Model, fill: Fill) -> None:
        self._inputs = (pair.before, model, fill)
        arguments = pair.make_arguments(inputs.make_concrete_interpretation(model, fill))
        self._generator = VcGenerator.from_functions(pair._replace(fastmath=None), arguments, is_concrete=True)

    @property
    def is_defined(self) -> bool:
        """Whether `before` has no undefined behavior on this input."""
        return all(map(_is_satisfied, self._generator.before.trace.conditions))

    @property
    def iteration_count(self) -> int:
        """The number of loop iterations that both sides have run so far."""
        return (
            self._generator.before.config.unroll_config.iteration_count
            + self._generator.after.config.unroll_config.iteration_count
        )

    @property
    def has_uninterpreted_ops(self) -> bool:
        return self._generator.matcher.has_calls

    def find_refutation(self, suspect_positions: Sequence[Index]) -> Result | None:
        """Return a refutation for the first obligation that fails, or None.

        Small tensors and `suspect_positions` are checked before the other positions.
        """
        for is_thorough, (kind, options, explain, _) in itertools.product(
            (False, True), self._generator.obligations
        ):
            failures = [
                _find_violation(option, suspect_positions, is_thorough, lambda: self.iteration_count)
                for option in options
            ]
            if None not in failures:
                predicate, position = next(filter(None, failures), (None, Index()))
                example = Counterexample(
                    inputs.describe_arguments(*self._inputs), (), self._inputs[2], position.numbers or ()
                )
                return Result(Verdict.REFUTED, explain(predicate, position), kind, counterexample=example)
        return None


def _is_satisfied(condition: Condition) -> bool:
    predicate = condition.predicate
    if condition.kind is ConditionKind.UNINTERPRETED_PRECONDITION:
        return True
    if not predicate.shape and condition.kind is not ConditionKind.PRECONDITION:
        return predicate.instantiate_at(Index()) is not FALSE
    positions = predicate.shape.enumerate_positions(_MAX_ENUMERATED_POSITION_COUNT)
    if positions is None:
        return solve_assertions([~skolemize([predicate])], SmtEncoding.MIXED, 0.5) is SolverStatus.UNSAT
    return all(predicate.instantiate_at(position) is TRUE for position in positions)


def _find_violation(
    predicates: Iterable[Tensor],
    suspect_positions: Sequence[Index],
    is_thorough: bool,
    get_iteration_count: Callable[[], int],
) -> tuple[Tensor, Index] | None:
    """Return the first of `predicates` that is violated and the position of the violation, or None."""
    for predicate in predicates:
        likely = [suspect for suspect in suspect_positions if len(suspect) == len(predicate.shape)]
        small = predicate.shape.enumerate_positions(_MAX_SCANNED_POSITION_COUNT)
        large = predicate.shape.enumerate_positions(_MAX_ENUMERATED_POSITION_COUNT) if is_thorough else None
        for positions in (small or (), likely, large or ()):
            # If an instance does not fold to a constant, this tensor depends on an uninterpreted op.
            limit = get_iteration_count() + _MAX_SCAN_ITERATION_COUNT
            within_budget = itertools.takewhile(
                lambda _, limit=limit: get_iteration_count() < limit,  # type: ignore[misc]
                positions,
            )
            first = next(
                (position for position in within_budget if predicate.instantiate_at(position) is not TRUE), None
            )
            if first is not None and is_violated(predicate.instantiate_at(first)):
                return predicate, first
    return None


def is_violated(condition: Term) -> bool:
    """Return True if some uninitialized contents of `after` make `condition` false, for all those of `before`."""
    reads = [term for term in list_subterms([condition]) if term.op == "symbol"]
    if not reads or not all(map(is_uninitialized_read, reads)):
        return condition is FALSE
    new_reads = [read for read in reads if is_in_namespace(read.data, AFTER_NAMESPACE)]
    for seed in range(_UNINITIALIZED_SAMPLE_COUNT if new_reads else 1):
        rng = random.Random(seed)
        contents = {
            read: make_int((0, -1)[seed] if seed < 2 else rng.randint(read.lower_bound, read.upper_bound))
            for read in new_reads
        }
        residual = TermRewriter(contents)(condition)
        if residual is FALSE:
            return True
    has_only_integers = all(part.sort in (INT, BOOL) for part in list_subterms([residual]))
    return (
        has_only_integers
        and solve_assertions([residual], SmtEncoding.MIXED, _QUERY_TIMEOUT_SECONDS) is SolverStatus.UNSAT
    )
