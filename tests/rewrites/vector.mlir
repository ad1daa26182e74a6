// A slice folds into a read that stays inside it.
// expect: proved
func.func @before(%x: tensor<?x?xf32>, %i: index, %v: f32) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %s = tensor.extract_slice %x[%i, 2] [1, 8] [1, 1] : tensor<?x?xf32> to tensor<8xf32>
  %y = vector.transfer_read %s[%c1], %v {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
  return %y : vector<4xf32>
}
func.func @after(%x: tensor<?x?xf32>, %i: index, %v: f32) -> vector<4xf32> {
  %c3 = arith.constant 3 : index
  %y = vector.transfer_read %x[%i, %c3], %v {in_bounds = [true]} : tensor<?x?xf32>, vector<4xf32>
  return %y : vector<4xf32>
}

// -----

// The slice's offset counts.
// expect: refuted value
func.func @before(%x: tensor<?x?xf32>, %i: index, %v: f32) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %s = tensor.extract_slice %x[%i, 2] [1, 8] [1, 1] : tensor<?x?xf32> to tensor<8xf32>
  %y = vector.transfer_read %s[%c1], %v {in_bounds = [true]} : tensor<8xf32>, vector<4xf32>
  return %y : vector<4xf32>
}
func.func @after(%x: tensor<?x?xf32>, %i: index, %v: f32) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %y = vector.transfer_read %x[%i, %c1], %v {in_bounds = [true]} : tensor<?x?xf32>, vector<4xf32>
  return %y : vector<4xf32>
}

// -----

// A read past the end of a slice gives the padding.
// expect: refuted value
func.func @before(%x: tensor<8xf32>, %v: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %s = tensor.extract_slice %x[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %y = vector.transfer_read %s[%c0], %v : tensor<2xf32>, vector<4xf32>
  return %y : vector<4xf32>
}
func.func @after(%x: tensor<8xf32>, %v: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %y = vector.transfer_read %x[%c0], %v : tensor<8xf32>, vector<4xf32>
  return %y : vector<4xf32>
}

// -----

// A write of a broadcast is an insert of a splat.
// expect: proved
func.func @before(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %s = tensor.splat %v : tensor<4xf32>
  %y = tensor.insert_slice %s into %x[1] [4] [1] : tensor<4xf32> into tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %s = vector.broadcast %v : f32 to vector<4xf32>
  %y = vector.transfer_write %s, %x[%c1] : vector<4xf32>, tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// The write starts at its index.
// expect: refuted value
func.func @before(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %s = tensor.splat %v : tensor<4xf32>
  %y = tensor.insert_slice %s into %x[1] [4] [1] : tensor<4xf32> into tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @after(%x: tensor<?xf32>, %v: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %s = vector.broadcast %v : f32 to vector<4xf32>
  %y = vector.transfer_write %s, %x[%c0] : vector<4xf32>, tensor<?xf32>
  return %y : tensor<?xf32>
}
