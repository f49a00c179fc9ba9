"""Tensors, and the line of JSON that pairs a case with its outputs."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mpmath import mp
from numpy.typing import NDArray

from .dtypes import INTEGERS, NIBBLES, Number, round_to

# Arrays hold Python objects, so NumPy indexes and broadcasts but never rounds.
Array = NDArray[Any]
Shape = tuple[int, ...]


def objects(values: Any) -> Array:
    return np.array(values, dtype=object)


def map_elements(function: Callable[..., Number], *arrays: Array) -> Array:
    return objects(np.frompyfunc(function, len(arrays), 1)(*arrays))


def encode(value: Number) -> Any:
    if isinstance(value, complex):
        return [encode(value.real), encode(value.imag)]
    if math.isfinite(value):
        return value
    sign = "-" if math.copysign(1, value) < 0 else ""
    return sign + ("nan" if math.isnan(value) else "inf")


class Tensor:
    def __init__(self, dtype: str, values: Any) -> None:
        """Rounds values, a number or a nest of them, to dtype."""
        self.dtype = dtype
        self.values = map_elements(lambda v: round_to(dtype, v), objects(values))
        self.shape: Shape = self.values.shape

    def exact(self) -> Array:
        """The values as numbers whose arithmetic is exact, or all but exact."""
        if self.dtype in (*INTEGERS, *NIBBLES, "bool"):
            return self.values
        return map_elements(mp.mpmathify, self.values)

    def to_object(self) -> dict[str, Any]:
        values = [encode(value) for value in self.values.flat]
        return {"dtype": self.dtype, "shape": self.shape, "values": values}


@dataclass
class Record:
    op: str
    attrs: Mapping[str, Any]
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    signed_zeros: bool = False

    def to_json(self) -> str:
        line: dict[str, Any] = {
            "case": {
                "format": 1,
                "op": self.op,
                "attrs": self.attrs,
                "inputs": [tensor.to_object() for tensor in self.inputs],
            },
            "outputs": [tensor.to_object() for tensor in self.outputs],
        }
        if self.signed_zeros:
            line["signed_zeros"] = True
        # The sign of a NaN that NumPy computes depends on the processor.
        for output in line["outputs"]:
            output["values"] = ["nan" if v == "-nan" else v for v in output["values"]]
        return json.dumps(line, separators=(",", ":"), allow_nan=False)


def elementwise(
    op: str,
    function: Callable[..., Number],
    *inputs: Tensor,
    dtype: str | None = None,
    signed_zeros: bool = False,
) -> Record:
    """The output has the last input's dtype, unless one is given."""
    exact = map_elements(function, *(tensor.values for tensor in inputs))
    output = Tensor(dtype or inputs[-1].dtype, exact)
    return Record(op, {}, inputs, [output], signed_zeros)


def of_exact(
    op: str,
    function: Callable[..., Number],
    *inputs: Tensor,
    dtype: str | None = None,
    nans_spread: bool = True,
    **attrs: Any,
) -> Record:
    """As elementwise, for a function of mpmath's numbers and of the attributes."""

    def value(*operands: Number) -> Number:
        if nans_spread and any(map(mp.isnan, operands)):
            return math.nan
        return function(*map(mp.mpmathify, operands), **attrs)

    exact = map_elements(value, *(tensor.values for tensor in inputs))
    return Record(op, attrs, inputs, [Tensor(dtype or inputs[-1].dtype, exact)])


def trailing(*index: int | slice) -> tuple[Any, ...]:
    """An index of the last axes."""
    return (..., *index)
