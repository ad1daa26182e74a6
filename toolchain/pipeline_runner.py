"""Runs a pass pipeline on chunks with an opt tool, and checks the output."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import (
    ParsedModule,
    attach_location,
    format_op,
    make_error_result,
    make_invalid_ir_result,
)
from foldcheck.checks.module.checker import ModuleChecker
from foldcheck.checks.module.index import is_script as is_script
from foldcheck.checks.results import Result, Verdict
from foldcheck.checks.settings import Settings
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function, Operation
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain import generic_form
from foldcheck.toolchain.cse_probe import probe_side_effects
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, ChunkOutput, OptTool, UnusableToolError


class PipelineJob(NamedTuple):
    """One run of the tool on one chunk."""

    file: str
    chunk: Chunk
    flags: tuple[str, ...]


def isolate_function(function: Function, program: ParsedModule) -> str:
    """Return the generic form of `program` without the functions that `function` does not call."""
    required_ops = {member.op for member in list_with_callees(function)}
    function_ops = {other.op for other in program.functions.values() if not is_script(other.op)}
    return print_ir(program.module, omitted=function_ops - required_ops)


class ChunkRewrite:
    """A chunk and the tool's output for it. `parsed_source` is the chunk as parsed without the tool."""

    def __init__(
        self,
        job: PipelineJob,
        before: ParsedModule | InputError,
        output: ChunkOutput,
        context: Context,
        parsed_source: ParsedModule | InputError | None = None,
    ) -> None:
        self.job, self.before, self.output, self.parsed_source = job, before, output, parsed_source
        self.after = ParsedModule.try_parse("the tool's output", Chunk(output.text), is_tool_output=True)
        self.changed_functions: dict[Operation, Function | None] = {}  # the counterpart of each function's op
        self.verifier_output: ChunkOutput | None = None  # set once the tool has verified its own output
        self.verifier_errors: dict[Operation, str] = {}
        self.checker: ModuleChecker | None = None  # set if both sides were parsed
        if isinstance(before, ParsedModule) and isinstance(self.after, ParsedModule) and not output.failure:
            for op in self.after.module.walk():
                op.line = 0
            self.checker = ModuleChecker(before, self.after, context)
            for function in filter(self.checker.may_differ, self.checker.functions):
                self.changed_functions[function.op] = self.checker.changes.get_counterpart(function)

    @property
    def needs_verification(self) -> bool:
        is_unreadable = isinstance(self.before, ParsedModule) and isinstance(self.after, InputError)
        if self.verifier_output is not None:
            return False
        return bool(
            self.changed_functions or is_unreadable or (self.checker and self.checker.changes.has_changed_members)
        )


