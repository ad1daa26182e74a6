"""Compiles the parts of a rule's op that have no MLIR syntax: tables, element lists, constants and sizes."""

from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.frontend.op_compiler import (
    OpCompiler,
    get_static_entries,
    get_static_shape,
    parse_attribute_at,
)
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import ElementTypeVariable, Metavariable, RankVariable, ValueVariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.terms import FALSE, TRUE, make_and, make_int
from foldcheck.semantics.type_relations import SIZES
from foldcheck.syntax.attribute_parser import AttributeParser
from foldcheck.syntax.fold.rule_ast import LOOKUP, TensorTypeSyntax
from foldcheck.syntax.ir.attributes import I1, INDEX, NumberAttr, Type
from foldcheck.syntax.ir.errors import InputError


def _compile_table(compiler: OpCompiler, elements: ElementTypeVariable, axes: RankVariable | None) -> Metavariable:
    """Return the op's table metavariable. If `axes` is None, the position determines its dims."""
    assert compiler.syntax.table
    token, position = compiler.syntax.table
    is_new = token not in compiler.scope.symbols
    table = compiler.op.table = compiler.scope.resolve_metavariable(
        token, "table", compiler.scope.create_rank_variable() if position is not None else axes
    )
    assert table.axes
    table.element_type.unify(elements, token)
    if position is not None:
        if is_new and compiler.op.name != LOOKUP:
            raise_input_error(token, f"{token} must first be bound to all elements of a constant")
        compiler.compile_indices("position", table.axes, inline=False, items=position)
    compiler.op.data_dependencies = [(0, [table])]
    return table


def compile_lookup(compiler: OpCompiler) -> None:
    table = _compile_table(
        compiler, compiler.require_scalar(compiler.result, compiler.result.element_type).element_type, None
    )
    compiler.op.verifier_constraints.append(
        lambda bindings: (
            make_and(i.is_constant for i in compiler.op.index_lists["position"](bindings))
            if table.is_listed
            else TRUE
        )
    )


def _constrain_element_list(compiler: OpCompiler) -> None:
    """Constrain a tensor whose elements are a metavariable. A later use may reshape them."""
    assert compiler.syntax.table
    result, is_new = compiler.require_tensor_result(), compiler.syntax.table.name not in compiler.scope.symbols
    table = _compile_table(compiler, result.element_type, result.axes)
    if is_new:
        table.first_use = result
    if not table.first_use:
        raise_input_error(
            compiler.syntax.table.name, f"{table.label} is bound to a body, not to the elements of a constant"
        )
    first = table.first_use
    compiler.op.verifier_constraints.append(
        lambda bindings: static_shapes.are_static(get_static_shape(bindings, result))
    )
    if has_trait(compiler.op.name, Trait.CONSTANT):
        compiler.op.verifier_constraints.append(lambda bindings: bindings.make_static_flag(table.label))
    if compiler.syntax.table.position is None and not is_new:
        compiler.scope.rank_facts.reshapes.append((first, result))
        compiler.op.verifier_constraints.append(
            lambda bindings: static_shapes.are_sizes_compatible(
                *(static_shapes.multiply_sizes(get_static_shape(bindings, x)) for x in (first, result))
            )
        )


def compile_constant(compiler: OpCompiler) -> None:
    if compiler.syntax.table:
        _constrain_element_list(compiler)
        return
    value = (
        _compile_literal(compiler, compiler.syntax.literal)
        if compiler.syntax.literal
        else compiler.compile_computed_scalar(compiler.syntax.groups["value"][0].node, True)
    )
    compiler.op.verifier_constraints.append(lambda bindings: bindings.get_scalar(value, 0).is_constant)
    if compiler.syntax.is_splat:
        compiler.require_scalar(value, compiler.require_tensor_result().element_type)
        compiler.op.operands["input"] = [value]
        _derive_sizes_from_type(compiler)
    else:
        compiler.op.result = value


