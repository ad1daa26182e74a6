"""The `.fold` language: its errors, the semantics of its claims, and declared ops."""

import itertools
import re
import sys
from pathlib import Path

import pytest
from pairs import (
    format_cast,
    format_verdict,
    make_concat_formatter,
    make_function_text,
    make_pad_formatter,
    make_slice_formatter,
    verify_added_encoding,
    verify_pair,
)
from paths import ROOT

import foldcheck
from foldcheck.cli import main
from foldcheck.encodings.registry import load_plugins

EXAMPLES = sorted(path.parent for path in ROOT.glob("examples/declarations/*/original.mlir"))
ENCODING_FALSE = "refuted encoding-false"
TRIVIAL_FUNCTION = make_function_text("%r: i1", "i1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("encoding #e<$n> {\n  claim dim[0] < ^$m }", "'$m' is not defined"),
        ("encoding #e {\n\n claim ^dimm[0] > 0 }", "did you mean 'dim'?"),
        ("encoding #e { claim ^dim[0] + 1 }", "expected bool, found int"),
        ("encoding #e { legal ^dim[0] > 0 }", "cannot depend on run-time sizes"),
        ("encoding #e { claim ^shape[0] > 0 }", "use `dim`"),
        ("encoding #e { claim ^min(1) > 0 }", "min takes (int, int), not (int)"),
        ("encoding #e { claim ^maxx(1, 2) > 0 }", "did you mean 'max'?"),
        ("encoding #e { claim all ^rank in dims: true }", "'rank' is already defined"),
        ("encoding #e { claim all k in ^3: true }", "expected a range, a list or a tensor"),
        ("encoding #e { claim x.^size > 0 }", "has no field 'size'"),
        ("encoding #e { claim len([1 for ^i in x]) > 0 }", "cannot depend on run-time values"),
        ("encoding ^#e<$n:integer> {}", "got 'integer'"),
        ("encoding ^#e<$n, $n:word> {}", "$n is both int and word"),
        ("encoding #e {\n claim rank > ^}", "}"),
        ("^encodng #e {}", "encodng"),
        ("op ^tensor.pad pure", "already has built-in semantics"),
        ("op demo.f(%x: i8) -> i8 ^{ return %x : $T }", "$T is not in the signature"),
        ("^attribute a { keep drop }", "both kept and dropped"),
        ("attribute a { derived ^results[0].dim[0] }", "cannot depend on run-time sizes"),
        ("\n^encoding #e<$n> { legal $n > 0 claim dim[0] + $n < 1 }", "this claim is unsatisfiable"),
        ("^encoding #e { claim dim == [1] claim all i in x: x[i] == 0 and x[i] != 0 }", "is unsatisfiable"),
    ],
)
def test_an_error_has_its_line_and_column(text, message):
    """`^` marks the expected location."""
    preceding_lines = text.partition("^")[0].split("\n")
    result = verify_pair(TRIVIAL_FUNCTION, TRIVIAL_FUNCTION, text.replace("^", ""))
    assert (format_verdict(result), Path(result.file).name) == ("error", "user.fold")
    assert message in result.message
    assert (result.line, result.column) == (len(preceding_lines), len(preceding_lines[-1]) + 1)


@pytest.mark.parametrize(
    "text",
    [
        "encoding #e<a? = $a, b? = $b> { claim has($a) != has($b) }",
        "encoding #e<$a> | #f<$b> { claim not has($a) or not has($b) }",
        "encoding #e { claim rank == 40 }",
        "encoding #e { claim rank == 0 and x.value == 1099511627777 }",
        "encoding #e { claim width(element) == 4 }",
    ],
)
def test_unusual_claim_is_satisfiable(text):
    assert format_verdict(verify_pair(TRIVIAL_FUNCTION, TRIVIAL_FUNCTION, text)) == "proved"


ONE = "1.0 : f32"
TRIANGULAR = "all i in x where i[1] > i[0]: x[i] == 0"
GROUPS = (
    "dim[1] % 2 == 0 and (all r in 0..dim[0], g in 0..dim[1] / 2: (count k in 0..2: x[[r, 2 * g + k]] != 0) <= 1)"
)
SORTED = "all r in 0..dim[0], c in 1..dim[1]: x[[r, c - 1]] <= x[[r, c]]"


