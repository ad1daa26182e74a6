"""Patterns over the text of types and attributes, written in their own syntax with `$metavariables`.

Dialects define arbitrary attribute syntax, so a pattern recognizes only tokens, brackets and commas.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from foldcheck.syntax.ir.errors import InputError

_CLOSER_BY_OPENER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_TOKEN = re.compile(
    r"""//[^\n]*
      | \$\w+(?::\w+)?(?:\.\.\.)?
      | "(?:[^"\\]|\\.)*" | -> | \.\.\.
      | [0-9]+ | (?<=[0-9?*\]])x       # so that 4x8xf32 splits into sizes and a type
      | [\#!@]?[A-Za-z_][\w.]* | \S""",
    re.VERBOSE,
)


class TokenNode(NamedTuple):
    text: str
    source: str
    start: int
    end: int


class BracketNode(NamedTuple):
    """A pair of brackets and the comma-separated items between them."""

    opener: str
    items: list[TokenTrees]
    source: str
    start: int
    end: int


TokenTrees = Sequence[TokenNode | BracketNode]
# Takes a metavariable's kind and its matched text. Returns the value, or None if the text is not of that kind.
MetavariableParser = Callable[[str, str], object]
Captures = dict[str, object]


class PatternMetavariable(NamedTuple):
    """`$name:kind`. With `...` it matches all remaining items, as a list."""

    name: str
    kind: str
    is_list: bool


def parse_token_trees(text: str) -> list[TokenTrees]:
    """Return the comma-separated items of `text`."""
    stack: list[tuple[str, int, list[list[TokenNode | BracketNode]]]] = [("", 0, [[]])]
    for token in _TOKEN.finditer(text):
        opener, start, items = stack[-1]
        if token[0] in _CLOSER_BY_OPENER:
            stack.append((token[0], token.start(), [[]]))
        elif token[0] == _CLOSER_BY_OPENER.get(opener):
            stack.pop()
            stack[-1][2][-1].append(BracketNode(opener, [item for item in items if item], text, start, token.end()))
        elif token[0] == ",":
            items.append([])
        elif not token[0].startswith("//"):
            items[-1].append(TokenNode(token[0], text, *token.span()))
    if len(stack) > 1:
        raise InputError(f"'{stack[-1][0]}' is not closed")
    return [item for item in stack[0][2] if item]


def get_source_text(nodes: TokenTrees) -> str:
    """Return the source text that `nodes` span."""
    return nodes[0].source[nodes[0].start : nodes[-1].end] if nodes else ""


def _get_token_text(node: TokenNode | BracketNode) -> str:
    return node.text if isinstance(node, TokenNode) else ""


class AttributePattern:
    """Items of the form `key = ...` match in any order, `key? = ...` may be absent, and `...` allows more items."""

    def __init__(self, text: str, default_kind: str) -> None:
        self._items = parse_token_trees(text)
        self._default_kind = default_kind
        self.metavariables = [
            self._parse_metavariable(token)
            for token in _TOKEN.findall(text)
            if token.startswith("$") and token != "$"
        ]
        self.has_optional_keys = re.search(r"\?\s*=", text) is not None

    def _parse_metavariable(self, text: str) -> PatternMetavariable:
        name, _, kind = text.removesuffix("...").partition(":")
        return PatternMetavariable(name, kind or self._default_kind, text.endswith("..."))

    def match(self, text: str, parse_value: MetavariableParser) -> Captures | None:
        """Return the value of each metavariable, or None if `text` does not match. Repeated ones must be equal."""
        try:
            return next(self._match_items(self._items, parse_token_trees(text), parse_value, {}), None)
        except InputError:
            return None

    def _match_items(
        self,
        patterns: list[TokenTrees],
        items: list[TokenTrees],
        parse_value: MetavariableParser,
        captures: Captures,
    ) -> Iterator[Captures]:
        """Yield each extension of `captures` under which `patterns` match the comma-separated `items`."""
        allows_more = any(get_source_text(pattern) == "..." for pattern in patterns)
        positional_patterns = [
            pattern for pattern in patterns if get_source_text(pattern) != "..." and not _get_key(pattern)
        ]
        keyed_items = {key: item[2:] for item in items if (key := _get_key(item))}
        positional_items = [item for item in items if not _get_key(item)]
        pairs: list[tuple[TokenTrees, TokenTrees]] = []
        for pattern in patterns:
            if key := _get_key(pattern):
                is_optional = _get_token_text(pattern[1]) == "?"
                if key in keyed_items:
                    pairs.append((pattern[2 + is_optional :], keyed_items.pop(key)))
                elif not is_optional:
                    return
        if (
            positional_patterns
            and len(positional_patterns[-1]) == 1
            and _get_token_text(positional_patterns[-1][0]).endswith("...")
        ):
            metavariable = self._parse_metavariable(_get_token_text(positional_patterns.pop()[0]))
            values = [
                parse_value(metavariable.kind, get_source_text(item))
                for item in positional_items[len(positional_patterns) :]
            ]
            if None in values or captures.get(metavariable.name, values) != values:
                return
            captures, positional_items = (
                {**captures, metavariable.name: values},
                positional_items[: len(positional_patterns)],
            )
        if len(positional_items) >= len(positional_patterns) and (
            allows_more or (len(positional_items) == len(positional_patterns) and not keyed_items)
        ):
            yield from self._match_pairs(
                [*zip(positional_patterns, positional_items, strict=False), *pairs], parse_value, captures
            )

    def _match_pairs(
        self, pairs: Sequence[tuple[TokenTrees, TokenTrees]], parse_value: MetavariableParser, captures: Captures
    ) -> Iterator[Captures]:
        if not pairs:
            yield captures
            return
        for partial_captures in self._match_sequence(*pairs[0], parse_value, captures):
            yield from self._match_pairs(pairs[1:], parse_value, partial_captures)

    def _match_sequence(
        self, pattern: TokenTrees, nodes: TokenTrees, parse_value: MetavariableParser, captures: Captures
    ) -> Iterator[Captures]:
        if not pattern or not nodes:
            # A number that is written without a type is printed with i64.
            if not pattern and [_get_token_text(node) for node in nodes] in ([], [":", "i64"]):
                yield captures
            return
        first, node = pattern[0], nodes[0]
        if isinstance(first, BracketNode):
            if isinstance(node, BracketNode) and node.opener == first.opener:
                for partial_captures in self._match_items(first.items, node.items, parse_value, captures):
                    yield from self._match_sequence(pattern[1:], nodes[1:], parse_value, partial_captures)
        elif first.text.startswith("$"):
            metavariable = self._parse_metavariable(first.text)
            for end in range(len(nodes), 0, -1) if pattern[1:] else [len(nodes)]:
                value = parse_value(metavariable.kind, get_source_text(nodes[:end]))
                if value is not None and captures.get(metavariable.name, value) == value:
                    yield from self._match_sequence(
                        pattern[1:], nodes[end:], parse_value, {**captures, metavariable.name: value}
                    )
        elif first.text == _get_token_text(node):
            yield from self._match_sequence(pattern[1:], nodes[1:], parse_value, captures)


def _get_key(item: TokenTrees) -> str | None:
    """Return the key of an item `key = ...` or `key? = ...`, or None for a positional item."""
    separators = [_get_token_text(node) for node in item[1:3]]
    return _get_token_text(item[0]).strip('"') if separators[:1] == ["="] or separators == ["?", "="] else None
