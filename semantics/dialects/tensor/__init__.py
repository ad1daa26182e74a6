"""The ops of the `tensor` dialect."""
