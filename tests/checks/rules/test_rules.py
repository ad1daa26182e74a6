"""Tests of the rule language and `prove`, on rules defined here."""

import json
import re

import pytest
from paths import ROOT

import foldcheck
from foldcheck.cli import main

LONG_TIMEOUT = foldcheck.Settings(timeout=120)

MERGE_PADS = """
rule merge_pads for FoldConsecutiveConstantPadding {
  %p = tensor.pad %x low[%l1...] high[%h1...] { tensor.yield %v }
  %y = tensor.pad %p low[%l2...] high[%h2...] { tensor.yield %v }
} => {
  %y = tensor.pad %x low[%l1 + %l2...] high[%h1 + %h2...] { tensor.yield %v }
}
"""
PAD = "%y = tensor.pad %x low[%l...] high[%h...] { tensor.yield %v }"
SLICE = "%y = tensor.extract_slice %x[%o...] [%s...] [%t...]"
TWO_SLICES = """%a = tensor.extract_slice %x[%o1...] [%s1...] [%t1...]
                %y = tensor.extract_slice %a[%o2...] [%s2...] [%t2...]"""
IN_BOUNDS = "where all(in_bounds(%x.shape, $offsets, %s2, %t1 * %t2) and not $offsets < 0)"
BLOCKS = "#sparse_tensor.encoding<{map = (i) -> (i floordiv 4 : compressed, i mod 4 : dense)}>"
PACK = "linalg.pack {} inner_dims_pos = [0] inner_tiles = [%tile] into %dest"
TILED = "encoding #demo.tiled<size = $n> {\n  legal $n > 0\n  claim dim[0] % $n == 0\n}\n"
RETILING = "%y = tensor.cast %x : tensor<?xf32, #demo.tiled<size = $a>> to tensor<?xf32, #demo.tiled<size = $b>>"


def format_rule(source_pattern, result_pattern, clauses=""):
    return f"rule r {{\n{source_pattern}\n}} => {{\n{result_pattern}\n}}\n{clauses}\n"


@pytest.fixture
def prove(tmp_path):
    def run(text, settings=LONG_TIMEOUT):
        (tmp_path / "rules.fold").write_text(text)
        return foldcheck.prove(tmp_path / "rules.fold", settings).results

    return run


CORRECT_RULES = {
    "merged pads": MERGE_PADS,
    "merged slices": format_rule(
        TWO_SLICES,
        "%y = tensor.extract_slice %x[$offsets...] [%s2...] [%t1 * %t2...]",
        f"let $offsets = %o1 + %o2 * %t1\n{IN_BOUNDS}",
    ),
    "a run-time fact": format_rule(PAD + " : $T to $T", "%y = %x", "given all(%l + %h == 0)"),
    "a dynamic slice of everything": format_rule(
        "%y = tensor.extract_slice %x[0...] [%x.dim...] [1...] : $T to $T", "%y = %x"
    ),
    "a leading dim": format_rule(
        "%y = tensor.pad %x low[0, %l...] high[0, %h...] { $body }\n%d = tensor.dim %y, 0", "%d = %x.dim[0]"
    ),
    "a body of its own": format_rule(
        "%g = tensor.generate %s... {\n^bb0(%i...):\n%e = $f[%i...]\ntensor.yield %e\n}\n"
        "%y = tensor.extract %g[%j...]",
        "%y = $f[%j...]",
    ),
    "fixed types": format_rule(
        "%e = tensor.empty(%n) : tensor<?x4xf32>\n%y = tensor.dim %e, 1", "%y = arith.constant 4 : index"
    ),
    "integers of one width": format_rule(
        "%a = arith.addi %x, %c : i8\n%y = arith.addi %a, %d : i8",
        "%s = arith.constant (%c + %d)\n%y = arith.addi %x, %s",
        "where const(%c) and const(%d)",
    ),
    "an affine op": format_rule("%y = affine.min affine_map<()[s0] -> (s0, s0 + 1)>()[%n]", "%y = %n"),
    "a claim that follows": format_rule(
        f"%y = tensor.pad %x low[%l] high[%h] {{ tensor.yield %v }} : tensor<?xi32, {BLOCKS}> to tensor<?xi32>",
        f"%z = tensor.pad %x low[%l] high[%h] {{ tensor.yield %v }} : _ to tensor<?xi32, {BLOCKS}>\n"
        "%y = tensor.cast %z",
        "where (%l + %h) % 4 == 0",
    ),
    "a dropped unit dim": format_rule(
        "%y = tensor.extract_slice %x[0, 0] [1, %x.dim[1]] [1, 1] : tensor<1x?xf32> to tensor<?xf32>",
        "%y = tensor.collapse_shape %x [[0, 1]]",
    ),
    "exact arithmetic that fits": format_rule("%y = %a + %b", "%y = arith.addi %a, %b : index"),
    "a negative zero": format_rule(
        "%z = arith.constant 0.0 : f64\n%y = arith.negf %z", "%y = arith.constant -0.0 : f64"
    ),
    "a fastmath flag": format_rule(
        "%z = arith.constant 0.0 : f32\n%y = arith.addf %x, %z fastmath<nsz>", "%y = %x"
    ),
    "encodings that their metavariables make equal": TILED + format_rule(RETILING, "%y = %x", "where $a == $b"),
}


