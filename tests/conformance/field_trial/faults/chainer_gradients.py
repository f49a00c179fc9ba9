"""Chainer's gradient of a maximum counts each tie, and its hinge changes a cotangent."""

import sys

import chainer
import chainer.functions as F
import numpy as np

x = chainer.Variable(np.zeros(2, np.float32))
F.max(x).backward()
# Moving both inputs by t moves their maximum by t.
print(f"the gradient of the maximum of [0, 0] is {x.grad}, and should add up to 1")

scores = chainer.Variable(np.zeros((2, 2), np.float32))
cotangent = np.ones((), np.float32)
chainer.grad(
    [F.hinge(scores, np.zeros(2, np.int32))], [scores], [chainer.Variable(cotangent)]
)
print(f"after hinge's backward pass, a cotangent of 1 is {cotangent}")
sys.exit(0 if x.grad.sum() != 1 and cotangent != 1 else "A fault is gone.")
