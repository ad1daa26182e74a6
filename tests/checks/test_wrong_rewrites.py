"""Wrong rewrites that need several features at once. Each must stay unproved, in a short or a long function."""

import pytest
from paths import ROOT
from rewrite_chunks import extract_function

import foldcheck

FILES = sorted((ROOT / "tests/wrong_rewrites").glob("*.mlir"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_wrong_rewrite_is_not_proved(file, mlir_opt):
    text, settings = file.read_text(), foldcheck.Settings(mlir_opt, timeout=2)
    report = foldcheck.verify_text(
        extract_function(text, "before", "after"), extract_function(text, "after", "before"), settings
    )
    (result,) = (result for result in report.results if result.name == "rewritten")
    assert result.verdict in ("refuted", "unknown", "unsupported"), result.message
    assert result.kind != "invalid-ir" and "custom syntax" not in result.message