@pytest.mark.parametrize("name", CORRECT_RULES)
def test_correct_rule_is_proved(prove, name):
    (result,) = prove(CORRECT_RULES[name])
    assert result.verdict == "proved", result.message


INCORRECT_RULES = {
    "unscaled offsets": (
        format_rule(
            TWO_SLICES,
            "%y = tensor.extract_slice %x[$offsets...] [%s2...] [%t1 * %t2...]",
            f"let $offsets = %o1 + %o2\n{IN_BOUNDS}",
        ),
        {"value", "undefined"},
    ),
    "swapped padding": (MERGE_PADS.replace("%l1 + %l2...] high[%h1", "%l1 + %h2...] high[%h1"), None),
    "another padding value": (MERGE_PADS.replace("%v }\n  %y", "%w }\n  %y"), {"value"}),
    "equal dynamic types": (format_rule(PAD + " : $T to $T", "%y = %x"), {"shape"}),
    "a guard is no run-time fact": (
        format_rule(PAD + " : $T to $T", "%y = %x", "where all(not %l + %h != 0)"),
        {"shape"},
    ),
    "only from rank 3": (
        format_rule(PAD + " : $T to $T", "%y = %x", "where any(%l == 1) and any(%l == 2) and any(%l == 3)"),
        {"shape"},
    ),
    "only at rank 5": (format_rule(PAD + " : $T to $T", "%y = %x", "where %x.rank == 5"), {"shape"}),
    "only with a static dim": (
        format_rule(
            "%y = tensor.cast %x : tensor<$n x $rest... x _> to _",
            "%c = tensor.cast %x : _ to tensor<7 x $rest... x _>\n%y = tensor.cast %c",
        ),
        {"invalid-ir", "undefined"},
    ),
    "an encoding on another value": (
        format_rule(
            PAD,
            PAD.replace("%y", "%z") + " : _ to tensor<%y.shape... x _, %x.encoding>\n%y = tensor.cast %z",
            "where %y.encoding == none and legal(%z)",
        ),
        {"encoding-false"},
    ),
    "a lost encoding": (
        format_rule(SLICE, SLICE.replace("%y", "%z") + "\n%y = tensor.cast %z"),
        {"encoding-lost"},
    ),
    "an encoding verifier": (
        format_rule(
            "%y = tensor.empty(%s...)",
            "%e = tensor.empty($s...) : tensor<static($s)... x _, %y.encoding>\n%y = tensor.cast %e",
            "let $s = fold_natural(%s)",
        ),
        {"invalid-ir"},
    ),
    "a claim that does not follow": (
        CORRECT_RULES["a claim that follows"].replace("% 4 == 0", "% 2 == 0"),
        {"encoding-false"},
    ),
    "nofold": (MERGE_PADS.replace("%p low", "%p nofold low"), {"attribute"}),
    "one use past a nofold pad": (
        format_rule(
            "%p = tensor.pad %x nofold low[0...] high[0...] { tensor.yield %v } : $T to $T\n"
            "%y = tensor.concat dim(0) %p, %p",
            "%y = tensor.concat dim(0) %p, %x",
        ),
        {"attribute"},
    ),
    "a constant tile": (
        format_rule(
            "%c = tensor.cast %x : tensor<$n x f32> to tensor<?xf32>\n%y = " + PACK.format("%c"),
            "%y = " + PACK.format("%x"),
            "where static(%tile) == ? and %dest.shape[0] == ?",
        ),
        {"invalid-ir"},
    ),
    "another number of elements": (
        format_rule(
            "%t = tensor.from_elements $c\n%y = tensor.collapse_shape %t $g", "%y = tensor.from_elements $c"
        ),
        {"invalid-ir"},
    ),
    "only for floats": (format_rule("%z = arith.constant 0\n%y = arith.addf %x, %z", "%y = %x"), {"value"}),
    "an op that takes fewer element types": (
        format_rule("%y = arith.select %c, %x, %x", "%y = arith.andi %x, %x"),
        {"invalid-ir"},
    ),
    "a size that is static only sometimes": (
        format_rule(
            "%p = tensor.pad %q low[$n] high[0] { tensor.yield %v }\n"
            "%c = tensor.cast %x : _ to tensor<(if $n > 3 then $n else ?) x f32>\n%y = tensor.dim %c, 0",
            "%y = $n",
        ),
        {"value"},
    ),
    "wrap-around": (format_rule("%t = arith.muli %a, 2 : index\n%y = arith.divsi %t, 2", "%y = %a"), {"value"}),
    "the bits of a dynamic size in a float": (
        format_rule("%z = arith.constant -0.0 : f64\n%y = arith.mulf %x, %z", "%y = %x"),
        {"value"},
    ),
    "INT_MIN": (
        format_rule("%y = arith.muli %x, %c : i64", "%y = %x", "where %c == -9223372036854775808"),
        {"value"},
    ),
    "a negative part of a size": (
        format_rule(
            "%y = tensor.extract_slice %x[$o] [2] [$t] : tensor<($t + 100) x f32> to _",
            "%y = tensor.extract_slice %x[$o] [2] [max($t, 0)]",
        ),
        {"value"},
    ),
    "below the rank that the guard names": (
        format_rule(PAD + " : $T to $T", "%y = %x", "where %x.rank < 3 or all(%l + %h == 0) and %x.shape[2] == 1"),
        {"shape"},
    ),
    "encodings that differ in a zero": (
        format_rule("%y = tensor.cast %x : tensor<?xf32, #demo.q<1.05>> to tensor<?xf32, #demo.q<1.5>>", "%y = %x"),
        {"invalid-ir"},
    ),
    "only for the smallest constant": (
        format_rule(
            "%c = arith.constant $c : i64\n%m = arith.constant -9223372036854775807 : i64\n%y = arith.maxsi %c, %m",
            "%y = %c",
        ),
        {"value"},
    ),
    "only for a constant of more than 64 bits": (
        format_rule(
            "%c = arith.constant $c : i128\n%t = arith.trunci %c : i128 to i64\n%y = arith.extsi %t : i64 to i128",
            "%y = %c",
        ),
        {"value"},
    ),
    "only for one width": (
        format_rule("%c = arith.constant 256\n%y = arith.muli %x, %c", "%y = arith.constant 0"),
        {"value"},
    ),
}


