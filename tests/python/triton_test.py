"""bf16 in Triton's interpreter. These are skipped but under scripts/conformance."""

import contextlib
import os

import pytest
import tensorcheck

os.environ["TRITON_INTERPRET"] = "1"
torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language

QUICK = {"seed": 1, "cases": 40, "shrink_time": 1}
STEPS = {
    "multiply": lambda a, b, p: a * b,
    "less": lambda a, b, p: tl.where(a < b, a, b),
    "negative": lambda a, b, p: -a,
    "fma": lambda a, b, p: tl.fma(a, b, b),
    "sum": lambda a, b, p: tl.sum(a),
    "cumsum": lambda a, b, p: tl.cumsum(a),
    "dot": lambda a, b, p: tl.dot(a.reshape(4, 4), b.reshape(4, 4)).reshape(16),
    "atomic_add": lambda a, b, p: tl.atomic_add(p, a, False),
}


@triton.jit
def mapped(a, b, y, n, step: tl.constexpr):
    i = tl.arange(0, 16)
    own = tl.load(a + i, i < n, other=1), tl.load(b + i, i < n, other=0.0)
    tl.store(y + i, step(*own, y + i), i < n)


def launch(step, a, b, dtype=None):
    y = torch.empty_like(a, dtype=dtype)
    mapped[(1,)](a, b, y, len(a), step)
    return y


def check(function, op="multiply", dtypes=tl.bfloat16, cases=40, **contract):
    contract |= {"rank": 1, "broadcast": False, "max_elements": 16}
    kernel = tensorcheck.kernel(op, dtypes=dtypes, **contract)(function)
    return kernel(seed=1, cases=cases)


def widely(a, b, p):
    return a.to(tl.float32) * b.to(tl.float32)


@pytest.mark.parametrize("step", STEPS)
def test_a_step_in_bf16_cannot_run_here(step):
    [kernel] = check(lambda a, b: launch(STEPS[step], a, b)).kernels
    assert (kernel.status, kernel.findings) == ("skipped", [])
    assert "Triton's interpreter has no bf16 arithmetic" in kernel.reason
    assert f"{step!r}; check bf16 on a GPU" in kernel.reason


def test_other_dtypes_are_still_checked():
    dtypes = [tl.bfloat16, tl.float16]
    report = check(lambda a, b: launch(STEPS["multiply"], a, b), dtypes=dtypes)
    assert report.passed and "bf16: it cannot run" in report.kernels[0].warnings[0]
    assert check(lambda a, b: launch(STEPS["negative"], a, b), dtypes=dtypes).findings


def test_a_kernel_that_computes_in_f32_is_checked():
    assert check(lambda a, b: launch(widely, a, b), cases=200)
    assert check(lambda a, b: launch(lambda *xs: widely(*xs) * 1.02, a, b)).findings


@pytest.mark.parametrize(
    ("dtypes", "to"),
    [
        ([tl.float16, tl.float32, tl.float64, tl.int32, tl.int64], torch.bfloat16),
        (tl.bfloat16, torch.float32),
        (tl.bfloat16, torch.float16),
    ],
)
def test_conversions_are_a_gpus(dtypes, to):
    def convert(x):
        return launch(lambda a, b, p: a, x, x, to)

    report = check(convert, "cast", dtypes, cases=200, attrs={"to": to})
    assert report.passed, report


def test_a_fallback_does_not_pass_in_the_kernels_place():
    def kernel(a, b):
        with contextlib.suppress(Exception):
            return launch(STEPS["negative"], a, b)
        return a * b

    assert check(kernel).kernels[0].status == "skipped"


def test_a_kernel_does_not_pass_on_its_other_cases():
    calls = []

    def kernel(a, b):
        calls.append(None)
        return launch(widely if len(calls) < 60 else STEPS["negative"], a, b)

    with pytest.raises(tensorcheck.Error, match="needs for some of its cases"):
        check(kernel, cases=60)


def test_compare_does_not_take_it_for_a_declined_shape():
    x = torch.ones(16, dtype=torch.bfloat16)
    report = tensorcheck.compare(
        lambda a, b: launch(STEPS["multiply"], a, b), torch.mul, x, x.clone(), **QUICK
    )
    assert (report.passed, report.kernels[0].status) == (False, "skipped")
    assert "Triton's interpreter" in report.text and "FAILED" not in report.text
