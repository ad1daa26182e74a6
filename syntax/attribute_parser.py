"""Builds types and attributes from their text, with `attributes.lark`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from lark import Token, Transformer

from foldcheck.syntax import grammar, literals, sparse_encoding
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I64,
    INDEX,
    UNIT,
    AffineExpr,
    AffineMap,
    AnyTensorType,
    ArrayAttr,
    Attribute,
    ComplexType,
    DenseArray,
    DictionaryAttr,
    FloatType,
    FunctionType,
    IntegerType,
    NumberAttr,
    OpaqueAttr,
    OpaqueType,
    StringAttr,
    SymbolRef,
    TensorType,
    Type,
    UnrankedTensorType,
    VectorType,
    join_with_commas,
)
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.float_formats import FLOAT_FORMATS
from foldcheck.syntax.ir.limits import MAX_EXPANDED_LENGTH, MAX_INTEGER_WIDTH, MAX_RANK
from foldcheck.syntax.resources import Resources

_GRAMMAR_PATH = Path(__file__).with_name("attributes.lark")
_KEYWORDS: dict[str, Attribute] = {
    "index": INDEX,
    "none": OpaqueType("none"),
    "unit": UNIT,
    "true": NumberAttr(-1, I1),
    "false": NumberAttr(0, I1),
    **{name: FloatType(name) for name in FLOAT_FORMATS},
}
_SPACED_PUNCTUATION = {"=": " = ", "->": " -> ", ":": " : ", ",": ", "}

# Builds an affine expression from the bindings of its dim and symbol names.
_AffineBuilder = Callable[[dict[str, AffineExpr]], AffineExpr]


class AttributeParser:
    """Parses types and attributes with the aliases and resource blobs of one chunk."""

    def __init__(self, has_exact_floats: bool = False) -> None:
        self._has_exact_floats = has_exact_floats
        self.aliases: dict[str, Attribute] = {}
        self.resources = Resources()
        self._cache: dict[str, Attribute] = {}

    def parse(self, text: str) -> Attribute:
        """Return the type or attribute that `text` denotes."""
        if attribute := self.aliases.get(text) or self._cache.get(text):
            return attribute
        depends_on_chunk = (self._has_exact_floats and literals.has_wide_float_type(text)) or (
            self.resources and ("#" in text or "!" in text)
        )
        attribute = None if depends_on_chunk else _chunk_independent_cache.get(text)
        if attribute is None:
            _current_parser.set(self)
            with literals.EXACT_FLOATS.set(self._has_exact_floats):
                attribute = grammar.parse_text(grammar.load_parser(_GRAMMAR_PATH, _AttributeBuilder), text)
            is_shared = not depends_on_chunk and len(text) < 200 and len(_chunk_independent_cache) < 100_000
            is_shared = is_shared and not re.search(r"[#!][\w$-]+(?![\w$.<-])|dense_resource", text)
            (_chunk_independent_cache if is_shared else self._cache)[text] = attribute
        return attribute


_current_parser: ContextVar[AttributeParser] = ContextVar("definitions")
_chunk_independent_cache: dict[str, Attribute] = dict(_KEYWORDS)


def require_type(attribute: Attribute) -> Type:
    """Return `attribute`, or raise InputError if it is not a type."""
    if not isinstance(attribute, Type):
        raise InputError(f"expected a type, got {attribute}")
    return attribute


def _resolve_alias(name: str, body: str | None) -> Attribute | None:
    """Return the value of the alias `name`, or None if `name` is a dialect type or attribute."""
    if body is not None or "." in name:
        return None
    if name not in _current_parser.get().aliases:
        raise InputError(f"the alias {name} is not defined")
    return _current_parser.get().aliases[name]


def _normalize_tokens(tokens: Sequence[Token]) -> str:
    """Return the text of `tokens`, with aliases expanded and spacing normalized."""
    aliases = _current_parser.get().aliases
    parts: list[str] = []
    for index, token in enumerate(tokens):
        previous = tokens[index - 1]
        if (
            parts
            and previous.end_pos != token.start_pos
            and re.fullmatch(r"[\w\">)\]][\w\"#!@]", previous[-1] + token[0])
        ):
            parts.append(" ")
        if token in aliases:
            parts.append(str(aliases[token]))
        elif token.type == "SHAPED":
            parts.append("".join(token.split()))
        elif token == ":" and ":" in (previous, *tokens[index + 1 : index + 2]):
            parts.append(token)
        else:
            parts.append(_SPACED_PUNCTUATION.get(token, token))
    if sum(map(len, parts)) > MAX_EXPANDED_LENGTH:
        raise InputError(f"an attribute is longer than the limit of {MAX_EXPANDED_LENGTH:,} characters")
    return _current_parser.get().resources.canonicalize_handles("".join(parts))


def _make_affine_binary(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    if kind != "+" and _has_dim(right) and (kind != "*" or _has_dim(left)):
        raise InputError(f"'{left} {kind} {right}' is not affine")
    return AffineExpr(kind, 0, (left, right))


def _has_dim(expression: AffineExpr) -> bool:
    return expression.kind == "d" or any(map(_has_dim, expression.operands))


def _negate_affine(expression: AffineExpr) -> AffineExpr:
    if expression.kind == "constant":
        return AffineExpr("constant", -expression.value)
    return _make_affine_binary("*", expression, AffineExpr("constant", -1))


class _AttributeBuilder(Transformer[Token, Attribute]):
    """One method for each rule of the grammar."""

    def builtin(self, children: list[Any]) -> Attribute:
        name, body = str(children[0]), children[1]
        if body is not None and name in ("memref", "tuple", "strided"):
            body = re.sub(r"^(([0-9]+|[?*]) ?x ?)+", lambda sizes: sizes[0].replace(" ", ""), body)
            return OpaqueAttr(name, body) if name == "strided" else OpaqueType(name, body)
        if body is None and name in _KEYWORDS:
            return _KEYWORDS[name]
        integer_match = re.fullmatch(r"([su]?)i([0-9]{1,8})", name)
        if integer_match is None or body is not None:
            raise InputError(f"unknown type or attribute '{name}'")
        if int(integer_match[2]) > MAX_INTEGER_WIDTH:
            raise InputError(f"expected an integer type of at most {MAX_INTEGER_WIDTH} bits, got {name}")
        return IntegerType(int(integer_match[2]), integer_match[1])

    def shaped_type(self, children: list[Any]) -> Type:
        opening, element, encoding = children[0], require_type(children[1]), children[2]
        sizes = re.findall(r"\[?[0-9]+|[?*]", "".join(opening.split()))
        if len(sizes) > MAX_RANK:
            raise InputError(f"rank {len(sizes)} is above the limit of {MAX_RANK}")
        is_tensor = opening.startswith("tensor")
        if isinstance(element, AnyTensorType | FunctionType) or element is _KEYWORDS["none"]:
            raise InputError(f"{element} cannot be an element type")
        if is_tensor and sizes == ["*"] and encoding is None:
            return UnrankedTensorType(element)
        scalable_dims = tuple(dim for dim, size in enumerate(sizes) if size.startswith("["))
        shape = tuple(
            DYNAMIC if size in "?*" else literals.parse_scalar_bits(size.lstrip("["), INDEX) for size in sizes
        )
        if is_tensor and not scalable_dims and "*" not in sizes:
            return TensorType(shape, element, encoding)
        if is_tensor or encoding or min(shape, default=1) < 1 or isinstance(element, VectorType):
            raise InputError(f"'{opening}{element}' does not start a valid type")
        return VectorType(shape, element, scalable_dims)

    def complex_type(self, children: list[Any]) -> Type:
        if not isinstance(children[1], IntegerType | FloatType):
            raise InputError(f"expected an integer or a float as the element type of complex, got {children[1]}")
        return ComplexType(children[1])

    def dialect_type(self, children: list[Any]) -> Attribute:
        name, body = children
        return _resolve_alias(name, body) or OpaqueType(
            str(name), body, _current_parser.get().resources.get_digests(body)
        )

    def function_type(self, children: list[Any]) -> Type:
        return FunctionType(*children)

    def types(self, children: list[Any]) -> tuple[Type, ...]:
        return tuple(map(require_type, children))

    def number(self, children: list[Any]) -> str:
        return "".join(filter(None, children))

    def number_attr(self, children: list[Any]) -> Attribute:
        text, explicit_type = children
        type = explicit_type or (FloatType("f64") if "." in text else I64)
        return NumberAttr(literals.parse_scalar_bits(text, type), type)

    def string_attr(self, children: list[Any]) -> Attribute:
        return StringAttr(literals.unquote_string(str(children[0])), children[1])

    def symbol(self, children: list[Any]) -> Attribute:
        parts = re.findall(r'@("(?:[^"\\]|\\.)*"|[^:]+)', children[0])
        return SymbolRef(tuple(map(literals.unquote_string, parts)))

    def array(self, children: list[Any]) -> Attribute:
        return ArrayAttr(tuple(children))

    def entry(self, children: list[Any]) -> tuple[str, Attribute]:
        return literals.unquote_string(str(children[0])), children[1] or UNIT

    def dictionary(self, children: list[Any]) -> Attribute:
        if len(dict(children)) < len(children):
            duplicate, _ = Counter(key for key, _ in children).most_common(1)[0]
            raise InputError(f"the key '{duplicate}' occurs twice in one dictionary")
        return DictionaryAttr(tuple(sorted(children)))

    def dense_array(self, children: list[Any]) -> Attribute:
        element = require_type(self.builtin([children[1], None]))
        return DenseArray(element, tuple(literals.parse_scalar_bits(text, element) for text in children[2:]))

    def elements(self, children: list[Any]) -> Attribute:
        kind, _, body = children[0][:-1].partition("<")
        kind, type = kind.strip(), require_type(children[1])
        if resource := _current_parser.get().resources.parse_elements(children[0], type):
            return resource
        if kind == "dense_resource":
            raise InputError(f"expected the key of a resource, got '{body[:40]}'")
        shaped_type = literals.require_static_shape(type)
        if not literals.has_numeric_elements(shaped_type):
            return OpaqueAttr(kind, body, type)
        return (
            literals.parse_dense_elements(body, shaped_type)
            if kind == "dense"
            else literals.parse_sparse_elements(body, shaped_type)
        )

    def dialect_attr(self, children: list[Any]) -> Attribute:
        name, body, type = children
        # These two have several textual forms, which must parse to the same attribute.
        if name == sparse_encoding.SPARSE_ENCODING_NAME and body is not None:
            body = str(sparse_encoding.parse_sparse_format(body, _current_parser.get().parse))
        if name == "#stablehlo.type_extensions" and (bounds := re.fullmatch(r"bounds = \[(.*)\]", body or "")):
            name, body = "#stablehlo.bounds", bounds[1]
        digests = _current_parser.get().resources.get_digests(body)
        return _resolve_alias(name, body) or OpaqueAttr(str(name), body, type, digests)

    def distinct(self, children: list[Any]) -> Attribute:
        return OpaqueAttr(str(children[0]), children[1])

    def location(self, children: list[Any]) -> Attribute:
        return OpaqueAttr(_normalize_tokens(children))

    def body(self, children: list[Token]) -> str:
        return _normalize_tokens(children[1:-1])

    def affine_set(self, children: list[Any]) -> Attribute:
        return OpaqueAttr("affine_set", " ".join(children[0].partition("<")[2][:-1].split()))

    def names(self, children: list[Any]) -> list[str]:
        return children

    def affine_map(self, children: list[Any]) -> Attribute:
        _, dims, symbols, *results = children
        symbols = symbols or []
        scope = {name: AffineExpr("d", index) for index, name in enumerate(dims)}
        scope |= {name: AffineExpr("s", index) for index, name in enumerate(symbols)}
        if len(scope) < len(dims) + len(symbols):
            raise InputError(
                f"expected distinct affine map inputs, got ({join_with_commas(dims)})[{join_with_commas(symbols)}]"
            )
        return AffineMap(len(dims), len(symbols), tuple(result(scope) for result in results))

    def affine_leaf(self, children: list[Token]) -> _AffineBuilder:
        def resolve_leaf(scope: dict[str, AffineExpr]) -> AffineExpr:
            if children[0].type == "NUMBER":
                return AffineExpr("constant", literals.parse_integer_literal(children[0]))
            if children[0] not in scope:
                raise InputError(f"'{children[0]}' is not an input of the affine map")
            return scope[children[0]]

        return resolve_leaf

    def affine_negation(self, children: list[Any]) -> _AffineBuilder:
        return lambda scope: _negate_affine(children[1](scope))

    def affine_binary(self, children: list[Any]) -> _AffineBuilder:
        left, operator, right = children
        if operator == "-":
            return lambda scope: _make_affine_binary("+", left(scope), _negate_affine(right(scope)))
        if operator not in ("+", "*", "floordiv", "ceildiv", "mod"):
            raise InputError(f"expected +, -, *, floordiv, ceildiv or mod, got '{operator}'")
        return lambda scope: _make_affine_binary(str(operator), left(scope), right(scope))
