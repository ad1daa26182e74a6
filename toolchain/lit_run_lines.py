"""Extracts the opt tool's flags from the RUN lines of a lit test. These lines are never passed to a shell."""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from foldcheck.syntax.ir.errors import InputError
from foldcheck.toolchain.shell_syntax import Pipeline, ShellCommand, parse_pipelines
from foldcheck.toolchain.tool_flags import UnsupportedFlagError, get_flag_name, normalize_flags

# As in lit, a directive may appear anywhere on its line.
_DIRECTIVE = re.compile(r"(RUN|DEFINE|REDEFINE):(.*)")
_CONDITIONAL = re.compile(r"%if\s.*?%\{(.*?)%\}(?:\s*%else\s*%\{(.*?)%\})?")
_OPT_TOOL = re.compile(r"(?!-)(.*[-_/%])?opt(-[\d.]+)?(\.exe)?")
# Commands that only prepare or inspect what another line prints.
_IGNORED_COMMANDS = {"cat", "cmp", "count", "diff", "echo", "grep", "mkdir", "rm", "tee", "true"}
_IGNORED_COMMANDS |= {"FileCheck", "%FileCheck", "foldcheck", "%foldcheck"}
# The names of programs that read an opt tool's output, and are known not to be opt tools. Any other may be one.
_CONSUMER = re.compile(
    r"(?!(.*[-_.])?opt([-_.\d]|$))"
    r"((.*[-_])?(translate|runner|run|compile|check|filecheck|verify|interpreter)([-_.].*)?"
    r"|(llvm-.*|llc|lli|clang(\+\+)?|g?cc|[cg]\+\+|as|ptxas|spirv-(as|dis|val)|c\+\+filt"
    r"|[ef]?grep|sed|g?awk|cut|tr|sort|uniq|head|tail|wc|od|xxd|hexdump|strings|jq|(md5|sha\d+)sum|false"
    r"|cat|cmp|count|diff|tee|true)(-[\d.]+)?(\.exe)?)",
    re.IGNORECASE,
)
# A word that precedes the name of the program or script that a command runs.
_COMMAND_PREFIX = re.compile(r"not|env|time|timeout|python[\d.]*|(ba)?sh|\w+=.*|-.*|[\d.]+[smh]?")
_MAX_COMMAND_LENGTH = 100_000
_MAX_CONDITIONAL_COUNT = 6

# The names of flags, passes and pass options that write files, load code or start programs.
_UNSAFE_OPTION = re.compile(
    r"load(-.*plugin)?|(.*-)?(plugins?|dump|snapshot|reproducer|debugger|jit|executables-with|shared-libs?)(-.*)?"
    r"|(.*-)?(file|filename|file-name|paths?|dir|directory|folder|actions-to)|gpu-module-to-binary"
)
# Those that only read MLIR from the path that they are given.
_SCRIPT_PATH_OPTIONS = {
    "transform-library-paths",
    "transform-file-name",
    "library-file-name",
    "transform-spec-path",
}
_NAME_AND_VALUE = re.compile(r"([\w.-]+)(?:=(?![\w-]+=)([^\s{}()]*))?")


class UnsupportedRunLineError(InputError):
    """A well-formed RUN line that is unsafe to run, or that foldcheck cannot reproduce."""


class RunLine(NamedTuple):
    """`flags` are for the opt tool. Without `splits_input`, the file is one chunk."""

    line: int
    flags: tuple[str, ...]
    splits_input: bool = True


def parse_run_lines(
    text: str, file: Path, substitutions: Sequence[tuple[str, str]] = ()
) -> list[RunLine | InputError]:
    """Return each opt invocation in the RUN lines of `text`, or the error for a line that cannot be used."""
    runs: list[RunLine | InputError] = []
    for line, command in _expand_run_directives(text, dict(substitutions)):
        try:
            pipelines = _parse_run_line(command)
        except InputError as error:
            runs.append(_attach_line(error, line))
            continue
        invocations = (item for pipeline in pipelines for item in _find_invocations(pipeline, line, file))
        runs += {item.message if isinstance(item, InputError) else item: item for item in invocations}.values()
    return runs or [UnsupportedRunLineError("this file has no RUN line that calls an opt tool")]


