"""Attribution of MLIR 22's miscompilations to a pass and a rewrite."""

import json
import pickle
import re

import pytest
from blame_helpers import get_only_result, make_addi_chain
from labelled_cases import parametrize_cases
from opt_inputs import make_foldable_function
from paths import ROOT

import foldcheck
from foldcheck import Settings, opt_text
from foldcheck.toolchain.action_log import parse_pipeline_points, shorten_pattern_label


@parametrize_cases(
    lambda _, case: (
        "mlir-opt-22" in case.get("produced_by", [])
        and case.get("passes") == "--canonicalize"
        and case["expect"] == "refuted"
        and "flags" not in case
        and re.match(r"[A-Z][\w<>]+$", case["pattern"])
    )
)
def test_blame_names_pattern(directory, case, mlir_opt):
    result = get_only_result(foldcheck.opt(directory / "before.mlir", settings=Settings(mlir_opt)))
    assert result.pattern.partition("<")[0] == case["pattern"].partition("<")[0]
    assert get_only_result(foldcheck.verify_text(result.blame.before, result.blame.after)).verdict == "refuted"


@pytest.mark.parametrize(
    "flags",
    [["--cse", "--canonicalize", "--sccp"], ["--pass-pipeline=builtin.module(func.func(cse,canonicalize),sccp)"]],
)
def test_blame_names_pass(flags, mlir_opt):
    result = opt_text(
        make_foldable_function("other") + make_addi_chain(100, 100), flags, Settings(mlir_opt)
    ).results[1]
    assert (result.blame.pass_name, result.pattern) == ("Canonicalizer", "AddIAddConstant")
    assert result.blame.label == "(anonymous namespace)::AddIAddConstant"
    assert "-56" in result.blame.after and "-56" not in result.blame.before


@pytest.mark.parametrize(
    "text",
    [
        # Correct folds precede and follow the incorrect one.
        """func.func @f(%x: tensor<?x0xi32>, %n: index, %i: i8) -> (tensor<?x0xi32>, i8) {
          %a = arith.xori %i, %i : i8
          %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x0xi32> into tensor<?xi32>
          %y = tensor.expand_shape %flat [[0, 1]] output_shape [%n, 0] : tensor<?xi32> into tensor<?x0xi32>
          %b = arith.addi %i, %a : i8
          return %y, %b : tensor<?x0xi32>, i8 }""",
        # A correct pattern makes the two reshapes adjacent.
        """func.func @f(%x: tensor<?x0xi32>, %n: index) -> tensor<?x0xi32> {
          %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x0xi32> into tensor<?xi32>
          %true = arith.constant true
          %same = scf.if %true -> tensor<?xi32> { scf.yield %flat : tensor<?xi32> } else {
            %other = tensor.empty(%n) : tensor<?xi32>
            scf.yield %other : tensor<?xi32> }
          %y = tensor.expand_shape %same [[0, 1]] output_shape [%n, 0] : tensor<?xi32> into tensor<?x0xi32>
          return %y : tensor<?x0xi32> }""",
    ],
)
def test_blame_names_fold_by_op(text, mlir_opt):
    result = get_only_result(opt_text(text, settings=Settings(mlir_opt)))
    assert result.pattern == "tensor.expand_shape::fold"
    assert "arith.xori" not in result.blame.before and "scf.if" not in result.blame.before


def test_blame_finds_conversion_pattern_in_region(mlir_opt):
    text = """func.func @f(%x: f32, %y: f32) -> tensor<2xf32> {
      %t = tensor.generate { ^bb0(%i: index):
        %n = arith.negf %x : f32
        %m = arith.maximumf %n, %y : f32
        tensor.yield %m : f32 } : tensor<2xf32>
      return %t : tensor<2xf32> }"""
    assert (
        get_only_result(opt_text(text, ["--arith-expand"], Settings(mlir_opt))).pattern
        == "MaximumMinimumFOpConverter<MaximumFOp>"
    )