def _compile_literal(compiler: OpCompiler, text: str) -> ValueVariable:
    number = text.removeprefix("dense").strip("<> ")

    def format_literal(type: Type) -> str:
        return number if type is I1 and number in ("true", "false") else f"{number} : {type}"

    def is_representable(type: Type) -> bool:
        try:
            return isinstance(AttributeParser().parse(format_literal(type)), NumberAttr)
        except InputError:
            return False

    def evaluate_scalar(bindings: Bindings, _: int) -> ScalarBinding:
        bits = make_int(
            vars(
                parse_attribute_at(
                    format_literal(bindings.get_element_type(name.element_type)), compiler.name_token
                )
            )["value"]
        )
        return ScalarBinding(bits, static_shapes.make_static_size(bits), FALSE)

    name = compiler.scope.create_variable("", compiler.name_token, scalar_type=ElementTypeVariable())
    name.evaluate_scalar = evaluate_scalar
    name.element_type.add_constraint(is_representable)
    return name


def _derive_sizes_from_type(compiler: OpCompiler) -> None:
    result = compiler.result
    compiler.op.verifier_constraints.append(
        lambda bindings: static_shapes.are_static(get_static_shape(bindings, result))
    )
    compiler.op.index_lists[SIZES] = lambda bindings: [
        ScalarBinding(static_shapes.get_static_value(size), size, TRUE)
        for size in get_static_shape(bindings, result)
    ]


def compile_sizes(compiler: OpCompiler) -> None:
    """Compile one size for each dim, or as in MLIR, for each dynamic dim if the type has no metavariables."""
    result, items = compiler.require_tensor_result(), compiler.syntax.groups[SIZES]
    if not items:
        _derive_sizes_from_type(compiler)
        return
    type_dims = next((text.dims for _, _, text in compiler.syntax.types if isinstance(text, TensorTypeSyntax)), [])
    kinds = [item.node.data if not item.is_list else "" for item in type_dims]
    has_literal_type = (
        set(kinds) <= {"number", "dynamic"} and kinds.count("dynamic") == len(items) and not items[0].is_list
    )
    if has_literal_type:
        rest = iter(items)
        items = [next(rest) if kind == "dynamic" else item for kind, item in zip(kinds, type_dims, strict=True)]
    sizes = given = compiler.compile_indices(SIZES, result.axes, items=items)
    if has_literal_type:
        sizes = compiler.op.index_lists[SIZES] = lambda bindings: [
            size._replace(is_inline=FALSE) if kind == "dynamic" else size
            for kind, size in zip(kinds, given(bindings), strict=True)
        ]
    compiler.derive_shape(result, lambda bindings: get_static_entries(bindings, sizes))
    compiler.op.verifier_constraints.append(
        lambda bindings: static_shapes.are_shapes_equal(
            get_static_shape(bindings, result), get_static_entries(bindings, sizes)
        )
    )


def compile_body_table(compiler: OpCompiler) -> list[ValueVariable | Metavariable]:
    """Return the table that the body reads, if it is a metavariable. `rule_compiler` compiles an explicit body."""
    if not compiler.syntax.table:
        return []
    table = _compile_table(compiler, compiler.result.element_type, compiler.result.axes)
    if table.is_listed or not table.axes:
        raise_input_error(
            compiler.syntax.table.name, f"{table.label} is bound to the elements of a constant, not to a body"
        )
    table.axes.unify(compiler.result.axes, compiler.name_token)
    return [table]


def compile_listed_elements(compiler: OpCompiler) -> None:
    items, result = compiler.syntax.groups["elements"], compiler.require_tensor_result()
    if compiler.syntax.table:
        _constrain_element_list(compiler)
        return
    if any(item.is_list for item in items):
        axes = compiler.scope.create_rank_variable()
        compiler.compile_indices("elements", axes, inline=False)
        result.element_type.unify(ElementTypeVariable(INDEX), compiler.name_token)
        compiler.scope.rank_facts.whole_rank_uses.append((axes, "it builds a tensor from a list"))
    else:
        axes = compiler.scope.create_rank_variable(len(items))
        for name in compiler.compile_operands("elements"):
            compiler.require_scalar(name, result.element_type)
    compiler.scope.rank_facts.whole_rank_uses.append((result.axes, "it lists the elements of a tensor"))
    if not compiler.syntax.types:
        result.axes.unify(RankVariable(True, 1), compiler.name_token)
        compiler.derive_shape(result, lambda bindings: [make_int(bindings.get_rank(axes))])
