// MLIR 22 miscompiles this, and the baseline records that.
// RUN: mlir-opt-22 %s --canonicalize

func.func @one_row(%cube: tensor<2x3x2xi32>, %width: index) -> tensor<1x?xi32> {
  %layer = arith.constant 1 : index
  %row = tensor.extract_slice %cube[%layer, 0, 1] [1, %width, 1] [1, 1, 1] : tensor<2x3x2xi32> to tensor<1x?xi32>
  return %row : tensor<1x?xi32>
}
