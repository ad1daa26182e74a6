"""Runs a batch of tasks, and reports the result of each check."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from foldcheck.checks import watchdog
from foldcheck.checks.comment_directives import resolve_markers
from foldcheck.checks.function_check import ParsedModule, make_error_result
from foldcheck.checks.refinement.solver_portfolio import SHORT_TIMEOUT_SECONDS
from foldcheck.checks.results import Blame, Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.scheduling.result_cache import CacheEntry, ResultCache
from foldcheck.scheduling.tasks import Check, Checker, PreparedTask, Task
from foldcheck.semantics.smt.context import term_scope
from foldcheck.syntax.source import Chunk
lazy from foldcheck.scheduling import smt_export
lazy from foldcheck.scheduling.output_digest import compute_output_digest

_FOLLOW_UP_TIMEOUT_MULTIPLIER = 8
_CONCLUSIVE_VERDICTS = (Verdict.PROVED, Verdict.UNCHANGED, Verdict.REFUTED, Verdict.VACUOUS)
_TRANSIENT_FAILURE = re.compile(r" crashed: | did not finish within |foldcheck failed ")

# Maps a task index to the indices of its requested checks, or to None for all of them.
TaskBatch = Mapping[int, Sequence[int] | None]


class CheckId(NamedTuple):
    task_index: int
    check_index: int


class BatchPlan(NamedTuple):
    """Each task's cache key and cache entry, and the checks that the worker will run, in order."""

    entries: dict[int, tuple[str | None, CacheEntry]]
    check_ids: list[CheckId]


class PartialResult(NamedTuple):
    """The current check's result so far, which is final if the worker is stopped during `next_stage`."""

    result: Result
    next_stage: str


class CheckResult(NamedTuple):
    """The current check's final result. `is_cacheable` means that it does not depend on timing."""

    result: Result | None
    is_cacheable: bool


def compute_hard_timeout(settings: Settings, timeout_multiplier: int) -> float:
    """Return the seconds after which a check is killed.

    The margin lets a check that timed out return by itself on a loaded machine.
    """
    return timeout_multiplier * settings.timeout * 1.1 + 1


def run_batch(
    checker: Checker[Any],
    tasks: Sequence[Task],
    batch: TaskBatch,
    cache: ResultCache | None,
    should_run: Callable[[int], bool],
) -> Iterator[BatchPlan | PartialResult | CheckResult]:
    """Yield a `BatchPlan`, then the results of its checks for as long as `should_run` accepts their position."""
    keys = {
        task_index: cache.compute_key(data)
        if cache and (data := checker.get_cache_key_data(tasks[task_index].item)) is not None
        else None
        for task_index in batch
    }
    entries = _load_cached_entries(
        checker,
        tasks,
        {task_index: key for task_index, key in keys.items() if key and batch[task_index] is None},
        cache,
    )
    unfinished = [
        task_index
        for task_index in batch
        if task_index not in entries or len(entries[task_index].results) < len(entries[task_index].placeholders)
    ]
    initial_timeout_count, checks = watchdog.tool_timeout_count, {}
    for task_index, prepared in zip(
        unfinished,
        checker.prepare_tasks([tasks[task_index].item for task_index in unfinished]) if unfinished else (),
        strict=True,
    ):
        checks[task_index], entry = _apply_comment_directives(tasks[task_index], prepared)
        if task_index not in entries or (
            entries[task_index].validation_token,
            entries[task_index].placeholders,
        ) != (
            entry.validation_token,
            entry.placeholders,
        ):
            entries[task_index] = entry
    has_tool_timed_out = watchdog.tool_timeout_count > initial_timeout_count
    check_ids = [
        CheckId(task_index, check_index)
        for task_index in unfinished
        for check_index in batch[task_index] or range(len(checks[task_index]))
        if check_index not in entries[task_index].results and check_index < len(checks[task_index])
    ]
    yield BatchPlan({task_index: (keys[task_index], entries[task_index]) for task_index in batch}, check_ids)
    for position, check_id in enumerate(check_ids):
        if not should_run(position):
            return
        yield from _run_check(checker, checks[check_id.task_index][check_id.check_index], has_tool_timed_out)


