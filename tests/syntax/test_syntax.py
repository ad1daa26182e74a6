"""Parsing and printing: types, attributes, constants, float formats, errors, and each op's custom form."""

import math
import pickle
import struct
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from op_families import list_core_ops
from syntax_helpers import (
    convert_to_generic,
    expand_template,
    parse_checked_module,
    reprint_module,
    summarize_functions,
)

import foldcheck
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I64,
    INDEX,
    UNIT,
    AffineExpr,
    AffineMap,
    ArrayAttr,
    ComplexType,
    DenseArray,
    DenseElements,
    DictionaryAttr,
    FloatType,
    FunctionType,
    IntegerType,
    NumberAttr,
    OpaqueAttr,
    OpaqueType,
    SparseElements,
    StringAttr,
    SymbolRef,
    TensorType,
    UnrankedTensorType,
    VectorType,
    wrap_to_signed,
)
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.float_formats import FLOAT_FORMATS, ROUNDING_MODES
from foldcheck.syntax.parser import parse_module
from foldcheck.syntax.source import Chunk, split_chunks

F32, I8 = FloatType("f32"), IntegerType(8)


def make_annotated_op(attribute):
    return f'"my.op"() {{x = {attribute}}} : () -> ()\n'


def parse_annotations(text):
    return [op.attributes["x"] for op in parse_checked_module(text).iter_children()]


def parse_attribute(attribute, prefix="", suffix=""):
    return parse_annotations(f"{prefix}\n{make_annotated_op(attribute)}{suffix}")[0]


PARSED = {
    "i1": I1,
    "ui16": IntegerType(16, "u"),
    "si3": IntegerType(3, "s"),
    "index": INDEX,
    "complex<f32>": ComplexType(F32),
    "tensor<f32>": TensorType((), F32),
    "tensor<0x4xf32>": TensorType((0, 4), F32),
    "tensor<0xf32>": TensorType((0,), F32),
    "tensor< 2 x ? x index >": TensorType((2, DYNAMIC), INDEX),
    "tensor<*xi8>": UnrankedTensorType(I8),
    'tensor<2xi8, "tag">': TensorType((2,), I8, StringAttr("tag")),
    "tensor<2xvector<3xi8>>": TensorType((2,), VectorType((3,), I8)),
    "vector<2x[4]xf32>": VectorType((2, 4), F32, (1,)),
    "(i8) -> ((f32) -> ())": FunctionType((I8,), (FunctionType((F32,), ()),)),
    "memref<?x2xf32>": OpaqueType("memref", "?x2xf32"),
    "!my.handle": OpaqueType("!my.handle"),
    "#my.layout<a = [1, 2]>": OpaqueAttr("#my.layout", "a = [1, 2]"),
    "unit": UNIT,
    "true": NumberAttr(-1, I1),
    "7": NumberAttr(7, I64),
    "255 : i8": NumberAttr(-1, I8),
    "-0x80 : i8": NumberAttr(-128, I8),
    "1.0": NumberAttr(0x3FF << 52, FloatType("f64")),
    "-0.0 : f32": NumberAttr(-(2**31), F32),
    "0x7FC00001 : f32": NumberAttr(0x7FC00001, F32),
    r'"a\n\22\\ // \C3\A9"': StringAttr('a\n"\\ // é'),
    '@outer::@"in ner"': SymbolRef(("outer", "in ner")),
    "[[], i8]": ArrayAttr((ArrayAttr(()), I8)),
    "array<i8: 1, -2>": DenseArray(I8, (1, -2)),
    "array<i64>": DenseArray(I64, ()),
    '{z, "a b" = i8}': DictionaryAttr((("a b", I8), ("z", UNIT))),
    "dense<[[1, 2], [3, -1]]> : tensor<2x2xi8>": DenseElements(TensorType((2, 2), I8), b"\1\2\3\xff"),
    "dense<> : tensor<0xi8>": DenseElements(TensorType((0,), I8), b""),
    "dense<1.0> : vector<9xf32>": DenseElements(VectorType((9,), F32), struct.pack("<f", 1)),
    "sparse<[[0, 1]], [5]> : tensor<2x2xi8>": SparseElements(TensorType((2, 2), I8), (((0, 1), 5),)),
    "sparse<> : tensor<2xi8>": SparseElements(TensorType((2,), I8), ()),
    "affine_map<(i)[n] -> (n, i)>": AffineMap(1, 1, (AffineExpr("s", 0), AffineExpr("d", 0))),
    "affine_map<() -> ()>": AffineMap(0, 0, ()),
}
EQUIVALENT_TEXTS = [
    ("1 : i1", "true"),
    ("{a = 1, b}", "{b = unit, a = 1 : i64}"),
    ("1.5e0 : f16", "0x3E00 : f16"),
    ("memref<2xf32, strided<[1],offset:?>>", "memref<2xf32, strided<[1], offset: ?>>"),
    ("tuple<i8,f32>", "tuple<i8, f32>"),
    ("dense<[4, 4]> : tensor<2xi8>", "dense<4> : tensor<2xi8>"),
    ('dense<"0x0100FEFF"> : tensor<2xi16>', "dense<[1, -2]> : tensor<2xi16>"),
    ('dense<"0x0000803F"> : tensor<3xf32>', "dense<1.0> : tensor<3xf32>"),
    ('dense<"0x05"> : tensor<3xi1>', "dense<[true, false, true]> : tensor<3xi1>"),
    ('dense<"0x01FF"> : tensor<complex<i8>>', "dense<(1, -1)> : tensor<complex<i8>>"),
    (f'dense<"0x{bytes(range(120)).hex()}"> : tensor<120xi8>', f"dense<{list(range(120))}> : tensor<120xi8>"),
    ("sparse<[[2], [0]], 7> : tensor<3xi8>", "sparse<[[0], [2]], [7, 7]> : tensor<3xi8>"),
    ("affine_map<(i, j) -> (i - j * 2)>", "affine_map<(d0, d1) -> (d0 + (d1 * 2) * -1)>"),
    ("affine_map<(i) -> (i floordiv 2 mod 3 + 1)>", "affine_map<(i) -> (((i floordiv 2) mod 3) + 1)>"),
    ("affine_map<(i) -> (-i ceildiv 2)>", "affine_map<(i) -> ((-i) ceildiv 2)>"),
]