def _expand_run_directives(text: str, substitutions: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Yield the line number and the command of each RUN line, with continuations and substitutions expanded."""
    # As in lit, the latest definition is applied first, and those of the settings last and in their order.
    definitions = dict(reversed(substitutions.items()))
    command, keyword, first_line, line, offset = "", "", 0, 1, 0
    for directive in _DIRECTIVE.finditer(text):
        line, offset = line + text.count("\n", offset, directive.start()), directive.start()
        if command and directive[1] != keyword:  # lit rejects a continuation by another directive
            yield first_line, command + "\\"
            command, first_line = "", 0
        keyword = directive[1]
        first_line, command = first_line or line, command + directive[2].strip()
        if command.endswith("\\"):
            command = command[:-1].rstrip() + " "
            continue
        if directive[1] == "RUN":
            for name, value in reversed(definitions.items()):
                command = command.replace(name, value) if len(command) <= _MAX_COMMAND_LENGTH else command
            yield first_line, command
        elif definition := re.fullmatch(r"(%\{[^{}]+\})\s*=\s*(.*)", command):
            definitions[definition[1]] = definition[2]
        command, first_line = "", 0
    if command:
        yield first_line, command + "\\"


def _attach_line(error: InputError, line: int) -> InputError:
    error_type = (
        UnsupportedRunLineError if isinstance(error, UnsupportedRunLineError | UnsupportedFlagError) else InputError
    )
    return error_type(f"cannot use this RUN line: {error.message}", line)


def _parse_run_line(command_line: str) -> list[Pipeline]:
    """Return the pipelines of `command_line` under every outcome of its `%if` conditions. Raises InputError."""
    if len(command_line) > _MAX_COMMAND_LENGTH:
        raise InputError(f"its length {len(command_line)} exceeds the limit of {_MAX_COMMAND_LENGTH} characters")
    if command_line.endswith("\\"):
        raise InputError("unterminated line continuation")
    if command_line.count("%if ") > _MAX_CONDITIONAL_COUNT:
        raise UnsupportedRunLineError(f"it has more than {_MAX_CONDITIONAL_COUNT} %if conditions")
    return [pipeline for variant in _expand_conditionals(command_line) for pipeline in parse_pipelines(variant)]


def _expand_conditionals(command_line: str) -> list[str]:
    start = command_line.rfind("%if ")  # the last one has none nested in it
    if start < 0:
        return [command_line]
    if not (match := _CONDITIONAL.match(command_line, start)):
        raise InputError("expected %{ ... %} after %if")
    variants = (command_line[:start] + branch + command_line[match.end() :] for branch in match.groups(""))
    return [expanded for variant in variants for expanded in _expand_conditionals(variant)]


def _find_invocations(pipeline: Pipeline, line: int, file: Path) -> Iterator[RunLine | InputError]:
    """Yield a run or an error that covers each opt invocation of `pipeline`."""
    chains: list[
        list[ShellCommand]
    ] = []  # each has consecutive opt invocations, of which the first reads this file
    chain: list[ShellCommand] | None = None  # those that produced the piped data; None if it has another source
    is_refused = False  # a refusal also covers the stages that read the refused stage's output
    for index, command in enumerate(pipeline):
        has_opt_tool = any(map(_is_opt_tool, pipeline[:index]))
        if reason := _get_refusal_reason(command, is_consumer=has_opt_tool):
            yield _attach_line(UnsupportedRunLineError(reason), line)
            chain, is_refused = None, True
        elif not _is_opt_tool(command):
            if command.words[:1] == ["tee"] and chain:
                chains.append(chain)  # the intermediate output is kept, so it is checked too
            elif command.words[:1] == ["cat"] and _reads_test_file(command):
                chain = [] if command.words[1:] in ([], ["%s"]) else None
            elif command.words != ["cat"] and command.words[:1] != ["tee"]:
                chain = None
        elif _reads_test_file(command):
            chains.append(chain := [command])
        elif chain is not None and command.stdin is None:
            if chain:
                chains.pop()
            chains.append(chain := [*chain, command])
        else:
            if not is_refused:
                yield _attach_line(UnsupportedRunLineError("the tool's input is not this file"), line)
            chain = None
    for chain in chains:
        try:
            yield _make_run(chain, line, file)
        except InputError as error:
            yield _attach_line(error, line)


def _is_opt_tool(command: ShellCommand) -> bool:
    return bool(command.words and _OPT_TOOL.fullmatch(command.words[0]))


def _reads_test_file(command: ShellCommand) -> bool:
    return "%s" in command.words or command.stdin == "%s"


def _mentions_opt_tool(text: str) -> bool:
    return any(map(_OPT_TOOL.fullmatch, re.split(r"""[\s`'"(){};|&<>]+""", text)))


def _get_refusal_reason(command: ShellCommand, is_consumer: bool) -> str | None:
    """Return why `command` may run an opt tool in a way that cannot be reproduced, or None.

    `is_consumer` means that it follows an opt invocation in its pipeline, as mlir-runner does.
    """
    text = " ".join(command.words)
    program = command.words[0] if command.words else None
    if (substitution := re.search(r"(?:\$\(|`)(.*)", text)) and _mentions_opt_tool(substitution[1]):
        return "it runs an opt tool in a command substitution"
    if _is_opt_tool(command):
        return f"the arguments of {program} depend on a subshell" if command.has_subshell else None
    if program is None or program in _IGNORED_COMMANDS:
        return None
    if program.startswith(("%", "$")):
        return f"'{program}' needs a substitution; define it under [substitutions] in foldcheck.toml"
    if is_consumer and not _mentions_opt_tool(text):
        name = next(filterfalse(_COMMAND_PREFIX.fullmatch, command.words), program)
        if _CONSUMER.fullmatch(Path(name).name):
            return None
        return (
            f"it pipes into {name}, which may be an opt tool; under [substitutions] in foldcheck.toml, "
            'define it as "mlir-opt" if it is one, or else as "true"'
        )
    return "it expects its command to fail" if program == "not" else f"it runs {program}, which is not an opt tool"


def _make_run(chain: Sequence[ShellCommand], line: int, file: Path) -> RunLine:
    """Return the one run that is equivalent to the piped opt invocations of `chain`. Raises InputError."""
    flags = [
        _NAME_AND_VALUE.sub(lambda option: _sanitize_option(option, file), flag)
        for command in chain
        for flag in normalize_flags("-" if word == "%s" else word for word in command.words[1:])
    ]
    if sum(get_flag_name(flag) in ("p", "pass-pipeline") for flag in flags) > 1:
        raise UnsupportedRunLineError("it pipes one --pass-pipeline into another")
    return RunLine(line, tuple(flags), "split-input-file" in map(get_flag_name, chain[0].words))


def _sanitize_option(option: re.Match[str], file: Path) -> str:
    """Return the flag, pass or pass `option` with absolute script paths. Raises InputError if it is unsafe."""
    name, value = option[1].lstrip("-"), option[2] or ""
    if name in _SCRIPT_PATH_OPTIONS:
        lit_paths = {"%s": file.absolute(), "%p": file.absolute().parent, "%S": file.absolute().parent}
        paths = [re.sub("%[spS]", lambda key: str(lit_paths[key[0]]), path) for path in value.split(",")]
        return f"{option[1]}=" + ",".join(f'"{path}"' if re.search(r"[\s,]", path) else path for path in paths)
    if _UNSAFE_OPTION.fullmatch(name) or re.search(r"[/\\]|%t", value):
        raise UnsupportedRunLineError(
            f"'{name}' may write a file or load code; to run it, pass it explicitly after --"
        )
    if "%" in value or option.string[: option.start()].endswith(("%", "%{")):
        raise UnsupportedRunLineError(
            f"'{option.string}' needs a substitution; define it under [substitutions] in foldcheck.toml"
        )
    return option[0]
