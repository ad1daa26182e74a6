"""The functions that the expressions of a rule can call."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from lark import Token

from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.frontend.expression_compiler import (
    BOOL,
    ENCODING,
    GROUPS,
    SCALAR,
    SIZE,
    TYPE,
    CoreCompiler,
    RuleExpression,
    get_name_token,
    make_static_condition,
)
from foldcheck.checks.rules.frontend.symbol_table import Macro
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import DimGroups, ElementTypeVariable, Metavariable, RankVariable
from foldcheck.encodings.expression_compiler import Node, format_suggestion, raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.shape_constraints import delinearize_offset
from foldcheck.semantics.smt.operators import ARITHMETIC_OPERATORS, BUILTIN_FUNCTIONS
from foldcheck.semantics.smt.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    make_and,
    make_int,
    make_ite,
    make_or,
    make_product,
)
from foldcheck.semantics.values import Index
from foldcheck.syntax.ir.attributes import DYNAMIC, INDEX


class RuleExpressionCompiler(CoreCompiler):
    """Adds calls of macros and built-in functions to the core expressions."""

    def _call(self, node: Node, kind: str | None, name: Token, *arguments: Node) -> RuleExpression:
        if (macro := self._find_macro(name)) and macro.parameters is not None:
            if len(arguments) != len(macro.parameters):
                raise_input_error(name, f"{name} takes {len(macro.parameters)} arguments, got {len(arguments)}")
            given = (Macro(argument, None, self.arguments) for argument in arguments)
            return self._expand_macro(macro, kind, name, dict(zip(macro.parameters, given, strict=True)))
        if name not in _RULE_FUNCTIONS:
            raise_input_error(
                name,
                f"there is no function {name}" + format_suggestion(name, {**_RULE_FUNCTIONS, **self.scope.macros}),
            )
        counts, function = _RULE_FUNCTIONS[name]
        if len(arguments) not in counts:
            raise_input_error(name, f"{name} takes {' or '.join(map(str, counts))} arguments, got {len(arguments)}")
        return function(self, name, *arguments)

    def _compile_reduction(self, name: Token, *arguments: Node) -> RuleExpression:
        """Compile a reduction over all dims, or with a reassociation, over the group of the current dim."""
        is_logical = name in ("all", "any")
        axes = self.scope.create_rank_variable()
        if arguments[1:]:
            groups = self.compile(arguments[0], GROUPS)
            self._unify_list_dims(groups.type_info[0], name)
            axes.unify(groups.type_info[1], name)
        elif is_logical:
            (self.with_context(polarity=0) if self.list_dims else self)._record_witness_dim(axes, name == "all")
        else:
            self.scope.rank_facts.whole_rank_uses.append((axes, f"it takes a {name} over all dims"))
        inner = self.with_context(list_dims=axes, polarity=self.polarity if is_logical else 0)
        body = inner.compile(arguments[-1], BOOL if is_logical or name == "count" else None)
        if axes.root is axes and not arguments[1:] and not axes.is_shared:
            raise_input_error(name, f"{name} needs a list to iterate over")

        def evaluate_entries(bindings: Bindings, dim: int) -> list[Any]:
            return [
                body.evaluate(bindings, each)
                for each in (
                    groups.evaluate(bindings, dim)[dim] if arguments[1:] else range(bindings.get_rank(axes))
                )
            ]

        if body.kind == BOOL and name not in ("sum", "product"):
            combine = {"all": make_and, "any": make_or}.get(name, _count_true_conditions)
            return RuleExpression(
                BOOL if is_logical else SIZE, lambda bindings, dim: combine(evaluate_entries(bindings, dim))
            )
        function, neutral = (ARITHMETIC_OPERATORS["+"], ZERO) if name == "sum" else (ARITHMETIC_OPERATORS["*"], ONE)
        if body.kind == SIZE:
            return RuleExpression(
                SIZE,
                lambda bindings, dim: static_shapes.compute_size(
                    lambda *n: reduce(function, n, neutral), *evaluate_entries(bindings, dim)
                ),
            )
        self.convert_kind(body, SCALAR, arguments[-1]).scalar_type.unify(ElementTypeVariable(INDEX), name)

        def evaluate_scalar(bindings: Bindings, dim: int) -> ScalarBinding:
            scalar_bindings: list[ScalarBinding] = evaluate_entries(bindings, dim) or [
                ScalarBinding.from_size(neutral)
            ]
            return reduce(lambda x, y: x.apply_operator(y, function), scalar_bindings)

        return RuleExpression(SCALAR, evaluate_scalar, body.type_info)

    def _compile_at_coarse_dim(
        self, name: Token, reassociation: Node, node: Node
    ) -> tuple[RuleExpression, Callable[[Bindings, int], tuple[int, list[int]] | None]]:
        """Return `node` compiled over the coarse dims, and a function from a dim to its coarse dim and group."""
        groups = self.compile(reassociation, GROUPS)
        self._unify_list_dims(groups.type_info[1], name)
        outer = self.with_context(list_dims=groups.type_info[0]).compile(node)
        return outer, lambda bindings, dim: next(
            (pair for pair in enumerate(groups.evaluate(bindings, dim)) if dim in pair[1]), None
        )

    def _compile_outer(self, name: Token, reassociation: Node, node: Node) -> RuleExpression:
        outer, find = self._compile_at_coarse_dim(name, reassociation, node)
        # The unit dims that rank 0 expands to are in no group.
        unit = {SIZE: ONE, SCALAR: ScalarBinding.from_size(ONE), BOOL: TRUE}.get(outer.kind)
        if unit is None:
            raise_input_error(node, f"expected a size, a scalar or a boolean, found {outer.kind}")
        return outer._replace(
            evaluate=lambda bindings, dim: (
                outer.evaluate(bindings, enclosing_group[0]) if (enclosing_group := find(bindings, dim)) else unit
            )
        )

    def _compile_delinearize(self, name: Token, reassociation: Node, offsets: Node, sizes: Node) -> RuleExpression:
        outer, find = self._compile_at_coarse_dim(name, reassociation, offsets)
        outer, basis = self.convert_kind(outer, SCALAR, offsets), self.compile_index(sizes)
        outer.scalar_type.unify(basis.scalar_type, name)

        def evaluate_digit(bindings: Bindings, dim: int) -> ScalarBinding:
            if (enclosing_group := find(bindings, dim)) is None:
                return ScalarBinding.from_size(ZERO)
            offset, parts = (
                outer.evaluate_scalar(bindings, enclosing_group[0]),
                [basis.evaluate_scalar(bindings, member) for member in enclosing_group[1]],
            )
            shape = Index(part.value for part in parts)
            position = list(delinearize_offset(offset.value, shape))
            bindings.lemmas.append(
                (shape.is_non_negative & offset.value.between(0, make_product(shape) - 1)).implies(
                    shape.contains(position)
                )
            )
            is_numeric = make_and(part.is_numeric for part in (offset, *parts))
            return ScalarBinding(
                position[enclosing_group[1].index(dim)],
                make_int(DYNAMIC),
                FALSE,
                offset.is_defined & make_and(n > 0 for n in shape),
                is_numeric,
            )

        return RuleExpression(SCALAR, evaluate_digit, basis.type_info)

    def _compile_compose(self, name: Token, coarser: Node, finer: Node) -> RuleExpression:
        outer, inner = self.compile_reassociation(coarser, "groups"), self.compile_reassociation(finer, "groups")
        RankVariable.unify(outer.type_info[1], inner.type_info[0], name)

        def compose_groups(first: DimGroups, second: DimGroups) -> DimGroups:
            return [[dim for member in group for dim in second[member]] for group in first]

        return self._apply_function(
            GROUPS, compose_groups, outer, inner, type_info=(outer.type_info[0], inner.type_info[1])
        )

    def compile_reassociation(self, node: Any, kind: str) -> RuleExpression:
        """Return the compiled reassociation `node`. A new metavariable is declared as a relation of this `kind`."""
        token = get_name_token(node)
        if (
            token.startswith("$")
            and not self._find_macro(token)
            and self.scope.resolve_relation(token, kind).kind != kind
        ):
            raise_input_error(token, f"{token} is already a dim relation of another kind than '{kind}'")
        return self.compile(node, GROUPS)

    def _compile_const(self, name: Token, node: Any) -> RuleExpression:
        table = self.scope.symbols.get(node.children[0]) if node.data == "name" else None
        if isinstance(table, Metavariable) and table.is_listed:
            return RuleExpression(BOOL, lambda bindings, _: bindings.make_static_flag(table.label))
        return self._apply_to_scalar(BOOL, lambda x: x.is_constant, self.compile(node, SCALAR))

    def _compile_fold(self, name: Token, node: Node) -> RuleExpression:
        operand = self.compile(node, SCALAR)
        return self._apply_to_scalar(SCALAR, lambda x: x._replace(is_inline=x.is_constant), operand)

    def _compile_static_size(self, name: Token, node: Node) -> RuleExpression:
        return self._apply_to_scalar(
            SIZE, lambda x: x.constant_value if name == "int" else x.static_entry, self.compile_index(node)
        )

    def _compile_legal(self, name: Token, type: Node, encoding: Node | None = None) -> RuleExpression:
        tensor = self.compile(type, TYPE).variable
        tensor.axes.unify(RankVariable(True), type)
        other = self.compile_encoding(tensor, encoding) if encoding else None
        return RuleExpression(
            BOOL,
            lambda bindings, dim: bindings.make_legality_condition(
                tensor, other.evaluate(bindings, dim) if other else None
            ),
        )

    def _compile_opaque(self, name: Token, encoding: Node) -> RuleExpression:
        return self._apply_function(BOOL, lambda number: number < 0, self.compile(encoding, ENCODING))

    def _compile_integer_predicate(self, name: Token, node: Node) -> RuleExpression:
        number, predicate = self.compile_index(node), BUILTIN_FUNCTIONS[name].evaluate
        if self.is_runtime:
            return self._apply_to_scalar(BOOL, lambda n: predicate(n.value) & n.is_numeric, number)
        return self._apply_to_scalar(BOOL, lambda n: make_static_condition(predicate, n.constant_value), number)

    def _compile_binary_function(self, name: Token, left: Node, right: Node) -> RuleExpression:
        return self._compile_binary_operation(name, self.compile(left), self.compile(right), left)

    def _compile_type_function(self, name: Token, type: Node) -> RuleExpression:
        elements = self.compile(type, TYPE).variable.element_type
        elements.add_constraint()
        _, result_kind, evaluate = BUILTIN_FUNCTIONS[name]
        return RuleExpression(
            SIZE if result_kind == "int" else BOOL,
            lambda bindings, _: evaluate(bindings.get_element_type(elements)),
        )


def _count_true_conditions(conditions: list[Term]) -> Term:
    return static_shapes.add_sizes(make_ite(condition, ONE, ZERO) for condition in conditions)


# The method that compiles a call to a shared function, by the kinds of its parameters and result.
_METHODS_BY_SIGNATURE: dict[tuple[tuple[str, ...], str], Callable[..., RuleExpression]] = {
    (("int", "int"), "int"): RuleExpressionCompiler._compile_binary_function,
    (("int",), "bool"): RuleExpressionCompiler._compile_integer_predicate,
    (("type",), "int"): RuleExpressionCompiler._compile_type_function,
    (("type",), "bool"): RuleExpressionCompiler._compile_type_function,
}

# For each function, the argument counts that it accepts and the method that compiles a call.
_RULE_FUNCTIONS: dict[str, tuple[tuple[int, ...], Callable[..., RuleExpression]]] = {
    **{
        name: ((len(parameter_kinds),), _METHODS_BY_SIGNATURE[parameter_kinds, result_kind])
        for name, (parameter_kinds, result_kind, _) in BUILTIN_FUNCTIONS.items()
    },
    **dict.fromkeys(("all", "any", "count", "sum", "product"), ((1, 2), RuleExpressionCompiler._compile_reduction)),
    **dict.fromkeys(("int", "static"), ((1,), RuleExpressionCompiler._compile_static_size)),
    "outer": ((2,), RuleExpressionCompiler._compile_outer),
    "delinearize": ((3,), RuleExpressionCompiler._compile_delinearize),
    "compose": ((2,), RuleExpressionCompiler._compile_compose),
    "const": ((1,), RuleExpressionCompiler._compile_const),
    "fold": ((1,), RuleExpressionCompiler._compile_fold),
    "legal": ((1, 2), RuleExpressionCompiler._compile_legal),
    "opaque": ((1,), RuleExpressionCompiler._compile_opaque),
}