@pytest.mark.parametrize("text", PARSED)
def test_attribute_round_trips_to_interned_object(text):
    assert parse_attribute(text) is PARSED[text]
    assert parse_attribute(str(PARSED[text])) is PARSED[text]
    assert pickle.loads(pickle.dumps(PARSED[text])) is PARSED[text]


@pytest.mark.parametrize(("first", "second"), EQUIVALENT_TEXTS, ids=lambda text: text[:40])
def test_equivalent_texts_parse_to_same_object(first, second):
    assert parse_attribute(first) is parse_attribute(second) is parse_attribute(str(parse_attribute(first)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("0.0 : f32", "-0.0 : f32"),
        ("0x7FC00000 : f32", "0x7FC00001 : f32"),
        ("1 : i64", "1 : index"),
        ("i8", "si8"),
        ("tensor<2xi8>", "tensor<2xi8, 0>"),
        ("vector<2xi8>", "vector<[2]xi8>"),
        ('#my.a<"x y">', '#my.a<"x  y">'),
        ("#my.a<x y>", "#my.a<xy>"),
    ],
)
def test_similar_attributes_are_distinct(first, second):
    assert parse_attribute(first) is not parse_attribute(second)


def test_spaces_in_memref_shape_are_ignored():
    assert parse_attribute("memref<2 x ? x f32>") is parse_attribute("memref<2x?xf32>")


def test_attributes_are_immutable():
    with pytest.raises(AttributeError):
        I8.width = 9


