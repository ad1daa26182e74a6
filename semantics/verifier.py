"""Checks that a function is valid IR."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait, is_terminator
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.smt.context import term_scope
from foldcheck.syntax.assembly_format import make_function_type
from foldcheck.syntax.ir.attributes import NumberAttr, SymbolRef, join_with_commas
from foldcheck.syntax.ir.errors import InvalidIRError, verify_that
from foldcheck.syntax.ir.op_names import FUNCTION_OP, MODULE_OP, RETURN_OP
from foldcheck.syntax.ir.operation import Function, Operation, Region, Value

BUILT_IN_OPS = (MODULE_OP, FUNCTION_OP, RETURN_OP)  # verified without a definition


class InvalidOpError(InvalidIRError):
    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(f"{op.name}: {reason}", op.line)
        self.op = op


@contextmanager
def attribute_errors_to(op: Operation) -> Iterator[None]:
    """Re-raise an InvalidIRError from the block as an InvalidOpError of `op`."""
    try:
        yield
    except InvalidOpError:
        raise
    except InvalidIRError as error:
        raise InvalidOpError(op, error.message) from None


def verify_structure(function: Function) -> None:
    """Verify the version-independent rules: uses match definitions, and calls and returns match signatures."""
    with attribute_errors_to(function.op):
        region_count = len(function.op.regions)
        verify_that(function.op.name != FUNCTION_OP or region_count == 1, f"expected 1 region, got {region_count}")
        entry_types = make_function_type(function.body[0].arguments, []).inputs
        verify_that(
            entry_types == function.type.inputs,
            f"expected entry block arguments ({join_with_commas(function.type.inputs)}), "
            f"got ({join_with_commas(entry_types)})",
        )
        verify_that(
            all(block.operations for block in function.body),
            "expected a terminator in each block, got an empty block",
        )
    for op in function.op.walk():
        for value, stated_type in op.stated_types:
            if value.type is not stated_type:
                raise InvalidOpError(op, f"{value.name} is used as {stated_type}, but has type {value.type}")
        if has_trait(op, Trait.CALL | Trait.FUNCTION_REFERENCE):
            with attribute_errors_to(op):
                _verify_call(op, function)
        for block in (block for region in op.regions for block in region):
            for inner in filter(is_terminator, block.operations):
                if inner is not block.operations[-1] or inner.name.partition(".")[0] != op.name.partition(".")[0]:
                    raise InvalidOpError(
                        inner, f"expected to be the last op of a block in an op of its dialect, found in {op.name}"
                    )
    for block in function.body:
        last = block.operations[-1]
        for op in block.operations:
            if op.name == RETURN_OP and op is not last:
                raise InvalidOpError(op, f"expected to be the last op of its block, which ends in {last.name}")
        if last.name in OP_DEFINITIONS:
            raise InvalidOpError(last, "expected a function terminator as the last op of the block")
        returned_types = make_function_type(last.operands, []).inputs
        if is_return(last, function) and returned_types != function.type.results:
            raise InvalidOpError(
                last,
                f"operand types ({join_with_commas(returned_types)}) differ from the results of {function.type}",
            )
    if len(function.body) == 1:
        _verify_dominance(function.body, set())


def is_return(op: Operation, function: Function) -> bool:
    return op.name in (RETURN_OP, f"{function.op.name.partition('.')[0]}.return")


def _verify_call(op: Operation, caller: Function) -> None:
    is_call = has_trait(op, Trait.CALL)
    name = op.require_attribute("callee" if is_call else "value", SymbolRef)
    callee = caller.lookup_symbol(name)
    declaration = callee.op if isinstance(callee, Function) else callee
    if declaration is None or not declaration.is_function:
        raise InvalidIRError(f"{name} is not a function")
    declared_type = declaration.attributes["function_type"]
    used_types = (
        [make_function_type(op.operands, op.results)] if is_call else [result.type for result in op.results]
    )
    verify_that(
        used_types == [declared_type],
        f"expected the type of {name}, {declared_type}, got {join_with_commas(used_types)}",
    )


def _verify_dominance(region: Region, defined: set[Value]) -> None:
    """Verify that definitions precede uses, except inside unregistered ops, whose regions may be graphs."""
    for block in region:
        defined.update(block.arguments)
        for op in block.operations:
            is_registered = op.name in OP_DEFINITIONS
            for value in op.operands + ([] if is_registered else op.collect_captures()):
                if value not in defined:
                    raise InvalidOpError(op, f"{value.name} is used before it is defined")
            for inner in op.regions if is_registered else ():
                _verify_dominance(inner, defined)
            defined.update(op.results)


def verify_ops(function: Function) -> None:
    """Run the verifier of each registered op, as of MLIR 22."""
    constants: dict[Value, int] = {}
    with term_scope():
        for op in function.op.walk():
            if definition := OP_DEFINITIONS.get(op.name):
                try:
                    definition.verify(op, constants)
                except InvalidIRError as error:
                    raise InvalidOpError(op, error.message) from None
            if (
                definition
                and Trait.CONSTANT in definition.traits
                and isinstance(number := op.attributes["value"], NumberAttr)
            ):
                constants[op.results[0]] = number.value
            is_no_loop_nest = op.name == FUNCTION_OP or (definition and Trait.STRUCTURED not in definition.traits)
            for inner in op.iter_children() if op.regions and is_no_loop_nest else ():
                if has_trait(inner, Trait.LOOP_INDEX):
                    raise InvalidOpError(inner, f"expected a structured op as the parent, got {op.name}")


def list_with_callees(function: Function) -> list[Function]:
    """Return `function` and all parsed functions that it references, directly or transitively."""
    functions = {function.op: function}
    pending = [function]
    while pending:
        caller = pending.pop()
        for callee in map(caller.lookup_symbol, sorted(caller.op.collect_references(), key=str)):
            if isinstance(callee, Function) and callee.op not in functions and not callee.op.parse_error:
                functions[callee.op] = callee
                pending.append(callee)
    return list(functions.values())


def find_first_verifier_error(function: Function, *checks: Callable[[Function], None]) -> InvalidOpError | None:
    """Return the first error that `checks` raise for `function` or one of its callees, or None."""
    try:
        for member in list_with_callees(function):
            for check in checks:
                check(member)
    except InvalidOpError as fault:
        return fault
    return None
