// Adding -0 changes nothing.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %minus_zero = arith.constant -0.0 : f32
  %r = arith.addf %x, %minus_zero : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// -0 + 0 is +0.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.addf %x, %zero : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// Under nsz the sign of a zero is free.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.addf %x, %zero fastmath<nsz> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// Subtracting is adding the negation.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %n = arith.negf %y : f32
  %r = arith.addf %n, %x : f32
  return %r : f32
}

// -----

// Negating the mirrored difference gives -0.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %d = arith.subf %y, %x : f32
  %r = arith.negf %d : f32
  return %r : f32
}

// -----

// An infinity or a NaN gives NaN.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %x : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  return %zero : f32
}

// -----

// Under nnan those cases are poison.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %x fastmath<nnan> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  return %zero : f32
}

// -----

// All NaN results are equal.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.mulf %x, %one : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// A product with zero may be -0 or NaN.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.mulf %x, %zero : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  return %zero : f32
}

// -----

// nnan and nsz together allow it.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.mulf %x, %zero fastmath<nnan,nsz> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  return %zero : f32
}

// -----

// A product cannot gain nnan.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %x, %y fastmath<nnan> : f32
  return %r : f32
}

// -----

// A product cannot gain ninf.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %x, %y fastmath<ninf> : f32
  return %r : f32
}

// -----

// Flags can be dropped.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %x, %y fastmath<fast> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.mulf %y, %x : f32
  return %r : f32
}

// -----

// Dividing by one changes nothing.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.divf %x, %one : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// A reciprocal rounds once more.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.divf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %i = arith.divf %one, %y : f32
  %r = arith.mulf %x, %i : f32
  return %r : f32
}

// -----

// arcp allows the reciprocal.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.divf %x, %y fastmath<arcp> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %i = arith.divf %one, %y : f32
  %r = arith.mulf %x, %i : f32
  return %r : f32
}

// -----

// Sums do not reassociate.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = arith.addf %x, %y : f32
  %r = arith.addf %s, %one : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = arith.addf %y, %one : f32
  %r = arith.addf %x, %s : f32
  return %r : f32
}

// -----

// reassoc allows another grouping.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = arith.addf %x, %y fastmath<reassoc> : f32
  %r = arith.addf %s, %one fastmath<reassoc> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = arith.addf %y, %one fastmath<reassoc> : f32
  %r = arith.addf %x, %s fastmath<reassoc> : f32
  return %r : f32
}

// -----

// The remainder has the dividend's sign.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %a = arith.constant -3.5 : f32
  %r = arith.remf %a, %two : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.constant -1.5 : f32
  return %r : f32
}

// -----

// The quotient is not rounded to nearest.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %a = arith.constant -3.5 : f32
  %r = arith.remf %a, %two : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  return %half : f32
}

// -----

// maximumf commutes.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.maximumf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.maximumf %y, %x : f32
  return %r : f32
}

// -----

// maxnumf ignores a NaN.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.maximumf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.maxnumf %x, %y : f32
  return %r : f32
}

// -----

// maxnumf gives the operand that is a number.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %nan = arith.constant 0x7FC00000 : f32
  %r = arith.maxnumf %x, %nan : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// minimumf commutes.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %y, %x : f32
  return %r : f32
}

// -----

// minnumf ignores a NaN.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = arith.minimumf %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %r = arith.minnumf %x, %y : f32
  return %r : f32
}

// -----

// minnumf gives the operand that is a number.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %nan = arith.constant 0x7FC00000 : f32
  %r = arith.minnumf %x, %nan : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  return %x : f32
}

// -----

// Only a NaN differs from itself.
// expect: proved
func.func @before(%x: f32, %y: f32) -> i1 {
  %r = arith.cmpf oeq, %x, %x : f32
  return %r : i1
}
func.func @after(%x: f32, %y: f32) -> i1 {
  %r = arith.cmpf ord, %x, %x : f32
  return %r : i1
}

// -----

// A NaN does differ from itself.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> i1 {
  %r = arith.cmpf oeq, %x, %x : f32
  return %r : i1
}
func.func @after(%x: f32, %y: f32) -> i1 {
  %true = arith.constant true
  return %true : i1
}

// -----

// An unordered predicate holds of a NaN.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> i1 {
  %r = arith.cmpf olt, %x, %y : f32
  return %r : i1
}
func.func @after(%x: f32, %y: f32) -> i1 {
  %r = arith.cmpf ult, %x, %y : f32
  return %r : i1
}

// -----

// Moving a float keeps its bits.
// expect: proved
func.func @before(%x: f32, %y: f32) -> i32 {
  %r = arith.bitcast %x : f32 to i32
  return %r : i32
}
func.func @after(%x: f32, %y: f32) -> i32 {
  %t = tensor.from_elements %x : tensor<f32>
  %e = tensor.extract %t[] : tensor<f32>
  %r = arith.bitcast %e : f32 to i32
  return %r : i32
}
