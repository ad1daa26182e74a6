"""The checks of function pairs, modules and rules."""
