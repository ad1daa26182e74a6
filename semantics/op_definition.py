"""The op registry. Each definition has the op's syntax, verifier, semantics, effects, traits and types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from foldcheck.semantics.op_traits import Effect, Effects, Trait
from foldcheck.semantics.smt.terms import Term
from foldcheck.semantics.type_relations import TypeRelation
from foldcheck.syntax.assembly_format import (
    ANY,
    AssemblyFormat,
    Directive,
    MixedIndexList,
    Operand,
    OperationState,
    TypeConstraint,
)
from foldcheck.syntax.ir.attributes import Type
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Operation, Value

_DIALECT_DIRECTORY = Path(__file__).with_name("dialects")


class _OpRegistry(Mapping[str, "OpDefinition"]):
    """The first look-up in a dialect imports `<dialect>.py` and `<dialect>/*.py`. Iterating imports all files.

    That may happen inside a `term_scope`, so a dialect's module must create no terms on import.
    """

    def __init__(self) -> None:
        self.loaded: dict[str, OpDefinition] = {}
        self._module_names = sorted(
            ".".join(path.relative_to(_DIALECT_DIRECTORY).with_suffix("").parts)
            for pattern in ("[a-z]*.py", "[a-z]*/[a-z]*.py")
            for path in _DIALECT_DIRECTORY.glob(pattern)
        )
        self._unregistered_names: set[str] = set()

    def __getitem__(self, name: str) -> OpDefinition:
        if name not in self.loaded and name not in self._unregistered_names:
            dialect = name.partition(".")[0]
            self._import_modules([module for module in self._module_names if module.partition(".")[0] == dialect])
            if name not in self.loaded:
                self._unregistered_names.add(name)
        return self.loaded[name]

    def __iter__(self) -> Iterator[str]:
        self._import_modules(self._module_names)
        return iter(self.loaded)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _import_modules(self, module_names: Sequence[str]) -> None:
        for module_name in module_names:
            import_module(f"{__package__}.dialects.{module_name}")


OP_DEFINITIONS = _OpRegistry()


class OpDefinition(AssemblyFormat):
    """Registers an op. `result` constrains its single result, and is None for an op with none or several.

    The verifier takes the op, the result's type if there is one, and each operand group: a type, a list of types,
    or the static entries of a mixed list. The semantics takes an `OpContext` and each group: a value, a list of
    values, or, for indices and mixed lists, a `Term` or an `Index` that is free of poison.

    An op is `speculatable` if it never has undefined behavior. `accessed_operand` is the index of the operand for
    which the semantics calls `record_access`. Rules can use an op only if it has `relations`.
    """

    def __init__(
        self,
        name: str,
        *syntax: Directive | str,
        effects: Effects,
        speculatable: bool | Callable[[Operation], bool] = False,
        traits: Trait = Trait.NONE,
        relations: Sequence[TypeRelation] = (),
        accessed_operand: int | None = None,
        result: TypeConstraint | None = ANY,
        results: Callable[[OperationState], Sequence[Type]] | None = None,
        order: Sequence[str] = (),
        segments: bool | None = None,
    ) -> None:
        super().__init__(*syntax, results=results, order=order, segments=segments)
        self.effects, self.speculatable, self.traits = effects, speculatable, traits
        self.relations, self.accessed_operand = relations, accessed_operand
        self.result_constraint = result
        self._verifiers: list[Callable[..., None]] = []
        # Verifies the operands that are integer constants, given their values.
        self.verify_constants: Callable[[Operation, Mapping[Value, int]], None] | None = None
        # Returns why a valid op violates an invariant that MLIR assumes but does not verify, or None.
        self.find_implicit_violation: Callable[[Operation], str | None] = lambda _: None
        # For index arithmetic, returns the exact results from the op and its operands, as if nothing overflowed.
        self.make_index_terms: Callable[[Operation, Sequence[Term]], Sequence[Term]] | None = None
        self.interpret: Callable[..., Any] | None = None
        OP_DEFINITIONS.loaded[name] = self

    @property
    def is_terminator(self) -> bool:
        return Trait.TERMINATOR in self.traits

    def find_relation[R: TypeRelation](self, kind: type[R]) -> R | None:
        """Return the first relation of the class `kind`, or None."""
        return next((relation for relation in self.relations if isinstance(relation, kind)), None)

    def has_semantics_for(self, op: Operation) -> bool:
        """Return True if the semantics applies to `op`. A later MLIR may add a property that changes it."""
        return self.interpret is not None and op.properties <= self.inherent_attributes

    def verifier[F: Callable[..., Any]](self, function: F) -> F:
        """Register the decorated `function` as a verifier of the op, and return it."""
        self._verifiers.append(function)
        return function

    def semantics[F: Callable[..., Any]](self, function: F) -> F:
        """Register the decorated `function` as the semantics of the op, and return it."""
        self.interpret = function
        return function

    def verify(self, op: Operation, constants: Mapping[Value, int] | None = {}) -> None:
        """Raise InvalidIRError if `op` is invalid. If `constants` is None, `verify_constants` is skipped."""
        super().verify(op)
        arguments: list[object] = []
        if self.result_constraint:
            verify_that(len(op.results) == 1, f"expected 1 result, got {len(op.results)}")
            self.result_constraint.verify_values(op.results, "result")
            arguments.append(op.results[0].type)
        for group, values in zip(self.groups, self.split_operands(op).values(), strict=True):
            types = [value.type for value in values]
            if isinstance(group, MixedIndexList):
                arguments.append(group.get_static_values(op))
            else:
                arguments.append(types[0] if isinstance(group, Operand) else types)
        for verify in self._verifiers:
            verify(op, *arguments)
        if self.verify_constants and constants is not None:
            self.verify_constants(op, constants)


def define_terminator(
    name: str,
    *syntax: Directive | str,
    effects: Effects,
    traits: Trait = Trait.NONE,
    relations: Sequence[TypeRelation] = (),
) -> OpDefinition:
    """Register and return an op that terminates a block in an op of its own dialect."""
    definition = OpDefinition(
        name, *syntax, result=None, effects=effects, traits=traits | Trait.TERMINATOR, relations=relations
    )
    definition.verifier(lambda op, *_: verify_that(not op.results, f"expected no results, got {len(op.results)}"))
    return definition


def has_trait(op: Operation | str, traits: Trait) -> bool:
    """Return True if `op`, or the op of that name, is registered and has one of `traits`."""
    definition = OP_DEFINITIONS.get(op if isinstance(op, str) else op.name)
    return definition is not None and bool(definition.traits.value & traits.value)


def is_terminator(op: Operation) -> bool:
    return has_trait(op, Trait.TERMINATOR)


def get_effects(op: Operation) -> Effect:
    """Return the effects of `op` itself. They are UNKNOWN unless a definition has semantics for it."""
    definition = OP_DEFINITIONS.get(op.name)
    if definition is None or not definition.has_semantics_for(op):
        return Effect.UNKNOWN
    return definition.effects if isinstance(definition.effects, Effect) else definition.effects(op)


def is_speculatable(op: Operation) -> bool:
    """Return True if `op` and the ops in its regions are known to have neither effects nor undefined behavior."""
    if get_effects(op):
        return False
    speculatable = OP_DEFINITIONS[op.name].speculatable
    children = (child for child in op.iter_children() if not is_terminator(child) or child.regions)
    return (speculatable(op) if callable(speculatable) else speculatable) and all(map(is_speculatable, children))


def make_fixed_result_types(*types: Type) -> Callable[[OperationState], Sequence[Type]]:
    """Return a `results` callback that always returns `types`."""
    return lambda _: types
