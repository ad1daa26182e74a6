"""`foldcheck verify`: checks the functions of one file against those of another."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product

from foldcheck.checks.context import Context
from foldcheck.checks.function_check import ParsedModule, attach_location, make_error_result, make_invalid_ir_result
from foldcheck.checks.module.checker import ModuleChecker
from foldcheck.checks.module.index import ModuleIndex
from foldcheck.checks.results import Kind, Result, Verdict, make_unsupported_result
from foldcheck.checks.settings import Settings
from foldcheck.checks.side_effects import find_uninterpreted_value_ops
from foldcheck.scheduling import cache_key
from foldcheck.scheduling.result_collector import ResultCollector, SourceFile, has_expected_error
from foldcheck.scheduling.task_runner import run_tasks
from foldcheck.scheduling.tasks import Check, Checker, PreparedTask, Task
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Function
from foldcheck.syntax.literals import has_printed_wide_float
from foldcheck.syntax.resources import may_have_elided_data
from foldcheck.syntax.source import Chunk, is_blank, split_chunks
from foldcheck.toolchain import generic_form
from foldcheck.toolchain.cse_probe import probe_side_effects
from foldcheck.toolchain.opt_tool import OptTool, UnusableToolError, find_tool
from foldcheck.toolchain.triage.parsed_function import ParsedFunction
lazy from foldcheck.checks.refinement.explanation import add_explanation

_VERIFIER_MESSAGE = re.compile(r"'[\w.]+' op |use of value .* expects different type")


class _InputModule:
    """One chunk of `before` or `after`.

    `diagnostic` is the opt tool's error, if it was run and rejected the chunk.
    """

    def __init__(self, file: str, chunk: Chunk) -> None:
        self.file, self.chunk = file, chunk
        self.diagnostic: InputError | None = None

    @cached_property
    def program(self) -> ParsedModule | InputError:
        return ParsedModule.try_parse(self.file, self.chunk)

    @property
    def needs_tool(self) -> bool:
        return isinstance(self.program, InputError) or not self.program.is_fully_parsed

    @property
    def can_use_tool(self) -> bool:
        return self.needs_tool or any(map(find_uninterpreted_value_ops, _get_functions(self)))

    @property
    def has_unverified_ops(self) -> bool:
        return isinstance(self.program, ParsedModule) and self.program.has_unverified_ops

    @property
    def has_observable_members(self) -> bool:
        """True unless the chunk is an empty module, or has only private globals and declarations."""
        if not isinstance(self.program, ParsedModule):
            return True
        root, *members = ModuleIndex(self.program, self.program.module).members.values()
        has_own_content = any(root.own_op.iter_children()) or bool(root.op.attributes or root.op.external_resources)
        return has_own_content or any(member.function or member.is_public for member in members)

    def has_diagnostic_in(self, function: Function | None) -> bool:
        """Return True if the line of the tool's diagnostic is inside `function`."""
        if not self.diagnostic or not function:
            return False
        last_line = function.op.line + self.chunk.text.count("\n", *function.op.span)
        return function.op.line <= self.diagnostic.line <= last_line


