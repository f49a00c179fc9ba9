"""What whole runs cost: at production sizes, and from pytest."""

import ctypes
import os
import subprocess
import sys
import time

import numpy as np

from bench.versus.runs import BENCH, Runs
from bench.versus.tables import Rows, figure

SIDE = 4096


def seconds_of_one_call(runs: Runs) -> float:
    """The least of three, by the OpenBLAS that the plug-in links."""
    sgemm = ctypes.CDLL(str(runs.build / "bench/openblas_sgemm.so")).cblas_sgemm
    matrices = np.random.default_rng(1).random((3, SIDE, SIDE), np.float32)
    a, b, c = (ctypes.c_void_p(matrix.ctypes.data) for matrix in matrices)
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    times = []
    for _ in range(3):
        start = time.monotonic()
        sgemm(101, 111, 111, SIDE, SIDE, SIDE, one, a, SIDE, b, SIDE, zero, c, SIDE)
        times.append(time.monotonic() - start)
    return min(times)


def cost_of_run(runs: Runs, *flags: str) -> tuple[float, float]:
    """Its seconds by the clock, and the peak bytes of its largest process."""
    command = (
        [sys.executable, "-m", "tensorcheck"]
        if flags[0].endswith(".py")
        else [str(runs.build / "tensorcheck")]
    )
    command += [
        "run",
        "--jobs=1",
        f"--seed={runs.seed}",
        f"--corpus={runs.folder / 'corpus/sizes'}",
        *flags,
    ]
    environment = os.environ | {"PYTHONPATH": str(runs.build / "python")}
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=sys.stderr, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} did not pass")
    return time.monotonic() - start, 1024 * usage.ru_maxrss


def sizes(runs: Runs) -> Rows:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    blas = f"--backend={runs.build / 'bench/openblas_sgemm.so'}"
    # A child's peak starts at its parent's, so these come before our own matrices.
    check, peak = cost_of_run(runs, blas, "--kernel=sgemm_4096", "--cases=1")
    sgemm, _ = cost_of_run(runs, blas, "--kernel=sgemm")
    attention, _ = cost_of_run(runs, f"--backend={BENCH / 'peers/torch_attention.py'}")
    call = seconds_of_one_call(runs)
    os.sched_setaffinity(0, cores)
    yield ["f32, on one core", "measured"]
    yield ["one OpenBLAS call at 4096^3, s", figure(call)]
    for title, value in (
        ("a whole check of that, in calls", check / call),
        ("its peak memory, MB", peak / 1e6),
        ("a default run of OpenBLAS's `sgemm`, s", sgemm),
        ("a default run of PyTorch's attention, s", attention),
    ):
        yield [title, figure(value)]


def pytorch(runs: Runs) -> Rows:
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    command += [
        "-p",
        "tensorcheck._pytest",
        str(BENCH / "peers/torch_small_kernels.py"),
    ]
    command += [f"--tensorcheck-seed={runs.seed}"]
    command += [f"--tensorcheck-corpus={runs.folder / 'corpus/pytorch'}"]
    environment = os.environ | {"PYTHONPATH": str(runs.build / "python")}
    start = time.monotonic()
    subprocess.run(command, stdout=sys.stderr, env=environment, check=True)
    yield ["from pytest, on every core", "seconds"]
    yield ["30 small PyTorch kernels", figure(time.monotonic() - start)]
