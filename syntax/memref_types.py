"""The shape and element type of memref types, for verifiers. Otherwise memref types are only compared."""

from functools import lru_cache

from foldcheck.syntax.attribute_parser import AttributeParser, require_type
from foldcheck.syntax.attribute_patterns import get_source_text, parse_token_trees
from foldcheck.syntax.ir.attributes import OpaqueType, Type


def is_memref(type: Type) -> bool:
    return isinstance(type, OpaqueType) and type.name == "memref"


@lru_cache(1024)
def convert_memref_to_tensor(type: Type) -> Type:
    """Return the tensor type with a memref's shape and element type. Any other type is returned unchanged."""
    if not isinstance(type, OpaqueType) or not is_memref(type):
        return type
    return require_type(
        AttributeParser().parse(f"tensor<{get_source_text(parse_token_trees(type.body or '')[0])}>")
    )
