// The result is always true before; after compares two summation orders.
func.func @before(%a: f32, %b: f32, %c: f32) -> (i1) {
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  %t = arith.addf %s, %c fastmath<reassoc> : f32
  %r = arith.cmpf ueq, %t, %t : f32
  return %r : i1
}
func.func @after(%a: f32, %b: f32, %c: f32) -> (i1) {
  %s = arith.addf %a, %b fastmath<reassoc> : f32
  %t = arith.addf %s, %c fastmath<reassoc> : f32
  %u = arith.addf %b, %c fastmath<reassoc> : f32
  %v = arith.addf %a, %u fastmath<reassoc> : f32
  %r = arith.cmpf ueq, %t, %v : f32
  return %r : i1
}
