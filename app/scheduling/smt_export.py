"""`--emit-smt` and `--cross-check`: exports a verdict's obligations as SMT-LIB files, and checks it with cvc5."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from foldcheck.checks.refinement.assumptions import MAX_EXPANDED_POSITION_COUNT, Assumptions
from foldcheck.checks.refinement.fastmath_choices import list_fastmath_choices
from foldcheck.checks.refinement.solver_portfolio import SHORT_TIMEOUT_SECONDS, SolverQuery
from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.checks.refinement.vc_generator import FunctionPair, VcGenerator
from foldcheck.checks.results import CrossCheck, Kind, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.scheduling.cache_key import compute_digest
from foldcheck.scheduling.tasks import Check
from foldcheck.semantics import simplification_barriers
from foldcheck.semantics.smt import z3_solver
from foldcheck.semantics.smt.context import DeadlineExceededError, term_scope
from foldcheck.semantics.smt.smtlib import SmtEncoding, SmtScript
from foldcheck.semantics.smt.terms import Term, make_and
from foldcheck.semantics.smt.z3_solver import Model, SolverStatus
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.values import Index
from foldcheck.toolchain.output_files import write_file_atomically
lazy from foldcheck.semantics.smt import cvc5_solver

_PROOF_VERDICTS = (Verdict.PROVED, Verdict.BOUNDED, Verdict.VACUOUS)
_STATUS_NAMES = {SolverStatus.UNSAT: "unsat", SolverStatus.UNKNOWN: "unknown"}


class RecordedQuery(NamedTuple):
    """An SMT-LIB query. `label` is the kind of the obligation that it negates, or `step` for a part of a proof."""

    text: str
    status: str
    is_exact: bool
    label: str = "step"
    conclusion: str = "a step of the proof holds"  # what unsat implies


@contextmanager
def record_queries() -> Iterator[list[RecordedQuery]]:
    """Yield a list that receives every query sent to Z3. Must be entered inside a term scope."""
    queries = []

    def solve_and_record(script: SmtScript, seconds: float) -> Model | SolverStatus:
        outcome = z3_solver.solve_with_z3(script, seconds)
        queries.append(
            RecordedQuery(
                script.text, _STATUS_NAMES[outcome] if isinstance(outcome, SolverStatus) else "sat", script.is_exact
            )
        )
        return outcome

    with z3_solver.override_solver(solve_and_record):
        yield queries


def export_and_cross_check(
    result: Result, check: Check, queries: Sequence[RecordedQuery], settings: Settings
) -> Iterator[Result]:
    """Yield `result` after each stage of the export and cross-check, because a solver may hang in a later stage.

    Each stage may take one timeout. `queries` are those that produced `result`. Raises InputError if a file cannot
    be written.
    """
    if result.verdict in (Verdict.UNCHANGED, Verdict.ERROR) or result.kind is Kind.INVALID_IR:
        return
    should_cross_check = settings.cross_check and result.verdict in (*_PROOF_VERDICTS, Verdict.REFUTED)
    yield (result := result._replace(cross_check=CrossCheck.UNDECIDED if should_cross_check else None))
    steps = list(dict.fromkeys(query for query in queries if query.status == "unsat"))
    unproved = [query for query in queries if query.status != "unsat" and result.verdict not in _PROOF_VERDICTS]
    for uses_barriers in (False, True):
        if settings.emit_smt is not None:
            obligation_queries = (
                _build_obligation_queries(check.pair, result, uses_barriers, settings.timeout) if check.pair else []
            )
            if obligation_queries or not uses_barriers:
                files = _write_queries(obligation_queries or steps + unproved[-1:], Path(settings.emit_smt), result)
                yield (result := result._replace(smt=files))
        if should_cross_check:
            result = (
                _rerun_with_cvc5(result, check.decide)
                if uses_barriers
                else _cross_check_queries(result, steps, settings.timeout)
            )
            yield result
            should_cross_check = result.cross_check is not CrossCheck.DISAGREES


def _build_obligation_queries(
    pair: FunctionPair, result: Result, uses_barriers: bool, seconds: float
) -> list[RecordedQuery]:
    """Return a query per obligation of `pair`, or [] if the queries do not reproduce the verdict.

    That can happen if the verdict was proved by another strategy.
    """
    with (
        suppress(DeadlineExceededError, UnsupportedError),
        term_scope(seconds, pair.index_width),
        simplification_barriers.enable_barriers() if uses_barriers else nullcontext(),
    ):
        for choices in list_fastmath_choices(pair):
            queries = list(_negate_obligations(pair._replace(fastmath=choices), uses_barriers))
            if result.verdict in _PROOF_VERDICTS or (uses_barriers and not result.counterexample):
                if all(query.status == "unsat" for query in queries):
                    return queries
            elif not uses_barriers or any(query.status == "sat" and query.is_exact for query in queries):
                return queries
    return []


def _negate_obligations(pair: FunctionPair, uses_barriers: bool) -> Iterator[RecordedQuery]:
    """Yield for each obligation a query that it fails, given that `before` is defined and earlier ones hold."""
    generator = VcGenerator.from_functions(pair, pair.make_arguments())
    assumptions = generator.assumptions
    condition_descriptions = (
        f"{format_op_location(condition.op)} of `after` finds that {condition.name}"
        for condition in generator.after.trace.conditions
    )
    for obligation in (
        candidate for candidate in generator.obligations if all(candidate.options)
    ):  # a scalar has no shape obligation
        query = _negate_goal(assumptions, obligation.goal, obligation.positions)
        if query.status != "unsat" and not uses_barriers:
            simplified = make_and(
                assumptions.get_unproved_conjuncts(obligation.expand_goal(MAX_EXPANDED_POSITION_COUNT))
            )
            query = _negate_goal(assumptions, simplified, obligation.positions)
        conclusion = next(
            condition_descriptions, f"there is no miscompilation of kind {obligation.kind} at this location"
        )
        yield query._replace(label=obligation.kind, conclusion=conclusion)
        if not any(obligation.positions):
            assumptions.add_lemma(obligation.goal)


def _negate_goal(assumptions: Assumptions, goal: Term, positions: Sequence[Index]) -> RecordedQuery:
    solver_query = SolverQuery(assumptions, ~goal, positions)
    with record_queries() as queries:
        any(candidate.is_exact for candidate in solver_query.generate_candidates((SHORT_TIMEOUT_SECONDS,)))
    if not queries or (solver_query.is_unsat and queries[-1].status != "unsat"):  # decided without the solver
        script = SmtScript(assumptions.build_assertions(~goal, positions, bool(queries)), SmtEncoding.ABSTRACT)
        queries.append(RecordedQuery(script.text, "unsat" if solver_query.is_unsat else "sat", script.is_exact))
    return queries[-1]._replace(is_exact=queries[-1].is_exact and not assumptions.quantified_conditions)


def _write_queries(queries: Sequence[RecordedQuery], root: Path, result: Result) -> tuple[str, ...]:
    """Write `queries` to a directory for `result`, always below `root`, and return the file paths."""
    source = Path(result.file).absolute()
    source = source.relative_to(Path.cwd() if source.is_relative_to(Path.cwd()) else source.anchor)
    result_name = f"{result.line}-{result.name[:80]}" + (
        f"-{compute_digest(*result.flags)[:6]}" if result.flags else ""
    )
    directory = root.joinpath(*(re.sub(r"[^\w.-]|^\.", "_", part) for part in (*source.parts, result_name)))
    files = [directory / f"{number:03}-{query.label}.smt2" for number, query in enumerate(queries, 1)]
    for file, query in zip(files, queries, strict=True):
        write_file_atomically(file, _format_smtlib_file(query, result))
    for stale in set(directory.glob("[0-9][0-9][0-9]*-*.smt2")) - set(files):
        stale.unlink(missing_ok=True)
    return tuple(map(os.fspath, files))


def _format_smtlib_file(query: RecordedQuery, result: Result) -> str:
    lines = [
        f"; {result.name!a} at line {result.line} of {result.file!a}",
        f"; If unsat, {ascii(query.conclusion)[1:-1]}.",
    ]
    if not query.is_exact:
        lines.append("; Some functions or assumptions are abstracted, so a model may be spurious.")
    lines += ["(set-info :smt-lib-version 2.6)", "(set-logic ALL)", f"(set-info :status {query.status})"]
    return "\n".join([*lines, query.text, "(check-sat)", "(exit)", ""])


def _cross_check_queries(result: Result, steps: Sequence[RecordedQuery], seconds: float) -> Result:
    """Return `result` with cvc5's verdict on `steps`, the queries that Z3 found unsat."""
    confirmed_count = 0
    with suppress(DeadlineExceededError), term_scope(seconds):
        for step in steps:
            status = cvc5_solver.check_sat(step.text, seconds / min(len(steps), 4))
            if status == "sat":
                return _make_disagreement_error(
                    result, "it returns sat for this query, and Z3 returns unsat", step.text
                )
            confirmed_count += status == "unsat"
    is_confirmed = result.verdict in _PROOF_VERDICTS and 0 < confirmed_count == len(steps)
    return result._replace(cross_check=CrossCheck.AGREES_ON_STEPS) if is_confirmed else result


