// The arm that is not chosen may be poison.
// expect: refuted value
func.func @before(%c: i1, %x: i1) -> i1 {
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}
func.func @after(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// An argument marked noundef is not.
// expect: proved
func.func @before(%c: i1, %x: i1 {llvm.noundef}) -> i1 {
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}
func.func @after(%c: i1, %x: i1 {llvm.noundef}) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// The other direction removes poison.
// expect: proved
func.func @before(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}
func.func @after(%c: i1, %x: i1) -> i1 {
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}

// -----

// An element of a tensor may be poison.
// expect: refuted value
func.func @before(%c: tensor<4xi1>, %x: tensor<4xi1>) -> tensor<4xi1> {
  %f = arith.constant dense<false> : tensor<4xi1>
  %r = arith.select %c, %x, %f : tensor<4xi1>, tensor<4xi1>
  return %r : tensor<4xi1>
}
func.func @after(%c: tensor<4xi1>, %x: tensor<4xi1>) -> tensor<4xi1> {
  %r = arith.andi %c, %x : tensor<4xi1>
  return %r : tensor<4xi1>
}

// -----

// A constant may not become a difference of an argument.
// expect: refuted value
func.func @before(%x: i32) -> i32 {
  %r = arith.constant 0 : i32
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  %r = arith.subi %x, %x : i32
  return %r : i32
}

// -----

// A branch on poison is undefined, and a select is not.
// expect: refuted undefined
func.func @before(%c: i1, %x: i8, %y: i8) -> i8 {
  %r = arith.select %c, %x, %y : i8
  return %r : i8
}
func.func @after(%c: i1, %x: i8, %y: i8) -> i8 {
  %r = scf.if %c -> i8 {
    scf.yield %x : i8
  } else {
    scf.yield %y : i8
  }
  return %r : i8
}

// -----

// The inner condition may be poison where the outer one is false.
// expect: refuted undefined
func.func @before(%c: i1, %d: i1) {
  scf.if %c {
    scf.if %d {
      "demo.print"() : () -> ()
    }
  }
  return
}
func.func @after(%c: i1, %d: i1) {
  %both = arith.andi %c, %d : i1
  scf.if %both {
    "demo.print"() : () -> ()
  }
  return
}

// -----

// A range that wraps around bounds the argument.
// expect: proved
func.func @before(%x: i8 {llvm.range = #llvm.constant_range<i8, 250, 10>}) -> i1 {
  %k = arith.constant 10 : i8
  %r = arith.cmpi slt, %x, %k : i8
  return %r : i1
}
func.func @after(%x: i8 {llvm.range = #llvm.constant_range<i8, 250, 10>}) -> i1 {
  %r = arith.constant true
  return %r : i1
}

// -----

// It allows its last value.
// expect: refuted value
func.func @before(%x: i8 {llvm.range = #llvm.constant_range<i8, 250, 10>}) -> i1 {
  %k = arith.constant 9 : i8
  %r = arith.cmpi slt, %x, %k : i8
  return %r : i1
}
func.func @after(%x: i8 {llvm.range = #llvm.constant_range<i8, 250, 10>}) -> i1 {
  %r = arith.constant true
  return %r : i1
}

// -----

// An attribute without semantics may rule out the counterexample.
// expect: unsupported
func.func @before(%x: i8 {demo.divisibility = 16 : i32}) -> i8 {
  %k = arith.constant 16 : i8
  %r = arith.remui %x, %k : i8
  return %r : i8
}
func.func @after(%x: i8 {demo.divisibility = 16 : i32}) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}

// -----

// A label does not.
// expect: refuted value
func.func @before(%x: i8 {demo.name = "x"}) -> i8 {
  return %x : i8
}
func.func @after(%x: i8 {demo.name = "x"}) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}

// -----

// A callee that takes a noundef argument may not be given poison.
// expect: refuted undefined
func.func private @g(%x: i8 {llvm.noundef}) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}
func.func @before(%x: i8) -> i8 {
  %c = arith.constant 1 : i8
  %r = call @g(%c) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %r = call @g(%x) : (i8) -> i8
  return %r : i8
}

// -----

// Nor may a call that says so.
// expect: refuted undefined
func.func private @g(%x: i8) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}
func.func @before(%x: i8) -> i8 {
  %r = call @g(%x) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  %r = "func.call"(%x) <{callee = @g, arg_attrs = [{llvm.noundef}]}> : (i8) -> i8
  return %r : i8
}
