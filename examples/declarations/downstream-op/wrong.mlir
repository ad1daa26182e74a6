// The factors are added.
func.func @scale_twice(%x: tensor<8xi32>) -> tensor<8xi32> {
  %y = "demo.scale"(%x) {factor = 5} : (tensor<8xi32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
