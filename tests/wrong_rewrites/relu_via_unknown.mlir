// A relu of uninitialized contents is never -1.
func.func @before() -> (tensor<4xi32>) {
  %e = tensor.empty() : tensor<4xi32>
  %z = arith.constant dense<0> : tensor<4xi32>
  %c = tosa.greater %e, %z : (tensor<4xi32>,tensor<4xi32>) -> tensor<4xi1>
  %r = arith.select %c, %e, %z : tensor<4xi1>, tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @after() -> (tensor<4xi32>) {
  %e = tensor.empty() : tensor<4xi32>
  %z = arith.constant dense<0> : tensor<4xi32>
  %c = tosa.greater %e, %z : (tensor<4xi32>,tensor<4xi32>) -> tensor<4xi1>
  %m = arith.constant dense<-1> : tensor<4xi32>
  %r = arith.select %c, %m, %z : tensor<4xi1>, tensor<4xi32>
  return %r : tensor<4xi32>
}
