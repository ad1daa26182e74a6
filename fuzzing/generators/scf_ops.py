"""Producers for the conditionals and loops of `scf`."""

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.linalg_generic import format_arithmetic
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.slice_ops import draw_slice_of
from foldcheck.fuzzing.generators.value_types import I1, INDEX_TYPE, ValueType


@register_producer("scf.if", accepts=lambda _: True)
def produce_if(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    branches = " else ".join(f"{{ scf.yield {builder.get_value(type)} : {type} }}" for _ in range(2))
    return builder.emit_op(f"{op_name} {builder.get_scalar(I1)} -> ({type}) {branches}", type)


def _get_loop_source(builder: FunctionBuilder, type: ValueType) -> tuple[str, str]:
    """Return a rank-1 tensor of `type`, and the index value of its size."""
    source = builder.get_value(type)
    return source, builder.emit_op(f"tensor.dim {source}, {builder.create_number(0)} : {type}", INDEX_TYPE)


def _format_for_header(builder: FunctionBuilder, upper_bound: str, step: int) -> str:
    """Return `scf.for %i = ...` up to its step."""
    lower_bound = builder.create_number(builder.rng.choice((0, 0, 0, 1, 1, 2)))
    return f"scf.for %i = {lower_bound} to {upper_bound} step {builder.create_number(step)}"


def _format_tile(source: str, type: ValueType, length: str, tile_size: int, offset: str) -> str:
    """Return the ops that define `%size`, which is at most `tile_size`, and the slice `%tile` of `source`."""
    return f"""%size = affine.min affine_map<(i)[n] -> (n - i, {tile_size})>(%i)[{length}]
      %tile = tensor.extract_slice {source}[{offset}] [%size] [1] : {type} to tensor<?x{type.element}>"""


def _produce_tiled_loop(builder: FunctionBuilder, type: ValueType, is_parallel: bool) -> str:
    """Emit a loop over tiles that may leave gaps. A sequential one may overlap them, and read what it wrote."""
    rng, tile_type, step = builder.rng, f"tensor<?x{type.element}>", builder.rng.randint(1, 3)
    (source, length), init = _get_loop_source(builder, type), builder.get_value(type)
    offset = "%i" if is_parallel else rng.choice(("%i", "%i", "0"))
    body = f"""{_format_tile(source, type, length, rng.randint(1, step if is_parallel else 3), "%i")}
      %old = tensor.extract_slice {rng.choice(("%state", init))}[{offset}] [%size] [1] : {type} to {tile_type}
      %new = linalg.{rng.choice(("sub", "mul"))} ins(%tile, %old : {tile_type}, {tile_type})
        outs(%tile : {tile_type}) -> {tile_type}"""
    insert = (
        f"insert_slice %new into %state[{rng.choice(('%i', '%i', offset))}] [%size] [1] : {tile_type} into {type}"
    )
    if is_parallel:
        header = f"scf.forall (%i) = ({rng.randint(0, 1)}) to ({length}) step ({step}) shared_outs"
        body += f"\nscf.forall.in_parallel {{ tensor.parallel_{insert} }}"
    else:
        header = f"{_format_for_header(builder, length, step)} iter_args"
        body += f"\n%next = tensor.{insert}\nscf.yield %next : {type}"
    return builder.emit_op(f"{header}(%state = {init}) -> ({type}) {{\n{body}\n}}", type)


def _produce_tiled_reduction(builder: FunctionBuilder, type: ValueType) -> str:
    """Emit a loop that reduces the tiles of a rank-1 tensor into the rank-0 `type`."""
    rng, element, values, step = builder.rng, type.element, ["%sum", "%e"], builder.rng.randint(1, 3)
    source_type = builder.draw_tensor_type(element, [rng.randint(0, 8)])
    source, length = _get_loop_source(builder, source_type)
    header = _format_for_header(builder, length, step)
    text = f"""{header} iter_args(%state = {builder.get_value(type)}) -> ({type}) {{
      {_format_tile(source, source_type, length, rng.choice((step, step, 2)), rng.choice(("%i", "%i", "0")))}
      %next = linalg.reduce ins(%tile : tensor<?x{element}>) outs(%state : {type}) dimensions = [0]
        (%e: {element}, %sum: {element}) {{
        {format_arithmetic(builder, type, values, rng.randint(1, 3))}
        linalg.yield {values[-1]} : {element}
      }}
      scf.yield %next : {type}
    }}"""
    return builder.emit_op(text, type)


def _produce_scalar_loop(builder: FunctionBuilder, type: ValueType) -> str:
    """Emit a loop over the elements of a tensor, with two loop-carried scalars and a conditional."""
    rng, values = builder.rng, builder.draw_permutation(["%p", "%q", "%e"])
    source_type = builder.draw_tensor_type(type.element, [rng.randint(0, 5)])
    (source, length), init = _get_loop_source(builder, source_type), builder.get_value(type)
    text = f"""{_format_for_header(builder, length, rng.randint(1, 2))}
        iter_args(%p = {init}, %q = {init}) -> ({type}, {type}) {{
      %e = tensor.extract {source}[%i] : {source_type}
      {format_arithmetic(builder, type, values, rng.randint(0, 3))}
      %less = arith.{"cmpf olt" if type.is_float else "cmpi slt"}, {rng.choice(values)}, %e : {type}
      %next = scf.if %less -> ({type}) {{ scf.yield {values[-1]} : {type} }}
        else {{ scf.yield {rng.choice(values)} : {type} }}
      scf.yield %next, {rng.choice([*values, init])} : {type}, {type}
    }}"""
    return builder.emit_op(text, type, type)


@register_producer("scf.for", accepts=lambda type: type.is_numeric and type.container != "vector")
def produce_for(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    if type.is_scalar:
        return _produce_scalar_loop(builder, type)
    if type.rank < 2 and builder.draw_bool(0.8):
        return _produce_tiled_loop(builder, type, False) if type.rank else _produce_tiled_reduction(builder, type)
    rng = builder.rng
    header = _format_for_header(builder, builder.get_index(rng.randrange(4)), rng.randint(1, 2))
    body = f"%next = arith.{'subf' if type.is_float else 'subi'} %state, {builder.get_value(type)} : {type}"
    yielded = rng.choice(("%next", "%next", "%state", None)) or builder.get_value(type)
    state = f"iter_args(%state = {builder.get_value(type)}) -> ({type})"
    return builder.emit_op(f"{header} {state} {{ {body} scf.yield {yielded} : {type} }}", type)


@register_producer("scf.forall", "scf.forall.in_parallel", "tensor.parallel_insert_slice")
def produce_forall(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    if type.rank == 1 and type.is_numeric and builder.draw_bool(0.8):
        return _produce_tiled_loop(builder, type, True)
    operands, _, part = draw_slice_of(builder, type)
    source, trip_count = builder.get_value(part), builder.format_mixed_list([builder.rng.choice((1, 1, 0))])
    return builder.emit_op(
        f"scf.forall (%i) in ({trip_count}) shared_outs(%state = {builder.get_value(type)}) -> ({type}) {{ "
        f"scf.forall.in_parallel {{ tensor.parallel_insert_slice {source} into %state{operands} "
        f": {part} into {type} }} }}",
        type,
    )
