"""The semantics of ops: terms, tensors, the interpreter, and one module for each family of ops."""
