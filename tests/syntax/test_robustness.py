"""File encodings and line endings, input that exceeds the limits, and mutated input."""

import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import ROOT

import foldcheck
from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.checks.refinement.inputs import Fill
from foldcheck.cli import main
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.terms import INT, Symbol
from foldcheck.syntax.ir import limits
from foldcheck.syntax.ir.attributes import I32
from foldcheck.syntax.printer import print_ir
from foldcheck.syntax.source import Chunk

CASES = ROOT / "tests/cases"
EXAMPLES = ROOT / "examples"
PAIRS = {"merge-pads": ("proved", None), "rank-reducing-slice": ("refuted", "undefined")}


def get_outcome(before, after):
    (result,) = foldcheck.verify(before, after).results
    return result.verdict, result.kind


FILE_VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "non-ASCII comments": lambda text: text.replace("\n", " // größer als 零 }\n").encode(),
    "Latin-1 comments": lambda text: text.replace("\n", " // größer\n").encode("latin-1"),
}


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_encoding_and_whitespace_variants(tmp_path, no_tools, pair, variant):
    directory = tmp_path / "größe 零"
    directory.mkdir()
    for name in ("before.mlir", "after.mlir"):
        (directory / name).write_bytes(FILE_VARIANTS[variant]((EXAMPLES / pair / name).read_text()))
    assert get_outcome(directory / "before.mlir", directory / "after.mlir") == PAIRS[pair]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("version", ["mlir_opt", "old_mlir_opt"])
@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--mlir-print-op-generic"],
        ["--mlir-print-debuginfo"],
        ["--mlir-print-debuginfo", "--mlir-print-local-scope"],
    ],
)
def test_tool_output_formats(tmp_path, request, pair, version, flags):
    tool = request.getfixturevalue(version)
    subprocess.run([tool, EXAMPLES / pair / "after.mlir", *flags, "-o", tmp_path / "after.mlir"], check=True)
    request.getfixturevalue("no_tools")
    assert get_outcome(EXAMPLES / pair / "before.mlir", tmp_path / "after.mlir") == PAIRS[pair]


def test_bytecode_is_reported(tmp_path, mlir_opt):
    file = tmp_path / "pads.mlir"
    subprocess.run([mlir_opt, EXAMPLES / "merge-pads/before.mlir", "--emit-bytecode", "-o", file], check=True)
    assert "bytecode" in foldcheck.opt(file).results[0].message


def wrap_in_function(text):
    return f"func.func @f(%i: index) {{\n{text}\nreturn\n}}\n"


REPEAT_COUNT = 50_000
OVERSIZED_INPUTS = {
    "brackets": (
        wrap_in_function(f'"a.b"() {{v = {"[" * REPEAT_COUNT}{"]" * REPEAT_COUNT}}} : () -> ()'),
        "nest deeper",
    ),
    "angle brackets": (
        wrap_in_function(f'"a.b"() : () -> {"tuple<" * REPEAT_COUNT}i32{">" * REPEAT_COUNT}'),
        "nest deeper",
    ),
    "modules": ("\n" + "module {" * REPEAT_COUNT + "}" * REPEAT_COUNT, "nest deeper"),
    "dense lists": (
        wrap_in_function(f"%c = arith.constant dense<{'[' * REPEAT_COUNT}1{']' * REPEAT_COUNT}> : tensor<1xi8>"),
        "nest deeper",
    ),
    "rank": (wrap_in_function(f"%e = tensor.empty() : tensor<{'1x' * REPEAT_COUNT}f32>"), "rank is above"),
    "digits": (wrap_in_function(f"%c = arith.constant {'9' * REPEAT_COUNT} : i32"), "digits"),
    "angle brackets on many lines": (
        wrap_in_function('"a.b"() : () -> ' + "tuple<\n" * REPEAT_COUNT + ">" * REPEAT_COUNT),
        "nest deeper",
    ),
    **{
        step: (wrap_in_function(f"%y = affine.apply affine_map<(d0) -> (d0{step * REPEAT_COUNT})>(%i)"), "terms")
        for step in (" + d0", " - d0", " * 2", " floordiv 2", " mod 7")
    },
}


