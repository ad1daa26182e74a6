// RUN: mlir-opt %s --split-input-file --canonicalize
// Bugs in arithmetic. docs/faults.md describes each.

func.func @index_through_i8(%x: index) -> index {
  %narrow = arith.index_cast %x : index to i8
  %y = arith.index_cast %narrow : i8 to index
  return %y : index
}

// -----

func.func @index_through_unsigned_i8(%x: index) -> index {
  %narrow = arith.index_castui %x : index to i8
  %y = arith.index_castui %narrow : i8 to index
  return %y : index
}

// -----

func.func @negation_below_zero(%x: index) -> i1 {
  %zero = index.constant 0
  %negated = index.sub %zero, %x
  %y = index.cmp slt(%negated, %zero)
  return %y : i1
}

// -----

func.func @high_half_of_index(%x: index) -> index {
  %one = arith.constant 1 : index
  %low, %high = arith.mulsi_extended %x, %one : index
  return %high : index
}

// -----

func.func @negative_outermost_index(%i: index, %j: index) -> index {
  %y = affine.linearize_index disjoint [%i, %j] by (1, 4) : index
  return %y : index
}

// -----

func.func @complex_plus_zero(%x: complex<f32>) -> f32 {
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  %sum = complex.add %x, %zero : complex<f32>
  %y = complex.re %sum : complex<f32>
  return %y : f32
}

// -----

func.func @complex_minus_negative_zero(%x: complex<f32>) -> f32 {
  %zero = complex.constant [-0.0 : f32, -0.0 : f32] : complex<f32>
  %difference = complex.sub %x, %zero : complex<f32>
  %y = complex.re %difference : complex<f32>
  return %y : f32
}

// -----

func.func @complex_times_one(%x: complex<f32>) -> f32 {
  %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %product = complex.mul %x, %one : complex<f32>
  %y = complex.im %product : complex<f32>
  return %y : f32
}

// -----

func.func @add_of_difference(%x: i8) -> i8 {
  %a = arith.constant 2 : i8
  %b = arith.constant 1 : i8
  %s = arith.subi %x, %a overflow<nuw> : i8
  %y = arith.addi %s, %b overflow<nuw> : i8
  return %y : i8
}

// -----

func.func @add_of_complement(%x: i8) -> i8 {
  %a = arith.constant -1 : i8
  %b = arith.constant 1 : i8
  %s = arith.subi %a, %x overflow<nuw> : i8
  %y = arith.addi %s, %b overflow<nuw> : i8
  return %y : i8
}

// -----

func.func @two_differences(%x: i8) -> i8 {
  %a = arith.constant 1 : i8
  %b = arith.constant 127 : i8
  %s = arith.subi %x, %a overflow<nsw> : i8
  %y = arith.subi %s, %b overflow<nsw> : i8
  return %y : i8
}

// -----

func.func @complement_of_difference(%x: i8) -> i8 {
  %a = arith.constant -1 : i8
  %b = arith.constant 1 : i8
  %s = arith.subi %x, %a overflow<nuw> : i8
  %y = arith.subi %b, %s overflow<nuw> : i8
  return %y : i8
}

// -----

func.func @two_complements(%x: i8) -> i8 {
  %a = arith.constant 1 : i8
  %b = arith.constant 0 : i8
  %s = arith.subi %a, %x overflow<nuw> : i8
  %y = arith.subi %b, %s overflow<nuw> : i8
  return %y : i8
}

// -----

func.func @two_products(%x: i8) -> i8 {
  %a = arith.constant -1 : i8
  %b = arith.constant -128 : i8
  %s = arith.muli %x, %a overflow<nsw> : i8
  %y = arith.muli %s, %b overflow<nsw> : i8
  return %y : i8
}

// -----

func.func @nested_ifs(%outer: i1, %inner: i1, %a: i32, %b: i32) -> i32 {
  %y = scf.if %outer -> i32 {
    %z = scf.if %inner -> i32 {
      %quotient = arith.divui %a, %b : i32
      scf.yield %quotient : i32
    } else {
      scf.yield %a : i32
    }
    scf.yield %z : i32
  } else {
    scf.yield %a : i32
  }
  return %y : i32
}
