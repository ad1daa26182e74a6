"""Compiles `attribute` declarations to contracts."""

from collections.abc import Iterator, Sequence
from typing import Any

from foldcheck.encodings.declaration_file import (
    ClaimClause,
    FoldFile,
    PatternParameters,
    compile_restricted,
    instantiate_clauses,
)
from foldcheck.encodings.expression_builtins import (
    BOOL,
    METAVARIABLE_KINDS,
    VALUE,
    ExpressionOperand,
    MissingValueError,
    UndecidedValueError,
    lift_value,
    make_value_equality,
    parse_metavariable,
)
from foldcheck.encodings.expression_compiler import (
    SUBJECTS,
    CompiledExpression,
    Environment,
    ExpressionCompiler,
    make_variable_reference,
    raise_input_error,
)
from foldcheck.encodings.interfaces import Clause, Contract, Subject
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term, list_subterms, make_and
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.assembly_format import format_dictionary
from foldcheck.syntax.ir.attributes import DYNAMIC, Attribute, join_with_commas
from foldcheck.syntax.ir.operation import Operation

# The kind of metavariable that parses an attribute, by the kind of its expected value.
_METAVARIABLE_KINDS_BY_VALUE_KIND = {value_kind: kind for kind, value_kind in reversed(METAVARIABLE_KINDS.items())}


class DeclaredContract(Contract):
    """The contract that an `attribute` declaration defines."""

    def __init__(self, file: FoldFile, node: Any) -> None:
        name, value, op_name, attributes, *body = node.children
        super().__init__(str(name))
        self._op_name = op_name
        self._value_pattern = file.parse_pattern(value) if value else None
        self._attributes_pattern = file.parse_pattern(attributes) if attributes else None
        self._parameters = PatternParameters(node, filter(None, (self._value_pattern, self._attributes_pattern)))
        self._derived_clauses: list[tuple[str, CompiledExpression]] = []
        self._has_static_size_claim = False
        self._claims: list[ClaimClause] = []
        scope = {name: make_variable_reference(name, f"[{VALUE}]") for name in ("operands", "results")}
        compiler = ExpressionCompiler({**scope, **self._parameters.scope}, file.name)
        for clause in body:
            first, *rest = clause.children
            if clause.data == "let":
                compiler = compiler.with_binding(first, compiler.compile(rest[0]))
            elif first == "claim":
                self._has_static_size_claim |= "static" in compiler.compile(rest[0], BOOL).dependencies
                self._claims.append(ClaimClause.from_node(file, compiler, rest[0]))
            elif first == "derived":
                self._derived_clauses.append(
                    (file.quote_source(rest[0]), compile_restricted(compiler, rest[0], None, "derived", "run-time"))
                )
                if self._derived_clauses[-1][1].kind not in _METAVARIABLE_KINDS_BY_VALUE_KIND:
                    raise_input_error(
                        rest[0],
                        f"expected a kind that an attribute can hold, got {self._derived_clauses[-1][1].kind}",
                    )
            else:
                self.must_keep, self.must_drop = (
                    self.must_keep or first == "keep",
                    self.must_drop or first == "drop",
                )
        if self.must_keep and self.must_drop:
            raise_input_error(node, f"{name} cannot be both kept and dropped")
        self.has_claim, self.is_derived = bool(self._claims), bool(self._derived_clauses)

    def _match_other_attributes(self, op: Operation) -> dict[str, object] | None:
        """Return the captures of the `with` pattern in the other attributes of `op`, or None on a mismatch."""
        text = (
            format_dictionary({name: value for name, value in op.attributes.items() if name != self.name}) or "{}"
        )
        return self._attributes_pattern.match(text, parse_metavariable) if self._attributes_pattern else {}

    def is_applicable_to(self, op: Operation) -> bool:
        return self._op_name in (None, op.name) and self._match_other_attributes(op) is not None

    def _make_environment(
        self, op: Operation, value: Attribute, subjects: Sequence[Subject | None]
    ) -> Environment | None:
        """Return the variables of the clauses, or None if `value` does not match the value pattern."""
        captures = self._value_pattern.match(str(value), parse_metavariable) if self._value_pattern else {}
        if captures is None:
            return None
        values = [
            ExpressionOperand(ir_value.type, subject)
            for ir_value, subject in zip(op.operands + op.results, subjects, strict=True)
        ]
        return {
            **self._parameters.convert_captures(captures | (self._match_other_attributes(op) or {})),
            "operands": values[: len(op.operands)],
            "results": values[len(op.operands) :],
            SUBJECTS: list(filter(None, subjects)),
        }

    def _compare_derived_values(self, op: Operation) -> Iterator[tuple[str, str, Any, Term]]:
        """Yield each `derived` clause's text, kind and value (or None), and whether the attribute equals it."""
        value = op.attributes[self.name]
        env = self._make_environment(op, value, [None] * len(op.operands + op.results))
        for text, derived in self._derived_clauses:
            try:
                expected = derived.evaluate(env) if env else None
            except MissingValueError:
                expected = None
            except UndecidedValueError:
                raise _make_derivation_error(self.name, text) from None
            actual = (
                None
                if expected is None
                else parse_metavariable(_METAVARIABLE_KINDS_BY_VALUE_KIND[derived.kind], str(value))
            )
            yield (
                text,
                derived.kind,
                expected,
                FALSE if actual is None else make_value_equality(expected, lift_value(derived.kind, actual)),
            )

    def describe_staleness(self, op: Operation) -> str | None:
        for text, kind, expected, is_current in self._compare_derived_values(op):
            if is_current is FALSE:
                return (
                    f"{text} has no value for this op"
                    if expected is None
                    else f"{text} now evaluates to {_format_derived_value(kind, expected)}"
                )
            if is_current is not TRUE:
                raise _make_derivation_error(self.name, text)
        return None

    def get_freshness_condition(self, op: Operation) -> Term:
        condition = make_and(is_current for *_, is_current in self._compare_derived_values(op))
        if self._has_static_size_claim or any(
            term.op == "symbol" and term.data.abstracted_source for term in list_subterms([condition])
        ):
            raise UnsupportedError(self.name, f"rules cannot check the contract of {self.name}")
        return condition

    def make_clauses(self, op: Operation, value: Attribute, subjects: Sequence[Subject | None]) -> Iterator[Clause]:
        env = self._make_environment(op, value, subjects)
        return (
            instantiate_clauses(self._claims, env)
            if env
            else iter([Clause(f"the semantics of {value}, which does not match the declared pattern")])
        )


def _make_derivation_error(name: str, text: str) -> UnsupportedError:
    return UnsupportedError(name, f"cannot determine whether {name} is stale, as {text} cannot be evaluated")


def _format_derived_value(kind: str, value: Any) -> str:
    if isinstance(value, list):
        return f"[{join_with_commas(_format_derived_value(kind[1:-1], item) for item in value)}]"
    if isinstance(value, Term):
        return str(value is TRUE).lower() if kind == BOOL else "?" if value.value == DYNAMIC else str(value.value)
    return str(value)
