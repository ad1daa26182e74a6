// Each constant is the true value, rounded.
// expect: proved
func.func @before() -> tensor<28xf32> {
  %k = arith.constant 0.5 : f32
  %l = arith.constant 1.5 : f32
  %n = arith.constant -3 : i32
  %r0 = math.sin %k : f32
  %r1 = math.cos %k : f32
  %r2 = math.tan %k : f32
  %r3 = math.asin %k : f32
  %r4 = math.acos %k : f32
  %r5 = math.atan %k : f32
  %r6 = math.sinh %k : f32
  %r7 = math.cosh %k : f32
  %r8 = math.tanh %k : f32
  %r9 = math.asinh %k : f32
  %r10 = math.acosh %l : f32
  %r11 = math.atanh %k : f32
  %r12 = math.exp %k : f32
  %r13 = math.exp2 %k : f32
  %r14 = math.expm1 %k : f32
  %r15 = math.log %k : f32
  %r16 = math.log2 %k : f32
  %r17 = math.log10 %k : f32
  %r18 = math.log1p %k : f32
  %r19 = math.cbrt %k : f32
  %r20 = math.erf %k : f32
  %r21 = math.erfc %k : f32
  %r22 = math.rsqrt %k : f32
  %r23 = math.atan2 %k, %l : f32
  %r24 = math.powf %k, %l : f32
  %r25 = math.fpowi %l, %n : f32, i32
  %r26, %r27 = math.sincos %l : f32
  %r = tensor.from_elements %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %r11, %r12, %r13, %r14,
    %r15, %r16, %r17, %r18, %r19, %r20, %r21, %r22, %r23, %r24, %r25, %r26, %r27 : tensor<28xf32>
  return %r : tensor<28xf32>
}
func.func @after() -> tensor<28xf32> {
  %r = arith.constant dense<[
    0.47942555, 0.87758255, 0.5463025, 0.5235988, 1.0471976, 0.4636476, 0.5210953, 1.127626,
    0.46211717, 0.4812118, 0.9624236, 0.54930615, 1.6487212, 1.4142135, 0.6487213, -0.6931472,
    -1.0, -0.30103, 0.4054651, 0.7937005, 0.5204999, 0.47950011, 1.4142135, 0.32175055,
    0.35355338, 0.2962963, 0.997495, 0.0707372]> : tensor<28xf32>
  return %r : tensor<28xf32>
}

// -----
// Only the first constant is wrong.
// expect: refuted value
func.func @before() -> tensor<28xf32> {
  %k = arith.constant 0.5 : f32
  %l = arith.constant 1.5 : f32
  %n = arith.constant -3 : i32
  %r0 = math.sin %k : f32
  %r1 = math.cos %k : f32
  %r2 = math.tan %k : f32
  %r3 = math.asin %k : f32
  %r4 = math.acos %k : f32
  %r5 = math.atan %k : f32
  %r6 = math.sinh %k : f32
  %r7 = math.cosh %k : f32
  %r8 = math.tanh %k : f32
  %r9 = math.asinh %k : f32
  %r10 = math.acosh %l : f32
  %r11 = math.atanh %k : f32
  %r12 = math.exp %k : f32
  %r13 = math.exp2 %k : f32
  %r14 = math.expm1 %k : f32
  %r15 = math.log %k : f32
  %r16 = math.log2 %k : f32
  %r17 = math.log10 %k : f32
  %r18 = math.log1p %k : f32
  %r19 = math.cbrt %k : f32
  %r20 = math.erf %k : f32
  %r21 = math.erfc %k : f32
  %r22 = math.rsqrt %k : f32
  %r23 = math.atan2 %k, %l : f32
  %r24 = math.powf %k, %l : f32
  %r25 = math.fpowi %l, %n : f32, i32
  %r26, %r27 = math.sincos %l : f32
  %r = tensor.from_elements %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %r11, %r12, %r13, %r14,
    %r15, %r16, %r17, %r18, %r19, %r20, %r21, %r22, %r23, %r24, %r25, %r26, %r27 : tensor<28xf32>
  return %r : tensor<28xf32>
}
func.func @after() -> tensor<28xf32> {
  %r = arith.constant dense<[
    0.489426, 0.87758255, 0.5463025, 0.5235988, 1.0471976, 0.4636476, 0.5210953, 1.127626,
    0.46211717, 0.4812118, 0.9624236, 0.54930615, 1.6487212, 1.4142135, 0.6487213, -0.6931472,
    -1.0, -0.30103, 0.4054651, 0.7937005, 0.5204999, 0.47950011, 1.4142135, 0.32175055,
    0.35355338, 0.2962963, 0.997495, 0.0707372]> : tensor<28xf32>
  return %r : tensor<28xf32>
}

