// A division may not move ahead of a call, which may not return.
// expect: unsupported
func.func private @external()
func.func @before(%a: i8, %b: i8) -> i8 {
  call @external() : () -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  call @external() : () -> ()
  return %r : i8
}

// -----

// It may move behind one.
// expect: proved
func.func private @external()
func.func @before(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  call @external() : () -> ()
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  call @external() : () -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}

// -----

// An addition may move ahead.
// expect: proved
func.func private @external()
func.func @before(%a: i8, %b: i8) -> i8 {
  call @external() : () -> ()
  %r = arith.addi %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %r = arith.addi %a, %b : i8
  call @external() : () -> ()
  return %r : i8
}

// -----

// A store returns.
// expect: proved
func.func @before(%a: i8, %b: i8, %m: memref<i8>) -> i8 {
  "memref.store"(%a, %m) : (i8, memref<i8>) -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8, %m: memref<i8>) -> i8 {
  %r = arith.divui %a, %b : i8
  "memref.store"(%a, %m) : (i8, memref<i8>) -> ()
  return %r : i8
}

// -----

// A division may not move ahead of the assertion that guards it.
// expect: unsupported
func.func @before(%a: i8, %b: i8) -> i8 {
  %z = arith.constant 0 : i8
  %ok = arith.cmpi ne, %b, %z : i8
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %z = arith.constant 0 : i8
  %ok = arith.cmpi ne, %b, %z : i8
  %r = arith.divui %a, %b : i8
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  return %r : i8
}

// -----

// Nor does it make the assertion true.
// expect: unsupported
func.func @before(%a: i8, %b: i8) -> i8 {
  %z = arith.constant 0 : i8
  %ok = arith.cmpi ne, %b, %z : i8
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %ok = arith.constant true
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  %r = arith.divui %a, %b : i8
  return %r : i8
}

// -----

// An earlier one does.
// expect: proved
func.func @before(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  %z = arith.constant 0 : i8
  %ok = arith.cmpi ne, %b, %z : i8
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %r = arith.divui %a, %b : i8
  %ok = arith.constant true
  "cf.assert"(%ok) <{msg = "zero"}> : (i1) -> ()
  return %r : i8
}

// -----

// A call under a condition may not return either.
// expect: unsupported
func.func private @external()
func.func @before(%a: i8, %b: i8, %c: i1) -> i8 {
  scf.if %c {
    func.call @external() : () -> ()
  }
  %r = arith.divui %a, %b : i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8, %c: i1) -> i8 {
  %r = arith.divui %a, %b : i8
  scf.if %c {
    func.call @external() : () -> ()
  }
  return %r : i8
}

// -----

// A later cast says nothing of the size that an effect gets.
// expect: unsupported
func.func @before(%t: tensor<?xi8>) -> tensor<4xi8> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi8>
  "demo.use"(%n) : (index) -> ()
  %r = tensor.cast %t : tensor<?xi8> to tensor<4xi8>
  return %r : tensor<4xi8>
}
func.func @after(%t: tensor<?xi8>) -> tensor<4xi8> {
  %n = arith.constant 4 : index
  "demo.use"(%n) : (index) -> ()
  %r = tensor.cast %t : tensor<?xi8> to tensor<4xi8>
  return %r : tensor<4xi8>
}

// -----

// An earlier one does.
// expect: proved
func.func @before(%t: tensor<?xi8>) -> tensor<4xi8> {
  %r = tensor.cast %t : tensor<?xi8> to tensor<4xi8>
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi8>
  "demo.use"(%n) : (index) -> ()
  return %r : tensor<4xi8>
}
func.func @after(%t: tensor<?xi8>) -> tensor<4xi8> {
  %r = tensor.cast %t : tensor<?xi8> to tensor<4xi8>
  %n = arith.constant 4 : index
  "demo.use"(%n) : (index) -> ()
  return %r : tensor<4xi8>
}

// -----

// A rewrite in a region is checked.
// expect: proved
func.func @before(%a: i8, %b: i8) -> i8 {
  %r = "demo.region"() ({
    %y = arith.addi %a, %b : i8
    "demo.yield"(%y) : (i8) -> ()
  }) : () -> i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %r = "demo.region"() ({
    %y = arith.addi %b, %a : i8
    "demo.yield"(%y) : (i8) -> ()
  }) : () -> i8
  return %r : i8
}

// -----

// The op around a region may mask its undefined behavior.
// expect: unsupported
func.func @before(%a: i8, %b: i8) -> i8 {
  %r = "demo.region"() ({
    %z = arith.constant 0 : i8
    %q = arith.divui %a, %z : i8
    "demo.yield"(%a) : (i8) -> ()
  }) : () -> i8
  return %r : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %r = "demo.region"() ({
    "demo.yield"(%b) : (i8) -> ()
  }) : () -> i8
  return %r : i8
}

// -----

// The bounds of a load hold behind it.
// expect: proved
func.func @before(%m: memref<4xi8>, %i: index) -> (i8, index) {
  %v = "memref.load"(%m, %i) : (memref<4xi8>, index) -> i8
  %k = arith.constant 4 : index
  %j = arith.remui %i, %k : index
  return %v, %j : i8, index
}
func.func @after(%m: memref<4xi8>, %i: index) -> (i8, index) {
  %v = "memref.load"(%m, %i) : (memref<4xi8>, index) -> i8
  return %v, %i : i8, index
}

// -----

// A counterexample keeps to them.
// expect: refuted value
func.func @before(%m: memref<4xi8>, %i: index) -> (i8, index) {
  %v = "memref.load"(%m, %i) : (memref<4xi8>, index) -> i8
  %k = arith.constant 3 : index
  %j = arith.remui %i, %k : index
  return %v, %j : i8, index
}
func.func @after(%m: memref<4xi8>, %i: index) -> (i8, index) {
  %v = "memref.load"(%m, %i) : (memref<4xi8>, index) -> i8
  return %v, %i : i8, index
}

// -----

// Bounds that are not modelled may rule it out.
// expect: unsupported
func.func @before(%m: memref<4xi8>, %i: index) -> index {
  %v = "vector.load"(%m, %i) : (memref<4xi8>, index) -> vector<4xi8>
  return %i : index
}
func.func @after(%m: memref<4xi8>, %i: index) -> index {
  %v = "vector.load"(%m, %i) : (memref<4xi8>, index) -> vector<4xi8>
  %r = arith.constant 0 : index
  return %r : index
}

// -----

// A counterexample reaches no trap.
// expect: unknown
func.func @before(%c: i1) -> i1 {
  scf.if %c {
    "llvm.intr.trap"() : () -> ()
  }
  return %c : i1
}
func.func @after(%c: i1) -> i1 {
  scf.if %c {
    "llvm.intr.trap"() : () -> ()
  }
  %r = arith.constant false
  return %r : i1
}
