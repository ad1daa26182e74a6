"""The producer of `linalg.generic`, and of `linalg.index` in its body."""

from collections.abc import Sequence
from typing import NamedTuple

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.linalg_named_ops import draw_binary_op, is_numeric_tensor
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.value_types import ValueType
from foldcheck.syntax.ir.attributes import join_with_commas


class _IndexedOperand(NamedTuple):
    """An operand's type, and the results of its indexing map."""

    type: ValueType
    indices: Sequence[str]


class _LoopNest(NamedTuple):
    iterator_types: Sequence[str]
    inputs: Sequence[_IndexedOperand]
    outputs: Sequence[_IndexedOperand]


def format_arithmetic(builder: FunctionBuilder, type: ValueType, values: list[str], op_count: int) -> str:
    """Return a chain of `op_count` scalar ops on `values`, and append their results to `values`."""
    lines = []
    for _ in range(op_count):
        name, operands = builder.create_name(), f"{values[-1]}, {builder.rng.choice(values[:-1] or values)}"
        lines.append(f"{name} = {draw_binary_op(builder, type)} {operands} : {type.element}")
        values.append(name)
    return "\n".join(lines)


def _format_generic(nest: _LoopNest, operands: Sequence[str], arguments: Sequence[str], body: str) -> str:
    """Return the op. `operands` and the block `arguments` are those of the inputs, then those of the outputs."""
    loops, count = join_with_commas(f"d{loop}" for loop in range(len(nest.iterator_types))), len(nest.inputs)
    maps = join_with_commas(
        f"affine_map<({loops}) -> ({join_with_commas(indices)})>" for _, indices in (*nest.inputs, *nest.outputs)
    )
    iterator_types = join_with_commas(f'"{name}"' for name in nest.iterator_types)
    input_types, output_types = (
        join_with_commas(type for type, _ in group) for group in (nest.inputs, nest.outputs)
    )
    return (
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterator_types}]}} "
        f"ins({join_with_commas(operands[:count])} : {input_types}) "
        f"outs({join_with_commas(operands[count:])} : {output_types}) {{\n"
        f"^bb0({join_with_commas(f'{name}: {nest.outputs[0].type.element}' for name in arguments)}):\n"
        f"{body}\n}} -> ({output_types})"
    )


def _draw_projected_nest(builder: FunctionBuilder, type: ValueType) -> _LoopNest:
    """Return a nest whose maps only select loops. Output dims of equal size may share a loop."""
    rng, extents, output_loops = builder.rng, list[int](), []
    for size in type.sizes:
        is_shared = size in extents and builder.draw_bool(1 / 3)
        output_loops.append(extents.index(size) if is_shared else len(extents))
        extents += [] if is_shared else [size]
    iterator_types = ["parallel"] * len(extents)
    reduction_loops = [len(extents)] * builder.draw_bool(0.25)
    extents += [rng.choice(builder.config.sizes) for _ in reduction_loops]
    inputs = []
    for _ in range(rng.randint(1, 2)):
        loops = output_loops if builder.draw_bool() else builder.draw_permutation(output_loops)[rng.randrange(2) :]
        loops = loops + reduction_loops
        has_output_type = loops == output_loops and builder.draw_bool(2 / 3)
        source = type if has_output_type else builder.draw_tensor_type(type.element, (extents[n] for n in loops))
        inputs.append(_IndexedOperand(source, [f"d{loop}" for loop in loops]))
    output = _IndexedOperand(type, [f"d{loop}" for loop in output_loops])
    return _LoopNest(iterator_types + ["reduction"] * len(reduction_loops), inputs, [output])


