"""The plain PyTorch code that each of Liger's kernels replaces."""

import math

import torch
import torch.nn.functional as F

IGNORED = -100


def relu_squared(x):
    return F.relu(x).square()


def swiglu(a, b, gate=1.0, down=1.0):
    return F.silu(a * gate) * b * down


def fused_swiglu(x):
    return swiglu(*x.chunk(2, -1))


def geglu(a, b):
    return F.gelu(a, approximate="tanh") * b


def dyt(x, alpha, gamma, beta):
    return torch.tanh(alpha * x) * gamma + beta


def softmax(x):
    return x.softmax(-1)


def sparsemax(x):
    # The threshold is the greatest of (the sum of the k greatest - 1) / k.
    sums = x.sort(-1, descending=True).values.cumsum(-1)
    counts = torch.arange(1, x.shape[-1] + 1)
    return F.relu(x - ((sums - 1) / counts).amax(-1, keepdim=True))


def normalized(x, eps=1e-6):
    return F.rms_norm(x, x.shape[-1:], eps=eps)


def rms_norm(x, weight, eps, offset=0.0, casting="llama"):
    if casting == "gemma":
        return (normalized(x.float(), eps) * (offset + weight.float())).to(x.dtype)
    return normalized(x.float(), eps).to(x.dtype) * (offset + weight)


def fused_add_rms_norm(x, residual, weight, eps):
    total = x + residual
    return rms_norm(total, weight, eps), total


def modulated_rms_norm(x, weight, scale, shift, eps):
    return rms_norm(x, weight, eps) * (1 + scale[:, None]) + shift[:, None]


def layer_norm(x, weight, bias, eps):
    return F.layer_norm(x, x.shape[-1:], weight, bias, eps)


def group_norm(x, weight, bias, groups):
    return F.group_norm(x, groups, weight, bias, 1e-5)


def poly_norm(x, weight, bias):
    return sum(weight[i] * normalized(x ** (3 - i)) for i in range(3)) + bias


def attn_res(v, query, weight):
    scores = (normalized(v) * weight * query).sum(-1, keepdim=True)
    return (scores.softmax(0) * v).sum(0)


def rotated(x, cos, sin):
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def rope(q, k, cos, sin):
    return tuple(rotated(x, cos[:, None], sin[:, None]) for x in (q, k))


def strided_rope(q, k, cos, sin):
    return tuple(rotated(x, cos[:, None, None], sin[:, None, None]) for x in (q, k))


def qwen2vl_mrope(q, k, cos, sin, sections):
    def joined(table):
        parts = table.split(sections, -1)
        return torch.cat([part[i] for i, part in enumerate(parts)], -1)

    return rope(q, k, joined(cos), joined(sin))


def llama4_rope(q, k, turns):
    cos, sin = turns[:, None].unbind(-1)

    def turned(x):
        a, b = x[..., 0::2], x[..., 1::2]
        return torch.stack([a * cos - b * sin, b * cos + a * sin], -1).flatten(-2)

    return turned(q), turned(k)


def embedding(table, ids):
    return F.embedding(ids, table)


