"""Tests of `infer` and the encoding propagation table."""

import re

import pytest
from paths import ROOT

import foldcheck
from foldcheck.checks.rules.frontend.rule_files import PROPAGATION_DIRECTORY
from foldcheck.cli import main

LONG_TIMEOUT = foldcheck.Settings(timeout=120)
DOCS_PATH = ROOT / "docs" / "propagation.md"

PAD = "%y = tensor.pad %x low[%low...] high[%high...] { tensor.yield %v }"
TWO_VALUES = """%p = tensor.pad %x low[%l1...] high[%h1...] { tensor.yield %first }
                %y = tensor.pad %p low[0...] high[%h2...] { tensor.yield %second }"""


def format_rule(source_pattern, result_pattern, clauses=""):
    return f"rule r {{\n{source_pattern}\n}} => {{\n{result_pattern}\n}}\n{clauses}\n"


@pytest.fixture(scope="module")
def propagation():
    return foldcheck.infer(PROPAGATION_DIRECTORY, LONG_TIMEOUT)


@pytest.mark.parametrize(
    ("text", "verdict", "condition"),
    [
        (format_rule(PAD, PAD), "proved", "true"),
        (format_rule("%y = tensor.dim %x, 0", "%y = %x.dim[0] + 1"), "proved", "false"),
        (format_rule("%y = tensor.dim %x, 0", "%y = 4"), "proved", "x.dim[0] == 4"),
        (format_rule(PAD + " : $T to $T", "%y = %x"), "proved", "all(high == 0) and all(low == 0)"),
        (format_rule("%y = tensor.dim %x, $k", "%y = 4"), "proved", "x.dim[k] == 4"),
        (format_rule("%y = tensor.dim %x, 0\n%z = tensor.dim %w, 0", "%z = %y"), "proved", "x.dim[0] == w.dim[0]"),
        (format_rule("%y = linalg.fill ins(%v) outs(%x)", "%y = %x"), "bounded", "any(x.dim == 0)"),
        (
            format_rule(
                "%a = tensor.insert %v into %x[%i...]\n%y = tensor.extract %a[%j...]",
                "%y = tensor.extract %x[%j...]",
            ),
            "bounded",
            "any(i != j)",
        ),
        (
            format_rule(TWO_VALUES, "%y = tensor.pad %x low[%l1...] high[%h1 + %h2...] { tensor.yield %first }"),
            "bounded",
            "any(y.dim == 0) or all(h2 == 0 or first == second)",
        ),
    ],
)
def test_condition_is_exact_and_its_guard_makes_the_rule_correct(tmp_path, text, verdict, condition):
    (tmp_path / "r.fold").write_text(text)
    (result,) = foldcheck.infer(tmp_path, LONG_TIMEOUT).results
    assert (result.verdict, sorted(re.split(" and | or ", result.condition))) == (
        verdict,
        sorted(re.split(" and | or ", condition)),
    )
    (tmp_path / "r.fold").write_text(f"{text}where {result.guard}\n")
    (guarded,) = foldcheck.prove(tmp_path, LONG_TIMEOUT).results
    assert guarded.verdict == ("vacuous" if condition == "false" else "proved"), guarded.message


@pytest.mark.parametrize(
    "text", [format_rule("%y = tensor.dim %x, %k", "%y = %x.dim[0]"), format_rule("%y = tensor.rank %x", "%y = 1")]
)
def test_condition_valid_at_only_one_rank_is_not_reported(tmp_path, text):
    (tmp_path / "r.fold").write_text(text)
    (result,) = foldcheck.infer(tmp_path, LONG_TIMEOUT).results
    assert (result.verdict, result.condition, result.guard) == ("unknown", None, None)
    assert "for %x of rank 1 it is `true`" in result.message


def test_condition_that_needs_operands_without_poison_is_not_reported(tmp_path):
    source_pattern = "%f = arith.constant false\n%y = arith.select %c, %x, %f : i1"
    (tmp_path / "r.fold").write_text(format_rule(source_pattern, "%y = arith.andi %c, %x : i1"))
    (result,) = foldcheck.infer(tmp_path, LONG_TIMEOUT).results
    assert (result.verdict, result.condition) == ("unknown", None)
    assert "poison" in result.message


