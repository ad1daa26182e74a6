"""Files and their `// -----` chunks."""

import re
from pathlib import Path
from typing import NamedTuple

from foldcheck.syntax.ir.errors import InputError
from foldcheck.syntax.ir.limits import MAX_FILE_BYTES

SPLIT_MARKER = "// -----"


class Chunk(NamedTuple):
    """An independent part of a file. `line` is the line of the file on which `text` starts."""

    text: str
    line: int = 1


def read_source_text(path: Path) -> str:
    """Return the text of the file at `path`. Raises InputError if it is unreadable, too large or bytecode."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    if text.startswith("ML\udcefR"):
        raise InputError("expected MLIR text, got bytecode; convert it with mlir-opt first")
    return text


def split_chunks(text: str) -> list[Chunk]:
    """Return the chunks of `text`, split as `--split-input-file` does."""
    chunks, line = [], 1
    for part in re.split(f"{SPLIT_MARKER}(?!0)-*", text):
        chunks.append(Chunk(part, line))
        line += part.count("\n")
    return chunks


def is_blank(text: str) -> bool:
    """Return True if `text` has only whitespace and comments."""
    return re.fullmatch(r"(?:\s|//[^\n]*+)*+", text) is not None
