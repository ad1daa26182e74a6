"""The type variables of a rule, and their unification."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.encodings.expression_compiler import raise_input_error
from foldcheck.semantics.smt.terms import Term
from foldcheck.syntax.fold.rule_ast import SourceLocation
from foldcheck.syntax.ir.attributes import Type

Locatable = Any  # a token, a node or a SourceLocation, at which errors are reported
_Bindings = Any  # the `Bindings` of an instance, which this module only passes to callbacks
DimGroups = list[list[int]]


class _TypeVariable:
    """A union-find node. Sets are frozen after the source pattern, and a frozen set cannot be narrowed."""

    def __init__(self) -> None:
        self._parent: Any = self
        self.is_frozen = self.is_shared = False

    @property
    def root(self) -> Self:
        while self._parent._parent is not self._parent:
            self._parent = self._parent._parent
        root: Self = self._parent
        return root

    def _attach_root(self, other: Self) -> None:
        other._parent = self
        self.is_shared |= other is not self

    def _order_roots(self, other: Self) -> tuple[Self, Self]:
        """Return the roots of this node and `other`, a frozen one first."""
        return (other.root, self.root) if other.root.is_frozen else (self.root, other.root)


class RankVariable(_TypeVariable):
    """The dims that some tensors and lists share."""

    def __init__(self, is_tensor: bool | None = None, rank: int | None = None) -> None:
        super().__init__()
        self.is_tensor, self.rank = is_tensor, rank

    def unify(self, other: RankVariable, location: Locatable) -> None:
        """Merge with `other`.

        Raise InputError at `location` if they conflict, or if a frozen rank would be narrowed.
        """
        first, second = self._order_roots(other)
        if {first.is_tensor, second.is_tensor} == {True, False}:
            raise_input_error(location, "cannot unify a tensor with a scalar")
        if len({first.rank, second.rank} - {None}) > 1:
            raise_input_error(location, f"cannot unify rank {first.rank} with rank {second.rank}")
        is_open = first.is_tensor and first.rank is None
        if first is not second and first.is_frozen and is_open and (second.is_frozen or second.rank is not None):
            raise_input_error(
                location, "this needs a rank that the source pattern does not ensure; use one metavariable for both"
            )
        first.is_tensor = second.is_tensor if first.is_tensor is None else first.is_tensor
        first.rank = second.rank if first.rank is None else first.rank
        first._attach_root(second)


class ElementTypeVariable(_TypeVariable):
    """An element type. `constraints` restrict it, and are empty if its values are only moved."""

    def __init__(self, type: Type | None = None) -> None:
        super().__init__()
        self.type = type
        self.constraints: list[Callable[[Type], bool]] = []

    def add_constraint(self, constraint: Callable[[Type], bool] = lambda _: True) -> None:
        """Record that the rule depends on this type, which must satisfy `constraint`."""
        self.root.constraints.append(constraint)

    def restore_constraints(self, constraints: list[Callable[[Type], bool]]) -> None:
        """Reset to the earlier `constraints`. The result pattern must handle every type that satisfies them."""
        if self.constraints != constraints:
            self.constraints = constraints
            self.add_constraint()

    def unify(self, other: ElementTypeVariable, location: Locatable) -> None:
        """Merge with `other`.

        Raise InputError at `location` if they conflict, or if a frozen type would be narrowed.
        """
        first, second = self._order_roots(other)
        if first is second:
            return
        if first.type and second.type and first.type is not second.type:
            raise_input_error(location, f"cannot unify the element types {first.type} and {second.type}")
        if first.is_frozen and not first.type and (second.is_frozen or second.type):
            raise_input_error(location, "this needs an element type that the source pattern does not ensure")
        first.type = first.type or second.type
        first.constraints += second.constraints
        first._attach_root(second)


class StaticLayout(NamedTuple):
    """A type's static sizes, and the number of its encoding: 0 for none, and negative for an opaque one."""

    shape: tuple[Term, ...]
    encoding: Term


class ShapeVariable(_TypeVariable):
    """The layout that some types share: the first explicit one, else the derived one, else a free one."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self.label = label
        self.explicit_layouts: list[Callable[[_Bindings], StaticLayout]] = []
        self.derived_shape: Callable[[_Bindings], list[Term]] | None = None
        self.dependencies: list[ShapeVariable] = []

    @property
    def is_determined(self) -> bool:
        return bool(self.root.is_frozen or self.root.explicit_layouts or self.root.derived_shape)

    def unify(self, other: ShapeVariable) -> None:
        first, second = self._order_roots(other)
        if first is not second:
            first.explicit_layouts += second.explicit_layouts
            first.dependencies += second.dependencies
            first._attach_root(second)

    def has_dependency(self, other: ShapeVariable) -> bool:
        """Return True if this layout is defined in terms of `other`, transitively."""
        reached, pending = set[ShapeVariable](), [self.root]
        while pending:
            fresh = {needed.root for needed in pending.pop().dependencies} - reached
            reached |= fresh
            pending += fresh
        return other.root in reached


@dataclass(eq=False)
class ValueVariable:
    """A `%value`, or a `$metavariable` for a type. `per_dim_of` is set for a list of scalars."""

    label: str
    location: SourceLocation
    per_dim_of: RankVariable | None = None
    is_input: bool = False
    is_new: bool = False  # defined on the result pattern
    can_be_inline: bool = False  # it appears where MLIR accepts a static entry as well as a value
    evaluate_scalar: Callable[[_Bindings, int], ScalarBinding] | None = None  # set if it abbreviates an expression
    axes: RankVariable = field(default_factory=RankVariable)
    element_type: ElementTypeVariable = field(default_factory=ElementTypeVariable)
    shape_variable: ShapeVariable = field(init=False)

    def __post_init__(self) -> None:
        self.shape_variable = ShapeVariable(self.label)

    @property
    def is_tensor(self) -> bool:
        return bool(self.axes.root.is_tensor)


@dataclass(eq=False)
class Metavariable:
    """A `$metavariable` for something other than a type."""

    label: str
    kind: Literal["size", "dim", "flag", "encoding", "table", "attributes"]
    axes: RankVariable | None = None  # a list of sizes has one for each of these dims; a dim is one of them
    element_type: ElementTypeVariable = field(default_factory=ElementTypeVariable)
    is_non_negative: bool = False  # it appears in a shape
    can_be_dynamic: bool = False
    constant_type: ElementTypeVariable | None = None  # of the source pattern's constant whose value it is
    first_use: ValueVariable | None = None  # of a table of listed elements; None for a body

    @property
    def is_listed(self) -> bool:
        return self.first_use is not None


@dataclass(eq=False)
class DimRelation:
    """Maps each dim of `coarse` to some dims of `fine`, in order.

    "groups" maps it to one or more, as a reshape does. "drop" maps it to one or none, as a slice does. "ends" maps
    the leading and trailing dims to none, as in `[0, %rest...]`.
    """

    label: str
    kind: Literal["groups", "drop", "ends"]
    coarse: RankVariable = field(default_factory=lambda: RankVariable(True))
    fine: RankVariable = field(default_factory=lambda: RankVariable(True))
    ends: tuple[int, int] = (0, 0)
