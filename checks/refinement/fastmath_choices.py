"""The ways in which a proof may resolve the nondeterministic results of fastmath ops in `before`."""

from foldcheck.checks.refinement.vc_generator import FunctionPair
from foldcheck.semantics import fastmath
from foldcheck.semantics.dialects.arith.floats import DICTIONARY_FASTMATH, FASTMATH
from foldcheck.semantics.op_definition import OP_DEFINITIONS, has_trait
from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.verifier import list_with_callees
from foldcheck.syntax.ir.attributes import FloatType, TensorType
from foldcheck.syntax.ir.operation import Function, Operation


def _find_nondeterministic_ops(function: Function) -> list[tuple[str, fastmath.FastMathFlagSet]]:
    """Return the name and flags of each op whose result is nondeterministic."""
    ops = (op for callee in list_with_callees(function) for op in callee.op.walk())
    return [(op.name, flags) for op in ops if (flags := _get_nondeterministic_flags(op))]


def _get_nondeterministic_flags(op: Operation) -> fastmath.FastMathFlagSet:
    """Return the fastmath flags that change the value of `op`, or the encoding to which it converts."""
    if (definition := OP_DEFINITIONS.get(op.name)) is None:
        return frozenset()
    if "fastmath" in op.attributes and not {FASTMATH, DICTIONARY_FASTMATH}.isdisjoint(definition.directives):
        return FASTMATH.get_flags(op) & fastmath.VALUE_CHANGING_FLAGS
    types = [value.type for value in op.results] if Trait.ENCODING_CONVERSION in definition.traits else []
    return frozenset(str(type.encoding) for type in types if isinstance(type, TensorType) and type.encoding)


def _may_read_nan_bits(op: Operation) -> bool:
    if op.name in OP_DEFINITIONS:
        return has_trait(op, Trait.READS_FLOAT_BITS)
    return bool(op.results) and any(isinstance(value.type, FloatType) for value in op.operands)


def list_fastmath_choices(pair: FunctionPair) -> list[fastmath.FastMath | None]:
    """Return the choices to try for `pair.before`, in order. None is the default choice."""
    if not _find_nondeterministic_ops(pair.before):
        reads_bits = any(map(_may_read_nan_bits, pair.before.op.walk()))
        return [None, fastmath.FastMath([], relaxed=True)] if reads_bits else [None]
    retained_ops = _find_nondeterministic_ops(pair.after)
    return [
        fastmath.FastMath(retained_ops),
        fastmath.FastMath(retained_ops, relaxed=True),
        *([fastmath.FastMath([])] if retained_ops else []),
    ]
