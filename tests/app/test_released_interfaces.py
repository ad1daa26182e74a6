"""Pins the released interfaces. The files in golden/ may gain entries, and must never lose or change one."""

import argparse
import inspect
import json
import shutil
from pathlib import Path

import pytest
from paths import ROOT

import foldcheck
import foldcheck.extend
from foldcheck import Settings, Verdict
from foldcheck.checks.results import AnnotatedLine, CellMark, GridCell, TensorGrid
from foldcheck.cli import _build_parser

GOLDEN = ROOT / "tests/golden"


def build_report():
    """Return a report whose first result has a distinct value in every field, and whose second has the defaults."""
    argument = foldcheck.Argument("%x", "tensor<?xi8>", (2,), "[1, 2]", (((1,), 2),), ((0,),))
    grid = TensorGrid("result 0", "after", (4,), (1,), (2,), (GridCell("1"), GridCell("2", (CellMark.DIFFERS,))))
    result = foldcheck.Result(
        verdict=Verdict.REFUTED,
        message="message",
        kind=foldcheck.Kind.VALUE,
        file="a.mlir",
        line=3,
        column=4,
        name="f",
        pattern="Pattern",
        seconds=0.12345678,
        counterexample=foldcheck.Counterexample((argument,), ("a size of zero",), ("counting", 1), (1,)),
        blocker="demo.op",
        notes=("note",),
        after="after",
        flags=("--cse",),
        run_line=1,
        blame=foldcheck.Blame("cse", "step before", "step after", "Pattern", "label"),
        explanation=foldcheck.Explanation(
            (AnnotatedLine("old", "1"),), (AnnotatedLine("new", "2"),), (grid,), "reads"
        ),
        replay=foldcheck.Replay.CONFIRMED,
        replay_reason="reason",
        replay_outputs=("1", "2"),
        reduced="reduced",
        before="before",
        expected=Verdict.PROVED,
        condition="condition",
        guard="guard",
        rebuilds="rebuilds",
        conformance=foldcheck.Conformance.CONFORMS,
        cached=True,
        smt=("1.smt2",),
        cross_check=foldcheck.CrossCheck.AGREES,
        baseline=foldcheck.Standing.CHANGED,
        recorded=Verdict.UNKNOWN,
        waived=False,
        is_fatal=False,
        change=foldcheck.Change.REGRESSED,
        old=foldcheck.OldResult(Verdict.REFUTED, foldcheck.Kind.SHAPE, "old message", False),
        holds_with=("--assume-no-poison",),
        output_digest="0123",
    )
    return foldcheck.Report(
        results=(result, foldcheck.Result(Verdict.PROVED)),
        skipped=1,
        marked=2,
        is_shard=True,
        is_interrupted=False,
        obsolete=3,
        coverage=foldcheck.Coverage({Verdict.PROVED: 5}, ("Fired",), ("NeverFired",)),
    )


def describe_command_line():
    """Yield a line for each option of each command, with its choices."""
    (subparsers,) = (
        action for action in _build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    for command, parser in subparsers.choices.items():
        for action in parser._actions:
            for option in action.option_strings:
                values = action.choices or (["VALUE"] if action.nargs != 0 else [""])
                yield from (f"{command} {option} {value}".rstrip() for value in values)


def describe_python_api():
    """Yield a line for each export, parameter, field, enum member and property."""
    for module in (foldcheck, foldcheck.extend):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            yield path
            if inspect.isfunction(value) and module is foldcheck:
                for index, parameter in enumerate(inspect.signature(value).parameters.values()):
                    position = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else index
                    default = "" if parameter.default is parameter.empty else "=..."
                    yield f"{path}({position}: {parameter.name}{default})"
            elif module is foldcheck:
                yield from (
                    f"{path}[{index}]: {field}" for index, field in enumerate(getattr(value, "_fields", ()))
                )
                yield from (f"{path}.{key} = {member}" for key, member in getattr(value, "__members__", {}).items())
    members = {
        "Result": ["exit_code"],
        "Report": ["exit_code", "counts", "blockers"],
        "Settings": ["of_project", "from_file"],
    }
    for name, attributes in members.items():
        yield from (f"foldcheck.{name}.{key}" for key in attributes if hasattr(getattr(foldcheck, name), key))


def test_json_report():
    assert json.loads(foldcheck.to_json(build_report())) == json.loads((GOLDEN / "report.json").read_text())


def test_each_result_field_is_serialized():
    fields = json.loads(foldcheck.to_json(build_report()))["results"][0]
    assert set(foldcheck.Result._fields) - set(fields) == {"coverage"}


@pytest.mark.parametrize(
    ("file_name", "describe"),
    [("command-line.txt", describe_command_line), ("python-api.txt", describe_python_api)],
)
def test_no_released_name_is_removed(file_name, describe):
    assert set((GOLDEN / file_name).read_text().splitlines()) - set(describe()) == set()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """version-1.txt is the baseline that foldcheck 0.1.0 wrote for this project."""
    monkeypatch.chdir(shutil.copytree(GOLDEN / "baseline", tmp_path / "project"))


def check_project(settings):
    flags = ["-p", "builtin.module(canonicalize)", "--mlir-print-local-scope"]
    reports = [
        foldcheck.verify_folders(["pairs", "other"], settings),
        foldcheck.prove("wrong.fold", settings),
        foldcheck.opt_run_lines("lit", settings),
        foldcheck.opt("lit", flags, settings),
    ]
    return [result.baseline for report in reports for result in report.results]


@pytest.mark.parametrize("baseline", ["version-1.txt", "version-2.txt"])
def test_a_released_baseline_matches(baseline, project, mlir_opt):
    assert check_project(Settings(mlir_opt, baseline=baseline)) == ["recorded"] * 7


def test_an_update_migrates_version_1(project, mlir_opt):
    check_project(Settings(mlir_opt, baseline="version-1.txt", update_baseline=True))
    assert Path("version-1.txt").read_text() == Path("version-2.txt").read_text()


def test_a_partial_migration_keeps_the_other_records(project, mlir_opt):
    foldcheck.verify_folders("other", Settings(baseline="version-1.txt", update_baseline=True))
    text = Path("version-1.txt").read_text()
    assert text.startswith("# foldcheck baseline, version 2\n") and text.count("output_digest") == 1
    assert check_project(Settings(mlir_opt, baseline="version-1.txt")) == ["recorded"] * 7
