"""Terms, booleans and integer polynomials.

Every integer term is an exact integer within known bounds. Sums of products are kept expanded and
sorted, so equal polynomials are the same object and most folds never reach the solver.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import Enum, auto
from operator import attrgetter
from typing import Any, NamedTuple, NoReturn

from foldcheck.semantics.smt.context import CONTEXT, get_remaining_seconds
from foldcheck.syntax.ir.attributes import FloatType

BOOL, INT = "Bool", "Int"
Sort = str | FloatType

# Above these limits a term stays nested, which loses the normal form but keeps growth linear.
MAX_FLATTENED_ARGUMENT_COUNT = 32
MAX_EXPANDED_SUMMAND_COUNT = 256
MAX_MONOMIAL_DEGREE = 16


by_id = attrgetter("id")


class AbstractionKind(Enum):
    """A goal is `unsupported` if it depends on an uninterpreted op, and `unknown` for any other kind."""

    UNINTERPRETED_OP = auto()
    UNMODELED_VALUE = auto()


class Abstraction(NamedTuple):
    """The source that a non-input symbol abstracts: the name of an op, or a description."""

    description: str
    kind: AbstractionKind = AbstractionKind.UNMODELED_VALUE

    @staticmethod
    def from_op_name(name: str) -> Abstraction:
        return Abstraction(name, AbstractionKind.UNINTERPRETED_OP)

    @property
    def is_op(self) -> bool:
        return self.kind is AbstractionKind.UNINTERPRETED_OP

    def __str__(self) -> str:
        return self.description


class Symbol(NamedTuple):
    """A variable or an uninterpreted function. `abstracted_source` is None for an input."""

    key: Hashable
    sort: Sort = INT
    lower_bound: int = 0
    upper_bound: int = 0
    abstracted_source: Abstraction | None = None

    def __call__(self, *arguments: Term) -> Term:
        if self.sort is INT and self.lower_bound == self.upper_bound:
            return make_int(self.lower_bound)
        return intern_term("symbol", self, arguments, self.sort, self.lower_bound, self.upper_bound)


class Term:
    """Build terms with the functions of this package, and compare them with `is`."""

    __slots__ = ("args", "data", "id", "lower_bound", "op", "sort", "upper_bound")
    op: str
    data: Any
    args: tuple[Term, ...]
    sort: Sort
    lower_bound: int
    upper_bound: int
    id: int  # greater than the id of each argument

    @property
    def value(self) -> int | None:
        """The value of an integer constant, or None for any other term."""
        return self.lower_bound if self.op == "constant" else None

    def __bool__(self) -> NoReturn:
        raise TypeError("a Term cannot be converted to bool; compare it with TRUE or FALSE")

    def __repr__(self) -> str:
        if self.op in ("constant", "true"):
            return str(self.data)
        label = self.data.key if self.op == "symbol" else f"{self.op}{'' if self.data is None else [self.data]}"
        return f"{label}({', '.join(map(repr, self.args))})" if self.args else str(label)

    def __add__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return make_linear_combination(((1, self), (other, ONE))) if other else self
        return (
            self if other is ZERO else other if self is ZERO else make_linear_combination(((1, self), (1, other)))
        )

    def __sub__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return self + -other
        return self if other is ZERO else make_linear_combination(((1, self), (-1, other)))

    def __neg__(self) -> Term:
        return make_linear_combination(((-1, self),))

    def __mul__(self, other: Term | int) -> Term:
        return make_linear_combination(((other, self),)) if isinstance(other, int) else _multiply(self, other)

    def __ge__(self, other: Term | int) -> Term:
        low, high = (other, other) if isinstance(other, int) else (other.lower_bound, other.upper_bound)
        if self.lower_bound >= high or self.upper_bound < low:
            return TRUE if self.lower_bound >= high else FALSE
        return _make_is_non_negative(self - other)

    def __lt__(self, other: Term | int) -> Term:
        return ~(self >= other)

    def __gt__(self, other: Term | int) -> Term:
        return self >= other + 1 if isinstance(other, int) else ~(other >= self)

    def __le__(self, other: Term | int) -> Term:
        return ~(self > other)

    def equals(self, other: Term | int) -> Term:
        return TRUE if self is other else _make_is_zero(self - other)

    def between(self, low: Term | int, high: Term | int) -> Term:
        """Return the condition `low <= self <= high`."""
        return (self >= low) & (self <= high)

    def __invert__(self) -> Term:
        return self.args[0] if self.op == "not" else intern_term("not", None, (self,), BOOL)

    def __and__(self, other: Term) -> Term:
        return other if self is TRUE else self if other is TRUE else make_and((self, other))

    def __or__(self, other: Term) -> Term:
        return other if self is FALSE else self if other is FALSE else ~make_and((~self, ~other))

    def implies(self, other: Term) -> Term:
        return ~self | other


_interned_terms: dict[Hashable, Term] = CONTEXT.interned_terms


def intern_term(op: str, data: Hashable, args: tuple[Term, ...], sort: Sort, low: int = 0, high: int = 0) -> Term:
    """Return the unique term with these fields, without simplification."""
    term = _interned_terms.get((op, data, args))
    if term is None:
        term = Term()
        term.op, term.data, term.args, term.sort, term.lower_bound, term.upper_bound = (
            op,
            data,
            args,
            sort,
            low,
            high,
        )
        term.id = len(_interned_terms)
        _interned_terms[op, data, args] = term
        if term.id % 512 == 0:
            get_remaining_seconds()
    return term


def make_int(value: int) -> Term:
    return intern_term("constant", value, (), INT, value, value)


def make_bounded_int(op: str, data: Hashable, args: tuple[Term, ...], low: int, high: int) -> Term:
    """Return an integer term in [`low`, `high`], which is a constant if the bounds are equal."""
    return make_int(low) if low == high else intern_term(op, data, args, INT, low, high)


TRUE = intern_term("true", True, (), BOOL)
FALSE = ~TRUE
ZERO, ONE = make_int(0), make_int(1)


def make_bool(value: bool) -> Term:
    return TRUE if value else FALSE


def make_and(conditions: Iterable[Term]) -> Term:
    """Return the conjunction of `conditions`, flattened and sorted."""
    parts: set[Term] = set()
    for condition in conditions:
        if condition is FALSE:
            return FALSE
        if condition.op == "and" and len(condition.args) <= MAX_FLATTENED_ARGUMENT_COUNT:
            parts.update(condition.args)
        elif condition is not TRUE:
            parts.add(condition)
    if len(parts) < 2:
        return parts.pop() if parts else TRUE
    for part in parts:
        if part.op == "not" and parts.issuperset(get_conjuncts(part.args[0])):
            return FALSE
    return intern_term("and", None, tuple(sorted(parts, key=by_id)), BOOL)


def make_or(conditions: Iterable[Term]) -> Term:
    return ~make_and(~condition for condition in conditions)


def get_conjuncts(condition: Term) -> tuple[Term, ...]:
    return condition.args if condition.op == "and" else (condition,)


def make_ite(condition: Term, then: Term, otherwise: Term) -> Term:
    """Return the term that is `then` if `condition` holds, and `otherwise` if not."""
    if condition.op == "not":
        condition, then, otherwise = condition.args[0], otherwise, then
    if then.op == "choose" and then.args[0] is condition:
        then = then.args[1]
    if otherwise.op == "choose" and otherwise.args[0] is condition:
        otherwise = otherwise.args[2]
    if condition is TRUE or then is otherwise:
        return then
    if then.sort is BOOL:
        return (condition & then) | (~condition & otherwise)
    bounds = min(then.lower_bound, otherwise.lower_bound), max(then.upper_bound, otherwise.upper_bound)
    return intern_term("choose", None, (condition, then, otherwise), then.sort, *bounds)


def get_summands(term: Term) -> Sequence[tuple[int, Term]]:
    """Return the (coefficient, monomial) pairs of `term`. The constant comes last, as a multiple of ONE."""
    if term.op == "sum":
        return list(zip(term.data, term.args, strict=True))
    if term.op == "constant":
        return ((term.lower_bound, ONE),) if term.lower_bound else ()
    return ((1, term),)


def get_factors(monomial: Term) -> tuple[Term, ...]:
    return monomial.args if monomial.op == "product" else () if monomial is ONE else (monomial,)


def make_linear_combination(parts: Iterable[tuple[int, Term]]) -> Term:
    """Return the sum of `coefficient * term` over the pairs in `parts`."""
    offset = 0
    totals: dict[Term, int] = {}
    for scale, term in parts:
        if term.op == "constant":
            offset += scale * term.lower_bound
        elif term.op == "sum":
            for coefficient, monomial in zip(term.data, term.args, strict=True):
                totals[monomial] = totals.get(monomial, 0) + scale * coefficient
        else:
            totals[term] = totals.get(term, 0) + scale
    offset += totals.pop(ONE, 0)
    monomials = [monomial for monomial, coefficient in totals.items() if coefficient]
    if not monomials:
        return make_int(offset)
    monomials.sort(key=by_id)
    coefficients = [totals[monomial] for monomial in monomials]
    if offset:
        monomials.append(ONE)
        coefficients.append(offset)
    if coefficients == [1]:
        return monomials[0]
    low = high = 0
    for coefficient, monomial in zip(coefficients, monomials, strict=True):
        low += coefficient * (monomial.lower_bound if coefficient > 0 else monomial.upper_bound)
        high += coefficient * (monomial.upper_bound if coefficient > 0 else monomial.lower_bound)
    return intern_term("sum", tuple(coefficients), tuple(monomials), INT, low, high)


def make_sum(terms: Iterable[Term]) -> Term:
    return make_linear_combination((1, term) for term in terms)


def make_product(terms: Iterable[Term]) -> Term:
    result = ONE
    for term in terms:
        result = _multiply(result, term)
    return result


def _multiply(left: Term, right: Term) -> Term:
    if left.op == "constant":
        return right if left is ONE else right * left.lower_bound
    if right.op == "constant":
        return left * right.lower_bound
    left_summands, right_summands = get_summands(left), get_summands(right)
    if len(left_summands) * len(right_summands) > MAX_EXPANDED_SUMMAND_COUNT:
        return _make_monomial((left, right))
    return make_linear_combination(
        (a * b, _make_monomial(get_factors(x) + get_factors(y)))
        for a, x in left_summands
        for b, y in right_summands
    )


def _make_monomial(atoms: Sequence[Term]) -> Term:
    if len(atoms) < 2:
        return atoms[0] if atoms else ONE
    atoms = sorted(atoms, key=by_id)
    if len(atoms) > MAX_MONOMIAL_DEGREE:
        atoms = [_make_monomial(atoms[:MAX_MONOMIAL_DEGREE]), _make_monomial(atoms[MAX_MONOMIAL_DEGREE:])]
    low = high = 1
    for atom in atoms:
        corners = (low * atom.lower_bound, low * atom.upper_bound, high * atom.lower_bound, high * atom.upper_bound)
        low, high = min(corners), max(corners)
    return make_bounded_int("product", None, tuple(atoms), low, high)


def _normalize_polynomial(term: Term) -> tuple[int, Term, int]:
    """Return `scale`, a canonical `core` and `offset` such that `term == scale * core + offset`."""
    if term.op != "sum":
        return 1, term, 0
    parts = [part for part in get_summands(term) if part[1] is not ONE]
    scale = math.gcd(*(coefficient for coefficient, _ in parts)) * (1 if parts[0][0] > 0 else -1)
    core = make_linear_combination((coefficient // scale, monomial) for coefficient, monomial in parts)
    return scale, core, term.data[-1] if term.args[-1] is ONE else 0


def _make_comparison(op: str, core: Term, bound: int, compare: Callable[[Term, int], Term]) -> Term:
    if core.op == "choose" and core.args[1].op == core.args[2].op == "constant":
        return make_ite(core.args[0], compare(core.args[1], bound), compare(core.args[2], bound))
    return intern_term(op, bound, (core,), BOOL)


def _make_is_non_negative(term: Term) -> Term:
    if term.lower_bound >= 0 or term.upper_bound < 0:
        return make_bool(term.lower_bound >= 0)
    scale, core, offset = _normalize_polynomial(term)
    if scale > 0:
        return _make_comparison("at_least", core, -(offset // scale), Term.__ge__)
    return ~_make_comparison("at_least", core, offset // -scale + 1, Term.__ge__)


def _make_is_zero(term: Term) -> Term:
    if term.op == "constant" or not term.lower_bound <= 0 <= term.upper_bound:
        return make_bool(term is ZERO)
    scale, core, offset = _normalize_polynomial(term)
    return FALSE if offset % scale else _make_comparison("equals", core, -offset // scale, Term.equals)


# For each term kind, the function that rebuilds a term from its data and new arguments. Other modules add theirs.
TERM_BUILDERS: dict[str, Callable[..., Term]] = {
    "symbol": lambda symbol, *args: symbol(*args),
    "not": lambda _, condition: ~condition,
    "and": lambda _, *conditions: make_and(conditions),
    "choose": lambda _, *args: make_ite(*args),
    "sum": lambda coefficients, *args: make_linear_combination(zip(coefficients, args, strict=True)),
    "product": lambda _, *args: make_product(args),
    "at_least": lambda bound, term: term >= bound,
    "equals": lambda bound, term: term.equals(bound),
}


def is_commutative(term: Term) -> bool:
    """Return True if the two arguments of `term` may be swapped. It must not be a sum, product or conjunction."""
    if term.op == "symbol":  # a sum or product under a fastmath flag
        return (
            len(term.args) == 2
            and isinstance(term.data.key, tuple)
            and term.data.key[0] in ("arith.addf", "arith.mulf")
            and not (term.data.abstracted_source and term.data.abstracted_source.is_op)
        )
    return term.op == "bitwise" or (
        term.op in ("arithmetic", "float_test") and term.data in ("add", "mul", "equal", "same")
    )


def list_subterms(roots: Iterable[Term]) -> list[Term]:
    """Return all subterms of `roots`, each after its arguments."""
    visited = set(roots)
    pending = list(visited)
    while pending:
        for argument in pending.pop().args:
            if argument not in visited:
                visited.add(argument)
                pending.append(argument)
    return sorted(visited, key=by_id)


def find_symbols(roots: Iterable[object]) -> set[Symbol]:
    """Return all symbols in terms and tuples, even those in the key of another symbol, such as a loop's."""
    pending: list[object] = list(roots)
    visited: dict[int, object] = {}
    while pending:
        item = pending.pop()
        if isinstance(item, Term | tuple) and id(item) not in visited:
            visited[id(item)] = item
            pending += (item.data, *item.args) if isinstance(item, Term) else item
    return {item for item in visited.values() if isinstance(item, Symbol)}


