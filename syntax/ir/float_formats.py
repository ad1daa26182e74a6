"""MLIR's floating-point formats: decodes bit patterns to exact numbers, and encodes numbers with rounding."""

import math
from fractions import Fraction
from typing import Literal, NamedTuple

# A finite non-zero value is a Fraction. Zeros, infinities and NaN are floats, which keep their sign.
FloatValue = Fraction | float

ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
NEAREST_EVEN = ROUNDING_MODES[0]


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    # ieee: infinities and NaNs. x87: the same with a stored leading bit. fn: all ones is NaN.
    # fnuz: the pattern of -0 is NaN. finite: numbers only. scale: an exponent alone, all ones is NaN.
    style: Literal["ieee", "x87", "fn", "fnuz", "finite", "scale"] = "ieee"

    @property
    def width(self) -> int:
        return self.exponent_bits + self.fraction_bits + {"x87": 2, "scale": 0}.get(self.style, 1)

    @property
    def _sign_bit(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def _infinity_bits(self) -> int:
        return self._sign_bit - (1 << self.fraction_bits)

    @property
    def _max_finite_bits(self) -> int:
        if self.style in ("ieee", "x87"):
            return self._infinity_bits - 1
        return self._sign_bit - (2 if self.style in ("fn", "scale") else 1)

    def decode(self, bits: int) -> FloatValue:
        """Return the exact value of the bit pattern `bits`."""
        bits &= (1 << self.width) - 1
        if self.style == "x87":
            bits = (bits >> 64 << 63) | (bits & ((1 << 63) - 1))
        sign, magnitude = -1 if bits & self._sign_bit else 1, bits & (self._sign_bit - 1)
        if magnitude > self._max_finite_bits:
            return sign * math.inf if magnitude == self._infinity_bits and self.fraction_bits else math.nan
        if self.style == "scale":
            return Fraction(2) ** (magnitude - self.bias)
        if magnitude == 0:
            return math.nan if sign < 0 and self.style == "fnuz" else sign * 0.0
        exponent = max(magnitude >> self.fraction_bits, 1)
        significand = magnitude - ((exponent - 1) << self.fraction_bits)
        power = exponent - self.bias - self.fraction_bits
        return Fraction(sign * significand << max(power, 0), 1 << max(-power, 0))

    def encode(self, value: FloatValue, mode: str = NEAREST_EVEN) -> int:
        """Return the bit pattern of `value`, rounded by `mode`."""
        bits = self._encode_implicit_bit(value, mode)
        if self.style == "x87":
            leading_bit = bool(bits & self._infinity_bits)
            return (bits >> 63 << 64) | (leading_bit << 63) | (bits & ((1 << 63) - 1))
        return bits

    def _encode_implicit_bit(self, value: FloatValue, mode: str) -> int:
        if value != value:
            return self._get_nan_bits()
        is_negative = value < 0 or (value == 0 and math.copysign(1, value) < 0)
        if value in (math.inf, -math.inf):
            magnitude = self._max_finite_bits + 1
        else:
            rounds_away = {"upward": not is_negative, "downward": is_negative, "toward_zero": False}.get(mode)
            numerator, denominator = value.as_integer_ratio()
            magnitude = self._round_ratio(abs(numerator), denominator, mode, rounds_away)
            if rounds_away is False:
                magnitude = min(magnitude, self._max_finite_bits)
        if self.style == "scale":
            return self._get_nan_bits() if is_negative or magnitude > self._max_finite_bits else max(magnitude, 0)
        if magnitude > self._max_finite_bits:
            if self.style in ("fn", "fnuz"):
                return self._get_nan_bits() | (self._sign_bit if is_negative else 0)
            magnitude = self._max_finite_bits if self.style == "finite" else self._infinity_bits
        has_sign_bit = is_negative and (magnitude != 0 or self.style != "fnuz")
        return magnitude | (self._sign_bit if has_sign_bit else 0)

    def _round_ratio(self, numerator: int, denominator: int, mode: str, rounds_away: bool | None) -> int:
        """Return the exponent and fraction fields of a positive ratio, with no upper bound on the exponent."""
        if numerator == 0:
            return 0
        power = numerator.bit_length() - denominator.bit_length()
        power -= numerator << max(-power, 0) < denominator << max(power, 0)
        exponent = max(power + self.bias, 0 if self.style == "scale" else 1)
        shift = self.fraction_bits + self.bias - exponent
        unit = denominator << max(-shift, 0)
        significand, remainder = divmod(numerator << max(shift, 0), unit)
        if rounds_away is None:
            tie_rounds_away = mode != NEAREST_EVEN or significand % 2 == 1
            rounds_away = 2 * remainder > unit or (2 * remainder == unit and tie_rounds_away)
        return ((exponent - 1) << self.fraction_bits) + significand + (rounds_away and remainder != 0)

    def _get_nan_bits(self) -> int:
        if self.style in ("ieee", "x87"):
            return self._infinity_bits | (1 << (self.fraction_bits - 1))
        return self._sign_bit - (self.style != "fnuz")

    def format_literal(self, bits: int) -> str:
        """Return a short MLIR literal that parses to exactly `bits`."""
        bits &= (1 << self.width) - 1
        value = self.decode(bits)
        if -1e308 < value < 1e308:
            for digit_count in range(1, 18):
                number = float(f"{float(value):.{digit_count}g}")
                text = repr(number)
                # A wide format must get the same bits whether or not the parser rounds to f64 first.
                if self.encode(number) == bits and (self.width <= 64 or Fraction(text) == value):
                    return text if "." in text else text.replace("e", ".0e")
        return f"0x{bits:0{(self.width + 3) // 4}X}"


FLOAT_FORMATS = {
    "f16": FloatFormat(5, 10, 15),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, "x87"),
    "f128": FloatFormat(15, 112, 16383),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3FN": FloatFormat(4, 3, 7, "fn"),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "fnuz"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "fnuz"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "fnuz"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "scale"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "finite"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "finite"),
    "f4E2M1FN": FloatFormat(2, 1, 1, "finite"),
}
