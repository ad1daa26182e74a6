// A round trip through index keeps the bits.
// expect: proved
func.func @before(%x: i8) -> i8 {
  %i = arith.index_cast %x : i8 to index
  %r = arith.index_castui %i : index to i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  return %x : i8
}

// -----

// Widening depends on signedness.
// expect: refuted value
func.func @before(%x: i8) -> index {
  %r = arith.index_cast %x : i8 to index
  return %r : index
}
func.func @after(%x: i8) -> index {
  %r = arith.index_castui %x : i8 to index
  return %r : index
}

// -----

// A round trip through index keeps the bits.
// expect: proved
func.func @before(%x: i8) -> i8 {
  %i = index.casts %x : i8 to index
  %r = index.castu %i : index to i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  return %x : i8
}

// -----

// Widening depends on signedness.
// expect: refuted value
func.func @before(%x: i8) -> index {
  %r = index.casts %x : i8 to index
  return %r : index
}
func.func @after(%x: i8) -> index {
  %r = index.castu %x : i8 to index
  return %r : index
}

// -----

// A zero-extended number has no sign.
// expect: proved
func.func @before(%x: i8) -> i32 {
  %w = arith.extui %x : i8 to i16
  %r = arith.extsi %w : i16 to i32
  return %r : i32
}
func.func @after(%x: i8) -> i32 {
  %r = arith.extui %x : i8 to i32
  return %r : i32
}

// -----

// The first extension decides.
// expect: refuted value
func.func @before(%x: i8) -> i32 {
  %w = arith.extui %x : i8 to i16
  %r = arith.extsi %w : i16 to i32
  return %r : i32
}
func.func @after(%x: i8) -> i32 {
  %r = arith.extsi %x : i8 to i32
  return %r : i32
}

// -----

// Under nsw nothing is cut off.
// expect: proved
func.func @before(%x: i16) -> i16 {
  %n = arith.trunci %x overflow<nsw> : i16 to i8
  %r = arith.extsi %n : i8 to i16
  return %r : i16
}
func.func @after(%x: i16) -> i16 {
  return %x : i16
}

// -----

// The high bits are lost.
// expect: refuted value
func.func @before(%x: i16) -> i16 {
  %n = arith.trunci %x : i16 to i8
  %r = arith.extsi %n : i8 to i16
  return %r : i16
}
func.func @after(%x: i16) -> i16 {
  return %x : i16
}

// -----

// f16 holds every i8.
// expect: proved
func.func @before(%x: i8) -> i8 {
  %f = arith.sitofp %x : i8 to f16
  %r = arith.fptosi %f : f16 to i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  return %x : i8
}

// -----

// f16 does not hold every i16.
// expect: refuted value
func.func @before(%x: i16) -> i16 {
  %f = arith.sitofp %x : i16 to f16
  %r = arith.fptosi %f : f16 to i16
  return %r : i16
}
func.func @after(%x: i16) -> i16 {
  return %x : i16
}

// -----

// f16 holds every i8.
// expect: proved
func.func @before(%x: i8) -> i8 {
  %f = arith.uitofp %x : i8 to f16
  %r = arith.fptoui %f : f16 to i8
  return %r : i8
}
func.func @after(%x: i8) -> i8 {
  return %x : i8
}

// -----

// f16 does not hold every i16.
// expect: refuted value
func.func @before(%x: i16) -> i16 {
  %f = arith.uitofp %x : i16 to f16
  %r = arith.fptoui %f : f16 to i16
  return %r : i16
}
func.func @after(%x: i16) -> i16 {
  return %x : i16
}

// -----

// Widening is exact.
// expect: proved
func.func @before(%x: f16) -> f16 {
  %w = arith.extf %x : f16 to f32
  %r = arith.truncf %w : f32 to f16
  return %r : f16
}
func.func @after(%x: f16) -> f16 {
  return %x : f16
}

// -----

// Narrowing rounds.
// expect: refuted value
func.func @before(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %r = arith.extf %n : f16 to f32
  return %r : f32
}
func.func @after(%x: f32) -> f32 {
  return %x : f32
}

// -----

// The default rounding is to nearest even.
// expect: proved
func.func @before(%x: f32) -> f16 {
  %r = arith.truncf %x : f32 to f16
  return %r : f16
}
func.func @after(%x: f32) -> f16 {
  %r = arith.truncf %x to_nearest_even : f32 to f16
  return %r : f16
}

// -----

// The rounding mode matters.
// expect: refuted value
func.func @before(%x: f32) -> f16 {
  %r = arith.truncf %x : f32 to f16
  return %r : f16
}
func.func @after(%x: f32) -> f16 {
  %r = arith.truncf %x toward_zero : f32 to f16
  return %r : f16
}

// -----

// Bitcasts keep the bits, even of a NaN.
// expect: proved
func.func @before(%x: i32) -> i32 {
  %f = arith.bitcast %x : i32 to f32
  %r = arith.bitcast %f : f32 to i32
  return %r : i32
}
func.func @after(%x: i32) -> i32 {
  return %x : i32
}

// -----

// A bitcast is no conversion.
// expect: refuted value
func.func @before(%x: i32) -> f32 {
  %r = arith.bitcast %x : i32 to f32
  return %r : f32
}
func.func @after(%x: i32) -> f32 {
  %r = arith.sitofp %x : i32 to f32
  return %r : f32
}

// -----

// Bitcasts of tensors compose.
// expect: proved
func.func @before(%x: tensor<?xi32>) -> tensor<?xf32> {
  %u = tensor.bitcast %x : tensor<?xi32> to tensor<?xui32>
  %r = tensor.bitcast %u : tensor<?xui32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: tensor<?xi32>) -> tensor<?xf32> {
  %r = tensor.bitcast %x : tensor<?xi32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A bitcast of a tensor is no conversion.
// expect: refuted value
func.func @before(%x: tensor<?xi32>) -> tensor<?xf32> {
  %u = tensor.bitcast %x : tensor<?xi32> to tensor<?xui32>
  %r = tensor.bitcast %u : tensor<?xui32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%x: tensor<?xi32>) -> tensor<?xf32> {
  %r = arith.uitofp %x : tensor<?xi32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
