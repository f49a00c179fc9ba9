"""PyTorch's losses."""

import math

from . import arithmetic, indexing, moves, reductions
from .arithmetic import add, divide, either, multiply, of, subtract, where
from .aten_table import promoted, rule
from .formula import Value
from .reductions import reduce

NONE, MEAN, SUM = range(3)


def _reduced(losses: Value, reduction: int, count: Value | None = None) -> Value:
    if reduction == NONE:
        return losses
    if reduction == MEAN and count is None:
        return reduce("mean", losses, None, False)
    total = reduce("sum", losses, None, False)
    if reduction == SUM or count is None:
        return total
    # A kernel may divide each term first.
    return either(
        divide(total, count), reduce("sum", divide(losses, count), None, False)
    )


def _gap(a: Value, b: Value) -> Value:
    return arithmetic.elementwise("subtract", [a, b], promoted(a, b))


@rule("mse_loss")
def _mse_loss(a: Value, b: Value, reduction: int = MEAN) -> Value:
    return _reduced(of("square", _gap(a, b)), reduction)


def _huber(a: Value, b: Value, delta: float, scale: float) -> Value:
    gap = _gap(a, b)
    size = of("abs", gap)
    near = multiply(of("square", gap), 0.5 * scale)
    far = multiply(subtract(size, 0.5 * delta), delta * scale)
    return where(of("less", size, delta), near, far, gap.dtype)


@rule("huber_loss")
def _huber_loss(a: Value, b: Value, reduction: int = MEAN, delta: float = 1) -> Value:
    return _reduced(_huber(a, b, delta, 1), reduction)


@rule("smooth_l1_loss")
def _smooth_l1_loss(
    a: Value, b: Value, reduction: int = MEAN, beta: float = 1
) -> Value:
    return _reduced(
        _huber(a, b, beta, 1 / beta) if beta else of("abs", _gap(a, b)), reduction
    )


@rule("kl_div")
def _kl_div(
    log_q: Value, p: Value, reduction: int = MEAN, log_target: bool = False
) -> Value:
    if log_target:
        return _reduced(multiply(of("exp", p), subtract(p, log_q)), reduction)
    apart = subtract(of("xlogy", p, p), multiply(p, log_q))
    together = multiply(p, subtract(of("log", p), log_q))
    return _reduced(
        where(of("equal", p, 0), apart, either(apart, together), p.dtype), reduction
    )


@rule("binary_cross_entropy_with_logits")
def _binary_cross_entropy_with_logits(
    x: Value,
    target: Value,
    weight: Value | None = None,
    of_positives: Value | None = None,
    reduction: int = MEAN,
) -> Value:
    surprise = of("softplus", of("negative", x))
    if of_positives is not None:
        surprise = multiply(
            surprise, add(multiply(subtract(of_positives, 1), target), 1)
        )
    losses = add(multiply(subtract(1, target), x), surprise)
    if of_positives is None:
        losses = either(losses, subtract(of("softplus", x), multiply(x, target)))
    return _reduced(losses if weight is None else multiply(losses, weight), reduction)


@rule("binary_cross_entropy")
def _binary_cross_entropy(
    p: Value, target: Value, weight: Value | None = None, reduction: int = MEAN
) -> Value:
    # PyTorch keeps each log at -100 or above.
    of_no = either(of("log1p", of("negative", p)), of("log", subtract(1, p)))
    losses = subtract(
        multiply(subtract(target, 1), of("maximum", of_no, -100)),
        multiply(target, of("maximum", of("log", p), -100)),
    )
    return _reduced(losses if weight is None else multiply(losses, weight), reduction)


def _class_axis(x: Value) -> int:
    return min(x.rank - 1, 1)


def _by_class(weight: Value, x: Value) -> Value:
    if weight.shape != (x.shape[_class_axis(x)],):
        raise ValueError(f"weights of the shape {weight.shape} do not fit {x.shape}")
    return moves.reshape(weight, weight.shape + (1,) * (x.rank - 1 - _class_axis(x)))


@rule("nll_loss", "nll_loss2d", "nll_loss_nd")
def _nll_loss(
    logs: Value,
    labels: Value,
    weight: Value | None = None,
    reduction: int = MEAN,
    ignored: int = -100,
    smoothing: float = 0,
) -> Value:
    axis, dtype = _class_axis(logs), logs.dtype
    if labels.shape != moves.with_extent(logs.shape, axis):
        raise ValueError(f"labels of the shape {labels.shape} do not fit {logs.shape}")
    mark = logs.formula.number(ignored, labels.dtype)
    if ignored == -100:
        logs.formula.defaults.add(mark.number)
    counts = of("not_equal", labels, mark)
    safe = where(counts, labels, 0, labels.dtype)
    column = moves.reshape(safe, moves.with_extent(logs.shape, axis, 1))
    picked = moves.reshape(
        indexing.take_along(arithmetic.taken_in(logs), column, axis), labels.shape
    )
    share = arithmetic.cast(counts, dtype)
    if weight is not None:
        share = where(
            counts,
            indexing.take(moves.flatten(_by_class(weight, logs)), safe, 0),
            0,
            dtype,
        )
        picked = multiply(picked, share)
    count = reduce("sum", share, None, False)

    def total(terms: Value) -> Value:
        return _reduced(
            where(counts, of("negative", terms), 0, dtype), reduction, count
        )

    if smoothing == 0:
        return total(picked)
    every = reduce(
        "sum",
        logs if weight is None else multiply(logs, _by_class(weight, logs)),
        axis,
        False,
    )
    return add(
        multiply(total(picked), 1 - smoothing),
        multiply(total(every), smoothing / logs.shape[axis]),
    )


@rule("cross_entropy_loss")
def _cross_entropy(
    x: Value,
    target: Value,
    weight: Value | None = None,
    reduction: int = MEAN,
    ignored: int = -100,
    smoothing: float = 0,
) -> Value:
    axis, wide = _class_axis(x), arithmetic.widened(x)
    # A fused kernel subtracts the log-sum-exp, which is rounded at the logits' size.
    fused = subtract(wide, reduce("logsumexp", wide, axis, True))
    logs = either(reductions.along("log_softmax", x, axis), fused)
    if target.shape != x.shape:
        return _nll_loss(logs, target, weight, reduction, ignored, smoothing)
    if smoothing > 0:
        target = add(multiply(target, 1 - smoothing), smoothing / x.shape[axis])
    terms = multiply(logs, target)
    if weight is not None:
        terms = multiply(terms, _by_class(weight, x))
    if reduction == NONE:
        return of("negative", reduce("sum", terms, axis, False))
    total = of("negative", reduce("sum", terms, None, False))
    return (
        total
        if reduction == SUM
        else divide(total, math.prod(moves.with_extent(x.shape, axis)))
    )
