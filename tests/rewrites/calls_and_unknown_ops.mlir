// A call can be inlined.
// expect: proved
func.func private @minus(%a: i8, %b: i8) -> i8 {
  %r = arith.subi %a, %b : i8
  return %r : i8
}
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = func.call @minus(%x, %y) : (i8, i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.subi %x, %y : i8
  return %r : i8
}

// -----

// The arguments are swapped.
// expect: refuted value
func.func private @minus(%a: i8, %b: i8) -> i8 {
  %r = arith.subi %a, %b : i8
  return %r : i8
}
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = func.call @minus(%x, %y) : (i8, i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = func.call @minus(%y, %x) : (i8, i8) -> i8
  return %r : i8
}

// -----

// A declared function gets an equal argument.
// expect: proved
func.func private @outside(i8) -> i8
func.func @before(%x: i8, %y: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %s = arith.addi %x, %c0_i8 : i8
  %r = func.call @outside(%s) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = func.call @outside(%x) : (i8) -> i8
  return %r : i8
}

// -----

// A declared function may do anything.
// expect: unsupported
func.func private @outside(i8) -> i8
func.func @before(%x: i8, %y: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %s = arith.addi %x, %c0_i8 : i8
  %r = func.call @outside(%s) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %x : i8
}

// -----

// Equal operands give equal results.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %s = arith.muli %x, %c1_i8 : i8
  %r = "my.op"(%s) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = "my.op"(%x) : (i8) -> i8
  return %r : i8
}

// -----

// Other operands may or may not matter.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %s = arith.muli %x, %c1_i8 : i8
  %r = "my.op"(%s) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = "my.op"(%y) : (i8) -> i8
  return %r : i8
}

// -----

// Another property makes another function.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = "my.op"(%x) <{mode = 1}> : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = "my.op"(%x) <{mode = 2}> : (i8) -> i8
  return %r : i8
}

// -----

// An op that may have effects cannot be merged.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %b = "my.op"(%x) : (i8) -> i8
  %r = arith.addi %a, %b : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %r = arith.addi %a, %a : i8
  return %r : i8
}

// -----

// Ops that may have effects keep their order.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %b = "my.other"(%y) : (i8) -> i8
  return %x : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %b = "my.other"(%y) : (i8) -> i8
  %a = "my.op"(%x) : (i8) -> i8
  return %x : i8
}

// -----

// Such an op cannot be dropped.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %b = "my.other"(%y) : (i8) -> i8
  return %x : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  return %x : i8
}

// -----

// This counterexample does not depend on the unknown ops.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %b = "my.other"(%y) : (i8) -> i8
  return %x : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %a = "my.op"(%x) : (i8) -> i8
  %b = "my.other"(%y) : (i8) -> i8
  return %y : i8
}

// -----

// A rewrite inside a region is checked.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %s = arith.addi %e, %y : i8
    %v = arith.addi %s, %e : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %s = arith.muli %e, %c2_i8 : i8
    %v = arith.addi %s, %y : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}

// -----

// The op may never run a region that was rewritten wrongly.
// expect: unsupported
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %s = arith.addi %e, %y : i8
    %v = arith.addi %s, %e : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %v = arith.addi %e, %y : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}

// -----

// A pure op can leave a region.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %k = arith.muli %y, %y : i8
    %v = arith.addi %e, %k : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %k = arith.muli %y, %y : i8
  %r = "my.loop"(%x) ({
  ^bb0(%e: i8):
    %v = arith.addi %e, %k : i8
    "my.yield"(%v) : (i8) -> ()
  }) : (i8) -> i8
  return %r : i8
}

// -----

// A violated llvm.range makes only the callee's argument poison.
// expect: refuted value
func.func private @g(%x: i32 {llvm.range = #llvm.constant_range<i32, 0, 10>}) -> i32 {
  return %x : i32
}
func.func @before(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %x : i32
}
func.func @after(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}

// -----

// That poison may be refined.
// expect: proved
func.func private @g(%x: i32 {llvm.range = #llvm.constant_range<i32, 0, 10>}) -> i32 {
  return %x : i32
}
func.func @before(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  return %x : i32
}

// -----

// With llvm.noundef, the violation is undefined behavior.
// expect: proved
func.func private @g(%x: i32 {llvm.range = #llvm.constant_range<i32, 0, 10>, llvm.noundef}) -> i32 {
  return %x : i32
}
func.func @before(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %x : i32
}
func.func @after(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}

// -----

// A violated llvm.nonnull makes the argument poison too.
// expect: unsupported
func.func private @g(%x: !llvm.ptr {llvm.nonnull}) -> !llvm.ptr {
  return %x : !llvm.ptr
}
func.func @before(%x: !llvm.ptr) -> !llvm.ptr {
  %r = func.call @g(%x) : (!llvm.ptr) -> !llvm.ptr
  return %x : !llvm.ptr
}
func.func @after(%x: !llvm.ptr) -> !llvm.ptr {
  %r = func.call @g(%x) : (!llvm.ptr) -> !llvm.ptr
  return %r : !llvm.ptr
}

// -----

// With llvm.noundef, a violated llvm.nonnull is undefined behavior.
// expect: proved
func.func private @g(%x: !llvm.ptr {llvm.nonnull, llvm.noundef}) -> !llvm.ptr {
  return %x : !llvm.ptr
}
func.func @before(%x: !llvm.ptr) -> !llvm.ptr {
  %r = func.call @g(%x) : (!llvm.ptr) -> !llvm.ptr
  return %x : !llvm.ptr
}
func.func @after(%x: !llvm.ptr) -> !llvm.ptr {
  %r = func.call @g(%x) : (!llvm.ptr) -> !llvm.ptr
  return %r : !llvm.ptr
}

// -----

// A call to a declaration requires llvm.noundef of its argument.
// expect: proved
func.func private @g(i1 {llvm.noundef})
func.func @before(%c: i1, %x: i1) -> i1 {
  func.call @g(%x) : (i1) -> ()
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}
func.func @after(%c: i1, %x: i1) -> i1 {
  func.call @g(%x) : (i1) -> ()
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// Without that attribute, the argument may be poison.
// expect: refuted value
func.func private @g(i1)
func.func @before(%c: i1, %x: i1) -> i1 {
  func.call @g(%x) : (i1) -> ()
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}
func.func @after(%c: i1, %x: i1) -> i1 {
  func.call @g(%x) : (i1) -> ()
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// A declaration may promise llvm.noundef of its result.
// expect: proved
func.func private @g() -> (i1 {llvm.noundef})
func.func @before(%c: i1) -> i1 {
  %x = func.call @g() : () -> i1
  %f = arith.constant false
  %r = arith.select %c, %x, %f : i1
  return %r : i1
}
func.func @after(%c: i1) -> i1 {
  %x = func.call @g() : () -> i1
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// The linker may replace a weak callee.
// expect: unsupported
func.func @g(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  return %x : i32
}
func.func @before(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  return %x : i32
}

// -----

// Each definition of a weak_odr callee is equivalent.
// expect: proved
func.func @g(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak_odr>} {
  return %x : i32
}
func.func @before(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  return %x : i32
}
