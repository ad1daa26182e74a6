"""Writes output files atomically."""

import os
from pathlib import Path

from foldcheck.syntax.ir.errors import InputError


def write_file_atomically(path: Path, text: str) -> None:
    """Write `text` to `path`, so that an interrupt leaves the old text or the new. Raises InputError."""
    path = path.resolve()
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary_path.write_text(text, "utf-8", "surrogateescape")
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
