"""The CI integrations, each on the project in examples/ci: pytest, lit and the GitHub Action."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from paths import ROOT
from rewrite_files import build_function

import foldcheck

WRONG_RULES = """
rule wrong { %y = arith.addi %x, %x : i8 } => { %y = %x }

rule known { %y = arith.addi %x, %x : i8 } => { %y = %x }
expect refuted

// foldcheck: skip
rule later { %y = arith.addi %x, %x : i8 } => { %y = %x }
"""


@pytest.fixture
def project(tmp_path, monkeypatch, mlir_opt):
    """A copy of examples/ci, as the working directory. Its settings name the opt tool."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(sys.executable).parent}")
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/ci", tmp_path / "my project"))
    return Path.cwd()


def run_process(*arguments, **keywords):
    return subprocess.run(arguments, capture_output=True, text=True, **keywords)


def test_pytest_plugin(project):
    Path("rules/wrong.fold").write_text(WRONG_RULES)
    Path("rules/broken.fold").write_text("nonsense")
    text = Path("rules/test_my_pass.py").read_text()
    Path("rules/test_wrong_pass.py").write_text(text.replace('"return %x"', '"return %y"'))
    output = run_process(sys.executable, "-m", "pytest", "-v", "--continue-on-collection-errors", "rules").stdout
    outcomes = dict(line.split()[:2] for line in output.splitlines() if line.startswith("rules/") and "::" in line)
    assert outcomes == {
        "rules/casts.fold::cast_to_the_same_type": "PASSED",
        "rules/test_my_pass.py::test_my_pass": "PASSED",
        "rules/test_wrong_pass.py::test_my_pass": "FAILED",
        "rules/wrong.fold::wrong": "FAILED",
        "rules/wrong.fold::known": "PASSED",
        "rules/wrong.fold::later": "SKIPPED",
    }
    assert "refuted (value) @double" in output and "broken.fold:1:1: error" in output


def test_the_plugin_loads_no_checker():
    code = "import sys, foldcheck.pytest_plugin; sys.exit('lark' in sys.modules)"
    assert run_process(sys.executable, "-c", code).returncode == 0
    assert all(getattr(foldcheck, name) for name in foldcheck.__all__)


def test_lit_stage(project, installed):
    installed("lit"), installed("filecheck")
    os.chdir(project.rename(project.with_name("project")))  # lit does not quote %s
    stage = "// RUN: mlir-opt-22 %s --canonicalize | foldcheck verify %s - --pass-through | cat\n"
    Path("test/wrong.mlir").write_text(stage + Path("test/known-fault.mlir").read_text())
    output = run_process("lit", "-j1", "-v", "test").stdout
    assert "PASS: example :: stage.mlir" in output and "FAIL: example :: wrong.mlir" in output
    assert "refuted (undefined) @one_row" in output


def test_pass_through_copies_its_input(project):
    Path("before.mlir").write_text(build_function("f"))
    command = [sys.executable, "-m", "foldcheck", "verify", "before.mlir", "-", "--pass-through"]
    after = build_function("f", "refuted", "// \xff").replace("\n", "\r\n").encode("latin-1")
    process = subprocess.run(command, input=after, capture_output=True)
    assert (process.returncode, process.stdout) == (1, after) and b"refuted (value) @f" in process.stderr
    assert run_process(*command, input="").returncode == 2


def test_the_action_and_its_workflow_are_well_formed(installed):
    installed("check_jsonschema")
    workflow = ROOT / "examples/ci/workflows/foldcheck.yml"
    for schema, file in (("github-actions", ROOT / "action.yml"), ("github-workflows", workflow)):
        process = run_process(
            sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", file
        )
        assert process.returncode == 0, process.stdout
    action, workflow = (installed("yaml").safe_load(file.read_text()) for file in (ROOT / "action.yml", workflow))
    assert set(workflow["jobs"]["rewrites"]["steps"][-1]["with"]) <= set(action["inputs"])


def test_the_action_runs(project, tmp_path, mlir_opt, installed):
    action = installed("yaml").safe_load((ROOT / "action.yml").read_text())
    (tmp_path / "foldcheck/bin").mkdir(parents=True)
    (tmp_path / "foldcheck/bin/foldcheck").symlink_to(shutil.which("foldcheck"))

    def run_action_step(**overrides):
        inputs = {name: overrides.get(name, input["default"]) for name, input in action["inputs"].items()}
        last = action["runs"]["steps"][-1]
        values = {name: inputs[text.strip("${} ").removeprefix("inputs.")] for name, text in last["env"].items()}
        return run_process(
            "bash", "-eo", "pipefail", "-c", last["run"], env={**os.environ, **values, "RUNNER_TEMP": tmp_path}
        )

    assert run_action_step(paths="test\n").stdout == "1 proved, 1 refuted, 1 recorded in the baseline\n"
    semantics = {"assume-no-poison": "true", "assume-elided-equal": "true", "index-bitwidth": "32"}
    assert run_action_step(paths="test/stage.mlir", **semantics).returncode == 0
    assert "'index-bitwidth' must be" in run_action_step(paths="test", **{"index-bitwidth": "99"}).stdout
    assert "must be true or false" in run_action_step(paths="test", **{"assume-no-poison": "yes"}).stderr
    shutil.copy("test/known-fault.mlir", "test/new $(fault).mlir")
    process = run_action_step(paths="test/stage.mlir\ntest/new $(fault).mlir")
    assert process.returncode == 1 and process.stdout.startswith("::error file=test/new $(fault).mlir,line=4,")
    assert run_action_step(paths="test", flags="--cse\n--symbol-dce", sarif="my report").returncode == 0
    assert json.loads(Path("my report").read_text())["runs"][0]["results"] == []
