"""Applies the `type_relations` of an op's definition to an op of a rule, which may therefore omit types."""

import itertools
from functools import partial
from typing import Any

from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.frontend.dim_mappings import apply_dim_mapping
from foldcheck.checks.rules.frontend.element_sources import (
    compile_body_table,
    compile_constant,
    compile_listed_elements,
    compile_lookup,
    compile_sizes,
)
from foldcheck.checks.rules.frontend.op_compiler import (
    OpCompiler,
    accepts_element,
    get_static_entries,
    get_static_shape,
)
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import ElementTypeVariable, RankVariable, ValueVariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics.dialects.linalg.region_builders import ImplicitBody
from foldcheck.semantics.op_definition import OP_DEFINITIONS
from foldcheck.semantics.smt.terms import make_int
from foldcheck.semantics.type_relations import (
    ConstantElements,
    CopiedElements,
    DerivedShape,
    DimAttribute,
    DimMapping,
    DimOperand,
    DynamicSizes,
    ElementConversion,
    ElementOrigin,
    Elementwise,
    FixedElementType,
    GeneratedElements,
    IndexPerDim,
    ListedElements,
    NoElementsRead,
    RankQuery,
    RearrangedElements,
    SameElementType,
    SameRank,
    SameRuntimeShape,
    SameType,
    ScalarOf,
    ShapeOperand,
    TypeRelation,
)
from foldcheck.syntax.assembly_format import RESULT, MixedIndexList, Operand, TypeOf
from foldcheck.syntax.fold.rule_ast import ALIAS, LOOKUP
from foldcheck.syntax.ir.attributes import INDEX, NumberAttr


def is_supported_in_rules(name: str) -> bool:
    """Return True if the op `name` states its relations, and rules can express its effects and regions."""
    if name in (ALIAS, LOOKUP):
        return True
    definition = OP_DEFINITIONS[name]
    regions = (directive for directive in definition.directives if directive.region_count)
    has_generator = definition.find_relation(GeneratedElements) is not None
    return (
        bool(definition.relations)
        and (callable(definition.effects) or not definition.effects)
        and all(isinstance(region, ImplicitBody) or has_generator for region in regions)
    )


def add_type_constraints(compiler: OpCompiler) -> None:
    """Compile the operands of the op of `compiler`, and constrain their ranks, shapes and element types."""
    if compiler.op.name == ALIAS:
        compiler.op.result = compiler.compile_value(compiler.syntax.groups["value"][0].node)
        return
    if compiler.op.name == LOOKUP:
        compile_lookup(compiler)
        return
    definition = OP_DEFINITIONS[compiler.op.name]
    for relation in definition.relations:
        _apply_relation(compiler, relation)
    for group in definition.groups:
        if group.name not in compiler.op.operands.keys() | compiler.op.index_lists.keys():
            compiler.compile_values(group.name)
    if compiler.op.result and not any(map(definition.find_relation, (Elementwise, ElementOrigin))):
        # The op may compute anything, so neither a rank bound nor an abstract element type is sound.
        for name in _enumerate_ranks(compiler):
            name.element_type.add_constraint()


def _apply_relation(compiler: OpCompiler, relation: TypeRelation) -> None:
    token, rank_facts = compiler.name_token, compiler.scope.rank_facts
    match relation:
        case Elementwise():
            _constrain_elementwise(compiler, relation)
        case SameElementType(groups=groups):
            for first, second in itertools.pairwise(
                name for group in groups for name in compiler.compile_values(group)
            ):
                first.element_type.unify(second.element_type, token)
        case SameType(groups=groups):
            for first, second in itertools.pairwise(
                name for group in groups for name in compiler.compile_values(group)
            ):
                compiler.require_same_element_type(first, second)
                compiler.require_same_shape(first, second)
        case SameRank(groups=groups):
            for first, second in itertools.pairwise(
                name for group in groups for name in compiler.compile_tensors(group)
            ):
                first.axes.unify(second.axes, token)
            if isinstance(relation, SameRuntimeShape) and compiler.scope.is_in_source_pattern:
                # One dynamic dim keeps the verifier from comparing any.
                rank_facts.retained_dims.append((compiler.compile_tensor(groups[0]).axes, compiler.op))
        case FixedElementType(group, element):
            for name in compiler.compile_values(group):
                name.element_type.unify(ElementTypeVariable(element), token)
        case ElementConversion(source, target):
            compiler.scope.conversions.append(
                (compiler.compile_tensor(source).element_type, compiler.compile_tensor(target).element_type)
            )
        case ScalarOf():
            _constrain_scalars(compiler, relation)
        case DerivedShape(compute, arguments):
            compiler.derive_shape(
                compiler.require_tensor_result(),
                lambda bindings: list(
                    compute(*(_evaluate_argument(compiler, name, bindings) for name in arguments))
                ),
                is_forced=False,
            )
        case DynamicSizes():
            compile_sizes(compiler)
        case IndexPerDim(group, tensor):
            is_mixed = isinstance(compiler.get_group(group), MixedIndexList)
            compiler.compile_indices(group, compiler.compile_tensor(tensor).axes, inline=is_mixed)
        case DimAttribute(attribute, tensor):
            _compile_dim_attribute(compiler, attribute, compiler.compile_tensor(tensor).axes)
        case DimOperand(group, tensor):
            _compile_dim_operand(compiler, group, compiler.compile_tensor(tensor).axes)
        case RankQuery(tensor):
            rank_facts.whole_rank_uses.append((compiler.compile_tensor(tensor).axes, "it depends on a rank"))
        case ShapeOperand(group):
            shape = compiler.compile_tensor(group)
            shape.axes.unify(RankVariable(True, 1), token)
            compiler.derive_shape(shape, lambda bindings: [make_int(bindings.get_rank(compiler.result.axes))])
        case DimMapping():
            apply_dim_mapping(compiler, relation)
        case CopiedElements(group, test_count):
            compiler.op.data_dependencies += [(test_count, [name]) for name in compiler.compile_tensors(group)]
        case GeneratedElements(test_count):
            compiler.op.data_dependencies = [
                *compiler.op.data_dependencies,
                (test_count, compile_body_table(compiler)),
            ]
        case RearrangedElements():
            _enumerate_ranks(compiler)
        case ListedElements():
            compile_listed_elements(compiler)
        case ConstantElements():
            compile_constant(compiler)
        case NoElementsRead():
            pass
        case _:
            raise NotImplementedError(f"rules do not support the relation {type(relation).__name__}")


