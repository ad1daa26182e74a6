"""The syntax tree of a `.fold` file, and the code that all kinds of declaration share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from foldcheck.encodings.expression_builtins import METAVARIABLE_KINDS, lift_value
from foldcheck.encodings.expression_compiler import (
    CompiledExpression,
    Environment,
    ExpressionCompiler,
    Node,
    make_variable_reference,
    raise_input_error,
)
from foldcheck.encodings.interfaces import Clause
from foldcheck.encodings.quantified_claims import compile_claim
from foldcheck.syntax.attribute_patterns import AttributePattern, Captures
from foldcheck.syntax.fold.parser import parse_part, split_rules
from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.source import read_source_text

_FORBIDDEN_DEPENDENCY_MESSAGES = {
    "run-time": "cannot depend on run-time sizes or elements; `shape` has the static sizes",
    "static": "is about the run-time tensor, and cannot depend on its type's static sizes; use `dim`",
}


class FoldFile:
    """A parsed `.fold` file. Its rules are split off and remain unparsed."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        with self.locate_errors():
            self.text = read_source_text(path)
            without_rules, self.rules = split_rules(self.text)
            self.declarations: list[Any] = parse_part(without_rules, "start").children

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Attribute to this file each InputError that the block raises without a file."""
        try:
            yield
        except RecursionError:
            error = InputError("an expression is nested too deeply")
            error.file = self.name
            raise error from None
        except InputError as error:
            error.file = error.file or self.name
            raise

    def get_source(self, node: Node) -> str:
        """Return the source text of `node`."""
        return self.text[node.meta.start_pos : node.meta.end_pos]

    def quote_source(self, node: Node) -> str:
        """Return the source text of `node` on one line, in backticks."""
        return f"`{' '.join(self.get_source(node).split())}`"

    def parse_pattern(self, node: Node, default_kind: str = "int", text: str | None = None) -> AttributePattern:
        """Return the pattern in `text`, which defaults to the source of `node`. Errors are located at `node`."""
        try:
            pattern = AttributePattern(self.get_source(node) if text is None else text, default_kind)
        except InputError as error:
            raise_input_error(node, error.message)
        for metavariable in pattern.metavariables:
            if metavariable.kind not in METAVARIABLE_KINDS:
                raise_input_error(
                    node,
                    f"expected a metavariable kind ({', '.join(METAVARIABLE_KINDS)}), got '{metavariable.kind}'",
                )
        return pattern


class PatternParameters:
    """The metavariables of some patterns, as expression variables."""

    def __init__(self, node: Node, patterns: Iterable[AttributePattern]) -> None:
        self.kinds: dict[str, str] = {}
        for name, kind, is_list in (metavariable for pattern in patterns for metavariable in pattern.metavariables):
            kind = f"[{METAVARIABLE_KINDS[kind]}]" if is_list else METAVARIABLE_KINDS[kind]
            if self.kinds.setdefault(name, kind) != kind:
                raise_input_error(node, f"{name} is both {self.kinds[name]} and {kind}")

    @property
    def scope(self) -> dict[str, CompiledExpression]:
        return {name: make_variable_reference(name, kind) for name, kind in self.kinds.items()}

    def convert_captures(self, captures: Captures) -> dict[str, Any]:
        """Return the expression value of each of `captures`."""
        return {name: lift_value(self.kinds[name], value) for name, value in captures.items()}


def compile_restricted(
    compiler: ExpressionCompiler, node: Node, kind: str | None, keyword: str, forbidden_dependency: str
) -> CompiledExpression:
    """Return the compiled expression of a `keyword` clause, which must not have `forbidden_dependency`."""
    compiled = compiler.compile(node, kind)
    if forbidden_dependency in compiled.dependencies:
        raise_input_error(node, f"`{keyword}` {_FORBIDDEN_DEPENDENCY_MESSAGES[forbidden_dependency]}")
    return compiled


class ClaimClause(NamedTuple):
    text: str
    make_predicates: Any  # maps an environment to pointwise predicates; None for `claim unknown`

    @staticmethod
    def from_node(file: FoldFile, compiler: ExpressionCompiler, node: Node) -> ClaimClause:
        return ClaimClause(file.quote_source(node), compile_claim(compiler, node))


def instantiate_clauses(claims: Sequence[ClaimClause], env: Environment) -> Iterator[Clause]:
    """Yield the clauses of `claims` in `env`."""
    for text, make_predicates in claims:
        yield from (Clause(text, predicate) for predicate in (make_predicates(env) if make_predicates else [None]))
