"""ggml's flash attention adds up f16 values in f16, even under GGML_PREC_F32.

Kernels: ggml.flash_attn_ext_f16
"""

import ctypes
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
q = np.zeros((1, 1, 1, 64), np.float32)
k = np.zeros((1, 1, 8192, 64), np.float16)
v = np.ones_like(k)
scale_bias_and_cap = map(c_float, (1, 0, 0))
y = call("flash_attn_ext", context, *map(tensor, (q, k, v)), None, *scale_bias_and_cap)
call("flash_attn_ext_set_prec", y, 10)
# All the scores are equal, so the result is the mean of the values.
got, exact = first_element(y), v[..., 0].mean(dtype=np.float64)
print(f"attention to 8,192 equal keys is {got}, and should be {exact}")
sys.exit(0 if abs(got - exact) > 0.01 else "The fault is gone.")
