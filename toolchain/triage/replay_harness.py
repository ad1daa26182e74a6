"""Builds a program for MLIR's runner from a function and a counterexample."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.checks.refinement import value_formatting
from foldcheck.checks.refinement.explanation import get_elements
from foldcheck.semantics import effects
from foldcheck.semantics.op_definition import OP_DEFINITIONS, get_effects, has_trait
from foldcheck.semantics.op_traits import Effect, Trait
from foldcheck.semantics.state import State
from foldcheck.semantics.type_relations import Tiling, get_reassociation
from foldcheck.semantics.values import RuntimeValue, Scalar
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.assembly_format import BODY, SEGMENT_SIZES, make_function_type
from foldcheck.syntax.ir.attributes import (
    DYNAMIC,
    I1,
    I32,
    I64,
    ComplexType,
    DenseArray,
    FloatType,
    FunctionType,
    IntegerType,
    NumericType,
    StringAttr,
    SymbolRef,
    TensorType,
    Type,
    UnrankedTensorType,
    VectorType,
    format_nested_lists,
    format_scalar_literal,
    get_bit_width,
    get_element_type,
    join_with_commas,
)
from foldcheck.syntax.ir.op_names import CONSTANT_OP, FUNCTION_OP, RETURN_OP
from foldcheck.syntax.ir.operation import Function, Operation, Value
from foldcheck.toolchain import ir_editing

MAX_ELEMENT_COUNT = 1 << 18
ASSERTION_EXIT_CODE = 3

_CAST_OP, _PRINT_OP = "tensor.cast", "vector.print"

# A failed assertion prints its message and calls `abort`, which would not flush it.
_ABORT_OVERRIDE = f"""llvm.func @exit(i32)
llvm.func @abort() {{
  %code = llvm.mlir.constant({ASSERTION_EXIT_CODE} : i32) : i32
  llvm.call @exit(%code) : (i32) -> ()
  llvm.return
}}"""

_PACK_LOWERING_SCRIPT = Path(__file__).with_name("lower_pack.mlir")


class ReplayUnavailableError(Exception):
    """The counterexample cannot be replayed. The message has the reason."""


def _is_pack_op(op: Operation) -> bool:
    """Return True if `op` is a pack or an unpack that `_PACK_LOWERING_SCRIPT` lowers."""
    return has_trait(op, Trait.STATIC_LOWERING) and OP_DEFINITIONS[op.name].find_relation(Tiling) is not None


def has_pack_ops(function: Function) -> bool:
    return any(_is_pack_op(op) for member in list_with_callees(function) for op in member.op.walk())


def build_harness(
    function: Function,
    program: ParsedModule,
    arguments: Sequence[RuntimeValue],
    state: State,
    undefined_op: Operation | None,
) -> str:
    """Return a module whose `@main` calls `function`, and prints the sizes and element bits of each result.

    `execution` is foldcheck's evaluation of `function`, and is invalid after `undefined_op`, which has undefined
    behavior.
    """
    members, (_, copies) = list_with_callees(function), ir_editing.clone_program(program)
    names = {member.op: f"callee_{n}" if n else "subject" for n, member in enumerate(members)}
    runtime_values = {value: computed for entry in state.trace.entries for value, computed in entry.results}
    identity_functions: dict[Type, str] = {}
    body = function.body[0].operations
    defined_ops = body[: body.index(undefined_op) + 1] if undefined_op in body else body
    for member in members:
        copy = copies[member.op]
        if not ir_editing.is_single_block(copy):
            raise ReplayUnavailableError(f"@{member.name} has multiple blocks")
        ir_editing.strip_encodings(copy)
        for op in list(member.op.walk())[1:]:
            _sanitize_op(copies[op], op, member, names)
        # A callee may run at several sizes, and so may the ops in a loop.
        replacements = {
            copies[op]: list(
                _specialize_to_static_sizes(copies[op], [runtime_values[value] for value in op.operands])
            )
            for op in (defined_ops if member is function else ())
            if has_trait(op, Trait.STATIC_LOWERING) and all(value in runtime_values for value in op.operands)
        }
        copy.regions[0][0].operations = [new for op in copy.iter_children() for new in replacements.get(op, [op])]
        _insert_optimization_barriers(copy, identity_functions)
        type = make_function_type(copy.regions[0][0].arguments, copy.regions[0][0].operations[-1].operands)
        copy.name, copy.regions[0][0].operations[-1].name = FUNCTION_OP, RETURN_OP
        copy.attributes, copy.properties = (
            {"sym_name": StringAttr(names[member.op]), "function_type": type},
            frozenset(),
        )
    results = [value for _, value in state.trace.entries[-1].operands]
    type = copies[function.op].require_attribute("function_type", FunctionType)
    return "\n".join(
        [
            *(format_op(copies[member.op]) for member in members),
            *(
                f"{FUNCTION_OP} @{name}(%x: {t}) -> {t} {{\n  return %x : {t}\n}}"
                for t, name in identity_functions.items()
            ),
            f"{FUNCTION_OP} @main() {{\n  " + "\n  ".join(_emit_main_body(type, arguments, results)) + "\n}",
            _ABORT_OVERRIDE,
            *([_PACK_LOWERING_SCRIPT.read_text("utf-8").rstrip()] if has_pack_ops(function) else []),
            "",
        ]
    )


def _sanitize_op(copy: Operation, op: Operation, function: Function, names: Mapping[Operation, str]) -> None:
    """Rename the callees of `copy`, and reject an op that may call external code: the program runs natively."""
    if has_trait(op, Trait.ENCODING_CONVERSION):
        copy.name = _CAST_OP  # the encodings have been stripped
    is_safe = Effect.UNKNOWN not in get_effects(op) or effects.is_self_contained(copy)
    if not is_safe and op is not function.body[0].operations[-1]:
        raise ReplayUnavailableError(f"{op.name} is not in the allowlist of ops to execute")
    for name, reference in op.attributes.items():
        if isinstance(reference, SymbolRef):
            callee = function.lookup_symbol(reference)
            if not isinstance(callee, Function) or callee.op not in names:
                raise ReplayUnavailableError(f"{reference} has no body")
            copy.attributes[name] = SymbolRef((names[callee.op],))


def _specialize_to_static_sizes(op: Operation, operands: Sequence[RuntimeValue]) -> Iterator[Operation]:
    """Yield `op` between casts, specialized to the sizes that `operands` have in the counterexample."""
    retained_count = len(op.operands)
    if name := OP_DEFINITIONS[op.name].groups[-1].attribute_name:  # of the mixed list of its sizes
        sizes = op.require_attribute(name, DenseArray).values
        retained_count -= sizes.count(DYNAMIC)
        numbers = iter([size.value.lower_bound for size in operands[retained_count:] if isinstance(size, Scalar)])
        sizes = tuple(next(numbers) if n == DYNAMIC else n for n in sizes)
        op.attributes[name] = DenseArray(I64, sizes)
    if isinstance(segments := op.attributes.get(SEGMENT_SIZES), DenseArray):
        op.attributes[SEGMENT_SIZES] = DenseArray(I32, (*segments.values[:-1], 0))
    op.operands, element = op.operands[:retained_count], get_element_type(op.results[0].type)
    for n, tensor in enumerate(operands[: min(retained_count, 2)]):
        yield (
            cast := ir_editing.create_op(
                _CAST_OP, [op.operands[n]], [TensorType(_get_concrete_shape(tensor), element)]
            )
        )
        op.operands[n] = cast.results[0]
    if _is_pack_op(op):
        sizes = _get_concrete_shape(operands[1])
    elif not name:
        sizes = tuple(
            math.prod(_get_concrete_shape(operands[0])[dim] for dim in group) for group in get_reassociation(op)
        )
    result_cast = ir_editing.create_op(_CAST_OP, [Value("", TensorType(sizes, element))], [])
    result_cast.results, op.results = op.results, list(result_cast.operands)
    yield from (op, result_cast)


def _has_implicit_body(op: Operation) -> bool:
    """Return True if the name or the payload of `op` may imply its body."""
    definition = OP_DEFINITIONS.get(op.name)
    if definition is None:
        return effects.may_have_implicit_body(op)
    return Trait.STRUCTURED in definition.traits and BODY not in definition.directives


def _insert_optimization_barriers(function: Operation, identity_functions: dict[Type, str]) -> None:
    """Pass each result through a call, so that no fold or pattern of the lowering matches two ops together."""

    def create_identity_call(value: Value) -> Operation:
        name = identity_functions.setdefault(value.type, f"opaque_{len(identity_functions)}")
        return ir_editing.create_op("func.call", [value], [value.type], callee=SymbolRef((name,)))

    # The verifier of a named op checks its implicit body.
    named_ops = (op for op in function.walk() if _has_implicit_body(op))
    implicit_blocks = {block for op in named_ops for block in ir_editing.collect_blocks(op)}
    for block in (block for block in ir_editing.collect_blocks(function) if block not in implicit_blocks):
        ops, block.operations = block.operations, []
        for op in ops:
            block.operations.append(op)
            for n, result in enumerate(op.results):
                op.results[n] = Value("", result.type)
                block.operations.append(create_identity_call(op.results[n]))
                block.operations[-1].results = [result]
    # Bufferization drops an init that the body does not read, even where some elements are never written.
    for op in [op for op in function.walk() if has_trait(op, Trait.STRUCTURED) and not _has_implicit_body(op)]:
        op.regions[0][0].operations[:0] = map(create_identity_call, op.regions[0][0].arguments)


def _get_concrete_shape(value: RuntimeValue) -> tuple[int, ...]:
    sizes = value_formatting.get_sizes(value).numbers
    if sizes is None or min(sizes, default=0) < 0:
        raise ReplayUnavailableError(f"expected concrete, non-negative tensor sizes, got {sizes}")
    return sizes


def list_elements(value: RuntimeValue) -> list[Scalar]:
    """Return the elements of `value` in row-major order."""
    tensor = get_elements(value)
    positions = tensor.shape.enumerate_positions(MAX_ELEMENT_COUNT)
    if positions is None:
        raise ReplayUnavailableError(f"a tensor has more than {MAX_ELEMENT_COUNT} elements")
    return [tensor[position] for position in positions]


def _emit_main_body(
    type: FunctionType, arguments: Sequence[RuntimeValue], results: Sequence[RuntimeValue]
) -> Iterator[str]:
    for n, (value, input) in enumerate(zip(arguments, type.inputs, strict=True)):
        yield from _emit_argument(f"%in{n}", value, input)
    names = join_with_commas(f"%out{n}" for n in range(len(results)))
    call = f"call @subject({join_with_commas(f'%in{n}' for n in range(len(arguments)))}) : {type}"
    yield f"{names} = {call}" if names else call
    yield from (f"%zero = {CONSTANT_OP} 0 : index", f"%one = {CONSTANT_OP} 1 : index")
    for n, (value, output) in enumerate(zip(results, type.results, strict=True)):
        yield from _emit_print_value(f"%out{n}", value, output)
    yield "return"


def _emit_argument(name: str, value: RuntimeValue, type: Type) -> Iterator[str]:
    element = _validate_element_type(get_element_type(type))
    literals = [format_scalar_literal(scalar.bits.lower_bound, element) for scalar in list_elements(value)]
    if isinstance(element, ComplexType) and element is type:
        parts = literals[0].strip("()").split(", ")
        yield (
            f"{name} = complex.constant "
            f"[{join_with_commas(f'{part} : {element.element}' for part in parts)}] : {type}"
        )
    elif element is type:
        yield f"{name} = {CONSTANT_OP} {literals[0]}" + f" : {type}" * (type is not I1)
    else:
        static = type if isinstance(type, VectorType) else TensorType(_get_concrete_shape(value), element)
        source = (
            f"{CONSTANT_OP} dense<{format_nested_lists(literals, static.shape)}>" if literals else "tensor.empty()"
        )
        yield f"{name}{'_static' * (static is not type)} = {source} : {static}"
        if static is not type:
            yield f"{name} = {_CAST_OP} {name}_static : {static} to {type}"


def _validate_element_type(element: Type) -> Type:
    """Return `element`. Raises ReplayUnavailableError if the harness cannot create or print its values."""
    part = element.element if isinstance(element, ComplexType) else element
    if not isinstance(part, NumericType) or (isinstance(part, IntegerType) and part.signedness):
        raise ReplayUnavailableError(f"cannot create or print values of type {element}")
    return element


def get_word_widths(element: Type) -> list[int]:
    """Return the bit widths of the words in which an `element` is printed, least significant first."""
    if isinstance(element, ComplexType):
        return get_word_widths(element.element) * 2
    return [min(get_bit_width(element) - 64 * n, 64) for n in range(math.ceil(get_bit_width(element) / 64))]


def _emit_print_value(name: str, value: RuntimeValue, type: Type) -> Iterator[str]:
    element = _validate_element_type(get_element_type(type))
    if element is type:
        yield from _emit_print_scalar(name, element)
        return
    if isinstance(type, VectorType):
        for dim, size in enumerate(type.shape):
            yield from (
                f"{name}_size{dim} = {CONSTANT_OP} {size} : index",
                f"{_PRINT_OP} {name}_size{dim} : index",
            )
        for n, position in enumerate(itertools.product(*map(range, type.shape))):
            yield f"{name}_{n} = vector.extract {name}{list(position)} : {element} from {type}"
            yield from _emit_print_scalar(f"{name}_{n}", element)
        return
    rank = len(value_formatting.get_sizes(value))
    if isinstance(type, UnrankedTensorType):
        ranked = TensorType((DYNAMIC,) * rank, element)
        yield f"{name}_ranked = {_CAST_OP} {name} : {type} to {ranked}"
        name, type = f"{name}_ranked", ranked
    for dim in range(rank):
        yield f"{name}_dim{dim} = {CONSTANT_OP} {dim} : index"
        yield f"{name}_size{dim} = tensor.dim {name}, {name}_dim{dim} : {type}"
        yield f"{_PRINT_OP} {name}_size{dim} : index"
    yield from (f"scf.for %i{dim} = %zero to {name}_size{dim} step %one {{" for dim in range(rank))
    yield (
        f"  {name}_element = tensor.extract {name}[{join_with_commas(f'%i{dim}' for dim in range(rank))}] : {type}"
    )
    yield from (f"  {line}" for line in _emit_print_scalar(f"{name}_element", element))
    yield from "}" * rank


def _emit_print_scalar(name: str, type: Type) -> Iterator[str]:
    if isinstance(type, ComplexType):
        for part in ("re", "im"):
            yield f"{name}_{part} = complex.{part} {name} : {type}"
            yield from _emit_print_scalar(f"{name}_{part}", type.element)
    elif isinstance(type, FloatType):
        yield f"{name}_bits = arith.bitcast {name} : {type} to i{type.width}"
        yield from _emit_print_scalar(f"{name}_bits", IntegerType(type.width))
    elif get_bit_width(type) > 64:
        rest = IntegerType(get_bit_width(type) - 64)
        yield f"{name}_low = arith.trunci {name} : {type} to i64"
        yield f"{_PRINT_OP} {name}_low : i64"
        yield f"{name}_by = {CONSTANT_OP} 64 : {type}"
        yield f"{name}_down = arith.shrui {name}, {name}_by : {type}"
        yield f"{name}_high = arith.trunci {name}_down : {type} to {rest}"
        yield from _emit_print_scalar(f"{name}_high", rest)
    else:
        yield f"{_PRINT_OP} {name} : {type}"
