"""MLIR's data structures."""
