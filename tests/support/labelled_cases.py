"""The labelled rewrites in tests/cases."""

import json

import pytest
from paths import ROOT

CASES = {path.parent: json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/cases/*/case.json"))}


def parametrize_cases(predicate=lambda directory, case: True):
    """Return a mark that parametrizes a test over the cases that `predicate` accepts."""
    parameters = [
        pytest.param(directory, case, id=directory.name)
        for directory, case in CASES.items()
        if predicate(directory, case)
    ]
    return pytest.mark.parametrize(("directory", "case"), parameters)
