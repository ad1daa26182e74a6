"""Finds functions and rules in unparsed text, and the `// foldcheck:` markers that apply to them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldcheck.checks.results import Result, Verdict
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import Chunk

_NAME = r'"(?:[^"\\]|\\.)*"|[\w$.-]+'
_WHITESPACE = r"(?:\s|//.*)"  # a signature may continue on the next line
_DEFINITION_HEADER = re.compile(
    rf"^[ \t]*(?:(?:rule|question)[ \t]+(\w+)|(?!.*\bcall\s+@)(?:module\b[^{{\n]*\{{[ \t]*)?[\w.]+{_WHITESPACE}++"
    rf"(?:(?:public|private|nested){_WHITESPACE}++|\w+[ \t]+)*+@({_NAME}){_WHITESPACE}*+\("
    r'|"[\w.]*func"\((?:.*?sym_name = ("(?:[^"\\]|\\.)*"))?)',
    re.MULTILINE,
)
_MARKER = re.compile(r'(?:[^"/]|/(?!/)|"(?:[^"\\]|\\.)*")*+//+\s*foldcheck:\s*(.*)')
_PREAMBLE = re.compile(r"\s*(//|#|!|module\b|$)")
_USAGE = f"expected `foldcheck: skip` or `foldcheck: expect VERDICT`, with VERDICT one of {', '.join(Verdict)}"


class DefinitionHeader(NamedTuple):
    """The first line and the name of a function or a rule."""

    line: int
    name: str


class Marker(NamedTuple):
    """A `// foldcheck:` comment. `expected` is None for `skip`."""

    header: DefinitionHeader
    expected: Verdict | None


def find_definition_headers(chunk: Chunk) -> Iterator[DefinitionHeader]:
    """Yield the header of each function and rule in `chunk`."""
    line, offset = chunk.line, 0
    for match in _DEFINITION_HEADER.finditer(chunk.text):
        line, offset = line + chunk.text.count("\n", offset, match.start()), match.start()
        yield DefinitionHeader(line, (match[1] or match[2] or match[3] or "").strip('"'))


def parse_markers(chunk: Chunk) -> Iterator[Marker | InputError]:
    """Yield each marker of `chunk`, or its error.

    A marker applies to the function directly below it, or else to the enclosing function.
    """
    if "foldcheck:" not in chunk.text:
        return
    lines, headers_by_line = (
        chunk.text.split("\n"),
        {header.line: header for header in find_definition_headers(chunk)},
    )
    enclosing_header = None
    for index, text in enumerate(lines):
        enclosing_header = headers_by_line.get(chunk.line + index, enclosing_header)
        if "foldcheck:" not in text or not (match := _MARKER.match(text)):
            continue
        code_indices = (
            n
            for n in range(index, len(lines))
            if chunk.line + n in headers_by_line or not _PREAMBLE.match(lines[n])
        )
        header = headers_by_line.get(chunk.line + next(code_indices, index), enclosing_header)
        directive = re.match(rf"skip\b|expect\s+({'|'.join(Verdict)})\b", match[1])
        if directive and header:
            yield Marker(header, Verdict(directive[1]) if directive[1] else None)
        else:
            yield InputError("marker outside any function or rule" if directive else _USAGE, chunk.line + index)


def resolve_markers(
    chunk: Chunk, placeholders: Sequence[Result]
) -> tuple[dict[int, Verdict | None], list[InputError]]:
    """Return the expected verdict (None to skip) by index in `placeholders`, and the errors of invalid markers."""
    expected_verdicts, errors = dict[int, Verdict | None](), []
    for marker in parse_markers(chunk):
        if isinstance(marker, InputError):
            errors.append(marker)
            continue
        line, name = marker.header
        by_line = [index for index, result in enumerate(placeholders) if result.line == line and result.name]
        # A chunk that cannot be parsed has one result, at the error. A rule has one for each sample.
        by_name = [
            index
            for index, result in enumerate(placeholders)
            if result.line >= line and result.name.split("/")[0] == name
        ]
        chunk_level = [0] if len(placeholders) == 1 and not placeholders[0].name else []
        expected_verdicts |= dict.fromkeys(by_line or by_name[:1] or chunk_level, marker.expected)
    return expected_verdicts, errors
