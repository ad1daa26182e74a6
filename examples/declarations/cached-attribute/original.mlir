func.func @buffer(%rows: index) -> tensor<?x?xf32> {
  %columns = arith.constant 8 : index
  %buffer = tensor.empty(%rows, %columns) {demo.dynamic_dims = 2} : tensor<?x?xf32>
  return %buffer : tensor<?x?xf32>
}
