"""The docs' Python. What needs PyTorch is skipped but under scripts/conformance."""

import importlib.metadata
import importlib.util
import subprocess
import sys

import pytest
from blocks import PAGES, right_blocks
from walkthroughs import WALKTHROUGHS, steps

PYTEST = ["-m", "pytest", "--tensorcheck-seed=1"]
if not importlib.metadata.entry_points(group="pytest11", name="tensorcheck"):
    PYTEST += ["-p", "tensorcheck._pytest"]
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
    "page",
    [page for page in PAGES if right_blocks("python", [page])],
    ids=lambda p: p.stem,
)
def test_a_page_runs(page, tmp_path):
    tests, statements = [], []
    for code in right_blocks("python", [page]):
        (tests if "\ndef " in code else statements).append(code)
    if tests and not importlib.util.find_spec("torch"):
        tests = [code for code in tests if "torch" not in code]
        if not tests:
            pytest.skip("there is no torch")
    module = "\n\n".join([READERS_KERNELS, *tests])
    (tmp_path / "test_page.py").write_text(module)
    script = "\n".join(["from test_page import *", *statements])
    if tests:
        quick = [*PYTEST, "--tensorcheck-cases=40"]
        subprocess.run([sys.executable, *quick], cwd=tmp_path, check=True)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda p: p.stem)
def test_each_step_prints_what_is_shown(page, tmp_path):
    assert steps(page, "python")
    flags = ["--tensorcheck-cases=100", "--tensorcheck-large-time=0"]
    for step in steps(page, "python"):
        (tmp_path / "test_softmax.py").write_text(step.source)
        result = subprocess.run(
            [sys.executable, "-B", *PYTEST, *flags],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == step.fails, result.stdout
        assert not step.lines_missing_from(result.stdout), result.stdout
