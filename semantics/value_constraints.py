"""Applies the attributes that make an argument or a result poison, and `llvm.noundef`, which forbids poison."""

from collections.abc import Sequence

from foldcheck.semantics.function_attributes import (
    NOUNDEF,
    PARAMETER_LISTS,
    POISON_GENERATING,
    RANGE,
    get_parameter_attributes,
    is_in_range,
)
from foldcheck.semantics.smt.terms import BOOL, TRUE, Abstraction, Symbol, Term, make_and
from foldcheck.semantics.state import State
from foldcheck.semantics.trace import Condition, ConditionKind
from foldcheck.semantics.values import (
    SCALAR_SHAPE,
    RuntimeValue,
    Scalar,
    Tensor,
    UnrankedTensor,
    make_pointwise_predicate,
)
from foldcheck.syntax.ir.attributes import Attribute
from foldcheck.syntax.ir.operation import Operation, Value


def apply_attributes(
    state: State, op: Operation, group: str, names: Sequence[Value], values: Sequence[RuntimeValue]
) -> Sequence[RuntimeValue]:
    """Return the arguments or results of the outermost function under `llvm.range` and `llvm.noundef`."""
    if group not in op.attributes or len(state.stack) > 1:  # a call applies those of its callee
        return values
    return constrain_values(state, [op], group, names, values)


def constrain_values(
    state: State,
    annotated_ops: Sequence[Operation],
    list_name: str,
    ssa_values: Sequence[Value],
    values: Sequence[RuntimeValue],
    *,
    is_inlined: bool = False,
    role: ConditionKind = ConditionKind.PRECONDITION,
) -> list[RuntimeValue]:
    """Return `values` under the union of the `arg_attrs` or `res_attrs` of `annotated_ops`.

    The conditions belong to `annotated_ops[0]`, and that of `llvm.noundef` has `role`. If `is_inlined`, an
    attribute without semantics, such as `llvm.nonnull`, is an uninterpreted predicate. Otherwise it is skipped,
    as `after` then has it only where `before` does.
    """
    op, results = annotated_ops[0], list(values)
    attribute_lists = [get_parameter_attributes(annotated_op, list_name) for annotated_op in annotated_ops]

    def constrain_elements(index: int, tensor: Tensor, attributes: Sequence[tuple[str, Attribute]]) -> Tensor:
        def evaluate_ranges(value: Term) -> list[Term | None]:
            """Return the condition for each attribute, or None for one that is not a modeled range."""
            type = ssa_values[index].type
            return [is_in_range(item, type, value) if name == RANGE else None for name, item in attributes]

        def satisfies_predicates(value: Term) -> Term:
            return make_and(
                Symbol((name, item, value.sort), BOOL, abstracted_source=Abstraction.from_op_name(name))(value)
                for (name, item), condition in zip(attributes, evaluate_ranges(value), strict=True)
                if is_inlined and condition is None and name != NOUNDEF
            )

        def satisfies_ranges(value: Term) -> Term:
            return make_and(condition for condition in evaluate_ranges(value) if condition is not None)

        in_range = make_pointwise_predicate(tensor.shape, lambda i: satisfies_ranges(tensor[i].value))
        is_valid = make_pointwise_predicate(tensor.shape, lambda i: satisfies_predicates(tensor[i].value))
        subject = f"{PARAMETER_LISTS[list_name]} {index}"
        if all(name != NOUNDEF for name, _ in attributes):
            if not is_inlined:  # a counterexample respects the attributes of its inputs
                state.add_condition(
                    Condition(f"{subject} satisfies {RANGE}", op, in_range, ConditionKind.UNSPECIFIED_PRECONDITION)
                )
            return Tensor(
                tensor.shape,
                lambda i: Scalar(tensor[i].value, tensor[i].poison | ~in_range[i].value | ~is_valid[i].value),
            )
        result = Tensor(tensor.shape, lambda i: Scalar(tensor[i].value, tensor[i].poison | ~in_range[i].value))
        is_defined = make_pointwise_predicate(tensor.shape, lambda i: ~result[i].poison)
        state.add_condition(Condition(f"{subject} satisfies {NOUNDEF}", op, is_defined, role, [result, tensor]))
        if is_inlined and is_valid.instantiate_at(tensor.shape.make_symbolic_index()) is not TRUE:
            state.add_condition(
                Condition(
                    f"{subject} satisfies its attributes",
                    op,
                    is_valid,
                    ConditionKind.UNINTERPRETED_PRECONDITION,
                    [result, tensor],
                )
            )
        return result

    for index, value in enumerate(values):
        attributes = [
            (name, attribute)
            for attribute_list in attribute_lists
            for name, attribute in attribute_list.get(index, {}).items()
            if name in (NOUNDEF, RANGE) or (is_inlined and name in POISON_GENERATING)
        ]
        if not attributes:
            continue
        if isinstance(value, UnrankedTensor):
            results[index] = value._replace(elements=constrain_elements(index, value.elements, attributes))
        elif isinstance(value, Tensor):
            results[index] = constrain_elements(index, value, attributes)
        else:
            results[index] = constrain_elements(index, _wrap_scalar(value), attributes)[SCALAR_SHAPE]
    return results


def _wrap_scalar(scalar: Scalar) -> Tensor:
    return Tensor((), lambda _: scalar)
