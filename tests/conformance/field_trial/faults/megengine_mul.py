"""MegEngine's vectorised product of i32 goes through f32."""

import sys

import megengine
import numpy as np

a, b = 258279, 65
x, y = (megengine.Tensor(np.full(8, n, np.int32), device="cpu0") for n in (a, b))
got = int((x * y).numpy()[0])
print(f"{a} * {b} is {got}, and should be {a * b}")
sys.exit(0 if got != a * b else "The fault is gone.")
