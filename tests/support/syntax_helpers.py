"""Parses and prints ops for the syntax tests."""

import re
import subprocess

from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.syntax.ir.attributes import OpaqueAttr
from foldcheck.syntax.parser import parse_module
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk


def parse_checked_module(text):
    """Return the module in `text`, and assert that all of it parses."""
    parsed = parse_module(Chunk(text), OP_DEFINITIONS)
    assert [op.parse_error for op in parsed.walk() if op.parse_error] == []
    return parsed


def convert_to_generic(mlir_opt, text, *flags):
    """Return `text` as `mlir_opt` prints it in generic form."""
    command = [mlir_opt, "--allow-unregistered-dialect", "--mlir-print-op-generic", *flags]
    process = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[:2000]
    return process.stdout


def expand_template(template, names):
    """Return `template` with NAME replaced by each of the space-separated `names`."""
    return [template.replace("NAME", name) for name in names.split()]


DEFAULT_ATTRIBUTES = {
    "overflowFlags = #arith.overflow<none>",
    "fastmath = #arith.fastmath<none>",
    "value = #ub.poison",
    "disjoint = false",
}


def summarize_function(function):
    """Return a comparable summary of each op, without default attributes or the order of flags."""
    arguments = function.regions[0][0].arguments
    return [
        (
            op.name,
            [arguments.index(value) if value in arguments else value.type for value in op.operands],
            [value.type for value in op.results],
            {
                name: normalize_flags(value)
                for name, value in op.attributes.items()
                if f"{name} = {value}" not in DEFAULT_ATTRIBUTES
            },
        )
        for op in function.walk()
    ]


def normalize_flags(value):
    is_flags = isinstance(value, OpaqueAttr) and value.name.startswith("#arith.")
    return (value.name, set(re.findall(r"\w+", value.body))) if is_flags else value


def summarize_functions(text):
    return [
        summarize_function(function)
        for function in parse_checked_module(text).iter_children()
        if function.regions[0]
    ]


def reprint_module(text, form):
    """Return `text` parsed and printed in `form`, which is "custom" or "generic"."""
    return print_ir(
        parse_checked_module(text), (lambda op: OP_DEFINITIONS.get(op.name)) if form == "custom" else None
    )
