"""A scalar of a rule: its run-time value, and what the compiler knows of it."""

from collections.abc import Callable
from typing import NamedTuple

from foldcheck.semantics import static_shapes
from foldcheck.semantics.smt.terms import TRUE, Term, make_ite


class ScalarBinding(NamedTuple):
    """A scalar: its bits at run time, and its compile-time value, which may be DYNAMIC."""

    value: Term
    constant_value: Term
    is_inline: Term  # it is a static entry of its list, not an operand
    is_defined: Term = TRUE
    is_numeric: Term = TRUE  # no dynamic size was used as a number

    @staticmethod
    def from_size(size: Term) -> ScalarBinding:
        """Return the inline scalar that equals the static `size`."""
        return ScalarBinding(
            static_shapes.get_static_value(size), size, TRUE, TRUE, ~static_shapes.is_dynamic(size)
        )

    @staticmethod
    def select_binding(condition: Term, then: ScalarBinding, otherwise: ScalarBinding) -> ScalarBinding:
        return ScalarBinding(*(make_ite(condition, *pair) for pair in zip(then, otherwise, strict=True)))

    def apply_operator(
        self, other: ScalarBinding, function: Callable[[Term, Term], Term], is_division: bool = False
    ) -> ScalarBinding:
        """Return `function` of this scalar and `other`. A division is defined only for a positive divisor."""
        constant_value = static_shapes.compute_size(function, self.constant_value, other.constant_value)
        is_defined = self.is_defined & other.is_defined & (other.value > 0 if is_division else TRUE)
        is_inline = self.is_inline & other.is_inline
        return ScalarBinding(
            function(self.value, other.value),
            constant_value,
            is_inline,
            is_defined,
            self.is_numeric & other.is_numeric,
        )

    @property
    def is_constant(self) -> Term:
        return ~static_shapes.is_dynamic(self.constant_value)

    @property
    def static_entry(self) -> Term:
        """Its entry in an op's static list: DYNAMIC unless it is inline."""
        return static_shapes.make_static_if(self.is_inline, static_shapes.get_static_value(self.constant_value))
