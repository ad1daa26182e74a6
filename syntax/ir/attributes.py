"""Compile-time data. Types and attributes are one immutable, interned tree, so `is` compares them."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, dataclass_transform
from weakref import WeakValueDictionary

from foldcheck.syntax.ir.float_formats import FLOAT_FORMATS, FloatFormat

DYNAMIC = -(2**63)  # MLIR's marker for `?` in shapes and static lists

_instances: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()


@dataclass_transform()
class _InterningMeta(type):
    """Uses a class's annotations as its positional fields, and returns the same object for equal fields."""

    def __call__[T](cls: type[T], *values: Any) -> T:
        names = cls.__annotations__
        values += tuple(getattr(cls, name) for name in list(names)[len(values) :])
        instance: T | None = _instances.get((cls, *values))
        if instance is None:
            instance = _instances[(cls, *values)] = object.__new__(cls)
            vars(instance).update(zip(names, values, strict=True))
        return instance


class Attribute(metaclass=_InterningMeta):
    """An immutable compile-time value. `str` returns its MLIR text."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("attributes are immutable")

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), tuple(vars(self).values())

    def walk(self) -> Iterator[Attribute]:
        """Yield this attribute and all attributes nested in it."""
        pending: list[object] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Attribute):
                yield item
                pending.extend(vars(item).values())
            elif isinstance(item, tuple):
                pending.extend(item)


class Type(Attribute):
    """An attribute that can be the type of a value."""


class IntegerType(Type):
    width: int
    signedness: str = ""  # "", "s" or "u"

    def __str__(self) -> str:
        return f"{self.signedness}i{self.width}"


class IndexType(Type):
    width = 64

    def __str__(self) -> str:
        return "index"


class FloatType(Type):
    name: str

    @property
    def format(self) -> FloatFormat:
        return FLOAT_FORMATS[self.name]

    @property
    def width(self) -> int:
        return self.format.width

    def __str__(self) -> str:
        return self.name


class ComplexType(Type):
    element: Type

    def __str__(self) -> str:
        return f"complex<{self.element}>"


class TensorType(Type):
    """A ranked tensor."""

    shape: tuple[int, ...]
    element: Type
    encoding: Attribute | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __str__(self) -> str:
        sizes = "".join("?x" if size == DYNAMIC else f"{size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}{f', {self.encoding}' if self.encoding else ''}>"


class UnrankedTensorType(Type):
    element: Type

    def __str__(self) -> str:
        return f"tensor<*x{self.element}>"


class VectorType(Type):
    shape: tuple[int, ...]
    element: Type
    scalable_dims: tuple[int, ...] = ()  # the dims written in brackets

    def __str__(self) -> str:
        sizes = "".join(
            f"[{size}]x" if dim in self.scalable_dims else f"{size}x" for dim, size in enumerate(self.shape)
        )
        return f"vector<{sizes}{self.element}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        is_bare = len(self.results) == 1 and not isinstance(self.results[0], FunctionType)
        return f"({join_with_commas(self.inputs)}) -> " + (
            str(self.results[0]) if is_bare else f"({join_with_commas(self.results)})"
        )


class OpaqueType(Type):
    """A type that foldcheck only compares: `memref`, `tuple`, `none` and dialect types."""

    name: str
    body: str | None = None
    resource_digests: tuple[str, ...] = ()  # of the resources that `body` names

    def __str__(self) -> str:
        return self.name if self.body is None else f"{self.name}<{self.body}>"


class OpaqueAttr(Attribute):
    """A dialect attribute, or a builtin one that foldcheck only compares. Aliases in `body` are expanded."""

    name: str
    body: str | None = None
    type: Type | None = None
    resource_digests: tuple[str, ...] = ()  # of the resources that `body` names

    def __str__(self) -> str:
        return self.name + ("" if self.body is None else f"<{self.body}>") + _format_type_suffix(self.type)


class UnitAttr(Attribute):
    def __str__(self) -> str:
        return "unit"


class NumberAttr(Attribute):
    """An integer, or the bit pattern of a float. `value` is a signed number of the type's width."""

    value: int
    type: IntegerType | IndexType | FloatType

    def __str__(self) -> str:
        return format_scalar_literal(self.value, self.type) + ("" if self.type is I1 else f" : {self.type}")


class StringAttr(Attribute):
    value: str
    type: Type | None = None

    def __str__(self) -> str:
        return quote_string(self.value) + _format_type_suffix(self.type)


class SymbolRef(Attribute):
    path: tuple[str, ...]

    def __str__(self) -> str:
        return "::".join(f"@{format_identifier(name)}" for name in self.path)


class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    def __str__(self) -> str:
        return f"[{join_with_commas(self.items)}]"


class DenseArray(Attribute):
    element: Type
    values: tuple[int, ...]

    def __str__(self) -> str:
        values = join_with_commas(format_scalar_literal(value, self.element) for value in self.values)
        return f"array<{self.element}: {values}>" if values else f"array<{self.element}>"


class DictionaryAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]  # sorted by name

    def __str__(self) -> str:
        pairs = (format_identifier(key) + ("" if value is UNIT else f" = {value}") for key, value in self.entries)
        return "{" + join_with_commas(pairs) + "}"


class AffineExpr(Attribute):
    """`kind` is "d", "s" or "constant" with a `value`, or an operator with two `operands`."""

    kind: str
    value: int = 0
    operands: tuple[AffineExpr, ...] = ()

    def __str__(self) -> str:
        if self.operands:
            return f"({self.operands[0]} {self.kind} {self.operands[1]})"
        return str(self.value) if self.kind == "constant" else f"{self.kind}{self.value}"