@pytest.mark.parametrize("name", INCORRECT_RULES)
def test_incorrect_rule_is_refuted_with_a_pair_that_verify_refutes(prove, name):
    text, kinds = INCORRECT_RULES[name]
    (result,) = prove(text)
    assert result.verdict == "refuted", result.message
    assert kinds is None or result.kind in kinds
    (replayed,) = foldcheck.verify_text(result.before, result.after, LONG_TIMEOUT).results
    assert (replayed.verdict, replayed.kind) == ("refuted", result.kind)


def test_integer_metavariable_does_not_prove_a_rule_for_all_floats(prove):
    (result,) = prove(format_rule("%c = arith.constant $c : f32\n%y = math.roundeven %c", "%y = %c"))
    assert (result.verdict, "only integers" in result.message) == ("unsupported", True)


def test_counterexample_satisfies_the_given_clause(prove):
    (result,) = prove(format_rule(PAD + " : $T to $T", "%y = %x", "given all(%l + %h == 7)"))
    before, after = map(int, re.findall(r"shape (\d+) before, and (\d+) after", result.message)[0])
    assert before - after == 7


def test_encodings_with_different_metavariables_may_be_equal(prove):
    (result,) = prove(
        TILED + format_rule(RETILING + "\n%d = tensor.dim %y, 0", "%d = 1", "where %x.encoding == %y.encoding")
    )
    assert result.verdict == "refuted"


