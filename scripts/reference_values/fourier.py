"""Fourier transforms, each element by the sum that defines it."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from random import Random

import numpy as np
from mpmath import mp

from .arrays import applied, operands, rounded, with_dtypes, zeros
from .dtypes import PART_DTYPE, Number
from .records import Array, Record, Shape, Tensor, map_elements

# By the number of axes transformed: primes, powers of two, others, and 1.
SHAPES: dict[int, list[Shape]] = {
    1: [(2, 5), (8,), (6,), (13,), (1,)],
    2: [(3, 4), (2, 2, 3)],
    3: [(2, 3, 2), (3, 1, 3)],
}


@cache
def root(turns: Fraction, bits: int) -> Number:
    with mp.workprec(bits):
        return mp.expjpi(2 * mp.mpmathify(turns))


def transform(x: Array, axes: int, inverse: bool = False) -> Array:
    extents, y = x.shape[-axes:], zeros(*x.shape)
    for frequency in np.ndindex(extents):
        for time in np.ndindex(extents):
            turns = sum(Fraction(k * t, n) for k, t, n in zip(frequency, time, extents))
            factor = root((turns if inverse else -turns) % 1, mp.prec)
            y[(..., *frequency)] += x[(..., *time)] * factor
    return y / math.prod(extents) if inverse else y


def parts(z: Array) -> tuple[Array, Array]:
    return map_elements(mp.re, z), map_elements(mp.im, z)


def real_inverse(half: Array, axes: int, last: int) -> Array:
    """The frequencies that are not given are the conjugates of their opposites."""
    full = zeros(*half.shape[:-1], last)
    extents = full.shape[-axes:]
    for frequency in np.ndindex(extents):
        if frequency[-1] < half.shape[-1]:
            full[(..., *frequency)] = half[(..., *frequency)]
        else:
            opposite = [-k % n for k, n in zip(frequency, extents, strict=True)]
            full[(..., *frequency)] = map_elements(mp.conj, half[(..., *opposite)])
    return parts(transform(full, axes, inverse=True))[0]


def of_parts(real: Array, imag: Array, inverse: bool) -> tuple[Array, Array]:
    return parts(transform(real + imag * mp.j, 1, inverse))


def transform_records(
    rng: Random, dtype: str, shape: Shape, axes: int
) -> Iterator[Record]:
    name = f"fft{axes}" if axes > 1 else "fft"
    real, imag = operands(rng, PART_DTYPE[dtype], shape, shape)
    z = Tensor(dtype, real.values + imag.values * 1j)
    yield rounded(name, {}, [z], transform(z.exact(), axes))
    yield rounded(f"i{name}", {}, [z], transform(z.exact(), axes, inverse=True))
    last = shape[-1]
    spectrum = transform(real.exact(), axes)[..., : last // 2 + 1]
    yield rounded(f"r{name}", {}, [real], Tensor(dtype, spectrum))
    # Rounding to quarters keeps the symmetry of a real signal's spectrum.
    half = Tensor(dtype, map_elements(lambda v: mp.nint(4 * v) / 4, spectrum))
    signal = Tensor(real.dtype, real_inverse(half.exact(), axes, last))
    yield rounded(f"ir{name}", {"odd": last % 2 == 1}, [half], signal)


def records(rng: Random) -> Iterator[Record]:
    for axes, shapes in SHAPES.items():
        for i, shape in enumerate(shapes):
            yield from transform_records(rng, ("c128", "c64")[i % 2], shape, axes)
    for dtype, shape in with_dtypes([(7,), (2, 4), (3,)]):
        inputs = operands(rng, dtype, shape, shape)
        yield applied("fft_parts", partial(of_parts, inverse=False), *inputs)
        yield applied("ifft_parts", partial(of_parts, inverse=True), *inputs)