def test_attribute_parsing_and_printing_match_mlir(mlir_opt):
    texts = [*PARSED, *(first for first, _ in EQUIVALENT_TEXTS)]
    generic_text = convert_to_generic(mlir_opt, "".join(map(make_annotated_op, texts)))
    retained_indices = [
        index for index, text in enumerate(texts) if "affine_map" not in text
    ]  # MLIR simplifies maps
    reprinted = parse_annotations(generic_text)
    assert [reprinted[index] for index in retained_indices] == [
        parse_attribute(texts[index]) for index in retained_indices
    ]
    assert (
        parse_annotations(
            convert_to_generic(mlir_opt, "".join(make_annotated_op(parse_attribute(text)) for text in texts))
        )
        == reprinted
    )


def test_aliases_expand_everywhere():
    prefix = "!e = f32\n#n = 4 : i8\n#enc = #my.enc<#n, !e>\n!t = tensor<2x!e, #enc>"
    assert parse_attribute("[!t, #n]", prefix) is parse_attribute("[tensor<2xf32, #my.enc<4 : i8, f32>>, 4 : i8]")


def test_alias_is_scoped_to_its_chunk():
    assert [parse_attribute("tensor<!e>", f"!e = {type}").element for type in (F32, I8)] == [F32, I8]


def test_locations_are_ignored():
    with_locations = """#top = loc("a.py":1:2)
    func.func @f(%x: i8 loc("x")) -> i8 {
      %y = arith.addi %x, %x : i8 loc(fused<"why">[#top, callsite("g" at "b.py":3:4)])
      return %y : i8 loc(#below)
    } loc(unknown)
    #below = loc("a.py":5:6 to :9)"""
    without_locations = "func.func @f(%a: i8) -> i8 { %b = arith.addi %a, %a : i8 return %b : i8 }"
    assert (
        parse_checked_module(with_locations).compute_fingerprint()
        == parse_checked_module(without_locations).compute_fingerprint()
    )


def test_a_resource_takes_its_blob_from_its_own_chunk():
    text = "dense_resource<w> : tensor<2xi8>"
    for data in ("0102", "0304"):
        suffix = f'{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{data}" }} }} #-}}'
        assert parse_attribute(text, suffix=suffix).contents is parse_attribute(f'dense<"0x{data}"> : tensor<2xi8>')
    assert parse_attribute(text).contents is None


# Float formats


@pytest.mark.parametrize(("name", "code"), [("f16", "<e"), ("f32", "<f"), ("f64", "<d")])
@given(data=st.binary(min_size=8, max_size=8), value=st.floats(allow_nan=False) | st.floats(-7e4, 7e4))
def test_ieee_formats_agree_with_struct(name, code, data, value):
    format, data = FLOAT_FORMATS[name], data[: struct.calcsize(code)]
    assert repr(float(format.decode(int.from_bytes(data, "little")))) == repr(struct.unpack(code, data)[0])
    try:
        packed = struct.pack(code, value)
    except OverflowError:
        packed = struct.pack(code, math.copysign(math.inf, value))
    assert format.encode(value) == int.from_bytes(packed, "little")


@pytest.mark.parametrize(
    ("value", "by_mode"),
    [
        (2049, [2048, 2048, 2050, 2048, 2050]),
        (-2051, [-2052, -2052, -2050, -2050, -2052]),
        (65520, [math.inf, 65504, math.inf, 65504, math.inf]),
        (2.0**-25, [0, 0, 2.0**-24, 0, 2.0**-24]),
    ],
)
def test_rounding_modes(value, by_mode):
    half = FLOAT_FORMATS["f16"]
    assert [half.decode(half.encode(Fraction(value), mode)) for mode in ROUNDING_MODES] == by_mode


def get_bit_patterns(format):
    if format.width <= 8:
        return range(1 << format.width)
    return [format.encode(x) for x in (0.0, -0.0, 0.1, -3.0, 1e-40, 1e300, Fraction(1, 3), math.inf, math.nan)]


@pytest.mark.parametrize("name", FLOAT_FORMATS)
def test_float_bits_round_trip(name):
    format = FLOAT_FORMATS[name]
    for bits in get_bit_patterns(format):
        value = format.decode(bits)
        assert value != value or format.encode(value) == bits
        assert parse_attribute(f"{format.format_literal(bits)} : {name}").value == wrap_to_signed(
            bits, format.width
        )


