"""Runs both sides on the same inputs, and generates the obligations of `after`."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from foldcheck.checks.refinement import attribute_checks, claims, inputs, obligations
from foldcheck.checks.refinement.assumptions import Assumptions, Premises
from foldcheck.checks.refinement.attribute_checks import AttributeChecker
from foldcheck.checks.refinement.effect_order import EffectStages
from foldcheck.checks.refinement.encoding_losses import find_encoding_losses
from foldcheck.checks.refinement.obligations import Obligation
from foldcheck.checks.refinement.solver_portfolio import is_unsat_abstractly, prove_goal
from foldcheck.checks.refinement.uninterpreted_op_matching import UninterpretedOpMatcher
from foldcheck.checks.refinement.witnesses import infer_witness, merge_allocations
from foldcheck.checks.results import Kind, Result, Verdict
from foldcheck.encodings.registry import Declarations
from foldcheck.semantics.effects import may_be_convergent, may_bind_region_ops, runs_region_unchanged
from foldcheck.semantics.fastmath import FastMath
from foldcheck.semantics.function_attributes import ARGUMENT_ATTRIBUTES, NOUNDEF, get_parameter_attributes
from foldcheck.semantics.interpreter import run_block, run_function
from foldcheck.semantics.op_definition import has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.run_config import ExternalOpSemantics, RunConfig
from foldcheck.semantics.shape_constraints import ShapeConstraints
from foldcheck.semantics.smt.context import DEFAULT_INDEX_WIDTH
from foldcheck.semantics.smt.terms import TRUE, Abstraction, Symbol, Term, find_symbols, make_and, make_product
from foldcheck.semantics.state import State
from foldcheck.semantics.symbolic_values import Interpretation, apply_symbol, make_symbolic_value
from foldcheck.semantics.trace import ConditionKind, UninterpretedOpCall, UnrollConfig, UnsupportedError
from foldcheck.semantics.uninitialized import AFTER_NAMESPACE, UninitializedContents, Witness
from foldcheck.semantics.values import (
    RuntimeValue,
    Scalar,
    Tensor,
    UnrankedTensor,
    guard_predicate,
    list_refinement_predicates,
    make_scalar_predicate,
)
from foldcheck.syntax.ir.attributes import Type
from foldcheck.syntax.ir.operation import Block, Function, Operation, Value
lazy from foldcheck.semantics.loops.interpreter import track_writes

_MAX_WITNESS_ROUNDS = 8


class FunctionPair(NamedTuple):
    """Two valid functions of one type. `fastmath` resolves the nondeterministic choices of `before`."""

    before: Function
    after: Function
    external_semantics: ExternalOpSemantics
    declarations: Declarations
    fastmath: FastMath | None = None
    unroll_bound: int = 0  # if not 0, loops are unrolled, and assumed to run at most this many iterations
    index_width: int = DEFAULT_INDEX_WIDTH
    assume_no_poison: bool = False
    witness: Witness | None = None  # the uninitialized contents of `before`
    uninitialized_poison: Term | None = None  # sound only if it does not change what `before` does

    def make_arguments(self, interpret: Interpretation = apply_symbol) -> list[RuntimeValue]:
        """Return the arguments that both functions run on."""
        indices = range(len(self.before.type.inputs))
        return inputs.make_function_arguments(self.before, interpret, set(filter(self.can_be_poison, indices)))

    def is_convergent(self, op: Operation) -> bool:
        return may_be_convergent(op) and not self.declarations.is_pure(op)

    def can_be_poison(self, argument_index: int) -> bool:
        return not (
            self.assume_no_poison
            or NOUNDEF in get_parameter_attributes(self.before.op, ARGUMENT_ATTRIBUTES).get(argument_index, {})
            or claims.has_element_claim(self.before.type.inputs[argument_index], self.declarations)
        )


class VcGenerator:
    """Generates the verification conditions of two functions, or of two regions within an `outer` generator.

    `parent` is the uninterpreted op that holds the region. With `is_concrete`, inputs are constants and the solver
    is not used. An opaque `parent` may mask or redefine the ops in its region, so the results must also match where
    one of those has undefined behavior.
    """

    def __init__(
        self,
        pair: FunctionPair,
        outer: VcGenerator | None = None,
        is_concrete: bool = False,
        parent: Operation | None = None,
    ) -> None:
        is_opaque = parent is not None and not runs_region_unchanged(parent)
        is_isolated = parent is not None and may_bind_region_ops(parent)
        self.pair = pair
        self._is_concrete, self._is_opaque = is_concrete, is_opaque
        self.matcher: UninterpretedOpMatcher = UninterpretedOpMatcher(
            self._prove_call_refinement, pair.external_semantics, outer.matcher if outer else None, is_isolated
        )
        self._outer_premises: list[Premises] = outer._get_current_premises() if outer else []
        self._namespace = self.matcher.make_fresh_key() if outer else None
        config = RunConfig(
            self.matcher.record_before_call,
            pair.external_semantics,
            pair.fastmath or FastMath(),
            self._make_unroll_config(),
            UninitializedContents(self._namespace, pair.witness, pair.uninitialized_poison),
            collects_constraints=not is_opaque,
            region_key=self._namespace if is_isolated else outer and outer.before.config.region_key,
            is_convergent=pair.is_convergent,
        )
        self.before: State = State(config, self._outer_premises[-1].shape_constraints if outer else None)
        self.before_states: list[State] = [*(outer.before_states if outer else ()), self.before]
        self.result_obligations: list[Obligation] = []  # for the shapes and elements of the results
        # The values that were compared: the operands of uninterpreted ops, and the functions' results.
        self._operand_pairs: list[tuple[RuntimeValue, RuntimeValue]] = []
        self._result_pairs: list[tuple[RuntimeValue, RuntimeValue]] = []
        self._staged_assumptions: tuple[int, Assumptions] | None = None

    def _make_unroll_config(self) -> UnrollConfig:
        return UnrollConfig(
            self._is_concrete, 0 if self._is_concrete else self.pair.unroll_bound, is_unsat_abstractly
        )

    @property
    def unwinding_assumptions(self) -> list[tuple[Operation, Term]]:
        """Each loop that was unrolled to the bound, with the condition that it ends within the bound."""
        return (
            self.before.config.unroll_config.unwinding_assumptions
            + self.after.config.unroll_config.unwinding_assumptions
        )

    @staticmethod
    def from_functions(
        pair: FunctionPair, arguments: Sequence[RuntimeValue], is_concrete: bool = False
    ) -> VcGenerator:
        """Return the generator under the best witness for the uninitialized contents of `before`."""
        generator = VcGenerator._run_functions(pair, arguments, is_concrete)
        allocations = generator.before.config.uninitialized.allocations
        if is_concrete or not allocations:
            return generator
        witness: Witness = {}
        find_constrained_symbols = cache(partial(_find_constrained_symbols, pair))
        for _ in range(_MAX_WITNESS_ROUNDS):  # the matcher stops at the first op whose operands need a witness
            after_allocations = generator.after.config.uninitialized.allocations
            inferred = infer_witness(
                allocations,
                after_allocations,
                generator._operand_pairs,
                generator._result_pairs,
                witness,
                find_constrained_symbols,
            )
            if not inferred:
                break
            witness = {**witness, **inferred}
            generator = VcGenerator._run_functions(pair._replace(witness=witness), arguments, False)
            if not generator.matcher.mismatch:
                break
        if generator.matcher.mismatch and (merged := merge_allocations(allocations)):
            other = VcGenerator._run_functions(pair._replace(witness=merged), arguments, False)
            generator = generator if other.matcher.mismatch else other
        generator.pair = pair
        return generator

    @staticmethod
    def _run_functions(pair: FunctionPair, arguments: Sequence[RuntimeValue], is_concrete: bool) -> VcGenerator:
        generator = VcGenerator(pair, is_concrete=is_concrete)
        old = run_function(generator.before, pair.before, arguments)
        new = run_function(generator.create_after_state(), pair.after, arguments)
        new = [
            _reshape_to_match(*values)
            for values in zip(old, new, pair.before.type.results, pair.after.type.results, strict=True)
        ]
        generator._result_pairs += zip(old, new, strict=True)
        generator.result_obligations = list(
            obligations.generate_result_obligations(pair.before.type.results, old, new)
        )
        for op, is_within_bound in generator.unwinding_assumptions:
            generator.before.add_precondition(
                op, is_within_bound, f"it runs at most {pair.unroll_bound} times", ConditionKind.ASSUMPTION
            )
            vars(generator).pop("assumptions", None)
        return generator

    def create_after_state(self) -> State:
        """Assume the claims of `before`, which must have run, and return the initial state of `after`."""
        before, run_condition_count = self.before, len(self.before.trace.conditions)
        claims.assume_encodings(before, self.pair.declarations, self._is_concrete)
        for claim in attribute_checks.generate_attribute_claims(before, self.pair.declarations):
            if claim.op not in before.trace.guarded_ops:
                claim.add_assumptions(before, self._is_concrete)
        self._stages = EffectStages(before, run_condition_count)
        # A counterexample must hold for all uninitialized contents of `before`, so the sides share none.
        namespace = AFTER_NAMESPACE if self._is_concrete else self._namespace
        config = before.config._replace(
            get_call_key=self.matcher.match_after_call,
            fastmath=FastMath(),
            unroll_config=self._make_unroll_config(),
            uninitialized=UninitializedContents(namespace, poison=self.pair.uninitialized_poison),
            assumes_conditions=False,
            staged_constraints=self._stages.shape_constraints[1:],
        )
        self.after = State(config, self._stages.shape_constraints[0])
        return self.after

    @cached_property
    def assumptions(self) -> Assumptions:
        return Assumptions([*self._outer_premises, Premises.from_state(self.before)])

    def _get_premises(self, stage: int) -> list[Premises]:
        """Return what a comparison of values may assume once `stage` ops that may not return have returned."""
        conditions, facts = self._stages.get_premises(stage)
        if self._is_opaque:
            conditions = [condition for condition in conditions if condition.kind is not ConditionKind.PRECONDITION]
        return [*self._outer_premises, Premises(conditions, facts)]

    def _get_current_premises(self) -> list[Premises]:
        return self._get_premises(len(self.after.trace.barrier_constraints))

    def _get_current_assumptions(self) -> Assumptions:
        """Return the assumptions for the op of `after` that is running."""
        stage = len(self.after.trace.barrier_constraints)
        if not self._is_opaque and stage >= len(self.before.trace.barrier_constraints):
            return self.assumptions
        if self._staged_assumptions is None or self._staged_assumptions[0] != stage:
            self._staged_assumptions = stage, Assumptions(self._get_premises(stage))
        return self._staged_assumptions[1]

    def get_initial_assumptions(self) -> Assumptions:
        """Return what holds on each run of `before` that is defined up to its first op that may not return."""
        return Assumptions(self._get_premises(0)) if self.before.trace.barrier_constraints else self.assumptions

    @cached_property
    def mismatch(self) -> UnsupportedError | None:
        """Why the uninterpreted ops or their effects do not correspond, once both sides have run."""
        return self.matcher.mismatch or self._stages.find_hoisted_condition(self.after, self._outer_premises)

    @cached_property
    def obligations(self) -> list[Obligation]:
        """The obligations in the order of their kinds. Each may assume the earlier ones."""
        declarations, is_concrete = self.pair.declarations, self._is_concrete
        return [
            *obligations.generate_definedness_obligations(self.after),
            *self.result_obligations,
            *claims.generate_encoding_obligations(self.before_states, self.after, declarations, is_concrete),
            *(
                claim.make_obligation(Kind.ATTRIBUTE, is_concrete)
                for claim in attribute_checks.generate_attribute_claims(self.after, declarations)
            ),
        ]

    def prove_obligation(self, obligation: Obligation) -> bool | None:
        """Return whether `obligation` holds, or None if the solver returned unknown."""
        if self._is_concrete:
            return not self.assumptions.get_unproved_conjuncts(obligation.goal)
        return prove_goal(self.assumptions, obligation.goal, obligation.positions)

    def prove_predicates(self, predicates: Sequence[Tensor]) -> bool | None:
        """Return whether `predicates` hold at all positions, or None if the solver returned unknown."""
        return self.prove_obligation(Obligation(Kind.VALUE, [predicates], lambda *_: ""))

    def check_encoding_losses(self) -> Iterator[Result]:
        return find_encoding_losses(self.before_states, self.after, self.pair.declarations, self.prove_predicates)

    def check_attributes(self) -> Iterator[Result]:
        return AttributeChecker(
            self.before, self.after, self.pair.declarations, self.prove_predicates, self.prove_obligation
        ).generate_findings()

    def _prove_at_current_op(self, predicates: Sequence[Tensor]) -> bool:
        """Return True if `predicates` follow from the assumptions at the op of `after` that is running."""
        obligation, assumptions = (
            Obligation(Kind.VALUE, [predicates], lambda *_: ""),
            self._get_current_assumptions(),
        )
        if self._is_concrete:
            return not assumptions.get_unproved_conjuncts(obligation.goal)
        return bool(prove_goal(assumptions, obligation.goal, obligation.positions))

    def _prove_call_refinement(self, old: UninterpretedOpCall, new: UninterpretedOpCall) -> bool:
        """Return True if the operands and regions of `new` provably refine those of `old`."""
        guard = new.guard if new.depends_on_guard else TRUE

        def prove_values(old_values: Sequence[Value], new_values: Sequence[Value]) -> bool:
            values = [(old.environment[x], new.environment[y]) for x, y in zip(old_values, new_values, strict=True)]
            self._operand_pairs += values
            relation = Scalar.is_refined_as_operand
            return all(
                self._prove_at_current_op(
                    [guard_predicate(guard, predicate) for predicate in list_refinement_predicates(*pair, relation)]
                )
                for pair in values
            )

        has_same_guard = old.guard.implies(new.guard) & new.guard.implies(old.guard)
        if old.depends_on_guard and not self._prove_at_current_op([make_scalar_predicate(has_same_guard)]):
            return False
        if not prove_values(old.op.operands, new.op.operands):
            return False
        if not old.op.regions or (
            old.op.compute_fingerprint() == new.op.compute_fingerprint()
            and prove_values(old.op.collect_captures(), new.op.collect_captures())
        ):
            return True
        regions = list(zip(old.op.regions, new.op.regions, strict=True))
        if self._is_concrete or any(len(region) > 1 for region, _ in regions):
            return False
        return all(self._prove_block_refinement(old, x[0], new, y[0]) for x, y in regions if x)

    def _prove_block_refinement(
        self, old: UninterpretedOpCall, old_block: Block, new: UninterpretedOpCall, new_block: Block
    ) -> bool:
        """Return True if `new_block` refines `old_block` on all arguments. Their terminators are uninterpreted."""
        pair = self.pair._replace(unroll_bound=0, witness=None, uninitialized_poison=None)
        inner = VcGenerator(pair, self, parent=old.op)
        arguments = [
            make_symbolic_value(self.matcher.make_fresh_key(), value.type, Abstraction.from_op_name(old.op.name))
            for value in old_block.arguments
        ]

        def track_forall_writes(state: State, block: Block) -> list[Tensor]:
            return track_writes(state, block, arguments) if has_trait(old.op, Trait.PARALLEL_LOOP) else []

        try:
            inner.before.stack = old.stack
            old_writes = track_forall_writes(inner.before, old_block)
            run_block(inner.before, old.op, old_block, arguments, old.environment)
            inner.create_after_state().stack = new.stack
            new_writes = track_forall_writes(inner.after, new_block)
            run_block(inner.after, new.op, new_block, arguments, new.environment)
        except UnsupportedError:
            return False
        pairs = zip(old_writes, new_writes, strict=True)
        if inner.mismatch or not all(
            inner.prove_predicates(list(list_refinement_predicates(x, y))) for x, y in pairs
        ):
            return False
        goal = make_and(obligation.goal for obligation in inner.obligations)
        positions = [position for obligation in inner.obligations for position in obligation.positions]
        findings = itertools.chain(inner.check_encoding_losses(), inner.check_attributes())
        return bool(prove_goal(inner.assumptions, goal, positions)) and all(
            finding.verdict is Verdict.PROVED for finding in findings
        )


def _reshape_to_match(old: RuntimeValue, new: RuntimeValue, old_type: Type, new_type: Type) -> RuntimeValue:
    """Return `new` in the shape of `old`. Two cones may return the same elements in different static shapes."""
    if old_type is new_type or not isinstance(old, Tensor) or not isinstance(new, Tensor):
        return new
    counts = [make_product(side.shape).value for side in (old, new)]
    return ShapeConstraints().reshape_tensor(new, old.shape) if counts[0] == counts[1] is not None else new


def _find_constrained_symbols(pair: FunctionPair) -> set[Symbol]:
    """Return the symbols that decide if `before` creates poison or has undefined behavior."""
    pair = pair._replace(assume_no_poison=True, fastmath=None)
    state = VcGenerator(pair).before
    results = [*run_function(state, pair.before, pair.make_arguments())]
    results += (value for entry in state.trace.entries for _, value in entry.results)
    values = [x.elements if isinstance(x, UnrankedTensor) else x for x in results]
    terms = [(x[x.shape.make_symbolic_index()] if isinstance(x, Tensor) else x).poison for x in values]
    predicates = (
        c.predicate for c in state.trace.conditions if c.kind is not ConditionKind.UNINTERPRETED_PRECONDITION
    )
    terms += (predicate.instantiate_at(predicate.shape.make_symbolic_index()) for predicate in predicates)
    return set(find_symbols(terms))