// -----
// A wrong last digit is no fault, and no proof either.
// expect: unknown
func.func @before() -> f32 {
  %k = arith.constant 1.0 : f32
  %r = math.exp %k : f32
  return %r : f32
}
func.func @after() -> f32 {
  %r = arith.constant 2.71828198 : f32
  return %r : f32
}

// -----
// `after` need not round correctly.
// expect: unknown
func.func @before() -> f32 {
  %r = arith.constant 2.71828175 : f32
  return %r : f32
}
func.func @after() -> f32 {
  %k = arith.constant 1.0 : f32
  %r = math.exp %k : f32
  return %r : f32
}

// -----
// C fixes this result.
// expect: proved
func.func @before() -> f32 {
  %r = arith.constant 1.0 : f32
  return %r : f32
}
func.func @after() -> f32 {
  %k = arith.constant 0.0 : f32
  %r = math.exp %k : f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = math.exp2 %x : f32
  return %r : f32
}

// -----
// Bounds carry through arithmetic.
// expect: refuted value
func.func @before(%x: f32, %y: f32) -> f32 {
  %p = math.tanh %x : f32
  %r = arith.addf %p, %y : f32
  return %r : f32
}
func.func @after(%x: f32, %y: f32) -> f32 {
  %p = math.tanh %x : f32
  %r = arith.addf %p, %x : f32
  return %r : f32
}

// -----
// An approximation promises nothing.
// expect: unknown
func.func @before() -> f32 {
  %k = arith.constant 1.0 : f32
  %r = math.exp %k fastmath<afn> : f32
  return %r : f32
}
func.func @after() -> f32 {
  %r = arith.constant 2.7 : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> f32 {
  %r = math.exp %x fastmath<afn> : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}

// -----
// expect: unknown
func.func @before(%x: f8E5M2) -> f8E5M2 {
  %r = math.exp %x : f8E5M2
  return %r : f8E5M2
}
func.func @after(%x: f8E5M2) -> f8E5M2 {
  %r = math.exp %x fastmath<afn> : f8E5M2
  return %r : f8E5M2
}

// -----
// One is folded and one stays.
// expect: proved
func.func @before(%x: f32) -> f32 {
  %k = arith.constant 1.0 : f32
  %p = math.exp %k : f32
  %q = math.exp %x : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %p = arith.constant 2.71828175 : f32
  %q = math.exp %x : f32
  %r = arith.addf %p, %q : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> f32 {
  %k = arith.constant 2.0 : f32
  %r = math.powf %x, %k : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = arith.mulf %x, %x : f32
  return %r : f32
}

// -----
// The power of -inf is inf, and that of -0 is 0.
// expect: refuted value
func.func @before(%x: f32) -> f32 {
  %k = arith.constant 0.5 : f32
  %r = math.powf %x, %k : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = math.sqrt %x : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> f32 {
  %k = arith.constant 0.5 : f32
  %r = math.powf %x, %k fastmath<nsz,ninf> : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %r = math.sqrt %x : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32) -> f32 {
  %s = math.sin %x : f32
  %c = math.cos %x : f32
  %r = arith.subf %s, %c : f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %s, %c = math.sincos %x : f32
  %r = arith.subf %s, %c : f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f8E5M2) -> f8E5M2 {
  %r = math.sin %x : f8E5M2
  return %r : f8E5M2
}
func.func @after(%x: f8E5M2) -> f8E5M2 {
  %w = arith.extf %x : f8E5M2 to f32
  %s = math.sin %w : f32
  %r = arith.truncf %s : f32 to f8E5M2
  return %r : f8E5M2
}

// -----
// The body of a named op counts as an op that `after` still has.
// expect: proved
func.func @before(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = math.rsqrt %x : tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.rsqrt ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
