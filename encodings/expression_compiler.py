"""Type-checks the expressions of `.fold` files, and compiles them to functions that build terms."""

import difflib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol

from lark import Token, Tree

from foldcheck.encodings.expression_builtins import (
    ATTR,
    BOOL,
    FIELDS,
    FUNCTIONS,
    INT,
    NUMBER,
    VALUE,
    WORD,
    ExpressionOperand,
    MissingValueError,
    UndecidedValueError,
    compare_values,
    extract_terms,
    get_constant_value,
    make_value_equality,
)
from foldcheck.encodings.interfaces import UNDECIDED_CLAIM, Number, Subject
from foldcheck.semantics.smt import floats, integers
from foldcheck.semantics.smt import terms as core
from foldcheck.semantics.smt.operators import ARITHMETIC_OPERATORS, BinaryOperator
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Symbol,
    Term,
    make_and,
    make_bool,
    make_int,
    make_ite,
    make_or,
)
from foldcheck.semantics.values import Index
from foldcheck.syntax.fold.parser import parse_string_token
from foldcheck.syntax.fold.rule_ast import Node as Node
from foldcheck.syntax.fold.rule_ast import SourceLocation, get_location
from foldcheck.syntax.ir.attributes import DYNAMIC, INDEX, Attribute, FloatType, Type, join_with_commas
from foldcheck.syntax.ir.errors import InputError

Environment = Mapping[str, Any]

# An environment also holds these two, under keys that are not valid identifiers.
SUBJECTS, NESTED_ENCODINGS = "the tensors", "the other encodings"

_MAX_STATIC_RANGE_LENGTH = 4096
_DECLARATION_OPERATORS: dict[str, BinaryOperator] = {
    **ARITHMETIC_OPERATORS,
    "**": lambda base, power: (
        core.make_product([base] * get_constant_value(power))
        if 0 <= get_constant_value(power) <= 256
        else _raise_missing()
    ),
}
_CONSTANTS = {"true": TRUE, "false": FALSE}


class NestedEncodings(Protocol):
    """Queries about an attribute that is nested in an encoding."""

    def is_legal(self, attribute: Attribute, type: Type) -> bool: ...
    def make_claim_condition(self, attribute: Attribute, x: Subject) -> Term: ...
    def get_property(self, attribute: Attribute, name: str, type: Type) -> Term | None: ...


class CompiledExpression(NamedTuple):
    """A compiled expression.

    `dependencies` is what it reads besides parameters and the rank: "run-time" values, or "static" sizes.
    """

    kind: str
    evaluate: Callable[[Environment], Any]
    dependencies: frozenset[str] = frozenset()


class Binder(NamedTuple):
    """A variable over a list, or over the positions in a box: a `start` and a shape."""

    name: str
    items: Callable[[Environment], list[Any]] | None
    box: Callable[[Environment], tuple[Term | None, Index]] | None  # a start of None yields whole positions
    is_static: bool = True  # its values do not depend on run-time sizes


ExpressionScope = Mapping[str, CompiledExpression]


def raise_input_error(node: Node | Token | SourceLocation, message: str) -> NoReturn:
    """Raise InputError with `message` at the line and column of `node`."""
    location = get_location(node)
    raise InputError(message, location.line, location.column)


def _raise_missing() -> NoReturn:
    raise MissingValueError


def make_variable_reference(name: str, kind: str, dependencies: frozenset[str] = frozenset()) -> CompiledExpression:
    return CompiledExpression(kind, lambda env: env[name] if name in env else _raise_missing(), dependencies)


def make_field_access(owner: CompiledExpression, name: str) -> CompiledExpression:
    kind, is_runtime, get = FIELDS[name]
    dependencies = {"run-time"} if is_runtime else {"static"} if name in ("shape", "type") else set()
    return CompiledExpression(kind, lambda env: get(owner.evaluate(env)), owner.dependencies | dependencies)


