"""One case of a rule: the conditions that its source pattern matches, and that its result pattern is valid."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from foldcheck.checks.context import Context
from foldcheck.checks.refinement.solver_portfolio import SHORT_TIMEOUT_SECONDS
from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.case_enumeration import RuleCase
from foldcheck.checks.rules.rule import MissingDimError, NoSuchInstanceError, PatternOp, Rule
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import ValueVariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.dialects.linalg.region_builders import ImplicitBody
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.integers import INDEX_MAX
from foldcheck.semantics.smt.smtlib import SmtEncoding
from foldcheck.semantics.smt.terms import FALSE, INT, Symbol, Term, list_subterms, make_and
from foldcheck.semantics.smt.z3_solver import SolverStatus, solve_assertions
from foldcheck.syntax.assembly_format import SEGMENT_SIZES, MixedIndexList
from foldcheck.syntax.fold.rule_ast import ALIAS
from foldcheck.syntax.ir.attributes import I32, I64, INDEX, Attribute, DenseArray
from foldcheck.syntax.ir.errors import InvalidIRError
from foldcheck.syntax.ir.op_names import CONSTANT_OP, YIELD_OP
from foldcheck.syntax.ir.operation import Block, Operation, Region, Value


class InstantiatedOp(NamedTuple):
    """An op with its lists and attributes evaluated. `symbolic_op` has terms for its static sizes."""

    op: PatternOp
    index_lists: dict[str, list[ScalarBinding]]
    attributes: dict[str, Attribute]
    symbolic_op: Operation
    position: list[Term]  # the index variables of a constant's elements


def assemble_op(
    name: str,
    groups: Mapping[str, Sequence[Value]],
    attributes: Mapping[str, Attribute],
    results: Sequence[Value],
    regions: Sequence[Region] = (),
) -> Operation:
    """Return the operation `name`, with the operand order, implied body and segment sizes of its definition."""
    op = Operation(name)
    op.attributes, op.results, op.regions = dict(attributes), list(results), list(regions)
    definition = OP_DEFINITIONS.get(name)
    ordered = [groups.get(group.name, ()) for group in definition.groups] if definition else list(groups.values())
    op.operands = [value for values in ordered for value in values]
    implied = (
        (directive for directive in definition.directives if isinstance(directive, ImplicitBody))
        if definition
        else ()
    )
    op.regions += [[body.build_block(op, [value.type for value in op.operands])] for body in implied]
    if definition and definition.has_segments:
        op.attributes[SEGMENT_SIZES] = DenseArray(I32, tuple(map(len, ordered)))
    return op


def get_mixed_list_attributes(op: PatternOp) -> dict[str, str]:
    """Return the attribute name of each operand group of `op` that mixes static entries and values."""
    groups = OP_DEFINITIONS[op.name].groups if op.name in OP_DEFINITIONS else ()
    return {group.name: group.attribute_name for group in groups if isinstance(group, MixedIndexList)}


class RuleInstance:
    """The conditions of one case. Raises NoSuchInstanceError if the match or guard simplifies to false."""

    def __init__(self, rule: Rule, rule_case: RuleCase, context: Context) -> None:
        self.rule, self.assume_no_poison = rule, context.settings.assume_no_poison
        self.bindings = bindings = Bindings(rule_case, context.declarations)
        self.instantiated_ops: dict[PatternOp, InstantiatedOp] = {}
        with bindings.enable_placeholders():
            source_names, result_names = (
                [name for name in rule.variables if name.is_tensor and name.is_new == new] for new in (False, True)
            )
            matches = [
                *self._instantiate_ops(rule.source_ops),
                *self._make_numeric_conditions(rule.source_ops),
                *self._make_type_conditions(source_names),
                *self._make_size_conditions(source_names),
            ]
            if (matching := make_and(matches)) is FALSE or (
                guard := make_and(condition(bindings) for condition in rule.guards)
            ) is FALSE:
                raise NoSuchInstanceError
            self.given = make_and(given(bindings) for given in rule.givens)
            same_types = (
                static_shapes.are_types_equal(bindings.get_type(old), bindings.get_type(new))
                for old, new in rule.replacements
            )
            try:
                self.is_valid = make_and(
                    [
                        *self._instantiate_ops(rule.result_ops),
                        *self._make_type_conditions(result_names),
                        *same_types,
                    ]
                )
                self.has_non_negative_sizes = make_and(self._make_size_conditions(result_names))
                self.has_numeric_operands = make_and(self._make_numeric_conditions(rule.result_ops))
                self.restated_types = [
                    (
                        op,
                        name,
                        static_shapes.are_types_equal(
                            bindings.get_type(name), bindings.get_type(name, explicit_layout(bindings))
                        ),
                    )
                    for op in self.instantiated_ops
                    for name, explicit_layout in op.restated_types
                ]
            except MissingDimError as error:
                if (
                    solve_assertions([matching, guard, self.given], SmtEncoding.ABSTRACT, SHORT_TIMEOUT_SECONDS)
                    is not SolverStatus.UNSAT
                ):
                    raise_input_error(
                        error.location,
                        "the result pattern names a dim that the source pattern and the clauses do not ensure",
                    )
                raise
            self.premise = make_and([matching, guard, bindings.make_opaque_legality_axiom()])
            self.given_values = [term for term in list_subterms([self.given]) if term in bindings.scalar_sources]

    def _make_size_conditions(self, names: Sequence[ValueVariable]) -> Iterator[Term]:
        """Yield the conditions that the static sizes of `names` are non-negative."""
        sizes = (size for name in names for size in self.bindings.get_layout(name).shape)
        return (static_shapes.require_if_static(lambda n: n >= 0, size) for size in sizes)

    def _make_type_conditions(self, names: Sequence[ValueVariable]) -> Iterator[Term]:
        """Yield the conditions that the types of `names` are legal, and equal to each of their annotations."""
        bindings = self.bindings
        for name in {(name.shape_variable.root, name.element_type.root): name for name in reversed(names)}.values():
            yield bindings.make_legality_condition(name)
            for explicit_layout in name.shape_variable.root.explicit_layouts[1:]:
                yield static_shapes.are_types_equal(
                    bindings.get_type(name), bindings.get_type(name, explicit_layout(bindings))
                )

    def _make_numeric_conditions(self, ops: Sequence[PatternOp]) -> Iterator[Term]:
        """Yield the conditions that `ops` use no dynamic size as a number."""
        for op in ops:
            scalars = [
                name
                for name in (*itertools.chain(*op.operands.values()), op.result)
                if name and name.evaluate_scalar
            ]
            yield from (self.bindings.get_scalar(name, 0).is_numeric for name in scalars)
            yield from (
                scalar_binding.is_numeric
                for scalar_bindings in self.instantiated_ops[op].index_lists.values()
                for scalar_binding in scalar_bindings
            )
            yield from self._make_numeric_conditions(op.body or ())

    def _instantiate_ops(self, ops: Sequence[PatternOp]) -> Iterator[Term]:
        """Instantiate `ops`, and yield the conditions that they are valid."""
        for op in ops:
            instantiated_op = self.instantiated_ops[op] = self._instantiate_op(op)
            yield from self._instantiate_ops(op.body or ())
            yield from (constraint(self.bindings) for constraint in op.verifier_constraints)
            if op.name in OP_DEFINITIONS and op.name != CONSTANT_OP and not (op.table and op.table.is_listed):
                with static_shapes.collect_verifier_constraints() as constraints:
                    try:
                        self._verify_op(instantiated_op)
                    except InvalidIRError:
                        constraints.append(FALSE)
                yield from constraints

    def _verify_op(self, instantiated_op: InstantiatedOp) -> None:
        definition = OP_DEFINITIONS[instantiated_op.op.name]
        definition.verify(instantiated_op.symbolic_op, None)
        if definition.verify_constants:
            # This verifier treats a constant operand as a static entry of the op's list.
            folded = {
                group: [entry._replace(is_inline=entry.is_constant) for entry in entries]
                for group, entries in instantiated_op.index_lists.items()
            }
            definition.verify_constants(
                self._build_symbolic_op(instantiated_op.op, folded, instantiated_op.attributes, 0), {}
            )

    def _instantiate_op(self, op: PatternOp) -> InstantiatedOp:
        bindings = self.bindings
        rank = bindings.get_rank(op.result.axes) if op.result and op.result.is_tensor and op.name != ALIAS else 0
        has_position = op.table and "position" in op.index_lists
        bindings.position = [
            Symbol(("position", dim), INT, 0, INDEX_MAX)() for dim in range(rank if has_position else 0)
        ]
        lists = {group: entries(bindings) for group, entries in op.index_lists.items()}
        inherent = {name: value for name, attribute in op.attributes.items() if (value := attribute(bindings))}
        attributes = {**op.literal_attributes, **inherent, **op.discardable_attributes(bindings)}
        return InstantiatedOp(
            op, lists, attributes, self._build_symbolic_op(op, lists, attributes, rank), bindings.position
        )

    def _build_symbolic_op(
        self, op: PatternOp, lists: dict[str, list[ScalarBinding]], attributes: dict[str, Attribute], rank: int
    ) -> Operation:
        """Return the operation to pass to the verifier.

        Types that must have the same shape are identical here. The op's `verifier_constraints` require that.
        """
        bindings, same_shape_names = (
            self.bindings,
            [name for pair in op.same_shape_pairs for name in pair if name.is_tensor],
        )

        def make_value(name: ValueVariable) -> Value:
            return Value(
                name.label,
                bindings.get_type(
                    name, bindings.get_layout(same_shape_names[0]) if name in same_shape_names else None
                ),
            )

        mixed = get_mixed_list_attributes(op)
        groups = {group: list(map(make_value, names)) for group, names in op.operands.items()}
        for group, scalar_bindings in lists.items():
            if group in mixed:
                entries = tuple(scalar_binding.static_entry for scalar_binding in scalar_bindings)
                attributes = {**attributes, mixed[group]: DenseArray(I64, entries)}  # type: ignore[arg-type]
            elif group != "sizes":
                groups[group] = [Value("", INDEX) for _ in scalar_bindings]
        regions = []
        if op.result and (op.body or (op.table and not op.table.is_listed and op.name in OP_DEFINITIONS)):
            block = Block([Value("", INDEX) for _ in range(rank)])
            block.operations = [
                assemble_op(
                    YIELD_OP,
                    {"value": [Value("", bindings.get_element_type(op.result.element_type))]},
                    {},
                    [],
                )
            ]
            regions.append([block])
        return assemble_op(op.name, groups, attributes, [make_value(op.result)] if op.result else [], regions)
