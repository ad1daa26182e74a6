// after calls a function whose returned attribute is false.
func.func private @id(%x: i32 {llvm.returned}, %y: i32) -> i32 { return %x : i32 }
func.func private @second(%x: i32 {llvm.returned}, %y: i32) -> i32 { return %y : i32 }
func.func @before(%a: i32, %b: i32) -> (i32) {
  %u = func.call @id(%a, %b) : (i32, i32) -> i32
  %r = arith.addi %u, %b : i32
  return %r : i32
}
func.func @after(%a: i32, %b: i32) -> (i32) {
  %u = func.call @second(%a, %b) : (i32, i32) -> i32
  %r = arith.addi %u, %a : i32
  return %r : i32
}