class ExpressionCompiler:
    """Has one method for each grammar rule, named after it.

    `source` distinguishes the undecided symbols of two files.
    """

    def __init__(self, scope: ExpressionScope, source: object) -> None:
        self.scope, self._source = scope, source

    def with_binding(self, name: Token, expression: CompiledExpression) -> ExpressionCompiler:
        """Return a compiler whose scope also binds `name` to `expression`."""
        if name in self.scope or name in _CONSTANTS:
            raise_input_error(name, f"'{name}' is already defined")
        return ExpressionCompiler({**self.scope, str(name): expression}, self._source)

    def compile(self, node: Any, kind: str | None = None) -> CompiledExpression:
        """Return the compiled `node`. Raise InputError if `kind` is given and it has another."""
        compiled: CompiledExpression = getattr(self, f"_{node.data}")(node, *node.children)
        if kind == NUMBER and compiled.kind == INT:
            return compiled._replace(kind=NUMBER, evaluate=lambda env: Number(compiled.evaluate(env), INDEX))
        if kind and compiled.kind != kind and not (compiled.kind == "[]" and kind.startswith("[")):
            raise_input_error(node, f"expected {kind}, found {compiled.kind}")
        return (
            compiled._replace(evaluate=self._make_total(node, compiled.evaluate))
            if compiled.kind == BOOL
            else compiled
        )

    def _make_total(self, node: Node, run: Callable[[Environment], Term]) -> Callable[[Environment], Term]:
        """Return `run` as a total function: false for a missing value, and uninterpreted for an undecided one."""

        def evaluate_condition(env: Environment) -> Term:
            try:
                return run(env)
            except MissingValueError:
                return FALSE
            except UndecidedValueError:
                return self._make_undecided_symbol(node, env, core.BOOL)

        return evaluate_condition

    def _make_undecided_symbol(self, node: Node, env: Environment, sort: str, low: int = 0, high: int = 0) -> Term:
        """Return an uninterpreted function of everything in `env`."""
        terms: list[Term] = []
        scope = tuple((name, extract_terms(env[name], terms)) for name in sorted(env) if name != NESTED_ENCODINGS)
        key = (self._source, node.meta.start_pos, node.meta.end_pos, scope)
        return Symbol(key, sort, low, high, UNDECIDED_CLAIM)(*terms)

    def _apply_function(
        self, kind: str, function: Callable[..., Any], *parts: CompiledExpression
    ) -> CompiledExpression:
        dependencies = frozenset().union(*(part.dependencies for part in parts))
        return CompiledExpression(kind, lambda env: function(*[part.evaluate(env) for part in parts]), dependencies)

    # Atoms

    def _number(self, node: Node, text: Token) -> CompiledExpression:
        if "." in text:
            type = FloatType("f64")
            return CompiledExpression(
                NUMBER, lambda _: Number(floats.make_float(float(text), type), type, is_decimal=True)
            )
        return CompiledExpression(INT, lambda _: make_int(int(text)))

    def _dynamic(self, node: Node) -> CompiledExpression:
        return CompiledExpression(INT, lambda _: make_int(DYNAMIC))

    def _word(self, node: Node, text: Token) -> CompiledExpression:
        word = parse_string_token(text)
        return CompiledExpression(WORD, lambda _: word)

    def _name(self, node: Node, name: Token) -> CompiledExpression:
        if name in _CONSTANTS:
            return CompiledExpression(BOOL, lambda _: _CONSTANTS[name])
        if name not in self.scope:
            raise_input_error(name, f"'{name}' is not defined" + format_suggestion(name, self.scope))
        return self.scope[name]

    def _list(self, node: Node, *items: Node) -> CompiledExpression:
        kind = self.compile(items[0]).kind if items else ""
        return self._apply_function(
            f"[{kind}]", lambda *values: list(values), *(self.compile(item, kind) for item in items)
        )

    def _item(self, node: Node, owner: Node, index: Node) -> CompiledExpression:
        container = self.compile(owner)
        if container.kind == VALUE:
            element = self._apply_function(NUMBER, _get_element, container, self.compile(index, "[int]"))
            return element._replace(dependencies=element.dependencies | {"run-time"})
        if not container.kind.startswith("[") or container.kind == "[]":
            raise_input_error(owner, f"expected a list or a tensor, found {container.kind}")
        return self._apply_function(container.kind[1:-1], _get_list_item, container, self.compile(index, INT))

    def _field(self, node: Node, owner: Node, name: Token) -> CompiledExpression:
        compiled = self.compile(owner)
        if compiled.kind == ATTR and "x" in self.scope:
            return compiled._replace(
                kind=INT, evaluate=lambda env: _get_nested_property(env, compiled.evaluate(env), name)
            )
        if compiled.kind == VALUE and name == "value":
            return CompiledExpression(
                NUMBER, lambda env: _get_element(compiled.evaluate(env), []), compiled.dependencies | {"run-time"}
            )
        if compiled.kind != VALUE or name not in FIELDS:
            raise_input_error(name, f"{compiled.kind} has no field '{name}'" + format_suggestion(name, FIELDS))
        return make_field_access(compiled, name)

    def _call(self, node: Node, name: Token, *arguments: Node) -> CompiledExpression:
        parts = [self.compile(argument) for argument in arguments]
        kinds = tuple(part.kind for part in parts)
        if name == "has" and len(parts) == 1:
            return self._apply_function(BOOL, lambda _: TRUE, *parts)
        if name in ("is_legal", "holds") and kinds == (ATTR,) and "x" in self.scope:
            return _compile_nested_encoding_call(name, parts[0])
        for parameter_kinds, result_kind, function in FUNCTIONS.get(name, ()):
            if len(parameter_kinds) == len(kinds) and all(
                parameter_kind == argument_kind or (parameter_kind == "[]" and argument_kind.startswith("["))
                for parameter_kind, argument_kind in zip(parameter_kinds, kinds, strict=True)
            ):
                return self._apply_function(result_kind, function, *parts)
        if name not in FUNCTIONS:
            raise_input_error(
                name, f"there is no function {name}({join_with_commas(kinds)})" + format_suggestion(name, FUNCTIONS)
            )
        signatures = " or ".join(
            f"({join_with_commas(parameter_kinds)})" for parameter_kinds, _, _ in FUNCTIONS[name]
        )
        raise_input_error(name, f"{name} takes {signatures}, not ({join_with_commas(kinds)})")

    # Operators

    def _minus(self, node: Node, sign: Token, operand: Node) -> CompiledExpression:
        if operand.data == "number" and "." in str(operand.children[0]):
            return self._number(node, Token("NUMBER", f"-{operand.children[0]}"))
        return self._apply_function(INT, Term.__neg__, self.compile(operand, INT))

    def _arithmetic(self, node: Node, left: Node, sign: Token, right: Node) -> CompiledExpression:
        return self._apply_function(
            INT, _DECLARATION_OPERATORS[sign], self.compile(left, INT), self.compile(right, INT)
        )

    def _comparison(self, node: Node, left: Node, relation: Token, right: Node) -> CompiledExpression:
        kinds = {self.compile(left).kind, self.compile(right).kind}
        kind = NUMBER if NUMBER in kinds else self.compile(left).kind if relation in ("==", "!=") else INT
        if kind == VALUE:
            raise_input_error(left, "tensors are compared element by element")
        operands = self.compile(left, kind), self.compile(right, kind)
        return self._apply_function(BOOL, lambda x, y: compare_values(relation, x, y), *operands)

    def _membership(self, node: Node, item: Node, items: Node) -> CompiledExpression:
        item_expression = self.compile(item)
        list_expression = self.compile(items, f"[{item_expression.kind}]")
        return self._apply_function(
            BOOL,
            lambda x, options: make_or(make_value_equality(x, option) for option in options),
            item_expression,
            list_expression,
        )

    def _negation_of(self, node: Node, operand: Node) -> CompiledExpression:
        return self._apply_function(BOOL, Term.__invert__, self.compile(operand, BOOL))

    def _conjunction(self, node: Node, *operands: Node) -> CompiledExpression:
        return self._apply_function(BOOL, Term.__and__, *(self.compile(operand, BOOL) for operand in operands))

    def _disjunction(self, node: Node, *operands: Node) -> CompiledExpression:
        return self._apply_function(BOOL, Term.__or__, *(self.compile(operand, BOOL) for operand in operands))

    def _implication(self, node: Node, *operands: Node) -> CompiledExpression:
        return self._apply_function(BOOL, Term.implies, *(self.compile(operand, BOOL) for operand in operands))

    def _conditional(self, node: Node, test: Node, then: Node, otherwise: Node) -> CompiledExpression:
        condition, first = self.compile(test, BOOL), self.compile(then)
        second = self.compile(otherwise, first.kind)
        if first.kind not in (INT, BOOL) and "run-time" in condition.dependencies:
            raise_input_error(node, f"a run-time condition can choose only between ints or bools, not {first.kind}")

        def run(env: Environment) -> Any:
            holds = condition.evaluate(env)
            if holds is TRUE or holds is FALSE:
                return (first if holds is TRUE else second).evaluate(env)
            if first.kind not in (INT, BOOL):
                raise UndecidedValueError
            return make_ite(
                holds, _evaluate_under_condition(holds, first, env), _evaluate_under_condition(holds, second, env)
            )

        return CompiledExpression(
            first.kind, run, condition.dependencies | first.dependencies | second.dependencies
        )

    # Quantifiers

    def compile_binders(self, node: Node) -> tuple[ExpressionCompiler, list[Binder], CompiledExpression]:
        """Return the compiler for the body, the binders, and the guard with the domains' dependencies."""
        *binder_nodes, where = node.children
        inner, binders, dependencies = self, [], frozenset[str]()
        for name, first, last in (binder.children for binder in binder_nodes if isinstance(binder, Tree)):
            assert isinstance(name, Token)
            binder, kind, domain_dependencies = inner._compile_binder(name, first, last)
            binders.append(binder)
            dependencies |= domain_dependencies
            inner = inner.with_binding(name, make_variable_reference(str(name), kind, domain_dependencies))
        guard = inner.compile(where, BOOL) if where else CompiledExpression(BOOL, lambda _: TRUE)
        return inner, binders, guard._replace(dependencies=guard.dependencies | dependencies)

    def _compile_binder(self, name: Token, first: Any, last: Any) -> tuple[Binder, str, frozenset[str]]:
        if last:
            bounds = self._apply_function(
                "", lambda low, high: (low, Index([high - low])), self.compile(first, INT), self.compile(last, INT)
            )
            return (
                Binder(str(name), None, bounds.evaluate, "run-time" not in bounds.dependencies),
                INT,
                bounds.dependencies,
            )
        domain = self.compile(first)
        if domain.kind == VALUE:
            return (
                Binder(str(name), None, lambda env: (None, _get_runtime_shape(domain.evaluate(env))), False),
                "[int]",
                domain.dependencies | {"run-time"},
            )
        if not domain.kind.startswith("["):
            raise_input_error(first, f"expected a range, a list or a tensor, found {domain.kind}")
        return Binder(str(name), domain.evaluate, None), domain.kind[1:-1], domain.dependencies

    def _comprehension(self, node: Node, item: Node, binders: Node) -> CompiledExpression:
        inner, variables, guard = self.compile_binders(binders)
        where = binders.children[-1]
        if not all(binder.is_static for binder in variables) or (
            where and "run-time" in inner.compile(where).dependencies
        ):
            raise_input_error(binders, "the length of a list cannot depend on run-time values")
        body = inner.compile(item)

        def run(env: Environment) -> list[Any]:
            guarded_cases = [(guard.evaluate(case), case) for case in enumerate_bindings(variables, env)]
            if any(holds is not TRUE and holds is not FALSE for holds, _ in guarded_cases):
                raise UndecidedValueError
            return [body.evaluate(case) for holds, case in guarded_cases if holds is TRUE]

        return CompiledExpression(f"[{body.kind}]", run, guard.dependencies | body.dependencies)

    def _quantifier(
        self, node: Node, word: Token, binders: Node, colon: Token, statement: Node
    ) -> CompiledExpression:
        inner, variables, guard = self.compile_binders(binders)
        body = inner.compile(statement, INT if word in ("sum", "product") else BOOL)

        def run(env: Environment) -> Term:
            try:
                cases = [(guard.evaluate(case), case) for case in enumerate_bindings(variables, env)]
            except UndecidedValueError:
                if word == "count":
                    count = self._make_undecided_symbol(node, env, core.INT, 0, 1 << 256)
                    return (
                        integers.make_min(count, max_count)
                        if (max_count := _count_bindings(variables, env)) is not None
                        else count
                    )
                raise
            values = [
                (holds, _evaluate_under_condition(holds, body, case)) for holds, case in cases if holds is not FALSE
            ]
            if word in ("all", "any"):
                return (
                    make_and(holds.implies(value) for holds, value in values)
                    if word == "all"
                    else make_or(holds & value for holds, value in values)
                )
            if word == "count":
                return core.make_sum(make_ite(holds & value, ONE, ZERO) for holds, value in values)
            combine, neutral = (core.make_sum, ZERO) if word == "sum" else (core.make_product, ONE)
            return combine(make_ite(holds, value, neutral) for holds, value in values)

        return CompiledExpression(
            BOOL if word in ("all", "any") else INT, run, guard.dependencies | body.dependencies
        )


