"""vLLM's Triton kernels, in Triton's interpreter, and its router in PyTorch.

scripts/conformance installs and runs this. docs/findings.md has what it found.
The interpreter has no arithmetic in bf16, so f16 stands for it.
"""

from unittest import mock

import tensorcheck
import torch
import torch.nn.functional as F
from vllm_files import NAMES, load, tl

load("v1.attention.ops.triton_attention_helpers")
unified = load("v1.attention.ops.triton_unified_attention")
decoding = load("v1.attention.ops.triton_decode_attention")
prefill = load("v1.attention.ops.triton_prefill_attention")
merging = load("v1.attention.ops.triton_merge_attn_states")
caching = load("v1.attention.ops.triton_reshape_and_cache_flash")
fp8 = load("model_executor.layers.quantization.utils.fp8_utils")
experts = load("model_executor.layers.fused_moe.fused_moe")
router = load("model_executor.layers.fused_moe.router.grouped_topk_router")

# It would ask the device for its name, to look for tuned tiles.
fp8.get_w8a8_block_fp8_configs = lambda *_: None

torch.set_num_threads(1)


def kernel(op, name=None, **contract):
    usual = {"dtypes": ["f16"], "framework": "torch", "cases": 30, "timeout": 120}
    usual |= {"empty": False, "large_time": 0, "max_elements": 2**15}
    return tensorcheck.kernel(op, name=f"vllm.{name or op}", **usual | contract)


def at_most(**limits):
    """The interpreter takes tens of milliseconds for each program of a grid."""
    return {name: {"max": most} for name, most in limits.items()}


def scalar(value):
    return torch.tensor([float(value)])


HEADS = at_most(b=3, h=4) | {"d": {"in": [16, 24, 64]}, "e": {"equals": "d"}}
PAGED = HEADS | at_most(width=6) | {"slots": {"in": [4, 16, 24]}}
MASKS = {"window": [0, 1, 5, 32], "softcap": [0, 30], "blind": ["never"]}
SCALES = {"k_scale": [1, 0.3], "v_scale": [1, 0.3]}
FP8_CACHE = {name: {"dtype": "f8e4m3fn"} for name in ("k_cache", "v_cache")}


def unified_attention(
    q,
    k,
    v,
    table,
    lengths,
    offsets,
    sinks=None,
    *,
    scale,
    causal,
    window,
    softcap,
    **more,
):
    y = torch.empty_like(q)
    modes = NAMES["KVQuantMode"]
    unified.unified_attention(
        *(q, k, v, y, offsets, int(offsets.diff().max()), lengths, int(lengths.max())),
        *(scale, causal, (window - 1, window - 1), table, softcap, None),
        *(scalar(more.pop(name, 1)) for name in SCALES),
        sinks=sinks,
        kv_quant_mode=modes.FP8_PER_TENSOR if k.itemsize == 1 else modes.NONE,
        **more,
    )
    return y


RAGGED = PAGED | at_most(t=40)


@kernel("ragged_paged_attention", dims=RAGGED, attrs=MASKS)
def test_unified_attention(*inputs, scale, causal, window, softcap):
    return unified_attention(
        *inputs, scale=scale, causal=causal, window=window, softcap=softcap
    )


@kernel(
    "ragged_paged_attention_sinks",
    dims=RAGGED,
    attrs=MASKS | SCALES | {"causal": [True]},
    tensors=FP8_CACHE,
)
def test_unified_attention_with_sinks_and_fp8(*inputs, blind, **attrs):
    return unified_attention(*inputs, **attrs)


@kernel(
    "paged_attention_sinks",
    dims=PAGED | at_most(m=1),
    attrs=MASKS | {"causal": [True]},
)
def test_unified_attention_in_segments(
    q, k, v, table, lengths, sinks, *, blind, **attrs
):
    (b, _, h, d), parts = q.shape, 4
    width = 1 << (d - 1).bit_length()
    attrs |= {
        "seq_threshold_3D": b,
        "num_par_softmax_segments": parts,
        "softmax_segm_output": torch.full((b, h, parts, width), torch.nan),
        "softmax_segm_max": torch.full((b, h, parts), torch.nan),
        "softmax_segm_expsum": torch.full((b, h, parts), torch.nan),
    }
    offsets = torch.arange(b + 1, dtype=torch.int32)
    y = unified_attention(q[:, 0], k, v, table, lengths, offsets, sinks, **attrs)
    return y[:, None]


@kernel(
    "paged_attention_lse",
    dims=PAGED | at_most(m=1),
    attrs=MASKS | {"causal": [True]},
)
def test_decode_attention(q, k, v, table, lengths, *, scale, window, softcap):
    (b, _, h, _), e, parts = q.shape, v.shape[3], 2
    y, lse = q.new_empty(b, h, e), torch.empty(b, h)
    scratch = torch.full((b, h, parts, e + 1), torch.nan)
    decoding.decode_attention_fwd(
        *(q[:, 0], k, v, y, lse, table, lengths, scratch, parts, scale),
        page_size=k.shape[1],
        logit_cap=softcap,
        sliding_window=window,
    )
    return y[:, None], lse[:, None]


