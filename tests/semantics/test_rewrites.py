"""The rewrites in `rewrites/`. Each chunk has a `@before`, an `@after` and its verdict in a comment."""

import re
import subprocess

import pytest
from op_families import list_core_ops
from rewrite_chunks import CHUNKS, extract_function, get_expected_verdict

import foldcheck
from foldcheck.semantics.op_definition import OP_DEFINITIONS


@pytest.mark.parametrize("location", CHUNKS)
def test_rewrite_has_the_expected_verdict(location, no_tools):
    text = CHUNKS[location]
    is_decided = get_expected_verdict(text).startswith(("proved", "refuted"))
    report = foldcheck.verify_text(
        extract_function(text, "before", "after"),
        extract_function(text, "after", "before"),
        foldcheck.Settings(timeout=60 if is_decided else 10),
    )
    (result,) = (result for result in report.results if result.name == "rewritten")
    assert f"{result.verdict} {result.kind or ''}".strip() == get_expected_verdict(text), (
        f"{result.message}\n{text}"
    )
    assert "custom syntax" not in result.message
    if result.kind in ("value", "shape", "undefined"):
        assert result.counterexample is not None


@pytest.mark.parametrize("verdict", ["proved", "refuted"])
def test_every_op_with_semantics_has_a_rewrite(verdict):
    code = (re.sub("//.*", "", text) for text in CHUNKS.values() if get_expected_verdict(text).startswith(verdict))
    covered_ops = {name for text in code for name in re.findall(r"[a-z]+\.[a-z_.]+", text)}
    assert {name for name in list_core_ops() if OP_DEFINITIONS[name].interpret} - covered_ops == set()


def test_mlir_accepts_the_valid_rewrites(mlir_opt):
    valid = [text for text in CHUNKS.values() if get_expected_verdict(text) not in ("refuted invalid-ir", "error")]
    command = [mlir_opt, "--split-input-file", "--allow-unregistered-dialect", "--mlir-disable-threading"]
    process = subprocess.run(command, input="// -----".join(valid), capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
