"""Values, operations, blocks and regions, and the functions that a module holds."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from foldcheck.syntax.ir.attributes import (
    Attribute,
    FunctionType,
    OpaqueAttr,
    OpaqueType,
    StringAttr,
    SymbolRef,
    Type,
)
from foldcheck.syntax.ir.errors import InputError, InvalidIRError
from foldcheck.syntax.literals import unquote_string

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SYMBOL_NAME = rf"@([\w$.]++|{_STRING})"
_STRING_OR_SYMBOL = re.compile(rf"{_STRING}|{_SYMBOL_NAME}(?:\s*::\s*{_SYMBOL_NAME})*")


class ExternalResource(NamedTuple):
    """An entry of an `external_resources` section. `value` is its literal."""

    group: str
    key: str
    value: str


class Value:
    __slots__ = ("name", "type")

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type


class Block:
    __slots__ = ("arguments", "label", "operations")

    def __init__(self, arguments: Sequence[Value] = (), label: str = "^bb0") -> None:
        self.label = label
        self.arguments = list(arguments)
        self.operations: list[Operation] = []


Region = list[Block]


class Operation:
    """One op. `attributes` includes the inherent ones, and `properties` names those that appeared in `<{}>`."""

    external_resources: frozenset[ExternalResource] = frozenset()  # set only on the root module of a chunk

    def __init__(self, name: str, line: int = 0) -> None:
        self.name = name
        self.line = line
        self.span = (0, 0)  # the op's start and end offsets in its chunk's text
        self.operands: list[Value] = []
        self.stated_types: list[tuple[Value, Type]] = []  # the types that the text states for its operands
        self.results: list[Value] = []
        self.attributes: dict[str, Attribute] = {}
        self.properties: frozenset[str] = frozenset()
        self.regions: list[Region] = []
        self.successors: list[str] = []
        self.parse_error: InputError | None = None  # why the parser skipped this op or its body
        self.unparsed_text: OpaqueAttr | None = None  # the skipped text

    def require_attribute[A: Attribute](self, name: str, kind: type[A]) -> A:
        """Return the attribute `name`. Raises InvalidIRError if it is missing or not an instance of `kind`."""
        value = self.attributes.get(name)
        if not isinstance(value, kind):
            if value is None:
                raise InvalidIRError(f"the attribute '{name}' is missing")
            raise InvalidIRError(f"expected the attribute '{name}' to be of kind {kind.__name__}, got {value}")
        return value

    @property
    def symbol(self) -> str | None:
        name = self.attributes.get("sym_name")
        return name.value if isinstance(name, StringAttr) else None

    @property
    def is_function(self) -> bool:
        """True for function declarations too."""
        return self.symbol is not None and isinstance(self.attributes.get("function_type"), Type)

    def iter_children(self) -> Iterator[Operation]:
        """Yield the ops directly inside this op's regions."""
        return (op for region in self.regions for block in region for op in block.operations)

    def walk(self) -> Iterator[Operation]:
        """Yield this op and all nested ops, in source order."""
        yield self
        if self.regions:
            for child in self.iter_children():
                yield from child.walk()

    def collect_captures(self) -> list[Value]:
        """Return the values that the op's regions use and that are defined outside them."""
        if not self.regions:
            return []
        inner = [op for child in self.iter_children() for op in child.walk()]
        defined = {result for op in inner for result in op.results}
        for op in (self, *inner):
            defined.update(value for region in op.regions for block in region for value in block.arguments)
        return list(dict.fromkeys(value for op in inner for value in op.operands if value not in defined))

    def collect_attributes(self) -> set[Attribute]:
        """Return the attributes, value types and unparsed text of this op and of the ops inside it."""
        attributes: set[Attribute] = set()
        for op in self.walk():
            attributes.update(op.attributes.values())
            for value in op.operands + op.results:
                attributes.add(value.type)
            for region in op.regions:
                attributes.update(value.type for block in region for value in block.arguments)
            if op.unparsed_text:
                attributes.add(op.unparsed_text)
        return attributes

    def collect_references(self) -> set[SymbolRef]:
        """Return the symbols that this op and its nested ops reference, in attributes or in types."""
        return {reference for value in self.collect_attributes() for reference in find_references(value)}

    def compute_fingerprint(self) -> Hashable:
        """Return a key that is equal for ops that differ only in value names, lines and external operands."""
        value_ids: dict[Value, int] = {}

        def get_values_key(group: list[Value]) -> Hashable:
            return tuple((value_ids.setdefault(value, len(value_ids)), value.type) for value in group)

        def get_region_key(region: Region) -> Hashable:
            return tuple(
                (block.label if len(region) > 1 else "", get_values_key(block.arguments), len(block.operations))
                for block in region
            )

        return tuple(
            (
                op.name,
                get_values_key(op.operands),
                get_values_key(op.results),
                frozenset(op.attributes.items()),
                tuple(op.successors),
                tuple(map(get_region_key, op.regions)),
                op.parse_error if op.is_function else op.unparsed_text,
            )
            for op in self.walk()
        )


