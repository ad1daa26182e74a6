"""An op that one new file defines works in every command. The commands run on a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from paths import ROOT

PACKAGES = ["syntax", "semantics", "encodings", "checks", "toolchain", "fuzzing", "proofs"]

RULES = """
rule transposes_cancel {
  %y = tosa.transpose %x {perms = array<i32: 1, 2, 0>}
  %z = tosa.transpose %y {perms = array<i32: 2, 0, 1>} : (_) -> %x
} => { %z = %x }

rule rotations_cancel {
  %y = tosa.transpose %x {perms = array<i32: 1, 2, 0>} : (tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  %z = tosa.transpose %y {perms = array<i32: 1, 2, 0>} : (_) -> %x
} => { %z = %x }

rule nots_cancel {
  %y = tosa.bitwise_not %x : (tensor<$dims... x i8, _>) -> _
  %z = tosa.bitwise_not %y
} => { %z = %x }

rule not_is_identity { %y = tosa.bitwise_not %x } => { %y = %x }
"""

# Replaces the op OP_NAME by a cast if its operand and result have one type.
FAULTY_TOOL = r"""
import re, subprocess, sys
process = subprocess.run([MLIR_OPT, *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
text = process.stdout
if any("canonicalize" in flag for flag in sys.argv):
    text = re.sub(rf'"{OP_NAME}"(\(\S+\)).* : \((.*)\) -> \2', r'"tensor.cast"\1 : (\2) -> \2', text)
print(text, end="")
sys.exit(process.returncode)
"""

CUBE = "tensor<2x2x2xi8>"
BITWISE_NOT = "tosa.bitwise_not {}"


def format_transpose(*perms):
    return f"tosa.transpose {{}} {{{{perms = array<i32: {', '.join(map(str, perms))}>}}}}"


def format_chain(*ops):
    """Return a function that applies `ops` in order. Each is a template for its operand."""
    lines = [f"%v{n + 1} = {op.format(f'%v{n}')} : ({CUBE}) -> {CUBE}" for n, op in enumerate(ops)]
    return "\n".join([f"func.func @f(%v0: {CUBE}) -> {CUBE} {{", *lines, f"return %v{len(ops)} : {CUBE}", "}"])


@pytest.fixture(scope="module")
def run_foldcheck(tmp_path_factory):
    """A function that runs a command with the new dialect file installed, and returns the results."""
    package = tmp_path_factory.mktemp("site") / "foldcheck"
    shutil.copytree(ROOT / "app", package)
    for name in PACKAGES:
        shutil.copytree(ROOT / name, package / name)
    shutil.copy(ROOT / "tests/support/tosa_dialect.py", package / "semantics/dialects/tosa.py")

    def run_command(*arguments):
        command = [sys.executable, "-m", "foldcheck", *map(str, arguments), "--format", "json"]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        process = subprocess.run(
            command, capture_output=True, text=True, env=environment, cwd=package.parent, check=False
        )
        assert process.stdout, process.stderr
        return json.loads(process.stdout)["results"]

    return run_command


def write_faulty_tool(directory, mlir_opt, op_name):
    script = directory / "faulty-opt"
    script.write_text(f"#!{sys.executable}\nMLIR_OPT, OP_NAME = {mlir_opt!r}, {op_name!r}{FAULTY_TOOL}")
    script.chmod(0o755)
    return script


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([format_transpose(1, 2, 0)] * 2, [format_transpose(2, 0, 1)], "proved"),
        ([format_transpose(1, 2, 0)] * 2, [format_transpose(1, 2, 0)], "refuted"),
        ([BITWISE_NOT] * 2, [], "proved"),
        ([BITWISE_NOT], [], "refuted"),
    ],
)
def test_verify_decides_rewrites(run_foldcheck, tmp_path, before, after, verdict):
    paths = tmp_path / "before.mlir", tmp_path / "after.mlir"
    for path, ops in zip(paths, (before, after), strict=True):
        path.write_text(format_chain(*ops))
    assert [result["verdict"] for result in run_foldcheck("verify", *paths)] == [verdict]


def test_prove_decides_rules(run_foldcheck, tmp_path):
    (path := tmp_path / "rules.fold").write_text(RULES)
    results = run_foldcheck("prove", path)
    assert [result["verdict"] for result in results] == ["proved", "refuted", "proved", "refuted"], results
    assert [result["kind"] for result in results[1::2]] == ["value", "value"]


@pytest.mark.parametrize("op_name", ["tosa.transpose", "tosa.bitwise_not"])
def test_hunt_finds_a_miscompilation(run_foldcheck, tmp_path, mlir_opt, op_name):
    tool, limits = write_faulty_tool(tmp_path, mlir_opt, op_name), ["--programs", 40, "--seconds", 600]
    results = run_foldcheck("hunt", "-o", tmp_path / "findings", "--dialect", "tosa", "--tool", tool, *limits)
    reproducers = [Path(result["file"]).read_text() for result in results if result["verdict"] == "refuted"]
    assert any(op_name in text for text in reproducers), results


@pytest.mark.parametrize(
    ("op_name", "fragment"),
    [("tosa.transpose", "array<i32: 1, 0>} : (tensor<2x2xi8>)"), ("tosa.bitwise_not", ": (tensor<i8>)")],
)
def test_reduce_removes_ops_and_dims(run_foldcheck, tmp_path, mlir_opt, op_name, fragment):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(format_chain(BITWISE_NOT, format_transpose(0, 2, 1)))
    run_foldcheck("reduce", source, "-o", output, "--tool", write_faulty_tool(tmp_path, mlir_opt, op_name))
    (line,) = [line for line in output.read_text().splitlines() if "= tosa." in line and "//" not in line]
    assert op_name in line and fragment in line
