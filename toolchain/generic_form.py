"""Parses chunks through an opt tool, which supports custom syntax that foldcheck does not."""

import re
from collections.abc import Sequence

from foldcheck.checks.function_check import ParsedModule
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.operation import Operation
from foldcheck.syntax.source import Chunk
from foldcheck.syntax.token_stream import get_resource_sections
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, INPUT_NAME, ChunkOutput, OptTool


def print_generic_forms(tool: OptTool, chunks: Sequence[Chunk]) -> list[ChunkOutput]:
    """Return the generic form of each chunk, with locations."""
    return tool.run_chunks([chunk.text for chunk in chunks], [GENERIC_FORM_FLAG, "--mlir-print-debuginfo"])


def get_diagnostic(chunk: Chunk, generic: ChunkOutput) -> InputError | None:
    """Return the error with which the tool rejects `chunk`, or None."""
    return InputError(generic.failure, chunk.line + max(generic.line - 1, 0)) if generic.failure else None


def restore_resources(chunk: Chunk, generic: ChunkOutput) -> ChunkOutput:
    """Return `generic` with the resources of `chunk`. The tool drops those of unregistered attributes."""
    return generic._replace(text="\n".join([generic.text, *get_resource_sections(chunk.text)]))


def parse_generic_output(
    file: str, chunk: Chunk, generic: ChunkOutput, parsed_source: ParsedModule | InputError
) -> ParsedModule | InputError:
    """Parse `generic`, and return it with the line numbers of `chunk` and the value names of `parsed_source`."""
    if diagnostic := get_diagnostic(chunk, generic):
        return diagnostic
    program = ParsedModule.try_parse(file, Chunk(generic.text), located_in=INPUT_NAME, is_tool_output=True)
    if isinstance(program, InputError):
        return InputError(f"cannot read the opt tool's form of this chunk: {program.message}", chunk.line)
    for op in program.module.walk():
        op.line = chunk.line + max(op.line - generic.first_line, 0)
    _restore_names(program, chunk)
    for path, function in program.functions.items() if isinstance(parsed_source, ParsedModule) else ():
        if isinstance(parsed_source, ParsedModule) and (source_function := parsed_source.functions.get(path)):
            function.op.line = source_function.op.line
            _copy_names(source_function.op, function.op)
    return program._replace(is_verified_by_tool=True)


def _copy_names(source_function: Operation, function: Operation) -> None:
    """Copy the names of block arguments and of top-level results to `function`, where the op names match."""
    for old, new in zip(
        source_function.regions[0] if source_function.regions else (), function.regions[0], strict=False
    ):
        pairs = list(zip(old.arguments, new.arguments, strict=False))
        for old_op, new_op in zip(old.operations, new.operations, strict=False):
            pairs += zip(old_op.results, new_op.results, strict=False) if old_op.name == new_op.name else ()
        for source_value, value in pairs:
            value.name = source_value.name or value.name


def _restore_names(program: ParsedModule, chunk: Chunk) -> None:
    """Name the result of each single-result op after the SSA name at the start of its line in `chunk`."""
    lines = chunk.text.split("\n")
    ops = [op for op in program.module.walk() if len(op.results) == 1]
    for op in {op.line: op for op in reversed(ops)}.values():
        match = re.match(r"\s*(%[\w$.-]+)\s*=", "".join(lines[op.line - chunk.line : op.line - chunk.line + 1]))
        if match:
            op.results[0].name = match[1]
