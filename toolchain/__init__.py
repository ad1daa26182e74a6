"""Runs MLIR's tools, and parses their logs and RUN lines."""
