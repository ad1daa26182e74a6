"""The task of a hunt: a batch of programs to generate and check."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.results import Change, Coverage, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.fuzzing.corpus import Corpus, generate_programs
from foldcheck.fuzzing.executor import FindingKey, ProgramExecutor, ToolOutcome, get_finding_key
from foldcheck.scheduling.tasks import Check, Checker, PreparedTask
from foldcheck.toolchain import pattern_applications
from foldcheck.toolchain.debug_counters import PipelineTimeline, ToolRunCache
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineRunner
from foldcheck.toolchain.triage import bisection

_MAX_PROBE_COUNT = 3  # per batch: each stops the tool at one pattern attempt to test whether it applied


class HuntBatch(NamedTuple):
    """`fired_patterns` and `finding_keys` are what the hunt has found so far. `deadline` is a `time.time()`."""

    seed: str
    size: int
    corpus: Corpus
    dialects: Sequence[str]
    fired_patterns: frozenset[str]
    finding_keys: frozenset[FindingKey]
    deadline: float
    is_first: bool  # even the shortest hunt checks something

    def is_late(self) -> bool:
        return time.time() > self.deadline


class HuntChecker(Checker[HuntBatch]):
    """Returns a result for each program, with its text as `before`. Only a new finding has no `coverage`."""

    timeout_multiplier = 8

    def __init__(self, settings: Settings, flags: Sequence[str]) -> None:
        super().__init__(settings, flags)
        self.executor = ProgramExecutor(settings, flags)
        self.tool = self.executor.new.tool.path
        self._finding_keys: set[FindingKey] = set()  # with what this worker has found since the round began

    def get_cache_key_data(self, item: HuntBatch) -> None:
        return None

    def prepare_tasks(self, items: Sequence[HuntBatch]) -> list[PreparedTask]:
        return [PreparedTask(self._create_checks(batch)) for batch in items]

    def _create_checks(self, batch: HuntBatch) -> list[Check]:
        self._finding_keys |= batch.finding_keys
        should_run = batch.is_first or not batch.is_late()
        deduplicator = (
            _FindingDeduplicator(self.executor, batch, self._finding_keys, self.settings.pattern)
            if should_run
            else None
        )
        placeholder = Result(Verdict.UNKNOWN)
        if not deduplicator:
            return [Check(placeholder, lambda: None)] * batch.size
        return [
            Check(placeholder, partial(deduplicator.check_program, n), deduplicator.reduce_finding)
            for n in range(batch.size)
        ]


class _PatternLogs:
    """The pattern applications that one tool logged for the programs of a batch."""

    def __init__(self, rewriter: PipelineRunner, rewrites: Sequence[ChunkRewrite]) -> None:
        self._runs = ToolRunCache(rewriter)
        starts = {
            rewrite: (rewrite.job.chunk.text, rewrite.job.flags)
            for rewrite in rewrites
            if rewrite.changed_functions
        }
        self._runs.fetch_logs(starts.values())
        self._timelines = {
            r: PipelineTimeline(self._runs, *start) for r, start in starts.items() if start in self._runs.logs
        }
        self._likely_steps = {
            rewrite: pattern_applications.find_candidate_attempts(timeline)
            for rewrite, timeline in self._timelines.items()
        }
        self.fired = defaultdict(
            set,
            zip(self._timelines, pattern_applications.infer_fired_patterns(self._timelines.values()), strict=True),
        )

    def probe_patterns(self, fired: frozenset[str], requested_pattern: str | None, rng: random.Random) -> None:
        """Test whether `requested_pattern`, or else a few patterns that are not in `fired`, applied."""
        if requested_pattern and pattern_applications.get_folded_op_name(requested_pattern):
            per_program = pattern_applications.find_applications(
                self._runs, list(self._timelines.values()), requested_pattern
            )
            for rewrite, applications in zip(self._timelines, per_program, strict=True):
                self.fired[rewrite] |= {requested_pattern} if applications else set()
            return
        for _ in range(_MAX_PROBE_COUNT):
            confirmed = fired.union(*self.fired.values())
            candidates = [
                (r, step)
                for r, steps in self._likely_steps.items()
                for step in steps
                if step.pattern not in confirmed
            ]
            candidates = [
                (r, step)
                for r, step in candidates
                if requested_pattern and pattern_applications.is_pattern_named(step.pattern, requested_pattern)
            ] or candidates
            if not candidates:
                return
            pattern = rng.choice(sorted({step.pattern or "" for _, step in candidates}))
            stop = rng.choice([step.stop_flags for _, step in candidates if step.pattern == pattern])
            candidates = [(rewrite, step) for rewrite, step in candidates if step.stop_flags == stop]
            applied = pattern_applications.resolve_attempts(
                self._runs, [(self._timelines[rewrite], step) for rewrite, step in candidates]
            )
            for (rewrite, step), application in zip(candidates, applied, strict=True):
                self.fired[rewrite] |= {step.pattern} if application and step.pattern else set()

    def get_tried_patterns(self, rewrite: ChunkRewrite) -> set[str]:
        return self._timelines[rewrite].attempted_patterns if rewrite in self._timelines else set()

    def find_first_applied_pattern(self, rewrite: ChunkRewrite) -> str | None:
        """Return the first pattern that applied, or else a fold that may have."""
        steps = self._likely_steps.get(rewrite, [])
        applied = (
            s.pattern
            for s in steps
            if pattern_applications.resolve_attempts(self._runs, [(self._timelines[rewrite], s)])[0]
        )
        return next(applied, None) or next(
            filter(pattern_applications.get_folded_op_name, reversed(self.list_suspects(rewrite))), None
        )

    def list_suspects(self, rewrite: ChunkRewrite) -> list[str]:
        """Return the patterns that probably applied, and the folds of the ops that changed."""
        before, after = (
            Counter((op.name, *(value.type for value in op.operands)) for op in program.module.walk())
            if isinstance(program, ParsedModule)
            else Counter()
            for program in (rewrite.before, rewrite.after)
        )
        patterns = [step.pattern or "" for step in self._likely_steps.get(rewrite, ())]
        return [*sorted(self.fired[rewrite]), *patterns, *(f"{name}::fold" for name, *_ in before - after)]


class _FindingDeduplicator:
    """Checks the programs of one batch, and reports each finding whose key is new."""

    def __init__(
        self, executor: ProgramExecutor, batch: HuntBatch, finding_keys: set[FindingKey], pattern: str | None
    ) -> None:
        self._executor, self._is_late, self._pattern, self._finding_keys = (
            executor,
            batch.is_late,
            pattern,
            finding_keys,
        )
        self._evidence: ToolOutcome | None = None  # of the last result, if that is a finding
        self._rng = random.Random(batch.seed)
        texts = generate_programs(
            batch.seed, batch.size, batch.corpus, pattern, executor.new.context, batch.dialects
        )
        self._programs = executor.run_tools(texts)
        self._logs = {
            rewriter: _PatternLogs(rewriter, [rewrites[n] for rewrites in self._programs])
            for n, rewriter in enumerate(filter(None, (executor.new, executor.old)))
        }
        for logs in list(self._logs.values())[: 2 if pattern else 1]:
            logs.probe_patterns(batch.fired_patterns, pattern, self._rng)

    def _is_requested(self, pattern: str | None) -> bool:
        return not self._pattern or pattern_applications.is_pattern_named(pattern, self._pattern)

    def check_program(self, index: int) -> Result | None:
        """Return the result of program `index`, or None if there is none or the deadline has passed."""
        if index >= len(self._programs) or (index and self._is_late()):
            return None
        rewrites = self._programs[index]
        logged_rewrites = list(zip(self._logs.values(), rewrites, strict=True))
        text, result, verdicts = rewrites[0].job.chunk.text, Result(Verdict.UNCHANGED), {}
        if not self._pattern or any(
            self._is_requested(name) for logs, r in logged_rewrites for name in logs.list_suspects(r)
        ):
            result, evidence = self._executor.check_program(rewrites)
            verdicts = {result.verdict: 1}
            if evidence and (finding := self._create_finding(result, evidence)):
                self._evidence = evidence
                return evidence.attach_reproducer(finding)
        fired = [*logged_rewrites[0][0].fired[rewrites[0]]]
        fired += filter(self._is_requested, logged_rewrites[-1][0].fired[rewrites[-1]] if self._pattern else ())
        coverage = Coverage(
            verdicts, tuple(sorted(set(fired))), tuple(logged_rewrites[0][0].get_tried_patterns(rewrites[0]))
        )
        return Result(result.verdict, result.message, before=text, coverage=coverage)

    def reduce_finding(self, result: Result) -> Result:
        """Return the reduced `result`. It is a separate step, so that a finding survives a killed reduction."""
        evidence, self._evidence = self._evidence, None
        should_reduce = result.change is not Change.STILL_WRONG  # a comparison of builds does not reduce old bugs
        return (
            evidence and should_reduce and self._executor.reduce_finding(result, evidence, self._is_late)
        ) or result

    def _create_finding(self, result: Result, evidence: ToolOutcome) -> Result | None:
        """Return `result` with its blame, or None for a likely duplicate: blame costs as much as fifty checks."""
        logs, failure = self._logs[evidence.rewriter], evidence.failure
        suspects = list(filter(self._is_requested, logs.list_suspects(evidence.rewrite)))
        if any(get_finding_key(result._replace(pattern=name)) in self._finding_keys for name in suspects):
            return None
        if result.change is Change.NO_LONGER_REWRITTEN:
            result = result._replace(pattern=logs.find_first_applied_pattern(evidence.rewrite))
        elif failure and failure.function:
            blame = bisection.find_blame(evidence.rewriter, evidence.rewrite, failure.function, failure.result.kind)
            result = result._replace(pattern=blame and blame.pattern, blame=blame)
        if get_finding_key(result) in self._finding_keys or not self._is_requested(result.pattern):
            return None
        self._finding_keys.add(get_finding_key(result))
        return result
