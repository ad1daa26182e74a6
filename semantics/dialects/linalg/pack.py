"""`linalg.pack` and `linalg.unpack`."""

from foldcheck.semantics.op_traits import Trait
from foldcheck.semantics.packing import define_pack_ops

define_pack_ops("linalg.pack", "linalg.unpack", Trait.READS_ALL_ELEMENTS | Trait.STATIC_LOWERING)
