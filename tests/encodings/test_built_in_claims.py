"""The claims of the built-in encodings, and the detection of encoding losses."""

import pytest
from pairs import (
    format_cast,
    format_empty,
    format_tensor_type,
    format_verdict,
    make_concat_formatter,
    make_function_text,
    make_pad_formatter,
    make_slice_formatter,
    verify_added_encoding,
    verify_pair,
)

from foldcheck.checks.encoding_satisfiability import check_claim_satisfiable
from foldcheck.encodings.registry import BUILT_IN_FILES, Declarations, load_built_in_library

ENCODING_FALSE, ENCODING_LOST = "refuted encoding-false", "refuted encoding-lost"


def format_sparse_encoding(levels="i : dense, j : compressed", fields="", dims="i, j"):
    return f"#sparse_tensor.encoding<{{map = ({dims}) -> ({levels}){fields and ', '}{fields}}}>"


BLOCKS = format_sparse_encoding("i floordiv 2 : dense, j floordiv 4 : compressed, i mod 2 : dense, j mod 4 : dense")
TWO_OF_FOUR = format_sparse_encoding("i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4]")
UNBLOCKED_TWO_OF_FOUR = format_sparse_encoding("i : dense, j : structured[2, 4]")
NARROW = format_sparse_encoding(fields="crdWidth = 8")
NARROW_BLOCKS = format_sparse_encoding("i : dense, j floordiv 2 : compressed, j mod 2 : compressed", "crdWidth = 8")
ONES = format_sparse_encoding(fields="explicitVal = 1.0 : f32")
ROWS_OF_ONES = format_sparse_encoding("i : compressed, j : dense", "explicitVal = 1.0 : f32")
ONE_PER_ROW = format_sparse_encoding("i : compressed, j : singleton")
COO = format_sparse_encoding("i : compressed(nonunique), j : singleton")
WINDOW = format_sparse_encoding(dims="i : #sparse_tensor<slice(0, 4, 1)>, j : #sparse_tensor<slice(?, ?, ?)>")
ONE, NAN = "1.0 : f32", "0x7FC00000 : f32"


@pytest.mark.parametrize(
    ("encoding", "op", "expected"),
    [
        (format_sparse_encoding(), make_pad_formatter([1, 2], [3, 4], ONE), "proved"),
        (BLOCKS, make_pad_formatter([1, 1], [1, 3], ONE), "proved"),
        (BLOCKS, make_pad_formatter([1, 1], [0, 3]), ENCODING_FALSE),
        (BLOCKS, make_concat_formatter(1), "proved"),
        (BLOCKS, format_empty, ENCODING_FALSE),
        (TWO_OF_FOUR, make_pad_formatter([1, 4], [0, 8]), "proved"),
        (TWO_OF_FOUR, make_pad_formatter([0, 0], [0, 4], "-0.0 : f32"), "proved"),
        (TWO_OF_FOUR, make_pad_formatter([0, 0], [0, 4], NAN), ENCODING_FALSE),
        (TWO_OF_FOUR, make_pad_formatter([0, 2], [0, 2]), ENCODING_FALSE),
        (TWO_OF_FOUR, make_concat_formatter(0), "proved"),
        (UNBLOCKED_TWO_OF_FOUR, make_pad_formatter([0, 4], [0, 1]), "proved"),
        (UNBLOCKED_TWO_OF_FOUR, make_concat_formatter(1), ENCODING_FALSE),
        (UNBLOCKED_TWO_OF_FOUR, make_slice_formatter("[0, 4]", "[%n, %m]"), "proved"),
        (UNBLOCKED_TWO_OF_FOUR, make_slice_formatter("[0, 0]", "[%n, %m]", "[1, 2]"), ENCODING_FALSE),
        (UNBLOCKED_TWO_OF_FOUR, format_empty, "proved"),
        (NARROW, make_pad_formatter([5, 0], [0, 999]), "proved"),
        (NARROW, make_pad_formatter([0, 1], [0, 0]), ENCODING_FALSE),
        (NARROW, make_slice_formatter("[1, 1]", "[%n, %m]"), "proved"),
        (format_sparse_encoding(fields="crdWidth = 16"), make_concat_formatter(1), ENCODING_FALSE),
        (format_sparse_encoding(fields="crdWidth = 32"), make_concat_formatter(1), ENCODING_FALSE),
        (format_sparse_encoding(fields="crdWidth = 64"), make_concat_formatter(1), "proved"),
        (NARROW_BLOCKS, make_pad_formatter([0, 2], [0, 0]), ENCODING_FALSE),
        (NARROW_BLOCKS, make_pad_formatter([0, 0], [0, 2]), "proved"),
        (ONES, make_pad_formatter([1, 1], [1, 1], ONE), "proved"),
        (ONES, make_pad_formatter([1, 1], [1, 1]), "proved"),
        (ONES, make_pad_formatter([0, 0], [0, 1], "2.0 : f32"), ENCODING_FALSE),
        (format_sparse_encoding(fields=f"explicitVal = {NAN}"), make_pad_formatter([0, 0], [0, 1], NAN), "proved"),
        (
            format_sparse_encoding(fields=f"explicitVal = {NAN}"),
            make_pad_formatter([0, 0], [0, 1], ONE),
            ENCODING_FALSE,
        ),
        (ROWS_OF_ONES, make_pad_formatter([1, 0], [1, 0]), "proved"),
        (ROWS_OF_ONES, make_pad_formatter([0, 0], [0, 1]), ENCODING_FALSE),
        (ONE_PER_ROW, make_concat_formatter(0), "proved"),
        (ONE_PER_ROW, make_pad_formatter([0, 3], [0, 0]), "proved"),
        (ONE_PER_ROW, make_concat_formatter(1), ENCODING_FALSE),
        (COO, make_concat_formatter(1), "proved"),
        (WINDOW, make_concat_formatter(1), "proved"),
        (WINDOW, make_concat_formatter(0), ENCODING_FALSE),
        (format_sparse_encoding(fields="posWidth = 64"), make_concat_formatter(0), "proved"),
        (format_sparse_encoding(fields="posWidth = 32"), make_concat_formatter(0), "unknown"),
        (format_sparse_encoding(fields="posWidth = 32"), format_cast, "proved"),
        # A map that omits a dim is legal, but its semantics are unspecified.
        (
            format_sparse_encoding("j floordiv 4 : dense, j mod 4 : structured[2, 4]"),
            make_concat_formatter(0),
            "unknown",
        ),
        ("#stablehlo.bounds<8, ?>", make_concat_formatter(1), "proved"),
        ("#mhlo.type_extensions<bounds = [8, ?]>", make_concat_formatter(0), ENCODING_FALSE),
        ("#iree_encoding.padding<[0, 32]>", make_concat_formatter(0), "proved"),
        ("#iree_encoding.layout<[#iree_encoding.padding<[0, 32]>]>", make_concat_formatter(0), "proved"),
        ("#iree_encoding.layout<[#iree_encoding.testing<>]>", make_concat_formatter(0), "unknown"),
        ('"undeclared"', format_cast, "proved"),
        ('"undeclared"', make_concat_formatter(0), ENCODING_FALSE),
    ],
)
def test_claim_after_an_op(encoding, op, expected):
    assert format_verdict(verify_added_encoding(op, encoding)) == expected


