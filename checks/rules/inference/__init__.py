"""Infers the weakest precondition of a rule."""