def _enumerate_ranks(compiler: OpCompiler) -> list[ValueVariable]:
    """Record that the op depends on the whole shape of each operand and of its result, and return those."""
    groups = [group for group in compiler.syntax.groups if group not in compiler.op.index_lists]
    names = [name for group in (*groups, RESULT) for name in compiler.compile_values(group)]
    reason = f"{compiler.op.name} relates whole shapes"
    compiler.scope.rank_facts.whole_rank_uses += [
        (name.axes, reason) for name in names if name.axes.root.is_tensor is not False
    ]
    return names


def _constrain_elementwise(compiler: OpCompiler, relation: Elementwise) -> None:
    definition = OP_DEFINITIONS[compiler.op.name]
    values = {
        group: compiler.compile_values(group) for group in (*(group.name for group in definition.groups), RESULT)
    }
    for group, names in values.items():
        for name in names:
            name.element_type.add_constraint(partial(accepts_element, compiler.get_constraint(group)))
    if definition.result_constraint is None:  # an op of a rule has one result
        compiler.result.element_type.add_constraint(lambda _: False)
    for directive in (directive for directive in definition.directives if isinstance(directive, TypeOf)):
        compiler.require_same_element_type(*(name for group in directive.names for name in values[group]))
    operands = [
        name for group, names in values.items() if group not in (RESULT, relation.broadcast) for name in names
    ]
    operands += [name for name in values.get(relation.broadcast or "", ()) if name.is_tensor]
    for name in operands:
        compiler.require_same_shape(name, compiler.result)
    compiler.op.data_dependencies = [(0, operands)]


def _constrain_scalars(compiler: OpCompiler, relation: ScalarOf) -> None:
    element = (
        compiler.compile_tensor(relation.element).element_type
        if isinstance(relation.element, str)
        else relation.element
    )
    for name in compiler.compile_values(relation.group):
        is_deferred = (
            relation.is_deferred
            and name.element_type.root.is_frozen
            and isinstance(element, ElementTypeVariable)
            and element.root.is_frozen
        )
        compiler.require_scalar(name, name.element_type if element is None or is_deferred else element)


def _evaluate_argument(compiler: OpCompiler, name: str, bindings: Bindings) -> Any:
    """Return the argument `name` of a `DerivedShape`."""
    op = compiler.op
    if name in op.index_lists:
        return get_static_entries(bindings, op.index_lists[name])
    if name in op.attributes:
        return vars(op.attributes[name](bindings))["value"]
    shapes = [get_static_shape(bindings, operand) for operand in op.operands[name]]
    return shapes[0] if isinstance(compiler.get_group(name), Operand) else shapes


def _compile_dim_attribute(compiler: OpCompiler, attribute: str, axes: RankVariable) -> None:
    if node := compiler.syntax.attribute_metavariables.get(attribute):
        dim = compiler.expression_compiler.compile_dim(axes, node) or raise_input_error(node, "expected a dim")
    else:
        number = vars(compiler.syntax.attributes[attribute])["value"]
        dim = compiler.expression_compiler.compile_fixed_dim(axes, number, compiler.name_token)
    type = OP_DEFINITIONS[compiler.op.name].get_integer_type(attribute)
    compiler.op.attributes[attribute] = lambda bindings: NumberAttr(dim(bindings), type)


def _compile_dim_operand(compiler: OpCompiler, group: str, axes: RankVariable) -> None:
    (item,) = compiler.syntax.groups[group]
    if dim := compiler.expression_compiler.compile_dim(axes, item.node):
        compiler.op.index_lists[group] = lambda bindings: [ScalarBinding.from_size(make_int(dim(bindings)))]
    else:
        compiler.scope.rank_facts.runtime_dims.append(
            (compiler.compile_scalar_operand(group, INDEX), axes, compiler.scope.is_in_source_pattern)
        )
