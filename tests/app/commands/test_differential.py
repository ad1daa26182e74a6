"""`--against` and `--pattern`."""

import json

import pytest
from paths import ROOT

import foldcheck
from foldcheck import Change, Settings, Verdict
from foldcheck.cli import main

CASES = ROOT / "tests/cases"
FIXED, REGRESSED, STILL_WRONG = (
    CASES / name / "before.mlir"
    for name in ("affine-mod-of-own-floordiv", "generic-diagonal-copy-erased", "strided-insert-of-pad-into-fill")
)
CASTS = """
func.func @casts(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %b = tensor.cast %a : tensor<?xf32> to tensor<4xf32>
  return %b : tensor<4xf32>
}
"""
PLUS_ZERO = """
func.func @plus_zero(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %x, %zero : i32
  return %sum : i32
}
"""
# One correct and one incorrect pattern fire in this function.
TWO_PATTERNS = """
func.func @both(%x: tensor<2xi32>, %value: i32, %out: tensor<5xi32>) -> tensor<5xi32> {
  %a = tensor.cast %x : tensor<2xi32> to tensor<?xi32>
  %b = tensor.cast %a : tensor<?xi32> to tensor<2xi32>
  %padded = tensor.pad %b low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %value : i32
  } : tensor<2xi32> to tensor<3xi32>
  %fill = linalg.fill ins(%value : i32) outs(%out : tensor<5xi32>) -> tensor<5xi32>
  %y = tensor.insert_slice %padded into %fill[0] [3] [2] : tensor<3xi32> into tensor<5xi32>
  return %y : tensor<5xi32>
}
"""


def run_opt(capsys, *arguments):
    exit_code = main(["opt", "--format", "json", *map(str, arguments)])
    return exit_code, json.loads(capsys.readouterr().out)["results"]


def test_changes_are_classified_and_regression_exits_1(capsys, mlir_opt, old_mlir_opt):
    exit_code, results = run_opt(
        capsys, FIXED, REGRESSED, STILL_WRONG, "--tool", mlir_opt, "--against", old_mlir_opt
    )
    assert (exit_code, [result["change"] for result in results]) == (1, ["fixed", "regressed", "still-wrong"])
    assert [result["old"]["verdict"] for result in results] == ["refuted", "unchanged", "refuted"]
    assert results[1]["pattern"] == "EraseIdentityLinalgOp<GenericOp>"


def test_only_regressions_fail_the_run(capsys, mlir_opt, old_mlir_opt):
    assert main(["opt", str(FIXED), str(STILL_WRONG), "--tool", mlir_opt, "--against", old_mlir_opt]) == 0
    text = capsys.readouterr().out
    assert "fixed, was refuted (value)" in text and "1 fixed, 1 still-wrong" in text


def test_removed_rewrite_is_reported(mlir_opt, wrapped_tool):
    noop_tool = wrapped_tool("sys.argv.remove('--canonicalize')")
    report = foldcheck.opt_text(CASTS + TWO_PATTERNS, settings=Settings(noop_tool, against=mlir_opt))
    assert [result.change for result in report.results] == [Change.NO_LONGER_REWRITTEN, Change.FIXED]
    assert (report.results[1].pattern, report.exit_code) == ("FoldInsertPadIntoFill", 0)
    assert "no-longer-rewritten, was proved" in foldcheck.to_text(report)


def test_crash_counts_as_failure(mlir_opt, wrapped_tool):
    crashing_tool = wrapped_tool("'@casts' in text and os.kill(os.getpid(), signal.SIGSEGV)")
    for new, old, change, exit_code in (
        (crashing_tool, mlir_opt, Change.REGRESSED, 1),
        (mlir_opt, crashing_tool, Change.FIXED, 0),
        (crashing_tool, crashing_tool, Change.STILL_WRONG, 0),
    ):
        report = foldcheck.opt_text(CASTS, settings=Settings(new, against=old))
        assert ([result.change for result in report.results], report.exit_code) == ([change], exit_code)


def test_input_that_the_old_tool_cannot_read_is_no_regression(capsys, mlir_opt, old_mlir_opt):
    pack = CASES / "pack-of-splat-ignores-runtime-padding" / "before.mlir"
    exit_code, (result,) = run_opt(capsys, pack, "--tool", mlir_opt, "--against", old_mlir_opt)
    assert (exit_code, result["verdict"], result["change"], result["old"]["verdict"]) == (
        3,
        "refuted",
        None,
        "error",
    )


def test_a_missing_old_tool_is_named(mlir_opt):
    (result,) = foldcheck.opt_text(CASTS, settings=Settings(mlir_opt, against="no-such-opt")).results
    assert result.verdict is Verdict.ERROR and "no-such-opt" in result.message


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("FoldInsertPadIntoFill", [("both", Verdict.REFUTED)]),
        ("(anonymous namespace)::ChainedTensorCast", [("casts", Verdict.PROVED), ("both", Verdict.PROVED)]),
        ("arith.addi::fold", [("plus_zero", Verdict.PROVED)]),
    ],
)
def test_pattern_keeps_the_functions_where_it_fired(mlir_opt, pattern, expected):
    report = foldcheck.opt_text(CASTS + PLUS_ZERO + TWO_PATTERNS, settings=Settings(mlir_opt, pattern=pattern))
    assert [(result.name, result.verdict) for result in report.results] == expected


@pytest.mark.parametrize("pattern", ["TensorCastExtractSlice", "tensor.pad::fold", "NoSuchPattern"])
def test_pattern_that_never_fires_is_an_error(mlir_opt, pattern):
    report = foldcheck.opt_text(CASTS + PLUS_ZERO, settings=Settings(mlir_opt, pattern=pattern))
    assert (report.exit_code, report.results[-1].message) == (2, f"the pattern {pattern} never fired")


def test_pattern_combines_with_against(capsys, mlir_opt, old_mlir_opt):
    arguments = "--tool", mlir_opt, "--against", old_mlir_opt, "--pattern", "FoldInsertPadIntoFill"
    exit_code, results = run_opt(capsys, REGRESSED, STILL_WRONG, *arguments)
    assert (exit_code, [result["change"] for result in results]) == (0, ["still-wrong"])
