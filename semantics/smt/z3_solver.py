"""The interface to Z3."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import Enum
from functools import cache
from typing import Any

lazy import z3

from foldcheck.semantics.smt.context import CONTEXT, get_remaining_seconds
from foldcheck.semantics.smt.smtlib import SmtEncoding, SmtScript
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, TRUE, Symbol, Term, make_or
from foldcheck.semantics.uninitialized import is_poison_symbol
from foldcheck.syntax.ir.attributes import wrap_to_signed

# The value of each input symbol at each list of arguments that the query applies it to.
Model = dict[Symbol, dict[tuple[int, ...], int]]

# Between push and pop, the default check-sat skips the preprocessing that bit-vectors and floats need.
_BIT_VECTOR_CHECK_COMMAND = (
    "(check-sat-using (then simplify propagate-values solve-eqs fpa2bv simplify"
    " (or-else (then ackermannize_bv (if is-qfbv qfbv fail)) smt)))"
)


_MAX_CACHED_SCRIPT_LENGTH, _MAX_CACHED_SCRIPT_COUNT = 20_000, 1000


class SolverStatus(Enum):
    UNSAT = "the assertions are unsatisfiable"
    UNKNOWN = "the solver returned unknown"


SolveFunction = Callable[[Sequence[Term], float], Model | SolverStatus]


@cache
def _get_z3_context() -> Any:
    """Return the Z3 context. Z3 loads on first use, as many runs need no solver."""
    z3.set_param("ctrl_c", False)
    return z3.Context()


def _evaluate_commands(commands: str) -> str:
    return str(z3.Z3_eval_smtlib2_string(_get_z3_context().ref(), commands))


def solve_assertions(assertions: Sequence[Term], encoding: SmtEncoding, timeout: float) -> Model | SolverStatus:
    """Return a model of `assertions`, or the status if none is found within `timeout` seconds."""
    return SolverStatus.UNSAT if FALSE in assertions else solve_script(SmtScript(assertions, encoding), timeout)


def solve_script(script: SmtScript, timeout: float) -> Model | SolverStatus:
    if script.terms in ([], [TRUE]):
        return {}
    return (CONTEXT.solver_override or solve_with_z3)(script, timeout)


def override_solver(solver: Callable[[SmtScript, float], Model | SolverStatus]) -> AbstractContextManager[None]:
    """Return a context in which `solver` replaces Z3 in `solve_assertions` and `solve_script`."""
    return CONTEXT.override(solver_override=solver)


def solve_with_z3(script: SmtScript, timeout: float) -> Model | SolverStatus:
    """Return Z3's model of `script`, or its status. Short unsatisfiable scripts are cached."""
    cache_key = _renumber_terms(script.text) if len(script.text) < _MAX_CACHED_SCRIPT_LENGTH else None
    if cache_key in CONTEXT.unsat_scripts:
        return SolverStatus.UNSAT
    with _push_assertions(script.text):
        response = _check_sat(script, timeout)
    if response is SolverStatus.UNSAT and cache_key:
        CONTEXT.unsat_scripts[cache_key] = None
        if len(CONTEXT.unsat_scripts) > _MAX_CACHED_SCRIPT_COUNT:
            del CONTEXT.unsat_scripts[next(iter(CONTEXT.unsat_scripts))]
    return response


@contextmanager
def open_incremental_solver(assertions: Sequence[Term], encoding: SmtEncoding) -> Iterator[SolveFunction]:
    """Yield a function that solves `assertions` with additional ones. No other query may run in the block."""
    if encoding is not SmtEncoding.ABSTRACT or CONTEXT.solver_override or FALSE in assertions:
        yield lambda extra_assertions, timeout: solve_assertions(
            [*assertions, *extra_assertions], encoding, timeout
        )
        return
    base = SmtScript(assertions, encoding)

    def solve_with(extra_assertions: Sequence[Term], timeout: float) -> Model | SolverStatus:
        script = SmtScript(extra_assertions, encoding, base)
        with _push_assertions(script.text):
            return _check_sat(script, timeout)

    with _push_assertions(base.text):
        yield solve_with


