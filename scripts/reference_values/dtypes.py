"""The dtypes, and the one rounding that takes an exact value to each."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mpmath import mp

# A bool, int, float or complex, or an mpmath number, for which there are no stubs.
Number = Any


@dataclass(frozen=True)
class FloatFormat:
    precision: int
    min_exponent: int
    largest: float
    overflow: float = math.inf

    @property
    def epsilon(self) -> float:
        return math.ldexp(1, 1 - self.precision)

    @property
    def least_normal(self) -> float:
        return math.ldexp(1, self.min_exponent)

    @property
    def least(self) -> float:
        return self.least_normal * self.epsilon

    def ulp(self, value: Number) -> float:
        """The gap above the magnitude of a finite value."""
        _, exponent = mp.frexp(max(abs(mp.mpf(value)), self.least_normal))
        return math.ldexp(1, exponent - self.precision)

    def round(self, value: Number) -> float:
        """Rounds to the nearest, ties to even. A float's zero or NaN keeps its sign."""
        if value == 0 or mp.isnan(value):
            return float(value)
        magnitude = abs(mp.mpf(value))
        sign = -1 if value < 0 else 1
        # Far outside the range, an exponent can be too great to make a Fraction.
        if magnitude > 2 * mp.mpf(self.largest):
            return math.copysign(self.overflow, sign)
        if 4 * magnitude < self.least:
            return math.copysign(0, sign)
        ulp = Fraction(self.ulp(magnitude))
        exact = int(magnitude.man) * Fraction(2) ** int(magnitude.exp)
        rounded = round(exact / ulp) * ulp
        return math.copysign(self.overflow if rounded > self.largest else rounded, sign)


FORMATS = {
    "f32": FloatFormat(24, -126, float.fromhex("0x1.fffffep127")),
    "f64": FloatFormat(53, -1022, float.fromhex("0x1.fffffffffffffp1023")),
    "f16": FloatFormat(11, -14, 65504.0),
    "bf16": FloatFormat(8, -126, float.fromhex("0x1.fep127")),
    "f8e4m3fn": FloatFormat(4, -6, 448.0, overflow=math.nan),
    "f8e5m2": FloatFormat(3, -14, 57344.0),
    "f8e4m3fnuz": FloatFormat(4, -7, 240.0, overflow=math.nan),
    "f8e5m2fnuz": FloatFormat(3, -15, 57344.0, overflow=math.nan),
    "f8e8m0": FloatFormat(1, -127, 2.0**127, overflow=math.nan),
    "f4e2m1": FloatFormat(2, 0, 6.0, overflow=6.0),
}
WIDE_FLOATS = ("f32", "f64")
HALF_FLOATS = ("f16", "bf16")
FLOATS = WIDE_FLOATS + HALF_FLOATS
FP8 = ("f8e4m3fn", "f8e5m2")
INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
FNUZ = ("f8e4m3fnuz", "f8e5m2fnuz")
NIBBLES = ("i4", "u4")
PART_DTYPE = {"c64": "f32", "c128": "f64"}
COMPLEX = tuple(PART_DTYPE)
ALL = FLOATS + FP8 + INTEGERS + COMPLEX + ("bool",)


def width(integer_dtype: str) -> int:
    return int(integer_dtype[1:])


def limits(integer_dtype: str) -> tuple[int, int]:
    count = 1 << width(integer_dtype)
    least = -count // 2 if integer_dtype.startswith("i") else 0
    return least, least + count - 1


def round_to(dtype: str, value: Number) -> Number:
    if dtype == "bool":
        return bool(value != 0)
    if dtype in INTEGERS + NIBBLES:
        least, greatest = limits(dtype)
        return (int(value) - least) % (greatest - least + 1) + least
    if dtype in COMPLEX:
        part = FORMATS[PART_DTYPE[dtype]]
        return complex(part.round(value.real), part.round(value.imag))
    nearest = FORMATS[dtype].round(value)
    if nearest == 0 and dtype in FNUZ:
        return 0.0
    if nearest == 0 and dtype == "f8e8m0":
        return FORMATS[dtype].least
    return nearest


def finite_range(dtype: str) -> tuple[Number, Number]:
    if dtype in FORMATS:
        return -FORMATS[dtype].largest, FORMATS[dtype].largest
    return limits(dtype)


def clamp(dtype: str, value: Number) -> Number:
    """Saturates, and leaves the rounding to do. A NaN stays."""
    least, greatest = finite_range(dtype)
    return value if mp.isnan(value) else min(max(value, least), greatest)
