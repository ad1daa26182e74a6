"""Producers for the ops of `vector`."""

from foldcheck.fuzzing.generators.function_builder import FunctionBuilder
from foldcheck.fuzzing.generators.registry import register_producer
from foldcheck.fuzzing.generators.tensor_ops import is_nonempty_tensor
from foldcheck.fuzzing.generators.value_types import ValueType, make_static_type
from foldcheck.syntax.ir.attributes import join_with_commas


def _is_numeric_vector(type: ValueType) -> bool:
    return type.container == "vector" and type.is_numeric


@register_producer("vector.broadcast", accepts=_is_numeric_vector)
def produce_broadcast(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    sizes = [builder.rng.choice((1, size)) for size in type.sizes[builder.rng.randint(0, type.rank) :]]
    source = make_static_type(type.element, sizes, "vector" if sizes else "")
    return builder.emit_op(f"{op_name} {builder.get_value(source)} : {source} to {type}", type)


def _format_transfer(builder: FunctionBuilder, base: ValueType) -> tuple[str, str]:
    """Return `%base[indices]` and the attributes of a transfer, which may run past the end of `base`."""
    indices = join_with_commas(builder.create_number(builder.rng.randrange(min(size, 2))) for size in base.sizes)
    dims = [f"d{dim}" for dim in range(base.rank)]
    permutation = f"affine_map<({join_with_commas(dims)}) -> ({join_with_commas(builder.draw_permutation(dims))})>"
    return f"{builder.get_value(base)}[{indices}]", f"{{permutation_map = {permutation}}}"


@register_producer("vector.transfer_read", accepts=lambda type: _is_numeric_vector(type) and type.rank <= 2)
def produce_transfer_read(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    base = builder.draw_tensor_type(type.element, (builder.rng.randint(2, 4) for _ in type.sizes))
    (access, attributes), padding = _format_transfer(builder, base), builder.get_scalar(type.element)
    return builder.emit_op(f"{op_name} {access}, {padding} {attributes} : {base}, {type}", type)


@register_producer(
    "vector.transfer_write",
    accepts=lambda type: is_nonempty_tensor(type) and type.is_numeric and type.rank in (1, 2),
)
def produce_transfer_write(builder: FunctionBuilder, op_name: str, type: ValueType) -> str:
    vector = make_static_type(type.element, (builder.rng.randint(1, 3) for _ in type.sizes), "vector")
    source = (
        builder.produce_op("vector.transfer_read", vector) if builder.draw_bool(0.75) else builder.get_value(vector)
    )
    access, attributes = _format_transfer(builder, type)
    return builder.emit_op(f"{op_name} {source}, {access} {attributes} : {vector}, {type}", type)
