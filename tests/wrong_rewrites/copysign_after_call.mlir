// absf clears the sign of a NaN; after passes a negative NaN to the call.
func.func private @sign(f32) -> f32
func.func @before(%a: f32) -> (f32) {
  %r = math.absf %a : f32
  %s = func.call @sign(%r) : (f32) -> f32
  return %s : f32
}
func.func @after(%a: f32) -> (f32) {
  %r = math.absf %a : f32
  %n = arith.cmpf uno, %a, %a : f32
  %q = arith.constant 0xFFC00000 : f32
  %t = arith.select %n, %q, %r : f32
  %s = func.call @sign(%t) : (f32) -> f32
  return %s : f32
}
