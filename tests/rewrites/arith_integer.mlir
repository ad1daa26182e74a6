// Wrapping cancels out.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %s = arith.addi %x, %y : i8
  %r = arith.subi %s, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %x : i8
}

// -----

// The wrong operand is left.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %s = arith.addi %x, %y : i8
  %r = arith.subi %s, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %y : i8
}

// -----

// A product by a power of two is a shift.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.muli %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shli %x, %c2_i8 : i8
  return %r : i8
}

// -----

// The shift is by the exponent.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.muli %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.shli %x, %c4_i8 : i8
  return %r : i8
}

// -----

// An unsigned quotient is a logical shift.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.divui %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shrui %x, %c2_i8 : i8
  return %r : i8
}

// -----

// An arithmetic shift copies the top bit.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.divui %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shrsi %x, %c2_i8 : i8
  return %r : i8
}

// -----

// An arithmetic shift rounds down.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.floordivsi %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shrsi %x, %c2_i8 : i8
  return %r : i8
}

// -----

// A logical shift loses the sign.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.floordivsi %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shrui %x, %c2_i8 : i8
  return %r : i8
}

// -----

// Signed division rounds toward zero.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.floordivsi %x, %c4_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.divsi %x, %c4_i8 : i8
  return %r : i8
}

// -----

// An unsigned remainder is a mask.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %r = arith.remui %x, %c8_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c7_i8 = arith.constant 7 : i8
  %r = arith.andi %x, %c7_i8 : i8
  return %r : i8
}

// -----

// A signed remainder may be negative.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %r = arith.remui %x, %c8_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %r = arith.remsi %x, %c8_i8 : i8
  return %r : i8
}

// -----

// The remainder is what the quotient leaves.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c3_i8 = arith.constant 3 : i8
  %r = arith.remsi %x, %c3_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c3_i8 = arith.constant 3 : i8
  %q = arith.divsi %x, %c3_i8 : i8
  %m = arith.muli %q, %c3_i8 : i8
  %r = arith.subi %x, %m : i8
  return %r : i8
}

// -----

// The two halves add up to the whole.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.ceildivsi %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %h = arith.floordivsi %x, %c2_i8 : i8
  %r = arith.subi %x, %h : i8
  return %r : i8
}

// -----

// Adding before dividing overflows.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.ceildivsi %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %c2_i8 = arith.constant 2 : i8
  %s = arith.addi %x, %c1_i8 : i8
  %r = arith.floordivsi %s, %c2_i8 : i8
  return %r : i8
}

// -----

// The unsigned halves add up to the whole.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.ceildivui %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %h = arith.divui %x, %c2_i8 : i8
  %r = arith.subi %x, %h : i8
  return %r : i8
}

// -----

// Adding before dividing wraps.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.ceildivui %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %c2_i8 = arith.constant 2 : i8
  %s = arith.addi %x, %c1_i8 : i8
  %r = arith.divui %s, %c2_i8 : i8
  return %r : i8
}

// -----

// The bits that differ are those in just one operand.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.xori %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %o = arith.ori %x, %y : i8
  %a = arith.andi %x, %y : i8
  %r = arith.xori %o, %a : i8
  return %r : i8
}

// -----

// Shared bits cancel.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.xori %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.ori %x, %y : i8
  return %r : i8
}

// -----

// All ones is the identity of and.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c-1_i8 = arith.constant -1 : i8
  %r = arith.andi %x, %c-1_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c-1_i8 = arith.constant -1 : i8
  return %c-1_i8 : i8
}

// -----

// The maximum absorbs the minimum.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %m = arith.minsi %x, %y : i8
  %r = arith.maxsi %m, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %x : i8
}

// -----

// The minimum absorbs the maximum.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %m = arith.maxui %x, %y : i8
  %r = arith.minui %m, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %x : i8
}

// -----

// Signedness matters to a maximum.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.maxsi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.maxui %x, %y : i8
  return %r : i8
}

// -----

// Signedness matters to a minimum.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.minsi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.minui %x, %y : i8
  return %r : i8
}

// -----

// Division by zero is undefined, so it need not be kept.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.divui %x, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  return %c1_i8 : i8
}

// -----

// An unused division may still divide by zero.
// expect: refuted undefined
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  return %c1_i8 : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %q = arith.divui %x, %y : i8
  return %c1_i8 : i8
}

// -----

// Dividing the least number by -1 overflows.
// expect: refuted undefined
func.func @before(%x: i8, %y: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %r = arith.subi %c0_i8, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c-1_i8 = arith.constant -1 : i8
  %r = arith.divsi %x, %c-1_i8 : i8
  return %r : i8
}

// -----

// No input makes this defined.
// expect: vacuous
func.func @before(%x: i8, %y: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %r = arith.divsi %x, %c0_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %x : i8
}

// -----

// A shift by the width is poison.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %r = arith.shli %x, %c8_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  return %y : i8
}

// -----

// A shift by the width is not zero.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  return %c0_i8 : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %r = arith.shrui %x, %c8_i8 : i8
  return %r : i8
}

// -----

// addi cannot gain nsw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y overflow<nsw> : i8
  return %r : i8
}

