// expect: proved
func.func @before(%z: complex<f32>) -> complex<f32> {
  %p = complex.re %z : complex<f32>
  %q = complex.im %z : complex<f32>
  %r = complex.create %p, %q : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  return %z : complex<f32>
}

// -----
// expect: refuted value
func.func @before(%z: complex<f32>) -> complex<f32> {
  %p = complex.re %z : complex<f32>
  %q = complex.im %z : complex<f32>
  %r = complex.create %q, %p : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  return %z : complex<f32>
}

// -----
// expect: proved
func.func @before(%z: complex<f32>) -> complex<f32> {
  %p = complex.neg %z : complex<f32>
  %q = complex.conj %p : complex<f32>
  %s = complex.neg %q : complex<f32>
  %r = complex.conj %s : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  return %z : complex<f32>
}

// -----
// expect: refuted value
func.func @before(%z: complex<f32>) -> complex<f32> {
  %r = complex.neg %z : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  %r = complex.conj %z : complex<f32>
  return %r : complex<f32>
}

// -----
// expect: proved
func.func @before(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %r = complex.sub %z, %w : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %n = complex.neg %w : complex<f32>
  %r = complex.add %n, %z : complex<f32>
  return %r : complex<f32>
}

// -----
// expect: refuted value
func.func @before(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %p = complex.sub %z, %w : complex<f32>
  %r = complex.add %p, %w : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  return %z : complex<f32>
}

// -----
// expect: proved
func.func @before(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %r = complex.mul %z, %w : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>, %w: complex<f32>) -> complex<f32> {
  %r = complex.mul %w, %z : complex<f32>
  return %r : complex<f32>
}

// -----
// expect: proved
func.func @before() -> complex<f32> {
  %z = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %w = complex.constant [3.0 : f32, 4.0 : f32] : complex<f32>
  %r = complex.mul %z, %w : complex<f32>
  return %r : complex<f32>
}
func.func @after() -> complex<f32> {
  %r = complex.constant [-5.0 : f32, 10.0 : f32] : complex<f32>
  return %r : complex<f32>
}

// -----
// A zero may change its sign, and an infinity makes a NaN.
// expect: refuted value
func.func @before(%z: complex<f32>) -> f32 {
  %w = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %p = complex.mul %z, %w : complex<f32>
  %r = complex.re %p : complex<f32>
  return %r : f32
}
func.func @after(%z: complex<f32>) -> f32 {
  %r = complex.re %z : complex<f32>
  return %r : f32
}

// -----
// expect: proved
func.func @before(%z: complex<f32>) -> complex<f32> {
  %w = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %r = complex.div %z, %w : complex<f32>
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  return %z : complex<f32>
}

// -----
// expect: proved
func.func @before(%z: complex<f32>) -> complex<f32> {
  %n = arith.constant 3 : i32
  %r = complex.powi %z, %n : complex<f32>, i32
  return %r : complex<f32>
}
func.func @after(%z: complex<f32>) -> complex<f32> {
  %p = complex.mul %z, %z : complex<f32>
  %r = complex.mul %p, %z : complex<f32>
  return %r : complex<f32>
}

// -----
// expect: proved
func.func @before(%z: complex<f32>, %w: complex<f32>) -> i1 {
  %p = complex.eq %z, %w : complex<f32>
  %q = complex.neq %w, %z : complex<f32>
  %r = arith.xori %p, %q : i1
  return %r : i1
}
func.func @after(%z: complex<f32>, %w: complex<f32>) -> i1 {
  %r = arith.constant true
  return %r : i1
}

// -----
// A NaN equals nothing.
// expect: refuted value
func.func @before(%z: complex<f32>) -> i1 {
  %r = complex.eq %z, %z : complex<f32>
  return %r : i1
}
func.func @after(%z: complex<f32>) -> i1 {
  %r = complex.neq %z, %z : complex<f32>
  return %r : i1
}

// -----
// expect: proved
func.func @before(%x: i64) -> f32 {
  %z = complex.bitcast %x : i64 to complex<f32>
  %r = complex.re %z : complex<f32>
  return %r : f32
}
func.func @after(%x: i64) -> f32 {
  %p = arith.trunci %x : i64 to i32
  %r = arith.bitcast %p : i32 to f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: i64) -> f32 {
  %z = complex.bitcast %x : i64 to complex<f32>
  %r = complex.im %z : complex<f32>
  return %r : f32
}
func.func @after(%x: i64) -> f32 {
  %p = arith.trunci %x : i64 to i32
  %r = arith.bitcast %p : i32 to f32
  return %r : f32
}

