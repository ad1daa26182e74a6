"""Chooses the uninitialized contents of `before` from those of `after`.

Any choice under which `before` stays defined is sound, so this only has to guess well. It pairs the elements that
corresponding values read.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial

from foldcheck.semantics.shape_constraints import delinearize_offset
from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.terms import (
    ZERO,
    Symbol,
    Term,
    find_symbols,
    is_commutative,
    list_subterms,
    make_constant_function,
    substitute_symbols,
)
from foldcheck.semantics.uninitialized import Allocation, Witness, is_uninitialized_read, list_computed_parts
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor
from foldcheck.syntax.ir.attributes import FloatType, Type

Allocations = Mapping[Symbol, Allocation]
ValuePairs = Sequence[tuple[RuntimeValue, RuntimeValue]]


def infer_witness(
    before: Allocations,
    after: Allocations,
    operand_pairs: ValuePairs,
    result_pairs: ValuePairs,
    chosen: Witness,
    find_constrained_symbols: Callable[[], Container[Symbol]],
) -> Witness:
    """Return a choice for each tensor of `before` that needs one other than the identity and is not in `chosen`.

    A tensor whose contents decide if `before` is defined only gets other uninitialized contents: a choice that
    makes it poison or undefined would prove anything.
    """
    witness: dict[Symbol, Callable[..., Term] | None] = {}
    for index, pair in enumerate((*operand_pairs, *result_pairs)):
        old_value, new_value = (x if isinstance(x, Scalar | Tensor) else x.elements for x in pair)
        position = old_value.shape.make_symbolic_index() if isinstance(old_value, Tensor) else Index()
        old_parts, new_parts = (
            [(x[position] if isinstance(x, Tensor) else x).value] for x in (old_value, new_value)
        )
        if index >= len(operand_pairs):  # a result that is only a copy needs no witness
            old_parts, new_parts = list_computed_parts(*old_parts), list_computed_parts(*new_parts)
        old_reads, new_reads = _list_reads(old_parts, before), _list_reads(new_parts, after)
        for read_index, old in enumerate(old_reads):
            if old.data not in witness:
                candidates = [new for new in new_reads if _has_same_type(before[old.data], after[new.data])]
                if len(old_reads) == len(new_reads) and new_reads[read_index] in candidates:
                    candidates = [new_reads[read_index]]
                new = min(candidates, key=lambda read: read.args != old.args, default=None)
                if new is None and old.data in find_constrained_symbols():
                    new = old
                elif new is None:
                    new = _find_counterpart(old, old_parts, new_parts, before[old.data].element_type)
                witness[old.data] = _relate_reads(old, new, position, before, after)
        for old_symbol, new_symbol in _pair_symbols(old_parts, new_parts, before, after):
            witness.setdefault(old_symbol, None if old_symbol == new_symbol else new_symbol.__call__)
    return {symbol: function for symbol, function in witness.items() if function and symbol not in chosen}


def merge_allocations(before: Allocations) -> Witness:
    """Return the choice in which all tensors of one type have the same contents, as they do after CSE."""
    first_by_type: dict[object, Symbol] = {}
    witness = {
        symbol: first_by_type.setdefault((type, tuple(size.value for size in shape), argument_count), symbol)
        for symbol, (type, shape, argument_count) in before.items()
    }
    return {symbol: first.__call__ for symbol, first in witness.items() if symbol != first}


def _has_same_type(old: Allocation, new: Allocation) -> bool:
    return old.element_type is new.element_type


def _list_reads(terms: Sequence[Term], allocations: Allocations) -> list[Term]:
    """Return the uninitialized elements in `terms`, in the order in which their tensors were allocated."""
    order = {symbol: index for index, symbol in enumerate(allocations)}
    reads = (term for term in list_subterms(terms) if is_uninitialized_read(term) and term.data in order)
    return sorted(reads, key=lambda read: order[read.data])


def _pair_symbols(
    old_terms: Sequence[Term], new_terms: Sequence[Term], before: Allocations, after: Allocations
) -> Iterator[tuple[Symbol, Symbol]]:
    """Pair the tensors in order. This covers those that a loop reads, at no visible position."""
    old_symbols, new_symbols = find_symbols(old_terms), find_symbols(new_terms)
    remaining = [symbol for symbol in after if symbol in new_symbols]
    for old in (symbol for symbol in before if symbol in old_symbols):
        candidates = [
            new
            for new in remaining
            if _has_same_type(before[old], after[new]) and before[old].argument_count == after[new].argument_count
        ]
        if candidates:
            yield old, candidates[0]
            if len(candidates) > 1:
                remaining.remove(candidates[0])


def _find_counterpart(read: Term, old_terms: Sequence[Term], new_terms: Sequence[Term], type: Type) -> Term:
    """Return the bits that `after` has where `before` has `read`, or else those of the identity of addition."""
    pending, visited = list(zip(old_terms, new_terms, strict=False)), set()
    while pending:
        old, new = pair = pending.pop()
        if pair in visited or old is new or old.sort is not new.sort:
            continue
        visited.add(pair)
        if old.op == "float" and old.args[0] is read and old.sort is type:
            return floats.make_to_bits(new)
        if old is read and read.lower_bound <= new.lower_bound and new.upper_bound <= read.upper_bound:
            return new
        if old.op == new.op and len(old.args) == len(new.args):
            shared = set(old.args) & set(new.args) if is_commutative(old) else set()
            pending += zip(*([x for x in term.args if x not in shared] for term in pair), strict=False)
    return floats.make_to_bits(floats.make_float(-0.0, type)) if isinstance(type, FloatType) else ZERO


def _relate_reads(
    old: Term, new: Term, position: Index, before: Allocations, after: Allocations
) -> Callable[..., Term] | None:
    """Return contents for the tensor of `old` under which it equals `new`, or None for the identity."""
    is_read = is_uninitialized_read(new)
    if is_read and old.args == new.args:
        return None if old is new else new.data.__call__
    variables = {index for index in position if index.op == "symbol"}
    offsets: dict[Term, tuple[int, Term]] = {}  # for a variable: the dim that it indexes, and what is added to it
    for dim, index in enumerate(old.args):
        for variable in variables.intersection(list_subterms([index])):
            if variables.isdisjoint(list_subterms([index - variable])):
                offsets.setdefault(variable, (dim, index - variable))
    if variables.intersection(list_subterms([new])) <= offsets.keys():
        return partial(_read_at_solved_position, new, offsets)
    if not is_read:
        return None
    old_shape, new_shape = Index(before[old.data].shape), Index(after[new.data].shape)
    if (len(old_shape), len(new_shape)) != (len(old.args), len(new.args)):
        return None
    return lambda *indices: new.data(*delinearize_offset(old_shape.linearize_position(indices), new_shape))


def _read_at_solved_position(read: Term, offsets: Mapping[Term, tuple[int, Term]], *indices: Term) -> Term:
    return substitute_symbols(
        [read], {v.data: make_constant_function(indices[dim] - offset) for v, (dim, offset) in offsets.items()}
    )[0]
