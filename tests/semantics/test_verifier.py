"""Each op's verifier accepts and rejects what MLIR 22's does.

A case is one op in generic form, which can express any verifier error. `<2x?>` is short for `tensor<2x?xf32>`.
"""

import re
import subprocess

import pytest
from op_families import list_core_ops

import foldcheck

VALID, INVALID = [], []
CRASHING = []  # invalid ops on which MLIR 22's verifier or printer crashes


def expand_tensor_types(text):
    return re.sub(r"(?<![\w>])<([\d?*x]*)>", lambda match: f"tensor<{match[1]}{'x' if match[1] else ''}f32>", text)


def format_function(op, operands):
    parameters = ", ".join(f"%{name}: {type}" for name, type in zip("abcd", operands, strict=False))
    return expand_tensor_types(f"func.func @f({parameters}) {{\n{op}\nreturn\n}}\nfunc.func private @g(i8) -> i8\n")


def add_cases(names, valid, invalid, crashing=()):
    """Add a case per op in `names` and signature: `operand types -> result types | properties | region`."""
    for name in names.split():
        for signatures, group in ((valid, VALID), (invalid, INVALID), (crashing, CRASHING)):
            for signature in signatures:
                types, properties, region = (slice_type.strip() for slice_type in f"{signature}||".split("|")[:3])
                operands, results = (slice_type.split() for slice_type in types.split("->"))
                values = ", ".join(f"%{letter}" for letter in "abcd"[: len(operands)])
                middle = (f"<{{{properties}}}>" if properties else "") + (f" ({{{region}}})" if region else "")
                op = f'"{name}"({values}) {middle} : ({", ".join(operands)}) -> ({", ".join(results)})'
                group.append(pytest.param(format_function(op, operands), id=f"{name} {signature}"))


def add_prefix(prefix, names):
    return " ".join(f"{prefix}.{name}" for name in names.split())


def format_arrays(**values):
    return ", ".join(
        f"{name} = array<{'i32' if name == 'operandSegmentSizes' else 'i64'}{': ' if text else ''}{text}>"
        for name, text in values.items()
    ).replace("?", str(-(2**63)))


