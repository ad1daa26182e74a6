// A sign-extended i8 cannot be 1000.
func.func @before(%pad0: i32, %padk: i32) -> (tensor<4xi32>, i32) {
  %pad1 = arith.addi %pad0, %padk : i32
  %pad2 = arith.xori %pad1, %padk : i32
  %pad3 = arith.addi %pad2, %padk : i32
  %pad4 = arith.xori %pad3, %padk : i32
  %pad5 = arith.addi %pad4, %padk : i32
  %pad6 = arith.xori %pad5, %padk : i32
  %pad7 = arith.addi %pad6, %padk : i32
  %pad8 = arith.xori %pad7, %padk : i32
  %pad9 = arith.addi %pad8, %padk : i32
  %pad10 = arith.xori %pad9, %padk : i32
  %pad11 = arith.addi %pad10, %padk : i32
  %pad12 = arith.xori %pad11, %padk : i32
  %pad13 = arith.addi %pad12, %padk : i32
  %pad14 = arith.xori %pad13, %padk : i32
  %pad15 = arith.addi %pad14, %padk : i32
  %pad16 = arith.xori %pad15, %padk : i32
  %pad17 = arith.addi %pad16, %padk : i32
  %pad18 = arith.xori %pad17, %padk : i32
  %pad19 = arith.addi %pad18, %padk : i32
  %pad20 = arith.xori %pad19, %padk : i32
  %pad21 = arith.addi %pad20, %padk : i32
  %pad22 = arith.xori %pad21, %padk : i32
  %pad23 = arith.addi %pad22, %padk : i32
  %pad24 = arith.xori %pad23, %padk : i32
  %pad25 = arith.addi %pad24, %padk : i32
  %pad26 = arith.xori %pad25, %padk : i32
  %pad27 = arith.addi %pad26, %padk : i32
  %pad28 = arith.xori %pad27, %padk : i32
  %pad29 = arith.addi %pad28, %padk : i32
  %pad30 = arith.xori %pad29, %padk : i32
  %pad31 = arith.addi %pad30, %padk : i32
  %pad32 = arith.xori %pad31, %padk : i32
  %pad33 = arith.addi %pad32, %padk : i32
  %pad34 = arith.xori %pad33, %padk : i32
  %e = tensor.empty() : tensor<4xi8>
  %r = arith.extsi %e : tensor<4xi8> to tensor<4xi32>
  return %r, %pad34 : tensor<4xi32>, i32
}
func.func @after(%pad0: i32, %padk: i32) -> (tensor<4xi32>, i32) {
  %pad1 = arith.addi %pad0, %padk : i32
  %pad2 = arith.xori %pad1, %padk : i32
  %pad3 = arith.addi %pad2, %padk : i32
  %pad4 = arith.xori %pad3, %padk : i32
  %pad5 = arith.addi %pad4, %padk : i32
  %pad6 = arith.xori %pad5, %padk : i32
  %pad7 = arith.addi %pad6, %padk : i32
  %pad8 = arith.xori %pad7, %padk : i32
  %pad9 = arith.addi %pad8, %padk : i32
  %pad10 = arith.xori %pad9, %padk : i32
  %pad11 = arith.addi %pad10, %padk : i32
  %pad12 = arith.xori %pad11, %padk : i32
  %pad13 = arith.addi %pad12, %padk : i32
  %pad14 = arith.xori %pad13, %padk : i32
  %pad15 = arith.addi %pad14, %padk : i32
  %pad16 = arith.xori %pad15, %padk : i32
  %pad17 = arith.addi %pad16, %padk : i32
  %pad18 = arith.xori %pad17, %padk : i32
  %pad19 = arith.addi %pad18, %padk : i32
  %pad20 = arith.xori %pad19, %padk : i32
  %pad21 = arith.addi %pad20, %padk : i32
  %pad22 = arith.xori %pad21, %padk : i32
  %pad23 = arith.addi %pad22, %padk : i32
  %pad24 = arith.xori %pad23, %padk : i32
  %pad25 = arith.addi %pad24, %padk : i32
  %pad26 = arith.xori %pad25, %padk : i32
  %pad27 = arith.addi %pad26, %padk : i32
  %pad28 = arith.xori %pad27, %padk : i32
  %pad29 = arith.addi %pad28, %padk : i32
  %pad30 = arith.xori %pad29, %padk : i32
  %pad31 = arith.addi %pad30, %padk : i32
  %pad32 = arith.xori %pad31, %padk : i32
  %pad33 = arith.addi %pad32, %padk : i32
  %pad34 = arith.xori %pad33, %padk : i32
  %r = arith.constant dense<1000> : tensor<4xi32>
  return %r, %pad34 : tensor<4xi32>, i32
}
