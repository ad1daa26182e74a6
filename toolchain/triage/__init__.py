"""Bisects, reduces and replays a refutation."""
