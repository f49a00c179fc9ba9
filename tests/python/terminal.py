"""Runs pytest on kernels that are slow to shrink."""

import contextlib
import os
import pty
import subprocess
import sys

PYTEST = [sys.executable, "-m", "pytest", "-p", "tensorcheck._pytest"]
PYTEST += ["--tensorcheck-seed=1", "--tensorcheck-cases=20"]
SLOW = """
import time

import numpy as np
import tensorcheck

def slow(x):
    # Only its first calls are slow. They are counted over all its workers.
    with open(f"calls{x.itemsize}", "a") as calls:
        time.sleep(0.3 * (calls.tell() < 12))
        calls.write(".")
    return x + 1

test_kernel = tensorcheck.kernel(
    "negative", dtypes=["i32", "i8"], max_elements=64, empty=False, rank=2
)(slow)

def test_matches():
    tensorcheck.assert_matches(slow, lambda x: -x, np.ones((4, 5)), max_elements=64)
"""


def on_a_terminal(*flags):
    """Returns all that pytest writes there."""
    ours, theirs = pty.openpty()
    chunks = []
    with subprocess.Popen(
        [*PYTEST, *flags],
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
    os.close(ours)
    return b"".join(chunks).decode()
