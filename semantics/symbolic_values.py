"""Values that are constrained only by their type: arguments, and the results of uninterpreted ops."""

from collections.abc import Callable, Hashable, Sequence

from foldcheck.semantics.smt.integers import get_index_max, get_runtime_width, get_signed_range
from foldcheck.semantics.smt.terms import BOOL, FALSE, INT, Abstraction, Symbol, Term, make_int
from foldcheck.semantics.values import Index, RuntimeValue, Scalar, Tensor, UnrankedTensor, compute_element_count
from foldcheck.syntax.ir.attributes import DYNAMIC, TensorType, Type, UnrankedTensorType, VectorType

# Returns a symbol's value at a position in a tensor of some shape. The value may be symbolic.
Interpretation = Callable[[Symbol, Sequence[Term], Index], Term]


def apply_symbol(symbol: Symbol, position: Sequence[Term], shape: Index) -> Term:
    return symbol(*position)


def is_indexable(type: Type) -> bool:
    """Return True if values of `type` are represented as a `Tensor`."""
    return isinstance(type, TensorType) or (isinstance(type, VectorType) and not type.scalable_dims)


def make_symbolic_value(
    key: Hashable,
    type: Type,
    abstracted_source: Abstraction | None = None,
    interpret: Interpretation = apply_symbol,
    may_be_poison: bool = False,
) -> RuntimeValue:
    """Return a value made of the symbols `(key, role, ...)`. With `abstracted_source`, it may be poison."""

    def make_size(*role: object, position: Sequence[Term] = ()) -> Term:
        return interpret(Symbol((key, *role), INT, 0, get_index_max(), abstracted_source), position, Index())

    def make_tensor(shape: Index, element: Type) -> Tensor:
        return Tensor(
            shape,
            lambda i: make_symbolic_scalar(
                key,
                element,
                abstracted_source,
                i,
                lambda symbol, position, _: interpret(symbol, position, shape),
                may_be_poison,
            ),
        )

    if isinstance(type, UnrankedTensorType):
        sizes = Tensor([make_size("rank")], lambda i: Scalar(make_size("size", position=i)))
        return UnrankedTensor(sizes, make_tensor(Index([compute_element_count(sizes)]), type.element))
    if isinstance(type, TensorType | VectorType) and is_indexable(type):
        shape = (
            make_size("size", dim) if size == DYNAMIC else make_int(size) for dim, size in enumerate(type.shape)
        )
        return make_tensor(Index(shape), type.element)
    return make_symbolic_scalar(key, type, abstracted_source, (), interpret, may_be_poison)


def make_symbolic_scalar(
    key: Hashable,
    type: Type,
    abstracted_source: Abstraction | None,
    position: Sequence[Term],
    interpret: Interpretation = apply_symbol,
    may_be_poison: bool = False,
) -> Scalar:
    bits = interpret(
        Symbol((key, "element", type), INT, *get_signed_range(get_runtime_width(type)), abstracted_source),
        position,
        Index(),
    )
    poison = (
        interpret(Symbol((key, "poison"), BOOL, abstracted_source=abstracted_source), position, Index())
        if abstracted_source or may_be_poison
        else FALSE
    )
    return Scalar.from_bits(bits, type, poison)
