// An SSA value overflows where one expression is exact.
// expect: refuted value
func.func @before(%x: index) -> index {
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%x)
  return %r : index
}
func.func @after(%x: index) -> index {
  %t = affine.apply affine_map<(d0) -> (d0 * 4 + 1)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 8)>(%t)
  return %r : index
}

// -----

// Two maps may be composed.
// expect: proved
func.func @before(%x: index) -> index {
  %t = affine.apply affine_map<(d0) -> (d0 * 4 + 1)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 8)>(%t)
  return %r : index
}
func.func @after(%x: index) -> index {
  %r = affine.apply affine_map<(d0) -> ((d0 * 4 + 1) floordiv 8)>(%x)
  return %r : index
}

// -----

// A map may not be split.
// expect: unknown
func.func @before(%x: index) -> index {
  %r = affine.apply affine_map<(d0) -> ((d0 * 4 + 1) floordiv 8)>(%x)
  return %r : index
}
func.func @after(%x: index) -> index {
  %t = affine.apply affine_map<(d0) -> (d0 * 4 + 1)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 8)>(%t)
  return %r : index
}

// -----

// An unused overflow in `before` excuses nothing.
// expect: refuted value
func.func @before(%x: index) -> index {
  %t = affine.apply affine_map<(d0) -> (d0 * 2)>(%x)
  return %x : index
}
func.func @after(%x: index) -> index {
  %t = affine.apply affine_map<(d0) -> (d0 * 2)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%t)
  return %r : index
}

// -----

// An overflow is used as an index.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: index) -> i32 {
  %i = affine.apply affine_map<(d0) -> (d0 mod 8)>(%x)
  %r = tensor.extract %t[%i] : tensor<8xi32>
  return %r : i32
}
func.func @after(%t: tensor<8xi32>, %x: index) -> i32 {
  %y = affine.apply affine_map<(d0) -> (d0 + 8)>(%x)
  %i = affine.apply affine_map<(d0) -> (d0 mod 8)>(%y)
  %r = tensor.extract %t[%i] : tensor<8xi32>
  return %r : i32
}

// -----

// affine.max overflows.
// expect: refuted value
func.func @before(%x: index) -> index {
  return %x : index
}
func.func @after(%x: index) -> index {
  %m = affine.max affine_map<(d0) -> (d0, d0 + 1)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 - 1)>(%m)
  return %r : index
}

// -----

// affine.apply may be speculated.
// expect: proved
func.func @before(%x: index, %c: i1) -> index {
  %r = scf.if %c -> index {
    %y = affine.apply affine_map<(d0) -> (d0 * 4)>(%x)
    scf.yield %y : index
  } else {
    scf.yield %x : index
  }
  return %r : index
}
func.func @after(%x: index, %c: i1) -> index {
  %y = affine.apply affine_map<(d0) -> (d0 * 4)>(%x)
  %r = scf.if %c -> index {
    scf.yield %y : index
  } else {
    scf.yield %x : index
  }
  return %r : index
}

// -----

// A poison divisor is propagated.
// expect: proved
func.func @before(%x: index) -> index {
  return %x : index
}
func.func @after(%x: index) -> index {
  %p = ub.poison : index
  %d = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%x)[%p]
  %e:2 = affine.delinearize_index %x into (%p) : index, index
  return %x : index
}

// -----

// An outer bound is added.
// expect: refuted value
func.func @before(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (4) : index, index
  return %r#0, %r#1 : index, index
}
func.func @after(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (2, 4) : index, index
  return %r#0, %r#1 : index, index
}

// -----

// An outer bound is tightened.
// expect: refuted value
func.func @before(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (3, 4) : index, index
  return %r#0, %r#1 : index, index
}
func.func @after(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (2, 4) : index, index
  return %r#0, %r#1 : index, index
}

// -----

// An outer bound may be dropped.
// expect: proved
func.func @before(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (2, 4) : index, index
  return %r#0, %r#1 : index, index
}
func.func @after(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (4) : index, index
  return %r#0, %r#1 : index, index
}

// -----

// A true outer bound may be added.
// expect: proved
func.func @before(%x: index) -> (index, index) {
  %y = affine.apply affine_map<(d0) -> (d0 mod 8)>(%x)
  %r:2 = affine.delinearize_index %y into (4) : index, index
  return %r#0, %r#1 : index, index
}
func.func @after(%x: index) -> (index, index) {
  %y = affine.apply affine_map<(d0) -> (d0 mod 8)>(%x)
  %r:2 = affine.delinearize_index %y into (2, 4) : index, index
  return %r#0, %r#1 : index, index
}

// -----

