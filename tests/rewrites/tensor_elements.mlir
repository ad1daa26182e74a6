// Empty elements may become anything.
// expect: proved
func.func @before(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.empty(%n) : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// An empty tensor still has its size.
// expect: refuted shape
func.func @before(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.empty(%n) : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: f32, %n: index) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %r = tensor.empty(%c1) : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A splat cannot become empty.
// expect: refuted value
func.func @before(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.empty(%n) : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A constant body is a splat.
// expect: proved
func.func @before(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// At size zero there is no element to differ.
// expect: proved
func.func @before(%x: f32, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %r = tensor.splat %x[%c0] : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: f32, %n: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %r = tensor.empty(%c0) : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A negative size is undefined.
// expect: refuted undefined
func.func @before(%x: f32, %n: index) -> f32 {
  return %x : f32
}
func.func @after(%x: f32, %n: index) -> f32 {
  %e = tensor.empty(%n) : tensor<?xf32>
  return %x : f32
}

// -----

// The body gets the position.
// expect: proved
func.func @before(%i: index, %n: index) -> index {
  %t = tensor.generate %n {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<?xindex>
  %r = tensor.extract %t[%i] : tensor<?xindex>
  return %r : index
}
func.func @after(%i: index, %n: index) -> index {
  return %i : index
}

// -----

// The body does not get the size.
// expect: refuted value
func.func @before(%i: index, %n: index) -> index {
  %t = tensor.generate %n {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<?xindex>
  %r = tensor.extract %t[%i] : tensor<?xindex>
  return %r : index
}
func.func @after(%i: index, %n: index) -> index {
  return %n : index
}

// -----

// Elements are listed row by row.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.from_elements %x, %y, %x, %x : tensor<2x2xf32>
  %r = tensor.extract %t[%c0, %c1] : tensor<2x2xf32>
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %y : f32
}

// -----

// Elements are not listed column by column.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.from_elements %x, %y, %x, %x : tensor<2x2xf32>
  %r = tensor.extract %t[%c0, %c1] : tensor<2x2xf32>
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// A read sees the write.
// expect: proved
func.func @before(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %u = tensor.insert %x into %t[%i] : tensor<?xf32>
  %r = tensor.extract %u[%i] : tensor<?xf32>
  return %r : f32
}
func.func @after(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  return %x : f32
}

// -----

// The two indices may be equal.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %u = tensor.insert %x into %t[%i] : tensor<?xf32>
  %r = tensor.extract %u[%j] : tensor<?xf32>
  return %r : f32
}
func.func @after(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %r = tensor.extract %t[%j] : tensor<?xf32>
  return %r : f32
}

// -----

// A dynamic tensor may have no elements.
// expect: refuted undefined
func.func @before(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  return %x : f32
}
func.func @after(%t: tensor<?xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %c0 = arith.constant 0 : index
  %e = tensor.extract %t[%c0] : tensor<?xf32>
  return %x : f32
}

// -----

// Gathering one row is a slice.
// expect: proved
func.func @before(%t: tensor<4x3xf32>, %i: index) -> tensor<1x3xf32> {
  %k = tensor.from_elements %i : tensor<1x1xindex>
  %r = tensor.gather %t[%k] gather_dims([0]) : (tensor<4x3xf32>, tensor<1x1xindex>) -> tensor<1x3xf32>
  return %r : tensor<1x3xf32>
}
func.func @after(%t: tensor<4x3xf32>, %i: index) -> tensor<1x3xf32> {
  %r = tensor.extract_slice %t[%i, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<1x3xf32>
  return %r : tensor<1x3xf32>
}

// -----

// The coordinate picks the row.
// expect: refuted value
func.func @before(%t: tensor<4x3xf32>, %i: index) -> tensor<1x3xf32> {
  %k = tensor.from_elements %i : tensor<1x1xindex>
  %r = tensor.gather %t[%k] gather_dims([0]) : (tensor<4x3xf32>, tensor<1x1xindex>) -> tensor<1x3xf32>
  return %r : tensor<1x3xf32>
}
func.func @after(%t: tensor<4x3xf32>, %i: index) -> tensor<1x3xf32> {
  %r = tensor.extract_slice %t[0, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<1x3xf32>
  return %r : tensor<1x3xf32>
}

// -----

// Coordinates may repeat.
// expect: refuted undefined
func.func @before(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<2xf32> {
  %r = tensor.gather %t[%k] gather_dims([0]) : (tensor<?xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<2xf32> {
  %r = tensor.gather %t[%k] gather_dims([0]) unique : (tensor<?xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

// A gather reads back what was scattered.
// expect: proved
func.func @before(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<2xf32> {
  %u = tensor.scatter %s into %t[%k] scatter_dims([0]) unique : (tensor<2xf32>, tensor<?xf32>, tensor<2x1xindex>) -> tensor<?xf32>
  %r = tensor.gather %u[%k] gather_dims([0]) : (tensor<?xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<2xf32> {
  return %s : tensor<2xf32>
}

// -----

// Scattering what was gathered changes nothing.
// expect: proved
func.func @before(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<?xf32> {
  %g = tensor.gather %t[%k] gather_dims([0]) : (tensor<?xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  %r = tensor.scatter %g into %t[%k] scatter_dims([0]) unique : (tensor<2xf32>, tensor<?xf32>, tensor<2x1xindex>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// A scatter changes its destination.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<?xf32> {
  %r = tensor.scatter %s into %t[%k] scatter_dims([0]) unique : (tensor<2xf32>, tensor<?xf32>, tensor<2x1xindex>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<2xf32>, %k: tensor<2x1xindex>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// Scattering what was gathered changes nothing.
// expect: proved
func.func @before(%t: tensor<?xf32>, %s: tensor<?xf32>, %k: tensor<?x1xindex>) -> tensor<?xf32> {
  %g = tensor.gather %t[%k] gather_dims([0]) : (tensor<?xf32>, tensor<?x1xindex>) -> tensor<?xf32>
  %r = tensor.scatter %g into %t[%k] scatter_dims([0]) unique : (tensor<?xf32>, tensor<?xf32>, tensor<?x1xindex>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<?xf32>, %k: tensor<?x1xindex>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// A scatter changes its destination.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %s: tensor<?xf32>, %k: tensor<?x1xindex>) -> tensor<?xf32> {
  %r = tensor.scatter %s into %t[%k] scatter_dims([0]) unique : (tensor<?xf32>, tensor<?xf32>, tensor<?x1xindex>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %s: tensor<?xf32>, %k: tensor<?x1xindex>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}
