"""The syntax tree of a rule's ops: MLIR with metavariables and expressions, and with optional types."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lark import Token, Tree

from foldcheck.syntax.ir.attributes import Attribute, Type

Node = Tree[Token]

# The pseudo op names of `%y = EXPR` and `%y = $table[...]`.
ALIAS, LOOKUP = "=", "[]"


class SourceLocation(NamedTuple):
    """Where a construct is written, for error messages. Line 0 means unknown. `text` is set for a single token."""

    line: int = 0
    column: int = 0
    text: str = ""


def get_location(node: Node | Token | SourceLocation) -> SourceLocation:
    """Return the location at which `node` starts."""
    if isinstance(node, Token):
        return SourceLocation(node.line or 0, node.column or 0, str(node))
    if isinstance(node, Tree):
        # The meta of an empty node has no line or column.
        return SourceLocation(getattr(node.meta, "line", 0), getattr(node.meta, "column", 0))
    return node


class ListItem(NamedTuple):
    """An expression. With `...`, it expands to one entry for each dim."""

    node: Node
    is_list: bool = False


class AttributeSyntax(NamedTuple):
    """An attribute whose numbers may be expressions."""

    token: Token
    segments: tuple[str | ListItem, ...]


class TensorTypeSyntax(NamedTuple):
    """`tensor<...>`. An element of None is `_`. An encoding of None is `_` if `is_encoded`, and else absent."""

    token: Token
    dims: list[ListItem]
    element: Node | Type | None
    encoding: Node | AttributeSyntax | None
    is_encoded: bool


TypeSyntax = TensorTypeSyntax | Node | Type


class TableSyntax(NamedTuple):
    """A metavariable for all elements of a tensor, read at `position` if there is one."""

    name: Token
    position: list[ListItem] | None = None


@dataclass(eq=False)
class OpSyntax:
    name_token: Token  # the op's name
    result: Token | None = None
    groups: dict[str, list[ListItem]] = field(default_factory=dict)
    types: list[tuple[str, int | None, TypeSyntax]] = field(default_factory=list)  # of one in a group, or of all
    attributes: dict[str, Attribute] = field(default_factory=dict)
    attribute_metavariables: dict[str, Node] = field(default_factory=dict)  # for inherent attributes
    dictionary: AttributeSyntax | Token | None = None  # the discardable attributes, or a metavariable for them
    dropped_dims: Node | None = None  # the dims that a slice drops
    table: TableSyntax | None = None  # the body, or the elements
    literal: str | None = None  # the value of a constant, without its type
    is_splat: bool = False
    arguments: list[tuple[Token, bool]] = field(default_factory=list)  # of the body, and whether each is a list
    body: list[OpSyntax] | None = None

    @property
    def name(self) -> str:
        return str(self.name_token)