def make_constant_function(term: Term) -> Callable[..., Term]:
    return lambda *_: term


def substitute_symbols(roots: Sequence[Term], bindings: Mapping[Symbol, Callable[..., Term]]) -> list[Term]:
    """Return `roots` with each symbol in `bindings` simultaneously replaced by a function of its arguments."""
    replacements: dict[Term, Term] = {}
    for term in list_subterms(roots) if bindings else ():
        if term.op == "symbol" and term.data in bindings:
            replacements[term] = bindings[term.data](*(replacements.get(arg, arg) for arg in term.args))
        elif not replacements.keys().isdisjoint(term.args):
            replacements[term] = TERM_BUILDERS[term.op](
                term.data, *(replacements.get(arg, arg) for arg in term.args)
            )
    return [replacements.get(root, root) for root in roots]


class TermRewriter:
    """Replaces terms by `bindings`, also inside the replacements, and simplifies. Results are cached."""

    def __init__(
        self, bindings: Mapping[Term, Term], postprocess: Callable[[Term], Term] = lambda term: term
    ) -> None:
        self._bindings = bindings
        self._postprocess = postprocess
        self._cache: dict[Term, Term] = {}

    def __call__(self, root: Term) -> Term:
        cache, pending = self._cache, [root]
        while root not in cache:
            term = pending[-1]
            parts = (self._bindings[term],) if term in self._bindings else term.args
            missing = [part for part in parts if part not in cache]
            if missing:
                pending += missing
                continue
            pending.pop()
            args = tuple(cache[part] for part in parts)
            if term in self._bindings:
                cache[term] = args[0]
            elif term not in cache:
                cache[term] = self._postprocess(term if args == parts else TERM_BUILDERS[term.op](term.data, *args))
        return cache[root]
