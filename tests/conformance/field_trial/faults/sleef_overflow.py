"""SLEEF's exp and pow of f64 overflow a little before their results do.

The trial calls the vector functions. These are the scalar ones, which have it too.

Kernels: sleef.expd4_u10 sleef.powd4_u10
"""

import ctypes
import math
import sys

import mpmath

sleef = ctypes.CDLL("libsleef.so.3")
shown = []
for name, inputs, reference in [
    ("exp", [709.7827126979828], mpmath.exp),
    ("pow", [2 - 2**-31, 1024], mpmath.power),
]:
    function = getattr(sleef, f"Sleef_{name}_u10")
    function.restype = ctypes.c_double
    got, exact = function(*map(ctypes.c_double, inputs)), float(reference(*inputs))
    print(f"{name} of {inputs} is {got}, and should be {exact}")
    shown.append(math.isinf(got) and math.isfinite(exact))
sys.exit(0 if all(shown) else "A fault is gone.")
