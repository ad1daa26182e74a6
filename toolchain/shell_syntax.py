"""Splits a shell command line into pipelines, without executing or expanding anything."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from foldcheck.syntax.ir.errors import InputError

_MAX_NESTING_DEPTH = 50
_TOKEN = re.compile(
    r"""(?P<space>\s+)|(?P<open>[<>$]?\()|(?P<close>\))|(?P<redirect>(?:(?<!\S)\d+|&)?(?:>[>&|]?|<[<&]*))"""
    r"""|(?P<separator>&&|\|\||[;&])|(?P<pipe>\|&?)"""
    r"""|(?P<text>'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|[^\s'"\\()<>|&;$]+|\$)|(?P<unterminated>.)"""
)


@dataclass
class ShellCommand:
    """One stage of a pipeline. `words` are unquoted, and exclude redirections."""

    words: list[str] = field(default_factory=list)
    stdin: str | None = None  # the operand of `<`
    has_subshell: bool = False  # `(...)`, `$(...)`, `<(...)` or `>(...)`


Pipeline = list[ShellCommand]


def parse_pipelines(command_line: str) -> list[Pipeline]:
    """Return each pipeline of `command_line`, including those in subshells. Raises InputError."""
    pipelines: list[Pipeline] = []
    _parse_command_list(_TOKEN.finditer(command_line + " "), pipelines, 0)
    pipelines = [[command for command in pipeline if command != ShellCommand()] for pipeline in pipelines]
    return list(filter(None, pipelines))


def _parse_command_list(tokens: Iterator[re.Match[str]], pipelines: list[Pipeline], depth: int) -> None:
    """Append to `pipelines` until the `)` that closes this subshell, or the end of `tokens` if `depth` is 0."""
    if depth > _MAX_NESTING_DEPTH:
        raise InputError(f"subshells nest deeper than the limit of {_MAX_NESTING_DEPTH}")
    pipelines.append(pipeline := [ShellCommand()])
    word, redirect, open_count = "", "", 0
    for token in tokens:
        kind, command = token.lastgroup, pipeline[-1]
        if kind == "unterminated":
            raise InputError("unterminated quote")
        # lit's shell accepts parentheses inside a word, as in --pass-pipeline=builtin.module(cse).
        if kind == "text" or (word and token[0] == "(") or (kind == "close" and open_count):
            word += token[0]
            open_count += (kind == "open") - (kind == "close")
            continue
        if word:
            text = "".join(shlex.split(word))
            if not redirect:
                command.words.append(text)
            elif redirect.lstrip("0").startswith("<"):
                command.stdin = text
            word, redirect, open_count = "", "", 0
        if kind == "redirect":
            redirect = token[0]
        elif kind != "space":
            redirect = ""
        if kind == "open":
            command.has_subshell = True
            _parse_command_list(tokens, pipelines, depth + 1)
        elif kind == "close" and depth:
            return
        elif kind == "pipe":
            pipeline.append(ShellCommand())
        elif kind in ("separator", "close"):
            pipelines.append(pipeline := [ShellCommand()])
    if depth:
        raise InputError("unterminated subshell: expected ')'")
