"""The values of `.fold` expressions: their kinds, how metavariables are parsed, and the built-in functions."""

import re
from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, cast

from foldcheck.encodings.interfaces import Number, Subject
from foldcheck.semantics.dialects.affine import apply_map
from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt.operators import BUILTIN_FUNCTIONS, COMPARISON_OPERATORS
from foldcheck.semantics.smt.terms import Term, make_and, make_bool, make_int, make_or
from foldcheck.semantics.static_shapes import make_size_term
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    AffineMap,
    ArrayAttr,
    ComplexType,
    DenseArray,
    DenseElements,
    IndexType,
    IntegerType,
    NumberAttr,
    NumericType,
    OpaqueType,
    TensorType,
    Type,
    UnrankedTensorType,
    VectorType,
    get_element_type,
    multiply_static_sizes,
)
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.literals import unquote_string

INT, BOOL, NUMBER, WORD, TYPE, ATTR, MAP, VALUE = "int", "bool", "number", "word", "type", "attr", "map", "value"

# The value kind of each metavariable kind. A list's kind is that of its items, in brackets.
METAVARIABLE_KINDS = {kind: kind for kind in (INT, BOOL, NUMBER, WORD, TYPE, ATTR, MAP)} | {
    "ints": "[int]",
    "maps": "[map]",
    "text": WORD,
}

# While a rule is checked, these integers in an attribute's text represent its metavariables.
PLACEHOLDERS: ChainMap[int, Term] = ChainMap()


class MissingValueError(Exception):
    """An absent optional field, or an index outside its list. The condition that needs it is false."""


class UndecidedValueError(Exception):
    """A value that cannot be evaluated. The condition that needs it becomes an uninterpreted predicate."""


class ExpressionOperand(NamedTuple):
    """A tensor or scalar that an expression refers to. `subject` is None if only its type is known."""

    type: Type
    subject: Subject | None = None

    @property
    def is_opaque(self) -> bool:
        """Whether its shape and elements are not modeled, as for a memref."""
        is_scalable = isinstance(self.type, VectorType) and bool(self.type.scalable_dims)
        return is_scalable or isinstance(self.type, UnrankedTensorType | OpaqueType)

    @property
    def shape(self) -> tuple[int, ...]:
        if self.is_opaque:
            raise UndecidedValueError
        return self.type.shape if isinstance(self.type, TensorType | VectorType) else ()

    @property
    def runtime_subject(self) -> Subject:
        if self.subject is None or self.is_opaque:
            raise UndecidedValueError
        return self.subject


def parse_metavariable(kind: str, text: str) -> object:
    """Return the Python value that `text` denotes, or None if it is not of this `kind`."""
    if kind == "text":
        return text
    if kind == WORD:
        return unquote_string(text) if re.fullmatch(r'[@#!]?[\w.$]+|"([^"\\]|\\.)*"', text) else None
    if kind == INT and text == "?":
        return DYNAMIC
    if kind == "ints" and re.fullmatch(r"\[[^\[\]]*\]|([0-9]+|\?)(x([0-9]+|\?))*", text):
        items = re.split(",", text[1:-1]) if text[0] == "[" else text.split("x")
        values = [parse_metavariable(INT, item.strip()) for item in items if item.strip()]
        return None if None in values else values
    try:
        attribute = AttributeParser().parse(
            f"affine_map<{text}>" if kind in (MAP, "maps") and text[0] == "(" else text
        )
    except InputError:
        return None
    match kind, attribute:
        case "int", NumberAttr(type=IntegerType() | IndexType()) if attribute.type is not I1:
            return Number.from_attribute(attribute).integer.value
        case "bool", NumberAttr() if attribute.type is I1:
            return bool(attribute.value)
        case "ints", DenseArray(element=IntegerType()):
            return list(attribute.values)
        case "ints", DenseElements(type=TensorType(element=IntegerType() | IndexType())):
            count = multiply_static_sizes(attribute.type.shape)
            return (
                [attribute.get_element(n % attribute.stored_count) for n in range(count)] if count <= 4096 else None
            )
        case "maps", AffineMap():
            return [attribute]
        case "maps", ArrayAttr() if all(isinstance(item, AffineMap) for item in attribute.items):
            return list(attribute.items)
        case ("number", NumberAttr()) | ("map", AffineMap()) | ("type", Type()) | ("attr", _):
            return attribute
    return None


def lift_value(kind: str, value: Any) -> Any:
    """Return a metavariable's `value` as expressions use it: integers and booleans become terms."""
    if kind.startswith("["):
        return [lift_value(kind[1:-1], item) for item in value]
    if kind in (INT, BOOL) and not isinstance(value, Term):
        return (
            make_bool(value) if kind == BOOL else PLACEHOLDERS[value] if value in PLACEHOLDERS else make_int(value)
        )
    return Number.from_attribute(value) if kind == NUMBER else value


