"""The semantics of loops: unrolling, recurrences, closed forms and races."""
