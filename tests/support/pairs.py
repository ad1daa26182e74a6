"""Small rewrites for the tests of encodings and attributes."""

import tempfile
from pathlib import Path

import foldcheck


def verify_pair(before, after, declarations=None, **settings):
    """Return the single result for `@f`."""
    with tempfile.TemporaryDirectory() as directory:
        if declarations is not None:
            settings["load"] = [Path(directory, "user.fold")]
            settings["load"][0].write_text(declarations)
        results = foldcheck.verify_text(before, after, foldcheck.Settings(**settings)).results
    (result,) = (result for result in results if result.name in ("f", ""))
    return result


def format_verdict(result):
    return f"{result.verdict} {result.kind or ''}".strip()


def make_function_text(arguments, result, *lines):
    """Return the text of `@f`, which returns `%r`."""
    return "\n".join([f"func.func @f({arguments}) -> {result} {{", *lines, f"return %r : {result}", "}"])


def format_pad(source, result, low, high, fill="0.0 : f32", name="y", operand="x", nofold=False, attributes=""):
    arguments = ", ".join(f"%i{dim}: index" for dim in range(len(low)))
    return (
        f"%{name}_fill = arith.constant {fill}\n"
        f"%{name} = tensor.pad %{operand} {'nofold ' * nofold}low{low} high{high} "
        f"{{ ^bb0({arguments}): tensor.yield %{name}_fill : {fill.split()[-1]} }} "
        f"{attributes} : {source} to {result}"
    )


def make_pad_formatter(low, high, fill="0.0 : f32"):
    return lambda source, result: format_pad(source, result, low, high, fill)


def make_concat_formatter(dim):
    return lambda source, result: f"%y = tensor.concat dim({dim}) %x, %w : ({source}, {source}) -> {result}"


def make_slice_formatter(offsets, sizes, strides="[1, 1]"):
    return lambda source, result: f"%y = tensor.extract_slice %x{offsets} {sizes} {strides} : {source} to {result}"


def format_cast(source, result):
    return f"%y = tensor.cast %x : {source} to {result}"


def format_empty(source, result):
    return f"%y = tensor.empty({', '.join(['%n', '%m'][: result.split(',')[0].count('?')])}) : {result}"


def format_tensor_type(shape, encoding):
    return f"tensor<{shape}, {encoding}>" if encoding else f"tensor<{shape}>"


def verify_added_encoding(
    op, encoding, declarations=None, shape="?x?xf32", result_shape=None, argument_encoding=..., **settings
):
    """Return the result for a rewrite that adds `encoding` to the result of `op`.

    The arguments have `argument_encoding`, which defaults to `encoding`.
    """
    source, unencoded = (
        format_tensor_type(shape, encoding if argument_encoding is ... else argument_encoding),
        f"tensor<{result_shape or shape}>",
    )
    before, after = (
        make_function_text(
            f"%x: {source}, %w: {source}, %n: index, %m: index",
            unencoded,
            op(source, type),
            f"%r = tensor.cast %y : {type} to {unencoded}",
        )
        for type in (unencoded, format_tensor_type(result_shape or shape, encoding))
    )
    return verify_pair(before, after, declarations, **settings)
