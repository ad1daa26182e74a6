"""The `foldcheck` program."""

import gc
import sys

from foldcheck.streams import reserve_standard_descriptors, run_with_error_handler


def run() -> int:
    return run_with_error_handler(_import_and_run)


def _import_and_run() -> int:
    """Import the CLI, run it and return the exit code.

    Garbage collection is suppressed during imports and at exit, where it would take a sixth of a small run.
    """
    reserve_standard_descriptors()
    gc.disable()
    from foldcheck.cli import main

    gc.freeze()
    gc.enable()
    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    sys.exit(run())
