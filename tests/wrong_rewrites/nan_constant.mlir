// A constant NaN changes its sign and payload.
func.func @before() -> (f32) {
  %q = arith.constant 0x7FC00001 : f32
  return %q : f32
}
func.func @after() -> (f32) {
  %q = arith.constant 0xFFC00002 : f32
  return %q : f32
}
