"""Applies the relations that map the dims of one tensor to those of another to an op of a rule."""

from collections.abc import Callable, Sequence

from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.frontend.op_compiler import OpCompiler, get_static_entries, get_static_shape
from foldcheck.checks.rules.type_variables import DimGroups, RankVariable, ValueVariable
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics import static_shapes
from foldcheck.semantics.dialects.tensor.reshapes import infer_collapsed_shape
from foldcheck.semantics.smt.integers import divide_exactly
from foldcheck.semantics.smt.terms import TRUE, ZERO, Term, make_and
from foldcheck.semantics.type_relations import (
    SLICE_LISTS,
    DimMapping,
    Permutation,
    Projection,
    Reassociation,
    Slice,
    Tiling,
)
from foldcheck.syntax.fold.rule_ast import TensorTypeSyntax
from foldcheck.syntax.ir.attributes import I64, ArrayAttr, Attribute, NumberAttr


def apply_dim_mapping(compiler: OpCompiler, mapping: DimMapping) -> None:
    base, derived = compiler.compile_tensor(mapping.base), compiler.compile_tensor(mapping.derived)
    match mapping:
        case Permutation():
            _constrain_permutation(compiler, mapping, base, derived)
        case Projection():
            _constrain_projection(compiler, mapping, base, derived)
        case Slice():
            _constrain_slice(compiler, mapping.derived, base, derived)
        case Reassociation():
            _constrain_reassociation(compiler, derived, base)
        case Tiling():
            _constrain_tiling(compiler, base, derived)
        case _:
            raise NotImplementedError(f"rules do not support the relation {type(mapping).__name__}")


def _get_literal_dims(compiler: OpCompiler, attribute: str) -> tuple[int, ...]:
    """Return the values of the array `attribute`. `compile_attributes` rejects a metavariable for it."""
    return getattr(compiler.syntax.attributes.get(attribute), "values", ())


def _derive_result_shape(
    compiler: OpCompiler, base: ValueVariable, derived: ValueVariable, select_dims: Callable[[int], Sequence[int]]
) -> None:
    """If `derived` is the result, default it to the dims of `base` that `select_dims` returns for its rank."""

    def compute_shape(bindings: Bindings) -> list[Term]:
        shape = get_static_shape(bindings, base)
        return [shape[dim] for dim in select_dims(len(shape))]

    if derived is compiler.op.result:
        compiler.derive_shape(derived, compute_shape, base, is_forced=False)


def _constrain_permutation(
    compiler: OpCompiler, mapping: Permutation, base: ValueVariable, derived: ValueVariable
) -> None:
    """Constrain a transpose. The permutation is a literal, and so fixes the rank."""
    dims = _get_literal_dims(compiler, mapping.attribute)
    base.axes.unify(derived.axes, compiler.name_token)
    if mapping.attribute in compiler.syntax.attributes:
        base.axes.unify(RankVariable(True, len(dims)), compiler.name_token)
    if sorted(dims) == list(range(len(dims))):  # the verifier rejects any other list
        _derive_result_shape(compiler, base, derived, lambda _: dims)


def _constrain_projection(
    compiler: OpCompiler, mapping: Projection, base: ValueVariable, derived: ValueVariable
) -> None:
    """Constrain a broadcast or a reduction. The dims that `derived` lacks are literals."""
    dims = _get_literal_dims(compiler, mapping.attribute)
    compiler.scope.add_end_relation(base.axes, derived.axes, (0, len(dims)), compiler.name_token)
    compiler.scope.rank_facts.whole_rank_uses.append((base.axes, f"{compiler.op.name} relates whole shapes"))
    _derive_result_shape(
        compiler, base, derived, lambda rank: [dim for dim in range(rank) if dim not in dims][: rank - len(dims)]
    )


def _infer_retained_dims(compiler: OpCompiler, group: str) -> DimGroups | None:
    """Return the retained dims if the type of `group` has a lower rank.

    As in MLIR, sizes written as 1 are dropped.
    """
    dims = next(
        (
            text.dims
            for name, _, text in compiler.syntax.types
            if name == group and isinstance(text, TensorTypeSyntax)
        ),
        None,
    )
    sizes = compiler.syntax.groups["sizes"]
    if dims is None or len(dims) >= len(sizes) or any(item.is_list for item in (*dims, *sizes)):
        return None
    rest, retained_dims = [item.node.children == ["1"] for item in dims], list[list[int]]()
    for size in sizes:
        is_retained = rest and (size.node.children != ["1"] or rest[0])
        retained_dims.append([len(dims) - len(rest)] if is_retained else [])
        rest = rest[1:] if is_retained else rest
    return retained_dims


