"""Builds the text of one random function, from its result backwards."""

import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from foldcheck.fuzzing.generators.value_types import BOOL_TYPE, F32, I32, INDEX_TYPE, ValueType
from foldcheck.syntax.ir.attributes import ComplexType, Type, join_with_commas
from foldcheck.syntax.ir.operation import Operation

# Emits the named op with a result of the given type, and returns the result's name. If the op cannot have that
# result type, it emits nothing and returns None.
type Producer = Callable[[FunctionBuilder, str, ValueType], str | None]

_LEAF_OPS = (*[None] * 12, *["tensor.empty", "tensor.splat", "arith.constant"] * 2, "tensor.from_elements")


class GeneratorConfig(NamedTuple):
    """The distribution that one function is drawn from.

    Up to `op_count` values are results of `op_names`, which may have duplicates as weights. `fallback_op_names`
    are tried if none of those has the requested type, and before them with `fallback_probability`.
    """

    op_names: Sequence[str] = ()
    op_count: int = 0
    fallback_op_names: Sequence[str] = ()
    fallback_probability: float = 0
    elements: Sequence[Type] = (I32, F32)
    sizes: Sequence[int] = (2, 4, 1, 3, 6, 4, 2, 1, 8, 0)
    dynamic_probability: float = 0.5


