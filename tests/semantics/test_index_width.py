"""A data layout or `index_bitwidth` sets the width of `index` for every op."""

import pytest
from pairs import format_verdict, make_function_text, verify_pair

import foldcheck
from foldcheck.checks.function_check import ParsedModule
from foldcheck.semantics.data_layout import check_layouts, get_layout_index_width
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.source import Chunk

ALIASES = "!key = index\n#width = 16 : i32\n#spec = #dlti.dl_spec<index = 8>\n"
IDENTITY = make_function_text("%r: index", "index")
LAYOUT_32 = "dlti.dl_spec = #dlti.dl_spec<index = 32>"


def wrap_in_modules(text, *attributes):
    """Return `text` inside one module for each of `attributes`, outermost first."""
    for attribute in reversed(attributes):
        text = f"module attributes {{{attribute}}} {{\n{text}\n}}"
    return text


def parse_function(text):
    (parsed_function,) = ParsedModule.parse("", Chunk(ALIASES + text)).functions.values()
    return parsed_function


@pytest.mark.parametrize(
    ("attributes", "expected_width"),
    [
        ([LAYOUT_32], 32),
        (["dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32 : i32>>"], 32),
        (["dlti.dl_spec = #dlti<dl_spec<#dlti<dl_entry<index, 16>>>>"], 16),
        (['dlti.dl_spec = #dlti.dl_spec<i64 = dense<[32, 64]> : vector<2xi64>, index = 0x20 : i8, "a" = 1>'], 32),
        (["dlti.dl_spec = #dlti.dl_spec<!key = #width>"], 16),
        (["dlti.dl_spec = #spec"], 8),
        (["demo.layout = #spec"], 8),
        ([LAYOUT_32, ""], 32),
        ([LAYOUT_32, 'dlti.dl_spec = #dlti.dl_spec<"a" = 1>'], 32),
        (["", LAYOUT_32], 32),
        (["dlti.dl_spec = #dlti.dl_spec<>"], None),
        (['dlti.dl_spec = #dlti.dl_spec<"index" = 32, "index = 8" = #dlti.map<index = 16>>'], None),
        (['llvm.data_layout = "e-p:32:32"'], None),
    ],
)
def test_index_width_is_read_from_each_layout_syntax(attributes, expected_width):
    parsed_function = parse_function(wrap_in_modules(IDENTITY, *attributes))
    check_layouts(parsed_function, parsed_function, 64)
    assert get_layout_index_width(parsed_function) == expected_width


@pytest.mark.parametrize(
    "attribute",
    [
        "dlti.dl_spec = #demo.spec<index = 32>",
        'dlti.dl_spec = #dlti.dl_spec<index = "32">',
        "dlti.dl_spec = #dlti.dl_spec<index = 0>",
        "dlti.dl_spec = #dlti.dl_spec<index = 128>",
        "dlti.dl_spec = #dlti.dl_spec<index = 32, index = 16>",
        "dlti.dl_spec = #dlti.dl_spec<#demo.entry<index, 32>>",
    ],
)
def test_unreadable_layout_is_rejected(attribute):
    parsed_function = parse_function(wrap_in_modules(IDENTITY, attribute))
    with pytest.raises(UnsupportedError, match="data layout"):
        check_layouts(parsed_function, parsed_function, 64)


def test_changed_width_is_rejected():
    with pytest.raises(UnsupportedError, match="32 bits in `before` and 64 in `after`"):
        check_layouts(parse_function(wrap_in_modules(IDENTITY, LAYOUT_32)), parse_function(IDENTITY), 64)


def define_constant(name, value, type="index"):
    return f"%{name} = arith.constant {value} : {type}"


ZERO_RESULT, WIDEN = [define_constant("r", 0)], "%x = arith.index_castui %n : i32 to index"
# Each rewrite's lines in `before` and `after`, and its verdicts at 32 and 64 bits.
REWRITES = {
    "cast": (
        ["%t = arith.index_cast %i : index to i32", "%r = arith.index_cast %t : i32 to index"],
        ["%r = arith.ori %i, %i : index"],
        ("proved", "refuted value"),
    ),
    "shift": (
        ZERO_RESULT,
        [WIDEN, define_constant("k", 32), "%r = index.shru %x, %k"],
        ("refuted value", "proved"),
    ),
    "overflow flag": (
        [WIDEN, "%r = arith.addi %x, %x : index"],
        [WIDEN, "%r = arith.addi %x, %x overflow<nsw> : index"],
        ("refuted value", "proved"),
    ),
    "affine.apply": (
        [WIDEN, "%r = arith.addi %x, %x : index"],
        [WIDEN, "%r = affine.apply affine_map<(d0) -> (d0 * 2)>(%x)"],
        ("refuted value", "proved"),
    ),
    "ctlz": (
        [define_constant("k", 1), "%r = math.ctlz %k : index"],
        [define_constant("r", 31)],
        ("proved", "refuted value"),
    ),
    "loop counter": (
        ZERO_RESULT,
        [*ZERO_RESULT, WIDEN, "scf.forall (%j) = (0) to (%x) step (4) {\n}"],
        ("refuted undefined", "proved"),
    ),
    "static size": (
        ZERO_RESULT,
        [*ZERO_RESULT, "%t = tensor.empty() : tensor<2147483648xi8>"],
        ("refuted undefined", "proved"),
    ),
}


@pytest.mark.parametrize("name", REWRITES)
def test_verdict_depends_on_the_index_width(name, no_tools):
    *bodies, (expected_at_32, expected_at_64) = REWRITES[name]
    texts = [make_function_text("%i: index, %n: i32", "index", *lines) for lines in bodies]
    settings = {"assume_no_poison": True}
    assert format_verdict(verify_pair(*texts, **settings)) == expected_at_64
    assert format_verdict(verify_pair(*texts, index_bitwidth=32, **settings)) == expected_at_32
    assert (
        format_verdict(verify_pair(*(wrap_in_modules(text, LAYOUT_32) for text in texts), **settings))
        == expected_at_32
    )


TILED_MATMUL = """
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled:2 = transform.structured.TILING : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
"""


@pytest.mark.parametrize("index_width", [32, 64])
@pytest.mark.parametrize(
    "tiling",
    [
        "tile_using_for %op tile_sizes [0, 0, 4]",
        "tile_using_forall %op tile_sizes [4, 8]",
        "tile_using_forall %op num_threads [3]",
    ],
)
def test_tiling_of_dynamic_sizes_is_proved(tiling, index_width, mlir_opt):
    settings = foldcheck.Settings(tool=mlir_opt, index_bitwidth=index_width)
    report = foldcheck.opt_text(TILED_MATMUL.replace("TILING", tiling), ["--transform-interpreter"], settings)
    assert [result.verdict for result in report.results if result.name == "f"] == ["proved"]
