"""The side effects and traits that an op's definition declares. Other modules test these, not op names."""

from collections.abc import Callable
from enum import Flag, auto

from foldcheck.syntax.ir.operation import Operation
lazy from foldcheck.syntax.memref_types import is_memref


class Effect(Flag):
    """The side effects of an op itself, without those of the ops in its regions. Undefined behavior is none."""

    NONE = 0
    READ = auto()  # of memory
    WRITE = auto()  # to memory
    SHARED_OUTPUT_WRITE = auto()  # to a result of the enclosing parallel loop
    UNKNOWN = auto()  # any effect, unless a declaration or a CSE probe shows that there is none


type Effects = Effect | Callable[[Operation], Effect]


def make_memref_effects(effect: Effect) -> Effects:
    """Return the effects of an op that has `effect` if an operand is a memref, and none on tensors."""
    return lambda op: effect if any(is_memref(value.type) for value in op.operands) else Effect.NONE


class Trait(Flag):
    """A property of all instances of an op."""

    NONE = 0

    # Structure
    TERMINATOR = auto()  # ends a block in an op of its own dialect
    CONSTANT = auto()  # returns its `value` attribute
    CALL = auto()  # calls the function that its `callee` attribute names
    FUNCTION_REFERENCE = auto()  # returns the function that its `value` attribute names
    CONTROL_FLOW = auto()  # runs its regions as ordinary code
    LOOP = auto()  # may run its region any number of times
    PARALLEL_LOOP = auto()  # its iterations write to shared outputs
    STRUCTURED = auto()  # runs its region at each point of an implicit loop nest
    LOOP_INDEX = auto()  # returns an index of the loop nest of its STRUCTURED parent

    # Tensors
    METADATA_ONLY = auto()  # reads the shape of a tensor, and no element
    CAST = auto()  # returns its `source` operand with another static shape or encoding
    ENCODING_CONVERSION = auto()  # an intentional copy to another encoding
    RESHAPE = auto()  # regroups the dims of its first operand, and keeps the elements in order
    NOFOLD = auto()  # may have the `nofold` attribute, which a rewrite must preserve
    REMATERIALIZABLE = auto()  # rewrites rely on its result, so each cone of a long function has a copy of it
    READS_FLOAT_BITS = auto()  # exposes the sign or the payload of a NaN

    # Accesses to the shared outputs of a parallel loop
    READS_ALL_ELEMENTS = auto()  # of each operand other than the `accessed_operand`
    VIEW = auto()  # its result is a slice of the buffer of the `accessed_operand`
    IN_PLACE_UPDATE = auto()  # its result is the buffer of the `accessed_operand`
    MASKABLE = auto()  # an enclosing op may mask its accesses

    # Replay
    STATIC_LOWERING = auto()  # MLIR 22 fails to lower it at some dynamic sizes
