"""`foldcheck opt --run-lines`."""

import json
from pathlib import Path

import pytest
from opt_inputs import join_chunks, make_foldable_function

import foldcheck
from foldcheck import InputError, Settings
from foldcheck.cli import main
from foldcheck.toolchain.lit_run_lines import UnsupportedRunLineError, parse_run_lines


def parse_directives(*lines):
    return parse_run_lines("".join(f"// {line}\n" for line in lines), Path("/tests/a.mlir"))


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("mlir-opt %s -cse | FileCheck %s", ["-cse"]),
        ('iree-opt --split-input-file -canonicalize="a=1 b" %s|FileCheck %s', ["-canonicalize=a=1 b"]),
        ("mlir-opt -cse < %s 2>&1 > %t && FileCheck %s < %t", ["-cse"]),
        ("cat %s | mlir-opt - -cse -o %t -verify-diagnostics --mlir-print-local-scope", ["-cse"]),
        ("mlir-opt %s -cse -emit-bytecode | mlir-opt -sccp | mlir-runner", ["-cse", "-sccp"]),
        ("mlir-opt %s -pass-pipeline 'builtin.module(cse)'", ["-pass-pipeline=builtin.module(cse)"]),
        ("mlir-opt %s -a='b=$(rm x); `c`'", ["-a=b=$(rm x); `c`"]),
        ("mlir-opt %s -a='transform-library-paths=%p/b.mlir'", ["-a=transform-library-paths=/tests/b.mlir"]),
        ("mlir-opt %s | mlir-opt", []),
    ],
)
def test_flags_are_extracted(command, flags):
    assert [list(run.flags) for run in parse_directives(f"RUN: {command}")] == [flags]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("mlir-opt %s -a | tee %t | mlir-opt -b", ["-a", "-a -b"]),
        ("mlir-opt %s -a | tee %t | FileCheck %s", ["-a"]),
        ("cat < %s | mlir-opt -a | cat | mlir-opt -b", ["-a -b"]),
        ("mlir-opt %s -a | FileCheck %s | mlir-opt %s -b", ["-a", "-b"]),
        ("mlir-opt %s -a && mlir-opt %s -b; mlir-opt %s -c || mlir-opt %s -d", ["-a", "-b", "-c", "-d"]),
        ("mlir-opt %s -a&&mlir-opt %s -b 2>&1|&FileCheck %s", ["-a", "-b"]),
        ("diff <(mlir-opt %s -a) <(mlir-opt %s -p=m(f(b)))", ["-a", "-p=m(f(b))"]),
        ("echo $(mlir-opt %s -a) && (mlir-opt %s -b; (mlir-opt %s -c)) | FileCheck %s", ["-a", "-b", "-c"]),
        ("mlir-opt %s -a=';' -b '|' | FileCheck %s", ["-a=; -b=|"]),
        ("%if x %{ mlir-opt %s -a %} %else %{ %if y %{ mlir-opt %s -b %} %}", ["-a", "-b"]),
        ("mlir-opt %s -a %if x %{ -b %} | FileCheck %s %if y %{ -v %}", ["-a -b", "-a"]),
        ("not mlir-opt %s -a && mlir-opt %s -b", [UnsupportedRunLineError, "-b"]),
        ("mlir-opt %s -load=a.so; mlir-opt %s -b", [UnsupportedRunLineError, "-b"]),
        ("mlir-opt %s -a -o %t && mlir-opt %t -b", ["-a", UnsupportedRunLineError]),
        ("mlir-opt %s -a | sed s/a/b/ | mlir-opt -b", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | mlir-opt -b < %t", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | not mlir-opt -b", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | env X=1 mlir-opt -b", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | sh -c 'mlir-opt -b'", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | %{second_tool} -b", [UnsupportedRunLineError, "-a"]),
        ("mlir-opt %s -a | tee >(mlir-opt -b)", ["-a", UnsupportedRunLineError]),
        ('mlir-opt %s -a; echo "$(mlir-opt %s -b)"', ["-a", UnsupportedRunLineError]),
        ("mlir-opt %s -a; echo `mlir-opt %s -b`", ["-a", UnsupportedRunLineError]),
        ("cat %t | mlir-opt -a", [UnsupportedRunLineError]),
        ("mlir-opt %s $(cat %t)", [UnsupportedRunLineError]),
        ("diff <(mlir-opt %s -a", [InputError]),
        ("%if x mlir-opt %s -a", [InputError]),
    ],
)
def test_each_opt_invocation_is_checked_or_reported(command, expected):
    runs = parse_directives(f"RUN: {command}")
    assert [type(run) if isinstance(run, InputError) else " ".join(run.flags) for run in runs] == expected


@pytest.mark.parametrize("prefix", ["module {} // ", "# ", "", "// DONT"])
def test_a_directive_may_appear_anywhere_on_its_line(prefix):
    runs = parse_run_lines(
        f"// RUN: mlir-opt %s -a\n{prefix}RUN: mlir-opt %s \\\n{prefix}RUN: -b\n", Path("a.mlir")
    )
    assert [(run.line, run.flags) for run in runs] == [(1, ("-a",)), (2, ("-b",))]


def test_a_continuation_by_another_directive_is_reported():
    error, run = parse_directives("RUN: mlir-opt %s -a \\", "DEFINE: %{b} = -b", "RUN: mlir-opt %s %{b}")
    assert (error.line, run.flags) == (1, ("-b",))


