"""cumprod and cumlogsumexp."""

import math
from collections.abc import Iterator
from itertools import product
from random import Random

from mpmath import mp

from .dtypes import COMPLEX, FLOATS, FORMATS
from .points import INF, NAN, random_tensor
from .records import Record, Tensor
from .reductions import scan


def records(rng: Random) -> Iterator[Record]:
    flags = list(product((False, True), repeat=2))
    for dtype, (exclusive, reverse) in zip(FLOATS, flags, strict=True):
        form = FORMATS[dtype]
        eps, big = form.epsilon, form.largest / 4
        lines = [[1 + eps, 1 - eps / 2, 3], [2, 0, -5], [INF, -2, 3], [1, NAN, 0]]
        yield scan("cumprod", Tensor(dtype, lines), -1, exclusive, reverse)
        lines = [[mp.log(p) for p in (0.2, 0.3, 0.5)], [big, big, -big]]
        lines += [[-INF, -INF, 1], [1, INF, 2], [1, NAN, 2], [-999, -998, -1e3]]
        lines += [[0, math.log(form.least_normal), -INF]]
        yield scan("cumlogsumexp", Tensor(dtype, lines), -1, exclusive, reverse)
    for i, dtype in enumerate(("i8", "i64", "u16", "u64", *COMPLEX)):
        yield scan("cumprod", random_tensor(rng, dtype, (4,)), 0, *flags[i % 4])
    shapes = ((2, 3, 2), (2, 0), (2, 1), (1, 3, 1, 1, 1, 1, 2, 1))
    for op in ("cumprod", "cumlogsumexp"):
        for shape, (exclusive, reverse) in zip(shapes, flags[::-1], strict=True):
            x = random_tensor(rng, "f32", shape, short=True)
            yield scan(op, x, 1, exclusive, reverse)
        for exclusive, reverse in flags:
            yield scan(op, random_tensor(rng, "f64", (3,)), 0, exclusive, reverse)