@pytest.mark.parametrize("name", FLOAT_FORMATS)
def test_float_literal_parsing_matches_mlir(name, mlir_opt):
    numbers = ["0.1", "1.0", "1.0625", "1.25", "2.5", "3.0", "5.0", "1.0e-3", "1.0e-9", "250.0", "464.0", "1.0e6"]
    if name != "f8E8M0FNU":  # it has neither a sign nor a zero
        numbers += ["0.0", "-0.0", "-1.75", "-1.0e-60", "-1.0e60"]
    if FLOAT_FORMATS[name].width <= 64:  # a wider number need not survive MLIR's decimal text
        numbers += map(hex, get_bit_patterns(FLOAT_FORMATS[name]))
    text = "".join(make_annotated_op(f"{number} : {name}") for number in numbers)
    pairs = zip(
        numbers, parse_annotations(text), parse_annotations(convert_to_generic(mlir_opt, text)), strict=True
    )
    assert [(number, actual, expected) for number, actual, expected in pairs if actual is not expected] == []


# Errors

INVALID_ATTRIBUTES = {
    "f33": "unknown type",
    "#missing": "not defined",
    "256 : i8": "out of range",
    "-1 : ui8": "out of range",
    "1 : f32": "expected a literal of type f32, got '1'",
    "1.5 : i8": "integer",
    "{a, a}": "'a' occurs twice",
    r'"\q"': "escape",
    "tensor<2xtensor<f32>>": "element type",
    "vector<?xf32>": "valid type",
    "complex<index>": "integer or a float",
    "dense<[1, 2]> : tensor<3xi8>": "shape",
    "dense<[[1], [2, 3]]> : tensor<2x2xi8>": "expected 1 items in each row of a constant, got 2",
    "dense<1> : tensor<?xi8>": "static shape",
    'dense<"0x010203"> : tensor<2xi8>': "expected 2 bytes of data",
    'dense<"0xZZ"> : tensor<1xi8>': "hexadecimal",
    "sparse<[[2]], [1]> : tensor<2xi8>": "position [2] is out of bounds",
    "affine_map<(i) -> (j)>": "not an input",
    "affine_map<(i, i) -> (i)>": "expected distinct affine map inputs, got (i, i)",
}
INVALID_LINES = {
    **{make_annotated_op(text).strip(): reason for text, reason in INVALID_ATTRIBUTES.items()},
    "%y = arith.addi %x, %nowhere : i8": "%nowhere is not defined",
    "%x = arith.constant 1 : i8": "%x is defined twice",
    "%y, %z = arith.addi %x, %x : i8": "expected 1 result names for arith.addi, got 2",
    "%y = arith.addi %x %x : i8": "expected ','",
    "%y = arith.cmpi less, %x, %x : i8": "less",
    '"my.op"(%x) : () -> ()': "expected 1 operand types for my.op, got 0",
}


@pytest.mark.parametrize("line", INVALID_LINES)
def test_error_is_reported_with_its_file_line(line, no_tools):
    text = f"func.func @f() {{ return }}\n// -----\n\nfunc.func @g(%x: i8) {{\n{line}\nreturn\n}}"
    valid, invalid = foldcheck.verify_text(text, text).results
    assert (valid.verdict, invalid.verdict, invalid.line) == ("proved", "error", 5)
    assert INVALID_LINES[line] in invalid.message


def test_an_alias_cannot_be_defined_twice():
    with pytest.raises(InputError, match="defined twice") as caught:
        parse_module(Chunk("#a = 1\n#a = 2", 10), OP_DEFINITIONS)
    assert caught.value.line == 11


def test_unknown_syntax_affects_only_its_function():
    text = "func.func @f() {\n  my.op <1> { }\n  return\n}\nfunc.func @g() { return }"
    first, second = parse_module(Chunk(text), OP_DEFINITIONS).iter_children()
    assert (first.parse_error.op_name, first.parse_error.line, second.parse_error) == ("my.op", 2, None)


