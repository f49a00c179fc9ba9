"""Steps that compute, in a framework's dtypes.

A step in 16 bits may be rounded so, and one on integers wraps.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import dtypes, moves
from .formula import Formula, Value

Operand = Value | bool | int | float
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
PREDICATES = (*COMPARISONS, "isnan", "isinf", "isfinite")
# Each result is one of their operands, or needs no more digits.
EXACT = (
    *PREDICATES,
    *("abs", "negative", "sign", "floor", "ceil", "trunc", "round", "relu", "relu6"),
    *("maximum", "minimum", "clip", "fmod", "max", "min"),
)


def formula_of(operands: Sequence[Any]) -> Formula:
    return next(x.formula for x in operands if isinstance(x, Value))


def cast(x: Value, dtype: str) -> Value:
    if x.dtype == dtype:
        return x
    if dtypes.is_float(x.dtype) and dtypes.holds(dtype, x.dtype):
        wide = dataclasses.replace(x, dtype=dtype)
        # Its gradient is cast back.
        if x.formula.with_gradient and dtypes.is_narrow(x.dtype):
            return x.formula.step("rounded_to", [wide], dtype, dtype=x.dtype)
        return wide
    return x.formula.step("cast", [x], dtype, to=dtype)


def widened(x: Value) -> Value:
    """For the inside of an operation that frameworks fuse."""
    return dataclasses.replace(x, dtype="f32") if dtypes.is_narrow(x.dtype) else x


def settled(y: Value, dtype: str | None = None) -> Value:
    """Returns an exact result as the framework holds it."""
    dtype = dtype or y.dtype
    if dtypes.is_narrow(dtype):
        return y.formula.step("rounded_to", [y], dtype, dtype=dtype)
    if dtypes.is_float(dtype):
        return dataclasses.replace(y, dtype=dtype)
    return y.formula.step("cast", [y], dtype, to=dtype)


def constant(
    formula: Formula, number: float, dtype: str, may_round: bool = True
) -> Value:
    if not dtypes.is_float(dtype):
        return formula.literal(
            np.array(number).astype(np.int64 if number < 2**63 else np.uint64), dtype
        )
    value = formula.number(number, dtype)
    nearest = dtypes.rounded(number, dtype)
    if not may_round or nearest == number or math.isnan(number):
        return value
    if math.isinf(nearest):
        return formula.number(nearest, dtype)
    return formula.step("rounded_to", [value], dtype, dtype=dtype)


def full(formula: Formula, shape: Sequence[int], number: float, dtype: str) -> Value:
    return moves.broadcast(constant(formula, number, dtype), shape)


def positions(formula: Formula, count: int) -> Value:
    return formula.step("positions", [], "i64", count=count)


def as_value(formula: Formula, x: Operand, dtype: str, is_exact: bool = True) -> Value:
    if isinstance(x, Value):
        return cast(x, dtype)
    if dtypes.is_integer(dtype) and abs(x) < 2**53:
        return formula.number(int(x), dtype)
    return constant(formula, x, dtype, is_exact or dtypes.is_narrow(dtype))


def taken_in(x: Value, shape: Sequence[int] | None = None) -> Value:
    """Marks the operand of a step whose gradient is as narrow as it is."""
    if not (x.formula.with_gradient and dtypes.is_narrow(x.dtype) and x.inputs):
        return x
    # Each term is rounded before those of a broadcast are added up.
    x = moves.broadcast(x, x.shape if shape is None else shape)
    return x.formula.step("operand_in", [x], x.dtype, dtype=x.dtype)


def elementwise(
    op: str, operands: Sequence[Operand], dtype: str, **attrs: Any
) -> Value:
    formula = formula_of(operands)
    args = [as_value(formula, x, dtype, op in EXACT) for x in operands]
    if op in PREDICATES:
        return formula.step(op, args, "bool")
    if formula.with_gradient and dtypes.is_narrow(dtype):
        shape = np.broadcast_shapes(*(x.shape for x in args))
        args = [
            x if op in EXACT and x.shape == shape else taken_in(x, shape) for x in args
        ]
    y = formula.step(op, args, dtype, **attrs)
    if op == "logaddexp":
        # Kernels take it as they do a log-sum-exp.
        pair = moves.stack([moves.broadcast(x, y.shape) for x in args], -1)
        y = either(
            y, formula.step("logsumexp", [pair], dtype, axes=[y.rank], keepdims=False)
        )
    stays = op in EXACT and (dtypes.is_float(dtype) or op not in ("negative", "abs"))
    return y if stays else settled(y)


def of(op: str, *operands: Operand, **attrs: Any) -> Value:
    """A step in the dtype of its first tensor."""
    dtype = next(x.dtype for x in operands if isinstance(x, Value))
    return elementwise(op, operands, dtype, **attrs)


def add(a: Operand, b: Operand) -> Value:
    return of("add", a, b)


def subtract(a: Operand, b: Operand) -> Value:
    return of("subtract", a, b)


def multiply(a: Operand, b: Operand) -> Value:
    is_one = not isinstance(b, Value) and b == 1
    return a if is_one and isinstance(a, Value) else of("multiply", a, b)


def divide(a: Operand, b: Operand) -> Value:
    return of("divide", a, b)


def either(a: Value, b: Value) -> Value:
    return a.formula.step("either", [a, b], a.dtype)


def where(condition: Value, a: Operand, b: Operand, dtype: str) -> Value:
    formula = condition.formula
    branches = [
        cast(x, dtype) if isinstance(x, Value) else constant(formula, x, dtype)
        for x in (a, b)
    ]
    return formula.step("where", [cast(condition, "bool"), *branches], dtype)


def logical(op: str, *operands: Operand) -> Value:
    formula = formula_of(operands)
    return formula.step(op, [as_value(formula, x, "bool") for x in operands], "bool")


def power(base: Operand, exponent: Operand, dtype: str) -> Value:
    if isinstance(exponent, Value) or not isinstance(base, Value):
        if not dtypes.is_float(dtype):
            raise formula_of([base, exponent]).refuse(
                "a power of integers", "its exponent must be a number"
            )
        return elementwise("pow", [base, exponent], dtype)
    x = cast(base, dtype)
    if exponent == 1:
        return x
    named = {2: "square", 0.5: "sqrt", -0.5: "rsqrt", -1: "reciprocal"}
    if exponent in named:
        # A framework may round the root before it divides.
        return (
            either(of("rsqrt", x), divide(1, of("sqrt", x)))
            if exponent == -0.5
            else of(named[exponent], x)
        )
    y = of("pow", x, exponent)
    if exponent in (3, -2) and dtypes.is_narrow(dtype):
        square = of("square", x)
        return either(y, multiply(square, x) if exponent == 3 else divide(1, square))
    return y


def clip(x: Value, low: Operand | None, high: Operand | None) -> Value:
    x = x if low is None else of("maximum", x, low)
    return x if high is None else of("minimum", x, high)


def triangle(x: Value, offset: int, is_upper: bool) -> Value:
    rows = moves.reshape(positions(x.formula, x.shape[-2]), (x.shape[-2], 1))
    beyond = subtract(positions(x.formula, x.shape[-1]), rows)
    return where(
        of("greater_equal" if is_upper else "less_equal", beyond, offset), x, 0, x.dtype
    )


def arange(
    formula: Formula, start: float, end: float, step: float, dtype: str
) -> Value:
    y = positions(formula, max(math.ceil((end - start) / step), 0))
    if not all(float(number).is_integer() for number in (start, step)):
        y = cast(y, "f64")
    y = multiply(y, step)
    return cast(add(y, start) if start != 0 else y, dtype)
