"""Faults of a few ulps are caught, in built-in ops and in a user's own."""

import ml_dtypes
import numpy as np
import pytest
import tensorcheck
from tensorcheck import apply

F32 = np.float32
BF16 = ml_dtypes.bfloat16


@pytest.fixture
def check(tmp_path):
    """Holds a kernel of one flag to this: it passes without, and fails with it."""

    def both(op, make, **contract):
        def run(faulty):
            kernel = tensorcheck.kernel(op, name="k", empty=False, **contract)
            with np.errstate(all="ignore"):
                return kernel(make(faulty))(seed=1, jobs=1, corpus=tmp_path)

        right = run(False)
        assert right.passed, str(right)
        assert "): accuracy" in str(run(True))

    return both


def test_a_norm_must_take_its_mean_in_f32(check):
    def make(faulty):
        def narrow(x):
            return x.astype(BF16).astype(F32)

        step = narrow if faulty else np.asarray

        def kernel(x, scale, *, epsilon):
            x = x.astype(F32)
            mean = step(step(step(x * x).sum(-1, keepdims=True)) / x.shape[-1])
            inverse = narrow(1 / np.sqrt(step(mean + F32(epsilon))))
            return (narrow(x * inverse) * scale.astype(F32)).astype(BF16)

        return kernel

    check("rms_norm", make, dtypes=["bf16"], max_elements=4096)


def test_a_small_error_on_long_rows_alone(check):
    def make(faulty):
        def kernel(x, *, axis):
            weights = np.exp(x - x.max(axis, keepdims=True))
            total = weights.sum(axis, keepdims=True)
            return weights / total * F32(0.9999 if faulty else 1)

        return kernel

    rows = {"dims": {"1": {"in": [16384]}}, "attrs": {"axis": [1]}, "rank": (2, 2)}
    check("softmax", make, dtypes=["f32"], max_elements=2**16, cases=60, **rows)


def test_a_long_mean_that_is_kept_in_f16(check):
    def make(faulty):
        def kernel(x, **_):
            return (x.mean(1, dtype=F32) * (1.25 if faulty else 1)).astype(x.dtype)

        return kernel

    check(
        "mean",
        make,
        dtypes=["f16"],
        accumulate="f16",
        rank=(2, 2),
        dims={"0": {"max": 2}, "1": {"in": [8192]}},
        attrs={"axes": [[1]], "keepdims": [False]},
    )


@tensorcheck.op(inputs={"a": "m k", "b": "k n", "scale": "m k"}, outputs={"y": "m n"})
def scaled_product(a, b, scale):
    return (a * scale) @ b


def test_factors_of_fp8_are_not_taken_to_be_cut_to_it(check):
    def make(faulty):
        def kernel(a, b, scale):
            y = (a.astype(F32) * scale).astype(BF16).astype(F32) @ b.astype(F32)
            return (y * F32(1.01 if faulty else 1)).astype(BF16)

        return kernel

    tensors = {"scale": {"dtype": "f32"}, "out0": {"dtype": "bf16"}}
    limits = {"values": "moderate", "max_elements": 256, "cases": 200}
    check(scaled_product, make, dtypes=["f8e4m3fn"], tensors=tensors, **limits)


@tensorcheck.op(
    inputs={"x": "n", "last": tensorcheck.Indices("", into="n")}, outputs={"y": "n"}
)
def softmax_of_pages(x, last):
    page = apply("floor_divide", tensorcheck.positions(x.shape[0]), 3)
    seen = apply("less_equal", page * 3, last)
    return apply("softmax", x + apply("log", seen), axis=0)


def test_integer_steps_and_the_logarithm_of_a_mask_are_exact(check):
    def make(faulty):
        def kernel(x, last):
            # The fault shows only where a page starts at the last place.
            start = np.arange(len(x)) // 3 * 3
            seen = (start < last) | (start == 0) if faulty else start <= last
            scores = np.where(seen, x.astype(np.float64), -np.inf)
            weights = np.exp(scores - scores.max())
            return (weights / weights.sum()).astype(BF16)

        return kernel

    limits = {"dims": {"n": {"min": 300, "max": 2000}}, "cases": 100}
    check(softmax_of_pages, make, dtypes=["bf16"], values="moderate", **limits)


def test_a_published_absolute_error(check):
    def make(faulty):
        steps = 2.0 ** (18 if faulty else 20)
        return lambda x: (
            np.rint(steps / (1 + np.exp(-x.astype(float)))) / steps
        ).astype(F32)

    limits = {"max_error": {"absolute": 1e-6}, "max_elements": 1024, "cases": 100}
    check("sigmoid", make, dtypes=["f32"], **limits)


def test_a_promise_of_no_needless_overflow(check):
    def make(faulty):
        def kernel(x, *, axes, keepdims):
            scale = 1.0 if faulty else np.abs(x).max() or 1.0
            return np.sqrt(np.square(x / scale).sum(0, keepdims=keepdims)) * scale

        return kernel

    limits = {"rank": (1, 1), "attrs": {"axes": [[0]]}, "max_elements": 1024}
    check(
        "norm", make, dtypes=["f64"], values="finite", needless_overflow=False, **limits
    )
