func.func @scale_twice(%x: tensor<8xi32>) -> tensor<8xi32> {
  %unused = "demo.hash"(%x) : (tensor<8xi32>) -> i64
  %double = "demo.scale"(%x) {factor = 2} : (tensor<8xi32>) -> tensor<8xi32>
  %held = "demo.barrier"(%double) : (tensor<8xi32>) -> tensor<8xi32>
  %y = "demo.scale"(%held) {factor = 3} : (tensor<8xi32>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
