// llvm.bitcast of two different NaN constants: 0x7FC00000 becomes 0xFFC00000.
func.func @before(%a: f32) -> (i32) {
  %q = arith.constant 0x7FC00000 : f32
  %r = "llvm.bitcast"(%q) : (f32) -> i32
  return %r : i32
}
func.func @after(%a: f32) -> (i32) {
  %q = arith.constant 0xFFC00000 : f32
  %r = "llvm.bitcast"(%q) : (f32) -> i32
  return %r : i32
}
