"""Loads the package's lark grammars and converts their errors to InputError."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from foldcheck.syntax.ir.errors import InputError


@cache
def load_parser(
    grammar: Path,
    builder: Callable[[], Transformer[Token, Any]] | None = None,
    start_rules: tuple[str, ...] = ("start",),
) -> Lark:
    """Return the LALR parser of the file `grammar`.

    It builds values with `builder` if given, and otherwise trees with source positions. Its tables are slow to
    build, so they are cached beside the bytecode.
    """
    cache_path = grammar.parent / "__pycache__" / f"{grammar.name}.tables"
    with suppress(OSError):  # lark ignores an unwritable cache
        cache_path.parent.mkdir(exist_ok=True)
    text = grammar.read_text(encoding="utf-8")
    if builder:
        return Lark(text, parser="lalr", lexer="basic", transformer=builder(), cache=str(cache_path))
    return Lark(text, parser="lalr", start=list(start_rules), propagate_positions=True, cache=str(cache_path))


def parse_text(parser: Lark, text: str, start: str = "start") -> Any:
    """Return the result of parsing `text` from the rule `start`. Error lines are relative to `text`."""
    try:
        return parser.parse(text, start)
    except UnexpectedInput as error:
        is_at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        actual = "end" if is_at_end else f"'{text[error.pos_in_stream :].split()[0][:40]}'"
        raise InputError(f"unexpected {actual}", error.line, error.column) from None