def find_references(attribute: Attribute) -> Iterator[SymbolRef]:
    """Yield the symbol references in `attribute`, including those in a dialect's own syntax."""
    for part in attribute.walk():
        if isinstance(part, SymbolRef):
            yield part
        elif isinstance(part, OpaqueAttr | OpaqueType) and part.body and "@" in part.body:
            for match in _STRING_OR_SYMBOL.finditer(part.body):
                if match[1]:
                    yield SymbolRef(tuple(map(unquote_string, re.findall(_SYMBOL_NAME, match[0]))))


class Function(NamedTuple):
    """A function with a body. `scopes` are the enclosing symbol tables, outermost first."""

    op: Operation
    path: tuple[str, ...]
    scopes: tuple[SymbolTable, ...]
    parents: tuple[Operation, ...] = ()  # the ops that enclose it, outermost first

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def type(self) -> FunctionType:
        """The signature. For a dialect with its own function type, such as `llvm`, it is derived from the body."""
        declared = self.op.attributes["function_type"]
        if isinstance(declared, FunctionType):
            return declared
        returns = (op for op in self.op.iter_children() if op.name.endswith(".return"))
        value_lists = self.body[0].arguments, next(returns, self.op).operands
        return FunctionType(*(tuple(value.type for value in values) for values in value_lists))

    @property
    def body(self) -> Region:
        return self.op.regions[0]

    @property
    def is_private(self) -> bool:
        return self.op.attributes.get("sym_visibility") is StringAttr("private")

    def lookup_symbol(self, reference: SymbolRef) -> Function | Operation | None:
        """Return the definition that `reference` resolves to from this function, or None."""
        for table in reversed(self.scopes):
            if reference.path in table:
                return table[reference.path]
        return None


SymbolTable = dict[tuple[str, ...], Function | Operation]


def collect_functions(module: Operation) -> list[Function]:
    """Return the functions at any depth of `module`. An unnamed module is identified by its index among those."""
    collected: list[Function] = []
    parents: list[Operation] = []

    def visit_symbols(parent: Operation, path: tuple[str, ...], outer: tuple[SymbolTable, ...]) -> SymbolTable:
        table: SymbolTable = {}
        parents.append(parent)
        unnamed_count = 0
        for op in parent.iter_children():
            if op.symbol is None:
                previous_count = len(collected)
                visit_symbols(op, (*path, f"#{unnamed_count}"), (*outer, table))
                unnamed_count += len(collected) > previous_count
                continue
            if (op.symbol,) in table:
                raise InvalidIRError(f"the symbol @{op.symbol} is defined twice", op.line)
            table[op.symbol,] = op
            if not op.is_function:
                nested = visit_symbols(op, (*path, op.symbol), (*outer, table))
                table.update({(op.symbol, *name): target for name, target in nested.items()})
            elif op.parse_error or (op.regions and op.regions[0]):
                collected.append(Function(op, (*path, op.symbol), (*outer, table), tuple(parents)))
                table[op.symbol,] = collected[-1]
        parents.pop()
        return table

    visit_symbols(module, (), ())
    return collected
