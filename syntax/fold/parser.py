"""Parses the parts of a `.fold` file, preserving their lines and columns."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from lark import Token, Tree

from foldcheck.syntax import grammar
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.limits import check_limits
from foldcheck.syntax.literals import unquote_string

_MAX_NESTING_DEPTH = 100  # for brackets and for expressions, which are parsed and compiled by recursion
_NESTING_DEPTH_MESSAGE = f"the text nests deeper than the limit of {_MAX_NESTING_DEPTH}"
# Angle brackets need not pair up, so only a run of opening ones is sure to be too deep.
_BRACKET = re.compile(
    rf'"(?:[^"\\\n]|\\.)*+"|//.*|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])|(?P<angles>(?:<[^<>\n]*+){{{_MAX_NESTING_DEPTH}}}<)'
)

_GRAMMAR_PATH = Path(__file__).with_name("fold.lark")
_TOP_LEVEL = re.compile(
    r"^[ \t]*(?:(?:rule|question)[ \t]+(\w*)|(?:def|sample|encoding|op|attribute)\s|\#\w+\s*=)", re.MULTILINE
)


class RuleSpan(NamedTuple):
    """The text of one rule, prefixed with newlines so that its line numbers match the file's."""

    name: str
    line: int
    text: str


def parse_part(text: str, kind: str) -> Any:
    """Return the parse tree of `text` for the start rule `kind`, or raise InputError.

    A fragment is part of a rule, whose text has already passed the limit checks.
    """
    if kind != "fragment":
        _check_text_limits(text)
    tree = grammar.parse_text(grammar.load_parser(_GRAMMAR_PATH, None, ("start", "rule", "fragment")), text, kind)
    level = [tree]
    for _ in range(_MAX_NESTING_DEPTH):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        raise InputError(_NESTING_DEPTH_MESSAGE, level[0].meta.line, level[0].meta.column)
    return tree


def _check_text_limits(text: str) -> None:
    depth = 0
    for bracket in _BRACKET.finditer(text):
        depth += bool(bracket["opens"]) - bool(bracket["closes"])
        if depth > _MAX_NESTING_DEPTH or bracket["angles"]:
            offset = bracket.start()
            raise InputError(
                _NESTING_DEPTH_MESSAGE, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
            )
    try:
        check_limits(text)
    except InputError as error:
        raise InputError(error.message, error.line, 1) from None


def parse_string_token(token: Token) -> str:
    """Return the value of a string literal. An error is located at `token`."""
    try:
        return unquote_string(str(token))
    except InputError as error:
        raise InputError(error.message, token.line or 0, token.column or 0) from None


def blank_text(text: str) -> str:
    """Return `text` with each character except newlines replaced by a space."""
    return re.sub(r"[^\n]", " ", text)


def split_rules(text: str) -> tuple[str, list[RuleSpan]]:
    """Return `text` with its rules blanked, and the rules. A rule ends at the line of the next declaration."""
    headers = list(_TOP_LEVEL.finditer(text))
    ends = [header.start() for header in headers] + [len(text)]
    remaining_parts, rules, line = [text[: ends[0]]], [], 1
    for header, end in zip(headers, ends[1:], strict=True):
        line += remaining_parts[-1].count("\n")
        part = text[header.start() : end]
        if header[1] is not None:
            rules.append(RuleSpan(header[1], line, "\n" * (line - 1) + part))
        remaining_parts.append(part if header[1] is None else blank_text(part))
    return "".join(remaining_parts), rules
