"""Reported faults of kernels for mixtures of experts. Model-written and model-labelled."""

from typing import Any

import numpy as np
import tensorcheck

Array = Any
F32 = np.float32

np.seterr(all="ignore")


def softmax(x: Array) -> Array:
    p = np.exp(x - x.max(-1, keepdims=True))
    return p / p.sum(-1, keepdims=True)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def pairs(kind: str) -> tuple[Any, ...]:
    bug = kind == "bug"

    # The special path for 8 of 128 experts leaves the bias in a softmax's weights, and
    # gives a softmax's weights for a sigmoid's.
    @tensorcheck.kernel(
        "moe_route",
        name=f"{kind}.route_8_of_128",
        dtypes=["f32"],
        attrs={"groups": [1], "kept_groups": [1]},
    )
    def route_8_of_128(
        logits: Array, bias: Array, *, k: int, scoring: str, renormalize: bool
    ) -> tuple[Array, Array]:
        scores = softmax(logits) if scoring == "softmax" else sigmoid(logits)
        ids = np.argsort(-(scores + bias), axis=1, kind="stable")[:, :k]
        if bug and (len(bias), k) == (128, 8):
            scores = scores + bias if scoring == "softmax" else softmax(logits)
        weights = np.take_along_axis(scores, ids, axis=1)
        if renormalize:
            weights = weights / weights.sum(1, keepdims=True)
        return weights, ids.astype(np.int32)

    # The grid has a block for each 128 columns, but a block writes 64.
    @tensorcheck.kernel(
        "grouped_matmul", name=f"{kind}.grouped_half_columns", dtypes=["bf16"]
    )
    def grouped_half_columns(x: Array, w: Array, offsets: Array, *, out: Array) -> None:
        columns = slice(-(-w.shape[2] // 128) * (64 if bug else 128))
        for expert in np.flatnonzero(np.diff(offsets)):
            rows = slice(*offsets[expert : expert + 2])
            out[rows, columns] = x[rows].astype(F32) @ w[expert, :, columns].astype(F32)

    # With one expert for each token the second product goes straight to the output, which
    # the scaled sum of a buffer that was never filled then overwrites. The op has no routed
    # scaling factor, so the model's 1.5 is first taken out of the weights.
    @tensorcheck.kernel(
        "moe_layer",
        name=f"{kind}.top_1_unfilled_buffer",
        dtypes=["bf16"],
        values="moderate",
    )
    def top_1_unfilled_buffer(
        x: Array, w_in: Array, w_out: Array, weights: Array, ids: Array
    ) -> Array:
        factor = F32(1.5)
        shares = weights.astype(F32) / factor
        buffer = np.zeros(ids.shape + x.shape[1:], x.dtype)
        target = np.zeros_like(buffer) if bug and ids.shape[1] == 1 else buffer
        for expert in np.unique(ids):
            tokens, places = np.nonzero(ids == expert)
            both = (x[tokens].astype(F32) @ w_in[expert].astype(F32).T).astype(x.dtype)
            gate, up = np.split(both.astype(F32), 2, axis=1)
            hidden = (gate * sigmoid(gate) * up).astype(x.dtype)
            down = hidden.astype(F32) @ w_out[expert].astype(F32).T
            target[tokens, places] = down * shares[tokens, places, None]
        return (buffer.astype(F32).sum(1) * factor).astype(x.dtype)

    return route_8_of_128, grouped_half_columns, top_1_unfilled_buffer


globals().update(
    {f"{x}_{i}": k for x in ("bug", "fixed") for i, k in enumerate(pairs(x))}
)
