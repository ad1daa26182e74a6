// after drops a call that runs ahead of the undefined behavior.
func.func private @ext(i32)
func.func @before(%a: i32) -> (i32) {
  func.call @ext(%a) : (i32) -> ()
  %z = arith.constant 0 : i32
  %r = arith.divui %a, %z : i32
  return %r : i32
}
func.func @after(%a: i32) -> (i32) {
  return %a : i32
}