def _rerun_with_cvc5(result: Result, decide: Callable[[], Result | None]) -> Result:
    """Return `result` compared with a rerun of `decide` that uses cvc5 and simplification barriers."""
    with (
        term_scope(),
        z3_solver.override_solver(cvc5_solver.solve_with_cvc5),
        simplification_barriers.enable_barriers(),
    ):
        cvc5_result = decide() or Result(Verdict.UNKNOWN)
    for proof, refutation in ((result, cvc5_result), (cvc5_result, result)):
        if proof.verdict in (Verdict.PROVED, Verdict.VACUOUS) and refutation.counterexample:
            inputs = (f"{argument.name} = {argument.value}" for argument in refutation.counterexample.arguments)
            return _make_disagreement_error(
                result, f"it returns {cvc5_result.verdict}, and on one input {refutation.message}", *inputs
            )
    if cvc5_result.verdict is Verdict.ERROR:
        return result._replace(notes=(*result.notes, f"the cross-check failed: {cvc5_result.message}"))
    return result._replace(cross_check=CrossCheck.AGREES) if cvc5_result.verdict is result.verdict else result


def _make_disagreement_error(result: Result, reason: str, *notes: str) -> Result:
    message = f"CVC5 DISAGREES with the verdict {result.verdict}: {reason}. This is a bug in foldcheck or a solver"
    return result._replace(
        verdict=Verdict.ERROR,
        kind=None,
        message=message,
        notes=result.notes + notes,
        cross_check=CrossCheck.DISAGREES,
        is_fatal=True,
    )
