"""A private function may be specialized to its calls, if they are all inlined."""

from itertools import pairwise

import pytest
from module_texts import SYMBOL_TYPES, TYPE_USAGES, get_verdicts, make_call, make_function, make_type_user, verify

import foldcheck

DOUBLING_CALLEE = make_function("g", "%r = arith.addi %x, %x : i32", visibility="private")
CONSTANT_THREE = "%c = arith.constant 3 : i32\n"
CALLER = make_function(body=CONSTANT_THREE + make_call("g", "%c"))
CALL_CHAIN = make_function("h", make_call("g"), visibility="private") + make_function(
    body=CONSTANT_THREE + make_call("h", "%c")
)
GUARDED_CALLER = make_function(
    body=f"""{CONSTANT_THREE} %b = arith.cmpi eq, %x, %c : i32
      %r = scf.if %b -> i32 {{
        %y = func.call @g(%x) : (i32) -> i32
        scf.yield %y : i32
      }} else {{
        scf.yield %x : i32
      }}"""
)
UNINTERPRETED_REGION = """%r = "my.region"() ({
    %y = func.call @g(%x) : (i32) -> i32
    "my.yield"(%y) : (i32) -> ()
  }) : () -> i32"""
OTHER_USES = {
    "no caller": make_function(),
    "no caller, but referenced by a type": "func.func @f() {\n%t = tensor.empty() : tensor<1xi8, @g>\nreturn\n}\n",
    "address taken": CALLER
    + make_function("h", "%p = func.constant @g : (i32) -> i32\n" + CONSTANT_THREE.replace("%c", "%r")),
    "referenced by a top-level op": CALLER + '"my.export"() {function = #my.ref<@g>} : () -> ()\n',
    "called in an uninterpreted region": CALLER + make_function("h", UNINTERPRETED_REGION),
    "called in unparsed syntax": CALLER + make_function("h", "%r = my.call @g(%x) : i32"),
}


def make_specialized_callee(value):
    return make_function("g", f"%r = arith.constant {value} : i32", visibility="private")


@pytest.mark.parametrize("callers", [CALLER, CALL_CHAIN, GUARDED_CALLER])
def test_specialization_is_checked_in_the_caller(callers, no_tools):
    assert get_verdicts(verify(DOUBLING_CALLEE + callers, make_specialized_callee(6) + callers)) == {"f": "proved"}
    assert get_verdicts(verify(DOUBLING_CALLEE + callers, make_specialized_callee(7) + callers)) == {"f": "refuted"}


@pytest.mark.parametrize("callers", [CALLER, CALL_CHAIN])
@pytest.mark.parametrize(("value", "verdict"), [(6, "proved"), (7, "refuted")])
def test_unchanged_caller_is_checked_under_opt(callers, value, verdict, run_fake_pass):
    assert get_verdicts(run_fake_pass(DOUBLING_CALLEE + callers, make_specialized_callee(value) + callers)) == {
        "f": verdict
    }


def test_caller_of_a_proved_function_stays_unchanged(run_fake_pass):
    shifted = make_function("g", "%c = arith.constant 1 : i32\n%r = arith.shli %x, %c : i32", visibility="private")
    assert get_verdicts(run_fake_pass(DOUBLING_CALLEE + CALLER, shifted + CALLER)) == {
        "g": "proved",
        "f": "unchanged",
    }


def test_each_caller_is_checked(no_tools):
    callers = CALLER + make_function("h", make_call("g"))
    assert get_verdicts(verify(DOUBLING_CALLEE + callers, make_specialized_callee(6) + callers)) == {
        "f": "proved",
        "h": "refuted",
    }


@pytest.mark.parametrize("name", OTHER_USES)
def test_function_with_another_use_must_hold_for_every_input(name, no_tools):
    assert (
        get_verdicts(verify(DOUBLING_CALLEE + OTHER_USES[name], make_specialized_callee(6) + OTHER_USES[name]))["g"]
        == "refuted"
    )


@pytest.mark.parametrize("usage", TYPE_USAGES)
@pytest.mark.parametrize("type", SYMBOL_TYPES)
def test_function_referenced_by_a_type_must_hold_for_every_input(usage, type, no_tools):
    users = CALLER + make_type_user(usage, type)
    assert get_verdicts(verify(DOUBLING_CALLEE + users, make_specialized_callee(6) + users))["g"] == "refuted"


def test_public_function_must_hold_for_every_input(no_tools):
    texts = (text.replace("private", "") + CALLER for text in (DOUBLING_CALLEE, make_specialized_callee(6)))
    assert get_verdicts(verify(*texts))["g"] == "refuted"


def test_recursive_function_has_its_own_result(no_tools):
    before, after = (
        make_function("g", f"%y = arith.{op} %x, %x : i32\n{make_call('g', '%y')}", visibility="private") + CALLER
        for op in ("addi", "muli")
    )
    assert get_verdicts(verify(before, after))["g"] == "unsupported"


def test_call_beyond_the_inlining_depth_is_not_proved(no_tools):
    names = ["f", *(f"h{n}" for n in range(55)), "g"]
    callers = "".join(
        make_function(name, make_call(callee), visibility="" if name == "f" else "private")
        for name, callee in pairwise(names)
    )
    assert get_verdicts(verify(DOUBLING_CALLEE + callers, make_specialized_callee(6) + callers)) == {
        "f": "unsupported"
    }


@pytest.mark.parametrize("callee", ["", "func.func private @g() {\n return\n}\n"])
def test_escaping_function_must_keep_its_signature(callee, no_tools):
    table = '"my.table"() {sym_name = "t", sym_visibility = "private", entry = @g} : () -> ()\n'
    users = table + make_function(body='%r = "my.dispatch"(%x) {table = @t} : (i32) -> i32')
    assert get_verdicts(verify(DOUBLING_CALLEE + users, callee + users))["f"] == "unsupported"


@pytest.mark.parametrize("flag", ["--sccp", "--remove-dead-values", "--inline"])
def test_interprocedural_passes_are_proved(flag, tmp_path, mlir_opt):
    unused = """func.func private @k(%x: i32 {llvm.noundef}, %unused: i32) -> i32 { return %x : i32 }
      func.func @user(%x: i32) -> i32 {
        %r = call @k(%x, %x) : (i32, i32) -> i32
        return %r : i32
      }"""
    (tmp_path / "input.mlir").write_text(DOUBLING_CALLEE + CALL_CHAIN + unused)
    report = foldcheck.opt([tmp_path / "input.mlir"], [flag], foldcheck.Settings(mlir_opt))
    assert report.exit_code == 0
    assert "proved" in get_verdicts(report).values()
