// The result is 0 before, and poison after where %p is poison.
func.func @before(%p: i1) -> (i32) {
  %e = tensor.empty() : tensor<i1>
  %x = tensor.extract %e[] : tensor<i1>
  %z = arith.constant 0 : i32
  %r = scf.execute_region -> i32 {
  %d = arith.select %x, %z, %z : i32
  scf.yield %d : i32
  }
  return %r : i32
}
func.func @after(%p: i1) -> (i32) {
  %z = arith.constant 0 : i32
  %r = scf.execute_region -> i32 {
  %d = arith.select %p, %z, %z : i32
  scf.yield %d : i32
  }
  return %r : i32
}
