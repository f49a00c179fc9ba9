"""Thirty small PyTorch kernels in f32, as a library's tests would have them."""

from typing import Any

import tensorcheck
import torch
from torch.nn import functional

UNARY = {
    "abs": torch.abs,
    "cos": torch.cos,
    "erf": torch.erf,
    "exp": torch.exp,
    "log": torch.log,
    "log1p": torch.log1p,
    "relu": torch.relu,
    "rsqrt": torch.rsqrt,
    "sigmoid": torch.sigmoid,
    "silu": functional.silu,
    "sin": torch.sin,
    "sqrt": torch.sqrt,
    "tanh": torch.tanh,
}
BINARY = {
    "add": torch.add,
    "divide": torch.div,
    "maximum": torch.maximum,
    "multiply": torch.mul,
    "subtract": torch.sub,
}
REDUCTIONS = {
    "logsumexp": torch.logsumexp,
    "max": torch.amax,
    "mean": torch.mean,
    "sum": torch.sum,
}
ALONG_ROWS = {
    "cumsum": torch.cumsum,
    "log_softmax": torch.log_softmax,
    "softmax": torch.softmax,
}


def kernel(op: str, **keys: Any) -> Any:
    own = {"values": "moderate", "empty": False, "max_elements": 65536, **keys}
    return tensorcheck.kernel(op, dtypes=[torch.float32], name=f"small.{op}", **own)


def _add_families() -> None:
    def add(op: str, function: Any, **keys: Any) -> None:
        globals()[f"test_{op}"] = kernel(op, **keys)(function)

    def unary(own: Any) -> Any:
        return lambda x: own(x)

    def binary(own: Any) -> Any:
        return lambda x, y: own(x, y)

    def reduction(own: Any) -> Any:
        return lambda x, axes, keepdims: own(x, axes, keepdims)

    def along_rows(own: Any) -> Any:
        return lambda x: own(x, -1)

    for op, own in UNARY.items():
        add(op, unary(own))
    for op, own in BINARY.items():
        add(op, binary(own))
    for op, own in REDUCTIONS.items():
        add(op, reduction(own), rank=[1, 4], attrs={"axes": [[-1]]})
    for op, own in ALONG_ROWS.items():
        plain = {"exclusive": [False], "reverse": [False]} if op == "cumsum" else {}
        add(op, along_rows(own), rank=[1, 4], attrs={"axis": [-1], **plain})


_add_families()


@kernel("matmul", rank=2, attrs={"transpose_a": [False], "transpose_b": [False]})
def test_matmul(a: Any, b: Any) -> Any:
    return a @ b


@kernel("rms_norm")
def test_rms_norm(x: Any, weight: Any, epsilon: float) -> Any:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + epsilon) * weight


@kernel("layer_norm")
def test_layer_norm(x: Any, weight: Any, bias: Any, epsilon: float) -> Any:
    centred = x - x.mean(-1, keepdim=True)
    variance = centred.square().mean(-1, keepdim=True)
    return centred * torch.rsqrt(variance + epsilon) * weight + bias


@kernel("gelu")
def test_gelu(x: Any) -> Any:
    return functional.gelu(x)


@kernel("where")
def test_where(condition: Any, x: Any, y: Any) -> Any:
    return torch.where(condition, x, y)
