"""Inputs for the tests of `opt`."""


def make_foldable_function(name):
    return f"""func.func @{name}(%x: i8) -> i8 {{
  %zero = arith.constant 0 : i8
  %y = arith.addi %x, %zero : i8
  return %y : i8
}}
"""


def join_chunks(*texts):
    return "// -----\n".join(texts)
