"""One module for each family of ops. `OP_DEFINITIONS` imports them by file name, when an op first needs one."""
