"""Solves one query in several SMT encodings, with a longer timeout in each round."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from foldcheck.checks.refinement.assumptions import Assumptions, select_connected_assertions
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.semantics.loops import recurrences
from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.semantics.smt.smtlib import SmtEncoding, SmtScript
from foldcheck.semantics.smt.terms import FALSE, INT, TRUE, Term, get_conjuncts, list_subterms, make_and
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions, solve_script
from foldcheck.semantics.values import Index
from foldcheck.syntax.ir.attributes import FloatType

SHORT_TIMEOUT_SECONDS = 0.2

_MAX_SUBGOAL_COUNT = 100
_FLOAT_MOVE_OPS = ("float", "choose")

# Each encoding, and whether it gets the expensive assumptions.
_STRATEGIES = (
    (SmtEncoding.ABSTRACT, False),
    (SmtEncoding.ABSTRACT, True),
    (SmtEncoding.MIXED, False),
    (SmtEncoding.BITS, False),
    (SmtEncoding.MIXED, True),
)


class CandidateQuery(NamedTuple):
    """Assertions that may be satisfiable. `has_model` is True if the solver found a model."""

    assertions: list[Term]
    encoding: SmtEncoding
    has_model: bool
    is_exact: bool = False  # the encoding is not an abstraction
    is_early: bool = False  # a proof may still follow, so only a few inputs are tried


class SolverQuery:
    """Decides whether `query` is satisfiable on an input where `before` has no undefined behavior."""

    def __init__(self, assumptions: Assumptions, query: Term, positions: Sequence[Index] = ()) -> None:
        self._build_assertions: Callable[[bool], list[Term]] = lambda includes_expensive: (
            assumptions.build_assertions(query, positions, includes_expensive)
        )
        self._query = query
        self.is_unsat = query is FALSE
        self.is_unknown = False

    def generate_candidates(
        self, timeouts: Sequence[float] = (SHORT_TIMEOUT_SECONDS, 2.0, 1e9), strategy_count: int = len(_STRATEGIES)
    ) -> Iterator[CandidateQuery]:
        """Try to prove the query unsatisfiable, and yield candidates for a counterexample between attempts."""
        undecided = list(_STRATEGIES[:strategy_count]) if not self.is_unsat else []
        offered: set[tuple[SmtEncoding, bool]] = set()
        for timeout in timeouts:
            deferred: list[CandidateQuery] = []
            seen: set[str] = set()
            for strategy in list(undecided):
                if strategy not in undecided:
                    continue
                encoding, includes_expensive = strategy
                assertions = self._build_assertions(includes_expensive)
                script = SmtScript(
                    assertions if self._query is TRUE else select_connected_assertions(assertions), encoding
                )
                if script.text in seen:
                    undecided.remove(strategy)
                    continue
                seen.add(script.text)
                attempt_timeout = min(
                    timeout, get_remaining_seconds() / (len(undecided) - undecided.index(strategy))
                )
                answer = SolverStatus.UNSAT if FALSE in assertions else solve_script(script, attempt_timeout)
                if answer is SolverStatus.UNSAT:
                    self.is_unsat = True
                    return
                has_model = answer is not SolverStatus.UNKNOWN
                if has_model:
                    # Another encoding of the same assertions can only help if this one is inexact.
                    undecided = [
                        other
                        for other in undecided
                        if other != strategy and not (script.is_exact and other[1] == includes_expensive)
                    ]
                if has_model and script.is_exact:
                    yield CandidateQuery(assertions, encoding, True, True)
                elif has_model or strategy not in offered:
                    deferred.append(CandidateQuery(assertions, encoding, has_model))
                    if has_model and not offered and any(map(_is_slow_when_exact, script.terms)):
                        yield deferred[-1]._replace(is_early=True)
                offered.add(strategy)
            yield from sorted(deferred, key=lambda candidate: not candidate.has_model)
        self.is_unknown = bool(undecided)


def _is_slow_when_exact(term: Term) -> bool:
    """Return True for IEEE arithmetic and loops, where solving is slower than testing concrete inputs."""
    if term.op == "symbol":
        return bool(term.data.abstracted_source == recurrences.LOOP_RESULT_ABSTRACTION)
    return isinstance(term.sort, FloatType) and term.op not in _FLOAT_MOVE_OPS


def prove_goal(
    assumptions: Assumptions, goal: Term, positions: Sequence[Index] = (), quickly: bool = False
) -> bool | None:
    """Return whether `goal` follows from `assumptions`, or None if the solver returned unknown."""
    query = SolverQuery(assumptions, ~make_and(assumptions.get_unproved_conjuncts(goal)), positions)
    for _ in (
        query.generate_candidates((SHORT_TIMEOUT_SECONDS,), 1)
        if quickly
        else query.generate_candidates((SHORT_TIMEOUT_SECONDS, 2.0))
    ):
        pass
    return query.is_unsat or (None if query.is_unknown else False)


def is_unsat_abstractly(assertions: Sequence[Term]) -> bool:
    """Return True if `assertions` are unsatisfiable in the abstract encoding.

    Only assertions that share symbols with `assertions[0]` are sent. False means sat or timeout.
    """
    return (
        solve_assertions(select_connected_assertions(assertions), SmtEncoding.ABSTRACT, 2 * SHORT_TIMEOUT_SECONDS)
        is SolverStatus.UNSAT
    )


def is_nonlinear(goal: Term) -> bool:
    return any(term.op == "product" for term in list_subterms([goal]))


def get_sufficient_goal(assumptions: Assumptions, obligation: Obligation, goal: Term) -> Term:
    """Return a goal that implies `goal`, which is the unproved part of `obligation`."""
    sufficient = obligation.sufficient_goal
    return (
        goal
        if goal is TRUE or sufficient is obligation.goal
        else make_and(assumptions.get_unproved_conjuncts(sufficient))
    )


def prove_goals_jointly(assumptions: Assumptions, goals: Sequence[tuple[Obligation, Term]]) -> bool:
    """Return True if one short query proves all linear `goals`. It is skipped if it would repeat a single goal."""
    conjunction = make_and(get_sufficient_goal(assumptions, *item) for item in goals)
    if not goals or (len(goals) == 1 and conjunction is goals[0][1]) or is_nonlinear(conjunction):
        return False
    positions = [position for obligation, _ in goals for position in obligation.positions]
    return bool(prove_goal(assumptions, conjunction, positions, quickly=True))


def prove_by_subgoals(assumptions: Assumptions, goal: Term, positions: Sequence[Index]) -> bool:
    """Return True if short queries prove the nonlinear `goal` dim by dim. One query scales badly with rank."""
    subgoals = list(islice(_generate_subgoals(goal, ()), _MAX_SUBGOAL_COUNT + 1)) if is_nonlinear(goal) else []
    if not 0 < len(subgoals) <= _MAX_SUBGOAL_COUNT:
        return False
    background = select_connected_assertions(assumptions.build_assertions(~goal, positions))[1:]
    for subgoal, hypotheses in subgoals:
        if (
            solve_assertions(
                select_connected_assertions([~subgoal, *hypotheses, *background]),
                SmtEncoding.ABSTRACT,
                SHORT_TIMEOUT_SECONDS,
            )
            is not SolverStatus.UNSAT
        ):
            return False
    return True


def _generate_subgoals(goal: Term, hypotheses: tuple[Term, ...]) -> Iterator[tuple[Term, tuple[Term, ...]]]:
    """Yield subgoals, each with its hypotheses, that together imply `goal`."""
    if parts := _split_goal(goal):
        for part in parts:
            yield from _generate_subgoals(part, hypotheses)
        return
    cases = get_conjuncts(~goal)
    for case in reversed(cases) if len(cases) > 1 else ():
        if _split_goal(~case):
            yield from _generate_subgoals(~case, (*hypotheses, *(other for other in cases if other is not case)))
            return
    if goal is not TRUE:
        yield goal, hypotheses


def _split_goal(goal: Term) -> Sequence[Term]:
    """Return the conjuncts of `goal`, or the index equalities if it equates two reads of one tensor, or ()."""
    if goal.op == "and":
        return goal.args
    sides: Sequence[Term] = ()
    if goal.op == "float_test" and goal.data == "same" and all(side.op == "float" for side in goal.args):
        sides = [side.args[0] for side in goal.args]
    elif goal.op == "equals" and goal.data == 0 and goal.args[0].data == (1, -1):
        sides = goal.args[0].args
    if not sides or sides[0].op != "symbol" or sides[0].data != sides[1].data:
        return ()
    pairs = list(zip(sides[0].args, sides[1].args, strict=True))
    return [x.equals(y) for x, y in pairs] if all(x.sort is INT for x, _ in pairs) else ()
