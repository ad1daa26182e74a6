"""Compares all that is outside function bodies, and combines that with the verdicts on the bodies."""
