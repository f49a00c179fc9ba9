"""In scripts, and on the command line."""

import json
import sys

import pytest

KERNELS = """
import numpy as np
import pytest
import tensorcheck

@tensorcheck.kernel("negative", dtypes=["f32"], max_elements=64)
def test_loses_nan(x):
    return np.where(np.isnan(x), np.float32(0), -x)

@pytest.fixture
def one():
    return 1

class TestNegative:
    @pytest.mark.parametrize("sign", [-1, 1])
    @tensorcheck.kernel("negative", dtypes=["i32"], max_elements=64)
    def test_scaled(self, x, *, sign, one):
        return x * sign * one

@tensorcheck.op(inputs={"x": "n"}, outputs={"y": "n"})
def twice(x):
    return x + x
"""
SCRIPT = """
import ctypes
import tensorcheck

LIBM = ctypes.CDLL("libm.so.6")

@tensorcheck.kernel("negative", dtypes=["i32"], max_elements=64)
def negate(x):
    return -x * {}

print("verdict", negate(cases=20).passed)
"""


def command(pytester, *words):
    return pytester.run(sys.executable, "-m", "tensorcheck", *words)


@pytest.mark.parametrize("one", ["1", "LIBM.ilogb(ctypes.c_double(2))"])
def test_a_script_needs_no_guard(pytester, one):
    result = pytester.runpython(pytester.makepyfile(SCRIPT.format(one)))
    assert result.outlines == ["verdict True"]


def test_a_file_is_a_back_end_and_shares_its_cases(pytester):
    pytester.makepyfile(test_kernels=KERNELS)
    backend = "--backend=test_kernels.py"
    result = command(pytester, "run", backend, "--seed=1", "--json=report.json")
    assert result.ret == 1
    [kernel] = json.loads((pytester.path / "report.json").read_text())["kernels"]
    file = kernel["findings"][0]["file"]
    assert command(pytester, "replay", backend, file).ret == 1
    assert "nan" in command(pytester, "eval", file).outlines[0]
    assert command(pytester, "corpus", "accept", file, "--reason=later").ret == 0
    flags = ("-p", "tensorcheck._pytest", "-k", "loses_nan", "--tensorcheck-cases=50")
    pytester.runpytest_subprocess(*flags).assert_outcomes(passed=1)


def test_a_file_may_define_ops_for_any_command(pytester):
    pytester.makepyfile(test_kernels=KERNELS)
    result = command(pytester, "audit", "--define", "test_kernels.py", "--op=twice")
    assert result.ret == 0
    assert command(pytester, "run", "--backend=missing.py").ret == 2
