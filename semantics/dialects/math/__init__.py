"""The ops of the `math` dialect."""
