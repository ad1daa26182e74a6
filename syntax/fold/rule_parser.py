"""Parses the ops of a rule. It follows each op's `AssemblyFormat`, so there is no second grammar to maintain."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn

from lark import Token

from foldcheck.syntax import assembly_format
from foldcheck.syntax.assembly_format import RESULT, AssemblyFormat, Directive, OperationState
from foldcheck.syntax.attribute_parser import AttributeParser, require_type
from foldcheck.syntax.fold.parser import blank_text, parse_part
from foldcheck.syntax.fold.rule_ast import (
    ALIAS,
    LOOKUP,
    AttributeSyntax,
    ListItem,
    Node,
    OpSyntax,
    TableSyntax,
    TensorTypeSyntax,
    TypeSyntax,
)
from foldcheck.syntax.ir.attributes import INDEX, Type
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.op_names import CONSTANT_OP, FROM_ELEMENTS_OP
from foldcheck.syntax.ir.operation import Operation, Value
from foldcheck.syntax.parser import Parser
from foldcheck.syntax.source import Chunk

Span = tuple[int, int]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_NAME = r"[%$]\w+(?:\.[a-z]+)*"
_BRACKET = re.compile(rf"{_STRING}|->|[=<>]=|=>|[][(){{}}<>,]")
_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_FLOAT_OR_WORD = r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?|0x\w+|true\b|false\b"


class PatternParser:
    """Parses the patterns in `text`. `aliases` has the replacement text of each `#name` and `!name`."""

    def __init__(
        self, text: str, assembly_formats: Mapping[str, AssemblyFormat], aliases: Mapping[str, str]
    ) -> None:
        self._text = re.sub(rf"({_STRING})|//.*", lambda match: match[1] or blank_text(match[0]), text)
        self._assembly_formats, self._aliases = assembly_formats, aliases
        self._offset = 0

    def parse_pattern(self, start: int) -> list[OpSyntax]:
        """Return the ops in the braces that open at offset `start`."""
        self._offset = start
        self._expect_token("{")
        return self._parse_ops()

    # Scanning

    def _make_token(self, text: str, offset: int) -> Token:
        line, column = self._text.count("\n", 0, offset) + 1, offset - self._text.rfind("\n", 0, offset)
        return Token("", text, offset, line, column)

    def _make_padding(self, offset: int) -> str:
        """Return the whitespace that moves a fragment to the line and column of `offset`."""
        return "\n" * self._text.count("\n", 0, offset) + " " * (offset - self._text.rfind("\n", 0, offset) - 1)

    def _raise_error(self, message: str, offset: int | None = None) -> NoReturn:
        token = self._make_token("", self._next_offset if offset is None else offset)
        raise InputError(message, token.line or 0, token.column or 0)

    @property
    def _next_offset(self) -> int:
        return len(self._text) - len(self._text[self._offset :].lstrip())

    def _peek_pattern(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, self._next_offset)

    def _accept_pattern(self, pattern: str) -> Token | None:
        match = self._peek_pattern(pattern)
        self._offset = match.end() if match else self._offset
        return self._make_token(match[0], match.start()) if match else None

    def _expect_token(self, token: str) -> None:
        if not self._accept_pattern(re.escape(token) + r"\b" * token.isalpha()):
            self._raise_unexpected(f"'{token}'")

    def _raise_unexpected(self, expected: str) -> NoReturn:
        self._raise_error(f"expected {expected}, found '{''.join(self._text[self._offset :].split()[:1])[:40]}'")

    def _parse_bracketed_spans(self, opener: str) -> list[Span]:
        """Consume the brackets that start with `opener`, and return the spans between their top-level commas."""
        self._expect_token(opener)
        expected_closers, spans, start = [_CLOSING_BRACKETS[opener]], [], self._offset
        for match in _BRACKET.finditer(self._text, start):
            token = match[0]
            if len(expected_closers) == 1 and token in (",", expected_closers[0]):
                spans.append((start, match.start()))
                start = match.end()
            if token == expected_closers[-1]:
                expected_closers.pop()
            elif token in _CLOSING_BRACKETS and (token != "<" or expected_closers[-1] in ">}"):
                expected_closers.append(_CLOSING_BRACKETS[token])
            elif token in ")]}":
                break
            if not expected_closers:
                self._offset = match.end()
                return spans if spans[1:] or self._text[slice(*spans[0])].strip() else []
        return self._raise_error(f"'{opener}' is not closed", self._offset - 1)

    # Expressions

    def _parse_item(self, span: Span) -> ListItem:
        text = self._text[slice(*span)].rstrip()
        if not text:
            self._raise_error("expected an expression", span[0])
        return ListItem(
            _parse_fragment(self._make_padding(span[0]) + text.removesuffix("...")), text.endswith("...")
        )

    def _parse_atom(self) -> ListItem:
        """Parse a name, a number, a call, or an expression in parentheses."""
        start = self._next_offset
        if not self._accept_pattern(rf"{_NAME}|-?[0-9]+|\?|none\b"):
            if not self._peek_pattern(r"\w*\("):
                self._raise_unexpected("a value")
            self._accept_pattern(r"\w*")
            self._parse_bracketed_spans("(")
        self._accept_pattern(r"\.\.\.")
        return self._parse_item((start, self._offset))

    def _get_single_value(self, item: ListItem) -> Node:
        if item.is_list:
            raise InputError("expected one value, found a list", item.node.meta.line, item.node.meta.column)
        return item.node

    # Types and attributes

    def _expand_aliases(self, text: str) -> str:
        pattern = rf"{_STRING}|[#!]\w+(?![\w.<])"
        return re.sub(pattern, lambda match: self._aliases.get(match[0], match[0]), text)

    def _parse_literal_type(self) -> Type:
        start = self._next_offset
        if not self._accept_pattern(r"!?[A-Za-z_][\w.]*"):
            self._raise_unexpected("a type")
        if self._text.startswith("<", self._offset):
            self._parse_bracketed_spans("<")
        try:
            return require_type(AttributeParser().parse(self._expand_aliases(self._text[start : self._offset])))
        except InputError as error:
            self._raise_error(error.message, start)

    def _parse_type(self) -> TypeSyntax | None:
        if self._accept_pattern(r"_(?!\w)"):
            return None
        if self._peek_pattern(r"[%$]"):
            return self._get_single_value(self._parse_atom())
        if self._peek_pattern(r"tensor\s*<\s*\*|vector\b|memref\b"):
            self._raise_error("rules are about ranked tensors and scalars")
        return self._parse_tensor_type() if self._peek_pattern(r"tensor\s*<") else self._parse_literal_type()

    def _parse_tensor_type(self) -> TensorTypeSyntax:
        token = self._accept_pattern(r"tensor\s*<")
        assert token
        dims = []
        while self._peek_pattern(rf"[0-9?]|\w*\(|{_NAME}(\.\.\.\s*|\s+)x"):
            dims.append(self._parse_atom())
            self._accept_pattern("x") or self._raise_unexpected("'x'")
        if self._peek_pattern(r"tensor\s*<"):
            self._raise_error("a tensor cannot hold tensors")
        element = self._parse_type()
        assert not isinstance(element, TensorTypeSyntax)
        encoding: Node | AttributeSyntax | None = None
        is_encoded = bool(self._accept_pattern(","))
        if is_encoded and self._peek_pattern(r"[%$(]|none\b"):
            encoding = self._get_single_value(self._parse_atom())
        elif is_encoded and not self._accept_pattern(r"_(?!\w)"):
            start = self._next_offset
            self._accept_pattern(rf"{_STRING}|[#@]?[\w.]*")
            if opener := self._peek_pattern("[<{[]"):
                self._parse_bracketed_spans(opener[0])
            encoding = self._parse_attribute(start)
        self._expect_token(">")
        return TensorTypeSyntax(token, dims, element, encoding, is_encoded)

    def _parse_attribute(self, start: int) -> AttributeSyntax:
        """Return the attribute consumed since `start`. In it, `$name` and `$(EXPR)` are expressions."""
        token = self._make_token(self._expand_aliases(self._text[start : self._offset]), start)
        indent = self._make_padding(start)
        return AttributeSyntax(token, tuple(PatternParser(indent + token, {}, {})._parse_segments(len(indent))))

    def _parse_segments(self, start: int) -> Iterator[str | ListItem]:
        while match := re.compile(rf'(?:{_STRING}|[^"$])*+\$').match(self._text, start):
            yield self._text[start : match.end() - 1]
            self._offset = match.end() - (not self._text.startswith("(", match.end()))
            yield self._parse_atom()
            start = self._offset
        yield self._text[start:]

    # Ops

    def _parse_ops(self) -> list[OpSyntax]:
        ops = []
        while not self._accept_pattern("}"):
            ops.append(self._parse_op())
            self._accept_pattern(";")
        return ops

    def _parse_op(self) -> OpSyntax:
        result = self._accept_pattern(r"%\w+")
        if result:
            self._expect_token("=")
        name = self._accept_pattern(r"[A-Za-z_]\w*\.[\w.]+")
        if name is None:
            return self._parse_alias(result) if result else self._raise_unexpected("an op")
        if name not in self._assembly_formats:
            self._raise_error(f"the op {name} has no semantics", name.start_pos)
        op = OpSyntax(name, result)
        if name == CONSTANT_OP:
            self._parse_constant(op)
            return op
        self._parse_directives(op, self._assembly_formats[name].directives)
        return op

    def _parse_directives(self, op: OpSyntax, directives: Sequence[Directive]) -> None:
        """Parse `directives` into `op`.

        Types may be omitted with their colon, up to a closing parenthesis or the end.
        """
        is_skipping = False
        for directive in directives:
            token = directive.token if isinstance(directive, assembly_format.LiteralToken) else ""
            is_skipping &= token != ")"
            if token == ":":
                op.dropped_dims = (
                    self._get_single_value(self._parse_atom()) if self._accept_pattern(r"drop\b") else None
                )
                is_skipping = not self._peek_pattern(":")
            if not is_skipping:
                self._parse_directive(op, directive)

    def _parse_alias(self, result: Token) -> OpSyntax:
        start = self._next_offset
        if self._peek_pattern(r"\$\w+\[[^\n\]]*(\.\.\.|,|\[\])|\$\w+\[\]"):
            return OpSyntax(self._make_token(LOOKUP, start), result, table=self._parse_table())
        self._accept_pattern(r"[^\n;}]*")
        return OpSyntax(
            self._make_token(ALIAS, start),
            result,
            {"value": [ListItem(self._get_single_value(self._parse_item((start, self._offset))))]},
        )

    def _parse_table(self) -> TableSyntax:
        name = self._accept_pattern(r"\$\w+") or self._raise_unexpected("a metavariable")
        return TableSyntax(
            name,
            list(map(self._parse_item, self._parse_bracketed_spans("["))) if self._peek_pattern(r"\[") else None,
        )

    def _parse_constant(self, op: OpSyntax) -> None:
        self._parse_directive(op, assembly_format.ATTRIBUTES)
        start = self._next_offset
        if self._accept_pattern(r"dense\s*<(?=\s*[%$(])"):
            op.is_splat = not self._peek_pattern(r"\$")
            if op.is_splat:
                op.groups["value"] = [ListItem(self._get_single_value(self._parse_atom()))]
            else:
                op.table = self._parse_table()
            self._expect_token(">")
        elif self._accept_pattern(r"dense(?=\s*<)"):
            self._parse_bracketed_spans("<")
            op.literal, op.is_splat = self._text[start : self._offset], True
            if "[" in op.literal or '"' in op.literal:
                self._raise_error(
                    "a rule's dense constant has one value, or a metavariable for its elements", start
                )
        elif self._accept_pattern(_FLOAT_OR_WORD):
            op.literal = self._text[start : self._offset]
        else:
            op.groups["value"] = [ListItem(self._get_single_value(self._parse_atom()))]
        if self._accept_pattern(":"):
            self._parse_group_type(op, RESULT)

    def _parse_group_type(self, op: OpSyntax, group: str, index: int | None = None) -> None:
        if (type := self._parse_type()) is not None:
            op.types.append((group, index, type))

    def _parse_directive(self, op: OpSyntax, directive: Directive) -> None:
        kind = type(directive)
        if isinstance(directive, assembly_format.LiteralToken):
            self._expect_token(directive.token)
        elif isinstance(directive, assembly_format.Operands) and kind in (
            assembly_format.Operand,
            assembly_format.Operands,
            assembly_format.MixedIndexList,
        ):
            op.groups[directive.name] = self._parse_operands(op, directive)
        elif isinstance(directive, assembly_format.TypeOf):
            self._parse_group_type(op, directive.names[0])
        elif isinstance(directive, assembly_format.TypesOf) and kind is assembly_format.TypesOf:
            for index in range(len(op.groups[directive.name])):
                if index:
                    self._expect_token(",")
                self._parse_group_type(op, directive.name, index)
        elif isinstance(directive, assembly_format.OptionalGroup):
            op.groups.update((group.name, []) for group in directive.groups)
            self._parse_directives(op, directive.directives if self._peek_pattern(directive.keyword) else ())
        elif kind is assembly_format.Signature:
            self._parse_signature(op)
        elif directive is assembly_format.BODY:
            self._parse_body(op)
        elif directive is assembly_format.ATTRIBUTES:
            self._parse_dictionary(op)
        elif directive.region_count:
            pass  # the op's name implies this body
        elif self._accept_pattern("->"):
            self._parse_group_type(op, RESULT)
        elif directive.attribute_name and self._peek_pattern(r"\$|compose\("):
            op.attribute_metavariables[directive.attribute_name] = self._get_single_value(self._parse_atom())
        else:
            self._parse_literal_directive(op, directive)

    def _parse_operands(self, op: OpSyntax, group: assembly_format.Operands) -> list[ListItem]:
        if isinstance(group, assembly_format.Operand):
            return [ListItem(self._get_single_value(self._parse_atom()))]
        if group.brackets:
            is_absent = group.is_optional and not self._peek_pattern(re.escape(group.brackets[0]))
            return [] if is_absent else list(map(self._parse_item, self._parse_bracketed_spans(group.brackets[0])))
        if op.name == FROM_ELEMENTS_OP and self._peek_pattern(r"\$\w+(?![\w.]|\s*,)"):
            op.table = self._parse_table()
        items = [self._parse_atom()] if not op.table and self._peek_pattern(r"(?!%\w+\s*=)[%$(0-9]") else []
        while items and self._accept_pattern(","):
            items.append(self._parse_atom())
        return items

    def _parse_signature(self, op: OpSyntax) -> None:
        self._expect_token("(")
        for number, operand in enumerate((name, n) for name, items in op.groups.items() for n in range(len(items))):
            if number:
                self._expect_token(",")
            self._parse_group_type(op, *operand)
        self._expect_token(")")
        self._expect_token("->")
        self._parse_group_type(op, RESULT)

    def _parse_dictionary(self, op: OpSyntax) -> None:
        start = self._next_offset
        if self._accept_pattern(r"\{(?=\s*\$\w+\s*\})"):
            op.dictionary = self._accept_pattern(r"\$\w+")
            self._expect_token("}")
        elif self._peek_pattern(r"\{"):
            self._parse_bracketed_spans("{")
            op.dictionary = self._parse_attribute(start)

    def _parse_body(self, op: OpSyntax) -> None:
        self._expect_token("{")
        if self._peek_pattern(r"\$"):
            op.table = TableSyntax(self._parse_table().name)
            self._expect_token("}")
            return
        if self._accept_pattern(r"\^\w+"):
            for start, end in self._parse_bracketed_spans("("):
                match = re.compile(r"\s*(%\w+)(\.\.\.)?\s*(:\s*index\s*)?").fullmatch(self._text, start, end)
                if match is None:
                    self._raise_error("expected an index argument", start)
                op.arguments.append((self._make_token(match[1], match.start(1)), bool(match[2])))
            self._expect_token(":")
        op.body = self._parse_ops()

    def _parse_literal_directive(self, op: OpSyntax, directive: Directive) -> None:
        """Parse `directive` with its MLIR parser, which accepts no metavariables."""
        start = self._next_offset
        parser = Parser(Chunk(self._text[start:]), {}, None)
        state = OperationState(parser, Operation(op.name))
        state.op.attributes = op.attributes
        state.groups = {name: [Value("", INDEX) for _ in items] for name, items in op.groups.items()}
        try:
            if parser.peek_token() in self._aliases:
                parser.attribute_parser.aliases[parser.peek_token()] = AttributeParser().parse(
                    self._aliases[parser.peek_token()]
                )
            directive.parse(state)
        except InputError as error:
            self._raise_error(error.message, start)
        self._offset = start + parser.end_offset if parser.position else self._offset
        indent = self._make_padding(start)
        stated = dict(state.op.stated_types)
        for name, values in state.groups.items():
            op.groups.setdefault(
                name, [ListItem(_parse_fragment(indent + value.name)) for value in values if value.name]
            )
            op.types += [(name, n, stated[value]) for n, value in enumerate(values) if value in stated]
        op.types += [(RESULT, None, type) for type in state.result_types or ()]


def _parse_fragment(text: str) -> Node:
    node: Node = parse_part(text, "fragment").children[0]
    return node
