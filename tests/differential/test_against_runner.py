"""Ops on edge values, compiled and run by MLIR, return the results that foldcheck proves."""

import math
import re
import struct
import subprocess
from itertools import product
from typing import NamedTuple

import pytest

import foldcheck
from foldcheck.semantics.op_definition import OP_DEFINITIONS

# Not --arith-expand: its maximumf and minimumf do not order -0 below +0.
LOWERING = [
    "--affine-expand-index-ops",
    "--lower-affine",
    "--convert-math-to-llvm",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-math-to-libm",
    "--convert-arith-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
INEXACT = ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]
INEXACT += ["exp", "exp2", "log", "log2", "log10", "cbrt", "erf", "erfc", "rsqrt"]
BITS_TYPES = {"f32": "i32", "f64": "i64"}


class RunnerCase(NamedTuple):
    """`op` takes %a, %b and so on. It is defined, and returns no poison, on each row of `inputs`."""

    op: str
    operands: list
    results: list
    inputs: list
    is_exact: bool = True


def get_bit_width(type):
    return 64 if type == "index" else int(type[1:])


def list_edge_values(type):
    if type in BITS_TYPES:
        tiny, huge = (2.0**-149, 2.0**127) if type == "f32" else (5e-324, 2.0**1023)
        return [0.0, -0.0, 1.0, -2.5, 0.1, tiny, huge, -math.inf, math.nan]
    half = 1 << (get_bit_width(type) - 1)
    return [0, -1] if half == 1 else [0, -1, 2, 7, -7, half - 1, -half]


def format_literal(value, type):
    if type in BITS_TYPES:
        return "0x" + struct.pack(">f" if type == "f32" else ">d", value).hex()
    return str(value)


def make_case(op, operands, results, precondition=lambda *_: True, values=None):
    rows = product(*(values or list_edge_values(type) for type in operands))
    return RunnerCase(op, operands, results, [row for row in rows if precondition(*row)])


def generate_integer_cases(type):
    bits = get_bit_width(type)

    def can_divide_signed(x, y):
        return y != 0 and (x, y) != (-(1 << (bits - 1)), -1)

    families = {
        "addi:add subi:sub muli:mul andi:and ori:or xori:xor": lambda x, y: True,
        "maxsi:maxs maxui:maxu minsi:mins minui:minu": lambda x, y: True,
        "divui:divu remui:remu ceildivui:ceildivu": lambda x, y: y != 0,
        "divsi:divs remsi:rems floordivsi:floordivs": can_divide_signed,
        # MLIR 22's lowering of index.ceildivs overflows at both ends: in -x, and in (x + 1) / -1.
        "ceildivsi:ceildivs": lambda x, y: (
            can_divide_signed(x, y) and (type != "index" or (x != -(2**63) and (x, y) != (2**63 - 1, -1)))
        ),
        "shli:shl shrsi:shrs shrui:shru": lambda x, y: 0 <= y < bits,
    }
    for names, precondition in families.items():
        for arith, index in (pair.split(":") for pair in names.split()):
            op = f"index.{index} %a, %b" if type == "index" else f"arith.{arith} %a, %b : {type}"
            if (new_case := make_case(op, [type] * 2, [type], precondition)).inputs:
                yield new_case
    for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
        op = f"index.cmp {name}(%a, %b)" if type == "index" else f"arith.cmpi {name}, %a, %b : {type}"
        yield make_case(op, [type] * 2, ["i1"], values=list_edge_values(type)[:3])


def generate_miscellaneous_cases():
    for type in ("i8", "i64"):
        yield make_case(f"arith.addui_extended %a, %b : {type}, i1", [type] * 2, [type, "i1"])
        yield make_case(f"arith.mului_extended %a, %b : {type}", [type] * 2, [type] * 2)
        yield make_case(f"arith.mulsi_extended %a, %b : {type}", [type] * 2, [type] * 2)
    for name in ("addi", "subi", "muli", "divsi", "remui"):
        yield make_case(f"arith.{name} %a, %b : index", ["index"] * 2, ["index"], lambda x, y: y not in (0, -1))
    yield make_case("arith.select %a, %b, %c : i8", ["i1", "i8", "i8"], ["i8"], values=[0, -1])
    yield make_case("index.sizeof", [], ["index"])


