"""A complex number is one integer term: the stored bits of its real part, below those of its imaginary part."""

from foldcheck.semantics.smt import floats
from foldcheck.semantics.smt.integers import make_floor_div, wrap_signed, wrap_unsigned
from foldcheck.semantics.smt.terms import Term, make_int
from foldcheck.syntax.ir.attributes import ComplexType, FloatType, get_bit_width


def split_complex(term: Term, type: ComplexType) -> tuple[Term, Term]:
    """Return the real and the imaginary part of `term`."""

    def decode_part(bits: Term) -> Term:
        bits = wrap_signed(bits, get_bit_width(type.element))
        return floats.make_from_bits(bits, type.element) if isinstance(type.element, FloatType) else bits

    return decode_part(term), decode_part(make_floor_div(term, make_int(1 << get_bit_width(type) // 2)))


def make_complex(real: Term, imaginary: Term) -> Term:
    """Return the complex number of two floats, whose width must be a multiple of 8."""
    width = floats.get_float_type(real).width
    return wrap_unsigned(floats.make_stored_bits(real), width) + floats.make_stored_bits(imaginary) * (1 << width)
