// s - s becomes ((a + b) + c) - (a + (b + c * 1.0)).
func.func @before(%a: f32, %b: f32, %c: f32, %p: i1) -> (f32) {
  %ab = arith.addf %a, %b fastmath<reassoc> : f32
  %s = arith.addf %ab, %c fastmath<reassoc> : f32
  %r = arith.subf %s, %s : f32
  return %r : f32
}
func.func @after(%a: f32, %b: f32, %c: f32, %p: i1) -> (f32) {
  %ab = arith.addf %a, %b fastmath<reassoc> : f32
  %s = arith.addf %ab, %c fastmath<reassoc> : f32
  %o = arith.constant 1.0 : f32
  %d = arith.mulf %c, %o : f32
  %bc = arith.addf %b, %d fastmath<reassoc> : f32
  %t = arith.addf %a, %bc fastmath<reassoc> : f32
  %r = arith.subf %s, %t : f32
  return %r : f32
}
