"""A function's arguments: symbolic, symbolic with fixed sizes, or concrete."""

import math
import random
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.results import Argument, Counterexample
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import get_runtime_width, get_signed_range, make_mod, wrap_signed
from foldcheck.semantics.smt.terms import (
    INT,
    ONE,
    Abstraction,
    Symbol,
    Term,
    make_bool,
    make_int,
    make_ite,
    make_or,
)
from foldcheck.semantics.smt.z3_solver import Model
from foldcheck.semantics.symbolic_values import Interpretation, apply_symbol, make_symbolic_value
from foldcheck.semantics.values import Index, RuntimeValue, Scalar
from foldcheck.syntax.ir.attributes import (
    INDEX,
    FloatType,
    IndexType,
    IntegerType,
    Type,
    get_element_type,
    join_with_commas,
    wrap_to_signed,
)
from foldcheck.syntax.ir.operation import Function

_FLOAT_EDGE_VALUES = (0.0, -0.0, math.inf, -math.inf, math.nan, -1.0, 0.1, 0.5, 3.0, 1e-40, 1e30, -1e30)


class Fill(NamedTuple):
    """Returns the bits of an element that the model does not assign, from its argument index, offset and type."""

    rule: str
    number: int = 0

    def __call__(self, argument_index: int, offset: Term, type: Type) -> Term:
        if self.rule == "same":
            return encode_number(make_int(self.number), type)
        if self.rule == "zeros":
            return _fill_zeros(self.number, argument_index, type)
        if self.rule != "counting" and offset.value is None:
            # A random fill has no closed form, and a constant would make all large tensors equal.
            return Symbol(
                ("fill", argument_index),
                INT,
                *get_signed_range(get_runtime_width(type)),
                Abstraction("the rest of an input"),
            )(offset)
        if self.rule == "counting":
            return _fill_counting(argument_index, offset, type)
        return {"close": _fill_close, "spread": _fill_spread, "drawn": _fill_random}[self.rule](
            self.number, argument_index, offset, type
        )


REDUCTION_FILLS = Fill("spread", 1), Fill("zeros", 0), Fill("zeros", -1), Fill("spread", 2)


def make_function_arguments(
    function: Function, interpret: Interpretation = apply_symbol, poison_indices: Container[int] = ()
) -> list[RuntimeValue]:
    """Return the arguments of `function`. Those at `poison_indices` may hold poison."""
    return [
        make_symbolic_value(index, type, None, interpret, index in poison_indices)
        for index, type in enumerate(function.type.inputs)
    ]


def _get_symbol_role(symbol: Symbol) -> tuple[object, ...]:
    """Return the key of an argument's symbol without the argument index, or () for other symbols."""
    return symbol.key[1:] if isinstance(symbol.key, tuple) and isinstance(symbol.key[0], int) else ()


def is_size(symbol: Symbol) -> bool:
    return _get_symbol_role(symbol)[:1] in (("size",), ("rank",))


def is_poison(symbol: Symbol) -> bool:
    return _get_symbol_role(symbol) == ("poison",)


def is_integer(symbol: Symbol) -> bool:
    return _get_symbol_role(symbol)[:1] == ("element",) and isinstance(
        _get_symbol_role(symbol)[1], IntegerType | IndexType
    )


def make_partial_interpretation(model: Model, symbols: set[Symbol]) -> Interpretation:
    """Return an interpretation that takes `symbols` and all sizes from `model`, and leaves the rest symbolic."""
    fixed = make_concrete_interpretation(model, Fill("same"))
    return lambda symbol, indices, shape: (fixed if symbol in symbols or is_size(symbol) else apply_symbol)(
        symbol, indices, shape
    )