// A fold may not rely on the outer bound, which the lowering ignores.
// expect: unknown
func.func @before(%x: index) -> (index, index) {
  %r:2 = affine.delinearize_index %x into (1, 4) : index, index
  return %r#0, %r#1 : index, index
}
func.func @after(%x: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  return %c0, %x : index, index
}

// -----

// An outer bound is added to linearize_index.
// expect: unknown
func.func @before(%x: index, %y: index) -> index {
  %r = affine.linearize_index [%x, %y] by (4) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = affine.linearize_index [%x, %y] by (2, 4) : index
  return %r : index
}

// -----

// linearize_index may lose its outer bound and `disjoint`.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %r = affine.linearize_index disjoint [%x, %y] by (2, 4) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = affine.linearize_index [%x, %y] by (4) : index
  return %r : index
}

// -----

// `disjoint` is added.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %r = affine.linearize_index [%x, %y] by (4) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = affine.linearize_index disjoint [%x, %y] by (4) : index
  return %r : index
}

// -----

// The last increment overflows a signed counter.
// expect: refuted undefined
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 2 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 65 : i8
  %step = arith.constant 64 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// The last increment reaches INT_MAX.
// expect: proved
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 2 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 1 : i8
  %ub = arith.constant 127 : i8
  %step = arith.constant 63 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// An unsigned counter may pass the signed range.
// expect: proved
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 2 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 120 : i8
  %step = arith.constant 100 : i8
  %one = arith.constant 1 : i32
  %r = scf.for unsigned %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// The last increment overflows an unsigned counter.
// expect: refuted undefined
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 3 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 201 : i8
  %step = arith.constant 100 : i8
  %one = arith.constant 1 : i32
  %r = scf.for unsigned %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// An overflow in `before` may be removed.
// expect: proved
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 120 : i8
  %step = arith.constant 100 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 2 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// An overflow in `before` excuses no other result.
