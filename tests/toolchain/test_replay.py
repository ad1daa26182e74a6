"""`foldcheck replay` with MLIR's own runner."""

import json
import re
import subprocess

import pytest
from blame_helpers import get_only_result, make_addi_chain
from labelled_cases import parametrize_cases

import foldcheck
from foldcheck import Settings
from foldcheck.cli import main
from foldcheck.toolchain.triage import replay

pytestmark = pytest.mark.usefixtures("mlir_runner")


def make_function(signature, body):
    return f"func.func @main({signature} {{\n{body}\nreturn %y : {signature.partition(' -> ')[2]}\n}}"


def run_replay(before, after, tmp_path, tool, **options):
    files = tmp_path / "before.mlir", tmp_path / "after.mlir"
    for file, text in zip(files, (before, after), strict=True):
        file.write_text(text)
    result = get_only_result(foldcheck.replay(*files, Settings(tool), **options))
    assert result.verdict == "refuted"
    return result


@parametrize_cases(
    lambda path, case: case.get("kind") in ("value", "shape") and not re.search("nsw|select-to-and", path.name)
)
def test_cases_are_confirmed(directory, case, mlir_opt):
    result = get_only_result(
        foldcheck.replay(directory / "before.mlir", directory / "after.mlir", Settings(mlir_opt))
    )
    assert result.replay == "confirmed", result.replay_reason
    assert result.replay_outputs[0] != result.replay_outputs[1]


@pytest.mark.parametrize(
    ("type", "outputs"),
    [
        ("i1", ("true", "false")),
        ("i4", ("1", "-5")),
        ("i100", ("1", "11")),
        ("bf16", ("1.0", "11.0")),
        ("complex<f32>", None),
        ("tensor<f64>", ("1.0", "11.0")),
        ("tensor<*xindex>", None),
        ("vector<2x2xi8>", ("[[1, 2], [3, 4]] of shape 2x2", "[[11, 12], [13, 14]] of shape 2x2")),
        ('tensor<2xf16, "any">', ("[1.0, 2.0] of shape 2", "[11.0, 12.0] of shape 2")),
    ],
)
def test_replay_supports_each_type(type, outputs, tmp_path, mlir_opt):
    texts = (
        make_function(f"{names}) -> {type}", "") for names in (f"%y: {type}, %z: {type}", f"%z: {type}, %y: {type}")
    )
    result = run_replay(*texts, tmp_path, mlir_opt)
    assert result.replay == "confirmed", result.replay_reason
    assert outputs is None or set(result.replay_outputs) == set(outputs)


@pytest.mark.parametrize(
    "body",
    [
        """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %n = tensor.dim %x, %c0 : tensor<?xi8>
        %y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<?xi8> {
          %u = tensor.insert %k into %t[%i] : tensor<?xi8>
          scf.yield %u : tensor<?xi8> }""",
        """%c0 = arith.constant 0 : index
        %n = tensor.dim %x, %c0 : tensor<?xi8>
        %one = tensor.from_elements %k : tensor<1xi8>
        %y = scf.forall (%i) in (%n) shared_outs(%t = %x) -> tensor<?xi8> {
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %one into %t[%i] [1] [1] : tensor<1xi8> into tensor<?xi8> } }""",
        """%y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          outs(%x : tensor<?xi8>) { ^b(%old: i8):
            %i = linalg.index 0 : index
            %j = affine.apply affine_map<(i) -> (i * 2)>(%i)
            %n = arith.index_cast %j : index to i8
            %new = arith.addi %n, %k : i8
            linalg.yield %new : i8 } -> tensor<?xi8>""",
    ],
    ids=["for", "forall", "generic"],
)
def test_replay_supports_loops(body, tmp_path, mlir_opt):
    texts = (make_function(SIGNATURE, f"%k = arith.constant {k} : i8\n{body}") for k in (7, 8))
    result = run_replay(*texts, tmp_path, mlir_opt)
    assert (result.replay, result.replay_outputs) == ("confirmed", ("[7] of shape 1", "[8] of shape 1")), (
        result.replay_reason
    )


