"""One driver for each command."""