@pytest.mark.parametrize(
    ("shape", "result_shape", "fill", "expected"),
    [("4x4xf32", "4x68xf32", ONE, ENCODING_FALSE), ("3x4xf32", "3x68xf32", ONE, "proved")],
)
def test_position_width_counts_entries(shape, result_shape, fill, expected):
    result = verify_added_encoding(
        make_pad_formatter([0, 0], [0, 64], fill),
        format_sparse_encoding(fields="posWidth = 8"),
        shape=shape,
        result_shape=result_shape,
    )
    assert format_verdict(result) == expected


@pytest.mark.parametrize(("value", "expected"), [("1.0, 2.0", "proved"), ("1.0, 0.0", ENCODING_FALSE)])
def test_complex_explicit_value(value, expected):
    def format_constant(source, target):
        return f"%c = arith.constant dense<(1.0, 2.0)> : {source}\n%y = tensor.cast %c : {source} to {target}"

    encoding = format_sparse_encoding(fields=f"explicitVal = #complex.number<:f32 {value}>")
    assert (
        format_verdict(
            verify_added_encoding(format_constant, encoding, shape="2x2xcomplex<f32>", argument_encoding=None)
        )
        == expected
    )


def test_a_counterexample_names_the_clause_and_its_elements():
    message = verify_added_encoding(make_pad_formatter([0, 2], [0, 2]), TWO_OF_FOUR).message
    assert "each aligned group of 4 along dim 1 has at most 2 nonzeros; it reads [0, 4] = " in message


BLOCKED = "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"


@pytest.mark.parametrize(("high", "expected"), [(16, "proved"), (8, ENCODING_FALSE)])
def test_triton_sizes_are_powers_of_two(high, expected):
    result = verify_added_encoding(
        make_pad_formatter([0, 0], [0, high]), BLOCKED, shape="16x16xf32", result_shape=f"16x{16 + high}xf32"
    )
    assert format_verdict(result) == expected


@pytest.mark.parametrize("encoding", [BLOCKED, "#iree_encoding.padding<[0, 32]>"])
def test_a_rank_change_leaves_an_encoding_stale(encoding):
    def format_collapse(source_type, result_type):
        return f"%y = tensor.collapse_shape %x [[0, 1]] : {source_type} into {result_type}"

    assert (
        format_verdict(verify_added_encoding(format_collapse, encoding, shape="4x4xf32", result_shape="16xf32"))
        == ENCODING_FALSE
    )


