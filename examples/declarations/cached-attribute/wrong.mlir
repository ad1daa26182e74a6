// The constant size moves into the type, and the cache is copied.
func.func @buffer(%rows: index) -> tensor<?x?xf32> {
  %buffer = tensor.empty(%rows) {demo.dynamic_dims = 2} : tensor<?x8xf32>
  %loose = tensor.cast %buffer : tensor<?x8xf32> to tensor<?x?xf32>
  return %loose : tensor<?x?xf32>
}
