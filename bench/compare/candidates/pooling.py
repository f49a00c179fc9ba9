"""Pooling and resampling."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import keep, problem, rand, randn, whole


class MaxPool2d(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x, 3, 2, 1)


MAX_POOL2D = problem("max_pool2d", MaxPool2d, rand((2, 8, 32, 32)))


@MAX_POOL2D.correct
def separable_max(self: MaxPool2d, x: Tensor) -> Tensor:
    return (
        F.pad(x, (1, 1, 1, 1), value=-math.inf)
        .unfold(2, 3, 2)
        .amax(4)
        .unfold(3, 3, 2)
        .amax(4)
    )


@MAX_POOL2D.mistake(randn((2, 8, 32, 32)))
def pads_with_zero(self: MaxPool2d, x: Tensor) -> Tensor:
    return F.max_pool2d(F.pad(x, (1, 1, 1, 1)), 3, 2)


@MAX_POOL2D.mistake(randn((2, 8, 32, 32)))
def starts_at_flt_min(self: MaxPool2d, x: Tensor) -> Tensor:
    return F.max_pool2d(x, 3, 2, 1).clamp(min=torch.finfo(torch.float32).tiny)


@MAX_POOL2D.mistake()
def window_not_shifted_by_padding(self: MaxPool2d, x: Tensor) -> Tensor:
    return F.max_pool2d(F.pad(x, (0, 2, 0, 2), value=-math.inf), 3, 2)


@MAX_POOL2D.mistake()
def unrolled_tap_missing(self: MaxPool2d, x: Tensor) -> Tensor:
    windows = F.pad(x, (1, 1, 1, 1), value=-math.inf).unfold(2, 3, 2).unfold(3, 3, 2)
    return windows.flatten(4)[..., :8].amax(4)


@MAX_POOL2D.mistake(rand((2, 8, 31, 31)))
def output_size_is_half(self: MaxPool2d, x: Tensor) -> Tensor:
    return F.max_pool2d(x, 3, 2, 1)[:, :, : x.shape[2] // 2, : x.shape[3] // 2]


class AvgPool2d(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.avg_pool2d(x, 3, 2, 1)


AVG_POOL2D = problem("avg_pool2d", AvgPool2d, rand((2, 8, 32, 32)))


@AVG_POOL2D.correct
def separable_sum(self: AvgPool2d, x: Tensor) -> Tensor:
    return F.pad(x, (1, 1, 1, 1)).unfold(2, 3, 2).sum(4).unfold(3, 3, 2).sum(4) / 9


@AVG_POOL2D.mistake()
def padding_not_counted(self: AvgPool2d, x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 2, 1, count_include_pad=False)


@AVG_POOL2D.mistake()
def divides_by_kernel_side(self: AvgPool2d, x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 2, 1, divisor_override=3)


@AVG_POOL2D.mistake()
def ninth_truncated(self: AvgPool2d, x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 2, 1, divisor_override=1) * 0.111


@AVG_POOL2D.mistake(rand((2, 8, 16, 32)))
def column_bound_checked_against_height(self: AvgPool2d, x: Tensor) -> Tensor:
    return F.avg_pool2d(keep(x, x.shape[2]), 3, 2, 1)


@AVG_POOL2D.mistake()
def top_edge_reads_previous_channel(self: AvgPool2d, x: Tensor) -> Tensor:
    padded = F.pad(x, (1, 1, 1, 1))
    padded[:, 1:, 0, 1:-1] = x[:, :-1, -1]
    return F.avg_pool2d(padded, 3, 2)


class MaxPool3d(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool3d(x, 2)


MAX_POOL3D = problem("max_pool3d", MaxPool3d, rand((2, 4, 16, 16, 16)))


@MAX_POOL3D.correct
def cube_windows(self: MaxPool3d, x: Tensor) -> Tensor:
    return x.unfold(2, 2, 2).unfold(3, 2, 2).unfold(4, 2, 2).amax((5, 6, 7))


@MAX_POOL3D.mistake()
def depth_loop_missing(self: MaxPool3d, x: Tensor) -> Tensor:
    return F.max_pool3d(x[:, :, : whole(x.shape[2], 2) : 2], (1, 2, 2))


@MAX_POOL3D.mistake(randn((2, 4, 16, 16, 16), shift=-1))
def compares_float_bits_as_ints(self: MaxPool3d, x: Tensor) -> Tensor:
    return (
        x.view(torch.int32)
        .unfold(2, 2, 2)
        .unfold(3, 2, 2)
        .unfold(4, 2, 2)
        .amax((5, 6, 7))
        .view(torch.float32)
    )


@MAX_POOL3D.mistake(rand((2, 4, 16, 16, 15)))
def row_pitch_from_output_width(self: MaxPool3d, x: Tensor) -> Tensor:
    n, c, d, h, w = x.shape
    return F.max_pool3d(x.flatten(3)[..., : h * whole(w, 2)].reshape(n, c, d, h, -1), 2)


@MAX_POOL3D.mistake(rand((1, 2, 256, 8, 8)))
def depth_limited_by_block_z(self: MaxPool3d, x: Tensor) -> Tensor:
    return keep(F.max_pool3d(x, 2), 64, 2)


class AdaptiveAvgPool(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(x, 8)


ADAPTIVE_AVG_POOL1D = problem(
    "adaptive_avg_pool1d", AdaptiveAvgPool, rand((4, 16, 256))
)


@ADAPTIVE_AVG_POOL1D.correct
def explicit_bins(self: AdaptiveAvgPool, x: Tensor) -> Tensor:
    n = x.shape[2]
    return torch.stack(
        [x[..., i * n // 8 : ((i + 1) * n + 7) // 8].mean(2) for i in range(8)], 2
    )


@ADAPTIVE_AVG_POOL1D.mistake(rand((4, 16, 100)))
def fixed_window(self: AdaptiveAvgPool, x: Tensor) -> Tensor:
    return F.avg_pool1d(x, x.shape[2] // 8)[..., :8]


@ADAPTIVE_AVG_POOL1D.mistake(rand((4, 16, 100)))
def bin_end_rounded_down(self: AdaptiveAvgPool, x: Tensor) -> Tensor:
    n = x.shape[2]
    return torch.stack(
        [x[..., i * n // 8 : (i + 1) * n // 8].mean(2) for i in range(8)], 2
    )


@ADAPTIVE_AVG_POOL1D.mistake()
def bin_end_inclusive(self: AdaptiveAvgPool, x: Tensor) -> Tensor:
    n = x.shape[2]
    return torch.stack(
        [x[..., i * n // 8 : ((i + 1) * n + 7) // 8 + 1].mean(2) for i in range(8)], 2
    )


@ADAPTIVE_AVG_POOL1D.mistake(rand((4, 16, 512)))
def one_warp_without_loop(self: AdaptiveAvgPool, x: Tensor) -> Tensor:
    n = x.shape[2]
    bins = [x[..., i * n // 8 : ((i + 1) * n + 7) // 8] for i in range(8)]
    return torch.stack([b[..., :32].sum(2) / b.shape[2] for b in bins], 2)


class Upsample(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = F.interpolate(x, scale_factor=2, mode="linear")
        return y


def sample(x: Tensor, at: Tensor) -> Tensor:
    left = at.long()
    return torch.lerp(
        x[..., left], x[..., (left + 1).clamp(max=x.shape[2] - 1)], at - left
    )


UPSAMPLE_LINEAR = problem("upsample_linear", Upsample, rand((4, 16, 128)))


@UPSAMPLE_LINEAR.correct
def gather_and_lerp(self: Upsample, x: Tensor) -> Tensor:
    return sample(x, (torch.arange(2 * x.shape[2]) / 2 - 0.25).clamp(min=0))


@UPSAMPLE_LINEAR.mistake()
def corners_aligned(self: Upsample, x: Tensor) -> Tensor:
    return sample(x, torch.linspace(0, x.shape[2] - 1, 2 * x.shape[2]))


@UPSAMPLE_LINEAR.mistake()
def half_pixel_offset_missing(self: Upsample, x: Tensor) -> Tensor:
    return sample(x, torch.arange(2 * x.shape[2]) / 2)


@UPSAMPLE_LINEAR.mistake()
def negative_source_not_clamped(self: Upsample, x: Tensor) -> Tensor:
    return sample(x, torch.arange(2 * x.shape[2]) / 2 - 0.25)
