"""Functions whose dialect has a function type of its own."""

import pytest
from pairs import format_verdict, verify_pair

LLVM_FUNCTION = """
"llvm.func"() <{{sym_name = "f", function_type = !llvm.func<i32 (i32, i32)>}}> ({{
^bb0(%x: i32, %y: i32):
  %r = arith.{} : i32
  "llvm.return"(%r) : (i32) -> ()
}}) : () -> ()
"""


@pytest.mark.parametrize(("op", "expected"), [("addi %y, %x", "proved"), ("subi %x, %y", "refuted value")])
def test_llvm_func(op, expected):
    assert format_verdict(verify_pair(LLVM_FUNCTION.format("addi %x, %y"), LLVM_FUNCTION.format(op))) == expected