@pytest.mark.parametrize(
    ("claim", "op", "expected"),
    [
        ("dim[1] % $n == 0", make_pad_formatter([0, 1], [0, 3]), "proved"),
        ("dim[1] % $n == 0", make_pad_formatter([0, 1], [0, 2]), ENCODING_FALSE),
        ("dim[0] == dim[1]", make_pad_formatter([1, 0], [0, 1]), "proved"),
        ("dim[0] == dim[1]", make_concat_formatter(0), ENCODING_FALSE),
        ("any k in dims: dim[k] >= $n", make_concat_formatter(0), "proved"),
        ("(sum size in dim: size) <= $n", make_slice_formatter("[0, 0]", "[%n, %m]"), "proved"),
        ("all i in x: x[i] >= 0", make_pad_formatter([1, 1], [1, 1], ONE), "proved"),
        ("all i in x: x[i] >= 0", make_pad_formatter([1, 1], [1, 1], "-1.0 : f32"), ENCODING_FALSE),
        ("all i in x: x[i] <= 0.1", make_pad_formatter([1, 1], [1, 1], "0.1 : f32"), "proved"),
        ("all i in x: x[i] < 0.1", make_pad_formatter([1, 1], [1, 1], "0.1 : f32"), ENCODING_FALSE),
        ("all i in x: x[i] != 16777217", make_pad_formatter([1, 1], [1, 1], "16777216.0 : f32"), "proved"),
        (TRIANGULAR, make_pad_formatter([1, 1], [0, 0]), "proved"),
        (TRIANGULAR, make_pad_formatter([0, 1], [0, 0]), ENCODING_FALSE),
        ("all r in 0..dim[0], c in 0..r: x[[r, c]] == 0", make_pad_formatter([0, 1], [0, 0]), "proved"),
        ("all r in 0..dim[0], c in 0..r: x[[r, c]] == 0", make_pad_formatter([1, 0], [0, 0]), ENCODING_FALSE),
        (GROUPS, make_concat_formatter(1), "proved"),
        (GROUPS, make_pad_formatter([0, 1], [0, 1]), ENCODING_FALSE),
        (SORTED, make_concat_formatter(0), "proved"),
        (SORTED, make_concat_formatter(1), ENCODING_FALSE),
        # A count over a run-time range is decided on counterexamples only.
        ("(count i in x: x[i] != 0) <= 1", make_pad_formatter([1, 0], [0, 0]), "unknown"),
        ("(count i in x: x[i] != 0) <= $n", make_concat_formatter(0), ENCODING_FALSE),
        ("unknown", make_concat_formatter(0), "unknown"),
        ("unknown", format_cast, "proved"),
        # dim[2] does not exist, which matters only where it is needed.
        ("(if dim[0] > 2 then dim[2] else 1) == 1", format_cast, "proved"),
        ("(sum k in 0..3 where dim[0] > k: dim[k]) >= 0", format_cast, "proved"),
        ("[2, 4][dim[0] % 2] == dim[1]", make_pad_formatter([2, 0], [0, 0]), "proved"),
    ],
)
def test_claim(claim, op, expected):
    result = verify_added_encoding(op, "#demo.e<4>", f"encoding #demo.e<$n> {{ claim {claim} }}")
    assert format_verdict(result) == expected, result.message


@pytest.mark.parametrize(
    ("pattern", "original", "added"),
    [
        ("<[$a...], [$b...]>", "<[1, 2], [3]>", "<[1], [2, 3]>"),
        ("<a? = $a:ints, b? = $b:ints>", "<a = [1]>", "<b = [1]>"),
    ],
)
def test_an_undecided_part_depends_on_each_parameter(pattern, original, added):
    declaration = f"encoding #demo.e{pattern} {{ claim (count i in x: has($b) and x[i] == $b[0]) < 3 }}"
    result = verify_added_encoding(
        format_cast,
        f"#demo.e{added}",
        declaration,
        argument_encoding=f"#demo.e{original}",
        allow_encoding_loss=True,
    )
    assert format_verdict(result) in ("unknown", ENCODING_FALSE)


def test_undecided_verifier_rule_yields_unknown():
    declaration = "encoding #demo.e { legal all k in 0..shape[0]: k < 5000 }"
    result = verify_added_encoding(format_cast, "#demo.e", declaration, shape="9000xf32", argument_encoding=None)
    assert format_verdict(result) == "unknown"
    assert "k < 5000" in result.message


@pytest.mark.parametrize(
    ("pattern", "encoding", "matches"),
    [
        ("{mode = 4, n = $n}", "{n = 3, mode = 4}", True),
        ("{mode = 4, n = $n}", "{n = 3, mode = 5}", False),
        ("{n = $n}", "{n = 3, more}", False),
        ("{n = $n, ...}", "{n = 3, more}", True),
        ("[1, $n]", "[1, 3]", True),
        ("#demo.e<$n x f32>", "#demo.e<3xf32>", True),
        ("#demo.e<$n>", "#demo.e<three>", False),
        ("{n = $n}", "{n = 200 : ui8}", True),
    ],
)
def test_patterns(pattern, encoding, matches):
    result = verify_added_encoding(make_concat_formatter(0), encoding, f"encoding {pattern} {{ legal $n > 2 }}")
    assert format_verdict(result) == ("proved" if matches else ENCODING_FALSE)