add_cases(
    add_prefix("arith", "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui")
    + " "
    + add_prefix("arith", "maxsi maxui minsi minui andi ori xori shli shrsi shrui"),
    ["index index -> index", "vector<2xi8> vector<2xi8> -> vector<2xi8>"],
    ["i8 i16 -> i8", "f32 f32 -> f32", "ui8 ui8 -> ui8"],
)
add_cases("arith.addi", [], ["i8 -> i8", "i8 i8 ->", "i8 i8 -> i8 i8", "i8 i8 -> i8 | overflowFlags = 1.0"])
add_cases(
    add_prefix("index", "add sub mul divs divu ceildivs ceildivu floordivs rems remu")
    + " "
    + add_prefix("index", "maxs maxu mins minu and or xor shl shrs shru"),
    ["index index -> index"],
    ["i64 index -> index", "index index -> i64"],
)
add_cases(
    add_prefix("arith", "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"),
    ["bf16 bf16 -> bf16", "<*> <*> -> <*>"],
    ["i8 i8 -> i8", "f32 f32 -> f64", "<2> <3> -> <2>"],
)
add_cases(
    "arith.addf",
    ["<2> <?> -> <2>"],
    ["<2> f32 -> <2>", "<2> <3> -> <?>", "<2> vector<2xf32> -> <2>", "<2> <2> -> tensor<2xf32,1>"],
)
add_cases("arith.negf", ["<?> -> <?>"], ["i8 -> i8", "f32 -> f16"])
add_cases("arith.addui_extended", ["i8 i8 -> i8 i1"], ["i8 i8 -> i8 i8", "i8 i8 -> i8", "i8 i16 -> i8 i1"])
add_cases(
    "arith.mulsi_extended arith.mului_extended", ["i8 i8 -> i8 i8"], ["i8 i8 -> i8 i16", "f32 f32 -> f32 f32"]
)
add_cases(
    "arith.cmpi",
    ["i8 i8 -> i1 | predicate = 9", "tensor<?xi8> tensor<?xi8> -> tensor<?xi1> | predicate = 0"],
    ["i8 i8 -> i1 | predicate = 10", "i8 i8 -> i1", "i8 i8 -> i8 | predicate = 0", "i8 i4 -> i1 | predicate = 0"],
)
add_cases(
    "arith.cmpf",
    ["f32 f32 -> i1 | predicate = 15"],
    ["f32 f32 -> i1 | predicate = 16", "<2> <2> -> i1 | predicate = 1", "i8 i8 -> i1 | predicate = 1"],
)
EQ = "pred = #index<cmp_predicate eq>"
add_cases("index.cmp", [f"index index -> i1 | {EQ}"], [f"index index -> index | {EQ}", "index index -> i1"])
add_cases(
    "arith.select",
    ["i1 <2> <2> -> <2>", "tensor<2xi1> <2> <2> -> <2>"],
    ["i8 f32 f32 -> f32", "i1 <2> <?> -> <2>", "tensor<3xi1> <2> <2> -> <2>"],
)
add_cases(
    "arith.extsi arith.extui",
    ["i1 -> i8", "tensor<?xi8> -> tensor<?xi9>"],
    ["i8 -> i8", "i8 -> index", "tensor<2xi8> -> tensor<?xi9>", "tensor<2xi8,1> -> tensor<2xi9>"],
)
add_cases("arith.trunci", ["i8 -> i1"], ["i8 -> i8", "index -> i8"])
add_cases("arith.extf", ["f16 -> f32"], ["f16 -> bf16", "f32 -> f16"])
add_cases(
    "arith.truncf", ["f32 -> f16 | roundingmode = 4 : i32"], ["f32 -> f32", "f32 -> f16 | roundingmode = 5 : i32"]
)
add_cases("arith.sitofp arith.uitofp", ["i1 -> f64"], ["index -> f32", "f32 -> f32", "i8 -> <2>"])
add_cases("arith.fptosi arith.fptoui", ["f64 -> i1"], ["f32 -> index", "i8 -> i8"])
add_cases(
    "arith.index_cast arith.index_castui",
    ["i8 -> index", "tensor<2xindex> -> tensor<2xi8>", "memref<2xi8> -> memref<2xindex>"],
    ["i8 -> i64", "index -> index", "index -> ui8", "memref<2xf32> -> memref<2xindex>"],
)
add_cases(
    "index.casts index.castu", ["ui8 -> index", "index -> i8"], ["i8 -> i16", "index -> index", "f32 -> index"]
)
add_cases(
    "arith.bitcast",
    ["f32 -> i32", "memref<2xf32> -> memref<2xi32>"],
    ["f32 -> i16", "index -> i64", "<2> -> tensor<3xi32>", "memref<2xf32> -> memref<2xi8>"],
)
add_cases(
    "arith.constant",
    ["-> i8 | value = 1 : i8", "-> <2> | value = dense<1.0> : <2>"],
    ["-> i8 | value = 1", "-> i8", "-> ui8 | value = 1 : ui8", '-> i8 | value = "a" : i8'],
)
add_cases(
    "index.constant", ["-> index | value = 1 : index"], ["-> index | value = 1", "-> i64 | value = 1 : index"]
)
add_cases("index.bool.constant", ["-> i1 | value = true"], ["-> i8 | value = 1 : i8"])
add_cases("index.sizeof", ["-> index"], ["-> i64", "index -> index"])
add_cases(
    "complex.constant",
    ["-> complex<f64> | value = [1.0, 2.0]"],
    [f"-> complex<f64> | value = [{parts}]" for parts in ("1.0", "1.0, 2.0 : f32", '1.0, 2.0, "a"')],
)
add_cases("ub.poison", ["-> <?>"], ["->", "i8 -> i8"])
add_cases(
    "func.call",
    ["i8 -> i8 | callee = @g"],
    ["i8 -> i8 | callee = @h", "-> i8 | callee = @g", "i8 -> | callee = @g"],
)
add_cases("func.return", [], ["->"])
add_cases("tensor.yield", [], ["f32 ->"])

