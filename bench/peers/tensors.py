"""Dtypes, tensors and cases, and their form in a case file."""

import math
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

Shape = tuple[int, ...]
Attrs = dict[str, Any]

# name: (NumPy type, DLPack code)
_TYPES: dict[str, tuple[Any, int]] = {
    "bool": (np.bool_, 6),
    **{f"i{bits}": (f"int{bits}", 0) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (f"uint{bits}", 1) for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (f"float{bits}", 2) for bits in (16, 32, 64)},
    **{f"c{bits}": (f"complex{bits}", 5) for bits in (64, 128)},
    "bf16": (ml_dtypes.bfloat16, 4),
    "f8e4m3fn": (ml_dtypes.float8_e4m3fn, 10),
    "f8e5m2": (ml_dtypes.float8_e5m2, 12),
}
NUMPY = {name: np.dtype(entry[0]) for name, entry in _TYPES.items()}
DLPACK_CODE = {name: entry[1] for name, entry in _TYPES.items()}
_WIDE = {
    "b": np.bool_,
    "i": np.int64,
    "u": np.uint64,
    "f": np.float64,
    "c": np.complex128,
}


def kind(dtype: str) -> str:
    """One of b(ool), i, u, f(loat) and c(omplex)."""
    return "f" if dtype == "bf16" else dtype[0]


def finfo(dtype: str) -> Any:
    return ml_dtypes.finfo(NUMPY[dtype])


def widen(values: np.ndarray, dtype: str) -> np.ndarray:
    """The same values in the widest type of their kind."""
    return values.astype(_WIDE[kind(dtype)])


def narrow(values: Any, dtype: str) -> np.ndarray:
    """Rounds once, ties to even; integers wrap."""
    values = np.asarray(values)
    if kind(dtype) == "f" and NUMPY[dtype].itemsize < 4:
        # ml_dtypes converts by way of f32, which would round twice.
        info, wide = finfo(dtype), values.astype(np.float64)
        step = np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant
        values = np.asarray(np.ldexp(np.rint(np.ldexp(wide, -step)), step))
    return values.astype(NUMPY[dtype])


def dense_strides(shape: Shape) -> Shape:
    return tuple(
        math.prod(max(n, 1) for n in shape[i + 1 :]) for i in range(len(shape))
    )


@dataclass
class Layout:
    strides: Shape
    offset: int = 0  # Elements past an aligned address.


@dataclass
class Input:
    dtype: str
    values: np.ndarray
    layout: Layout


@dataclass
class Output:
    dtype: str
    shape: Shape
    layout: Layout


@dataclass
class Case:
    op: str
    attrs: Attrs
    inputs: list[Input]
    outputs: list[Output] = field(default_factory=list)
    in_place: bool = False

    @property
    def elements(self) -> int:
        return sum(tensor.values.size for tensor in self.inputs)

    def to_json(self) -> dict[str, Any]:
        inputs = [
            {
                "dtype": t.dtype,
                "shape": list(t.values.shape),
                "values": [
                    _value(v) for v in widen(t.values, t.dtype).ravel().tolist()
                ],
                **_layout(t.layout, t.values.shape),
            }
            for t in self.inputs
        ]
        result = {"format": 1, "op": self.op, "attrs": self.attrs, "inputs": inputs}
        outputs = [_layout(t.layout, t.shape) for t in self.outputs]
        if any(outputs):
            result["outputs"] = outputs
        if self.in_place:
            result["in_place"] = True
        return result


def _value(value: Any) -> Any:
    if isinstance(value, complex):
        return [_value(value.real), _value(value.imag)]
    return value if math.isfinite(value) else str(value)


def _layout(layout: Layout, shape: Shape) -> dict[str, Any]:
    if layout == Layout(dense_strides(shape)):
        return {}
    return {"strides": list(layout.strides), "offset": layout.offset}
