"""Generated pairs of functions that refine each other, at any size."""


def _format_dynamic_type(rank):
    return f"tensor<{'?x' * rank}f32>"


def _make_names(prefix, count):
    return [f"%{prefix}{n}" for n in range(count)]


def _format_function(type, indices, lines, name="f"):
    parameters = ", ".join([f"%x: {type}", "%v: f32", *(f"{index}: index" for index in indices)])
    body = "\n  ".join(lines)
    return f"func.func @{name}({parameters}) -> {type} {{\n  {body}\n  return %y : {type}\n}}\n"


def _format_pad(result, source, low, high):
    type, block = _format_dynamic_type(len(low)), ", ".join(f"{i}: index" for i in _make_names("i", len(low)))
    padding = f"low[{', '.join(low)}] high[{', '.join(high)}]"
    return f"{result} = tensor.pad {source} {padding} {{ ^bb0({block}): tensor.yield %v : f32 }} : {type} to {type}"


def _format_binary_ops(op, results, lefts, rights):
    return [
        f"{result} = arith.{op} {left}, {right} : index"
        for result, left, right in zip(results, lefts, rights, strict=True)
    ]


def build_pad_of_pad(rank):
    inner_low, inner_high, outer_low, outer_high, low, high = (_make_names(prefix, rank) for prefix in "abcdlh")
    before = [_format_pad("%p", "%x", inner_low, inner_high), _format_pad("%y", "%p", outer_low, outer_high)]
    after = [
        *_format_binary_ops("addi", low + high, inner_low + inner_high, outer_low + outer_high),
        _format_pad("%y", "%x", low, high),
    ]
    return [
        _format_function(_format_dynamic_type(rank), inner_low + inner_high + outer_low + outer_high, lines)
        for lines in (before, after)
    ]


def build_slice_of_slice(rank):
    type = _format_dynamic_type(rank)
    (
        inner_offsets,
        inner_sizes,
        inner_strides,
        outer_offsets,
        outer_sizes,
        outer_strides,
        scaled,
        offsets,
        strides,
    ) = (_make_names(prefix, rank) for prefix in "abcdegmos")

    def build_slice(result, source, *lists):
        triple = " ".join(f"[{', '.join(entries)}]" for entries in lists)
        return f"{result} = tensor.extract_slice {source}{triple} : {type} to {type}"

    before = [
        build_slice("%p", "%x", inner_offsets, inner_sizes, inner_strides),
        build_slice("%y", "%p", outer_offsets, outer_sizes, outer_strides),
    ]
    after = [
        *_format_binary_ops("muli", scaled + strides, outer_offsets + outer_strides, inner_strides + inner_strides),
        *_format_binary_ops("addi", offsets, inner_offsets, scaled),
        build_slice("%y", "%x", offsets, outer_sizes, strides),
    ]
    return [
        _format_function(
            type, inner_offsets + inner_sizes + inner_strides + outer_offsets + outer_sizes + outer_strides, lines
        )
        for lines in (before, after)
    ]


def build_reshape_round_trip(rank):
    type, sizes, reassociation = _format_dynamic_type(rank), _make_names("n", rank), [list(range(rank))]
    before = [
        *(f"%c{dim} = arith.constant {dim} : index" for dim in range(rank)),
        *(f"%n{dim} = tensor.dim %x, %c{dim} : {type}" for dim in range(rank)),
        f"%p = tensor.collapse_shape %x {reassociation} : {type} into tensor<?xf32>",
        f"%y = tensor.expand_shape %p {reassociation} output_shape [{', '.join(sizes)}] "
        f": tensor<?xf32> into {type}",
    ]
    return [_format_function(type, [], lines) for lines in (before, [f"%y = tensor.cast %x : {type} to {type}"])]


def build_merged_pads(count):
    """Return a chain of `count` dynamic pads, and the same chain merged pairwise."""
    values = ["%x", *_make_names("p", count - 1), "%y"]
    before = [_format_pad(values[n + 1], values[n], [f"%a{n % 2}"], [f"%b{n % 2}"]) for n in range(count)]
    after = _format_binary_ops("addi", ["%l", "%h"], ["%a0", "%b0"], ["%a1", "%b1"])
    after += [_format_pad(values[n + 2], values[n], ["%l"], ["%h"]) for n in range(0, count, 2)]
    return [
        _format_function(_format_dynamic_type(1), ["%a0", "%a1", "%b0", "%b1"], lines) for lines in (before, after)
    ]


def build_many_functions(count):
    """Return two files of `count` chunks, each with a pad of a pad before and after merging."""
    return ["// -----\n".join(text.replace("@f", f"@f{n}") for n in range(count)) for text in build_pad_of_pad(2)]


