// RUN: mlir-opt %s --split-input-file --cse
// Miscompilations of this pass. docs/faults.md describes each.

func.func @broadcast_in_branch(%a: i32, %c: i1) -> i32 {
  %x = gpu.subgroup_broadcast %a, first_active_lane : i32
  %result = scf.if %c -> i32 {
    %y = gpu.subgroup_broadcast %a, first_active_lane : i32
    scf.yield %y : i32
  } else {
    scf.yield %x : i32
  }
  return %result : i32
}