class FunctionBuilder:
    """Accumulates arguments and ops. A producer requests its operands here, which may run further producers."""

    def __init__(self, rng: random.Random, config: GeneratorConfig, producers: Mapping[str, Producer]) -> None:
        self.rng, self.config, self._producers = rng, config, producers
        self.callees: list[str] = []
        self._arguments: list[str] = []
        self._lines: list[str] = []
        self._name_count = 0
        self._remaining_op_count = config.op_count
        self._choices: dict[Hashable, Any] = {}

    # Text

    def create_name(self) -> str:
        """Return an unused SSA name."""
        self._name_count += 1
        return f"%v{self._name_count}"

    def add_argument(self, type: ValueType, values: Sequence[float] | None = None) -> str:
        """Return a new argument. `values` are elements for which its users are defined, if not all are."""
        name = self.create_name()
        self._arguments.append(f"{name}: {type}")
        return name

    def emit_results(self, text: str, types: Sequence[ValueType | str]) -> list[str]:
        """Append the op `text`, whose results have `types`, and return their names."""
        names = [self.create_name() for _ in types]
        self._lines.append(f"{join_with_commas(names)} = {text}")
        return names

    def emit_op(self, text: str, *types: ValueType | str) -> str:
        """Append the op `text`, and return a random one of its results that have the first of `types`."""
        results = zip(self.emit_results(text, types), types, strict=True)
        return self.rng.choice([name for name, type in results if type == types[0]])

    def format_function(self, results: Sequence[tuple[str, ValueType | str]]) -> str:
        """Return the function `@f`, which returns the named and typed `results`, and its callees."""
        names, types = (join_with_commas(column) for column in zip(*results, strict=True))
        lines = [f"func.func @f({join_with_commas(self._arguments)}) -> ({types}) {{", *self._lines]
        return "\n".join(["\n  ".join([*lines, f"return {names} : {types}"]), "}", *self.callees])

    # Random choices

    def draw_bool(self, probability: float = 0.5) -> bool:
        """Return True with `probability`."""
        return self.rng.random() < probability

    def draw_permutation[T](self, items: Sequence[T]) -> list[T]:
        """Return `items` in random order."""
        return self.rng.sample(items, len(items))

    def draw_is_static(self) -> bool:
        """Return whether the next size, offset or stride is static."""
        return not self.draw_bool(self.config.dynamic_probability)

    def draw_sizes(self, rank: int) -> list[int]:
        """Return `rank` sizes, which are often equal."""
        sizes = self.config.sizes if rank <= 4 else (1, 2, 2)
        common_size = self.rng.choice(sizes)
        return [common_size if self.draw_bool(0.4) else self.rng.choice(sizes) for _ in range(rank)]

    def draw_tensor_type(self, element: Type, sizes: Iterable[int]) -> ValueType:
        """Return a tensor type in which a random subset of `sizes` is static."""
        return ValueType(element).with_dims((size, self.draw_is_static()) for size in sizes)

    def record_choice[T](self, key: Hashable, choice: T) -> T:
        """Store `choice` for `reuse_choice`, and return it."""
        self._choices[key] = choice
        return choice

    def reuse_choice[T](self, key: Hashable, draw_choice: Callable[[], T]) -> T:
        """Return the last choice for `key` two times in three, else a new one: patterns match equal operands."""
        if key in self._choices and self.draw_bool(2 / 3):
            return self._choices[key]  # type: ignore[no-any-return]
        return self.record_choice(key, draw_choice())

    # Values

    def produce_op(self, op_name: str, type: ValueType) -> str | None:
        """Return a result of `type` of a new `op_name`, or None if that op has no such result."""
        return self._producers[op_name](self, op_name, type)

    def produce_any_op(self, type: ValueType) -> str | None:
        """Return a result of `type` of one of the configured ops, or None if none fits or none remains."""
        if not self._remaining_op_count:
            return None
        groups = [self.config.op_names, self.config.fallback_op_names]
        if self.draw_bool(2 / 3 if type == BOOL_TYPE else self.config.fallback_probability):
            groups.reverse()
        self._remaining_op_count -= 1
        for op_name in dict.fromkeys(name for group in groups for name in self.draw_permutation(group)):
            if result := self.produce_op(op_name, type):
                return result
        self._remaining_op_count += 1
        return None

    def create_leaf(self, type: ValueType) -> str:
        """Return an argument, a constant or another value of `type` that ends a chain."""
        if type.is_scalar and self.draw_bool(0.25):
            return self.create_constant(type)
        if type.is_scalar:
            return self.reuse_choice(type, lambda: self.add_argument(type))
        op_name = self.rng.choice(_LEAF_OPS)
        return (op_name and self.produce_op(op_name, type)) or self.add_argument(type)

    def create_constant(self, type: ValueType) -> str:
        """Return a constant of the scalar `type`."""
        if isinstance(type.element, ComplexType):
            op_name = "complex.constant"
        else:
            has_index_ops = any(name.startswith("index.") for name in self.config.op_names)
            op_name = "index.constant" if has_index_ops and type == INDEX_TYPE else "arith.constant"
        return self.produce_op(op_name, type) or self.add_argument(type)

    def create_number(self, number: int, type: ValueType = INDEX_TYPE) -> str:
        """Return a constant of the scalar integer or float `type` with the value `number`."""
        return self.emit_op(f"arith.constant {number}{'.0' * type.is_float} : {type}", type)

    def get_value(self, type: ValueType) -> str:
        """Return a value of `type`: an earlier one, the result of a new op, or a leaf."""

        def create_value() -> str:
            result = self.produce_any_op(type) if self.draw_bool(3 / 4 if type.is_scalar else 5 / 6) else None
            return result or self.create_leaf(type)

        if not type.is_scalar and self.draw_bool():
            return self.reuse_choice(type, create_value)
        return self.record_choice(type, create_value())

    def get_operands(self, op_name: str, types: Sequence[ValueType]) -> list[str]:
        """Return operands of `types` for the elementwise op `op_name`. A scalar is often a constant."""
        constant_index = self.rng.choice((1, 1, 0, None, None)) if len(types) > 1 else None
        return [
            self.create_constant(type) if index == constant_index and type.is_scalar else self.get_value(type)
            for index, type in enumerate(types)
        ]

    def get_init(self, type: ValueType) -> str:
        """Return the destination operand of a destination-style op."""
        if self.draw_bool(1 / 3):
            return self.get_value(type)
        return (self.draw_bool() and self.produce_op("tensor.empty", type)) or self.add_argument(type)

    def get_scalar(self, element: Type) -> str:
        """Return an argument or a small constant of type `element`, such as a padding value."""
        type = ValueType(element)

        def create_scalar() -> str:
            is_constant = type.is_numeric and self.draw_bool()
            return self.create_number(self.rng.randrange(3), type) if is_constant else self.add_argument(type)

        return self.reuse_choice(("scalar", element), create_scalar)

    def get_index(self, number: int) -> str:
        """Return an index constant or argument whose run-time value is `number`."""
        return self.reuse_choice(
            number,
            lambda: self.create_number(number) if self.draw_bool() else self.add_argument(INDEX_TYPE, [number]),
        )

    def get_chained_index(self, number: int) -> str:
        """Return the index result of a new op, whose value is arbitrary, or else `get_index(number)`."""
        return (self.draw_bool(2 / 3) and self.produce_any_op(INDEX_TYPE)) or self.get_index(number)

    def can_emit(self, op: Operation) -> bool:
        """Return whether the generic producer may emit the valid `op`. A subclass may exclude some."""
        return True

    # Operand lists

    def format_entry(self, number: int, is_static: bool) -> str:
        """Return `number` as an entry of a mixed list: a literal if `is_static`, else an index value."""
        return str(number) if is_static else self.get_index(number)

    def format_mixed_list(self, numbers: Iterable[int]) -> str:
        """Return `numbers` as a list of literals and index values."""
        return join_with_commas(self.format_entry(number, self.draw_is_static()) for number in numbers)

    def format_shape(self, type: ValueType) -> str:
        """Return the sizes of `type` as a list with an index value for each dynamic one."""
        return join_with_commas(self.format_entry(*dim) for dim in type.dims)

    def format_dynamic_sizes(self, type: ValueType) -> str:
        """Return the list of index values for the dynamic sizes of `type`."""
        return join_with_commas(self.get_index(size) for size, is_static in type.dims if not is_static)
