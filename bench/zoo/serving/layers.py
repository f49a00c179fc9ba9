"""Reported faults of norms, rope, losses and optimizers. Model-written and model-labelled."""

from typing import Any

import numpy as np
import tensorcheck

Array = Any
F32 = np.float32

np.seterr(all="ignore")


def pairs(kind: str) -> tuple[Any, ...]:
    bug = kind == "bug"

    # The norm starts from the sum as it is stored, where the reference keeps it in f32.
    @tensorcheck.kernel(
        "add_rms_norm_in_place", name=f"{kind}.norm_of_rounded_sum", dtypes=["bf16"]
    )
    def norm_of_rounded_sum(
        x: Array, residual: Array, scale: Array, *, epsilon: float
    ) -> None:
        total = x.astype(F32) + residual.astype(F32)
        residual[...] = total
        if bug:
            total = residual.astype(F32)
        mean = (total * total).sum(-1, keepdims=True) / F32(x.shape[-1])
        x[...] = total / np.sqrt(mean + F32(epsilon)) * scale.astype(F32)

    # The rotary width defaults to the head's, so all lanes turn, by angles from past the
    # table's row. Past the last row, the first stands in for what lies there.
    @tensorcheck.kernel(
        "rotary_at_positions",
        name=f"{kind}.rope_whole_head",
        dtypes=["bf16"],
        dims={"2*d": {"in": [64, 128]}},
        attrs={"unrotated": [0, 64, 128]},
    )
    def rope_whole_head(
        x: Array, cos_sin: Array, positions: Array, *, interleaved: bool, unrotated: int
    ) -> Array:
        width = x.shape[2] if bug else x.shape[2] - unrotated
        places = positions[:, None, None] * cos_sin.shape[1] + np.arange(width)
        cos, sin = np.split(cos_sin.take(places, mode="wrap").astype(F32), 2, axis=2)
        if interleaved:
            first, second = slice(0, width, 2), slice(1, width, 2)
        else:
            first, second = slice(0, width // 2), slice(width // 2, width)
        a, b = x[..., first].astype(F32), x[..., second].astype(F32)
        y = x.copy()
        y[..., first], y[..., second] = a * cos - b * sin, b * cos + a * sin
        return y

    # If a row's first block of 16,384 logits is all -inf, so is the running maximum, and
    # the running sum becomes NaN for good.
    @tensorcheck.kernel(
        "cross_entropy",
        name=f"{kind}.loss_masked_first_block",
        dtypes=["f32"],
        attrs={"reduction": ["none"], "label_smoothing": [0, 0.1]},
    )
    def loss_masked_first_block(
        logits: Array, labels: Array, *, ignore_index: int, label_smoothing: float
    ) -> Array:
        n, k = logits.shape
        top, total = np.full(n, -np.inf, F32), np.zeros(n, F32)
        for start in range(0, k, 16384):
            block = logits[:, start : start + 16384]
            new_top = np.maximum(top, block.max(1))
            shift = new_top if bug else np.where(new_top == -np.inf, F32(0), new_top)
            total = total * np.exp(top - shift) + np.exp(block - shift[:, None]).sum(1)
            top = new_top
        rows = np.flatnonzero(labels != ignore_index)
        lse = (top + np.log(total))[rows]
        target = logits[rows, labels[rows]]
        if label_smoothing:
            mean = logits[rows].sum(1) / F32(k)
            target = (1 - label_smoothing) * target + label_smoothing * mean
        loss = np.zeros(n, F32)
        loss[rows] = lse - target
        return loss

    # A target of 0 gives 0 * log(0).
    @tensorcheck.kernel("kl_div", name=f"{kind}.kl_zero_target", dtypes=["f32"])
    def kl_zero_target(
        log_q: Array, p: Array, *, log_target: bool, reduction: str
    ) -> Array:
        if log_target:
            terms = np.exp(p) * (p - log_q)
        else:
            terms = p * (np.log(p) - log_q)
            if not bug:
                terms = np.where(p == 0, F32(0), terms)
        if reduction == "none":
            return terms
        count = {"sum": 1, "mean": terms.size, "batchmean": len(terms)}[reduction]
        return np.asarray(terms.sum(1).sum() / F32(count))

    # The decay comes after the update, and so shrinks the update too.
    @tensorcheck.kernel("adamw", name=f"{kind}.decay_after_update", dtypes=["f32"])
    def decay_after_update(
        p: Array,
        grad: Array,
        m: Array,
        v: Array,
        *,
        lr: float,
        beta1: float,
        beta2: float,
        epsilon: float,
        weight_decay: float,
        step: int,
    ) -> None:
        m[...] = beta1 * m + (1 - beta1) * grad
        v[...] = beta2 * v + (1 - beta2) * (grad * grad)
        root = (1 - beta2**step) ** 0.5
        update = lr * root / (1 - beta1**step) * (m / (np.sqrt(v) + epsilon * root))
        decay = 1 - lr * weight_decay
        p[...] = (p - update) * decay if bug else p * decay - update

    return (
        norm_of_rounded_sum,
        rope_whole_head,
        loss_masked_first_block,
        kl_zero_target,
        decay_after_update,
    )


globals().update(
    {f"{x}_{i}": k for x in ("bug", "fixed") for i, k in enumerate(pairs(x))}
)
