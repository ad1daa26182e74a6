"""Proves or refutes that an MLIR rewrite keeps a tensor program's meaning, for every dynamic size."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldcheck.api import (
        Text,
        hunt,
        infer,
        opt,
        opt_run_lines,
        opt_text,
        prove,
        reduce,
        replay,
        verify,
        verify_folders,
        verify_text,
    )
    from foldcheck.checks.results import (
        Argument,
        Blame,
        Change,
        Conformance,
        Counterexample,
        Coverage,
        CrossCheck,
        Explanation,
        Interrupted,
        Kind,
        OldResult,
        Replay,
        Report,
        Result,
        Standing,
        Verdict,
    )
    from foldcheck.checks.settings import Settings
    from foldcheck.reports import to_github, to_html, to_json, to_junit, to_sarif, to_table, to_text
    from foldcheck.syntax.errors import InputError

__all__ = [
    "Argument",
    "Blame",
    "Change",
    "Conformance",
    "Counterexample",
    "Coverage",
    "CrossCheck",
    "Explanation",
    "InputError",
    "Interrupted",
    "Kind",
    "OldResult",
    "Replay",
    "Report",
    "Result",
    "Settings",
    "Standing",
    "Text",
    "Verdict",
    "hunt",
    "infer",
    "opt",
    "opt_run_lines",
    "opt_text",
    "prove",
    "reduce",
    "replay",
    "to_github",
    "to_html",
    "to_json",
    "to_junit",
    "to_sarif",
    "to_table",
    "to_text",
    "verify",
    "verify_folders",
    "verify_text",
]

_HOMES = ("syntax.errors", "checks.results", "checks.settings", "reports", "api")

if not TYPE_CHECKING:

    def __getattr__(name):
        """Names load on first use, as pytest imports this package in every run."""
        for home in _HOMES if name in __all__ else ():
            if found := vars(import_module(f"{__name__}.{home}")).get(name):
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
