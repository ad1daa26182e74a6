"""The standard streams of the command line, and the exit code for a failure outside any check."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TextIO
lazy from traceback import extract_tb

StreamName = Literal["stdin", "stdout", "stderr"]

_ERROR_EXIT_CODE = 2
_DESCRIPTIONS = {"stdin": "standard input", "stdout": "standard output", "stderr": "standard error"}


class StreamError(Exception):
    """A standard stream is closed, or an operation on it failed."""


def run_with_error_handler(command: Callable[[], int]) -> int:
    """Return the exit code of `command`, or print a message and return 2 if it raises an exception.

    Python exits with 1 for an uncaught exception, which would mean `refuted`.
    """
    try:
        try:
            return command()
        finally:
            # argparse leaves its messages in the buffers.
            for name in ("stdout", "stderr"):
                if getattr(sys, name):
                    write_stream(name, "")
    except KeyboardInterrupt:
        return 130
    except (StreamError, OSError) as error:
        message = str(error)
    except Exception as error:
        frame = extract_tb(error.__traceback__)[-1]
        message = f"internal error: {error!r} at {frame.filename}:{frame.lineno}"
    with suppress(StreamError):
        write_stream("stderr", f"foldcheck: {message}\n")
    return _ERROR_EXIT_CODE


def reserve_standard_descriptors() -> None:
    """Open the null device on each closed descriptor from 0 to 2, so that no worker's pipe is assigned one."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)


def get_stream(name: StreamName) -> TextIO:
    """Return the standard stream `name`. Raises StreamError if the process was started with it closed."""
    stream: TextIO | None = getattr(sys, name)
    if stream is None:
        raise StreamError(f"{_DESCRIPTIONS[name]} is closed")
    return stream


def is_terminal(name: StreamName) -> bool:
    return bool(getattr(sys, name)) and get_stream(name).isatty()


def write_stream(name: StreamName, data: str | bytes) -> None:
    """Write and flush `data`. Raises StreamError, except for a pipe whose reader has exited, as `head` does."""
    stream = get_stream(name)
    try:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        if isinstance(data, bytes):
            stream.buffer.write(data)
        elif data:
            stream.write(data)
        stream.flush()
    except OSError as error:
        # The interpreter flushes again at exit, and a failure there would replace the exit code with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise StreamError(f"cannot write to {_DESCRIPTIONS[name]}: {error.strerror}") from None
