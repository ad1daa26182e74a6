func.func @doubled(%x: i8) -> i8 {
  %y = arith.addi %x, %x : i8
  return %y : i8
}

func.func @opaque(%x: i8) -> i8 {
  %y = "demo.op"(%x) : (i8) -> i8
  return %y : i8
}

// The digest of this function covers the canonical text of regions, and of the common types and attributes.
func.func @sliced(%t: tensor<?xf32>, %c: i1) -> tensor<2xf32> {
  %k = arith.constant dense<[1.5, -2.0]> : tensor<2xf32>
  %n = affine.apply affine_map<() -> (1 + 1)>()
  %r = scf.if %c -> tensor<2xf32> {
    %s = tensor.extract_slice %t[0] [2] [1] : tensor<?xf32> to tensor<2xf32>
    scf.yield %s : tensor<2xf32>
  } else {
    scf.yield %k : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}
