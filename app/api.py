"""The typed functions behind each command. Invalid input returns an `error` result, not an exception."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foldcheck.checks.results import Interrupted, Report
from foldcheck.checks.settings import PathLike, Settings
from foldcheck.commands.exit_policy import ExitPolicy
from foldcheck.commands.input_files import find_pairs, find_sources
from foldcheck.commands.opt import DEFAULT_FLAGS, run_opt
from foldcheck.commands.verify import Enricher, run_verify
from foldcheck.scheduling.result_collector import ProgressCallback, ResultCollector, SourceFile
from foldcheck.syntax.ir.errors import InputError
lazy from foldcheck.commands.hunt import Budget, run_hunt
lazy from foldcheck.commands.prove import run_infer, run_prove
lazy from foldcheck.commands.reduce import run_reduce
lazy from foldcheck.toolchain.triage.replay import replay_refutation

_DEFAULT_SETTINGS = Settings()


class Text(NamedTuple):
    """In-memory text that is accepted in place of a file."""

    name: str
    text: str


def verify(
    before: PathLike | Text,
    after: PathLike | Text,
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
) -> Report:
    """Check each function of the file `after` against the function of the same name in the file `before`."""
    old, new = (
        SourceFile(*side) if isinstance(side, Text) else SourceFile(os.fspath(side)) for side in (before, after)
    )
    return _verify_pairs(lambda _: [(old, new)], settings, old.name, progress)


def verify_text(before: str, after: str, settings: Settings = _DEFAULT_SETTINGS) -> Report:
    """Like `verify`, on MLIR text."""
    return verify(Text("<before>", before), Text("<after>", after), _adapt_settings_for_text(settings))


def verify_folders(
    folders: PathLike | Iterable[PathLike],
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
) -> Report:
    """Check each X.src.mlir/X.tgt.mlir and before.mlir/after.mlir pair below the directories `folders`."""
    return _verify_pairs(partial(find_pairs, _to_path_list(folders)), settings, "", progress)


def opt(
    paths: PathLike | Iterable[PathLike],
    flags: Sequence[str] = DEFAULT_FLAGS,
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    each_step: bool = False,
) -> Report:
    """Run the opt tool with `flags` on files and directories, and check each function that it changes.

    With `each_step`, each intermediate rewrite is also checked separately.
    """
    return _opt_paths(paths, flags, settings, progress, each_step)


def opt_run_lines(
    paths: PathLike | Iterable[PathLike],
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    each_step: bool = False,
) -> Report:
    """Like `opt`, once for each lit RUN line of each file, with the flags of that line."""
    return _opt_paths(paths, None, settings, progress, each_step)


def opt_text(
    text: str,
    flags: Sequence[str] = DEFAULT_FLAGS,
    settings: Settings = _DEFAULT_SETTINGS,
    *,
    each_step: bool = False,
) -> Report:
    """Like `opt`, on MLIR text."""
    source, settings = SourceFile("<text>", text), _adapt_settings_for_text(settings)
    return _collect_report(
        lambda collector: run_opt([source], flags, settings, collector, each_step), settings, source.name
    )


def reduce(
    path: PathLike,
    output: PathLike,
    flags: Sequence[str] = DEFAULT_FLAGS,
    settings: Settings = _DEFAULT_SETTINGS,
    *,
    function: str | None = None,
) -> Report:
    """Minimize `function`, or the first function in `path` that the opt tool miscompiles or crashes on.

    `output` receives a lit test, and always holds the smallest one so far. The report has one result, for that
    test.
    """
    source = SourceFile(os.fspath(path))

    def run_checks(collector: ResultCollector) -> None:
        settings.validate()
        _reject_smt_export_options(settings)
        run_reduce(source, Path(output), flags, function, settings, collector)

    return _collect_report(run_checks, _DEFAULT_SETTINGS, source.name)


def hunt(
    output: PathLike,
    tests: PathLike | Iterable[PathLike] = (),
    flags: Sequence[str] = DEFAULT_FLAGS,
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    seconds: float = 60,
    programs: int | None = None,
    seed: int = 0,
    dialects: str | Iterable[str] = (),
) -> Report:
    """Generate programs, also from the files and directories `tests`, until `seconds` or `programs` is reached.

    Each distinct bug in the opt tool is one result, and one directory in `output`.
    `dialects` restricts the programs to those built around ops of these dialects.
    """

    def run_checks(collector: ResultCollector) -> None:
        sources, budget = find_sources(_to_path_list(tests), collector), Budget(seconds, programs, seed)
        _reject_smt_export_options(settings)
        run_hunt(sources, Path(output), flags, dialects, budget, settings, collector, progress)

    return _collect_report(run_checks, settings._replace(baseline=None, update_baseline=False), "")


def replay(
    before: PathLike, after: PathLike, settings: Settings = _DEFAULT_SETTINGS, *, output: PathLike | None = None
) -> Report:
    """Like `verify`, and run each counterexample with MLIR's tools.

    The programs are saved in the directory `output`.
    """
    pair, output_directory = (
        (SourceFile(os.fspath(before)), SourceFile(os.fspath(after))),
        None if output is None else Path(output),
    )
    return _verify_pairs(
        lambda _: [pair],
        settings,
        pair[0].name,
        None,
        partial(replay_refutation, output_directory=output_directory),
    )


def prove(
    paths: PathLike | Iterable[PathLike] = (),
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
    *,
    conformance: bool = False,
    rule: str | None = None,
) -> Report:
    """Prove the rules of .fold files and directories; with no path, those of the bundled library.

    With `conformance`, also check that the opt tool implements each rule. `rule` selects one rule by name.
    """
    return _collect_report(
        lambda collector: run_prove(_to_path_list(paths), settings, collector, conformance, rule),
        settings,
        "",
        progress,
        "rule",
    )


def infer(
    paths: PathLike | Iterable[PathLike] = (),
    settings: Settings = _DEFAULT_SETTINGS,
    progress: ProgressCallback | None = None,
) -> Report:
    """Infer each rule's weakest precondition; with no path, the condition for each op to preserve each encoding."""
    return _collect_report(
        lambda collector: run_infer(_to_path_list(paths), settings, collector), settings, "", progress, "rule"
    )


