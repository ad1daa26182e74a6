// negf of a selected argument becomes subf, which does not keep the bits of a NaN.
func.func @before(%a: f32, %b: f32, %c: i1) -> (f32) {
  %s = arith.addf %b, %b : f32
  %t = arith.select %c, %a, %s : f32
  %r = arith.negf %t : f32
  return %r : f32
}
func.func @after(%a: f32, %b: f32, %c: i1) -> (f32) {
  %s = arith.addf %b, %b : f32
  %t = arith.select %c, %a, %s : f32
  %z = arith.constant -0.0 : f32
  %r = arith.subf %z, %t : f32
  return %r : f32
}