def get_box_value(start: Term | None, position: Sequence[Term]) -> Any:
    return list(position) if start is None else start + position[0]


def enumerate_bindings(binders: Sequence[Binder], env: Environment) -> Iterator[Environment]:
    """Yield `env` extended by each assignment of `binders`.

    Raise UndecidedValueError if their number is symbolic or too large.
    """
    if not binders:
        yield env
        return
    binder = binders[0]
    if binder.box:
        start, shape = binder.box(env)
        limits = [subject.unroll_limit for subject in env[SUBJECTS] if not binder.is_static]
        positions = shape.enumerate_positions(min(limits, default=_MAX_STATIC_RANGE_LENGTH))
        values = (
            (get_box_value(start, position) for position in positions)
            if positions is not None
            else _raise_undecided()
        )
    else:
        assert binder.items
        values = (item for item in binder.items(env))
    yield from itertools.chain.from_iterable(
        enumerate_bindings(binders[1:], {**env, binder.name: value}) for value in values
    )


def _count_bindings(binders: Sequence[Binder], env: Environment) -> Term | None:
    """Return the number of assignments of `binders`, or None if a domain depends on another variable."""
    try:
        shapes = [binder.box(env)[1] for binder in binders if binder.box]
        shapes += [Index.of([len(binder.items(env))]) for binder in binders if binder.items]
    except MissingValueError, UndecidedValueError:
        return None
    return core.make_product(integers.make_max(size, ZERO) for shape in shapes for size in shape)


