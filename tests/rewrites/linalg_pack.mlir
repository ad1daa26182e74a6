// A pack is a pad, an expansion and a transpose.
// expect: proved
func.func @before(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %y = linalg.pack %x padding_value(%v : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2]
    into %d : tensor<?x?xi32> -> tensor<?x?x4x2xi32>
  return %y : tensor<?x?x4x2xi32>
}
func.func @after(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %a = tensor.dim %d, %c1 : tensor<?x?x4x2xi32>
  %b = tensor.dim %d, %c0 : tensor<?x?x4x2xi32>
  %hm = affine.apply affine_map<()[a, m] -> (a * 4 - m)>()[%a, %m]
  %hn = affine.apply affine_map<()[b, n] -> (b * 2 - n)>()[%b, %n]
  %p = tensor.pad %x low[0, 0] high[%hm, %hn] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  %e = tensor.expand_shape %p [[0, 1], [2, 3]] output_shape [%a, 4, %b, 2] : tensor<?x?xi32> into tensor<?x4x?x2xi32>
  %y = linalg.transpose ins(%e : tensor<?x4x?x2xi32>) outs(%d : tensor<?x?x4x2xi32>) permutation = [2, 0, 1, 3]
  return %y : tensor<?x?x4x2xi32>
}

// -----

// The padding goes at the end.
// expect: refuted value
func.func @before(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %y = linalg.pack %x padding_value(%v : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2]
    into %d : tensor<?x?xi32> -> tensor<?x?x4x2xi32>
  return %y : tensor<?x?x4x2xi32>
}
func.func @after(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %a = tensor.dim %d, %c1 : tensor<?x?x4x2xi32>
  %b = tensor.dim %d, %c0 : tensor<?x?x4x2xi32>
  %hm = affine.apply affine_map<()[a, m] -> (a * 4 - m)>()[%a, %m]
  %hn = affine.apply affine_map<()[b, n] -> (b * 2 - n)>()[%b, %n]
  %p = tensor.pad %x low[%hm, 0] high[0, %hn] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  %e = tensor.expand_shape %p [[0, 1], [2, 3]] output_shape [%a, 4, %b, 2] : tensor<?x?xi32> into tensor<?x4x?x2xi32>
  %y = linalg.transpose ins(%e : tensor<?x4x?x2xi32>) outs(%d : tensor<?x?x4x2xi32>) permutation = [2, 0, 1, 3]
  return %y : tensor<?x?x4x2xi32>
}

// -----

// The outer dims are permuted.
// expect: refuted undefined
func.func @before(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %y = linalg.pack %x padding_value(%v : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2]
    into %d : tensor<?x?xi32> -> tensor<?x?x4x2xi32>
  return %y : tensor<?x?x4x2xi32>
}
func.func @after(%x: tensor<?x?xi32>, %d: tensor<?x?x4x2xi32>, %v: i32) -> tensor<?x?x4x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %a = tensor.dim %d, %c1 : tensor<?x?x4x2xi32>
  %b = tensor.dim %d, %c0 : tensor<?x?x4x2xi32>
  %hm = affine.apply affine_map<()[a, m] -> (a * 4 - m)>()[%a, %m]
  %hn = affine.apply affine_map<()[b, n] -> (b * 2 - n)>()[%b, %n]
  %p = tensor.pad %x low[0, 0] high[%hm, %hn] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  %e = tensor.expand_shape %p [[0, 1], [2, 3]] output_shape [%a, 4, %b, 2] : tensor<?x?xi32> into tensor<?x4x?x2xi32>
  %y = linalg.transpose ins(%e : tensor<?x4x?x2xi32>) outs(%d : tensor<?x?x4x2xi32>) permutation = [0, 2, 1, 3]
  return %y : tensor<?x?x4x2xi32>
}

// -----

// An unpack undoes a pack with a dynamic tile.
// expect: proved
func.func @before(%x: tensor<?xi32>, %d: tensor<?x?xi32>, %t: index, %v: i32) -> tensor<?xi32> {
  %p = linalg.pack %x padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [%t] into %d : tensor<?xi32> -> tensor<?x?xi32>
  %y = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [%t] into %x : tensor<?x?xi32> -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %d: tensor<?x?xi32>, %t: index, %v: i32) -> tensor<?xi32> {
  %y = tensor.cast %x : tensor<?xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// A pack does not undo an unpack that drops part of a tile.
// expect: refuted value
func.func @before(%x: tensor<?x4xi32>, %d: tensor<?xi32>, %v: i32) -> tensor<?x4xi32> {
  %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<?x4xi32> -> tensor<?xi32>
  %y = linalg.pack %u padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<?xi32> -> tensor<?x4xi32>
  return %y : tensor<?x4xi32>
}
func.func @after(%x: tensor<?x4xi32>, %d: tensor<?xi32>, %v: i32) -> tensor<?x4xi32> {
  %y = tensor.cast %x : tensor<?x4xi32> to tensor<?x4xi32>
  return %y : tensor<?x4xi32>
}

// -----

// A fill moves past a reshape.
// expect: proved
func.func @before(%d: tensor<?x?xf32>, %v: f32, %w: f32) -> tensor<?xf32> {
  %f = linalg.fill ins(%v : f32) outs(%d : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = tensor.collapse_shape %f [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%d: tensor<?x?xf32>, %v: f32, %w: f32) -> tensor<?xf32> {
  %e = tensor.collapse_shape %d [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %y = linalg.fill ins(%v : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// A fill has its own value.
// expect: refuted value
func.func @before(%d: tensor<?x?xf32>, %v: f32, %w: f32) -> tensor<?xf32> {
  %f = linalg.fill ins(%v : f32) outs(%d : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = tensor.collapse_shape %f [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%d: tensor<?x?xf32>, %v: f32, %w: f32) -> tensor<?xf32> {
  %e = tensor.collapse_shape %d [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %y = linalg.fill ins(%w : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Materializing a tensor copies it.
// expect: proved
func.func @before(%x: tensor<?xf32>, %d: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.copy ins(%x : tensor<?xf32>) outs(%d : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>, %d: tensor<?xf32>) -> tensor<?xf32> {
  %y = bufferization.materialize_in_destination %x in %d : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// The source is the first operand.
// expect: refuted value
func.func @before(%x: tensor<?xf32>, %d: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.copy ins(%x : tensor<?xf32>) outs(%d : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>, %d: tensor<?xf32>) -> tensor<?xf32> {
  %y = bufferization.materialize_in_destination %d in %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