@pytest.mark.parametrize("dialect", BUILT_IN_FILES)
def test_built_in_claims_are_satisfiable(dialect):
    assert load_built_in_library(dialect).encodings
    for declaration in load_built_in_library(dialect).encodings:
        check_claim_satisfiable(declaration, Declarations())


def test_vacuous_names_the_false_claim():
    type = format_tensor_type("2x7xf32", BLOCKS)
    text = make_function_text(f"%r: {type}", type)
    result = verify_pair(text, text)
    assert format_verdict(result) == "vacuous"
    assert "dim 1 is a multiple of 4" in result.message


def test_vacuous_on_contents():
    type = format_tensor_type("1x4xf32", TWO_OF_FOUR)
    constant_op = "%c = arith.constant dense<[[1.0, 0.0, 2.0, 3.0]]> : tensor<1x4xf32>"
    text = make_function_text("", type, constant_op, f"%r = tensor.cast %c : tensor<1x4xf32> to {type}")
    result = verify_pair(text, text)
    assert format_verdict(result) == "vacuous"
    assert "at most 2 nonzeros" in result.message


@pytest.mark.parametrize(("inserted", "expected"), [(2, "proved"), (3, ENCODING_FALSE)])
def test_poison_elements_are_unconstrained(inserted, expected):
    def format_partial_poison(source_type, result_type):
        return (
            f"%e = tensor.empty() : {source_type}\n%c = arith.constant dense<5.0> : tensor<1x{inserted}xf32>\n"
            f"%s = tensor.insert_slice %c into %e[0, 0] [1, {inserted}] [1, 1] "
            f": tensor<1x{inserted}xf32> into {source_type}\n"
            f"%y = tensor.cast %s : {source_type} to {result_type}"
        )

    assert (
        format_verdict(
            verify_added_encoding(format_partial_poison, TWO_OF_FOUR, shape="1x4xf32", argument_encoding=None)
        )
        == expected
    )


@pytest.mark.parametrize("encoding", ['"undeclared"', format_sparse_encoding(fields="posWidth = 8")])
def test_claim_is_preserved_by_more_static_type(encoding):
    assert format_verdict(verify_added_encoding(format_cast, encoding, result_shape="16x16xf32")) == "proved"


def verify_replaced_encoding(old, new, shape="?x?xf32", **settings):
    """Return the result for a rewrite that replaces the encoding `old` by `new` on `shape`."""
    source, result = format_tensor_type(shape.replace("4x", "2x", 1), None), format_tensor_type("?x?xf32", old)
    new_type = format_tensor_type(shape, new)
    before, after = (
        make_function_text(
            f"%x: {source}",
            result,
            f"%y = tensor.concat dim(0) %x, %x : ({source}, {source}) -> {type}",
            f"%r = tensor.cast %y : {type} to {result}",
        )
        for type in (result, new_type)
    )
    return verify_pair(before, after, **settings)


@pytest.mark.parametrize(
    ("old", "new", "shape", "expected"),
    [
        ("#stablehlo.bounds<8, 8>", None, "4x4xf32", "proved"),
        ("#stablehlo.bounds<8, 8>", None, "4x?xf32", ENCODING_LOST),
        ("#stablehlo.bounds<8, 8>", "#stablehlo.bounds<?, 8>", "4x?xf32", "proved"),
        ("#stablehlo.bounds<8, 8>", "#stablehlo.bounds<?, 9>", "4x?xf32", ENCODING_LOST),
        ("#stablehlo.bounds<8, 8>", "#stablehlo.bounds<?, 7>", "4x?xf32", ENCODING_FALSE),
        ("#stablehlo.bounds<8, 8>", "#stablehlo.bounds<8, 8>", "4x?xf32", "refuted invalid-ir"),
        ("#iree_encoding.identity", None, "?x?xf32", "proved"),
        (format_sparse_encoding(), None, "4x4xf32", ENCODING_LOST),
    ],
)
def test_accepted_encodings(old, new, shape, expected):
    assert format_verdict(verify_replaced_encoding(old, new, shape)) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"allow_encoding_loss": True},
        {"droppable_encodings": ["#demo.hint"]},
        {"droppable_encodings": ["#demo.hint<1>"]},
        {"declarations": "encoding #demo.hint<$n> { droppable }"},
    ],
)
def test_an_allowed_loss_is_a_note(settings):
    result = verify_replaced_encoding("#demo.hint<1>", None, **settings)
    assert format_verdict(result) == "proved"
    assert "an encoding is lost" in result.notes[0]


def test_droppable_applies_only_to_named_encoding():
    assert (
        format_verdict(
            verify_replaced_encoding("#demo.hint<1>", None, droppable_encodings=["#demo.other", "#demo.hint<2>"])
        )
        == ENCODING_LOST
    )
