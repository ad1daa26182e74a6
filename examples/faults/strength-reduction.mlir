// RUN: mlir-opt %s --split-input-file --test-math-algebraic-simplification
// Bugs with powers. docs/faults.md describes each.

func.func @square_root(%x: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %y = math.powf %x, %half : f32
  return %y : f32
}

// -----

func.func @inverse_square(%x: i8) -> i8 {
  %power = arith.constant -2 : i8
  %y = math.ipowi %x, %power : i8
  return %y : i8
}
