"""What a tracer needs to know of a dtype, by its name in a contract."""

import functools

import ml_dtypes
import numpy as np

from .._contracts import REAL_FLOATS
from .._frameworks import DTYPE_NAMES, NUMPY_DTYPES

OUR_NAMES = {theirs: ours for ours, theirs in DTYPE_NAMES.items() if ours[0] != "c"}


def is_float(dtype: str) -> bool:
    return dtype in REAL_FLOATS


def is_integer(dtype: str) -> bool:
    return dtype != "bool" and not is_float(dtype)


def is_narrow(dtype: str) -> bool:
    """Whether its steps round more than those of a kernel in f32."""
    return is_float(dtype) and NUMPY_DTYPES[dtype].itemsize < 4


@functools.cache
def holds(wide: str, other: str) -> bool:
    """Whether each value of the other dtype is one of its own."""
    if other in ("bool", wide):
        return True
    if is_float(wide) != is_float(other) or wide == "bool":
        return False
    if is_integer(wide):
        return bool(np.can_cast(NUMPY_DTYPES[other], NUMPY_DTYPES[wide]))
    own, theirs = (ml_dtypes.finfo(NUMPY_DTYPES[name]) for name in (wide, other))
    return bool(own.nmant >= theirs.nmant and own.nexp >= theirs.nexp)


@functools.lru_cache(maxsize=4096)
def rounded(number: float, dtype: str) -> float:
    with np.errstate(all="ignore"):
        return float(np.float64(number).astype(NUMPY_DTYPES[dtype]))
