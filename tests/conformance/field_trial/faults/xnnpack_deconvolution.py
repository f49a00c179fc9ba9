"""XNNPACK's deconvolution writes past an output that is shorter than its stride.

Kernels: xnnpack.deconvolution_f32
"""

import ctypes
import sys
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy as np

xnn = ctypes.CDLL("libXNNPACK.so.0")
# Each input has room after it, as XNN_EXTRA_BYTES asks.
x = np.array([1, 0, 0, 0, 0], np.float32)
w = np.array([10, 20, 30, 0, 0, 0, 0], np.float32)
y = np.full(8, -1, np.float32)
stride, top, bottom, adjustment = 3, 1, 3, 2
exact = np.pad(x[0] * w[:3].astype(np.float64), (0, adjustment))[top:-bottom]

operator = c_void_p()
statuses = [
    xnn.xnn_initialize(None),
    xnn.xnn_create_deconvolution2d_nhwc_f32(
        *(top, 0, bottom, 0),
        *(3, 1, stride, 1, 1, 1),  # The window, the strides and the dilations.
        *map(c_size_t, [1] * 5),  # One group, of one channel.
        *(c_void_p(w.ctypes.data), None, c_float(-np.inf), c_float(np.inf), 0),
        byref(operator),
    ),
    xnn.xnn_setup_deconvolution2d_nhwc_f32(
        operator,
        *map(c_size_t, [1] * 3),  # One image, of one pixel.
        *(adjustment, 0, c_void_p(x.ctypes.data), c_void_p(y.ctypes.data), None),
    ),
    xnn.xnn_run_operator(operator, None),
]
if any(statuses):
    sys.exit(f"XNNPACK returned {statuses}.")
print(f"a buffer of -1s should now start with {exact} alone, and holds {y}")
sys.exit(0 if (y[len(exact) :] != -1).any() else "The fault is gone.")
