// An if that only yields is a select.
// expect: proved
func.func @before(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = scf.if %c -> (tensor<?xf32>) {
    scf.yield %a : tensor<?xf32>
  } else {
    scf.yield %b : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
func.func @after(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.select %c, %a, %b : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// The arms keep their order.
// expect: refuted shape
func.func @before(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = scf.if %c -> (tensor<?xf32>) {
    scf.yield %a : tensor<?xf32>
  } else {
    scf.yield %b : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
func.func @after(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.select %c, %b, %a : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// What a branch requires holds only where it runs.
// expect: refuted undefined
func.func @before(%a: i8, %b: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %c = arith.cmpi ne, %b, %zero : i8
  %y = scf.if %c -> (i8) {
    %q = arith.divui %a, %b : i8
    scf.yield %q : i8
  } else {
    scf.yield %zero : i8
  }
  return %y : i8
}
func.func @after(%a: i8, %b: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %c = arith.cmpi ne, %b, %zero : i8
  %q = arith.divui %a, %b : i8
  %y = arith.select %c, %q, %zero : i8
  return %y : i8
}

// -----

// What a branch learns about sizes stays in it.
// expect: refuted value
func.func @before(%c: i1, %a: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  scf.if %c {
    %s = tensor.cast %a : tensor<?xf32> to tensor<4xf32>
  }
  %y = tensor.dim %a, %c0 : tensor<?xf32>
  return %y : index
}
func.func @after(%c: i1, %a: tensor<?xf32>) -> index {
  %y = arith.constant 4 : index
  return %y : index
}

// -----

// An effect may move to a branch that runs on the same inputs.
// expect: proved
func.func @before(%c: i1, %d: i1 {llvm.noundef}, %a: i8) -> i8 {
  scf.if %c {
    scf.if %d {
      "demo.print"(%a) : (i8) -> ()
    }
  }
  %y = arith.addi %a, %a : i8
  return %y : i8
}
func.func @after(%c: i1, %d: i1 {llvm.noundef}, %a: i8) -> i8 {
  %both = arith.andi %c, %d : i1
  scf.if %both {
    "demo.print"(%a) : (i8) -> ()
  }
  %y = arith.addi %a, %a : i8
  return %y : i8
}

// -----

// An effect may not run more often.
// expect: unsupported
func.func @before(%c: i1, %d: i1, %a: i8) -> i8 {
  scf.if %c {
    scf.if %d {
      "demo.print"(%a) : (i8) -> ()
    }
  }
  %y = arith.addi %a, %a : i8
  return %y : i8
}
func.func @after(%c: i1, %d: i1 {llvm.noundef}, %a: i8) -> i8 {
  %both = arith.ori %c, %d : i1
  scf.if %both {
    "demo.print"(%a) : (i8) -> ()
  }
  %y = arith.addi %a, %a : i8
  return %y : i8
}

// -----

// A matmul is tiled along its rows and its sum.
// expect: proved
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %l = tensor.dim %a, %c1 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %y = scf.for %i = %c0 to %m step %c2 iter_args(%p = %o) -> (tensor<?x?xf32>) {
    %rows = affine.min affine_map<(i)[m] -> (m - i, 2)>(%i)[%m]
    %t = scf.for %k = %c0 to %l step %c3 iter_args(%q = %p) -> (tensor<?x?xf32>) {
      %part = affine.min affine_map<(k)[l] -> (l - k, 3)>(%k)[%l]
      %ta = tensor.extract_slice %a[%i, %k] [%rows, %part] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %tb = tensor.extract_slice %b[%k, 0] [%part, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %to = tensor.extract_slice %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %r = linalg.matmul ins(%ta, %tb : tensor<?x?xf32>, tensor<?x?xf32>) outs(%to : tensor<?x?xf32>) -> tensor<?x?xf32>
      %s = tensor.insert_slice %r into %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> into tensor<?x?xf32>
      scf.yield %s : tensor<?x?xf32>
    }
    scf.yield %t : tensor<?x?xf32>
  }
  return %y : tensor<?x?xf32>
}

// -----

// Each tile adds to what the earlier ones left.
// expect: refuted value
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %l = tensor.dim %a, %c1 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %y = scf.for %i = %c0 to %m step %c2 iter_args(%p = %o) -> (tensor<?x?xf32>) {
    %rows = affine.min affine_map<(i)[m] -> (m - i, 2)>(%i)[%m]
    %t = scf.for %k = %c0 to %l step %c3 iter_args(%q = %p) -> (tensor<?x?xf32>) {
      %part = affine.min affine_map<(k)[l] -> (l - k, 3)>(%k)[%l]
      %ta = tensor.extract_slice %a[%i, %k] [%rows, %part] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %tb = tensor.extract_slice %b[%k, 0] [%part, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %to = tensor.extract_slice %o[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %r = linalg.matmul ins(%ta, %tb : tensor<?x?xf32>, tensor<?x?xf32>) outs(%to : tensor<?x?xf32>) -> tensor<?x?xf32>
      %s = tensor.insert_slice %r into %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> into tensor<?x?xf32>
      scf.yield %s : tensor<?x?xf32>
    }
    scf.yield %t : tensor<?x?xf32>
  }
  return %y : tensor<?x?xf32>
}

// -----

// Tiles must not overlap.
// expect: refuted value
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %l = tensor.dim %a, %c1 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %y = scf.for %i = %c0 to %m step %c2 iter_args(%p = %o) -> (tensor<?x?xf32>) {
    %rows = affine.min affine_map<(i)[m] -> (m - i, 3)>(%i)[%m]
    %t = scf.for %k = %c0 to %l step %c3 iter_args(%q = %p) -> (tensor<?x?xf32>) {
      %part = affine.min affine_map<(k)[l] -> (l - k, 3)>(%k)[%l]
      %ta = tensor.extract_slice %a[%i, %k] [%rows, %part] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %tb = tensor.extract_slice %b[%k, 0] [%part, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %to = tensor.extract_slice %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %r = linalg.matmul ins(%ta, %tb : tensor<?x?xf32>, tensor<?x?xf32>) outs(%to : tensor<?x?xf32>) -> tensor<?x?xf32>
      %s = tensor.insert_slice %r into %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> into tensor<?x?xf32>
      scf.yield %s : tensor<?x?xf32>
    }
    scf.yield %t : tensor<?x?xf32>
  }
  return %y : tensor<?x?xf32>
}

// -----

// The last tile is cut short.
// expect: refuted undefined
func.func @before(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
func.func @after(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %l = tensor.dim %a, %c1 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %y = scf.for %i = %c0 to %m step %c2 iter_args(%p = %o) -> (tensor<?x?xf32>) {
    %rows = affine.min affine_map<(i)[m] -> (m - i, 2)>(%i)[%m]
    %t = scf.for %k = %c0 to %l step %c3 iter_args(%q = %p) -> (tensor<?x?xf32>) {
      %part = affine.min affine_map<(k)[l] -> (l, 3)>(%k)[%l]
      %ta = tensor.extract_slice %a[%i, %k] [%rows, %part] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %tb = tensor.extract_slice %b[%k, 0] [%part, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %to = tensor.extract_slice %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      %r = linalg.matmul ins(%ta, %tb : tensor<?x?xf32>, tensor<?x?xf32>) outs(%to : tensor<?x?xf32>) -> tensor<?x?xf32>
      %s = tensor.insert_slice %r into %q[%i, 0] [%rows, %n] [1, 1] : tensor<?x?xf32> into tensor<?x?xf32>
      scf.yield %s : tensor<?x?xf32>
    }
    scf.yield %t : tensor<?x?xf32>
  }
  return %y : tensor<?x?xf32>
}

// -----

// A forall copies tile by tile.
// expect: proved
func.func @before(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.copy ins(%x : tensor<?xi32>) outs(%o : tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %y = scf.forall (%i) = (0) to (%n) step (4) shared_outs(%p = %o) -> (tensor<?xi32>) {
    %size = affine.min affine_map<(i)[n] -> (n - i, 4)>(%i)[%n]
    %t = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %p[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %y : tensor<?xi32>
}

// -----

// A gap keeps the init.
// expect: refuted value
func.func @before(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.copy ins(%x : tensor<?xi32>) outs(%o : tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %y = scf.forall (%i) = (0) to (%n) step (4) shared_outs(%p = %o) -> (tensor<?xi32>) {
    %size = affine.min affine_map<(i)[n] -> (n - i, 3)>(%i)[%n]
    %t = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %p[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %y : tensor<?xi32>
}

// -----

// Overlapping tiles race even if they agree.
// expect: refuted undefined
func.func @before(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.copy ins(%x : tensor<?xi32>) outs(%o : tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @after(%x: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %y = scf.forall (%i) = (0) to (%n) step (4) shared_outs(%p = %o) -> (tensor<?xi32>) {
    %size = affine.min affine_map<(i)[n] -> (n - i, 5)>(%i)[%n]
    %t = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %p[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %y : tensor<?xi32>
}

// -----

// Iterations that race do not run in order.
// expect: refuted undefined
func.func @before(%x: tensor<2xi32>, %o: tensor<1xi32>) -> tensor<1xi32> {
  %y = tensor.extract_slice %x[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
  return %y : tensor<1xi32>
}
func.func @after(%x: tensor<2xi32>, %o: tensor<1xi32>) -> tensor<1xi32> {
  %y = scf.forall (%i) in (2) shared_outs(%p = %o) -> (tensor<1xi32>) {
    %v = tensor.extract_slice %x[%i] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %v into %p[0] [1] [1] : tensor<1xi32> into tensor<1xi32>
    }
  }
  return %y : tensor<1xi32>
}

// -----

// A loop that carries a whole tensor is matched by induction.
// expect: proved
func.func @before(%x: tensor<4x4xi32>, %n: index) -> tensor<4x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y, %dead = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %count = %c0) -> (tensor<4x4xi32>, index) {
    %t = linalg.transpose ins(%p : tensor<4x4xi32>) outs(%x : tensor<4x4xi32>) permutation = [1, 0]
    %s = arith.addi %t, %t : tensor<4x4xi32>
    %more = arith.addi %count, %c1 : index
    scf.yield %s, %more : tensor<4x4xi32>, index
  }
  return %y : tensor<4x4xi32>
}
func.func @after(%x: tensor<4x4xi32>, %n: index) -> tensor<4x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant dense<2> : tensor<4x4xi32>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> (tensor<4x4xi32>) {
    %s = arith.muli %p, %two : tensor<4x4xi32>
    %t = linalg.transpose ins(%s : tensor<4x4xi32>) outs(%x : tensor<4x4xi32>) permutation = [1, 0]
    scf.yield %t : tensor<4x4xi32>
  }
  return %y : tensor<4x4xi32>
}

// -----

// Each iteration transposes.
// expect: refuted value
func.func @before(%x: tensor<4x4xi32>, %n: index) -> tensor<4x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y, %dead = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %count = %c0) -> (tensor<4x4xi32>, index) {
    %t = linalg.transpose ins(%p : tensor<4x4xi32>) outs(%x : tensor<4x4xi32>) permutation = [1, 0]
    %s = arith.addi %t, %t : tensor<4x4xi32>
    %more = arith.addi %count, %c1 : index
    scf.yield %s, %more : tensor<4x4xi32>, index
  }
  return %y : tensor<4x4xi32>
}
func.func @after(%x: tensor<4x4xi32>, %n: index) -> tensor<4x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant dense<2> : tensor<4x4xi32>
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> (tensor<4x4xi32>) {
    %s = arith.muli %p, %two : tensor<4x4xi32>
    %t = linalg.transpose ins(%s : tensor<4x4xi32>) outs(%x : tensor<4x4xi32>) permutation = [0, 1]
    scf.yield %t : tensor<4x4xi32>
  }
  return %y : tensor<4x4xi32>
}

// -----

// A reduction in a loop reads what the loop carries.
// expect: refuted value
func.func @before(%x: tensor<2x2xi32>, %o: tensor<2x2xi32>, %n: index) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> (tensor<2x2xi32>) {
    %s = linalg.matmul ins(%p, %x : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
    scf.yield %s : tensor<2x2xi32>
  }
  return %y : tensor<2x2xi32>
}
func.func @after(%x: tensor<2x2xi32>, %o: tensor<2x2xi32>, %n: index) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> (tensor<2x2xi32>) {
    %s = linalg.matmul ins(%x, %x : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
    scf.yield %s : tensor<2x2xi32>
  }
  return %y : tensor<2x2xi32>
}

// -----

// A closed form is only checked for a few trips.
// expect: bounded
func.func @before(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %c0) -> (index) {
    %s = arith.addi %p, %c1 : index
    scf.yield %s : index
  }
  return %y : index
}
func.func @after(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %y = arith.maxsi %n, %c0 : index
  return %y : index
}

// -----

// A fault beyond the unrolled trips is not proved away.
// expect: bounded
func.func @before(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%p = %c0) -> (index) {
    %s = arith.addi %p, %c1 : index
    scf.yield %s : index
  }
  return %y : index
}
func.func @after(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c100000 = arith.constant 100000 : index
  %m = arith.maxsi %n, %c0 : index
  %y = arith.minsi %m, %c100000 : index
  return %y : index
}

// -----

// A constant trip count is unrolled to its end.
// expect: proved
func.func @before(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %y = scf.for %i = %c0 to %c9 step %c1 iter_args(%p = %c0) -> (index) {
    %s = arith.addi %p, %c1 : index
    scf.yield %s : index
  }
  return %y : index
}
func.func @after(%n: index) -> index {
  %y = arith.constant 9 : index
  return %y : index
}

// -----

// An unsigned loop reads its bounds as unsigned.
// expect: refuted undefined
func.func @before(%a: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %y = scf.for unsigned %i = %zero to %a step %step iter_args(%p = %zero) -> (i8) : i8 {
    scf.yield %step : i8
  }
  return %y : i8
}
func.func @after(%a: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %y = scf.for %i = %zero to %a step %step iter_args(%p = %zero) -> (i8) : i8 {
    scf.yield %step : i8
  }
  return %y : i8
}

// -----

// A loop that never runs requires nothing of its body.
// expect: refuted undefined
func.func @before(%x: tensor<?xi32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %v = tensor.extract %x[%c0] : tensor<?xi32>
  }
  %y = arith.addi %n, %n : index
  return %y : index
}
func.func @after(%x: tensor<?xi32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %v = tensor.extract %x[%c0] : tensor<?xi32>
  %y = arith.addi %n, %n : index
  return %y : index
}

// -----

// Ops on memrefs are unknown ops, which keep their order.
// expect: proved
func.func @before(%m: memref<?xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  linalg.fill ins(%v : f32) outs(%m : memref<?xf32>)
  %y = "memref.load"(%m, %c0) : (memref<?xf32>, index) -> f32
  return %y : f32
}
func.func @after(%m: memref<?xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %unused = arith.negf %v : f32
  linalg.fill ins(%v : f32) outs(%m : memref<?xf32>)
  %y = "memref.load"(%m, %c0) : (memref<?xf32>, index) -> f32
  return %y : f32
}

// -----

// A fill of a memref is not dead.
// expect: unsupported
func.func @before(%m: memref<?xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  linalg.fill ins(%v : f32) outs(%m : memref<?xf32>)
  %y = "memref.load"(%m, %c0) : (memref<?xf32>, index) -> f32
  return %y : f32
}
func.func @after(%m: memref<?xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %unused = arith.negf %v : f32
  %y = "memref.load"(%m, %c0) : (memref<?xf32>, index) -> f32
  return %y : f32
}

// -----

// A loop inside an unknown op is never cut short.
// expect: unsupported
func.func @before(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %y = "demo.region"() ({
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %c0) -> (index) {
      %s = arith.addi %i, %c0 : index
      scf.yield %s : index
    }
    "demo.yield"(%r) : (index) -> ()
  }) : () -> index
  return %y : index
}
func.func @after(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %y = "demo.region"() ({
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %c0) -> (index) {
      %s = arith.minsi %i, %c9 : index
      scf.yield %s : index
    }
    "demo.yield"(%r) : (index) -> ()
  }) : () -> index
  return %y : index
}

// -----

// A loop with effects is an unknown op, and its writes are compared by what they do.
// expect: proved
func.func @before(%o: tensor<?xf32>, %n: index, %k: index) -> tensor<?xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<?xf32> {
    %t = "demo.receive"() : () -> tensor<4xf32>
    %c = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %c into %s[%i] [%k] [%n] : tensor<?xf32> into tensor<?xf32> }
  }
  return %y : tensor<?xf32>
}
func.func @after(%o: tensor<?xf32>, %n: index, %k: index) -> tensor<?xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<?xf32> {
    %t = "demo.receive"() : () -> tensor<4xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %t into %s[%i] [4] [%n] : tensor<4xf32> into tensor<?xf32> }
  }
  return %y : tensor<?xf32>
}

// -----

// Writing back what was read is still a write: it may undo that of another iteration.
// expect: refuted undefined
func.func @before(%o: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<4xf32> {
    %t = "demo.receive"() : () -> tensor<1xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %t into %s[%i] [1] [1] : tensor<1xf32> into tensor<4xf32> }
  }
  return %y : tensor<4xf32>
}
func.func @after(%o: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<4xf32> {
    %t = "demo.receive"() : () -> tensor<1xf32>
    %w = tensor.insert_slice %t into %s[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %w into %s[0] [4] [1] : tensor<4xf32> into tensor<4xf32> }
  }
  return %y : tensor<4xf32>
}

// -----

// Nor may such a loop write other elements.
// expect: unsupported
func.func @before(%o: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<4xf32> {
    %t:2 = "demo.receive"() : () -> (tensor<1xf32>, tensor<1xf32>)
    scf.forall.in_parallel { tensor.parallel_insert_slice %t#0 into %s[%i] [1] [1] : tensor<1xf32> into tensor<4xf32> }
  }
  return %y : tensor<4xf32>
}
func.func @after(%o: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %y = scf.forall (%i) in (%n) shared_outs(%s = %o) -> tensor<4xf32> {
    %t:2 = "demo.receive"() : () -> (tensor<1xf32>, tensor<1xf32>)
    scf.forall.in_parallel { tensor.parallel_insert_slice %t#1 into %s[%i] [1] [1] : tensor<1xf32> into tensor<4xf32> }
  }
  return %y : tensor<4xf32>
}