def _evaluate_under_condition(holds: Term, expression: CompiledExpression, env: Environment) -> Any:
    """Return the value of `expression`, which is needed only if `holds`.

    A missing value is therefore undecided, unless `holds` is TRUE.
    """
    try:
        return expression.evaluate(env)
    except MissingValueError:
        if holds is TRUE:
            raise
        raise UndecidedValueError from None


def _raise_undecided() -> NoReturn:
    raise UndecidedValueError


def _get_runtime_shape(operand: ExpressionOperand) -> Index:
    return operand.runtime_subject.shape


def _get_element(operand: ExpressionOperand, position: list[Term]) -> Number:
    return operand.runtime_subject[position] if len(position) == len(operand.shape) else _raise_missing()


def _get_list_item(items: list[Any], index: Term) -> Any:
    if index.value is not None:
        return items[index.value] if 0 <= index.value < len(items) else _raise_missing()
    if all(isinstance(item, Term) for item in items) and index.between(0, len(items) - 1) is TRUE:
        return integers.make_select_tree(index, items)
    raise UndecidedValueError


def _get_subject(env: Environment) -> ExpressionOperand:
    operand: ExpressionOperand = env["x"]
    return operand


def _get_nested_encodings(env: Environment) -> NestedEncodings:
    nested_encodings: NestedEncodings = env[NESTED_ENCODINGS]
    return nested_encodings


def _get_nested_property(env: Environment, attribute: Attribute, name: str) -> Term:
    value = _get_nested_encodings(env).get_property(attribute, name, _get_subject(env).type)
    return _raise_undecided() if value is None else value


def _compile_nested_encoding_call(function: str, attribute: CompiledExpression) -> CompiledExpression:
    if function == "holds":
        return CompiledExpression(
            BOOL,
            lambda env: _get_nested_encodings(env).make_claim_condition(
                attribute.evaluate(env), _get_subject(env).runtime_subject
            ),
            frozenset({"run-time"}),
        )
    return CompiledExpression(
        BOOL,
        lambda env: make_bool(_get_nested_encodings(env).is_legal(attribute.evaluate(env), _get_subject(env).type)),
        frozenset({"static"}),
    )


def format_suggestion(name: str, candidates: Mapping[str, object]) -> str:
    """Return a "did you mean" suffix with the candidate closest to `name`, or the empty string."""
    matches = difflib.get_close_matches(name, list(candidates), 1)
    return f"; did you mean '{matches[0]}'?" if matches else ""
