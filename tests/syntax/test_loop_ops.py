"""The ops of `linalg`, `scf` and `vector` are parsed, printed and verified as in MLIR 22."""

import os
import random
import re

import pytest
from named_linalg_ops import NAMED_OP_SAMPLES
from op_families import list_loop_ops
from rewrite_chunks import CHUNKS, get_expected_verdict

import foldcheck
from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.terms import make_int
from foldcheck.semantics.verifier import find_first_verifier_error, verify_ops, verify_structure
from foldcheck.syntax.ir.attributes import AffineMap, ArrayAttr
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.opt_tool import GENERIC_FORM_FLAG, OptTool, find_tool

LEGACY_NAMES = {"tensor.pack", "tensor.unpack"}
DEFAULTS = ("<none>", "#linalg.type_fn<cast_signed>")


FILES = ("linalg_", "reductions", "control_flow", "vector")
REWRITES = [
    function
    for location, text in CHUNKS.items()
    if location.startswith(FILES)
    and get_expected_verdict(text) == "proved"
    and '"' not in re.sub(r'"(parallel|reduction)"', "", text)
    for function in re.findall(r"^func\.func.*?^\}$", text, re.MULTILINE | re.DOTALL)
]
STATIC = """func.func @f(
  %x: tensor<5x6xi8>, %d: tensor<3x2x3x2xi8>, %r: tensor<5xi8>, %t: tensor<6x5xi8>, %v: i8) {{
  {}
  return
}}"""
LAYOUT = "outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, 2]"
SAMPLES = [
    *NAMED_OP_SAMPLES,
    *REWRITES,
    *map(
        STATIC.format,
        [
            f"linalg.pack %x padding_value(%v : i8) {LAYOUT} into %d : tensor<5x6xi8> -> tensor<3x2x3x2xi8>",
            f"linalg.unpack %d {LAYOUT} into %x {{demo.tag}} : tensor<3x2x3x2xi8> -> tensor<5x6xi8>",
            "linalg.reduce { arith.addi } ins(%x : tensor<5x6xi8>) outs(%r : tensor<5xi8>) dimensions = [1]",
            "linalg.broadcast ins(%r : tensor<5xi8>) outs(%t : tensor<6x5xi8>) dimensions = [0]",
            "linalg.transpose ins(%x : tensor<5x6xi8>) outs(%t : tensor<6x5xi8>) permutation = [1, 0]",
            "linalg.map outs(%r : tensor<5xi8>) (%o: i8) { linalg.yield %v : i8 }",
        ],
    ),
]


@pytest.fixture(scope="module")
def tool(mlir_opt):
    return OptTool(find_tool(mlir_opt), 60)


def parse_function(text):
    (function,) = ParsedModule.parse("", Chunk(text)).functions.values()
    assert not function.op.parse_error, f"{function.op.parse_error}\n{text}"
    return function


def normalize_attribute(attribute):
    """Return `attribute` with each affine map replaced by its value at one point, as MLIR simplifies maps."""
    if isinstance(attribute, ArrayAttr):
        return tuple(map(normalize_attribute, attribute.items))
    if not isinstance(attribute, AffineMap):
        return attribute
    with term_scope():
        inputs = [make_int(101**n + 5) for n in range(attribute.dim_count + attribute.symbol_count)]
        return len(inputs), *(result.value for result in apply_map(attribute, inputs, []))


def compute_normalized_fingerprint(text):
    """Return the fingerprint of the function in `text`, without attributes that have their default value."""
    function = parse_function(text).op
    for op in function.walk():
        indexing_maps = (
            OP_DEFINITIONS[op.name].get_indexing_maps(op)
            if "indexing_maps" in getattr(OP_DEFINITIONS.get(op.name), "printed_attributes", ())
            else None
        )
        op.attributes |= {"indexing_maps": ArrayAttr(tuple(indexing_maps))} if indexing_maps else {}
        op.attributes = {
            name: normalize_attribute(value)
            for name, value in op.attributes.items()
            if not str(value).endswith(DEFAULTS) and name != "linalg.memoized_indexing_maps"
        }
    return function.compute_fingerprint()


def test_every_op_has_a_sample():
    assert list_loop_ops() - {op.name for text in SAMPLES for op in parse_function(text).op.walk()} == LEGACY_NAMES


