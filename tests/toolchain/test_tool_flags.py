"""No flag may replace the opt tool's input, change its output format, or leave a stale cache entry."""

from pathlib import Path

import pytest
from rewrite_files import build_function

import foldcheck
from foldcheck import Settings
from foldcheck.cli import main
from foldcheck.scheduling.cache_key import may_name_file
from foldcheck.toolchain.tool_flags import UnsupportedFlagError, normalize_flags, normalize_user_flags

OUTPUT_FLAGS = [
    "-o other.mlir",
    "-o=other.mlir",
    "--o other.mlir",
    "-o -",
    "--emit-bytecode",
    "-emit-bytecode=true --emit-bytecode-version 1 --elide-resource-data-from-bytecode",
    "--mlir-elide-elementsattrs-if-larger 0",
    "--mlir-elide-resource-strings-if-larger=0",
    "--mlir-print-elementsattrs-with-hex-if-larger -1",
    "--mlir-print-skip-regions --mlir-print-op-generic=false",
    "--output-split-marker ===",
    "--verify-diagnostics --verify-each",
]
REFUSED_FLAGS = [
    "other.mlir",
    "-- other.mlir",
    "--cse=a=b other",
    "--emit-bytecode other",
    "@flags.txt",
    "--help",
    "--version",
    "--split-input-file=x",
    "-o",
]
SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    BODY
    transform.yield
  }
}"""


@pytest.fixture(autouse=True)
def _create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("input.mlir").write_text(build_function("f"))
    Path("other.mlir").write_text(build_function("f"))


@pytest.fixture
def miscompiling_tool(wrapped_tool):
    return str(wrapped_tool("text = text.replace('arith.andi', 'arith.addi')"))


@pytest.mark.parametrize("flags", OUTPUT_FLAGS)
def test_output_flags_are_dropped(flags):
    assert normalize_flags(["--canonicalize", *flags.split(), "--cse"]) == ("--canonicalize", "--cse")


@pytest.mark.parametrize("flags", REFUSED_FLAGS)
def test_other_inputs_are_refused(flags):
    with pytest.raises(UnsupportedFlagError):
        normalize_flags(["--canonicalize", *flags.split()])


def test_a_separate_value_is_joined_to_its_flag():
    flags = normalize_flags(["-p", "builtin.module(cse)", "--target", "cpu", "--irdl-file", "a.mlir"])
    assert flags == ("-p=builtin.module(cse)", "--target=cpu", "--irdl-file=a.mlir")


def test_response_files_are_expanded_before_output_flags_are_dropped():
    Path("outer").write_text("--cse\n@inner '--canonicalize=a=1 b=2'")
    Path("inner").write_text("-o other.mlir --emit-bytecode")
    assert normalize_user_flags(["@outer"]) == ("--cse", "--canonicalize=a=1 b=2")


@pytest.mark.parametrize(
    ("contents", "message"),
    [("@flags", "includes itself"), ("@missing", "No such file"), ("'", "No closing quotation")],
)
def test_invalid_response_file_is_rejected(contents, message):
    Path("flags").write_text(contents)
    with pytest.raises(UnsupportedFlagError, match=message):
        normalize_user_flags(["@flags"])


def test_an_output_file_is_not_read_as_the_input(miscompiling_tool, capsys):
    assert main(["opt", "input.mlir", "--tool", miscompiling_tool, "--", "--canonicalize", "-o", "other.mlir"]) == 1
    assert "refuted (value) @f" in capsys.readouterr().out
    assert Path("other.mlir").read_text() == build_function("f")


def test_bytecode_output_is_not_refuted(mlir_opt):
    report = foldcheck.opt("input.mlir", ["--canonicalize", "--emit-bytecode"], Settings(mlir_opt))
    assert report.counts == {"proved": 1}


@pytest.mark.parametrize(
    "run_command",
    [
        lambda flags, settings: foldcheck.opt("input.mlir", flags, settings),
        lambda flags, settings: foldcheck.opt_text(build_function("f"), flags, settings),
        lambda flags, settings: foldcheck.reduce("input.mlir", "reduced.mlir", flags, settings),
        lambda flags, settings: foldcheck.hunt("findings", (), flags, settings, programs=1),
    ],
    ids=["opt", "opt_text", "reduce", "hunt"],
)
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--canonicalize", "other.mlir"], "'other.mlir' is not a flag"),
        (["-o", "other.mlir"], "only control output"),
        ("--canonicalize", "a sequence of strings"),
    ],
)
def test_each_command_validates_its_flags(run_command, flags, message, mlir_opt):
    report = run_command(flags, Settings(mlir_opt))
    assert report.exit_code == 2 and message in report.results[0].message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("my script.mlir", 'paths="my script.mlir"'),
        ("my script.mlir", "paths={my script.mlir} other=1"),
        ("my script.mlir", r"paths=my\ script.mlir"),
        ("a,b=(c)@'d", 'm(p{paths=x,"a,b=(c)@\'d"})'),
        ("script", "directory=."),
        ("script", "path=../script"),
    ],
)
def test_a_file_name_is_detected_under_any_quoting(name, value):
    Path(name).touch()
    assert may_name_file([f"--pass={value}"], ".")


def test_flags_that_name_no_file_keep_the_fast_path():
    Path("module").touch()
    assert not may_name_file(["--cse", "-p=builtin.module(canonicalize{top-down=false})"], ".")


def test_an_edited_script_with_a_space_in_its_path_invalidates_the_cache(mlir_opt):
    flags = ['--transform-preload-library=transform-library-paths="my script.mlir"', "--transform-interpreter"]
    canonicalize = (
        "transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !transform.any_op"
    )
    verdicts = []
    for body in ("", canonicalize):
        Path("my script.mlir").write_text(SCRIPT.replace("BODY", body))
        verdicts += foldcheck.opt("input.mlir", flags, Settings(mlir_opt)).counts
    assert verdicts == ["unchanged", "proved"]
