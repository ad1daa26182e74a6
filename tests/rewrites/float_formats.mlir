// expect: proved
func.func @before(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  %r = arith.addf %x, %y : f8E4M3FN
  return %r : f8E4M3FN
}
func.func @after(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  %p = arith.extf %x : f8E4M3FN to f32
  %q = arith.extf %y : f8E4M3FN to f32
  %s = arith.addf %p, %q : f32
  %r = arith.truncf %s : f32 to f8E4M3FN
  return %r : f8E4M3FN
}

// -----
// expect: proved
func.func @before(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  %k = arith.constant 1.0 : f8E4M3FN
  %p = arith.mulf %x, %k : f8E4M3FN
  %n = arith.negf %p : f8E4M3FN
  %r = arith.negf %n : f8E4M3FN
  return %r : f8E4M3FN
}
func.func @after(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  return %x : f8E4M3FN
}

// -----
// expect: refuted value
func.func @before(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  %p = arith.addf %x, %y : f8E4M3FN
  %r = arith.subf %p, %y : f8E4M3FN
  return %r : f8E4M3FN
}
func.func @after(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  return %x : f8E4M3FN
}

// -----
// expect: proved
func.func @before(%x: f80) -> f80 {
  %k = arith.constant 1.0 : f80
  %r = arith.divf %x, %k : f80
  return %r : f80
}
func.func @after(%x: f80) -> f80 {
  return %x : f80
}

// -----
// expect: proved
func.func @before(%x: f4E2M1FN, %s: f8E8M0FNU) -> f32 {
  %r = arith.scaling_extf %x, %s : f4E2M1FN, f8E8M0FNU to f32
  return %r : f32
}
func.func @after(%x: f4E2M1FN, %s: f8E8M0FNU) -> f32 {
  %p = arith.extf %x : f4E2M1FN to f32
  %q = arith.extf %s : f8E8M0FNU to f32
  %r = arith.mulf %p, %q : f32
  return %r : f32
}

// -----
// expect: refuted value
func.func @before(%x: f4E2M1FN, %s: f8E8M0FNU) -> f32 {
  %r = arith.scaling_extf %x, %s : f4E2M1FN, f8E8M0FNU to f32
  return %r : f32
}
func.func @after(%x: f4E2M1FN, %s: f8E8M0FNU) -> f32 {
  %r = arith.extf %x : f4E2M1FN to f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f32, %s: f8E8M0FNU) -> f4E2M1FN {
  %r = arith.scaling_truncf %x, %s : f32, f8E8M0FNU to f4E2M1FN
  return %r : f4E2M1FN
}
func.func @after(%x: f32, %s: f8E8M0FNU) -> f4E2M1FN {
  %q = arith.extf %s : f8E8M0FNU to f32
  %p = arith.divf %x, %q : f32
  %r = arith.truncf %p : f32 to f4E2M1FN
  return %r : f4E2M1FN
}

// -----
// expect: refuted value
func.func @before(%x: f32, %s: f8E8M0FNU) -> f4E2M1FN {
  %r = arith.scaling_truncf %x, %s : f32, f8E8M0FNU to f4E2M1FN
  return %r : f4E2M1FN
}
func.func @after(%x: f32, %s: f8E8M0FNU) -> f4E2M1FN {
  %r = arith.scaling_truncf %x, %s upward : f32, f8E8M0FNU to f4E2M1FN
  return %r : f4E2M1FN
}

// -----
// `before` may skip the rounding.
// expect: proved
func.func @before(%x: f32) -> f32 {
  %n = arith.truncf %x fastmath<contract> : f32 to f16
  %r = arith.extf %n fastmath<contract> : f16 to f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  return %x : f32
}

// -----
// It need not.
// expect: proved
func.func @before(%x: f32) -> f32 {
  %n = arith.truncf %x fastmath<contract> : f32 to f16
  %r = arith.extf %n fastmath<contract> : f16 to f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %r = arith.extf %n : f16 to f32
  return %r : f32
}

// -----
// `after` might.
// expect: unknown
func.func @before(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %r = arith.extf %n : f16 to f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  %n = arith.truncf %x fastmath<contract> : f32 to f16
  %r = arith.extf %n fastmath<contract> : f16 to f32
  return %r : f32
}

// -----
// expect: proved
func.func @before(%x: f8E5M2) -> f8E5M2 {
  %r = arith.addf %x, %x : f8E5M2
  return %r : f8E5M2
}
func.func @after(%x: f8E5M2) -> f8E5M2 {
  %k = arith.constant 2.0 : f8E5M2
  %r = arith.mulf %x, %k : f8E5M2
  return %r : f8E5M2
}