def test_custom_forms_and_bodies_parse_as_in_mlir(tool):
    for text, generic in zip(SAMPLES, tool.run_chunks(SAMPLES, [GENERIC_FORM_FLAG]), strict=True):
        assert not generic.failure, f"{generic.failure}\n{text}"
        assert compute_normalized_fingerprint(text) == compute_normalized_fingerprint(generic.text), (
            f"{text}\n{generic.text}"
        )


def test_mlir_parses_printed_forms_as_same_ops(tool):
    printed = [format_op(parse_function(text).op) for text in SAMPLES]
    assert [text for text in printed if re.search(r'"(linalg|scf|vector)\.\w+"\(', text)] == []
    for text, printed_text, generic in zip(
        SAMPLES, printed, tool.run_chunks(printed, [GENERIC_FORM_FLAG]), strict=True
    ):
        assert not generic.failure, f"{generic.failure}\n{printed_text}"
        assert compute_normalized_fingerprint(text) == compute_normalized_fingerprint(generic.text), (
            f"{text}\n{generic.text}"
        )


def test_named_op_semantics_match_generalization(mlir_opt):
    settings = foldcheck.Settings(tool=mlir_opt)
    report = foldcheck.opt_text("// -----\n".join(NAMED_OP_SAMPLES), ["--linalg-generalize-named-ops"], settings)
    assert [(result.line, result.message) for result in report.results if result.verdict != "proved"] == []
    assert len(report.results) == len(NAMED_OP_SAMPLES)


def test_legacy_pack_and_unpack_names_are_equivalent(no_tools):
    text = CHUNKS[next(location for location in CHUNKS if "undoes a pack" in CHUNKS[location])].replace(
        "@after", "@other"
    )
    for after, verdict in ((text, "proved"), (text.replace("[%t] into %x", "[%t] into %y0"), "refuted")):
        after = after.replace("linalg.", "tensor.").replace(
            "  %y = tensor.un", "  %y0 = tensor.empty(%t) : tensor<?xi32>\n  %y = tensor.un"
        )
        assert foldcheck.verify_text(text, after).results[0].verdict == verdict


def mutate_text(rng, text):
    """Return `text` with one number, element type or loop changed. A type changes in all its occurrences."""
    tokens = re.finditer(r"(?<![\w%^])\d+|(?<=x)\d+|(?<=[x<])[if]\d+>|\b[ijkmn]\b(?=[,)])|\?", text)
    token = rng.choice(list(tokens))
    if token[0][0] in "if" and token[0][-1] == ">":
        replacement = rng.choice(["i16>", "f16>"])
    elif token[0].isalpha():
        replacement = rng.choice("ijkmn")
    else:
        replacement = (
            "3" if token[0] == "?" else rng.choice([str(int(token[0]) + 1), str(abs(int(token[0]) - 1)), "?"])
        )
    types = (
        type for type in re.finditer(r"(tensor|vector)<[^<>]*>", text) if type.start() < token.start() < type.end()
    )
    if type := next(types, None):
        return text.replace(
            type[0], text[type.start() : token.start()] + replacement + text[token.end() : type.end()]
        )
    return text[: token.start()] + replacement + text[token.end() :]


def is_valid(text):
    program = ParsedModule.try_parse("", Chunk(text))
    if not isinstance(program, ParsedModule) or not program.is_fully_parsed:
        return False
    return not find_first_verifier_error(*program.functions.values(), verify_structure, verify_ops)


def test_verifiers_agree_with_mlir(tool):
    rng = random.Random(os.environ.get("SEED", 0))
    seeds = [text for text in SAMPLES + SAMPLES[-9:] * 8 if "complex" not in text and "tensor<" in text]
    mutants = [mutate_text(rng, rng.choice(seeds)) for _ in range(int(os.environ.get("MUTANTS", 400)))]
    failures = {
        text: outcome.failure
        for text, outcome in zip(mutants, tool.run_chunks(mutants, [GENERIC_FORM_FLAG]), strict=True)
        if not outcome.has_crashed
    }
    assert [f"{failure}\n{text}" for text, failure in failures.items() if is_valid(text) == bool(failure)] == []
    assert len(mutants) / 5 < sum(map(bool, failures.values())) < len(mutants) * 4 / 5
