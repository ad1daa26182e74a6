"""Structured control flow: `if`, `for`, and `forall` with the ops that write its results."""

from collections.abc import Sequence

from foldcheck.semantics.elementwise import format_types, is_signless
from foldcheck.semantics.loops.interpreter import run_for, run_forall
from foldcheck.semantics.loops.shared_outputs import record_full_accesses
from foldcheck.semantics.op_context import OpContext
from foldcheck.semantics.op_definition import OpDefinition, define_terminator
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.regions import merge_values, reject_tracked_values, run_region
from foldcheck.semantics.smt.integers import get_runtime_width, wrap_unsigned
from foldcheck.semantics.smt.terms import FALSE, TRUE, Term
from foldcheck.semantics.trace import UnmodeledOpError
from foldcheck.semantics.values import Index, RuntimeValue, Scalar
from foldcheck.syntax.assembly_format import (
    ATTRIBUTES,
    RANKED,
    RESULTS,
    Directive,
    MixedIndexList,
    Operand,
    Operands,
    OperationState,
    PrintState,
    TypeConstraint,
    UnitKeyword,
    YieldedTypes,
)
from foldcheck.syntax.ir.attributes import I1, I64, INDEX, DenseArray, Type, join_with_commas
from foldcheck.syntax.ir.errors import verify_that
from foldcheck.syntax.ir.operation import Block, Operation, Region, Value

YIELD, IN_PARALLEL = "scf.yield", "scf.forall.in_parallel"
define_terminator(YIELD, ATTRIBUTES, Operands("values"), YieldedTypes("values"), effects=Effect.NONE)


def _parse_body(state: OperationState, arguments: Sequence[Value] = (), terminator_name: str = YIELD) -> Region:
    """Parse and return a region, adding the terminator if it is omitted."""
    region = state.parser.parse_region(arguments) or [Block()]
    operations = region[-1].operations
    if not operations or operations[-1].name != terminator_name:
        operations.append(Operation(terminator_name, state.op.line))
        operations[-1].regions = [[Block()]] if terminator_name == IN_PARALLEL else []
    return region


def _verify_body(op: Operation, region: Region, arguments: Sequence[Type], terminator_name: str = YIELD) -> None:
    verify_that(len(region) == 1, f"expected a region of one block, got {len(region)}")
    block = region[0]
    verify_that(
        [value.type for value in block.arguments] == arguments,
        f"expected block arguments ({join_with_commas(arguments)}), got ({format_types(block.arguments)})",
    )
    verify_that(
        block.operations and block.operations[-1].name == terminator_name,
        f"expected each region to end in {terminator_name}",
    )
    yielded, results = ([value.type for value in values] for values in (block.operations[-1].operands, op.results))
    verify_that(
        terminator_name != YIELD or yielded == results,
        f"expected each region to yield ({join_with_commas(results)}), got ({join_with_commas(yielded)})",
    )


# if


class _IfRegions(Directive):
    region_count = 2

    def parse(self, state: OperationState) -> None:
        state.op.regions.append(_parse_body(state))
        state.op.regions.append(_parse_body(state) if state.parser.accept_token("else") else [])

    def print(self, state: PrintState) -> str:
        return " else ".join(state.print_region(region) for region in state.op.regions if region)


_BOOL = TypeConstraint("i1", lambda type: type is I1)
if_ = OpDefinition(
    "scf.if",
    Operand("condition", _BOOL),
    RESULTS,
    _IfRegions(),
    ATTRIBUTES,
    result=None,
    effects=Effect.NONE,
    traits=Trait.CONTROL_FLOW,
)


@if_.verifier
def _verify_if(op: Operation, condition: Type) -> None:
    for region in op.regions if op.results or op.regions[1] else op.regions[:1]:
        _verify_body(op, region, [])


@if_.semantics
def _interpret_if(context: OpContext, condition: Scalar) -> list[RuntimeValue]:
    context.add_precondition(~condition.poison, "the condition is not poison")
    state, (then_region, else_region), holds = context.state, context.op.regions, condition.value < 0
    if holds in (TRUE, FALSE):
        region = then_region if holds is TRUE else else_region
        return run_region(context, state, region[0], []) if region else []
    reject_tracked_values(context)
    branch_results = []
    for guard, region in ((holds, then_region), (~holds, else_region)):
        inner = state.fork(guard)
        branch_results.append(run_region(context, inner, region[0], []) if region else [])
        state.merge(inner, guard)
    return [merge_values(holds, *pair) for pair in zip(*branch_results, strict=True)]


