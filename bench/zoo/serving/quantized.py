"""Reported faults of quantised products and of quantising. Model-written and model-labelled."""

from typing import Any

import ml_dtypes
import numpy as np
import tensorcheck

Array = Any
F32 = np.float32

np.seterr(all="ignore")


def block_product(a: Array, b: Array, a_scale: Array, b_scale: Array) -> Array:
    """Scales each block's sum, and adds those up. Every row has scales of its own."""
    y = np.zeros((len(a), len(b)), F32)
    blocks = a_scale.shape[1]
    size = a.shape[1] // max(blocks, 1)
    a, b, a_scale, b_scale = (x.astype(F32) for x in (a, b, a_scale, b_scale))
    for i in range(blocks):
        lanes = slice(i * size, (i + 1) * size)
        y += a[:, lanes] @ b[:, lanes].T * (a_scale[:, i, None] * b_scale[:, i])
    return y


def pairs(kind: str) -> tuple[Any, ...]:
    bug = kind == "bug"

    # The scales move on every `block // 64` tiles, which is never for a block of 32.
    @tensorcheck.kernel(
        "block_scaled_matmul",
        name=f"{kind}.fp8_tile_spans_blocks",
        dtypes=["f8e4m3fn"],
        attrs={"block": [32, 64, 128], "block_n": [32, 64, 128]},
        tensors={"out0": {"dtype": "bf16"}},
    )
    def fp8_tile_spans_blocks(
        a: Array, b: Array, a_scale: Array, b_scale: Array, *, block: int, block_n: int
    ) -> Array:
        b_scale = b_scale.repeat(block_n, axis=0)[: len(b)]
        if bug and block // 64 == 0:
            first = np.zeros(a_scale.shape[1], int)
            a_scale, b_scale = a_scale[:, first], b_scale[:, first]
        return block_product(a, b, a_scale, b_scale).astype(ml_dtypes.bfloat16)

    # For one row and n < 8, each run of 256 but the last takes a scale's byte as its value.
    @tensorcheck.kernel(
        "block_scaled_matmul",
        name=f"{kind}.mxfp4_raw_scale_byte",
        dtypes=["f4e2m1"],
        attrs={"block": [32], "block_n": [1]},
        tensors={"a_scale": {"dtype": "f8e8m0"}, "b_scale": {"dtype": "f8e8m0"}},
    )
    def mxfp4_raw_scale_byte(
        a: Array, b: Array, a_scale: Array, b_scale: Array
    ) -> Array:
        scales = b_scale.astype(F32)
        if bug and len(a) == 1 and len(b) < 8:
            full = max(a.shape[1] - 1, 0) // 256 * 8
            scales[:, :full] = b_scale.view(np.uint8)[:, :full]
        return block_product(a, b, a_scale, scales)

    # The weights' scales are widened as if 128 times each were 2 or more, so a subnormal
    # one comes out 2^112 times too small.
    @tensorcheck.kernel(
        "block_scaled_matmul",
        name=f"{kind}.nvfp4_small_scales",
        dtypes=["f4e2m1"],
        attrs={"block": [16], "block_n": [1], "alpha": [1, 0.003]},
        tensors={
            "a_scale": {"dtype": "f8e4m3fn"},
            "b_scale": {"dtype": "f8e4m3fn"},
            "out0": {"dtype": "bf16"},
        },
    )
    def nvfp4_small_scales(
        a: Array, b: Array, a_scale: Array, b_scale: Array, *, alpha: float
    ) -> Array:
        scales = b_scale.astype(F32)
        if bug:
            scales = np.where(scales * 128 < 2, scales * F32(2.0**-112), scales)
        y = block_product(a, b, a_scale, scales) * F32(alpha)
        return y.astype(ml_dtypes.bfloat16)

    # Zero points are stored less one in four bits, so 0 comes back as 16.
    @tensorcheck.kernel(
        "int4_matmul",
        name=f"{kind}.int4_zero_point_wraps",
        dtypes=["f16"],
        attrs={"group": [32, 64, 128]},
    )
    def int4_zero_point_wraps(
        x: Array, w: Array, scales: Array, zero_points: Array, *, group: int
    ) -> Array:
        zeros = zero_points.astype(np.int16)
        if bug:
            zeros = ((zeros - 1) & 15) + 1
        steps = w.astype(F32) - zeros.repeat(group, axis=1)
        weights = (steps * scales.astype(F32).repeat(group, axis=1)).astype(x.dtype)
        return (x.astype(F32) @ weights.astype(F32).T).astype(x.dtype)

    # The loop takes two blocks at a time, so an odd count takes in the next rows' first.
    # Past the last row, the first stands in for what lies there.
    @tensorcheck.kernel(
        "q4_0_matmul",
        name=f"{kind}.q4_0_odd_blocks",
        dtypes=["f32"],
        values="ordinary",
        tensors={"x": {"int8_block": 32}},
    )
    def q4_0_odd_blocks(x: Array, w: Array, scales: Array) -> Array:
        n, blocks = scales.shape
        runs = x.reshape(len(x), blocks, 32)
        step = abs(runs).max(-1, keepdims=True) / F32(127)
        x8 = np.rint(runs * np.where(step == 0, F32(0), 1 / step)).reshape(x.shape)
        x_scales = step[..., 0].astype(np.float16)
        w4 = np.concatenate([w & 15, w >> 4], axis=-1).reshape(n, 32 * blocks)
        operands = [x8, w4.astype(F32) - 8, x_scales, scales]
        if bug and blocks % 2:
            operands = [
                np.hstack([t, np.roll(t, -1, axis=0)[:, : t.shape[1] // blocks]])
                for t in operands
            ]
        return block_product(*operands)

    # A group of zeros has a scale of 0, and 0 / 0 is NaN.
    @tensorcheck.kernel(
        "quantize_per_group",
        name=f"{kind}.quantize_zero_group",
        dtypes=["bf16"],
        attrs={"group": [128], "to": ["f8e4m3fn"]},
    )
    def quantize_zero_group(x: Array) -> tuple[Array, Array]:
        groups = x.astype(F32).reshape(len(x), x.shape[1] // 128, 128)
        scales = abs(groups).max(-1, keepdims=True) / F32(448)
        divisor = scales if bug else np.where(scales == 0, F32(1), scales)
        q = (groups / divisor).clip(-448, 448).astype(ml_dtypes.float8_e4m3fn)
        return q.reshape(x.shape), scales[..., 0]

    return (
        fp8_tile_spans_blocks,
        mxfp4_raw_scale_byte,
        nvfp4_small_scales,
        int4_zero_point_wraps,
        q4_0_odd_blocks,
        quantize_zero_group,
    )


globals().update(
    {f"{x}_{i}": k for x in ("bug", "fixed") for i, k in enumerate(pairs(x))}
)
