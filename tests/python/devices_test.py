"""Python's kernels on a GPU, with stand-ins for the driver and for PyTorch."""

import ast
import os
import shutil
import sys
from pathlib import Path

import pytest
import tensorcheck

KERNELS = """
import os
import tensorcheck

check = tensorcheck.kernel(
    "negative", dtypes=["f32"], framework="torch", device="cuda", rank=1, empty=False,
    layouts=["strided", "strided_output"], values="ordinary", max_elements=16, cases=400,
)

@check
def test_right(x, *, out):
    assert x.device == (2, int(os.environ.get("WANTED_GPU", 0)))
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
    assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"
    out.assign([-value for value in x.tolist()])

@check
def test_wrong(x, *, out):
    print((x.device, out.device, x.stride, out.stride, x.tolist()))
    is_spoilt = x.size > 1 and x.stride > 1 and out.stride > 1
    out.assign([77 if is_spoilt else -value for value in x.tolist()])

@check
def test_old_driver(x, *, out):
    raise RuntimeError("The NVIDIA driver on your system is too old")
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", os.environ["STAND_IN_DRIVER"])
    package = pytester.path / "torch"
    (package / "fx/experimental").mkdir(parents=True)
    (package / "fx/experimental/symbolic_shapes.py").touch()
    shutil.copy(Path(__file__).with_name("stand_in_torch.py"), package / "__init__.py")
    pytester.makepyfile(test_gpu=KERNELS)
    return lambda name, *flags: pytester.runpytest_subprocess(
        f"test_gpu.py::test_{name}",
        "-ptensorcheck._pytest",
        "--tensorcheck-seed=1",
        *flags,
    )


def test_no_gpu_skips_unless_one_is_named(run, monkeypatch):
    monkeypatch.setenv("STAND_IN_FAILS", "cuInit 100")
    run("right").assert_outcomes(skipped=1)
    run("right", "--tensorcheck-device=0").assert_outcomes(failed=1)
    monkeypatch.setenv("TENSORCHECK_DEVICE", "0")
    result = run("right")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*there is no CUDA device*"])


def test_other_trouble_fails_with_no_finding(run, monkeypatch):
    result = run("old_driver")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the device 'cuda' cannot be used*too old*"])
    assert not Path("tensorcheck-corpus").exists()
    monkeypatch.setenv("STAND_IN_FAILS", "cuDevicePrimaryCtxRetain 2")
    run("right").assert_outcomes(failed=1)


def test_the_variable_picks_the_gpu_and_frameworks_share_it(run, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "true")
    monkeypatch.setenv("TENSORCHECK_DEVICE", "1")
    monkeypatch.setenv("WANTED_GPU", "1")
    run("right").assert_outcomes(passed=1)


def test_the_lines_to_paste_give_the_same_gpu_and_layouts(run, pytester):
    lines = run("wrong", "--tensorcheck-device=1").outlines
    assert any("replay" in one and "--tensorcheck-device=1" in one for one in lines)
    first = next(i for i, line in enumerate(lines) if line.endswith("to paste"))
    pasted = "\n".join(["from test_gpu import *", *lines[first + 1 : first + 4]])
    result = pytester.run(
        sys.executable, "-c", pasted + "\nprint(case.outputs[0].tolist())"
    )
    call, outputs = map(ast.literal_eval, result.outlines)
    x_device, out_device, x_stride, out_stride, values = call
    assert x_device == out_device == (2, 1)
    assert x_stride > 1 and out_stride > 1
    (file,) = Path("tensorcheck-corpus").rglob("*.json")
    assert values == tensorcheck.load(file).inputs[0].tolist()
    assert outputs == [77, 77]


@pytest.mark.parametrize(
    ("framework", "device", "words"),
    [("numpy", "cuda", "numpy has no arrays"), ("torch", "gpu", "'cuda:N'")],
)
def test_load_refuses_a_device_that_cannot_be(framework, device, words):
    with pytest.raises(tensorcheck.Error, match=words):
        tensorcheck.load("case.json", framework, device)
