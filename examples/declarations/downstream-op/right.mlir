// The factors multiply.
func.func @scale_twice(%x: tensor<8xi32>) -> tensor<8xi32> {
  %y = "demo.scale"(%x) {factor = 6} : (tensor<8xi32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
