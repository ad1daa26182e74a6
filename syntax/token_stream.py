"""The tokens of a chunk. The stream finds the extent of each type or attribute and passes it to the grammar."""

import re
from collections.abc import Callable
from typing import NoReturn

from foldcheck.syntax.attribute_parser import AttributeParser, require_type
from foldcheck.syntax.ir.attributes import Attribute, DictionaryAttr, Type
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.limits import BRACKET_DEPTH_MESSAGE, MAX_BRACKET_DEPTH
from foldcheck.syntax.literals import parse_integer_literal
from foldcheck.syntax.source import Chunk

END = ""

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_TOKEN = re.compile(
    rf"""(?:\s++|//[^\n]*+)*+(
        [%^](?:[\w$.]++|-(?!>))++(?:\#[0-9]++)?
      | <(?:[^<>"/\-]++|->?)*+>      # angle brackets with none inside are one token, for speed
      | affine_set\s*<(?:[<>]\s*=|[^<>])*+>
      | [0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?
      | @?(?:[\w$.]++|{_STRING})
      | [\#!](?:[\w$.]++|-(?!>))++
      | -> | :: | \{{-\#.*?(?:\#-\}}|\Z) | \S | \Z
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CLOSER_BY_OPENER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_CLOSERS = frozenset((*_CLOSER_BY_OPENER.values(), END))
_TYPED_ATTRIBUTE_KEYWORDS = ("dense", "sparse", "dense_resource")


def get_resource_sections(text: str) -> list[str]:
    """Return the `{-# ... #-}` sections of `text`."""
    return [token for token in _TOKEN.findall(text) if token.startswith("{-#")] if "{-#" in text else []


class TokenStream:
    """A position in the tokens of a chunk, with the parsers for literals, types and attributes."""

    def __init__(self, chunk: Chunk, has_exact_floats: bool = False) -> None:
        self.text = chunk.text
        matches = [(match[1], match.start(1)) for match in _TOKEN.finditer(chunk.text)]
        self._tokens = [token for token, _ in matches] + [END, END]
        self._token_offsets = [start for _, start in matches] + [len(chunk.text)] * 2
        self.position = 0
        self._line_cache = (0, chunk.line)  # an offset and its line
        self.attribute_parser = AttributeParser(has_exact_floats)
        if "{-#" in chunk.text:
            for token in self._tokens:
                if token.startswith("{-#"):
                    self.attribute_parser.resources.add_section(token)

    def peek_token(self, lookahead: int = 0) -> str:
        """Return the token at `lookahead` past the current one, without consuming it."""
        return self._tokens[self.position + lookahead]

    def consume_token(self) -> str:
        """Return the current token and advance."""
        token = self._tokens[self.position]
        if token == END:
            self.raise_expected("a token")
        self.position += 1
        return token

    def accept_token(self, token: str) -> bool:
        """Consume the current token if it is `token`, and return whether it was."""
        is_match = self._tokens[self.position] == token
        self.position += is_match
        return is_match

    def expect_token(self, token: str) -> None:
        if not self.accept_token(token):
            self.raise_expected(f"'{token}'")

    def raise_expected(self, expected: str) -> NoReturn:
        """Raise an InputError that names `expected` and the current token."""
        actual = "the end of the input" if self.peek_token() == END else repr(self.peek_token()[:40])
        raise InputError(f"expected {expected}, got {actual}", self.line)

    @property
    def offset(self) -> int:
        """The offset at which the current token starts."""
        return self._token_offsets[self.position]

    @property
    def end_offset(self) -> int:
        """The offset at which the previous token ends."""
        return self._token_offsets[self.position - 1] + len(self._tokens[self.position - 1])

    @property
    def is_at_line_start(self) -> bool:
        return "\n" in self.text[self.end_offset : self.offset]

    @property
    def line(self) -> int:
        """The line of the current token, or of the last one at the end of the input."""
        target = self.end_offset if self.peek_token() == END and self.position else self.offset
        offset, line = self._line_cache
        line += self.text.count("\n", offset, target) - self.text.count("\n", target, offset)
        self._line_cache = (target, line)
        return line

    def parse_comma_separated[T](self, parse_item: Callable[[], T]) -> list[T]:
        """Return one or more comma-separated items."""
        items = [parse_item()]
        while self.accept_token(","):
            items.append(parse_item())
        return items

    def parse_delimited_list[T](self, opener: str, parse_item: Callable[[], T]) -> list[T]:
        """Return the comma-separated items, if any, between `opener` and its closing bracket."""
        self.expect_token(opener)
        items = [] if self.peek_token() == _CLOSER_BY_OPENER[opener] else self.parse_comma_separated(parse_item)
        self.expect_token(_CLOSER_BY_OPENER[opener])
        return items

    def parse_integer(self) -> int:
        sign = -1 if self.accept_token("-") else 1
        if not re.fullmatch(r"[0-9]{1,19}|0x[0-9A-Fa-f]{1,16}", self.peek_token()) or parse_integer_literal(
            self.peek_token()
        ) >= 2**63 + (sign < 0):
            self.raise_expected("a 64-bit integer")
        return sign * parse_integer_literal(self.consume_token())

    def skip_balanced(self) -> None:
        """Skip one token, or a pair of brackets and their contents."""
        opener = self.consume_token()
        if opener not in _CLOSER_BY_OPENER:
            return
        # Ops may use < and > alone, so they pair up only inside angle brackets.
        is_angle_bracket = opener == "<"
        expected_closers = [_CLOSER_BY_OPENER[opener]]
        while expected_closers:
            token = self._tokens[self.position]
            if token == expected_closers[-1]:
                expected_closers.pop()
            elif token in _CLOSER_BY_OPENER and (is_angle_bracket or token != "<"):
                expected_closers.append(_CLOSER_BY_OPENER[token])
                if len(expected_closers) > MAX_BRACKET_DEPTH:
                    raise InputError(BRACKET_DEPTH_MESSAGE, self.line)
            elif token in _CLOSERS and (is_angle_bracket or token != ">"):
                self.raise_expected(f"'{expected_closers[-1]}'")
            self.position += 1

    def parse_type(self) -> Type:
        start = self.position
        self._skip_type()
        return self._parse_span(start, require_type)

    def parse_attribute(self) -> Attribute:
        start = self.position
        self._skip_attribute()
        return self._parse_span(start, lambda attribute: attribute)

    def parse_optional_dictionary(self) -> dict[str, Attribute]:
        """Return the entries of the next `{...}`, or no entries if another token is next."""
        if self.peek_token() != "{":
            return {}
        attribute = self.parse_attribute()
        assert isinstance(attribute, DictionaryAttr)
        return dict(attribute.entries)

    def parse_angle_bracketed(self, prefix: str) -> Attribute:
        """Return the attribute `prefix<...>` for the next `<...>`. With no `prefix`, parse only its contents."""
        if not self.peek_token().startswith("<"):
            self.raise_expected("'<'")
        start = self.position
        self.skip_balanced()
        return self._parse_span(
            start, lambda attribute: attribute, lambda text: prefix + text if prefix else text[1:-1]
        )

    def _parse_span[T](
        self, start: int, convert: Callable[[Attribute], T], transform_text: Callable[[str], str] = str
    ) -> T:
        """Return the attribute in the tokens from index `start` to the current one, after `convert`."""
        text = transform_text(self.text[self._token_offsets[start] : self.end_offset])
        try:
            return convert(self.attribute_parser.parse(text))
        except InputError as error:
            self.position = start
            excerpt = " ".join(text[:60].split()) + ("..." if len(text) > 60 else "")
            context = f" in '{excerpt}'" if error.line else ""
            raise InputError(error.message + context, self.line + max(error.line - 1, 0)) from None
        except RecursionError:
            raise InputError("a type or attribute is nested too deeply", self.line) from None

    def _skip_type(self) -> None:
        if self.peek_token() == "(":
            self.skip_balanced()
            self.expect_token("->")
            if self.peek_token() == "(":
                self.skip_balanced()
                return
        if not (self.peek_token()[:1].isalpha() or self.peek_token().startswith("!")):
            self.raise_expected("a type")
        self.position += 1
        if self.peek_token().startswith("<"):
            self.skip_balanced()

    def _skip_attribute(self) -> None:
        if self.peek_token() == "(":
            self._skip_type()
            return
        self.accept_token("-")
        first = self.peek_token()
        if first in _CLOSERS or first[0] in "%^:,=":
            self.raise_expected("an attribute")
        self.skip_balanced()
        if (first, self.peek_token()) in (("loc", "("), ("distinct", "[")):
            self.skip_balanced()
        while self.accept_token("::"):
            self.consume_token()
        has_body = first not in _CLOSER_BY_OPENER and self.peek_token().startswith("<")
        if has_body:
            self.skip_balanced()
        is_dialect_attribute = first[0] == "#" and (has_body or "." in first)
        if (
            first in _TYPED_ATTRIBUTE_KEYWORDS or first[0] in '"0123456789' or is_dialect_attribute
        ) and self.accept_token(":"):
            self._skip_type()