def _draw_affine_nest(builder: FunctionBuilder, type: ValueType) -> _LoopNest:
    """Return a nest of reductions whose maps have sums, strides and constants, with one or two outputs."""
    rng = builder.rng
    extents = rng.choices([1, 2, 2, 3, *type.sizes * 2], k=rng.randint(1, 3))
    loops = [(f"d{loop}", extent) for loop, extent in enumerate(extents)]

    def draw_index() -> tuple[str, int]:
        """Return an index expression, and a dim size for which it is in bounds."""
        (i, i_extent), (j, j_extent) = rng.choices(loops, k=2)
        compound = [(f"{i} + {j}", i_extent + j_extent - 1), (f"2 * {i}", 2 * i_extent), ("1", 2)]
        compound += [(f"{i} floordiv 2", (i_extent + 1) // 2), (f"{i_extent - 1} - {i}", i_extent)]
        return rng.choice([(i, i_extent)] * 5 + compound)

    def draw_output_index(size: int) -> str:
        candidates = (draw_index() for _ in range(20))
        return next((index for index, extent in candidates if extent == size), str(rng.randrange(size)))

    def create_operand(indices: Sequence[tuple[str, int]]) -> _IndexedOperand:
        source = builder.draw_tensor_type(type.element, (size for _, size in indices))
        return _IndexedOperand(source, [index for index, _ in indices])

    indices = builder.draw_permutation(loops), [draw_index() for _ in range(rng.randint(0, 2))]
    inputs, output = (
        list(map(create_operand, indices)),
        _IndexedOperand(type, list(map(draw_output_index, type.sizes))),
    )
    return _LoopNest(
        ["reduction"] * len(loops), inputs, [output, rng.choice([inputs[0], output])][: rng.randint(1, 2)]
    )


def _produce_nested_generic(builder: FunctionBuilder, type: ValueType) -> str:
    """Emit a rank-1 generic with another in its body, which reads the outer one's index and accumulator."""
    rng, element = builder.rng, type.element
    outer_loop, inner_loop = rng.randrange(2), rng.randrange(2)
    extents = [type.sizes[0] if loop == outer_loop else rng.randint(0, 3) for loop in range(2)]
    source = _IndexedOperand(builder.draw_tensor_type(element, extents), ["d0", "d1"])
    inner_type = source.type.select_dims([inner_loop])
    inner_nest, outer_nest = (
        _LoopNest(["reduction"] * 2, [source], [_IndexedOperand(output, [f"d{loop}"])])
        for output, loop in ((inner_type, inner_loop), (type, outer_loop))
    )
    operand, values = builder.get_value(source.type), builder.draw_permutation(["%e", "%s", "%x", "%sum"])
    arithmetic = format_arithmetic(builder, type, values, rng.randint(1, 4))
    inner_body = f"{arithmetic}\nlinalg.yield {values[-1]} : {element}"
    inner_init = builder.get_value(inner_type)
    # The inner init is a copy, as MLIR's bufferization would have each iteration write into the argument.
    body = f"""%new = tensor.empty({builder.format_dynamic_sizes(inner_type)}) : {inner_type}
      %init = linalg.copy ins({inner_init} : {inner_type}) outs(%new : {inner_type}) -> {inner_type}
      %inner = {_format_generic(inner_nest, [operand, "%init"], ["%e", "%s"], inner_body)}
      %index = linalg.index {inner_loop} : index
      %element = tensor.extract %inner[%index] : {inner_type}
      linalg.yield %element : {element}"""
    return builder.emit_op(
        _format_generic(outer_nest, [operand, builder.get_value(type)], ["%x", "%sum"], body), type
    )


@register_producer("linalg.generic", "linalg.index", accepts=is_numeric_tensor)
def produce_generic(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    rng, has_index = builder.rng, op_name == "linalg.index"
    if has_index and (type.is_float or 0 in type.sizes):
        return None
    if has_index and type.rank == 1 and builder.draw_bool(1 / 3):
        return _produce_nested_generic(builder, type)
    nest = _draw_affine_nest(builder, type) if has_index else _draw_projected_nest(builder, type)
    arguments, body = [builder.create_name() for _ in (*nest.inputs, *nest.outputs)], ""
    if has_index:
        body = f"%index = linalg.index {rng.randrange(len(nest.iterator_types))} : index\n"
        body += f"%cast = arith.index_cast %index : index to {type.element}\n"
    values = builder.draw_permutation([*arguments, "%cast" if has_index else builder.get_scalar(type.element)])
    body += format_arithmetic(builder, type, values, rng.randint(0, 4 if has_index else 1))
    output_types = [output.type for output in nest.outputs]
    body += (
        f"\nlinalg.yield {join_with_commas(values[::-1][: len(output_types)])} "
        f": {join_with_commas(t.element for t in output_types)}"
    )
    operands = [*(builder.get_value(source.type) for source in nest.inputs), *map(builder.get_init, output_types)]
    return builder.emit_op(_format_generic(nest, operands, arguments, body), *output_types)