class PipelineRunner:
    """Raises UnusableToolError if there is no tool, and InputError for an invalid declaration."""

    def __init__(self, settings: Settings) -> None:
        self.tool, self.context = OptTool.from_settings(settings), Context(settings)
        self._is_concurrent = settings.jobs != 1  # `--jobs 1` must use one core, not three

    @contextmanager
    def limit_timeout(self, seconds: float) -> Iterator[None]:
        """Limit the timeout of each check to `seconds` within the context."""
        settings = self.context.settings
        self.context.settings = settings._replace(timeout=min(settings.timeout, seconds))
        try:
            yield
        finally:
            self.context.settings = settings

    def run_jobs(self, jobs: Sequence[PipelineJob]) -> list[ChunkRewrite | UnusableToolError]:
        """Return the rewrite for each job.

        One invocation parses all chunks, one runs each set of flags, and one verifies all output.
        """
        inputs = list(dict.fromkeys((job.file, job.chunk) for job in jobs))
        rewrites: list[ChunkRewrite | UnusableToolError] = []
        pool = ThreadPoolExecutor(2 if self._is_concurrent else 1)
        try:
            generic_future = pool.submit(
                generic_form.print_generic_forms, self.tool, [chunk for _, chunk in inputs]
            )
            outputs = self._submit_jobs(pool, jobs)
            outputs = outputs if self._is_concurrent else iter(list(outputs))
            parsed_sources = {key: ParsedModule.try_parse(*key) for key in inputs}
            before = {
                key: generic_form.parse_generic_output(*key, generic, parsed_sources[key])
                for key, generic in zip(inputs, generic_future.result(), strict=True)
            }
            for job, output in zip(jobs, outputs, strict=True):
                key = job.file, job.chunk
                rewrites.append(
                    ChunkRewrite(job, before[key], output, self.context, parsed_sources[key])
                    if isinstance(output, ChunkOutput)
                    else output
                )
        finally:
            pool.shutdown(cancel_futures=True)
        completed = [rewrite for rewrite in rewrites if isinstance(rewrite, ChunkRewrite)]
        self.verify_outputs(completed)
        self.probe_purity(completed)
        return rewrites

    def collect_outputs(self, jobs: Sequence[PipelineJob]) -> list[ChunkOutput | UnusableToolError]:
        """Return the tool's output for each job, without parsing or verifying it."""
        pool = ThreadPoolExecutor(2 if self._is_concurrent else 1)
        try:
            return list(self._submit_jobs(pool, jobs))
        finally:
            pool.shutdown(cancel_futures=True)

    def _submit_jobs(
        self, pool: ThreadPoolExecutor, jobs: Sequence[PipelineJob]
    ) -> Iterator[ChunkOutput | UnusableToolError]:
        """Start one invocation for each set of flags, and return an iterator that blocks on each job's output."""
        text_indices: dict[tuple[str, ...], dict[str, int]] = {}
        for job in jobs:
            indices = text_indices.setdefault(job.flags, {})
            indices.setdefault(job.chunk.text, len(indices))
        futures = {
            flags: pool.submit(self.tool.run_pipeline, list(group), flags) for flags, group in text_indices.items()
        }

        def wait_for_output(job: PipelineJob) -> ChunkOutput | UnusableToolError:
            try:
                return futures[job.flags].result()[text_indices[job.flags][job.chunk.text]]
            except UnusableToolError as error:
                return error

        return map(wait_for_output, jobs)

    def verify_outputs(self, rewrites: Sequence[ChunkRewrite]) -> None:
        """Verify each output with the tool. If that fails, verify each changed function in isolation."""
        rewrites = [rewrite for rewrite in rewrites if rewrite.needs_verification]
        isolated_functions = []
        for rewrite, outcome in zip(
            rewrites,
            self.tool.run_chunks([item.output.text for item in rewrites], [GENERIC_FORM_FLAG]),
            strict=True,
        ):
            rewrite.verifier_output, after = outcome, rewrite.after
            if not outcome.failure or outcome.has_crashed or isinstance(after, InputError):
                continue
            for op, rewritten in rewrite.changed_functions.items():
                if rewritten and rewritten.op.parse_error:
                    rewrite.verifier_errors[op] = rewritten.op.parse_error.message
                elif rewritten and len(after.functions) == 1:
                    rewrite.verifier_errors[op] = outcome.failure
                elif rewritten:
                    isolated_functions.append((rewrite, op, isolate_function(rewritten, after)))
        for (rewrite, op, _), outcome in zip(
            isolated_functions,
            self.tool.run_chunks([text for *_, text in isolated_functions], [GENERIC_FORM_FLAG]),
            strict=True,
        ):
            if outcome.failure:
                rewrite.verifier_errors[op] = outcome.failure

    def probe_purity(self, rewrites: Sequence[ChunkRewrite]) -> None:
        functions = (function for rewrite in rewrites for function in _collect_changed_functions(rewrite))
        probe_side_effects(self.tool, functions, self.context.is_pure)

    def check_rewrite(self, rewrite: ChunkRewrite) -> Iterator[tuple[Function | None, Result]]:
        """Yield each result for `rewrite`, with its function if it has one."""
        for subject in self.get_subjects(rewrite):
            if isinstance(subject, Result):
                yield None, subject
            elif result := self.check_function(rewrite, subject):
                yield subject, result

    def get_subjects(self, rewrite: ChunkRewrite) -> Sequence[Function | Result]:
        """Return the functions to check and the results for other members, or one result for the entire chunk."""
        before, parsed_source = rewrite.before, rewrite.parsed_source
        if isinstance(before, InputError):
            enclosing_function = (
                parsed_source.find_function_at(before.line) if isinstance(parsed_source, ParsedModule) else None
            )
            return [
                make_error_result(rewrite.job.file, before, enclosing_function.name if enclosing_function else "")
            ]
        functions = [function for function in before.functions.values() if not is_script(function.op)]
        functions = rewrite.checker.functions if rewrite.checker else functions
        failure = _get_chunk_failure(rewrite)
        if failure and (not functions or (failure.verdict is Verdict.REFUTED and len(functions) > 1)):
            return [failure._replace(file=rewrite.job.file, line=rewrite.job.chunk.line)]
        if failure or not rewrite.checker:
            return functions
        rewrite.checker.is_verified_by_tool = rewrite.verifier_output is not None
        return [*functions, *rewrite.checker.check_other_members()]

    def check_function(self, rewrite: ChunkRewrite, function: Function) -> Result | None:
        """Return the result for `function`, or None if it is checked through its callers."""
        before, checker = rewrite.before, rewrite.checker
        assert isinstance(before, ParsedModule)
        if failure := _get_chunk_failure(rewrite):
            return attach_location(failure, function, before)
        assert checker
        checker.is_verified_by_tool = rewrite.verifier_output is not None
        result: Result | None = attach_location(Result(Verdict.UNCHANGED), function, before)
        if function.op in rewrite.verifier_errors:
            result = attach_location(make_invalid_ir_result(rewrite.verifier_errors[function.op]), function, before)
        elif function.op in rewrite.changed_functions and not checker.is_unchanged(function):
            result = checker.check_function(function)
        rewritten = rewrite.changed_functions.get(function.op)
        if result and result.verdict is Verdict.REFUTED and rewritten and not rewritten.op.parse_error:
            result = result._replace(after=format_op(rewritten.op))
        return result


def _collect_changed_functions(rewrite: ChunkRewrite) -> Iterator[Function]:
    """Yield both versions of each changed function, and their callees."""
    for function in rewrite.before.functions.values() if isinstance(rewrite.before, ParsedModule) else ():
        if rewritten := rewrite.changed_functions.get(function.op):
            yield from (*list_with_callees(function), *list_with_callees(rewritten))


def _get_chunk_failure(rewrite: ChunkRewrite) -> Result | None:
    """Return the result for a failure that affects the entire chunk, or None."""
    verifier_output = rewrite.verifier_output or ChunkOutput()
    failure = rewrite.output.failure or (verifier_output.failure if verifier_output.has_crashed else None)
    if isinstance(rewrite.after, InputError) and not verifier_output.failure:
        failure = f"cannot read the tool's output: {rewrite.after.message}"
    if failure:
        return Result(Verdict.ERROR, failure)
    return (
        make_invalid_ir_result(verifier_output.failure)
        if verifier_output.failure and not rewrite.verifier_errors
        else None
    )
