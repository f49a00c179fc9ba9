"""The three peers' sources of shapes and values."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from builder import require
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from tensors import NUMPY, Shape, finfo, kind, narrow, widen

Fits = Callable[[list[int]], bool]


def _up_to(options: Sequence[int], most: int) -> list[int]:
    return [rank for rank in options if rank <= most] or [options[0]]


class RandomDraw:
    """What the two peers without shrinking share."""

    max_elements: int
    layouts: frozenset[str] = frozenset()
    max_rank: int
    max_broadcast_rank: int

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def size(self, rank: int, budget: int) -> int:
        raise NotImplementedError

    def smaller(self, size: int) -> int:
        raise NotImplementedError

    def reals(self, shape: Shape) -> np.ndarray:
        raise NotImplementedError

    def integer_bound(self, dtype: str) -> int:
        raise NotImplementedError

    def integer(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most, endpoint=True))

    def pick(self, options: Sequence[int]) -> int:
        return options[self.integer(0, len(options) - 1)]

    def rank(self, options: Sequence[int]) -> int:
        return self.pick(_up_to(options, self.max_rank))

    def sizes(self, count: int, rank: int, fits: Fits) -> list[int]:
        return self._reduce(
            [self.size(rank, self.max_elements) for _ in range(count)], fits
        )

    def broadcastable(
        self, count: int, least: int, most: int, budget: int
    ) -> list[Shape]:
        rank = self.pick(_up_to(range(least, most + 1), self.max_broadcast_rank))
        sizes = [self.size(rank, budget) for _ in range(rank)]
        whole = self._reduce(sizes, lambda s: math.prod(s) <= budget)
        shapes = [tuple(whole)] * count
        for i in range(count):
            if self.integer(0, 1):
                kept = whole[self.integer(0, rank - least) :]
                shapes[i] = tuple(n if self.integer(0, 2) else 1 for n in kept)
        return shapes

    def values(
        self, dtype: str, shape: Shape, finite: bool, largest: float
    ) -> np.ndarray:
        if kind(dtype) == "b":
            return self.integers(dtype, shape, 0, 1)
        if kind(dtype) in "iu":
            info, bound = np.iinfo(NUMPY[dtype]), self.integer_bound(dtype)
            return self.integers(
                dtype, shape, max(info.min, -bound), min(info.max, bound)
            )
        return (
            self.reals(shape) + 1j * self.reals(shape)
            if kind(dtype) == "c"
            else self.reals(shape)
        )

    def integers(self, dtype: str, shape: Shape, least: int, most: int) -> np.ndarray:
        return self.rng.integers(least, most, shape, endpoint=True)

    def untie(self, values: np.ndarray, dtype: str, axis: int) -> np.ndarray:
        return values

    def _reduce(self, sizes: list[int], fits: Fits) -> list[int]:
        while not fits(sizes):
            large = [i for i, size in enumerate(sizes) if size > 1]
            require(large)
            i = self.pick(large)
            sizes[i] = self.smaller(sizes[i])
        return sizes


class UniformDraw(RandomDraw):
    max_elements, max_rank, max_broadcast_rank = 9999, 5, 3

    def size(self, rank: int, budget: int) -> int:
        return self.integer(0, min(255, int(budget ** (1 / rank))))

    def smaller(self, size: int) -> int:
        return self.integer(1, size - 1)

    def reals(self, shape: Shape) -> np.ndarray:
        return self.rng.uniform(-1, 1, shape)

    def integer_bound(self, dtype: str) -> int:
        return 1 << (40 if dtype.endswith("64") else 20)

    def untie(self, values: np.ndarray, dtype: str, axis: int) -> np.ndarray:
        length = values.shape[axis]
        pool = np.unique(
            widen(narrow(self.values(dtype, (8 * length,), True, 1), dtype), dtype)
        )
        pool = pool[(pool == 0) | (np.abs(pool) >= 2.0**-6)]  # Moderate in every dtype.
        require(len(pool) >= length)
        pool = self.rng.choice(pool, length, replace=False)
        return narrow(pool[self.rng.random(values.shape).argsort(axis)], dtype)


class RandnDraw(RandomDraw):
    max_elements, max_rank, max_broadcast_rank = 1 << 16, 4, 4
    layouts = frozenset(["strided"])
    SIZES = (1, 2, 3, 5, 8, 17, 32, 64, 127, 128, 256, 1024, 4096)

    def size(self, rank: int, budget: int) -> int:
        return self.pick(self.SIZES)

    def smaller(self, size: int) -> int:
        return self.SIZES[self.SIZES.index(size) - 1]

    def reals(self, shape: Shape) -> np.ndarray:
        return self.rng.standard_normal(shape)

    def integer_bound(self, dtype: str) -> int:
        return 100


@cache
def _elements(dtype: str, finite: bool, largest: float) -> tuple[np.dtype, Any]:
    """Hypothesis knows no bf16 or f8: they are drawn in the next wider type."""
    carrier = NUMPY[
        {"bf16": "f32", "f8e4m3fn": "f16", "f8e5m2": "f16"}.get(dtype, dtype)
    ]
    options: dict[str, Any] = {}
    if kind(dtype) in "fc" and finite:
        options = {"allow_nan": False, "allow_infinity": False}
        if kind(dtype) == "f":
            options |= {"min_value": -largest, "max_value": largest}
        elif largest < float(finfo(dtype).max):
            options["max_magnitude"] = largest
    return carrier, hnp.from_dtype(carrier, **options)


class HypothesisDraw:
    max_elements = 1 << 16
    layouts = frozenset(
        ["strided", "reversed", "expanded", "strided_output", "unaligned", "in_place"]
    )
    MAX_SIDE, LONG_SIDE = 8, 4096

    def __init__(self, data: st.DataObject) -> None:
        self.draw = data.draw

    def integer(self, least: int, most: int) -> int:
        return self.draw(st.integers(least, most))

    def rank(self, options: Sequence[int]) -> int:
        return self.draw(st.sampled_from(_up_to(options, self._max_rank())))

    def sizes(self, count: int, rank: int, fits: Fits) -> list[int]:
        shapes = hnp.array_shapes(min_dims=count, max_dims=count, **self._sides(rank))
        return self._stretch(list(self.draw(shapes)), fits)

    def broadcastable(
        self, count: int, least: int, most: int, budget: int
    ) -> list[Shape]:
        most = max(least, min(most, self._max_rank()))
        shapes, whole = self.draw(
            hnp.mutually_broadcastable_shapes(
                num_shapes=count, min_dims=least, max_dims=most, **self._sides(most)
            )
        )
        sizes = self._stretch(
            list(whole), lambda s: math.prod(max(n, 1) for n in s) <= budget
        )
        return [
            tuple(
                sizes[i] if shape[i] == whole[i] else 1 for i in range(-len(shape), 0)
            )
            for shape in shapes
        ]

    def values(
        self, dtype: str, shape: Shape, finite: bool, largest: float
    ) -> np.ndarray:
        carrier, elements = _elements(dtype, finite, largest)
        return self.draw(hnp.arrays(carrier, shape, elements=elements))

    def integers(self, dtype: str, shape: Shape, least: int, most: int) -> np.ndarray:
        return self.draw(
            hnp.arrays(NUMPY[dtype], shape, elements=st.integers(least, most))
        )

    def untie(self, values: np.ndarray, dtype: str, axis: int) -> np.ndarray:
        return values

    def _max_rank(self) -> int:
        return 8 if self.integer(0, 7) == 7 else 4

    def _sides(self, rank: int) -> dict[str, int]:
        # With min_side=0 every time, about half of all cases would be empty.
        return {
            "min_side": min(self.integer(0, 3), 1),
            "max_side": self.MAX_SIDE if rank <= 4 else 3,
        }

    def _stretch(self, sizes: list[int], fits: Fits) -> list[int]:
        """Makes one axis long now and then, and halves the others until the tensors fit."""
        long = None
        if sizes and self.integer(0, 3) == 3:
            long = self.integer(0, len(sizes) - 1)
            sizes[long] = self.integer(1, self.LONG_SIDE)
        while not fits(sizes):
            large = [i for i, size in enumerate(sizes) if size > 1]
            require(large)
            sizes[max(large, key=lambda i: (i != long, sizes[i]))] //= 2
        return sizes