def extract_terms(value: Any, terms: list[Term]) -> Hashable:
    """Return a hashable key for `value` without its terms, which are appended to `terms`."""
    match value:
        case Term():
            terms.append(value)
            return value.sort
        case Subject():
            return value.value_key
        case list() | Number() | ExpressionOperand():
            return tuple(extract_terms(part, terms) for part in value)
    return cast(Hashable, value)


def make_value_equality(left: Any, right: Any) -> Term:
    if isinstance(left, list):
        return make_bool(len(left) == len(right)) & make_and(map(make_value_equality, left, right, strict=False))
    if isinstance(left, Term):
        return left.equals(right) if left.sort == "Int" else left.implies(right) & right.implies(left)
    return left.equals(right) if isinstance(left, Number) else make_bool(left == right)


def compare_values(relation: str, left: Any, right: Any) -> Term:
    """Return the condition `left RELATION right`. Only integers and numbers are ordered."""
    if relation in ("==", "!="):
        return make_value_equality(left, right) if relation == "==" else ~make_value_equality(left, right)
    if not isinstance(left, Number):
        return COMPARISON_OPERATORS[relation](left, right)
    lesser, greater = (right, left) if relation[0] == ">" else (left, right)
    is_less: Term = lesser.is_less_than(greater)
    return is_less | lesser.equals(greater) if "=" in relation else is_less


def get_constant_value(term: Term) -> int:
    """Return the value of the constant `term`, or raise UndecidedValueError."""
    if term.value is None:
        raise UndecidedValueError
    return term.value


def _replace_item(items: list[Term], index: Term, item: Term) -> list[Term]:
    if not 0 <= get_constant_value(index) < len(items):
        raise MissingValueError
    return [item if n == index.value else old for n, old in enumerate(items)]


def _apply_affine_map(map: AffineMap, inputs: Sequence[Term]) -> list[Term]:
    if len(inputs) != map.dim_count + map.symbol_count:
        raise MissingValueError
    return apply_map(map, inputs, [])


def _is_permutation(items: list[Term]) -> Term:
    return make_and(make_or(item.equals(n) for item in items) for n in range(len(items)))


def _is_permutation_map(map: AffineMap) -> Term:
    return make_bool(
        sorted((result.kind, result.value) for result in map.results) == [("d", n) for n in range(map.dim_count)]
    )


def _get_bit_width(type: Type) -> Term:
    if not isinstance(type, NumericType | ComplexType):
        raise MissingValueError
    return BUILTIN_FUNCTIONS["width"].evaluate(type)


# Each function's overloads: parameter kinds, result kind and implementation. "[]" is any list.
FUNCTIONS: dict[str, list[tuple[tuple[str, ...], str, Callable[..., Any]]]] = {
    **{name: [function] for name, function in BUILTIN_FUNCTIONS.items()},
    "width": [BUILTIN_FUNCTIONS["width"]._replace(evaluate=_get_bit_width)],  # false, not an error, for other types
    "len": [(("[]",), INT, lambda items: make_int(len(items)))],
    "abs": [((INT,), INT, integers.make_abs)],
    "int": [((NUMBER,), INT, lambda number: number.integer)],
    "with": [(("[int]", INT, INT), "[int]", _replace_item)],
    "is_permutation": [(("[int]",), BOOL, _is_permutation), ((MAP,), BOOL, _is_permutation_map)],
    "apply": [((MAP, "[int]"), "[int]", _apply_affine_map)],
    "inputs": [((MAP,), INT, lambda map: make_int(map.dim_count))],
    "outputs": [((MAP,), INT, lambda map: make_int(len(map.results)))],
    "name": [((kind,), WORD, lambda attribute: str(attribute).partition("<")[0]) for kind in (ATTR, TYPE)],
}

# The fields of a tensor or scalar: their kind, whether they exist only at run time, and their getter.
FIELDS: dict[str, tuple[str, bool, Callable[[ExpressionOperand], Any]]] = {
    "rank": (INT, False, lambda x: make_int(len(x.shape))),
    "dims": ("[int]", False, lambda x: [make_int(dim) for dim in range(len(x.shape))]),
    "shape": ("[int]", False, lambda x: list(map(make_size_term, x.shape))),
    "element": (TYPE, False, lambda x: get_element_type(x.type)),
    "type": (TYPE, False, lambda x: x.type),
    "dim": ("[int]", True, lambda x: list(x.runtime_subject.shape)),
}
