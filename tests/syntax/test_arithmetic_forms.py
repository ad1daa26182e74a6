"""The ops of `math` and `complex`, the scaling casts and `sparse_tensor.convert` parse and verify as in MLIR."""

import re
import subprocess

import pytest
from op_families import list_arithmetic_ops
from syntax_helpers import convert_to_generic, expand_template, reprint_module, summarize_functions

import foldcheck

PARAMETERS = "%x: f32, %n: i32, %l: i64, %z: complex<f32>, %t: tensor<?xf32>, %s: f8E8M0FNU, %q: f4E2M1FN"
UNARY = (
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2 "
    "round roundeven rsqrt sin sincos sinh sqrt tan tanh trunc"
)
SPARSE = "#sparse_tensor.encoding<{map = (i) -> (i : compressed)}>"
SLICE = SPARSE.replace("(i)", "(i : #sparse_tensor<slice(0, 4, 1)>)")
SAMPLES = [
    *expand_template("math.NAME %x : f32", f"{UNARY} isnan isinf isfinite isnormal"),
    *expand_template("math.NAME %x {fastmath = #arith.fastmath<nnan>} : f32", "isnan isinf isfinite isnormal"),
    *expand_template("math.NAME %t fastmath<nnan,afn> {note} : tensor<?xf32>", "exp absf sincos"),
    *expand_template("math.NAME %n : i32", "absi ctlz cttz ctpop"),
    *expand_template("math.NAME %x, %x : f32", "atan2 copysign powf"),
    "math.ipowi %n, %n : i32",
    "math.fpowi %x, %n fastmath<fast> : f32, i32",
    "math.fma %x, %x, %x : f32",
    "math.clampf %x to [%x, %x] fastmath<nsz> : f32",
    *expand_template(
        "complex.NAME %z : complex<f32>", "abs angle conj cos exp expm1 im log log1p neg re rsqrt sign sin sqrt"
    ),
    *expand_template("complex.NAME %z fastmath<ninf> : complex<f32>", "tan tanh"),
    *expand_template("complex.NAME %z, %z : complex<f32>", "add atan2 div eq mul neq pow sub"),
    "complex.powi %z, %n : complex<f32>, i32",
    "complex.create %x, %x : complex<f32>",
    "complex.bitcast %l : i64 to complex<f32>",
    "complex.bitcast %z : complex<f32> to f64",
    "arith.scaling_extf %q, %s : f4E2M1FN, f8E8M0FNU to f32",
    "arith.scaling_truncf %x, %x upward fastmath<nnan> : f32, f32 to f4E2M1FN",
    f"sparse_tensor.convert %t : tensor<?xf32> to tensor<?xf32, {SPARSE}>",
]
INVALID = [
    '"math.exp"(%n) : (i32) -> i32',
    '"math.exp"(%x) : (f32) -> f64',
    '"math.absi"(%x) : (f32) -> f32',
    '"math.isnan"(%t) : (tensor<?xf32>) -> i1',
    '"math.ipowi"(%n, %l) : (i32, i64) -> i32',
    '"math.fpowi"(%t, %n) : (tensor<?xf32>, i32) -> tensor<?xf32>',
    '"math.sincos"(%x) : (f32) -> f32',
    '"math.clampf"(%x, %x, %q) : (f32, f32, f4E2M1FN) -> f32',
    '"complex.re"(%z) : (complex<f32>) -> f64',
    '"complex.neg"(%x) : (f32) -> f32',
    '"complex.add"(%z, %z) : (complex<f32>, complex<f32>) -> complex<f64>',
    '"complex.eq"(%z, %z) : (complex<f32>, complex<f32>) -> i8',
    '"complex.create"(%x, %x) : (f32, f32) -> complex<f64>',
    '"complex.powi"(%z, %x) : (complex<f32>, f32) -> complex<f32>',
    '"complex.bitcast"(%n) : (i32) -> f32',
    '"complex.bitcast"(%n) : (i32) -> complex<f32>',
    '"arith.scaling_extf"(%x, %s) : (f32, f8E8M0FNU) -> f16',
    '"arith.scaling_truncf"(%q, %s) : (f4E2M1FN, f8E8M0FNU) -> f32',
    '"sparse_tensor.convert"(%t) : (tensor<?xf32>) -> tensor<4xf32>',
    '"sparse_tensor.convert"(%t) : (tensor<?xf32>) -> tensor<?x?xf32>',
    f'"sparse_tensor.convert"(%t) : (tensor<?xf32>) -> tensor<?xf32, {SLICE}>',
]


def make_function(op, name="f"):
    return f"func.func @{name}({PARAMETERS}) {{\n{op}\nreturn\n}}\n"


OPS = "".join(make_function(sample, f"f{index}") for index, sample in enumerate(SAMPLES))


def test_every_op_has_a_sample():
    assert {sample.split()[0] for sample in SAMPLES} == list_arithmetic_ops()


def test_each_sample_is_valid_and_equals_itself(no_tools):
    assert foldcheck.verify_text(OPS, OPS).counts == {"proved": len(SAMPLES)}


def test_each_sample_equals_its_generic_form(mlir_opt):
    generic_text = convert_to_generic(mlir_opt, OPS)
    assert summarize_functions(OPS) == summarize_functions(generic_text)
    assert summarize_functions(
        convert_to_generic(mlir_opt, reprint_module(generic_text, "custom"))
    ) == summarize_functions(generic_text)


@pytest.mark.parametrize("op", INVALID)
def test_an_invalid_op_is_rejected(op, no_tools):
    (result,) = foldcheck.verify_text(make_function(op), make_function(op)).results
    assert result.message.startswith("`before` is invalid")


def test_mlir_rejects_invalid_ops(mlir_opt):
    text = "// -----\n".join(make_function(op, f"f{index}") for index, op in enumerate(INVALID))
    process = subprocess.run(
        [mlir_opt, "--split-input-file"], input=text, capture_output=True, text=True, check=False
    )
    assert (process.returncode, re.findall(r"@f\d+", process.stdout)) == (1, [])
