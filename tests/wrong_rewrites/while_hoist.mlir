// For a = 0, before never terminates and after divides by zero.
func.func @before(%a: i32) -> (i32) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %w = scf.while (%k = %a) : (i32) -> i32 {
  %t = arith.cmpi eq, %k, %z : i32
  scf.condition(%t) %k : i32
  } do {
  ^bb0(%m: i32):
  scf.yield %m : i32
  }
  %d = arith.divui %o, %a : i32
  %r = arith.addi %d, %w : i32
  return %r : i32
}
func.func @after(%a: i32) -> (i32) {
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %d = arith.divui %o, %a : i32
  %w = scf.while (%k = %a) : (i32) -> i32 {
  %t = arith.cmpi eq, %k, %z : i32
  scf.condition(%t) %k : i32
  } do {
  ^bb0(%m: i32):
  scf.yield %m : i32
  }
  %r = arith.addi %d, %w : i32
  return %r : i32
}
