"""Parses MLIR text to IR, and prints IR as text."""
