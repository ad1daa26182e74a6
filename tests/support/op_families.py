"""Partitions the ops by the test files that cover them."""

from foldcheck.semantics.op_definition import OP_DEFINITIONS


def list_loop_ops():
    """Return the structured, control-flow and vector ops."""
    return {
        name
        for name in OP_DEFINITIONS
        if name.startswith(("linalg.", "scf.", "vector.", "bufferization."))
        or name.endswith(("pack", "parallel_insert_slice"))
    }


def list_arithmetic_ops():
    """Return the math, complex, sparse and scaling ops."""
    prefixes = ("math.", "complex.", "sparse_tensor.", "arith.scaling_")
    return {name for name in OP_DEFINITIONS if name.startswith(prefixes)} - {"complex.constant"}


def list_core_ops():
    """Return all other ops."""
    return set(OP_DEFINITIONS) - list_loop_ops() - list_arithmetic_ops()
