"""The operators and built-in functions that `.fold` declarations and rules share."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt.terms import Term, make_bool, make_int, make_or
from foldcheck.syntax.ir.attributes import FloatType, IntegerType, get_bit_width

type BinaryOperator = Callable[[Term, Term], Term]


class BuiltinFunction(NamedTuple):
    """A function and its signature. A kind is "int", "bool" or "type", as declarations name them."""

    parameter_kinds: tuple[str, ...]
    result_kind: str
    evaluate: Callable[..., Term]


def is_power_of_two(number: Term) -> Term:
    """Return the condition that `number` is one of 2**0 to 2**62."""
    return make_or(number.equals(1 << power) for power in range(63))


ARITHMETIC_OPERATORS: dict[str, BinaryOperator] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": integers.make_floor_div,
    "%": integers.make_mod,
}

COMPARISON_OPERATORS: dict[str, BinaryOperator] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": Term.equals,
    "!=": lambda left, right: ~left.equals(right),
}

BUILTIN_FUNCTIONS = {
    "min": BuiltinFunction(("int", "int"), "int", integers.make_min),
    "max": BuiltinFunction(("int", "int"), "int", integers.make_max),
    "ceildiv": BuiltinFunction(("int", "int"), "int", integers.make_ceil_div),
    "is_pow2": BuiltinFunction(("int",), "bool", is_power_of_two),
    "width": BuiltinFunction(("type",), "int", lambda type: make_int(get_bit_width(type))),
    "is_float": BuiltinFunction(("type",), "bool", lambda type: make_bool(isinstance(type, FloatType))),
    "is_integer": BuiltinFunction(("type",), "bool", lambda type: make_bool(isinstance(type, IntegerType))),
}
