"""Parses a chunk into a module: the generic form of any op, and the custom forms of the registered ops."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from foldcheck.syntax.ir.attributes import (
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    FunctionType,
    OpaqueAttr,
    OpaqueType,
    StringAttr,
    Type,
)
from foldcheck.syntax.ir.errors import InputError, UnknownSyntaxError
from foldcheck.syntax.ir.limits import MAX_REGION_DEPTH
from foldcheck.syntax.ir.op_names import FUNCTION_OP, MODULE_OP
from foldcheck.syntax.ir.operation import Block, Operation, Region, Value
from foldcheck.syntax.literals import unquote_string
from foldcheck.syntax.source import Chunk
from foldcheck.syntax.token_stream import END, TokenStream

_FORWARD_REFERENCE_TYPE = OpaqueType("!pending")  # the type of a value that is used before its definition
_UNKNOWN_LOCATION = OpaqueAttr("loc(unknown)")
_VISIBILITIES = ("public", "private", "nested")


class CustomSyntax(Protocol):
    def parse(self, parser: Parser, op: Operation) -> Sequence[Type]:
        """Parse the text after the op's name into `op`, and return its result types."""


def parse_module(
    chunk: Chunk, formats: Mapping[str, CustomSyntax], located_in: str | None = None, has_exact_floats: bool = False
) -> Operation:
    """Return the module in `chunk`. A function that fails to parse gets a `parse_error`, and parsing continues.

    With `located_in`, an op's line comes from its location in a file whose name contains that text. With
    `has_exact_floats`, decimal f80 and f128 literals are not rounded to f64, as is correct for text that MLIR
    printed.
    """
    return Parser(chunk, formats, located_in, has_exact_floats).parse_top_level()


class _RegionScope:
    """The value names of one region."""

    def __init__(self, isolated: bool) -> None:
        self.is_isolated = isolated
        self.values: dict[str, Value] = {}
        self.forward_references: dict[str, tuple[Value, int]] = {}  # with the line of the first use


