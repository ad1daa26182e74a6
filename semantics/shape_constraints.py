"""The constraints on sizes that a run has established, and reshapes that use them to avoid division."""

from collections.abc import Iterator

from foldcheck.semantics.smt.integers import get_index_max, make_floor_div
from foldcheck.semantics.smt.terms import (
    INT,
    ONE,
    TRUE,
    ZERO,
    Symbol,
    Term,
    TermRewriter,
    get_conjuncts,
    get_summands,
    list_subterms,
    make_linear_combination,
    make_product,
)
from foldcheck.semantics.values import Index, Scalar, Tensor


class ShapeConstraints:
    """Equalities and bounds that hold whenever the run has no undefined behavior."""

    def __init__(self, parent: ShapeConstraints | None = None) -> None:
        self.bindings: dict[Term, Term] = dict(parent.bindings) if parent else {}
        self._equalities: set[Term] = set(parent._equalities) if parent else set()
        # Products of adjacent sizes of one tensor, which lie between 0 and the largest index.
        self.extents: set[Term] = set(parent.extents) if parent else set()
        # The multi-index of each offset in a basis. The offset is poison unless that multi-index is in bounds.
        self.multi_indices: dict[tuple[Scalar, tuple[Term, ...]], Index] = {}
        self._reset_simplifier()

    def bind_variable(self, variable: Term, value: Term) -> None:
        self.bindings[variable] = value
        self._reset_simplifier()

    def _reset_simplifier(self) -> None:
        self.simplify = TermRewriter(self.bindings, self._strip_redundant_wrap)

    def _strip_redundant_wrap(self, term: Term) -> Term:
        covers_index_range = term.op == "wrap" and term.lower_bound <= 0 and term.upper_bound >= get_index_max()
        return term.args[0] if covers_index_range and term.args[0] in self.extents else term

    def add_constraint(self, condition: Term) -> None:
        """Solve each equality in `condition` for a variable, where that needs no division."""
        for conjunct in get_conjuncts(condition):
            if conjunct.op != "equals" or (equality := self.simplify(conjunct)).op != "equals":
                continue
            self._equalities.update((conjunct, equality))
            parts = get_summands(equality.args[0] - equality.data)
            for coefficient, variable in parts:
                if abs(coefficient) == 1 and variable.op == "symbol" and not variable.args:
                    solution = make_linear_combination(
                        (-coefficient * k, term) for k, term in parts if term is not variable
                    )
                    if variable not in list_subterms([solution]):
                        self.bind_variable(variable, solution)
                        break

    def add_divisibility_constraints(self, condition: Term) -> None:
        """Bind each variable that `condition` makes a multiple of a constant to that multiple, to avoid a `mod`."""
        for conjunct in get_conjuncts(self.simplify(condition)):
            if conjunct.op == "equals" and conjunct.data == 0 and conjunct.args[0].op == "wrap":
                (variable,), (_, step) = conjunct.args[0].args, conjunct.args[0].data
                if variable.op == "symbol" and not variable.args and variable not in self.bindings:
                    count = Symbol(
                        ("count of", step, variable),
                        INT,
                        variable.lower_bound // step,
                        variable.upper_bound // step,
                    )
                    self.bind_variable(variable, count() * step)

    def add_extent_bounds(self, shape: Index) -> None:
        """Record that the products of adjacent sizes of `shape` fit an index."""
        for start in range(len(shape)):
            extent = ONE
            for size in shape[start:]:
                extent *= self.simplify(size)
                if extent.op != "constant" and extent not in self.extents:
                    self.extents.add(extent)
                if len(extent.args) > 8:
                    break

    def are_equal(self, left: Term, right: Term) -> bool:
        equality = left.equals(right)
        return equality is TRUE or equality in self._equalities

    def reshape_tensor(self, source: Tensor, shape: Index) -> Tensor:
        """Return `source` reshaped to `shape`, which must have the same element count.

        A chain of reshapes is mapped in one step from the outermost position, so the result does not depend on the
        intermediate shapes.
        """

        def get_element(position: Index) -> Scalar:
            origin = position.origin or (shape, position)
            inner = Index(self.map_position(*origin, source.shape))
            inner.origin = origin
            return source[inner]

        return Tensor(shape, get_element)

    def map_position(self, shape: Index, position: Index, target: Index) -> Iterator[Term]:
        """Yield the position in `target` with the same row-major offset as `position` in `shape`."""
        shape, target = Index(map(self.simplify, shape)), Index(map(self.simplify, target))
        position = Index(ZERO if size is ONE else i for size, i in zip(shape, position, strict=True))
        for dims, target_dims in self._match_dim_groups(shape, target):
            yield from delinearize_offset(
                Index(shape[dims]).linearize_position(position[dims]), Index(target[target_dims])
            )

    def _match_dim_groups(self, left: Index, right: Index) -> Iterator[tuple[slice, slice]]:
        """Yield the finest partition of two shapes into ranges of dims whose products are provably equal."""
        i = j = 0
        while True:
            left_products, right_products = _list_prefix_products(left[i:]), _list_prefix_products(right[j:])
            boundaries = (
                (m, n)
                for m, a in enumerate(left_products, 1)
                for n, b in enumerate(right_products, 1)
                if self.are_equal(a, b)
            )
            m, n = next(boundaries, (0, 0))
            if not m:
                yield slice(i, None), slice(j, None)
                return
            yield slice(i, i + m), slice(j, j + n)
            i, j = i + m, j + n


def _list_prefix_products(sizes: tuple[Term, ...]) -> list[Term]:
    return [make_product(sizes[:end]) for end in range(1, len(sizes) + 1)]


def delinearize_offset(offset: Term, shape: Index) -> Iterator[Term]:
    """Yield the position in `shape` of the in-bounds row-major `offset`.

    Each step subtracts instead of taking a remainder, so linearizing the result returns `offset` itself.
    """
    for dim, size in enumerate(shape):
        stride = make_product(shape[dim + 1 :])
        digit = ZERO if size is ONE else make_floor_div(offset, stride)
        offset -= digit * stride
        yield digit
