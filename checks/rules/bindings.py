"""The solver variables of one case of a rule.

Each symbol's key is a label, a role and an optional dim. Whether a size is static is a variable too.
"""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from foldcheck.checks.rules.case_enumeration import RuleCase
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import (
    ElementTypeVariable,
    Metavariable,
    RankVariable,
    ShapeVariable,
    StaticLayout,
    ValueVariable,
)
from foldcheck.encodings.expression_builtins import PLACEHOLDERS
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics import static_shapes
from foldcheck.semantics.smt.integers import INDEX_MAX, INDEX_MIN, get_signed_range
from foldcheck.semantics.smt.terms import (
    FALSE,
    INT,
    TRUE,
    ZERO,
    Symbol,
    Term,
    make_and,
    make_bool,
    make_int,
    make_ite,
)
from foldcheck.semantics.static_shapes import SymbolicEncoding
from foldcheck.semantics.trace import UnsupportedError
from foldcheck.syntax.ir.attributes import DYNAMIC, Attribute, FloatType, TensorType, Type, get_bit_width

IS_STATIC, STATIC_SIZE, ENCODING, FORM, IS_LEGAL = "is static", "static size", "encoding", "form", "is legal"
SIZE, ELEMENT = "size", "element"  # as in `make_symbolic_value`
UNKNOWN, CONSTANT, INLINE = range(3)  # the forms of a scalar

_MAX_ENCODING_COUNT = 1000
_FIRST_PLACEHOLDER = 1_900_000_001
_NUMBER_PATTERN = re.compile(r"(\?|-?[0-9]+)")


class ScalarSource(NamedTuple):
    """The scalar that a symbol denotes: a value, an entry of a list, or a size of a tensor."""

    name: ValueVariable
    dim: int | None


def make_rule_symbol(label: str, role: str, dim: object, low: int, high: int) -> Term:
    """Return the integer symbol in [`low`, `high`] with the key (`label`, `role`, `dim`)."""
    return Symbol((label, role, dim), INT, low, high)()


def format_entry_label(name: ValueVariable, dim: int | None) -> str:
    return f"{name.label}[{dim}]" if name.per_dim_of else name.label