// -----
// Each constant is the true value, rounded.
// expect: proved
func.func @before() -> tensor<17xf32> {
  %z = complex.constant [0.5 : f32, 1.5 : f32] : complex<f32>
  %w = complex.constant [2.0 : f32, -0.25 : f32] : complex<f32>
  %n = arith.constant 3 : i32
  %c0 = complex.cos %z : complex<f32>
  %r0 = complex.im %c0 : complex<f32>
  %c1 = complex.sin %z : complex<f32>
  %r1 = complex.im %c1 : complex<f32>
  %c2 = complex.tan %z : complex<f32>
  %r2 = complex.im %c2 : complex<f32>
  %c3 = complex.tanh %z : complex<f32>
  %r3 = complex.im %c3 : complex<f32>
  %c4 = complex.exp %z : complex<f32>
  %r4 = complex.im %c4 : complex<f32>
  %c5 = complex.log %z : complex<f32>
  %r5 = complex.im %c5 : complex<f32>
  %c6 = complex.sqrt %z : complex<f32>
  %r6 = complex.im %c6 : complex<f32>
  %c7 = complex.expm1 %z : complex<f32>
  %r7 = complex.im %c7 : complex<f32>
  %c8 = complex.log1p %z : complex<f32>
  %r8 = complex.im %c8 : complex<f32>
  %c9 = complex.sign %z : complex<f32>
  %r9 = complex.im %c9 : complex<f32>
  %c10 = complex.rsqrt %z : complex<f32>
  %r10 = complex.im %c10 : complex<f32>
  %c11 = complex.div %z, %w : complex<f32>
  %r11 = complex.im %c11 : complex<f32>
  %c12 = complex.pow %z, %w : complex<f32>
  %r12 = complex.im %c12 : complex<f32>
  %c13 = complex.atan2 %z, %w : complex<f32>
  %r13 = complex.im %c13 : complex<f32>
  %c14 = complex.powi %z, %n : complex<f32>, i32
  %r14 = complex.im %c14 : complex<f32>
  %r15 = complex.abs %z : complex<f32>
  %r16 = complex.angle %z : complex<f32>
  %r = tensor.from_elements %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %r11, %r12, %r13, %r14,
    %r15, %r16 : tensor<17xf32>
  return %r : tensor<17xf32>
}
func.func @after() -> tensor<17xf32> {
  %r = arith.constant dense<[
    -1.020831, 1.8686185, 0.944373, 0.25514922, 1.6445912, 1.2490457, 0.73523426, 1.6445912,
    0.7853982, 0.9486833, -0.46500298, 0.7692308, 2.348684, 0.928393, -2.25, 1.5811388,
    1.2490457]> : tensor<17xf32>
  return %r : tensor<17xf32>
}

// -----
// Only the first constant is wrong.
// expect: refuted value
func.func @before() -> tensor<17xf32> {
  %z = complex.constant [0.5 : f32, 1.5 : f32] : complex<f32>
  %w = complex.constant [2.0 : f32, -0.25 : f32] : complex<f32>
  %n = arith.constant 3 : i32
  %c0 = complex.cos %z : complex<f32>
  %r0 = complex.im %c0 : complex<f32>
  %c1 = complex.sin %z : complex<f32>
  %r1 = complex.im %c1 : complex<f32>
  %c2 = complex.tan %z : complex<f32>
  %r2 = complex.im %c2 : complex<f32>
  %c3 = complex.tanh %z : complex<f32>
  %r3 = complex.im %c3 : complex<f32>
  %c4 = complex.exp %z : complex<f32>
  %r4 = complex.im %c4 : complex<f32>
  %c5 = complex.log %z : complex<f32>
  %r5 = complex.im %c5 : complex<f32>
  %c6 = complex.sqrt %z : complex<f32>
  %r6 = complex.im %c6 : complex<f32>
  %c7 = complex.expm1 %z : complex<f32>
  %r7 = complex.im %c7 : complex<f32>
  %c8 = complex.log1p %z : complex<f32>
  %r8 = complex.im %c8 : complex<f32>
  %c9 = complex.sign %z : complex<f32>
  %r9 = complex.im %c9 : complex<f32>
  %c10 = complex.rsqrt %z : complex<f32>
  %r10 = complex.im %c10 : complex<f32>
  %c11 = complex.div %z, %w : complex<f32>
  %r11 = complex.im %c11 : complex<f32>
  %c12 = complex.pow %z, %w : complex<f32>
  %r12 = complex.im %c12 : complex<f32>
  %c13 = complex.atan2 %z, %w : complex<f32>
  %r13 = complex.im %c13 : complex<f32>
  %c14 = complex.powi %z, %n : complex<f32>, i32
  %r14 = complex.im %c14 : complex<f32>
  %r15 = complex.abs %z : complex<f32>
  %r16 = complex.angle %z : complex<f32>
  %r = tensor.from_elements %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %r11, %r12, %r13, %r14,
    %r15, %r16 : tensor<17xf32>
  return %r : tensor<17xf32>
}
func.func @after() -> tensor<17xf32> {
  %r = arith.constant dense<[
    -1.010831, 1.8686185, 0.944373, 0.25514922, 1.6445912, 1.2490457, 0.73523426, 1.6445912,
    0.7853982, 0.9486833, -0.46500298, 0.7692308, 2.348684, 0.928393, -2.25, 1.5811388,
    1.2490457]> : tensor<17xf32>
  return %r : tensor<17xf32>
}

// -----
// The output of --convert-complex-to-standard.
// expect: proved
func.func @before(%a: complex<f32>) -> complex<f32> {
  %r = complex.neg %a : complex<f32>
  return %r : complex<f32>
}
func.func @after(%a: complex<f32>) -> complex<f32> {
  %0 = complex.re %a : complex<f32>
  %1 = complex.im %a : complex<f32>
  %2 = arith.negf %0 : f32
  %3 = arith.negf %1 : f32
  %r = complex.create %2, %3 : complex<f32>
  return %r : complex<f32>
}
