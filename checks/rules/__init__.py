"""Rules: rewrites with metavariables, proved once for every rank, shape and encoding."""
