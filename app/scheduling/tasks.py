"""The interface between a command and the scheduler: tasks, and a checker that expands each into checks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from foldcheck.checks.function_check import ParsedModule
from foldcheck.checks.refinement.vc_generator import FunctionPair
from foldcheck.checks.results import Result
from foldcheck.checks.settings import Settings
from foldcheck.syntax.source import Chunk
lazy from foldcheck.scheduling.output_digest import Output


class Task(NamedTuple):
    """A chunk, a pair of chunks or a rule. `item` is picklable, and only the checker interprets it."""

    file: str
    chunk: Chunk
    item: Any
    is_large: bool = False  # fills a whole batch, regardless of the length of `chunk`


class Check(NamedTuple):
    """The work for one result. `placeholder` holds its file, line, name and flags, even if the work fails.

    `decide` returns None for a function that has no result of its own. `follow_up` adds the explanation and the
    responsible rewrite.
    """

    placeholder: Result
    decide: Callable[[], Result | None]
    follow_up: Callable[[Result], Result] | None = None
    pair: FunctionPair | None = None  # the two functions that it compares, if that is all it does
    output: Output | None = None  # what a baseline pins if the result is refuted; by default, `pair.after`

    @staticmethod
    def from_result(result: Result) -> Check:
        return Check(result, lambda: result)


class PreparedTask(NamedTuple):
    """The checks of one task. They depend only on its cache key and `validation_token`."""

    checks: list[Check]
    validation_token: str = ""


class Checker[Item](ABC):
    """Expands task items into checks.

    The constructor raises InputError for invalid settings, and `options` are its other arguments.
    """

    tool: Path | None = None  # the opt tool that a verdict may depend on
    timeout_multiplier = 1  # one check may take this multiple of `settings.timeout`

    def __init__(self, settings: Settings, *options: object) -> None:
        self.settings, self.options = settings, options

    def preload_dependencies(self) -> None:
        """Load Z3 and the parser's tables before workers are forked, so that no worker has to load them."""
        import z3  # noqa: F401

        ParsedModule.try_parse("", Chunk("func.func private @f(tensor<?xf32, #a.b<1>>) attributes {a = [1.0]}"))

    def open_session(self) -> AbstractContextManager[object]:
        """Return a context manager that encloses the whole run."""
        return nullcontext()

    @abstractmethod
    def get_cache_key_data(self, item: Item) -> object:
        """Return the data of `item` that can change a result, or None to disable caching for it."""

    def compute_validation_tokens(self, items: Sequence[Item]) -> list[str]:
        """Return the non-empty validation token that `prepare` would return for each item, at a lower cost."""
        return [""] * len(items)

    @abstractmethod
    def prepare_tasks(self, items: Sequence[Item]) -> list[PreparedTask]:
        """Return the checks of each item, sharing parsing and tool invocations. InputError aborts the run."""
