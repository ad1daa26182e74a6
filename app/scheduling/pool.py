"""Distributes tasks among worker processes, and recovers when one dies."""

import os
import selectors
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from foldcheck.checks.results import Result, Verdict
from foldcheck.scheduling import cache_key
from foldcheck.scheduling.result_cache import CacheEntry, ResultCache
from foldcheck.scheduling.tasks import Checker, Task
from foldcheck.scheduling.worker import (
    BatchPlan,
    CheckId,
    CheckResult,
    PartialResult,
    TaskBatch,
    compute_hard_timeout,
    run_batch,
)
from foldcheck.scheduling.worker_process import WorkerProcess
from foldcheck.syntax.ir.errors import InputError

# In characters of input. A batch shares its opt tool invocations, and one costs as much as checking a few thousand.
_MIN_BATCH_WEIGHT, _MAX_BATCH_WEIGHT = 30_000, 500_000
_POLL_INTERVAL_SECONDS = 0.05
_MIN_REBALANCE_SECONDS = 0.25

_run_counter = count()

# Receives a task's index, its results, and the number of its functions that a comment directive skips.
ResultCallback = Callable[[int, list[Result], int], None]


def estimate_weight(task: Task) -> int:
    return _MAX_BATCH_WEIGHT if task.is_large else len(task.chunk.text)


def partition_tasks(tasks: Sequence[Task], worker_count: int) -> deque[list[int]]:
    """Return batches of consecutive task indices.

    Later batches are smaller, so that the workers finish together.
    """
    remaining_weight, batches = sum(map(estimate_weight, tasks)), deque[list[int]]()
    capacity = 0.0
    for task_index, task in enumerate(tasks):
        if capacity <= 0:
            batches.append([])
            capacity = min(max(remaining_weight / (2 * worker_count - 1), _MIN_BATCH_WEIGHT), _MAX_BATCH_WEIGHT)
        batches[-1].append(task_index)
        capacity, remaining_weight = capacity - estimate_weight(task), remaining_weight - estimate_weight(task)
    return batches


@dataclass
class _TaskState:
    """The results received for one task. `is_dirty` means that `cache_entry` must be written back."""

    cache_key: str | None
    cache_entry: CacheEntry
    results_by_check_index: dict[int, Result | None]
    is_dirty: bool = False


@dataclass
class _WorkerState:
    """One worker's progress through one batch. `check_ids` is None until the worker has sent its plan."""

    batch: TaskBatch
    phase_start_time: float = field(default_factory=time.monotonic)
    preparation_seconds: float = 0.0
    check_ids: list[CheckId] | None = None
    done_count: int = 0
    partial_result: PartialResult | None = None


