// Offsets scale by the outer stride.
// expect: proved
func.func @before(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %s = tensor.extract_slice %t[1] [%o] [2] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.extract_slice %s[1] [%n] [3] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %r = tensor.extract_slice %t[3] [%n] [6] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// Offsets do not just add.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %s = tensor.extract_slice %t[1] [%o] [2] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.extract_slice %s[1] [%n] [3] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %r = tensor.extract_slice %t[2] [%n] [6] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// Reversing twice changes nothing.
// expect: proved
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %last = arith.subi %n, %c1 : index
  %s = tensor.extract_slice %t[%last] [%n] [-1] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.extract_slice %s[%last] [%n] [-1] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// A negative stride reverses.
// expect: refuted value
func.func @before(%t: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %last = arith.subi %n, %c1 : index
  %r = tensor.extract_slice %t[%last] [%n] [-1] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// Stride zero repeats one element.
// expect: proved
func.func @before(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<3xf32> {
  %r = tensor.extract_slice %t[%o] [3] [0] : tensor<?xf32> to tensor<3xf32>
  return %r : tensor<3xf32>
}
func.func @after(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<3xf32> {
  %e = tensor.extract %t[%o] : tensor<?xf32>
  %r = tensor.splat %e : tensor<3xf32>
  return %r : tensor<3xf32>
}

// -----

// At size zero that element need not exist.
// expect: refuted undefined
func.func @before(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %r = tensor.extract_slice %t[%o] [%n] [0] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %o: index, %n: index) -> tensor<?xf32> {
  %e = tensor.extract %t[%o] : tensor<?xf32>
  %r = tensor.splat %e[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// An empty slice may have any offset.
// expect: proved
func.func @before(%t: tensor<?xf32>, %o: index {llvm.noundef}, %n: index) -> tensor<0xf32> {
  %r = tensor.empty() : tensor<0xf32>
  return %r : tensor<0xf32>
}
func.func @after(%t: tensor<?xf32>, %o: index {llvm.noundef}, %n: index) -> tensor<0xf32> {
  %r = tensor.extract_slice %t[%o] [0] [1] : tensor<?xf32> to tensor<0xf32>
  return %r : tensor<0xf32>
}

// -----

// A slice can drop a unit dim.
// expect: proved
func.func @before(%t: tensor<?x?xf32>) -> tensor<3xf32> {
  %s = tensor.extract_slice %t[2, 0] [1, 3] [1, 1] : tensor<?x?xf32> to tensor<1x3xf32>
  %r = tensor.collapse_shape %s [[0, 1]] : tensor<1x3xf32> into tensor<3xf32>
  return %r : tensor<3xf32>
}
func.func @after(%t: tensor<?x?xf32>) -> tensor<3xf32> {
  %r = tensor.extract_slice %t[2, 0] [1, 3] [1, 1] : tensor<?x?xf32> to tensor<3xf32>
  return %r : tensor<3xf32>
}

// -----

// Putting a slice back changes nothing.
// expect: proved
func.func @before(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  %s = tensor.extract_slice %t[%o] [%n] [2] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.insert_slice %s into %t[%o] [%n] [2] : tensor<?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// A slice reads back what was inserted, at any stride.
// expect: proved
func.func @before(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  %s = tensor.insert_slice %u into %t[%o] [%n] [%k] : tensor<?xf32> into tensor<?xf32>
  %r = tensor.extract_slice %s[%o] [%n] [%k] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  return %u : tensor<?xf32>
}

// -----

// The source need not fill the destination.
// expect: refuted shape
func.func @before(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  %r = tensor.insert_slice %u into %t[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  return %u : tensor<?xf32>
}

// -----

// The source overwrites.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  %r = tensor.insert_slice %u into %t[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %u: tensor<?xf32>, %o: index, %n: index, %k: index) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// Stride zero would write one element twice.
// expect: refuted undefined
func.func @before(%t: tensor<4xf32>, %u: tensor<2xf32>) -> tensor<4xf32> {
  return %t : tensor<4xf32>
}
func.func @after(%t: tensor<4xf32>, %u: tensor<2xf32>) -> tensor<4xf32> {
  %s = tensor.insert_slice %u into %t[0] [2] [0] : tensor<2xf32> into tensor<4xf32>
  return %t : tensor<4xf32>
}

// -----

// One element may have stride zero.
// expect: proved
func.func @before(%t: tensor<4xf32>, %u: tensor<1xf32>) -> tensor<4xf32> {
  %r = tensor.insert_slice %u into %t[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func @after(%t: tensor<4xf32>, %u: tensor<1xf32>) -> tensor<4xf32> {
  %r = tensor.insert_slice %u into %t[2] [1] [0] : tensor<1xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

// Pads with one value merge.
// expect: proved
func.func @before(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %p = tensor.pad %t low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %r = tensor.pad %p low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.pad %t low[3] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// Pads with two values do not.
// expect: refuted value
func.func @before(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %p = tensor.pad %t low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %r = tensor.pad %p low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %y : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.pad %t low[3] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// Negative padding is undefined.
// expect: refuted undefined
func.func @before(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %p = tensor.pad %t low[%n] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %t : tensor<?xf32>
}

// -----

// Padding by nothing changes nothing.
// expect: proved
func.func @before(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  %r = tensor.pad %t low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%t: tensor<?xf32>, %x: f32, %y: f32, %n: index) -> tensor<?xf32> {
  return %t : tensor<?xf32>
}

// -----

// The body gets positions in the result.
// expect: proved
func.func @before(%t: tensor<2xindex>) -> index {
  %c3 = arith.constant 3 : index
  %p = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex> to tensor<4xindex>
  %r = tensor.extract %p[%c3] : tensor<4xindex>
  return %r : index
}
func.func @after(%t: tensor<2xindex>) -> index {
  %c3 = arith.constant 3 : index
  return %c3 : index
}

// -----

// The body does not get positions in the source.
// expect: refuted value
func.func @before(%t: tensor<2xindex>) -> index {
  %c3 = arith.constant 3 : index
  %p = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex> to tensor<4xindex>
  %r = tensor.extract %p[%c3] : tensor<4xindex>
  return %r : index
}
func.func @after(%t: tensor<2xindex>) -> index {
  %c2 = arith.constant 2 : index
  return %c2 : index
}

// -----

// Concats flatten.
// expect: proved
func.func @before(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %s = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %r = tensor.concat dim(0) %s, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %r = tensor.concat dim(0) %a, %b, %a : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// The order matters.
// expect: refuted value
func.func @before(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %s = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %r = tensor.concat dim(0) %s, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @after(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %r = tensor.concat dim(0) %a, %a, %b : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// An empty input adds nothing.
// expect: proved
func.func @before(%a: tensor<?x?xf32>, %b: tensor<0x?xf32>) -> tensor<?x?xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<0x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<0x?xf32>) -> tensor<?x?xf32> {
  return %a : tensor<?x?xf32>
}

// -----

// An empty input must still agree in the other dims.
// expect: refuted undefined
func.func @before(%a: tensor<?x?xf32>, %b: tensor<0x?xf32>) -> tensor<?x?xf32> {
  return %a : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<0x?xf32>) -> tensor<?x?xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<0x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