def generate_float_cases():
    for type in BITS_TYPES:
        yield make_case(f"arith.negf %a : {type}", [type], [type])
        for name in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"):
            yield make_case(f"arith.{name} %a, %b : {type}", [type] * 2, [type])
        for name in ("maxnumf", "minnumf"):  # the sign is unspecified where both operands are zeros
            yield make_case(f"arith.{name} %a, %b : {type}", [type] * 2, [type], lambda x, y: x != 0 or y != 0)
    ordered = ["oeq", "ogt", "oge", "olt", "ole", "one"]
    for name in ("false", "true", "ord", "uno", *ordered, *("u" + name[1:] for name in ordered)):
        yield make_case(f"arith.cmpf {name}, %a, %b : f32", ["f32"] * 2, ["i1"], values=[0.0, -0.0, 1.0, math.nan])


def generate_cast_cases():
    def make_cast_case(name, source, target, values=None):
        return make_case(f"{name} %a : {source} to {target}", [source], [target], values=values)

    for narrow, wide in (("i1", "i8"), ("i8", "i64"), ("i32", "i64")):
        yield make_cast_case("arith.extsi", narrow, wide)
        yield make_cast_case("arith.extui", narrow, wide)
        yield make_cast_case("arith.trunci", wide, narrow)
    for name in ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"):
        yield make_cast_case(name, "i8", "index")
        yield make_cast_case(name, "index", "i32")
    for type, bits_type in BITS_TYPES.items():
        ties = [*list_edge_values("i64"), 2**24 + 1, 2**24 + 3, 2**53 + 1, 2**60 + 2**36 + 1]
        for name in ("arith.sitofp", "arith.uitofp"):
            yield make_cast_case(name, "i1", type)
            yield make_cast_case(name, "i64", type, ties)
        yield make_cast_case("arith.fptosi", type, "i8", [0.0, -0.0, 0.9, -0.9, 127.9, -128.9])
        yield make_cast_case("arith.fptoui", type, "i8", [0.0, -0.9, 128.0, 255.9])
        yield make_cast_case("arith.fptosi", type, "i64", [-(2.0**63), 2.0**62])
        yield make_cast_case("arith.fptoui", type, "i64", [2.0**63, 1.5 * 2.0**63])
        yield make_cast_case("arith.bitcast", type, bits_type)
        yield make_cast_case("arith.bitcast", bits_type, type)
    yield make_cast_case("arith.extf", "f32", "f64")
    yield make_cast_case(
        "arith.truncf", "f64", "f32", [*list_edge_values("f64"), 1 + 2.0**-24, 1 + 3 * 2.0**-24, -(2.0**-150)]
    )


def generate_math_cases():
    for type in BITS_TYPES:
        halves = [*list_edge_values(type), 0.5, -0.5, 1.5, 2.5, 0.7, -0.7, 0.5 - 2.0**-25, 2.0**23 + 1]
        for name in ("absf", "sqrt", "floor", "ceil", "trunc", "round", "roundeven"):
            yield make_case(f"math.{name} %a : {type}", [type], [type], values=halves)
        for name in ("isnan", "isfinite"):
            yield make_case(f"math.{name} %a : {type}", [type], ["i1"])
        yield make_case(f"math.copysign %a, %b : {type}", [type] * 2, [type])
        yield make_case(
            f"math.fma %a, %b, %c : {type}", [type] * 3, [type], values=[-0.0, 0.1, 10.0, -1.0, math.inf]
        )
    for type in ("i8", "i64"):
        for name in ("absi", "ctlz", "cttz", "ctpop"):
            yield make_case(f"math.{name} %a : {type}", [type], [type])
        yield make_case(f"math.ipowi %a, %b : {type}", [type] * 2, [type], lambda x, y: x != 0 or y >= 0)
    values = [0.0, -0.0, 0.5, 1.0, -1.0, 2.5, math.inf, -math.inf, math.nan]
    for name in INEXACT:
        yield make_case(f"math.{name} %a : f64", ["f64"], ["f64"], values=values)._replace(is_exact=False)
    for name in ("powf", "atan2"):
        new_case = make_case(
            f"math.{name} %a, %b : f64", ["f64"] * 2, ["f64"], lambda x, y: x != 0 or not y < 0, values
        )
        yield new_case._replace(is_exact=False)


