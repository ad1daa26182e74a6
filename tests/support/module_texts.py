"""Fragments of modules, for the tests of what lies outside function bodies."""

import foldcheck

SYMBOL_TYPES = ["!my.function<@g>", "tensor<1xi32, @g>", "memref<1xi32, #my.space<@g>>"]
TYPE_USAGES = {
    "result": '%u = "my.make"() : () -> TYPE',
    "block argument": '"my.region"() ({\n^bb0(%u: TYPE):\n"my.yield"() : () -> ()\n}) : () -> ()',
    "attribute": '"my.use"() {types = [TYPE]} : () -> ()',
    "operand": '%u = ub.poison : TYPE\n"my.use"(%u) : (TYPE) -> ()',
}


def make_function(name="f", body="", argument="", result="", attributes="", visibility=""):
    """Return a function from `%x: i32` to i32 that returns `%r`, or `%x` if `body` is empty."""
    attributes = attributes and f"attributes {{{attributes}}}"
    signature = f"(%x: i32 {argument and f'{{{argument}}}'}) -> (i32 {result and f'{{{result}}}'})"
    returned = "%r" if body else "%x"
    return f"func.func {visibility} @{name}{signature} {attributes} {{\n{body}\nreturn {returned} : i32\n}}\n"


def make_type_user(usage, type):
    """Return a function `@user` whose body mentions `type` as `TYPE_USAGES[usage]` does."""
    return f"func.func @user() {{\n{TYPE_USAGES[usage].replace('TYPE', type)}\nreturn\n}}\n"


def make_call(callee, operand="%x"):
    return f"%r = func.call @{callee}({operand}) : (i32) -> i32"


def make_global(name="table", values="[1, 2]", visibility="public"):
    return f'memref.global "{visibility}" constant @{name} : memref<2xi32> = dense<{values}>\n'


def make_load(name="table"):
    return f"""%c0 = arith.constant 0 : index
      %m = "memref.get_global"() <{{name = @{name}}}> : () -> memref<2xi32>
      %r = "memref.load"(%m, %c0) : (memref<2xi32>, index) -> i32"""


def make_resources(dialect="builtin", **blobs):
    entries = ", ".join(f'{key}: "0x04000000{data}"' for key, data in blobs.items())
    return f"{{-# dialect_resources: {{ {dialect}: {{ {entries} }} }} #-}}\n"


def verify(before, after, **settings):
    return foldcheck.verify_text(before, after, foldcheck.Settings(jobs=0, cache=False, **settings))


def get_verdicts(report):
    return {result.name: result.verdict for result in report.results}
