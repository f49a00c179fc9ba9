"""The trial's own checks must be able to say no."""

import ctypes
import json
import mmap

import numpy as np
import pytest
import tensorcheck

from . import references
from .__main__ import Outcome, Result, conclude
from .confirm import confirm
from .library import Entry

DTYPES = {"q4_0_matmul": "f32", "q8_0_matmul": "f32"} | {
    op: "c128" for op in references.BY_NORM if op.startswith(("fft", "ifft", "irfft"))
}
DTYPES["fft_parts"] = "f64"


@pytest.mark.parametrize("op", sorted(references.REFERENCES.keys() - {"cast"}))
def test_a_reference_agrees_with_the_oracle(op, tmp_path):
    def kernel(*inputs, out, **attrs):
        wide = {"f": np.longdouble, "c": np.clongdouble}
        inputs = (x.astype(wide.get(x.dtype.kind, x.dtype)) for x in inputs)
        with np.errstate(all="ignore"):
            y = references.REFERENCES[op](*inputs, **attrs)
            for target, value in zip(out, y) if type(out) is tuple else [(out, y)]:
                target[...] = value

    dtypes = [DTYPES.get(op, "f64")]
    check = tensorcheck.kernel(op, dtypes=dtypes, values="ordinary", empty=False)(
        kernel
    )
    report = check(seed=1, cases=40, max_elements=256, large_time=0, corpus=tmp_path)
    assert report.passed, str(report)


def right(x, *, out):
    out[...] = x.sum()


def too_large(x, *, out):
    out[...] = x.sum() * 1.001


def one_ulp_off(x, *, out):
    out[...] = np.nextafter(x.sum(), np.float32(0))


def unwritten(x, *, out):
    pass


def stray(x, *, out):
    right(x, out=out)
    ctypes.memset(out.ctypes.data + out.nbytes, 0, 1)


def overwrites(x, *, out):
    right(x, out=out)
    x[0] = 0


def overreads(x, *, out):
    ctypes.string_at(x.ctypes.data, mmap.PAGESIZE)


def raises(x, *, out):
    raise ValueError


def save(values, folder):
    x = {"dtype": "f32", "shape": [len(values)], "values": values}
    case = {"format": 1, "op": "sum", "attrs": {"axes": [0]}, "inputs": [x]}
    (folder / "case.json").write_text(json.dumps(case))
    return str(folder / "case.json")


def expects(value):
    return f"y = 0, but the exact result is {value} (allowed: +/- 1 ulp)"


@pytest.mark.parametrize(
    ("function", "kind", "message", "is_confirmed"),
    [
        (too_large, "accuracy", expects(3.1), True),
        (too_large, "accuracy", expects(4), False),
        (right, "accuracy", expects(3.1), False),
        (one_ulp_off, "accuracy", expects(3.1), False),
        (unwritten, "memory", "", True),
        (stray, "memory", "", True),
        (overwrites, "memory", "", True),
        (overreads, "memory", "", True),
        (right, "memory", "", False),
        (right, "crash", "", False),
        (raises, "error", "it raised ValueError", True),
        (raises, "error", "it raised KeyError", False),
        (right, "error", "it raised ValueError", False),
    ],
)
def test_only_a_true_finding_is_confirmed(
    function, kind, message, is_confirmed, tmp_path
):
    finding = {"file": save([1.1, 2], tmp_path), "property": kind, "message": message}
    verdict, seen = confirm(Entry(function, "numpy", {}), finding)
    assert verdict == is_confirmed, seen
    assert "itself failed" not in seen


def test_an_exact_sum_may_not_be_an_ulp_off(tmp_path):
    finding = {
        "file": save([1, 2], tmp_path),
        "property": "accuracy",
        "message": expects(3),
    }
    assert confirm(Entry(one_ulp_off, "numpy", {}), finding)[0]
    assert not confirm(Entry(right, "numpy", {}), finding)[0]


def failed(kind, confirmed=True, **keys):
    finding = {
        "class": kind,
        "confirmed": confirmed,
        "message": "y",
        "file": "",
        "seen": "",
    }
    return {"status": "failed", "findings": [finding], **keys}


PASSED = {"status": "passed", "findings": []}
PRINTED = failed("empty", passes_under={"empty": False})


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (Result(PASSED), Outcome.PASSED),
        (Result({"status": "inconclusive", "findings": []}), Outcome.UNRESOLVED),
        (Result(failed("ordinary"), programs=["a.py"]), Outcome.ORDINARY),
        (Result(failed("ordinary")), Outcome.UNRESOLVED),
        (Result(failed("huge"), programs=["a.py"]), Outcome.EDGES),
        (Result(failed("huge", confirmed=False)), Outcome.UNRESOLVED),
        (Result(PRINTED, PASSED), Outcome.SECOND_RUN),
        (Result(PRINTED, failed("huge")), Outcome.UNRESOLVED),
    ],
)
def test_a_kernel_is_sorted(result, outcome):
    assert result.sort()[0] is outcome


def test_the_exit_status():
    passed, unresolved = [Result(PASSED)], [Result(failed("ordinary"))]
    assert conclude(passed * 19 + unresolved, []) == 0
    assert conclude(passed * 18 + unresolved, []) == 1
    assert conclude(passed * 99 + [Result(failed("huge", confirmed=False))], []) == 1
    assert conclude(passed, ["a program shows no fault"]) == 1
