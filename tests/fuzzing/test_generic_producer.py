"""An op that has semantics is generated without a handwritten producer."""

import random

import pytest

import foldcheck
from foldcheck.fuzzing.dialect_filter import list_modeled_ops, parse_dialects
from foldcheck.fuzzing.generators.function_builder import FunctionBuilder, GeneratorConfig
from foldcheck.fuzzing.generators.op_chains import generate_dialect_chain
from foldcheck.fuzzing.generators.programs import create_builder, produce_root_op
from foldcheck.fuzzing.generators.registry import PRODUCERS
from foldcheck.semantics.elementwise import FIXED_INTEGERS, define_elementwise_op, verify_same_type
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.syntax.assembly_format import RESULT, Operand, TypeOf, UnitKeyword
from foldcheck.syntax.ir.errors import verify_that


@pytest.fixture
def demo_op():
    operands = Operand("lhs", FIXED_INTEGERS), ",", Operand("rhs", FIXED_INTEGERS)
    definition = define_elementwise_op(
        "demo.first", *operands, UnitKeyword("fast"), ":", TypeOf(RESULT, "lhs", "rhs")
    )
    definition.verifier(verify_same_type)
    definition.semantics(lambda _, lhs, rhs: lhs)
    yield definition
    del OP_DEFINITIONS.loaded["demo.first"]


def test_a_new_op_is_generated_with_the_types_and_attributes_that_verify(demo_op):
    rng = random.Random(0)
    texts = [generate_dialect_chain(rng, parse_dialects("demo")) for _ in range(30)]
    assert all("demo.first" in text for text in texts)
    lines = [line for text in texts for line in text.splitlines() if "demo.first" in line]
    assert {"fast" in line for line in lines} == {"tensor<" in line for line in lines} == {False, True}
    assert not any("f32" in line or "index" in line for line in lines)


def test_an_op_that_never_verifies_is_skipped(demo_op):
    demo_op.verifier(lambda *_: verify_that(False, "always invalid"))
    assert generate_dialect_chain(random.Random(0), ["demo"]) is None


def test_each_handwritten_producer_belongs_to_a_modeled_op():
    assert set(PRODUCERS) <= set(list_modeled_ops())


@pytest.mark.parametrize("name", ["concat", "dim", "empty", "extract", "insert", "splat"])
def test_relations_suffice_to_generate_a_valid_op(name, monkeypatch):
    monkeypatch.delitem(PRODUCERS, op_name := f"tensor.{name}")
    for seed in range(8):
        builder = create_builder(random.Random(seed), GeneratorConfig(), FunctionBuilder)
        text = builder.format_function([produce_root_op(builder, op_name)])
        assert op_name in text
        assert foldcheck.verify_text(text, text).results[0].verdict is foldcheck.Verdict.PROVED, text