def _load_cached_entries(
    checker: Checker[Any], tasks: Sequence[Task], keys: Mapping[int, str], cache: ResultCache | None
) -> dict[int, CacheEntry]:
    """Return, by task index, the cache entries whose validation token is still current."""
    entries = {task_index: entry for task_index, key in keys.items() if cache and (entry := cache.get(key))}
    unvalidated = [task_index for task_index, entry in entries.items() if entry.validation_token]
    tokens = dict(
        zip(
            unvalidated,
            checker.compute_validation_tokens([tasks[task_index].item for task_index in unvalidated])
            if unvalidated
            else (),
            strict=True,
        )
    )
    return {
        task_index: entry._replace(
            results={
                check_index: result and result._replace(cached=True)
                for check_index, result in entry.results.items()
            }
        )
        for task_index, entry in entries.items()
        if entry.validation_token == tokens.get(task_index, "")
    }


def _apply_comment_directives(task: Task, prepared: PreparedTask) -> tuple[list[Check], CacheEntry]:
    """Return the checks of `task` with its `skip` and `expect` directives applied, and an empty cache entry."""
    expected, errors = resolve_markers(task.chunk, [check.placeholder for check in prepared.checks])
    checks = [
        check._replace(placeholder=check.placeholder._replace(expected=expected[index]))
        if index in expected
        else check
        for index, check in enumerate(prepared.checks)
        if expected.get(index, True)
    ]
    skipped_count = len(prepared.checks) - len(checks)
    checks += [Check.from_result(make_error_result(task.file, error)) for error in errors]
    return checks, CacheEntry(prepared.validation_token, [check.placeholder for check in checks], {}, skipped_count)


def _run_check(
    checker: Checker[Any], check: Check, has_tool_timed_out: bool
) -> Iterator[PartialResult | CheckResult]:
    """Run `check`. Yields a `PartialResult` before each optional stage, and finally a `CheckResult`."""
    settings, placeholder, start = checker.settings, check.placeholder, time.perf_counter()

    def add_metadata(result: Result) -> Result:
        return result._replace(
            flags=placeholder.flags, run_line=placeholder.run_line, expected=placeholder.expected or result.expected
        )

    watchdog.set_timeout(compute_hard_timeout(settings, checker.timeout_multiplier))
    with ExitStack() as stack:
        if settings.needs_smt_export:
            stack.enter_context(term_scope())
            queries = stack.enter_context(smt_export.record_queries())
        result = initial_result = _attach_output_digest(check.decide(), check)
    if result and check.follow_up:
        if result.verdict is Verdict.REFUTED:
            yield PartialResult(add_metadata(result), "the search for the cause")
        watchdog.set_timeout(compute_hard_timeout(settings, _FOLLOW_UP_TIMEOUT_MULTIPLIER) + 10)
        result = check.follow_up(result)
        if initial_result and initial_result.verdict is Verdict.REFUTED:
            result = result._replace(output_digest=initial_result.output_digest)
        else:
            result = _attach_output_digest(result, check, result.blame)
    # A miscompilation that only `follow_up` finds is in one rewrite, but the SMT export covers the whole pipeline.
    if settings.needs_smt_export and result and initial_result and initial_result.verdict is result.verdict:
        for result in smt_export.export_and_cross_check(add_metadata(result), check, queries, settings):  # noqa: B020
            yield PartialResult(result, "the SMT export or cross-check")
            watchdog.set_timeout(compute_hard_timeout(settings, checker.timeout_multiplier))
    watchdog.set_timeout(0)
    # If the check took less than the shortest solver timeout, no query timed out.
    was_quick = (
        time.perf_counter() - start < min(SHORT_TIMEOUT_SECONDS, settings.timeout / 25) and not has_tool_timed_out
    )
    yield CheckResult(result and add_metadata(result), result is None or _is_cacheable(result, was_quick))


def _attach_output_digest(result: Result | None, check: Check, step: Blame | None = None) -> Result | None:
    """Return `result` with its `output_digest` if it is refuted. `step` is given if only that rewrite is wrong."""
    if not result or result.verdict is not Verdict.REFUTED:
        return result
    output = check.output or (check.pair.after if check.pair else None)
    if step:
        program = ParsedModule.try_parse("", Chunk(step.after))
        output = program.module if isinstance(program, ParsedModule) and program.is_fully_parsed else step.after
    return result._replace(output_digest=compute_output_digest(output)) if output else result


def _is_cacheable(result: Result, was_quick: bool) -> bool:
    if result.verdict in _CONCLUSIVE_VERDICTS:
        return True
    return was_quick and result.verdict is not Verdict.UNKNOWN and not _TRANSIENT_FAILURE.search(result.message)