// -----

// addi cannot gain nuw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y overflow<nuw> : i8
  return %r : i8
}

// -----

// subi cannot gain nsw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.subi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.subi %x, %y overflow<nsw> : i8
  return %r : i8
}

// -----

// subi cannot gain nuw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.subi %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.subi %x, %y overflow<nuw> : i8
  return %r : i8
}

// -----

// muli cannot gain nsw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.muli %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.muli %x, %y overflow<nsw> : i8
  return %r : i8
}

// -----

// muli cannot gain nuw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.muli %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.muli %x, %y overflow<nuw> : i8
  return %r : i8
}

// -----

// shli cannot gain nsw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.shli %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.shli %x, %y overflow<nsw> : i8
  return %r : i8
}

// -----

// shli cannot gain nuw.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.shli %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.shli %x, %y overflow<nuw> : i8
  return %r : i8
}

// -----

// A flag can be dropped.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y overflow<nsw, nuw> : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.addi %x, %y overflow<nuw> : i8
  return %r : i8
}

// -----

// Under nsw a successor is greater.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %s = arith.addi %x, %c1_i8 overflow<nsw> : i8
  %r = arith.maxsi %s, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %r = arith.addi %x, %c1_i8 : i8
  return %r : i8
}

// -----

// nuw says nothing of signed order.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %s = arith.addi %x, %c1_i8 overflow<nuw> : i8
  %r = arith.maxsi %s, %x : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %r = arith.addi %x, %c1_i8 : i8
  return %r : i8
}

// -----

// An exact quotient does not round.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %r = arith.divsi %x, %c4_i8 exact : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.shrsi %x, %c2_i8 exact : i8
  return %r : i8
}

// -----

// A shift cannot become exact.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %r = arith.shrui %x, %c1_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %r = arith.shrui %x, %c1_i8 exact : i8
  return %r : i8
}

// -----

// Swapped operands take the mirrored predicate.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i1 {
  %r = arith.cmpi slt, %x, %y : i8
  return %r : i1
}
func.func @after(%x: i8, %y: i8) -> i1 {
  %r = arith.cmpi sgt, %y, %x : i8
  return %r : i1
}

// -----

// Signedness matters to a comparison.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i1 {
  %r = arith.cmpi slt, %x, %y : i8
  return %r : i1
}
func.func @after(%x: i8, %y: i8) -> i1 {
  %r = arith.cmpi ult, %x, %y : i8
  return %r : i1
}

// -----

// A sum that carries is below its operand.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i1 {
  %s, %r = arith.addui_extended %x, %y : i8, i1
  return %r : i1
}
func.func @after(%x: i8, %y: i8) -> i1 {
  %s = arith.addi %x, %y : i8
  %r = arith.cmpi ult, %s, %x : i8
  return %r : i1
}

// -----

// Adding zero does not carry.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i1 {
  %s, %r = arith.addui_extended %x, %y : i8, i1
  return %r : i1
}
func.func @after(%x: i8, %y: i8) -> i1 {
  %s = arith.addi %x, %y : i8
  %r = arith.cmpi ule, %s, %x : i8
  return %r : i1
}

// -----

// The high half of a double comes from the top bit.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mulsi_extended %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c7_i8 = arith.constant 7 : i8
  %r = arith.shrsi %x, %c7_i8 : i8
  return %r : i8
}

// -----

// The high half depends on signedness.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mulsi_extended %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mului_extended %x, %c2_i8 : i8
  return %r : i8
}

// -----

// The high half of a double comes from the top bit.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mului_extended %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c7_i8 = arith.constant 7 : i8
  %r = arith.shrui %x, %c7_i8 : i8
  return %r : i8
}

// -----

// The high half depends on signedness.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mului_extended %x, %c2_i8 : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %low, %r = arith.mulsi_extended %x, %c2_i8 : i8
  return %r : i8
}

// -----

// This select is a minimum.
// expect: proved
func.func @before(%x: i8, %y: i8) -> i8 {
  %c = arith.cmpi slt, %x, %y : i8
  %r = arith.select %c, %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.minsi %x, %y : i8
  return %r : i8
}

// -----

// This select is no maximum.
// expect: refuted value
func.func @before(%x: i8, %y: i8) -> i8 {
  %c = arith.cmpi slt, %x, %y : i8
  %r = arith.select %c, %x, %y : i8
  return %r : i8
}
func.func @after(%x: i8, %y: i8) -> i8 {
  %r = arith.maxsi %x, %y : i8
  return %r : i8
}

// -----

// Tensors cancel element by element.
// expect: proved
func.func @before(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  %s = arith.addi %x, %y : tensor<?xi8>
  %r = arith.subi %s, %y : tensor<?xi8>
  return %r : tensor<?xi8>
}
func.func @after(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  return %x : tensor<?xi8>
}

// -----

// The operands may differ in size.
// expect: refuted undefined
func.func @before(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  return %x : tensor<?xi8>
}
func.func @after(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  %s = arith.addi %x, %y : tensor<?xi8>
  %r = arith.subi %s, %y : tensor<?xi8>
  return %r : tensor<?xi8>
}