def _verify_pairs(
    get_pairs: Callable[[ResultCollector], Iterable[tuple[SourceFile, SourceFile]]],
    settings: Settings,
    file: str,
    progress: ProgressCallback | None = None,
    enrich: Enricher | None = None,
) -> Report:
    return _collect_report(
        lambda collector: run_verify(get_pairs(collector), settings, collector, enrich),
        settings,
        file,
        progress,
    )


def _reject_smt_export_options(settings: Settings) -> None:
    if settings.needs_smt_export:
        raise InputError("this command does not support --emit-smt or --cross-check; use them on its output")


def _adapt_settings_for_text(settings: Settings) -> Settings:
    """Return `settings` without the cache and, by default, without workers.

    The text functions are often called in a loop, where both cost more than they save.
    """
    return settings._replace(jobs=settings.jobs or 0, cache=False)


def _opt_paths(
    paths: PathLike | Iterable[PathLike],
    flags: Sequence[str] | None,
    settings: Settings,
    progress: ProgressCallback | None,
    each_step: bool,
) -> Report:
    def run_checks(collector: ResultCollector) -> None:
        run_opt(find_sources(_to_path_list(paths), collector), flags, settings, collector, each_step)

    return _collect_report(run_checks, settings, "", progress)


def _to_path_list(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def _collect_report(
    run_checks: Callable[[ResultCollector], None],
    settings: Settings,
    file: str,
    progress: ProgressCallback | None = None,
    subject: str = "function",
) -> Report:
    """Call `run_checks` and return its report, with the exit policy applied and errors converted to results."""
    collector, policy = ResultCollector(progress), None
    try:
        settings.validate()
        policy = ExitPolicy(settings)
        run_checks(collector)
        if not collector.report.results and collector.report.exit_code:
            collector.add_fatal_error(file, InputError(f"found no {subject} to check"))
            return collector.report
        return policy.build_report(collector, is_done=True)
    except InputError as error:
        collector.add_fatal_error("", error)
        return collector.report
    except OSError as error:
        collector.add_fatal_error("", InputError(f"an operating system call failed: {error}"))
        return collector.report
    except KeyboardInterrupt:
        raise Interrupted(policy.build_report(collector, is_done=False) if policy else collector.report) from None
