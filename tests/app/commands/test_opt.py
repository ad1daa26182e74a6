"""`foldcheck opt` with real tools, and with scripts that inject failures."""

import csv

import pytest
from opt_inputs import join_chunks, make_foldable_function

import foldcheck
from foldcheck import Settings, opt_text
from foldcheck.cli import main
from foldcheck.toolchain.opt_tool import find_tool


def get_verdicts(report):
    return {result.name: result.verdict for result in report.results}


def test_upstream_canonicalizations(corpus, mlir_opt):
    with (corpus / "llvm/expected.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"] == "Tensor/canonicalize.mlir"]
    report = foldcheck.opt(corpus / "llvm/Tensor/canonicalize.mlir", settings=Settings(mlir_opt))
    changed = [result for result in report.results if result.verdict != "unchanged"]
    assert sorted(result.name for result in changed) == sorted(row["function"] for row in rows)
    assert sum(result.verdict in ("proved", "refuted", "vacuous") for result in changed) >= 130
    incorrect = {row["function"] for row in rows if row["label"] == "wrong"}
    assert {result.name for result in changed if result.verdict == "refuted"} == incorrect


def test_invocation_count_is_independent_of_input_size(tmp_path, wrapped_tool):
    for number in range(10):
        (tmp_path / f"{number}.mlir").write_text(join_chunks(*(make_foldable_function(f"f{n}") for n in range(10))))
    report = foldcheck.opt(tmp_path, settings=Settings(wrapped_tool(), jobs=1))
    assert report.counts == {"proved": 100}
    assert (tmp_path / "launches").read_text() == "xxx"


@pytest.mark.parametrize(
    ("failing_statement", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed: Segmentation fault"),
        ("time.sleep(600)", "did not finish"),
    ],
)
def test_a_tool_failure_affects_only_its_chunk(failing_statement, message, wrapped_tool):
    tool = wrapped_tool(f"'@bad' in text and {failing_statement}")
    report = opt_text(
        join_chunks(make_foldable_function("a"), make_foldable_function("bad"), make_foldable_function("c")),
        settings=Settings(tool, timeout=3),
    )
    assert get_verdicts(report) == {"a": "proved", "bad": "error", "c": "proved"}
    assert message in report.results[1].message
    assert report.results[1].line == 7


def test_a_refutation_uses_the_input_value_names(wrapped_tool):
    report = opt_text(
        make_foldable_function("f"),
        settings=Settings(wrapped_tool("text = text.replace('constant 0', 'constant 1')")),
    )
    (result,) = report.results
    assert (result.kind, result.counterexample.arguments[0].name) == ("value", "%x")
    assert "arith.addi %arg0, %0 : i8" in result.after


def test_invalid_output_is_attributed_to_its_function(mlir_opt):
    invalid_after_folding = """func.func @breaks(%n: index) -> tensor<3xi8, "e"> {
      %e = tensor.empty(%n) : tensor<?xi8, "e">
      %y = tensor.cast %e : tensor<?xi8, "e"> to tensor<3xi8, "e">
      return %y : tensor<3xi8, "e">
    }
    """
    report = opt_text(
        make_foldable_function("a") + invalid_after_folding + make_foldable_function("c"),
        settings=Settings(mlir_opt),
    )
    assert [(result.verdict, result.kind) for result in report.results] == [
        ("proved", None),
        ("refuted", "invalid-ir"),
        ("proved", None),
    ]


def test_invalid_and_skipped_chunks(mlir_opt):
    with_expected_error = "// expected-error @+1 {{anything}}\nfunc.func @skipped() { oops }\n"
    undefined = make_foldable_function("bad").replace("%x, %zero", "%x, %nothing")
    unchanged = "func.func @plain() { return }\n"
    report = opt_text(
        join_chunks("// only words\n", make_foldable_function("a"), with_expected_error, undefined, unchanged),
        settings=Settings(mlir_opt),
    )
    assert get_verdicts(report) == {"a": "proved", "bad": "error", "plain": "unchanged"}
    assert (report.results[1].line, report.skipped, report.exit_code) == (14, 1, 2)
    assert "1 chunk skipped for expected-error" in foldcheck.to_text(report)


def test_line_numbers_are_relative_to_the_file(mlir_opt):
    always_undefined = (
        "func.func @never() {\n %n = arith.constant -1 : index\n %e = tensor.empty(%n) : tensor<?xi8>\n return }"
    )
    report = opt_text(join_chunks(make_foldable_function("a"), always_undefined), settings=Settings(mlir_opt))
    assert report.results[1].line == 7
    assert "tensor.empty (line 9) requires" in report.results[1].message


def test_only_pure_ops_may_be_erased(mlir_opt):
    text = """func.func @pure(%x: f32) -> f32 {
      %unused = spirv.CL.exp %x : f32
      return %x : f32
    }
    func.func @reads(%m: memref<f32>) {
      %unused = memref.load %m[] : memref<f32>
      return
    }"""
    assert get_verdicts(opt_text(text, settings=Settings(mlir_opt))) == {"pure": "proved", "reads": "unsupported"}


def test_flags_reach_the_tool(tmp_path, mlir_opt, capsys):
    (tmp_path / "a.mlir").write_text(make_foldable_function("f"))
    assert main(["opt", str(tmp_path), "--tool", mlir_opt, "--", "--cse"]) == 0
    assert capsys.readouterr().out == "1 unchanged\n"
    assert main(["opt", str(tmp_path), "--tool", mlir_opt, "--", "--no-such-pass"]) == 2
    assert "no-such-pass" in capsys.readouterr().out


def test_iree_functions(iree_opt):
    text = make_foldable_function("f").replace("func.func", "util.func public").replace("return", "util.return")
    assert get_verdicts(opt_text(text, settings=Settings(iree_opt))) == {"f": "proved"}


@pytest.mark.parametrize(("tool", "cause"), [(None, "found no opt tool"), ("nowhere-opt", "'nowhere-opt' is not")])
def test_no_tool_is_an_error(tool, cause, no_tools):
    report = opt_text(make_foldable_function("f"), settings=Settings(tool))
    assert report.exit_code == 2
    assert cause in report.results[0].message


def test_the_default_tool(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name, expected in [("mlir-opt-9", "mlir-opt-9"), ("mlir-opt-22", "mlir-opt-22"), ("mlir-opt", "mlir-opt")]:
        (tmp_path / name).touch(0o755)
        assert find_tool().name == expected