@pytest.mark.parametrize("directory", EXAMPLES, ids=lambda directory: directory.name)
@pytest.mark.parametrize(("name", "expected"), [("right", 0), ("wrong", 1)])
def test_example(directory, name, expected):
    settings = foldcheck.Settings(load=list(directory.glob("*.fold")))
    assert foldcheck.verify(directory / "original.mlir", directory / f"{name}.mlir", settings).exit_code == expected


def test_file_with_bom_and_crlf(tmp_path):
    directory = ROOT / "examples/declarations/downstream-op"
    saved = tmp_path / "demo.fold"
    saved.write_bytes(b"\xef\xbb\xbf" + (directory / "demo.fold").read_bytes().replace(b"\n", b"\r\n"))
    report = foldcheck.verify(
        directory / "original.mlir", directory / "right.mlir", foldcheck.Settings(load=[saved])
    )
    assert report.exit_code == 0


def make_op_chain(*names, attributes=""):
    values = ["%x", *(f"%v{index}" for index in range(len(names) - 1)), "%r"]
    ops = (
        f'{values[index + 1]} = "{name}"({values[index]}) {attributes} : (i8) -> i8'
        for index, name in enumerate(names)
    )
    return make_function_text("%x: i8", "i8", *ops)


DOUBLE = "op demo.double(%x: $T) -> $T { %y = arith.addi %x, %x : $T\n return %y : $T }\n"


@pytest.mark.parametrize(
    ("declarations", "before", "after", "expected"),
    [
        ("op demo.a identity", make_op_chain("demo.a", "demo.a"), make_op_chain("demo.a"), "proved"),
        ("op demo.a pure", make_op_chain("demo.a", "demo.a"), make_op_chain("demo.a"), "unsupported"),
        (DOUBLE, make_op_chain(*["demo.double"] * 9), make_op_chain(*["demo.double"] * 8), "proved"),
        (DOUBLE, make_op_chain(*["demo.double"] * 8), make_op_chain(*["demo.double"] * 7), "refuted value"),
        # An attribute that the declaration does not mention may change the semantics.
        (
            DOUBLE,
            make_op_chain("demo.double", attributes="{saturate}"),
            make_op_chain("demo.double"),
            "unsupported",
        ),
    ],
)
def test_declared_op(declarations, before, after, expected):
    assert format_verdict(verify_pair(before, after, declarations)) == expected


def test_recursive_op_declaration_is_rejected():
    declaration = 'op demo.a(%x: i8) -> i8 { %y = "demo.a"(%x) : (i8) -> i8\n return %y : i8 }'
    assert (
        "uses the op itself" in verify_pair(make_op_chain("demo.a"), make_op_chain("demo.a"), declaration).message
    )


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    """A block that starts with a file's name is that file, and each command prints the block after it."""
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs/declarations.md").read_text(), re.DOTALL)
    command_count = 0
    for (language, text), (_, expected_output) in itertools.pairwise(blocks):
        if name := re.match(r"(?://|#) (\w+\.\w+)\n", text):
            Path(name[1]).write_text(text)
            assert (
                not name[1].endswith(".fold")
                or format_verdict(verify_pair(TRIVIAL_FUNCTION, TRIVIAL_FUNCTION, text)) == "proved"
            )
        elif language == "sh":
            main(text.split()[1:])
            output = " ".join(capsys.readouterr().out.split())
            assert [
                part for part in " ".join(expected_output.split()).split("...") if part.strip() not in output
            ] == []
            command_count += 1
    assert command_count == 3


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    def install_source(source, name):
        (tmp_path / "demo_plugin.py").write_text(source)
        (info := tmp_path / "demo_plugin-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: demo_plugin\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[foldcheck.declarations]\ndemo = demo_plugin:{name}\n")
        monkeypatch.syspath_prepend(tmp_path)
        load_plugins.cache_clear()

    yield install_source
    load_plugins.cache_clear()
    sys.modules.pop("demo_plugin", None)


def test_documented_python_plugin(install_plugin):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/declarations.md").read_text(), re.DOTALL)
    install_plugin(source, "find")
    assert format_verdict(verify_added_encoding(make_pad_formatter([1, 1], [0, 0]), "#demo.diagonal")) == "proved"
    assert (
        format_verdict(verify_added_encoding(make_pad_formatter([1, 0], [0, 0]), "#demo.diagonal"))
        == ENCODING_FALSE
    )


def test_fold_file_plugin(install_plugin, tmp_path):
    (tmp_path / "demo.fold").write_text("encoding #demo.any {}")
    install_plugin("import pathlib\nFILE = pathlib.Path(__file__).with_name('demo.fold')", "FILE")
    assert format_verdict(verify_added_encoding(make_concat_formatter(0), "#demo.any")) == "proved"


def test_plugin_load_error_names_plugin(install_plugin):
    install_plugin("", "absent")
    assert (
        "the plugin demo_plugin:absent failed to load"
        in verify_added_encoding(make_concat_formatter(0), "#demo.any").message
    )
