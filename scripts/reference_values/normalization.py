"""softmax, log_softmax, layer_norm and rms_norm."""

from collections.abc import Iterator
from random import Random

from mpmath import mp

from .dtypes import FLOATS, FORMATS, WIDE_FLOATS
from .lines import Line, transform_lines
from .points import INF, NAN, random_tensor
from .records import Record, Tensor
from .reductions import greatest, log_total_beyond_greatest, mean, variance


def log_softmax(line: Line) -> Line:
    if not line or mp.isnan(top := greatest(line)):
        return [NAN] * len(line)
    log_total = log_total_beyond_greatest(line)
    return [x - top - log_total for x in line]


def softmax(line: Line) -> Line:
    return [mp.exp(x) for x in log_softmax(line)]


def softmax_record(op: str, x: Tensor, axis: int) -> Record:
    function = softmax if op == "softmax" else log_softmax
    exact = transform_lines(function, x.exact(), axis)
    return Record(op, {"axis": axis}, [x], [Tensor(x.dtype, exact)])


def norm_record(rng: Random, op: str, x: Tensor, epsilon: float) -> Record:
    def normalize(line: Line) -> Line:
        if op == "rms_norm":
            return [v / mp.sqrt(mean([u * u for u in line]) + epsilon) for v in line]
        return [(v - mean(line)) / mp.sqrt(variance(line) + epsilon) for v in line]

    inputs = [x, random_tensor(rng, x.dtype, x.shape[-1:])]
    exact = transform_lines(normalize, x.exact(), -1) * inputs[1].exact()
    if op == "layer_norm":
        inputs.append(random_tensor(rng, x.dtype, x.shape[-1:]))
        exact = exact + inputs[2].exact()
    return Record(op, {"epsilon": epsilon}, inputs, [Tensor(x.dtype, exact)])


def softmax_lines(dtype: str) -> list[Line]:
    form = FORMATS[dtype]
    big = form.largest / 4
    tails = [0, mp.log(form.epsilon) - 3, mp.log(form.least_normal) - 2]
    finite = [tails, [1000, 996, 992], [-big, big, big], [0.1, -0.7, 1.3]]
    return [*finite, [-INF, 0.5, 1], [-INF, -INF, -3], [1, NAN, 2]]


def norm_lines(dtype: str) -> list[Line]:
    form = FORMATS[dtype]
    offset = 1 / form.epsilon
    near_epsilon = [1e-3, -2e-3, 4e-3]
    finite = [[offset, offset + 1, offset + 3], near_epsilon, [0.1, -0.7, 1.3]]
    return [*finite, [3, 3, 3], [0, 0, 0], [form.least, 0, 0], [1, NAN, 2]]


def records(rng: Random) -> Iterator[Record]:
    for op in ("softmax", "log_softmax"):
        for dtype in FLOATS:
            yield softmax_record(op, Tensor(dtype, softmax_lines(dtype)), -1)
        geometries = (((2, 3, 2), 1), ((3, 2), 0), ((1,), 0), ((0, 2), 1), ((2, 0), 1))
        for i, (shape, axis) in enumerate(geometries):
            x = random_tensor(rng, WIDE_FLOATS[i % 2], shape, short=True)
            yield softmax_record(op, x, axis)
    for op in ("layer_norm", "rms_norm"):
        for dtype in FLOATS:
            yield norm_record(rng, op, Tensor(dtype, norm_lines(dtype)), 1e-5)
        for dtype in WIDE_FLOATS:
            for shape, epsilon in (
                ((5,), 1e-12),
                ((2, 2, 2), 0.1),
                ((2, 1), 1e-6),
                ((0, 2), 1e-5),
            ):
                x = random_tensor(rng, dtype, shape, short=True)
                yield norm_record(rng, op, x, epsilon)