@contextmanager
def open_optional_constraint_solver(
    assertions: Sequence[Term], options: Sequence[Term], encoding: SmtEncoding
) -> Iterator[SolveFunction]:
    """Yield a function that solves `assertions` with a subset of `options`. No other query may run in the block."""
    selectors = {option: Symbol(("switch", n), BOOL)() for n, option in enumerate(options)}
    # The last assertion declares the selectors of options that are trivially true.
    unused_selector = Symbol("spare switch", BOOL)()
    guarded = [selector.implies(option) for option, selector in selectors.items()]
    script = SmtScript([*assertions, *guarded, make_or([unused_selector, *selectors.values()])], encoding)

    def solve_with(enabled_options: Sequence[Term], timeout: float) -> Model | SolverStatus:
        with _push_assertions("".join(f"(assert t{selectors[option].id})" for option in enabled_options)):
            return _check_sat(script, timeout)

    with _push_assertions(script.text):
        yield solve_with


@contextmanager
def _push_assertions(text: str) -> Iterator[None]:
    try:
        _evaluate_commands(f"(push){text}")
        yield
    finally:
        _evaluate_commands("(set-option :timeout 4294967295)(pop)")


def _check_sat(script: SmtScript, timeout: float) -> Model | SolverStatus:
    # A timeout would also cancel the parsing of the assertions, so it is set around the check alone.
    milliseconds = int(min(timeout, get_remaining_seconds(), 1e6) * 1000) + 1
    response = _check_with_timeout("(check-sat)" if script.is_integral else _BIT_VECTOR_CHECK_COMMAND, milliseconds)
    if response == "sat":
        return extract_model(
            script, lambda command: _evaluate_commands(f"(set-option :timeout 4294967295){command}")
        )
    return SolverStatus.UNSAT if response == "unsat" else SolverStatus.UNKNOWN


def _renumber_terms(text: str) -> str:
    """Return `text` with its terms numbered in order of first occurrence."""
    names: dict[str, str] = {}
    return re.sub(r"\bt\d+", lambda name: names.setdefault(name[0], f"t{len(names)}"), text)


def _check_with_timeout(check: str, milliseconds: int) -> str:
    try:
        return _evaluate_commands(f"(set-option :timeout {milliseconds}){check}").strip()
    except z3.Z3Exception as error:
        if not re.search("canceled|timeout|memory", str(error)):
            raise
        return "unknown"


def extract_model(script: SmtScript, evaluate: Callable[[str], str]) -> Model:
    """Return the values of the input symbols of `script`. `evaluate` runs a solver command."""
    symbols = (term for term in script.terms if term.op == "symbol" and not term.data.abstracted_source)
    inputs = [term for term in symbols if term.sort is INT or is_poison_symbol(term.data)]
    requested_ids = {part.id for term in inputs for part in (term, *term.args) if part.value is None}
    if not requested_ids:
        return {}
    response = evaluate(f"(get-value ({' '.join(f't{id}' for id in requested_ids)}))")
    values = {int(id): _parse_value(text) for id, text in re.findall(r"\(t(\d+)\s+(\(-\s+\d+|#?\w+)", response)}
    model: Model = {}
    for term in inputs:
        arguments = tuple(values.get(argument.id, argument.lower_bound) for argument in term.args)
        model.setdefault(term.data, {})[arguments] = values.get(term.id, term.lower_bound)
    return model


def _parse_value(text: str) -> int:
    if text.startswith("#"):
        return wrap_to_signed(int("0" + text[1:], 0), (len(text) - 2) * (4 if text[1] == "x" else 1))
    if text in ("true", "false"):
        return int(text == "true")
    return -int(text[2:]) if text.startswith("(") else int(text)