@kernel(
    "varlen_attention_sinks",
    dims=HEADS | at_most(t=160),
    # To it a reach of 0 is no limit, so it has no window of 1.
    attrs={"self_attention": [True], "window": [0, 2, 5, 32]},
)
def test_prefill_attention(q, k, v, offsets, _, sinks, *, scale, causal, window):
    y, lengths, reach = torch.empty_like(q), offsets.diff(), max(window - 1, 0)
    prefill.context_attention_fwd(
        *(q, k, v, y, offsets, lengths, int(lengths.max())),
        *(causal, scale, reach, reach, sinks),
    )
    return y


@kernel("merge_attention", dims=at_most(t=4, h=4) | {"parts": {"in": [2]}})
def test_merge_attention(ys, lses):
    first, second = (ys[:, i].contiguous() for i in range(2))
    y, lse = torch.empty_like(first), torch.empty_like(lses[:, 0])
    merging.merge_attn_states(y, first, lses[:, 0].T, second, lses[:, 1].T, lse.T)
    return y, lse


def append(k, v, k_cache, v_cache, places, *, k_scale=1, v_scale=1):
    kind = "fp8" if k_cache.itemsize == 1 else "auto"
    with mock.patch("torch.cuda.get_device_capability", lambda _: (9, 0)):
        caching.triton_reshape_and_cache_flash(
            k, v, k_cache, v_cache, places, kind, scalar(k_scale), scalar(v_scale)
        )


APPENDED = at_most(t=8) | {"e": {"equals": "d"}}


@kernel("paged_append", dims=APPENDED)
def test_paged_append(*inputs):
    append(*inputs)


test_paged_append_in_fp8 = kernel(
    "paged_append", "paged_append_fp8", dims=APPENDED, attrs=SCALES, tensors=FP8_CACHE
)(append)


@kernel(
    "quantize_per_group",
    dtypes=["f16", "f32"],
    dims=at_most(m=4, n=512),
    attrs={
        "group": [64, 128],
        "to": ["f8e4m3fn"],
        "scaling": ["amax", "ceil"],
        "epsilon": [1e-10],
    },
)
def test_quantize_per_group(x, *, group, scaling, epsilon):
    return fp8.per_token_group_quant_fp8(x, group, epsilon, use_ue8m0=scaling == "ceil")


@kernel(
    "block_scaled_matmul",
    dtypes=["f8e4m3fn"],
    max_elements=2**18,
    dims=at_most(m=80, k=512) | {"n": {"in": [8, 128, 130, 300]}},
    attrs={"block": [128], "block_n": [128]},
)
def test_block_scaled_matmul(a, b, a_scale, b_scale):
    blocks = [128, 128]
    return fp8.w8a8_triton_block_scaled_mm(
        a, b, a_scale, b_scale, blocks, torch.float32
    )


def expert_product(x, w, ids, weights=None):
    """[t, k, n], from x with a row for each token, or for each of its experts."""
    y = x.new_empty(*ids.shape, w.shape[1])
    tiles = {"BLOCK_SIZE_M": 16, "BLOCK_SIZE_N": 32, "BLOCK_SIZE_K": 64}
    experts.invoke_fused_moe_triton_kernel(
        *(x, w, y, None, None, weights, None, ids.flatten()),
        torch.tensor([ids.numel() * 16], dtype=torch.int32),
        *(weights is not None, ids.numel() // len(x), tiles | {"GROUP_SIZE_M": 1}),
        {torch.float16: tl.float16, torch.float32: tl.float32}[x.dtype],
        *[False] * 5,  # Nothing is quantised.
    )
    return y


# The activation and the last sum are CUDA in vLLM, so PyTorch stands in.
@kernel("moe_layer", dtypes=["f16", "f32"], dims=at_most(t=4, k=2, d=80, f=40))
def test_moe_layer(x, w_in, w_out, weights, ids):
    gate, up = expert_product(x, w_in, ids).flatten(0, 1).chunk(2, -1)
    return expert_product(F.silu(gate) * up, w_out, ids, weights).sum(1)


def route(logits, bias, k, scoring, renormalize, groups, kept_groups, scale):
    return router.grouped_topk(
        logits, logits, k, renormalize, groups, kept_groups, scoring, scale, bias
    )


# It takes the scores in the logits' dtype, so not in 16 bits.
ROUTING = {"dtypes": ["f32"], "cases": 200}


@kernel("moe_route", **ROUTING, attrs={"scale": [1, 2.5]})
def test_route(logits, bias, *, k, scoring, renormalize, groups, kept_groups, scale):
    if logits.shape[1] < 2 * groups:
        raise tensorcheck.Unsupported
    return route(logits, bias, k, scoring, renormalize, groups, kept_groups, scale)


@kernel(
    "moe_route",
    "moe_route_without_bias",
    **ROUTING,
    attrs={"group_top": [1]},
    tensors={"bias": {"range": [0, 0]}},
)
def test_route_without_bias(logits, _, *, k, scoring, renormalize, groups, kept_groups):
    return route(logits, None, k, scoring, renormalize, groups, kept_groups, 1)
