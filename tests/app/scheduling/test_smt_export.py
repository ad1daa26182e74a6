"""`--emit-smt` and `--cross-check`."""

import os
from pathlib import Path

import pytest
import z3
from paths import ROOT
from rewrite_files import build_function, write_pair

import foldcheck
from foldcheck import Settings
from foldcheck.cli import main
from foldcheck.semantics.smt import integers, z3_solver

EXAMPLES = ROOT / "examples"
SUM = "func.func @f(%x: i8) -> i8 {{ %c = arith.constant {} : i8\n {} return %y : i8 }}"
TWICE = "%t = arith.addi %x, %c : i8\n %y = arith.addi %t, %c : i8\n"
ONCE = "%y = arith.addi %x, %c : i8\n"


@pytest.fixture
def cvc5(installed, no_tools):
    return installed("cvc5")


@pytest.fixture
def solve_exported_files(cvc5):
    """A function that returns the statuses of a result's files. Z3 and cvc5, with strict parsing, must agree."""

    def solve_file(file):
        cvc5_instance = cvc5.Solver(cvc5.TermManager())
        cvc5_instance.setOption("strict-parsing", "true")
        parser = cvc5.InputParser(cvc5_instance)
        parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, file)
        output = ""
        while not (command := parser.nextCommand()).isNull():
            output += command.invoke(cvc5_instance, parser.getSymbolManager())
        z3_instance = z3.Solver()
        z3_instance.from_file(file)
        assert f"(set-info :status {z3_instance.check()})" in Path(file).read_text()
        assert output.strip() == str(z3_instance.check())
        return output.strip()

    return lambda result: set(map(solve_file, result.smt))


def test_exported_obligations_reproduce_the_verdicts(tmp_path, solve_exported_files):
    directories = [EXAMPLES / "merge-pads", EXAMPLES / "rank-reducing-slice"]
    foldcheck.verify_folders(directories)  # a cached result must not skip the export
    proved, refuted = foldcheck.verify_folders(directories, Settings(emit_smt=tmp_path, cross_check=True)).results
    assert (solve_exported_files(proved), solve_exported_files(refuted)) == ({"unsat"}, {"sat", "unsat"})
    assert {Path(file).stem[4:] for file in proved.smt} == {"undefined", "shape", "value"}
    assert sorted(map(str, tmp_path.rglob("*.smt2"))) == sorted(proved.smt + refuted.smt)
    assert proved.cross_check == refuted.cross_check == "agrees"


def test_obligations_are_exported_without_normalization(tmp_path, solve_exported_files):
    (result,) = foldcheck.verify_text(
        SUM.format(3, TWICE), SUM.format(6, ONCE), Settings(emit_smt=tmp_path)
    ).results
    assert solve_exported_files(result) == {"unsat"}
    text = Path(result.smt[-1]).read_text()
    assert text.count(" 3))") == 2 and text.count(" 6))") == 1


def test_a_rule_exports_its_proof_queries(tmp_path, solve_exported_files):
    (tmp_path / "a.fold").write_text(
        "rule r { %p = arith.ori %x, %z : i8\n %y = arith.andi %p, %x : i8 } => { %y = %x }"
    )
    (result,) = foldcheck.prove(tmp_path, Settings(emit_smt=tmp_path / "smt", cross_check=True)).results
    assert (result.verdict, result.cross_check, solve_exported_files(result)) == ("proved", "agrees", {"unsat"})


def test_files_stay_below_the_output_directory(tmp_path, no_tools):
    text = build_function('"../../up\\0A(assert false)"')
    sides = [foldcheck.Text("../../a.mlir", text)] * 2
    (result,) = foldcheck.verify(*sides, Settings(emit_smt=tmp_path / "smt")).results
    (file,) = map(Path, result.smt)
    assert file.resolve().is_relative_to(tmp_path / "smt") and "\n(assert false)" not in file.read_text()
    report = foldcheck.verify(*sides, Settings(emit_smt=file))
    assert report.exit_code == 2 and "cannot write" in report.results[0].message


def test_an_incorrect_z3_result_is_a_fatal_error(tmp_path, cvc5, monkeypatch, capsys):
    write_pair(tmp_path, ("f", "refuted"), ("g", "invalid"))
    monkeypatch.setattr(z3_solver, "solve_with_z3", lambda *_: z3_solver.SolverStatus.UNSAT)
    assert foldcheck.verify_folders(tmp_path).results[0].verdict == "proved"
    lenient = ["--fail-on", "refuted", "--baseline", str(tmp_path / "known"), "--update-baseline"]
    for arguments in ([], lenient):
        assert main(["verify", str(tmp_path), "--cross-check", *arguments]) == 2
        assert "CVC5 DISAGREES with the verdict proved" in capsys.readouterr().out


def test_an_incorrect_simplification_is_a_fatal_error(cvc5, monkeypatch):
    def simplify_off_by_one(term, modulus, original=integers._simplify_modulo):
        return original(term, modulus) + int(any(part.op == "wrap" for part in term.args))

    monkeypatch.setattr(integers, "_simplify_modulo", simplify_off_by_one)
    pair = SUM.format(3, TWICE), SUM.format(7, ONCE)
    assert foldcheck.verify_text(*pair).exit_code == 0
    (result,) = foldcheck.verify_text(*pair, Settings(cross_check=True)).results
    assert (result.verdict, result.cross_check) == ("error", "disagrees")


def test_a_cvc5_crash_preserves_the_verdict(tmp_path, cvc5, monkeypatch):
    monkeypatch.setattr(cvc5, "Solver", lambda _: os._exit(1))
    write_pair(tmp_path, ("f", "refuted"))
    (result,) = foldcheck.verify_folders(tmp_path, Settings(cross_check=True, emit_smt=tmp_path / "smt")).results
    assert (result.verdict, result.cross_check) == ("refuted", "undecided") and result.smt


def test_cross_check_requires_cvc5(monkeypatch):
    monkeypatch.setattr("foldcheck.scheduling.task_runner.find_spec", lambda _: None)
    report = foldcheck.verify_text(build_function("f"), build_function("f"), Settings(cross_check=True))
    assert report.exit_code == 2 and "cvc5 extra" in report.results[0].message
