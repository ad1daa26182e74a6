"""Makes the kernel terminate a worker process whose check hangs. Outside a worker, these calls do nothing.

Z3 overruns its own timeouts, and Python cannot interrupt it. SIGALRM can.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_is_enabled = False
_timeout_seconds = 0.0

tool_timeout_count = 0  # the number of tool invocations that timed out in this process


def enable_watchdog() -> None:
    global _is_enabled
    _is_enabled = True
    signal.signal(signal.SIGALRM, signal.SIG_DFL)


def set_timeout(seconds: float) -> None:
    """Terminate the process after `seconds`, unless the timer is set again. Zero disables the timer."""
    global _timeout_seconds
    if _is_enabled:
        _timeout_seconds = min(seconds, 1e7)
        signal.setitimer(signal.ITIMER_REAL, _timeout_seconds)


def reset_timer() -> None:
    """Restart the timer with the current timeout, to report progress in a multi-step check."""
    set_timeout(_timeout_seconds)


@contextmanager
def pause_timer() -> Iterator[None]:
    """Suspend the timer during a wait that has its own timeout, and restart it afterwards."""
    if _is_enabled:
        signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        reset_timer()
