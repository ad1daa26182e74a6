"""`foldcheck reduce`, and its reduction passes."""

import pytest
from blame_helpers import get_only_result, make_addi_chain
from opt_inputs import join_chunks, make_foldable_function
from paths import ROOT

import foldcheck
from foldcheck import Settings
from foldcheck.checks.function_check import ParsedModule, format_op
from foldcheck.cli import main
from foldcheck.commands import reduce as reduce_check
from foldcheck.syntax.source import Chunk
from foldcheck.toolchain.triage import reduction_passes
from foldcheck.toolchain.triage.reducer import count_ops

STRIDED = (ROOT / "tests/cases/strided-insert-of-pad-into-fill/before.mlir").read_text()


def parse_module(text):
    return ParsedModule.parse("", Chunk(text))


def run_reduce(text, tmp_path, tool, **options):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(text)
    result = get_only_result(foldcheck.reduce(source, output, settings=Settings(tool), **options))
    assert source.read_text() == text
    assert (result.file, result.reduced) == (str(output), output.read_text())
    return result


def test_argument_producers_are_removed(tmp_path, mlir_opt):
    header, body = STRIDED.split("{\n", 1)
    types = {"x": "tensor<2xi32>", "v": "i32", "init": "tensor<?xi32>"}
    extra_ops = ""
    for name, type in types.items():
        header = header.replace(f"%{name}:", f"%{name}0:")
        for n in range(40):
            op, result_name = ("maxsi", "addi")[n % 2], f"%{name}{n + 1 if n < 39 else ''}"
            extra_ops += f"{result_name} = arith.{op} %{name}{n}, %{name}{n // 2} : {type}\n"
    result = run_reduce(
        join_chunks(make_foldable_function("other"), f"{header}{{\n{extra_ops}{body}"), tmp_path, mlir_opt
    )
    assert count_ops(parse_module(result.reduced)) <= count_ops(parse_module(STRIDED))
    assert result.reduced.startswith("// RUN: mlir-opt %s --canonicalize | FileCheck %s\n")
    rerun_result = get_only_result(foldcheck.opt_run_lines(result.file, Settings(mlir_opt)))
    assert (rerun_result.kind, rerun_result.pattern, rerun_result.line) == (
        "value",
        "FoldInsertPadIntoFill",
        result.line,
    )


def test_miscompiled_ops_are_extracted_from_loop(tmp_path, mlir_opt):
    text = """func.func @f(%x: i8, %c: i1) -> i8 {
      %k = arith.constant 100 : i8
      %low = arith.constant 0 : index
      %one = arith.constant 1 : index
      %high = arith.constant 2 : index
      %r:2 = scf.for %i = %low to %high step %one iter_args(%a = %x, %b = %x) -> (i8, i8) {
        %t = arith.addi %x, %k overflow<nsw> : i8
        %y = arith.addi %t, %k overflow<nsw> {demo.tag} : i8
        %z = arith.xori %a, %b : i8
        scf.yield %z, %y : i8, i8
      }
      return %r#1 : i8 }"""
    code = run_reduce(text, tmp_path, mlir_opt).reduced.partition("CHECK-LABEL")[2]
    assert code.count("arith.addi") == 2
    assert "scf" not in code and "demo.tag" not in code


def test_a_crash_is_reduced(tmp_path, wrapped_tool):
    tool = wrapped_tool("'arith.muli' in text and os.kill(os.getpid(), signal.SIGSEGV)")
    result = run_reduce(
        make_foldable_function("g")
        + make_foldable_function("f").replace("return %y", "%z = arith.muli %y, %y : i8\nreturn %z"),
        tmp_path,
        tool,
    )
    assert (result.verdict, result.message) == ("error", "my opt crashed: Segmentation fault")
    assert [op.name for op in parse_module(result.reduced).module.walk()][1:] == [
        "func.func",
        "arith.muli",
        "func.return",
    ]


def test_a_crash_in_the_verifier_is_reduced(tmp_path, wrapped_tool):
    text = """func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
      %s = arith.addi %x, %x : tensor<2xi8>
      %y = linalg.transpose ins(%s : tensor<2xi8>) outs(%x : tensor<2xi8>) permutation = [0]
      return %y : tensor<2xi8> }"""
    frame = 'print(" #4 0x00007f00 mlir::verify(mlir::Operation*)", file=sys.stderr)'
    tool = wrapped_tool(f'if "transpose" in text: {frame}; os.kill(os.getpid(), signal.SIGSEGV)', always=True)
    result = run_reduce(text, tmp_path, tool)
    assert "Segmentation fault in mlir::verify" in result.message
    assert "linalg.transpose ins" in result.reduced and "arith.addi" not in result.reduced


