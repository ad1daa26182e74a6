"""Long functions are checked one cone at a time."""

import re
import subprocess

import pytest

import foldcheck
from foldcheck.checks.refinement import check as refinement

TENSOR = "tensor<?xi32>"


def make_chain(changes=(), count=200, type=TENSOR, ops=("arith.subi", "arith.xori")):
    """Return a chain of `count` ops. `changes` maps an op's index to its text, where `$` is the previous value."""
    texts = [f"{ops[n % 2]} $, %x : {type}" for n in range(count)]
    for index, text in dict(changes).items():
        texts[index] = text
    lines = [f"%v{n + 1} = {text}".replace("$", f"%v{n}") for n, text in enumerate(texts)]
    return "\n".join(
        [f"func.func @f(%v0: {type}, %x: {type}) -> {type} {{", *lines, f"return %v{count} : {type}\n}}"]
    )


def verify_pair(before, after):
    (result,) = foldcheck.verify_text(before, after).results
    return result


@pytest.fixture
def forbid_whole_function_check(monkeypatch, no_tools):
    monkeypatch.setattr(
        refinement, "_check_whole_function", lambda *_: pytest.fail("the whole function was compared")
    )


def test_a_change_in_the_middle_is_proved_on_its_own(forbid_whole_function_check):
    before, after = (make_chain({100: f"arith.ori {operands} : {TENSOR}"}, 3000) for operands in ("$, %x", "%x, $"))
    assert verify_pair(before, after).verdict == "proved"


def test_a_miscompilation_that_reaches_the_result_is_refuted_and_located(no_tools):
    result = verify_pair(make_chain(), make_chain({100: f"arith.addi $, %x : {TENSOR}"}))
    assert (result.verdict, result.kind) == ("refuted", "value")
    assert "the first value that differs is %v101 of arith.addi (line 102)" in result.message


def test_a_difference_that_reaches_no_result_is_proved(no_tools):
    erased = {150: f"arith.subi $, $ : {TENSOR}"}
    assert (
        verify_pair(make_chain(erased), make_chain(erased | {100: f"arith.addi $, %x : {TENSOR}"})).verdict
        == "proved"
    )


def test_an_unused_op_of_after_must_have_no_undefined_behavior(no_tools):
    after = make_chain().replace("return", f"%unused = arith.divui %v7, %x : {TENSOR}\nreturn")
    assert verify_pair(make_chain(), after).kind == "undefined"


def test_a_static_reshape_must_state_the_sizes_of_its_type(no_tools):
    expand = "tensor.expand_shape $ [[0, 1]] output_shape {} : tensor<6xi32> into tensor<2x3xi32>"
    collapse = "tensor.collapse_shape $ [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>"
    before, after = (
        make_chain({9: expand.format(sizes), 10: collapse}, 40, "tensor<6xi32>") for sizes in ([2, 3], [3, 2])
    )
    assert verify_pair(before, after).kind == "undefined"


def test_the_bits_of_a_nan_count_where_a_complex_number_keeps_them(no_tools):
    def make_function(step):
        text = make_chain({39: step}, 40, "f32", ("arith.subf", "arith.addf")).replace("-> f32", "-> complex<f32>")
        ending = "%z = complex.create %v40, %v39 : complex<f32>\nreturn %z : complex<f32>"
        return text.replace("return %v40 : f32", ending).replace("{", "{ %one = arith.constant 1.0 : f32", 1)

    moved = "arith.bitcast %x : f32 to f32"
    assert verify_pair(make_function(moved), make_function("arith.mulf %x, %one : f32")).verdict == "unknown"


def test_a_long_function_can_be_vacuous(forbid_whole_function_check):
    casts = (
        f"%a = tensor.cast %x : {TENSOR} to tensor<2xi32>\n%b = tensor.cast %v9 : {TENSOR} to tensor<3xi32>\nreturn"
    )
    assert verify_pair(make_chain().replace("return", casts), make_chain()).verdict == "vacuous"


def test_one_nan_does_not_replace_another_whose_bits_are_read(no_tools):
    def make_function(first):
        moves = "\n".join(f"%v{n + 1} = arith.select %c, %v{n}, %y : f32" for n in range(40))
        return f"""func.func @f(%x: f32, %y: f32, %c: i1) -> i32 {{
          %one = arith.constant 1.0 : f32
          %s = arith.select %c, %x, %y : f32
          %v0 = {first} : f32
          {moves}
          %bits = arith.bitcast %v40 : f32 to i32
          return %bits : i32
        }}"""

    assert (
        verify_pair(make_function("arith.select %c, %s, %y"), make_function("arith.mulf %s, %one")).verdict
        != "proved"
    )


def test_effects_keep_their_order(no_tools):
    first, second = (f'"demo.print"(%v{n}) : ({TENSOR}) -> ()\n' for n in (5, 6))
    before, after = (
        make_chain().replace("return", f"{effects}return") for effects in (first + second, second + first)
    )
    assert verify_pair(before, before).verdict == "proved"
    assert verify_pair(before, after).verdict == "unsupported"


@pytest.mark.parametrize("name", ["generalize-named-ops", "fuse-elementwise-ops", "fold-unit-extent-dims"])
def test_lenet_is_proved_and_an_injected_miscompilation_is_located(name, corpus, mlir_opt):
    model = corpus / "models" / "lenet.mlir"
    output = subprocess.run(
        [mlir_opt, model, f"--linalg-{name}"], capture_output=True, text=True, check=True
    ).stdout
    assert verify_pair(model.read_text(), output).verdict == "proved"
    division = output.rindex("arith.divf")
    miscompiled = output[:division] + output[division:].replace("divf", "mulf", 1)
    (result,) = foldcheck.verify_text(model.read_text(), miscompiled, foldcheck.Settings(timeout=2)).results
    result_name = re.findall(r"(%\w+) = linalg.generic", output[:division])[-1]
    assert result.verdict == "unknown"
    assert f"the first value that differs is {result_name} of" in result.message