class Bindings:
    """Maps the variables of a rule to terms, for one case."""

    def __init__(self, rule_case: RuleCase, declarations: Declarations) -> None:
        self.rule_case = rule_case
        self.declarations = declarations
        self.scalar_sources: dict[Term, ScalarSource] = {}
        self.lemmas: list[Term] = []  # tautologies that the solver rarely derives
        self.literal_encodings: dict[int, Attribute] = {}  # the rule's literal encodings, by number
        self._literals_by_term: dict[Term, Attribute] = {}
        self._first_of_type: dict[tuple[ShapeVariable, ElementTypeVariable], ValueVariable] = {}
        self.placeholders: dict[int, Term] = {}  # the term for each placeholder in attribute text
        self.types_by_legality_symbol: dict[Term, TensorType] = {}  # where `verifyEncoding` is uninterpreted
        self.position: list[Term] = []  # of the current element of a constant
        self._layouts: dict[ShapeVariable, StaticLayout] = {}

    def get_rank(self, axes: RankVariable) -> int:
        return self.rule_case.ranks[axes.root]

    def get_element_type(self, elements: ElementTypeVariable) -> Type:
        return self.rule_case.element_types[elements.root]

    def make_size_metavariable(self, metavariable: Metavariable, dim: int) -> Term:
        """Return the static size that `metavariable` denotes. `dim` selects the entry if it is a list."""
        list_index = dim if metavariable.axes else None
        low, high = 0 if metavariable.is_non_negative else INDEX_MIN + 1, INDEX_MAX
        if metavariable.constant_type and not (metavariable.is_non_negative or metavariable.can_be_dynamic):
            if isinstance(type := self.get_element_type(metavariable.constant_type), FloatType):
                raise UnsupportedError(
                    "arith.constant",
                    f"{metavariable.label} denotes only integers, not every {type}; "
                    "match a value with `where const(...)` instead",
                )
            low, high = get_signed_range(max(get_bit_width(type), 64))
        number = make_rule_symbol(metavariable.label, STATIC_SIZE, list_index, low, high)
        return (
            static_shapes.make_static_if(self.make_static_flag(metavariable.label, list_index), number)
            if metavariable.can_be_dynamic
            else number
        )

    @staticmethod
    def make_static_flag(label: str, dim: int | None = None) -> Term:
        """Return the condition that the size or table with this `label` is static."""
        return make_rule_symbol(label, IS_STATIC, dim, 0, 1) > 0

    def make_free_encoding(self, label: str) -> Term:
        return make_rule_symbol(label, ENCODING, None, -_MAX_ENCODING_COUNT, _MAX_ENCODING_COUNT)

    def make_free_size(self, label: str, dim: int) -> Term:
        return static_shapes.make_static_if(
            self.make_static_flag(label, dim), make_rule_symbol(label, STATIC_SIZE, dim, 0, INDEX_MAX)
        )

    def get_layout(self, name: ValueVariable) -> StaticLayout:
        shape_variable = name.shape_variable.root
        if shape_variable not in self._layouts:
            self._layouts[shape_variable] = (
                shape_variable.explicit_layouts[0](self)
                if shape_variable.explicit_layouts
                else self._make_implicit_layout(name)
            )
        return self._layouts[shape_variable]

    def _make_implicit_layout(self, name: ValueVariable) -> StaticLayout:
        """Return the derived or free layout of a tensor whose type is not written."""
        shape_variable = name.shape_variable.root
        free = (self.make_free_size(shape_variable.label, dim) for dim in range(self.get_rank(name.axes)))
        encoding = self.make_free_encoding(shape_variable.label) if shape_variable.is_frozen else ZERO
        return StaticLayout(
            tuple(shape_variable.derived_shape(self) if shape_variable.derived_shape else free), encoding
        )

    def get_type(self, name: ValueVariable, layout: StaticLayout | None = None) -> Type:
        """Return the type of `name`, with terms for its sizes. `layout` overrides its own."""
        if not name.is_tensor:
            return self.get_element_type(name.element_type)
        shape, encoding = layout or self.get_layout(name)
        return TensorType(shape, self.get_element_type(name.element_type), SymbolicEncoding(encoding))  # type: ignore[arg-type]

    def get_scalar(self, name: ValueVariable, dim: int) -> ScalarBinding:
        """Return the binding of the scalar `name`. `dim` selects the entry if it is a list."""
        if name.evaluate_scalar:
            return name.evaluate_scalar(self, dim)
        label, type = format_entry_label(name, dim), self.get_element_type(name.element_type)
        value = make_rule_symbol(label, ELEMENT, type, *get_signed_range(get_bit_width(type)))
        self.scalar_sources[value] = ScalarSource(name, dim if name.per_dim_of else None)
        if not name.is_input:
            return ScalarBinding(value, make_int(DYNAMIC), FALSE)
        form = make_rule_symbol(label, FORM, None, UNKNOWN, INLINE if name.can_be_inline else CONSTANT)
        return ScalarBinding(value, static_shapes.make_static_if(form >= CONSTANT, value), form >= INLINE)

    def get_dim_size(self, name: ValueVariable, dim: int) -> ScalarBinding:
        """Return the run-time size of `name` at `dim`, which is inline if the type has it."""
        value, static_size = make_rule_symbol(name.label, SIZE, dim, 0, INDEX_MAX), self.get_layout(name).shape[dim]
        self.scalar_sources[value] = ScalarSource(name, dim)
        return ScalarBinding(value, static_size, ~static_shapes.is_dynamic(static_size))

    # Encodings and attributes

    @contextmanager
    def enable_placeholders(self) -> Iterator[None]:
        """Inside the block, declarations resolve this case's placeholders to their terms."""
        PLACEHOLDERS.maps.insert(0, self.placeholders)
        try:
            yield
        finally:
            PLACEHOLDERS.maps.pop(0)

    def get_placeholder(self, size: Term) -> int:
        """Return the integer that represents `size` in an attribute's text."""
        if size.value is not None:
            return size.value
        placeholder = next((number for number, term in self.placeholders.items() if term is size), None)
        self.placeholders[placeholder := placeholder or _FIRST_PLACEHOLDER + len(self.placeholders)] = size
        return placeholder

    def intern_literal_encoding(self, attribute: Attribute) -> Term:
        """Return the number of the encoding `attribute`: that of an earlier one wherever the two are equal."""
        if (
            encoding := next(
                (term for term, other_attribute in self._literals_by_term.items() if other_attribute is attribute),
                None,
            )
        ) is None:
            number = (_MAX_ENCODING_COUNT - len(self.literal_encodings)) * (
                1 if self.declarations.find_encoding(attribute) else -1
            )
            encoding = make_int(number)
            for earlier, other_attribute in reversed(self.literal_encodings.items()):
                encoding = make_ite(
                    self._make_attribute_equality(attribute, other_attribute), make_int(earlier), encoding
                )
            self.literal_encodings[number] = attribute
            self._literals_by_term.setdefault(encoding, attribute)
        return encoding

    def _make_attribute_equality(self, *attributes: Attribute) -> Term:
        """Return the condition that two attributes are equal once their placeholders are substituted."""

        def make_number_equality(*texts: str) -> Term:
            numbers = [DYNAMIC if text == "?" else int(text) for text in texts]
            if self.placeholders.keys().isdisjoint(numbers):
                return make_bool(texts[0] == texts[1])  # 1.05 is not 1.5
            return static_shapes.are_sizes_equal(
                *(self.placeholders.get(number, make_int(number)) for number in numbers)
            )

        first, second = (_NUMBER_PATTERN.split(str(attribute)) for attribute in attributes)
        if first[::2] != second[::2]:
            return FALSE
        return make_and(map(make_number_equality, first[1::2], second[1::2], strict=False))

    def find_literal_encoding(self, encoding: Term) -> Attribute | None:
        """Return the attribute that `encoding` denotes, or None if it is not a literal of the rule."""
        return self._literals_by_term.get(encoding)

    def make_legality_condition(self, name: ValueVariable, encoding: Term | None = None) -> Term:
        """Return the condition that the type of `name` passes `verifyEncoding`. `encoding` overrides its own."""
        shape, own = self.get_layout(name)
        encoding = own if encoding is None else encoding
        type = self.get_type(name, StaticLayout(shape, encoding))
        assert isinstance(type, TensorType)
        attribute = self.find_literal_encoding(encoding)
        semantics = attribute and self.declarations.find_encoding(attribute)
        if (
            semantics
            and (holds := semantics.get_legality_condition(TensorType(type.shape, type.element, attribute)))
            is not None
        ):
            return holds
        if encoding.upper_bound <= 0:
            return TRUE
        first = self._first_of_type.setdefault((name.shape_variable.root, name.element_type.root), name)
        holds = make_rule_symbol(first.label, IS_LEGAL, encoding, 0, 1) > 0
        self.types_by_legality_symbol[holds] = type
        return holds

    def make_opaque_legality_axiom(self) -> Term:
        """Return the axiom that a type is legal if its encoding is opaque or absent."""
        numbers = ((holds, vars(type.encoding)["number"]) for holds, type in self.types_by_legality_symbol.items())
        return make_and((number <= 0).implies(holds) for holds, number in numbers)

    def make_legality_congruence_axiom(self) -> Term:
        """Return the axiom that equal types are both legal or both illegal."""
        pairs = itertools.combinations(self.types_by_legality_symbol.items(), 2)
        return make_and(
            static_shapes.are_types_equal(first_type, second_type).implies(
                make_ite(is_first_legal, is_second_legal, ~is_second_legal)
            )
            for (is_first_legal, first_type), (is_second_legal, second_type) in pairs
        )