def test_continuations_and_definitions_are_expanded():
    runs = parse_directives(
        "DEFINE: %{pass} = -cse",
        "DEFINE: %{opt} = mlir-opt %s \\",
        "DEFINE:   %{pass}",
        "RUN: %{opt} \\",
        "RUN:   -sccp",
        "RUN: FileCheck %s --input-file=%t",
        "REDEFINE: %{pass} = -inline",
        "RUN: %{opt}",
    )
    assert [(run.line, run.flags) for run in runs] == [(4, ("-cse", "-sccp")), (8, ("-inline",))]


@pytest.mark.parametrize(
    "flag",
    [
        "--load-pass-plugin=a.so",
        "--load-dialect-plugin a.so",
        "-load=a.so",
        "--log-actions-to=log",
        "--mlir-generate-reproducer=out",
        "--mlir-pass-pipeline-crash-reproducer=out",
        "--snapshot-op-locations",
        "--pass-pipeline='builtin.module(cse,some-pass{n=1 filename=out})'",
        "--iree-hal-preprocess-executables-with=program",
        "--some-pass=into=../out",
        "--some-flag=%t",
        "--some-flag=%{unknown}",
        "@more-flags",
    ],
)
def test_unsafe_flags_are_refused(flag):
    (refusal,) = parse_directives(f"RUN: mlir-opt %s -cse {flag}")
    assert isinstance(refusal, UnsupportedRunLineError)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("not mlir-opt %s", "expects its command to fail"),
        ("mlir-translate %s | mlir-opt", "mlir-translate, which is not an opt tool"),
        ("mlir-opt %t -cse", "input is not this file"),
        ("mlir-opt %s -a='b", "unterminated"),
        ("mlir-opt %s \\", "unterminated"),
        ("FileCheck %s", "no RUN line"),
    ],
)
def test_unusable_lines_report_cause(command, cause):
    (error,) = parse_directives(f"RUN: {command}")
    assert isinstance(error, InputError)
    assert cause in error.message


def test_each_function_and_run_line_has_one_result(tmp_path, mlir_opt, capsys):
    lines = [
        "-canonicalize",
        "-no-such-pass",
        f"--mlir-generate-reproducer={tmp_path}/out",
        f"-cse > {tmp_path}/out",
    ]
    header = "".join(f"// RUN: mlir-opt -split-input-file %s {line}\r\n" for line in lines)
    (tmp_path / "a.mlir").write_text(
        "\ufeff" + header + join_chunks(make_foldable_function("f"), make_foldable_function("g"))
    )
    assert main(["opt", "--run-lines", str(tmp_path), "--tool", mlir_opt, "--format", "json"]) == 2
    results = json.loads(capsys.readouterr().out)["results"]
    assert [(result["run_line"], result["flags"], result["name"], result["verdict"]) for result in results] == [
        (1, ["-canonicalize"], "f", "proved"),
        (1, ["-canonicalize"], "g", "proved"),
        (2, ["-no-such-pass"], "", "error"),
        (3, None, "", "unsupported"),
        (4, ["-cse"], "f", "unchanged"),
        (4, ["-cse"], "g", "unchanged"),
    ]
    assert [file.name for file in tmp_path.iterdir()] == ["a.mlir"]


def test_file_is_split_only_with_split_input_file(tmp_path, mlir_opt):
    text = join_chunks(
        "// RUN: mlir-opt %s -canonicalize\n!byte = i8\n", make_foldable_function("f").replace("i8", "!byte")
    )
    (tmp_path / "a.mlir").write_text(text)
    assert foldcheck.opt_run_lines(tmp_path, Settings(mlir_opt)).counts == {"proved": 1}


def test_transform_script_path_is_relative_to_test_file(tmp_path, mlir_opt, monkeypatch):
    directory = tmp_path / "my tests"
    directory.mkdir()
    (directory / "script.mlir").write_text("""module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
        transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !transform.any_op
        transform.yield
      }
    }""")
    flags = "-transform-preload-library='transform-library-paths=%p/script.mlir' -transform-interpreter"
    (directory / "a.mlir").write_text(f"// RUN: mlir-opt {flags} %s\n{make_foldable_function('f')}")
    monkeypatch.chdir(tmp_path)
    assert foldcheck.opt_run_lines("my tests/a.mlir", Settings(mlir_opt)).counts == {"proved": 1}


@pytest.mark.parametrize(
    "stage",
    ["mlir-opt-static", "bin/opt.sh", "run-opt-debug", "my-tool", "env A=1 my-tool", "not myopt", "sed s/a/b/ | x"],
)
def test_later_stage_that_may_be_an_opt_tool_is_reported(stage):
    error, run = parse_directives(f"RUN: mlir-opt %s --cse | {stage} --canonicalize | FileCheck %s")
    assert isinstance(error, UnsupportedRunLineError) and "may be an opt tool" in error.message
    assert run.flags == ("--cse",)


@pytest.mark.parametrize(
    "stage",
    [
        "mlir-translate-22 --mlir-to-llvmir | llc | /opt/llvm/bin/FileCheck-22 %s",
        "env A=1 mlir-cpu-runner -e main --shared-libs=/opt/lib.so",
        "iree-compile - | iree-run-module --module=-",
        "sort | uniq | head -n 1 | not grep x",
        "python3 %S/check_output.py",
    ],
)
def test_consumer_is_not_reported(stage):
    assert [run.flags for run in parse_directives(f"RUN: mlir-opt %s --cse | {stage}")] == [("--cse",)]


@pytest.mark.parametrize(("value", "flags"), [("mlir-opt", ("-a", "-b")), ("true", ("-a",))])
def test_substitution_classifies_a_later_stage(value, flags):
    (run,) = parse_run_lines("// RUN: mlir-opt %s -a | my-tool -b", Path("a.mlir"), [("my-tool", value)])
    assert run.flags == flags
