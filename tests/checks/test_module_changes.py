"""Changes outside function bodies, under `verify` with and without a tool, and under `opt`."""

import sys

import pytest
from module_texts import (
    SYMBOL_TYPES,
    TYPE_USAGES,
    get_verdicts,
    make_call,
    make_function,
    make_global,
    make_load,
    make_resources,
    make_type_user,
    verify,
)

import foldcheck

IDENTITY = make_function()
GLOBAL_READER = make_function(body=make_load())
CALLER = make_function(body=make_call("g"))
PRIVATE_TABLE = make_global(visibility="private")
DECLARATION = "func.func private @g(i32 {llvm.noundef}) -> i32\n"
SCRIPT = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
"""
POINTER_CHAIN = """llvm.mlir.global internal constant @value(1 : i32) : i32
llvm.mlir.global internal constant @pointer() : !llvm.ptr {
  %p = llvm.mlir.addressof @value : !llvm.ptr
  llvm.return %p : !llvm.ptr
}
"""
TOP_LEVEL_OPS = """%a = "my.make"() {n = 1} : () -> i32
%b = "my.make"() {n = 2} : () -> i32
"my.use"(%a) : (i32) -> ()
"""
INDIRECT_READER = (
    '"my.global"() {sym_name = "alias", sym_visibility = "private", to = #my.ref<@table>} : () -> ()\n'
)
INDIRECT_READER += make_function(body='%r = "my.load"() {from = @alias} : () -> i32')


def make_module(body, attributes="", name=""):
    return f"module {name} {attributes and f'attributes {{{attributes}}}'} {{\n{body}}}\n"


def make_callee(**options):
    return make_function("g", visibility="private", **options)


def make_constant(attribute):
    return make_function(body=f'%r = "my.constant"() {{value = {attribute}}} : () -> i32')


def make_blob_pair(attribute, dialect="builtin", keys=("w", "w"), blobs=("01020304", "04030201")):
    return tuple(
        make_constant(attribute.replace("KEY", key)) + make_resources(dialect, **{key: blob})
        for key, blob in zip(keys, blobs, strict=True)
    )


def make_blob_global(blob):
    text = 'memref.global "private" constant @table : memref<2xi32> = dense_resource<w>\n'
    return text + GLOBAL_READER + make_resources(w=blob)


def make_external_resources(entries, group="my"):
    return f"{{-# external_resources: {{ {group}: {{ {entries} }} }} #-}}\n"


EXTERNAL_BLOB = make_external_resources('blob: "0x040000000A"')
REPRODUCER = make_external_resources('pipeline: "builtin.module(cse)", verify_each: true', "mlir_reproducer")

UNSAFE_CHANGES = {
    "external resource": (IDENTITY + EXTERNAL_BLOB, IDENTITY + EXTERNAL_BLOB.replace("0A", "0B")),
    "external resource added": (IDENTITY, IDENTITY + make_external_resources("flag: true")),
    "external resource removed": (IDENTITY + EXTERNAL_BLOB, IDENTITY),
    "external resource without a function": (EXTERNAL_BLOB, EXTERNAL_BLOB.replace("my", "other")),
    "external resource of a named module": tuple(
        make_module(GLOBAL_READER + make_global(), name="@m") + make_external_resources(f'text: "{text}"')
        for text in "ab"
    ),
    "public global": (make_global() + IDENTITY, make_global(values="[2, 1]") + IDENTITY),
    "global without a function": (make_global(), make_global(values="[2, 1]")),
    "global referenced through an alias": tuple(
        f"#v = dense<{n}> : tensor<1xi8>\nml_program.global public @w(#v) : tensor<1xi8>\n{IDENTITY}"
        for n in (1, 2)
    ),
    "global removed": (make_global() + IDENTITY, IDENTITY),
    "global added": (IDENTITY, make_global() + IDENTITY),
    "global added to an empty chunk": (f"{IDENTITY}// -----\n", f"{IDENTITY}// -----\n{make_global()}"),
    "global made private": (make_global() + IDENTITY, PRIVATE_TABLE + IDENTITY),
    "global made mutable": (make_global() + IDENTITY, make_global().replace("constant", "") + IDENTITY),
    "private global that is read": (
        PRIVATE_TABLE + GLOBAL_READER,
        make_global("table", "7", "private") + GLOBAL_READER,
    ),
    "global referenced through a global": (
        POINTER_CHAIN + IDENTITY,
        POINTER_CHAIN.replace("(1 :", "(2 :") + IDENTITY,
    ),
    "global referenced through a dialect attribute": tuple(
        make_global("table", n, "private") + INDIRECT_READER for n in "12"
    ),
    "indirectly referenced global removed": (PRIVATE_TABLE + INDIRECT_READER, INDIRECT_READER),
    "blob of a global": (make_blob_global("01" * 8), make_blob_global("02" * 8)),
    "top-level operand": (TOP_LEVEL_OPS + IDENTITY, TOP_LEVEL_OPS.replace("(%a)", "(%b)") + IDENTITY),
    "top-level op removed": ('"my.init"() : () -> ()\n' + IDENTITY, IDENTITY),
    "top-level ops reordered": tuple(
        f'"my.{x}"() : () -> ()\n"my.{y}"() : () -> ()\n{IDENTITY}' for x, y in ("ab", "ba")
    ),
    "module attribute": (make_module(IDENTITY, "my.target = 1"), make_module(IDENTITY, "my.target = 2")),
    "module attribute without a function": tuple(make_module(make_global(), f"my.target = {n}") for n in (1, 2)),
    "data layout added": (IDENTITY, make_module(IDENTITY, "dlti.dl_spec = #dlti.dl_spec<index = 32>")),
    "module renamed": (make_module(IDENTITY, name="@a"), make_module(IDENTITY, name="@b")),
    "nested module attribute": tuple(
        IDENTITY + make_module(make_function("h"), f"my.a = {n}", "@m") for n in (1, 2)
    ),
    "nested global": tuple(IDENTITY + make_module(make_global(values=n), name="@m") for n in "12"),
    "function made private": (IDENTITY, make_function(visibility="private")),
    "function made public": (make_function(visibility="private"), IDENTITY),
    "function added": (IDENTITY, IDENTITY + make_function("h")),
    "function attribute added": (IDENTITY, make_function(attributes="llvm.emit_c_interface")),
    "function attribute removed": (make_function(attributes="llvm.emit_c_interface"), IDENTITY),
    "argument precondition added": (IDENTITY, make_function(argument="llvm.noundef")),
    "result postcondition added": (IDENTITY, make_function(result="llvm.noundef")),
    "ABI attribute removed": (make_function(argument="llvm.signext"), IDENTITY),
    "precondition added to a callee": (make_callee() + CALLER, make_callee(argument="llvm.noundef") + CALLER),
    "attribute on an outlined function": (IDENTITY, make_callee(argument="my.aligned") + CALLER),
    "precondition on an outlined function": (
        IDENTITY,
        make_callee(argument="llvm.range = #my.range<0, 4>") + CALLER,
    ),
    "precondition added to a declaration": (
        DECLARATION.replace("{llvm.noundef}", "") + CALLER,
        DECLARATION + CALLER,
    ),
    "body removed": (make_callee() + CALLER, DECLARATION.replace("{llvm.noundef}", "") + CALLER),
    "blob that is too short": make_blob_pair("dense_resource<KEY> : tensor<4xi32>"),
    "blob of a dialect type": make_blob_pair("dense_resource<KEY> : tensor<4x!my.byte>"),
    "blob of booleans": make_blob_pair("dense_resource<KEY> : tensor<1xi1>", blobs=("00", "02")),
    "blob in a dialect attribute": make_blob_pair("#my.data<dense_resource<KEY> : tensor<4xi8>>"),
    "builtin handle in a dialect attribute": make_blob_pair("#my.data<KEY>"),
    "blob of a dialect": make_blob_pair("#my.data<KEY>", "my"),
}
SAFE_CHANGES = {
    "external resource reprinted": (
        IDENTITY + EXTERNAL_BLOB.replace("0A", "0a"),
        make_module(IDENTITY) + EXTERNAL_BLOB,
    ),
    "reproducer removed": (IDENTITY + REPRODUCER, IDENTITY),
    "unused private global removed": (PRIVATE_TABLE + IDENTITY, IDENTITY),
    "unused private global changed": (PRIVATE_TABLE + IDENTITY, make_global("table", "7", "private") + IDENTITY),
    "unused weights removed": (
        "ml_program.global private @w(dense<1> : tensor<1xi8>) : tensor<1xi8>\n" + IDENTITY,
        IDENTITY,
    ),
    "unused declaration removed": (DECLARATION + IDENTITY, IDENTITY),
    "private module removed": (
        IDENTITY + make_module(make_function("h"), 'sym_visibility = "private"', "@m"),
        IDENTITY,
    ),
    "sibling of a module removed": (
        make_module(IDENTITY, name="@m") + PRIVATE_TABLE,
        make_module(IDENTITY, name="@m"),
    ),
    "unnamed module emptied": (
        make_module(PRIVATE_TABLE) + make_module(IDENTITY),
        make_module("") + make_module(IDENTITY),
    ),
    "private symbols added": (IDENTITY, PRIVATE_TABLE + make_callee() + IDENTITY),
    "reordered": (
        make_global() + GLOBAL_READER + make_global("b"),
        make_global("b") + GLOBAL_READER + make_global(),
    ),
    "wrapped in a module": (make_global() + IDENTITY, make_module(make_global() + IDENTITY)),
    "explicitly public": (IDENTITY, make_function(visibility="public")),
    "top-level values renamed": (TOP_LEVEL_OPS + IDENTITY, TOP_LEVEL_OPS.replace("%a", "%c") + IDENTITY),
    "location added": (
        make_global() + IDENTITY,
        make_global().strip() + ' loc(fused["a.py":1:2, "b"("c.py":3:4)])\n' + IDENTITY,
    ),
    "script consumed": (IDENTITY + SCRIPT, IDENTITY),
    "script beside a module consumed": (make_module(IDENTITY, "my.a") + SCRIPT, make_module(IDENTITY, "my.a")),
    "argument precondition dropped": (make_function(argument="llvm.noundef, llvm.noalias"), IDENTITY),
    "result postcondition dropped": (make_function(result="llvm.noundef"), IDENTITY),
    "precondition of a callee dropped": (make_callee(argument="llvm.noalias") + CALLER, make_callee() + CALLER),
    "precondition of a callee kept": (make_callee(argument="llvm.noalias") + CALLER,) * 2,
    "precondition of a declaration dropped": (
        DECLARATION + CALLER,
        DECLARATION.replace("{llvm.noundef}", "") + CALLER,
    ),
    "inlining hint added": (IDENTITY, make_function(attributes="no_inline")),
    "blob renamed": make_blob_pair("dense_resource<KEY> : tensor<4x!my.byte>", keys="vw", blobs=["01020304"] * 2),
    "blob of a dialect kept": make_blob_pair("#my.data<KEY>", "my", blobs=["01020304"] * 2),
}


@pytest.mark.parametrize("name", UNSAFE_CHANGES)
def test_unsafe_change_does_not_pass(name, tool):
    report = verify(*UNSAFE_CHANGES[name], tool=tool)
    if "condition added" in name and "declaration" not in name:  # the argument may be poison
        assert report.results[0].kind == "undefined"
    else:
        assert "unsupported" in get_verdicts(report).values() or report.results[0].kind == "invalid-ir"
    assert report.exit_code in (1, 3)


@pytest.mark.parametrize("name", SAFE_CHANGES)
def test_safe_change_is_proved(name, tool):
    assert set(get_verdicts(verify(*SAFE_CHANGES[name], tool=tool)).values()) == {"proved"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("public global", {"f": "unchanged", "table": "unsupported"}),
        ("global without a function", {"table": "unsupported"}),
        ("private global that is read", {"f": "unsupported"}),
        ("global referenced through a dialect attribute", {"f": "unsupported"}),
        ("blob of a global", {"f": "unsupported"}),
        ("top-level operand", {"f": "unchanged", "": "unsupported"}),
        ("data layout added", {"f": "unsupported"}),
        ("function added", {"f": "unchanged", "h": "unsupported"}),
        ("precondition added to a callee", {"f": "refuted"}),
        ("blob that is too short", {"f": "unsupported"}),
        ("external resource", {"f": "unsupported"}),
    ],
)
def test_unsafe_change_under_opt(name, expected, run_fake_pass):
    assert get_verdicts(run_fake_pass(*UNSAFE_CHANGES[name])) == expected


def test_symbol_dce_keeps_functions_unchanged(tmp_path, mlir_opt):
    (tmp_path / "input.mlir").write_text(PRIVATE_TABLE + make_callee() + make_global("used") + IDENTITY)
    report = foldcheck.opt([tmp_path / "input.mlir"], ["--symbol-dce"], foldcheck.Settings(mlir_opt))
    assert get_verdicts(report) == {"f": "unchanged"}


@pytest.mark.parametrize("flag", ["--canonicalize", "--run-reproducer"])
def test_external_resources_do_not_prevent_a_proof_under_opt(flag, tmp_path, mlir_opt):
    function = make_function(body="%unused = arith.addi %x, %x : i32\n%r = arith.muli %x, %x : i32")
    (tmp_path / "input.mlir").write_text(function + REPRODUCER + EXTERNAL_BLOB)
    report = foldcheck.opt([tmp_path / "input.mlir"], [flag], foldcheck.Settings(mlir_opt))
    assert get_verdicts(report) == {"f": "proved"}


def test_tool_may_consume_a_group_of_external_resources(run_fake_pass):
    assert get_verdicts(run_fake_pass(IDENTITY + EXTERNAL_BLOB, IDENTITY)) == {"f": "unchanged"}


@pytest.mark.parametrize("usage", TYPE_USAGES)
@pytest.mark.parametrize("type", SYMBOL_TYPES)
def test_global_referenced_by_a_type_must_not_change(usage, type, no_tools):
    user = make_type_user(usage, type)
    before, after = (make_global("g", values, "private") + user for values in "12")
    assert get_verdicts(verify(before, before)) == {"user": "proved"}
    assert get_verdicts(verify(before, after)) == {"user": "unsupported"}


@pytest.mark.parametrize("usage", TYPE_USAGES)
@pytest.mark.parametrize("type", ["memref<1xi32, {x = DATA}>", "tensor<1xi32, DATA>", "!my.type<DATA>"])
def test_elided_data_in_a_type_is_unknown(usage, type, no_tools):
    text = make_type_user(usage, type.replace("DATA", "dense_resource<w> : tensor<1xi32>"))
    (result,) = verify(text, text).results
    assert (result.verdict, result.holds_with) == ("unknown", ("--assume-elided-equal",))
    assert verify(text, text, assume_elided_equal=True).exit_code == 0
    text += make_resources(w="01000000")
    assert verify(text, text).exit_code == 0


@pytest.mark.parametrize("type", ["i1", "tensor<1xi1, dense_resource<__elided__> : tensor<1xi1>>"])
def test_holds_with_lists_each_required_option(type, no_tools):
    before, after = (
        f"""func.func @f(%c: i1, %x: i1) -> (i1, tensor<4xi8>) {{
          "my.use"() {{type = {type}}} : () -> ()
          %data = arith.constant dense_resource<__elided__> : tensor<4xi8>
          %false = arith.constant false
          %r = {op} : i1
          return %r, %data : i1, tensor<4xi8>
        }}"""
        for op in ("arith.select %c, %x, %false", "arith.andi %c, %x")
    )

    def get_options(**settings):
        return verify(before, after, **settings).results[0].holds_with

    assert get_options() == ("--assume-no-poison", "--assume-elided-equal")
    assert get_options(assume_no_poison=True) == ("--assume-elided-equal",)
    assert get_options(assume_elided_equal=True) == ("--assume-no-poison",)
    assert verify(before, after, assume_no_poison=True, assume_elided_equal=True).exit_code == 0


def test_message_names_the_changed_global(no_tools):
    (result,) = verify(*UNSAFE_CHANGES["global referenced through a dialect attribute"]).results
    assert result.message.endswith("@f depends on @table, and @table changes")


def test_refutation_takes_precedence_over_a_changed_attribute(no_tools):
    after = make_function(body="%r = arith.constant 1 : i32", attributes="my.flag")
    assert get_verdicts(verify(IDENTITY, after)) == {"f": "refuted"}


def test_drop_contract_allows_removing_an_attribute(no_tools):
    assert get_verdicts(verify(make_function(argument="my.hint"), IDENTITY, drop_attr=["my.hint"])) == {
        "f": "proved"
    }


def test_inlined_call_must_satisfy_an_argument_attribute(no_tools):
    callee = make_callee(body="%r = arith.constant 1 : i32", argument="llvm.noundef")
    before, after = (
        callee + make_function(body=f"%y = {op} : i32\n{make_call('g', '%y')}")
        for op in ("arith.constant 0", "ub.poison")
    )
    assert get_verdicts(verify(before, after))["f"] == "refuted"


def test_argument_passed_by_value_is_not_inlined(no_tools):
    callee = make_callee(argument="llvm.byval = i32")
    assert get_verdicts(verify(callee + CALLER, callee + IDENTITY))["f"] == "unsupported"


def test_invalid_added_function_is_refuted(no_tools):
    report = verify(IDENTITY, IDENTITY + make_callee(body="%r = arith.constant 1 : i8"))
    assert get_verdicts(report) == {"f": "proved", "g": "refuted"}


def make_resource_user(op):
    body = f"%c = arith.constant dense_resource<w> : tensor<1xi8>\n%r = arith.{op} %x, %x : i32"
    return make_function(body=body) + make_resources(w="01")


# Each `after` is refuted both if OP is muli and if it is subi.
REFUTED_PAIRS = {
    "resource": (make_resource_user("addi"), make_resource_user("OP")),
    "invalid function": (IDENTITY, make_function(body="%r = arith.OP %x, %x : i16")),
    "invalid added function": (IDENTITY, IDENTITY + make_callee(body="%r = arith.OP %x, %x : i16")),
}


@pytest.mark.parametrize("name", REFUTED_PAIRS)
def test_each_refutation_has_a_digest_of_its_output(name, no_tools):
    before, after = REFUTED_PAIRS[name]
    digests = {get_refutation(verify(before, after.replace("OP", op))).output_digest for op in ("muli", "subi")}
    assert len(digests - {None}) == 2


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("arith.addi", "arith.muli", "value"),
        ("arith.addi", "arith.addf", "invalid-ir"),
        ("(%arg0, %arg0)", "(%arg0, %undefined)", "invalid-ir"),
        ('"func.func"', '"func.missing"', "invalid-ir"),
    ],
)
def test_each_refutation_has_a_digest_under_opt(old, new, kind, wrapped_tool, mlir_opt, tmp_path):
    (tmp_path / "input.mlir").write_text(make_resource_user("addi"))
    tool = wrapped_tool(
        f"sys.argv.remove('--canonicalize'); sys.argv[0] = {mlir_opt!r}; "
        f"print(subprocess.check_output(sys.argv, input=text, text=True).replace({old!r}, {new!r})); sys.exit()"
    )
    report = foldcheck.opt([tmp_path / "input.mlir"], ["--canonicalize"], foldcheck.Settings(tool, cache=False))
    result = get_refutation(report)
    assert result.kind == kind and result.output_digest


def get_refutation(report):
    (result,) = (result for result in report.results if result.verdict == "refuted")
    return result


GENERIC_GLOBAL = (
    '"memref.global"() <{initial_value = dense<1> : tensor<2xi32>, sym_name = "t", sym_visibility = "private", '
    "type = memref<2xi32>}> : () -> ()\n"
)
INVALID_GLOBAL = GENERIC_GLOBAL.replace("memref<2", "memref<3")


@pytest.mark.parametrize("after", [INVALID_GLOBAL + IDENTITY, IDENTITY + INVALID_GLOBAL])
def test_diagnostic_for_a_top_level_op_is_reported(after, mlir_opt):
    report = verify(GENERIC_GLOBAL + IDENTITY, after, tool=mlir_opt)
    assert get_verdicts(report) == {"f": "proved", "": "refuted"}
    assert verify(after, IDENTITY + GENERIC_GLOBAL, tool=mlir_opt).exit_code == 2


def test_tool_verifies_generic_ops(mlir_opt):
    before = make_global() + GLOBAL_READER
    (result,) = verify(before, before.replace("@table}", "@missing}"), tool=mlir_opt).results
    assert result.kind == "invalid-ir"
    alloca = '%m = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xi32>'
    text = make_function(body=f"{alloca}\n%r = arith.constant 1 : i32")
    (result,) = verify(text, text.replace("memref<2x", "memref<?x"), tool=mlir_opt).results
    assert result.kind == "invalid-ir"


def test_registered_ops_invoke_no_tool(wrapped_tool, tmp_path):
    assert verify(make_callee() + CALLER, IDENTITY, tool=wrapped_tool()).exit_code == 0
    assert not (tmp_path / "launches").exists()


def test_call_count_is_linear_in_the_symbol_count(no_tools):
    def count_calls(size):
        text = "".join(
            make_global(f"t{n}", "1", "private") + make_function(f"f{n}", make_load(f"t{n}")) for n in range(size)
        )
        unused = "".join(make_function(f"unused{n}", visibility="private") for n in range(size))
        counter = [0]
        sys.setprofile(lambda *_: counter.__setitem__(0, counter[0] + 1))
        try:
            report = verify(text + unused, text.replace("dense<1>", "dense<2>"))
        finally:
            sys.setprofile(None)
        assert report.counts == {"unsupported": size}
        return counter[0]

    count_calls(1)
    assert count_calls(80) < 4.4 * count_calls(20)
