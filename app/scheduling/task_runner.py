"""Runs the tasks of `verify`, `opt`, `prove` and `infer`, on the local worker pool or on a Dask cluster."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from foldcheck.checks.results import Result
from foldcheck.scheduling.pool import WorkerPool
from foldcheck.scheduling.result_collector import ResultCollector
from foldcheck.scheduling.tasks import Checker, Task
from foldcheck.syntax.ir.errors import InputError
lazy from foldcheck.scheduling import dask_backend


def get_core_count() -> int:
    return os.process_cpu_count() or 1


def run_tasks(
    checker: Checker[Any], slots_and_tasks: Sequence[tuple[list[Result], Task]], collector: ResultCollector
) -> None:
    """Fill each of the collector's slots with the results of its task."""
    settings = checker.settings
    if settings.cross_check and not find_spec("cvc5"):
        raise InputError("--cross-check needs cvc5: install foldcheck's cvc5 extra")
    if settings.shard:
        shard_slot_ids = collector.select_shard(
            *settings.shard, {id(slot): (task.file, task.chunk.line) for slot, task in slots_and_tasks}
        )
        slots_and_tasks = [(slot, task) for slot, task in slots_and_tasks if id(slot) in shard_slot_ids]
    collector.chunk_count = len(slots_and_tasks)
    tasks = [task for _, task in slots_and_tasks]

    def store_results(task_index: int, results: list[Result], skipped_count: int) -> None:
        collector.skipped_function_count += skipped_count
        collector.fill_slot(slots_and_tasks[task_index][0], results)

    if tasks and settings.scheduler:
        dask_backend.run_on_cluster(checker, tasks, settings.scheduler, store_results)
    elif tasks:
        WorkerPool(
            checker, tasks, get_core_count() if settings.jobs is None else settings.jobs, store_results
        ).run()