class _ChunkChecker:
    """The checks of one pair of chunks that both parsed."""

    def __init__(self, old: _InputModule, new: _InputModule, context: Context) -> None:
        assert isinstance(old.program, ParsedModule) and isinstance(new.program, ParsedModule)
        self._old, self._new, self._before, self._context = old, new, old.program, context
        self.has_elided_data = any(may_have_elided_data(side.chunk.text) for side in (old, new))
        self.module_checker = self._make_checker(old.program, new.program)

    def _make_checker(self, before: ParsedModule, after: ParsedModule) -> ModuleChecker:
        return ModuleChecker(before, after, self._context, self.has_elided_data, is_tool_output=False)

    @cached_property
    def _diagnostic_result(self) -> Result | None:
        """The result for the tool's diagnostic, if any.

        If the tool cannot parse `before`, its diagnostic for `after` is ignored.
        """
        side = self._old if self._old.diagnostic else self._new
        if not (diagnostic := side.diagnostic):
            return None
        is_from_verifier = _VERIFIER_MESSAGE.match(diagnostic.message)
        if side is self._old:
            error = InputError(f"`before` is invalid: {diagnostic.message}", diagnostic.line)
            return make_error_result(side.file, error) if is_from_verifier else None
        reason = f"{diagnostic.message} ({side.file}:{diagnostic.line})"
        if is_from_verifier:
            return make_invalid_ir_result(reason)
        return make_unsupported_result("the opt tool", f"the opt tool accepts `before`, but not `after`: {reason}")

    def _has_diagnostic_in(self, function: Function) -> bool:
        if self._old.diagnostic:
            return self._old.has_diagnostic_in(function)
        return self._new.has_diagnostic_in(self.module_checker.changes.get_counterpart(function))

    def check_function(self, function: Function) -> Result | None:
        diagnostic = self._diagnostic_result if self._has_diagnostic_in(function) else None
        if diagnostic and diagnostic.verdict is not Verdict.UNSUPPORTED:
            return attach_location(diagnostic, function, self._before)
        result = self.module_checker.check_function(function)
        if diagnostic and (not result or result.verdict is Verdict.PROVED or result.holds_with):
            return attach_location(diagnostic, function, self._before)
        is_refuted = result and result.verdict is Verdict.REFUTED and result.kind is not Kind.INVALID_IR
        if is_refuted and self._is_proved_with_exact_floats(function):
            message = (
                "it is refuted if decimal f80 and f128 literals are rounded to f64, as by MLIR's parser, and "
                "proved if they are exact, as in MLIR's output; write them in hexadecimal, or use `foldcheck opt`"
            )
            return attach_location(Result(Verdict.UNKNOWN, message), function, self._before)
        return result

    def check_other_members(self) -> Iterator[Result]:
        result = self._diagnostic_result
        if not result:  # otherwise the tool may have reprinted the members of one side only
            yield from self.module_checker.check_other_members()
        elif not any(map(self._has_diagnostic_in, self.module_checker.functions)):
            yield result._replace(file=self._old.file, line=result.line or self._old.chunk.line)

    @cached_property
    def _exact_float_checkers(self) -> list[ModuleChecker]:
        """A checker for each interpretation in which `after`, `before` or both were printed by an opt tool."""
        old_variants, new_variants = (
            [side.program]
            + (
                [ParsedModule.try_parse(side.file, side.chunk, is_tool_output=True)]
                if has_printed_wide_float(side.chunk.text)
                else []
            )
            for side in (self._old, self._new)
        )
        return [
            self._make_checker(before, after)
            for before, after in list(product(old_variants, new_variants))[1:]
            if isinstance(before, ParsedModule) and isinstance(after, ParsedModule)
        ]

    def _is_proved_with_exact_floats(self, function: Function) -> bool:
        path = self.module_checker.changes.old.paths[function.op]
        for checker in self._exact_float_checkers:
            member = checker.changes.old.members.get(path)
            result = member and member.function and checker.check_function(member.function)
            if result and result.verdict is Verdict.PROVED:
                return True
        return False


# Returns a refutation with more details, given the functions `before` and `after`.
Enricher = Callable[[Result, Sequence[ParsedFunction], Context], Result]
_ChunkPair = tuple[tuple[str, Chunk], tuple[str, Chunk]]


def run_verify(
    pairs: Iterable[tuple[SourceFile, SourceFile]],
    settings: Settings,
    collector: ResultCollector,
    enrich: Enricher | None = None,
) -> None:
    """Check each pair of files. `enrich` is applied to each refutation."""
    checker = _VerifyChecker(settings, enrich)
    slots_and_tasks = [
        (collector.allocate_slot(), Task(old.file, old.chunk, ((old.file, old.chunk), (new.file, new.chunk))))
        for before, after in pairs
        for old, new in _pair_chunks(before, after, collector)
    ]
    run_tasks(checker, slots_and_tasks, collector)


