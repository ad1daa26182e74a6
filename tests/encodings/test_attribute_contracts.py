"""`nofold`, the contracts of discardable attributes, and `foldcheck.toml`."""

import json
from pathlib import Path

import pytest
from pairs import format_pad, format_verdict, make_function_text, verify_pair

from foldcheck.cli import main

TENSOR = "tensor<?xf32>"
VIOLATION = "refuted attribute"


def make_pad_chain(*steps):
    """Return a function with a chain of pads. Each step is a high padding, and attributes or `nofold`."""
    names = ["x", *(f"p{index}" for index in range(len(steps)))]
    lines = [
        format_pad(
            TENSOR,
            TENSOR,
            [0],
            [high],
            name=names[index + 1],
            operand=names[index],
            nofold=annotation == "nofold",
            attributes=annotation * ("{" in annotation),
        )
        for index, (high, annotation) in enumerate(steps)
    ]
    return make_function_text(f"%x: {TENSOR}", TENSOR, *lines).replace("return %r", f"return %{names[-1]}")


TAG, OTHER_TAG = "{demo.tag = 1}", "{demo.tag = 2}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([(0, "nofold")], [], VIOLATION),
        ([(1, "nofold")], [(1, "")], VIOLATION),
        ([(1, "nofold"), (0, "")], [(1, "nofold")], "proved"),
        ([(1, ""), (1, "nofold")], [(2, "nofold")], "proved"),
        ([(1, ""), (1, "nofold")], [(2, "")], VIOLATION),
        ([(1, ""), (0, "nofold")], [(1, "")], VIOLATION),
        ([(1, "")], [(1, "nofold")], "proved"),
    ],
)
def test_nofold(before, after, expected):
    assert format_verdict(verify_pair(make_pad_chain(*before), make_pad_chain(*after))) == expected


def test_unused_nofold_pad_may_be_erased():
    before = make_function_text(
        f"%r: {TENSOR}", TENSOR, format_pad(TENSOR, TENSOR, [0], [0], operand="r", nofold=True)
    )
    assert format_verdict(verify_pair(before, make_function_text(f"%r: {TENSOR}", TENSOR))) == "proved"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([(1, ""), (1, TAG)], [(2, TAG)], "proved"),
        ([(1, ""), (1, TAG)], [(2, "")], VIOLATION),
        ([(1, ""), (1, TAG)], [(2, OTHER_TAG)], VIOLATION),
        ([(1, TAG), (1, "")], [(2, "")], "proved"),  # the value is erased
        ([(0, TAG)], [], "proved"),
        ([(1, ""), (0, TAG)], [(1, "")], "proved"),  # folded to a value that existed
        ([(1, OTHER_TAG), (0, TAG)], [(1, OTHER_TAG)], "proved"),
        ([(1, TAG), (0, TAG)], [(1, TAG), (0, "")], VIOLATION),
        ([(1, TAG), (0, TAG)], [(1, TAG)], "proved"),
    ],
)
@pytest.mark.parametrize("settings", [{"keep_attr": ["demo.tag"]}, {"declarations": "attribute demo.tag { keep }"}])
def test_keep_contract(before, after, expected, settings):
    assert format_verdict(verify_pair(make_pad_chain(*before), make_pad_chain(*after), **settings)) == expected


def test_fold_to_rewritten_value_has_no_obligation():
    doubling = "%c = arith.constant 2 : i8\n%y = arith.muli %x, %c : i8"
    before = make_function_text("%x: i8", "i8", doubling, f"%r = arith.ori %y, %y {TAG} : i8")
    after = make_function_text("%x: i8", "i8", "%r = arith.addi %x, %x : i8")
    assert format_verdict(verify_pair(before, after, keep_attr=["demo.tag"])) == "proved"