class WorkerPool:
    """Runs tasks in worker processes.

    If `worker_count` is 0, the checks run in this process, with no hard timeout.
    """

    def __init__(
        self, checker: Checker[Any], tasks: Sequence[Task], worker_count: int, on_results: ResultCallback
    ) -> None:
        self._checker, self._tasks, self._worker_count, self._on_results = checker, tasks, worker_count, on_results
        settings = checker.settings
        fingerprint = cache_key.compute_run_fingerprint(settings, checker.tool) if settings.uses_cache else None
        self._cache = ResultCache(fingerprint) if fingerprint else None
        self._run_batch = partial(run_batch, checker, tasks, cache=self._cache)
        self._pending_batches: deque[TaskBatch] = deque(
            map(dict.fromkeys, partition_tasks(tasks, worker_count or 1))
        )
        self._task_states: dict[int, _TaskState] = {}
        self._finished_tasks: set[int] = set()
        self._worker_states: dict[WorkerProcess, _WorkerState | None] = {}

    def run(self) -> None:
        """Run all tasks. Finished results are delivered even after an interrupt."""
        with self._checker.open_session():
            try:
                if self._worker_count and hasattr(os, "fork"):
                    self._supervise_workers()
                for worker_state in map(_WorkerState, self._pending_batches):
                    for message in self._run_batch(worker_state.batch, should_run=lambda _: True):
                        self._handle_message(worker_state, message)
            finally:
                for process, active_state in self._worker_states.items():
                    process.stop(graceful=active_state is not None)
                for task_index in list(self._task_states):
                    self._finish_task(task_index)

    def _supervise_workers(self) -> None:
        if next(_run_counter) or len(self._pending_batches) > 1:
            self._checker.preload_dependencies()
        last_poll_time = time.monotonic()
        with selectors.PollSelector() as self._selector:
            while len(self._finished_tasks) < len(self._tasks):
                self._dispatch_batches()
                for key, _ in self._selector.select(_POLL_INTERVAL_SECONDS):
                    self._read_messages(key.data)
                if time.monotonic() > last_poll_time + _POLL_INTERVAL_SECONDS:
                    self._enforce_memory_limit()
                    self._rebalance_workers()
                    last_poll_time = time.monotonic()
        self._pending_batches.clear()
        self._worker_states = dict.fromkeys(self._worker_states)

    def _dispatch_batches(self) -> None:
        while self._pending_batches and sum(map(bool, self._worker_states.values())) < self._worker_count:
            process = next(
                (process for process, worker_state in self._worker_states.items() if not worker_state), None
            )
            if process is None:
                process = WorkerProcess(lambda batch, should_run: self._run_batch(batch, should_run=should_run))
                self._selector.register(process, selectors.EVENT_READ, process)
            self._worker_states[process] = _WorkerState(self._pending_batches[0])
            process.send_batch(self._pending_batches.popleft())

    def _read_messages(self, process: WorkerProcess) -> None:
        try:
            for message in process.receive_messages():
                if isinstance(message, InputError | OSError):
                    raise message
                if isinstance(message, Exception):
                    self._terminate_worker(process, Result(Verdict.ERROR, str(message)))
                    return
                if message is None:
                    self._worker_states[process] = None
                elif worker_state := self._worker_states[process]:
                    self._handle_message(worker_state, message)
        except EOFError:
            self._terminate_worker(process)

    def _handle_message(self, worker_state: _WorkerState, message: object) -> None:
        if isinstance(message, BatchPlan):
            now = time.monotonic()
            worker_state.check_ids, worker_state.preparation_seconds, worker_state.phase_start_time = (
                message.check_ids,
                now - worker_state.phase_start_time,
                now,
            )
            for task_index, (key, entry) in message.entries.items():
                self._register_task(task_index, key, entry, worker_state.batch[task_index])
        elif isinstance(message, PartialResult):
            worker_state.partial_result = message
        elif isinstance(message, CheckResult) and worker_state.check_ids is not None:
            if worker_state.done_count < len(
                worker_state.check_ids
            ):  # otherwise the check was reassigned to another worker
                self._record_result(worker_state.check_ids[worker_state.done_count], message)
            worker_state.done_count, worker_state.partial_result = worker_state.done_count + 1, None

    def _register_task(
        self, task_index: int, key: str | None, entry: CacheEntry, requested_checks: Sequence[int] | None
    ) -> None:
        """Create the task's state, or check that a task prepared for a second time has the same checks."""
        if requested_checks is None:
            self._task_states[task_index] = _TaskState(key, entry, dict(entry.results), not entry.placeholders)
            if len(entry.results) == len(entry.placeholders):
                self._finish_task(task_index)
        elif (
            task_state := self._task_states.get(task_index)
        ) and task_state.cache_entry.placeholders != entry.placeholders:
            failure = Result(Verdict.ERROR, "the opt tool's output for this chunk is nondeterministic")
            self._fail_checks((CheckId(task_index, check) for check in requested_checks), failure)
        elif task_state and task_state.cache_entry.validation_token != entry.validation_token:
            task_state.cache_key = None

    def _record_result(self, check_id: CheckId, check_result: CheckResult) -> None:
        task_state = self._task_states.get(check_id.task_index)
        if task_state and check_id.check_index not in task_state.results_by_check_index:
            task_state.results_by_check_index[check_id.check_index] = check_result.result
            if check_result.is_cacheable:
                task_state.cache_entry.results[check_id.check_index], task_state.is_dirty = (
                    check_result.result,
                    True,
                )
            if len(task_state.results_by_check_index) == len(task_state.cache_entry.placeholders):
                self._finish_task(check_id.task_index)

    def _finish_task(self, task_index: int) -> None:
        task_state = self._task_states[task_index]
        self._on_results(
            task_index,
            [result for _, result in sorted(task_state.results_by_check_index.items()) if result],
            task_state.cache_entry.skipped_count,
        )
        self._finished_tasks.add(task_index)
        del self._task_states[task_index]
        if self._cache and task_state.cache_key and task_state.is_dirty:
            self._cache.put(task_state.cache_key, task_state.cache_entry)

    def _fail_checks(self, check_ids: Iterable[CheckId], failure: Result) -> None:
        for check_id in check_ids:
            if task_state := self._task_states.get(check_id.task_index):
                placeholder = task_state.cache_entry.placeholders[check_id.check_index]
                result = placeholder._replace(
                    verdict=failure.verdict, message=failure.message, seconds=failure.seconds
                )
                self._record_result(check_id, CheckResult(result, False))

    def _enforce_memory_limit(self) -> None:
        limit = self._checker.settings.memory
        for process in [
            process
            for process, worker_state in self._worker_states.items()
            if worker_state and process.used_megabytes > limit
        ]:
            failure = Result(
                Verdict.UNKNOWN, f"was stopped after using more than {limit:g} MB of memory (--memory)"
            )
            self._terminate_worker(process, failure)

    def _terminate_worker(self, process: WorkerProcess, failure: Result | None = None) -> None:
        """Stop `process`, record `failure` for its current check, and requeue the rest of its batch."""
        self._selector.unregister(process)
        worker_state = self._worker_states.pop(process)
        signal_number = process.stop(graceful=failure is not None)
        failure = failure or self._describe_termination(signal_number)
        if worker_state and worker_state.check_ids is None:
            self._bisect_batch(worker_state.batch, failure)
        elif (
            worker_state
            and worker_state.check_ids
            and (remaining := worker_state.check_ids[worker_state.done_count :])
        ):
            if worker_state.partial_result:
                notes = (
                    *worker_state.partial_result.result.notes,
                    f"{worker_state.partial_result.next_stage} {failure.message}",
                )
                self._record_result(
                    remaining[0], CheckResult(worker_state.partial_result.result._replace(notes=notes), False)
                )
            self._fail_checks(remaining[:1], failure)
            self._requeue_checks(remaining[1:])

    def _describe_termination(self, signal_number: int) -> Result:
        settings = self._checker.settings
        if signal_number == signal.SIGALRM:
            message = f"timed out after {settings.timeout:g} s (--timeout), and was stopped"
            return Result(
                Verdict.UNKNOWN, message, seconds=compute_hard_timeout(settings, self._checker.timeout_multiplier)
            )
        if signal_number == signal.SIGKILL:
            return Result(Verdict.UNKNOWN, "was killed, most likely for lack of memory")
        return Result(
            Verdict.ERROR,
            f"terminated foldcheck's worker: {signal.strsignal(signal_number) if signal_number else 'it exited'}",
        )

    def _bisect_batch(self, batch: TaskBatch, failure: Result) -> None:
        """Requeue the halves of a `batch` whose worker died while preparing it, or fail its only task."""
        parts = list(batch.items())
        if len(parts) > 1:
            self._pending_batches.extendleft([dict(parts[len(parts) // 2 :]), dict(parts[: len(parts) // 2])])
            return
        ((task_index, requested_checks),) = parts
        if requested_checks is None:
            task = self._tasks[task_index]
            self._register_task(
                task_index, None, CacheEntry("", [failure._replace(file=task.file, line=task.chunk.line)], {}), None
            )
        self._fail_checks((CheckId(task_index, check) for check in requested_checks or [0]), failure)

    def _requeue_checks(self, check_ids: Sequence[CheckId]) -> None:
        batch: dict[int, list[int]] = {}
        for check_id in check_ids:
            batch.setdefault(check_id.task_index, []).append(check_id.check_index)
        if batch:
            self._pending_batches.appendleft(batch)

    def _rebalance_workers(self) -> None:
        """Requeue half of a slow worker's remaining checks for an idle core, if that outweighs preparing them
        again.
        """
        busy = {process: worker_state for process, worker_state in self._worker_states.items() if worker_state}
        idle_count = self._worker_count - len(busy) - len(self._pending_batches)
        for process, worker_state in busy.items():
            elapsed, check_ids = time.monotonic() - worker_state.phase_start_time, worker_state.check_ids or []
            remaining_count = len(check_ids) - worker_state.done_count
            estimated_seconds = elapsed / (worker_state.done_count + 1) * remaining_count
            if (
                idle_count > 0
                and remaining_count > 1
                and min(elapsed, estimated_seconds - worker_state.preparation_seconds) > _MIN_REBALANCE_SECONDS
            ):
                retained_count = worker_state.done_count + (remaining_count + 1) // 2
                process.set_check_limit(retained_count)
                worker_state.check_ids, idle_count = check_ids[:retained_count], idle_count - 1
                self._requeue_checks(check_ids[retained_count:])
