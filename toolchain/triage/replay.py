"""`foldcheck replay`: executes both sides of a refutation on its counterexample, with MLIR's tools."""

import math
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.refinement.explanation import ConcreteRun
from foldcheck.checks.results import Kind, Replay, Result
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import DEFAULT_INDEX_WIDTH, DeadlineExceededError, term_scope
from foldcheck.semantics.smt.terms import FALSE, TRUE, make_int
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.uninitialized import depends_on_uninitialized
from foldcheck.semantics.values import Scalar
from foldcheck.syntax.ir.attributes import (
    Type,
    format_nested_lists,
    get_bit_width,
    get_element_type,
    join_with_commas,
    wrap_to_signed,
)
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.toolchain.opt_tool import OptTool, run_process
from foldcheck.toolchain.output_files import write_file_atomically
from foldcheck.toolchain.pipeline_runner import isolate_function
from foldcheck.toolchain.triage import replay_harness
from foldcheck.toolchain.triage.parsed_function import ParsedFunction
from foldcheck.toolchain.triage.replay_harness import ReplayUnavailableError

SIDE_NAMES = ("before", "after")

# No --canonicalize, and no --arith-expand, which miscompiles signed zeros.
_LOWERING_FLAGS = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--convert-vector-to-scf",
    "--memref-expand",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--convert-complex-to-standard",
    "--convert-math-to-llvm",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-libm",
    "--convert-arith-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
_PACK_LOWERING_FLAGS = ("--transform-interpreter", "--test-transform-dialect-erase-schedule")
_RUNTIME_VERIFICATION_FLAG = "--generate-runtime-verification"


class _PrintedValue(NamedTuple):
    """One result as the runner printed it."""

    shape: tuple[int, ...]
    bits: list[int]


class _RunnerOutput(NamedTuple):
    """The results of one program. `diagnostic` is set if MLIR aborted or rejected it."""

    results: list[_PrintedValue]
    diagnostic: str | None = None


class _ReplayOutcome(NamedTuple):
    status: Replay
    reason: str
    outputs: tuple[str, str] | None = None


def replay_refutation(
    result: Result, sides: Sequence[ParsedFunction], context: Context, output_directory: Path | None = None
) -> Result:
    """Return `result` with the outcome of replaying it. Both programs are written to `output_directory`."""
    try:
        tool = OptTool.from_settings(context.settings)
        if result.kind is Kind.INVALID_IR:
            outcome = _replay_invalid_ir(tool, sides)
        elif result.counterexample and result.kind in (Kind.VALUE, Kind.SHAPE, Kind.UNDEFINED):
            index_width = context.make_pair(sides[0].function, sides[1].function).index_width
            if index_width != DEFAULT_INDEX_WIDTH:
                raise ReplayUnavailableError(
                    f"`index` has {index_width} bits, and the runner's has {DEFAULT_INDEX_WIDTH}"
                )
            with term_scope(6 * context.settings.timeout):
                run = ConcreteRun(sides[0].function, sides[1].function, result.counterexample, context)
                outcome = _Replayer(
                    tool, run, sides, output_directory and _make_output_stem(output_directory, result)
                ).run_both_sides()
        else:
            is_undeclared = "nothing justifies" in result.message
            subject = (
                "an undeclared encoding"
                if is_undeclared
                else "an attribute"
                if result.kind is Kind.ATTRIBUTE
                else "an encoding"
            )
            raise ReplayUnavailableError(f"the failure concerns {subject}, which is not observable at run time")
    except (ReplayUnavailableError, InputError, UnsupportedError, DeadlineExceededError) as error:
        outcome = _ReplayOutcome(Replay.UNAVAILABLE, str(error) or "timed out")
    return result._replace(replay=outcome.status, replay_reason=outcome.reason, replay_outputs=outcome.outputs)


def _make_output_stem(directory: Path, result: Result) -> Path:
    return directory / f"{re.sub(r'[^A-Za-z0-9_]', '_', result.name)[:100]}-{result.line}"


def _replay_invalid_ir(tool: OptTool, sides: Sequence[ParsedFunction]) -> _ReplayOutcome:
    """Return whether the verifier of `tool` accepts `before` and rejects `after`."""
    # Printing gives each use the type of its definition, which would hide a use with a stale type.
    old, new = tool.run_chunks(
        [
            side.text if _has_stale_use(side.function) else isolate_function(side.function, side.program)
            for side in sides
        ],
        [],
    )
    if old.failure:
        raise ReplayUnavailableError(f"{tool.path.name} rejects `before` too: {old.failure}")
    if new.failure:
        return _ReplayOutcome(Replay.CONFIRMED, f"{tool.path.name} rejects `after`: {new.failure}")
    return _ReplayOutcome(
        Replay.NOT_CONFIRMED, f"{tool.path.name} accepts `after`, and may not verify this constraint"
    )


