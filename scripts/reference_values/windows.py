"""conv, max_pool and avg_pool, computed a tap at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np

from .dtypes import COMPLEX, FLOATS, WIDE_FLOATS
from .points import INF, NAN, random_tensor
from .records import Record, Shape, Tensor
from .reductions import greatest


@dataclass(frozen=True)
class Axis:
    extent: int
    window: int
    stride: int = 1
    dilation: int = 1
    explicit_pads: tuple[int, int] = (0, 0)

    @property
    def reach(self) -> int:
        return (self.window - 1) * self.dilation + 1

    def pads(self, padding: str) -> tuple[int, int]:
        if not padding.startswith("same"):
            return self.explicit_pads
        last_start = (self.extent - 1) // self.stride * self.stride
        total = max(last_start + self.reach - self.extent, 0)
        less, more = total // 2, total - total // 2
        return (less, more) if padding == "same_upper" else (more, less)

    def windows(self, padding: str, ceil_mode: bool) -> list[range]:
        """The coordinates of each window's taps, less any past the pads."""
        begin, end = self.pads(padding)
        limit = self.extent + end
        last_start = limit - self.reach + (self.stride - 1 if ceil_mode else 0)
        starts = list(range(-begin, last_start + 1, self.stride))
        # PyTorch drops a last window that would start past the input.
        if ceil_mode and starts[-1] >= self.extent:
            starts.pop()
        return [range(s, min(s + self.reach, limit), self.dilation) for s in starts]


class Geometry:
    def __init__(self, padding: str, *axes: Axis, ceil_mode: bool = False) -> None:
        self.padding, self.axes, self.ceil_mode = padding, axes, ceil_mode
        self.windows = [axis.windows(padding, ceil_mode) for axis in axes]
        self.input = tuple(axis.extent for axis in axes)
        self.window = tuple(axis.window for axis in axes)
        self.output = tuple(map(len, self.windows))
        self.dilated = any(axis.dilation > 1 for axis in axes)

    def attrs(self) -> dict[str, object]:
        return {
            "strides": [axis.stride for axis in self.axes],
            "dilations": [axis.dilation for axis in self.axes],
            "padding": self.padding,
            "pads_begin": [axis.pads(self.padding)[0] for axis in self.axes],
            "pads_end": [axis.pads(self.padding)[1] for axis in self.axes],
        }

    def taps(self, position: list[int]) -> list[Shape]:
        """The coordinates that an output position covers, in the window's order."""
        return list(
            product(*(w[i] for w, i in zip(self.windows, position, strict=True)))
        )

    def holds(self, tap: Shape) -> bool:
        return all(0 <= i < n for i, n in zip(tap, self.input, strict=True))


GEOMETRIES = [
    Geometry("valid", Axis(7, 2, stride=2, dilation=3)),
    Geometry("explicit", Axis(5, 3, stride=2, explicit_pads=(2, 1))),
    Geometry("same_upper", Axis(4, 2), Axis(3, 3, stride=2)),
    Geometry("same_lower", Axis(4, 3, stride=2), Axis(3, 2)),
    Geometry("same_lower", Axis(5, 2, dilation=3)),
    Geometry("same_upper", Axis(6, 1, stride=3)),
    Geometry(
        "explicit",
        Axis(2, 2),
        Axis(1, 2, explicit_pads=(0, 1)),
        Axis(3, 2, 2, 1, (1, 0)),
    ),
]
CEIL_GEOMETRIES = [
    Geometry("valid", Axis(5, 2, stride=2), Axis(4, 3, stride=2), ceil_mode=True),
    # The last window overhangs the pads; in the next, it would start in them.
    Geometry("explicit", Axis(6, 3, stride=2, explicit_pads=(1, 1)), ceil_mode=True),
    Geometry("explicit", Axis(5, 2, stride=2, explicit_pads=(1, 1)), ceil_mode=True),
    Geometry("explicit", Axis(6, 2, 2, 2, (1, 1)), ceil_mode=True),
]
PLAIN = Geometry("explicit", Axis(4, 3, explicit_pads=(1, 0)))


