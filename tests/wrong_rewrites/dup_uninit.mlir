// The result is true before, and false after.
func.func @before() -> (i1) {
  %e = tensor.empty() : tensor<i32>
  %x = tensor.extract %e[] : tensor<i32>
  %z = arith.constant 0 : i32
  %r:2 = scf.execute_region -> (i32, i32) {
  scf.yield %x, %x : i32, i32
  }
  %c = arith.cmpi eq, %r#0, %r#1 : i32
  return %c : i1
}
func.func @after() -> (i1) {
  %e = tensor.empty() : tensor<i32>
  %x = tensor.extract %e[] : tensor<i32>
  %z = arith.constant 0 : i32
  %o = arith.constant 1 : i32
  %r:2 = scf.execute_region -> (i32, i32) {
  scf.yield %z, %o : i32, i32
  }
  %c = arith.cmpi eq, %r#0, %r#1 : i32
  return %c : i1
}
