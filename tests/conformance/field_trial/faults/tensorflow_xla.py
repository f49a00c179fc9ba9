"""XLA gets an integer power, a norm and a complex gradient wrong."""

import sys

import numpy as np
import tensorflow as tf

shown = []
for name, function, inputs, exact in [
    ("Pow", tf.pow, np.int32([0, 64]), 0**64),
    ("the norm", tf.math.reduce_euclidean_norm, np.float32([-1]), abs(-1)),
    (
        "SqrtGrad",
        lambda y, dy: tf.raw_ops.SqrtGrad(y=y, dy=dy),
        np.complex64([1j, 1]),
        1 / np.conj(2j),
    ),
]:
    got = tf.function(function, jit_compile=True)(*map(tf.constant, inputs)).numpy()
    print(f"{name} of {inputs} is {got}, and should be {exact}")
    shown.append(not np.isclose(got, exact))
sys.exit(0 if all(shown) else "A fault is gone.")