# for and forall


class _LoopCarriedOperands(Directive):
    """`keyword(%argument = %init, ...) -> (types)`"""

    def __init__(self, keyword: str, group: Operands) -> None:
        self.keyword, self.group = keyword, group

    def parse(self, state: OperationState) -> None:
        parser = state.parser

        def parse_assignment() -> tuple[str, Value]:
            name = _parse_argument_name(state)
            parser.expect_token("=")
            return name, parser.parse_operand()

        pairs = parser.parse_delimited_list("(", parse_assignment) if parser.accept_token(self.keyword) else []
        RESULTS.parse(state)
        types = state.result_types or []
        state.groups[self.group.name] = [value for _, value in pairs]
        parser.record_operand_types(state.op, state.groups[self.group.name], types)
        state.region_arguments += [Value(name, type) for (name, _), type in zip(pairs, types, strict=True)]

    def print(self, state: PrintState) -> str:
        inits, arguments = state.groups[self.group.name], state.op.regions[0][0].arguments
        pairs = zip(arguments[len(arguments) - len(inits) :], inits, strict=True)
        assignments = join_with_commas(
            f"{state.format_names([argument])} = {state.format_names([init])}" for argument, init in pairs
        )
        return (
            f"{self.keyword}({assignments}) -> ({join_with_commas(init.type for init in inits)})" if inits else ""
        )


def _parse_argument_name(state: OperationState) -> str:
    if not state.parser.peek_token().startswith("%"):
        state.parser.raise_expected("an argument")
    return state.parser.consume_token()


class _InductionVariable(Directive):
    def parse(self, state: OperationState) -> None:
        state.region_arguments.append(Value(_parse_argument_name(state), INDEX))

    def print(self, state: PrintState) -> str:
        return state.format_names(state.op.regions[0][0].arguments[:1])


class _InductionVariableType(Directive):
    def parse(self, state: OperationState) -> None:
        type = state.region_arguments[0].type = (
            state.parser.parse_type() if state.parser.accept_token(":") else INDEX
        )
        state.op.stated_types += [(state.groups[bound.name][0], type) for bound in _BOUNDS]

    def print(self, state: PrintState) -> str:
        return "" if state.op.operands[0].type is INDEX else f": {state.op.operands[0].type}"


class _LoopBody(Directive):
    region_count = 1

    def __init__(self, terminator_name: str) -> None:
        self._terminator_name = terminator_name

    def parse(self, state: OperationState) -> None:
        state.op.regions.append(_parse_body(state, state.region_arguments, self._terminator_name))

    def print(self, state: PrintState) -> str:
        return state.print_region(state.op.regions[0], False)


_INTEGER = TypeConstraint("a signless integer or index", lambda type: is_signless(type) or type is INDEX)
_BOUNDS = [Operand(name, _INTEGER) for name in ("lower bound", "upper bound", "step")]
_UNSIGNED, _INITS = UnitKeyword("unsigned", "unsignedCmp"), Operands("inits")

for_ = OpDefinition(
    "scf.for",
    *(_UNSIGNED, _InductionVariable(), "=", _BOUNDS[0], "to", _BOUNDS[1], "step", _BOUNDS[2]),
    *(_LoopCarriedOperands("iter_args", _INITS), _InductionVariableType(), _LoopBody(YIELD), ATTRIBUTES),
    result=None,
    segments=False,
    effects=Effect.NONE,
    traits=Trait.CONTROL_FLOW | Trait.LOOP,
)
for_.groups.append(_INITS)


@for_.verifier
def _verify_for(op: Operation, lower: Type, upper: Type, step: Type, inits: list[Type]) -> None:
    verify_that(lower is upper is step, f"expected bounds and a step of one type, got {lower}, {upper} and {step}")
    verify_that(
        inits == [result.type for result in op.results],
        f"expected the inits' types ({join_with_commas(inits)}) as results, got ({format_types(op.results)})",
    )
    _verify_body(op, op.regions[0], [lower, *inits])


