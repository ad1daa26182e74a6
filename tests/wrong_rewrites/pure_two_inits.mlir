// y - y is 0 before, and abs(1) - abs(5) after.
func.func @before() -> (tensor<4xi32>) {
  %e = tensor.empty() : tensor<4xi32>
  %y = tosa.abs %e : (tensor<4xi32>) -> tensor<4xi32>
  %r = arith.subi %y, %y : tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @after() -> (tensor<4xi32>) {
  %p = arith.constant dense<1> : tensor<4xi32>
  %q = arith.constant dense<5> : tensor<4xi32>
  %y = tosa.abs %p : (tensor<4xi32>) -> tensor<4xi32>
  %w = tosa.abs %q : (tensor<4xi32>) -> tensor<4xi32>
  %r = arith.subi %y, %w : tensor<4xi32>
  return %r : tensor<4xi32>
}
