// negf flips the sign of a NaN, and subf need not.
func.func @before(%a: f32) -> (f32) {
  %r = arith.negf %a : f32
  return %r : f32
}
func.func @after(%a: f32) -> (f32) {
  %z = arith.constant -0.0 : f32
  %r = arith.subf %z, %a : f32
  return %r : f32
}
