// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %p = math.absf %x : f32
  %q = math.absf %y : f32
  %r = arith.mulf %p, %q : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %p = arith.mulf %x, %y : f32
  %r = math.absf %p : f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %p = math.absf %x : f32
  %q = math.absf %y : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %p = arith.addf %x, %y : f32
  %r = math.absf %p : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %r = math.copysign %x, %k : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = math.absf %x : f32
  return %r : f32
}

// -----
// -0 has a sign.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = math.copysign %x, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %c = arith.cmpf olt, %y, %z : f32
  %p = math.absf %x : f32
  %n = arith.negf %p : f32
  %r = arith.select %c, %n, %p : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before() -> (f32, f32, f32, f32, f32) {
  %x = arith.constant -2.5 : f32
  %0 = math.floor %x : f32
  %1 = math.ceil %x : f32
  %2 = math.trunc %x : f32
  %3 = math.round %x : f32
  %4 = math.roundeven %x : f32
  return %0, %1, %2, %3, %4 : f32, f32, f32, f32, f32
}
func.func @after() -> (f32, f32, f32, f32, f32) {
  %two = arith.constant -2.0 : f32
  %three = arith.constant -3.0 : f32
  return %three, %two, %two, %three, %two : f32, f32, f32, f32, f32
}

// -----
// expect: proved
func.func @before(%x: f16) -> f16 {
  %p = math.floor %x : f16
  %r = math.trunc %p : f16
  return %r : f16
}
func.func @after(%x: f16) -> f16 {
  %r = math.floor %x : f16
  return %r : f16
}

// -----
// expect: refuted value
func.func @before(%x: f16) -> f16 {
  %r = math.round %x : f16
  return %r : f16
}
func.func @after(%x: f16) -> f16 {
  %r = math.roundeven %x : f16
  return %r : f16
}

// -----
// expect: refuted value
func.func @before(%x: f16) -> f16 {
  %r = math.trunc %x : f16
  return %r : f16
}
func.func @after(%x: f16) -> f16 {
  %r = math.floor %x : f16
  return %r : f16
}

// -----
// expect: refuted value
func.func @before(%x: f16) -> f16 {
  %r = math.ceil %x : f16
  return %r : f16
}
func.func @after(%x: f16) -> f16 {
  %p = math.floor %x : f16
  %k = arith.constant 1.0 : f16
  %r = arith.addf %p, %k : f16
  return %r : f16
}

// -----
// expect: proved
func.func @before() -> f32 {
  %k = arith.constant 2.0 : f32
  %r = math.sqrt %k : f32
  return %r : f32
}
func.func @after() -> f32 {
  %r = arith.constant 1.41421354 : f32
  return %r : f32
}

// -----
// A square root is rounded correctly.
// expect: refuted value
func.func @before() -> f32 {
  %k = arith.constant 2.0 : f32
  %r = math.sqrt %k : f32
  return %r : f32
}
func.func @after() -> f32 {
  %r = arith.constant 1.41421366 : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32, %y: f32, %z: f32) -> f32 {
  %p = arith.mulf %x, %y fastmath<contract> : f32
  %r = arith.addf %z, %p fastmath<contract> : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.fma %x, %y, %z fastmath<contract> : f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: f16, %y: f16, %z: f16) -> f16 {
  %p = arith.mulf %x, %y : f16
  %r = arith.addf %p, %z : f16
  return %r : f16
}
func.func @after(%x: f16, %y: f16, %z: f16) -> f16 {
  %r = math.fma %x, %y, %z : f16
  return %r : f16
}

// -----
// The product needs the flag too.
// expect: unknown
func.func @before(%x: f8E5M2, %y: f8E5M2) -> f8E5M2 {
  %p = arith.mulf %x, %y : f8E5M2
  %r = arith.addf %p, %x fastmath<contract> : f8E5M2
  return %r : f8E5M2
}
func.func @after(%x: f8E5M2, %y: f8E5M2) -> f8E5M2 {
  %r = math.fma %x, %y, %x fastmath<contract> : f8E5M2
  return %r : f8E5M2
}

// -----
// With equal bounds, it does not matter whether clampf swaps them.
// expect: proved
func.func @before(%x: f32, %y: f32) -> f32 {
  %r = math.clampf %x to [%y, %y] : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %p = arith.minimumf %x, %y : f32
  %r = arith.maximumf %p, %y : f32
  return %r : f32
}

