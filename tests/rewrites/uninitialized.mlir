// Uninitialized contents may become any value.
// expect: proved
func.func @before(%x: tensor<4xi8>) -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  return %e : tensor<4xi8>
}
func.func @after(%x: tensor<4xi8>) -> tensor<4xi8> {
  return %x : tensor<4xi8>
}

// -----

// They may not become poison.
// expect: refuted value
func.func @before() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  return %e : tensor<4xi8>
}
func.func @after() -> tensor<4xi8> {
  %r = ub.poison : tensor<4xi8>
  return %r : tensor<4xi8>
}

// -----

// Poison may become uninitialized.
// expect: proved
func.func @before() -> tensor<4xi8> {
  %r = ub.poison : tensor<4xi8>
  return %r : tensor<4xi8>
}
func.func @after() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  return %e : tensor<4xi8>
}

// -----

// A value may not.
// expect: refuted value
func.func @before() -> tensor<4xi8> {
  %r = arith.constant dense<0> : tensor<4xi8>
  return %r : tensor<4xi8>
}
func.func @after() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  return %e : tensor<4xi8>
}

// -----

// Masking an uninitialized value gives an ordinary one.
// expect: refuted value
func.func @before() -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty() : tensor<4xi8>
  %u = tensor.extract %e[%c0] : tensor<4xi8>
  %k = arith.constant 1 : i8
  %r = arith.andi %u, %k : i8
  return %r : i8
}
func.func @after() -> i8 {
  %r = arith.constant 2 : i8
  return %r : i8
}

// -----

// It may become one that the mask allows.
// expect: proved
func.func @before() -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty() : tensor<4xi8>
  %u = tensor.extract %e[%c0] : tensor<4xi8>
  %k = arith.constant 1 : i8
  %r = arith.andi %u, %k : i8
  return %r : i8
}
func.func @after() -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}

// -----

// A minimum with one is bounded.
// expect: refuted value
func.func @before() -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty() : tensor<4xi8>
  %u = tensor.extract %e[%c0] : tensor<4xi8>
  %k = arith.constant 5 : i8
  %r = arith.minsi %u, %k : i8
  return %r : i8
}
func.func @after() -> i8 {
  %r = arith.constant 6 : i8
  return %r : i8
}

// -----

// So is its extension.
// expect: refuted value
func.func @before() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty() : tensor<4xi8>
  %u = tensor.extract %e[%c0] : tensor<4xi8>
  %r = arith.extsi %u : i8 to i32
  return %r : i32
}
func.func @after() -> i32 {
  %r = arith.constant 128 : i32
  return %r : i32
}

// -----

// Two elements need not be equal.
// expect: refuted value
func.func @before() -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}
func.func @after() -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty() : tensor<4xi8>
  %u = tensor.extract %e[%c0] : tensor<4xi8>
  %v = tensor.extract %e[%c1] : tensor<4xi8>
  %r = arith.subi %u, %v : i8
  return %r : i8
}

// -----

// Nor need two tensors.
// expect: refuted value
func.func @before() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  %r = arith.subi %e, %e : tensor<4xi8>
  return %r : tensor<4xi8>
}
func.func @after() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  %f = tensor.empty() : tensor<4xi8>
  %r = arith.subi %e, %f : tensor<4xi8>
  return %r : tensor<4xi8>
}

// -----

// Two tensors may become one.
// expect: proved
func.func @before() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  %f = tensor.empty() : tensor<4xi8>
  %r = arith.muli %e, %f : tensor<4xi8>
  return %r : tensor<4xi8>
}
func.func @after() -> tensor<4xi8> {
  %e = tensor.empty() : tensor<4xi8>
  %r = arith.muli %e, %e : tensor<4xi8>
  return %r : tensor<4xi8>
}

// -----

// Each iteration has its own contents.
// expect: refuted value
func.func @before() -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}
func.func @after() -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %z = arith.constant 0 : i8
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%s = %z) -> i8 {
    %e = tensor.empty() : tensor<4xi8>
    %u = tensor.extract %e[%c0] : tensor<4xi8>
    %n = arith.xori %s, %u : i8
    scf.yield %n : i8
  }
  return %r : i8
}

