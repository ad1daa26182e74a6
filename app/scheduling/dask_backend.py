"""Runs batches of tasks on the workers of a Dask cluster, each of which runs a pool with one process."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldcheck.checks.results import Result, Verdict
from foldcheck.scheduling import cache_key
from foldcheck.scheduling.pool import ResultCallback, WorkerPool, partition_tasks
from foldcheck.scheduling.tasks import Checker, Task
from foldcheck.syntax.ir.errors import InputError
from foldcheck.toolchain.opt_tool import find_tool

_CONNECT_TIMEOUT_SECONDS = 10


def run_on_cluster(checker: Checker[Any], tasks: Sequence[Task], address: str, on_results: ResultCallback) -> None:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install foldcheck's dask extra") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, max(_CONNECT_TIMEOUT_SECONDS, 6 * checker.settings.timeout))
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        # A worker has a different working directory and PATH.
        settings = checker.settings._replace(
            tool=checker.tool,
            against=checker.settings.against and find_tool(checker.settings.against),
            load=[Path(file).absolute() for file in checker.settings.load],
            emit_smt=checker.settings.emit_smt and Path(checker.settings.emit_smt).absolute(),
        )
        pickled_checker, fingerprint = (
            pickle.dumps((type(checker), settings, checker.options)),
            _compute_environment_fingerprint(checker),
        )
        futures = {
            client.submit(
                _run_batch,
                pickled_checker,
                fingerprint,
                pickle.dumps([tasks[index] for index in batch]),
                pure=False,
            ): batch
            for batch in partition_tasks(tasks, sum(client.nthreads().values()) or 1)
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                task_results = future.result()
            except InputError:
                raise
            except Exception as error:  # a lost worker must not discard the results of other batches
                failure = Result(Verdict.ERROR, f"the Dask cluster failed on this input: {error!r}", is_fatal=True)
                task_results = [
                    ([failure._replace(file=tasks[index].file, line=tasks[index].chunk.line)], 0)
                    for index in futures[future]
                ]
            for task_index, (results, skipped_count) in zip(futures[future], task_results, strict=True):
                on_results(task_index, results, skipped_count)


def _compute_environment_fingerprint(checker: Checker[Any]) -> str:
    """Return a digest of foldcheck's source and of the sizes of the tool and the declaration files."""
    files = [*checker.settings.load, *filter(None, [checker.tool])]
    return cache_key.compute_digest(
        cache_key.compute_source_fingerprint(), *(str(Path(file).stat().st_size) for file in files)
    )


def _run_batch(pickled_checker: bytes, fingerprint: str, pickled_tasks: bytes) -> list[tuple[list[Result], int]]:
    """Run on a Dask worker, and return each task's results and skipped count."""
    checker_class, settings, options = pickle.loads(pickled_checker)
    checker, tasks = checker_class(settings, *options), pickle.loads(pickled_tasks)
    if _compute_environment_fingerprint(checker) != fingerprint:
        raise InputError("a Dask worker has another version of foldcheck, of the opt tool or of a declaration")
    task_results: dict[int, tuple[list[Result], int]] = {}
    WorkerPool(
        checker,
        tasks,
        1,
        lambda task_index, results, skipped_count: task_results.update({task_index: (results, skipped_count)}),
    ).run()
    return [task_results[task_index] for task_index in range(len(tasks))]
