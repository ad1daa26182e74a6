"""Rewrites the generated ops that MLIR 22 cannot lower, or lowers incorrectly, into ops that it can."""

import ast
import re

from foldcheck.syntax.ir.attributes import join_with_commas

GATHER_OR_SCATTER = (
    r"tensor\.(?:gather|scatter) (%\w+)(?: into (%\w+))?\[(%\w+)\] \w+\((.*?)\).* : \((.*)\) -> (.*)"
)
MIN_NORMAL_BITS = {"f32": "0x00800000", "f64": "0x0010000000000000"}


def wrap_in_op(body, type):
    """Return one op that runs `body` and returns its `%y`."""
    region = f"{{\n{body}\nscf.yield %y : {type}\n}}"
    return f"scf.if %true -> ({type}) {region} else {region}"


def lower_clamp(value, low, high, type):
    """MLIR 22's expansion of math.clampf swaps the bounds."""
    return wrap_in_op(
        f"%low = arith.minimumf {value}, {high} : {type}\n%y = arith.maximumf %low, {low} : {type}", type
    )


def lower_float_class_test(name, value, type):
    body = f"""%magnitude = math.absf {value} : {type}
      %finite = math.isfinite {value} : {type}
      %min_normal = arith.constant {MIN_NORMAL_BITS[type]} : {type}
      %large = arith.cmpf oge, %magnitude, %min_normal : {type}
      %y = arith.{"cmpi ugt," if name == "isinf" else "andi"} %large, %finite : i1"""
    return wrap_in_op(body, "i1")


def lower_complex_bitcast(value):
    """The real part comes first in memory, and so in the low bits."""
    body = f"""%shift = arith.constant 32 : i64
      %shifted = arith.shrui {value}, %shift : i64
      %low = arith.trunci {value} : i64 to i32
      %high = arith.trunci %shifted : i64 to i32
      %re = arith.bitcast %low : i32 to f32
      %im = arith.bitcast %high : i32 to f32
      %y = complex.create %re, %im : complex<f32>"""
    return wrap_in_op(body, "complex<f32>")


def parse_static_type(type):
    """Return the sizes and the element type of a static tensor type."""
    sizes, element = re.fullmatch(r"tensor<((?:\d+x)*)(.+)>", type).groups()
    return [int(size) for size in sizes.split("x")[:-1]], element


def lower_gather_or_scatter(source, destination, indices, dims, types, result_type):
    """Copy one slice for each row of `indices`. `destination` is None for a gather."""
    dims, (source_type, *_, indices_type) = ast.literal_eval(dims), types.split(", ")
    rows_type, whole_type = (source_type, result_type) if destination else (result_type, source_type)
    (row_count, *row_sizes), element = parse_static_type(rows_type)
    block_sizes = [1 if dim in dims else size for dim, size in enumerate(parse_static_type(whole_type)[0])]
    row_type = f"tensor<{''.join(f'{size}x' for size in row_sizes)}{element}>"
    lines = [f"%c{number} = arith.constant {number} : index" for number in range(max(row_count, len(dims)))]
    lines.append(f"%empty = tensor.empty() : {result_type}")
    target = destination or "%empty"
    for row in range(row_count):
        for column, dim in enumerate(dims):
            lines.append(f"%offset{row}_{dim} = tensor.extract {indices}[%c{row}, %c{column}] : {indices_type}")
        offsets = join_with_commas(f"%offset{row}_{dim}" if dim in dims else 0 for dim in range(len(block_sizes)))
        block_slice = f"[{offsets}] {block_sizes} {[1] * len(block_sizes)}"
        row_slice = f"{[row] + [0] * len(row_sizes)} {[1, *row_sizes]} {[1] * (len(row_sizes) + 1)}"
        read, write = (row_slice, block_slice) if destination else (block_slice, row_slice)
        result = f"%step{row}" if row + 1 < row_count else "%y"
        lines.append(f"%row{row} = tensor.extract_slice {source}{read} : {source_type} to {row_type}")
        lines.append(
            f"{result} = tensor.insert_slice %row{row} into {target}{write} : {row_type} into {result_type}"
        )
        target = result
    return wrap_in_op("\n".join(lines), result_type)


LOWERINGS = {
    r"math\.clampf (%\w+) to \[ (%\w+), (%\w+) \].* : (\w+)": lower_clamp,
    r"math\.(isinf|isnormal) (%\w+).* : (\w+)": lower_float_class_test,
    r"complex\.bitcast (%\w+).*": lower_complex_bitcast,
    GATHER_OR_SCATTER: lower_gather_or_scatter,
    r"tensor\.(?=bitcast)": lambda: "arith.",
    r"tensor\.(?=pack|unpack)": lambda: "linalg.",
}


def lower_unsupported_ops(text):
    """Return the generated program `text` with a substitute for each op in LOWERINGS."""
    for pattern, lower in LOWERINGS.items():
        text = re.sub(pattern, lambda match, lower=lower: lower(*match.groups()), text)
    return text.replace("{\n", "{\n%true = arith.constant true\n", 1) if "%true" in text else text