ONE, TWO, NONE = (f"map = affine_map<(i) -> ({results})>" for results in ("i", "i, 2", ""))
add_cases("affine.apply", [f"index -> index | {ONE}"], [f"index -> index | {TWO}", f"i64 -> index | {ONE}"])
add_cases("affine.min affine.max", [f"index -> index | {TWO}"], [f"-> index | {TWO}", f"index -> index | {NONE}"])
add_cases(
    "affine.delinearize_index",
    [f"index -> index index | {format_arrays(static_basis=basis)}" for basis in ("2", "2, 3")],
    [f"index -> index index | {format_arrays(static_basis=basis)}" for basis in ("", "2, 3, 4", "2, 0", "-1", "?")],
)
add_cases(
    "affine.linearize_index",
    [f"index index -> index | {format_arrays(static_basis=b, operandSegmentSizes='2, 0')}" for b in ("2", "2, 3")],
    [
        f"index index -> index | {format_arrays(static_basis=b, operandSegmentSizes='2, 0')}"
        for b in ("", "2, 3, 4", "?")
    ],
)

add_cases("tensor.empty", ["index -> <2x?>", "-> <0>"], ["-> <?>", "index -> <2>", "-> <*>", "i64 -> <?>"])
add_cases("tensor.splat", ["f32 index -> <?>", "f32 -> <>"], ["f32 -> <?>", "f64 -> <2>", "f32 index -> <2>"])
add_cases("tensor.from_elements", ["f32 f32 -> <2x1>", "-> <0>"], ["f32 -> <2>", "f32 -> <?>", "f32 f64 -> <2>"])
add_cases(
    "tensor.extract", ["<> -> f32", "<?> index -> f32"], ["<2> -> f32", "<2> index -> f64", "<*> index -> f32"]
)
add_cases(
    "tensor.insert", ["f32 <2> index -> <2>"], ["f32 <2> index -> <?>", "f64 <2> index -> <2>", "f32 <2> -> <2>"]
)
add_cases("tensor.rank", ["<*> -> index", "<> -> index"], ["f32 -> index", "<2> -> i64"])
add_cases("tensor.dim", ["<*> index -> index"], ["<> index -> index", "<2> i64 -> index", "<2> index -> i64"])
add_cases(
    "tensor.cast",
    ["<2x?> -> <?x3>", "<*> -> <>", "<2> -> tensor<2xf32,1>"],
    ["<2> -> <3>", "<?> -> <?x?>", "<2> -> tensor<2xi32>", "f32 -> f32"],
)
add_cases(
    "tensor.bitcast",
    ["<2> -> tensor<?xui32>", "<*> -> tensor<2xi32>"],
    ["<2> -> tensor<2xi16>", "<2> -> tensor<3xi32>", "tensor<2xindex> -> tensor<2xi64>"],
)
add_cases(
    "tensor.reshape",
    ["<6> tensor<2xi8> -> <2x3>", "<*> tensor<?xindex> -> <*>", "<1> tensor<0xindex> -> <>"],
    ["<6> tensor<2xi8> -> <2x2>", "<6> tensor<?xi8> -> <6>", "<6> tensor<1xi8> -> <2x3>", "<6> <1> -> <6>"],
)
add_cases(
    "tensor.concat",
    ["<2> <3> -> <5> | dim = 0", "<2> <3> -> <?> | dim = 0", "<2x?> <?x3> -> <7x3> | dim = 0"],
    [f"{types} | dim = 0" for types in ("<2> <3> -> <6>", "<1x2> <1x3> -> <2x?>", "-> <0>", "<2> <2x1> -> <4>")]
    + ["<2> -> <2> | dim = 1", "<2> -> tensor<2xi8> | dim = 0"],
)
add_cases("tensor.concat", [], [], crashing=["<2> -> <2> | dim = -1"])
add_cases("arith.select", [], [], crashing=["tensor<2xi1> f32 f32 -> f32"])

REASSOCIATION = "reassociation = [[0, 1]]"
add_cases(
    "tensor.collapse_shape",
    [f"<2x3> -> <6> | {REASSOCIATION}", f"<2x?> -> <?> | {REASSOCIATION}", "<1x1> -> <> | reassociation = []"],
    [f"{types} | {REASSOCIATION}" for types in ("<2x3> -> <5>", "<2x3> -> <?>", "<2x?> -> <6>", "<2x3x1> -> <6>")]
    + ["<2x3> -> <6> | reassociation = [[1, 0]]", "<2x3> -> <2x3> | reassociation = [[0, 1], []]"],
)


def format_expand_shape(types, shape):
    return f"{types} | {REASSOCIATION}, {format_arrays(static_output_shape=shape)}"


