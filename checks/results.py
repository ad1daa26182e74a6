"""The verdicts, results and reports that checks return."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    PROVED = "proved"
    UNCHANGED = "unchanged"
    REFUTED = "refuted"
    ERROR = "error"
    VACUOUS = "vacuous"
    BOUNDED = "bounded"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"

    @property
    def exit_code(self) -> int:
        return {"proved": 0, "unchanged": 0, "refuted": 1, "error": 2}.get(self, 3)


class Kind(StrEnum):
    """How a refuted rewrite fails."""

    INVALID_IR = "invalid-ir"
    UNDEFINED = "undefined"
    SHAPE = "shape"
    VALUE = "value"
    ENCODING_LOST = "encoding-lost"
    ENCODING_FALSE = "encoding-false"
    ATTRIBUTE = "attribute"


class Conformance(StrEnum):
    """Whether an opt tool implements a rule."""

    CONFORMS = "conforms"
    DIFFERS = "differs"
    NEVER_FIRED = "never-fired"
    OTHER_VERSION = "other-version"


class CrossCheck(StrEnum):
    """Whether cvc5 confirms a verdict."""

    AGREES = "agrees"
    AGREES_ON_STEPS = "agrees-on-steps"  # on each query of the proof, as foldcheck simplified it
    UNDECIDED = "undecided"
    DISAGREES = "disagrees"


class Standing(StrEnum):
    """How a result compares with the baseline."""

    RECORDED = "recorded"
    NEW = "new"
    CHANGED = "changed"  # the failure differs from the recorded one
    FIXED = "fixed"


class Change(StrEnum):
    """How the result for a function differs between an old and a new build of the opt tool."""

    FIXED = "fixed"
    REGRESSED = "regressed"
    STILL_WRONG = "still-wrong"
    NO_LONGER_REWRITTEN = "no-longer-rewritten"


class OldResult(NamedTuple):
    """The verdict with the tool of `--against`."""

    verdict: Verdict
    kind: Kind | None
    message: str
    has_same_output: bool


class Coverage(NamedTuple):
    """The coverage of a hunt. `verdicts` counts its programs, and `never_fired` has the other known patterns."""

    verdicts: dict[Verdict, int]
    fired: tuple[str, ...]
    never_fired: tuple[str, ...]


class Argument(NamedTuple):
    """One argument of a counterexample. `shape` is None for a scalar, and `value` is MLIR-like text.

    `chosen` has the position and the bits of each element in the solver's model. `Counterexample.fill` defines the
    others.
    """

    name: str
    type: str
    shape: tuple[int, ...] | None
    value: str
    chosen: tuple[tuple[tuple[int, ...], int], ...] = ()
    poison: tuple[tuple[int, ...], ...] = ()  # the positions that hold poison


class Counterexample(NamedTuple):
    """An input on which both functions were evaluated. `needs` lists properties of every failing input."""

    arguments: tuple[Argument, ...]
    needs: tuple[str, ...] = ()
    fill: tuple[str, int] = ("counting", 0)  # the generator of the elements not in `chosen`, and its parameter
    position: tuple[int, ...] = ()  # the index of the tensor element that differs


class AnnotatedLine(NamedTuple):
    """A line of a function, and the value that it computes for a counterexample."""

    text: str
    note: str = ""


class CellMark(StrEnum):
    DIFFERS = "differs"  # from the other side's element
    POISON = "poison"
    PADDING = "padding"  # it depends on no element of an input tensor, in a function that pads
    READ_BEFORE = "read-before"  # the differing element of `before` depends on it
    READ_AFTER = "read-after"
    BROKEN = "broken"  # a clause of an encoding's claim that reads it is false


class GridCell(NamedTuple):
    text: str
    marks: tuple[CellMark, ...] = ()


class TensorGrid(NamedTuple):
    """The part of a tensor that starts at `start` and has the sizes `extent`, in row-major order."""

    title: str
    role: str  # "input", "before" or "after"
    shape: tuple[int, ...]
    start: tuple[int, ...]
    extent: tuple[int, ...]
    cells: tuple[GridCell, ...]


class Explanation(NamedTuple):
    """Both functions of a refuted pair. `reads` describes the inputs on which each differing element depends."""

    before: tuple[AnnotatedLine, ...]
    after: tuple[AnnotatedLine, ...]
    grids: tuple[TensorGrid, ...] = ()
    reads: str | None = None


class Blame(NamedTuple):
    """The first pass that miscompiles a function, and the function just before and after the incorrect rewrite.

    `label` is the pattern's full name, as `--canonicalize=enable-patterns=` requires it.
    """

    pass_name: str
    before: str
    after: str
    pattern: str | None = None
    label: str | None = None


class Replay(StrEnum):
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not-confirmed"
    UNAVAILABLE = "unavailable"


class Result(NamedTuple):
    """The verdict on one function, or on a file or chunk that could not be checked."""

    verdict: Verdict
    message: str = ""
    kind: Kind | None = None
    file: str = ""
    line: int = 0
    column: int = 0
    name: str = ""
    pattern: str | None = None
    seconds: float = 0.0
    counterexample: Counterexample | None = None
    blocker: str | None = None  # the op or type behind `unsupported`
    notes: tuple[str, ...] = ()
    after: str | None = None  # the opt tool's output for a refuted function
    flags: tuple[str, ...] | None = None  # those of the opt tool
    run_line: int | None = None  # the line of the RUN line that specifies them
    blame: Blame | None = None
    explanation: Explanation | None = None
    replay: Replay | None = None
    replay_reason: str | None = None
    replay_outputs: tuple[str, str] | None = None  # the output of MLIR's runner for `before` and `after`
    reduced: str | None = None  # the lit test that `reduce` produced
    before: str | None = None  # with `after`, an instance of a refuted rule
    expected: Verdict | None = None  # the verdict that a rule or a marker states
    condition: str | None = None  # from `infer`: the rule is correct if and only if this holds
    guard: str | None = None  # the form of `condition` that a compiler can check statically
    rebuilds: str | None = None  # from `infer`: the encoding that the result pattern builds, and its guard
    conformance: Conformance | None = None
    cached: bool = False  # it comes from an earlier run
    smt: tuple[str, ...] = ()  # the files that `emit_smt` wrote
    cross_check: CrossCheck | None = None
    baseline: Standing | None = None
    recorded: Verdict | None = None  # the baseline's verdict, if it differs
    waived: bool = False  # it would fail the run, but for `fail_on`
    is_fatal: bool = False  # an error of the run itself, which neither a baseline nor `fail_on` waives
    change: Change | None = None
    old: OldResult | None = None
    coverage: Coverage | None = None  # of one program of a hunt; the report aggregates these
    holds_with: tuple[str, ...] = ()  # the weakest options under which this unproved rewrite is proved
    output_digest: str | None = None  # of the refuted `after` or rule, as a baseline records it

    @property
    def fails_to_conform(self) -> bool:
        return self.conformance in (Conformance.DIFFERS, Conformance.NEVER_FIRED)

    @property
    def exit_code(self) -> int:
        if self.is_fatal:
            return 2
        if self.waived or self.baseline is Standing.RECORDED:
            return 0
        if self.change or (self.old and self.old.has_same_output and self.verdict is not Verdict.ERROR):
            return int(self.change is Change.REGRESSED)
        if self.old and self.verdict is Verdict.REFUTED:
            return 3  # the old tool cannot run on this input
        if self.fails_to_conform or (self.baseline and self.verdict is not Verdict.ERROR):
            return 1
        if self.expected is None or self.verdict is Verdict.ERROR is not self.expected:
            return self.verdict.exit_code
        return int(self.verdict is not self.expected)


class Report(NamedTuple):
    """The results of one run. `skipped` counts the chunks that expect a diagnostic."""

    results: tuple[Result, ...]
    skipped: int = 0
    marked: int = 0  # the functions that a marker skips
    is_shard: bool = False  # of a run that has other work, so that it may be empty
    is_interrupted: bool = False
    obsolete: int = 0  # the records of the baseline whose function or RUN line no longer exists
    coverage: Coverage | None = None  # of a hunt, which may find nothing

    @property
    def exit_code(self) -> int:
        codes = {result.exit_code for result in self.results} or {
            0 if self.marked or self.is_shard or self.coverage else 2
        }
        if self.is_interrupted:
            return 130
        if any(result.cross_check is CrossCheck.DISAGREES for result in self.results):
            return 2  # a refutation must not hide it
        return next(code for code in (1, 2, 3, 0) if code in codes)

    @property
    def counts(self) -> dict[Verdict, int]:
        counts = Counter(result.verdict for result in self.results)
        return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}

    @property
    def blockers(self) -> list[tuple[str, int]]:
        """The op or type that causes each `unsupported` result, with its count, most common first."""
        return Counter(result.blocker for result in self.results if result.blocker).most_common()


class Interrupted(KeyboardInterrupt):
    """Ctrl-C interrupted a run. `report` has the results so far."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report._replace(is_interrupted=True)


def make_note_result(text: str) -> Result:
    """Return a result that only adds the note `text`, and does not prevent a proof."""
    return Result(Verdict.PROVED, notes=(text,))


def make_unsupported_result(blocker: str, message: str) -> Result:
    return Result(Verdict.UNSUPPORTED, message, blocker=blocker)


def select_primary_result(results: Sequence[Result]) -> Result:
    """Return the most severe of the `results` for one function, with the notes of all of them."""
    priority = (Verdict.REFUTED, Verdict.UNSUPPORTED, Verdict.UNKNOWN, Verdict.BOUNDED, Verdict.PROVED)
    primary = min(results, key=lambda result: priority.index(result.verdict), default=Result(Verdict.PROVED))
    return primary._replace(notes=tuple(dict.fromkeys(text for result in results for text in result.notes)))
