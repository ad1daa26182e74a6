func.func @doubled(%x: i8) -> i8 {
  %y = arith.andi %x, %x : i8
  return %y : i8
}

func.func @opaque(%x: i8) -> i8 {
  return %x : i8
}

func.func @sliced(%t: tensor<?xf32>, %c: i1) -> tensor<2xf32> {
  %s = tensor.extract_slice %t[0] [2] [1] : tensor<?xf32> to tensor<2xf32>
  return %s : tensor<2xf32>
}
