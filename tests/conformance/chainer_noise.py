"""Chainer's random functions, which are given the case's noise."""

from unittest import mock

import chainer.functions as F
import numpy as np
from chainer_passes import REDUCE, check


def drawing(distribution, noise):
    """Makes NumPy draw that noise, for a function that cannot be passed any."""
    return mock.patch.object(np.random, distribution, lambda *_, **__: noise)


def dropout(x, keep, ratio):
    # A mask that is passed would have to be scaled already.
    with drawing("rand", keep.astype(float) * 2 - 1):
        return F.dropout(x, ratio)


def zoneout(h, x, update):
    with drawing("rand", update.astype(float)):
        return F.zoneout(h, x, 0.5)


def gumbel_softmax(logits, noise, axis, tau):
    with drawing("gumbel", noise):
        return F.gumbel_softmax(logits, tau, axis)


def dropconnect(x, w, bias, keep, ratio):
    return F.simplified_dropconnect(x, w, bias, ratio, mask=keep)


def negative_sampling(x, w, samples, reduction):
    targets, others = samples[:, 0].astype(np.int32), samples.shape[1] - 1
    return F.negative_sampling(
        x, targets, w, lambda shape: samples.copy(), others, REDUCE[reduction]
    )


check("dropout", dropout)
check("zoneout", zoneout)
check(
    "gaussian",
    lambda mean, ln_var, noise: F.gaussian(mean, ln_var, eps=noise),
    frozen=(2,),
)
check("gumbel_softmax", gumbel_softmax, frozen=(1,))
check("simplified_dropconnect", dropconnect)
check("negative_sampling", negative_sampling, attrs={"reduction": ["none", "sum"]})
