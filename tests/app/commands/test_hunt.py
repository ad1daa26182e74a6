"""`foldcheck hunt`. Hunts here end by their number of programs, so they do not depend on the clock."""

import json
import re
from pathlib import Path

import pytest

import foldcheck
from foldcheck import Change, Settings, Verdict
from foldcheck.checks.context import Context
from foldcheck.cli import main
from foldcheck.fuzzing.corpus import Corpus, generate_programs

TIMEOUT_SECONDS = 600
USER_TEST = """
func.func @mine(%x: tensor<3xf32>, %value: f32) -> tensor<4xf32> {
  %y = tensor.pad %x low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<3xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}
"""


def generate_batch(seed, count=40, tests=(), dialects=()):
    return generate_programs(seed, count, Corpus(tests), None, Context(Settings()), dialects)


def test_programs_depend_on_the_seed_alone():
    assert generate_batch("a") == generate_batch("a")
    assert len(set(generate_batch("a")) & set(generate_batch("b"))) < 5


def test_most_programs_are_valid_and_defined():
    verdicts = [foldcheck.verify_text(text, text).results[0].verdict for text in generate_batch("c", 100)]
    assert verdicts.count(Verdict.PROVED) >= 85


def test_a_program_that_fails_the_verifier_can_be_mutated():
    invalid = """func.func @mine(%n: index) -> tensor<?x2xf32> {
      %y = "tensor.empty"(%n, %n) : (index, index) -> tensor<?x2xf32>
      return %y : tensor<?x2xf32> }"""
    assert sum("mine" in text for text in generate_batch("d", 300, [invalid])) > 20


def test_user_tests_are_mutated():
    mutants = "".join(text for text in generate_batch("d", 150, [USER_TEST]) if "mine" in text)
    for fragment in ('"encoding"', "tensor<?xf32", "arith.constant", "tensor.cast"):
        assert fragment in mutants


@pytest.mark.parametrize("dialects", [["vector"], ["affine", "complex"]])
def test_dialects_restrict_the_programs(dialects):
    texts = generate_batch("e", 30, dialects=dialects)
    assert len(texts) == 30
    assert all(any(f"{dialect}." in text for dialect in dialects) for text in texts)
    assert all(any(f"{dialect}." in text for text in texts) for dialect in dialects)


def test_the_dialect_option_reaches_the_workers(tmp_path, capsys, mlir_opt):
    limits = [
        "--programs",
        "30",
        "--seconds",
        str(TIMEOUT_SECONDS),
        "--dialect",
        "index",
        "--dialect",
        "complex,index",
    ]
    main(["hunt", "-o", str(tmp_path), *limits, "--tool", mlir_opt, "--format", "json"])
    coverage = json.loads(capsys.readouterr().out)["coverage"]
    assert sum(coverage["verdicts"].values()) == 30
    assert not re.search("Tensor|Slice|Fill|Shape", " ".join(coverage["fired"]))


def test_findings_are_reduced_blamed_merged_and_saved(tmp_path, capsys, mlir_opt):
    arguments = ["--tool", mlir_opt, "--format", "json"]
    (existing_directory := tmp_path / "FoldInsertPadIntoFill-value").mkdir()
    limits = ["--programs", "32", "--seconds", str(TIMEOUT_SECONDS), "--pattern", "FoldInsertPadIntoFill"]
    assert main(["hunt", "-o", str(tmp_path), *limits, *arguments]) == 1
    report = json.loads(capsys.readouterr().out)
    finding_keys = [(result["pattern"], result["kind"]) for result in report["results"]]
    assert ("FoldInsertPadIntoFill", "value") in finding_keys and len(set(finding_keys)) == len(finding_keys)
    assert {pattern for pattern, _ in finding_keys} == {"FoldInsertPadIntoFill"}
    assert not list(existing_directory.iterdir())
    coverage = report["coverage"]
    assert coverage["verdicts"]["refuted"] > len(finding_keys)
    assert "FoldInsertPadIntoFill" in coverage["fired"] and coverage["never_fired"]
    assert not set(coverage["fired"]) & set(coverage["never_fired"])
    for result in report["results"]:
        before = Path(result["file"])
        assert before.read_text().startswith("// RUN: mlir-opt %s --canonicalize")
        assert any(note.startswith("reduced to") and int(note.split()[2]) < 12 for note in result["notes"])
        (recheck,) = foldcheck.verify(before, before.with_name("after.mlir")).results
        assert recheck.verdict is Verdict.REFUTED


