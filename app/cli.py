"""The command line: shared options, progress and output. The commands are in `subcommands`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from tqdm import tqdm

from foldcheck import reports
from foldcheck.checks.function_check import make_error_result
from foldcheck.checks.results import Interrupted, Report
from foldcheck.checks.settings import DEFAULT_MEMORY_MB, DEFAULT_TIMEOUT, Settings
from foldcheck.scheduling.result_collector import ProgressCallback
from foldcheck.streams import StreamName, get_stream, is_terminal, run_with_error_handler, write_stream
from foldcheck.subcommands import COMMANDS, CommandArguments, UsageError
from foldcheck.syntax.ir.errors import InputError

_EXIT_CODES_HELP = (
    "exit codes: 0 all proved or unchanged, 1 refuted, 2 error, 3 vacuous, bounded, unknown or unsupported"
)


_RENDERERS: dict[str, Callable[[Report], str]] = {
    "text": reports.to_text,
    "json": reports.to_json,
    "junit": reports.to_junit,
    "sarif": reports.to_sarif,
    "github": reports.to_github,
    "html": reports.to_html,
    "table": reports.to_table,
}


def main(argv: Sequence[str] | None = None) -> int:
    return run_with_error_handler(lambda: _run_command(list(sys.argv[1:] if argv is None else argv)))


def _run_command(arguments: list[str]) -> int:
    separator_index = arguments.index("--") if "--" in arguments else len(arguments)
    parser, flags = _build_parser(), arguments[separator_index + 1 :]
    # `parse_known_args` allows options between paths.
    options, extra = parser.parse_known_args(arguments[:separator_index])
    command = COMMANDS[options.command]
    if unknown := [argument for argument in extra if argument.startswith("-") and argument != "-"]:
        parser.error(f"unknown option {unknown[0]}" + "; the tool's flags go after --" * command.takes_flags)
    if flags and not command.takes_flags:
        parser.error(f"`{options.command}` takes no flags after --")
    report_stream: StreamName = "stderr" if vars(options).get("pass_through") else "stdout"
    get_stream(report_stream)  # fails before the run if it is closed
    try:
        with _open_progress_bar() as progress:
            report = command.run(
                CommandArguments(options.paths + extra, flags, options, _build_settings(options), progress)
            )
    except UsageError as error:
        parser.error(str(error))
    except InputError as error:
        report = Report((make_error_result("", error)._replace(is_fatal=True),))
    except Interrupted as interrupt:
        report = interrupt.report
    uses_color = options.format == "text" and is_terminal(report_stream) and not os.environ.get("NO_COLOR")
    text = reports.to_text(report, colour=True) if uses_color else _RENDERERS[options.format](report)
    write_stream(report_stream, text + "\n")
    return report.exit_code


def _build_settings(options: argparse.Namespace) -> Settings:
    """Return the project's settings, with each option overriding a value or extending a list."""
    project = Settings.from_file(options.config) if options.config else Settings.of_project()
    keep_attr, drop_attr = options.keep_attr, options.drop_attr
    return project._replace(
        tool=options.tool or project.tool,
        timeout=options.timeout or project.timeout,
        load=[*options.load, *project.load],
        keep_attr=[*keep_attr, *(name for name in project.keep_attr if name not in drop_attr)],
        drop_attr=[*drop_attr, *(name for name in project.drop_attr if name not in keep_attr)],
        allow_encoding_loss=options.allow_encoding_loss or project.allow_encoding_loss,
        assume_no_poison=options.assume_no_poison or project.assume_no_poison,
        assume_elided_equal=options.assume_elided_equal or project.assume_elided_equal,
        index_bitwidth=options.index_bitwidth or project.index_bitwidth,
        jobs=options.jobs or project.jobs,
        memory=options.memory or project.memory,
        cache=project.cache and not options.no_cache,
        shard=options.shard,
        scheduler=options.scheduler,
        baseline=options.baseline or project.baseline,
        emit_smt=options.emit_smt,
        cross_check=options.cross_check,
        update_baseline=options.update_baseline,
        fail_on=project.fail_on if options.fail_on is None else options.fail_on,
    )