def test_copied_encoding_is_checked_at_each_rank(prove):
    declaration = "encoding #demo.low {\n  legal rank < 4\n}\n"
    source_pattern = (
        "%a = tensor.cast %p : tensor<?xf32, #demo.low> to _\n%y = tensor.empty(%s...) : tensor<$s... x f32>"
    )
    result_pattern = "%e = tensor.empty(%s...) : tensor<$s... x f32, %p.encoding>\n%y = tensor.cast %e"
    (result,) = prove(declaration + format_rule(source_pattern, result_pattern))
    assert result.kind == "invalid-ir"


def test_counterexample_has_the_minimum_failing_rank(prove):
    (result,) = prove(INCORRECT_RULES["only from rank 3"][0])
    assert len(result.counterexample.arguments[0].shape) == 3


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (format_rule("%y = tensor.rank %x", "%y = %x.rank"), "up to rank 6"),
        (format_rule("%y = arith.subi %x, %x", "%y = arith.constant 0"), "for the element types i32, i8"),
        (
            format_rule("%c = tensor.collapse_shape %x $g\n%y = tensor.cast %c : $T to $T", "%y = %c"),
            "up to rank 6",
        ),
        (format_rule("%y = arith.divsi %x, %z : tensor<$s... x i32>", "%y = arith.divsi %x, %z"), "up to rank 6"),
    ],
)
def test_bounded_verdict_reports_its_limit(prove, text, limit):
    (result,) = prove(text)
    assert result.verdict == "bounded"
    assert limit in result.message


@pytest.mark.parametrize(
    ("clauses", "reason"),
    [
        ("where any(%l > 0 and %l < 0)", "no valid source pattern meets the guard"),
        ("where %x.encoding != %x.encoding", "no valid source pattern meets the guard"),
        ("given any(%l < 0)", "the source pattern has undefined behavior"),
    ],
)
def test_rule_that_never_applies_is_vacuous(prove, clauses, reason):
    (result,) = prove(format_rule(PAD + " : $T to $T", "%y = %x", clauses))
    assert result.verdict == "vacuous"
    assert reason in result.message


def test_guard_on_floats_is_evaluated_exactly(prove):
    source_pattern = "%z = tensor.splat %c : tensor<4xf32>\n%y = tensor.cast %z : _ to tensor<?xf32>"
    never, sometimes = prove(
        format_rule("%y = arith.select %p, %a, %b : f32", "%y = %a", "where %a < %b and %b <= %a")
        + format_rule(source_pattern, "%y = %z", "where %c > 2 and %c < 3")
    )
    assert (never.verdict, sometimes.kind) == ("vacuous", "invalid-ir")
    assert 2 < float(re.search(r"arith.constant (\S+) : f32", sometimes.before)[1]) < 3


def test_non_constant_splat_is_not_proved(prove):
    (result,) = prove(format_rule("%y = tensor.splat %v", "%y = arith.constant dense<%v>"))
    assert (result.verdict, "the result pattern is valid" in result.message) == ("unknown", True)


def test_timeout_is_unknown(prove):
    (result,) = prove(CORRECT_RULES["merged slices"], foldcheck.Settings(timeout=1e-6))
    assert result.verdict == "unknown"


