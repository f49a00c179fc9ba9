"""Which input element each tap of each window meets."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from .records import Shape
from .windows import GEOMETRIES, Axis, Geometry

# Every kind of padding, and one, two and three axes.
FEW_GEOMETRIES = [
    GEOMETRIES[0],
    Geometry("same_upper", Axis(3, 2), Axis(2, 3, stride=2)),
    Geometry("same_lower", Axis(4, 3, stride=2)),
    GEOMETRIES[-1],
]


def all_taps(geometry: Geometry) -> Iterator[tuple[Shape, Shape, Shape]]:
    """An output position, a tap of its window, and the tap's input coordinates."""
    for position in np.ndindex(geometry.output):
        windows = [w[i] for w, i in zip(geometry.windows, position, strict=True)]
        for pairs in product(*map(enumerate, windows)):
            tap, source = zip(*pairs, strict=True)
            yield position, tap, source


def inner_taps(geometry: Geometry) -> Iterator[tuple[Shape, Shape, Shape]]:
    """As all_taps, without those in the padding."""
    return (link for link in all_taps(geometry) if geometry.holds(link[2]))
