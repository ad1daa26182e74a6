"""The mutable state of the term layer. There is one per process, and `term_scope` serializes the threads."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

DEFAULT_INDEX_WIDTH = 64


class DeadlineExceededError(Exception):
    """The check has passed its deadline."""


class TermContext:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.interned_terms: dict[Hashable, Any] = {}  # in the order of their creation
        self.deadline = math.inf
        self.index_width = DEFAULT_INDEX_WIDTH
        self.solver_override: Callable[..., Any] | None = None  # replaces Z3
        self.unsat_scripts: dict[str, None] = {}  # a cache: queries often repeat across dims and functions
        self.has_simplification_barriers = False
        self.verifier_constraints: list[list[Any]] = []  # a stack of those that depend on a rule's variables
        self.read_depth = 0  # the number of nested tensor element reads in progress

    @contextmanager
    def override(self, **values: object) -> Iterator[None]:
        """Set these fields for the duration of the block, during which other threads wait."""
        with self.lock:
            previous = {name: getattr(self, name) for name in values}
            vars(self).update(values)
            try:
                yield
            finally:
                vars(self).update(previous)


CONTEXT = TermContext()


def get_remaining_seconds() -> float:
    """Return the seconds until the deadline of this term scope. Raise DeadlineExceededError if it has passed."""
    remaining = CONTEXT.deadline - time.monotonic()
    if remaining <= 0:
        raise DeadlineExceededError
    return remaining


def get_index_width() -> int:
    """Return the run-time width of `index`, in bits, in this term scope."""
    return CONTEXT.index_width


@contextmanager
def term_scope(timeout: float = math.inf, index_width: int | None = None) -> Iterator[None]:
    """Limit the block to `timeout` seconds, and on exit free the terms that it created."""
    with CONTEXT.lock:
        term_count, deadline = len(CONTEXT.interned_terms), min(CONTEXT.deadline, time.monotonic() + timeout)
        try:
            with CONTEXT.override(deadline=deadline, index_width=index_width or CONTEXT.index_width):
                yield
        finally:
            while len(CONTEXT.interned_terms) > term_count:
                CONTEXT.interned_terms.popitem()
