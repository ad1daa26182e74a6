"""The ops of `affine` that compute indices. The arithmetic inside one op is exact.

MLIR speculates these ops, so a result that does not fit an index, or that violates `disjoint`, is poison. Any other
false outer bound has two interpretations: poison, or the value that the lowering computes by ignoring the bound.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate

from foldcheck.semantics.elementwise import INDEX_VALUE, define_elementwise_op, make_index_relations
from foldcheck.semantics.hazards import make_selector
from foldcheck.semantics.op_context import OpContext, merge_static_and_dynamic
from foldcheck.semantics.op_definition import OpDefinition, make_fixed_result_types
from foldcheck.semantics.op_traits import Effect
from foldcheck.semantics.shape_constraints import delinearize_offset
from foldcheck.semantics.smt import integers
from foldcheck.semantics.smt.context import get_index_width
from foldcheck.semantics.smt.terms import FALSE, ONE, TRUE, ZERO, Term, make_and, make_int, make_or, make_product
from foldcheck.semantics.values import Index, Scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    AttributeDirective,
    Directive,
    MixedIndexList,
    Operand,
    Operands,
    OperationState,
    PrintState,
    TypeOf,
    UnitKeyword,
)
from foldcheck.syntax.ir.attributes import DYNAMIC, INDEX, AffineExpr, AffineMap, Type, join_with_commas
from foldcheck.syntax.ir.errors import InputError, verify_that
from foldcheck.syntax.ir.operation import Operation

_OPERATORS: dict[str, Callable[[Term, Term], Term]] = {
    "+": Term.__add__,
    "*": Term.__mul__,
    "floordiv": integers.make_floor_div,
    "ceildiv": integers.make_ceil_div,
    "mod": integers.make_mod,
}


def apply_map(map: AffineMap, inputs: Sequence[Term], divisors: list[Term]) -> list[Term]:
    """Return the results of `map` on `inputs`, and append each divisor to `divisors`."""

    def evaluate(expression: AffineExpr) -> Term:
        if expression.kind == "constant":
            return make_int(expression.value)
        if not expression.operands:
            return inputs[expression.value + (map.dim_count if expression.kind == "s" else 0)]
        left, right = (evaluate(operand) for operand in expression.operands)
        if expression.kind not in "+*":
            divisors.append(right)
        return _OPERATORS[expression.kind](left, right)

    return [evaluate(result) for result in map.results]


def _has_overflow(terms: Iterable[Term]) -> Term:
    """Return whether one of `terms` does not fit an index."""
    return ~make_and(integers.is_in_signed_range(term, get_index_width()) for term in terms)


def _avoid_intermediate_overflow(context: OpContext, poison: Term, intermediates: Iterable[Term]) -> None:
    """Keep counterexamples from overflowing `intermediates`, which a lowering may assume to fit an index."""
    if context.state.config.assumes_conditions and (fits := poison | ~_has_overflow(intermediates)) is not TRUE:
        context.add_unspecified_precondition(fits, "no intermediate result overflows")


class _MapOperands(Operands):
    """`(dims)[symbols]`"""

    def parse(self, state: OperationState) -> None:
        parser, map = state.parser, state.op.attributes["map"]
        dims = parser.parse_delimited_list("(", parser.parse_operand)
        symbols = parser.parse_delimited_list("[", parser.parse_operand) if parser.peek_token() == "[" else []
        if isinstance(map, AffineMap) and len(dims) != map.dim_count:
            raise InputError(f"expected {map.dim_count} dim operands for {map}, got {len(dims)}", state.op.line)
        state.groups[self.name] = dims + symbols

    def print(self, state: PrintState) -> str:
        operands, dims = state.op.operands, state.op.require_attribute("map", AffineMap).dim_count
        return f"({state.format_names(operands[:dims])})" + (
            f"[{state.format_names(operands[dims:])}]" if operands[dims:] else ""
        )


def _define_map_op(name: str, combine: Callable[[Term, Term], Term] | None) -> None:
    syntax = (AttributeDirective("map", AffineMap), _MapOperands("operands", INDEX_VALUE), ATTRIBUTES)
    definition = define_elementwise_op(
        name,
        *syntax,
        result=INDEX_VALUE,
        results=make_fixed_result_types(INDEX),
        relations=make_index_relations("operands"),
    )
    if not combine:
        definition.make_index_terms = lambda op, inputs: apply_map(
            op.require_attribute("map", AffineMap), inputs, []
        )

    @definition.verifier
    def verify(op: Operation, result: Type, operands: list[Type]) -> None:
        map = op.require_attribute("map", AffineMap)
        verify_that(
            len(operands) == map.dim_count + map.symbol_count,
            f"expected {map.dim_count + map.symbol_count} operands "
            f"for the map's dims and symbols, got {len(operands)}",
        )
        verify_that(
            len(map.results) == 1 or (combine and map.results),
            f"expected a map with {'at least' if combine else 'exactly'} one result, got {len(map.results)}",
        )

    @definition.semantics
    def interpret(context: OpContext, operands: list[Scalar]) -> Scalar:
        map, divisors = context.op.require_attribute("map", AffineMap), list[Term]()
        results = apply_map(map, [operand.value for operand in operands], divisors)
        subexpressions = [part for part in map.walk() if isinstance(part, AffineExpr)]
        divisor_expressions = [
            part.operands[1] for part in subexpressions if part.operands and part.kind not in "+*"
        ]
        are_positive = make_and(divisor > 0 for divisor in divisors)
        context.add_precondition(
            are_positive | _has_poison_operand(divisor_expressions, map, operands), "each divisor is positive"
        )
        result = reduce(combine, results) if combine else results[0]
        poison = _has_poison_operand(map.results, map, operands) | _has_overflow(results)
        intermediates = tuple(
            dict.fromkeys(part for part in subexpressions if part.operands and part not in map.results)
        )
        values = [operand.value for operand in operands]
        _avoid_intermediate_overflow(
            context, poison, apply_map(AffineMap(map.dim_count, map.symbol_count, intermediates), values, [])
        )
        return Scalar(result, poison)


def _has_poison_operand(expressions: Sequence[AffineExpr], map: AffineMap, operands: Sequence[Scalar]) -> Term:
    """Return the condition that one of `expressions` reads an operand that is poison."""
    if all(operand.poison is FALSE for operand in operands):
        return FALSE
    parts = (part for expression in expressions for part in expression.walk() if isinstance(part, AffineExpr))
    return make_or(
        operands[p.value + map.dim_count * (p.kind == "s")].poison for p in parts if p.kind in ("d", "s")
    )


_define_map_op("affine.apply", None)
_define_map_op("affine.min", integers.make_min)
_define_map_op("affine.max", integers.make_max)


class _DelinearizeResultTypes(Directive):
    def parse(self, state: OperationState) -> None:
        state.result_types = state.parser.parse_comma_separated(state.parser.parse_type)

    def print(self, state: PrintState) -> str:
        return join_with_commas(result.type for result in state.op.results)


_BASIS = MixedIndexList("static_basis", "()")
_BASIS.constraint = INDEX_VALUE
_DISJOINT = UnitKeyword("disjoint")


def _get_basis(context: OpContext, dynamic_sizes: Sequence[Scalar]) -> tuple[Index, Term]:
    """Return the op's basis, and whether one of its `dynamic_sizes` is poison."""
    basis = merge_static_and_dynamic(_BASIS.get_static_values(context.op), (size.value for size in dynamic_sizes))
    return basis, make_or(size.poison for size in dynamic_sizes)


