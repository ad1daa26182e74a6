"""The rewrites in tests/rewrites."""

import re

from paths import ROOT

from foldcheck.syntax.source import split_chunks

CHUNKS = {
    f"{path.name}:{chunk.line}": chunk.text
    for path in sorted((ROOT / "tests/rewrites").glob("*.mlir"))
    for chunk in split_chunks(path.read_text())
}


def get_expected_verdict(text):
    (expected,) = re.findall(r"^// expect: (.+)$", text, re.MULTILINE)
    return expected


def extract_function(text, retained_name, removed_name):
    """Return `text` without `@removed_name`, with `@retained_name` as `@rewritten`. Lines do not move."""
    pattern = rf"^func\.func @{removed_name}\(.*?^\}}$"
    text, count = re.subn(pattern, lambda match: "\n" * match[0].count("\n"), text, flags=re.MULTILINE | re.DOTALL)
    assert count == 1
    return text.replace(f"@{retained_name}(", "@rewritten(")
