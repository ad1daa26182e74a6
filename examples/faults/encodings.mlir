// RUN: mlir-opt %s --split-input-file --canonicalize --allow-unregistered-dialect
// Bugs with encodings. docs/faults.md describes each.

func.func @collapse_of_cast(%x: tensor<2x3xi32, "e">) -> tensor<?xi32, "e"> {
  %c = tensor.cast %x : tensor<2x3xi32, "e"> to tensor<?x3xi32, "e">
  %y = tensor.collapse_shape %c [[0, 1]] : tensor<?x3xi32, "e"> into tensor<?xi32, "e">
  return %y : tensor<?xi32, "e">
}

// -----

func.func @concat_result(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32, "e"> {
  %y = tensor.concat dim(0) %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32, "e">
  return %y : tensor<?xi32, "e">
}

// -----

func.func @extract_of_cast(%x: tensor<?xi32>, %i: index) -> i32 {
  %c = tensor.cast %x : tensor<?xi32> to tensor<?xi32, "e">
  %y = tensor.extract %c[%i] : tensor<?xi32, "e">
  return %y : i32
}

// -----

func.func @pad_of_fill(%x: tensor<2xi32, "e">, %v: i32) -> tensor<3xi32, "e"> {
  %f = linalg.fill ins(%v : i32) outs(%x : tensor<2xi32, "e">) -> tensor<2xi32, "e">
  %y = tensor.pad %f low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : i32
  } : tensor<2xi32, "e"> to tensor<3xi32, "e">
  return %y : tensor<3xi32, "e">
}

// -----

func.func @collapse_of_fill(%x: tensor<2x3xi32>, %v: i32) -> tensor<6xi32, "e"> {
  %f = linalg.fill ins(%v : i32) outs(%x : tensor<2x3xi32>) -> tensor<2x3xi32>
  %y = tensor.collapse_shape %f [[0, 1]] : tensor<2x3xi32> into tensor<6xi32, "e">
  return %y : tensor<6xi32, "e">
}

// -----

func.func @bounded_generate(%v: i32) -> tensor<?xi32, #stablehlo.bounds<8>> {
  %n = arith.constant 4 : index
  %y = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %v : i32
  } : tensor<?xi32, #stablehlo.bounds<8>>
  return %y : tensor<?xi32, #stablehlo.bounds<8>>
}

// -----

func.func @bounded_pack(%x: tensor<?x?xi32, #stablehlo.bounds<8, 8>>, %dest: tensor<?x2x2xi32>) -> tensor<?x2x2xi32> {
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %dest
      : tensor<?x?xi32, #stablehlo.bounds<8, 8>> -> tensor<?x2x2xi32>
  return %y : tensor<?x2x2xi32>
}
