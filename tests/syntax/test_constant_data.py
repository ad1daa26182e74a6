"""Elided constants, wide float literals, `index` constants and cached indexing maps."""

import pytest
from module_texts import get_verdicts, make_function, make_load, verify
from named_linalg_ops import NAMED_OP_SAMPLES

import foldcheck
from foldcheck.checks.function_check import ParsedModule
from foldcheck.encodings.memoized_indexing_maps import CACHED_MAPS
from foldcheck.semantics.dialects.linalg.map_cache import is_cache_read
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, OptTool, find_tool

OPTION = ("--assume-elided-equal",)
ELIDED = "dense_resource<__elided__>"


def make_elided(first=ELIDED, second=ELIDED, operands="%a, %b", op="subi"):
    return f"""func.func @f() -> tensor<4xi32> {{
      %a = arith.constant {first} : tensor<4xi32>
      %b = arith.constant {second} : tensor<4xi32>
      %r = arith.{op} {operands} : tensor<4xi32>
      return %r : tensor<4xi32>
    }}"""


ELIDED_GLOBAL = f'memref.global "private" constant @table : memref<2xi32> = {ELIDED}\n'
ELIDED_TEXTS = {
    "anonymous": make_elided(),
    "named": make_elided("dense_resource<a>", "dense_resource<b>"),
    "ellipsis": make_elided("dense<...>", 'dense<"...">'),
    "uninterpreted op": make_function(body=f'%r = "my.op"() {{v = [{ELIDED} : tensor<4xi8>]}} : () -> i32'),
    "dialect attribute": make_function(body=f'%r = "my.op"() {{v = #my.v<{ELIDED} : tensor<4xi8>>}} : () -> i32'),
    "function attribute": make_function(attributes=f"my.v = {ELIDED} : tensor<4xi8>"),
    "private global": ELIDED_GLOBAL + make_function(body=make_load()),
}


@pytest.mark.parametrize("tool", ["no_tools", "mlir_opt"])
@pytest.mark.parametrize("name", ELIDED_TEXTS)
def test_elided_data_needs_the_option(name, tool, request):
    text, tool = ELIDED_TEXTS[name], request.getfixturevalue(tool)
    (result,) = verify(text, text, tool=tool).results
    assert (result.verdict, result.holds_with) == ("unknown", OPTION)
    assert get_verdicts(verify(text, text, tool=tool, assume_elided_equal=True)) == {"f": "proved"}


def test_public_elided_global_needs_the_option(no_tools):
    text = ELIDED_GLOBAL.replace("private", "public") + make_function()
    assert get_verdicts(verify(text, text)) == {"f": "proved", "table": "unknown"}
    assert verify(text, text, assume_elided_equal=True).exit_code == 0


@pytest.mark.parametrize("assume_elided_equal", [False, True])
@pytest.mark.parametrize("operands", ["%b, %a", "%a, %a"])
@pytest.mark.parametrize("names", [(), ("dense_resource<a>", "dense_resource<b>")])
def test_two_elided_constants_differ(names, operands, assume_elided_equal, no_tools):
    texts = make_elided(*names), make_elided(*names, operands=operands)
    (result,) = verify(*texts, assume_elided_equal=assume_elided_equal).results
    assert (result.verdict, result.holds_with) == ("unknown", ())


def test_renamed_resource_corresponds_by_position(no_tools):
    texts = make_elided("dense_resource<a>"), make_elided("dense_resource<a_1>")
    assert verify(*texts, assume_elided_equal=True).exit_code == 0


def test_irrelevant_elided_data_does_not_block_proof(no_tools):
    assert verify(make_elided(operands="%a, %a"), make_elided(operands="%b, %b", op="xori")).exit_code == 0


def run_canonicalize(text, directory, tool):
    (directory / "input.mlir").write_text(text)
    return foldcheck.opt([directory / "input.mlir"], ["--canonicalize"], foldcheck.Settings(tool))


