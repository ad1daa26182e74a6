"""Compiles the text of one rule: both patterns, then its clauses."""

import copy
from collections.abc import Mapping
from typing import Any

from foldcheck.checks.results import Verdict
from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.case_enumeration import CaseEnumerator
from foldcheck.checks.rules.frontend.builtin_functions import RuleExpressionCompiler
from foldcheck.checks.rules.frontend.expression_compiler import BOOL
from foldcheck.checks.rules.frontend.op_compiler import OpCompiler, ShapeDerivation
from foldcheck.checks.rules.frontend.symbol_table import Macro, RuleSymbolTable
from foldcheck.checks.rules.frontend.type_constraints import add_type_constraints, is_supported_in_rules
from foldcheck.checks.rules.rule import Condition, PatternOp, RankFacts, Rule
from foldcheck.checks.rules.type_variables import ElementTypeVariable, RankVariable, ValueVariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.terms import Term, list_subterms
from foldcheck.syntax.assembly_format import RESULT
from foldcheck.syntax.fold.parser import parse_part, parse_string_token
from foldcheck.syntax.fold.rule_ast import ALIAS, LOOKUP, AttributeSyntax, OpSyntax, TensorTypeSyntax
from foldcheck.syntax.fold.rule_parser import PatternParser
from foldcheck.syntax.ir.attributes import INDEX, join_with_commas
from foldcheck.syntax.ir.op_names import CONSTANT_OP, YIELD_OP

_EXPECTABLE_VERDICTS = (Verdict.PROVED, Verdict.REFUTED, Verdict.BOUNDED, Verdict.VACUOUS)


def compile_rule(text: str, aliases: Mapping[str, str], macros: dict[str, Macro]) -> Rule:
    """Return the rule that `text` defines, or raise InputError.

    `aliases` has the text of each `#name`, and `macros` the file's `def`s.
    """
    return _RuleCompiler(macros).compile(text, aliases)


