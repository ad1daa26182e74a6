"""`assert_refines` comes from foldcheck's pytest plugin."""

DOUBLE = """
func.func @double(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.addi %x, %x : tensor<?xi32>
  %z = arith.subi %y, %x : tensor<?xi32>
  return %z : tensor<?xi32>
}
"""


def my_pass(text):
    return text.replace("return %z", "return %x")


def test_my_pass(assert_refines):
    assert_refines(DOUBLE, my_pass(DOUBLE))
