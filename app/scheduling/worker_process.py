"""A forked worker process, which can be stopped at any time."""

import mmap
import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from foldcheck.checks import watchdog
from foldcheck.scheduling.worker import TaskBatch
from foldcheck.semantics.smt.context import term_scope
from foldcheck.syntax.ir.errors import InputError
from foldcheck.toolchain import opt_tool

BatchFunction = Callable[[TaskBatch, Callable[[int], bool]], Iterable[object]]

_INTEGER_BYTES = 8
_GRACE_PERIOD_SECONDS = 0.3


class WorkerProcess:
    """For each batch, the process sends what `run_batch` yields and then None, or else an exception."""

    def __init__(self, run_batch: BatchFunction) -> None:
        self._check_limit = mmap.mmap(-1, _INTEGER_BYTES)  # shared memory, which the worker reads between checks
        self._receive_buffer = bytearray()
        batch_pipe, self._batch_descriptor = os.pipe()
        self._message_descriptor, message_pipe = os.pipe()
        # Python warns about forking with other threads. The term lock ensures that none is in a check.
        with term_scope(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if not self._pid:
            os.close(self._batch_descriptor)
            os.close(self._message_descriptor)
            self._serve_batches(run_batch, os.fdopen(batch_pipe, "rb"), os.fdopen(message_pipe, "wb"))
        os.close(batch_pipe)
        os.close(message_pipe)
        self._inherited_megabytes = _get_resident_megabytes(os.getpid())

    def _serve_batches(self, run_batch: BatchFunction, batch_pipe: BinaryIO, message_pipe: BinaryIO) -> NoReturn:
        def send_message(message: object) -> None:
            data = pickle.dumps(message)
            message_pipe.write(len(data).to_bytes(_INTEGER_BYTES) + data)
            message_pipe.flush()

        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles SIGINT
            signal.signal(signal.SIGTERM, _handle_sigterm)
            watchdog.enable_watchdog()
            while True:
                batch = pickle.load(batch_pipe)
                try:
                    for message in run_batch(
                        batch, lambda position: position < int.from_bytes(self._check_limit[:])
                    ):
                        send_message(message)
                    send_message(None)
                except (InputError, OSError) as error:
                    send_message(error)
                except Exception as error:
                    send_message(RuntimeError(f"foldcheck failed on this input: {error!r}"))
        finally:
            os._exit(0)

    def fileno(self) -> int:
        return self._message_descriptor

    def send_batch(self, batch: TaskBatch) -> None:
        self.set_check_limit(1 << 62)
        with suppress(BrokenPipeError), open(self._batch_descriptor, "wb", closefd=False) as pipe:
            pickle.dump(batch, pipe)

    def set_check_limit(self, check_count: int) -> None:
        """Tell the worker to run only the first `check_count` checks of its plan."""
        self._check_limit[:] = check_count.to_bytes(_INTEGER_BYTES)

    def receive_messages(self) -> Iterator[object]:
        """Yield the complete messages that have arrived. Raises EOFError if the process has exited."""
        data = os.read(self._message_descriptor, 1 << 20)
        if not data:
            raise EOFError
        self._receive_buffer += data
        while len(self._receive_buffer) >= (
            end := _INTEGER_BYTES + int.from_bytes(self._receive_buffer[:_INTEGER_BYTES])
        ):
            yield pickle.loads(self._receive_buffer[_INTEGER_BYTES:end])
            del self._receive_buffer[:end]

    @property
    def used_megabytes(self) -> int:
        return _get_resident_megabytes(self._pid) - self._inherited_megabytes

    def stop(self, graceful: bool = False) -> int:
        """Terminate the process, and return the number of the signal that ended it, or 0.

        If `graceful`, it first gets time to terminate its opt tools.
        """
        deadline, wait_result = time.monotonic() + _GRACE_PERIOD_SECONDS, (0, 0)
        if graceful:
            os.kill(self._pid, signal.SIGTERM)
            while not (wait_result := os.waitpid(self._pid, os.WNOHANG))[0] and time.monotonic() < deadline:
                time.sleep(0.005)
        if not wait_result[0]:
            os.kill(self._pid, signal.SIGKILL)
            wait_result = os.waitpid(self._pid, 0)
        os.close(self._batch_descriptor)
        os.close(self._message_descriptor)
        return -min(os.waitstatus_to_exitcode(wait_result[1]), 0)


def _handle_sigterm(*_: object) -> NoReturn:
    opt_tool.terminate_processes()
    raise SystemExit


def _get_resident_megabytes(pid: int) -> int:
    """Return the resident memory of process `pid`, or 0 on a system without /proc."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * mmap.PAGESIZE >> 20
    except OSError:
        return 0
