"""Keeps the faults of Triton's interpreter in bf16 from being blamed on a kernel.

The interpreter holds a bf16 as a uint16, and computes on that integer. Such a
step is refused. Its conversions are wrong too: from f32 it truncates, either way
it garbles subnormals, and from other dtypes it makes an integer. They are
replaced, so that a kernel which computes in f32 can be checked.
"""

import functools
import mmap
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import ml_dtypes
import numpy as np

from ._contracts import REAL_FLOATS
from ._engine import Buffer, Error
from ._import_hooks import when_imported

# The methods that compute, by class. The others move elements or clear a sign bit.
COMPUTING = {
    "InterpreterBuilder": (
        "binary_op",
        "unary_op",
        "create_clampf",
        "create_fma",
        "create_dot",
        "create_dot_scaled",
        "create_atomic_rmw",
    ),
    "ReduceOps": ("sum", "min_max"),
    "ScanOps": ("cumsum", "cumprod"),
}
STEPS = {
    "min_max": "min or max",
    "create_atomic_rmw": "atomic_add",
    "create_clampf": "clamp",
}
ADVICE = "check bf16 on a GPU, or convert with .to(tl.float32) first"
RAN, REFUSED = 1, 2
PLACES = {dtype: place for place, dtype in enumerate(REAL_FLOATS)}

# A kernel may catch the exception, and fall back to other code.
_refused: list[str] = []
_is_watching = False


def _is_bf16(value: Any) -> bool:
    scalar = getattr(getattr(value, "dtype", value), "scalar", None)
    return getattr(scalar, "name", None) == "bf16"


def _refusing(method: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(method)
    def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_watching and any(map(_is_bf16, args)):
            own = next(
                (one.__name__ for one in args if isinstance(one, np.ufunc)), name
            )
            step = STEPS.get(own, own.removeprefix("create_"))
            _refused.append(
                "Triton's interpreter has no bf16 arithmetic, "
                f"which the kernel needs for {step!r}; {ADVICE}"
            )
            raise NotImplementedError(_refused[-1])
        return method(self, *args, **kwargs)

    return checked


def _widened(bits: Any) -> Any:
    return np.asarray(np.asarray(bits, np.uint32) << 16).view(np.float32)


def _rounded(values: Any, toward_zero: bool) -> Any:
    """Returns the bits of the bf16 that a GPU gives."""
    with np.errstate(all="ignore"):
        single = np.array(values, np.float32)
        bits = single.view(np.uint32)
        if values.dtype != np.float32:
            # Rounding to odd first makes the two roundings one.
            exact = values.astype(np.longdouble)
            bits -= abs(single) > abs(exact)
            bits |= single != exact
        nearest = single.astype(ml_dtypes.bfloat16).view(np.uint16)
    if not toward_zero:
        return nearest
    return np.where(np.isnan(single), nearest, bits >> 16).astype(np.uint16)


def _converting(interpreter: ModuleType, method: Any) -> Callable[..., Any]:
    handle, tl = interpreter.TensorHandle, interpreter.tl

    @functools.wraps(method)
    def convert(self: Any, source: Any, target: Any, *rounding: Any) -> Any:
        if _is_bf16(source):
            source = handle(_widened(source.data), tl.float32)
            if target.scalar == tl.float32:
                return source
            if target.scalar == tl.float16:
                return self.cast_impl(source, target)
        if not _is_bf16(target):
            return method(self, source, target, *rounding)
        if source.dtype.scalar.is_fp8():
            source = method(self, source, tl.float32, *rounding)
        toward_zero = any(getattr(mode, "name", "") == "RTZ" for mode in rounding)
        return handle(_rounded(np.asarray(source.data), toward_zero), tl.bfloat16)

    return convert


def _patch(interpreter: ModuleType) -> None:
    for owner, names in COMPUTING.items():
        kind = getattr(interpreter, owner, None)
        for name in names:
            if hasattr(kind, name):
                setattr(kind, name, _refusing(getattr(kind, name), name))
    builder = interpreter.InterpreterBuilder
    for name in ("cast_impl", "create_fp_to_fp"):
        setattr(builder, name, _converting(interpreter, getattr(builder, name)))


@functools.cache
def patch_interpreter() -> None:
    when_imported("triton.runtime.interpreter", _patch)


class Watch:
    """Over the calls of one kernel. Its workers share what they have seen."""

    def __init__(self) -> None:
        self._seen = mmap.mmap(-1, len(PLACES) + 1)

    def begin(self) -> bool:
        """Before a call. Returns whether to make it."""
        global _is_watching
        _is_watching = True  # What a module computes as it is imported is not judged.
        return not _refused

    def end(self, inputs: Sequence[Buffer], has_result: bool) -> str | None:
        """Returns why the call is void, if it is.

        A dtype with a refused case must not pass on its other cases. So a worker
        refuses all its later ones, and if one had a result the check is an error.
        """
        place = next((PLACES[x.dtype] for x in inputs if x.dtype in PLACES), -1)
        if _refused:
            self._seen[place] |= REFUSED
        elif has_result:
            self._seen[place] |= RAN
        if self._seen[place] == RAN | REFUSED:
            raise Error(
                "Triton's interpreter has no bf16 arithmetic, which the kernel needs "
                f"for some of its cases; {ADVICE}"
            )
        return _refused[0] if _refused else None
