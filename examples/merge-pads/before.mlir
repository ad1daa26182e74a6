// Two pads with the same value merge into one, whatever the sizes and the paddings.
func.func @merge_pads(%image: tensor<?x?xf32>, %fill: f32, %inner: index, %outer: index) -> tensor<?x?xf32> {
  %once = tensor.pad %image low[%inner, 1] high[0, %inner] {
  ^bb0(%row: index, %column: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %twice = tensor.pad %once low[%outer, 0] high[2, %outer] {
  ^bb0(%row: index, %column: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %twice : tensor<?x?xf32>
}
