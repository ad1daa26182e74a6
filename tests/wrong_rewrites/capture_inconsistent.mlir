// (x + 1) - x is 1 before, and x + 1 after.
func.func @before() -> (i32) {
  %e = tensor.empty() : tensor<i32>
  %x = tensor.extract %e[] : tensor<i32>
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %y = arith.addi %x, %o : i32
  %r = scf.execute_region -> i32 {
  %d = arith.subi %y, %x : i32
  scf.yield %d : i32
  }
  return %r : i32
}
func.func @after() -> (i32) {
  %e = tensor.empty() : tensor<i32>
  %x = tensor.extract %e[] : tensor<i32>
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %y = arith.addi %x, %o : i32
  %r = scf.execute_region -> i32 {
  %d = arith.subi %y, %z : i32
  scf.yield %d : i32
  }
  return %r : i32
}
