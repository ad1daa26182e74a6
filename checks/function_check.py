"""Parses a chunk into functions, and checks one function against its rewritten counterpart."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.refinement import check
from foldcheck.checks.results import Kind, Result, Verdict, make_unsupported_result
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.data_layout import check_layouts
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.semantics.verifier import (
    BUILT_IN_OPS,
    InvalidOpError,
    find_first_verifier_error,
    verify_ops,
    verify_structure,
)
from foldcheck.syntax.assembly_format import AssemblyFormat
from foldcheck.syntax.ir.attributes import TensorType
from foldcheck.syntax.ir.errors import InputError, InvalidIRError, UnknownSyntaxError
from foldcheck.syntax.ir.operation import Function, Operation, collect_functions
from foldcheck.syntax.parser import parse_module
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk

SymbolPath = tuple[str, ...]


@contextmanager
def _raise_gc_threshold() -> Iterator[None]:
    """Collect garbage less often. IR and terms are long-lived, so the default cost is superlinear in the input."""
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], 50_000) if thresholds[0] else 0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class ParsedModule(NamedTuple):
    """A parsed chunk. `is_verified_by_tool` means that an opt tool's verifier has accepted it."""

    file: str
    module: Operation
    functions: dict[SymbolPath, Function]
    is_verified_by_tool: bool = False

    @staticmethod
    @_raise_gc_threshold()
    def parse(file: str, chunk: Chunk, located_in: str | None = None, is_tool_output: bool = False) -> ParsedModule:
        module = parse_module(chunk, OP_DEFINITIONS, located_in, has_exact_floats=is_tool_output)
        return ParsedModule(file, module, {function.path: function for function in collect_functions(module)})

    @staticmethod
    def try_parse(
        file: str, chunk: Chunk, located_in: str | None = None, is_tool_output: bool = False
    ) -> ParsedModule | InputError:
        """Like `parse`, but return the InputError instead of raising it."""
        try:
            return ParsedModule.parse(file, chunk, located_in, is_tool_output)
        except InputError as error:
            return error

    @property
    def is_fully_parsed(self) -> bool:
        return not any(op.parse_error for op in self.module.walk())

    @property
    def has_unverified_ops(self) -> bool:
        """True if the module has an op whose verifier only an opt tool knows."""
        return not all(op.name in OP_DEFINITIONS or op.name in BUILT_IN_OPS for op in self.module.walk())

    def find_function_at(self, line: int) -> Function | None:
        """Return the last function that starts at or before `line`."""
        return next((function for function in reversed(self.functions.values()) if function.op.line <= line), None)


def make_error_result(file: str, error: InputError, name: str = "") -> Result:
    return Result(
        Verdict.ERROR, error.message, file=error.file or file, line=error.line, column=error.column, name=name
    )


def find_counterpart(before: Function, after: ParsedModule) -> Function | None:
    """Return the function of `after` with the path of `before`, or else the only match up to unnamed modules."""

    def strip_unnamed_modules(path: SymbolPath) -> SymbolPath:
        return tuple(part for part in path if not part.startswith("#"))

    if before.path in after.functions:
        return after.functions[before.path]
    matching = [
        function
        for path, function in after.functions.items()
        if strip_unnamed_modules(path) == strip_unnamed_modules(before.path)
    ]
    return matching[0] if len(matching) == 1 else None


@_raise_gc_threshold()
def check_function(
    function: Function, before: ParsedModule, after: ParsedModule, context: Context
) -> Result | None:
    """Return the result for `function` of `before`, or None if it is checked through its callers."""
    start = time.perf_counter()
    try:
        result = _compute_result(function, before, after, context)
    except InputError as error:
        result = make_error_result(before.file, error)
    except Exception as error:  # an internal error must not affect the results of other functions
        result = Result(Verdict.ERROR, f"foldcheck failed on this function: {error!r}")
    return result and attach_location(result, function, before)._replace(seconds=time.perf_counter() - start)


def _compute_result(
    function: Function, before: ParsedModule, after: ParsedModule, context: Context
) -> Result | None:
    rewritten = find_counterpart(function, after)
    validation_result = validate_function(function, before, context, is_before=True)
    if validation_result := validation_result or (
        rewritten and validate_function(rewritten, after, context, is_before=False)
    ):
        return validation_result
    if pair := context.try_make_pair(function, rewritten):
        try:
            check_layouts(pair.before, pair.after, context.settings.index_bitwidth)
        except UnsupportedError as error:
            return make_unsupported_result(error.subject, str(error))
        return check.check_refinement(pair, context.settings.timeout)
    change = (
        f"has type {rewritten.type} in `after`, but {function.type} in `before`"
        if rewritten
        else "is missing from `after`"
    )
    return (
        None
        if function.is_private
        else make_unsupported_result("a changed signature", f"the public function {change}")
    )


def attach_location(result: Result, function: Function, program: ParsedModule) -> Result:
    """Return `result` with the name of `function`, and with its file and line unless `result` has them."""
    return result._replace(
        file=result.file or program.file, line=result.line or function.op.line, name=function.name
    )


def validate_function(
    function: Function, program: ParsedModule, context: Context, is_before: bool
) -> Result | None:
    """Return the result for a `function` that fails to parse or to verify, or None if it is valid."""
    parse_error = function.op.parse_error
    if isinstance(parse_error, UnknownSyntaxError):
        location = f"{program.file}:{parse_error.line}"
        return make_unsupported_result(
            parse_error.op_name,
            f"{parse_error.message} ({location}); use the generic form, or a --tool that reads it",
        )
    if parse_error:
        return make_error_result(program.file, parse_error)
    verifier_error = find_first_verifier_error(
        function, verify_structure, partial(_verify_encodings, context.declarations)
    )
    if (
        not verifier_error
        and (verifier_error := find_first_verifier_error(function, verify_ops))
        and program.is_verified_by_tool
    ):
        return make_unsupported_result(
            verifier_error.op.name, f"the opt tool accepts an op that MLIR 22 does not: {verifier_error.message}"
        )
    if verifier_error and is_before:
        return make_error_result(
            program.file, InputError(f"`before` is invalid: {verifier_error.message}", verifier_error.line)
        )
    if verifier_error:
        return make_invalid_ir_result(
            verifier_error.message + (f" ({program.file}:{verifier_error.line})" if verifier_error.line else "")
        )
    return None


def _verify_encodings(declarations: Declarations, function: Function) -> None:
    """Run the encoding verifiers. MLIR calls `verifyEncoding` when it parses a type, but not after a pass."""
    with term_scope():
        for op in function.op.walk():
            arguments = [value for region in op.regions for block in region for value in block.arguments]
            for type in (value.type for value in op.results + arguments):
                if (
                    isinstance(type, TensorType)
                    and type.encoding
                    and (rule := declarations.find_violated_rule(type))
                ):
                    raise InvalidOpError(op, f"{type} is rejected by its encoding verifier: {rule}")


def make_invalid_ir_result(reason: str) -> Result:
    return Result(Verdict.REFUTED, f"`after` is invalid: {reason}", Kind.INVALID_IR)


def format_op(op: Operation) -> str:
    """Return `op` as text, with the custom form for each op that is registered and valid."""
    return print_ir(op, get_format_if_valid)


def get_format_if_valid(op: Operation) -> AssemblyFormat | None:
    """Return the assembly format of `op`, or None if `op` is unregistered or invalid."""
    try:
        OP_DEFINITIONS[op.name].verify(op)
    except KeyError, InvalidIRError:
        return None
    return OP_DEFINITIONS[op.name]