SIGNATURE = "%x: tensor<?xi8>) -> tensor<?xi8>"
STATIC_CAST_BODY = (
    "%t = tensor.cast %x : tensor<?xi8> to tensor<3xi8>\n%y = tensor.cast %t : tensor<3xi8> to tensor<?xi8>"
)
IDENTITY_CAST_BODY = "%y = tensor.cast %x : tensor<?xi8> to tensor<?xi8>"


def test_undefined_behavior_is_confirmed_and_programs_are_saved(tmp_path, mlir_opt):
    result = run_replay(
        make_function(SIGNATURE, IDENTITY_CAST_BODY),
        make_function(SIGNATURE, STATIC_CAST_BODY),
        tmp_path,
        mlir_opt,
        output=tmp_path / "kept",
    )
    assert (result.replay, result.replay_outputs) == (
        "confirmed",
        ("[1] of shape 1", "runtime verification fails: size mismatch of dim 0"),
    )
    program = tmp_path / "kept/main-1.before.mlir"
    command = program.read_text().partition("\n")[0].removeprefix("// RUN: ").replace("%s", str(program))
    assert subprocess.run(command, shell=True, capture_output=True, text=True).stdout.split() == ["1", "1"]


def test_unreproduced_difference_is_not_confirmed(tmp_path, mlir_opt, monkeypatch):
    execute = replay._Replayer._execute_side
    monkeypatch.setattr(replay._Replayer, "_execute_side", lambda self, side: execute(self, 0))
    assert run_replay(make_addi_chain(1), make_addi_chain(2), tmp_path, mlir_opt).replay == "not-confirmed"


def test_invalid_ir_is_confirmed_by_verifier(tmp_path, mlir_opt):
    result = run_replay(
        make_function(SIGNATURE, IDENTITY_CAST_BODY),
        make_function(SIGNATURE, STATIC_CAST_BODY.replace("%t : tensor<3", "%t : tensor<4")),
        tmp_path,
        mlir_opt,
    )
    assert (result.kind, result.replay) == ("invalid-ir", "confirmed")


EXTERNAL_CALL_MODULE = "func.func private @outside()\n" + make_addi_chain(1).replace(
    "return", "call @outside() : () -> ()\nreturn"
)


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (make_addi_chain(100, 100), make_addi_chain(-56), "poison"),
        (
            make_function(SIGNATURE, IDENTITY_CAST_BODY),
            make_function(SIGNATURE, STATIC_CAST_BODY.replace("3xi8", '?xi8, "e"')),
            "an undeclared encoding",
        ),
        (EXTERNAL_CALL_MODULE, EXTERNAL_CALL_MODULE.replace("constant 1", "constant 2"), "@outside has no body"),
    ],
)
def test_unavailable_replay_reports_reason(before, after, reason, tmp_path, mlir_opt):
    result = run_replay(before, after, tmp_path, mlir_opt)
    assert result.replay == "unavailable" and reason in result.replay_reason


def test_replay_is_unavailable_without_runner(tmp_path, wrapped_tool, capsys):
    tool = wrapped_tool()
    run_replay(make_addi_chain(1), make_addi_chain(2), tmp_path, tool)
    files = [str(tmp_path / name) for name in ("before.mlir", "after.mlir")]
    assert main(["replay", *files, "--tool", str(tool), "--format", "json"]) == 1
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert result["replay"] == "unavailable" and "no mlir-runner beside" in result["replay_reason"]


def test_replay_is_unavailable_at_another_index_width(tmp_path, mlir_opt):
    layout = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>}"
    before, after = (
        f"{layout} {{\n{make_function('%x: index) -> index', f'%y = index.{name} %x, %x')}\n}}"
        for name in ("add", "sub")
    )
    result = run_replay(before, after, tmp_path, mlir_opt)
    assert (result.replay, result.replay_reason) == ("unavailable", "`index` has 32 bits, and the runner's has 64")
