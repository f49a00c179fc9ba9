"""Applies a function of a list to each line of an array."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .dtypes import Number
from .records import Array, objects

Line = list[Number]


def reduce_lines(
    function: Callable[[Line], Number], x: Array, axes: Sequence[int], keepdims: bool
) -> Array:
    reduced = [axis % x.ndim for axis in axes]
    kept = [axis for axis in range(x.ndim) if axis not in reduced]
    count, length = (math.prod(x.shape[a] for a in part) for part in (kept, reduced))
    lines = x.transpose(kept + reduced).reshape(count, length)
    result = objects([function(list(line)) for line in lines])
    result = result.reshape([x.shape[axis] for axis in kept])
    return np.expand_dims(result, reduced) if keepdims else result


def transform_lines(function: Callable[[Line], Line], x: Array, axis: int) -> Array:
    result = np.moveaxis(x, axis, -1).copy()
    for index in np.ndindex(result.shape[:-1]):
        result[index] = objects(function(list(result[index])))
    return np.moveaxis(result, -1, axis)