def test_chunks_record_start_lines():
    assert [chunk.line for chunk in split_chunks("a\n// -----\nb\nc\n// -----\n")] == [1, 2, 5]


# Ops

PARAMETERS = (
    "%i: index, %n: i32, %x: f32, %c: i1, %t: tensor<4x6xf32>, %d: tensor<?xf32>, %u: tensor<*xf32>,"
    " %k: tensor<2x1xindex>, %s: tensor<2xindex>, %rows: tensor<2x6xf32>, %m: tensor<4x6xi1>, %g: (i32) -> i32"
)


SAMPLES = [
    *expand_template(
        "arith.NAME %n, %n : i32", "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui"
    ),
    *expand_template(
        "arith.NAME %i, %i {note = 1} : index", "maxsi maxui minsi minui andi ori xori shli shrsi shrui"
    ),
    *expand_template("arith.NAME %n, %n overflow<nsw, nuw> : i32", "addi subi muli shli"),
    *expand_template("arith.NAME %n, %n exact : i32", "divsi divui shrsi shrui"),
    *expand_template("arith.NAME %n, %n : i32", "mulsi_extended mului_extended"),
    *expand_template("index.NAME %i, %i", "add sub mul divs divu ceildivs ceildivu floordivs rems remu"),
    *expand_template("index.NAME %i, %i {note}", "maxs maxu mins minu and or xor shl shrs shru"),
    *expand_template(
        "arith.NAME %t, %t : tensor<4x6xf32>", "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
    ),
    *expand_template("arith.addf %x, %x fastmath<NAME> : f32", "none fast nnan,ninf nsz,reassoc afn,contract,arcp"),
    *expand_template("arith.cmpi NAME, %n, %n : i32", "eq ne slt sle sgt sge ult ule ugt uge"),
    *expand_template("index.cmp NAME(%i, %i)", "eq ne slt sle sgt sge ult ule ugt uge"),
    *expand_template(
        "arith.cmpf NAME, %x, %x : f32", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
    ),
    *expand_template("arith.NAME %n : i32 to i64", "extsi extui"),
    *expand_template("NAME %n : i32 to index", "arith.index_cast arith.index_castui index.casts index.castu"),
    *expand_template("arith.NAME %n : i32 to f32", "sitofp uitofp bitcast"),
    *expand_template("arith.NAME %x : f32 to i8", "fptosi fptoui"),
    *expand_template("arith.truncf %x NAME : f32 to f16", " ".join([*ROUNDING_MODES, "fastmath<contract>"])),
    *expand_template("affine.NAME affine_map<(d0)[s0] -> (d0 + s0, 4)>(%i)[%i]", "min max"),
    "affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%i) {note}",
    "affine.delinearize_index %i into (%i, 3) : index, index, index",
    "affine.linearize_index disjoint [%i, %i] by (2, %i) : index",
    "affine.linearize_index [%i, %i] by (4) : index",
    "arith.addui_extended %n, %n : i32, i1",
    "arith.cmpf olt, %t, %t fastmath<nnan> : tensor<4x6xf32>",
    "arith.constant {note} dense<[1.5, -0.0]> : tensor<2xf32>",
    "arith.constant true",
    "arith.extf %x fastmath<contract> : f32 to f64",
    "arith.negf %x : f32",
    "arith.select %c, %t, %t : tensor<4x6xf32>",
    "arith.select %m, %t, %t : tensor<4x6xi1>, tensor<4x6xf32>",
    "arith.trunci %n overflow<nuw> : i32 to i8",
    "complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>",
    "func.call @callee(%n) {no_inline} : (i32) -> i32",
    "func.call_indirect %g(%n) : (i32) -> i32",
    "func.constant @callee : (i32) -> i32",
    "index.bool.constant false",
    "index.constant -3",
    "index.sizeof",
    "tensor.bitcast %d : tensor<?xf32> to tensor<?xui32>",
    "tensor.cast %u {note} : tensor<*xf32> to tensor<3xf32>",
    "tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>",
    "tensor.concat dim(0) %t, %rows : (tensor<4x6xf32>, tensor<2x6xf32>) -> tensor<6x6xf32>",
    "tensor.dim {note} %u, %i : tensor<*xf32>",
    "tensor.empty(%i) : tensor<2x?xf32>",
    "tensor.expand_shape %d [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>",
    "tensor.extract %t[%i, %i] : tensor<4x6xf32>",
    "tensor.extract_slice %t[1, %i] [1, %i] [1, -1] : tensor<4x6xf32> to tensor<?xf32>",
    "tensor.from_elements %x, %x : tensor<1x2xf32>",
    "tensor.from_elements : tensor<0xf32>",
    *expand_template(
        "tensor.gather %t[%k] gather_dims([0]) NAME : (tensor<4x6xf32>, tensor<2x1xindex>) -> tensor<2x6xf32>",
        "unique {note}",
    ),
    "tensor.generate %i { ^bb0(%j: index): tensor.yield %j : index } : tensor<?xindex>",
    "tensor.insert %x into %d[%i] : tensor<?xf32>",
    "tensor.insert_slice %d into %t[%i, 0] [1, %i] [1, %i] : tensor<?xf32> into tensor<4x6xf32>",
    *expand_template(
        "tensor.pad %d NAME high[2] { ^bb0(%j: index): tensor.yield %x : f32 } : tensor<?xf32> to tensor<?xf32>",
        "low[%i] low[0]",
    ),
    "tensor.pad %d nofold low[1] high[%i] { ^bb0(%j: index): tensor.yield %x : f32 } {note}"
    " : tensor<?xf32> to tensor<9xf32>",
    "tensor.rank %u : tensor<*xf32>",
    "tensor.reshape %d(%s) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>",
    "tensor.scatter %rows into %t[%k] scatter_dims([0]) unique"
    " : (tensor<2x6xf32>, tensor<4x6xf32>, tensor<2x1xindex>) -> tensor<4x6xf32>",
    "tensor.splat %x : tensor<2xf32>",
    "tensor.splat %x[%i] : tensor<?xf32>",
    "ub.poison : tensor<2xf32>",
]
OPS = "\n".join(
    [
        *(f"func.func @f{index}({PARAMETERS}) {{\n{sample}\nreturn\n}}" for index, sample in enumerate(SAMPLES)),
        "func.func private @callee(i32) -> i32",
    ]
)


