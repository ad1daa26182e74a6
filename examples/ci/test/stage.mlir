// foldcheck checks the tool's output against this file, and hands it on to FileCheck.
// RUN: mlir-opt-22 %s %cleanup | foldcheck verify %s - --pass-through | filecheck %s

// CHECK-LABEL: func.func @size_of_empty
// CHECK-NEXT: return %arg0
func.func @size_of_empty(%n: index) -> index {
  %zero = arith.constant 0 : index
  %empty = tensor.empty(%n) : tensor<?xf32>
  %size = tensor.dim %empty, %zero : tensor<?xf32>
  return %size : index
}
