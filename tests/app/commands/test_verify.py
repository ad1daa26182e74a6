"""`foldcheck verify` and its API: pairing, counterexamples, reports and bad input."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from paths import ROOT

import foldcheck
from foldcheck import Settings, verify_text
from foldcheck.cli import main

EXAMPLES = ROOT / "examples"

IDENTITY = "func.func @f(%x: i8) -> i8 {\n  return %x : i8\n}\n"
DOUBLED = "func.func @f(%x: i8) -> i8 {\n  %y = arith.addi %x, %x : i8\n  return %y : i8\n}\n"
EXP = "func.func @f(%x: f32) -> f32 {\n  %y = spirv.CL.exp %x : f32\n  return %y : f32\n}\n"


def get_verdicts(report):
    return [(result.name, result.verdict) for result in report.results]


def write_files(directory, before, after):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "before.mlir").write_text(before)
    (directory / "after.mlir").write_text(after)
    return [str(directory / "before.mlir"), str(directory / "after.mlir")]


def test_examples_show_a_proof_and_a_refutation(capsys, no_tools):
    assert main(["verify", str(EXAMPLES)]) == 1
    text = capsys.readouterr().out
    assert "merge-pads/before.mlir:2: proved @merge_pads" in text
    assert "rank-reducing-slice/before.mlir:4: refuted (undefined) @one_row" in text
    assert "%width: index = 2" in text
    assert "\x1b" not in text


def test_json(tmp_path, capsys):
    files = write_files(tmp_path, "\n" + IDENTITY, DOUBLED)
    assert main(["verify", *files, "--format", "json"]) == 1
    report = json.loads(capsys.readouterr().out)
    (result,) = report["results"]
    expected = {"file": files[0], "line": 2, "name": "f", "verdict": "refuted", "kind": "value", "pattern": None}
    assert report["version"] == 1
    assert expected.items() <= result.items()
    assert result["message"] == "result 0 is 1 before and 2 after"
    assert result["counterexample"]["arguments"] == [{"name": "%x", "type": "i8", "shape": None, "value": "1"}]


def test_a_terminal_gets_color_and_a_progress_bar():
    leader, follower = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    script = "import sys, termios; termios.tcsetwinsize(1, (24, 80)); from foldcheck.__main__ import run; run()"
    command = [sys.executable, "-c", script, "verify", EXAMPLES / "merge-pads", EXAMPLES / "rank-reducing-slice"]
    subprocess.run(command, stdout=follower, stderr=follower, env=environment, check=False)
    os.set_blocking(leader, False)
    output = os.read(leader, 1 << 16).decode()
    os.close(leader), os.close(follower)
    assert "\x1b[32mproved\x1b[0m" in output
    assert "0/2" in output


def test_functions_pair_by_chunk_and_symbol_path():
    def build_file(first, second, third):
        return f"module @a {{ {first} }}\nmodule @b {{ {second} }}\n// -----\n{third}"

    report = verify_text(build_file(IDENTITY, DOUBLED, DOUBLED), build_file(IDENTITY, IDENTITY, DOUBLED))
    assert [result.verdict for result in report.results] == ["proved", "refuted", "proved"]
    assert [result.line for result in report.results] == [1, 5, 11]


def test_downstream_function_ops_are_functions(no_tools):
    def convert_to_util_func(text):
        return text.replace("func.func", "util.func public").replace("return", "util.return")

    assert get_verdicts(verify_text(convert_to_util_func(IDENTITY), convert_to_util_func(DOUBLED))) == [
        ("f", "refuted")
    ]


@pytest.mark.parametrize(("inlined", "verdict"), [(DOUBLED, "proved"), (IDENTITY, "refuted")])
def test_a_removed_private_function_is_checked_through_its_caller(inlined, verdict):
    caller = "func.func @f(%x: i8) -> i8 {\n %y = call @g(%x) : (i8) -> i8\n return %y : i8 }\n"
    assert get_verdicts(verify_text(DOUBLED.replace("@f", "private @g") + caller, inlined)) == [("f", verdict)]


def test_a_removed_public_function_is_unsupported():
    report = verify_text(IDENTITY + DOUBLED.replace("@f", "@g"), IDENTITY)
    assert get_verdicts(report) == [("f", "proved"), ("g", "unsupported")]
    assert report.exit_code == 3


def test_counterexamples_have_the_smallest_sizes():
    def build_function(limit):
        return f"""func.func @f(%x: tensor<?x?xf32>) -> index {{
          %c1 = arith.constant 1 : index
          %n = tensor.dim %x, %c1 : tensor<?x?xf32>
          %m = affine.min affine_map<(n) -> (n, {limit})>(%n)
          return %m : index }}"""

    (result,) = verify_text(build_function(900), build_function(70)).results
    assert result.counterexample.arguments[0].shape == (1, 71)
    assert result.counterexample.needs == ()


def test_a_required_non_positive_stride_is_reported():
    before = """func.func @f(%x: tensor<8xi8>, %s: index) -> tensor<2xi8> {
      %y = tensor.extract_slice %x[4] [2] [%s] : tensor<8xi8> to tensor<2xi8>
      return %y : tensor<2xi8> }"""
    clamp = "%t = affine.max affine_map<(s) -> (s, 1)>(%s)\n%y ="
    report = verify_text(before, before.replace("[%s]", "[%t]").replace("%y =", clamp))
    assert "the miscompilation occurs only with a stride that is zero or negative" in foldcheck.to_text(report)


def test_a_required_zero_size_is_reported():
    before = "func.func @f(%x: tensor<?xi8>, %i: index) {\n return }"
    after = before.replace("return", "%c = index.constant 0\n%e = tensor.extract %x[%c] : tensor<?xi8>\nreturn")
    report = verify_text(before, after)
    assert "tensor.extract (line 3) requires that the indices are in bounds" in report.results[0].message
    assert "the miscompilation occurs only with a size of zero" in foldcheck.to_text(report)


def test_a_timeout_is_unknown():
    def build_function(last):
        return f"""func.func @f(%a: f64, %b: f64) -> i1 {{
          %q = arith.divf %a, %b : f64
          %p = arith.mulf %q, %b : f64
          %r = arith.remf %p, %a : f64
          %y = {last}
          return %y : i1 }}"""

    before, after = build_function("arith.cmpf ogt, %r, %q : f64"), build_function("arith.constant false")
    (result,) = verify_text(before, after, Settings(timeout=1e-9)).results
    assert (result.verdict, result.message) == ("unknown", "timed out after 1e-09 s (--timeout)")


def test_unknown_syntax_is_unsupported_without_a_tool(no_tools):
    report = verify_text(EXP + IDENTITY.replace("@f", "@g"), EXP + IDENTITY.replace("@f", "@g"))
    assert get_verdicts(report) == [("f", "unsupported"), ("g", "proved")]
    assert foldcheck.to_text(report).endswith("unsupported because of: spirv.CL.exp (1)")


def test_unknown_syntax_goes_through_the_tool(mlir_opt):
    with_dead_copy = EXP.replace("  return", "  %unused = spirv.CL.exp %y : f32\n  return")
    assert get_verdicts(verify_text(with_dead_copy, EXP, Settings(mlir_opt))) == [("f", "proved")]
    (result,) = verify_text(EXP, EXP.replace("exp", "sin"), Settings(mlir_opt)).results
    assert (result.verdict, result.blocker) == ("unsupported", "spirv.CL.sin")


def test_the_tool_finds_invalid_ops_in_unknown_syntax(mlir_opt):
    valid = """func.func @f(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>) -> tensor<3x2xf32> {
      %t = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%y : tensor<3x2xf32>) permutation = [1, 0]
      return %t : tensor<3x2xf32> }"""
    invalid = valid.replace("[1, 0]", "[0, 1]")
    assert verify_text(valid, invalid, Settings(mlir_opt)).results[0].kind == "invalid-ir"
    assert verify_text(invalid, valid, Settings(mlir_opt)).results[0].verdict == "error"


@pytest.mark.parametrize(
    ("before", "after", "location", "cause"),
    [
        (DOUBLED.replace("%x, %x", "%x %x"), IDENTITY, "before.mlir:2", "expected ',', got '%x'"),
        (IDENTITY, DOUBLED.replace("%x, %x", "%x, %z"), "after.mlir:2", "%z is not defined"),
        (IDENTITY.replace("-> i8", "-> i9"), IDENTITY, "before.mlir:2", "`before` is invalid: func.return"),
        (IDENTITY, IDENTITY.replace("@f", "@g"), "before.mlir:1", "no function in common"),
        (IDENTITY, "", "before.mlir:1", "no function in common"),
        ("", IDENTITY, "before.mlir", "no function in common"),
        (IDENTITY[:-2], IDENTITY, "before.mlir:2", "got the end of the input"),
        ("just some words", IDENTITY, "before.mlir:1", "expected an operation, got 'just'"),
        (f"{IDENTITY}// -----\n{IDENTITY}", IDENTITY, "before.mlir", "this has 2 chunks with functions"),
    ],
)
def test_invalid_input_is_located_and_the_run_continues(before, after, location, cause, tmp_path, capsys):
    write_files(tmp_path / "bad", before, after)
    write_files(tmp_path / "good", IDENTITY, IDENTITY)
    assert main(["verify", str(tmp_path)]) == 2
    heading, message, *_, summary = capsys.readouterr().out.splitlines()
    assert heading.startswith(f"{tmp_path}/bad/{location}: error")
    assert cause in message
    assert summary == "1 proved, 1 error"


def test_missing_files_and_empty_directories(tmp_path):
    (tmp_path / "a.src.mlir").write_text(IDENTITY)
    (tmp_path / "empty").mkdir()
    report = foldcheck.verify_folders([tmp_path, tmp_path / "empty", tmp_path / "none"])
    assert [(Path(result.file).name, result.message) for result in report.results] == [
        ("a.tgt.mlir", "cannot read the file: No such file or directory"),
        ("empty", "this directory has no X.src.mlir or before.mlir below it"),
        ("none", "cannot read the directory: No such file or directory"),
    ]
    assert report.exit_code == 2


@pytest.mark.parametrize(
    "arguments", [[], ["verify", __file__], ["verify", "a", "b", "--timeout", "0"], ["opt", "a", "--cse"]]
)
def test_invalid_usage_exits_with_2(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


def test_bom_crlf_tabs_and_latin_1_are_accepted(tmp_path):
    files = write_files(tmp_path / "größe", "", DOUBLED)
    Path(files[0]).write_bytes(
        b"\xef\xbb\xbf// gr\xf6\xdfe\r\n" + IDENTITY.replace("\n", "\r\n").replace("  ", "\t").encode()
    )
    (result,) = foldcheck.verify(*files).results
    assert (result.verdict, result.line) == ("refuted", 2)


def test_control_characters_in_names_are_escaped():
    text = IDENTITY.replace("@f", r'@"\1B[2J"')
    assert r"proved @\x1b[2J" in foldcheck.to_text(verify_text(text, text))


def test_a_chain_longer_than_the_recursion_limit():
    def build_chain(count):
        ops = "".join(f"%x{n + 1} = arith.negf %x{n} : tensor<?xf32>\n" for n in range(count))
        return f"func.func @f(%x0: tensor<?xf32>) -> tensor<?xf32> {{\n{ops}return %x{count} : tensor<?xf32> }}"

    assert get_verdicts(verify_text(build_chain(2000), build_chain(0))) == [("f", "proved")]
