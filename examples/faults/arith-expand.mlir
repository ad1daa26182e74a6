// RUN: mlir-opt %s --split-input-file --arith-expand="include-f8e8m0 include-f4e2m1"
// Bugs in expansions. docs/faults.md describes each.

func.func @maximum(%x: f32, %y: f32) -> f32 {
  %z = arith.maximumf %x, %y : f32
  return %z : f32
}

// -----

func.func @minimum(%x: f32, %y: f32) -> f32 {
  %z = arith.minimumf %x, %y : f32
  return %z : f32
}

// -----

func.func @from_e8m0(%x: f8E8M0FNU) -> f32 {
  %y = arith.extf %x : f8E8M0FNU to f32
  return %y : f32
}

// -----

func.func @to_e8m0(%x: f32) -> f8E8M0FNU {
  %y = arith.truncf %x : f32 to f8E8M0FNU
  return %y : f8E8M0FNU
}

// -----

func.func @to_f4(%x: f32) -> f4E2M1FN {
  %y = arith.truncf %x : f32 to f4E2M1FN
  return %y : f4E2M1FN
}
