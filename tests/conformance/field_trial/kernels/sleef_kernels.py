"""SLEEF's 256-bit functions, from Debian, each held to the error in its name."""

import ctypes
import subprocess
import tempfile
from ctypes import c_size_t, c_void_p
from pathlib import Path

from field_trial.library import Library

sleef = ctypes.CDLL("libsleef.so.3")
library = Library("sleef", globals())

with tempfile.TemporaryDirectory() as folder:
    source, built = Path(__file__).with_name("sleef_loops.c"), f"{folder}/loops.so"
    subprocess.run(["cc", "-O1", "-mavx", "-shared", "-o", built, source], check=True)
    loops = ctypes.CDLL(built)


def add(name, op=None, **keys):
    """A name such as expf8_u10 gives the op, the dtype and the tenths of an ulp."""
    stem, tenths = name.split("_u")
    op = op or stem[:-2]

    def run(a, b, out):
        pointers = (c_void_p(x.ctypes.data) for x in (a, b, out))
        loop = getattr(loops, f"map_{out.dtype}")
        loop(getattr(sleef, f"Sleef_{name}"), *pointers, c_size_t(out.nbytes))

    def unary(x, *, out):
        run(x, x, out)

    def binary(a, b, *, out):
        run(a, b, out)

    # The manual gives the functions named u05 an error of 0.5001 ulp.
    ulps = 0.5001 if tenths == "05" else int(tenths) / 10
    keys["max_error"] = {"ulps": ulps}
    keys["dtypes"] = ["f32" if stem.endswith("f8") else "f64"]
    if op in ("pow", "atan2", "hypot"):
        library.add(name, op, binary, broadcast=False, **keys)
    else:
        library.add(name, op, unary, **keys)


for name in "exp", "log", "sin", "tanh", "erf", "pow":
    add(f"{name}f8_u10")
    add(f"{name}d4_u10")
for name in "expm1", "log1p", "atan2":
    add(f"{name}f8_u10")
for name in "cosf8_u35", "tand4_u35", "log2f8_u35", "tanhf8_u35", "hypotf8_u05":
    add(name)
# The manual promises the error only in these ranges.
add("sinhf8_u10", tensors={"x": {"range": [-88.5, 88.5]}})
add("lgammaf8_u10", tensors={"x": {"range": [0, 4e36]}})