// -----
// MLIR 22 swaps the bounds of clampf.
// expect: unknown
func.func @before(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.clampf %x to [%y, %z] : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32, %z: f32) -> f32 {
  %p = arith.minimumf %x, %z : f32
  %r = arith.maximumf %p, %y : f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.clampf %x to [%y, %z] : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32, %z: f32) -> f32 {
  %p = arith.minimumf %x, %y : f32
  %r = arith.maximumf %p, %z : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> i1 {
  %n = math.isnan %x : f32
  %i = math.isinf %x : f32
  %o = arith.ori %n, %i : i1
  %f = math.isfinite %x : f32
  %m = math.isnormal %x : f32
  %e = arith.ori %f, %m : i1
  %r = arith.xori %o, %e : i1
  return %r : i1
}
func.func @after(%x: f32) -> i1 {
  %r = arith.constant true
  return %r : i1
}

// -----
// expect: refuted value
func.func @before(%x: f32) -> i1 {
  %r = math.isnormal %x : f32
  return %r : i1
}
func.func @after(%x: f32) -> i1 {
  %r = math.isfinite %x : f32
  return %r : i1
}

// -----
// expect: refuted value
func.func @before(%x: f32) -> i1 {
  %r = math.isnan %x : f32
  return %r : i1
}
func.func @after(%x: f32) -> i1 {
  %r = math.isinf %x : f32
  return %r : i1
}

// -----
// expect: proved
func.func @before(%x: i8) -> i8 {
  %r = math.absi %x : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %z = arith.constant 0 : i8
  %n = arith.subi %z, %x : i8
  %r = arith.maxsi %x, %n : i8
  return %r : i8
}

// -----
// The least integer is its own absolute value.
// expect: refuted value
func.func @before(%x: i8) -> i1 {
  %p = math.absi %x : i8
  %z = arith.constant 0 : i8
  %r = arith.cmpi sge, %p, %z : i8
  return %r : i1
}
func.func @after(%x: i8) -> i1 {
  %r = arith.constant true
  return %r : i1
}

// -----
// expect: proved
func.func @before(%x: i8) -> i8 {
  %r = math.cttz %x : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %k = arith.constant -1 : i8
  %n = arith.xori %x, %k : i8
  %d = arith.addi %x, %k : i8
  %m = arith.andi %n, %d : i8
  %r = math.ctpop %m : i8
  return %r : i8
}

// -----
// expect: proved
func.func @before(%x: i8) -> i8 {
  %k = arith.constant -128 : i8
  %p = arith.ori %x, %k : i8
  %r = math.ctlz %p : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}

// -----
// expect: refuted value
func.func @before(%x: i8) -> i8 {
  %r = math.ctlz %x : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %r = math.cttz %x : i8
  return %r : i8
}

// -----
// expect: refuted value
func.func @before(%x: i8) -> i8 {
  %r = math.ctpop %x : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  return %x : i8
}

// -----
// expect: proved
func.func @before(%x: i8) -> i8 {
  %k = arith.constant 3 : i8
  %r = math.ipowi %x, %k : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %p = arith.muli %x, %x : i8
  %r = arith.muli %p, %x : i8
  return %r : i8
}

// -----
// The square may wrap to zero.
// expect: refuted undefined
func.func @before(%x: i8) -> i8 {
  %k = arith.constant -2 : i8
  %r = math.ipowi %x, %k : i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %k = arith.constant 1 : i8
  %p = arith.muli %x, %x : i8
  %r = arith.divsi %k, %p : i8
  return %r : i8
}

// -----
// expect: proved
func.func @before(%x: f32) -> vector<2x3xf32> {
  %v = vector.broadcast %x : f32 to vector<1xf32>
  %r = vector.broadcast %v : vector<1xf32> to vector<2x3xf32>
  return %r : vector<2x3xf32>
}
func.func @after(%x: f32) -> vector<2x3xf32> {
  %r = vector.broadcast %x : f32 to vector<2x3xf32>
  return %r : vector<2x3xf32>
}

// -----
// expect: refuted value
func.func @before() -> vector<2x2xi8> {
  %v = arith.constant dense<[1, 2]> : vector<2xi8>
  %r = vector.broadcast %v : vector<2xi8> to vector<2x2xi8>
  return %r : vector<2x2xi8>
}
func.func @after() -> vector<2x2xi8> {
  %r = arith.constant dense<[[1, 1], [2, 2]]> : vector<2x2xi8>
  return %r : vector<2x2xi8>
}

// -----

// The product that is added has no `contract`, although one like it does.
// expect: unknown
func.func @before(%x: f16, %y: f16, %z: f16) -> (f16, f16) {
  %loose = arith.mulf %x, %y fastmath<contract> : f16
  %strict = arith.mulf %x, %y : f16
  %sum = arith.addf %strict, %z fastmath<contract> : f16
  return %loose, %sum : f16, f16
}
func.func @after(%x: f16, %y: f16, %z: f16) -> (f16, f16) {
  %product = arith.mulf %x, %y : f16
  %sum = math.fma %x, %y, %z : f16
  return %product, %sum : f16, f16
}