// expect: unknown
func.func @before(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 120 : i8
  %step = arith.constant 100 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %lb = arith.constant 0 : i8
  %ub = arith.constant 3 : i8
  %step = arith.constant 1 : i8
  %one = arith.constant 1 : i32
  %r = scf.for %i = %lb to %ub step %step iter_args(%s = %x) -> i32 : i8 {
    %next = arith.addi %s, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// A scalar bound may be close to the index maximum.
// expect: refuted undefined
func.func @before(%n: index) {
  return
}
func.func @after(%n: index) {
  %lb = arith.constant 0 : index
  %step = arith.constant 4 : index
  scf.for %i = %lb to %n step %step : index {
  }
  return
}

// -----

// A step of 1 cannot overflow.
// expect: proved
func.func @before(%n: index {llvm.noundef}) {
  return
}
func.func @after(%n: index {llvm.noundef}) {
  %lb = arith.constant 0 : index
  %step = arith.constant 1 : index
  scf.for %i = %lb to %n step %step : index {
  }
  return
}

// -----

// A counter may overflow where it does in `before`.
// expect: proved
func.func @before(%n: i16) {
  %lb = arith.constant 0 : i16
  %step = arith.constant 4 : i16
  scf.for %i = %lb to %n step %step : i16 {
  }
  return
}
func.func @after(%n: i16) {
  %lb = arith.constant 0 : i16
  %step = arith.constant 2 : i16
  scf.for %i = %lb to %n step %step : i16 {
  }
  return
}

// -----

// A larger step overflows for more bounds.
// expect: refuted undefined
func.func @before(%n: i16) {
  %lb = arith.constant 0 : i16
  %step = arith.constant 2 : i16
  scf.for %i = %lb to %n step %step : i16 {
  }
  return
}
func.func @after(%n: i16) {
  %lb = arith.constant 0 : i16
  %step = arith.constant 8 : i16
  scf.for %i = %lb to %n step %step : i16 {
  }
  return
}

// -----

// The counter of a forall overflows.
// expect: refuted undefined
func.func @before(%n: index) {
  return
}
func.func @after(%n: index) {
  scf.forall (%i) = (0) to (%n) step (4) {
  }
  return
}

// -----

// The size of an unused tensor.empty does not bound a scalar.
// expect: refuted undefined
func.func @before(%n: index) {
  %t = tensor.empty(%n) : tensor<?xf32>
  return
}
func.func @after(%n: index) {
  %lb = arith.constant 0 : index
  %step = arith.constant 4 : index
  scf.for %i = %lb to %n step %step : index {
  }
  return
}

// -----

// The size of a tensor in memory is far below the index maximum.
// expect: proved
func.func @before(%t: tensor<?xi8>, %v: i8) -> tensor<?xi8> {
  %r = linalg.fill ins(%v : i8) outs(%t : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}
func.func @after(%t: tensor<?xi8>, %v: i8) -> tensor<?xi8> {
  %r = linalg.fill ins(%v : i8) outs(%t : tensor<?xi8>) -> tensor<?xi8>
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi8>
  %lb = arith.constant 0 : index
  %step = arith.constant 4 : index
  scf.for %i = %lb to %n step %step : index {
  }
  return %r : tensor<?xi8>
}

// -----

// It is not below the maximum of a narrow counter.
// expect: refuted undefined
func.func @before(%t: tensor<?xi8>, %v: i8) -> tensor<?xi8> {
  %r = linalg.fill ins(%v : i8) outs(%t : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}
func.func @after(%t: tensor<?xi8>, %v: i8) -> tensor<?xi8> {
  %r = linalg.fill ins(%v : i8) outs(%t : tensor<?xi8>) -> tensor<?xi8>
  %c0 = arith.constant 0 : index
  %d = tensor.dim %t, %c0 : tensor<?xi8>
  %n = arith.index_cast %d : index to i32
  %lb = arith.constant 0 : i32
  %step = arith.constant 4 : i32
  scf.for %i = %lb to %n step %step : i32 {
  }
  return %r : tensor<?xi8>
}

// -----

// The guard against a divisor of -1 is dropped.
// expect: refuted undefined
func.func @before(%a: i32, %b: i32) -> i32 {
  %m1 = arith.constant -1 : i32
  %one = arith.constant 1 : i32
  %is = arith.cmpi eq, %b, %m1 : i32
  %d = arith.select %is, %one, %b : i32
  %r = arith.remsi %a, %d : i32
  return %r : i32
}
func.func @after(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}

// -----

// A guard against a divisor of -1 may be added.
// expect: proved
func.func @before(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
func.func @after(%a: i32, %b: i32) -> i32 {
  %m1 = arith.constant -1 : i32
  %one = arith.constant 1 : i32
  %is = arith.cmpi eq, %b, %m1 : i32
  %d = arith.select %is, %one, %b : i32
  %r = arith.remsi %a, %d : i32
  return %r : i32
}

// -----

// A remainder by -1 folds to 0.
// expect: proved
func.func @before(%a: i32, %b: i32) -> i32 {
  %m1 = arith.constant -1 : i32
  %r = arith.remsi %a, %m1 : i32
  return %r : i32
}
func.func @after(%a: i32, %b: i32) -> i32 {
  %r = arith.constant 0 : i32
  return %r : i32
}

// -----

// A poison dividend may be INT_MIN.
// expect: refuted undefined
func.func @before(%a: i32, %b: i32) -> i32 {
  return %a : i32
}
func.func @after(%a: i32, %b: i32) -> i32 {
  %m1 = arith.constant -1 : i32
  %p = ub.poison : i32
  %r = arith.remsi %p, %m1 : i32
  return %a : i32
}

// -----

// INT_MIN rem -1 in `before` does not excuse a division.
// expect: unknown
func.func @before(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
func.func @after(%a: i32, %b: i32) -> i32 {
  %q = arith.divsi %a, %b : i32
  %p = arith.muli %q, %b : i32
  %r = arith.subi %a, %p : i32
  return %r : i32
}

// -----

// An elementwise remainder by -1 is added.
// expect: refuted undefined
func.func @before(%a: tensor<2xi32>) -> tensor<2xi32> {
  %r = arith.constant dense<0> : tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @after(%a: tensor<2xi32>) -> tensor<2xi32> {
  %m1 = arith.constant dense<-1> : tensor<2xi32>
  %r = arith.remsi %a, %m1 : tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// The lowering of index.ceildivs overflows where that of arith.ceildivsi does not.
// expect: refuted undefined
func.func @before(%x: index) -> index {
  %k = arith.constant 2 : index
  %r = arith.ceildivsi %x, %k : index
  return %r : index
}
func.func @after(%x: index) -> index {
  %k = arith.constant 2 : index
  %r = index.ceildivs %x, %k
  return %r : index
}

// -----

// index.ceildivs may become arith.ceildivsi.
// expect: proved
func.func @before(%x: index) -> index {
  %k = arith.constant 2 : index
  %r = index.ceildivs %x, %k
  return %r : index
}
func.func @after(%x: index) -> index {
  %k = arith.constant 2 : index
  %r = arith.ceildivsi %x, %k : index
  return %r : index
}

// -----

// The lowering of index.floordivs overflows where that of arith.floordivsi does not.
// expect: refuted undefined
func.func @before(%x: index) -> index {
  %k = arith.constant -1 : index
  %r = arith.floordivsi %x, %k : index
  return %r : index
}
func.func @after(%x: index) -> index {
  %k = arith.constant -1 : index
  %r = index.floordivs %x, %k
  return %r : index
}

// -----

// index.floordivs may become arith.floordivsi.
// expect: proved
func.func @before(%x: index) -> index {
  %k = arith.constant -1 : index
  %r = index.floordivs %x, %k
  return %r : index
}
func.func @after(%x: index) -> index {
  %k = arith.constant -1 : index
  %r = arith.floordivsi %x, %k : index
  return %r : index
}

// -----

// The unsigned cast that MLIR 22 ignores may not be dropped.
// expect: unsupported
func.func @before(%a: tensor<1x2x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : tensor<1x2x2xi8>, tensor<1x2x2xi8>) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @after(%a: tensor<1x2x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.batch_reduce_matmul ins(%a, %a : tensor<1x2x2xi8>, tensor<1x2x2xi8>) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// Merged slices may overflow an offset or a stride that addresses no element.
// expect: proved
func.func @before(%t: tensor<?xi32>, %o: index, %p: index, %m: index, %n: index, %s: index) -> tensor<?xi32> {
  %u = tensor.extract_slice %t[%o] [%m] [2] : tensor<?xi32> to tensor<?xi32>
  %r = tensor.extract_slice %u[%p] [%n] [%s] : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%t: tensor<?xi32>, %o: index, %p: index, %m: index, %n: index, %s: index) -> tensor<?xi32> {
  %offset = affine.apply affine_map<(o, p) -> (o + p * 2)>(%o, %p)
  %stride = affine.apply affine_map<(d0) -> (d0 * 2)>(%s)
  %r = tensor.extract_slice %t[%offset] [%n] [%stride] : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// The bound on tensor sizes does not excuse an overflow in arith.
// expect: refuted value
func.func @before(%t: tensor<?x?xf32>, %v: f32) -> (tensor<?x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %w = linalg.fill ins(%v : f32) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %r = arith.maxsi %n, %n : index
  return %w, %r : tensor<?x?xf32>, index
}
func.func @after(%t: tensor<?x?xf32>, %v: f32) -> (tensor<?x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %w = linalg.fill ins(%v : f32) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %c4 = arith.constant 4 : index
  %m = arith.muli %n, %c4 : index
  %r = arith.divsi %m, %c4 : index
  return %w, %r : tensor<?x?xf32>, index
}

// -----

// Nor does it excuse an overflow in affine.apply.
// expect: refuted value
func.func @before(%t: tensor<?x?xf32>, %v: f32) -> (tensor<?x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %w = linalg.fill ins(%v : f32) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %r = arith.maxsi %n, %n : index
  return %w, %r : tensor<?x?xf32>, index
}
func.func @after(%t: tensor<?x?xf32>, %v: f32) -> (tensor<?x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %w = linalg.fill ins(%v : f32) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  %n = tensor.dim %t, %c1 : tensor<?x?xf32>
  %m = affine.apply affine_map<(d0) -> (d0 * 4)>(%n)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%m)
  return %w, %r : tensor<?x?xf32>, index
}

// -----

// A result of the map that affine.min does not select overflows.
// expect: refuted value
func.func @before(%x: index) -> index {
  %r = affine.min affine_map<(d0) -> (d0, 5)>(%x)
  return %r : index
}
func.func @after(%x: index) -> index {
  %r = affine.min affine_map<(d0) -> (d0, d0 + 1, 5)>(%x)
  return %r : index
}

// -----

// A result of the map that affine.max never selects may be dropped.
// expect: proved
func.func @before(%x: index) -> index {
  %r = affine.max affine_map<(d0) -> (d0, d0 - 1, 5)>(%x)
  return %r : index
}
func.func @after(%x: index) -> index {
  %r = affine.max affine_map<(d0) -> (d0, 5)>(%x)
  return %r : index
}

// -----

// Without `disjoint`, the outer bound does not justify clamping the index.
// expect: unknown
func.func @before(%x: index, %y: index) -> index {
  %r = affine.linearize_index [%x, %y] by (4, 8) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %m = arith.minsi %x, %c3 : index
  %r = affine.linearize_index [%m, %y] by (4, 8) : index
  return %r : index
}

// -----

// With `disjoint`, it does.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %r = affine.linearize_index disjoint [%x, %y] by (4, 8) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %m = arith.minsi %x, %c3 : index
  %r = affine.linearize_index disjoint [%m, %y] by (4, 8) : index
  return %r : index
}

// -----

// A true outer bound may be added to linearize_index.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %m = arith.minsi %x, %c3 : index
  %r = affine.linearize_index [%m, %y] by (8) : index
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %m = arith.minsi %x, %c3 : index
  %r = affine.linearize_index [%m, %y] by (4, 8) : index
  return %r : index
}
