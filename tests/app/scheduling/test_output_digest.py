"""A baseline record pins the refuted output."""

from pathlib import Path

import pytest
from rewrite_files import build_function

import foldcheck
from foldcheck import Settings
from foldcheck.checks.function_check import ParsedModule
from foldcheck.scheduling.output_digest import compute_output_digest
from foldcheck.syntax.source import Chunk

BASELINE = Settings(baseline="baseline.txt")
UPDATE = BASELINE._replace(update_baseline=True)
MODULE = """
"demo.global"() {sym_name = "table", value = 1 : i8} : () -> ()
func.func @unrelated(%x: i8) -> i8 {
  %y = arith.xori %x, %x : i8
  return %y : i8
}
func.func private @callee(%x: i8) -> i8 {
  %y = "demo.load"() {global = @table, id = distinct[3]<unit>, origin = loc("a.mlir":1:2)} : () -> i8
  "demo.branch"()[^exit] : () -> ()
^exit:
  return %y : i8
}
func.func @f(%x: i8, %z: i8) -> i8 {
  %y = func.call @callee(%x) : (i8) -> i8
  %sum = arith.addi %y, %z : i8
  return %sum : i8
}
"""


@pytest.fixture(autouse=True)
def _change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compute_digest(text):
    return compute_output_digest(ParsedModule.parse("", Chunk(text)).functions["f",])


def get_outcome(report):
    return [result.baseline for result in report.results], report.exit_code


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [
        ("%sum", "%renamed", True),
        ("^exit", "^bb7", True),
        ("%z : i8\n", '%z : i8 loc("b.mlir":9:9)\n\n// comment\n', True),
        ('"a.mlir":1:2', '"b.mlir":3:4', True),
        ("distinct[3]", "distinct[0]", True),
        ("arith.xori", "arith.subi", True),
        (
            "arith.addi %y, %z :",
            '"arith.addi"(%y, %z) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) ->',
            True,
        ),
        ("arith.addi", "arith.subi", False),
        ("%y, %z :", "%y, %x :", False),
        ("%y, %z :", "%y, %z overflow<nsw> :", False),
        ("demo.load", "demo.other", False),
        ("value = 1", "value = 2", False),
    ],
)
def test_the_digest_ignores_only_cosmetic_changes(old, new, is_equal):
    assert old in MODULE
    assert (compute_digest(MODULE.replace(old, new)) == compute_digest(MODULE)) is is_equal


def test_a_different_refuted_output_is_changed_under_verify():
    before, after = build_function("f"), build_function("f", "refuted")
    assert get_outcome(foldcheck.verify_text(before, after, UPDATE)) == (["recorded"], 0)
    assert get_outcome(foldcheck.verify_text(before, after.replace("%y", "%z"), BASELINE)) == (["recorded"], 0)
    report = foldcheck.verify_text(before, after.replace("addi", "subi"), BASELINE)
    assert get_outcome(report) == (["changed"], 1)
    assert "refuted (value), with a different output" in report.results[0].notes[-1]


RESOURCE_USER = """func.func @f(%x: i8) -> (i8, tensor<1xi8>) {
  %c = arith.constant dense_resource<k> : tensor<1xi8>
  %r = arith.OP %x, %x : i8
  return %r, %c : i8, tensor<1xi8>
}
{-# dialect_resources: { builtin: { k: "0x0100000001" } } #-}"""


def test_a_different_refuted_output_with_a_resource_is_changed():
    before, recorded, after = (RESOURCE_USER.replace("OP", op) for op in ("addi", "muli", "subi"))
    assert get_outcome(foldcheck.verify_text(before, recorded, UPDATE)) == (["recorded"], 0)
    assert get_outcome(foldcheck.verify_text(before, after, BASELINE)) == (["changed"], 1)


def test_the_digest_covers_an_unparsed_body():
    text = "func.func @f(%x: i8) {{\n{} = demo.{} %x : i8\nreturn\n}}"
    assert compute_digest(text.format("%y", "a")) == compute_digest(text.format("%z", "a"))
    assert compute_digest(text.format("%y", "a")) != compute_digest(text.format("%y", "b"))


def test_the_digest_covers_the_blobs_of_dialect_attributes():
    text = MODULE.replace("value = 1 : i8", "value = #demo.data<k>")
    section = '{-# dialect_resources: { demo: { k: "0x01000000BYTE" } } #-}'
    assert len({compute_digest(text + section.replace("BYTE", byte)) for byte in ("01", "02")}) == 2


@pytest.mark.parametrize("replacements", [("arith.addi", "arith.subi"), ("arith.addf", "arith.subf")])
def test_a_different_refuted_output_is_changed_under_opt(replacements, wrapped_tool, mlir_opt):
    Path("test.mlir").write_text(build_function("f"))
    outcomes = []
    for replacement, settings in zip([replacements[0], *replacements], [UPDATE, BASELINE, BASELINE], strict=True):
        tool = wrapped_tool(
            f"sys.argv.remove('--canonicalize'); sys.argv[0] = {mlir_opt!r}; "
            "output = subprocess.check_output(sys.argv, input=text, text=True); "
            f"print(output.replace('arith.andi', {replacement!r})); sys.exit()"
        )
        outcomes.append(get_outcome(foldcheck.opt("test.mlir", settings=settings._replace(tool=tool))))
    assert outcomes == [(["recorded"], 0), (["recorded"], 0), (["changed"], 1)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("%x", "%renamed", (["recorded"], 0)),
        ("=>", "// comment\n  =>", (["recorded"], 0)),
        ("unused(n) = n", "unused(n) = n + 1", (["recorded"], 0)),
        ("addi", "subi", (["changed"], 1)),
        ("always(n) = n > 0", "always(n) = n > 1", (["changed"], 1)),
    ],
)
def test_a_refuted_rule_is_pinned_by_its_text(old, new, expected):
    text = """def unused(n) = n
def always(n) = n > 0
rule wrong { %y = arith.addi %x, %x : i8 } => { %y = %x }
where always(2)
"""
    Path("rules.fold").write_text(text)
    assert foldcheck.prove("rules.fold", UPDATE).counts == {"refuted": 1}
    Path("rules.fold").write_text(text.replace(old, new))
    assert get_outcome(foldcheck.prove("rules.fold", BASELINE)) == expected