def _constrain_slice(compiler: OpCompiler, part_group: str, whole: ValueVariable, part: ValueVariable) -> None:
    compiler.op.slice = part
    if compiler.syntax.dropped_dims:
        dropped = compiler.expression_compiler.compile_reassociation(compiler.syntax.dropped_dims, "drop")
        whole.axes.unify(dropped.type_info[0], compiler.name_token)
        part.axes.unify(dropped.type_info[1], compiler.name_token)
        compiler.op.retained_dims = lambda bindings: dropped.evaluate(bindings, 0)
    elif retained_dims := _infer_retained_dims(compiler, part_group):
        compiler.op.retained_dims = lambda _: retained_dims
    else:
        whole.axes.unify(part.axes, compiler.name_token)
    _, sizes, _ = (compiler.compile_indices(group, whole.axes) for group in SLICE_LISTS)

    def select_sizes(bindings: Bindings, is_retained: bool) -> list[Term]:
        retained_dims = (
            compiler.op.retained_dims(bindings)
            if compiler.op.retained_dims
            else [[0]] * bindings.get_rank(whole.axes)
        )
        return [
            size
            for size, group in zip(get_static_entries(bindings, sizes), retained_dims, strict=True)
            if bool(group) == is_retained
        ]

    compiler.derive_shape(part, lambda bindings: select_sizes(bindings, True))
    compiler.op.verifier_constraints.append(
        lambda bindings: static_shapes.are_shapes_equal(
            get_static_shape(bindings, part), select_sizes(bindings, True)
        )
    )
    compiler.op.verifier_constraints.append(
        lambda bindings: make_and(static_shapes.are_sizes_equal(size, 1) for size in select_sizes(bindings, False))
    )


def _constrain_reassociation(compiler: OpCompiler, collapsed: ValueVariable, expanded: ValueVariable) -> None:
    if node := compiler.syntax.attribute_metavariables.get("reassociation"):
        expression = compiler.expression_compiler.compile_reassociation(node, "groups")
        collapsed.axes.unify(expression.type_info[0], compiler.name_token)
        expanded.axes.unify(expression.type_info[1], compiler.name_token)
        groups: Callable[[Bindings, int], DimGroups] = expression.evaluate
    else:
        rows = getattr(compiler.syntax.attributes["reassociation"], "items", ())
        literal_groups = [[getattr(dim, "value", -1) for dim in getattr(row, "items", ())] for row in rows]
        if [dim for row in literal_groups for dim in row] != list(range(sum(map(len, literal_groups)))):
            raise_input_error(
                compiler.name_token, f"expected a reassociation that lists the dims in order, got {literal_groups}"
            )
        collapsed.axes.unify(RankVariable(True, len(literal_groups)), compiler.name_token)
        expanded.axes.unify(RankVariable(True, sum(map(len, literal_groups)) or None), compiler.name_token)
        groups = lambda *_: literal_groups  # noqa: E731

    def build_reassociation(bindings: Bindings) -> Attribute:
        rows = (ArrayAttr(tuple(NumberAttr(dim, I64) for dim in group)) for group in groups(bindings, 0))
        return ArrayAttr(tuple(rows))

    compiler.op.attributes["reassociation"] = build_reassociation
    compiler.derive_shape(
        collapsed,
        lambda bindings: infer_collapsed_shape(get_static_shape(bindings, expanded), groups(bindings, 0)),
        expanded,
    )


def _constrain_tiling(compiler: OpCompiler, unpacked: ValueVariable, packed: ValueVariable) -> None:
    """Constrain a pack or unpack. The tiled dims are literals, and any number of untiled dims may follow."""
    tiled, order = (_get_literal_dims(compiler, name) for name in (Tiling.TILED_DIMS, Tiling.OUTER_PERMUTATION))
    for dim in tiled:
        compiler.expression_compiler.compile_fixed_dim(unpacked.axes, dim, compiler.name_token)
    unpacked.axes.unify(RankVariable(True, len(order) or None), compiler.name_token)
    compiler.scope.add_end_relation(packed.axes, unpacked.axes, (0, len(tiled)), compiler.name_token)
    tiles = compiler.compile_indices(Tiling.TILES, compiler.scope.create_rank_variable(len(tiled)))

    def add_tile_count_lemmas(bindings: Bindings) -> Term:
        """Add the lemma that a size of n * tile has n tiles, which the solver rarely derives. Return TRUE."""
        for dim, tile in zip(tiled, (scalar_binding.value for scalar_binding in tiles(bindings)), strict=True):
            size = (
                static_shapes.get_static_value(get_static_shape(bindings, unpacked)[dim])
                if 0 <= dim < bindings.get_rank(unpacked.axes)
                else ZERO
            )
            if size.op == "product" and tile.op == "symbol" and (factor := divide_exactly(size, tile)) is not None:
                count = bindings.get_dim_size(packed, order.index(dim) if dim in order else dim).value
                covers = (tile > 0) & size.between(count * tile - tile + 1, count * tile)
                bindings.lemmas.append(covers.implies(count.equals(factor)))
        return TRUE

    compiler.op.verifier_constraints += [add_tile_count_lemmas] * compiler.scope.is_in_source_pattern
