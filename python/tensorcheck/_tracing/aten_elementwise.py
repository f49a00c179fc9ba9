"""PyTorch's elementwise operations."""

import functools
import math
from typing import Any

from . import arithmetic, dtypes
from .arithmetic import (
    Operand,
    add,
    elementwise,
    multiply,
    of,
    settled,
    subtract,
    taken_in,
    widened,
)
from .aten_table import RULES, as_float, floating, promoted, rule
from .formula import Value

SAME_NAMES = (
    "exp expm1 log log2 log10 log1p sqrt reciprocal sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc erfinv lgamma digamma sigmoid silu selu log_sigmoid atan2 hypot logaddexp"
)
OF_FLOATS = {
    **{name: name for name in SAME_NAMES.split()},
    "true_divide": "divide",
    "i0": "bessel_i0",
    "special_ndtr": "ndtr",
    "special_ndtri": "ndtri",
    "special_log_ndtr": "log_ndtr",
    "special_erfcx": "erfcx",
    "hardsigmoid": "hsigmoid",
    "hardswish": "hswish",
}
OF_NUMBERS = {
    **{
        name: name
        for name in (
            "abs",
            "sign",
            "maximum",
            "minimum",
            "remainder",
            "fmod",
            "floor_divide",
            "relu",
            "relu6",
        )
    },
    **{f"bitwise_{name}": f"bitwise_{name}" for name in ("and", "or", "xor", "not")},
    **dict(zip(("eq", "ne", "lt", "le", "gt", "ge"), arithmetic.COMPARISONS)),
    "neg": "negative",
    "sgn": "sign",
    "square": "square",
    "clamp_min": "maximum",
    "clamp_max": "minimum",
    "max.other": "maximum",
    "min.other": "minimum",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    "__lshift__": "left_shift",
    "__rshift__": "right_shift",
}


def _of_floats(op: str, *operands: Operand) -> Value:
    return elementwise(op, operands, floating(promoted(*operands)))


def _of_numbers(op: str, *operands: Operand) -> Value:
    return elementwise(op, operands, promoted(*operands))


def _rounding(op: str, x: Value) -> Value:
    return of(op, x) if dtypes.is_float(x.dtype) else x


RULES.update(
    {name: functools.partial(_of_floats, op) for name, op in OF_FLOATS.items()}
)
RULES.update(
    {name: functools.partial(_of_numbers, op) for name, op in OF_NUMBERS.items()}
)
RULES.update(
    {op: functools.partial(_of_floats, op) for op in ("isnan", "isinf", "isfinite")}
)
RULES.update(
    {op: functools.partial(_rounding, op) for op in ("floor", "ceil", "trunc")}
)
RULES["round.default"] = functools.partial(_rounding, "round")
for name in ("logical_and", "logical_or", "logical_xor", "logical_not"):
    RULES[name] = functools.partial(arithmetic.logical, name)


def _scaled(x: Operand, alpha: float, dtype: str) -> Operand:
    if alpha == 1:
        return x
    return (
        elementwise("multiply", [x, alpha], dtype)
        if isinstance(x, Value)
        else x * alpha
    )


@rule("add")
def _add(a: Operand, b: Operand, alpha: float = 1) -> Value:
    dtype = promoted(a, b)
    return elementwise("add", [a, _scaled(b, alpha, dtype)], dtype)


@rule("sub")
def _sub(a: Operand, b: Operand, alpha: float = 1) -> Value:
    dtype = promoted(a, b)
    return elementwise("subtract", [a, _scaled(b, alpha, dtype)], dtype)


@rule("rsub")
def _rsub(a: Operand, b: Operand, alpha: float = 1) -> Value:
    return _sub(b, a, alpha)


@rule("mul")
def _mul(a: Operand, b: Operand) -> Value:
    return _of_numbers("multiply", a, b)


@rule("div")
def _div(a: Operand, b: Operand, rounding_mode: str | None = None) -> Value:
    if rounding_mode is None:
        return _of_floats("divide", a, b)
    dtype = promoted(a, b)
    if dtypes.is_float(dtype):
        return of(rounding_mode, elementwise("divide", [a, b], dtype))
    return _of_numbers(
        "floor_divide" if rounding_mode == "floor" else "truncate_divide", a, b
    )


RULES["floor_divide"] = functools.partial(_div, rounding_mode="floor")


