"""TensorFlow's eager convolutions and pools misplace some windows."""

import os
import sys

# On some processors TensorFlow would use oneDNN's kernels in place of its own.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf

ops = tf.raw_ops
shown = []


def show(name, got, exact):
    print(f"{name} gives {np.ravel(got)}, and should give {exact}")
    shown.append(not np.allclose(np.ravel(got), exact))


def line(values, rank):
    """One image of one channel, with the values along its first spatial axis."""
    return np.array(values, np.float32).reshape(1, -1, *[1] * rank)


# SAME pads nothing here, so the one window is the first element.
x, steps = line([1, 2, 3], 3), {"strides": [1, 3, 1, 1, 1], "padding": "SAME"}
first = x.ravel()[:1]
show("Conv3D", ops.Conv3D(input=x, filter=line([1], 3), **steps), first)
show("MaxPool3D", ops.MaxPool3D(input=x, ksize=[1] * 5, **steps), first)
show("AvgPool3D", ops.AvgPool3D(input=x, ksize=[1] * 5, **steps), first)

# The first window holds three elements, and only it has a cotangent.
g = line([1, 0, 0, 0], 3)
steps = {"ksize": [1, 5, 1, 1, 1], "strides": [1] * 5, "padding": "SAME"}
got = ops.AvgPool3DGrad(orig_input_shape=g.shape, grad=g, **steps)
show("AvgPool3DGrad", got, (np.arange(4) < 3) / 3)

w, g = np.array([1, 2, 3], np.float32), line([0, 0, 1, 0, 0], 2)
got = ops.DepthwiseConv2dNativeBackpropInput(
    input_sizes=g.shape,
    filter=w.reshape(3, 1, 1, 1),
    out_backprop=g,
    strides=[1] * 4,
    padding="SAME",
    dilations=[1, 2, 1, 1],
)
dilated = np.kron(w.astype(np.float64), [1, 0])[:-1]
show("DepthwiseConv2dNativeBackpropInput", got, np.convolve(g.ravel(), dilated, "same"))
sys.exit(0 if all(shown) else "A fault is gone.")
