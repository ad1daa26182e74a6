"""The symbols and type variables of a rule that is being compiled."""

from typing import Any, NamedTuple

from lark import Token

from foldcheck.checks.rules.rule import RankFacts
from foldcheck.checks.rules.type_variables import (
    DimRelation,
    ElementTypeVariable,
    Locatable,
    Metavariable,
    RankVariable,
    ShapeVariable,
    ValueVariable,
)
from foldcheck.encodings.expression_compiler import Node, format_suggestion, raise_input_error
from foldcheck.syntax.fold.rule_ast import get_location


class Macro(NamedTuple):
    """A `let`, a `def`, or the argument of one. It is compiled at each use."""

    node: Node
    parameters: tuple[str, ...] | None = None
    outer_arguments: dict[str, Macro] | None = None  # the arguments in scope in its body


class RuleSymbolTable:
    def __init__(self, macros: dict[str, Macro]) -> None:
        self.macros = macros
        self.expansion_count = 0  # of macros
        self.is_in_source_pattern = True  # only that pattern declares metavariables and inputs
        self.is_in_body = False
        self.symbols: dict[str, ValueVariable | Metavariable | DimRelation] = {}
        self.variables: list[ValueVariable] = []
        self.metavariables: list[Metavariable] = []
        self.relations: list[DimRelation] = []
        self._result_end_relations: list[
            tuple[DimRelation, Locatable]
        ] = []  # those that the source pattern does not have
        self.axes: list[RankVariable] = []
        self.element_type_variables: list[ElementTypeVariable] = []
        self.conversions: list[
            tuple[ElementTypeVariable, ElementTypeVariable]
        ] = []  # no-ops if the two types are equal
        self.shape_dependencies: list[ShapeVariable] = []
        self.rank_facts = RankFacts()
        self.literal_encoding_users: list[ValueVariable] = []
        self.encoding_copies: list[
            tuple[ValueVariable, ValueVariable]
        ] = []  # each tensor, and the one whose encoding it copies

    def find_symbol[T: (ValueVariable, Metavariable, DimRelation)](self, token: Token, kind: type[T]) -> T | None:
        """Return the symbol for `token`, or None if it is new.

        A new symbol is an error after the source pattern.
        """
        symbol = self.symbols.get(token)
        if symbol is None and not self.is_in_source_pattern:
            candidates = {**self.symbols, **self.macros}
            raise_input_error(
                token, f"{token} is not bound on the source pattern" + format_suggestion(token, candidates)
            )
        if symbol is not None and not isinstance(symbol, kind):
            raise_input_error(token, f"{token} is already bound to another kind of symbol")
        return symbol

    def create_rank_variable(self, rank: int | None = None) -> RankVariable:
        self.axes.append(RankVariable(True, rank))
        return self.axes[-1]

    def create_element_type_variable(self, type: Any = None) -> ElementTypeVariable:
        self.element_type_variables.append(ElementTypeVariable(type))
        return self.element_type_variables[-1]

    def create_variable(
        self,
        label: str,
        location: Locatable,
        *,
        per_dim_of: RankVariable | None = None,
        is_input: bool = False,
        scalar_type: ElementTypeVariable | None = None,
    ) -> ValueVariable:
        """Return a new variable, with `label` made unique. With `scalar_type`, it is a scalar of that type."""
        while label and any(label == other.label for other in self.variables):  # it is the key of solver variables
            label += "'"
        name = ValueVariable(label, get_location(location), per_dim_of, is_input)
        if scalar_type:
            name.axes, name.element_type = RankVariable(False), scalar_type
        name.is_new = not self.is_in_source_pattern
        self.variables.append(name)
        self.axes.append(name.axes)
        self.element_type_variables.append(name.element_type)
        return name

    def resolve_variable(self, token: Token, per_dim_of: RankVariable | None = None) -> ValueVariable:
        name = self.find_symbol(token, ValueVariable)
        if name is None:
            name = self.create_variable(str(token), token, per_dim_of=per_dim_of, is_input=token.startswith("%"))
            self.symbols[str(token)] = name
        self.rank_facts.use_counts[name] += 1
        return name

    def resolve_metavariable(self, token: Token, kind: Any, axes: RankVariable | None = None) -> Metavariable:
        metavariable = self.find_symbol(token, Metavariable)
        if metavariable is None:
            metavariable = self.symbols[str(token)] = Metavariable(
                str(token), kind, axes, self.create_element_type_variable()
            )
            self.metavariables.append(metavariable)
        if metavariable.kind != kind:
            raise_input_error(
                token, f"{token} is already a metavariable of kind '{metavariable.kind}', not '{kind}'"
            )
        return metavariable

    def resolve_relation(self, token: Token, kind: Any) -> DimRelation:
        relation = self.find_symbol(token, DimRelation)
        if relation is None:
            relation = self.symbols[str(token)] = DimRelation(
                str(token), kind, self.create_rank_variable(), self.create_rank_variable()
            )
            self.relations.append(relation)
        return relation

    def add_end_relation(
        self, whole: RankVariable, inner: RankVariable, ends: tuple[int, int], location: Locatable
    ) -> None:
        """Record that `inner` is `whole` without `ends[0]` leading dims and `ends[1]` trailing dims."""
        for relation in self.relations:
            if (
                relation.kind == "ends"
                and relation.ends == ends
                and (relation.coarse.root is whole.root or relation.fine.root is inner.root)
            ):
                relation.coarse.unify(whole, location)
                relation.fine.unify(inner, location)
                return
        self.relations.append(DimRelation("", "ends", whole, inner, ends))
        self._result_end_relations += [] if self.is_in_source_pattern else [(self.relations[-1], location)]
        self.rank_facts.retained_dims += [(whole, (end, n)) for end, count in enumerate(ends) for n in range(count)]

    def finalize_variables(self) -> None:
        """Apply the checks and constraints that need all ranks and types to be unified."""
        for relation, location in self._result_end_relations:
            self._check_end_relation(relation, location)
        self._propagate_ranks()
        for source, target in self.conversions:
            for elements in (source, target) if source.root is not target.root else ():
                elements.add_constraint()
        for name in self._find_literal_encoding_users():
            self.rank_facts.whole_rank_uses.append((name.axes, "it has a literal encoding"))
            name.element_type.add_constraint()

    def _check_end_relation(self, result_relation: DimRelation, location: Locatable) -> None:
        """Raise InputError unless a list of the result pattern fits every rank of the source pattern."""
        whole, inner = result_relation.coarse.root, result_relation.fine.root
        for relation in self.relations[: -len(self._result_end_relations)]:
            if relation.kind == "ends" and relation.ends == result_relation.ends and relation.coarse.root is whole:
                relation.fine.unify(inner, location)
                return
        inner_rank = -1 if whole.rank is None else whole.rank - sum(result_relation.ends)
        if whole.is_frozen and (inner_rank < 0 or (inner.is_frozen and inner.rank != inner_rank)):
            raise_input_error(location, "this needs a rank that the source pattern does not ensure")

    def _find_literal_encoding_users(self) -> list[ValueVariable]:
        """Return the tensors that may have a literal encoding of the rule, which can depend on their whole type."""
        shape_variables = {name.shape_variable.root for name in self.literal_encoding_users}
        for name, origin in self.encoding_copies * len(self.encoding_copies):
            shape_variables |= (
                {name.shape_variable.root} if origin.shape_variable.root in shape_variables else set()
            )
        return [name for name in self.variables if name.shape_variable.root in shape_variables]

    def _propagate_ranks(self) -> None:
        """Propagate fixed ranks, in both directions, between each list with fixed ends and its middle part."""
        for relation in [relation for relation in self.relations if relation.kind == "ends"] * len(self.relations):
            whole, inner = relation.coarse.root, relation.fine.root
            if whole.rank is None and inner.rank is not None:
                whole.rank = inner.rank + sum(relation.ends)
            elif inner.rank is None and whole.rank is not None:
                inner.rank = max(whole.rank - sum(relation.ends), 0)

    def freeze_source_pattern(self) -> None:
        """End the source pattern. Its type variables cannot be narrowed afterwards."""
        self.is_in_source_pattern = False
        self._propagate_ranks()
        for axes in self.axes:
            axes.root.is_tensor = bool(axes.root.is_tensor)
        for type_variable in (
            *self.axes,
            *self.element_type_variables,
            *(name.shape_variable for name in self.variables),
        ):
            type_variable.root.is_frozen = True
