// Quotient and remainder make the whole.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %r = affine.apply affine_map<(d0)[s0] -> ((d0 floordiv 4) * 4 + d0 mod 4)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  return %x : index
}

// -----

// floordiv does not round toward zero.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %r = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %c4 = arith.constant 4 : index
  %r = arith.divsi %x, %c4 : index
  return %r : index
}

// -----

// Affine arithmetic is exact.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %r = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv 4)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = affine.apply affine_map<(d0)[s0] -> ((d0 + 3) floordiv 4)>(%x)[%n]
  return %r : index
}

// -----

// A divisor must be positive.
// expect: refuted undefined
func.func @before(%x: index, %n: index) -> index {
  return %x : index
}
func.func @after(%x: index, %n: index) -> index {
  %m = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%x)[%n]
  return %x : index
}

// -----

// affine.min is signed.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %r = affine.min affine_map<(d0)[s0] -> (d0, s0)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = arith.minsi %x, %n : index
  return %r : index
}

// -----

// affine.min is not unsigned.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %r = affine.min affine_map<(d0)[s0] -> (d0, s0)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = arith.minui %x, %n : index
  return %r : index
}

// -----

// affine.max is signed.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %r = affine.max affine_map<(d0)[s0] -> (d0, s0)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = arith.maxsi %x, %n : index
  return %r : index
}

// -----

// affine.max is not unsigned.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %r = affine.max affine_map<(d0)[s0] -> (d0, s0)>(%x)[%n]
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = arith.maxui %x, %n : index
  return %r : index
}

// -----

// Linearizing undoes delinearizing.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %q, %m = affine.delinearize_index %x into (%n) : index, index
  %r = affine.linearize_index [%q, %m] by (%n) : index
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  return %x : index
}

// -----

// The digits are swapped.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %q, %m = affine.delinearize_index %x into (%n) : index, index
  %r = affine.linearize_index [%m, %q] by (%n) : index
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  return %x : index
}

// -----

// disjoint is a promise about the indices.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %r = affine.linearize_index [%x, %n] by (4) : index
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  %r = affine.linearize_index disjoint [%x, %n] by (4) : index
  return %r : index
}

// -----

// The generic form spells a missing disjoint as false.
// expect: refuted value
func.func @before(%x: index, %n: index) -> index {
  %l = "affine.linearize_index"(%x, %n) <{disjoint = false, static_basis = array<i64: 4>, operandSegmentSizes = array<i32: 2, 0>}> : (index, index) -> index
  %q, %r = affine.delinearize_index %l into (4) : index, index
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  return %n : index
}

// -----

// Under disjoint the digits come back.
// expect: proved
func.func @before(%x: index, %n: index) -> index {
  %l = affine.linearize_index disjoint [%x, %n] by (4) : index
  %q, %r = affine.delinearize_index %l into (4) : index, index
  return %r : index
}
func.func @after(%x: index, %n: index) -> index {
  return %n : index
}
