"""Generates and mutates programs, and runs them through an opt tool."""