add_cases(
    "tensor.expand_shape",
    [format_expand_shape("<6> -> <2x3>", "2, 3"), format_expand_shape("<?> index index -> <?x?>", "?, ?")],
    [
        format_expand_shape("<6> -> <2x4>", "2, 4"),
        format_expand_shape("<6> -> <2x3>", "6"),
        format_expand_shape("<?> -> <?x3>", "?, 3"),
        format_expand_shape("<?> -> <2x3>", "2, 3"),
        format_expand_shape("<6> index -> <?x3>", "?, 3"),
    ],
)


def format_slice(tensor_type, slice_type, offsets, sizes, strides, is_insert):
    counts = [text.count("?") for text in (offsets, sizes, strides)]
    segments = ", ".join(map(str, [1] * (1 + is_insert) + counts))
    properties = format_arrays(
        static_offsets=offsets, static_sizes=sizes, static_strides=strides, operandSegmentSizes=segments
    )
    indices = " index" * sum(counts)
    return (
        f"{slice_type} {tensor_type}{indices} -> {tensor_type} | {properties}"
        if is_insert
        else f"{tensor_type}{indices} -> {slice_type} | {properties}"
    )


VALID_SLICES = [
    ("<8>", "<3>", "1", "3", "3"),
    ("<8>", "<3>", "4", "3", "-2"),
    ("<8>", "<3>", "4", "3", "0"),
    ("<8>", "<0>", "0", "0", "1"),
    ("<8>", "<?>", "?", "?", "1"),
    ("<?>", "<9>", "9", "9", "9"),
    ("<4x4>", "<2>", "0, 0", "1, 2", "1, 1"),
    ("<4x4>", "<>", "3, 3", "1, 1", "1, 1"),
]
INVALID_SLICES = [
    ("<8>", "<3>", "2", "3", "3"),
    ("<8>", "<1>", "8", "1", "1"),
    ("<8>", "<0>", "9", "0", "1"),
    ("<8>", "<1>", "-1", "1", "1"),
    ("<8>", "<?>", "0", "3", "1"),
    ("<8>", "<3>", "0", "?", "1"),
    ("<8>", "tensor<3xi8>", "0", "3", "1"),
    ("<4x4>", "<2>", "0, 0", "2, 2", "1, 1"),
    ("<4x4>", "<2>", "0", "2", "1"),
]
for inserts, name in enumerate(("tensor.extract_slice", "tensor.insert_slice")):
    add_cases(name, *([format_slice(*row, inserts) for row in rows] for rows in (VALID_SLICES, INVALID_SLICES)))

BODY = "^bb0(%i: index): %v = arith.constant 0.0 : f32 tensor.yield %v : f32"
INVALID_BODIES = [
    BODY.replace("f32", "f64"),
    BODY.replace("index", "i64"),
    BODY.replace("index", "index, %j: index"),
    BODY.partition("tensor.yield")[0],
]
add_cases(
    "tensor.generate",
    [f"index -> <?> || {BODY}"],
    [f"-> <?> || {BODY}", "-> <2>", *(f"-> <2> || {body}" for body in INVALID_BODIES)],
)


def format_pad(types, low="1", body=BODY):
    segments = f"1, {types.count('index')}, 0"
    return f"{types} | {format_arrays(static_low=low, static_high='2', operandSegmentSizes=segments)} | {body}"


add_cases(
    "tensor.pad",
    [
        format_pad("<2> -> <5>"),
        format_pad("<?> -> <5>"),
        format_pad("<2> index -> <9>", "?"),
        format_pad("<2> -> <3>", "-1"),
    ],
    [format_pad("<2> -> <6>"), format_pad("<2> -> <?>"), format_pad("<2> -> <5x1>")]
    + [format_pad("<2> -> <5>", body=body) for body in INVALID_BODIES],
    crashing=[format_pad("<2> -> <5>", "?")],
)

