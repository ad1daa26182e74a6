"""`foldcheck hunt`: runs rounds of batches until its budget is spent, and saves the findings."""

import itertools
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.results import Coverage, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.commands import differential
from foldcheck.commands.hunt_checker import HuntBatch, HuntChecker
from foldcheck.commands.opt import DEFAULT_FLAGS, select_checkable_chunks
from foldcheck.fuzzing.corpus import Corpus
from foldcheck.fuzzing.dialect_filter import parse_dialects
from foldcheck.fuzzing.executor import FindingKey, get_finding_key
from foldcheck.fuzzing.generators import rule_instances
from foldcheck.scheduling.result_collector import ProgressCallback, ResultCollector, SourceFile
from foldcheck.scheduling.task_runner import run_tasks
from foldcheck.scheduling.tasks import Task
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain import generic_form, pattern_applications
from foldcheck.toolchain.opt_tool import OptTool
from foldcheck.toolchain.output_files import write_file_atomically
from foldcheck.toolchain.pipeline_runner import is_script, isolate_function
from foldcheck.toolchain.tool_flags import normalize_user_flags

_BATCH_SIZE = 150  # programs
_MAX_BATCH_COUNT = 64  # in a round. The first rounds are short, as each passes its findings to the next.
_INITIAL_BATCH_COUNT = 6  # batches, which share the counterexamples of the rule library
_MAX_CORPUS_SIZE = 40  # programs of each kind that a batch gets to mutate
_MAX_SEED_PROGRAM_COUNT = 4  # kept for each pattern
_MAX_TEST_LENGTH = 20_000  # characters


class Budget(NamedTuple):
    """The limits and the seed of a hunt, which ends at the first limit that it reaches."""

    seconds: float
    programs: int | None
    seed: int


def run_hunt(
    tests: Iterable[SourceFile],
    output: Path,
    flags: Sequence[str],
    dialects: str | Iterable[str],
    budget: Budget,
    settings: Settings,
    collector: ResultCollector,
    progress: ProgressCallback | None,
) -> None:
    """Save the findings in `output`, and add them and the coverage to `collector`."""
    for option, limit in (("--seconds", budget.seconds), ("--programs", budget.programs)):
        if limit is not None and not limit > 0:
            raise InputError(f"{option} must be positive, got {limit}")
    if settings.update_baseline:
        raise InputError("a hunt has no baseline to update; to ignore known bugs, use --against")
    hunt = _Hunt(
        output, normalize_user_flags(flags), parse_dialects(dialects), budget, settings, collector, progress
    )
    hunt.load_tests(tests)
    try:
        hunt.run_rounds()
    finally:
        hunt.report_coverage()