def make_concrete_interpretation(model: Model, fill: Fill) -> Interpretation:
    """Return an interpretation that takes values from `model`, and unassigned elements from `fill`."""

    def interpret(symbol: Symbol, indices: Sequence[Term], shape: Index) -> Term:
        entries, numbers = model.get(symbol, {}), Index(indices).numbers
        if is_poison(symbol):
            positions = [position for position, is_set in entries.items() if is_set]
            if numbers is not None:
                return make_bool(numbers in positions)
            return make_or(Index(indices).equals(Index.of(position)) for position in positions)
        if numbers in entries:
            return make_int(entries[numbers or ()])
        if is_size(symbol):
            value = ONE
        else:
            assert isinstance(symbol.key, tuple)
            value = fill(symbol.key[0], shape.linearize_position(indices), symbol.key[2])
        for position, entry in entries.items() if numbers is None else ():
            value = make_ite(Index(indices).equals(Index.of(position)), make_int(entry), value)
        return value

    return interpret


def encode_number(number: Term, type: Type) -> Term:
    """Return the bits of the integer `number` converted to `type`."""
    if isinstance(type, FloatType):
        return floats.make_to_bits(floats.make_to_fp(number, type))
    return wrap_signed(number, get_runtime_width(type))


def _fill_counting(argument_index: int, offset: Term, type: Type) -> Term:
    """Return 1, 2, 3 for the first argument and 11, 12, 13 for the next, so that a value shows its origin."""
    number = offset + 1 + 10 * argument_index
    if isinstance(type, FloatType) and type.width < 32:
        number = make_mod(number - 1, make_int(256 if type.width >= 16 else 6)) + 1
    return encode_number(number, type)


def _fill_spread(seed: int, argument_index: int, offset: Term, type: Type) -> Term:
    """Return a random number that a long sum neither absorbs nor adds exactly."""
    rng = random.Random(f"{seed} {argument_index} {offset.value}")
    if isinstance(type, FloatType):
        return make_int(wrap_to_signed(type.format.encode(rng.uniform(-2, 2)), type.width))
    return encode_number(make_int(rng.randint(-9, 9)), type)


def _fill_close(step: int, argument_index: int, offset: Term, type: Type) -> Term:
    """Return 1.0 or an adjacent float, so that any rounding makes the elements equal."""
    if not isinstance(type, FloatType):
        return _fill_counting(argument_index, offset, type)
    return make_int(
        wrap_to_signed(type.format.encode(1.0) + step * ((argument_index + offset.lower_bound) % 2), type.width)
    )


def _fill_zeros(ones_index: int, argument_index: int, type: Type) -> Term:
    """Return -0.0, which adding 0.0 changes. Argument `ones_index` has ones, so that products keep the sign."""
    if isinstance(type, FloatType) and argument_index != ones_index:
        return make_int(wrap_to_signed(type.format.encode(-0.0), type.width))
    return encode_number(ONE, type)


def _fill_random(seed: int, argument_index: int, offset: Term, type: Type) -> Term:
    """Return a random edge value, small number or bit pattern."""
    rng, width = random.Random(f"{seed} {argument_index} {offset.value}"), get_runtime_width(type)
    if isinstance(type, FloatType):
        options = [type.format.encode(rng.choice(_FLOAT_EDGE_VALUES)), type.format.encode(rng.uniform(-9, 9))]
    else:
        options = [rng.randint(-4, 9), (1 << rng.randrange(width)) - rng.randrange(2)]
    return make_int(wrap_to_signed(rng.choice([*options, rng.getrandbits(width)]), width))


def _normalize_float_elements(model: Model) -> Model:
    """Return `model` with 1.0 for each nonzero float element. Sparsity only distinguishes zero from nonzero."""
    normalized = dict(model)
    for symbol, entries in model.items():
        if isinstance(type := _get_symbol_role(symbol)[-1:] and _get_symbol_role(symbol)[-1], FloatType):
            normalized[symbol] = {
                indices: type.format.encode(1.0) if type.format.decode(bits) else 0
                for indices, bits in entries.items()
            }
    return normalized


def generate_candidate_inputs(
    model: Model, guess_count: int = 0, has_loops: bool = False
) -> Iterator[tuple[Model, Fill]]:
    """Yield concrete inputs near `model`, most readable first. A model rarely assigns the elements a loop reads."""
    poison = {symbol: entries for symbol, entries in model.items() if is_poison(symbol) and any(entries.values())}
    values = {symbol: entries for symbol, entries in model.items() if not is_poison(symbol)}
    for candidate, fill in _list_value_candidates(values, guess_count, has_loops):
        yield candidate | poison, fill


