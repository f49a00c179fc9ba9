"""Steps along axes, and products of matrices."""

import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import arithmetic, dtypes, moves
from .arithmetic import of, settled, taken_in
from .formula import Value

Axes = int | Sequence[int] | None


def axes_of(x: Value, axes: Axes) -> list[int]:
    if axes is None or x.rank == 0:
        return list(range(x.rank))
    listed = [axes] if isinstance(axes, int) else axes
    return sorted(moves.axis_of(axis, x.rank) for axis in listed)


def reduce(op: str, x: Value, axes: Axes, keepdims: bool, **attrs: Any) -> Value:
    is_exact = op in ("max", "min", "any", "all")
    source = x if is_exact or op == "sum" else taken_in(x)
    y = x.formula.step(
        op, [source], x.dtype, axes=axes_of(x, axes), keepdims=keepdims, **attrs
    )
    return y if is_exact else settled(y)


def variance(x: Value, axes: Axes, keepdims: bool, correction: float) -> Value:
    wide = arithmetic.widened(taken_in(x))
    if correction in (0, 1):
        return settled(
            reduce("var", wide, axes, keepdims, correction=int(correction)), x.dtype
        )
    count = math.prod(x.shape[axis] for axis in axes_of(x, axes))
    squares = arithmetic.multiply(reduce("var", wide, axes, keepdims), count)
    return settled(arithmetic.divide(squares, max(count - correction, 0)), x.dtype)


def norm(x: Value, order: float, axes: Axes, keepdims: bool) -> Value:
    if order == 2:
        return reduce("norm", x, axes, keepdims)
    size = of("abs", x)
    if math.isinf(order):
        return reduce("max" if order > 0 else "min", size, axes, keepdims)
    if order in (0, 1):
        terms = size if order == 1 else arithmetic.cast(of("not_equal", x, 0), x.dtype)
        return reduce("sum", terms, axes, keepdims)
    total = reduce("sum", arithmetic.power(size, order, x.dtype), axes, keepdims)
    return arithmetic.power(total, 1 / order, x.dtype)


def along(op: str, x: Value, axis: int) -> Value:
    """A scan or a softmax."""
    line = taken_in(x if x.rank else moves.flatten(x))
    y = x.formula.step(op, [line], x.dtype, axis=moves.axis_of(axis, x.rank))
    return settled(moves.reshape(y, x.shape))


def best_place(op: str, x: Value, axis: int | None, keepdims: bool) -> Value:
    if axis is None or x.rank == 0:
        y = x.formula.step(op, [moves.flatten(x)], "i64", axis=0)
        return moves.reshape(y, (1,) * x.rank if keepdims else ())
    return x.formula.step(
        op, [x], "i64", axis=moves.axis_of(axis, x.rank), keepdims=keepdims
    )


def ordered(
    x: Value, axis: int, count: int | None, descending: bool, stable: bool
) -> list[Value]:
    axis = moves.axis_of(axis, x.rank)
    count = x.shape[axis] if count is None else count
    return x.formula.results(
        "order",
        [x],
        [x.dtype, "i64"],
        axis=axis,
        count=count,
        descending=descending,
        stable=stable,
    )


def matmul(a: Value, b: Value) -> Value:
    """As in NumPy."""
    left = moves.reshape(a, (1, *a.shape)) if a.rank == 1 else a
    right = moves.reshape(b, (*b.shape, 1)) if b.rank == 1 else b
    if right.rank == 2 and left.rank > 2:
        # One product, whose gradient is then one sum.
        rows = moves.reshape(left, (math.prod(left.shape[:-1]), left.shape[-1]))
        y = moves.reshape(matmul(rows, right), (*left.shape[:-1], right.shape[1]))
    else:
        y = settled(
            a.formula.step(
                "matmul", [_factor(left, right), _factor(right, left)], a.dtype
            )
        )
    shape = y.shape[:-2] + y.shape[-2:-1] * (a.rank > 1) + y.shape[-1:] * (b.rank > 1)
    return moves.reshape(y, shape)


def _factor(x: Value, other: Value) -> Value:
    if not (x.formula.with_gradient and dtypes.is_narrow(x.dtype)):
        return x
    batch = np.broadcast_shapes(x.shape[:-2], other.shape[:-2])
    return taken_in(x, (*batch, *x.shape[-2:]))


def _labels(equation: str, operands: Sequence[Value]) -> tuple[list[str], str]:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)
    counts = [
        x.rank - len(term) + 3 if "..." in term else 0
        for term, x in zip(terms, operands)
    ]
    dots = spare[: max(counts)]
    terms = [
        term.replace("...", dots[len(dots) - count :])
        for term, count in zip(terms, counts)
    ]
    once = sorted(
        letter for letter in set(left) if letter.isalpha() and left.count(letter) == 1
    )
    return terms, right.replace("...", dots) if arrow else dots + "".join(once)


def _with_only(x: Value, labels: str, wanted: str) -> tuple[Value, str]:
    for letter in dict.fromkeys(labels):
        while labels.count(letter) > 1:
            first, second = labels.index(letter), labels.rindex(letter)
            x = moves.diagonal(x, 0, first, second)
            labels = (
                labels[:first]
                + labels[first + 1 : second]
                + labels[second + 1 :]
                + letter
            )
    if summed := [i for i, letter in enumerate(labels) if letter not in wanted]:
        x = reduce("sum", x, summed, False)
    return x, "".join(letter for letter in labels if letter in wanted)


def _grouped(
    x: Value, labels: str, groups: Sequence[str], extents: dict[str, int]
) -> Value:
    order = "".join(groups)
    x = moves.transpose(x, [labels.index(letter) for letter in order])
    x = moves.broadcast(x, [extents[letter] for letter in order])
    return moves.reshape(
        x, [math.prod(extents[letter] for letter in group) for group in groups]
    )


def einsum(equation: str, operands: Sequence[Value]) -> Value:
    """From left to right."""
    terms, result = _labels(equation, operands)
    extents: dict[str, int] = {}
    for term, x in zip(terms, operands, strict=True):
        for letter, extent in zip(term, x.shape, strict=True):
            extents[letter] = extents.get(letter, 1) if extent == 1 else extent
    y, own = _with_only(operands[0], terms[0], result + "".join(terms[1:]))
    for i in range(1, len(terms)):
        later = result + "".join(terms[i + 1 :])
        x, theirs = _with_only(operands[i], terms[i], later + own)
        batch = "".join(
            letter for letter in own if letter in theirs and letter in later
        )
        summed = "".join(letter for letter in own if letter not in later)
        rows = "".join(letter for letter in own if letter not in theirs)
        columns = "".join(letter for letter in theirs if letter not in own)
        y = matmul(
            _grouped(y, own, [batch, rows, summed], extents),
            _grouped(x, theirs, [batch, summed, columns], extents),
        )
        own = batch + rows + columns
        y = moves.reshape(y, [extents[letter] for letter in own])
    return moves.transpose(y, [own.index(letter) for letter in result])