// -----

// The fill ahead of a matmul may not go.
// expect: refuted value
func.func @before(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %z = arith.constant 0 : i8
  %f = linalg.fill ins(%z : i8) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%f : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
func.func @after(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}

// -----

// One may be added.
// expect: proved
func.func @before(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
func.func @after(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %z = arith.constant 0 : i8
  %f = linalg.fill ins(%z : i8) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%f : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}

// -----

// A matmul into an empty tensor still has operands, which may be poison.
// expect: refuted value
func.func @before(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
func.func @after(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%b, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}

// -----

// It may be tiled.
// expect: proved
func.func @before(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
func.func @after(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %e) -> (tensor<4x4xi8>) {
    %s = tensor.extract_slice %a[%i, 0] [2, 4] [1, 1] : tensor<4x4xi8> to tensor<2x4xi8>
    %t = tensor.extract_slice %o[%i, 0] [2, 4] [1, 1] : tensor<4x4xi8> to tensor<2x4xi8>
    %m = linalg.matmul ins(%s, %b : tensor<2x4xi8>, tensor<4x4xi8>) outs(%t : tensor<2x4xi8>) -> tensor<2x4xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %m into %o[%i, 0] [2, 4] [1, 1] : tensor<2x4xi8> into tensor<4x4xi8>
    }
  }
  return %r : tensor<4x4xi8>
}

// -----

// Each tile may have an empty tensor of its own.
// expect: proved
func.func @before(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = linalg.matmul ins(%a, %b : tensor<4x4xi8>, tensor<4x4xi8>) outs(%e : tensor<4x4xi8>) -> tensor<4x4xi8>
  return %r : tensor<4x4xi8>
}
func.func @after(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %e) -> (tensor<4x4xi8>) {
    %s = tensor.extract_slice %a[%i, 0] [2, 4] [1, 1] : tensor<4x4xi8> to tensor<2x4xi8>
    %t = tensor.empty() : tensor<2x4xi8>
    %m = linalg.matmul ins(%s, %b : tensor<2x4xi8>, tensor<4x4xi8>) outs(%t : tensor<2x4xi8>) -> tensor<2x4xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %m into %o[%i, 0] [2, 4] [1, 1] : tensor<2x4xi8> into tensor<4x4xi8>
    }
  }
  return %r : tensor<4x4xi8>
}

// -----

// The empty tensor may change its shape.
// expect: proved
func.func @before(%x: tensor<4x4xi8>) -> tensor<16xi8> {
  %e = tensor.empty() : tensor<4x4xi8>
  %s = arith.addi %x, %e : tensor<4x4xi8>
  %r = tensor.collapse_shape %s [[0, 1]] : tensor<4x4xi8> into tensor<16xi8>
  return %r : tensor<16xi8>
}
func.func @after(%x: tensor<4x4xi8>) -> tensor<16xi8> {
  %e = tensor.empty() : tensor<16xi8>
  %c = tensor.collapse_shape %x [[0, 1]] : tensor<4x4xi8> into tensor<16xi8>
  %r = arith.addi %c, %e : tensor<16xi8>
  return %r : tensor<16xi8>
}

// -----

// An uninterpreted op may get another empty tensor.
// expect: proved
func.func @before() {
  %d = tensor.empty() : tensor<8xi8>
  %e = tensor.extract_slice %d[0] [4] [1] : tensor<8xi8> to tensor<4xi8>
  "demo.use"(%e) : (tensor<4xi8>) -> ()
  return
}
func.func @after() {
  %e = tensor.empty() : tensor<4xi8>
  "demo.use"(%e) : (tensor<4xi8>) -> ()
  return
}

// -----

// The init of a float reduction may become any constant.
// expect: proved
func.func @before(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<f32> {
  %e = tensor.empty() : tensor<f32>
  %r = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%e : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
func.func @after(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<f32> {
  %c = arith.constant dense<2.5> : tensor<f32>
  %r = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// An uninitialized addend may go, as it may be -0.0.
// expect: proved
func.func @before(%x: tensor<4xf32>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %r = arith.addf %x, %e : tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func @after(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
