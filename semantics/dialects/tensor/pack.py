"""`tensor.pack` and `tensor.unpack`, which exist up to MLIR 20."""

from foldcheck.semantics.packing import define_pack_ops

define_pack_ops("tensor.pack", "tensor.unpack")
