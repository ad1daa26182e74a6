// Wrapping cancels out.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %s = index.add %x, %y
  %r = index.sub %s, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %x : index
}

// -----

// The wrong operand is left.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %s = index.add %x, %y
  %r = index.sub %s, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %y : index
}

// -----

// A product by a power of two is a shift.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.mul %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.shl %x, %c2
  return %r : index
}

// -----

// The shift is by the exponent.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.mul %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.shl %x, %c4
  return %r : index
}

// -----

// An unsigned quotient is a logical shift.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.divu %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.shru %x, %c2
  return %r : index
}

// -----

// An arithmetic shift copies the top bit.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.divu %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.shrs %x, %c2
  return %r : index
}

// -----

// An arithmetic shift rounds down.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.floordivs %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.shrs %x, %c2
  return %r : index
}

// -----

// A logical shift loses the sign.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.floordivs %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.shru %x, %c2
  return %r : index
}

// -----

// Signed division rounds toward zero.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.floordivs %x, %c4
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c4 = arith.constant 4 : index
  %r = index.divs %x, %c4
  return %r : index
}

// -----

// An unsigned remainder is a mask.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c8 = arith.constant 8 : index
  %r = index.remu %x, %c8
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c7 = arith.constant 7 : index
  %r = index.and %x, %c7
  return %r : index
}

// -----

// A signed remainder may be negative.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c8 = arith.constant 8 : index
  %r = index.remu %x, %c8
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c8 = arith.constant 8 : index
  %r = index.rems %x, %c8
  return %r : index
}

// -----

// The remainder is what the quotient leaves.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %r = index.rems %x, %c3
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c3 = arith.constant 3 : index
  %q = index.divs %x, %c3
  %m = index.mul %q, %c3
  %r = index.sub %x, %m
  return %r : index
}

// -----

// The two halves add up to the whole.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.ceildivs %x, %c2
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %h = index.floordivs %x, %c2
  %r = index.sub %x, %h
  return %r : index
}

// -----

// Adding before dividing overflows.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.ceildivs %x, %c2
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %s = index.add %x, %c1
  %r = index.floordivs %s, %c2
  return %r : index
}

// -----

// The unsigned halves add up to the whole.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.ceildivu %x, %c2
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %h = index.divu %x, %c2
  %r = index.sub %x, %h
  return %r : index
}

// -----

// Adding before dividing wraps.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c2 = arith.constant 2 : index
  %r = index.ceildivu %x, %c2
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %s = index.add %x, %c1
  %r = index.divu %s, %c2
  return %r : index
}

// -----

// The bits that differ are those in just one operand.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %r = index.xor %x, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %o = index.or %x, %y
  %a = index.and %x, %y
  %r = index.xor %o, %a
  return %r : index
}

// -----

// Shared bits cancel.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %r = index.xor %x, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = index.or %x, %y
  return %r : index
}

// -----

// All ones is the identity of and.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c-1 = arith.constant -1 : index
  %r = index.and %x, %c-1
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c-1 = arith.constant -1 : index
  return %c-1 : index
}

// -----

// The maximum absorbs the minimum.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %m = index.mins %x, %y
  %r = index.maxs %m, %x
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %x : index
}

// -----

// The minimum absorbs the maximum.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %m = index.maxu %x, %y
  %r = index.minu %m, %x
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %x : index
}

// -----

// Signedness matters to a maximum.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %r = index.maxs %x, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = index.maxu %x, %y
  return %r : index
}

// -----

// Signedness matters to a minimum.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %r = index.mins %x, %y
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %r = index.minu %x, %y
  return %r : index
}

// -----

// Division by zero is undefined, so it need not be kept.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %r = index.divu %x, %x
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c1 = arith.constant 1 : index
  return %c1 : index
}

// -----

// An unused division may still divide by zero.
// expect: refuted undefined
func.func @before(%x: index, %y: index) -> index {
  %c1 = arith.constant 1 : index
  return %c1 : index
}
func.func @after(%x: index, %y: index) -> index {
  %c1 = arith.constant 1 : index
  %q = index.divu %x, %y
  return %c1 : index
}

// -----

// Dividing the least number by -1 overflows.
// expect: refuted undefined
func.func @before(%x: index, %y: index) -> index {
  %c0 = arith.constant 0 : index
  %r = index.sub %c0, %x
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  %c-1 = arith.constant -1 : index
  %r = index.divs %x, %c-1
  return %r : index
}

// -----

// No input makes this defined.
// expect: vacuous
func.func @before(%x: index, %y: index) -> index {
  %c0 = arith.constant 0 : index
  %r = index.divs %x, %c0
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %x : index
}

// -----

// A shift by the width is poison.
// expect: proved
func.func @before(%x: index, %y: index) -> index {
  %c64 = arith.constant 64 : index
  %r = index.shl %x, %c64
  return %r : index
}
func.func @after(%x: index, %y: index) -> index {
  return %y : index
}

// -----

// A shift by the width is not zero.
// expect: refuted value
func.func @before(%x: index, %y: index) -> index {
  %c0 = arith.constant 0 : index
  return %c0 : index
}
func.func @after(%x: index, %y: index) -> index {
  %c64 = arith.constant 64 : index
  %r = index.shru %x, %c64
  return %r : index
}

// -----

// Swapped operands take the mirrored predicate.
// expect: proved
func.func @before(%x: index, %y: index) -> i1 {
  %r = index.cmp ule(%x, %y)
  return %r : i1
}
func.func @after(%x: index, %y: index) -> i1 {
  %r = index.cmp uge(%y, %x)
  return %r : i1
}

// -----

// Signedness matters to a comparison.
// expect: refuted value
func.func @before(%x: index, %y: index) -> i1 {
  %r = index.cmp ule(%x, %y)
  return %r : i1
}
func.func @after(%x: index, %y: index) -> i1 {
  %r = index.cmp sle(%x, %y)
  return %r : i1
}

// -----

// An index wraps at 64 bits.
// expect: refuted value
func.func @before(%x: index, %y: index) -> i1 {
  %c1 = arith.constant 1 : index
  %s = index.add %x, %c1
  %r = index.cmp sgt(%s, %x)
  return %r : i1
}
func.func @after(%x: index, %y: index) -> i1 {
  %r = index.bool.constant true
  return %r : i1
}

// -----

// Nothing is below unsigned zero.
// expect: proved
func.func @before(%x: index, %y: index) -> i1 {
  %c0 = arith.constant 0 : index
  %r = index.cmp ult(%x, %c0)
  return %r : i1
}
func.func @after(%x: index, %y: index) -> i1 {
  %r = index.bool.constant false
  return %r : i1
}

// -----

// An index has 64 bits.
// expect: proved
func.func @before() -> index {
  %r = index.sizeof
  return %r : index
}
func.func @after() -> index {
  %r = index.constant 64
  return %r : index
}

// -----

// An index does not have 32 bits.
// expect: refuted value
func.func @before() -> index {
  %r = index.sizeof
  return %r : index
}
func.func @after() -> index {
  %r = index.constant 32
  return %r : index
}
