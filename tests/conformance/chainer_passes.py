"""Runs a Chainer function forward, and backward."""

import aliases
import chainer
import chainer.functions as F
import numpy as np
import tensorcheck
from aliases import WIDE

# Chainer's word for each of our reductions.
REDUCE = {"none": "no", "sum": "sum", "mean": "mean"}
NONE_OR_MEAN = {"reduction": ["none", "mean"]}
TESTS = {}
GROUPS = []


def variables(arrays, frozen=()):
    return [
        chainer.Variable(x) if x.dtype.kind == "f" and i not in frozen else x
        for i, x in enumerate(arrays)
    ]


def is_variable(x):
    return isinstance(x, chainer.Variable)


def as_list(ys):
    return list(ys) if isinstance(ys, (tuple, list)) else [ys]


def check(name, function=None, dtypes=WIDE, grad=1, frozen=(), **contract):
    """Adds test_NAME, and unless grad is 0, test_NAME_backward.

    grad is the number of outputs that have a cotangent, which come first. frozen
    has the places of the floating inputs that get no gradient.
    """
    GROUPS.append([f"chainer:{name}"])
    call = function or (lambda *xs: getattr(F, name)(*xs))

    def forward(*arrays, **attrs):
        with np.errstate(all="ignore"):
            ys = as_list(call(*variables(arrays, frozen), **attrs))
        return [chainer.as_array(y) for y in ys]

    def backward(*arrays, **attrs):
        xs = variables(arrays[:-grad], frozen)
        varying = list(filter(is_variable, xs))
        with np.errstate(all="ignore"):
            ys = as_list(call(*xs, **attrs))[:grad]
            gradients = chainer.grad(ys, varying, variables(arrays[-grad:]))
        # An input that no output depends on gets None.
        return [
            np.zeros_like(x.array) if gradient is None else gradient.array
            for x, gradient in zip(varying, gradients)
        ]

    def add(suffix, op, kernel, **own):
        kernel.__signature__ = aliases.signature_of(call)
        TESTS[f"test_{name}{suffix}"] = tensorcheck.kernel(
            op, name=f"chainer.{name}{suffix}", **{**contract, **own}
        )(kernel)

    add("", f"chainer:{name}", forward, dtypes=dtypes)
    if grad:
        op = f"chainer:{name}.vjp"
        add("_backward", op, backward, dtypes=["f32"], values="moderate")


def check_each(names, **options):
    for name in names.split():
        check(name, **options)


def check_alike(names, call, **options):
    """Checks functions that are called in one way. call gets each, and the case."""
    for name in names.split():

        def function(*inputs, _name=name, **attrs):
            return call(getattr(F, _name), *inputs, **attrs)

        function.__signature__ = aliases.signature_of(call, skip=1)
        check(name, function, **options)


def int32(indices):
    return indices.astype(np.int32)
