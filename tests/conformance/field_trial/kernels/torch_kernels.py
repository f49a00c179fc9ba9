"""PyTorch's CPU kernels, on one thread. They take tensors in any layout."""

import tensorcheck
import torch
import torch.nn.functional as F
from field_trial.library import Library, even_pads

torch.set_num_threads(1)
library = Library("torch", globals(), "torch", layouts=["strided"])


def add(function, op, *dtypes, **keys):
    for dtype in dtypes:
        name = f"{function.__name__}_{dtype}"
        library.add(name, op, function, dtypes=[dtype], **keys)


def matmul(a, b, *, transpose_a, transpose_b):
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


def linear(x, w, bias):
    return F.linear(x, w, bias)


def softmax(x, *, axis):
    return x.softmax(axis)


def log_softmax(x, *, axis):
    return x.log_softmax(axis)


def layer_norm(x, scale, bias, *, epsilon):
    return F.layer_norm(x, scale.shape, scale, bias, epsilon)


def rms_norm(x, scale, *, epsilon):
    return F.rms_norm(x, scale.shape, scale, epsilon)


def group_norm(x, scale, bias, *, epsilon, groups):
    return F.group_norm(x, groups, scale, bias, epsilon)


def sdpa(q, k, v, *, scale, causal):
    options = {"scale": scale, "is_causal": causal, "enable_gqa": True}
    return F.scaled_dot_product_attention(q, k, v, **options)


def gelu(x):
    return F.gelu(x)


def silu(x):
    return F.silu(x)


def softplus(x):
    return F.softplus(x)


def cross_entropy(logits, labels, *, ignore_index, reduction):
    options = {"ignore_index": ignore_index, "reduction": reduction}
    return F.cross_entropy(logits, labels, **options)


def conv2d(x, w, *, strides, pads_begin, pads_end, dilations, groups):
    pads = even_pads(pads_begin, pads_end)
    return F.conv2d(x, w, None, strides, pads, dilations, groups)


def avg_pool2d(
    x, *, strides, pads_begin, pads_end, window, ceil_mode, count_include_pad
):
    pads = even_pads(pads_begin, pads_end)
    if any(2 * pad > extent for pad, extent in zip(pads, window)):
        raise tensorcheck.Unsupported  # The manual allows at most half a window.
    return F.avg_pool2d(x, window, strides, pads, ceil_mode, count_include_pad)


def interpolate(x, *, size, coordinates):
    corners = coordinates == "align_corners"
    return F.interpolate(x, size, mode="bilinear", align_corners=corners)


def cumsum(x, *, axis):
    return x.cumsum(axis)


def rfft(x):
    return torch.fft.rfft(x)


def add_reduction(name, op, dtype, **keys):
    def reduce(x, *, axes, keepdims, **options):
        if not axes:
            raise tensorcheck.Unsupported  # To PyTorch, no axes means all of them.
        return getattr(torch, name)(x, axes, keepdim=keepdims, **options)

    library.add(f"{name}_{dtype}", op, reduce, dtypes=[dtype], **keys)


add(matmul, "matmul", "f32", "bf16")
add(linear, "linear", "f16")
add(softmax, "softmax", "f32", "bf16")
add(log_softmax, "log_softmax", "bf16")
add(layer_norm, "layer_norm", "f32", "bf16")
add(rms_norm, "rms_norm", "bf16")
add(group_norm, "group_norm", "f32")
add(sdpa, "attention", "f32", "bf16")
add(gelu, "gelu", "f32")
add(silu, "silu", "bf16")
add(softplus, "softplus", "f32")
add(cross_entropy, "cross_entropy", "f32")
add(conv2d, "conv", "f32", rank=(4, 4))
add(avg_pool2d, "avg_pool", "f32", rank=(4, 4))
COORDINATES = {"coordinates": ["half_pixel", "align_corners"]}
add(interpolate, "resize_linear", "f32", rank=(4, 4), attrs=COORDINATES)
add(cumsum, "cumsum", "f32", attrs={"exclusive": [False], "reverse": [False]})
add(rfft, "rfft", "f32")
add_reduction("sum", "sum", "bf16")
add_reduction("var", "var", "f32")
add_reduction("logsumexp", "logsumexp", "f32")
