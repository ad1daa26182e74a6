// Sparse and hex spell the same elements.
// expect: proved
func.func @before() -> tensor<3xi8> {
  %r = arith.constant sparse<[[1]], [5]> : tensor<3xi8>
  return %r : tensor<3xi8>
}
func.func @after() -> tensor<3xi8> {
  %r = arith.constant dense<"0x000500"> : tensor<3xi8>
  return %r : tensor<3xi8>
}

// -----

// The element is in another place.
// expect: refuted value
func.func @before() -> tensor<3xi8> {
  %r = arith.constant sparse<[[1]], [5]> : tensor<3xi8>
  return %r : tensor<3xi8>
}
func.func @after() -> tensor<3xi8> {
  %r = arith.constant dense<[5, 0, 0]> : tensor<3xi8>
  return %r : tensor<3xi8>
}

// -----

// This table is the identity.
// expect: proved
func.func @before(%i: index) -> i8 {
  %t = arith.constant dense<[0, 1, 2]> : tensor<3xi8>
  %r = tensor.extract %t[%i] : tensor<3xi8>
  return %r : i8
}
func.func @after(%i: index) -> i8 {
  %r = arith.index_cast %i : index to i8
  return %r : i8
}

// -----

// The real part comes first.
// expect: proved
func.func @before() -> complex<f32> {
  %t = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %r = tensor.extract %t[] : tensor<complex<f32>>
  return %r : complex<f32>
}
func.func @after() -> complex<f32> {
  %r = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  return %r : complex<f32>
}

// -----

// The parts are swapped.
// expect: refuted value
func.func @before() -> complex<f32> {
  %t = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %r = tensor.extract %t[] : tensor<complex<f32>>
  return %r : complex<f32>
}
func.func @after() -> complex<f32> {
  %r = complex.constant [2.0 : f32, 1.0 : f32] : complex<f32>
  return %r : complex<f32>
}

// -----

// Poison spreads, even through a product with zero.
// expect: proved
func.func @before(%c: i1, %x: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %p = ub.poison : i8
  %r = arith.muli %p, %c0_i8 : i8
  return %r : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  return %x : i8
}

// -----

// A value cannot become poison.
// expect: refuted value
func.func @before(%c: i1, %x: i8) -> i8 {
  return %x : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  %r = ub.poison : i8
  return %r : i8
}

// -----

// An arm that is not chosen may be poison.
// expect: proved
func.func @before(%c: i1, %x: i8) -> i8 {
  return %x : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  %true = arith.constant true
  %p = ub.poison : i8
  %r = arith.select %true, %x, %p : i8
  return %r : i8
}

// -----

// A poison condition gives poison.
// expect: refuted value
func.func @before(%c: i1, %x: i8) -> i8 {
  return %x : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  %p = ub.poison : i1
  %r = arith.select %p, %x, %x : i8
  return %r : i8
}

// -----

// A poison divisor is undefined.
// expect: refuted undefined
func.func @before(%c: i1, %x: i8) -> i8 {
  return %x : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  %p = ub.poison : i8
  %q = arith.divui %x, %p : i8
  return %x : i8
}

// -----

// A poison arm may become the other.
// expect: proved
func.func @before(%c: i1, %x: i8) -> i8 {
  %p = ub.poison : i8
  %r = arith.select %c, %x, %p : i8
  return %r : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  return %x : i8
}

// -----

// The other arm still counts.
// expect: refuted value
func.func @before(%c: i1, %x: i8) -> i8 {
  %p = ub.poison : i8
  %r = arith.select %c, %x, %p : i8
  return %r : i8
}
func.func @after(%c: i1, %x: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  return %c0_i8 : i8
}

// -----

// A poison index is undefined.
// expect: refuted undefined
func.func @before(%t: tensor<2xf32>) -> tensor<2xf32> {
  return %t : tensor<2xf32>
}
func.func @after(%t: tensor<2xf32>) -> tensor<2xf32> {
  %p = ub.poison : index
  %e = tensor.extract %t[%p] : tensor<2xf32>
  return %t : tensor<2xf32>
}

// -----

// A poison size is undefined.
// expect: refuted undefined
func.func @before(%t: tensor<2xf32>) -> tensor<2xf32> {
  return %t : tensor<2xf32>
}
func.func @after(%t: tensor<2xf32>) -> tensor<2xf32> {
  %p = ub.poison : index
  %e = tensor.empty(%p) : tensor<?xf32>
  return %t : tensor<2xf32>
}

// -----

// Poison of a dynamic shape has no known size.
// expect: unsupported
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  %r = ub.poison : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// Poison is tracked for each element.
// expect: proved
func.func @before(%x: f32) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %p = ub.poison : tensor<2xf32>
  %t = tensor.insert %x into %p[%c0] : tensor<2xf32>
  %r = arith.negf %t : tensor<2xf32>
  return %r : tensor<2xf32>
}
func.func @after(%x: f32) -> tensor<2xf32> {
  %n = arith.negf %x : f32
  %r = tensor.splat %n : tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

// The written element is not poison.
// expect: refuted value
func.func @before(%x: f32) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %p = ub.poison : tensor<2xf32>
  %t = tensor.insert %x into %p[%c0] : tensor<2xf32>
  %r = arith.negf %t : tensor<2xf32>
  return %r : tensor<2xf32>
}
func.func @after(%x: f32) -> tensor<2xf32> {
  %r = tensor.empty() : tensor<2xf32>
  return %r : tensor<2xf32>
}