class _Hunt:
    """The state of one campaign: its corpus, coverage and findings."""

    def __init__(
        self,
        output: Path,
        flags: Sequence[str],
        dialects: Sequence[str],
        budget: Budget,
        settings: Settings,
        collector: ResultCollector,
        progress: ProgressCallback | None,
    ) -> None:
        self._dialects = dialects
        self._start = time.time()
        self._output, self._budget, self._collector, self._progress = output, budget, collector, progress
        self._pattern, self._seed = settings.pattern, f"{budget.seed}/{settings.shard[0] if settings.shard else 1}"
        self._checker = HuntChecker(settings._replace(cache=False, shard=None), flags)
        self._rng = random.Random(self._seed)
        self._batch_indices = itertools.count()
        self._tests: list[str] = []
        self._seed_programs: dict[str, list[str]] = defaultdict(list)  # by each pattern that fired
        self._tried_patterns: set[str] = set()
        self._verdicts = Counter[Verdict]()
        self._errors = Counter[str]()
        self._finding_keys: set[FindingKey] = set()
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create the output directory {output}: {error.strerror}") from None

    def load_tests(self, tests: Iterable[SourceFile]) -> None:
        for source in tests:
            try:
                chunks = list(select_checkable_chunks(source.read(), self._collector))
                functions = list(_extract_functions(chunks, self._checker.executor.new.tool))
            except InputError as error:
                self._collector.add_error(source.name, error)
            else:
                self._tests += functions

    def run_rounds(self) -> None:
        remaining_count, deadline = self._budget.programs or sys.maxsize, self._start + self._budget.seconds
        rule_instances.load_rules()  # once, and not in each worker
        for round_number in itertools.count(1):
            count = min(remaining_count, _BATCH_SIZE * min(2 * round_number, _MAX_BATCH_COUNT))
            self._run_round(
                [
                    self._create_batch(min(_BATCH_SIZE, count - start), deadline)
                    for start in range(0, count, _BATCH_SIZE)
                ]
            )
            remaining_count -= count
            if not remaining_count or time.time() > deadline:
                return

    def _create_batch(self, count: int, deadline: float) -> HuntBatch:
        def sample_texts(texts: Sequence[str]) -> list[str]:
            return self._rng.sample(texts, min(len(texts), _MAX_CORPUS_SIZE))

        batch_index = next(self._batch_indices)
        rule_slice = (
            slice(batch_index, None, _INITIAL_BATCH_COUNT) if batch_index < _INITIAL_BATCH_COUNT else slice(0)
        )
        patterns = [
            name
            for name in self._seed_programs
            if not self._pattern or pattern_applications.is_pattern_named(name, self._pattern)
        ]
        corpus = Corpus(
            sample_texts(self._tests),
            sample_texts([text for name in sorted(patterns) for text in self._seed_programs[name]]),
            rule_slice,
        )
        seen = frozenset(self._seed_programs), frozenset(self._finding_keys)
        return HuntBatch(
            f"{self._seed}/{batch_index}", count, corpus, self._dialects, *seen, deadline, not batch_index
        )

    def _run_round(self, batches: Sequence[HuntBatch]) -> None:
        def report_progress(*_: int) -> None:
            if self._progress:
                total = int(min(self._budget.seconds, 1e9))
                self._progress(min(int(time.time() - self._start), total), total)

        collector = ResultCollector(report_progress)
        work = [(collector.allocate_slot(), Task("", Chunk(""), item, is_large=True)) for item in batches]
        try:
            run_tasks(self._checker, work, collector)
        finally:  # Ctrl-C must not lose what this round has found
            for result in collector.report.results:
                self._record_result(result)

    def _record_result(self, result: Result) -> None:
        self._verdicts.update(result.coverage.verdicts if result.coverage else [result.verdict])
        self._errors.update([result.message] if result.verdict is Verdict.ERROR else [])
        fired = result.coverage.fired if result.coverage else filter(None, [result.pattern])
        self._tried_patterns.update(result.coverage.never_fired if result.coverage else ())
        for pattern in fired:
            seed_programs = self._seed_programs[pattern]
            if result.before and result.verdict is not Verdict.VACUOUS:
                capacity = _MAX_CORPUS_SIZE if self._pattern else _MAX_SEED_PROGRAM_COUNT
                seed_programs[:] = sorted([*seed_programs, result.before], key=lambda _: self._rng.random())[
                    :capacity
                ]
        if not result.coverage and result.before and get_finding_key(result) not in self._finding_keys:
            self._finding_keys.add(get_finding_key(result))
            self._save_finding(result)

    def _choose_directory(self, key: FindingKey) -> Path:
        """Return a path for the finding `key` that does not exist yet, so that earlier findings are kept."""
        words = re.findall(r"\w+", " ".join(filter(None, (key.change, key.culprit[:80], key.kind))), re.ASCII)
        names = ("-".join(words) + f"-{n}" * (n > 1) for n in itertools.count(1))
        return next(self._output / name for name in names if not (self._output / name).exists())

    def _save_finding(self, result: Result) -> None:
        directory = self._choose_directory(get_finding_key(result))
        # `verify` would report a lone before.mlir as an incomplete pair.
        input_name = "before.mlir" if result.after else "crash.mlir"
        for name, text in ((input_name, result.before), ("after.mlir", result.after)):
            if text:
                write_file_atomically(directory / name, text.strip() + "\n")
        flags = self._checker.executor.flags
        file = str(directory / input_name)
        self._collector.allocate_slot().append(
            result._replace(file=file, line=result.line or 1, flags=flags, before=None)
        )

    def report_coverage(self) -> None:
        fired, tried = sorted(self._seed_programs), set(self._tried_patterns)
        if self._checker.executor.flags == DEFAULT_FLAGS:
            tried_base_names = {name.partition("<")[0] for name in tried}
            tried |= rule_instances.list_canonicalization_patterns() - tried_base_names
        verdicts = {verdict: self._verdicts[verdict] for verdict in Verdict if self._verdicts[verdict]}
        self._collector.coverage = Coverage(verdicts, tuple(fired), tuple(sorted(tried.difference(fired))))
        for message in (message for message in self._errors if "foldcheck" in message):  # internal errors
            self._collector.add_fatal_error("", InputError(message))
        if self._errors and not self._finding_keys and set(verdicts) == {Verdict.ERROR}:
            reason = self._errors.most_common(1)[0][0]
            self._collector.add_fatal_error("", InputError(f"the tool rejected every program: {reason}"))
        elif self._pattern and not any(
            pattern_applications.is_pattern_named(name, self._pattern) for name in fired
        ):
            self._collector.add_fatal_error("", differential.make_never_fired_error(self._pattern, sorted(tried)))


def _extract_functions(chunks: Sequence[Chunk], tool: OptTool) -> Iterator[str]:
    """Yield each function with its dependencies, in the generic form. Raises InputError if the tool parses none."""
    outcomes = generic_form.print_generic_forms(tool, chunks)
    programs = [
        generic_form.parse_generic_output("", c, outcome, InputError(""))
        for c, outcome in zip(chunks, outcomes, strict=True)
    ]
    if programs and isinstance(programs[0], InputError) and all(isinstance(p, InputError) for p in programs):
        raise programs[0]
    for program in (program for program in programs if isinstance(program, ParsedModule)):
        texts = (
            isolate_function(function, program)
            for function in program.functions.values()
            if not is_script(function.op)
        )
        yield from (text for text in texts if len(text) <= _MAX_TEST_LENGTH)
