"""Chainer's losses and metrics."""

import chainer.functions as F
from chainer_passes import NONE_OR_MEAN, REDUCE, check, check_alike, check_each, int32

SOME_ROWS = {"0": {"min": 1}}


def reduced(f, *inputs, reduction):
    return f(*inputs, reduce=REDUCE[reduction])


def hinge(x, labels, squared, reduction):
    return F.hinge(x, labels, "L2" if squared else "L1", REDUCE[reduction])


def contrastive(a, b, same, margin, reduction):
    return F.contrastive(a, b, int32(same), margin, REDUCE[reduction])


def triplet(anchor, positive, negative, margin, reduction):
    return F.triplet(anchor, positive, negative, margin, REDUCE[reduction])


def covariance(f, *inputs, penalty):
    return f(*inputs, "half_squared_sum" if penalty else "no")


def discriminative(x, labels, delta_v, delta_d, order, alpha, beta, gamma):
    return F.discriminative_margin_based_clustering_loss(
        x, labels, delta_v, delta_d, x.shape[1], order, alpha, beta, gamma
    )


def cross_entropy(logits, labels, ignore_index, reduction):
    return F.softmax_cross_entropy(
        logits, labels, ignore_label=ignore_index, reduce=REDUCE[reduction]
    )


def black_out(x, w, samples, reduction):
    return F.black_out(x, samples[:, 0], w, samples[:, 1:], REDUCE[reduction])


check_each("absolute_error squared_error", broadcast=False)
check_each("mean_absolute_error mean_squared_error")
check(
    "huber_loss",
    lambda a, b, delta: F.huber_loss(a, b, delta, "no"),
    attrs={"reduction": ["none"]},
)
check("hinge", hinge, attrs=NONE_OR_MEAN)
check("contrastive", contrastive, attrs=NONE_OR_MEAN, dims=SOME_ROWS)
check("triplet", triplet, attrs=NONE_OR_MEAN, dims=SOME_ROWS)
check_alike("bernoulli_nll gaussian_nll gaussian_kl_divergence", reduced)
check_alike("cross_covariance decov", covariance)
check(
    "discriminative_margin_based_clustering_loss",
    discriminative,
    grad=3,
    dims={"n": {"max": 4}, "e": {"max": 4}},  # It loops over their pairs in Python.
)
check_alike("sigmoid_cross_entropy", reduced, attrs=NONE_OR_MEAN)
check("softmax_cross_entropy", cross_entropy, attrs=NONE_OR_MEAN)
check("black_out", black_out, attrs=NONE_OR_MEAN)


def summary(x, labels, beta):
    return F.classification_summary(x, labels, x.shape[1], beta)


def r2_score(predicted, actual, average):
    outputs = "uniform_average" if average else "raw_values"
    return F.r2_score(predicted, actual, multioutput=outputs)


def scores_in_f64(count):
    return {f"out{i}": {"dtype": "f64"} for i in range(count)}


check("accuracy", lambda x, labels: F.accuracy(x, labels, -1), grad=0)
check("binary_accuracy", grad=0)
check("classification_summary", summary, grad=0, tensors=scores_in_f64(3))
check_alike(
    "precision recall f1_score",
    lambda f, x, labels: f(x, labels, x.shape[1]),
    grad=0,
    tensors=scores_in_f64(1),
)
check("r2_score", r2_score, grad=0)  # It has no backward pass.
