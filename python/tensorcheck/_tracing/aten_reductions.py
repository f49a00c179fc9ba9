"""PyTorch's reductions, orderings and products."""

import functools
from collections.abc import Sequence
from typing import Any

from . import arithmetic, dtypes, moves, reductions
from .arithmetic import cast, multiply, of
from .aten_table import RULES, as_float, our_dtype, rule
from .formula import Value
from .reductions import Axes, matmul, reduce


def _all_if_none(axes: Axes) -> Axes:
    return None if axes == [] else axes


def _summed(x: Value, dtype: Any) -> Value:
    if dtype is not None:
        return cast(x, our_dtype(dtype))
    return x if dtypes.is_float(x.dtype) else cast(x, "i64")


def _total(
    op: str, x: Value, axes: Axes = None, keepdims: bool = False, dtype: Any = None
) -> Value:
    return reduce(op, _summed(x, dtype), _all_if_none(axes), keepdims)


def _scan(op: str, x: Value, axis: int, dtype: Any = None) -> Value:
    return reductions.along(op, _summed(x, dtype), axis)


def _softmax(op: str, x: Value, axis: int, dtype: Any = None) -> Value:
    return reductions.along(op, as_float(x, dtype or None), axis)


def _extreme(op: str, x: Value, axes: Axes = None, keepdims: bool = False) -> Value:
    return reduce(op, x, _all_if_none(axes), keepdims)


def _extreme_and_place(
    op: str, x: Value, axis: int, keepdims: bool = False
) -> list[Value]:
    return [
        reduce(op, x, axis, keepdims),
        reductions.best_place(f"arg{op}", x, axis, keepdims),
    ]


def _best_place(
    op: str, x: Value, axis: int | None = None, keepdims: bool = False
) -> Value:
    return reductions.best_place(op, x, axis, keepdims)


def _holds(op: str, x: Value, axes: Axes = None, keepdims: bool = False) -> Value:
    return reduce(op, cast(x, "bool"), axes, keepdims)


for op in ("sum", "prod"):
    RULES[op] = functools.partial(_total, op)
    RULES[f"cum{op}"] = functools.partial(_scan, f"cum{op}")
for op in ("max", "min"):
    RULES[f"{op}.default"] = RULES[f"a{op}"] = functools.partial(_extreme, op)
    RULES[f"{op}.dim"] = functools.partial(_extreme_and_place, op)
    RULES[f"arg{op}"] = functools.partial(_best_place, f"arg{op}")
for op in ("softmax", "log_softmax"):
    RULES[op] = RULES[f"_{op}"] = functools.partial(_softmax, op)
for op in ("any", "all"):
    RULES[op] = functools.partial(_holds, op)
RULES["logcumsumexp"] = functools.partial(_scan, "cumlogsumexp")


@rule("mean")
def _mean(
    x: Value, axes: Axes = None, keepdims: bool = False, dtype: Any = None
) -> Value:
    return reduce("mean", as_float(x, dtype), _all_if_none(axes), keepdims)


@rule("logsumexp")
def _logsumexp(x: Value, axes: Axes, keepdims: bool = False) -> Value:
    x, axes = as_float(x), _all_if_none(axes)
    y = reduce("logsumexp", x, axes, keepdims)
    if not dtypes.is_narrow(x.dtype):
        return y
    # PyTorch takes each of these steps in that dtype.
    greatest = x.formula.step("detached", [reduce("max", x, axes, True)], x.dtype)
    rest = of(
        "log", reduce("sum", of("exp", arithmetic.subtract(x, greatest)), axes, True)
    )
    return arithmetic.either(y, moves.reshape(arithmetic.add(rest, greatest), y.shape))


@rule("var.correction")
def _var(
    x: Value, axes: Axes = None, correction: float | None = None, keepdim: bool = False
) -> Value:
    return reductions.variance(
        x, _all_if_none(axes), keepdim, 1 if correction is None else correction
    )


@rule("std.correction")
def _std(x: Value, axes: Axes = None, **options: Any) -> Value:
    wide = arithmetic.widened(arithmetic.taken_in(x))
    return arithmetic.settled(of("sqrt", _var(wide, axes, **options)), x.dtype)


@rule("var_mean.correction")
def _var_mean(
    x: Value, axes: Axes = None, correction: float | None = None, keepdim: bool = False
) -> list[Value]:
    return [_var(x, axes, correction, keepdim), _mean(x, axes, keepdim)]


@rule("linalg_vector_norm", "norm")
def _norm(
    x: Value,
    order: float | None = 2,
    axes: Axes = None,
    keepdims: bool = False,
    dtype: Any = None,
) -> Value:
    return reductions.norm(
        as_float(x, dtype), 2 if order is None else order, _all_if_none(axes), keepdims
    )


@rule("sort")
def _sort(
    x: Value, dim: int = -1, descending: bool = False, stable: bool | None = False
) -> list[Value]:
    return reductions.ordered(x, dim, None, descending, bool(stable))


@rule("topk")
def _topk(
    x: Value, count: int, axis: int = -1, largest: bool = True, is_sorted: bool = True
) -> list[Value]:
    results = reductions.ordered(x, axis, count, largest, stable=False)
    if not is_sorted and count > 1:
        x.formula.unordered += results
    return results


@rule("matmul", "mm", "bmm", "mv", "dot")
def _matmul(a: Value, b: Value, dtype: Any = None) -> Value:
    if a.dtype != b.dtype:
        raise TypeError(f"a product of {a.dtype} and {b.dtype}")
    return (
        matmul(a, b)
        if dtype is None
        else matmul(cast(a, our_dtype(dtype)), cast(b, our_dtype(dtype)))
    )


@rule("_int_mm")
def _int_mm(a: Value, b: Value) -> Value:
    return matmul(cast(a, "i32"), cast(b, "i32"))


@rule("addmm", "baddbmm", "addmv")
def _addmm(bias: Value, a: Value, b: Value, beta: float = 1, alpha: float = 1) -> Value:
    product = multiply(_matmul(a, b), alpha)
    return product if beta == 0 else arithmetic.add(product, multiply(bias, beta))


@rule("linear")
def _linear(x: Value, weight: Value, bias: Value | None = None) -> Value:
    y = _matmul(x, moves.transpose(weight, range(weight.rank)[::-1]))
    return y if bias is None else arithmetic.add(y, bias)


@rule("einsum")
def _einsum(equation: str, operands: Sequence[Value], **_: Any) -> Value:
    return reductions.einsum(equation, operands)