@for_.semantics
def _interpret_for(
    context: OpContext, lower: Scalar, upper: Scalar, step_size: Scalar, inits: list[RuntimeValue]
) -> list[RuntimeValue]:
    def convert_bound(bound: Term) -> Index:
        width = get_runtime_width(context.op.operands[0].type)
        return Index([wrap_unsigned(bound, width) if _UNSIGNED.get_keyword(context.op) else bound])

    lower_bounds, upper_bounds, steps = map(
        convert_bound, context.resolve_indices([lower, upper, step_size], "a bound or step")
    )
    return run_for(context, lower_bounds, upper_bounds, steps, inits)


_FORALL_BOUNDS = [MixedIndexList(f"static{name}", "()") for name in ("LowerBound", "UpperBound", "Step")]


class _ForallRanges(Directive):
    """`(%i, ...) in (upper)`, or `(%i, ...) = (lower) to (upper) step (steps)`."""

    def parse(self, state: OperationState) -> None:
        parser, (lower, upper, steps) = state.parser, _FORALL_BOUNDS
        state.region_arguments += [
            Value(name, INDEX) for name in parser.parse_delimited_list("(", lambda: _parse_argument_name(state))
        ]
        if parser.accept_token("in"):
            upper.parse(state)
            for directive, default in ((lower, 0), (steps, 1)):
                state.groups[directive.name] = []
                state.op.attributes[directive.attribute_name] = DenseArray(
                    I64, (default,) * len(state.region_arguments)
                )
            return
        for keyword, directive in zip(("=", "to", "step"), _FORALL_BOUNDS, strict=True):
            parser.expect_token(keyword)
            directive.parse(state)

    def print(self, state: PrintState) -> str:
        counters = state.op.regions[0][0].arguments[: len(_FORALL_BOUNDS[0].get_static_values(state.op))]
        return "({}) = {} to {} step {}".format(
            state.format_names(counters), *(part.print(state) for part in _FORALL_BOUNDS)
        )


_OUTPUTS = Operands("outputs", RANKED)
forall = OpDefinition(
    "scf.forall",
    *(_ForallRanges(), _LoopCarriedOperands("shared_outs", _OUTPUTS), _LoopBody(IN_PARALLEL), ATTRIBUTES),
    result=None,
    segments=True,
    effects=Effect.NONE,
    traits=Trait.CONTROL_FLOW | Trait.LOOP | Trait.PARALLEL_LOOP,
)
forall.groups += [*_FORALL_BOUNDS, _OUTPUTS]
forall.printed_attributes |= {part.attribute_name for part in _FORALL_BOUNDS}
forall.inherent_attributes |= {*forall.printed_attributes, "mapping"}
forall.semantics(run_forall)


@forall.verifier
def _verify_forall(
    op: Operation, lower: tuple[int, ...], upper: tuple[int, ...], steps: tuple[int, ...], outputs: list[Type]
) -> None:
    verify_that(
        len(lower) == len(upper) == len(steps),
        f"expected as many lower bounds, upper bounds and steps, got {len(lower)}, {len(upper)} and {len(steps)}",
    )
    verify_that(
        outputs == [result.type for result in op.results],
        f"expected the outputs' types ({join_with_commas(outputs)}) as results, got ({format_types(op.results)})",
    )
    _verify_body(op, op.regions[0], [*[INDEX] * len(lower), *outputs], IN_PARALLEL)
    block = op.regions[0][0]
    for write in block.operations[-1].iter_children():
        is_shared = write.operands[1:] and write.operands[1] in block.arguments[len(lower) :]
        verify_that(
            is_shared or not write.name.startswith("tensor."),
            f"expected the dest of {write.name} (line {write.line}) to be a shared output",
        )


class _InParallelRegion(Directive):
    region_count = 1

    def parse(self, state: OperationState) -> None:
        state.op.regions.append(state.parser.parse_region() or [Block()])

    def print(self, state: PrintState) -> str:
        return state.print_region(state.op.regions[0], False)


in_parallel = define_terminator(
    IN_PARALLEL, _InParallelRegion(), ATTRIBUTES, effects=Effect.SHARED_OUTPUT_WRITE, traits=Trait.CONTROL_FLOW
)
in_parallel.verifier(
    lambda op: verify_that(len(op.regions[0]) == 1, f"expected a region of one block, got {len(op.regions[0])}")
)


@in_parallel.semantics
def _interpret_in_parallel(context: OpContext) -> list[RuntimeValue]:
    if not context.state.writes and context.op.regions[0][0].operations:  # the loop is uninterpreted
        raise UnmodeledOpError
    context.run_block(context.state, context.op.regions[0][0], [])
    record_full_accesses(context)
    return []
