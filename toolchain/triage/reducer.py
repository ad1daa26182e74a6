"""Reduces a chunk while preserving the opt tool's failure on it."""

import re
import shlex
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule, check_function, format_op
from foldcheck.checks.results import Kind, Result, Verdict
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import OptTool, UnusableToolError, run_process
from foldcheck.toolchain.pipeline_runner import ChunkRewrite, PipelineRunner, is_script, isolate_function
from foldcheck.toolchain.triage import bisection, reduction_passes

MIN_CHECK_TIMEOUT = 1.0

_MAX_BATCH_LENGTH, _MAX_BATCH_SIZE = 40_000, 24  # characters and candidates in one tool invocation


class ToolFailure(NamedTuple):
    """The tool miscompiles `function`. If that is None, the tool crashes or hangs on `program`."""

    rewrite: ChunkRewrite
    program: ParsedModule
    function: Function | None
    result: Result

    @property
    def signature(self) -> object:
        """The key that reduction must preserve. For a verifier error, this has the message without its types."""
        message = self.result.message
        if self.result.kind is Kind.INVALID_IR:
            message = re.sub(r"'(?!\w+\.\w)[^']*'|\w+<.*>|%\S+|-?\d+", "", message)
        is_message_significant = self.function is None or self.result.kind is Kind.INVALID_IR
        is_parsed = isinstance(self.rewrite.before, ParsedModule)
        return (
            self.function and self.function.path,
            is_parsed,
            self.result.kind,
            message if is_message_significant else None,
        )

    @property
    def has_empty_tensor(self) -> bool:
        return bool(re.search(r"tensor<([\d?]+x)*0x", self.rewrite.job.chunk.text + self.rewrite.output.text))

    def is_vacuous(self, context: Context) -> bool:
        """Return True if every input has undefined behavior. A counterexample disproves it; a crash does not."""
        functions = [self.function] if self.function else self.program.functions.values()
        return not self.result.counterexample and any(
            is_vacuous(function, self.program, context) for function in functions
        )


def is_vacuous(function: Function, program: ParsedModule, context: Context) -> bool:
    result = check_function(function, program, program, context)
    return result is not None and result.verdict is Verdict.VACUOUS


def collect_outcomes(
    rewriter: PipelineRunner, rewrite: ChunkRewrite | UnusableToolError, name: str | None = None
) -> Iterator[ToolFailure | Result]:
    """Yield the crash, or the failure or other result of each function. `name` selects one function."""
    if isinstance(rewrite, UnusableToolError):
        raise rewrite
    program, parsed_source = rewrite.before, rewrite.parsed_source
    if (
        rewrite.output.has_crashed
        and isinstance(program, InputError)
        and isinstance(parsed_source, ParsedModule)
        and parsed_source.is_fully_parsed
    ):
        program = parsed_source  # the tool crashes while parsing
    if isinstance(program, InputError):
        yield from (result for _, result in rewriter.check_rewrite(rewrite) if name in (None, result.name))
        return
    functions = [
        function
        for function in program.functions.values()
        if name in (None, function.name) and not is_script(function.op)
    ]
    if rewrite.output.has_crashed and (functions or name is None):
        yield ToolFailure(rewrite, program, None, Result(Verdict.ERROR, rewrite.output.failure or ""))
        return
    for function in functions:
        if result := rewriter.check_function(rewrite, function):
            yield ToolFailure(rewrite, program, function, result) if result.verdict is Verdict.REFUTED else result


def find_failing_slice(rewriter: PipelineRunner, rewrite: ChunkRewrite, name: str) -> ToolFailure | None:
    """Return a failure on a few ops of the function `name`, which is too hard to decide in full, or None."""
    assert isinstance(rewrite.before, ParsedModule)
    function = next(other for other in rewrite.before.functions.values() if other.name == name)
    program = ParsedModule.parse(rewrite.job.file, Chunk(isolate_function(function, rewrite.before)))
    texts = dict.fromkeys(
        print_ir(part.module)
        for candidate in reduction_passes.generate_slice_candidates(program)
        if (part := candidate())
    )
    parts = rewriter.run_jobs([rewrite.job._replace(chunk=Chunk(text)) for text in texts])
    slice_outcomes = (outcome for part in parts for outcome in collect_outcomes(rewriter, part, name))
    return next((outcome for outcome in slice_outcomes if isinstance(outcome, ToolFailure)), None)


