"""Compiles `.fold` text to rules."""