def _build_parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--tool", metavar="PATH", help="the opt tool (default: mlir-opt, mlir-opt-NN or iree-opt)")
    shared.add_argument("--format", choices=_RENDERERS, default="text")
    shared.add_argument(
        "--timeout",
        type=_parse_seconds,
        metavar="SECONDS",
        help=f"timeout per check (default: {DEFAULT_TIMEOUT:g})",
    )
    for option, metavar, help_text in (
        ("--load", "FILE", "read declarations from a .fold file"),
        ("--keep-attr", "NAME", "an op that replaces an op with this attribute must preserve it"),
        ("--drop-attr", "NAME", "an op that changes must drop this attribute"),
    ):
        shared.add_argument(option, action="append", default=[], metavar=metavar, help=help_text)
    shared.add_argument(
        "--allow-encoding-loss", action="store_true", help="report a lost encoding as a note, not a refutation"
    )
    shared.add_argument("--config", metavar="FILE", help="the settings (default: the nearest foldcheck.toml)")
    semantics = shared.add_argument_group("semantics")
    semantics.add_argument("--assume-no-poison", action="store_true", help="assume that no argument holds poison")
    semantics.add_argument(
        "--assume-elided-equal",
        action="store_true",
        help="assume that elided constants at corresponding positions hold the same data",
    )
    semantics.add_argument(
        "--index-bitwidth",
        type=_parse_positive_integer,
        metavar="N",
        help=f"the width of index where no data layout specifies one (default: {Settings().index_bitwidth})",
    )
    exit_policy = shared.add_argument_group("exit policy")
    exit_policy.add_argument("--baseline", metavar="FILE", help="accept the results that this file records")
    exit_policy.add_argument(
        "--update-baseline", action="store_true", help="record the results that are not proved"
    )
    exit_policy.add_argument(
        "--fail-on",
        type=lambda text: text.replace(",", " ").split() or [text],
        action="extend",
        metavar="VERDICT,...",
        help="only these verdicts fail the run (default: all but proved and unchanged)",
    )
    evidence = shared.add_argument_group("evidence")
    evidence.add_argument("--emit-smt", metavar="DIR", help="write each obligation as an SMT-LIB file")
    evidence.add_argument("--cross-check", action="store_true", help="check each verdict again with cvc5")
    scheduling = shared.add_argument_group("large runs")
    scheduling.add_argument(
        "-j", "--jobs", type=_parse_positive_integer, metavar="N", help="worker processes (default: one per core)"
    )
    scheduling.add_argument(
        "--memory",
        type=_parse_positive_integer,
        metavar="MB",
        help=f"memory limit per worker (default: {DEFAULT_MEMORY_MB})",
    )
    scheduling.add_argument("--no-cache", action="store_true", help="do not read or write the result cache")
    scheduling.add_argument("--shard", type=_parse_shard, metavar="I/N", help="run only shard I of N")
    scheduling.add_argument("--scheduler", metavar="ADDRESS", help="run the checks on this Dask cluster")
    parser = argparse.ArgumentParser(
        prog="foldcheck",
        description="Prove or refute MLIR rewrites for every dynamic size.",
        epilog=_EXIT_CODES_HELP,
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        subparser = commands.add_parser(
            name,
            parents=[shared],
            usage=f"foldcheck {name} [options] {command.usage}",
            help=command.help_text,
            description=command.help_text,
            epilog=_EXIT_CODES_HELP,
        )
        subparser.add_argument("paths", nargs="+" if command.needs_paths else "*", metavar="PATH")
        for option, keywords in command.options.items():
            subparser.add_argument(*option.split(), **keywords)
    return parser


def _parse_seconds(text: str) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, found '{text}'")


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a positive integer, found '{text}'")
    return int(text)


def _parse_shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, found '{text}'")
    return int(index), int(count)


@contextmanager
def _open_progress_bar() -> Iterator[ProgressCallback | None]:
    """Yield a progress callback, or None if standard error is not a terminal."""
    if not is_terminal("stderr"):
        yield None
        return
    bars: list[Any] = []

    def update_bar(done_count: int, total_count: int) -> None:
        if not bars and total_count > 1:
            tqdm.monitor_interval = 0  # no thread may hold a lock when a worker is forked
            bars.append(tqdm(total=total_count, unit=" chunks", leave=False))
        for bar in bars:
            bar.update(done_count - bar.n)

    try:
        yield update_bar
    finally:
        for bar in bars:
            bar.close()
