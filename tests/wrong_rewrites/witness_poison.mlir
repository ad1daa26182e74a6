// The proof rests on the zero witness making the quotient poison.
func.func @before(%a: tensor<4xf32>) -> (tensor<4xf32>) {
  %e = tensor.empty() : tensor<4xf32>
  %r = arith.divf %a, %e fastmath<nnan,ninf> : tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func @after(%a: tensor<4xf32>) -> (tensor<4xf32>) {
  %r = arith.mulf %a, %a : tensor<4xf32>
  return %r : tensor<4xf32>
}
