"""Runs a NumPy function on arrays that have no values, and notes its steps."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import numpy as np

from .._arguments import leaves, mapped
from . import arithmetic, dtypes, numpy_functions
from .cells import Cell
from .formula import Formula, Value, is_users
from .numpy_arrays import Traced, as_operand, wrapped
from .numpy_functions import our_dtype


def _makers(formula: Formula) -> dict[str, Callable[..., Any]]:
    """These take no array, or keep none of ours, so NumPy would never ask us."""

    def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
        fill = mapped(
            fill_value, (np.ndarray, np.generic), lambda x: as_operand(formula, x)
        )
        usual = (
            fill.dtype
            if isinstance(fill, Value)
            else our_dtype(float if fill is None else type(fill))
        )
        return wrapped(
            numpy_functions.filled(
                formula, shape, fill, usual if dtype is None else our_dtype(dtype)
            )
        )

    def filler(fill: float | None) -> Callable[..., Any]:
        return lambda shape, dtype=None: full(shape, fill, dtype or np.float64)

    def arange(*limits: Any, dtype: Any = None, step: Any = 1) -> Any:
        numbers = [
            x.item() if isinstance(x, (np.ndarray, np.generic)) else x for x in limits
        ]
        start, end, step = (
            (0, numbers[0], step) if len(numbers) == 1 else (*numbers, step)[:3]
        )
        own = our_dtype(type(start + end + step) if dtype is None else dtype)
        return wrapped(arithmetic.arange(formula, start, end, step, own))

    def array(x: Any, dtype: Any = None, copy: Any = True, **_: Any) -> Any:
        if isinstance(x, (list, tuple)) and leaves(x, Traced):
            x = np.stack([array(one) for one in x])
        if type(x) is not Traced:
            real = np.array(x, dtype)
            return (
                wrapped(as_operand(formula, real))
                if real.dtype.name in dtypes.OUR_NAMES
                else real
            )
        return x.astype(dtype or x.dtype, copy=bool(copy))

    as_is = functools.partial(array, copy=False)
    return {
        "zeros": filler(0),
        "ones": filler(1),
        "empty": filler(None),
        "full": full,
        "arange": arange,
        "array": array,
        "asarray": as_is,
        "asanyarray": as_is,
        "ascontiguousarray": as_is,
    }


@contextlib.contextmanager
def tracing(
    formula: Formula, cells: Sequence[Cell], _: Any
) -> Iterator[tuple[list[Any], Callable[[Any], Value | None], Any]]:
    """Gives a stand-in for each input, what reads a result, and the context of the call."""
    thread = threading.get_ident()

    def only_for_reference(
        real: Callable[..., Any], ours: Callable[..., Any]
    ) -> Callable[..., Any]:
        def make(*args: Any, **options: Any) -> Any:
            caller = sys._getframe(1)
            if (
                threading.get_ident() != thread
                or not is_users(caller)
                or _is_importing(caller)
            ):
                return real(*args, **options)
            formula.enter(caller)
            return ours(*args, **options)

        return make

    def value_of(y: Any) -> Value | None:
        if not isinstance(y, (np.ndarray, np.generic)):
            return None
        return (
            y.cell.read()
            if isinstance(y, Traced)
            else formula.literal(y, our_dtype(y.dtype))
        )

    makers: dict[str, Any] = {
        name: only_for_reference(getattr(np, name), ours)
        for name, ours in _makers(formula).items()
    }
    yield [Traced(cell) for cell in cells], value_of, mock.patch.multiple(np, **makers)


def _is_importing(frame: Any) -> bool:
    """A module that the reference imports must get real arrays."""
    while (
        frame is not None
        and frame.f_globals.get("__name__") != "tensorcheck._tracing.trace"
    ):
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False
