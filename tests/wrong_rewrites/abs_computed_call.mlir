// absf clears the sign of a computed NaN; after passes a negative NaN to the call.
func.func private @sign(f32) -> f32
func.func @before(%a: f32, %b: f32) -> (f32) {
  %s = arith.addf %a, %b : f32
  %t = math.absf %s : f32
  %r = func.call @sign(%t) : (f32) -> f32
  return %r : f32
}
func.func @after(%a: f32, %b: f32) -> (f32) {
  %s = arith.addf %a, %b : f32
  %t = math.absf %s : f32
  %n = arith.cmpf uno, %s, %s : f32
  %q = arith.constant 0xFFC00000 : f32
  %u = arith.select %n, %q, %t : f32
  %r = func.call @sign(%u) : (f32) -> f32
  return %r : f32
}
