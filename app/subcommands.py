"""One table entry and one function for each command."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from foldcheck import api
from foldcheck.checks.results import Report
from foldcheck.checks.settings import Settings
from foldcheck.commands.opt import DEFAULT_FLAGS
from foldcheck.scheduling.result_collector import ProgressCallback
from foldcheck.streams import get_stream, write_stream


class UsageError(Exception):
    """The command line is invalid."""


class CommandArguments(NamedTuple):
    """The parsed command line. `flags` are the arguments after `--`, and `options` has the command's options."""

    paths: list[str]
    flags: list[str]
    options: argparse.Namespace
    settings: Settings
    progress: ProgressCallback | None


class Subcommand(NamedTuple):
    """A CLI command. `options` maps an option's space-separated names to the keywords of `add_argument`."""

    run: Callable[[CommandArguments], Report]
    usage: str
    help_text: str
    options: Mapping[str, Mapping[str, Any]] = {}
    takes_flags: bool = False
    needs_paths: bool = True


def _make_boolean_option(help_text: str) -> dict[str, str]:
    return {"action": "store_true", "help": help_text}


def _handle_verify(arguments: CommandArguments) -> Report:
    paths = [Path(path) for path in arguments.paths]
    if arguments.paths.count("-") > 1 or (arguments.options.pass_through and arguments.paths[1:] != ["-"]):
        raise UsageError("in a pipeline, use `verify BEFORE -`, which reads AFTER from standard input")
    if len(paths) == 2 and not any(path.is_dir() for path in paths):
        before, after = (_read_standard_input(arguments) if path == "-" else path for path in arguments.paths)
        return api.verify(before, after, arguments.settings, arguments.progress)
    if any(path.is_file() for path in paths):
        raise UsageError(
            f"verify takes two files, BEFORE and AFTER, or directories; got {' '.join(arguments.paths)}"
        )
    return api.verify_folders(arguments.paths, arguments.settings, arguments.progress)


def _read_standard_input(arguments: CommandArguments) -> api.Text:
    data = get_stream("stdin").buffer.read()
    if arguments.options.pass_through:
        write_stream("stdout", data)
    return api.Text("<stdin>", data.decode("utf-8", "surrogateescape"))


def _add_differential_settings(arguments: CommandArguments) -> CommandArguments:
    """Return `arguments` with `--against` and `--pattern` copied into its settings."""
    return arguments._replace(
        settings=arguments.settings._replace(against=arguments.options.against, pattern=arguments.options.pattern)
    )


def _handle_hunt(arguments: CommandArguments) -> Report:
    options, flags, settings = (
        arguments.options,
        arguments.flags or DEFAULT_FLAGS,
        _add_differential_settings(arguments).settings,
    )
    budget = {"seconds": options.seconds, "programs": options.programs, "seed": options.seed}
    return api.hunt(
        options.output, arguments.paths, flags, settings, arguments.progress, dialects=options.dialect, **budget
    )


def _handle_opt(arguments: CommandArguments) -> Report:
    arguments, each_step = _add_differential_settings(arguments), arguments.options.each_step
    if not arguments.options.run_lines:
        return api.opt(
            arguments.paths,
            arguments.flags or DEFAULT_FLAGS,
            arguments.settings,
            arguments.progress,
            each_step=each_step,
        )
    if arguments.flags:
        raise UsageError("--run-lines takes the flags from the files, so none may follow --")
    return api.opt_run_lines(arguments.paths, arguments.settings, arguments.progress, each_step=each_step)


def _handle_reduce(arguments: CommandArguments) -> Report:
    if len(arguments.paths) != 1:
        raise UsageError(f"reduce takes one file, got {len(arguments.paths)}")
    name = arguments.options.function and arguments.options.function.removeprefix("@")
    return api.reduce(
        arguments.paths[0],
        arguments.options.output,
        arguments.flags or DEFAULT_FLAGS,
        arguments.settings,
        function=name,
    )


def _handle_replay(arguments: CommandArguments) -> Report:
    if len(arguments.paths) != 2:
        raise UsageError(f"replay takes two files, BEFORE and AFTER; got {len(arguments.paths)}")
    return api.replay(arguments.paths[0], arguments.paths[1], arguments.settings, output=arguments.options.output)


_DIFFERENTIAL_OPTIONS = {
    "--against": {"metavar": "OLD_TOOL", "help": "compare with an older build; only regressions exit 1"},
    "--pattern": {"metavar": "NAME", "help": "check only this pattern, and fail if it never fires"},
}

COMMANDS = {
    "verify": Subcommand(
        _handle_verify,
        "BEFORE AFTER | DIR...",
        "check each function against the function of the same name in another file",
        {
            "--pass-through": _make_boolean_option(
                "with - for AFTER, copy it to standard output, and report on standard error"
            )
        },
    ),
    "opt": Subcommand(
        _handle_opt,
        "PATH... [-- FLAGS]",
        "run an opt tool (default flag: --canonicalize) and check what it changes",
        {
            "--run-lines": _make_boolean_option("take the flags from each file's lit RUN lines"),
            "--each-step": _make_boolean_option("also check each rewrite separately"),
            **_DIFFERENTIAL_OPTIONS,
        },
        takes_flags=True,
    ),
    "hunt": Subcommand(
        _handle_hunt,
        "[TEST...] [-- FLAGS]",
        "generate programs, also from your tests, and keep those that the opt tool miscompiles",
        {
            "-o --output": {
                "metavar": "DIR",
                "default": "findings",
                "help": "output directory (default: findings)",
            },
            "--seconds": {"metavar": "N", "type": float, "default": 60, "help": "time budget (default: 60)"},
            "--programs": {"metavar": "N", "type": int, "help": "stop after N programs"},
            "--seed": {"metavar": "N", "type": int, "default": 0, "help": "random seed (default: 0)"},
            "--dialect": {
                "metavar": "NAME",
                "action": "append",
                "default": [],
                "help": "generate programs around the ops of this dialect (repeatable, or comma-separated)",
            },
            **_DIFFERENTIAL_OPTIONS,
        },
        takes_flags=True,
        needs_paths=False,
    ),
    "prove": Subcommand(
        lambda arguments: api.prove(
            arguments.paths, arguments.settings, arguments.progress, conformance=bool(arguments.options.tool)
        ),
        "[PATH...]",
        "prove .fold rules (default: the bundled library); with --tool, check that the tool follows them",
        needs_paths=False,
    ),
    "infer": Subcommand(
        lambda arguments: api.infer(arguments.paths, arguments.settings, arguments.progress),
        "[PATH...]",
        "infer each rule's weakest precondition (default: when each op may preserve each encoding)",
        needs_paths=False,
    ),
    "reduce": Subcommand(
        _handle_reduce,
        "FILE -o OUT [-- FLAGS]",
        "minimize a function that the opt tool miscompiles or crashes on",
        {
            "-o --output": {"metavar": "OUT", "required": True, "help": "the lit test to write"},
            "--function": {"metavar": "NAME", "help": "the function to reduce (default: the first that fails)"},
        },
        takes_flags=True,
    ),
    "replay": Subcommand(
        _handle_replay,
        "BEFORE AFTER",
        "verify, and run each counterexample with MLIR's own tools",
        {"-o --output": {"metavar": "DIR", "help": "save the replayed programs in this directory"}},
    ),
}
