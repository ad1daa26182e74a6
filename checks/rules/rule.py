"""A rule as data, whichever frontend produced it. What depends on the instance is a function of its `Bindings`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from foldcheck.checks.results import Verdict
from foldcheck.checks.rules.bindings import Bindings
from foldcheck.checks.rules.case_enumeration import CaseEnumerator
from foldcheck.checks.rules.scalar_binding import ScalarBinding
from foldcheck.checks.rules.type_variables import DimGroups, Metavariable, RankVariable, StaticLayout, ValueVariable
from foldcheck.semantics.smt.terms import Term
from foldcheck.syntax.fold.rule_ast import ALIAS, SourceLocation
from foldcheck.syntax.ir.attributes import Attribute

Condition = Callable[[Bindings], Term]
ListEvaluator = Callable[[Bindings], list[ScalarBinding]]


class NoSuchInstanceError(Exception):
    """The rule does not apply to this case, or the instance cannot be expressed in MLIR."""


class MissingDimError(NoSuchInstanceError):
    """The rule refers to a dim that is out of range at this rank."""

    def __init__(self, location: SourceLocation) -> None:
        self.location = location


@dataclass(eq=False)
class PatternOp:
    """An op of a pattern.

    Each entry of `data_dependencies` is one origin of a result element: the number of tests over all dims that fail
    on that path, and the values that it reads.
    """

    name: str
    result: ValueVariable | None
    location: SourceLocation = field(default_factory=SourceLocation)
    literal_attributes: dict[str, Attribute] = field(default_factory=dict)  # inherent, without metavariables
    is_splat: bool = False
    operands: dict[str, list[ValueVariable]] = field(default_factory=dict)
    index_lists: dict[str, ListEvaluator] = field(default_factory=dict)  # of indices, by group
    attributes: dict[str, Callable[[Bindings], Attribute | None]] = field(default_factory=dict)
    discardable_attributes: Callable[[Bindings], dict[str, Attribute]] = lambda _: {}
    verifier_constraints: list[Condition] = field(default_factory=list)  # besides those of its verifier
    same_shape_pairs: list[tuple[ValueVariable, ValueVariable]] = field(
        default_factory=list
    )  # of the same static sizes and encoding
    restated_types: list[tuple[ValueVariable, Callable[[Bindings], StaticLayout]]] = field(
        default_factory=list
    )  # types of its operands
    slice: ValueVariable | None = None  # the tensor whose shape is the list of sizes of a slice
    retained_dims: Callable[[Bindings], DimGroups] | None = None  # of a slice that drops dims
    table: Metavariable | None = None
    arguments: list[ValueVariable] = field(default_factory=list)
    body: list[PatternOp] | None = None
    data_dependencies: list[tuple[int, Sequence[ValueVariable | Metavariable]]] = field(default_factory=list)

    @property
    def has_own_result(self) -> bool:
        """Whether it defines a new value, unlike an alias of a value or an expression."""
        return self.result is not None and self.name != ALIAS and not self.result.evaluate_scalar


@dataclass
class RankFacts:
    """How a rule depends on ranks. The frontend records these facts, and `rank_bound` analyzes them."""

    # The dims that a counterexample of lower rank must retain, each with a key that identifies the dim.
    retained_dims: list[tuple[RankVariable, object]] = field(default_factory=list)
    # Each run-time dim index, the dims that it selects from, and whether it is in the source pattern.
    runtime_dims: list[tuple[ValueVariable, RankVariable, bool]] = field(default_factory=list)
    # Pairs of tensors that have the same listed elements.
    reshapes: list[tuple[ValueVariable, ValueVariable]] = field(default_factory=list)
    # Uses that depend on all dims at once, each with its description. None matches every rank variable.
    whole_rank_uses: list[tuple[RankVariable | None, str]] = field(default_factory=list)
    use_counts: Counter[ValueVariable] = field(default_factory=Counter)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    """A source pattern, the result pattern that replaces it, and the conditions under which it does."""

    name: str
    source_ops: list[PatternOp]
    result_ops: list[PatternOp]
    replacements: list[
        tuple[ValueVariable, ValueVariable]
    ]  # each replaced value and its replacement, the root last
    variables: list[ValueVariable]
    metavariables: list[Metavariable]
    enumerator: CaseEnumerator
    rank_facts: RankFacts
    guards: Sequence[Condition] = ()  # on what the compiler knows
    givens: Sequence[Condition] = ()  # on run-time values
    guard_text: str = ""
    new_encoding: str | None = None  # the text of the first literal encoding in the result pattern
    expected_verdict: Verdict | None = None
    pattern: str | None = None  # the C++ pattern that the rule models or corrects
    is_faithful: bool = False  # it models `pattern`
    versions: Sequence[tuple[str, int]] = ()  # constraints on the LLVM version, such as ("<=", 22)
    flags: Sequence[str] = ()  # that make an opt tool apply `pattern`
    triggers: Sequence[Condition] = ()  # further conditions under which `pattern` fires

    @property
    def ops(self) -> Iterator[PatternOp]:
        """The ops of both patterns, and of their bodies."""
        pending = [*self.source_ops, *self.result_ops]
        for op in pending:
            pending += op.body or ()
            yield op
