"""The labelled rewrites of `cases/`, through the command line."""

import json

from labelled_cases import parametrize_cases

from foldcheck.cli import main

# These have custom syntax, or an invalid op, that only MLIR knows.
NEEDS_TOOL = {
    "assert-folded-to-true-by-later-precondition",
    "exported-global-changed",
    "global-behind-global-changed",
    "invalid-affine-index-in-generic-form",
    "load-bounds-imply-index",
    "noalias-added-to-arguments",
    "pure-region-op-hoisted-out-of-guard",
    "select-to-and-with-poison-argument",
    "vector-mask-in-bounds-read-makes-region-vacuous",
    "vector-mask-padding-changed",
}


def run_and_get_outcome(capsys, *arguments):
    """Return the exit code, and the verdict and kind of the result that determines it."""
    exit_code = main([str(argument) for argument in (arguments[0], "--format", "json", *arguments[1:])])
    results = json.loads(capsys.readouterr().out)["results"]
    (outcome,) = {
        (exit_code, result["verdict"], result["kind"]) for result in results if result["exit_code"] == exit_code
    }
    return outcome


def get_expected_outcome(case):
    return {"proved": 0, "refuted": 1}.get(case["expect"], 3), case["expect"], case.get("kind")


@parametrize_cases()
def test_verdict_matches_label(directory, case, capsys, request):
    request.getfixturevalue("mlir_opt" if directory.name in NEEDS_TOOL else "no_tools")
    files = directory / "before.mlir", directory / "after.mlir"
    outcome = run_and_get_outcome(capsys, "verify", *files, *case.get("flags", []))
    if case["expect"].startswith("not-"):
        assert outcome[1] not in (case["expect"].removeprefix("not-"), "error")
    else:
        assert outcome == get_expected_outcome(case)


@parametrize_cases(lambda directory, case: (directory / "fixed.mlir").exists())
def test_fix_is_proved(directory, case, capsys, no_tools):
    files = directory / "before.mlir", directory / "fixed.mlir"
    assert run_and_get_outcome(capsys, "verify", *files, *case.get("flags", [])) == (0, "proved", None)


@parametrize_cases(lambda directory, case: "mlir-opt-22" in case.get("produced_by", []) and "passes" in case)
def test_mlir_opt_output_matches_label(directory, case, capsys, mlir_opt):
    arguments = ("--tool", mlir_opt, *case.get("flags", []), "--", *case["passes"].split())
    assert run_and_get_outcome(capsys, "opt", directory / "before.mlir", *arguments) == get_expected_outcome(case)


@parametrize_cases(
    lambda directory, case: directory.name in ("bound-of-pad-source-put-on-result", "bound-left-on-static-dim")
)
def test_iree_opt_output_matches_label(directory, case, capsys, iree_opt):
    assert run_and_get_outcome(
        capsys, "opt", directory / "before.mlir", "--tool", iree_opt
    ) == get_expected_outcome(case)
