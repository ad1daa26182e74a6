// The zero witness makes before undefined, so the result is vacuous.
func.func @before(%a: tensor<4xi32>) -> (tensor<4xi32>) {
  %e = tensor.empty() : tensor<4xi32>
  %r = arith.divui %a, %e : tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @after(%a: tensor<4xi32>) -> (tensor<4xi32>) {
  %r = arith.muli %a, %a : tensor<4xi32>
  return %r : tensor<4xi32>
}
