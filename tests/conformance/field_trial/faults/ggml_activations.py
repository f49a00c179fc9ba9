"""ggml's f32 GELU has only the digits of f16, and its softplus and expm1 cancel.

Kernels: ggml.gelu ggml.geglu_split ggml.softplus ggml.expm1
"""

import ctypes
import math
import sys
from ctypes import c_bool, c_float, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parents[4] / "build/conformance-ggml/lib"
ggml = ctypes.CDLL(str(FOLDER / "libggml-cpu.so"))


class Parameters(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("buffer", c_void_p), ("no_alloc", c_bool)]


def call(name, *arguments):
    function = getattr(ggml, f"ggml_{name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def tensor(x):
    extents = (c_int64 * x.ndim)(*reversed(x.shape))
    t = call("new_tensor", context, int(x.dtype == np.float16), x.ndim, extents)
    ctypes.memmove(call("get_data", t), x.ctypes.data, x.nbytes)
    return t


def first_element(y):
    graph = call("new_graph", context)
    call("build_forward_expand", graph, y)
    ggml.ggml_graph_compute_with_ctx(context, graph, 1)
    return c_float.from_address(call("get_data", y).value).value


context = call("init", Parameters(2**24, None, False))


def gelu(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


shown = []
for name, inputs, exact in [
    ("gelu", [1], gelu(1)),
    ("geglu_split", [1, 1], gelu(1)),
    ("softplus", [-17], math.log1p(math.exp(-17))),
    ("expm1", [3 * 2**-14], math.expm1(3 * 2**-14)),
]:
    tensors = [tensor(np.array([x], np.float32)) for x in inputs]
    got = first_element(call(name, context, *tensors))
    print(f"{name} of {inputs} is {got:.8g}, and should be {exact:.8g}")
    shown.append(abs(got / exact - 1) > 5e-5)
sys.exit(0 if all(shown) else "A fault is gone.")
