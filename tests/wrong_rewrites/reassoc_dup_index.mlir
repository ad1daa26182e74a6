// For i == j, before returns true; after compares two groupings.
func.func @before(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>, %i: index, %j: index) -> (i1) {
  %ab = arith.addf %a, %b fastmath<reassoc> : tensor<4xf32>
  %s = arith.addf %ab, %c fastmath<reassoc> : tensor<4xf32>
  %x = tensor.extract %s[%i] : tensor<4xf32>
  %y = tensor.extract %s[%j] : tensor<4xf32>
  %r = arith.cmpf ueq, %x, %y : f32
  return %r : i1
}
func.func @after(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>, %i: index, %j: index) -> (i1) {
  %ab = arith.addf %a, %b fastmath<reassoc> : tensor<4xf32>
  %s = arith.addf %ab, %c fastmath<reassoc> : tensor<4xf32>
  %bc = arith.addf %b, %c fastmath<reassoc> : tensor<4xf32>
  %t = arith.addf %a, %bc fastmath<reassoc> : tensor<4xf32>
  %x = tensor.extract %s[%i] : tensor<4xf32>
  %y = tensor.extract %t[%j] : tensor<4xf32>
  %r = arith.cmpf ueq, %x, %y : f32
  return %r : i1
}