def reduce_failure(
    rewriter: PipelineRunner,
    failure: ToolFailure,
    save_test: Callable[[str], None] = lambda _: None,
    is_interesting: Callable[[ToolFailure], bool] = lambda _: True,
    is_late: Callable[[], bool] = lambda: False,
) -> Result:
    """Return the result and lit test for the smallest input that satisfies `is_interesting`, until `is_late`.

    `save_test` receives each intermediate lit test. If `failure.result` names a pattern, that is taken as the
    cause.
    """
    # Reject a smaller input that takes much longer to refute.
    with rewriter.limit_timeout(max(MIN_CHECK_TIMEOUT, 2 * failure.result.seconds)):
        reducer = _Reducer(rewriter, failure, save_test, is_late)
        pattern = failure.result.pattern or reducer.find_blamed_pattern(failure)
        result = reducer.build_final_result(reducer.minimize_input(is_interesting))
        if pattern and result.pattern != pattern:
            # The result is a different bug. Bisection is expensive, so only this retry runs it at each step.
            result = reducer.build_final_result(
                reducer.minimize_input(
                    lambda candidate: (
                        is_interesting(candidate) and reducer.find_blamed_pattern(candidate) == pattern
                    )
                )
            )
    save_test(result.reduced or "")
    return result


def count_ops(program: ParsedModule) -> int:
    return sum(
        len(list(function.op.walk())) - 1 for function in program.functions.values() if not is_script(function.op)
    )


