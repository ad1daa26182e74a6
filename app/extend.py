"""The Python API for encodings that `.fold` files cannot describe. See docs/declarations.md."""

from foldcheck.encodings.interfaces import Clause, Encoding, Number, Subject
from foldcheck.semantics.smt.integers import make_floor_div as floor_div
from foldcheck.semantics.smt.integers import make_mod as modulo
from foldcheck.semantics.smt.terms import Term
from foldcheck.semantics.smt.terms import make_and as each
from foldcheck.semantics.smt.terms import make_int as constant
from foldcheck.semantics.smt.terms import make_ite as choose
from foldcheck.semantics.smt.terms import make_or as some
from foldcheck.semantics.smt.terms import make_product as product
from foldcheck.semantics.smt.terms import make_sum as total
from foldcheck.semantics.values import Index
from foldcheck.syntax.ir.attributes import DYNAMIC, Attribute, TensorType

__all__ = [
    "DYNAMIC",
    "Attribute",
    "Clause",
    "Encoding",
    "Index",
    "Number",
    "Subject",
    "TensorType",
    "Term",
    "choose",
    "constant",
    "each",
    "floor_div",
    "modulo",
    "product",
    "some",
    "total",
]
