"""Simplifies a formula using the ranges that its premises impose on its indices.

In `i < m and j < n implies ...`, the quotient of `i * n + j` by `n` is `i`. Solvers are slow to derive that.
"""

from collections import Counter
from collections.abc import Container, Iterator

from foldcheck.semantics.smt.integers import divide_exactly, get_index_max, make_floor_div
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    ONE,
    TRUE,
    Symbol,
    Term,
    TermRewriter,
    get_conjuncts,
    get_factors,
    get_summands,
    list_subterms,
    make_and,
    make_int,
    make_linear_combination,
    make_product,
)


def simplify_with_ranges(formula: Term, extents: Container[Term]) -> Term:
    """Return an equivalent formula with fewer divisions by a variable. `extents` must fit an index."""
    premises = [
        part for part in get_conjuncts(~formula) if _is_comparison(part) and not _has_division_or_index_wrap(part)
    ]
    if not premises or not _has_division_or_index_wrap(formula):
        return formula
    ranges = _IndexRangeSimplifier(formula, premises, extents)
    return ~make_and(part if part in premises else ranges.simplify(part) for part in get_conjuncts(~formula))


def _is_comparison(term: Term) -> bool:
    return (term.args[0] if term.op == "not" else term).op == "at_least"


def _has_division_or_index_wrap(term: Term) -> bool:
    return any(
        (part.op == "div" and part.args[1].value is None) or _is_index_wrap(part) for part in list_subterms([term])
    )


def _is_index_wrap(term: Term) -> bool:
    return term.op == "wrap" and term.lower_bound <= 0 and term.upper_bound >= get_index_max()


def _find_index_limits(premise: Term) -> Iterator[tuple[Term, Term]]:
    """Yield each index that `premise` bounds strictly by one monomial, with that monomial."""
    comparison = premise.args[0] if premise.op == "not" else premise
    slack = (
        comparison.args[0] - comparison.data if comparison is premise else -comparison.args[0] + comparison.data - 1
    )
    for coefficient, index in get_summands(slack):
        limit = slack + index + 1
        is_index = coefficient == -1 and index.op == "symbol" and index.lower_bound == 0
        if (
            is_index
            and len(get_summands(limit)) == 1
            and get_summands(limit)[0][0] > 0
            and index not in list_subterms([limit])
        ):
            yield index, limit


class _IndexRangeSimplifier:
    def __init__(self, formula: Term, premises: list[Term], extents: Container[Term]) -> None:
        self._extents = extents
        limits = dict(pair for premise in premises for pair in _find_index_limits(premise))
        limits = {
            index: limit for index, limit in limits.items() if limits.keys().isdisjoint(list_subterms([limit]))
        }
        # A limit is at least 1. So is its only factor, and so are factors that cannot be negative.
        groups = (get_factors(get_summands(limit)[0][1]) for limit in limits.values())
        positive = {x for group in groups if sum(y.lower_bound < 0 for y in group) <= 1 for x in group}
        bounded = (
            x
            for x in list_subterms([formula])
            if x.op == "symbol" and not x.args and x.lower_bound == 0 < x.upper_bound <= get_index_max() // 2
        )
        limits |= {
            x: make_int(x.upper_bound + 1)
            for x in set(bounded) - limits.keys() - set(list_subterms(limits.values()))
        }
        self._shift_positive_symbols = TermRewriter(
            {x: Symbol(("less one", x.id), INT, 0, x.upper_bound)() + 1 for x in positive}
        )
        self._substitute_upper_bounds = TermRewriter({index: limit - 1 for index, limit in limits.items()})
        self._indices = set(limits)
        self.simplify = TermRewriter({}, self._simplify_node)

    def _is_non_negative(self, polynomial: Term) -> bool:
        """Return True if `polynomial` is provably non-negative. Decreasing summands are evaluated at the limits."""
        parts = [(k, x) for k, x in get_summands(polynomial) if k < 0 and self._is_nondecreasing(x)]
        decreasing = make_linear_combination(parts)
        return (
            self._shift_positive_symbols(
                polynomial - decreasing + self._substitute_upper_bounds(decreasing)
            ).lower_bound
            >= 0
        )

    def _is_nondecreasing(self, monomial: Term) -> bool:
        return monomial is not ONE and all(
            x in self._indices
            or (self._shift_positive_symbols(x).lower_bound >= 0 and self._substitute_upper_bounds(x) is x)
            for x in get_factors(monomial)
        )

    def _simplify_node(self, term: Term) -> Term:
        if term.op == "at_least":
            slack = term.args[0] - term.data
            return TRUE if self._is_non_negative(slack) else FALSE if self._is_non_negative(-slack - 1) else term
        if term.op == "equals":
            slack = term.args[0] - term.data
            return FALSE if self._is_non_negative(slack - 1) or self._is_non_negative(-slack - 1) else term
        if _is_index_wrap(term):
            (inner,) = term.args
            is_offset = all(k > 0 and (x is ONE or self._is_nondecreasing(x)) for k, x in get_summands(inner))
            return inner if is_offset and self._substitute_upper_bounds(inner) + 1 in self._extents else term
        if term.op == "div":
            dividend, divisor = term.args
            quotient, rest = _split_multiple(dividend, divisor)
            if self._is_non_negative(rest) and self._is_non_negative(divisor - 1 - rest):
                return quotient
            # With 0 <= rest < factor, (factor * n + rest) / (factor * d) is n / d.
            for _, monomial in (
                get_summands(dividend) if divisor.op == "product" and divisor.lower_bound >= 0 else ()
            ):
                factor = make_product((Counter(get_factors(monomial)) & Counter(get_factors(divisor))).elements())
                multiple, rest = _split_multiple(dividend, factor)
                if factor is not ONE and self._is_non_negative(rest) and self._is_non_negative(factor - 1 - rest):
                    return self.simplify(make_floor_div(multiple, _split_multiple(divisor, factor)[0]))
        return term


def _split_multiple(dividend: Term, divisor: Term) -> tuple[Term, Term]:
    """Return the quotient of the summands of `dividend` that `divisor` divides, and the sum of the others."""
    quotients = (divide_exactly(x * k, divisor) for k, x in get_summands(dividend))
    whole = make_linear_combination((1, quotient) for quotient in quotients if quotient is not None)
    return whole, dividend - whole * divisor
