// A broadcast and a transpose fuse into indexing maps.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %w = linalg.broadcast ins(%b : tensor<?xi32>) outs(%o : tensor<?x?xi32>) dimensions = [0]
  %t = linalg.transpose ins(%a : tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) permutation = [1, 0]
  %y = linalg.map { arith.subi } ins(%t, %w : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>)
  return %y : tensor<?x?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x?xi32>, tensor<?xi32>) outs(%o : tensor<?x?xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = arith.subi %p, %q : i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// The operands of a subtraction keep their order.
// expect: refuted value
func.func @before(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %w = linalg.broadcast ins(%b : tensor<?xi32>) outs(%o : tensor<?x?xi32>) dimensions = [0]
  %t = linalg.transpose ins(%a : tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) permutation = [1, 0]
  %y = linalg.map { arith.subi } ins(%t, %w : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>)
  return %y : tensor<?x?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x?xi32>, tensor<?xi32>) outs(%o : tensor<?x?xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = arith.subi %q, %p : i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// Sizes that share a loop must agree.
// expect: refuted undefined
func.func @before(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %w = linalg.broadcast ins(%b : tensor<?xi32>) outs(%o : tensor<?x?xi32>) dimensions = [0]
  %t = linalg.transpose ins(%a : tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) permutation = [1, 0]
  %y = linalg.map { arith.subi } ins(%t, %w : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>)
  return %y : tensor<?x?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x?xi32>, tensor<?xi32>) outs(%o : tensor<?x?xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = arith.subi %p, %q : i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// linalg.index counts loops, not dims of the output.
// expect: proved
func.func @before(%o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %o, %c0 : tensor<?x?xi32>
  %n = tensor.dim %o, %c1 : tensor<?x?xi32>
  %y = tensor.generate %m, %n {
  ^bb0(%i: index, %j: index):
    %s = arith.index_cast %j : index to i32
    tensor.yield %s : i32
  } : tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}
func.func @after(%o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%o : tensor<?x?xi32>) {
  ^bb0(%r: i32):
    %i = linalg.index 0 : index
    %s = arith.index_cast %i : index to i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// The other loop gives other numbers.
// expect: refuted value
func.func @before(%o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %o, %c0 : tensor<?x?xi32>
  %n = tensor.dim %o, %c1 : tensor<?x?xi32>
  %y = tensor.generate %m, %n {
  ^bb0(%i: index, %j: index):
    %s = arith.index_cast %j : index to i32
    tensor.yield %s : i32
  } : tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}
func.func @after(%o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%o : tensor<?x?xi32>) {
  ^bb0(%r: i32):
    %i = linalg.index 1 : index
    %s = arith.index_cast %i : index to i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// Elements that are never written keep the init.
// expect: proved
func.func @before(%x: tensor<3xi32>, %o: tensor<6xi32>) -> tensor<6xi32> {
  %y = tensor.insert_slice %x into %o[1] [3] [2] : tensor<3xi32> into tensor<6xi32>
  return %y : tensor<6xi32>
}
func.func @after(%x: tensor<3xi32>, %o: tensor<6xi32>) -> tensor<6xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i + 1)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3xi32>) outs(%o : tensor<6xi32>) {
  ^bb0(%p: i32, %r: i32):
    linalg.yield %p : i32
  } -> tensor<6xi32>
  return %y : tensor<6xi32>
}

// -----

// The odd places are the written ones.
// expect: refuted value
func.func @before(%x: tensor<3xi32>, %o: tensor<6xi32>) -> tensor<6xi32> {
  %y = tensor.insert_slice %x into %o[1] [3] [2] : tensor<3xi32> into tensor<6xi32>
  return %y : tensor<6xi32>
}
func.func @after(%x: tensor<3xi32>, %o: tensor<6xi32>) -> tensor<6xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3xi32>) outs(%o : tensor<6xi32>) {
  ^bb0(%p: i32, %r: i32):
    linalg.yield %p : i32
  } -> tensor<6xi32>
  return %y : tensor<6xi32>
}

// -----

// An input may be read at an offset.
// expect: proved
func.func @before(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %o, %c0 : tensor<?xi32>
  %y = tensor.extract_slice %x[1] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<?xi32>) {
  ^bb0(%p: i32, %r: i32):
    linalg.yield %p : i32
  } -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// Each access must be in bounds.
// expect: refuted undefined
func.func @before(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %o, %c0 : tensor<?xi32>
  %y = tensor.extract_slice %x[1] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<?xi32>) {
  ^bb0(%p: i32, %r: i32):
    linalg.yield %p : i32
  } -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// A body that can be undefined stays defined when the loops are swapped.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.div_unsigned ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = arith.divui %p, %q : i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// The divisor is the other operand.
// expect: refuted value
func.func @before(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.div_unsigned ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %o: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%o : tensor<?x?xi32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = arith.divui %q, %p : i32
    linalg.yield %s : i32
  } -> tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// -----

// The inner op is read at the outer one's position.
// expect: proved
func.func @before(%a: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) {
  ^bb0(%p: i32, %o: i32):
    %t = linalg.map ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) (%q: i32, %u: i32) {
      %d = arith.subi %q, %p : i32
      linalg.yield %d : i32
    }
    %i = linalg.index 0 : index
    %e = tensor.extract %t[%i] : tensor<?xi32>
    linalg.yield %e : i32
  } -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%a: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.subi %a, %a : tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

// The inner op is read at another position than the outer one's.
// expect: refuted value
func.func @before(%a: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) {
  ^bb0(%p: i32, %o: i32):
    %t = linalg.map ins(%a : tensor<?xi32>) outs(%a : tensor<?xi32>) (%q: i32, %u: i32) {
      %d = arith.subi %q, %p : i32
      linalg.yield %d : i32
    }
    %i = arith.constant 0 : index
    %e = tensor.extract %t[%i] : tensor<?xi32>
    linalg.yield %e : i32
  } -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%a: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.subi %a, %a : tensor<?xi32>
  return %y : tensor<?xi32>
}