class _RuleCompiler:
    """Compiles a single rule, and accumulates its symbols and clauses."""

    def __init__(self, macros: dict[str, Macro]) -> None:
        self.scope = RuleSymbolTable(dict(macros))
        self.expected: Verdict | None = None
        self.versions: list[tuple[str, int]] = []
        self.flags: list[str] = []
        self.guards: list[Condition] = []
        self.givens: list[Condition] = []
        self.triggers: list[Condition] = []
        self._derivations: list[ShapeDerivation] = []

    def compile(self, text: str, aliases: Mapping[str, str]) -> Rule:
        _, rule_name, role, pattern, source_node, result_node, *clauses = parse_part(text, "rule").children
        pattern_name = pattern and parse_string_token(pattern)
        for name, node in (clause.children for clause in clauses if clause.data == "rule_let"):
            if name in self.scope.macros:
                raise_input_error(name, f"{name} is already defined")
            self.scope.macros[str(name)] = Macro(node)
        parser = PatternParser(text, OP_DEFINITIONS, aliases)
        source_ops, source_values = self._compile_source_pattern(
            source_node, parser.parse_pattern(source_node.meta.start_pos)
        )
        result_syntax = parser.parse_pattern(result_node.meta.start_pos)
        result_ops, replacements = self._compile_result_pattern(result_node, result_syntax, source_values)
        self.scope.symbols.update(source_values)
        for clause in clauses:
            self._compile_clause(clause.data, *clause.children)
        self.scope.finalize_variables()
        guard_spans = (clause.children[0].meta for clause in clauses if clause.data == "where")
        return Rule(
            name=str(rule_name),
            source_ops=source_ops,
            result_ops=result_ops,
            replacements=replacements,
            variables=self.scope.variables,
            metavariables=self.scope.metavariables,
            enumerator=self._build_enumerator(),
            rank_facts=self.scope.rank_facts,
            guards=self.guards,
            givens=self.givens,
            guard_text=" and ".join(" ".join(text[span.start_pos : span.end_pos].split()) for span in guard_spans),
            new_encoding=_find_literal_encoding(result_syntax),
            expected_verdict=self.expected,
            pattern=pattern_name,
            is_faithful=role == "for",
            versions=self.versions,
            flags=self.flags,
            triggers=self.triggers,
        )

    def _build_enumerator(self) -> CaseEnumerator:
        """Return the enumerator of the rule's cases. Only ranks of the source pattern may be free."""
        enumerator = CaseEnumerator(
            self.scope.axes, self.scope.relations, self.scope.metavariables, self.scope.element_type_variables
        )
        bounded_by = {relation.coarse.root for relation in self.scope.relations}
        for name in self.scope.variables:
            axes = name.axes.root
            if axes in enumerator.free_rank_variables and not axes.is_frozen and axes not in bounded_by:
                raise_input_error(
                    name.location,
                    f"the rank of {name.label} does not follow from the source pattern; write its type",
                )
        return enumerator

    def _compile_source_pattern(
        self, node: Any, statements: list[OpSyntax]
    ) -> tuple[list[PatternOp], dict[str, ValueVariable]]:
        """Return the ops of the source pattern, and the values that it defines by name."""
        if not statements or not statements[-1].result:
            raise_input_error(node, "the source pattern must end in an op with a result")
        ops, defined = self._compile_block(statements)
        self._apply_derivations()
        self.scope.freeze_source_pattern()
        return ops, defined

    def _compile_result_pattern(
        self, node: Any, statements: list[OpSyntax], old: dict[str, ValueVariable]
    ) -> tuple[list[PatternOp], list[tuple[ValueVariable, ValueVariable]]]:
        """Return the ops of the result pattern, and each replaced value with its replacement."""
        admitted = {
            elements.root: list(elements.root.constraints) for elements in self.scope.element_type_variables
        }
        ops, new = self._compile_block(statements, old)
        if (root := list(old)[-1]) not in new:
            raise_input_error(node, f"the result pattern must define {root}, the last value of the source pattern")
        replaced = [(old[name], new[name]) for name in old if name in new]
        for before, after in replaced:
            after.axes.unify(before.axes, after.location)
            after.element_type.unify(before.element_type, after.location)
            if not after.shape_variable.is_determined:
                after.shape_variable.unify(before.shape_variable)
        self._apply_derivations()
        for elements, constraints in admitted.items():
            elements.restore_constraints(constraints)
        for name in (name for name in self.scope.variables if name.is_new):
            name.axes.root.is_tensor = name.is_tensor
            if name.is_tensor and not name.shape_variable.is_determined:
                raise_input_error(name.location, f"{name.label} needs a type")
            if not name.element_type.root.type and not name.element_type.root.is_frozen:
                if not name.evaluate_scalar:
                    raise_input_error(name.location, f"{name.label} needs an element type")
                name.element_type.unify(ElementTypeVariable(INDEX), name.location)
        return ops, replaced

    def _apply_derivations(self) -> None:
        """Assign the derived shapes to the types that have none."""
        for derivation in self._derivations:
            shape_variable = derivation.variable.shape_variable.root
            is_required = not shape_variable.is_determined and (
                derivation.is_forced or not self.scope.is_in_source_pattern
            )
            if is_required and not any(
                dependency.root is shape_variable or dependency.has_dependency(shape_variable)
                for dependency in derivation.dependencies
            ):
                shape_variable.derived_shape = derivation.shape
                shape_variable.dependencies += derivation.dependencies
        self._derivations = []
        for name in self.scope.variables:
            if name.shape_variable.has_dependency(name.shape_variable):
                raise_input_error(name.location, f"the type of {name.label} is written in terms of itself")

    def _compile_block(
        self, statements: list[OpSyntax], old: Mapping[str, ValueVariable] = {}
    ) -> tuple[list[PatternOp], dict[str, ValueVariable]]:
        ops, defined = [], dict[str, ValueVariable]()
        for syntax in statements:
            ops.append(self._compile_op(syntax))
            if token := syntax.result:
                if token in defined or (token in self.scope.symbols and token not in old):
                    raise_input_error(token, f"{token} is already in use")
                assert ops[-1].result
                self.scope.symbols[str(token)] = defined[str(token)] = ops[-1].result
        return ops, defined

    def _compile_op(self, syntax: OpSyntax) -> PatternOp:
        is_supported = is_supported_in_rules(syntax.name)
        if not is_supported or (syntax.name == YIELD_OP and (syntax.result or not self.scope.is_in_body)):
            raise_input_error(
                syntax.name_token, f"{syntax.name} cannot be used {'here' if is_supported else 'in rules'}"
            )
        result = self.scope.create_variable(str(syntax.result), syntax.result) if syntax.result else None
        compiler = OpCompiler(self.scope, syntax, result)
        add_type_constraints(compiler)
        if result and compiler.op.result is not result:
            self.scope.variables.remove(result)
            result.axes.is_tensor, result.element_type.type = False, INDEX
        for group, index, type in syntax.types:
            names = [compiler.result] if group == RESULT else compiler.op.operands.get(group, [])
            for name in names if index is None else names[index : index + 1]:
                compiler.apply_type_annotation(name, type)
        for first, second in compiler.op.same_shape_pairs:
            if self.scope.is_in_source_pattern or not (
                first.shape_variable.is_determined and second.shape_variable.is_determined
            ):
                first.shape_variable.unify(second.shape_variable)
            else:
                compiler.op.verifier_constraints.append(_make_layout_equality(first, second))
        compiler.compile_attributes()
        self._derivations += compiler.derivations
        if syntax.body is not None:
            self._compile_body(compiler, syntax.body)
        return compiler.op

    def _compile_body(self, compiler: OpCompiler, statements: list[OpSyntax]) -> None:
        scope, arguments = self.scope, compiler.syntax.arguments
        spread = [n for n, (_, is_list) in enumerate(arguments) if is_list]
        if spread and len(arguments) > 1:
            raise_input_error(arguments[0][0], "a body takes one list of indices, or one index for each dim")
        if arguments and not spread:
            compiler.result.axes.unify(RankVariable(True, len(arguments)), arguments[0][0])
        for token, is_list in arguments:
            if token in scope.symbols:
                raise_input_error(token, f"{token} is already in use")
            name = scope.create_variable(
                f"{token}@{token.start_pos}", token, per_dim_of=compiler.result.axes if is_list else None
            )
            scope.symbols[str(token)] = compiler.require_scalar(name, INDEX)
            compiler.op.arguments.append(name)
        was_in_body, scope.is_in_body = scope.is_in_body, True
        compiler.op.body, defined = self._compile_block(statements)
        scope.is_in_body = was_in_body
        for local in (*defined, *(token for token, _ in arguments)):
            del scope.symbols[local]
        if not statements or statements[-1].name != YIELD_OP:
            raise_input_error(compiler.name_token, f"the body must end in {YIELD_OP}")
        compiler.op.body[-1].operands["value"][0].element_type.unify(
            compiler.result.element_type, statements[-1].name_token
        )
        if any(op.name not in (ALIAS, LOOKUP, CONSTANT_OP, YIELD_OP) for op in compiler.op.body):
            scope.rank_facts.whole_rank_uses.append((None, "a body has ops of its own"))
        test_count, reads = compiler.op.data_dependencies.pop()
        compiler.op.data_dependencies.append(
            (test_count, [*reads, *(op.table for op in compiler.op.body if op.table)])
        )

    def _compile_clause(self, kind: str, *parts: Any) -> None:
        if kind == "where":
            guard = RuleExpressionCompiler(self.scope, polarity=1).compile(parts[0], BOOL)
            self.guards.append(lambda bindings: guard.evaluate(bindings, 0))
        elif kind == "given":
            self.givens.append(_compile_given(self.scope, parts[0]))
        elif kind == "fires":
            # No proof uses it, so it does not affect the rank bound.
            unproved = copy.copy(self.scope)
            unproved.rank_facts, unproved.encoding_copies = RankFacts(), []
            trigger = RuleExpressionCompiler(unproved).compile(parts[0], BOOL)
            self.triggers.append(lambda bindings: trigger.evaluate(bindings, 0))
        elif kind == "expect":
            if parts[0] not in _EXPECTABLE_VERDICTS:
                raise_input_error(
                    parts[0], f"`expect` takes one of {join_with_commas(_EXPECTABLE_VERDICTS)}, got '{parts[0]}'"
                )
            self.expected = Verdict(parts[0])
        elif kind == "llvm":
            self.versions.append((str(parts[0]), int(parts[1].partition(".")[0])))
        elif kind == "via":
            self.flags += map(parse_string_token, parts)