def _has_stale_use(function: Function) -> bool:
    return any(value.type is not stated_type for op in function.op.walk() for value, stated_type in op.stated_types)


def find_runner(tool: Path) -> tuple[Path, Path]:
    """Return the runner in the directory of `tool`, and its print support library."""
    for path in (tool, tool.resolve()):
        version = re.search(r"(-\d+)?$", path.name)
        for name in ("mlir-runner", "mlir-cpu-runner"):
            if runner := shutil.which(name + (version[0] if version else ""), path=path.parent):
                directory = Path(runner).resolve().parent.parent / "lib"
                library = min(directory.glob("libmlir_c_runner_utils.[sd][oy]*"), default=None)
                if library is None:
                    raise ReplayUnavailableError(f"{directory} has no libmlir_c_runner_utils")
                return Path(runner), library
    raise ReplayUnavailableError(f"there is no mlir-runner beside {tool}")


class _Replayer:
    def __init__(self, tool: OptTool, run: ConcreteRun, sides: Sequence[ParsedFunction], stem: Path | None) -> None:
        self._tool, self._concrete_run, self._output_stem = tool, run, stem
        self._runner, self._library = find_runner(tool.path)
        self._functions = run.pair.before, run.pair.after
        self._result_types = run.pair.before.type.results
        executions = run.generator.before, run.generator.after
        self._harnesses = [
            replay_harness.build_harness(
                side.function,
                side.program,
                run.arguments,
                execution,
                run.violated_precondition and run.violated_precondition.op,
            )
            for side, execution in zip(sides, executions, strict=True)
        ]
        self._ranks = [[len(value_formatting.get_sizes(value)) for value in side] for side in run.results]

    def run_both_sides(self) -> _ReplayOutcome:
        with ThreadPoolExecutor(2) as pool:
            old, new = pool.map(self._execute_side, (0, 1))
        outputs = self._format_output(old), self._format_output(new)
        if old.diagnostic:
            return _ReplayOutcome(Replay.NOT_CONFIRMED, f"MLIR aborts `before` as well: {old.diagnostic}", outputs)
        if new.diagnostic:
            replay = Replay.CONFIRMED if self._concrete_run.violated_precondition else Replay.NOT_CONFIRMED
            return _ReplayOutcome(replay, f"MLIR runs `before`, and aborts `after`: {new.diagnostic}", outputs)
        return _ReplayOutcome(*self._compare_results(old.results, new.results), outputs)

    def _compare_results(self, old: Sequence[_PrintedValue], new: Sequence[_PrintedValue]) -> tuple[Replay, str]:
        """Return the status and its reason. Only a predicted difference confirms, as the lowering may have bugs."""
        is_undefined, has_poison, is_uninitialized = (
            self._concrete_run.violated_precondition is not None,
            False,
            False,
        )
        for index, (old_value, new_value) in enumerate(zip(old, new, strict=True)):
            predicted_values = [side[index] for side in self._concrete_run.results]
            if old_value.shape != value_formatting.get_sizes(predicted_values[0]).numbers or not (
                is_undefined or new_value.shape == value_formatting.get_sizes(predicted_values[1]).numbers
            ):
                return (
                    Replay.NOT_CONFIRMED,
                    f"result {index} has the unpredicted shapes {old_value.shape} and {new_value.shape}",
                )
            if old_value.shape != new_value.shape:
                return Replay.CONFIRMED, f"the shapes of result {index} differ"
            type = get_element_type(self._result_types[index])
            expected = [
                replay_harness.list_elements(value) for value in predicted_values[: 1 if is_undefined else 2]
            ]
            for offset, bits in enumerate(zip(old_value.bits, new_value.bits, strict=True)):
                actual = [Scalar.from_bits(make_int(n), type) for n in bits]
                predicted = [side[offset] for side in expected]
                has_poison |= predicted[0].poison is FALSE and predicted[-1].poison is TRUE
                is_uninitialized |= depends_on_uninitialized(predicted)
                is_predicted = all(
                    predicted_element.is_refined_by(actual_element) is TRUE
                    for predicted_element, actual_element in zip(predicted, actual, strict=False)
                )
                if is_predicted and predicted[0].is_refined_by(actual[1]) is FALSE:
                    return Replay.CONFIRMED, f"the runs differ in result {index}"
        if is_undefined:
            return Replay.UNAVAILABLE, "MLIR's runtime verification does not check this precondition"
        if has_poison:
            return Replay.UNAVAILABLE, "`after` returns poison, which is not observable at run time"
        if is_uninitialized:
            return Replay.UNAVAILABLE, "the result depends on uninitialized contents, which a run does not control"
        return Replay.NOT_CONFIRMED, "the runs do not differ as foldcheck computes"

    def _execute_side(self, side: int) -> _RunnerOutput:
        """Lower and run one side, and return its output. This creates no terms, so it may run in a thread."""
        tool, text, is_checked = (
            self._tool,
            self._harnesses[side],
            self._concrete_run.violated_precondition is not None,
        )
        flags = [
            *_PACK_LOWERING_FLAGS * replay_harness.has_pack_ops(self._functions[side]),
            *[_RUNTIME_VERIFICATION_FLAG] * is_checked,
            *_LOWERING_FLAGS,
        ]
        flags.insert(0, "--allow-unregistered-dialect")
        options = ["--entry-point-result=void", f"--shared-libs={self._library}"]
        if self._output_stem:
            command_line = " | ".join(
                map(shlex.join, ([tool.path.name, "%s", *flags], [self._runner.name, *options]))
            )
            write_file_atomically(
                self._output_stem.with_suffix(f".{SIDE_NAMES[side]}.mlir"), f"// RUN: {command_line}\n\n{text}"
            )
        process = run_process(tool.path, flags, text, tool.timeout)
        if (
            process.exit_code == 1
            and side
            and self._concrete_run.violated_precondition
            and has_trait(self._concrete_run.violated_precondition.op, Trait.STATIC_LOWERING)
        ):
            (verified,) = tool.run_chunks([text], [])
            if verified.failure:
                return _RunnerOutput([], f"at these sizes, the verifier fails: {verified.failure}")
        if process.exit_code != 0:
            raise ReplayUnavailableError(
                f"{tool.path.name} cannot lower `{SIDE_NAMES[side]}`: "
                f"{process.termination_reason or _extract_first_error(process.stderr)}"
            )
        process = run_process(self._runner, options, process.stdout, tool.timeout)
        if process.exit_code == replay_harness.ASSERTION_EXIT_CODE:
            failed_assertion = re.search(r"^\^ ?(.*)", process.stdout, re.MULTILINE)
            return _RunnerOutput(
                [], f"runtime verification fails{f': {failed_assertion[1]}' if failed_assertion else ''}"
            )
        if process.exit_code is not None and process.termination_reason:
            return _RunnerOutput([], process.termination_reason)
        if process.exit_code != 0:
            raise ReplayUnavailableError(
                f"cannot run `{SIDE_NAMES[side]}`: "
                f"{process.termination_reason or _extract_first_error(process.stderr)}"
            )
        try:
            return _RunnerOutput(list(self._parse_output(process.stdout, side)))
        except ValueError, IndexError:
            raise ReplayUnavailableError(f"cannot parse the output of {self._runner.name}") from None

    def _parse_output(self, output: str, side: int) -> Iterator[_PrintedValue]:
        """Yield each result of `side` from the runner's `output`."""
        numbers = [int(word) for word in reversed(output.split())]
        for type, rank in zip(self._result_types, self._ranks[side], strict=True):
            shape, element = tuple(wrap_to_signed(numbers.pop(), 64) for _ in range(rank)), get_element_type(type)
            widths, bits = replay_harness.get_word_widths(element), []
            for _ in range(math.prod(max(size, 0) for size in shape)):
                element_bits = shift = 0
                for width in widths:
                    element_bits, shift = (
                        element_bits | numbers.pop() % (1 << width) << shift,
                        shift + -(-width // 8) * 8,
                    )
                bits.append(wrap_to_signed(element_bits, get_bit_width(element)))
            yield _PrintedValue(shape, bits)

    def _format_output(self, output: _RunnerOutput) -> str:
        def format_value(printed: _PrintedValue, type: Type) -> str:
            element, shown_bits = get_element_type(type), printed.bits[: value_formatting.MAX_SHOWN_ELEMENT_COUNT]
            items = [
                value_formatting.format_scalar(Scalar.from_bits(make_int(bits), element), element)
                for bits in shown_bits
            ]
            if not printed.shape:
                return items[0]
            elements_text = (
                format_nested_lists(items, printed.shape)
                if items and shown_bits == printed.bits
                else f"[{join_with_commas(items + ['...'] * bool(items))}]"
            )
            return f"{elements_text} of shape {'x'.join(map(str, printed.shape))}"

        return (
            output.diagnostic
            or "; ".join(map(format_value, output.results, self._result_types, strict=False))
            or "no result"
        )


def _extract_first_error(stderr: str) -> str:
    match = re.search(r"error: (.*)", stderr)
    return (match[1] if match else stderr.strip().partition("\n")[0])[:300]
