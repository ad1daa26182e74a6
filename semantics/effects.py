"""Classifies an uninterpreted op by its name, as it may have no definition that states its effects and traits."""

from foldcheck.syntax.ir.attributes import SymbolRef
from foldcheck.syntax.ir.operation import Operation

# The ops of these dialects return and run their regions as ordinary code, except as listed below.
_ORDINARY_DIALECTS = frozenset(
    {
        "affine",
        "arith",
        "bufferization",
        "complex",
        "index",
        "linalg",
        "math",
        "memref",
        "scf",
        "tensor",
        "ub",
        "vector",
    }
)
# A pure op of these dialects is a function of its operands. Others may also depend on the executing threads.
_FUNCTIONAL_DIALECTS = _ORDINARY_DIALECTS | {
    *("builtin", "llvm", "quant", "shape", "sparse_tensor", "tosa", "chlo", "mhlo", "stablehlo", "torch", "onnx"),
    *("flow", "util", "iree_encoding", "iree_linalg_ext", "iree_tensor_ext"),
}
# No op of these dialects, except a print, accesses anything but the program's own values.
_SELF_CONTAINED_DIALECTS = (_ORDINARY_DIALECTS | {"func"}) - {"bufferization", "memref"}
_FULL_READER_DIALECTS = ("arith", "math", "linalg", "bufferization")
_UNREPEATABLE_SUFFIXES = (".while", ".freeze", ".undef", ".Undef")
_MEMORY_ACCESSES = ("llvm.load", "llvm.store", "llvm.alloca")
_MAY_NOT_RETURN = ("scf.while", "ub.unreachable", "vector.print")
_TRAP_SUFFIXES = ("trap", "unreachable")
_TRAP_FUNCTIONS = ("abort", "exit", "_exit", "__assert_fail")


def get_dialect(op: Operation) -> str:
    return op.name.partition(".")[0]


def may_not_return(op: Operation) -> bool:
    """Return True unless `op` and all ops in its regions are known to return."""
    return any(
        inner.name in _MAY_NOT_RETURN
        or not (get_dialect(inner) in _ORDINARY_DIALECTS or inner.name in _MEMORY_ACCESSES)
        for inner in op.walk()
    )


def is_repeatable(op: Operation) -> bool:
    """Return False if `op`, even without effects, may not terminate or may return a different result each time."""
    return not any(inner.name.endswith(_UNREPEATABLE_SUFFIXES) for inner in op.walk())


def may_be_convergent(op: Operation) -> bool:
    """Return True if the results of the pure `op` may depend on which threads run it, as those of a shuffle do."""
    return any(
        (inner.operands and inner.results and get_dialect(inner) not in _FUNCTIONAL_DIALECTS)
        or inner.name in ("llvm.call_intrinsic", "llvm.inline_asm")
        for inner in op.walk()
    )


def runs_region_unchanged(op: Operation) -> bool:
    """Return True if the ops in the regions of `op` are known to have their usual semantics and preconditions."""
    return get_dialect(op) in _ORDINARY_DIALECTS - {"vector"}


def may_bind_region_ops(op: Operation) -> bool:
    """Return True if an op in a region of `op` may get its value from `op`, as `linalg.index` does."""
    return get_dialect(op) not in ("scf", "affine", "memref")


def is_assertion(op: Operation) -> bool:
    return op.name.endswith(("assert", "assume"))


def is_trap(op: Operation) -> bool:
    callee = op.attributes.get("callee")
    return op.name.endswith(_TRAP_SUFFIXES) or (
        isinstance(callee, SymbolRef) and callee.path[-1] in _TRAP_FUNCTIONS
    )


def is_self_contained(op: Operation) -> bool:
    """Return True if the dialect of `op` implies that it runs no external code, apart from its callees."""
    return get_dialect(op) in _SELF_CONTAINED_DIALECTS and op.name != "vector.print"


def reads_all_elements(op: Operation) -> bool:
    """Return True if the unregistered `op` reads or overwrites each element of its operands."""
    return get_dialect(op) in _FULL_READER_DIALECTS


def may_read_float_bits(op: Operation) -> bool:
    """Return True if the unregistered `op` may expose the sign or the payload of a NaN."""
    return op.name.endswith(("bitcast", "copysign"))


def may_have_implicit_body(op: Operation) -> bool:
    """Return True if the name of the unregistered `op` may imply its body."""
    return get_dialect(op) == "linalg"
