"""Producers for the ops that create, query and cast tensors, and that access their elements."""

import itertools
import math

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.scalar_ops import MAX_LISTED_ELEMENT_COUNT
from foldcheck.fuzzing.generators.value_types import INDEX_TYPE, ValueType, make_static_type
from foldcheck.syntax.ir.attributes import INDEX, NumericType, join_with_commas


def is_nonempty_tensor(type: ValueType) -> bool:
    return type.is_tensor and 0 not in type.sizes


def format_element_region(builder: FunctionBuilder, type: ValueType) -> str:
    """Return the region of a `tensor.pad` or `tensor.generate`. It yields a scalar or a function of its index."""
    indices = [f"%i{dim}" for dim in range(type.rank)]
    label = f"^bb0({join_with_commas(f'{index}: index' for index in indices)}):"
    if not indices or not type.is_numeric or type.is_float or builder.draw_bool(0.6):
        return f"{{ {label} tensor.yield {builder.get_scalar(type.element)} : {type.element} }}"
    dims = [f"d{dim}" for dim in range(type.rank)]
    linear = " + ".join(f"{name} * {5**dim}" for dim, name in enumerate(dims))
    source = builder.rng.choice((builder.rng.choice(indices), "%linear"))
    apply = (
        f"%linear = affine.apply affine_map<({join_with_commas(dims)}) -> ({linear})>({join_with_commas(indices)})"
    )
    cast = f"%element = arith.index_cast {source} : index to {type.element}"
    return f"{{ {label} {apply * (source == '%linear')} {cast} tensor.yield %element : {type.element} }}"


