// Both rewrites keep the attribute, but the merged pad grows by both paddings.
func.func @pad_twice(%x: tensor<?xf32>, %fill: f32, %inner: index, %outer: index) -> tensor<?xf32> {
  %both = arith.addi %inner, %outer : index
  %merged = tensor.pad %x low[0] high[%both] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } {demo.grows_by_at_most = 4} : tensor<?xf32> to tensor<?xf32>
  return %merged : tensor<?xf32>
}

func.func @pad_of_cast(%x: tensor<8xf32>, %fill: f32, %amount: index) -> tensor<?xf32> {
  %padded = tensor.pad %x low[0] high[%amount] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } {demo.grows_by_at_most = 4} : tensor<8xf32> to tensor<?xf32>
  return %padded : tensor<?xf32>
}
