"""Evaluates terms, and has Z3 decide them, for the tests of the term layer."""

from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import INT, Symbol, TermRewriter, make_int
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
TIMEOUT_SECONDS = 30
EXACT_ENCODINGS = [SmtEncoding.MIXED, SmtEncoding.BITS]


def make_variable(name, low=INT64_MIN, high=INT64_MAX):
    return Symbol(name, INT, low, high)()


def make_equalities(bindings):
    return [term.equals(value) for term, value in bindings.items()]


def assert_z3_agrees(bindings, condition, encodings=SmtEncoding):
    """Assert that `condition` is satisfiable in every encoding, and its negation is not in the exact ones."""
    for encoding in encodings:
        assert isinstance(
            solve_assertions([*make_equalities(bindings), condition], encoding, TIMEOUT_SECONDS), dict
        ), encoding
        if encoding in EXACT_ENCODINGS:
            assert (
                solve_assertions([*make_equalities(bindings), ~condition], encoding, TIMEOUT_SECONDS)
                is SolverStatus.UNSAT
            ), encoding


def substitute_values(term, bindings):
    return TermRewriter({variable: make_int(value) for variable, value in bindings.items()})(term)
