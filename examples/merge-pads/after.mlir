func.func @merge_pads(%image: tensor<?x?xf32>, %fill: f32, %inner: index, %outer: index) -> tensor<?x?xf32> {
  %both = affine.apply affine_map<()[a, b] -> (a + b)>()[%inner, %outer]
  %merged = tensor.pad %image low[%both, 1] high[2, %both] {
  ^bb0(%row: index, %column: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %merged : tensor<?x?xf32>
}