VALID_COORDINATES = [("5x1xi8", "<5x1x3>", "0"), ("5x1xindex", "<5x4>", "1"), ("2xindex", "<>", "0, 1")]
INVALID_COORDINATES = [
    ("5x1xi8", "<5x4>", "0"),
    ("5x2xi8", "<5x3>", "0"),
    ("5x2xi8", "<5>", "1, 0"),
    ("5x1xi8", "<5x4x3>", "2"),
    ("5x1xf32", "<5x3>", "0"),
]
COORDINATES = (VALID_COORDINATES, INVALID_COORDINATES)
add_cases(
    "tensor.gather",
    *(
        [f"<4x3> tensor<{k}> -> {part} | {format_arrays(gather_dims=d)}" for k, part, d in rows]
        for rows in COORDINATES
    ),
)
add_cases(
    "tensor.scatter",
    *(
        [f"{part} <4x3> tensor<{k}> -> <4x3> | unique, {format_arrays(scatter_dims=d)}" for k, part, d in rows]
        for rows in COORDINATES
    ),
)
add_cases("tensor.scatter", [], [f"<3> <4x3> tensor<1xi8> -> <4x3> | {format_arrays(scatter_dims='0')}"])

CALLEE = "%f = func.constant @g : (i8) -> i8\n"
VALID.append(
    pytest.param(format_function(CALLEE + "func.call_indirect %f(%a) : (i8) -> i8", ["i8"]), id="indirect call")
)
INVALID += [
    pytest.param(text, id=name)
    for name, text in {
        "a use with another type": format_function("arith.addi %a, %a : i16", ["i8"]),
        "a use above its definition": format_function(
            "arith.addi %x, %x : i8\n%x = arith.addi %a, %a : i8", ["i8"]
        ),
        "a use in its own definition": format_function("%x = arith.addi %x, %a : i8", ["i8"]),
        "a return of another type": "func.func @f(%a: i8) -> i16 { return %a : i8 }\n",
        "no terminator": "func.func @f() { %x = index.sizeof }\n",
        "a constant of no function": format_function("func.constant @h : (i8) -> i8", []),
        "a function constant of another type": format_function("func.constant @g : (i8) -> i16", []),
        "an indirect call of a number": format_function('"func.call_indirect"(%a) : (i8) -> ()', ["i8"]),
    }.items()
]


def make_pack_case(tile, size, count):
    """Return a `linalg.pack` case whose dynamic tile is a constant, which MLIR's verifier inspects."""
    op = f"linalg.pack %a inner_dims_pos = [0] inner_tiles = [%t] into %b : <{size}> -> <{count}x?>"
    text = format_function(f"%t = arith.constant {tile} : index\n{op}", [f"<{size}>", f"<{count}x?>"])
    return pytest.param(text, id=f"{count} constant tiles of {tile} for {size}")


VALID += [make_pack_case(2, 6, 3), make_pack_case(2, 6, 4)]
INVALID += [make_pack_case(0, "?", "?"), make_pack_case(4, 6, 2), make_pack_case(4, 6, "?")]
INVALID.append(pytest.param(format_function("linalg.index 0 : index", []), id="an index of no loop"))
TEXTS = [case.values[0] for case in VALID + INVALID]


@pytest.mark.parametrize("text", VALID)
def test_a_valid_op_is_accepted(text, no_tools):
    (result,) = foldcheck.verify_text(text, text).results
    assert result.verdict in ("proved", "vacuous", "unsupported"), result.message


@pytest.mark.parametrize("text", INVALID + CRASHING)
def test_an_invalid_op_is_rejected(text, no_tools):
    (result,) = foldcheck.verify_text(text, text).results
    assert result.verdict == "error"
    assert result.message.startswith("`before` is invalid")


def test_mlir_verifier_agrees(mlir_opt):
    modules = [f"module @case{number} {{\n{text}}}\n" for number, text in enumerate(TEXTS)]
    command = [mlir_opt, "--split-input-file", "--mlir-disable-threading", "--mlir-print-op-generic"]
    process = subprocess.run(command, input="// -----\n".join(modules), capture_output=True, text=True, check=False)
    assert process.returncode == 1, process.stderr[-3000:]
    accepted = set(map(int, re.findall(r'"case(\d+)"', process.stdout)))
    assert [case.id for n, case in enumerate(VALID + INVALID) if (n in accepted) != (n < len(VALID))] == []


@pytest.mark.parametrize("group", [VALID, INVALID], ids=["valid", "invalid"])
def test_every_defined_op_has_a_case(group):
    covered_ops = {name for case in group for name in re.findall(r"[a-z]+\.[a-z_.]+", case.values[0])}
    assert list_core_ops() - covered_ops == set()