def _apply_outer_bound(context: OpContext, poison: Term, is_in_bounds: Term, is_enforced: Term) -> Term:
    """Return `poison`, extended to a false outer bound under the interpretation `is_enforced`.

    No counterexample has a false outer bound in `before`, where the two interpretations disagree.
    """
    if context.state.config.assumes_conditions and is_in_bounds is not TRUE:
        context.add_unspecified_precondition(poison | is_in_bounds, "a false outer bound is poison")
    return poison | (is_enforced & ~is_in_bounds)


delinearize = OpDefinition(
    "affine.delinearize_index",
    Operand("linear index", INDEX_VALUE),
    "into",
    _BASIS,
    ATTRIBUTES,
    ":",
    _DelinearizeResultTypes(),
    result=None,
    effects=Effect.NONE,
)


def _make_delinearized_terms(op: Operation, operands: Sequence[Term]) -> Sequence[Term]:
    basis = merge_static_and_dynamic(_BASIS.get_static_values(op), operands[1:])
    return list(delinearize_offset(operands[0], Index([ZERO] * (len(op.results) - len(basis)) + [*basis])))


delinearize.make_index_terms = _make_delinearized_terms


@delinearize.verifier
def _verify_delinearize(op: Operation, linear: Type, basis: tuple[int, ...]) -> None:
    INDEX_VALUE.verify_values(op.results, "results")
    verify_that(
        op.results and len(op.results) - len(basis) in (0, 1),
        f"expected {len(basis)} or {len(basis) + 1} results for the basis, and at least one, got {len(op.results)}",
    )
    for size in basis:
        verify_that(size > 0 or size == DYNAMIC, f"expected positive basis elements, got {size}")


