// An iteration may access its own tile through a slice.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %t[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %o[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a slice is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %t[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through an element.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %e = tensor.extract %t[%i] : tensor<8xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %e = tensor.extract %o[%i] : tensor<8xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through an element is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %e = tensor.extract %t[%j] : tensor<8xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %e = tensor.extract %o[%j] : tensor<8xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a slice of a slice.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.extract_slice %t[0] [8] [1] : tensor<8xi32> to tensor<8xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.extract_slice %o[0] [8] [1] : tensor<8xi32> to tensor<8xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a slice of a slice is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.extract_slice %t[0] [8] [1] : tensor<8xi32> to tensor<8xi32>
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.extract_slice %o[0] [8] [1] : tensor<8xi32> to tensor<8xi32>
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a cast.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.cast %t : tensor<8xi32> to tensor<?xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<?xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.cast %o : tensor<8xi32> to tensor<?xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<?xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a cast is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.cast %t : tensor<8xi32> to tensor<?xi32>
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<?xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = tensor.cast %o : tensor<8xi32> to tensor<?xi32>
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<?xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a capture in a body.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.generate {
    ^bb0(%k: index):
      %p = arith.addi %i, %k : index
      %e = tensor.extract %t[%p] : tensor<8xi32>
      tensor.yield %e : i32
    } : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.generate {
    ^bb0(%k: index):
      %p = arith.addi %i, %k : index
      %e = tensor.extract %o[%p] : tensor<8xi32>
      tensor.yield %e : i32
    } : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a capture in a body is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.generate {
    ^bb0(%k: index):
      %p = arith.addi %j, %k : index
      %e = tensor.extract %t[%p] : tensor<8xi32>
      tensor.yield %e : i32
    } : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.generate {
    ^bb0(%k: index):
      %p = arith.addi %j, %k : index
      %e = tensor.extract %o[%p] : tensor<8xi32>
      tensor.yield %e : i32
    } : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a nested loop.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %init) -> tensor<2xi32> {
      %p = arith.addi %i, %k : index
      %e = tensor.extract %t[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%k] : tensor<2xi32>
      scf.yield %n : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %init) -> tensor<2xi32> {
      %p = arith.addi %i, %k : index
      %e = tensor.extract %o[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%k] : tensor<2xi32>
      scf.yield %n : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a nested loop is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %init) -> tensor<2xi32> {
      %p = arith.addi %j, %k : index
      %e = tensor.extract %t[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%k] : tensor<2xi32>
      scf.yield %n : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %init) -> tensor<2xi32> {
      %p = arith.addi %j, %k : index
      %e = tensor.extract %o[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%k] : tensor<2xi32>
      scf.yield %n : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a vector transfer.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %pad = arith.constant 0 : i32
    %v = vector.transfer_read %t[%i], %pad : tensor<8xi32>, vector<2xi32>
    %s = vector.transfer_write %v, %init[%c0] : vector<2xi32>, tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %pad = arith.constant 0 : i32
    %v = vector.transfer_read %o[%i], %pad : tensor<8xi32>, vector<2xi32>
    %s = vector.transfer_write %v, %init[%c0] : vector<2xi32>, tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a vector transfer is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %pad = arith.constant 0 : i32
    %v = vector.transfer_read %t[%j], %pad : tensor<8xi32>, vector<2xi32>
    %s = vector.transfer_write %v, %init[%c0] : vector<2xi32>, tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %pad = arith.constant 0 : i32
    %v = vector.transfer_read %o[%j], %pad : tensor<8xi32>, vector<2xi32>
    %s = vector.transfer_write %v, %init[%c0] : vector<2xi32>, tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An iteration may access its own tile through a destination.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %t[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %in = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = linalg.copy ins(%in : tensor<2xi32>) outs(%init : tensor<2xi32>) -> tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %o[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %in = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = linalg.copy ins(%in : tensor<2xi32>) outs(%init : tensor<2xi32>) -> tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Accessing another tile through a destination is a race.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %t[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %in = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = linalg.copy ins(%in : tensor<2xi32>) outs(%init : tensor<2xi32>) -> tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %init = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %in = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    %s = linalg.copy ins(%in : tensor<2xi32>) outs(%init : tensor<2xi32>) -> tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A race that `before` has too is not new.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %k = arith.subi %j, %c0 : index
    %s = tensor.extract_slice %o[%k] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A race may be removed.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %t[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A race in `before` excuses no other result.
// expect: unknown
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %s = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  return %x : tensor<8xi32>
}

// -----

// A guard restricts the access to the iteration that writes there.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %own = arith.cmpi eq, %i, %c2 : index
    %s = scf.if %own -> tensor<2xi32> {
      %e = tensor.extract %t[%c2] : tensor<8xi32>
      %a = tensor.splat %e : tensor<2xi32>
      scf.yield %a : tensor<2xi32>
    } else {
      %b = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
      scf.yield %b : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %own = arith.cmpi eq, %i, %c2 : index
    %s = scf.if %own -> tensor<2xi32> {
      %e = tensor.extract %o[%c2] : tensor<8xi32>
      %a = tensor.splat %e : tensor<2xi32>
      scf.yield %a : tensor<2xi32>
    } else {
      %b = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
      scf.yield %b : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A guard admits the other iterations.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %own = arith.cmpi ne, %i, %c2 : index
    %s = scf.if %own -> tensor<2xi32> {
      %e = tensor.extract %t[%c2] : tensor<8xi32>
      %a = tensor.splat %e : tensor<2xi32>
      scf.yield %a : tensor<2xi32>
    } else {
      %b = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
      scf.yield %b : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %own = arith.cmpi ne, %i, %c2 : index
    %s = scf.if %own -> tensor<2xi32> {
      %e = tensor.extract %o[%c2] : tensor<8xi32>
      %a = tensor.splat %e : tensor<2xi32>
      scf.yield %a : tensor<2xi32>
    } else {
      %b = tensor.extract_slice %x[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
      scf.yield %b : tensor<2xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An elementwise op reads the whole shared output.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = arith.addi %t, %x : tensor<8xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = arith.addi %o, %x : tensor<8xi32>
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// An access through a reshape is not tracked.
// expect: unknown
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %m = tensor.expand_shape %t [[0, 1]] output_shape [4, 2] : tensor<8xi32> into tensor<4x2xi32>
    %e = tensor.extract %m[%c0, %c0] : tensor<4x2xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %m = tensor.expand_shape %o [[0, 1]] output_shape [4, 2] : tensor<8xi32> into tensor<4x2xi32>
    %e = tensor.extract %m[%c0, %c0] : tensor<4x2xi32>
    %s = tensor.splat %e : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A nested loop updates the own tile in place.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %t) -> tensor<8xi32> {
      %p = arith.addi %i, %k : index
      %e = tensor.extract %x[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%p] : tensor<8xi32>
      scf.yield %n : tensor<8xi32>
    }
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %o) -> tensor<8xi32> {
      %p = arith.addi %i, %k : index
      %e = tensor.extract %x[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%p] : tensor<8xi32>
      scf.yield %n : tensor<8xi32>
    }
    %s = tensor.extract_slice %w[%i] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A nested loop updates another tile in place.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %t) -> tensor<8xi32> {
      %p = arith.addi %j, %k : index
      %e = tensor.extract %x[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%p] : tensor<8xi32>
      scf.yield %n : tensor<8xi32>
    }
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    %w = scf.for %k = %c0 to %c2 step %c1 iter_args(%a = %o) -> tensor<8xi32> {
      %p = arith.addi %j, %k : index
      %e = tensor.extract %x[%p] : tensor<8xi32>
      %n = tensor.insert %e into %a[%p] : tensor<8xi32>
      scf.yield %n : tensor<8xi32>
    }
    %s = tensor.extract_slice %w[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A forall with effects may not start to read another tile.
// expect: refuted undefined
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    "demo.effect"() : () -> ()
    %s = tensor.extract_slice %t[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.forall (%i) = (0) to (8) step (2) shared_outs(%o = %t) -> tensor<8xi32> {
    %j = affine.apply affine_map<(d0) -> (6 - d0)>(%i)
    "demo.effect"() : () -> ()
    %s = tensor.extract_slice %o[%j] [2] [1] : tensor<8xi32> to tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// Tiles of a dynamic size are disjoint.
// expect: proved
func.func @before(%t: tensor<?xi32>, %step: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (%step) shared_outs(%o = %t) -> tensor<?xi32> {
    %size = affine.min affine_map<(i)[n, s] -> (n - i, s)>(%i)[%n, %step]
    %s = tensor.extract_slice %t[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}
func.func @after(%t: tensor<?xi32>, %step: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (%step) shared_outs(%o = %t) -> tensor<?xi32> {
    %size = affine.min affine_map<(i)[n, s] -> (n - i, s)>(%i)[%n, %step]
    %s = tensor.extract_slice %o[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}

// -----

// Each iteration reads the first tile of a dynamic size.
// expect: refuted undefined
func.func @before(%t: tensor<?xi32>, %step: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (%step) shared_outs(%o = %t) -> tensor<?xi32> {
    %size = affine.min affine_map<(i)[n, s] -> (n - i, s)>(%i)[%n, %step]
    %s = tensor.extract_slice %t[0] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}
func.func @after(%t: tensor<?xi32>, %step: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (%step) shared_outs(%o = %t) -> tensor<?xi32> {
    %size = affine.min affine_map<(i)[n, s] -> (n - i, s)>(%i)[%n, %step]
    %s = tensor.extract_slice %o[0] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}

// -----

// All iterations may read an element that none writes.
// expect: proved
func.func @before(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<8xi32> {
    %s = tensor.extract_slice %t[7] [1] [1] : tensor<8xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}
func.func @after(%t: tensor<8xi32>, %x: tensor<8xi32>) -> tensor<8xi32> {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<8xi32> {
    %s = tensor.extract_slice %o[7] [1] [1] : tensor<8xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xi32> into tensor<8xi32>
    }
  }
  return %r : tensor<8xi32>
}

// -----

// A reduction iterator is marked parallel.
// expect: refuted undefined
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A parallel iterator may be marked as a reduction.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["reduction", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// An interchange moves the iterator types.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (i)>], iterator_types = ["reduction", "parallel"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// An interchange leaves the iterator types behind.
// expect: refuted undefined
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A loop of one iteration carries no dependence.
// expect: proved
func.func @before(%a: tensor<?x1xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x1xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x1xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x1xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A parallel iterator that races in `before` may stay.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A parallel iterator that races in `before` may become a reduction.
// expect: proved
func.func @before(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @after(%a: tensor<?x?xi32>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// The output map is not injective.
// expect: refuted undefined
func.func @before(%a: tensor<3x2xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<4xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @after(%a: tensor<3x2xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<4xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// The compound output map is injective.
// expect: proved
func.func @before(%a: tensor<3x2xi32>, %init: tensor<6xi32>) -> tensor<6xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i * 2 + j)>], iterator_types = ["reduction", "reduction"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<6xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}
func.func @after(%a: tensor<3x2xi32>, %init: tensor<6xi32>) -> tensor<6xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i * 2 + j)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<6xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %s, %x : i32
    linalg.yield %n : i32
  } -> tensor<6xi32>
  return %r : tensor<6xi32>
}

// -----

// A race in one op excuses none in another.
// expect: unknown
func.func @before(%a: tensor<3x2xi32>, %init: tensor<3xi32>, %other: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %q = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<3xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<3x2xi32>) outs(%other : tensor<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<3xi32>
  return %q, %r : tensor<3xi32>, tensor<3xi32>
}
func.func @after(%a: tensor<3x2xi32>, %init: tensor<3xi32>, %other: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %q = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xi32>) outs(%init : tensor<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<3xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xi32>) outs(%other : tensor<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  } -> tensor<3xi32>
  return %q, %r : tensor<3xi32>, tensor<3xi32>
}

// -----

// A reduction iterator on memrefs is marked parallel.
// expect: unsupported
func.func @before(%a: memref<3x2xi32>, %init: memref<3xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : memref<3x2xi32>) outs(%init : memref<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  }
  return
}
func.func @after(%a: memref<3x2xi32>, %init: memref<3xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]} ins(%a : memref<3x2xi32>) outs(%init : memref<3xi32>) {
  ^bb0(%x: i32, %s: i32):
    %n = arith.addi %x, %s : i32
    linalg.yield %n : i32
  }
  return
}