class _Reducer:
    def __init__(
        self,
        rewriter: PipelineRunner,
        original: ToolFailure,
        save_test: Callable[[str], None],
        is_past_deadline: Callable[[], bool],
    ) -> None:
        self._rewriter, self._original, self._save_test, self._is_past_deadline = (
            rewriter,
            original,
            save_test,
            is_past_deadline,
        )
        self._job = original.rewrite.job
        self._function_name = original.function and original.function.name
        self._uses_builtin_verifier = not reduction_passes.find_verifier_error(original.program)
        self._save_progress(original)
        self._may_be_vacuous = original.is_vacuous(rewriter.context)

    def find_blamed_pattern(self, failure: ToolFailure) -> str | None:
        blame = failure.function and bisection.find_blame(
            self._rewriter, failure.rewrite, failure.function, failure.result.kind
        )
        return blame.pattern if blame else None

    def minimize_input(self, is_interesting: Callable[[ToolFailure], bool]) -> ToolFailure:
        """Run the reduction passes to a fixpoint, and return the smallest failure that `is_interesting` accepts."""
        best, rejected_texts = self._original, set[str]()
        if best.function and len(best.program.functions) > 1:
            best = self.reproduce_failure(isolate_function(best.function, best.program)) or best
        while True:
            previous_best = best
            for reduction_pass in reduction_passes.REDUCTION_PASSES:
                index = 0
                while not self._is_past_deadline() and (
                    accepted := self._find_first_failure(
                        self._generate_candidate_texts(
                            best.program, reduction_pass(best.program), index, rejected_texts
                        ),
                        is_interesting,
                        rejected_texts,
                    )
                ):
                    index, best = accepted
                    self._save_progress(best)
            if best is previous_best:
                return best

    def reproduce_failure(self, text: str) -> ToolFailure | None:
        """Return the failure on `text` if it matches the original one, and otherwise None."""
        accepted = self._find_first_failure([(0, text)], lambda _: True)
        return accepted[1] if accepted else None

    def _save_progress(self, failure: ToolFailure) -> None:
        self._save_test(
            format_lit_test(print_ir(failure.program.module), self._job.flags, self._rewriter.tool, failure.result)
        )

    def _generate_candidate_texts(
        self,
        program: ParsedModule,
        candidates: Iterable[reduction_passes.Candidate],
        start: int,
        rejected_texts: set[str],
    ) -> Iterator[tuple[int, str]]:
        """Yield the index and text of each new, valid candidate from `start` on that is smaller than `program`."""
        size, yielded_texts = reduction_passes.measure_size(program), set()
        for index, candidate in islice(enumerate(candidates), start, None):
            smaller = candidate()
            if (
                smaller
                and reduction_passes.measure_size(smaller) < size
                and not (self._uses_builtin_verifier and reduction_passes.find_verifier_error(smaller))
            ):
                text = print_ir(smaller.module)
                if text not in rejected_texts and text not in yielded_texts:
                    yielded_texts.add(text)
                    yield index, text

    def _find_first_failure(
        self,
        texts: Iterable[tuple[int, str]],
        is_interesting: Callable[[ToolFailure], bool],
        rejected_texts: set[str] | None = None,
    ) -> tuple[int, ToolFailure] | None:
        """Return the index and failure of the first text that fails like the original. Updates `rejected_texts`."""
        remaining = iter(texts)
        for first in remaining:
            # A crash aborts the rest of its batch.
            extra_count = min(_MAX_BATCH_LENGTH // len(first[1]), _MAX_BATCH_SIZE) if self._original.function else 0
            batch = [first, *islice(remaining, extra_count)]
            rewrites = self._rewriter.run_jobs([self._job._replace(chunk=Chunk(text)) for _, text in batch])
            for (index, text), rewrite in zip(batch, rewrites, strict=True):
                for outcome in collect_outcomes(self._rewriter, rewrite, self._function_name):
                    if (
                        isinstance(outcome, ToolFailure)
                        and self._is_same_failure(outcome)
                        and is_interesting(outcome)
                    ):
                        return index, outcome
                if rejected_texts is not None:
                    rejected_texts.add(text)
        return None

    def _is_same_failure(self, failure: ToolFailure) -> bool:
        """Return True if `failure` matches the original, and adds no input constraint, empty tensor or vacuity."""
        needs = [
            set(item.result.counterexample.needs if item.result.counterexample else ())
            for item in (failure, self._original)
        ]
        return (
            failure.signature == self._original.signature
            and needs[0] <= needs[1]
            and (self._original.has_empty_tensor or not failure.has_empty_tensor)
            and (self._may_be_vacuous or not failure.is_vacuous(self._rewriter.context))
        )

    def build_final_result(self, failure: ToolFailure) -> Result:
        """Return the result with its lit test, in the tool's custom syntax if that reproduces the failure."""
        tool, generic = self._rewriter.tool, print_ir(failure.program.module)
        (custom,) = tool.run_chunks([generic], ["--mlir-print-local-scope"])
        module_match = re.fullmatch(r"\s*module \{\n(.*)\n\}\s*", custom.text, re.DOTALL)
        variants = [textwrap.dedent(module_match[1])] if module_match else []
        variants += [
            "\n".join(map(format_op, failure.program.module.iter_children()))
            if custom.failure
            else custom.text.strip()
        ]
        failure = next(filter(None, map(self.reproduce_failure, [*variants, generic])), failure)
        text, result = failure.rewrite.job.chunk.text, failure.result
        if failure.function:
            result = bisection.attach_blame(self._rewriter, failure.rewrite, failure.function, result)
        result = result._replace(message=re.sub(r" \(line \d+\)", "", result.message), flags=self._job.flags)
        test = format_lit_test(
            text, self._job.flags, tool, result, run_process(tool.path, [], text, tool.timeout).exit_code != 1
        )
        line = test.count("\n") - text.strip().count("\n") + max(result.line - 1, 0)
        return result._replace(
            line=line, reduced=test, notes=(*result.notes, f"reduced to {count_ops(failure.program)} ops")
        )


def format_lit_test(
    text: str, flags: Sequence[str], tool: OptTool, result: Result, is_registered: bool = False
) -> str:
    """Return `text` with a RUN line, and a comment that describes the failure."""
    name = re.sub(r"-\d+$", "", tool.path.name)
    command = [name if re.fullmatch(r"[\w.-]*opt", name) else "mlir-opt", "%s"]
    command += [flag.replace("%", "%%") for flag in flags] + (
        [] if is_registered else ["--allow-unregistered-dialect"]
    )
    description = [
        f"{result.pattern} miscompiles this function ({result.kind})." if result.pattern else "",
        result.message,
    ]
    description += [
        f"  {argument.name}: {argument.type} = {argument.value}"
        for argument in (result.counterexample.arguments if result.counterexample else ())
    ]
    if result.after:
        description += [f"{tool.path.name} produces:", *(f"  {line}" for line in result.after.split("\n"))]
    # Text from the input must not become directives of lit, FileCheck or the tool.
    comments = [
        re.sub(r"(RUN|CHECK[\w-]*)(?=:)|(expected|// )(?=-)", r"\g<0> ", line)
        for part in description
        for line in part.splitlines()
    ]
    check = f"CHECK-LABEL: @{result.name}" if re.fullmatch(r"\w+", result.name) else "CHECK: module"
    lines = [f"RUN: {shlex.join(command)} | FileCheck %s", "", *comments, "", check]
    return "".join(f"// {line}\n" if line else "\n" for line in lines) + text.strip() + "\n"
