"""The docs' Python. What needs PyTorch is skipped but under scripts/conformance."""

import importlib.util
import os
import subprocess
import sys

import pytest
from blocks import PAGES, blocks

READERS_KERNELS = """
import numpy
import tensorcheck


def my_softmax(x, axis):
    if not isinstance(x, numpy.ndarray):
        return x.softmax(axis)
    terms = numpy.exp(x - x.max(axis, keepdims=True, initial=-numpy.inf))
    return terms / terms.sum(axis, keepdims=True)


def my_swiglu(gate, up):
    return gate * gate.sigmoid() * up


def rms_norm_reference(x, weight):
    return x / numpy.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight


my_rms_norm = rms_norm_reference
x, weight = numpy.ones((2, 8), "f"), numpy.ones(8, "f")
"""


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks("python", [page])], ids=lambda p: p.stem
)
def test_a_page_runs(page, tmp_path):
    tests, statements = [], []
    for code in blocks("python", [page]):
        (tests if "\ndef " in code else statements).append(code)
    if not importlib.util.find_spec("torch"):
        tests = [code for code in tests if "torch" not in code]
    if not tests:
        pytest.skip("there is no torch")
    module = "\n\n".join([READERS_KERNELS, *tests])
    (tmp_path / "test_page.py").write_text(module)
    script = "\n".join(["from test_page import *", *statements])
    quick = ["-p", "tensorcheck._pytest"] * ("PYTHONPATH" in os.environ)
    quick += ["--tensorcheck-seed=1", "--tensorcheck-cases=40"]
    for arguments in (["-m", "pytest", *quick], ["-c", script]):
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
