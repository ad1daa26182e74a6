// An assertion can be dropped.
// expect: proved
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  %s = tensor.cast %t : tensor<?xf32> to tensor<4xf32>
  %r = tensor.cast %s : tensor<4xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// A cast asserts its sizes, even if unused.
// expect: refuted undefined
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  %s = tensor.cast %t : tensor<?xf32> to tensor<4xf32>
  return %t : tensor<?xf32>
}

// -----

// A cast cannot change the rank.
// expect: refuted invalid-ir
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  %s = tensor.cast %t : tensor<?xf32> to tensor<?x?xf32>
  return %t : tensor<?xf32>
}

// -----

// A cast tells the size.
// expect: proved
func.func @before(%t: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %s = tensor.cast %t : tensor<?xf32> to tensor<4xf32>
  %r = tensor.dim %t, %c0 : tensor<?xf32>
  return %r : index
}
func.func @after(%t: tensor<?xf32>) -> index {
  %c4 = arith.constant 4 : index
  return %c4 : index
}

// -----

// The dims differ.
// expect: refuted value
func.func @before(%t: tensor<?x?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r = tensor.dim %t, %c0 : tensor<?x?xf32>
  return %r : index
}
func.func @after(%t: tensor<?x?xf32>) -> index {
  %c1 = arith.constant 1 : index
  %r = tensor.dim %t, %c1 : tensor<?x?xf32>
  return %r : index
}

// -----

// An unranked tensor keeps its rank.
// expect: proved
func.func @before(%t: tensor<?x?xf32>) -> index {
  %u = tensor.cast %t : tensor<?x?xf32> to tensor<*xf32>
  %r = tensor.rank %u : tensor<*xf32>
  return %r : index
}
func.func @after(%t: tensor<?x?xf32>) -> index {
  %c2 = arith.constant 2 : index
  return %c2 : index
}

// -----

// An unranked argument has any rank.
// expect: refuted value
func.func @before(%t: tensor<*xf32>) -> index {
  %r = tensor.rank %t : tensor<*xf32>
  return %r : index
}
func.func @after(%t: tensor<*xf32>) -> index {
  %c1 = arith.constant 1 : index
  return %c1 : index
}

// -----

// An unranked tensor may have no dim.
// expect: refuted undefined
func.func @before(%t: tensor<*xf32>) -> index {
  %r = tensor.rank %t : tensor<*xf32>
  return %r : index
}
func.func @after(%t: tensor<*xf32>) -> index {
  %c0 = arith.constant 0 : index
  %d = tensor.dim %t, %c0 : tensor<*xf32>
  %r = tensor.rank %t : tensor<*xf32>
  return %r : index
}

// -----

// A round trip through a rank keeps the elements.
// expect: proved
func.func @before(%t: tensor<*xf32>) -> tensor<*xf32> {
  %s = tensor.cast %t : tensor<*xf32> to tensor<?x?xf32>
  %r = tensor.cast %s : tensor<?x?xf32> to tensor<*xf32>
  return %r : tensor<*xf32>
}
func.func @after(%t: tensor<*xf32>) -> tensor<*xf32> {
  return %t : tensor<*xf32>
}

// -----

// A cast asserts the rank.
// expect: refuted undefined
func.func @before(%t: tensor<*xf32>) -> tensor<*xf32> {
  return %t : tensor<*xf32>
}
func.func @after(%t: tensor<*xf32>) -> tensor<*xf32> {
  %s = tensor.cast %t : tensor<*xf32> to tensor<?xf32>
  %r = tensor.cast %s : tensor<?xf32> to tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// Elementwise ops work on unranked tensors.
// expect: refuted value
func.func @before(%t: tensor<*xf32>) -> tensor<*xf32> {
  return %t : tensor<*xf32>
}
func.func @after(%t: tensor<*xf32>) -> tensor<*xf32> {
  %r = arith.negf %t : tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// The new sizes need not be the old ones.
// expect: refuted shape
func.func @before(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  return %t : tensor<?x?xf32>
}

// -----

// Both reshapes are row-major.
// expect: proved
func.func @before(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %s = tensor.from_elements %m, %n : tensor<2xindex>
  %r = tensor.reshape %t(%s) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// The sizes are swapped.
// expect: refuted shape
func.func @before(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %s = tensor.from_elements %n, %m : tensor<2xindex>
  %r = tensor.reshape %t(%s) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// With the old sizes it is a round trip.
// expect: proved
func.func @before(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %t, %c0 : tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  return %t : tensor<?x?xf32>
}

// -----

// Recovering a size by division fails at size zero.
// expect: refuted undefined
func.func @before(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %t, %c0 : tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%t: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %all = tensor.dim %f, %c0 : tensor<?xf32>
  %m = arith.divui %all, %n : index
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// The last dim varies fastest.
// expect: proved
func.func @before(%t: tensor<2x3xf32>) -> f32 {
  %c1 = arith.constant 1 : index
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %r = tensor.extract %f[%c1] : tensor<6xf32>
  return %r : f32
}
func.func @after(%t: tensor<2x3xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = tensor.extract %t[%c0, %c1] : tensor<2x3xf32>
  return %r : f32
}

// -----

// The first dim does not vary fastest.
// expect: refuted value
func.func @before(%t: tensor<2x3xf32>) -> f32 {
  %c1 = arith.constant 1 : index
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %r = tensor.extract %f[%c1] : tensor<6xf32>
  return %r : f32
}
func.func @after(%t: tensor<2x3xf32>) -> f32 {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %r = tensor.extract %t[%c1, %c0] : tensor<2x3xf32>
  return %r : f32
}

// -----

// The rank is the length of the shape.
// expect: proved
func.func @before(%t: tensor<?xf32>, %s: tensor<?xindex>) -> index {
  %u = tensor.reshape %t(%s) : (tensor<?xf32>, tensor<?xindex>) -> tensor<*xf32>
  %r = tensor.rank %u : tensor<*xf32>
  return %r : index
}
func.func @after(%t: tensor<?xf32>, %s: tensor<?xindex>) -> index {
  %c0 = arith.constant 0 : index
  %r = tensor.dim %s, %c0 : tensor<?xindex>
  return %r : index
}