def _find_literal_encoding(ops: list[OpSyntax]) -> str | None:
    """Return the text of the first literal encoding in the types of `ops`, if there is one."""
    encodings = (type.encoding for op in ops for _, _, type in op.types if isinstance(type, TensorTypeSyntax))
    literals = (encoding.token for encoding in encodings if isinstance(encoding, AttributeSyntax))
    return next((" ".join(text.split()).replace("{ ", "{") for text in literals), None)


def _compile_given(scope: RuleSymbolTable, node: Any) -> Condition:
    condition = RuleExpressionCompiler(scope, is_runtime=True, polarity=1).compile(node, BOOL)

    def evaluate_given(bindings: Bindings) -> Term:
        term: Term = condition.evaluate(bindings, 0)
        for name, _ in filter(None, map(bindings.scalar_sources.get, list_subterms([term]))):
            if name.is_new:
                raise_input_error(
                    node,
                    "`given` is about the source pattern, and "
                    f"{name.location.text} is computed in the result pattern",
                )
        return term

    return evaluate_given


def _make_layout_equality(first: ValueVariable, second: ValueVariable) -> Condition:
    return lambda bindings: static_shapes.are_types_equal(
        bindings.get_type(first), bindings.get_type(first, bindings.get_layout(second) if first.is_tensor else None)
    )