def test_opt_preserves_elided_data(tmp_path, mlir_opt):
    assert get_verdicts(run_canonicalize(make_elided(op="maxsi"), tmp_path, mlir_opt)) == {"f": "proved"}


def make_float(type, *lines):
    return f"func.func @f() -> {type} {{\n{''.join(f'{line} : {type}\n' for line in lines)}return %r : {type}\n}}"


def make_quotient(type):
    literals = ("dense<0.1>", "dense<3.0>") if "tensor" in type else ("0.1", "3.0")
    constants = (f"%{name} = arith.constant {value}" for name, value in zip("ab", literals, strict=True))
    return make_float(type, *constants, "%r = arith.divf %a, %b")


@pytest.mark.parametrize("type", ["f80", "f128", "tensor<2xf128>"])
def test_wide_float_fold_is_proved_under_opt(type, tmp_path, mlir_opt):
    assert get_verdicts(run_canonicalize(make_quotient(type), tmp_path, mlir_opt)) == {"f": "proved"}


@pytest.mark.parametrize(
    ("literal", "verdict"),
    [
        ("0.0333333333333333351837050410419275654", "unknown"),  # as MLIR prints the quotient
        ("0.0333333333333333351837050410419285654", "refuted"),
        ("0.03333333333333333", "refuted"),
    ],
)
def test_printed_wide_float_in_a_given_file(literal, verdict, no_tools):
    after = make_float("f128", f"%r = arith.constant {literal}")
    assert get_verdicts(verify(make_quotient("f128"), after)) == {"f": verdict}


def test_written_literal_is_rounded_to_f64(no_tools):
    extended = """func.func @f() -> f128 {
      %a = arith.constant 0.1 : f64
      %r = arith.extf %a : f64 to f128
      return %r : f128
    }"""
    assert verify(extended, make_float("f128", "%r = arith.constant 0.1")).exit_code == 0


@pytest.mark.parametrize(
    ("type", "before", "after"),
    [
        ("index", "arith.constant 4294967301 : index", "index.constant 5"),
        ("index", "index.sizeof", "index.constant 32"),
        ("tensor<2xindex>", *(f"arith.constant dense<[{n}, 1]> : tensor<2xindex>" for n in (4294967295, -1))),
    ],
)
def test_index_constants_have_the_runtime_width(type, before, after, no_tools):
    texts = [f"func.func @f() -> {type} {{\n%r = {op}\nreturn %r : {type}\n}}" for op in (before, after)]
    assert get_verdicts(verify(*texts, index_bitwidth=32)) == {"f": "proved"}
    assert get_verdicts(verify(*texts)) == {"f": "refuted"}


def test_cache_readers_match_ops_that_mlir_populates(mlir_opt):
    outcomes = OptTool(find_tool(mlir_opt), 30).run_chunks(NAMED_OP_SAMPLES, [GENERIC_FORM_FLAG])
    ops = [op for outcome in outcomes for op in ParsedModule.parse("", Chunk(outcome.text)).module.walk()]
    assert {op.name for op in ops if is_cache_read(op)} == {op.name for op in ops if CACHED_MAPS in op.attributes}
    assert {"linalg.matmul", "linalg.matvec", "linalg.add"} <= {op.name for op in ops}


@pytest.mark.parametrize(("op", "verdict"), [("matmul", "proved"), ("add", "proved"), ("conv_2d", "refuted")])
def test_stale_cache_is_refuted_only_where_it_is_read(op, verdict, no_tools):
    type = "tensor<1x1xf32>"
    before, after = (
        f"""func.func @f(%x: {type}) -> {type} {{
          %r = linalg.{op} {cache} ins(%x, %x : {type}, {type}) outs(%x : {type}) -> {type}
          return %r : {type}
        }}"""
        for cache in ("", f"{{{CACHED_MAPS} = []}}")
    )
    (result,) = verify(before, after).results
    assert result.verdict == verdict
    assert any("is stale" in text for text in (result.message, *result.notes))