def generate_affine_cases():
    values, pair, one = [0, 1, -1, 6, -6, 7, -7, 2**40 + 1], ["index"] * 2, ["index"]
    for operator in ("floordiv", "ceildiv", "mod"):
        yield make_case(f"affine.apply affine_map<(i) -> (i {operator} 3)>(%a)", one, one, values=values)
        op = f"affine.apply affine_map<(i)[n] -> (i {operator} n)>(%a)[%b]"
        yield make_case(op, pair, one, lambda x, y: y > 0, values)
    yield make_case("affine.apply affine_map<(i, j) -> (-i * 3 - j mod 4 + 5)>(%a, %b)", pair, one, values=values)
    for name in ("min", "max"):
        yield make_case(f"affine.{name} affine_map<(i)[n] -> (i, n - i, 3)>(%a)[%b]", pair, one, values=values)
    yield make_case("affine.delinearize_index %a into (3, 2) : index, index, index", one, one * 3, values=values)
    op = "affine.delinearize_index %a into (9, %b) : index, index"
    yield make_case(op, pair, pair, lambda x, y: 0 <= x < 9 * y, values)
    yield make_case("affine.linearize_index [%a, %b] by (5) : index", pair, one, values=values)
    op = "affine.linearize_index disjoint [%a, %b] by (8, 7) : index"
    yield make_case(op, pair, one, lambda x, y: 0 <= x < 8 and 0 <= y < 7, values)


CASES = [
    *(new_case for type in ("i1", "i8", "i64", "index") for new_case in generate_integer_cases(type)),
    *generate_miscellaneous_cases(),
    *generate_float_cases(),
    *generate_cast_cases(),
    *generate_math_cases(),
    *generate_affine_cases(),
]


def format_print_function(number, case):
    """Return a function that prints each result's bits. Its operands are arguments, so that nothing folds."""
    parameters = ", ".join(f"%{name}: {type}" for name, type in zip("abc", case.operands, strict=False))
    lines = [f"func.func @f{number}({parameters}) {{", f"%r:{len(case.results)} = {case.op}"]
    for n, type in enumerate(case.results):
        value = f"%r#{n}"
        if type in BITS_TYPES:
            lines.append(f"%bits{n} = arith.bitcast {value} : {type} to {BITS_TYPES[type]}")
            value, type = f"%bits{n}", BITS_TYPES[type]
        if type != "i64":
            lines.append(f"%wide{n} = arith.{'index_cast' if type == 'index' else 'extsi'} {value} : {type} to i64")
            value = f"%wide{n}"
        lines.append(f"func.call @print({value}) : (i64) -> ()")
    lines += ["return }", f"func.func @run{number}() {{"]
    for n, row in enumerate(case.inputs):
        names = [f"%{name}{n}" for name in "abc"[: len(row)]]
        lines += [
            format_constant(name, format_literal(x, t), t)
            for name, x, t in zip(names, row, case.operands, strict=True)
        ]
        lines.append(f"func.call @f{number}({', '.join(names)}) : ({', '.join(case.operands)}) -> ()")
    return "\n".join([*lines, "return }"])


def format_constant(name, text, type):
    return f"{name} = arith.constant {text} : {type}"


PRINT = r"""
llvm.mlir.global internal constant @format("%lld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func @print(%x: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %count = llvm.call @printf(%format, %x) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}
"""


