// RUN: mlir-opt %s --split-input-file --linalg-fold-unit-extent-dims
// Bugs in the patterns of this pass. docs/faults.md describes each.

func.func @concat_of_empty() -> tensor<5xi32, "e"> {
  %a = tensor.empty() : tensor<2xi32, "e">
  %b = tensor.empty() : tensor<3xi32, "e">
  %y = tensor.concat dim(0) %a, %b : (tensor<2xi32, "e">, tensor<3xi32, "e">) -> tensor<5xi32, "e">
  return %y : tensor<5xi32, "e">
}

// -----

func.func @collapse_of_empty() -> tensor<6xi32, "e"> {
  %a = tensor.empty() : tensor<2x3xi32, "e">
  %y = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xi32, "e"> into tensor<6xi32, "e">
  return %y : tensor<6xi32, "e">
}

// -----

func.func @read_output(%x: tensor<4xi32, "e">) -> tensor<4xi32, "e"> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xi32, "e">) {
  ^bb0(%old: i32):
    %square = arith.muli %old, %old : i32
    linalg.yield %square : i32
  } -> tensor<4xi32, "e">
  return %y : tensor<4xi32, "e">
}
