"""The interface to cvc5."""

import cvc5

from foldcheck.semantics.smt.context import get_remaining_seconds
from foldcheck.semantics.smt.smtlib import SmtScript
from foldcheck.semantics.smt.z3_solver import Model, SolverStatus, extract_model

_OPTIONS = {"produce-models": "true", "incremental": "false", "fp-exp": "true"}


class _Cvc5Session:
    def __init__(self, text: str, timeout: float) -> None:
        self._solver = cvc5.Solver(cvc5.TermManager())
        milliseconds = int(min(timeout, get_remaining_seconds(), 1e6) * 1000) + 1
        for name, value in (_OPTIONS | {"tlimit-per": str(milliseconds)}).items():
            self._solver.setOption(name, value)
        self._parser = cvc5.InputParser(self._solver)
        self.status = self.evaluate(f"(set-logic ALL){text}(check-sat)").strip()

    def evaluate(self, commands: str) -> str:
        self._parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, commands, "foldcheck")
        output = []
        while not (command := self._parser.nextCommand()).isNull():
            output.append(command.invoke(self._solver, self._parser.getSymbolManager()))
        return "".join(output)


def check_sat(text: str, timeout: float) -> str:
    """Return `sat`, `unsat`, or cvc5's reason for neither, for the SMT-LIB `text`."""
    return _Cvc5Session(text, timeout).status


def solve_with_cvc5(script: SmtScript, timeout: float) -> Model | SolverStatus:
    """Return a model of `script`, or the status if cvc5 finds none within `timeout` seconds."""
    session = _Cvc5Session(script.text, timeout)
    if session.status == "sat":
        return extract_model(script, session.evaluate)
    return SolverStatus.UNSAT if session.status == "unsat" else SolverStatus.UNKNOWN
