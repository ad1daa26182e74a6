"""Parses `.fold` files."""