@delinearize.semantics
def _interpret_delinearize(context: OpContext, linear: Scalar, dynamic_sizes: list[Scalar]) -> list[Scalar]:
    basis, poison = _get_basis(context, dynamic_sizes)
    context.add_precondition(poison | make_and(size > 0 for size in basis), "the basis is positive")
    inner_basis, remainder, results = Index(basis[len(basis) + 1 - len(context.op.results) :]), linear.value, []
    poison |= linear.poison
    digits = context.state.shape_constraints.multi_indices.get((linear, inner_basis))
    if len(inner_basis) < len(basis):
        index, bound = (digits[0], basis[0]) if digits else (linear.value, make_product(basis))
        is_enforced = make_selector(context, "delinearize_index enforces its outer bound")
        poison = _apply_outer_bound(context, poison, index.between(0, bound - 1), is_enforced)
    _avoid_intermediate_overflow(context, poison, (make_product(basis[dim:]) for dim in range(len(basis) - 1)))
    if digits:
        return [Scalar(digit, poison) for digit in digits]
    for dim in range(len(inner_basis) + 1):
        stride = make_product(inner_basis[dim:])
        results.append(integers.make_floor_div(remainder, stride))
        remainder = integers.make_mod(remainder, stride)
    poison |= _has_overflow(size for size in inner_basis if size.value is not None)  # static sizes have 64 bits
    return [Scalar(digit, poison) for digit in results]


linearize = OpDefinition(
    "affine.linearize_index",
    _DISJOINT,
    Operands("indices", INDEX_VALUE, "[]"),
    "by",
    _BASIS,
    ATTRIBUTES,
    ":",
    TypeOf("result"),
    result=INDEX_VALUE,
    effects=Effect.NONE,
)


@linearize.verifier
def _verify_linearize(op: Operation, result: Type, indices: list[Type], basis: tuple[int, ...]) -> None:
    verify_that(
        indices and len(indices) - len(basis) in (0, 1),
        f"expected {len(basis)} or {len(basis) + 1} indices for the basis, and at least one, got {len(indices)}",
    )


@linearize.semantics
def _interpret_linearize(context: OpContext, indices: list[Scalar], dynamic_sizes: list[Scalar]) -> Scalar:
    basis, poison = _get_basis(context, dynamic_sizes)
    position, inner_basis = Index(index.value for index in indices), Index(basis[len(basis) + 1 - len(indices) :])
    offset = Index([ONE, *inner_basis]).linearize_position(position)
    poison |= make_or(index.poison for index in indices) | _has_overflow([offset])
    is_in_bounds = make_and(position[0] < size for size in basis[: len(basis) - len(inner_basis)])
    if _DISJOINT.get_keyword(context.op):
        poison |= ~(is_in_bounds & inner_basis.contains(position[1:]) & basis.is_non_negative)
        context.state.shape_constraints.multi_indices[Scalar(offset, poison), inner_basis] = position
    else:
        # MLIR's canonicalization adds such bounds, so a concrete run ignores them and refutes nothing by them.
        is_ignored = make_selector(context, "linearize_index ignores its outer bound")
        poison = _apply_outer_bound(context, poison, is_in_bounds, ~is_ignored)
    strides = [make_product(inner_basis[dim:]) for dim in range(len(position))]
    scaled = position * strides
    _avoid_intermediate_overflow(context, poison, [*strides, *scaled, *accumulate(scaled[:-1])])
    return Scalar(offset, poison)
