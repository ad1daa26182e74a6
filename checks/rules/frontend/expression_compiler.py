"""Type-checks the expressions of a rule, and compiles them to functions of its bindings.

A list is used one dim at a time: inside `EXPR...`, `all(EXPR)` and the like, its name denotes one entry. So a rule
treats all dims uniformly unless it counts them, which makes a small rank sufficient.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from lark import Token

from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.case_enumeration import MAX_CHECKED_RANK
from foldcheck.checks.rules.frontend.symbol_table import Macro, RuleSymbolTable
from foldcheck.checks.rules.rule import MissingDimError
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import (
    DimRelation,
    ElementTypeVariable,
    Locatable,
    Metavariable,
    RankVariable,
    ValueVariable,
)
from foldcheck.encodings.expression_builtins import compare_values
from foldcheck.encodings.expression_compiler import Node, format_suggestion, raise_input_error
from foldcheck.encodings.interfaces import Number
from foldcheck.semantics import static_shapes
from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt.operators import ARITHMETIC_OPERATORS, BUILTIN_FUNCTIONS, COMPARISON_OPERATORS
from foldcheck.semantics.smt.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    make_and,
    make_bool,
    make_int,
    make_ite,
)
from foldcheck.semantics.values import Scalar
from foldcheck.syntax.fold.rule_ast import get_location
from foldcheck.syntax.ir.attributes import DYNAMIC, INDEX, FloatType, IndexType, IntegerType, Type, join_with_commas
from foldcheck.syntax.ir.errors import InputError

BOOL, SIZE, SCALAR, TYPE, ENCODING, GROUPS, DIM = (
    "a boolean", "a static size", "a scalar", "a type", "an encoding", "a reassociation", "a dim",
)  # fmt: skip

ExpressionEvaluator = Callable[[Bindings, int], Any]  # also takes the dim at which lists are read

_MAX_MACRO_DEPTH = 40
_MAX_EXPANSION_COUNT = 10_000  # macros that repeat each other grow exponentially
_FIELDS = dict.fromkeys(("type", "element", "encoding", "shape", "dim", "rank"))


class RuleExpression(NamedTuple):
    """A compiled expression.

    `type_info` is the ValueVariable of a type, the ElementTypeVariable of a scalar, the RankVariable of a dim, the
    coarse and fine RankVariables of a reassociation, or the ValueVariables that an encoding may come from.
    """

    kind: str
    evaluate: ExpressionEvaluator
    type_info: Any = None

    @property
    def variable(self) -> ValueVariable:
        """The variable whose type this expression denotes."""
        assert isinstance(self.type_info, ValueVariable)
        return self.type_info

    @property
    def scalar_type(self) -> ElementTypeVariable:
        """The type of a scalar expression."""
        assert isinstance(self.type_info, ElementTypeVariable)
        return self.type_info

    def evaluate_scalar(self, bindings: Bindings, dim: int) -> ScalarBinding:
        """Return the value of a scalar expression, with lists read at `dim`."""
        scalar: ScalarBinding = self.evaluate(bindings, dim)
        return scalar


def _is_integer(type: Type) -> bool:
    return isinstance(type, IntegerType | IndexType)


def _restrict_to_integers(expression: RuleExpression, node: Node) -> RuleExpression:
    """Return `expression` with its type constrained to integers. Any other type is an error at `node`."""
    expression.scalar_type.add_constraint(_is_integer)

    def evaluate(bindings: Bindings, dim: int) -> Any:
        if not _is_integer(type := bindings.get_element_type(expression.type_info)):
            raise_input_error(node, f"expected integer operands, but they may have type {type}")
        return expression.evaluate(bindings, dim)

    return expression._replace(evaluate=evaluate)


def _make_branch(
    test: ExpressionEvaluator, then: ExpressionEvaluator, otherwise: ExpressionEvaluator, select: Callable[..., Any]
) -> ExpressionEvaluator:
    """Return the evaluator of a conditional.

    A dead arm is skipped, so it may refer to a dim that is out of range.
    """

    def run(bindings: Bindings, dim: int) -> Any:
        if (holds := test(bindings, dim)) in (TRUE, FALSE):
            return (then if holds is TRUE else otherwise)(bindings, dim)
        return select(holds, then(bindings, dim), otherwise(bindings, dim))

    return run


class CoreCompiler:
    """Has one method for each grammar rule, named after it. `list_dims` is the dims that are being iterated.

    `polarity` is 1 where the guard is monotone in the expression, -1 where it is antitone, and else 0.
    """

    def __init__(self, scope: RuleSymbolTable, is_runtime: bool = False, polarity: int = 0) -> None:
        self.scope, self.is_runtime, self.polarity = scope, is_runtime, polarity
        self.list_dims: RankVariable | None = None
        self.arguments: dict[str, Macro] = {}
        self.depth = 0
        # What the context accepts, and so what a metavariable or an input in it can be.
        self.is_in_shape = self.can_be_dynamic = self.can_be_inline = False
        self.is_emitted_value = False  # computed at run time, by affine arithmetic

    def with_context(self, **changes: Any) -> Self:
        """Return a copy of this compiler with `changes` applied to its attributes."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def compile(self, node: Any, kind: str | None = None) -> RuleExpression:
        """Return the compiled `node`, converted to `kind` if that is given."""
        # The sum in `tensor<($a + $b) x f32>` is non-negative, but its operands need not be.
        inner = self.with_context(is_in_shape=False) if self.is_in_shape and node.data != "name" else self
        method = getattr(inner, f"_{node.data}", None)
        if method is None:
            raise_input_error(
                node, f"rules have no {node.data} expression; iterate with `all(...)`, `any(...)` or `...`"
            )
        expression: RuleExpression = method(node, kind, *node.children)
        return self.convert_kind(expression, kind, node) if kind else expression

    def convert_kind(self, expression: RuleExpression, kind: str, node: Node) -> RuleExpression:
        """Return `expression` as `kind`, or raise InputError. A dim converts to a size, and a size to a scalar."""
        if expression.kind == DIM and kind in (SIZE, SCALAR):
            self.scope.rank_facts.whole_rank_uses.append(
                (expression.type_info, "it computes with the index of a dim")
            )
            number = expression.evaluate
            expression = RuleExpression(SIZE, lambda bindings, dim: make_int(number(bindings, dim)))
        if expression.kind == SIZE and kind == SCALAR:
            return RuleExpression(
                SCALAR,
                lambda bindings, dim: ScalarBinding.from_size(expression.evaluate(bindings, dim)),
                self.scope.create_element_type_variable(),
            )
        if expression.kind != kind:
            hint = (
                "; `int(...)` returns its compile-time value" if (expression.kind, kind) == (SCALAR, SIZE) else ""
            )
            raise_input_error(node, f"expected {kind}, found {expression.kind}{hint}")
        return expression

    def compile_encoding(self, name: ValueVariable, node: Node) -> RuleExpression:
        expression = self.compile(node, ENCODING)
        self.scope.encoding_copies += [(name, origin) for origin in expression.type_info or ()]
        return expression

    def compile_index(self, node: Node) -> RuleExpression:
        expression = self.compile(node, SCALAR)
        expression.scalar_type.unify(ElementTypeVariable(INDEX), node)
        return expression

    def _unify_list_dims(self, axes: RankVariable, node: Node | Token) -> None:
        if self.list_dims is None:
            raise_input_error(node, "this is a list; use it with `...`, `all(...)`, `any(...)` or an index")
        self.list_dims.unify(axes, node)

    def _apply_function(
        self, kind: str, function: Callable[..., Any], *parts: RuleExpression, type_info: Any = None
    ) -> RuleExpression:
        runs = [part.evaluate for part in parts]
        return RuleExpression(
            kind, lambda bindings, dim: function(*[run(bindings, dim) for run in runs]), type_info
        )

    def _apply_to_scalar(
        self, kind: str, function: Callable[[ScalarBinding], Any], operand: RuleExpression
    ) -> RuleExpression:
        """Return `function` of the scalar `operand`. If `kind` is SCALAR, the result has the same type."""
        return self._apply_function(
            kind, function, operand, type_info=operand.type_info if kind == SCALAR else None
        )

    # Names

    def _find_macro(self, name: Token) -> Macro | None:
        return self.arguments.get(name) or self.scope.macros.get(name)

    def _expand_macro(
        self, macro: Macro, kind: str | None, use: Token, arguments: dict[str, Macro]
    ) -> RuleExpression:
        if self.depth > _MAX_MACRO_DEPTH:
            raise_input_error(use, f"{use} is defined in terms of itself")
        self.scope.expansion_count += 1
        if self.scope.expansion_count > _MAX_EXPANSION_COUNT:
            raise_input_error(use, f"the rule uses its abbreviations more than {_MAX_EXPANSION_COUNT:,} times")
        try:
            return self.with_context(arguments=arguments, depth=self.depth + 1).compile(macro.node, kind)
        except InputError as error:
            if not error.line:
                raise_input_error(use, f"in {use}: {error.message}")
            raise

    def _name(self, node: Node, kind: str | None, name: Token) -> RuleExpression:
        if (macro := self._find_macro(name)) and macro.parameters is None:
            return self._expand_macro(macro, kind, name, macro.outer_arguments or {})
        if name[0] not in "%$":
            return self._compile_keyword(name)
        symbol = self.scope.symbols.get(name)
        if name[0] == "%" or isinstance(symbol, ValueVariable) or (symbol is None and kind == TYPE):
            return self._compile_value(name, kind)
        if isinstance(symbol, DimRelation):
            return RuleExpression(
                GROUPS, lambda bindings, _: bindings.rule_case.reassociations[symbol], (symbol.coarse, symbol.fine)
            )
        metavariable = symbol or self.scope.resolve_metavariable(
            name, "encoding" if kind == ENCODING else "size", self.list_dims
        )
        if metavariable.kind == "size":
            metavariable.is_non_negative |= (
                self.scope.is_in_source_pattern
                and self.is_in_shape
                and not (self.list_dims and not metavariable.axes)
            )
            metavariable.can_be_dynamic |= self.scope.is_in_source_pattern and self.can_be_dynamic
            if metavariable.axes:
                self._unify_list_dims(metavariable.axes, name)
            return RuleExpression(SIZE, lambda bindings, dim: bindings.make_size_metavariable(metavariable, dim))
        if metavariable.kind == "encoding":
            return RuleExpression(ENCODING, lambda bindings, _: bindings.make_free_encoding(metavariable.label))
        if metavariable.kind == "dim":
            return RuleExpression(
                DIM, lambda bindings, _: bindings.rule_case.choices[metavariable], metavariable.axes
            )
        if metavariable.kind != "flag":
            raise_input_error(name, f"{name} cannot be used in an expression")
        return RuleExpression(BOOL, lambda bindings, _: make_bool(bool(bindings.rule_case.choices[metavariable])))

    def _compile_keyword(self, name: Token) -> RuleExpression:
        if name in ("true", "false", "none"):
            value = {"true": TRUE, "false": FALSE, "none": ZERO}[name]
            return RuleExpression(ENCODING if name == "none" else BOOL, lambda *_: value)
        if name == "unencoded":
            source_names = [old for old in self.scope.variables if old.is_tensor and not old.is_new]
            return RuleExpression(
                BOOL,
                lambda bindings, _: make_and(bindings.get_layout(old).encoding.equals(0) for old in source_names),
            )
        if name not in ("axis", "position"):
            raise_input_error(
                name, f"'{name}' is not defined" + format_suggestion(name, {**self.scope.symbols, **self.arguments})
            )
        if self.list_dims is None:
            raise_input_error(name, f"`{name}` is defined only inside a list")
        if name == "axis":
            return RuleExpression(DIM, lambda _, dim: dim, self.list_dims)

        def evaluate_position(bindings: Bindings, dim: int) -> ScalarBinding:
            if dim >= len(bindings.position):
                raise_input_error(name, "`position` is defined only in the elements of a constant")
            return ScalarBinding(bindings.position[dim], bindings.position[dim], TRUE)

        return RuleExpression(SCALAR, evaluate_position, self.scope.create_element_type_variable(INDEX))

    def _compile_value(self, token: Token, kind: str | None) -> RuleExpression:
        name = self.scope.resolve_variable(token, None if kind == TYPE else self.list_dims)
        if kind == TYPE or token[0] == "$":
            self.scope.shape_dependencies.append(name.shape_variable)
            return RuleExpression(TYPE, lambda bindings, _: bindings.get_type(name), name)
        if name.is_tensor:
            raise_input_error(token, f"{token} is a tensor; its fields are {join_with_commas(_FIELDS)}")
        name.axes.unify(RankVariable(False), token)
        name.can_be_inline |= self.scope.is_in_source_pattern and self.can_be_inline
        if name.per_dim_of:
            self._unify_list_dims(name.per_dim_of, token)
        return RuleExpression(SCALAR, lambda bindings, dim: bindings.get_scalar(name, dim), name.element_type)

    def _number(self, node: Node, kind: str | None, text: Token) -> RuleExpression:
        if "." in text or int(text) > integers.INDEX_MAX:
            raise_input_error(text, f"expected a 64-bit integer, found {text}")
        return RuleExpression(SIZE, lambda *_: make_int(int(text)))

    def _dynamic(self, node: Node, kind: str | None) -> RuleExpression:
        return RuleExpression(SIZE, lambda *_: make_int(DYNAMIC))

    def _field(self, node: Node, kind: str | None, owner: Node, field: Token) -> RuleExpression:
        whole = self.compile(owner, TYPE)
        name = whole.variable
        if field not in _FIELDS:
            raise_input_error(field, f"there is no field '{field}'" + format_suggestion(field, _FIELDS))
        if field == "type":
            return whole
        if field == "element":
            scalar = ValueVariable(
                "", get_location(field), axes=RankVariable(False), element_type=name.element_type
            )
            return RuleExpression(TYPE, lambda bindings, _: bindings.get_type(scalar), scalar)
        name.axes.unify(RankVariable(True), field)
        if field == "encoding":
            return RuleExpression(ENCODING, lambda bindings, _: bindings.get_layout(name).encoding, [name])
        if field == "rank":
            self.scope.rank_facts.whole_rank_uses.append((name.axes, "it depends on a rank"))
            return RuleExpression(SIZE, lambda bindings, _: make_int(bindings.get_rank(name.axes)))
        self._unify_list_dims(name.axes, field)
        if field == "shape":
            return RuleExpression(SIZE, lambda bindings, dim: bindings.get_layout(name).shape[dim])
        if name.label[0] == "$":
            raise_input_error(field, "a type has no run-time sizes; `shape` has the static ones")
        return RuleExpression(
            SCALAR,
            lambda bindings, dim: bindings.get_dim_size(name, dim),
            self.scope.create_element_type_variable(INDEX),
        )

    def compile_dim(self, axes: RankVariable, node: Any) -> Callable[[Bindings], int] | None:
        """Return the evaluator of the dim of `axes` that a number or a metavariable denotes, and else None."""
        if node.data == "number" and node.children[0].isdigit():
            return self.compile_fixed_dim(axes, int(node.children[0]), node)
        token = get_name_token(node)
        symbol = self.scope.symbols.get(token)
        is_dim = (
            symbol.kind == "dim"
            if isinstance(symbol, Metavariable)
            else symbol is None and not self._find_macro(token)
        )
        if not token.startswith("$") or not is_dim:
            return None
        metavariable = self.scope.resolve_metavariable(token, "dim", axes)
        assert metavariable.axes
        metavariable.axes.unify(axes, token)
        self.scope.rank_facts.retained_dims.append((axes, metavariable))
        return lambda bindings: bindings.rule_case.choices[metavariable]

    def compile_fixed_dim(self, axes: RankVariable, number: int, location: Locatable) -> Callable[[Bindings], int]:
        """Return the evaluator of dim `number`. It raises MissingDimError at the ranks that lack this dim."""
        self.scope.rank_facts.retained_dims += [
            (axes, (0, get_dim)) for get_dim in range(min(number, MAX_CHECKED_RANK) + 1)
        ]

        def get_dim(bindings: Bindings) -> int:
            if not 0 <= number < bindings.get_rank(axes):
                raise MissingDimError(get_location(location))
            return number

        return get_dim

    def _item(self, node: Node, kind: str | None, owner: Node, index_node: Node) -> RuleExpression:
        axes = self.scope.create_rank_variable()
        entry = self.with_context(list_dims=axes).compile(owner)
        dim = self.compile_dim(axes, index_node) or raise_input_error(
            index_node, "expected a dim: an integer or a metavariable"
        )

        return entry._replace(evaluate=lambda bindings, _: entry.evaluate(bindings, dim(bindings)))

    # Operators

    def _minus(self, node: Node, kind: str | None, sign: Token, operand: Node) -> RuleExpression:
        if operand.children == [str(-integers.INDEX_MIN)]:
            return RuleExpression(SIZE, lambda *_: static_shapes.make_static_size(make_int(integers.INDEX_MIN)))
        return self._compile_binary_operation(
            "-", RuleExpression(SIZE, lambda *_: ZERO), self.compile(operand), node
        )

    def _arithmetic(self, node: Node, kind: str | None, left: Node, sign: Token, right: Node) -> RuleExpression:
        if sign not in ARITHMETIC_OPERATORS:
            raise_input_error(sign, f"rules have no '{sign}'")
        return self._compile_binary_operation(sign, self.compile(left), self.compile(right), node)

    def _unify_operands(
        self, left: RuleExpression, right: RuleExpression, node: Node
    ) -> tuple[RuleExpression, RuleExpression]:
        """Return both operands as sizes, or both as scalars of one type."""
        kind = SCALAR if SCALAR in (left.kind, right.kind) else SIZE
        left, right = self.convert_kind(left, kind, node), self.convert_kind(right, kind, node)
        if kind == SCALAR:
            left.scalar_type.unify(right.scalar_type, node)
        return left, right

    def _compile_binary_operation(
        self, sign: str, left: RuleExpression, right: RuleExpression, node: Node
    ) -> RuleExpression:
        left, right = self._unify_operands(left, right, node)
        function = ARITHMETIC_OPERATORS.get(sign) or BUILTIN_FUNCTIONS[sign].evaluate
        if left.kind == SIZE:
            return self._apply_function(SIZE, lambda x, y: static_shapes.compute_size(function, x, y), left, right)
        if sign in ("min", "max") and not self.is_runtime:
            raise_input_error(node, f"{sign} takes static sizes; for run-time values, write an affine.{sign} op")
        if self.is_emitted_value:
            left.scalar_type.unify(ElementTypeVariable(INDEX), node)
        is_division = sign in ("/", "%", "ceildiv")
        expression = self._apply_function(
            SCALAR,
            lambda x, y: ScalarBinding.apply_operator(x, y, function, is_division),
            left,
            right,
            type_info=left.type_info,
        )
        return _restrict_to_integers(expression, node)

    def _comparison(
        self, node: Node, kind: str | None, first: Node, relation: Token, second: Node
    ) -> RuleExpression:
        operand_compiler = self.with_context(
            polarity=0, is_emitted_value=False, is_in_shape=False, can_be_dynamic=False, can_be_inline=False
        )
        left = operand_compiler.compile(first)
        right = operand_compiler.compile(second, left.kind if left.kind in (TYPE, ENCODING, BOOL) else None)
        if relation in ("==", "!=") and left.kind == right.kind != SCALAR:
            same = (self if relation == "==" else self.with_context(polarity=-self.polarity))._compile_equality(
                left, right, node
            )
            return same if relation == "==" else self._apply_function(BOOL, Term.__invert__, same)
        if SCALAR in (left.kind, right.kind) and "dynamic" in (first.data, second.data):
            raise_input_error(
                node, "a scalar cannot be compared with `?`; `const(...)` tests whether it is a constant"
            )
        are_bits = left.kind == SCALAR, right.kind == SCALAR
        left, right = self._unify_operands(left, right, node)
        if left.kind == SIZE:
            return self._apply_function(
                BOOL, lambda x, y: make_static_condition(COMPARISON_OPERATORS[relation], x, y), left, right
            )
        if relation not in ("==", "!=") or not all(are_bits):
            left.scalar_type.add_constraint()

        def compare(bindings: Bindings, dim: int) -> Term:
            x, y = left.evaluate_scalar(bindings, dim), right.evaluate_scalar(bindings, dim)
            comparator = _get_bits_comparator(relation, bindings.get_element_type(left.type_info), *are_bits)
            return (
                comparator(x.value, y.value) & x.is_numeric & y.is_numeric
                if self.is_runtime
                else make_static_condition(comparator, x.constant_value, y.constant_value)
            )

        return RuleExpression(BOOL, compare)

    def _compile_equality(self, left: RuleExpression, right: RuleExpression, node: Node) -> RuleExpression:
        if left.kind == TYPE:
            left.variable.axes.unify(right.variable.axes, node)
            if left.variable.element_type.root is not right.variable.element_type.root:
                for operand in (left, right):
                    operand.variable.element_type.add_constraint()
            self._record_witness_dim(left.variable.axes, is_for_all=True)
        elif left.kind == DIM:
            RankVariable.unify(left.type_info, right.type_info, node)
        elif left.kind == GROUPS:
            self.scope.rank_facts.whole_rank_uses.append((None, "it compares reassociations"))
        same: dict[str, Callable[[Any, Any], Term]] = {
            TYPE: static_shapes.are_types_equal,
            SIZE: static_shapes.are_sizes_equal,
            ENCODING: Term.equals,
            BOOL: lambda x, y: make_ite(x, y, ~y),
        }
        return self._apply_function(BOOL, same.get(left.kind, lambda x, y: make_bool(x == y)), left, right)

    def _record_witness_dim(self, axes: RankVariable, is_for_all: bool) -> None:
        """Retain a witness dim, unless the quantifier is in effect universal and holds in any subset of dims."""
        if self.polarity != (1 if is_for_all else -1):
            self.scope.rank_facts.retained_dims.append((axes, object()))

    def _negation_of(self, node: Node, kind: str | None, operand: Node) -> RuleExpression:
        return self._apply_function(
            BOOL, Term.__invert__, self.with_context(polarity=-self.polarity).compile(operand, BOOL)
        )

    def _conjunction(self, node: Node, kind: str | None, *operands: Node) -> RuleExpression:
        first, second = (self.compile(operand, BOOL).evaluate for operand in operands)
        return RuleExpression(BOOL, _make_branch(first, second, lambda *_: FALSE, lambda x, y, _: x & y))

    def _disjunction(self, node: Node, kind: str | None, *operands: Node) -> RuleExpression:
        first, second = (self.compile(operand, BOOL).evaluate for operand in operands)
        return RuleExpression(BOOL, _make_branch(first, lambda *_: TRUE, second, lambda x, _, y: x | y))

    def _implication(self, node: Node, kind: str | None, premise: Node, conclusion: Node) -> RuleExpression:
        given = self.with_context(polarity=-self.polarity).compile(premise, BOOL)
        then = self.compile(conclusion, BOOL)
        return RuleExpression(
            BOOL, _make_branch(given.evaluate, then.evaluate, lambda *_: TRUE, lambda x, y, _: x.implies(y))
        )

    def _conditional(self, node: Node, kind: str | None, test: Node, *arms: Node) -> RuleExpression:
        condition = self.with_context(polarity=0).compile(test, BOOL)
        then, otherwise = (self.compile(arm, kind if kind in (ENCODING, BOOL) else None) for arm in arms)
        if then.kind not in (BOOL, ENCODING):
            is_mixed = then.kind != otherwise.kind
            then, otherwise = self._unify_operands(then, otherwise, node)
            if is_mixed and then.kind == SCALAR:
                then = _restrict_to_integers(then, node)
        otherwise = self.convert_kind(otherwise, then.kind, arms[1])
        select = ScalarBinding.select_binding if then.kind == SCALAR else make_ite
        type_info = (
            [*(then.type_info or ()), *(otherwise.type_info or ())] if then.kind == ENCODING else then.type_info
        )
        return RuleExpression(
            then.kind, _make_branch(condition.evaluate, then.evaluate, otherwise.evaluate, select), type_info
        )


def make_static_condition(holds: Callable[..., Term], *sizes: Term) -> Term:
    """Return the condition that all `sizes` are static and satisfy `holds`."""
    return static_shapes.are_static(sizes) & holds(*map(static_shapes.get_static_value, sizes))


def _get_bits_comparator(relation: str, type: Type, *are_bits: bool) -> Callable[[Term, Term], Term]:
    """Return the comparator for `relation`.

    Two values are equal bitwise; a float and a number compare numerically.
    """
    if not isinstance(type, FloatType) or (all(are_bits) and relation in ("==", "!=")):
        return COMPARISON_OPERATORS[relation]

    def compare(*operands: Term) -> Term:
        x, y = (
            Number(Scalar.from_bits(operand, type).value, type) if is_bits else Number(operand, INDEX)
            for operand, is_bits in zip(operands, are_bits, strict=True)
        )
        return compare_values(relation, x, y)

    return compare


def get_name_token(node: Any) -> Any:
    """Return the token of `node` if it is a bare name, and else the empty string."""
    return node.children[0] if node.data == "name" else ""