def build_reshaped_constant(count):
    """Return a reshaped constant of `count` elements, and the same data with the reshape folded."""
    data = b"".join((n * 2654435761 % 2**32).to_bytes(4, "little") for n in range(count)).hex()
    flat, square = f"tensor<{count}xi32>", f"tensor<{count // 100}x100xi32>"
    before = (
        f'%c = arith.constant dense<"0x{data}"> : {flat}\n'
        f"%y = tensor.expand_shape %c [[0, 1]] output_shape [{count // 100}, 100] : {flat} into {square}"
    )
    after = f'%y = arith.constant dense<"0x{data}"> : {square}'
    return [f"func.func @f() -> {square} {{\n{body}\nreturn %y : {square}\n}}\n" for body in (before, after)]


def _format_affine_map(*loops):
    return f"affine_map<(i, j) -> ({', '.join(loops)})>"


def _format_generic(result, source, *steps):
    """Return one elementwise op that applies the ops `steps` to `source`, transposing it once per step."""
    type, values = _format_dynamic_type(2), ["%e", *_make_names("s", len(steps))]
    maps = f"{_format_affine_map(*('ji' if len(steps) % 2 else 'ij'))}, {_format_affine_map('i', 'j')}"
    traits = f'indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]'
    body = " ".join(f"{values[n + 1]} = arith.{step} {values[n]}, %v : f32" for n, step in enumerate(steps))
    return (
        f"{result} = linalg.generic {{{traits}}} ins({source} : {type}) outs(%x : {type}) "
        f"{{ ^bb0(%e: f32, %o: f32): {body} linalg.yield {values[-1]} : f32 }} -> {type}"
    )


def build_fused_generics(count):
    """Return a chain of `count` ops, half of them in the bodies of elementwise ops, before and after pairwise
    fusion.
    """
    count, steps = count // 2, ("addf", "mulf", "subf")
    values = ["%x", *_make_names("p", count - 1), "%y"]
    before = [_format_generic(values[n + 1], values[n], steps[n % 3]) for n in range(count)]
    after = [
        _format_generic(values[n + 2], values[n], steps[n % 3], steps[(n + 1) % 3]) for n in range(0, count, 2)
    ]
    return [_format_function(_format_dynamic_type(2), [], lines) for lines in (before, after)]


def build_one_changed_op(count):
    """Return two chains of `count` tensor ops, whose middle ops are `x * 2` and `x + x`."""
    type, values = _format_dynamic_type(1), ["%x", *_make_names("p", count - 1), "%y"]
    steps = [f"{values[n + 1]} = arith.{('subf', 'mulf')[n % 2]} {values[n]}, %x : {type}" for n in range(count)]
    middle, two = values[count // 2], ["%two = arith.constant 2.0 : f32", "%c0 = arith.constant 0 : index"]
    two += [f"%n = tensor.dim %x, %c0 : {type}", f"%twos = tensor.splat %two[%n] : {type}"]
    sides = (f"mulf {middle}, %twos", f"addf {middle}, {middle}")
    changed = (f"{values[count // 2 + 1]} = arith.{side} : {type}" for side in sides)
    return [
        _format_function(type, [], [*two, *steps[: count // 2], op, *steps[count // 2 + 1 :]]) for op in changed
    ]


def build_tiled_matmul(tile_size):
    """Return a matmul of dynamic sizes, before and after tiling all three loops."""
    type, loops = _format_dynamic_type(2), {"i": ("%x", 0), "j": ("%x", 1), "k": ("%x", 0)}
    matmul = "{} = linalg.matmul ins({}, {} : T, T) outs({} : T) -> T".replace("T", type)
    after, state = [f"%c{n} = arith.constant {n} : index" for n in {0, 1, tile_size}], "%x"
    for loop, (tensor, dim) in loops.items():
        after += [
            f"%n{loop} = tensor.dim {tensor}, %c{dim} : {type}",
            f"%{'y' if loop == 'i' else 'r' + loop} = scf.for %{loop} = %c0 to %n{loop} step %c{tile_size}",
            f"iter_args(%o{loop} = {state}) -> ({type}) {{",
            f"%t{loop} = affine.min affine_map<(i)[n] -> (n - i, {tile_size})>(%{loop})[%n{loop}]",
        ]
        state = f"%o{loop}"
    format_slice = "[%{0}, %{1}] [%t{0}, %t{1}] [1, 1]".format
    for name, source, dims in (("%a", "%x", "ik"), ("%b", "%x", "kj"), ("%c", state, "ij")):
        after.append(f"{name} = tensor.extract_slice {source}{format_slice(*dims)} : {type} to {type}")
    after += [
        matmul.format("%m", "%a", "%b", "%c"),
        f"%s = tensor.insert_slice %m into {state}{format_slice(*'ij')} : {type} into {type}",
        *(f"scf.yield {value} : {type} }}" for value in ("%s", "%rk", "%rj")),
    ]
    return [_format_function(type, [], lines) for lines in ([matmul.format("%y", "%x", "%x", "%x")], after)]