class AffineMap(Attribute):
    dim_count: int
    symbol_count: int
    results: tuple[AffineExpr, ...]

    def __str__(self) -> str:
        symbols = (
            f"[{join_with_commas(f's{index}' for index in range(self.symbol_count))}]" if self.symbol_count else ""
        )
        results = join_with_commas(str(result)[1:-1] if result.operands else result for result in self.results)
        return (
            f"affine_map<({join_with_commas(f'd{index}' for index in range(self.dim_count))}){symbols} "
            f"-> ({results})>"
        )


class DenseElements(Attribute):
    """Row-major elements in MLIR's little-endian layout. A splat holds one element."""

    type: TensorType | VectorType
    data: bytes

    @property
    def stored_count(self) -> int:
        """The number of stored elements, which is 1 for a splat."""
        return len(self.data) // get_storage_size(self.type.element)

    def get_element(self, offset: int) -> int:
        """Return the bits of the element at `offset`, as a signed number."""
        size = get_storage_size(self.type.element)
        bits = int.from_bytes(self.data[offset * size : (offset + 1) * size], "little")
        return wrap_to_signed(bits, get_bit_width(self.type.element))

    def __str__(self) -> str:
        if self.stored_count > 64 and self.type.element is not I1:
            return f'dense<"0x{self.data.hex().upper()}"> : {self.type}'
        items = [
            format_scalar_literal(self.get_element(offset), self.type.element)
            for offset in range(self.stored_count)
        ]
        return (
            f"dense<{format_nested_lists(items, self.type.shape) if len(items) > 1 else ''.join(items)}> "
            f": {self.type}"
        )


class SparseElements(Attribute):
    """The listed elements' bits by position. All others are zero."""

    type: TensorType | VectorType
    entries: tuple[tuple[tuple[int, ...], int], ...]

    def __str__(self) -> str:
        positions = join_with_commas(f"[{join_with_commas(position)}]" for position, _ in self.entries)
        values = join_with_commas(format_scalar_literal(value, self.type.element) for _, value in self.entries)
        return f"sparse<{f'[{positions}], [{values}]' if values else ''}> : {self.type}"


class ResourceElements(Attribute):
    """A `dense_resource` constant. `contents` is None if the file has no blob that matches `type`.

    If there is a blob, `name` is derived from its bytes.
    """

    type: Type
    name: str
    contents: DenseElements | None

    def __str__(self) -> str:
        return str(self.contents or f"dense_resource<{self.name}> : {self.type}")


INDEX = IndexType()
I1, I32, I64 = IntegerType(1), IntegerType(32), IntegerType(64)
UNIT = UnitAttr()

AnyTensorType = TensorType | UnrankedTensorType
ShapedType = TensorType | UnrankedTensorType | VectorType
NumericType = IntegerType | IndexType | FloatType


def get_element_type(type: Type) -> Type:
    """Return the element type of a tensor or vector, or `type` itself if it is a scalar."""
    return type.element if isinstance(type, ShapedType) else type


def replace_element_type(type: Type, element: Type) -> Type:
    """Return `type` with the element type `element`, and the same shape and encoding."""
    if isinstance(type, TensorType):
        return TensorType(type.shape, element, type.encoding)
    if isinstance(type, VectorType):
        return VectorType(type.shape, element, type.scalable_dims)
    return UnrankedTensorType(element) if isinstance(type, UnrankedTensorType) else element


def get_type_encoding(type: Type) -> Attribute | None:
    return type.encoding if isinstance(type, TensorType) else None


def multiply_static_sizes(sizes: Iterable[int]) -> int:
    """Return the product of `sizes`, or DYNAMIC if any of them is dynamic."""
    sizes = list(sizes)
    return DYNAMIC if DYNAMIC in sizes else math.prod(sizes)


def get_storage_size(type: Type) -> int:
    """Return the size in bytes of one element of `type` in a dense constant."""
    return max((get_bit_width(type) + 7) // 8, 1)


def get_bit_width(type: Type) -> int:
    """Return the width of a scalar: both stored parts for a complex number, and 64 for an opaque handle."""
    if isinstance(type, ComplexType):
        return 16 * get_storage_size(type.element)
    return type.width if isinstance(type, NumericType) else 64


def wrap_to_signed(value: int, width: int) -> int:
    """Return the low `width` bits of `value`, interpreted in two's complement."""
    half = (1 << width) >> 1
    return ((value + half) & ((1 << width) - 1)) - half


def format_scalar_literal(bits: int, type: Type) -> str:
    """Return the MLIR literal for the scalar of `type` with these `bits`."""
    if isinstance(type, FloatType):
        return type.format.format_literal(bits)
    if isinstance(type, ComplexType):
        parts = (bits, bits >> (get_bit_width(type) // 2))
        values = (wrap_to_signed(part, get_bit_width(type.element)) for part in parts)
        return f"({join_with_commas(format_scalar_literal(value, type.element) for value in values)})"
    if type is I1:
        return "true" if bits else "false"
    is_unsigned = isinstance(type, IntegerType) and type.signedness == "u"
    return str(bits % (1 << get_bit_width(type)) if is_unsigned else bits)


def join_with_commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def format_nested_lists(items: list[str], shape: Sequence[int]) -> str:
    """Return the row-major `items`, which must not be empty, as nested lists of `shape`."""
    for size in reversed(shape):
        items = [f"[{join_with_commas(items[start : start + size])}]" for start in range(0, len(items), size)]
    return items[0]


def quote_string(text: str) -> str:
    """Return `text` as an MLIR string literal."""
    data = text.encode(errors="surrogateescape")
    return (
        '"'
        + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data)
        + '"'
    )


def format_identifier(name: str) -> str:
    """Return `name`, quoted unless it is a bare identifier."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$.]*", name) else quote_string(name)


def _format_type_suffix(type: Type | None) -> str:
    return "" if type is None else f" : {type}"
