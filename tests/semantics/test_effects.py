"""The effects and the speculatability that definitions state."""

import random

import pytest

import foldcheck
from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.fuzzing.generators.op_chains import generate_dialect_chain
from foldcheck.semantics.op_definition import OpDefinition, get_effects, is_speculatable
from foldcheck.semantics.op_traits import Effect
from foldcheck.syntax.assembly_format import make_function_type
from foldcheck.syntax.source import Chunk

ARGUMENTS = "%x: i8, %i: index, %t: tensor<?xi8>, %s: tensor<2xi8>, %m: memref<?xi8>"


def parse_function(text):
    return next(iter(ParsedModule.parse("", Chunk(text)).functions.values()))


def test_effects_have_no_default():
    with pytest.raises(TypeError, match="effects"):
        OpDefinition("demo.op")


@pytest.mark.parametrize(
    ("text", "effects", "speculatable"),
    [
        ("arith.addi %x, %x : i8", Effect.NONE, True),
        ("arith.addi %s, %s : tensor<2xi8>", Effect.NONE, True),
        ("arith.addi %t, %t : tensor<?xi8>", Effect.NONE, False),
        ("arith.divui %x, %x : i8", Effect.NONE, False),
        ("vector.transfer_read %t[%i], %x : tensor<?xi8>, vector<2xi8>", Effect.NONE, False),
        ("vector.transfer_read %m[%i], %x : memref<?xi8>, vector<2xi8>", Effect.READ, False),
        ('"arith.addi"(%x, %x) <{unknown_property}> : (i8, i8) -> i8', Effect.UNKNOWN, False),
        ('"arith.unregistered"(%x) : (i8) -> i8', Effect.UNKNOWN, False),
        ("func.call @g() : () -> i8", Effect.UNKNOWN, False),
    ],
)
def test_effects_and_speculatability_depend_on_the_op(text, effects, speculatable):
    op = parse_function(f"func.func @f({ARGUMENTS}) {{\n%y = {text}\nreturn\n}}").body[0].operations[0]
    assert (get_effects(op), is_speculatable(op)) == (effects, speculatable)


def test_speculatable_ops_add_no_undefined_behavior():
    rng, checked_count = random.Random(0), 0
    for text in filter(None, (generate_dialect_chain(rng) for _ in range(150))):
        function = parse_function(text)
        *ops, return_op = function.body[0].operations
        if all(map(is_speculatable, ops)):
            return_op.operands = []
            function.op.attributes["function_type"] = make_function_type(function.body[0].arguments, [])
            after = format_op(function.op)
            function.body[0].operations = [return_op]
            (result,) = foldcheck.verify_text(format_op(function.op), after).results
            assert result.verdict is foldcheck.Verdict.PROVED, after
            checked_count += 1
    assert checked_count > 20