@pytest.fixture(scope="module")
def parsed_summaries():
    return summarize_functions(OPS)


@pytest.fixture(scope="module")
def mlir_summaries(mlir_opt):
    return summarize_functions(convert_to_generic(mlir_opt, OPS))


def test_every_defined_op_has_a_sample(parsed_summaries):
    assert list_core_ops() - {name for function in parsed_summaries for name, *_ in function} == set()


@pytest.mark.parametrize("index", range(len(SAMPLES)), ids=[sample[:48] for sample in SAMPLES])
def test_custom_form_matches_mlir_generic_form(index, parsed_summaries, mlir_summaries):
    assert parsed_summaries[index] == mlir_summaries[index]


@pytest.mark.parametrize("form", ["custom", "generic"])
def test_printed_form_round_trips(form, parsed_summaries):
    assert summarize_functions(reprint_module(OPS, form)) == parsed_summaries


@pytest.mark.parametrize("form", ["custom", "generic"])
@pytest.mark.parametrize("origin", ["custom", "generic"])
def test_mlir_parses_printed_form_as_same_ops(origin, form, mlir_opt, mlir_summaries):
    text = OPS if origin == "custom" else convert_to_generic(mlir_opt, OPS)
    assert summarize_functions(convert_to_generic(mlir_opt, reprint_module(text, form))) == mlir_summaries


def test_mlir_custom_forms_with_locations_are_parsed(mlir_opt, parsed_summaries):
    text = convert_to_generic(mlir_opt, OPS, "--mlir-print-op-generic=false", "--mlir-print-debuginfo")
    assert "arith.addi %" in text
    assert summarize_functions(text) == parsed_summaries
