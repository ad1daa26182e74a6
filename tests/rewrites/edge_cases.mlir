// A rounding mode matters, and does so under fastmath too.
// expect: refuted value
func.func @before(%x: f32) -> f16 {
  %y = arith.truncf %x upward : f32 to f16
  return %y : f16
}
func.func @after(%x: f32) -> f16 {
  %y = arith.truncf %x downward : f32 to f16
  return %y : f16
}

// -----
// expect: unknown
func.func @before(%x: f32) -> f16 {
  %y = arith.truncf %x upward fastmath<afn> : f32 to f16
  return %y : f16
}
func.func @after(%x: f32) -> f16 {
  %y = arith.truncf %x downward fastmath<afn> : f32 to f16
  return %y : f16
}

// -----
// The bits of %x are few, and the constant must not be cut to as many.
// expect: refuted value
func.func @before(%x: i1) -> f8E4M3FN {
  %bits = arith.extui %x : i1 to i8
  %y = arith.bitcast %bits : i8 to f8E4M3FN
  %zero = arith.constant 0.0 : f8E4M3FN
  %s = arith.select %x, %zero, %y : f8E4M3FN
  return %s : f8E4M3FN
}
func.func @after(%x: i1) -> f8E4M3FN {
  %k = arith.constant 2.0 : f8E4M3FN
  return %k : f8E4M3FN
}

// -----
// `before` may merge its constants.
// expect: proved
func.func @before(%x: f32) -> f32 {
  %a = arith.constant 0.1 : f32
  %b = arith.constant 0.1 : f32
  %y = arith.addf %x, %a fastmath<reassoc> : f32
  %z = arith.addf %y, %b fastmath<reassoc> : f32
  return %z : f32
}
func.func @after(%x: f32) -> f32 {
  %c = arith.constant 0.2 : f32
  %z = arith.addf %x, %c fastmath<reassoc> : f32
  return %z : f32
}

// -----
// `after` need not: it may round at the large constant.
// expect: unknown
func.func @before(%x: f32) -> f32 {
  %c = arith.constant 0.0 : f32
  %z = arith.addf %x, %c fastmath<reassoc> : f32
  return %z : f32
}
func.func @after(%x: f32) -> f32 {
  %a = arith.constant 1.0e30 : f32
  %b = arith.constant -1.0e30 : f32
  %y = arith.addf %x, %a fastmath<reassoc> : f32
  %z = arith.addf %y, %b fastmath<reassoc> : f32
  return %z : f32
}

// -----
// An affine result of `after` wraps where arith takes it up.
// expect: refuted value
func.func @before(%x: index) -> index {
  return %x : index
}
func.func @after(%x: index) -> index {
  %two = arith.constant 2 : index
  %y = affine.apply affine_map<(d) -> (d * 2)>(%x)
  %z = arith.divsi %y, %two : index
  return %z : index
}

// -----
// A size must fit an index.
// expect: refuted undefined
func.func @before(%x: tensor<?xi8>) -> i1 {
  %true = arith.constant true
  return %true : i1
}
func.func @after(%x: tensor<?xi8>) -> i1 {
  %zero = arith.constant 0 : index
  %y = tensor.concat dim(0) %x, %x : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  %n = tensor.dim %y, %zero : tensor<?xi8>
  %c = arith.cmpi sge, %n, %zero : index
  return %c : i1
}

// -----
// An overflow in `before` makes only its own result poison.
// expect: refuted value
func.func @before(%x: index) -> (index, index) {
  %y = affine.apply affine_map<(d) -> (d * 2)>(%x)
  return %x, %y : index, index
}
func.func @after(%x: index) -> (index, index) {
  %two = arith.constant 2 : index
  %y = affine.apply affine_map<(d) -> (d * 2)>(%x)
  %z = arith.divsi %y, %two : index
  return %z, %y : index, index
}

// -----
// The two slices have one shape at position 1 only, which must not shift the body's later conditions.
// expect: refuted value
func.func @before(%x: tensor<4xi8>) -> tensor<3xi8> {
  %y = tensor.generate {
  ^bb0(%i: index):
    %first = tensor.extract_slice %x[0] [1] [1] : tensor<4xi8> to tensor<1xi8>
    %second = tensor.extract_slice %x[0] [%i] [1] : tensor<4xi8> to tensor<?xi8>
    %v = tensor.extract %x[%i] : tensor<4xi8>
    %q = arith.divui %v, %v : i8
    tensor.yield %v : i8
  } : tensor<3xi8>
  return %y : tensor<3xi8>
}
func.func @after(%x: tensor<4xi8>) -> tensor<3xi8> {
  %y = tensor.extract_slice %x[1] [3] [1] : tensor<4xi8> to tensor<3xi8>
  return %y : tensor<3xi8>
}