def run_command(command, text):
    process = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[:2000]
    return process.stdout


@pytest.fixture(scope="module")
def runner_outputs(mlir_opt, mlir_runner):
    """Return, by op, the result bits for each row of inputs."""
    functions = "\n".join(format_print_function(number, case) for number, case in enumerate(CASES))
    calls = "\n".join(f"func.call @run{number}() : () -> ()" for number in range(len(CASES)))
    lowered = run_command([mlir_opt, *LOWERING], f"{PRINT}{functions}\nfunc.func @main() {{\n{calls}\nreturn }}")
    printed = run_command([mlir_runner, "-O0", "--entry-point-result=void"], lowered).split()
    assert len(printed) == sum(len(case.inputs) * len(case.results) for case in CASES)
    numbers = map(int, printed)
    return {case.op: [[next(numbers) for _ in case.results] for _ in case.inputs] for case in CASES}


def verify_outputs(case, outputs):
    """Return the result of verifying the op against `outputs`.

    An exact op is in `after`, so it is proved only if it is defined and returns no poison.
    An inexact op is in `before`, so each output must be one of its permitted results.
    """
    output_constants, computed, returned = [], {}, []
    for n, (row, output) in enumerate(zip(case.inputs, outputs, strict=True)):
        names, op = [f"%r{n}_{k}" for k in range(len(output))], case.op
        for name, bits, type in zip(names, output, case.results, strict=True):
            literal = hex(bits % (1 << get_bit_width(type))) if type in BITS_TYPES else bits
            if type in BITS_TYPES and case.is_exact and not re.search("negf|absf|copysign|select|bitcast", op):
                # Arithmetic may give any NaN, and a product with one says so.
                output_constants += [
                    format_constant(f"{name}_bits", literal, type),
                    format_constant(f"{name}_one", "1.0", type),
                ]
                output_constants.append(f"{name} = arith.mulf {name}_bits, {name}_one : {type}")
            else:
                output_constants.append(format_constant(name, literal, type))
        for placeholder, value, type in zip(("%a", "%b", "%c"), row, case.operands, strict=False):
            name = f"%{type}_{format_literal(value, type)}"
            computed[name] = format_constant(name, format_literal(value, type), type)
            op = op.replace(placeholder, name)
        computed[n] = f"{', '.join(names)} = {op}"
        returned += names
    types = ", ".join(case.results * len(outputs))
    before, after = (
        "\n".join([f"func.func @f() -> ({types}) {{", *lines, f"return {', '.join(returned)} : {types}", "}"])
        for lines in (output_constants, computed.values())
    )
    (result,) = foldcheck.verify_text(*((before, after) if case.is_exact else (after, before))).results
    return result


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op)
def test_op_semantics_match_runner_output(case, runner_outputs):
    result = verify_outputs(case, runner_outputs[case.op])
    assert result.verdict == "proved", (result.message, list(enumerate(case.inputs)))


@pytest.mark.parametrize(
    ("op", "type", "inputs", "expected"),
    [("arith.addi", "i8", (127, 1), -128), ("arith.mulf", "f32", (-1.0, 0.0), -(2**31))],
)
def test_incorrect_output_is_refuted(op, type, inputs, expected):
    single = RunnerCase(f"{op} %a, %b : {type}", [type] * 2, [type], [inputs])
    assert verify_outputs(single, [[expected]]).verdict == "proved"
    assert verify_outputs(single, [[0]]).kind == "value"


def test_every_scalar_op_is_run():
    scalar = {name for name in OP_DEFINITIONS if name.startswith(("arith.", "index.", "affine.", "math."))}
    # MLIR has no lowering of these, or one that is another formula.
    others = ("constant", "scaling_extf", "scaling_truncf", "clampf", "expm1", "log1p", "fpowi", "sincos")
    others += ("isinf", "isnormal")
    assert {name for name in scalar if not name.endswith(others)} == {case.op.split()[0] for case in CASES}
    assert all(case.inputs for case in CASES)
