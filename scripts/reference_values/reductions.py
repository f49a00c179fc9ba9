"""Reductions and cumsum. No partial result overflows, since that is unjudged."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

from mpmath import mp

from .dtypes import COMPLEX, FLOATS, FORMATS, INTEGERS, PART_DTYPE, WIDE_FLOATS, Number
from .lines import Line, reduce_lines, transform_lines
from .points import INF, NAN, random_tensor
from .records import Record, Shape, Tensor


def mean(line: Line) -> Number:
    return mp.mpmathify(sum(line)) / len(line) if line else NAN


def sum_of_squares(line: Line) -> Number:
    return sum(x.real**2 + x.imag**2 for x in line)


def variance(line: Line, correction: int = 0) -> Number:
    centre = mean(line)
    return sum_of_squares([x - centre for x in line]) / (len(line) - correction)


def greatest(line: Line) -> Number:
    return NAN if any(map(mp.isnan, line)) else max(line)


def log_total_beyond_greatest(line: Line) -> Number:
    """log(sum(exp(x - max))), through log1p so that a tiny rest survives."""
    *rest, top = sorted(line)
    return mp.log1p(sum(mp.exp(x - top) for x in rest))


def logsumexp(line: Line) -> Number:
    top = greatest(line) if line else -INF
    return top + log_total_beyond_greatest(line) if mp.isfinite(top) else top


REDUCERS: dict[str, Callable[..., Number]] = {
    "sum": sum,
    "mean": mean,
    "prod": math.prod,
    "max": greatest,
    "min": lambda line: -greatest([-x for x in line]),
    "logsumexp": logsumexp,
    "norm": lambda line: mp.sqrt(sum_of_squares(line)),
    "var": variance,
    "all": all,
    "any": any,
    "sum_of_squares": sum_of_squares,
    "std": lambda line, correction: mp.sqrt(variance(line, correction)),
}
SCANS = {"cumsum": "sum", "cumprod": "prod", "cumlogsumexp": "logsumexp"}
SPREADS = ("var", "std")
OF_MODULI = ("norm", "sum_of_squares", *SPREADS)
OTHER_DTYPES = {
    "sum": INTEGERS + COMPLEX,
    "prod": INTEGERS + COMPLEX,
    "mean": INTEGERS + COMPLEX,
    "max": (*INTEGERS, "bool"),
    "min": (*INTEGERS, "bool"),
    **dict.fromkeys(OF_MODULI, COMPLEX),
}
NEED_AN_ELEMENT = ("max", "min", *SPREADS)

# Shape, axes and keepdims.
GEOMETRIES: list[tuple[Shape, list[int], bool]] = [
    ((2, 2, 3), [0, 2], True),
    ((3, 2), [0], False),
    ((2, 2), [0, 1], False),
    ((2,), [], True),
    ((), [], False),
    ((0, 2), [1], False),
    ((2, 0), [1], True),
]


def reduction(
    op: str, x: Tensor, axes: list[int], keepdims: bool = False, correction: int = 0
) -> Record:
    attrs: dict[str, object] = {"axes": axes, "keepdims": keepdims}
    reducer = REDUCERS[op]
    if op in SPREADS:
        attrs["correction"] = correction
        reducer = partial(reducer, correction=correction)
    exact = reduce_lines(reducer, x.exact(), axes, keepdims)
    dtype = PART_DTYPE.get(x.dtype, x.dtype) if op in OF_MODULI else x.dtype
    if op == "mean" and dtype in INTEGERS:
        dtype = "f32"
    return Record(op, attrs, [x], [Tensor(dtype, exact)])


def weighted_mean(x: Tensor, weights: Tensor, axis: int, keepdims: bool) -> Record:
    def average(line: Line) -> Number:
        return mp.fdot(line, weights.exact()) / sum(weights.exact())

    exact = reduce_lines(average, x.exact(), [axis], keepdims)
    attrs = {"axis": axis, "keepdims": keepdims}
    return Record("weighted_mean", attrs, [x, weights], [Tensor(x.dtype, exact)])


def hard_lines(op: str, dtype: str) -> list[Line]:
    form = FORMATS[dtype]
    eps, least, big = form.epsilon, form.least, form.largest / 4
    match op:
        case "sum" | "mean":
            cancelling = [[big, 1, -big], [0.1, 0.2, -0.3], [least, least, 3 * least]]
            near_ties = [
                [1, eps / 2, 0],
                [1, eps / 2, least],
                [1 + eps, eps / 2, -least],
            ]
            return [*cancelling, *near_ties, [INF, 1, 2], [INF, -INF, 1], [1, NAN, 2]]
        case "prod":
            finite = [[1 + eps, 1 - eps / 2, 3], [least, 0.5, 3], [least, least, -1]]
            return [*finite, [0, 5, -2], [INF, -2, 3], [1, NAN, 0]]
        case "max" | "min":
            finite = [[-3, -1, -2], [least, 0, -least]]
            return [*finite, [NAN, 1, INF], [1, -INF, NAN], [-INF] * 3, [INF] * 3]
        case "logsumexp":
            cancelling = [[mp.log(p) for p in (0.2, 0.3, 0.5)], [-mp.log(3)] * 3]
            far = [
                [0, mp.log(form.least_normal), -INF],
                [big, big, -big],
                [-999, -998, -1e3],
            ]
            return [*cancelling, *far, [-INF] * 3, [1, INF, 2], [1, NAN, -INF]]
        case "norm" | "sum_of_squares":
            finite = [[2, -3, 6], [least, least, -least], [1, mp.sqrt(eps), least]]
            return [*finite, [mp.sqrt(big)] * 3, [0, 0, 0], [1, -INF, 2], [NAN, 1, 2]]
    offset = 1 / eps
    return [[offset, offset + 1, offset + 3], [1, 1 + eps, 1], [0.1] * 3, [1, NAN, 2]]


def scan(op: str, x: Tensor, axis: int, exclusive: bool, reverse: bool) -> Record:
    def running(line: Line) -> Line:
        step = -1 if reverse else 1
        ordered = line[::step]
        prefixes = [ordered[: i + (not exclusive)] for i in range(len(line))]
        return [REDUCERS[SCANS[op]](prefix) for prefix in prefixes][::step]

    attrs = {"axis": axis, "exclusive": exclusive, "reverse": reverse}
    exact = transform_lines(running, x.exact(), axis)
    return Record(op, attrs, [x], [Tensor(x.dtype, exact)])


def numeric_reductions(rng: Random, op: str) -> Iterator[Record]:
    for dtype in FLOATS:
        for correction in (0, 1) if op in SPREADS else (0,):
            x = Tensor(dtype, hard_lines(op, dtype))
            yield reduction(op, x, [-1], correction=correction)
    for dtype in WIDE_FLOATS + OTHER_DTYPES.get(op, ()):
        yield reduction(op, random_tensor(rng, dtype, (5,)), [0])


def records(rng: Random) -> Iterator[Record]:
    for op in REDUCERS:
        logical = op in ("all", "any")
        if logical:
            yield reduction(op, Tensor("bool", list(product((0, 1), repeat=2))), [1])
        else:
            yield from numeric_reductions(rng, op)
        for i, (shape, axes, keepdims) in enumerate(GEOMETRIES):
            if op in NEED_AN_ELEMENT and any(shape[axis] == 0 for axis in axes):
                continue
            dtype = "bool" if logical else WIDE_FLOATS[i % 2]
            x = random_tensor(rng, dtype, shape, short=True)
            yield reduction(op, x, axes, keepdims)
    # An accumulator of the input's own dtype would stall, or overflow.
    yield reduction("sum", Tensor("bf16", [256] + [1] * 40), [0])
    yield reduction("sum", Tensor("f16", [[6e4, 6e4, -6e4], [6e4, 6e4, 1]]), [1])
    yield reduction("norm", Tensor("f16", [3e4, 4e4]), [0])
    weighings = (((2, 3, 2), 1), ((4,), 0), ((2, 1, 1, 1, 1, 1, 1, 2), 0), ((0, 2), -1))
    for dtype, (shape, axis) in zip(FLOATS, weighings, strict=True):
        weights = Tensor(dtype, [rng.uniform(0.1, 2) for _ in range(shape[axis])])
        x = random_tensor(rng, dtype, shape)
        yield weighted_mean(x, weights, axis, keepdims=axis == 1)
    flags = list(product((False, True), repeat=2))
    for i, dtype in enumerate(FLOATS + INTEGERS + COMPLEX):
        yield scan("cumsum", random_tensor(rng, dtype, (4,)), 0, *flags[i % 4])
    for dtype, (exclusive, reverse) in product(WIDE_FLOATS, flags):
        x = Tensor(dtype, [[2.0**60, 1, -(2.0**60), 0.5], [1, INF, 2, -INF]])
        yield scan("cumsum", x, -1, exclusive, reverse)
    for shape in ((2, 3, 2), (2, 0), (0, 2)):
        yield scan(
            "cumsum", random_tensor(rng, "f32", shape, short=True), 1, True, True
        )