// -----
// The unknown op may well demand equal sizes.
// expect: unsupported
func.func @before(%x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  "demo.zip"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> ()
  %n = tensor.dim %x, %zero : tensor<?xf32>
  return %n : index
}
func.func @after(%x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  "demo.zip"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> ()
  %n = tensor.dim %y, %zero : tensor<?xf32>
  return %n : index
}

// -----
// An op that sees only one of them is no excuse.
// expect: refuted value
func.func @before(%x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  "demo.print"(%x) : (tensor<?xf32>) -> ()
  %n = tensor.dim %x, %zero : tensor<?xf32>
  return %n : index
}
func.func @after(%x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  "demo.print"(%x) : (tensor<?xf32>) -> ()
  %n = tensor.dim %y, %zero : tensor<?xf32>
  return %n : index
}

// -----
// expect: proved
func.func @before(%i: index, %j: index, %k: index, %m: index, %n: index) -> (index, index, index) {
  %offset = affine.linearize_index disjoint [%i, %j, %k] by (%m, %n) : index
  %d:3 = affine.delinearize_index %offset into (%m, %n) : index, index, index
  return %d#0, %d#1, %d#2 : index, index, index
}
func.func @after(%i: index, %j: index, %k: index, %m: index, %n: index) -> (index, index, index) {
  return %i, %j, %k : index, index, index
}

// -----
// Without `disjoint`, the digits may carry.
// expect: refuted value
func.func @before(%i: index, %j: index, %n: index) -> (index, index) {
  %offset = affine.linearize_index [%i, %j] by (%n) : index
  %d:2 = affine.delinearize_index %offset into (%n) : index, index
  return %d#0, %d#1 : index, index
}
func.func @after(%i: index, %j: index, %n: index) -> (index, index) {
  return %i, %j : index, index
}

// -----
// expect: proved
func.func @before(%x: tensor<?xf32>, %to: tensor<?xf32>, %at: tensor<?x1xindex>) -> tensor<?xf32> {
  %s = tensor.scatter %x into %to[%at] scatter_dims([0]) unique
    : (tensor<?xf32>, tensor<?xf32>, tensor<?x1xindex>) -> tensor<?xf32>
  %g = tensor.gather %s[%at] gather_dims([0]) : (tensor<?xf32>, tensor<?x1xindex>) -> tensor<?xf32>
  return %g : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>, %to: tensor<?xf32>, %at: tensor<?x1xindex>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----
// One choice for x * 1.0 is to keep the bits of a NaN.
// expect: proved
func.func @before(%x: f32) -> i32 {
  %one = arith.constant 1.0 : f32
  %y = arith.mulf %x, %one : f32
  %bits = arith.bitcast %y : f32 to i32
  return %bits : i32
}
func.func @after(%x: f32) -> i32 {
  %bits = arith.bitcast %x : f32 to i32
  return %bits : i32
}

// -----
// `after` need not make that choice.
// expect: unknown
func.func @before(%x: f32) -> i32 {
  %bits = arith.bitcast %x : f32 to i32
  return %bits : i32
}
func.func @after(%x: f32) -> i32 {
  %one = arith.constant 1.0 : f32
  %y = arith.mulf %x, %one : f32
  %bits = arith.bitcast %y : f32 to i32
  return %bits : i32
}

// -----
// An intermediate overflow in `before` supports neither a proof nor a counterexample.
// expect: unknown
func.func @before(%i: index, %j: index) -> (index, index) {
  %offset = affine.linearize_index [%i, %j] by (5) : index
  %mapped = affine.apply affine_map<(i, j) -> (i * 7 + j)>(%i, %j)
  return %offset, %mapped : index, index
}
func.func @after(%i: index, %j: index) -> (index, index) {
  %five = arith.constant 5 : index
  %seven = arith.constant 7 : index
  %p = arith.muli %i, %five overflow<nsw> : index
  %q = arith.muli %i, %seven overflow<nsw> : index
  %offset = arith.addi %p, %j overflow<nsw> : index
  %mapped = arith.addi %q, %j overflow<nsw> : index
  return %offset, %mapped : index, index
}
