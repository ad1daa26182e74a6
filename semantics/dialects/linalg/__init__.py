"""The ops of the `linalg` dialect."""
