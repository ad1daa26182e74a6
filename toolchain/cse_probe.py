"""Tests uninterpreted ops for side effects: an op has none if the opt tool's `--cse` merges two copies of it."""

from collections.abc import Iterable

from foldcheck.checks.side_effects import PurityAnalysis, find_uninterpreted_value_ops
from foldcheck.syntax.assembly_format import make_function_type
from foldcheck.syntax.ir.attributes import join_with_commas, quote_string
from foldcheck.syntax.ir.operation import Function, Operation
from foldcheck.syntax.printer import Printer
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, OptTool


def probe_side_effects(tool: OptTool, functions: Iterable[Function], purity: PurityAnalysis) -> None:
    """Record in `purity` which uninterpreted value ops of `functions` are pure. This invokes `tool` once."""
    ops = {op.compute_fingerprint(): op for function in functions for op in find_uninterpreted_value_ops(function)}
    ops = {fingerprint: op for fingerprint, op in ops.items() if not purity.is_probed(fingerprint)}
    probes = [_build_probe(op) for op in ops.values()]
    for (fingerprint, op), outcome in zip(
        ops.items(), tool.run_chunks(probes, ["--cse", GENERIC_FORM_FLAG]), strict=True
    ):
        output_count = outcome.text.count(f"{quote_string(op.name)}(")
        count_per_copy = sum(inner.name == op.name for inner in op.walk())
        purity.record_probe(fingerprint, not outcome.failure and output_count <= count_per_copy)


def _build_probe(op: Operation) -> str:
    """Return a function with two copies of `op`. The call between them blocks CSE of ops that read memory."""
    inputs = list(dict.fromkeys(op.operands + op.collect_captures()))
    printer = Printer()
    parameters = join_with_commas(f"{printer.format_names([value], '%arg')}: {value.type}" for value in inputs)
    first, first_results = printer.print_operation(op), printer.format_names(op.results)
    printer.reset_names(op.results)
    second, second_results = printer.print_operation(op), printer.format_names(op.results)
    types = join_with_commas(make_function_type([], op.results * 2).results)
    return (
        f"func.func private @effect()\nfunc.func @probe({parameters}) -> ({types}) {{\n{first}\n"
        f"call @effect() : () -> ()\n{second}\nreturn {first_results}, {second_results} : {types}\n}}"
    )