@pytest.mark.parametrize("name", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_before_tool_runs(tmp_path, capsys, name):
    text, expected_message = OVERSIZED_INPUTS[name]
    (tmp_path / "big.mlir").write_text(text)
    assert main(["opt", str(tmp_path / "big.mlir"), "--tool", "false", "--format", "json"]) == 2
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert (result["file"], result["line"]) == (str(tmp_path / "big.mlir"), 2)
    assert expected_message in result["message"]


def test_exponential_aliases_are_rejected():
    text = "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60)) + wrap_in_function("")
    assert "expands to more than" in foldcheck.verify_text(text, text).results[0].message


def test_oversized_file_is_not_read(tmp_path):
    with (tmp_path / "big.mlir").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "larger than" in foldcheck.verify(tmp_path / "big.mlir", tmp_path / "big.mlir").results[0].message


def test_limits_ignore_strings_and_comments():
    text = wrap_in_function(
        f'"a.b"() {{v = "0x{"AB" * REPEAT_COUNT}", w = "{"[" * REPEAT_COUNT}"}} : () -> () // {"(+" * REPEAT_COUNT}'
    )
    assert foldcheck.verify_text(text, text).exit_code == 0


def test_huge_static_shape_is_decided():
    type = "tensor<1000000000x1000000000xi32>"
    body = "%c = arith.constant dense<{}> : T\n%y = arith.muli %x, %c : T\nreturn %y : T"
    function = "func.func @f(%x: T) -> T {{\n" + body + "\n}}"
    times_one, times_two = (function.format(factor).replace("T", type) for factor in (1, 2))
    assert foldcheck.verify_text(times_one, times_one.replace("return %y", "return %x")).exit_code == 0
    assert foldcheck.verify_text(times_one, times_two).results[0].kind == "value"


@pytest.mark.parametrize("rule", ["drawn", "spread", "close"])
def test_random_inputs_differ_at_symbolic_index(rule):
    with term_scope():
        offset = Symbol("offset", INT, 0, 10**6)()
        first, second = (Fill(rule, 1)(argument, offset, I32) for argument in (0, 1))
        assert first.value is None
        assert first is not second


TEXTS = [file.read_text() for file in sorted(CASES.glob("*/before.mlir"))]
TOKEN = re.compile(r"[%#@!^]?[\w.]+|\s+|.")
UNUSUAL_TOKENS = [
    *'()[]{}<>,:=?*-"%#\\\0\n',
    "->",
    "0",
    "1",
    "99999999999999999999",
    "index",
    "i0",
    "x",
    "loc(",
    "é",
]


@st.composite
def draw_mutant(draw):
    tokens = TOKEN.findall(draw(st.sampled_from(TEXTS)))
    for _ in range(draw(st.integers(1, 3))):
        index = draw(st.integers(0, len(tokens) - 1))
        replacement = draw(st.sampled_from(UNUSUAL_TOKENS) | st.sampled_from(tokens))
        tokens[index : index + draw(st.integers(0, 2))] = [replacement] * draw(st.integers(0, 1))
    return "".join(tokens)


@settings(max_examples=400)
@given(draw_mutant())
def test_mutant_is_rejected_or_round_trips(no_tools, text):
    results = foldcheck.verify_text(text, text, foldcheck.Settings(timeout=2)).results
    assert not any(result.verdict == "refuted" or "foldcheck failed" in result.message for result in results)
    if (
        all(item.verdict in ("proved", "vacuous") for item in results)
        and ParsedModule.parse("", Chunk(text)).is_fully_parsed
    ):
        module = ParsedModule.parse("", Chunk(text)).module
        for printed in (print_ir(module), format_op(module)):
            assert (
                ParsedModule.parse("", Chunk(printed)).module.compute_fingerprint() == module.compute_fingerprint()
            )
