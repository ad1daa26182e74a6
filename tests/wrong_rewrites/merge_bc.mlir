// The first active lane differs under a divergent guard; mlir-opt-22 --cse does this.
func.func @before(%a: i32, %c: i1) -> (i32) {
  %x = gpu.subgroup_broadcast %a, first_active_lane : i32
  %r = scf.if %c -> i32 {
  %y = gpu.subgroup_broadcast %a, first_active_lane : i32
  scf.yield %y : i32
  } else {
  scf.yield %x : i32
  }
  return %r : i32
}
func.func @after(%a: i32, %c: i1) -> (i32) {
  %x = gpu.subgroup_broadcast %a, first_active_lane : i32
  %r = scf.if %c -> i32 {
  scf.yield %x : i32
  } else {
  scf.yield %x : i32
  }
  return %r : i32
}