@pytest.mark.parametrize(
    ("text", "error_text", "cause"),
    [
        (format_rule(PAD, "%y = %z"), "%z", "%z is not bound"),
        (format_rule(PAD, PAD, "where all($sizes == 1)"), "$sizes", "$sizes is not bound"),
        (format_rule(PAD, PAD, "where %x.rank + 1"), "%x.rank", "expected a boolean, found a static size"),
        (format_rule(PAD, PAD, "where %l == 0"), "%l == 0", "this is a list"),
        (format_rule(PAD, PAD, "where %x.shap == 0"), "shap", "did you mean 'shape'"),
        (format_rule(PAD, PAD, "where sharpen(%x, %y)"), "sharpen", "did you mean 'sharpens'"),
        (format_rule(PAD, PAD, "where all(%l == ?)"), "%l == ?", "const("),
        (
            format_rule(PAD, PAD, "where folds_naturals(%x.rank)"),
            "folds_naturals",
            "in folds_naturals: any needs a list",
        ),
        (format_rule(PAD, PAD, "where and"), None, "is not defined"),
        (format_rule(PAD, PAD, "let $a = $a + 1\nwhere $a > 0"), "$a + 1", "in terms of itself"),
        (format_rule(PAD, PAD, "expect happy"), "happy", "`expect` takes one of"),
        (format_rule("%y = tensor.padd %x", "%y = %x"), "tensor.padd", "tensor.padd has no semantics"),
        (format_rule("%y = tensor.pad %x high[%h...]", "%y = %x"), "high", "expected 'low'"),
        (format_rule("%y = tensor.extract %x[%i..., %j...]", "%y = %x"), "%j", "only once"),
        (format_rule("%y = tensor.extract %x[%i + ]", "%y = %x"), None, "unexpected"),
        (format_rule("%y = tensor.cast %x : tensor<*xf32> to _", "%y = %x"), "tensor<*", "ranked tensors"),
        (format_rule(PAD, PAD.replace("%y", "%z")), None, "must define %y"),
        (format_rule(PAD, "%c = tensor.cast %x\n%y = tensor.cast %c"), "%c", "needs a type"),
        (
            format_rule("%y = tensor.collapse_shape %x $g", "%y = %x"),
            None,
            "a rank that the source pattern does not ensure",
        ),
        (
            format_rule("%y = tensor.bitcast %x", "%y = %x"),
            None,
            "an element type that the source pattern does not ensure",
        ),
        (format_rule("%y = tensor.dim %x, $k", "%y = %x.shape[$k]"), None, "may be dynamic"),
        (
            format_rule("%y = arith.select %c, %v, %v", "%y = if %v == 0 then 0 else %v"),
            None,
            "expected integer operands",
        ),
        (
            format_rule("%y = arith.addi %a, %b", "%z = arith.subi %a, %b\n%y = %z", "given %z == 0"),
            "%z ==",
            "source pattern",
        ),
        (
            format_rule(PAD, PAD.replace("[%l...]", "[0, 0...]")),
            "0, 0",
            "a rank that the source pattern does not ensure",
        ),
        (
            format_rule("%y = tensor.dim %x, 0", "%y = %x.dim[0] + 0 * %x.dim[1]"),
            "1]",
            "names a dim that the source pattern",
        ),
        (
            format_rule(
                "%y = tensor.extract %x[%i] : tensor<$n x f32>", "%y = tensor.extract %x[%i] : tensor<4xf32>"
            ),
            "tensor.extract %x[%i] : tensor<4",
            "%x need not have the type",
        ),
        ("rule r {\n  %y = tensor.cast %x\n=> {\n}\n", None, "unexpected"),
    ],
)
def test_malformed_rule_is_an_error_at_its_location_and_the_others_run(prove, text, error_text, cause):
    first, error, last = prove(MERGE_PADS + text + MERGE_PADS.replace("merge_pads", "again"))
    assert (first.verdict, error.verdict, last.verdict) == ("proved", "error", "proved")
    assert cause in error.message
    assert error.name == "r"
    line = (MERGE_PADS + text).split("\n")[error.line - 1]
    assert error_text is None or line[error.column - 1 :].startswith(error_text)


def test_declarations_of_a_rule_file_apply_to_its_rules(prove):
    declaration = "encoding #demo.tiled<size = $n> {\n  legal rank == 1 and $n > 0\n  claim dim[0] % $n == 0\n}\n"
    source_pattern = "%y = tensor.concat dim(0) %a, %b : (tensor<?xf32, #demo.tiled<size = 6>>, tensor<?xf32, #demo.tiled<size = 4>>) -> tensor<?xf32>"  # noqa: E501
    result_pattern = (
        "%z = tensor.concat dim(0) %a, %b : (_, _) -> tensor<?xf32, #demo.tiled<size = N>>\n%y = tensor.cast %z"
    )
    correct_rule, incorrect_rule = prove(
        declaration + "".join(format_rule(source_pattern, result_pattern.replace("N", n)) for n in "24")
    )
    assert correct_rule.verdict == "proved"
    assert (incorrect_rule.kind, "--load" in incorrect_rule.notes[-1]) == ("encoding-false", True)