def test_guard_requires_a_constant_size_for_negated_is_pow2(tmp_path):
    text = format_rule("%y = tensor.dim %x, 0", "%y = if is_pow2(%x.dim[0]) then 0 else %x.dim[0]")
    (tmp_path / "r.fold").write_text(text)
    (result,) = foldcheck.infer(tmp_path, LONG_TIMEOUT).results
    assert "(const(%x.dim[0]) and not is_pow2(%x.dim[0]))" in result.guard


def test_condition_depending_on_an_undecided_claim_is_not_reported(tmp_path):
    encoding = "#sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 8}>"
    source_pattern = f"%y = tensor.concat dim(0) %a, %a : (tensor<?xi32, {encoding}>, _) -> tensor<?xi32>"
    result_pattern = f"%z = tensor.concat dim(0) %a, %a : (_, _) -> tensor<?xi32, {encoding}>\n%y = tensor.cast %z"
    (tmp_path / "r.fold").write_text(format_rule(source_pattern, result_pattern))
    (result,) = foldcheck.infer(tmp_path, LONG_TIMEOUT).results
    assert (result.verdict, result.condition) == ("unknown", None)


def test_propagation_conditions(propagation):
    conditions = {result.name: result.condition for result in propagation.results}
    assert propagation.exit_code == 0
    assert sum(condition not in ("true", "false") for condition in conditions.values()) >= 25
    assert conditions["pad/blocks_of_4"] == "(low + high) % 4 == 0"
    assert conditions["extract_slice/blocks_of_4"] == "size % 4 == 0"
    assert conditions["insert_slice/two_of_four"] == "offset % 4 == 0"
    assert conditions["concat/two_of_four"] == "true"
    assert conditions["concat/unknown"] == conditions["collapse/csr"] == "false"


def test_each_inferred_guard_makes_its_question_a_proved_rule(propagation, tmp_path):
    text = (PROPAGATION_DIRECTORY / "questions.fold").read_text()
    samples = dict(re.findall(r"sample (\w+) =\s+(.*? on \w+)\n", text, re.DOTALL))
    questions = dict(re.findall(r"question (\w+) (.*?)(?=\nquestion|\Z)", text, re.DOTALL))
    for result in propagation.results:
        question, _, sample = result.name.partition("/")
        if sample and result.guard not in ("true", "false"):
            guarded = f"sample s = {samples[sample]}\nrule r {questions[question]}\nwhere {result.guard}\n"
            (tmp_path / f"{question}-{sample}.fold").write_text(guarded)
    report = foldcheck.prove(tmp_path, LONG_TIMEOUT)
    assert len(report.results) >= 20
    assert [(result.file, result.message) for result in report.results if result.verdict != "proved"] == []


def test_docs_have_the_current_table(propagation):
    def tokenize_lines(text):
        return [sorted(re.findall(r"\w+|[<>=!?%]+", line)) for line in text.strip().splitlines()]

    # The order of a formula's parts may vary with the solver's version.
    assert tokenize_lines(DOCS_PATH.read_text().partition("<!-- table -->")[2]) == tokenize_lines(
        foldcheck.to_table(propagation)
    )


def test_table_for_a_user_defined_encoding(tmp_path, capsys):
    (tmp_path / "own.fold").write_text(
        "encoding #demo.capped<most = $size> {\n  legal $size > 0\n  claim all n in dim: n <= $size\n}\n"
    )
    assert main(["infer", "--load", str(tmp_path / "own.fold"), "--format", "table", "--timeout", "120"]) == 0
    rows = dict(re.findall(r"\| (\w+) \| `(.*?)` \|", capsys.readouterr().out))
    assert list(rows) == ["collapse", "expand", "concat", "pad", "extract_slice", "insert_slice"]
    assert rows["extract_slice"] == rows["insert_slice"] == "true"
    assert sorted(re.findall(r"\w+", rows["pad"])) == sorted(["low", "high", "x", "dim", "1", "size"])
