"""The names of the ops that parsers and builders treat as structure."""

MODULE_OP = "builtin.module"
FUNCTION_OP = "func.func"
RETURN_OP = "func.return"
CONSTANT_OP = "arith.constant"

# Rules have syntax of their own for these.
FROM_ELEMENTS_OP = "tensor.from_elements"
YIELD_OP = "tensor.yield"