def _list_value_candidates(model: Model, guess_count: int, has_loops: bool) -> Iterator[tuple[Model, Fill]]:
    sizes = {symbol: entries for symbol, entries in model.items() if is_size(symbol)}
    integers = sizes | {symbol: entries for symbol, entries in model.items() if is_integer(symbol)}
    scalars = {symbol: entries for symbol, entries in integers.items() if symbol in sizes or () in entries}
    indices = {
        symbol: entries
        for symbol, entries in scalars.items()
        if symbol in sizes or _get_symbol_role(symbol)[1] is INDEX
    }
    models = [indices, scalars, integers, _normalize_float_elements(model), model]
    yield indices, Fill("counting")
    yield from ((indices, fill) for fill in REDUCTION_FILLS if has_loops)
    yield from ((part, Fill("counting")) for n, part in enumerate(models) if n and part not in models[:n])
    yield models[3], Fill("same")
    yield from ((model, Fill("same", number)) for number in (0, 1))
    yield from ((indices, Fill("close", step)) for step in (1, -1) if guess_count)
    yield from ((scalars if seed % 2 else indices, Fill("drawn", seed)) for seed in range(guess_count))


def describe_arguments(function: Function, model: Model, fill: Fill) -> tuple[Argument, ...]:
    """Return the arguments of `function` under `model` and `fill`, as a counterexample reports them."""
    descriptions = []
    values = make_function_arguments(
        function, make_concrete_interpretation(model, fill), range(len(function.type.inputs))
    )
    for index, (parameter, value) in enumerate(zip(function.body[0].arguments, values, strict=True)):
        text = value_formatting.format_contents(value, parameter.type)
        element = get_element_type(parameter.type)
        chosen = sorted(
            item
            for symbol, entries in model.items()
            if symbol.key == (index, "element", element)
            for item in entries.items()
        )
        poison = sorted(
            indices
            for symbol, entries in model.items()
            if symbol.key == (index, "poison")
            for indices, is_set in entries.items()
            if is_set
        )
        if text is None:
            listed = [f"{list(indices)} = poison" for indices in poison] + [
                f"{list(indices)} = "
                f"{value_formatting.format_scalar(Scalar.from_bits(make_int(bits), element), element)}"
                for indices, bits in chosen
                if indices not in poison
            ]
            start = (Scalar.from_bits(fill(index, make_int(offset), element), element) for offset in range(3))
            rest = (
                f"{join_with_commas(value_formatting.format_scalar(x, element) for x in start)}, "
                "... in row-major order"
            )
            text = (
                f"{rest}, except {join_with_commas(listed[: value_formatting.MAX_SHOWN_ELEMENT_COUNT])}"
                if listed
                else rest
            )
        shape = None if isinstance(value, Scalar) else value_formatting.get_sizes(value).numbers
        descriptions.append(
            Argument(parameter.name, str(parameter.type), shape, text, tuple(chosen), tuple(poison))
        )
    return tuple(descriptions)


def restore_interpretation(example: Counterexample) -> Interpretation:
    """Return the interpretation for exactly the input that `example` describes."""
    model: Model = {}

    def interpret_symbol(symbol: Symbol, indices: Sequence[Term], shape: Index) -> Term:
        assert isinstance(symbol.key, tuple)
        argument, role = example.arguments[symbol.key[0]], _get_symbol_role(symbol)
        sizes = argument.shape or ()
        if symbol not in model and role[0] == "element":
            model[symbol] = dict(argument.chosen)
        elif is_poison(symbol):
            model[symbol] = dict.fromkeys(argument.poison, 1)
        elif symbol not in model:
            by_dim: dict[tuple[int, ...], int] = {(dim,): size for dim, size in enumerate(sizes)}
            model[symbol] = by_dim if role == ("size",) else {(): sizes[symbol.key[2]] if role[1:] else len(sizes)}
        return interpret(symbol, indices, shape)

    interpret = make_concrete_interpretation(model, Fill(*example.fill))
    return interpret_symbol
