"""The resource blobs of a chunk, which compare by their bytes, and the constants whose data is elided."""

import math
import re
from collections.abc import Callable, Iterator
lazy from hashlib import blake2b

from foldcheck.syntax import literals
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    ArrayAttr,
    Attribute,
    DenseElements,
    DictionaryAttr,
    OpaqueAttr,
    OpaqueType,
    ResourceElements,
    TensorType,
    Type,
    VectorType,
    get_bit_width,
    get_storage_size,
)
from foldcheck.syntax.ir.operation import ExternalResource

ELIDED = "__elided__"

_DIGEST_PREFIX = "__blob_"
_ALIGNMENT_BYTE_COUNT = 4
_KEY = r'[\w$.-]++|"(?:[^"\\]++|\\.)*+"'
_ELIDED_LITERAL = rf'(?:dense|sparse)\s*<\s*"?(?:\.\.\.|{ELIDED})"?\s*>'
_HANDLE = re.compile(rf"dense_resource\s*<\s*({_KEY})\s*>|{_ELIDED_LITERAL}")


class Resources:
    """The entries of a chunk's `{-# ... #-}` sections."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, str]] = {}  # by key, then by dialect
        self._digests: dict[str, str] = {}
        self.external_entries: set[ExternalResource] = set()

    def __bool__(self) -> bool:
        return bool(self._values)

    def add_section(self, text: str) -> None:
        """Add the `dialect_resources` and `external_resources` of the section `text`."""
        groups: list[str] = []
        for match in re.finditer(rf"//[^\n]*|({_KEY})\s*:\s*(\{{|{_KEY})|\}}", text.removeprefix("{-#")):
            if match[0] == "}":
                del groups[-1:]
            elif match[2] == "{":
                groups.append(literals.unquote_string(match[1]))
            elif match[1] and len(groups) == 2 and groups[0] == "dialect_resources":
                self._values.setdefault(literals.unquote_string(match[1]), {})[groups[1]] = match[2]
            elif match[1] and len(groups) == 2 and groups[0] == "external_resources":
                value = match[2].lower() if match[2].startswith('"0x') else match[2]
                self.external_entries.add(ExternalResource(groups[1], literals.unquote_string(match[1]), value))

    def parse_elements(self, text: str, type: Type) -> ResourceElements | None:
        """Return the constant `text : type`, or None if `text` is neither a resource handle nor elided."""
        handle = _HANDLE.fullmatch(text)
        if handle is None:
            return None
        blob = self._get_blob(handle)
        contents = None if blob is None else _decode_blob(_get_bytes(blob), type)
        return ResourceElements(type, self._get_canonical_name(handle), contents)

    def canonicalize_handles(self, text: str) -> str:
        """Return `text` with each `dense_resource` that has a blob named after its bytes."""
        if "dense" not in text and "sparse" not in text:
            return text
        return _HANDLE.sub(lambda handle: f"dense_resource<{self._get_canonical_name(handle)}>", text)

    def get_digests(self, body: str | None) -> tuple[str, ...]:
        """Return the digests of the resources whose keys occur in `body`, which is in a dialect's own syntax."""
        keys = map(literals.unquote_string, re.findall(_KEY, body)) if body and self._values else ()
        return tuple(self._get_digest(value) for key in keys for value in self._values.get(key, {}).values())

    def _get_blob(self, handle: re.Match[str]) -> str | None:
        return self._values.get(literals.unquote_string(handle[1] or ELIDED), {}).get("builtin")

    def _get_canonical_name(self, handle: re.Match[str]) -> str:
        blob = self._get_blob(handle)
        return (handle[1] or ELIDED) if blob is None else _DIGEST_PREFIX + self._get_digest(blob)

    def _get_digest(self, value: str) -> str:
        if value not in self._digests:
            data = _get_bytes(value) if value.startswith('"0x') else value.encode(errors="surrogateescape")
            self._digests[value] = blake2b(data, digest_size=20).hexdigest()
        return self._digests[value]


def _get_bytes(blob: str) -> bytes:
    return literals.parse_hex_bytes(blob)[_ALIGNMENT_BYTE_COUNT:]


def _decode_blob(data: bytes, type: Type) -> DenseElements | None:
    """Return the elements in `data`, or None if it does not match `type`, which MLIR accepts."""
    if not isinstance(type, TensorType | VectorType) or DYNAMIC in type.shape:
        return None
    if not literals.has_numeric_elements(type) or len(data) != get_storage_size(type.element) * math.prod(
        type.shape
    ):
        return None
    width = get_bit_width(type.element)
    has_excess_bits = width < 8 and max(data, default=0) >> width
    return None if has_excess_bits else literals.make_dense_elements(data, type)


def rename_elided_constants(attribute: Attribute, rename: Callable[[str], str]) -> Attribute:
    """Return `attribute` with `rename` applied to the name of each constant in it that has no data.

    Types are left as they are.
    """

    def get_name(name: str) -> str:
        return name if name.startswith(_DIGEST_PREFIX) else rename(name)

    match attribute:
        case ResourceElements():
            return ResourceElements(attribute.type, get_name(attribute.name), attribute.contents)
        case ArrayAttr():
            return ArrayAttr(tuple(rename_elided_constants(item, rename) for item in attribute.items))
        case DictionaryAttr():
            return DictionaryAttr(
                tuple((key, rename_elided_constants(item, rename)) for key, item in attribute.entries)
            )
        case OpaqueAttr(body=str(body)) if "dense_resource" in body:
            body = _HANDLE.sub(lambda handle: f"dense_resource<{get_name(handle[1] or ELIDED)}>", body)
            return OpaqueAttr(attribute.name, body, attribute.type, attribute.resource_digests)
    return attribute


def may_have_elided_data(text: str) -> bool:
    """Return False if no constant in the MLIR `text` can be elided."""
    return "dense_resource" in text or (("..." in text or ELIDED in text) and bool(_HANDLE.search(text)))


def has_elided_data(attribute: Attribute) -> bool:
    """Return True if `attribute` is or contains a constant whose data the file does not have."""
    return any(not name.startswith(_DIGEST_PREFIX) for name in _find_handle_names(attribute))


def _find_handle_names(attribute: Attribute) -> Iterator[str]:
    """Yield the canonical name of each resource handle in `attribute`, including those in types."""
    for part in attribute.walk():
        if isinstance(part, ResourceElements):
            yield part.name
        elif isinstance(part, OpaqueAttr | OpaqueType) and part.body and "dense_resource" in part.body:
            yield from (handle[1] or ELIDED for handle in _HANDLE.finditer(part.body))
