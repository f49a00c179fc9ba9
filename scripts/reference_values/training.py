"""The losses and the optimiser that train a language model."""

from collections.abc import Iterator
from itertools import product
from random import Random

import numpy as np
from mpmath import mp

from .arrays import Attrs, applied, exp, operands, shares, sqrt, tanh, with_dtypes
from .class_losses import one_hot
from .dtypes import Number
from .losses import REDUCTIONS, log, reduced
from .records import Array, Record, Tensor, map_elements

SOFTENINGS: list[Attrs] = [
    {"label_smoothing": 0.1},
    {"softcap": 1.5},
    {"label_smoothing": 0.25, "softcap": 0.7},
]
# The dtypes of the parameters and of the moments; then the step and weight_decay.
UPDATES = [
    ("f64", "f64", 1, 0.0),
    ("f32", "f32", 3, 0.1),
    ("f16", "f16", 10, 0.5),
    ("bf16", "f32", 1000, 0.01),
    ("f32", "bf16", 2, 0.1),
]


def cross_entropy(
    logits: Array,
    labels: Array,
    ignore_index: int,
    reduction: str,
    label_smoothing: Number = 0,
    softcap: Number = 0,
) -> Number:
    """As in PyTorch, the smoothing is spread over every class, the label's too."""
    classes, counts = logits.shape[1], labels != ignore_index
    capped = tanh(logits / softcap) * softcap if softcap else logits
    targets = one_hot(labels, classes) * (1 - label_smoothing)
    losses = -((targets + label_smoothing / classes) * log(shares(capped))).sum(1)
    return reduced(np.where(counts, losses, 0), reduction, int(counts.sum()))


def kl_div(log_q: Array, p: Array, log_target: bool, reduction: str) -> Number:
    terms = map_elements(
        lambda a, b: b * (mp.log(b) - a) if b else b, log_q, exp(p) if log_target else p
    )
    if reduction == "batchmean":
        return reduced(terms, "mean", len(terms))
    return reduced(terms, reduction)


def adamw(rng: Random, dtype: str, moments: str, step: int, decay: float) -> Record:
    def update(
        p: Array, grad: Array, m: Array, v: Array, **attrs: Number
    ) -> tuple[Array, Tensor, Tensor]:
        lr, beta1, beta2 = attrs["lr"], attrs["beta1"], attrs["beta2"]
        m = m * beta1 + grad * (1 - beta1)
        v = v * beta2 + grad * grad * (1 - beta2)
        move = m / (1 - beta1**step) / (sqrt(v / (1 - beta2**step)) + attrs["epsilon"])
        return p * (1 - lr * decay) - move * lr, Tensor(moments, m), Tensor(moments, v)

    p, grad = operands(rng, dtype, (2, 3), (2, 3))
    m, v = operands(rng, moments, (2, 3), (2, 3))
    v.values = abs(v.values)
    # Here epsilon is the whole divisor.
    grad.values[0, 0] = v.values[0, 0] = 0.0
    attrs: Attrs = {"lr": 0.1, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-3}
    attrs |= {"weight_decay": decay, "step": step}
    return applied("adamw", update, p, grad, m, v, **attrs)


def records(rng: Random) -> Iterator[Record]:
    for dtype, (more, reduction) in with_dtypes(product(SOFTENINGS, REDUCTIONS)):
        inputs = *operands(rng, dtype, (3, 4)), Tensor("i64", [3, -100, 0])
        attrs = {"ignore_index": -100, "reduction": reduction} | more
        yield applied("cross_entropy", cross_entropy, *inputs, **attrs)
    forms = product((*REDUCTIONS, "batchmean"), (False, True))
    for dtype, (reduction, log_target) in with_dtypes(forms):
        log_q, p = (abs(x.values) / 2 for x in operands(rng, dtype, (2, 3), (2, 3)))
        p[0, 1] = 0.0
        inputs = Tensor(dtype, -log_q), Tensor(dtype, -p if log_target else p)
        attrs = {"log_target": log_target, "reduction": reduction}
        yield applied("kl_div", kl_div, *inputs, **attrs)
    for row in UPDATES:
        yield adamw(rng, *row)
