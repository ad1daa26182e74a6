// Collapsing two loops keeps the order of a float sum.
// expect: proved
func.func @before(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
func.func @after(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %e = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %y = linalg.reduce { arith.addf } ins(%e : tensor<?xf32>) outs(%o : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

// A product is not a sum.
// expect: refuted value
func.func @before(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
func.func @after(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %e = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %y = linalg.reduce { arith.mulf } ins(%e : tensor<?xf32>) outs(%o : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

// Swapping the loops of a float sum changes its rounding.
// expect: refuted value
func.func @before(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
func.func @after(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// Under reassoc, the loops of a float sum may be swapped.
// expect: proved
func.func @before(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p fastmath<reassoc> : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
func.func @after(%x: tensor<?x?xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p fastmath<reassoc> : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// The loops of an integer sum may be swapped.
// expect: proved
func.func @before(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// A step that is not commutative keeps its order.
// expect: refuted value
func.func @before(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.subi %p, %r : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.subi %p, %r : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// A sum that overflows is poison only under nsw, so the flag may go.
// expect: proved
func.func @before(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p overflow<nsw> : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// The flag may not be added.
// expect: refuted value
func.func @before(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?x?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p overflow<nsw> : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// A unit loop is dropped.
// expect: proved
func.func @before(%x: tensor<?x1x?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i)>], iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x : tensor<?x1x?xf32>) outs(%o : tensor<?xf32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?x1x?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %e = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x1x?xf32> into tensor<?x?xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%e : tensor<?x?xf32>) outs(%o : tensor<?xf32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// The other dim is summed.
// expect: refuted undefined
func.func @before(%x: tensor<?x1x?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i)>], iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%x : tensor<?x1x?xf32>) outs(%o : tensor<?xf32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?x1x?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %e = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x1x?xf32> into tensor<?x?xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%e : tensor<?x?xf32>) outs(%o : tensor<?xf32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Bodies that differ in form are equal by induction.
// expect: proved
func.func @before(%a: tensor<?xi32>, %b: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %t = linalg.add ins(%b, %b : tensor<?xi32>, tensor<?xi32>) outs(%b : tensor<?xi32>) -> tensor<?xi32>
  %y = linalg.dot ins(%a, %t : tensor<?xi32>, tensor<?xi32>) outs(%o : tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%a: tensor<?xi32>, %b: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %m = arith.muli %p, %q : i32
    %h = arith.addi %r, %m : i32
    %s = arith.addi %h, %m : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// Each product counts twice.
// expect: refuted value
func.func @before(%a: tensor<?xi32>, %b: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %t = linalg.add ins(%b, %b : tensor<?xi32>, tensor<?xi32>) outs(%b : tensor<?xi32>) -> tensor<?xi32>
  %y = linalg.dot ins(%a, %t : tensor<?xi32>, tensor<?xi32>) outs(%o : tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%a: tensor<?xi32>, %b: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %m = arith.muli %p, %q : i32
    %h = arith.addi %r, %m : i32
    %s = arith.addi %h, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// A sum is a loop over its elements.
// expect: proved
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %first = tensor.extract %o[] : tensor<i32>
  %t = scf.for %k = %c0 to %n step %c1 iter_args(%r = %first) -> (i32) {
    %p = tensor.extract %x[%k] : tensor<?xi32>
    %s = arith.addi %r, %p : i32
    scf.yield %s : i32
  }
  %y = tensor.from_elements %t : tensor<i32>
  return %y : tensor<i32>
}

// -----

// No element may be skipped.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %first = tensor.extract %o[] : tensor<i32>
  %t = scf.for %k = %c0 to %n step %c2 iter_args(%r = %first) -> (i32) {
    %p = tensor.extract %x[%k] : tensor<?xi32>
    %s = arith.addi %r, %p : i32
    scf.yield %s : i32
  }
  %y = tensor.from_elements %t : tensor<i32>
  return %y : tensor<i32>
}

// -----

// Nor may the first.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %first = tensor.extract %o[] : tensor<i32>
  %t = scf.for %k = %c1 to %n step %c1 iter_args(%r = %first) -> (i32) {
    %p = tensor.extract %x[%k] : tensor<?xi32>
    %s = arith.addi %r, %p : i32
    scf.yield %s : i32
  }
  %y = tensor.from_elements %t : tensor<i32>
  return %y : tensor<i32>
}

// -----

// A short sum is spelled out.
// expect: proved
func.func @before(%x: tensor<2xf32>, %o: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<2xf32>) outs(%o : tensor<f32>) {
  ^bb0(%p: f32, %r: f32):
    %s = arith.addf %r, %p : f32
    linalg.yield %s : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
func.func @after(%x: tensor<2xf32>, %o: tensor<f32>) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = tensor.extract %o[] : tensor<f32>
  %p = tensor.extract %x[%c0] : tensor<2xf32>
  %q = tensor.extract %x[%c1] : tensor<2xf32>
  %s = arith.addf %r, %p : f32
  %t = arith.addf %s, %q : f32
  %y = tensor.from_elements %t : tensor<f32>
  return %y : tensor<f32>
}

// -----

// The transpose of a product is the product of the transposes.
// expect: proved
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>, %u: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = linalg.transpose ins(%t : tensor<?x?xf32>) outs(%u : tensor<?x?xf32>) permutation = [1, 0]
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>, %u: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = linalg.transpose ins(%o : tensor<?x?xf32>) outs(%u : tensor<?x?xf32>) permutation = [1, 0]
  %y = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
    ins(%b, %a : tensor<?x?xf32>, tensor<?x?xf32>) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// The init is part of the sum.
// expect: refuted value
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>, %u: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = linalg.transpose ins(%t : tensor<?x?xf32>) outs(%u : tensor<?x?xf32>) permutation = [1, 0]
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>, %u: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = linalg.transpose ins(%o : tensor<?x?xf32>) outs(%u : tensor<?x?xf32>) permutation = [1, 0]
  %y = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
    ins(%b, %a : tensor<?x?xf32>, tensor<?x?xf32>) outs(%u : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// Two accumulators that read each other are compared together.
// expect: proved
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>, %u: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %y, %z = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o, %u : tensor<i32>, tensor<i32>) {
  ^bb0(%p: i32, %best: i32, %at: i32):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i32
    %wins = arith.cmpi sgt, %p, %best : i32
    %s = arith.select %wins, %p, %best : i32
    %t = arith.select %wins, %here, %at : i32
    linalg.yield %s, %t : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %y, %z : tensor<i32>, tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>, %u: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %y, %z = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o, %u : tensor<i32>, tensor<i32>) {
  ^bb0(%p: i32, %best: i32, %at: i32):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i32
    %wins = arith.cmpi sgt, %p, %best : i32
    %s = arith.maxsi %p, %best : i32
    %t = arith.select %wins, %here, %at : i32
    linalg.yield %s, %t : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %y, %z : tensor<i32>, tensor<i32>
}

// -----

// A tie goes to the earlier element.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>, %u: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %y, %z = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o, %u : tensor<i32>, tensor<i32>) {
  ^bb0(%p: i32, %best: i32, %at: i32):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i32
    %wins = arith.cmpi sgt, %p, %best : i32
    %s = arith.select %wins, %p, %best : i32
    %t = arith.select %wins, %here, %at : i32
    linalg.yield %s, %t : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %y, %z : tensor<i32>, tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>, %u: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %y, %z = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o, %u : tensor<i32>, tensor<i32>) {
  ^bb0(%p: i32, %best: i32, %at: i32):
    %k = linalg.index 0 : index
    %here = arith.index_cast %k : index to i32
    %wins = arith.cmpi sge, %p, %best : i32
    %s = arith.maxsi %p, %best : i32
    %t = arith.select %wins, %here, %at : i32
    linalg.yield %s, %t : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  return %y, %z : tensor<i32>, tensor<i32>
}

// -----

// A sum into an empty tensor is an ordinary value, so it may not become one that can be poison.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %e = tensor.empty() : tensor<i32>
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%e : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = tensor.cast %o : tensor<i32> to tensor<i32>
  return %y : tensor<i32>
}

// -----

// A sum needs its init.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%o : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<i32>) -> tensor<i32> {
  %e = tensor.empty() : tensor<i32>
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%e : tensor<i32>) {
  ^bb0(%p: i32, %r: i32):
    %s = arith.addi %r, %p : i32
    linalg.yield %s : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// -----

// A strict sum keeps its order, although the same sum under `reassoc` stands beside it.
// expect: refuted value
func.func @before(%x: tensor<?x?xf32>, %o: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %loose = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%e: f32, %s: f32):
    %v = arith.addf %e, %s fastmath<reassoc> : f32
    linalg.yield %v : f32
  } -> tensor<f32>
  %strict = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%e: f32, %s: f32):
    %v = arith.addf %e, %s : f32
    linalg.yield %v : f32
  } -> tensor<f32>
  return %loose, %strict : tensor<f32>, tensor<f32>
}
func.func @after(%x: tensor<?x?xf32>, %o: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %strict = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%o : tensor<f32>) {
  ^bb0(%e: f32, %s: f32):
    %v = arith.addf %e, %s : f32
    linalg.yield %v : f32
  } -> tensor<f32>
  return %strict, %strict : tensor<f32>, tensor<f32>
}

// -----

// Padding the summed dim of a matmul adds +0, which changes a sum of -0. One factor must be positive for that.
// expect: refuted value
func.func @before(%x: tensor<40x30xf32>, %w: tensor<30x50xf32>, %o: tensor<40x50xf32>) -> tensor<40x50xf32> {
  %y = linalg.matmul ins(%x, %w : tensor<40x30xf32>, tensor<30x50xf32>) outs(%o : tensor<40x50xf32>) -> tensor<40x50xf32>
  return %y : tensor<40x50xf32>
}
func.func @after(%x: tensor<40x30xf32>, %w: tensor<30x50xf32>, %o: tensor<40x50xf32>) -> tensor<40x50xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 0] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %zero : f32 } : tensor<40x30xf32> to tensor<40x32xf32>
  %q = tensor.pad %w low[0, 0] high[2, 0] { ^bb0(%i: index, %j: index): tensor.yield %zero : f32 } : tensor<30x50xf32> to tensor<32x50xf32>
  %y = linalg.matmul ins(%p, %q : tensor<40x32xf32>, tensor<32x50xf32>) outs(%o : tensor<40x50xf32>) -> tensor<40x50xf32>
  return %y : tensor<40x50xf32>
}
