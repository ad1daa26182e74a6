// The source's encoding is copied to the result, but six columns are no whole tiles of 4.
!tiled = tensor<?x?xf32, #demo.tiled<size = 4>>
func.func @widen(%rows: !tiled, %fill: f32) -> tensor<?x?xf32> {
  %wide = tensor.pad %rows low[0, 0] high[0, 6] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : !tiled to !tiled
  %plain = tensor.cast %wide : !tiled to tensor<?x?xf32>
  return %plain : tensor<?x?xf32>
}