@register_producer("tensor.empty")
def produce_empty(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    return builder.emit_op(f"{op_name}({builder.format_dynamic_sizes(type)}) : {type}", type)


@register_producer("tensor.splat")
def produce_splat(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    sizes = builder.format_dynamic_sizes(type)
    return builder.emit_op(f"{op_name} {builder.get_scalar(type.element)}{sizes and f'[{sizes}]'} : {type}", type)


@register_producer("tensor.generate", accepts=lambda type: type.is_tensor and type.rank)
def produce_generate(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    sizes, region = builder.format_dynamic_sizes(type), format_element_region(builder, type)
    return builder.emit_op(f"{op_name} {sizes} {region} : {type}", type)


@register_producer("tensor.from_elements", accepts=lambda type: is_nonempty_tensor(type) and all(type.is_static))
def produce_from_elements(builder: FunctionBuilder, op_name: str, type: ValueType) -> str | None:
    count = math.prod(type.sizes)
    if count > MAX_LISTED_ELEMENT_COUNT:
        return None
    elements = join_with_commas(builder.get_scalar(type.element) for _ in range(count))
    return builder.emit_op(f"{op_name} {elements} : {type}", type)


def _get_cast_source(builder: FunctionBuilder, type: ValueType, unranked_probability: float) -> tuple[str, str]:
    """Return a value of `type`, or its cast to an unranked tensor, and the type of the returned value."""
    source, unranked = builder.get_value(type), f"tensor<*x{type.element}>"
    if builder.draw_bool(unranked_probability):
        return builder.emit_op(f"tensor.cast {source} : {type} to {unranked}", unranked), unranked
    return source, str(type)


@register_producer("tensor.cast")
def produce_cast(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    ranked = type.with_dims((size, builder.draw_bool()) for size in type.sizes)
    source, source_type = _get_cast_source(builder, ranked, 0.1)
    return builder.emit_op(f"{op_name} {source} : {source_type} to {type}", type)


@register_producer("sparse_tensor.convert", accepts=lambda type: type.is_tensor and type.rank)
def produce_convert(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    source = type.with_dims((size, is_static or builder.draw_bool()) for size, is_static in type.dims)
    return builder.emit_op(f"{op_name} {builder.get_value(source)} : {source} to {type}", type)


@register_producer("bufferization.materialize_in_destination")
def produce_materialize(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    source = builder.draw_tensor_type(type.element, type.sizes)
    # The op must write in place, which a new tensor allows.
    operands = f"{builder.get_value(source)} in {builder.produce_op('tensor.empty', type)}"
    return builder.emit_op(f"{op_name} {operands} : ({source}, {type}) -> {type}", type)


@register_producer("tensor.dim", "tensor.rank", accepts=lambda type: type == INDEX_TYPE)
def produce_shape_query(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng, is_rank = builder.rng, op_name == "tensor.rank"
    element = rng.choice([element for element in builder.config.elements if isinstance(element, NumericType)])
    ranked = builder.draw_tensor_type(element, builder.draw_sizes(rng.randint(1, 3)))
    source, source_type = _get_cast_source(builder, ranked, 0.5 * is_rank)
    dim = "" if is_rank else f", {builder.get_index(rng.randrange(ranked.rank))}"
    return builder.emit_op(f"{op_name} {source}{dim} : {source_type}", type)


def _format_element_access(builder: FunctionBuilder, type: ValueType) -> str:
    """Return `%tensor[indices] : type` with in-bounds indices."""
    indices = builder.reuse_choice(
        ("indices", type.sizes),
        lambda: join_with_commas(builder.get_index(builder.rng.randrange(n)) for n in type.sizes),
    )
    return f"{builder.get_value(type)}[{indices}] : {type}"


@register_producer("tensor.extract", accepts=lambda type: type.is_scalar and isinstance(type.element, NumericType))
def produce_extract(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    sizes = builder.draw_sizes(builder.rng.choice((0, 1, 1, 2, 2, 3, 3)))
    source = builder.draw_tensor_type(type.element, [max(size, 1) for size in sizes])
    return builder.emit_op(f"{op_name} {_format_element_access(builder, source)}", type)


@register_producer("tensor.insert", accepts=is_nonempty_tensor)
def produce_insert(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    access = _format_element_access(builder, type)
    return builder.emit_op(f"{op_name} {builder.get_scalar(type.element)} into {access}", type)


def _add_coordinates(builder: FunctionBuilder, coordinates: list[tuple[int, ...]]) -> tuple[str, ValueType]:
    """Return an argument with one row for each of `coordinates`, and its type."""
    type = make_static_type(INDEX, (len(coordinates), len(coordinates[0])))
    return builder.add_argument(type, [index for row in coordinates for index in row]), type


def _is_static_nonempty_tensor(type: ValueType) -> bool:
    return is_nonempty_tensor(type) and type.rank > 0 and all(type.is_static)


@register_producer("tensor.gather", accepts=_is_static_nonempty_tensor)
def produce_gather(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng, (row_count, *sizes) = builder.rng, type.sizes
    dims = [dim for dim, size in enumerate(sizes) if size == 1]
    if not dims or builder.draw_bool(0.25):  # the result omits the gathered dims
        rank = len(sizes) + rng.randint(1, 2)
        dims = sorted(rng.sample(range(rank), rank - len(sizes)))
        for dim in dims:
            sizes.insert(dim, 1)
    source = make_static_type(type.element, (rng.randint(1, 3) if d in dims else n for d, n in enumerate(sizes)))
    coordinates = [tuple(rng.randrange(source.sizes[dim]) for dim in dims) for _ in range(row_count)]
    indices, indices_type = _add_coordinates(builder, coordinates)
    flag = " unique" * (len(set(coordinates)) == row_count and builder.draw_bool())
    operands = f"{builder.get_value(source)}[{indices}] gather_dims({dims}){flag}"
    return builder.emit_op(f"{op_name} {operands} : ({source}, {indices_type}) -> {type}", type)


@register_producer("tensor.scatter", accepts=_is_static_nonempty_tensor)
def produce_scatter(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    rng = builder.rng
    dims = sorted(rng.sample(range(type.rank), rng.randint(1, type.rank)))
    coordinates = list(itertools.product(*(range(type.sizes[dim]) for dim in dims)))
    coordinates = rng.sample(coordinates, rng.randint(1, min(len(coordinates), 3)))
    indices, indices_type = _add_coordinates(builder, coordinates)
    keeps_dims = builder.draw_bool()
    row = [1 if dim in dims else size for dim, size in enumerate(type.sizes) if keeps_dims or dim not in dims]
    source = make_static_type(type.element, (len(coordinates), *row))
    operands = f"{builder.get_value(source)} into {builder.get_value(type)}[{indices}] scatter_dims({dims}) unique"
    return builder.emit_op(f"{op_name} {operands} : ({source}, {type}, {indices_type}) -> {type}", type)
