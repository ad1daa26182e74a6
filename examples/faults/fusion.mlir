// RUN: mlir-opt %s --split-input-file --linalg-fuse-elementwise-ops
// Bugs in the patterns of this pass. docs/faults.md describes each.

func.func @set_diagonal(%x: tensor<2x2xi32>, %v: i32) -> tensor<2x2xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<2x2xi32>) {
  ^bb0(%old: i32):
    linalg.yield %v : i32
  } -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}

// -----

func.func @expand_of_fill(%x: tensor<6xi32, "e">, %v: i32) -> tensor<2x3xi32, "e"> {
  %f = linalg.fill ins(%v : i32) outs(%x : tensor<6xi32, "e">) -> tensor<6xi32, "e">
  %y = tensor.expand_shape %f [[0, 1]] output_shape [2, 3] : tensor<6xi32, "e"> into tensor<2x3xi32, "e">
  return %y : tensor<2x3xi32, "e">
}

// -----

func.func @broadcast_of_constant(%out: tensor<i32>) -> tensor<i32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %y = linalg.broadcast ins(%zero : tensor<i32>) outs(%out : tensor<i32>) dimensions = []
  return %y : tensor<i32>
}