@rule("pow")
def _pow(base: Operand, exponent: Operand) -> Value:
    return arithmetic.power(base, exponent, promoted(base, exponent))


@rule("rsqrt")
def _rsqrt(x: Value) -> Value:
    return arithmetic.power(x, -0.5, floating(x.dtype))


@rule("exp2")
def _exp2(x: Value) -> Value:
    x = as_float(x)
    by_exp = settled(of("exp", multiply(widened(x), math.log(2))), x.dtype)
    return arithmetic.either(of("pow", 2, x), by_exp)


@rule("clamp")
def _clamp(x: Value, low: Operand | None = None, high: Operand | None = None) -> Value:
    return arithmetic.clip(arithmetic.cast(x, promoted(x, low, high)), low, high)


@rule("hardtanh")
def _hardtanh(x: Value, low: float = -1, high: float = 1) -> Value:
    return arithmetic.clip(x, low, high)


@rule("where.self", "where.ScalarSelf", "where.ScalarOther", "where.Scalar")
def _where(condition: Value, a: Operand, b: Operand) -> Value:
    return arithmetic.where(condition, a, b, promoted(a, b))


@rule("masked_fill")
def _masked_fill(x: Value, mask: Value, fill: Operand) -> Value:
    return arithmetic.where(mask, fill, x, x.dtype)


@rule("lerp")
def _lerp(start: Value, end: Value, weight: Operand) -> Value:
    share = arithmetic.as_value(start.formula, weight, start.dtype, is_exact=False)
    gap = subtract(end, start)
    from_end = subtract(end, multiply(gap, subtract(1, share)))
    return arithmetic.either(add(start, multiply(gap, share)), from_end)


@rule("addcmul")
def _addcmul(x: Value, a: Value, b: Value, value: float = 1) -> Value:
    return _add(x, _mul(_scaled(a, value, promoted(a, b)), b))


@rule("addcdiv")
def _addcdiv(x: Value, a: Value, b: Value, value: float = 1) -> Value:
    return _add(x, _div(_scaled(a, value, promoted(a, b)), b))


@rule("xlogy")
def _xlogy(a: Operand, b: Operand) -> Value:
    return _of_floats("xlogy", a, b)


@rule("gelu")
def _gelu(x: Value, approximate: str = "none") -> Value:
    return of("gelu_tanh" if approximate == "tanh" else "gelu", x)


@rule("leaky_relu")
def _leaky_relu(x: Value, slope: float = 0.01) -> Value:
    return of("rrelu", x, slope)


@rule("_prelu_kernel")
def _prelu(x: Value, slope: Value) -> Value:
    return of("rrelu", x, slope)


@rule("elu")
def _elu(x: Value, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Value:
    if input_scale == 1:
        return of("scaled_elu", x, alpha=float(alpha), scale=float(scale))
    below = multiply(
        of("expm1", multiply(of("minimum", x, 0), input_scale)), alpha * scale
    )
    return arithmetic.where(of("greater", x, 0), multiply(x, scale), below, x.dtype)


@rule("celu")
def _celu(x: Value, alpha: float = 1) -> Value:
    return _elu(x, alpha, 1, 1 / alpha)


@rule("softplus")
def _softplus(x: Value, beta: float = 1, threshold: float = 20) -> Value:
    wide = widened(taken_in(x))
    smooth = (
        of("softplus", wide)
        if beta == 1
        else of("scaled_softplus", wide, beta=float(beta))
    )
    return settled(
        arithmetic.where(
            of("greater", multiply(wide, beta), threshold), wide, smooth, wide.dtype
        ),
        x.dtype,
    )


@rule("mish")
def _mish(x: Value) -> Value:
    wide = widened(taken_in(x))
    return settled(multiply(wide, of("tanh", of("softplus", wide))), x.dtype)


@rule("threshold")
def _threshold(x: Value, threshold: float, fill: float) -> Value:
    return arithmetic.where(of("less_equal", x, threshold), fill, x, x.dtype)


@rule("dropout", "feature_dropout", "alpha_dropout")
def _dropout(x: Value, chance: float, is_training: bool) -> Value:
    if is_training and chance > 0:
        raise NotImplementedError(
            "it is random while a module trains; call eval(), or pass the mask in"
        )
    return x


@rule("clone", "lift_fresh", "lift_fresh_copy")
def _clone(x: Value, **_: Any) -> Value:
    return x
