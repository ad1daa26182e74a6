// Six more columns leave rows that are whole tiles of 2.
!tiled = tensor<?x?xf32, #demo.tiled<size = 4>>
func.func @widen(%rows: !tiled, %fill: f32) -> tensor<?x?xf32> {
  %wide = tensor.pad %rows low[0, 0] high[0, 6] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : !tiled to tensor<?x?xf32, #demo.tiled<size = 2>>
  %plain = tensor.cast %wide : tensor<?x?xf32, #demo.tiled<size = 2>> to tensor<?x?xf32>
  return %plain : tensor<?x?xf32>
}