def test_verdict_is_reported_without_action_hooks(wrapped_tool):
    settings = Settings(
        wrapped_tool("any('log-actions' in flag for flag in sys.argv) and sys.exit('unknown flag')")
    )
    result = get_only_result(opt_text(make_addi_chain(100, 100), settings=settings))
    assert (result.verdict, result.pattern, result.blame) == ("refuted", None, None)
    result = get_only_result(opt_text(make_foldable_function("f"), settings=settings, each_step=True))
    assert result.verdict == "proved" and "cannot be separated" in result.notes[0]


def test_each_step_finds_miscompilation_masked_by_later_rewrite(mlir_opt):
    settings = Settings(mlir_opt)
    assert get_only_result(opt_text(make_addi_chain(100, 100, -100), settings=settings)).verdict == "proved"
    result = get_only_result(opt_text(make_addi_chain(100, 100, -100), settings=settings, each_step=True))
    assert (result.verdict, result.pattern, result.name, result.line) == ("refuted", "AddIAddConstant", "f", 1)
    assert (
        get_only_result(opt_text(make_addi_chain(1, 2, 0, 3), settings=settings, each_step=True)).verdict
        == "proved"
    )


def test_each_step_batches_invocations(wrapped_tool, tmp_path):
    texts = [make_addi_chain(1, n) for n in range(2, 30)] + [make_addi_chain(100, 100, -100)]
    report = opt_text("// -----\n".join(texts), settings=Settings(wrapped_tool()), each_step=True)
    assert [result.verdict for result in report.results] == ["proved"] * 28 + ["refuted"]
    assert len((tmp_path / "launches").read_text()) < len(texts)


def test_results_are_serializable(mlir_opt):
    report = opt_text(make_addi_chain(100, 100), settings=Settings(mlir_opt))
    assert pickle.loads(pickle.dumps(report)) == report
    (result,) = json.loads(foldcheck.to_json(report))["results"]
    assert result["blame"]["pattern"] == result["pattern"] == "AddIAddConstant"
    assert result["explanation"]["after"][2]["note"] == "poison"


def test_pass_stdout_is_not_parsed_as_ir(mlir_opt):
    script = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        transform.print %root : !transform.any_op
        transform.yield } }"""
    report = opt_text(
        make_foldable_function("f") + script, ["--transform-interpreter", "--canonicalize"], Settings(mlir_opt)
    )
    assert report.counts == {"proved": 1}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("(anonymous namespace)::Fold", "Fold"),
        ("{anonymous}::Fold<mlir::a::Op>", "Fold<Op>"),
        ("mlir::Fold<Pair<A, B>, (anonymous namespace)::C>", "Fold<Pair<A, B>>"),
    ],
)
def test_pattern_label_is_shortened(label, name):
    assert shorten_pattern_label(label) == name


def test_failed_attempts_are_not_pipeline_points():
    attempts = [("A", 0), ("B", 0), ("A", 0), ("B", 0), ("", 1)]
    log = "[thread t] begins Action `pass-execution` running `P` on Operation `m`\n" + "".join(
        f'[thread t] begins Action `apply-pattern pattern: {label} (%{n} = "x.y"() : () -> i1)`\n'
        for label, n in attempts
    )
    assert [(point.attempt_count, point.pattern) for point in parse_pipeline_points(log)] == [
        (0, None),
        (2, "B"),
        (4, "B"),
        (5, "x.y::canonicalize"),
    ]


def test_op_that_exposes_earlier_miscompilation_is_not_blamed(mlir_opt):
    text = """
    func.func @f(%x: complex<f32>) -> f32 {
      %zero = complex.constant [-0.0 : f32, -0.0 : f32] : complex<f32>
      %same = complex.sub %x, %zero : complex<f32>
      %part = complex.re %same : complex<f32>
      return %part : f32
    }"""
    (result,) = foldcheck.opt_text(text, settings=foldcheck.Settings(mlir_opt)).results
    assert result.pattern == "complex.sub::fold"


def test_a_fold_is_blamed_in_a_conversion(mlir_opt):
    case = ROOT / "tests/cases/pack-of-splat-ignores-runtime-padding/before.mlir"
    (result,) = foldcheck.opt(case, ["--arith-expand"], foldcheck.Settings(mlir_opt)).results
    assert result.pattern == "linalg.pack::fold"
