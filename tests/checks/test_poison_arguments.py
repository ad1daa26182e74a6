"""How results report poison, and the same semantics in functions that are checked compositionally."""

import json

import pytest
from pairs import format_verdict, make_function_text, verify_pair

import foldcheck
from foldcheck.cli import main

SELECT = make_function_text(
    "%c: i1, %x: i1", "i1", "%f = arith.constant false", "%r = arith.select %c, %x, %f : i1"
)
AND = make_function_text("%c: i1, %x: i1", "i1", "%r = arith.andi %c, %x : i1")
TENSOR = "tensor<4xi8>"


def test_a_refutation_that_needs_poison_names_the_option_that_proves_it():
    result = verify_pair(SELECT, AND)
    assert result.holds_with == ("--assume-no-poison",)
    assert result.counterexample.needs == ("a poison argument",)
    assert [(argument.value, argument.poison) for argument in result.counterexample.arguments] == [
        ("false", ()),
        ("poison", ((),)),
    ]


def test_assume_no_poison_proves_select_to_and(tmp_path, capsys):
    files = [tmp_path / "before.mlir", tmp_path / "after.mlir"]
    for file, text in zip(files, (SELECT, AND), strict=True):
        file.write_text(text)
    assert main(["verify", "--format", "json", *map(str, files)]) == 1
    assert json.loads(capsys.readouterr().out)["results"][0]["holds_with"] == ["--assume-no-poison"]
    assert main(["verify", "--assume-no-poison", *map(str, files)]) == 0


def test_a_counterexample_avoids_poison_if_it_can():
    result = verify_pair(SELECT, AND.replace("andi", "ori"))
    assert format_verdict(result) == "refuted value" and not result.holds_with and not result.counterexample.needs
    assert not any(argument.poison for argument in result.counterexample.arguments)


@pytest.mark.parametrize(("assume_no_poison", "expected"), [(False, "refuted"), (True, "proved")])
def test_the_operands_of_a_rule_may_be_poison(tmp_path, assume_no_poison, expected):
    file = tmp_path / "select.fold"
    file.write_text(
        "rule r {\n%f = arith.constant false\n%r = arith.select %c, %x, %f : i1\n} => {\n%r = arith.andi %c, %x\n}"
    )
    (result,) = foldcheck.prove(file, foldcheck.Settings(assume_no_poison=assume_no_poison)).results
    assert result.verdict == expected


def make_long_function(*lines):
    """Return a function that computes `%x40` in forty ops, and then runs `lines`."""
    chain = [f"%x{n + 1} = arith.xori %x{n}, %w : {TENSOR}" for n in range(40)]
    arguments = f"%x0: {TENSOR}, %w: {TENSOR}, %v: {TENSOR}"
    return "func.func private @external()\n" + make_function_text(arguments, TENSOR, *chain, *lines)


EMPTY = f"%e = tensor.empty() : {TENSOR}"
CALL, DIVISION = "call @external() : () -> ()", f"%r = arith.divui %x40, %w : {TENSOR}"
MASK = f"%k = arith.constant dense<1> : {TENSOR}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            [f"%r = arith.ori %x40, %x40 : {TENSOR}"],
            [f"%z = arith.subi %v, %v : {TENSOR}", f"%r = arith.ori %x40, %z : {TENSOR}"],
        ),
        ([EMPTY, MASK, f"%r = arith.andi %e, %k : {TENSOR}"], [f"%r = arith.constant dense<2> : {TENSOR}"]),
        ([CALL, DIVISION], [DIVISION, CALL]),
        ([EMPTY, f"%r = arith.ori %e, %e : {TENSOR}"], [f"%r = ub.poison : {TENSOR}"]),
    ],
    ids=["poison argument", "uninitialized arithmetic", "hoisted division", "uninitialized to poison"],
)
def test_a_wrong_change_to_a_long_function_is_not_proved(before, after):
    assert verify_pair(make_long_function(*before), make_long_function(*after)).verdict in (
        "refuted",
        "unsupported",
    )


def test_a_long_function_that_computes_with_uninitialized_contents_is_proved():
    before, after = (f"%r = arith.addi {operands} : {TENSOR}" for operands in ("%e, %x40", "%x40, %e"))
    assert verify_pair(make_long_function(EMPTY, before), make_long_function(EMPTY, after)).verdict == "proved"
