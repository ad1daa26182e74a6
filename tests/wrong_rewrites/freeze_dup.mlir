// For a poison a, two freezes may differ.
func.func @before(%a: i32) -> (i32) {
  %y = llvm.freeze %a : i32
  %r = arith.subi %y, %y : i32
  return %r : i32
}
func.func @after(%a: i32) -> (i32) {
  %y = llvm.freeze %a : i32
  %w = llvm.freeze %a : i32
  %r = arith.subi %y, %w : i32
  return %r : i32
}
