// expect: proved
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @before(%x: tensor<?xf32>) -> tensor<?xf32> {
  %s = sparse_tensor.convert %x : tensor<?xf32> to tensor<?xf32, #sparse>
  %r = sparse_tensor.convert %s : tensor<?xf32, #sparse> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----
// expect: refuted value
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @before(%x: tensor<?xf32>) -> tensor<?xf32, #sparse> {
  %n = arith.negf %x : tensor<?xf32>
  %r = sparse_tensor.convert %n : tensor<?xf32> to tensor<?xf32, #sparse>
  return %r : tensor<?xf32, #sparse>
}
func.func @after(%x: tensor<?xf32>) -> tensor<?xf32, #sparse> {
  %r = sparse_tensor.convert %x : tensor<?xf32> to tensor<?xf32, #sparse>
  return %r : tensor<?xf32, #sparse>
}

// -----
// expect: refuted invalid-ir
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @before(%x: tensor<?xf32>) -> tensor<4xf32, #sparse> {
  %c = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %r = sparse_tensor.convert %c : tensor<4xf32> to tensor<4xf32, #sparse>
  return %r : tensor<4xf32, #sparse>
}
func.func @after(%x: tensor<?xf32>) -> tensor<4xf32, #sparse> {
  %r = sparse_tensor.convert %x : tensor<?xf32> to tensor<4xf32, #sparse>
  return %r : tensor<4xf32, #sparse>
}

// -----
// The conversion loses nothing by reading the plain tensor.
// expect: proved
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @before(%x: tensor<?xi32>) -> tensor<?xi32, #sparse> {
  %r = tensor.cast %x : tensor<?xi32> to tensor<?xi32, #sparse>
  return %r : tensor<?xi32, #sparse>
}
func.func @after(%x: tensor<?xi32>) -> tensor<?xi32, #sparse> {
  %r = sparse_tensor.convert %x : tensor<?xi32> to tensor<?xi32, #sparse>
  return %r : tensor<?xi32, #sparse>
}

// -----
// A sparse format need not store -0.
// expect: unknown
#sparse = #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed)}>
func.func @before(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
func.func @after(%x: tensor<4xf32>) -> tensor<4xf32> {
  %s = sparse_tensor.convert %x : tensor<4xf32> to tensor<4xf32, #sparse>
  %y = sparse_tensor.convert %s : tensor<4xf32, #sparse> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----
// expect: proved
#sparse = #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed)}>
func.func @before(%x: tensor<4xf32>) -> tensor<4xf32> {
  %s = sparse_tensor.convert %x : tensor<4xf32> to tensor<4xf32, #sparse>
  %y = sparse_tensor.convert %s : tensor<4xf32, #sparse> to tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @after(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
