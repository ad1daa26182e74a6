func.func @one_row(%arg0: tensor<2x3x2xi32>, %arg1: index) -> tensor<1x?xi32> {
  %extracted_slice = tensor.extract_slice %arg0[1, 0, 1] [1, %arg1, 1] [1, 1, 1] : tensor<2x3x2xi32> to tensor<?x1xi32>
  %cast = tensor.cast %extracted_slice : tensor<?x1xi32> to tensor<1x?xi32>
  return %cast : tensor<1x?xi32>
}
