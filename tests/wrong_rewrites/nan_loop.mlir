// A loop only moves a NaN; after multiplies it by 1.0, which quiets a signaling NaN.
func.func @before(%a: f32, %t: tensor<?xf32>, %q: tensor<?xi1>, %n: index) -> (f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%s = %a) -> f32 {
    %x = tensor.extract %t[%k] : tensor<?xf32>
    %p = tensor.extract %q[%k] : tensor<?xi1>
    %y = arith.mulf %x, %one : f32
    %v = arith.select %p, %x, %s : f32
    scf.yield %v : f32
  }
  return %r : f32
}
func.func @after(%a: f32, %t: tensor<?xf32>, %q: tensor<?xi1>, %n: index) -> (f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%s = %a) -> f32 {
    %x = tensor.extract %t[%k] : tensor<?xf32>
    %p = tensor.extract %q[%k] : tensor<?xi1>
    %y = arith.mulf %x, %one : f32
    %v = arith.select %p, %y, %s : f32
    scf.yield %v : f32
  }
  return %r : f32
}