def conv(x: Tensor, w: Tensor, geometry: Geometry) -> Record:
    images, filters = x.exact(), w.exact()
    group_inputs = w.shape[1]
    groups = x.shape[1] // group_inputs
    exact = np.zeros((x.shape[0], w.shape[0], *geometry.output), dtype=object)
    for index in np.ndindex(exact.shape):
        n, o, *position = index
        first_channel = o // (w.shape[0] // groups) * group_inputs
        exact[index] = sum(
            images[(n, first_channel + c, *tap)] * weight
            for c in range(group_inputs)
            for tap, weight in zip(
                geometry.taps(position), filters[o, c].flat, strict=True
            )
            if geometry.holds(tap)
        )
    attrs = {**geometry.attrs(), "groups": groups}
    return Record("conv", attrs, [x, w], [Tensor(x.dtype, exact)])


def pool(op: str, x: Tensor, geometry: Geometry, count_pads: bool = False) -> Record:
    images = x.exact()
    exact = np.zeros(x.shape[:2] + geometry.output, dtype=object)
    for index in np.ndindex(exact.shape):
        n, c, *position = index
        taps = geometry.taps(position)
        line = [images[(n, c, *tap)] for tap in taps if geometry.holds(tap)]
        divisor = len(taps) if count_pads else len(line)
        exact[index] = greatest(line) if op == "max_pool" else sum(line) / divisor
    attrs = {
        "window": geometry.window,
        **geometry.attrs(),
        "ceil_mode": geometry.ceil_mode,
    }
    if op == "avg_pool":
        del attrs["dilations"]
        attrs["count_include_pad"] = count_pads
    return Record(op, attrs, [x], [Tensor(x.dtype, exact)])


def conv_records(rng: Random) -> Iterator[Record]:
    def draw(dtype: str, geometry: Geometry, channels: Shape, short: bool) -> Record:
        n, c, o, groups = channels
        x = random_tensor(rng, dtype, (n, c, *geometry.input), short)
        w = random_tensor(rng, dtype, (o, c // groups, *geometry.window), short)
        return conv(x, w, geometry)

    for dtype in FLOATS + COMPLEX:
        yield draw(dtype, PLAIN, (1, 1, 1, 1), short=False)
    for dtype, geometry in product(WIDE_FLOATS, GEOMETRIES):
        yield draw(dtype, geometry, (1, 2, 2, 1), short=True)
    # Grouped, depthwise with a multiplier, and an empty batch.
    for dtype, channels in product(
        WIDE_FLOATS, ((2, 4, 6, 2), (1, 3, 6, 3), (0, 1, 2, 1))
    ):
        yield draw(dtype, GEOMETRIES[0], channels, short=True)
    # Pads so wide that some windows hold nothing else.
    wide_pads = Geometry("explicit", Axis(2, 2, explicit_pads=(3, 2)))
    yield draw("f32", wide_pads, (1, 1, 1, 1), short=True)
    x = Tensor("f32", [[[INF, 1, 2, NAN]], [[2.0**60, 1, 2.0**60, 1]]])
    yield conv(x, Tensor("f32", [[[1, 3, -1]]]), PLAIN)


def pool_records(rng: Random) -> Iterator[Record]:
    cases = [
        (random_tensor(rng, dtype, (1, 1, *geometry.input), short=True), geometry)
        for dtype, geometry in product(WIDE_FLOATS, GEOMETRIES + CEIL_GEOMETRIES)
    ]
    for dtype in FLOATS:
        images = [
            [[-3, -0.1, -2, -5], [1, 2, 3, NAN]],
            [[-INF, -INF, 1, INF], [4096, 0.1, -4096, 1]],
        ]
        cases.append((Tensor(dtype, images), PLAIN))
    cases.append((random_tensor(rng, "f32", (0, 2, 4)), PLAIN))
    for x, geometry in cases:
        yield pool("max_pool", x, geometry)
        for count_pads in () if geometry.dilated else (False, True):
            yield pool("avg_pool", x, geometry, count_pads)
    for dtype in ("i8", "u8", "i32"):
        yield pool("max_pool", Tensor(dtype, [[[-128, -128, -3, 7]]]), PLAIN)


def records(rng: Random) -> Iterator[Record]:
    yield from conv_records(rng)
    yield from pool_records(rng)
