"""Sample functions for the named ops of linalg."""

import re

from op_families import list_loop_ops

from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.dialects.linalg.region_builders import BINARY_FUNCTION_OPS, UNARY_FUNCTION_OPS
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.context import term_scope
from foldcheck.semantics.smt.terms import make_int
from foldcheck.syntax.ir.attributes import I64, DenseElements, DictionaryAttr, TensorType, join_with_commas
from foldcheck.syntax.ir.operation import Operation


def make_named_op(name, inputs, output, attributes=""):
    """Return a function with one named op. A shape abbreviates a tensor type of that shape."""
    types = [f"tensor<{type}>" if re.match(r"[\d?]+x", type) else type for type in [*inputs, output]]
    parameters = join_with_commas(f"%a{operand_index}: {type}" for operand_index, type in enumerate(types))
    ins = (
        f"ins({join_with_commas(f'%a{operand_index}' for operand_index in range(len(inputs)))} "
        f": {join_with_commas(types[:-1])})"
    )
    op = f"linalg.{name} {attributes} {ins} outs(%a{len(inputs)} : {types[-1]}) -> {types[-1]}"
    return f"func.func @f({parameters}) -> {types[-1]} {{\n%y = {op}\nreturn %y : {types[-1]}\n}}\n"


def make_fixed_rank_op(name):
    """Return a sample with a distinct extent for each loop, and a distinct stride and dilation for each window."""
    op, definition = Operation(name), OP_DEFINITIONS[name]
    window_count = sum(index.kind == "+" for index in definition.get_indexing_maps(op)[0].results)
    for start, attribute_name in (
        enumerate(("strides", "dilations")) if "strides" in definition.inherent_attributes else ()
    ):
        data = b"".join((start + 2 * dim + 1).to_bytes(8, "little") for dim in range(window_count))
        op.attributes[attribute_name] = DenseElements(TensorType((window_count,), I64), data)
    with term_scope():
        last_iteration = [make_int(loop + 1) for loop in range(definition.get_indexing_maps(op)[0].dim_count)]
        shapes = [
            "".join(f"{i.lower_bound + 1}x" for i in apply_map(map, last_iteration, []))
            for map in definition.get_indexing_maps(op)
        ]
    narrow, wide = ("i8", "i32") if "unsigned" in name else ("i8", "f32")
    attributes = str(DictionaryAttr(tuple(sorted(op.attributes.items()))))
    inputs = [shape + narrow for shape in shapes[:-1]]
    return make_named_op(name.removeprefix("linalg."), inputs, f"tensor<{shapes[-1]}{wide}>", attributes)


def format_indexing_maps(loops, *results):
    return f"indexing_maps = [{join_with_commas(f'affine_map<({loops}) -> ({result})>' for result in results)}]"


FIXED_RANK_NAME_PARTS = ("conv", "pooling", "matmul", "vec", "mmt4d", "linalg.dot")


UNSIGNED_CAST = "{cast = #linalg.type_fn<cast_unsigned>}"


NAMED_OP_SAMPLES = [
    *(
        make_fixed_rank_op(name)
        for name in sorted(list_loop_ops())
        if name.startswith("linalg.") and re.search("|".join(FIXED_RANK_NAME_PARTS), name)
    ),
    *(make_named_op(name, ["2x?xf32"], "2x?xf32") for name in UNARY_FUNCTION_OPS),
    *(
        make_named_op(name, ["2x3xf32"] * 2, "2x3xf32")
        for name in ("add", "sub", "mul", "div", "max", "min", "powf")
    ),
    *(
        make_named_op(name, ["3xi8"] * 2, "3xi8")
        for name in ("add", "sub", "mul", "div", "div_unsigned", "max", "min")
    ),
    *(make_named_op(name, ["3xi1"] * 2, "3xi1") for name in ("add", "mul")),
    *(make_named_op(name, ["3xcomplex<f32>"] * 2, "3xcomplex<f32>") for name in ("add", "mul")),
    *(
        make_named_op("elementwise", [f"3x{type}"] * 2, f"3x{type}", f"kind = #linalg.elementwise_kind<{name}>")
        for name, (on_floats, *_) in BINARY_FUNCTION_OPS.items()
        for type in ["f32" if on_floats else "i8"]
    ),
    make_named_op(
        "elementwise",
        ["3xf32"],
        "2x3xf32",
        "kind = #linalg.elementwise_kind<negf> " + format_indexing_maps("i, j", "j", "i, j"),
    ),
    *(
        make_named_op("copy", [f"3x{source}"], f"3x{target}", cast)
        for source, target in map(
            str.split, ["i8 i16", "i16 i8", "i8 f32", "f32 i8", "f16 f32", "f32 f16", "index i8"]
        )
        for cast in ("", UNSIGNED_CAST)
    ),
    make_named_op("select", ["3xi1", "3xf32", "3xf32"], "3xf32"),
    make_named_op("fill", ["f32"], "2x?xf32"),
    make_named_op("fill_rng_2d", ["f64", "f64", "i32"], "2x3xf32"),
    make_named_op(
        "matmul",
        ["4x2xi8", "4xi8"],
        "2x3xi32",
        format_indexing_maps("m, n, k", "k, m", "k", "m, n") + UNSIGNED_CAST,
    ),
    make_named_op(
        "batch_matmul",
        ["2x4xf32", "5x3x4xf32"],
        "5x2x3xf32",
        format_indexing_maps("b, m, n, k", "m, k", "b, n, k", "b, m, n"),
    ),
    make_named_op(
        "contract", ["2x4xf32", "4x3xf32"], "3x2xf32", format_indexing_maps("m, n, k", "m, k", "k, n", "n, m")
    ),
]
