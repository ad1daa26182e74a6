#dram = #ttnn.buffer_type<dram>
#two_by_four = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<2x4x!ttcore.tile<32x32, f32>, #dram>, <interleaved>>
func.func @top_half(%matrix: tensor<64x128xf32, #two_by_four>) -> tensor<32x128xf32> {
  %half = tensor.extract_slice %matrix[0, 0] [32, 128] [1, 1] : tensor<64x128xf32, #two_by_four> to tensor<32x128xf32>
  %plain = tensor.cast %half : tensor<32x128xf32> to tensor<32x128xf32>
  return %plain : tensor<32x128xf32>
}
