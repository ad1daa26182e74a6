"""Generates a function around a given op."""

import random
from collections.abc import Callable

from foldcheck.fuzzing.dialect_filter import list_modeled_ops
from foldcheck.fuzzing.generators import (  # noqa: F401 (they register producers)
    linalg_generic,
    linalg_named_ops,
    reshape_ops,
    scalar_ops,
    scf_ops,
    slice_ops,
    tensor_ops,
    vector_ops,
)
from foldcheck.fuzzing.generators.function_builder import FunctionBuilder, GeneratorConfig, Producer
from foldcheck.fuzzing.generators.generic_producer import produce_from_definition
from foldcheck.fuzzing.generators.registry import PRODUCERS
from foldcheck.fuzzing.generators.value_types import ELEMENT_TYPES, ValueType, make_static_type
from foldcheck.syntax.ir.attributes import ComplexType

_MAX_ATTEMPT_COUNT = 3000
_COMMON_TYPE_ATTEMPT_COUNT = 40
_COMMON_RANKS = (2, 1, 2, 3, 3, 1, 4, 0)


def collect_producers() -> dict[str, Producer]:
    """Return the producer of each op that has semantics: its handwritten one, or else the generic one."""
    return {name: PRODUCERS.get(name, produce_from_definition) for name in list_modeled_ops()}


def create_builder[B: FunctionBuilder](
    rng: random.Random, config: GeneratorConfig, builder_class: Callable[..., B]
) -> B:
    """Return an empty `builder_class` that can produce every op that has semantics."""
    return builder_class(rng, config, collect_producers())


def draw_common_tensor_type(builder: FunctionBuilder) -> ValueType:
    """Return a tensor type of rank 0 to 4 with one of the configured element types."""
    sizes = builder.draw_sizes(builder.rng.choice(_COMMON_RANKS))
    return builder.draw_tensor_type(builder.rng.choice(builder.config.elements), sizes)


def _draw_result_type(builder: FunctionBuilder, is_common: bool) -> ValueType:
    """Return a scalar, tensor or vector type. Unless `is_common`, it has any element type and a rank up to 6."""
    rng, type = builder.rng, draw_common_tensor_type(builder)
    if not is_common:
        type = builder.draw_tensor_type(rng.choice(ELEMENT_TYPES), builder.draw_sizes(rng.randint(0, 6)))
    if isinstance(type.element, ComplexType) or builder.draw_bool(0.45):
        return ValueType(type.element)
    if type.rank in (1, 2, 3) and builder.draw_bool(0.15):
        return make_static_type(type.element, (max(size, 1) for size in type.sizes), "vector")
    return type


def produce_root_op(builder: FunctionBuilder, op_name: str) -> tuple[str, ValueType] | None:
    """Emit `op_name` with a random result type. Return the result and its type, or None if no type fits."""
    for attempt in range(_MAX_ATTEMPT_COUNT):
        type = _draw_result_type(builder, attempt < _COMMON_TYPE_ATTEMPT_COUNT)
        if result := builder.produce_op(op_name, type):
            return result, type
    return None
