"""Kernels that are checked by a call."""

import ctypes
import os
import threading
import time

import ml_dtypes
import numpy as np
import pytest
import tensorcheck

QUICK = {"seed": 1, "cases": 100, "max_elements": 256}
LAYOUTS = ["strided", "expanded", "reversed", "unaligned"]
DTYPES = "bool i8 i16 i32 i64 u8 u16 u32 u64 f8e4m3fn f8e5m2 f16 bf16 f32 f64 c64 c128"
LIBM = ctypes.CDLL("libm.so.6")  # It cannot be pickled.


def check(function, op="negative", options=None, **contract):
    kernel = tensorcheck.kernel(op, **{"dtypes": ["f32"], **contract})(function)
    return kernel(**QUICK, **(options or {}))


def finding_of(function, *arguments, **contract):
    report = check(function, *arguments, **contract)
    assert not report
    [finding] = report.findings
    return finding


def test_every_dtype_and_layout_passes_through():
    report = check(lambda x: x, "copy", dtypes=DTYPES.split(), layouts=LAYOUTS)
    assert report.passed
    assert report.kernels[0].cases == 17 * 100


def test_narrow_floats_have_their_values():
    def widen(x):
        assert x.dtype in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn)
        return x.astype("f4")

    assert check(widen, "cast", dtypes=["bf16", "f8e4m3fn"], attrs={"to": ["f32"]})


def test_a_layout_reaches_the_kernel():
    finding = finding_of(lambda x: -x.ravel("K").reshape(x.shape), layouts=["strided"])
    assert finding.elements == 4
    assert not tensorcheck.load(finding.file).inputs[0].flags.c_contiguous


def test_attributes_have_pythons_types():
    def total(x, *, axes, keepdims):
        assert type(axes) is tuple and type(keepdims) is bool
        return x.sum(axes, "i4", keepdims=keepdims)

    assert check(total, "sum", dtypes=["i32"])


def test_several_outputs():
    def top(x, k):
        order = np.argsort(x, -1)[..., ::-1][..., :k]
        return np.take_along_axis(x, order, -1), order

    assert check(top, "top_k")


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (lambda x: -x.astype("f8"), "error", "as float64[], but it must be float32[]"),
        (lambda x: -x[None], "error", "as float32[1], but it must be float32[]"),
        (lambda x: None, "error", "it returned None"),
        (lambda x: (-x, -x), "error", "2 arrays, but the op has 1"),
        (lambda x: 1 / 0, "error", "ZeroDivisionError"),
        (lambda x: pytest.exit("no"), "error", "Exit"),
        (lambda x: ctypes.string_at(0), "crash", "SIGSEGV"),
        (lambda x: os._exit(0), "crash", "exited with status 0"),
        (lambda x: np.negative(x, out=x), "memory", "changed its input"),
        (lambda x, *, out: None, "memory", "never written"),
        (lambda x: np.nan_to_num(-x), "accuracy", "the exact result is"),
    ],
)
def test_each_fault_is_a_finding(function, kind, message):
    finding = finding_of(function, empty=False)
    assert (finding.property, finding.elements) == (kind, 1)
    assert message in finding.message


def test_an_exception_shows_its_line():
    def raises(x):
        raise ValueError("\udcff")

    assert f"{__file__}:" in finding_of(raises).message


def test_a_hang_is_a_finding():
    def hangs(x):
        time.sleep(100 * bool(np.isnan(x).any()))
        return -x

    assert finding_of(hangs, options={"timeout": 0.5}, rank=(0, 0)).property == "hang"


def test_out_is_written_in_place():
    layouts = [*LAYOUTS, "strided_output", "in_place"]
    assert check(lambda x, *, out: np.negative(x, out=out), layouts=layouts)


def test_declining_is_counted_and_declining_all_is_inconclusive():
    def declines(x, most=4):
        if x.size > most:
            raise tensorcheck.Unsupported
        return -x

    assert check(declines).kernels[0].unsupported > 0
    report = check(lambda x: declines(x, -1))
    assert (report.passed, report.kernels[0].status) == (False, "inconclusive")


def test_an_invalid_case_must_raise():
    contract = {"dtypes": ["i32"], "validates": True}
    report = check(
        lambda x, axis: x.argmax(axis),
        "argmax",
        attrs={"keepdims": [False]},
        **contract,
    )
    assert report and report.kernels[0].invalid_twins > 0
    finding = finding_of(
        lambda x, axis, keepdims: x.argmax(axis % x.ndim, keepdims=keepdims),
        "argmax",
        **contract,
    )
    assert finding.property == "validation"


def test_a_worker_is_no_fork_of_this_process():
    # As a framework's threads do, this holds a lock that a fork would inherit.
    with HELD:
        assert check(lambda x: -x if HELD.acquire(False) and not HELD.release() else x)


HELD = threading.Lock()


def test_closures_and_globals_that_cannot_be_pickled():
    sign = -LIBM.ilogb(ctypes.c_double(2))
    assert check(lambda x: x * (sign * LIBM.ilogb(ctypes.c_double(2))))
    lock = threading.Lock()
    with pytest.raises(tensorcheck.Error, match="cannot be sent"):
        check(lambda x: lock and -x)


@pytest.mark.parametrize("layouts", [[], ["reversed"]])
def test_the_lines_to_paste_repeat_the_call(layouts):
    def softmax(x, *, axis):
        if x.size > 1 and (min(x.strides) < 0 if layouts else np.isinf(x).any()):
            raise KeyError(axis)
        raise tensorcheck.Unsupported

    kernel = tensorcheck.kernel("softmax", dtypes=["f32"], layouts=layouts)(softmax)
    lines = kernel(**QUICK).text.partition("to paste\n")[2].partition("\n\n")[0]
    assert ("tensorcheck.load" in lines) == bool(layouts)
    with pytest.raises(KeyError):
        exec(lines, {"softmax": kernel})  # noqa: S102


@pytest.mark.parametrize(
    ("op", "arguments", "message"),
    [
        ("sofmax", {}, "softmax"),
        ("softmax", {}, "does not take 'axis'"),
        ("exp", {"dtypes": ["float33"]}, "float33"),
        ("exp", {"framework": "keras"}, "unknown framework"),
        ("exp", {"grad": 1}, "needs torch or jax"),
        ("exp", {"framework": "torch", "layouts": ["reversed"]}, "negative strides"),
        ("exp", {"framework": "jax", "layouts": ["strided"]}, "only dense"),
        ("exp", {"layouts": ["in_place"]}, "`out`"),
        ("exp", {"device": "cuda"}, "GPU"),
        ("exp", {"options": {"jobs": 0}}, "jobs must be"),
    ],
)
def test_a_mistake_is_an_error_and_no_finding(op, arguments, message):
    with pytest.raises(tensorcheck.Error, match=message):
        check(lambda x: x, op, **arguments)
