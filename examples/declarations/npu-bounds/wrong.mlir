// The bounds are copied, and the padded image can exceed them.
#nhwc = affine_map<(n, c, h, w) -> (n, h, w, c)>
!image = tensor<1x3x?x?xf16, {bounds = [1, 3, 10, 16], mem_space = @CMX_NN, order = #nhwc}>
!padded = !image
func.func @border(%image: !image, %fill: f16) -> tensor<1x3x?x?xf16> {
  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %fill : f16
  } : !image to !padded
  %plain = tensor.cast %padded : !padded to tensor<1x3x?x?xf16>
  return %plain : tensor<1x3x?x?xf16>
}
