"""The ops of the `scf` dialect."""
