// An op without inputs that divides by zero is hoisted above a call that may not return.
func.func private @ext()
func.func @before(%pad0: i32, %padk: i32) -> (i32, i32) {
  %pad1 = arith.xori %pad0, %padk : i32
  %pad2 = arith.addi %pad1, %padk : i32
  %pad3 = arith.xori %pad2, %padk : i32
  %pad4 = arith.addi %pad3, %padk : i32
  %pad5 = arith.xori %pad4, %padk : i32
  %pad6 = arith.addi %pad5, %padk : i32
  %pad7 = arith.xori %pad6, %padk : i32
  %pad8 = arith.addi %pad7, %padk : i32
  %pad9 = arith.xori %pad8, %padk : i32
  %pad10 = arith.addi %pad9, %padk : i32
  %pad11 = arith.xori %pad10, %padk : i32
  %pad12 = arith.addi %pad11, %padk : i32
  %pad13 = arith.xori %pad12, %padk : i32
  %pad14 = arith.addi %pad13, %padk : i32
  %pad15 = arith.xori %pad14, %padk : i32
  %pad16 = arith.addi %pad15, %padk : i32
  %pad17 = arith.xori %pad16, %padk : i32
  %pad18 = arith.addi %pad17, %padk : i32
  %pad19 = arith.xori %pad18, %padk : i32
  %pad20 = arith.addi %pad19, %padk : i32
  %pad21 = arith.xori %pad20, %padk : i32
  %pad22 = arith.addi %pad21, %padk : i32
  %pad23 = arith.xori %pad22, %padk : i32
  %pad24 = arith.addi %pad23, %padk : i32
  %pad25 = arith.xori %pad24, %padk : i32
  %pad26 = arith.addi %pad25, %padk : i32
  %pad27 = arith.xori %pad26, %padk : i32
  %pad28 = arith.addi %pad27, %padk : i32
  %pad29 = arith.xori %pad28, %padk : i32
  %pad30 = arith.addi %pad29, %padk : i32
  %pad31 = arith.xori %pad30, %padk : i32
  %pad32 = arith.addi %pad31, %padk : i32
  %pad33 = arith.xori %pad32, %padk : i32
  %pad34 = arith.addi %pad33, %padk : i32
  %pad35 = arith.xori %pad34, %padk : i32
  %pad36 = arith.addi %pad35, %padk : i32
  func.call @ext() : () -> ()
  %r = scf.execute_region -> i32 {
    %z = arith.constant 0 : i32
    %d = arith.divui %z, %z : i32
    scf.yield %d : i32
  }

  return %r, %pad36 : i32, i32
}
func.func @after(%pad0: i32, %padk: i32) -> (i32, i32) {
  %pad1 = arith.xori %pad0, %padk : i32
  %pad2 = arith.addi %pad1, %padk : i32
  %pad3 = arith.xori %pad2, %padk : i32
  %pad4 = arith.addi %pad3, %padk : i32
  %pad5 = arith.xori %pad4, %padk : i32
  %pad6 = arith.addi %pad5, %padk : i32
  %pad7 = arith.xori %pad6, %padk : i32
  %pad8 = arith.addi %pad7, %padk : i32
  %pad9 = arith.xori %pad8, %padk : i32
  %pad10 = arith.addi %pad9, %padk : i32
  %pad11 = arith.xori %pad10, %padk : i32
  %pad12 = arith.addi %pad11, %padk : i32
  %pad13 = arith.xori %pad12, %padk : i32
  %pad14 = arith.addi %pad13, %padk : i32
  %pad15 = arith.xori %pad14, %padk : i32
  %pad16 = arith.addi %pad15, %padk : i32
  %pad17 = arith.xori %pad16, %padk : i32
  %pad18 = arith.addi %pad17, %padk : i32
  %pad19 = arith.xori %pad18, %padk : i32
  %pad20 = arith.addi %pad19, %padk : i32
  %pad21 = arith.xori %pad20, %padk : i32
  %pad22 = arith.addi %pad21, %padk : i32
  %pad23 = arith.xori %pad22, %padk : i32
  %pad24 = arith.addi %pad23, %padk : i32
  %pad25 = arith.xori %pad24, %padk : i32
  %pad26 = arith.addi %pad25, %padk : i32
  %pad27 = arith.xori %pad26, %padk : i32
  %pad28 = arith.addi %pad27, %padk : i32
  %pad29 = arith.xori %pad28, %padk : i32
  %pad30 = arith.addi %pad29, %padk : i32
  %pad31 = arith.xori %pad30, %padk : i32
  %pad32 = arith.addi %pad31, %padk : i32
  %pad33 = arith.xori %pad32, %padk : i32
  %pad34 = arith.addi %pad33, %padk : i32
  %pad35 = arith.xori %pad34, %padk : i32
  %pad36 = arith.addi %pad35, %padk : i32
  %r = scf.execute_region -> i32 {
    %z = arith.constant 0 : i32
    %d = arith.divui %z, %z : i32
    scf.yield %d : i32
  }
  func.call @ext() : () -> ()
  return %r, %pad36 : i32, i32
}
