"""Parses an opt tool's log of passes and pattern attempts, and builds the flags that stop it after any of them."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

GREEDY_ITERATION_ACTION = "GreedyPatternRewriteIteration"

_ACTION = re.compile(
    r"^\[thread [^\n]*?\] begins [^\n]*?Action (?:`pass-execution` running `(?P<pass>[^\n]*?)` on Operation"
    r"|`apply-pattern pattern: (?P<label>[^\n]*?) \((?P<root>(?:%[^=\n]* = )?\"(?P<op>[\w.$-]+)\"\([^\n]*))",
    re.MULTILINE,
)
_NAMESPACE = re.compile(r"(?:\(anonymous namespace\)|\{anonymous\}|`anonymous[- ]namespace'|\w+)::")


class PipelinePoint(NamedTuple):
    """A point in a run, after `pass_count` passes have begun and `attempt_count` patterns have been attempted.

    `label` and `op` are those of the last attempt, and None at the start of a pass.
    """

    pass_name: str
    pass_count: int
    attempt_count: int
    label: str | None = None
    op: str | None = None

    @property
    def stop_flags(self) -> tuple[str, ...]:
        """The flags that stop the run here. Folds are not counted, so those of this pass still apply."""
        return (
            f"--mlir-debug-counter=pass-execution-count={self.pass_count},apply-pattern-count={self.attempt_count}",
        )

    @property
    def pattern(self) -> str | None:
        return None if self.label is None else shorten_pattern_label(self.label) or f"{self.op}::canonicalize"


@cache
def shorten_pattern_label(label: str) -> str:
    """Return the C++ name `label` without namespaces, and with only its first template argument."""
    name = _NAMESPACE.sub("", label)
    depth = 0
    for index, character in enumerate(name):
        depth += {"<": 1, ">": -1}.get(character, 0)
        if character == "," and depth == 1:
            return f"{name[:index]}>"
    return name


def make_canonicalize_flag(label: str | None = None, *options: str) -> str:
    """Return a `--canonicalize` flag that enables folds and the pattern `label`, or all patterns if it is None."""
    pattern_options = [f'enable-patterns={{"{label}"}}'] if label else []
    return f"--canonicalize={' '.join([*options, *pattern_options])}".removesuffix("=")


def parse_attempts(log: str) -> Iterator[tuple[str, str]]:
    """Yield the full label and the op name of each pattern attempt, whether or not it succeeded."""
    return ((action["label"], action["op"]) for action in _ACTION.finditer(log) if action["op"])


def parse_root_ops(log: str) -> list[str]:
    """Return the text of the root op of each pattern attempt."""
    return [action["root"] for action in _ACTION.finditer(log) if action["op"]]


def split_top_level_actions(log: str) -> list[str]:
    """Return the part of `log` for each top-level action."""
    starts, depth = [], 0
    for event in re.finditer(r"^\[thread [^\n]*?\] (begins|completed) ", log, re.MULTILINE):
        starts += [] if depth else [event.start()]
        depth += 1 if event[1] == "begins" else -1
    return [log[start:end] for start, end in itertools.pairwise([*starts, len(log)])]


def parse_pipeline_points(log: str) -> list[PipelinePoint]:
    """Return the start of each pass, and each attempt that may have succeeded. `log` must use the generic form.

    An attempt has failed if the next one tries a further pattern on the same op.
    """
    points: list[PipelinePoint] = []
    point, root, attempted_labels = PipelinePoint("", 0, 0), None, set[str]()
    for action in _ACTION.finditer(log):
        if action["pass"] is not None:
            point, root = (
                PipelinePoint(shorten_pattern_label(action["pass"]), point.pass_count + 1, point.attempt_count),
                None,
            )
            points += [] if point.pass_name == "OpToOpPassAdaptor" else [point]
            continue
        point = point._replace(attempt_count=point.attempt_count + 1, label=action["label"], op=action["op"])
        if action["root"] == root and action["label"] not in attempted_labels:
            points.pop()
        else:
            root, attempted_labels = action["root"], set()
        attempted_labels.add(action["label"])
        points.append(point)
    return points
