"""Orders undefined behavior against the ops that may not return, such as an assertion or an external call.

A run that stops at such an op never reaches the later preconditions. So they justify neither a change to that op
nor undefined behavior that `after` has before it. These ops divide a run into stages.
"""

from collections.abc import Sequence

from foldcheck.checks.refinement.assumptions import Assumptions, Premises
from foldcheck.checks.refinement.solver_portfolio import prove_goal
from foldcheck.checks.refinement.value_formatting import format_op_location
from foldcheck.semantics.smt.terms import TRUE, Term, get_conjuncts, make_and
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import Condition, ConditionKind, UnsupportedError
from foldcheck.semantics.values import skolemize


def _split_at_barriers(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """Return the conditions of each stage. Each but the last ends with its barrier."""
    stages: list[list[Condition]] = [[]]
    for condition in conditions:
        stages[-1].append(condition)
        if condition.kind is ConditionKind.BARRIER:
            stages.append([])
    return stages


class EffectStages:
    """The stages of `before`. Conditions from index `run_condition_count` on are claims, added after the run."""

    def __init__(self, before: State, run_condition_count: int) -> None:
        self._before = before
        self.shape_constraints = [*before.trace.barrier_constraints, before.shape_constraints]
        self._conditions_by_stage = (
            _split_at_barriers(before.trace.conditions[:run_condition_count])
            if before.trace.barrier_constraints
            else []
        )
        if self._conditions_by_stage:
            self._assign_claims(before.trace.conditions[run_condition_count:])

    def _assign_claims(self, claims: Sequence[Condition]) -> None:
        """Add each claim to the stage in which its op defined its results."""
        stage_by_op, stage = {}, 0
        barriers = [conditions[-1].op for conditions in self._conditions_by_stage[:-1]]
        for event in self._before.trace.entries if claims else ():
            stage += stage < len(barriers) and event.op is barriers[stage]
            stage_by_op[event.op] = stage
        for claim in claims:
            self._conditions_by_stage[stage_by_op.get(claim.op, -1)].insert(0, claim)

    def get_premises(self, stage: int) -> Premises:
        """Return what holds on each defined run that gets to the end of `stage`."""
        if stage >= len(self._conditions_by_stage) - 1:
            return Premises(self._before.trace.conditions, self._before.shape_constraints)
        return Premises(
            [condition for conditions in self._conditions_by_stage[: stage + 1] for condition in conditions],
            self.shape_constraints[stage],
        )

    def find_hoisted_condition(self, after: State, outer: Sequence[Premises]) -> UnsupportedError | None:
        """Return the error for the first precondition of `after` that only a later stage implies, or None."""
        assumed: set[Term] = {TRUE}
        stages = zip(self._conditions_by_stage[:-1], _split_at_barriers(after.trace.conditions), strict=False)
        for stage, (old_conditions, new_conditions) in enumerate(stages):
            usable = (
                condition.predicate
                for condition in old_conditions
                if condition.kind is not ConditionKind.UNSPECIFIED_PRECONDITION
                and condition.kind is not ConditionKind.EXPENSIVE_ASSUMPTION
            )
            assumed.update(part for predicate in usable for part in get_conjuncts(skolemize([predicate])))
            pending = [
                condition
                for condition in new_conditions
                if not assumed.issuperset(get_conjuncts(skolemize([condition.predicate])))
            ]
            assumptions = Assumptions([*outer, self.get_premises(stage)]) if pending else None
            for condition in pending:
                assert assumptions
                goal = make_and(assumptions.get_unproved_conjuncts(skolemize([condition.predicate])))
                if not prove_goal(assumptions, goal, [condition.predicate.shape.make_symbolic_index()]):
                    barrier = old_conditions[-1].op
                    return UnsupportedError(
                        barrier.name,
                        f"{barrier.name} may not return, and is preceded "
                        f"in `after` by {format_op_location(condition.op)}, "
                        f"which requires that {condition.name}; `before` does not imply that there",
                    )
        return None
