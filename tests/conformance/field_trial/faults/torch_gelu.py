"""With six axes, PyTorch's gelu goes by the strides of axes of extent 1."""

import math
import multiprocessing
import sys

import torch

WRONG = 3


def try_gelu():
    x = torch.ones(2).as_strided([1, 1, 1, 1, 1, 2], [0, 0, 0, 0, 0, 1])
    got = torch.nn.functional.gelu(x).flatten().tolist()
    exact = (1 + math.erf(math.sqrt(0.5))) / 2
    print(f"gelu of two ones is {got}, and each should be {exact:.7g}")
    sys.exit(0 if all(abs(y - exact) < 0.01 for y in got) else WRONG)


# At times it crashes.
child = multiprocessing.get_context("fork").Process(target=try_gelu)
child.start()
child.join()
sys.exit(0 if child.exitcode == WRONG or child.exitcode < 0 else "The fault is gone.")