@pytest.mark.parametrize(
    ("after", "expected"), [([(2, TAG)], VIOLATION), ([(2, "")], "proved"), ([(1, ""), (1, TAG)], "proved")]
)
def test_drop_contract(after, expected):
    assert (
        format_verdict(
            verify_pair(make_pad_chain((1, ""), (1, TAG)), make_pad_chain(*after), drop_attr=["demo.tag"])
        )
        == expected
    )


@pytest.mark.parametrize(("annotation", "expected_note"), [(TAG, "is carried over"), ("", "is dropped by")])
def test_attribute_without_contract_adds_note(annotation, expected_note):
    result = verify_pair(make_pad_chain((1, ""), (1, TAG)), make_pad_chain((2, annotation)))
    assert format_verdict(result) == "proved"
    assert expected_note in result.notes[0]


DERIVED_CONTRACT = "attribute demo.tag on tensor.pad with {static_high = $high:ints, ...} { derived $high[0] }"


@pytest.mark.parametrize(("annotation", "expected"), [(TAG, VIOLATION), (OTHER_TAG, "proved"), ("", "proved")])
def test_derived_contract(annotation, expected):
    result = verify_pair(make_pad_chain((1, ""), (1, TAG)), make_pad_chain((2, annotation)), DERIVED_CONTRACT)
    assert format_verdict(result) == expected
    assert ("now evaluates to 2" in result.message) == (expected == VIOLATION)


def test_unevaluable_derived_value_is_unsupported():
    declaration = "attribute demo.tag { derived count k in 0..9000: k == 0 }"
    assert (
        format_verdict(verify_pair(make_pad_chain((1, ""), (1, TAG)), make_pad_chain((2, TAG)), declaration))
        == "unsupported"
    )


GROWTH_CONTRACT = "attribute demo.tag = $n { claim results[0].dim[0] - operands[0].dim[0] <= $n }"


@pytest.mark.parametrize(
    ("first", "annotation", "expected", "advice"),
    [
        (0, TAG, "proved", None),
        (1, TAG, VIOLATION, None),
        (1, OTHER_TAG, "proved", None),
        (0, "", "proved", "keeping it would be correct"),
        (1, "", "proved", "dropping it is correct"),
    ],
)
def test_claim_contract(first, annotation, expected, advice):
    result = verify_pair(
        make_pad_chain((first, ""), (1, TAG)), make_pad_chain((first + 1, annotation)), GROWTH_CONTRACT
    )
    assert format_verdict(result) == expected
    assert not advice or advice in result.notes[0]


def test_unmatched_claim_holds_for_unchanged_op():
    text = make_pad_chain((1, '{demo.tag = "one"}'))
    assert format_verdict(verify_pair(text, text, GROWTH_CONTRACT)) == "proved"
    assert format_verdict(verify_pair(make_pad_chain((1, "")), text, GROWTH_CONTRACT)) == "unknown"


@pytest.mark.parametrize(
    ("op", "source", "result", "expected"),
    [
        ("extf", "f32", "f64", "proved"),
        ("truncf", "f64", "f32", VIOLATION),
        ("sitofp", "i16", "f32", "proved"),
        ("sitofp", "i32", "f16", VIOLATION),
    ],
)
def test_a_claim_compares_numbers_of_two_types_exactly(op, source, result, expected):
    declaration = "attribute demo.exact { let v = operands[0].value claim v == v => results[0].value == v }"
    before, after = (
        make_function_text(f"%x: {source}", result, f"%r = arith.{op} %x {annotation} : {source} to {result}")
        for annotation in ("", "{demo.exact}")
    )
    assert format_verdict(verify_pair(before, after, declaration)) == expected


