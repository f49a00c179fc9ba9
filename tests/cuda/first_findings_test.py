"""The first findings of docs/cuda.md, simulated: each needs its keys, and no more."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorcheck

PAGE = Path(__file__).resolve().parents[2] / "docs/cuda.md"
PLAIN = {"rank": 2, "attrs": {"transpose_a": False, "transpose_b": False}}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def split_k(a, b):
    y = np.zeros((len(a), b.shape[1]), a.dtype)
    step = max(8, len(b) // 4)
    for i in range(0, len(b), step):
        part = a[:, i : i + step].astype("f") @ b[i : i + step].astype("f")
        y += part.astype(a.dtype)
    return y


def tf32(a, b):
    def cut(x):
        return np.where(np.isnan(x), x, (x.view("i4") & -0x2000).view("f"))

    return cut(a) @ cut(b)


def expf(x):
    """Off by as much as CUDA allows, wherever the result is normal."""
    y = np.exp(x.astype("d")).astype("f")
    error = (2 + np.floor(np.abs(1.173 * x))) * np.spacing(np.nextafter(y, 0 * y))
    return np.where((y > 2e-38) & np.isfinite(y), y - error, y).astype("f")


def fast_math_exp(x):
    y = np.exp(x.astype("d")).astype("f")
    return np.where(y < np.finfo("f").tiny, np.zeros_like(y), y)


def softmax(x, *, axis):
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    terms = np.exp2(shifted * np.float32(np.log2(np.e)))  # As __expf does it.
    return terms / terms.sum(axis, keepdims=True)


def report(corpus, op, function, **contract):
    kernel = tensorcheck.kernel(
        op, cases=100, large_time=0, max_elements=4096, **contract
    )(function)
    return str(kernel(seed=1, corpus=corpus))


@pytest.mark.parametrize(
    ("op", "function", "contract", "keys"),
    [
        ("matmul", split_k, {"dtypes": "f16", **PLAIN}, {"accumulate": "dtype"}),
        ("matmul", split_k, {"dtypes": "bf16", **PLAIN}, {"accumulate": "dtype"}),
        ("matmul", tf32, {"dtypes": "f32", **PLAIN}, {"multiply": "tf32"}),
        ("exp", expf, {"dtypes": "f32"}, {"ulps": 128}),
        ("exp", fast_math_exp, {"dtypes": "f32"}, {"subnormals": "flush"}),
    ],
)
def test_it_needs_the_keys(tmp_path, op, function, contract, keys):
    assert f"`{json.dumps(keys)[1:-1]}`" in PAGE.read_text("utf-8")
    assert "FAILED" in report(tmp_path, op, function, **contract)
    declared = report(tmp_path / "declared", op, function, **contract, **keys)
    assert declared.startswith("passed"), declared


def test_softmax_has_room_for_expf(tmp_path):
    assert report(tmp_path, "softmax", softmax, dtypes="f32").startswith("passed")