class _VerifyChecker(Checker[_ChunkPair]):
    def __init__(self, settings: Settings, enrich: Enricher | None) -> None:
        super().__init__(settings, enrich)
        self._context, self._enrich = Context(settings), enrich
        if settings.tool is not None or settings.scheduler:
            self.tool = find_tool(settings.tool)

    @cached_property
    def _tool_fingerprint(self) -> str:
        """The validation token of a pair that needs the opt tool.

        It is random, and so never matches, if the tool has no fingerprint.
        """
        tool = find_tool(self.settings.tool) if self.settings.uses_cache else None
        return (cache_key.compute_tool_fingerprint(tool) or os.urandom(16).hex()) if tool else "no tool"

    def compute_validation_tokens(self, items: Sequence[_ChunkPair]) -> list[str]:
        return [self._tool_fingerprint] * len(items)

    def get_cache_key_data(self, item: _ChunkPair) -> object:
        return None if self._enrich else item

    def prepare_tasks(self, items: Sequence[_ChunkPair]) -> list[PreparedTask]:
        pairs = [(_InputModule(*old), _InputModule(*new)) for old, new in items]
        tokens = [
            self._tool_fingerprint if old.can_use_tool or new.can_use_tool or new.has_unverified_ops else ""
            for old, new in pairs
        ]
        if any(tokens):
            _analyze_with_tool(pairs, self._context)
        return [
            PreparedTask(list(self._make_checks(*pair)), token) for pair, token in zip(pairs, tokens, strict=True)
        ]

    def _make_checks(self, old: _InputModule, new: _InputModule) -> Iterator[Check]:
        before, after = old.program, new.program
        if isinstance(before, InputError) or isinstance(after, InputError):
            errors = ((side.file, side.program) for side in (old, new))
            yield from (
                Check.from_result(make_error_result(file, error))
                for file, error in errors
                if isinstance(error, InputError)
            )
            return
        checker = _ChunkChecker(old, new, self._context)
        changes, functions = checker.module_checker.changes, checker.module_checker.functions
        exported = [function for function in functions if changes.is_exported(changes.old.paths[function.op])]
        if exported and not any(map(changes.get_counterpart, functions)):
            error = InputError(f"this and {new.file} have no function in common", functions[0].op.line)
            yield Check.from_result(make_error_result(old.file, error))
            return
        for function in functions:
            rewritten = changes.get_counterpart(function)
            sides = rewritten and (
                ParsedFunction(function, before, old.chunk.text),
                ParsedFunction(rewritten, after, new.chunk.text),
            )
            yield Check(
                attach_location(Result(Verdict.UNKNOWN), function, before),
                partial(checker.check_function, function),
                partial(self._enrich_refutation, sides) if sides else None,
                None if checker.has_elided_data else self._context.try_make_pair(function, rewritten),
                output=rewritten or after.module,
            )
        for result in checker.check_other_members():
            yield Check.from_result(result)._replace(output=after.module)

    def _enrich_refutation(self, sides: Sequence[ParsedFunction], result: Result) -> Result:
        if result.verdict is not Verdict.REFUTED:
            return result
        result = add_explanation(result, sides[0].function, sides[1].function, self._context)
        return self._enrich(result, sides, self._context) if self._enrich else result


def _pair_chunks(
    before: SourceFile, after: SourceFile, collector: ResultCollector
) -> Iterator[tuple[_InputModule, _InputModule]]:
    """Yield the corresponding chunks of `before` and `after`. Errors go to `collector`."""
    files = []
    for source in (before, after):
        try:
            files.append(
                [_InputModule(source.name, chunk) for chunk in split_chunks(collector.read_source(source))]
            )
        except InputError as error:
            collector.add_error(source.name, error)
    if len(files) < 2:
        return
    if len(files[0]) != len(files[1]):
        # Opt tools drop some empty chunks and turn others into empty modules.
        files = [[side for side in sides if side.has_observable_members] for sides in files]
    if len(files[0]) != len(files[1]) and all(files):
        counts = f"{len(files[0])} chunks with functions, and {after.name} has {len(files[1])}"
        collector.add_error(before.name, InputError(f"chunks pair in order, but this has {counts}"))
    elif all(is_blank(side.chunk.text) for side in files[0]) or not files[1]:
        collector.add_error(before.name, InputError(f"this and {after.name} have no function in common"))
    else:
        for old, new in zip(*files, strict=True):
            if is_blank(new.chunk.text) and has_expected_error(old.chunk):
                collector.skipped_chunk_count += 1
            elif not is_blank(old.chunk.text) or not is_blank(new.chunk.text):
                yield old, new


def _get_functions(side: _InputModule) -> list[Function]:
    return list(side.program.functions.values()) if isinstance(side.program, ParsedModule) else []


def _analyze_with_tool(pairs: Sequence[tuple[_InputModule, _InputModule]], context: Context) -> None:
    """Use the opt tool, if there is one, to parse custom syntax, and to verify and probe uninterpreted ops."""
    settings = context.settings
    unparsed = [pair for pair in pairs if any(side.needs_tool for side in pair)]
    unverified = [
        (old, new) for old, new in pairs if new.has_unverified_ops and not old.needs_tool and not new.needs_tool
    ]
    path = find_tool(settings.tool)
    if path is None:
        return
    tool = OptTool(path, settings.timeout)
    try:
        # Both sides go through the tool, so that their attributes are printed identically.
        outcomes = iter(
            generic_form.print_generic_forms(tool, [side.chunk for pair in unparsed + unverified for side in pair])
        )
        for pair in unparsed:
            programs = [
                generic_form.parse_generic_output(
                    side.file, side.chunk, generic_form.restore_resources(side.chunk, next(outcomes)), side.program
                )
                for side in pair
            ]
            for side, program in zip(pair, programs, strict=True):
                if isinstance(program, InputError):
                    side.diagnostic = program
                elif all(isinstance(other, ParsedModule) for other in programs) or side.needs_tool:
                    side.program = program
        for side in (side for pair in unverified for side in pair):
            side.diagnostic = generic_form.get_diagnostic(side.chunk, next(outcomes))
        functions = (function for pair in pairs for side in pair for function in _get_functions(side))
        probe_side_effects(tool, functions, context.is_pure)
    except UnusableToolError:
        if settings.tool is not None:
            raise
