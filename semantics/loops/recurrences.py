"""Represents the result of a loop as one term, for any trip count.

The loop's body is split into a skeleton, which is everything that depends on the counters or the carried values,
and parameters, which are the rest. The result is an uninterpreted function of the parameters, keyed by the
skeleton. Loops with the same computation therefore have the same term, and induction relates the others.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import INDEX_MAX, get_runtime_width, get_signed_range, wrap_signed
from foldcheck.semantics.smt.terms import (
    BOOL,
    FALSE,
    INT,
    TERM_BUILDERS,
    TRUE,
    Abstraction,
    Symbol,
    Term,
    find_symbols,
    get_summands,
    intern_term,
    is_commutative,
    list_subterms,
    make_and,
    make_constant_function,
    make_linear_combination,
    make_product,
    substitute_symbols,
)
from foldcheck.semantics.values import Index, Scalar, Tensor, select_scalar
from foldcheck.syntax.ir.attributes import FloatType, Type

LOOP_RESULT_ABSTRACTION = Abstraction("the result of a loop")

# An op, its data, and the earlier nodes that are its arguments. Besides the ops of terms there are "parameter",
# "counter" with a dim, and "position", "value" and "poison" with the index of a carried value.
_Node = tuple[str, Hashable, tuple[int, ...]]


class LoopVariable(NamedTuple):
    """A carried value at the start of an arbitrary iteration. A scalar is a tensor of rank 0."""

    key: Hashable
    type: Type
    shape: Index

    @property
    def symbols(self) -> tuple[Symbol, Symbol]:
        """The symbols of its value and of its poison condition."""
        value = (
            Symbol((self.key, self.type), self.type, abstracted_source=LOOP_RESULT_ABSTRACTION)
            if isinstance(self.type, FloatType)
            else Symbol(
                (self.key, self.type), INT, *get_signed_range(get_runtime_width(self.type)), LOOP_RESULT_ABSTRACTION
            )
        )
        return value, Symbol((self.key, "poison"), BOOL, abstracted_source=LOOP_RESULT_ABSTRACTION)

    def get_element(self, position: Sequence[Term] = ()) -> Scalar:
        return Scalar(*(symbol(*position) for symbol in self.symbols))

    @property
    def symbolic_index(self) -> Index:
        """A symbolic position in its shape."""
        return self.shape.make_symbolic_index((self.key, "position"))


class LoopCarriedValue(NamedTuple):
    """`initial` and `next` are the element at `variable.symbolic_index`, before the loop and after an iteration."""

    variable: LoopVariable
    initial: Scalar
    next: Scalar


class Skeleton(NamedTuple):
    """The roots are the extents and then, for each carried value, its shape, its `initial` and its `next`."""

    nodes: tuple[_Node, ...]
    roots: tuple[int, ...]
    depth: int  # the number of counters
    carried_signatures: tuple[
        tuple[Type, int, bool], ...
    ]  # each carried value's type and rank, and whether its poison varies
    is_unordered: bool  # any order of the iterations yields a correct result

    @property
    def reads_bits(self) -> bool:
        return any(op == "bits" for op, _, _ in self.nodes)


class Recurrence(NamedTuple):
    """A loop nest. `name` is the one term that holds its skeleton, and is cheap to compare."""

    name: Term
    parameters: tuple[Term, ...]

    @staticmethod
    def match_result(term: Term) -> tuple[Recurrence, int, Index] | None:
        """Return the loop, carried value index and position if `term` is a loop result, else None."""
        key = (
            term.data.key
            if term.op == "symbol" and term.data.abstracted_source == LOOP_RESULT_ABSTRACTION
            else None
        )
        if not isinstance(key, tuple) or not isinstance(key[0], tuple) or key[0][0] != "result":
            return None
        _, name, index = key[0]
        count = len(term.args) - name.data.carried_signatures[index][1]
        return Recurrence(name, term.args[:count]), index, Index(term.args[count:])

    @property
    def skeleton(self) -> Skeleton:
        skeleton: Skeleton = self.name.data
        return skeleton

    def _get_invariant_root(self, index: int) -> Term:
        """Return the root at `index`, which must be loop-invariant."""
        parameter_index = self.skeleton.nodes[self.skeleton.roots[index]][1]
        assert isinstance(parameter_index, int)
        return self.parameters[parameter_index]

    def _get_first_root_index(self, index: int) -> int:
        return self.skeleton.depth + sum(rank + 4 for _, rank, _ in self.skeleton.carried_signatures[:index])

    @property
    def extents(self) -> Index:
        return Index(map(self._get_invariant_root, range(self.skeleton.depth)))

    def get_shape(self, index: int) -> Index:
        return Index(
            self._get_invariant_root(self._get_first_root_index(index) + dim)
            for dim in range(self.skeleton.carried_signatures[index][1])
        )

    def get_invariant_poison(self, index: int) -> Term | None:
        """Return the poison condition of the carried value at `index`, or None if it is not loop-invariant."""
        _, rank, is_varying = self.skeleton.carried_signatures[index]
        return None if is_varying else self._get_invariant_root(self._get_first_root_index(index) + rank + 1)

    def get_result(self, index: int, position: Sequence[Term] = ()) -> Scalar:
        variable = LoopVariable(("result", self.name, index), self.skeleton.carried_signatures[index][0], Index())
        element, invariant_poison = (
            variable.get_element((*self.parameters, *position)),
            self.get_invariant_poison(index),
        )
        return element if invariant_poison is None else Scalar(element.value, invariant_poison)

    def instantiate_iteration(
        self, counters: Sequence[Term], carried: Sequence[Callable[[Index], Scalar]], positions: Sequence[Index]
    ) -> list[tuple[Scalar, Scalar]]:
        """Return the initial and the next element at each of `positions`, given `carried`."""
        terms: list[Term] = []
        data: object
        for op, data, children in self.skeleton.nodes:
            args = [terms[child] for child in children]
            if op in ("parameter", "counter") and isinstance(data, int):
                terms.append((self.parameters if op == "parameter" else counters)[data])
            elif op == "position" and isinstance(data, tuple):
                terms.append(positions[data[0]][data[1]])
            elif op in ("value", "poison") and isinstance(data, int):
                terms.append(getattr(carried[data](Index(args)), op))
            else:
                terms.append(TERM_BUILDERS[op](data, *args))
        pairs = []
        for index, (type, rank, _) in enumerate(self.skeleton.carried_signatures):
            start = self._get_first_root_index(index) + rank
            root_terms = [terms[root] for root in self.skeleton.roots[start : start + 4]]
            pairs.append(
                (_wrap_to_type(Scalar(*root_terms[:2]), type), _wrap_to_type(Scalar(*root_terms[2:]), type))
            )
        return pairs


def _wrap_to_type(element: Scalar, type: Type) -> Scalar:
    """Return `element` wrapped to `type`: parameters read out of bounds may put an integer out of range."""
    is_integer = element.value.sort is INT
    return Scalar(wrap_signed(element.value, get_runtime_width(type)), element.poison) if is_integer else element


def make_counters(extents: Index, key: Hashable) -> Index:
    """Return a variable for each loop. Unlike in a symbolic position, none is a constant."""
    return Index(
        Symbol((key, "counter", dim), INT, 0, min(max(extent.upper_bound - 1, 1), 2 * INDEX_MAX))()
        for dim, extent in enumerate(extents)
    )


def compute_loop_results(
    extents: Index, counters: Index, carried: Sequence[LoopCarriedValue], is_unordered: bool = False
) -> list[Tensor]:
    """Return the final carried values, after `counters` have iterated over `extents` in row-major order."""
    invariant_poison = find_invariant_poison(carried)
    bindings = {
        variable.symbols[1]: make_constant_function(poison) for variable, poison in invariant_poison.items()
    }
    carried = [value._replace(next=Scalar(*substitute_symbols(value.next, bindings))) for value in carried]
    index_by_symbol = {symbol: index for index, value in enumerate(carried) for symbol in value.variable.symbols}
    dependencies = [
        {
            index_by_symbol[term.data]
            for term in list_subterms(value.next)
            if term.op == "symbol" and term.data in index_by_symbol
        }
        for value in carried
    ]

    def compute_result(index: int) -> Tensor:
        variable, initial, next_element = carried[index]
        if invariant_poison.get(variable) is TRUE:
            return Tensor(variable.shape, lambda _: Scalar.make_poison(variable.type))
        if next_element == Scalar(
            variable.get_element(variable.symbolic_index).value,
            invariant_poison.get(variable, variable.get_element(variable.symbolic_index)[1]),
        ):
            return Tensor(variable.shape, lambda i: substitute_variables(initial, variable.symbolic_index, i))
        if not dependencies[index]:  # only the last iteration matters
            last = substitute_variables(next_element, counters, [extent - 1 for extent in extents])
            element = select_scalar(make_and(extent > 0 for extent in extents), lambda: last, lambda: initial)
            return Tensor(variable.shape, lambda i: substitute_variables(element, variable.symbolic_index, i))
        group = {index}
        while additions := set().union(*(dependencies[member] for member in group)) - group:
            group |= additions
        members = sorted(group)
        loop = _build_recurrence(
            extents, counters, [carried[member] for member in members], invariant_poison, is_unordered
        )
        return Tensor(variable.shape, lambda i: loop.get_result(members.index(index), i))

    return [compute_result(index) for index in range(len(carried))]


def substitute_variables(element: Scalar, variables: Sequence[Term], values: Sequence[Term]) -> Scalar:
    """Return `element` with `values` substituted for `variables`, some of which may be constants."""
    pairs = zip(variables, values, strict=True)
    bindings = {
        old.data: make_constant_function(new) for old, new in pairs if old.op == "symbol" and old is not new
    }
    return Scalar(*substitute_symbols(element, bindings))


def find_symbols_in_keys(terms: Iterable[Term]) -> set[Symbol]:
    """Return the symbols in the keys of other symbols, such as a skeleton, which substitution does not reach."""
    return find_symbols(term.data.key for term in list_subterms(terms) if term.op == "symbol")


def find_invariant_poison(carried: Sequence[LoopCarriedValue]) -> dict[LoopVariable, Term]:
    """Return the poison condition of each carried value for which it is loop-invariant."""
    invariant_poison = {
        value.variable: value.initial.poison
        for value in carried
        if not value.variable.shape or value.initial.poison in (TRUE, FALSE)
    }
    while True:
        bindings = {
            variable.symbols[1]: make_constant_function(poison) for variable, poison in invariant_poison.items()
        }
        after = dict(
            zip(
                (value.variable for value in carried),
                substitute_symbols([value.next.poison for value in carried], bindings),
                strict=True,
            )
        )
        still_invariant = {
            variable: poison for variable, poison in invariant_poison.items() if after[variable] is poison
        }
        if len(still_invariant) == len(invariant_poison):
            return invariant_poison
        invariant_poison = still_invariant


def _build_recurrence(
    extents: Index,
    counters: Index,
    carried: Sequence[LoopCarriedValue],
    invariant_poison: Mapping[LoopVariable, Term],
    is_unordered: bool,
) -> Recurrence:
    """Return the recurrence of the loop, split into its skeleton and parameters."""
    bound_symbols: dict[Symbol, tuple[str, Hashable]] = {k.data: ("counter", dim) for dim, k in enumerate(counters)}
    roots = list(extents)
    for index, (variable, initial, next_element) in enumerate(carried):
        bound_symbols.update(zip(variable.symbols, (("value", index), ("poison", index)), strict=True))
        bound_symbols.update(
            (i.data, ("position", (index, dim)))
            for dim, i in enumerate(variable.symbolic_index)
            if i.op == "symbol"
        )
        roots += [*variable.shape, *initial, *next_element]
    builder = _SkeletonBuilder(bound_symbols, roots)
    root_indices = tuple(map(builder.add_node, roots))
    signatures = tuple(
        (value.variable.type, len(value.variable.shape), value.variable not in invariant_poison)
        for value in carried
    )
    skeleton = Skeleton(tuple(builder.nodes), root_indices, len(extents), signatures, is_unordered)
    parameters = builder.parameters
    if skeleton.reads_bits:  # to the solver, all NaNs are one argument
        parameters += [floats.make_to_bits(term) for term in parameters if isinstance(term.sort, FloatType)]
    return Recurrence(intern_term("skeleton", skeleton, (), BOOL), tuple(parameters))


class _SkeletonBuilder:
    """Lists the nodes of a skeleton in an order that does not depend on the parameters."""

    def __init__(self, bound_symbols: Mapping[Symbol, tuple[str, Hashable]], roots: Iterable[Term]) -> None:
        self.nodes: list[_Node] = []
        self.parameters: list[Term] = []
        self._bound_symbols = bound_symbols
        self._node_indices: dict[Term, int] = {}
        self._parts: dict[Term, tuple[str, Hashable, Sequence[Term]]] = {}  # of each term that is in the skeleton
        self._outlines: dict[Term, Term] = {}  # equal for terms that differ only in their parameters
        for term in list_subterms(roots):
            if (term.op == "symbol" and term.data in bound_symbols) or any(arg in self._parts for arg in term.args):
                op, data, args = self._parts[term] = self._split_term(term)
                outlines = tuple(self._outlines.get(arg, TRUE) for arg in args)
                self._outlines[term] = intern_term("outline", (op, data), outlines, BOOL)

    def _get_sort_key(self, term: Term) -> int:
        return self._outlines.get(term, TRUE).id

    def _split_term(self, term: Term) -> tuple[str, Hashable, Sequence[Term]]:
        """Return the op, data and arguments. The invariant operands of a sum, product or conjunction become one."""
        if term.op == "symbol":
            op, data = self._bound_symbols.get(term.data, ("symbol", term.data))
            return op, data, sorted(term.args, key=self._get_sort_key) if is_commutative(term) else term.args
        if term.op == "sum":
            parts = sorted(
                ((k, x) for k, x in get_summands(term) if x in self._parts),
                key=lambda p: (self._get_sort_key(p[1]), p[0]),
            )
            rest = make_linear_combination(part for part in get_summands(term) if part[1] not in self._parts)
            return "sum", (*(k for k, _ in parts), 1), [*(x for _, x in parts), rest]
        if term.op in ("product", "and"):
            inner = sorted((arg for arg in term.args if arg in self._parts), key=self._get_sort_key)
            outer = (make_product if term.op == "product" else make_and)(
                arg for arg in term.args if arg not in self._parts
            )
            return term.op, None, [*inner, outer]
        return term.op, term.data, sorted(term.args, key=self._get_sort_key) if is_commutative(term) else term.args

    def _add_shared_node(self, term: Term) -> int:
        """Like `add_node`, but add each parameter of an inner loop once, to avoid exponential growth with depth."""
        if term not in self._node_indices:
            self._node_indices[term] = self.add_node(term)
        return self._node_indices[term]

    def add_node(self, root: Term) -> int:
        """Return the node index of `root`. Each use of a loop-invariant term is a separate parameter."""
        if root not in self._parts:
            self.nodes.append(("parameter", len(self.parameters), ()))
            self.parameters.append(root)
            return len(self.nodes) - 1
        pending = [root]
        while root not in self._node_indices:
            op, data, args = self._parts[pending[-1]]
            missing = next((arg for arg in args if arg in self._parts and arg not in self._node_indices), None)
            if missing is not None:
                pending.append(missing)
                continue
            is_loop = Recurrence.match_result(pending[-1]) is not None
            self.nodes.append((op, data, tuple(map(self._add_shared_node if is_loop else self.add_node, args))))
            self._node_indices[pending.pop()] = len(self.nodes) - 1
        return self._node_indices[root]
