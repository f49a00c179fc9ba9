"""Each NumPy operation means in a formula what it does in NumPy."""

import numpy as np
import pytest
import tensorcheck
from tracing import assert_same_results

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((4, 6)).astype(np.float32)
W = RANDOM.standard_normal((6, 3)).astype(np.float32)
IDS = np.array([3, 0, -1, 3])
BYTES = RANDOM.integers(0, 256, (4, 6), dtype=np.uint8)

EXPRESSIONS = """
x + 1, 2 - x, x * w.T[0], x / 3, -x, abs(x), x**2, x**3, 2**x, abs(x) ** 0.5, x // 0.3, x % 0.7
np.exp(x), np.log1p(abs(x)), np.tanh(x), np.arctan2(x, 2), np.hypot(x, 1), np.sign(x), np.exp2(x)
np.maximum(x, 0), np.clip(x, -0.5, None), x.clip(0, 1), np.round(x * 9), x.round(1), np.floor(x)
x > 0, (x > 0) & (x < 1), ~(x > 0), np.logical_or(x > 1, q > 99), np.isnan(x), np.where(x > 0, x, 0.1)
x.astype(np.float64) * 2, x * np.float64(2), x + np.float16(1), (x * 9).astype(np.int8), x.astype(bool)
q + 200, q * q, q >> 4, q & 15, q << 3, ~q, q // 7, q % 7, q / 2, q.astype(np.int8) - 100, q * x
x.sum(), x.sum(0), x.mean(-1, keepdims=True), x.max(1), np.amin(x, axis=(0, 1)), x.prod(1), q.sum(1), q.mean()
x.var(1), x.std(0, ddof=1), x.var(ddof=2), np.linalg.norm(x), np.linalg.norm(x, 1, axis=1), (x > 0).sum(0)
(x > 1).any(1), (x > -2).all(), np.count_nonzero(x > 0) + np.int64(0), np.add.reduce(x), np.add.accumulate(x, axis=1)
x.cumsum(1), np.cumprod(x), x.argmax(1), np.argmin(x * 2), np.sort(x), np.argsort(-x, axis=0), np.diff(x)
x @ w, x[0] @ w, x @ w[:, 0], np.dot(x[0], x[1]), np.outer(x[0], w[0]), np.tensordot(x, w, 1), x.dot(w)
np.einsum("ij,jk", x, w), np.einsum("...j,jk->k...", x, w), np.einsum("ii->i", x[:, :4]), np.einsum("ij,jk,il->lk", x, w, x)
x.T, x.reshape(2, -1, 3).transpose(2, 0, 1), x.ravel(), np.moveaxis(x[None], 0, -1), np.expand_dims(x, 1).squeeze()
x[1:, ::2], x[::-1, -2], x[..., None, 0], x[5:], x[ids], x[:, ids], x[ids, ids], x[[0, 2]], x[None, ids, 1]
x.reshape(4, 2, 3)[ids, :, 1], x[ids > 0], x[np.arange(4), x.argmax(1)], np.take(x, ids, axis=1)
np.take_along_axis(x, np.argsort(x, axis=1)[:, :2], 1), np.flip(x, 1), np.roll(x, 2, 1), np.roll(x, -1)
np.concatenate([x, w.T]), np.stack([x, x], -1), np.hstack([x, q]), np.vstack([x[0], x[1]]), np.split(x, 3, axis=1)
np.tile(x, 2), np.repeat(x, 2, 0), np.repeat(x, abs(ids), 0), np.broadcast_to(x[0], (2, 6)), np.diag(x[0])
np.pad(x, 1), np.pad(x, ((0, 0), (2, 1)), "reflect"), np.triu(x, 1), np.tril(x), x.diagonal(1)
np.zeros_like(x) + x, np.full((4, 1), 2.5) * x, np.arange(6) * x, np.arange(0, 1, 0.25), np.asarray(x, np.float64)
np.array([x[0], x[1]]), np.array([1, 2, 3]) * w, np.ones(3, np.float32) @ w.T, np.unique(ids), np.eye(6) @ w
"""


@pytest.mark.parametrize("text", EXPRESSIONS.strip().splitlines())
def test_expressions(text):
    assert_same_results(eval(f"lambda x, w, ids, q: ({text})"), X, W, IDS, BYTES)


def test_writes_reach_every_view():
    def function(x, ids):
        y = x.copy()
        row, columns = y[1], y.T[::2]
        y[1, 2:4] = 5
        columns *= 2
        y[ids[:2]] += 1
        y[y > 3] = -1
        np.add.at(y, ids, x)
        np.put_along_axis(y, y.argmax(1)[:, None], 0, axis=1)
        x[::-1, 0] = row[:4]
        return y, row

    assert_same_results(function, X, IDS)


def test_loops_over_shapes_and_over_lengths():
    def function(x, lengths):
        out = np.empty((len(lengths), x.shape[1]), x.dtype)
        for i, length in enumerate(lengths):
            out[i] = x[:length].sum(0) if length > 1 else x[0]
        return out

    assert_same_results(function, X, np.array([3, 1, 4]))


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x: np.linalg.svd(x)[1], "numpy.svd"),
        (lambda x: x[x > 0].sum(), "indexing by a mask"),
        (lambda x: x if x.sum() > 0 else -x, "keep=\\['x'\\]"),
        (lambda x: x.view(np.int32), "ndarray.view"),
        (lambda x: np.sum(x, where=x > 0), "numpy.sum"),
    ],
)
def test_what_cannot_be_traced_is_named_with_its_line(function, words):
    with pytest.raises(
        tensorcheck.Error, match=f"(?s)cannot trace .*{words}.*numpy_tracing_test.py:"
    ):
        tensorcheck.compare(function, function, X)


def test_a_reference_cannot_swallow_that():
    def function(x):
        try:
            return np.linalg.svd(x)[1]
        except Exception:  # noqa: BLE001
            return x

    with pytest.raises(tensorcheck.Error, match="numpy.svd"):
        tensorcheck.compare(lambda x: x, function, X)
