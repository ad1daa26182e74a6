"""Compiles `encoding` declarations."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from foldcheck.encodings.declaration_file import (
    ClaimClause,
    FoldFile,
    PatternParameters,
    compile_restricted,
    instantiate_clauses,
)
from foldcheck.encodings.expression_builtins import (
    BOOL,
    FIELDS,
    INT,
    VALUE,
    ExpressionOperand,
    MissingValueError,
    UndecidedValueError,
    parse_metavariable,
)
from foldcheck.encodings.expression_compiler import (
    NESTED_ENCODINGS,
    SUBJECTS,
    CompiledExpression,
    Environment,
    ExpressionCompiler,
    NestedEncodings,
    Node,
    make_field_access,
    make_variable_reference,
    raise_input_error,
)
from foldcheck.encodings.interfaces import Clause, Encoding, Subject
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, list_subterms, make_and, make_or
from foldcheck.syntax.attribute_patterns import AttributePattern, Captures
from foldcheck.syntax.ir.attributes import DYNAMIC, Attribute, TensorType, Type


class _AcceptedEncoding(NamedTuple):
    """An `accept` clause: the encodings that may replace the declared one, under `condition`."""

    patterns: list[AttributePattern]  # empty for `none`
    parameters: PatternParameters
    condition: CompiledExpression | None


def _find_first_match(patterns: list[AttributePattern], attribute: Attribute) -> Captures | None:
    matches = (pattern.match(str(attribute), parse_metavariable) for pattern in patterns)
    return next((captures for captures in matches if captures is not None), None)


def _is_undecided(condition: Term) -> bool:
    return any(term.op == "symbol" and term.data.abstracted_source for term in list_subterms([condition]))


class EncodingDeclaration:
    """A compiled `encoding` declaration."""

    def __init__(self, file: FoldFile, node: Any) -> None:
        head, *body = node.children
        self.file, self.node = file, node
        self.patterns = [file.parse_pattern(pattern) for pattern in head.children]
        self.parameters = PatternParameters(head, self.patterns)
        self.verifier_rules: list[tuple[str, CompiledExpression]] = []
        self.claims: list[ClaimClause] = []
        self.accepted_encodings: list[_AcceptedEncoding] = []
        self.is_droppable = False
        x = make_variable_reference("x", VALUE)
        fields = {name: make_field_access(x, name) for name in FIELDS if name != "type"}
        self.compiler = ExpressionCompiler({"x": x, **fields, **self.parameters.scope}, file.name)
        for clause in body:
            self._add_clause(clause, *clause.children)

    def _add_clause(self, clause: Node, *parts: Any) -> None:
        compiler, file = self.compiler, self.file
        match clause.data:
            case "let":
                self.compiler = compiler.with_binding(parts[0], compiler.compile(parts[1]))
            case "legal":
                self.verifier_rules.append(
                    (file.quote_source(parts[0]), compile_restricted(compiler, parts[0], BOOL, "legal", "run-time"))
                )
            case "claim":
                compile_restricted(compiler, parts[0], BOOL, "claim", "static")
                self.claims.append(ClaimClause.from_node(file, compiler, parts[0]))
            case "unknown_claim":
                self.claims.append(ClaimClause("the unknown part of its claim", None))
            case "accept":
                patterns = (
                    [] if parts[0] == "none" else [file.parse_pattern(pattern) for pattern in parts[0].children]
                )
                parameters = PatternParameters(clause, patterns)
                if redefined_names := parameters.kinds.keys() & self.parameters.kinds.keys():
                    raise_input_error(clause, f"{min(redefined_names)} is already defined")
                inner = ExpressionCompiler({**compiler.scope, **parameters.scope}, file.name)
                condition = compile_restricted(inner, parts[1], BOOL, "accept", "run-time") if parts[1] else None
                self.accepted_encodings.append(_AcceptedEncoding(patterns, parameters, condition))
            case "droppable":
                self.is_droppable = True

    def match_attribute(self, attribute: Attribute, nested_encodings: NestedEncodings) -> DeclaredEncoding | None:
        """Return the encoding for `attribute`, or None if it matches no pattern of this declaration."""
        captures = _find_first_match(self.patterns, attribute)
        return None if captures is None else DeclaredEncoding(self, captures, nested_encodings)


class DeclaredEncoding(Encoding):
    """A declaration whose parameters are bound to the captures from one attribute."""

    can_bind_metavariables = True

    def __init__(
        self, declaration: EncodingDeclaration, captures: Captures, nested_encodings: NestedEncodings
    ) -> None:
        self._declaration, self._captures, self._nested_encodings = declaration, captures, nested_encodings
        self.is_droppable = declaration.is_droppable

    def _make_environment(self, type: Type, x: Subject | None = None) -> Environment:
        values = self._declaration.parameters.convert_captures(self._captures)
        return {
            **values,
            "x": ExpressionOperand(type, x),
            SUBJECTS: [x] if x else [],
            NESTED_ENCODINGS: self._nested_encodings,
        }

    def evaluate_verifier_rules(self, type: TensorType) -> Iterator[tuple[str, Term]]:
        """Yield the text of each `legal` clause, and its condition for `type`."""
        env = self._make_environment(type)
        return ((text, rule.evaluate(env)) for text, rule in self._declaration.verifier_rules)

    def illegality(self, type: TensorType) -> str | None:
        return next((text for text, condition in self.evaluate_verifier_rules(type) if condition is FALSE), None)

    def find_undecided_rule(self, type: TensorType) -> str | None:
        return next(
            (text for text, condition in self.evaluate_verifier_rules(type) if _is_undecided(condition)), None
        )

    def claim(self, x: Subject) -> Iterator[Clause]:
        type = TensorType((DYNAMIC,) * len(x.shape), x.element)
        return instantiate_clauses(self._declaration.claims, self._make_environment(type, x))

    def get_legality_condition(self, type: TensorType) -> Term | None:
        condition = make_and(condition for _, condition in self.evaluate_verifier_rules(type))
        return None if _is_undecided(condition) else condition

    def accepts(self, type: TensorType) -> bool:
        return self.get_acceptance_condition(type) is TRUE

    def get_acceptance_condition(self, type: TensorType) -> Term:
        options = []
        for patterns, parameters, condition in self._declaration.accepted_encodings:
            captures = _find_first_match(patterns, type.encoding) if type.encoding else None if patterns else {}
            if captures is not None:
                env = {**self._make_environment(type), **parameters.convert_captures(captures)}
                options.append(condition.evaluate(env) if condition else TRUE)
        return make_or(options)

    def get_property(self, name: str, type: Type) -> Term | None:
        """Return the integer value of the `let` called `name`, for an enclosing encoding, or None."""
        compiled = self._declaration.compiler.scope.get(name)
        if compiled and compiled.kind == INT:
            with suppress(MissingValueError, UndecidedValueError):
                value: Term = compiled.evaluate(self._make_environment(type))
                return value
        return None
