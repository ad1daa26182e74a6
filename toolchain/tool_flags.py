"""Normalizes the flags that a user or a RUN line passes to an opt tool.

foldcheck supplies the tool's input and parses its output, so no flag may replace, redirect or abbreviate either.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
lazy import shlex

from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import read_source_text

# foldcheck chooses how the input is split, and how the output is printed and verified.
_OUTPUT_FLAGS = re.compile(
    r"o|output-split-marker|split-input-file|allow-unregistered-dialect|verify-(diagnostics|each|roundtrip)"
    r"|emit-bytecode.*|elide-resource-data-from-bytecode|debug(-only)?|color|dump-pass-pipeline|print-(all-)?options"
    r"|mlir-(print|elide|pretty|timing|pass-statistics|use-nameloc|output-format|very-unsafe-disable-verifier).*"
)
# The tool prints a listing for these, and exits without reading its input.
_LISTING_FLAGS = re.compile(r"h|help(-list)?(-hidden)?|version|list-passes|show-dialects")
# Without `=`, these consume the next argument, whatever it is.
_VALUE_FLAGS = re.compile(
    r"o|p|pass-pipeline|irdl-file|debug-only|output-split-marker|emit-bytecode-.*|mlir-output-format"
    r"|mlir-.*-(if-larger|display)|mlir-print-ir-(after|before|tree-dir)"
)
_INPUT_SUFFIXES = (".mlir", ".mlirbc")


class UnsupportedFlagError(InputError):
    """An argument with which the opt tool would not rewrite the input that foldcheck supplies."""


def get_flag_name(flag: str) -> str:
    """Return `flag` without its leading dashes and its value."""
    return flag.lstrip("-").partition("=")[0]


def normalize_flags(arguments: Iterable[str]) -> tuple[str, ...]:
    """Return `arguments` without output flags, and with each `--flag value` joined into `--flag=value`.

    No element of the result can be a positional argument. Raises UnsupportedFlagError.
    """
    flags: list[str] = []
    remaining, accepts_value = iter(arguments), False
    for argument in remaining:
        name = get_flag_name(argument)
        if argument.startswith("@"):
            raise UnsupportedFlagError(f"'{argument}' is a response file; pass the flags in it directly")
        if argument == "-":  # standard input, which the tool reads anyway
            accepts_value = False
        elif argument.startswith("-") and name:
            if _LISTING_FLAGS.fullmatch(name):
                raise UnsupportedFlagError(f"'{argument}' makes the opt tool exit without rewriting its input")
            if name == "split-input-file" and "=" in argument:
                raise UnsupportedFlagError(f"'{argument}' sets a custom split marker; only '// -----' is supported")
            if "=" not in argument and _VALUE_FLAGS.fullmatch(name):
                if (value := next(remaining, None)) is None:
                    raise UnsupportedFlagError(f"the flag '{argument}' requires a value")
                argument += f"={value}"
            is_retained = not _OUTPUT_FLAGS.fullmatch(name)
            flags += [argument] * is_retained
            accepts_value = is_retained and "=" not in argument
        elif accepts_value and name and not argument.endswith(_INPUT_SUFFIXES):
            flags[-1] += f"={argument}"
            accepts_value = False
        else:
            raise UnsupportedFlagError(
                f"'{argument}' is not a flag, and the opt tool would read it as its input; "
                "write a flag's value as --flag=value"
            )
    return tuple(flags)


def normalize_user_flags(arguments: Sequence[str]) -> tuple[str, ...]:
    """Like `normalize_flags`, for the `flags` of a command, with response files expanded. Raises InputError."""
    if isinstance(arguments, str):
        raise UnsupportedFlagError(f"expected flags to be a sequence of strings, got the string '{arguments}'")
    flags = normalize_flags(_expand_response_files(arguments))
    if arguments and not flags:
        raise UnsupportedFlagError(f"the flags '{' '.join(arguments)}' only control output; add a pass to run")
    return flags


def _expand_response_files(arguments: Iterable[str], parents: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield `arguments` with each `@FILE` replaced by the arguments in FILE. `parents` are being expanded."""
    for argument in arguments:
        if not argument.startswith("@"):
            yield argument
            continue
        if argument in parents:
            raise UnsupportedFlagError(f"the response file '{argument}' includes itself")
        try:
            contents = shlex.split(read_source_text(Path(argument[1:])))
        except (InputError, ValueError) as error:
            raise UnsupportedFlagError(f"cannot expand the response file '{argument}': {error}") from None
        yield from _expand_response_files(contents, (*parents, argument))
