"""Checks a long function between cut points, and then on default inputs, before it is compared as a whole."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from foldcheck.checks.refinement import counterexample_search, cut_points, inputs
from foldcheck.checks.refinement.counterexample_validation import ConcreteEvaluation
from foldcheck.checks.refinement.fastmath_choices import list_fastmath_choices
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.solver_portfolio import (
    SHORT_TIMEOUT_SECONDS,
    SolverQuery,
    get_sufficient_goal,
    prove_by_subgoals,
    prove_goal,
)
from foldcheck.checks.refinement.uninitialized_flow import (
    TAINT,
    has_taint_symbol,
    hide_computed_elements,
    is_tainted,
)
from foldcheck.checks.refinement.vacuity import make_vacuous_result
from foldcheck.checks.refinement.vc_generator import FunctionPair, VcGenerator
from foldcheck.checks.results import Result, Verdict
from foldcheck.encodings.memoized_indexing_maps import CACHED_MAPS
from foldcheck.semantics.function_attributes import has_value_constraints
from foldcheck.semantics.interpreter import run_function
from foldcheck.semantics.loops import recurrences
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.context import DeadlineExceededError, get_remaining_seconds, term_scope
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    TRUE,
    ZERO,
    Symbol,
    Term,
    list_subterms,
    make_and,
    substitute_symbols,
)
from foldcheck.semantics.smt.z3_solver import Model
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.values import Index, RuntimeValue, skolemize
from foldcheck.semantics.verifier import is_return, list_with_callees
from foldcheck.syntax.ir.attributes import FloatType, get_type_encoding
from foldcheck.syntax.ir.op_names import FUNCTION_OP, RETURN_OP
from foldcheck.syntax.ir.operation import Operation

_DEFAULT_SIZE = 2


def check_compositionally(pair: FunctionPair, timeout: float) -> tuple[Result | None, str]:
    """Return the verdict or None, and a description of the first value that differs or an empty string."""
    difference = ""
    with suppress(DeadlineExceededError, UnsupportedError), term_scope(timeout * 0.9, pair.index_width):
        if _can_use_cut_points(pair):
            difference, notes = cut_points.match_cut_points(pair._replace(uninitialized_poison=TRUE), _prove_cone)
            if difference:
                return _refute_on_default_input(pair), difference
            generator, depends_on_uninitialized = _run_before(pair)
            if not depends_on_uninitialized:
                return _apply_vacuity_check(generator, Result(Verdict.PROVED, notes=tuple(notes))), ""
    return None, difference


def _collect_ops(pair: FunctionPair) -> list[Operation]:
    return [
        op
        for side in (pair.before, pair.after)
        for function in list_with_callees(side)
        for op in function.op.walk()
    ]


def _can_use_cut_points(pair: FunctionPair) -> bool:
    """Return True if cones can be checked separately.

    The obligation for an encoding, for `nofold` or for a contract may lie in another cone.
    """
    if not all(
        len(side.body) == 1 and is_return(side.body[0].operations[-1], side) for side in (pair.before, pair.after)
    ):
        return False
    ops = _collect_ops(pair)
    types = {value.type for op in ops for value in op.operands + op.results}
    names = {name for op in ops for name in op.attributes} - {CACHED_MAPS}
    if any(map(has_value_constraints, (pair.before.op, pair.after.op))):
        return False
    return not any(map(get_type_encoding, types)) and not any(
        name == "nofold" or pair.declarations.get_contracts(name) for name in names
    )


def _prove_cone(
    pair: FunctionPair, make_arguments: Callable[[], list[RuntimeValue]], resolves_choices: bool
) -> list[str] | None:
    """Return the notes if the cones in `pair` are proved, and otherwise None."""
    with suppress(DeadlineExceededError, UnsupportedError), term_scope(get_remaining_seconds() / 3):
        for choices in filter(None, list_fastmath_choices(pair)) if resolves_choices else [None]:
            generator = VcGenerator.from_functions(pair._replace(fastmath=choices), make_arguments())
            if not generator.mismatch and all(
                _prove_obligation(generator, obligation) for obligation in generator.obligations
            ):
                findings = list(generator.check_attributes())
                if all(finding.verdict is Verdict.PROVED for finding in findings):
                    return [note for finding in findings for note in finding.notes]
    return None


def _prove_obligation(generator: VcGenerator, obligation: Obligation) -> bool:
    """Return True if `obligation` is proved. Many cones pair wrong values, so likely false goals are skipped."""
    assumptions = generator.assumptions
    goal = make_and(assumptions.get_unproved_conjuncts(obligation.goal))
    if goal is TRUE or prove_goal(assumptions, goal, obligation.positions, quickly=True):
        return True
    if _is_likely_false(goal, obligation.positions):
        return False
    query = SolverQuery(assumptions, ~goal, obligation.positions)
    timeouts = (
        (SHORT_TIMEOUT_SECONDS,)
        if recurrences.LOOP_RESULT_ABSTRACTION in counterexample_search.find_abstractions([goal])
        else (SHORT_TIMEOUT_SECONDS, 2.0)
    )
    return prove_by_subgoals(
        assumptions, get_sufficient_goal(assumptions, obligation, goal), obligation.positions
    ) or (not any(candidate.is_exact for candidate in query.generate_candidates(timeouts)) and query.is_unsat)


def _is_likely_false(goal: Term, positions: Sequence[Index]) -> bool:
    """Return True if `goal` fails for random floats in the first element. Integers may have assumptions."""

    def sample_symbol(symbol: Symbol, *indices: Term) -> Term:
        number = random.Random(f"{order[symbol]} {[term.id for term in indices]}").uniform(1, 2)
        if isinstance(symbol.sort, FloatType):
            return floats.make_float(number, symbol.sort)
        if symbol in float_types:
            return floats.make_to_bits(floats.make_float(number, float_types[symbol]))
        return FALSE if symbol.sort is BOOL else ZERO if symbol in index_symbols else symbol(*indices)

    terms = list_subterms([goal])
    order = {term.data: n for n, term in enumerate(terms) if term.op == "symbol"}
    float_types = {
        term.args[0].data: term.data for term in terms if term.op == "float" and term.args[0].op == "symbol"
    }
    index_symbols = {i.data for position in positions for i in position}
    (residual,) = substitute_symbols([goal], {symbol: partial(sample_symbol, symbol) for symbol in order})
    compares_floats = [any(term.op == "float_test" for term in list_subterms([side])) for side in (goal, residual)]
    return residual is not TRUE and compares_floats == [True, False]


def _run_before(pair: FunctionPair) -> tuple[VcGenerator, bool]:
    """Return a run of `before` without its computed elements, and whether uninitialized ones may matter in it."""
    generator = VcGenerator(pair._replace(uninitialized_poison=TAINT()))
    before = generator.before
    before.config = before.config._replace(
        result_filter=partial(hide_computed_elements, before.config.uninitialized)
    )
    results = run_function(before, pair.before, pair.make_arguments())
    generator.create_after_state()
    if not before.config.uninitialized.is_used:
        return generator, False
    calls = generator.matcher.calls
    inputs_of_calls = (
        call.environment[value] for call in calls for value in call.op.operands + call.op.collect_captures()
    )
    conditions = (skolemize([condition.predicate]) for condition in before.trace.conditions)
    return generator, has_taint_symbol(conditions) or any(map(is_tainted, (*results, *inputs_of_calls)))


def _apply_vacuity_check(generator: VcGenerator, result: Result) -> Result:
    """Return a vacuous result if a quick query shows that the assumptions are unsatisfiable, or else `result`."""
    with suppress(DeadlineExceededError):
        assumptions = generator.get_initial_assumptions()
        if not assumptions.has_trivial_model() and prove_goal(assumptions, FALSE, quickly=True):
            return make_vacuous_result(generator)
    return result


def _refute_on_default_input(pair: FunctionPair) -> Result | None:
    """Return a refutation on a default input, or None.

    The preconditions of an uninterpreted op might exclude that input, so there must be no such op.
    """
    if not all(op.name in OP_DEFINITIONS or op.name in (FUNCTION_OP, RETURN_OP) for op in _collect_ops(pair)):
        return None
    model: Model = {}

    def assign_default(symbol: Symbol, indices: Sequence[Term], _: object) -> Term:
        if not indices and (inputs.is_size(symbol) or inputs.is_integer(symbol)):
            model[symbol] = {
                (): min(_DEFAULT_SIZE if inputs.is_size(symbol) else 1 + len(model) % 2, symbol.upper_bound)
            }
        return symbol(*indices)

    inputs.make_function_arguments(pair.before, assign_default)
    with suppress(DeadlineExceededError, UnsupportedError), term_scope(get_remaining_seconds() / 3):
        for fill in (inputs.Fill("counting"), inputs.Fill("spread", 1)):
            evaluation = ConcreteEvaluation(pair, model, fill)
            if evaluation.has_uninterpreted_ops or not evaluation.is_defined:
                break
            if refutation := evaluation.find_refutation([]):
                return refutation
    return None
