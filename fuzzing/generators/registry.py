"""The handwritten producers, by op name. Every other op gets the generic producer."""

from collections.abc import Callable

from foldcheck.fuzzing.generators.function_builder import Producer
from foldcheck.fuzzing.generators.value_types import ValueType

PRODUCERS: dict[str, Producer] = {}


def register_producer(
    *op_names: str, accepts: Callable[[ValueType], object] = lambda type: type.is_tensor
) -> Callable[[Producer], Producer]:
    """Return a decorator that registers the one producer of `op_names`, for the result types that it `accepts`."""

    def register(produce: Producer) -> Producer:
        for op_name in op_names:
            assert op_name not in PRODUCERS, f"{op_name} already has a producer"
            PRODUCERS[op_name] = lambda builder, name, type: produce(builder, name, type) if accepts(type) else None
        return produce

    return register
