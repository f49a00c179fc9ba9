"""Exact values of the real elementwise functions.

NumPy's doubles give C's special values and the signs of zeros; mpmath gives the rest.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from mpmath import mp

from .dtypes import Number

Function = Callable[..., Number]


@dataclass(frozen=True)
class RealFunction:
    in_doubles: Function
    # None where the result in doubles is always exact.
    in_mpmath: Function | None = None
    defines_zero_sign: bool = True

    def __call__(self, *operands: float) -> Number:
        approximate = float(self.in_doubles(*map(np.float64, operands)))
        # At a zero or an infinity a result is exact, or else a multiple of pi/4 or
        # ln 2, whose double is too far from a narrower tie to round twice.
        special = any(x == 0 or not math.isfinite(x) for x in operands)
        if self.in_mpmath is None or special or math.isnan(approximate):
            return approximate
        exact = self.in_mpmath(*map(mp.mpf, operands))
        return math.copysign(0, approximate) if exact == 0 else exact


def erfc(x: Number) -> Number:
    # mpmath overflows far out, where no dtype could tell the difference.
    return mp.erfc(max(-100, min(x, 100)))


def logaddexp(a: Number, b: Number) -> Number:
    if not (mp.isfinite(a) and mp.isfinite(b)):
        return float(np.logaddexp(float(a), float(b)))
    return max(a, b) + mp.log1p(mp.exp(-abs(mp.mpf(a) - b)))


def floored_quotient(a: Number, b: Number) -> int:
    return Fraction(float(a)) // Fraction(float(b))


def truncated_quotient(a: Number, b: Number) -> int:
    return int(Fraction(float(a)) / Fraction(float(b)))


def round_away(x: Number) -> int:
    whole = int(abs(x) * 2 + 1) // 2
    return -whole if x < 0 else whole


def activation(in_doubles: Function, in_mpmath: Function | None = None) -> RealFunction:
    return RealFunction(in_doubles, in_mpmath, defines_zero_sign=False)


UNARY = {
    "abs": RealFunction(np.abs),
    "negative": RealFunction(np.negative),
    "sign": RealFunction(np.sign, defines_zero_sign=False),
    "floor": RealFunction(np.floor),
    "ceil": RealFunction(np.ceil),
    "trunc": RealFunction(np.trunc),
    "round": RealFunction(np.rint),
    "square": RealFunction(np.square, lambda x: x * x),
    "sqrt": RealFunction(np.sqrt, mp.sqrt),
    "rsqrt": RealFunction(lambda x: 1 / np.sqrt(x), lambda x: 1 / mp.sqrt(x)),
    "reciprocal": RealFunction(np.reciprocal, lambda x: 1 / x),
    "exp": RealFunction(np.exp, mp.exp),
    "expm1": RealFunction(np.expm1, mp.expm1),
    "log": RealFunction(np.log, mp.log),
    "log1p": RealFunction(np.log1p, mp.log1p),
    "sin": RealFunction(np.sin, mp.sin),
    "cos": RealFunction(np.cos, mp.cos),
    "tan": RealFunction(np.tan, mp.tan),
    "asin": RealFunction(np.arcsin, mp.asin),
    "acos": RealFunction(np.arccos, mp.acos),
    "atan": RealFunction(np.arctan, mp.atan),
    "sinh": RealFunction(np.sinh, mp.sinh),
    "cosh": RealFunction(np.cosh, mp.cosh),
    "tanh": RealFunction(np.tanh, mp.tanh),
    "asinh": RealFunction(np.arcsinh, mp.asinh),
    "acosh": RealFunction(np.arccosh, mp.acosh),
    "atanh": RealFunction(np.arctanh, mp.atanh),
    "erf": RealFunction(math.erf, lambda x: 1 - erfc(x)),
    "erfc": RealFunction(math.erfc, erfc),
    "relu": activation(lambda x: np.maximum(x, 0)),
    "sigmoid": activation(
        lambda x: 1 / (1 + np.exp(-x)), lambda x: 1 / (1 + mp.exp(-x))
    ),
    "log_sigmoid": activation(
        lambda x: -np.logaddexp(0, -x), lambda x: -logaddexp(0, -x)
    ),
    "softplus": activation(lambda x: np.logaddexp(0, x), lambda x: logaddexp(0, x)),
    "silu": activation(lambda x: x / (1 + np.exp(-x)), lambda x: x / (1 + mp.exp(-x))),
    "gelu": activation(
        lambda x: x / 2 * math.erfc(-x / math.sqrt(2)),
        lambda x: x / 2 * erfc(-x / mp.sqrt(2)),
    ),
    "round_away": RealFunction(np.trunc, round_away),
    "log2": RealFunction(np.log2, lambda x: mp.log(x, 2)),
    "log10": RealFunction(np.log10, mp.log10),
}

BINARY = {
    "add": RealFunction(np.add, operator.add),
    "subtract": RealFunction(np.subtract, operator.sub),
    "multiply": RealFunction(np.multiply, operator.mul),
    "divide": RealFunction(np.divide, operator.truediv),
    # np.power takes sqrt for an exponent of 0.5, which is not C's pow at -0 or -inf.
    "pow": RealFunction(np.float_power, mp.power),
    "atan2": RealFunction(np.arctan2, mp.atan2),
    "hypot": RealFunction(np.hypot, mp.hypot),
    "fmod": RealFunction(np.fmod),
    "floor_divide": RealFunction(np.divide, floored_quotient, defines_zero_sign=False),
    "remainder": RealFunction(
        np.remainder,
        lambda a, b: a - b * floored_quotient(a, b),
        defines_zero_sign=False,
    ),
    "maximum": RealFunction(np.maximum, defines_zero_sign=False),
    "minimum": RealFunction(np.minimum, defines_zero_sign=False),
    "true_divide": RealFunction(np.divide, operator.truediv),
    "quotient": RealFunction(np.divide, operator.truediv),
    "truncate_divide": RealFunction(
        np.divide, truncated_quotient, defines_zero_sign=False
    ),
    "mixed_mod": RealFunction(np.fmod),
}

COMPARISONS: dict[str, Function] = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
