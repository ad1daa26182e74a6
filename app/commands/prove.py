"""`foldcheck prove` and `foldcheck infer`: checks the rules of files and directories."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Literal

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import make_error_result
from foldcheck.checks.results import Result, Verdict
from foldcheck.checks.rules.frontend.rule_files import (
    LIBRARY_DIRECTORY,
    PROPAGATION_DIRECTORY,
    EncodingSample,
    RuleEntry,
    RuleFile,
)
from foldcheck.checks.rules.prove import prove_rule
from foldcheck.checks.rules.rule import Rule
from foldcheck.checks.settings import Settings
from foldcheck.commands.input_files import find_inputs
from foldcheck.scheduling.cache_key import compute_digest
from foldcheck.scheduling.result_collector import ResultCollector
from foldcheck.scheduling.task_runner import run_tasks
from foldcheck.scheduling.tasks import Check, Checker, PreparedTask, Task
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import find_tool
lazy from foldcheck.checks.rules.inference.weakest_precondition import infer_precondition
lazy from foldcheck.commands.conformance import ConformanceTester

RuleCheckFunction = Callable[[Rule, Context], Result]


class _RuleChecker(Checker[RuleEntry]):
    def __init__(self, settings: Settings, mode: Literal["prove", "conform", "infer"]) -> None:
        super().__init__(settings, mode)
        self._mode, self._default_context, self._contexts = mode, Context(settings), dict[Path, Context]()
        self._check_rule: RuleCheckFunction = prove_rule
        if mode == "conform":
            self._check_rule, self.timeout_multiplier, self.tool = (
                ConformanceTester(settings).prove_rule,
                3,
                find_tool(settings.tool),
            )
        elif mode == "infer":
            self._check_rule, self.timeout_multiplier = infer_precondition, 4

    def get_context(self, rule_file: RuleFile) -> Context:
        """Return the context with the declarations of `rule_file`. Raises InputError for an invalid declaration."""
        if rule_file.has_declarations and rule_file.path not in self._contexts:
            self._contexts[rule_file.path] = Context(
                self.settings._replace(load=[rule_file.path, *self.settings.load])
            )
        return self._contexts.get(rule_file.path, self._default_context)

    def get_cache_key_data(self, item: RuleEntry) -> object:
        if self._mode == "conform":
            return None
        return self._mode, item.file.source.name, compute_digest(item.file.source.text), item.span.line, item.sample

    def prepare_tasks(self, items: Sequence[RuleEntry]) -> list[PreparedTask]:
        return [PreparedTask([self._make_check(entry)]) for entry in items]

    def _make_check(self, entry: RuleEntry) -> Check:
        placeholder = Result(Verdict.UNKNOWN, file=entry.file.source.name, line=entry.span.line, name=entry.name)
        return Check(
            placeholder,
            partial(_check_entry, entry, self.get_context(entry.file), self._check_rule),
            output=entry.collect_source(),
        )


def run_prove(
    paths: Sequence[Path], settings: Settings, collector: ResultCollector, conformance: bool, name: str | None
) -> None:
    """Prove the rules below `paths`, or only the rule called `name`."""
    checker = _RuleChecker(settings, "conform" if conformance else "prove")
    entries = _load_entries(paths or [LIBRARY_DIRECTORY], checker, collector)
    collector.is_complete = name is None
    _run_entries(
        checker, (entry for entry in entries if not entry.is_question and name in (None, entry.name)), collector
    )


def run_infer(paths: Sequence[Path], settings: Settings, collector: ResultCollector) -> None:
    """Infer the weakest precondition of each rule below `paths`, or of the bundled propagation rules."""
    if not paths:
        has_user_encodings = any(RuleFile(Path(path)).get_encoding_samples() for path in settings.load)
        paths = [
            PROPAGATION_DIRECTORY / "questions.fold",
            *(map(Path, settings.load) if has_user_encodings else [PROPAGATION_DIRECTORY / "rebuilding.fold"]),
        ]
    checker = _RuleChecker(settings, "infer")
    samples = [sample for path in settings.load for sample in RuleFile(Path(path)).get_encoding_samples()]
    _run_entries(checker, _load_entries(paths, checker, collector, samples), collector)


def _load_entries(
    paths: Sequence[Path], checker: _RuleChecker, collector: ResultCollector, samples: Sequence[EncodingSample] = ()
) -> Iterator[RuleEntry]:
    for file in find_inputs(paths, ".fold", collector):
        try:
            rule_file = RuleFile(file)
            checker.get_context(rule_file)
        except InputError as error:
            collector.add_error(str(file), error)
            continue
        collector.texts[str(file)] = rule_file.source.text
        if checker.settings.scheduler:
            rule_file.path = file.absolute()
        yield from rule_file.list_entries(list(samples))


def _check_entry(entry: RuleEntry, context: Context, check_rule: RuleCheckFunction) -> Result:
    """Compile `entry` and return the result of `check_rule`. An exception becomes an `error` result."""
    start, file, line = time.perf_counter(), entry.file.source.name, entry.span.line
    try:
        rule = entry.compile()
        result = check_rule(rule, context)._replace(file=file, line=line, column=0, pattern=rule.pattern)
        if result.before and entry.file.has_declarations:
            result = result._replace(notes=(*result.notes, f"`verify` needs --load {file} for this pair"))
    except InputError as error:
        result = make_error_result(file, error)._replace(line=error.line or line)
    except Exception as error:  # an internal error in one rule must not abort the others
        result = Result(Verdict.ERROR, f"foldcheck failed on this rule: {error!r}", file=file, line=line)
    return result._replace(name=entry.name, seconds=time.perf_counter() - start)


def _run_entries(checker: _RuleChecker, entries: Iterator[RuleEntry], collector: ResultCollector) -> None:
    slots_and_tasks = [
        (collector.allocate_slot(), Task(entry.file.source.name, _extract_rule_chunk(entry), entry))
        for entry in entries
    ]
    run_tasks(checker, slots_and_tasks, collector)


def _extract_rule_chunk(entry: RuleEntry) -> Chunk:
    """Return the rule's text with the comments above it, which may hold a directive, but not those of the next
    rule.
    """
    preceding_lines = entry.file.source.text.split("\n", entry.span.line)[: entry.span.line - 1]
    comments = list(takewhile(_is_comment_or_blank, reversed(preceding_lines)))[::-1]
    rule_lines = list(dropwhile(_is_comment_or_blank, reversed(entry.span.text.strip().split("\n"))))[::-1]
    return Chunk("\n".join(comments + rule_lines), entry.span.line - len(comments))


def _is_comment_or_blank(line: str) -> bool:
    return line.lstrip()[:2] in ("//", "")