@pytest.mark.parametrize(
    ("option", "attributes", "verdict"),
    [("keep_attr", " {$all}", "proved"), ("keep_attr", "", "refuted"), ("drop_attr", " {$all}", "refuted")],
)
def test_attribute_metavariable_follows_the_contracts(prove, option, attributes, verdict):
    source_pattern = "%c = tensor.cast %x\n%y = tensor.extract %c[%i...] {$all}"
    text = format_rule(source_pattern, f"%y = tensor.extract %x[%i...]{attributes}", "where sharpens(%x, %c)")
    assert prove(text, LONG_TIMEOUT._replace(**{option: ["demo.tag"]}))[0].verdict == verdict


def test_allowed_encoding_loss_is_proved(prove):
    (result,) = prove(INCORRECT_RULES["a lost encoding"][0], LONG_TIMEOUT._replace(allow_encoding_loss=True))
    assert result.verdict == "proved"


@pytest.mark.parametrize(
    ("name", "expected", "code"),
    [
        ("correct", "", 0),
        ("incorrect", "", 1),
        ("incorrect", "refuted", 0),
        ("correct", "refuted", 1),
        ("incorrect", "proved", 1),
    ],
)
def test_exit_code_follows_the_expected_verdict(tmp_path, capsys, name, expected, code):
    text = MERGE_PADS if name == "correct" else INCORRECT_RULES["another padding value"][0]
    (tmp_path / "r.fold").write_text(text + (f"expect {expected}" if expected else ""))
    assert main(["prove", str(tmp_path), "--format", "json", "--timeout", "120"]) == code
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert (result["name"], result["pattern"], result["line"]) == (
        "merge_pads",
        "FoldConsecutiveConstantPadding",
        2,
    )


def test_text_report_prints_the_pair(tmp_path, capsys):
    (tmp_path / "r.fold").write_text(INCORRECT_RULES["another padding value"][0])
    main(["prove", str(tmp_path / "r.fold"), "--timeout", "120"])
    _, before, after = re.split(r"  // before\n|  // after\n", capsys.readouterr().out.rpartition("\n\n")[0])
    assert foldcheck.verify_text(before, after).exit_code == 1


def test_file_with_bom_and_crlf_has_the_same_result(tmp_path):
    (tmp_path / "r.fold").write_text("// größer\n" + MERGE_PADS.replace("  ", "\t"), "utf-8-sig", newline="\r\n")
    (result,) = foldcheck.prove(tmp_path / "r.fold", LONG_TIMEOUT).results
    assert (result.verdict, result.line) == ("proved", 3)


@pytest.mark.parametrize(("name", "cause"), [("missing.fold", "cannot read"), ("", "no .fold file")])
def test_nothing_to_prove_is_an_error(tmp_path, name, cause):
    report = foldcheck.prove(tmp_path / name)
    assert report.exit_code == 2
    assert cause in report.results[0].message


def test_conformance_distinguishes_a_faithful_rule_from_others(tmp_path, mlir_opt):
    head = "rule {} for {} {{\n  %c = tensor.cast %x\n  %y = tensor.cast %c\n}} => {{\n  %y = tensor.cast %x\n}}\n"
    guard = "where castable(%x, %y) and all(%c.shape == ?)\n"
    (tmp_path / "r.fold").write_text(
        head.format("faithful", "ChainedTensorCast") + guard
        + head.format("too_eager", "ChainedTensorCast") + "where castable(%x, %y)\n"
        + head.format("misnamed", "ChainedTensorBitcast") + guard
        + head.format("later", "ChainedTensorCast") + guard + "llvm >= 23\n"
    )  # fmt: skip
    report = foldcheck.prove(tmp_path, LONG_TIMEOUT._replace(tool=mlir_opt), conformance=True)
    assert [result.verdict for result in report.results] == ["proved"] * 4
    assert [result.conformance for result in report.results] == ["conforms", "differs", "differs", "other-version"]
    assert "the rule says" in report.results[1].notes[-1]
    assert report.exit_code == 1


def test_rules_of_the_manual_get_their_verdicts(prove):
    blocks = re.findall(r"```fold\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.DOTALL)
    assert [(result.verdict, result.exit_code) for result in prove("".join(blocks))] == [
        ("proved", 0),
        ("refuted", 0),
    ]