def test_a_sound_pass_has_no_findings(tmp_path, mlir_opt):
    report = foldcheck.hunt(tmp_path, (), ["--cse"], Settings(mlir_opt), seconds=TIMEOUT_SECONDS, programs=30)
    assert (report.exit_code, report.results, list(tmp_path.iterdir())) == (0, (), [])
    assert "no findings\n30 programs checked, " in foldcheck.to_text(report)


def test_a_crash_is_one_finding(tmp_path, wrapped_tool):
    tool = wrapped_tool(
        "'mine' in text and os.kill(os.getpid(), signal.SIGSEGV); sys.argv.remove('--canonicalize')"
    )
    (test := tmp_path / "test.mlir").write_text(USER_TEST)
    report = foldcheck.hunt(tmp_path / "out", test, settings=Settings(tool), seconds=TIMEOUT_SECONDS, programs=14)
    (crash,) = report.results
    assert report.exit_code == 2 and report.coverage.verdicts[Verdict.ERROR] > 1
    assert "crashed" in crash.message and "mine" in Path(crash.file).read_text()
    assert [file.name for file in (tmp_path / "out").glob("*/*")] == ["crash.mlir"]


def test_against_classifies_the_findings(tmp_path, mlir_opt, old_mlir_opt):
    settings = Settings(old_mlir_opt, against=mlir_opt, pattern="FoldInsertPadIntoFill")
    report = foldcheck.hunt(tmp_path, settings=settings, seconds=TIMEOUT_SECONDS, programs=4)
    assert Change.STILL_WRONG in [result.change for result in report.results]
    assert report.exit_code == any(result.change is Change.REGRESSED for result in report.results)


def test_against_saves_the_output_of_the_old_tool(tmp_path, mlir_opt, wrapped_tool):
    no_op_settings = Settings(wrapped_tool("sys.argv.remove('--canonicalize')"), against=mlir_opt)
    report = foldcheck.hunt(tmp_path / "out", settings=no_op_settings, seconds=TIMEOUT_SECONDS, programs=8)
    verdicts = {Change.FIXED: Verdict.REFUTED, Change.NO_LONGER_REWRITTEN: Verdict.PROVED}
    assert (report.exit_code, {result.change for result in report.results}) == (0, set(verdicts))
    for result in report.results:
        (recheck,) = foldcheck.verify_folders(Path(result.file).parent).results
        assert recheck.verdict is verdicts[result.change] and result.pattern


def test_a_pattern_that_never_fires_fails(tmp_path, mlir_opt):
    report = foldcheck.hunt(tmp_path, settings=Settings(mlir_opt, pattern="ChainedTensorCats"), programs=20)
    assert report.exit_code == 2
    assert report.results[0].message.endswith("never fired; did you mean ChainedTensorCast?")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "--no-such-pass"], "no-such-pass"),
        (["--seconds", "0"], "--seconds must be positive, got 0"),
        (["-o", __file__], "cannot create the output directory"),
        (["--dialect", "arith,tensr"], "unknown dialect 'tensr'; the known dialects are affine, arith, "),
        (["missing.mlir", "--", "--cse"], "missing.mlir"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, capsys, mlir_opt, arguments, cause):
    assert main(["hunt", "-o", str(tmp_path), "--programs", "5", "--tool", mlir_opt, *arguments]) == 2
    assert cause in capsys.readouterr().out
