"""A failure outside any check exits with 2. Exit code 1 means `refuted`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from rewrite_files import build_function, write_pair

import foldcheck
from foldcheck import Settings, api
from foldcheck.cli import main

PASS_THROUGH = "verify before.mlir - --pass-through"


@pytest.fixture(autouse=True)
def _create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_pair(tmp_path, ("f", "proved")))


def run_in_shell(arguments):
    return subprocess.run(
        ["sh", "-c", f'"$0" -m foldcheck {arguments}', sys.executable], capture_output=True, text=True
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("verify . >/dev/full", "cannot write to standard output: No space left on device"),
        ("verify . >&-", "standard output is closed"),
        ("verify . --format json >&-", "standard output is closed"),
        ("verify . >/dev/full 2>&-", None),
        ("verify . >/dev/full 2>/dev/full", None),
        ("verify --no-such-option 2>/dev/full", None),
        (f"{PASS_THROUGH} <after.mlir >/dev/full", "cannot write to standard output: No space left on device"),
        (f"{PASS_THROUGH} <after.mlir >&-", "standard output is closed"),
        (f"{PASS_THROUGH} <&-", "standard input is closed"),
        (f"{PASS_THROUGH} <after.mlir 2>&-", None),
        (f"{PASS_THROUGH} <after.mlir 2>/dev/full", None),
    ],
)
def test_an_unusable_stream_exits_with_2(arguments, message):
    process = run_in_shell(arguments)
    assert (process.returncode, process.stderr) == (2, f"foldcheck: {message}\n" if message else "")


def test_unused_closed_streams_preserve_the_verdict():
    process = run_in_shell("verify . <&- 2>&-")
    assert process.returncode == 0 and "1 proved" in process.stdout


def test_an_unwritable_cache_preserves_the_verdict(monkeypatch):
    monkeypatch.setenv("FOLDCHECK_CACHE_DIR", "before.mlir/cache")
    assert foldcheck.verify_folders(".").counts == {"proved": 1}


def test_an_unusable_temporary_directory_exits_with_2(mlir_opt, monkeypatch, capsys):
    Path("test.mlir").write_text("// RUN: mlir-opt %s --cse" + build_function("f"))
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", "before.mlir")
        assert main(["opt", "--run-lines", "test.mlir", "--tool", mlir_opt]) == 2
    assert "Not a directory" in capsys.readouterr().out


def test_fail_on_does_not_waive_an_io_failure_in_a_worker(wrapped_tool, monkeypatch):
    tool = wrapped_tool("print('a log line', flush=True)")  # which makes foldcheck use a temporary output file
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", "after.mlir")
        report = foldcheck.opt("before.mlir", settings=Settings(tool, jobs=1, fail_on=["refuted"]))
    assert report.exit_code == 2 and "Not a directory" in report.results[0].message


def test_an_internal_error_exits_with_2(monkeypatch, capsys):
    monkeypatch.setattr(api, "verify_folders", lambda *_: 1 // 0)
    assert main(["verify", "."]) == 2
    assert capsys.readouterr().err.startswith("foldcheck: internal error: ZeroDivisionError")
