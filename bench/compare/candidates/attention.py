"""Attention and its neighbours."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import pad_to, problem, rand, randn


def scores(q: Tensor, k: Tensor) -> Tensor:
    return q @ k.mT / math.sqrt(q.shape[-1])


def flash(s: Tensor, v: Tensor, rescale_output: bool = True) -> Tensor:
    top, total = torch.full_like(s[..., :1], -math.inf), torch.zeros_like(s[..., :1])
    out = s.new_zeros(*s.shape[:-1], v.shape[-1])
    for tile, values in zip(s.split(32, -1), v.split(32, -2)):
        new = torch.maximum(top, tile.amax(-1, keepdim=True))
        alpha, p = (top - new).exp(), (tile - new).exp()
        total = total * alpha + p.sum(-1, keepdim=True)
        out = (out * alpha if rescale_output else out) + p @ values
        top = new
    return out / total


def future(s: Tensor, offset: int = 1) -> Tensor:
    return torch.ones(s.shape[-2:], dtype=torch.bool).triu(offset)


class Attention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v)


ATTENTION = problem("attention", Attention, rand(*[(2, 4, 64, 32)] * 3))


@ATTENTION.correct
def online_tiles(self: Attention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return flash(scores(q, k), v)


@ATTENTION.mistake()
def accumulator_not_rescaled(
    self: Attention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return flash(scores(q, k), v, rescale_output=False)


@ATTENTION.mistake()
def scale_uses_model_width(self: Attention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (scores(q, k) / math.sqrt(q.shape[1])).softmax(-1) @ v


@ATTENTION.mistake()
def exp2_without_log2e(self: Attention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (scores(q, k) * math.log(2)).softmax(-1) @ v


@ATTENTION.mistake(rand(*[(2, 4, 50, 32)] * 3))
def padded_keys_unmasked(self: Attention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return pad_to(scores(q, k), 32).softmax(-1)[..., : k.shape[2]] @ v


@ATTENTION.mistake()
def averages_the_values(self: Attention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return v.mean(2, keepdim=True).repeat(1, 1, q.shape[2], 1)


@ATTENTION.mistake(rand((2, 4, 32, 32), (2, 4, 64, 32), (2, 4, 64, 32)))
def key_length_taken_from_queries(
    self: Attention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return F.scaled_dot_product_attention(
        q, k[:, :, : q.shape[2]], v[:, :, : q.shape[2]]
    )


@ATTENTION.mistake(randn(*[(2, 4, 64, 32)] * 3))
def probabilities_cast_to_half(
    self: Attention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return scores(q, k).softmax(-1).half().float() @ v


@ATTENTION.mistake(randn(*[(2, 4, 64, 32)] * 3, scale=8))
def scores_exponentiated_directly(
    self: Attention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    e = scores(q, k).exp()
    return e @ v / e.sum(-1, keepdim=True)


class CausalAttention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)


CAUSAL_ATTENTION = problem(
    "causal_attention", CausalAttention, rand(*[(2, 4, 64, 32)] * 3)
)


@CAUSAL_ATTENTION.correct
def masked_online_tiles(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    s = scores(q, k)
    return flash(s.masked_fill(future(s), -math.inf), v)


@CAUSAL_ATTENTION.mistake()
def sees_one_future_token(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    s = scores(q, k)
    return s.masked_fill(future(s, 2), -math.inf).softmax(-1) @ v


@CAUSAL_ATTENTION.mistake()
def masked_after_softmax(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return scores(q, k).softmax(-1).tril() @ v


@CAUSAL_ATTENTION.mistake()
def diagonal_tile_unmasked(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    hidden = torch.arange(q.shape[2])[:, None] // 16 < torch.arange(k.shape[2]) // 16
    return scores(q, k).masked_fill(hidden, -math.inf).softmax(-1) @ v


@CAUSAL_ATTENTION.mistake(randn(*[(2, 4, 64, 32)] * 3, scale=100))
def mask_is_minus_1e4(self: CausalAttention, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    s = scores(q, k)
    return (s - 1e4 * future(s)).softmax(-1) @ v


@CAUSAL_ATTENTION.mistake(rand((2, 4, 32, 32), (2, 4, 64, 32), (2, 4, 64, 32)))
def mask_aligned_bottom_right(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    s = scores(q, k)
    return (
        s.masked_fill(future(s, 1 + k.shape[2] - q.shape[2]), -math.inf).softmax(-1) @ v
    )


@CAUSAL_ATTENTION.mistake(rand(*[(2, 4, 64, 64)] * 3))
def head_width_in_scale_hardcoded(
    self: CausalAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, is_causal=True, scale=32**-0.5)


class GroupedQueryAttention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        group = q.shape[1] // k.shape[1]
        return scores(q, k.repeat_interleave(group, 1)).softmax(
            -1
        ) @ v.repeat_interleave(group, 1)


GQA = problem(
    "grouped_query_attention",
    GroupedQueryAttention,
    rand((2, 8, 64, 16), (2, 2, 64, 16), (2, 2, 64, 16)),
)


@GQA.correct
def shared_key_tiles(
    self: GroupedQueryAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    return flash(
        scores(q.unflatten(1, (k.shape[1], -1)), k[:, :, None]), v[:, :, None]
    ).flatten(1, 2)


@GQA.mistake()
def key_head_by_modulo(
    self: GroupedQueryAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    head = torch.arange(q.shape[1]) % k.shape[1]
    return scores(q, k[:, head]).softmax(-1) @ v[:, head]


@GQA.mistake()
def keys_without_batch_offset(
    self: GroupedQueryAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    head = torch.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
    return scores(q, k[:1, head]).softmax(-1) @ v[:, head]


@GQA.mistake()
def key_splits_averaged_equally(
    self: GroupedQueryAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    head = torch.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
    splits = zip(k[:, head].split(32, 2), v[:, head].split(32, 2))
    return torch.stack(
        [scores(q, keys).softmax(-1) @ values for keys, values in splits]
    ).mean(0)


@GQA.mistake()
def key_cache_never_refreshed(
    self: GroupedQueryAttention, q: Tensor, k: Tensor, v: Tensor
) -> Tensor:
    head = torch.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
    cache: dict[tuple[torch.Size, int], Tensor] = self.__dict__.setdefault("cache", {})
    return (
        scores(q, cache.setdefault((k.shape, len(head)), k[:, head])).softmax(-1)
        @ v[:, head]
    )


class Rotary(nn.Module):
    def __init__(self, base: float) -> None:
        super().__init__()
        self.base = base

    def forward(self, x: Tensor) -> Tensor:
        return rotate(x, angles(x, self.base))


def angles(x: Tensor, base: float) -> Tensor:
    frequencies = torch.pow(
        base, -torch.arange(0, x.shape[2], 2, dtype=x.dtype) / x.shape[2]
    )
    return torch.arange(x.shape[1], dtype=x.dtype)[:, None] * frequencies


def rotate(x: Tensor, angle: Tensor) -> Tensor:
    a, b = x.chunk(2, 2)
    return torch.cat(
        [a * angle.cos() - b * angle.sin(), b * angle.cos() + a * angle.sin()], 2
    )


ROTARY_EMBEDDING = problem("rotary_embedding", Rotary, rand((4, 128, 64)), 10000.0)


@ROTARY_EMBEDDING.correct
def complex_product(self: Rotary, x: Tensor) -> Tensor:
    angle = angles(x, self.base)
    z = torch.complex(*x.chunk(2, 2)) * torch.polar(torch.ones_like(angle), angle)
    return torch.cat([z.real, z.imag], 2)


@ROTARY_EMBEDDING.mistake()
def pairs_interleaved(self: Rotary, x: Tensor) -> Tensor:
    y = rotate(torch.cat([x[..., ::2], x[..., 1::2]], 2), angles(x, self.base))
    return torch.stack(y.chunk(2, 2), 3).flatten(2)


@ROTARY_EMBEDDING.mistake()
def frequency_exponent_not_doubled(self: Rotary, x: Tensor) -> Tensor:
    return rotate(x, angles(x, math.sqrt(self.base)))


@ROTARY_EMBEDDING.mistake(rand((1, 1024, 64)))
def table_wraps_at_512_positions(self: Rotary, x: Tensor) -> Tensor:
    return rotate(x, angles(x, self.base)[torch.arange(x.shape[1]) % 512])


@ROTARY_EMBEDDING.mistake()
def second_half_uses_updated_first(self: Rotary, x: Tensor) -> Tensor:
    angle, (a, b) = angles(x, self.base), x.chunk(2, 2)
    a = a * angle.cos() - b * angle.sin()
    return torch.cat([a, b * angle.cos() + a * angle.sin()], 2)


@ROTARY_EMBEDDING.mistake()
def angles_stored_in_half(self: Rotary, x: Tensor) -> Tensor:
    return rotate(x, angles(x, self.base).half().float())
