"""Parses the literals of numbers, strings and constant tensors."""

import math
import re
from contextvars import ContextVar
from fractions import Fraction

from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    INDEX,
    ComplexType,
    DenseElements,
    FloatType,
    IntegerType,
    NumericType,
    SparseElements,
    TensorType,
    Type,
    VectorType,
    get_bit_width,
    get_storage_size,
    wrap_to_signed,
)
from foldcheck.syntax.ir.errors import InputError

# MLIR prints f80 and f128 at full precision, but parses every decimal literal as an f64 first.
EXACT_FLOATS = ContextVar("exact_floats", default=False)
_MAX_EXACT_LITERAL_LENGTH = 100

_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def unquote_string(text: str) -> str:
    """Return the value of a string literal. A bare name is returned unchanged."""
    if not text.startswith('"'):
        return text
    if "\\" not in text:
        return text[1:-1]
    data = re.sub(rb"\\([0-9A-Fa-f]{2}|.)", _decode_escape, text[1:-1].encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


def _decode_escape(match: re.Match[bytes]) -> bytes:
    if len(match[1]) == 2:
        return bytes([int(match[1], 16)])
    if match[1] not in _ESCAPES:
        raise InputError(f"unknown escape '{match[0].decode(errors='replace')}' in a string")
    return _ESCAPES[match[1]]


def parse_integer_literal(text: str) -> int:
    try:
        return int(text, 16 if "x" in text else 10)
    except ValueError:
        raise InputError(f"expected an integer, got '{text[:40]}'") from None


def parse_scalar_bits(text: str, type: Type) -> int:
    """Return the bits of the literal `text` of `type`, as a signed number."""
    if not isinstance(type, NumericType):
        raise InputError(f"expected a literal of type {type}, got '{text}'")
    if isinstance(type, FloatType):
        return wrap_to_signed(_parse_float_bits(text, type), type.width)
    if text in ("true", "false") and type.width == 1:
        return -(text == "true")
    value, span = parse_integer_literal(text), 1 << type.width
    signedness = type.signedness if isinstance(type, IntegerType) else "s"
    lower_bound, upper_bound = 0 if signedness == "u" else -(span // 2), span // 2 if signedness == "s" else span
    if value and not lower_bound <= value < upper_bound:
        raise InputError(f"{text} is out of range for {type}")
    return wrap_to_signed(value, type.width)


def _parse_float_bits(text: str, type: FloatType) -> int:
    if text.startswith("0x") and parse_integer_literal(text) < 1 << type.width:
        return parse_integer_literal(text)
    if not re.fullmatch(r"-?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?", text):
        raise InputError(f"expected a literal of type {type}, got '{text}'")
    is_bounded = len(text) <= _MAX_EXACT_LITERAL_LENGTH and not re.search(r"[eE][-+]?[0-9]{5}", text)
    if type.width > 64 and EXACT_FLOATS.get() and is_bounded:
        return type.format.encode(Fraction(text) or float(text))  # a zero keeps its sign
    return type.format.encode(float(text))


def has_wide_float_type(text: str) -> bool:
    """Return True if `text` may name a float type that is more precise than f64."""
    return "f80" in text or "f128" in text


def has_printed_wide_float(text: str) -> bool:
    """Return True if `text` may have an f80 or f128 literal in one of the decimal forms that MLIR prints."""
    return has_wide_float_type(text) and bool(re.search(r"\b[0-9]\.[0-9]{6}e[-+]|\b(?=[0-9]++\.)[0-9.]{19}", text))


def require_static_shape(type: Type) -> TensorType | VectorType:
    """Return `type`, or raise InputError unless it is a statically shaped tensor or vector."""
    if not isinstance(type, TensorType | VectorType) or DYNAMIC in type.shape:
        raise InputError(f"expected a static shape for a constant, got {type}")
    return type


def has_numeric_elements(type: TensorType | VectorType) -> bool:
    return isinstance(type.element, NumericType | ComplexType)


def parse_dense_elements(body: str, type: TensorType | VectorType) -> DenseElements:
    """Return the constant `dense<body> : type`."""
    if body.lstrip().startswith('"'):
        return make_dense_elements(_unpack_i1_data(parse_hex_bytes(body), type), type)
    shape, values = _parse_nested_lists(body, type.element)
    if shape is not None and shape != type.shape and (values or 0 not in type.shape):
        raise InputError(f"expected elements of shape {list(type.shape)} for {type}, got {list(shape)}")
    size = get_storage_size(type.element)
    mask = (1 << get_bit_width(type.element)) - 1
    return make_dense_elements(b"".join((value & mask).to_bytes(size, "little") for value in values), type)


def make_dense_elements(data: bytes, type: TensorType | VectorType) -> DenseElements:
    """Return the constant of `type` with the raw `data`. Equal elements are stored as a splat."""
    size, count = get_storage_size(type.element), math.prod(type.shape)
    if len(data) not in (size, size * count):
        raise InputError(
            f"expected {size * count} bytes of data for {type}, or {size} for a splat, got {len(data)}"
        )
    is_splat = data[size:] == data[:-size]
    return DenseElements(type, data[: size * min(count, 1)] if is_splat else data)


def parse_hex_bytes(text: str) -> bytes:
    try:
        return bytes.fromhex(text.strip()[3:-1] if text.lstrip().startswith('"0x') else "?")
    except ValueError:
        raise InputError(f"expected a hexadecimal string that starts with 0x, got {text.strip()[:40]}") from None


def _unpack_i1_data(data: bytes, type: TensorType | VectorType) -> bytes:
    """Return `data` with one byte per i1 element. Up to MLIR 22, a byte holds eight of them."""
    count = math.prod(type.shape)
    if type.element is not I1 or len(data) == count:
        return data
    if data in (b"\x00", b"\xff"):
        return bytes([data[0] & 1])
    if len(data) != (count + 7) // 8:
        raise InputError(
            f"expected {count} bytes of data for {type}, or {(count + 7) // 8} if packed, got {len(data)}"
        )
    return bytes(data[bit // 8] >> (bit % 8) & 1 for bit in range(count))


def parse_sparse_elements(body: str, type: TensorType | VectorType) -> SparseElements:
    """Return the constant `sparse<body> : type`."""
    if not body.strip():
        return SparseElements(type, ())
    parts = re.fullmatch(r"\s*(\[\s*\]|\[.*?\]\s*\]|\[[^\[\]]*\]|[0-9]+)\s*,(.*)", body, re.DOTALL)
    if parts is None:
        raise InputError(f"expected sparse<positions, values>, got sparse<{body[:40]}>")
    rank = len(type.shape)
    shape, indices = _parse_nested_lists(parts[1], INDEX)
    if shape is None:
        shape, indices = (1, rank), indices * rank
    if shape[1:] != (rank,) and not (len(shape) == 1 and (rank == 1 or not indices)):
        raise InputError(f"expected {rank} indices per position of a sparse {type}, got shape {list(shape)}")
    positions = [tuple(indices[row * rank : (row + 1) * rank]) for row in range(shape[0])]
    for position in positions:
        if any(not 0 <= i < size for i, size in zip(position, type.shape, strict=True)):
            raise InputError(f"the sparse position {list(position)} is out of bounds for {type}")
    values = parse_dense_elements(parts[2], TensorType((len(positions),), type.element))
    entries: dict[tuple[int, ...], int] = {}
    for index, position in enumerate(positions):
        entries.setdefault(position, values.get_element(index % values.stored_count))
    return SparseElements(type, tuple(sorted(entries.items())))


def _parse_nested_lists(body: str, element: Type) -> tuple[tuple[int, ...] | None, list[int]]:
    """Return the shape and the element bits of a nested list. The shape is None for a splat."""
    values: list[int] = []
    bits_by_token: dict[str, int] = {}
    lengths: dict[int, int] = {}  # by depth
    open_lists: list[int] = []  # the item count of each so far
    depths = set()
    previous = ""
    for token in re.findall(r"\([^()]*\)|[^\s\[\],]+|\S", re.sub(r"//.*|(?<=-)\s+", "", body)):
        is_after_item = previous not in ("", "[", ",")
        if (token in ",]" and not open_lists) or (is_after_item != (token in ",]") and previous + token != "[]"):
            raise InputError(f"unexpected '{token[:40]}' in a constant")
        if token == "]":
            length = open_lists.pop()
            if lengths.setdefault(len(open_lists), length) != length:
                raise InputError(
                    f"expected {lengths[len(open_lists)]} items in each row of a constant, got {length}"
                )
        elif token != ",":
            if open_lists:
                open_lists[-1] += 1
            if token == "[":
                open_lists.append(0)
            else:
                if token not in bits_by_token:
                    bits_by_token[token] = _parse_element_bits(token, element)
                values.append(bits_by_token[token])
                depths.add(len(open_lists))
        previous = token
    if open_lists or depths - {len(lengths)}:
        raise InputError("the brackets of a constant do not match")
    return (None if values and not lengths else tuple(length for _, length in sorted(lengths.items()))), values


def _parse_element_bits(text: str, type: Type) -> int:
    if not isinstance(type, ComplexType):
        return parse_scalar_bits(text, type)
    parts = text[1:-1].split(",")
    if not text.startswith("(") or len(parts) != 2:
        raise InputError(f"expected a literal of type {type}, got '{text}'")
    return pack_complex_bits(*(parse_scalar_bits(part.strip(), type.element) for part in parts), type=type)


def pack_complex_bits(*parts: int, type: ComplexType) -> int:
    """Return the bits of the complex number whose real and imaginary parts have the bits `parts`."""
    real, imaginary = (part % (1 << get_bit_width(type.element)) for part in parts)
    return wrap_to_signed(real | imaginary << (get_bit_width(type) // 2), get_bit_width(type))