def test_interrupt_preserves_smallest_reproducer(tmp_path, mlir_opt, monkeypatch):
    save, saved = reduce_check.write_file_atomically, []

    def save_and_interrupt(path, text):
        save(path, text)
        saved.append(text)
        if len(saved) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(reduce_check, "write_file_atomically", save_and_interrupt)
    (tmp_path / "in.mlir").write_text(make_addi_chain(0, 0, 100, 100))
    assert main(["reduce", str(tmp_path / "in.mlir"), "-o", str(tmp_path / "out.mlir"), "--tool", mlir_opt]) == 130
    assert count_ops(parse_module((tmp_path / "out.mlir").read_text())) < count_ops(
        parse_module(make_addi_chain(0, 0, 100, 100))
    )
    assert get_only_result(foldcheck.opt_run_lines(tmp_path / "out.mlir", Settings(mlir_opt))).verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "output", "name", "cause"),
    [
        (make_addi_chain(100, 100), "link.mlir", None, "the output is the input"),
        (make_addi_chain(100, 100), ".", None, "not a regular file"),
        (make_addi_chain(100, 100), "out.mlir", "g", "found no function @g"),
        (make_foldable_function("f"), "out.mlir", None, "no function is refuted"),
        ("func.func @f() { oops }", "out.mlir", None, "'oops' is unknown"),
    ],
)
def test_no_output_is_written_on_error(text, output, name, cause, tmp_path, mlir_opt):
    (tmp_path / "in.mlir").write_text(text)
    (tmp_path / "link.mlir").symlink_to("in.mlir")
    result = get_only_result(
        foldcheck.reduce(tmp_path / "in.mlir", tmp_path / output, settings=Settings(mlir_opt), function=name)
    )
    assert result.verdict == "error" and cause in result.message
    assert (tmp_path / "in.mlir").read_text() == text and not (tmp_path / "out.mlir").exists()


def reduce_preserving_ops(text):
    """Return `text` reduced without a tool, keeping each non-constant op. A rank-0 transpose crashes MLIR 22."""
    program = parse_module(text)
    while True:
        size = reduction_passes.measure_size(program)
        edited = (candidate() for stage in reduction_passes.REDUCTION_PASSES for candidate in stage(program))
        smaller = (
            reduced_program
            for reduced_program in edited
            if reduced_program
            and size[:2] == reduction_passes.measure_size(reduced_program)[:2]
            and reduction_passes.measure_size(reduced_program) < size
        )
        if not (
            accepted := next(
                (
                    reduced_program
                    for reduced_program in smaller
                    if not reduction_passes.find_verifier_error(reduced_program)
                    and "permutation = []" not in format_op(reduced_program.module)
                ),
                None,
            )
        ):
            return program
        program = accepted


@pytest.mark.parametrize(
    ("source", "op", "result"),
    [
        ("4x6x8", "tensor.collapse_shape %x [[0], [1, 2]] : {0} into {1}", "4x48"),
        ("4x48", "tensor.expand_shape %x [[0], [1, 2]] output_shape [4, 6, 8] : {0} into {1}", "4x6x8"),
        ("40x?x9", "tensor.extract_slice %x[3, %n, 2] [1, %n, 5] [1, 2, 1] : {0} to {1}", "?x5"),
        (
            "70x9",
            "tensor.pad %x low[2, 3] high[4, 0] {{ ^b(%i: index, %j: index): tensor.yield %v : i8 }} : {0} to {1}",
            "76x12",
        ),
        ("5x7x9", "linalg.transpose ins(%x : {0}) outs(%into : {1}) permutation = [2, 0, 1]", "9x5x7"),
        ("5x9", "linalg.broadcast ins(%x : {0}) outs(%into : {1}) dimensions = [1]", "5x7x9"),
        (
            "64x30",
            "linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [16]"
            " into %into : {0} -> {1}",
            "30x4x16",
        ),
        ("30x4x16", "linalg.unpack %x inner_dims_pos = [1] inner_tiles = [16] into %into : {0} -> {1}", "30x64"),
        (
            "8x20",
            """linalg.generic {{indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>],
              iterator_types = ["parallel", "reduction"]}} ins(%x : {0}) outs(%into : {1}) {{
              ^b(%a: i8, %b: i8): linalg.yield %a : i8 }} -> {1}""",
            "20",
        ),
    ],
)
def test_ranks_and_sizes_shrink(source, op, result, mlir_opt):
    types = f"tensor<{source}xi8>", f"tensor<{result}xi8>"
    program = reduce_preserving_ops(
        f"func.func @f(%x: {types[0]}, %into: {types[1]}, %n: index, %v: i8) -> {types[1]} {{\n"
        f"%y = {op.format(*types)}\nreturn %y : {types[1]} }}"
    )
    (function,) = program.functions.values()
    for type in (function.type.inputs[0], function.type.results[0]):
        assert type.rank <= 2 and max(type.shape, default=0) <= 4
    assert function.type.inputs[0].rank < len(source.split("x"))
    assert (
        get_only_result(foldcheck.opt_text(format_op(function.op), [], Settings(mlir_opt))).verdict == "unchanged"
    )


def test_named_op_body_is_preserved(tmp_path, mlir_opt):
    text = (ROOT / "examples/faults/tensors.mlir").read_text()
    result = run_reduce(text, tmp_path, mlir_opt, function="copy_into_fill")
    assert result.kind == "value" and "cast_unsigned" in result.reduced and '"linalg.copy"' not in result.reduced