@pytest.mark.parametrize("type", ["tensor<*xf32>", "memref<?xf32>"])
def test_claim_on_unknown_shape_holds_only_for_that_value(type):
    def make_annotated_function(*annotations):
        ops = (
            f'"demo.use"(%{x}) {annotation} : ({type}) -> ()'
            for x, annotation in zip("ab", annotations, strict=True)
        )
        return make_function_text(f"%a: {type}, %b: {type}, %r: i1", "i1", *ops)

    declaration = "attribute demo.tag = $n { claim operands[0].dim[0] == $n }"
    assert (
        format_verdict(verify_pair(make_annotated_function(TAG, ""), make_annotated_function(TAG, ""), declaration))
        == "proved"
    )
    assert (
        format_verdict(
            verify_pair(make_annotated_function(TAG, ""), make_annotated_function(TAG, TAG), declaration)
        )
        == "unknown"
    )


def test_claim_in_region_does_not_constrain_other_tensors():
    def make_generate(name, size, *body):
        head = f"%{name} = tensor.generate %{size} {{ ^bb0(%i: index):"
        return "\n".join([head, *body, "tensor.yield %v : index } : tensor<?xindex>"])

    def make_program(op):
        annotated = make_generate("a", "n", f"%v = arith.addi %i, %i {TAG} : index")
        other = make_generate("r", "m", "%c = arith.constant 4 : index", op)
        return make_function_text("%n: index, %m: index", "tensor<?xindex>", annotated, other)

    declaration = "attribute demo.tag { claim operands[0].value < 4 }"
    before = make_program("%v = arith.maxsi %i, %c : index")
    assert format_verdict(verify_pair(before, before, declaration)) == "proved"
    assert format_verdict(verify_pair(before, make_program("%v = arith.maxsi %c, %c : index"), declaration)) in (
        "refuted value",
        "unknown",
    )


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        ("<{{axis = {}}}>", {"keep_attr": ["axis"]}),
        ("{{axis = {}}}", {"declarations": "attribute axis on demo.other { drop }"}),
    ],
)
def test_inapplicable_contract_does_not_mask_attribute(form, settings):
    before, after = (
        make_function_text("", "i8", f'%r = "demo.op"() {form.format(index)} : () -> i8') for index in (1, 2)
    )
    assert format_verdict(verify_pair(before, after, **settings)) == "unsupported"


@pytest.fixture
def run_in_project(tmp_path, monkeypatch, capsys):
    """Return a function that runs `verify` on a rewrite that preserves demo.tag, below a settings file."""

    def run_verify(settings, *options):
        (tmp_path / "foldcheck.toml").write_text(settings)
        (tmp_path / "cache.fold").write_text(DERIVED_CONTRACT)
        (tmp_path / "subdirectory").mkdir()
        monkeypatch.chdir(tmp_path / "subdirectory")
        Path("a.mlir").write_text(make_pad_chain((1, ""), (1, TAG)))
        Path("b.mlir").write_text(make_pad_chain((2, TAG)))
        code = main(["verify", "a.mlir", "b.mlir", "--format", "json", *options])
        return code, json.loads(capsys.readouterr().out)["results"][0]

    return run_verify


@pytest.mark.parametrize(
    ("settings", "options", "code"),
    [
        ("", [], 0),
        ('drop-attr = ["demo.tag"]', [], 1),
        ('drop-attr = ["demo.tag"]', ["--keep-attr", "demo.tag"], 0),
        ('load = ["cache.fold"]', [], 1),
        ('load = ["absent.fold"]', [], 2),
        ("", ["--keep-attr", "demo.tag", "--drop-attr", "demo.tag"], 2),
    ],
)
def test_project_settings(run_in_project, settings, options, code):
    assert run_in_project(settings, *options)[0] == code


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("keep_attr = []", "unknown key 'keep_attr'"),
        ("[encodings]", "unknown key 'encodings'"),
        ('load = "cache.fold"', "'load' must be a list of strings"),
        ("tool = ", "Invalid value"),
    ],
)
def test_invalid_setting_is_reported_at_its_line(run_in_project, line, message):
    code, result = run_in_project(f"timeout = 5\n{line}\n")
    assert (code, Path(result["file"]).name, result["line"]) == (2, "foldcheck.toml", 2)
    assert message in result["message"]
