"""One side of a refutation, as replay needs it. It is separate so that `verify` need not import replay."""

from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.syntax.ir.operation import Function


class ParsedFunction(NamedTuple):
    """A function, with the parsed module and the source text of its chunk."""

    function: Function
    program: ParsedModule
    text: str
