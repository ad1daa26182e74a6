// RUN: mlir-opt %s --split-input-file --canonicalize --allow-unregistered-dialect
// Bugs that need no encoding. docs/faults.md describes each.

func.func @insert_of_unit_dims(%part: tensor<?x?xf32>, %x: tensor<?x?x?xf32>, %n: index) -> tensor<?x?x?xf32> {
  %one = arith.constant 1 : index
  %y = tensor.insert_slice %part into %x[0, 0, 0] [%one, %n, 1] [1, 1, 1] : tensor<?x?xf32> into tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}

// -----

func.func @copy_of_fill(%x: tensor<2xi32>, %v: i32, %out: tensor<2xi8>) -> tensor<2xi8> {
  %f = linalg.fill ins(%v : i32) outs(%x : tensor<2xi32>) -> tensor<2xi32>
  %y = linalg.copy ins(%f : tensor<2xi32>) outs(%out : tensor<2xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

func.func @copy_into_fill(%x: tensor<2xi8>, %v: i32, %out: tensor<2xi32>) -> tensor<2xi32> {
  %f = linalg.fill ins(%v : i32) outs(%out : tensor<2xi32>) -> tensor<2xi32>
  %y = linalg.copy {cast = #linalg.type_fn<cast_unsigned>}
      ins(%x : tensor<2xi8>) outs(%f : tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

func.func @concat_of_fills(%a: tensor<?xi32>, %b: tensor<?xi32>, %v: i32) -> tensor<4xi32> {
  %f = linalg.fill ins(%v : i32) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  %g = linalg.fill ins(%v : i32) outs(%b : tensor<?xi32>) -> tensor<?xi32>
  %y = tensor.concat dim(0) %f, %g : (tensor<?xi32>, tensor<?xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// -----

func.func @expand_of_splat(%v: i32, %n: index) -> tensor<?x?xi32> {
  %c = tensor.splat %v : tensor<i32>
  %y = tensor.expand_shape %c [] output_shape [%n, %n] : tensor<i32> into tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

func.func @cast_of_empty_slice(%x: tensor<4xi32>, %n: index) -> tensor<0xi32> {
  %s = tensor.extract_slice %x[0] [%n] [-4] : tensor<4xi32> to tensor<?xi32>
  %y = tensor.cast %s : tensor<?xi32> to tensor<0xi32>
  return %y : tensor<0xi32>
}

// -----

func.func @bitcasts_of_other_sizes(%x: tensor<2xi32>) -> tensor<3xi32> {
  %b = tensor.bitcast %x : tensor<2xi32> to tensor<?xi32>
  %y = tensor.bitcast %b : tensor<?xi32> to tensor<3xi32>
  return %y : tensor<3xi32>
}

// -----

func.func @reshapes_of_other_sizes(%x: tensor<2xi32>, %s: tensor<1xindex>, %t: tensor<1xindex>) -> tensor<3xi32> {
  %r = tensor.reshape %x(%s) : (tensor<2xi32>, tensor<1xindex>) -> tensor<?xi32>
  %y = tensor.reshape %r(%t) : (tensor<?xi32>, tensor<1xindex>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// -----

func.func @zero_pad_to_other_size(%x: tensor<2xi32>, %v: i32) -> tensor<3xi32> {
  %zero = arith.constant 0 : index
  %y = tensor.pad %x low[%zero] high[%zero] {
  ^bb0(%i: index):
    tensor.yield %v : i32
  } : tensor<2xi32> to tensor<3xi32>
  return %y : tensor<3xi32>
}

// -----

func.func @pack_of_cast(%x: tensor<4xi32>, %dest: tensor<3x?xi32>, %tile: index) -> tensor<3x?xi32> {
  %c = tensor.cast %x : tensor<4xi32> to tensor<?xi32>
  %y = linalg.pack %c inner_dims_pos = [0] inner_tiles = [%tile] into %dest : tensor<?xi32> -> tensor<3x?xi32>
  return %y : tensor<3x?xi32>
}

// -----

func.func @unpack_into_cast(%x: tensor<3x4xi32>, %dest: tensor<2xi32>) -> tensor<?xi32> {
  %c = tensor.cast %dest : tensor<2xi32> to tensor<?xi32>
  %y = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %c : tensor<3x4xi32> -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

func.func @loop_that_resizes(%x: tensor<1xi32>, %next: tensor<?xi32>, %from: index, %to: index, %by: index) -> tensor<?xi32> {
  %init = tensor.cast %x : tensor<1xi32> to tensor<?xi32>
  %y = scf.for %i = %from to %to step %by iter_args(%carried = %init) -> tensor<?xi32> {
    scf.yield %next : tensor<?xi32>
  }
  return %y : tensor<?xi32>
}

// -----

func.func @expand_of_scalar_splat(%n: index) -> tensor<?xi32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %y = tensor.expand_shape %zero [] output_shape [%n] : tensor<i32> into tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

func.func @empty_insert_past_the_end(%part: tensor<?x?xi32>, %x: tensor<?x1xi32>, %i: index, %n: index) -> tensor<?x1xi32> {
  %one = arith.constant 1 : index
  %y = tensor.insert_slice %part into %x[%i, %one] [%one, %n] [1, %one] : tensor<?x?xi32> into tensor<?x1xi32>
  return %y : tensor<?x1xi32>
}
