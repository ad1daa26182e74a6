// Adds a bias to an image, gives it a border, and spreads its pixels over every second column of a canvas.
func.func @upsample(%image: tensor<2x3xi32>, %bias: tensor<2x3xi32>, %background: i32) -> (tensor<4x8xi32>, index) {
  %c1 = arith.constant 1 : index
  %biased = arith.addi %image, %bias : tensor<2x3xi32>
  %bordered = tensor.pad %biased low[1, 1] high[0, 0] {
  ^bb0(%row: index, %column: index):
    tensor.yield %background : i32
  } : tensor<2x3xi32> to tensor<3x4xi32>
  %empty = tensor.empty() : tensor<4x8xi32>
  %canvas = linalg.fill ins(%background : i32) outs(%empty : tensor<4x8xi32>) -> tensor<4x8xi32>
  %spread = tensor.insert_slice %bordered into %canvas[0, 0] [3, 4] [1, 2] : tensor<3x4xi32> into tensor<4x8xi32>
  %width = tensor.dim %spread, %c1 : tensor<4x8xi32>
  return %spread, %width : tensor<4x8xi32>, index
}