def int2_matmul(a, packed):
    return a.int() @ (torch.cat([packed.int() // 4**i % 4 for i in range(4)]) - 1)


def multi_token_attention(scores, weight, bias):
    future = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
    weights = scores.masked_fill(future, -math.inf).softmax(-1)
    # The window is 3 by 3, and sees no later query.
    return F.conv2d(F.pad(weights, (1, 1, 2, 0)), weight, bias).masked_fill(future, 0)


def neighborhood_attention(q, k, v, window, dilation):
    places = torch.arange(q.shape[2])
    gaps = (places[:, None] - places).abs()
    near = (gaps <= window // 2 * dilation) & (gaps % dilation == 0)
    return F.scaled_dot_product_attention(q, k, v, near)


def gated_projection(x, gate, up):
    return F.silu(F.linear(x, gate)) * F.linear(x, up)


def moe(x, gate_up, down, experts, shares):
    hidden = fused_swiglu(torch.einsum("th,tkih->tki", x, gate_up[experts]))
    results = torch.einsum("tki,tkhi->tkh", hidden, down[experts])
    return (results * shares[..., None]).sum(1)


def mhc_coeffs(x, phi, bias, pre, post, res, rounds):
    n, eps = x.shape[-2], 1e-6
    mix = (normalized(x.flatten(-2)) @ phi).split([n, n, n * n], -1)
    bias = bias.split([n, n, n * n])
    matrix = (mix[2] * res + bias[2]).unflatten(-1, (n, n)).softmax(-1) + eps
    for axis in [-2] + [-1, -2] * (rounds - 1):
        matrix = matrix / (matrix.sum(axis, keepdim=True) + eps)
    h_pre = (mix[0] * pre + bias[0]).sigmoid()
    return h_pre, 2 * (mix[1] * post + bias[1]).sigmoid(), matrix


def mhc_pre(x, h_pre):
    return (x * h_pre[..., None]).sum(-2)


def mhc_post_res(x, f, h_post, h_res):
    return h_res @ x + h_post[..., None] * f[..., None, :]


def cross_entropy(x, target, weight=None, softcap=None, lse_square_scale=0, **options):
    logits = softcap * torch.tanh(x.float() / softcap) if softcap else x.float()
    loss = F.cross_entropy(logits, target, weight, **options)
    if lse_square_scale:
        counted = target != IGNORED
        squares = logits.logsumexp(-1).square() * counted
        loss = loss + lse_square_scale * squares.sum() / counted.sum()
    return loss.to(x.dtype)


def linear_cross_entropy(x, weight, target, bias):
    return F.cross_entropy(F.linear(x, weight, bias), target)


def vocab_parallel_cross_entropy(x, target, smoothing):
    return F.cross_entropy(
        x.transpose(1, 2), target, reduction="none", label_smoothing=smoothing
    )


def scaled_cross_entropy(x, weight, target, temperature):
    logits = F.linear(x, weight) / temperature
    return F.cross_entropy(logits, target, reduction="none")


def kl_div(log_q, p, reduction, log_target):
    return F.kl_div(log_q, p, reduction=reduction, log_target=log_target)


def linear_kl_div(x, weight, p):
    return F.kl_div(F.linear(x, weight).log_softmax(-1), p, reduction="batchmean")


def jsd(log_q, log_p, beta=0.5):
    def kl(a, b):
        return (a.exp() * (a - b)).sum() / len(a)

    if beta in (0, 1):
        return kl(log_q, log_p) if beta else kl(log_p, log_q)
    log_m = torch.logaddexp(log_p + math.log(beta), log_q + math.log(1 - beta))
    return beta * kl(log_p, log_m) + (1 - beta) * kl(log_q, log_m)


def linear_jsd(x, weight, teacher_x, teacher_weight):
    log_q = F.linear(x, weight).log_softmax(-1)
    return jsd(log_q, F.linear(teacher_x, teacher_weight).log_softmax(-1))


def tvd(p, q):
    return (p - q).abs().sum() / 2 / len(p)


def ce_tvd(student, teacher, target):
    distance = (student.softmax(-1) - teacher.softmax(-1)).abs().sum(-1) / 2
    loss = F.cross_entropy(student, target, reduction="none")
    return loss, distance * (target != IGNORED)


def selective_log_softmax(logits, ids, temperature):
    log_p = (logits[:, :-1] / temperature).log_softmax(-1)
    return log_p.gather(-1, ids[..., None])[..., 0]


def grpo(logits, old, ref, ids, advantages, level):
    log_p = selective_log_softmax(logits, ids, 0.9)
    change = log_p - old
    ratio = (change.mean(-1, keepdim=True) if level == "sequence" else change).exp()
    gain = advantages[:, None]
    gain = torch.minimum(ratio * gain, ratio.clamp(0.8, 1.2) * gain)
    return (0.04 * ((ref - log_p).exp() - (ref - log_p) - 1) - gain).mean()


def score_centering(x, weight, ids, advantages, head_ids, head_log_q):
    log_p = F.linear(x, weight).log_softmax(-1)
    head_log_p = log_p.gather(-1, head_ids)
    p, q = head_log_p.detach().exp(), head_log_q.exp()
    tails = (1 - q.sum(-1)).clamp(min=0) / (1 - p.sum(-1)).clamp(min=1e-6)
    entropy = -(log_p.exp() * log_p).sum(-1).detach()
    center = ((q - tails[..., None] * p) * head_log_p).sum(-1) - tails * entropy
    score = log_p.gather(-1, ids[..., None])[..., 0] - center
    return -(advantages[:, None] * score).mean()
