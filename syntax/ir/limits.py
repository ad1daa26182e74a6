"""Limits on input, far above the sizes of real models. A fast scan enforces them before parsing."""

import re
from itertools import accumulate

from foldcheck.syntax.ir.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_REGION_DEPTH = 100
MAX_BRACKET_DEPTH = 300
MAX_RANK = 256
MAX_INTEGER_WIDTH = 4096
MAX_EXPANDED_LENGTH = 10_000_000  # aliases that repeat each other grow exponentially

_MAX_DIGIT_COUNT = 2000
_MAX_TERM_COUNT = 1000
BRACKET_DEPTH_MESSAGE = f"brackets nest deeper than the limit of {MAX_BRACKET_DEPTH}"

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|//[^\n]*+')
_BRACKET = re.compile(r"[][(){}]")
_DEPTH_DELTAS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_OPERATOR = r"(?:[+*]|-(?!>)|div\b|mod\b)"
_ALIAS = re.compile(r"^[ \t]*([#!][\w$-]+)\s*=\s*+(?!loc\()(.*)", re.MULTILINE)
# Angle brackets need not pair up, so only a run of opening ones is sure to be too deep. The parser finds the rest.
_LIMIT_MESSAGES_BY_REGEX = {
    rf"(?:<(?!=)[^<>]*+){{{MAX_BRACKET_DEPTH + 1}}}": BRACKET_DEPTH_MESSAGE,
    rf"<(?:(?:[0-9]++|\?|\[[0-9]++\])\s*+x\s*+){{{MAX_RANK + 1}}}": f"the rank is above the limit of {MAX_RANK}",
    rf"[0-9](?<![0-9a-fA-F]{{2}})[0-9a-fA-Fx]{{{_MAX_DIGIT_COUNT}}}": (
        f"a number has more than {_MAX_DIGIT_COUNT} digits"
    ),
    rf"{_OPERATOR}(?>[^,\n]*?{_OPERATOR}){{{_MAX_TERM_COUNT}}}": (
        f"an expression has more than {_MAX_TERM_COUNT} terms"
    ),
}


def check_limits(text: str) -> None:
    """Raise InputError if `text` exceeds a limit."""
    code = _STRING_OR_COMMENT.sub("", text)

    def raise_error(message: str, offset: int) -> None:
        raise InputError(message, code.count("\n", 0, offset) + 1)

    if max(accumulate(map(_DEPTH_DELTAS.__getitem__, _BRACKET.findall(code))), default=0) > MAX_BRACKET_DEPTH:
        depths = accumulate(_DEPTH_DELTAS[bracket[0]] for bracket in _BRACKET.finditer(code))
        brackets_with_depth = zip(depths, _BRACKET.finditer(code), strict=True)
        raise_error(
            BRACKET_DEPTH_MESSAGE,
            next(bracket.start() for depth, bracket in brackets_with_depth if depth > MAX_BRACKET_DEPTH),
        )
    for pattern, message in _LIMIT_MESSAGES_BY_REGEX.items() if len(code) > 2 * MAX_RANK else ():
        if match := re.search(pattern, code):
            raise_error(message, match.start())
    lengths: dict[str, int] = {}
    for alias in _ALIAS.finditer(code):
        expansion_length = sum(lengths.get(name, 0) for name in re.findall(r"[#!][\w$.-]+", alias[2]))
        if expansion_length > MAX_EXPANDED_LENGTH:
            raise_error(f"{alias[1]} expands to more than {MAX_EXPANDED_LENGTH:,} characters", alias.start())
        lengths[alias[1]] = expansion_length + len(alias[2])
