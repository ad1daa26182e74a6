"""What fails a run: baselines, `--fail-on` and comment directives."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rewrite_files import build_function, write_pair

import foldcheck
from foldcheck import Settings
from foldcheck.cli import main

TREE, BASELINE = Path("tree"), Path("known.txt")
FUNCTIONS = [("good", "proved"), ("bad", "refuted"), ("odd", "unsupported")]
VERSION_1 = """# foldcheck baseline, version 1
{"file": "tree/before.mlir", "name": "bad", "occurrence": 1, "verdict": "refuted", "kind": "value"}
{"file": "tree/before.mlir", "name": "odd", "occurrence": 1, "verdict": "unsupported"}
"""


@pytest.fixture(autouse=True)
def _change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def baselined_tree(no_tools):
    write_pair(TREE, *FUNCTIONS)
    BASELINE.write_text(VERSION_1)


def run_verify(*arguments):
    return main(["verify", str(TREE), "--baseline", str(BASELINE), *arguments])


def read_records():
    return [json.loads(line) for line in BASELINE.read_text().splitlines()[1:]]


def test_an_update_records_unproved_results(no_tools):
    write_pair(TREE, *reversed(FUNCTIONS))
    assert run_verify("--update-baseline") == 0
    assert [(record["name"], "output_digest" in record) for record in read_records()] == [
        ("bad", True),
        ("odd", False),
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["known.txt", "tree"]


def test_recorded_results_match_after_moving(baselined_tree, tmp_path, monkeypatch):
    write_pair(TREE, ("added", "proved"), *reversed(FUNCTIONS), header="\n" * 9)
    BASELINE.write_bytes(b"\xef\xbb\xbf" + VERSION_1.replace("\n", "\r\n").encode())
    assert run_verify() == 0
    moved = shutil.copytree(tmp_path, tmp_path.with_name(tmp_path.name + " moved"))
    monkeypatch.chdir(moved / TREE)
    report = foldcheck.verify_folders(".", Settings(baseline=moved / BASELINE))
    assert [result.baseline for result in report.results] == [None, "recorded", "recorded", None]


@pytest.mark.parametrize(
    ("name", "outcome", "expected_text"),
    [
        ("good", "refuted", "new since the baseline"),
        ("good", "unsupported", "new since the baseline"),
        ("bad", "proved", "fixed since the baseline"),
        ("bad", "invalid", "the baseline has this as refuted (value)"),
        ("odd", "refuted", "changed since the baseline"),
    ],
)
def test_a_changed_result_fails_with_an_update_hint(name, outcome, expected_text, baselined_tree, capsys):
    write_pair(TREE, *(dict(FUNCTIONS) | {name: outcome}).items())
    assert run_verify() == 1
    output = capsys.readouterr().out
    assert expected_text in output and "--update-baseline" in output
    assert BASELINE.read_text() == VERSION_1
    assert (run_verify("--update-baseline"), run_verify()) == (0, 0)


def test_a_recorded_timeout_may_be_proved(baselined_tree):
    BASELINE.write_text(
        VERSION_1 + '{"file": "tree/before.mlir", "name": "good", "occurrence": 1, "verdict": "unknown"}'
    )
    assert run_verify() == 0


def test_functions_with_the_same_name_are_distinguished(no_tools):
    write_pair(TREE, ("f", "proved"), ("f", "refuted"))
    assert run_verify("--update-baseline") == 0
    assert [record["occurrence"] for record in read_records()] == [2]
    assert run_verify("--shard", "2/2") == 0
    write_pair(TREE, ("f", "refuted"), ("f", "proved"))
    report = foldcheck.verify_folders(TREE, Settings(baseline=BASELINE))
    assert [result.baseline for result in report.results] == ["new", "fixed"]


@pytest.mark.parametrize("header", ["func.func @f\n (", "func.func\n private // why\n @f(", 'func.func @"f" ('])
def test_a_signature_may_take_any_layout(header, no_tools):
    write_pair(TREE, ("f", "refuted"), ("f", "proved"), ("f", "refuted", "// foldcheck: skip"))
    for file in (TREE / "before.mlir", TREE / "after.mlir"):
        file.write_text(file.read_text().replace("func.func @f(", header))
    assert (run_verify("--update-baseline"), run_verify("--shard", "2/3"), len(read_records())) == (0, 0, 1)


def test_a_partial_update_keeps_the_other_records(baselined_tree):
    other = write_pair(Path("other"), ("worse", "refuted"))
    assert main(["verify", str(other), "--baseline", str(BASELINE), "--update-baseline"]) == 0
    assert run_verify("--update-baseline", "--shard", "1/3") == 0
    assert [record["name"] for record in read_records()] == ["worse", "bad", "odd"]


def test_shards_may_update_concurrently(no_tools):
    write_pair(TREE, *((f"f{n}", "refuted") for n in range(6)))
    shards = [Settings(baseline=BASELINE, update_baseline=True, shard=(n, 6), jobs=0) for n in range(1, 7)]
    with ThreadPoolExecutor(6) as pool:
        assert {
            report.exit_code for report in pool.map(lambda shard: foldcheck.verify_folders(TREE, shard), shards)
        } == {0}
    assert len(read_records()) == 6


def test_obsolete_records_are_counted_and_dropped(baselined_tree):
    write_pair(TREE, *FUNCTIONS[:2])
    BASELINE.write_text(VERSION_1 + '{"file": "deleted.mlir", "name": "f", "occurrence": 1, "verdict": "error"}')
    report = foldcheck.verify_folders(TREE, Settings(baseline=BASELINE))
    assert (report.exit_code, report.obsolete) == (0, 2)
    assert run_verify("--update-baseline") == 0
    assert [record["name"] for record in read_records()] == ["bad"]


def test_an_unreadable_chunk_can_be_recorded(baselined_tree):
    (TREE / "before.mlir").write_text((TREE / "before.mlir").read_text().replace("@good(", "@good(("))
    assert (run_verify(), run_verify("--update-baseline"), run_verify()) == (2, 0, 0)


@pytest.mark.parametrize("arguments", [["missing"], ["--tool", "missing"], ["--load", "missing.fold"]])
def test_a_fatal_error_is_never_waived(arguments, baselined_tree):
    assert run_verify("--update-baseline", "--fail-on", "refuted", *arguments) == 2
    assert [record["name"] for record in read_records()] == ["bad", "odd"]


def test_an_interrupt_leaves_the_baseline_unchanged(baselined_tree):
    def raise_interrupt(done, total):
        raise KeyboardInterrupt

    write_pair(TREE, ("bad", "proved"), ("odd", "proved"))
    with pytest.raises(foldcheck.Interrupted):
        foldcheck.verify_folders(TREE, Settings(baseline=BASELINE, update_baseline=True), raise_interrupt)
    assert BASELINE.read_text() == VERSION_1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("my notes\n", "known.txt:1: error\n  this is not a baseline"),
        ("# foldcheck baseline, version 3\n", "needs a newer foldcheck"),
        (VERSION_1 + "<<<<<<< HEAD\n", "known.txt:4: error"),
        (VERSION_1.replace('"refuted"', '"wrong"'), "known.txt:2: error"),
    ],
)
def test_an_invalid_baseline_is_not_overwritten(text, message, baselined_tree, capsys):
    BASELINE.write_text(text)
    assert run_verify("--update-baseline") == 2
    assert message in capsys.readouterr().out
    assert BASELINE.read_text() == text


def test_invalid_usage(no_tools, capsys):
    write_pair(TREE, *FUNCTIONS)
    assert run_verify() == 2
    assert "add --update-baseline" in capsys.readouterr().out
    assert main(["verify", str(TREE), "--update-baseline"]) == 2
    assert main(["verify", str(TREE), "--fail-on", "refutd"]) == 2


@pytest.fixture
def miscompiling_tool(wrapped_tool):
    return str(wrapped_tool("text = text.replace('arith.andi', 'arith.addi')"))


def test_each_run_line_has_separate_records(miscompiling_tool):
    lines = [
        "// RUN: mlir-opt %s --canonicalize\n",
        "// RUN: %{opt} %s --canonicalize --cse\n",
        "// RUN: other %s\n",
    ]
    Path("foldcheck.toml").write_text('baseline = "known.txt"\n[substitutions]\n"%{opt}" = "mlir-opt"\n')
    command = ["opt", "--run-lines", "test.mlir", "--tool", miscompiling_tool]
    Path("test.mlir").write_text("".join(lines) + build_function("f"))
    assert main([*command, "--update-baseline"]) == 0
    assert [record.get("flags") for record in read_records()] == [
        None,
        ["--canonicalize", "--cse"],
        ["--canonicalize"],
    ]
    Path("test.mlir").write_text("\n" + lines[1] + lines[0] + lines[2] + build_function("f"))
    assert main(command) == 0
    Path("test.mlir").write_text(lines[0] + build_function("f"))
    assert main([*command, "--update-baseline"]) == 0
    assert [record["flags"] for record in read_records()] == [["--canonicalize"]]


def test_fail_on(baselined_tree):
    assert [
        main(["verify", str(TREE), "--fail-on", names]) for names in ("refuted", "unknown,unsupported", "error")
    ] == [
        1,
        3,
        0,
    ]
    write_pair(TREE, ("good", "unsupported"), ("bad", "refuted"), ("odd", "proved"))
    assert (run_verify(), run_verify("--fail-on", "refuted")) == (1, 0)
    write_pair(TREE, ("bad", "proved"))
    Path("foldcheck.toml").write_text('fail-on = ["refuted"]')
    assert (run_verify(), run_verify("--fail-on", "unknown")) == (1, 0)


@pytest.mark.parametrize(
    ("outcome", "directive", "exit_code"),
    [
        ("refuted", "skip", 0),
        ("refuted", "expect refuted", 0),
        ("unsupported", "expect unsupported until demo.op has semantics", 0),
        ("proved", "expect refuted", 1),
        ("unsupported", "expect refuted", 1),
        ("proved", "expect nothing", 2),
    ],
)
def test_comment_directives(outcome, directive, exit_code, no_tools):
    write_pair(TREE, ("f", outcome, f"// foldcheck: {directive}"), ("g", "proved"))
    report = foldcheck.verify_folders(TREE)
    assert (report.exit_code, report.marked) == (exit_code, directive == "skip")


def test_a_directive_applies_to_one_function(no_tools):
    before = build_function("f") + build_function("g", above="// foldcheck: skip") + build_function("h")
    before = before.replace("@h(%x: i8) -> i8 {", "@h(%x: i8) -> i8 { // foldcheck: expect refuted")
    report = foldcheck.verify_text(before, "".join(build_function(name, "refuted") for name in "fgh"))
    assert [(result.name, result.exit_code) for result in report.results] == [("f", 1), ("h", 0)]


def test_one_run_line_satisfies_an_expectation(miscompiling_tool, mlir_opt, capsys):
    lines = "// RUN: mlir-opt %s --cse\n// RUN: mlir-opt %s --canonicalize\n"
    Path("test.mlir").write_text(lines + build_function("f", above="// foldcheck: expect refuted"))
    command = ["opt", "--run-lines", "test.mlir", "--tool"]
    assert [main([*command, miscompiling_tool, "--shard", shard]) for shard in ("1/2", "2/2")] == [0, 0]
    assert main([*command, mlir_opt]) == 1
    assert "unchanged @f, but should be refuted" in capsys.readouterr().out