class Parser(TokenStream):
    """A recursive-descent parser for ops, regions and values."""

    def __init__(
        self,
        chunk: Chunk,
        formats: Mapping[str, CustomSyntax],
        located_in: str | None,
        has_exact_floats: bool = False,
    ) -> None:
        super().__init__(chunk, has_exact_floats)
        self._formats = formats
        self._first_line = chunk.line
        self._located_in = located_in
        self._locations: list[tuple[Operation, str]] = []
        self._location_aliases: dict[str, str] = {}
        self._scopes = [_RegionScope(isolated=True)]
        self._resolved_references: dict[Value, Value] = {}  # from forward references to their definitions
        self._is_in_function = False

    def parse_top_level(self) -> Operation:
        module, block = Operation(MODULE_OP, self._first_line), Block()
        module.regions = [[block]]
        while (token := self.peek_token()) != END:
            if token[0] in "#!" and self.peek_token(1) == "=":
                self._parse_alias()
            elif token.startswith("{-#"):
                self.consume_token()
            else:
                block.operations.append(self._parse_operation())
        self._close_scope()
        for reference, definition in reversed(list(self._resolved_references.items())):
            self._resolved_references[reference] = self._resolved_references.get(definition, definition)
        if self._resolved_references:
            for op in module.walk():
                op.operands = [self._resolved_references.get(value, value) for value in op.operands]
                op.stated_types = [
                    (self._resolved_references.get(value, value), type) for value, type in op.stated_types
                ]
        for op, text in self._locations:
            location_match = re.match(
                rf'loc\("[^"]*{self._located_in}[^"]*":(\d+)', self._location_aliases.get(text[4:-1], text)
            )
            op.line = int(location_match[1]) if location_match else 0
        root = block.operations[0] if [op.name for op in block.operations] == [MODULE_OP] else module
        root.external_resources = frozenset(self.attribute_parser.resources.external_entries)
        return root

    def _parse_alias(self) -> None:
        name = self.peek_token()
        if name in self.attribute_parser.aliases:
            raise InputError(f"the alias {name} is defined twice", self.line)
        self.position += 2
        if location := self._parse_optional_location():
            # Locations are numerous and have no semantics, so they bypass the grammar.
            self._location_aliases[name] = location
        self.attribute_parser.aliases[name] = _UNKNOWN_LOCATION if location else self.parse_attribute()

    # Values

    def parse_operand(self) -> Value:
        name = self.peek_token()
        if not name.startswith("%"):
            self.raise_expected("a value")
        name = name.removesuffix("#0")
        value = self._lookup_value(name)
        if value is None:
            value, _ = self._scopes[-1].forward_references.setdefault(
                name, (Value(name, _FORWARD_REFERENCE_TYPE), self.line)
            )
        self.position += 1
        return value

    def parse_operands(self) -> list[Value]:
        """Return the comma-separated values, if any, up to the results of the next op."""
        if not self.peek_token().startswith("%") or self.peek_token(1) == "=":
            return []
        if self.peek_token(1) == ":" and self.peek_token(2).isdigit():
            return []
        return self.parse_comma_separated(self.parse_operand)

    def _lookup_value(self, name: str) -> Value | None:
        for scope in reversed(self._scopes):
            if name in scope.values:
                return scope.values[name]
            if scope.is_isolated:
                break
        return None

    def _define_value(self, value: Value, line: int) -> None:
        name = value.name.removesuffix("#0")
        if self._lookup_value(name):
            raise InputError(f"{name} is defined twice", line)
        scope = self._scopes[-1]
        scope.values[name] = value
        if name in scope.forward_references:
            self._resolved_references[scope.forward_references.pop(name)[0]] = value

    def _close_scope(self) -> None:
        scope = self._scopes.pop()
        for name, (value, line) in scope.forward_references.items():
            if scope.is_isolated:
                raise InputError(f"{name} is not defined", line)
            first_use, _ = self._scopes[-1].forward_references.setdefault(name, (value, line))
            if first_use is not value:
                self._resolved_references[value] = first_use

    def _parse_argument(self) -> Value:
        name = self.peek_token()
        if not name.startswith("%"):
            self.raise_expected("an argument")
        self.position += 1
        self.expect_token(":")
        return Value(name, self.parse_type())

    def _parse_optional_location(self) -> str | None:
        if self.peek_token() != "loc" or self.peek_token(1) != "(":
            return None
        start = self.offset
        self.position += 1
        self.skip_balanced()
        return self.text[start : self.end_offset]

    # Regions

    def parse_region(self, arguments: Sequence[Value] = (), isolated: bool = False) -> Region:
        if len(self._scopes) > MAX_REGION_DEPTH:
            raise InputError(f"regions nest deeper than the limit of {MAX_REGION_DEPTH}", self.line)
        line = self.line
        self.expect_token("{")
        self._scopes.append(_RegionScope(isolated))
        blocks = [Block(arguments)] if arguments or self.peek_token()[:1] not in ("^", "}") else []
        for argument in arguments:
            self._define_value(argument, line)
        while not self.accept_token("}"):
            if not self.peek_token().startswith("^"):
                blocks[-1].operations.append(self._parse_operation())
                continue
            line = self.line
            blocks.append(Block(label=self.consume_token()))
            if self.peek_token() == "(":
                blocks[-1].arguments = self.parse_delimited_list("(", self.parse_block_argument)
            self.expect_token(":")
            for argument in blocks[-1].arguments:
                self._define_value(argument, line)
        self._close_scope()
        return blocks

    def parse_block_argument(self) -> Value:
        argument = self._parse_argument()
        self._parse_optional_location()
        return argument

    def _parse_function_body(self, op: Operation, arguments: Sequence[Value] = ()) -> Region:
        """Return the body of `op`. If an outermost function fails to parse, record the error and skip its body."""
        start, depth, was_in_function = self.position, len(self._scopes), self._is_in_function
        self._is_in_function = True
        try:
            return self.parse_region(arguments, isolated=True)
        except InputError as error:
            if was_in_function:
                raise
            op.parse_error = error
            self.position = start
            del self._scopes[depth:]
            try:
                self.skip_balanced()
            except InputError as bracket_error:
                raise (bracket_error if isinstance(error, UnknownSyntaxError) else error) from None
            op.unparsed_text = self._normalize_text(self._tokens[start : self.position])
            return [Block(arguments)]
        finally:
            self._is_in_function = was_in_function

    # Operations

    def _parse_operation(self) -> Operation:
        start, line = self.offset, self.line
        names = []
        if self.peek_token().startswith("%"):
            names = [name for group in self.parse_comma_separated(self._parse_result_names) for name in group]
            self.expect_token("=")
        name = self.peek_token()
        if not re.match(r'"..|[A-Za-z_]', name):
            self.raise_expected("an operation")
        self.position += 1
        if name[0] == '"':
            op = Operation(unquote_string(name), line)
            types = self._parse_generic_op(op)
        else:
            op = Operation(name if "." in name else MODULE_OP if name == "module" else f"func.{name}", line)
            types = self._parse_custom_op(op, name, len(names))
        if (location := self._parse_optional_location()) and self._located_in:
            self._locations.append((op, location))
        op.span = (start, self.end_offset)
        if names and len(names) != len(types):
            raise InputError(f"expected {len(types)} result names for {op.name}, got {len(names)}", line)
        op.results = [Value(names[index] if names else "", type) for index, type in enumerate(types)]
        for result in op.results[: len(names)]:
            self._define_value(result, line)
        return op

    def _parse_result_names(self) -> list[str]:
        if not self.peek_token().startswith("%"):
            self.raise_expected("a result name")
        name = self.consume_token()
        if not self.accept_token(":"):
            return [name]
        if not re.fullmatch(r"[1-9][0-9]{0,4}", self.peek_token()):
            self.raise_expected("a number of results")
        return [f"{name}#{index}" for index in range(self.parse_integer())]

    def _parse_generic_op(self, op: Operation) -> Sequence[Type]:
        op.operands = self.parse_delimited_list("(", self.parse_operand)
        if self.peek_token() == "[":
            op.successors = self.parse_delimited_list("[", self.consume_token)
        if self.peek_token().startswith("<"):
            properties = self.parse_angle_bracketed("")
            entries = properties.entries if isinstance(properties, DictionaryAttr) else [("", properties)]
            op.attributes.update(entries)
            op.properties = frozenset(op.attributes)
        if self.peek_token() == "(":
            if op.is_function or op.name.endswith(".func"):
                op.regions = self.parse_delimited_list("(", lambda: self._parse_function_body(op))
            else:
                op.regions = self.parse_delimited_list(
                    "(", lambda: self.parse_region(isolated=op.name == MODULE_OP)
                )
        op.attributes |= self.parse_optional_dictionary()
        self.expect_token(":")
        return self.parse_signature(op, op.operands)

    def parse_signature(self, op: Operation, operands: Sequence[Value]) -> Sequence[Type]:
        """Parse the function type of an op with `operands`, and return its result types."""
        if self.peek_token() != "(" and not self.peek_token().startswith("!"):
            self.raise_expected("a function type")
        type = self.parse_type()
        if not isinstance(type, FunctionType):
            raise InputError(f"expected a function type, got {type}", op.line)
        self.record_operand_types(op, operands, type.inputs)
        return type.results

    def record_operand_types(self, op: Operation, operands: Sequence[Value], types: Sequence[Type]) -> None:
        """Record `types` as the stated types of `operands`, for the verifier to compare."""
        if len(operands) != len(types):
            raise InputError(f"expected {len(operands)} operand types for {op.name}, got {len(types)}", op.line)
        op.stated_types += zip(operands, types, strict=True)

    def _parse_custom_op(self, op: Operation, source_name: str, result_count: int) -> Sequence[Type]:
        if assembly_format := self._formats.get(op.name):
            return assembly_format.parse(self, op)
        if op.name == MODULE_OP:
            self._parse_module_header(op)
            op.regions = [self.parse_region(isolated=True)]
        elif op.name.endswith(".return"):
            self._parse_return(op)
        elif op.name == FUNCTION_OP:
            self._parse_function(op)
        elif self._is_in_function:
            raise UnknownSyntaxError(source_name, op.line)
        else:
            self._parse_unregistered_top_level_op(op)
            return [_FORWARD_REFERENCE_TYPE] * result_count
        return []

    def _parse_module_header(self, op: Operation) -> None:
        if self.peek_token().startswith("@"):
            op.attributes["sym_name"] = StringAttr(unquote_string(self.consume_token()[1:]))
        if self.accept_token("attributes"):
            op.attributes |= self.parse_optional_dictionary()

    def _parse_return(self, op: Operation) -> None:
        op.attributes |= self.parse_optional_dictionary()
        op.operands = self.parse_operands()
        op.attributes |= self.parse_optional_dictionary()
        if op.operands:
            self.expect_token(":")
            self.record_operand_types(op, op.operands, self.parse_comma_separated(self.parse_type))

    def _parse_function(self, op: Operation) -> None:
        """Parse `func.func`, or a downstream function op that shares its syntax."""
        if self.peek_token() in _VISIBILITIES:
            op.attributes["sym_visibility"] = StringAttr(self.consume_token())
        if not self.peek_token().startswith("@"):
            self.raise_expected("a function name")
        op.attributes["sym_name"] = StringAttr(unquote_string(self.consume_token()[1:]))
        arguments, results = self.parse_delimited_list("(", self._parse_parameter), []
        if self.accept_token("->"):
            results = (
                self.parse_delimited_list("(", self._parse_parameter)
                if self.peek_token() == "("
                else [(Value("", self.parse_type()), {})]
            )
        op.attributes["function_type"] = FunctionType(
            tuple(value.type for value, _ in arguments), tuple(value.type for value, _ in results)
        )
        for name, parameters in (("arg_attrs", arguments), ("res_attrs", results)):
            if any(entries for _, entries in parameters):
                dictionaries = (DictionaryAttr(tuple(entries.items())) for _, entries in parameters)
                op.attributes[name] = ArrayAttr(tuple(dictionaries))
        if self.accept_token("attributes"):
            op.attributes |= self.parse_optional_dictionary()
        named_arguments = [value for value, _ in arguments if value.name]
        op.regions = [self._parse_function_body(op, named_arguments) if self.peek_token() == "{" else []]

    def _parse_parameter(self) -> tuple[Value, dict[str, Attribute]]:
        value = self._parse_argument() if self.peek_token().startswith("%") else Value("", self.parse_type())
        entries = self.parse_optional_dictionary()
        self._parse_optional_location()
        return value, entries

    def _parse_unregistered_top_level_op(self, op: Operation) -> None:
        """Parse an unregistered op outside any function. It is assumed to end with its line."""
        start, depth = self.position, len(self._scopes)
        name_offset = self.peek_token() in _VISIBILITIES
        if (
            self.peek_token(name_offset).startswith("@")
            and self.peek_token(name_offset + 1) == "("
            and "global" not in op.name
        ):
            try:
                self._parse_function(op)
                if self.is_at_line_start or self.peek_token() in (END, "}", "loc"):
                    return
            except InputError:
                del self._scopes[depth:]
            self.position = start
        op.parse_error = UnknownSyntaxError(op.name, op.line)
        op.attributes, op.regions = {}, []
        if (visibility := self.peek_token().strip('"')) in _VISIBILITIES:
            op.attributes["sym_visibility"] = StringAttr(visibility)
        tokens: list[str] = []
        while self.peek_token() not in (END, "}") and not (self.is_at_line_start and self._is_at_top_level_item()):
            if self.peek_token().startswith("@") and op.symbol is None:
                op.attributes["sym_name"] = StringAttr(unquote_string(self.peek_token()[1:]))
                if self.peek_token(1) == "(" and "global" not in op.name:
                    op.attributes["function_type"] = FunctionType((), ())
            if self.peek_token() == "{" and not op.is_function and self._is_at_function_container():
                op.regions.append(self.parse_region(isolated=True))
                tokens.append("{}")
            else:
                start = self.position
                self.skip_balanced()
                tokens += self._tokens[start : self.position]
        op.operands = [
            value for token in tokens if token[0] == "%" and (value := self._lookup_value(token.removesuffix("#0")))
        ]
        op.unparsed_text = self._normalize_text(tokens)
        if "." not in op.name.removeprefix("func.") and op.name.startswith("func."):
            raise InputError(f"expected an operation, got '{op.name.removeprefix('func.')}'", op.line)

    def _normalize_text(self, tokens: Sequence[str]) -> OpaqueAttr:
        """Return `tokens` without locations, with aliases expanded and resources identified by their bytes."""
        retained_tokens, location_depth = [], 0
        for token, next_token in zip(tokens, [*tokens[1:], END], strict=False):
            if location_depth:
                location_depth += (token == "(") - (token == ")")
                location_depth *= location_depth > 1
            elif (token, next_token) == ("loc", "("):
                location_depth = 1
            else:
                retained_tokens.append(token)
        aliases, resources = self.attribute_parser.aliases, self.attribute_parser.resources
        text = re.sub(
            r"[#!](?:[\w$.]|-(?!>))+", lambda name: str(aliases.get(name[0], name[0])), " ".join(retained_tokens)
        )
        text = resources.canonicalize_handles(text)
        return OpaqueAttr("", text, None, resources.get_digests(text))

    def _is_at_top_level_item(self) -> bool:
        token = self.peek_token()
        if token[0] in "#!%":
            return self.peek_token(1) == "=" or self.peek_token(2).isdigit()
        return re.match(r'"?[A-Za-z_]\w*\.|module$|\{-#', token) is not None

    def _is_at_function_container(self) -> bool:
        start = self.position
        self.skip_balanced()
        body_tokens = self._tokens[start : self.position]
        self.position = start
        return any(token.endswith((".func", '.func"')) for token in body_tokens)
