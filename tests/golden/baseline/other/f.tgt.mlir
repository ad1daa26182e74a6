func.func @doubled(%x: i8) -> i8 {
  %y = arith.addi %x, %x : i8
  return %y : i8
}
