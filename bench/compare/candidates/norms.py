"""Normalisation layers."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import keep, pad_to, problem, rand, randn, whole


def standardise(
    x: Tensor, *dims: int, eps: float = 1e-5, correction: int = 0
) -> Tensor:
    var, mean = torch.var_mean(x, dims, correction=correction, keepdim=True)
    return (x - mean) * torch.rsqrt(var + eps)


class LayerNorm(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(features))
        self.bias = nn.Parameter(torch.randn(features))

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias)


LAYER_NORM = problem("layer_norm", LayerNorm, rand((32, 512)), 512)


@LAYER_NORM.correct
def two_pass(self: LayerNorm, x: Tensor) -> Tensor:
    return torch.addcmul(self.bias, standardise(x, 1), self.weight)


@LAYER_NORM.mistake()
def unbiased_variance(self: LayerNorm, x: Tensor) -> Tensor:
    return standardise(x, 1, correction=1) * self.weight + self.bias


@LAYER_NORM.mistake(randn((32, 512), shift=1000))
def variance_from_raw_moments(self: LayerNorm, x: Tensor) -> Tensor:
    mean = x.mean(1, keepdim=True)
    return (x - mean) * torch.rsqrt(
        (x * x).mean(1, keepdim=True) - mean * mean + 1e-5
    ) * self.weight + self.bias


@LAYER_NORM.mistake(rand((32, 512), scale=0.01))
def epsilon_outside_sqrt(self: LayerNorm, x: Tensor) -> Tensor:
    var, mean = torch.var_mean(x, 1, correction=0, keepdim=True)
    return (x - mean) / (var.sqrt() + 1e-5) * self.weight + self.bias


@LAYER_NORM.mistake()
def bias_before_scale(self: LayerNorm, x: Tensor) -> Tensor:
    return (standardise(x, 1) + self.bias) * self.weight


@LAYER_NORM.mistake(rand((32, 512), scale=0.01))
def epsilon_1e_6(self: LayerNorm, x: Tensor) -> Tensor:
    return standardise(x, 1, eps=1e-6) * self.weight + self.bias


@LAYER_NORM.mistake(rand((30, 512)))
def partial_row_group_skipped(self: LayerNorm, x: Tensor) -> Tensor:
    return keep(standardise(x, 1) * self.weight + self.bias, whole(len(x), 4), 0)


class BatchNorm(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.bn = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.bn(x)
        return y

    def affine(self, x: Tensor) -> Tensor:
        return x * self.bn.weight[:, None, None] + self.bn.bias[:, None, None]


BATCH_NORM = problem("batch_norm", BatchNorm, rand((8, 16, 16, 16)), 16)


@BATCH_NORM.correct
def batch_statistics(self: BatchNorm, x: Tensor) -> Tensor:
    return self.affine(standardise(x, 0, 2, 3))


@BATCH_NORM.mistake()
def running_statistics_in_training(self: BatchNorm, x: Tensor) -> Tensor:
    return F.batch_norm(
        x, self.bn.running_mean, self.bn.running_var, self.bn.weight, self.bn.bias
    )


@BATCH_NORM.mistake()
def statistics_per_sample(self: BatchNorm, x: Tensor) -> Tensor:
    return self.affine(standardise(x, 2, 3))


@BATCH_NORM.mistake()
def merge_drops_spread_of_means(self: BatchNorm, x: Tensor) -> Tensor:
    var, mean = torch.var_mean(x, (2, 3), correction=0, keepdim=True)
    return self.affine((x - mean.mean(0)) * torch.rsqrt(var.mean(0) + 1e-5))


@BATCH_NORM.mistake()
def statistics_kept_from_first_call(self: BatchNorm, x: Tensor) -> Tensor:
    var, mean = self.__dict__.setdefault(
        "stats", torch.var_mean(x, (0, 2, 3), correction=0, keepdim=True)
    )
    return self.affine((x - mean) * torch.rsqrt(var + 1e-5))


@BATCH_NORM.mistake(rand((2, 16, 4, 4)))
def normalises_with_running_var_formula(self: BatchNorm, x: Tensor) -> Tensor:
    return self.affine(standardise(x, 0, 2, 3, correction=1))


class GroupNorm(nn.Module):
    def __init__(self, groups: int, channels: int) -> None:
        super().__init__()
        self.groups = groups
        self.weight = nn.Parameter(torch.randn(channels))

    def forward(self, x: Tensor) -> Tensor:
        return F.group_norm(x, self.groups, self.weight)


GROUP_NORM = problem("group_norm", GroupNorm, rand((4, 16, 16, 16)), 4, 16)


@GROUP_NORM.correct
def flattened_groups(self: GroupNorm, x: Tensor) -> Tensor:
    return (
        standardise(x.reshape(len(x), self.groups, -1), 2).view(x.shape)
        * self.weight[:, None, None]
    )


@GROUP_NORM.mistake()
def group_is_channel_modulo(self: GroupNorm, x: Tensor) -> Tensor:
    y = standardise(x.unflatten(1, (-1, self.groups)), 1, 3, 4)
    return y.flatten(1, 2) * self.weight[:, None, None]


@GROUP_NORM.mistake()
def weight_indexed_by_group(self: GroupNorm, x: Tensor) -> Tensor:
    y = standardise(x.unflatten(1, (self.groups, -1)), 2, 3, 4)
    return (y * self.weight[: self.groups, None, None, None]).flatten(1, 2)


@GROUP_NORM.mistake()
def statistics_from_first_sample(self: GroupNorm, x: Tensor) -> Tensor:
    g = x.reshape(len(x), self.groups, -1)
    var, mean = torch.var_mean(g[:1], 2, correction=0, keepdim=True)
    return ((g - mean) * torch.rsqrt(var + 1e-5)).view(x.shape) * self.weight[
        :, None, None
    ]


@GROUP_NORM.mistake(rand((4, 16, 15, 15)))
def masked_lanes_enter_variance(self: GroupNorm, x: Tensor) -> Tensor:
    g = x.reshape(len(x), self.groups, -1)
    mean = g.mean(2, keepdim=True)
    var = (pad_to(g, 256) - mean).square().sum(2, keepdim=True) / g.shape[2]
    return ((g - mean) * torch.rsqrt(var + 1e-5)).view(x.shape) * self.weight[
        :, None, None
    ]


class InstanceNorm(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.instance_norm(x)


INSTANCE_NORM = problem("instance_norm", InstanceNorm, rand((4, 8, 32, 32)))


@INSTANCE_NORM.correct
def per_plane(self: InstanceNorm, x: Tensor) -> Tensor:
    return standardise(x, 2, 3)


@INSTANCE_NORM.mistake(rand((4, 8, 32, 32), scale=0.01))
def no_epsilon(self: InstanceNorm, x: Tensor) -> Tensor:
    return standardise(x, 2, 3, eps=0)


@INSTANCE_NORM.mistake(rand((4, 8, 16, 32)))
def count_assumes_square(self: InstanceNorm, x: Tensor) -> Tensor:
    d = x - x.sum((2, 3), keepdim=True) / x.shape[2] ** 2
    return d * torch.rsqrt(
        d.square().sum((2, 3), keepdim=True) / x.shape[2] ** 2 + 1e-5
    )


@INSTANCE_NORM.mistake()
def moments_of_uniform_hardcoded(self: InstanceNorm, x: Tensor) -> Tensor:
    return (x - 0.5) * math.sqrt(12)


@INSTANCE_NORM.mistake(rand((2, 4, 64, 64)))
def one_element_per_thread_in_statistics(self: InstanceNorm, x: Tensor) -> Tensor:
    var, mean = torch.var_mean(
        x.flatten(2)[..., :1024, None], 2, correction=0, keepdim=True
    )
    return (x - mean) * torch.rsqrt(var + 1e-5)


class RMSNorm(nn.Module):
    def __init__(self, eps: float) -> None:
        super().__init__()
        self.eps = eps

    def forward(self, x: Tensor) -> Tensor:
        return x / torch.sqrt(x.square().mean(1, keepdim=True) + self.eps)


RMS_NORM = problem("rms_norm", RMSNorm, rand((4, 32, 32, 32)), 1e-5)


@RMS_NORM.correct
def reciprocal_root(self: RMSNorm, x: Tensor) -> Tensor:
    return x * torch.rsqrt((x * x).sum(1, keepdim=True) / x.shape[1] + self.eps)


@RMS_NORM.mistake()
def reduces_last_dimension(self: RMSNorm, x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + self.eps)


@RMS_NORM.mistake(rand((4, 32, 32, 32), scale=0.01))
def epsilon_added_before_division(self: RMSNorm, x: Tensor) -> Tensor:
    return x * torch.rsqrt((x.square().sum(1, keepdim=True) + self.eps) / x.shape[1])


@RMS_NORM.mistake(randn((4, 32, 32, 32), scale=200))
def squares_in_half(self: RMSNorm, x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.half().square().float().mean(1, keepdim=True) + self.eps)


@RMS_NORM.mistake(rand((4, 48, 16, 16)))
def channel_count_hardcoded(self: RMSNorm, x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().sum(1, keepdim=True) / 32 + self.eps)


@RMS_NORM.mistake()
def normalises_in_place(self: RMSNorm, x: Tensor) -> Tensor:
    return x.mul_(torch.rsqrt(x.square().mean(1, keepdim=True) + self.eps))


class L1Norm(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x / x.abs().sum(1, keepdim=True)


L1_NORM = problem("l1_norm", L1Norm, rand((16, 1024)))


@L1_NORM.correct
def tiled_magnitudes(self: L1Norm, x: Tensor) -> Tensor:
    return x / pad_to(x, 128).abs().unflatten(1, (-1, 128)).sum(2).sum(1, keepdim=True)


@L1_NORM.mistake(randn((16, 1024)))
def abs_missing(self: L1Norm, x: Tensor) -> Tensor:
    return x / x.sum(1, keepdim=True)


@L1_NORM.mistake(randn((16, 1024)))
def stores_the_magnitude(self: L1Norm, x: Tensor) -> Tensor:
    return x.abs() / x.abs().sum(1, keepdim=True)


@L1_NORM.mistake(rand((16, 1024), scale=1e-7))
def invented_epsilon(self: L1Norm, x: Tensor) -> Tensor:
    return x / (x.abs().sum(1, keepdim=True) + 1e-6)


@L1_NORM.mistake()
def loop_reads_one_past_the_row(self: L1Norm, x: Tensor) -> Tensor:
    magnitude = x.abs()
    return x / (magnitude.sum(1, keepdim=True) + magnitude[:, :1].roll(-1, 0))


class L2Normalize(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.normalize(x, dim=1)


L2_NORMALIZE = problem("l2_normalize", L2Normalize, rand((16, 1024)))


@L2_NORMALIZE.correct
def root_of_squares(self: L2Normalize, x: Tensor) -> Tensor:
    return x / (x * x).sum(1, keepdim=True).sqrt().clamp(min=1e-12)


@L2_NORMALIZE.mistake(lambda: [keep(torch.rand(16, 1024), 15, 0)])
def zero_row_unguarded(self: L2Normalize, x: Tensor) -> Tensor:
    return x * (x * x).sum(1, keepdim=True).rsqrt()


@L2_NORMALIZE.mistake(rand((16, 1024), scale=1e-8))
def clamps_the_squared_norm(self: L2Normalize, x: Tensor) -> Tensor:
    return x * (x * x).sum(1, keepdim=True).clamp(min=1e-12).rsqrt()


@L2_NORMALIZE.mistake()
def sums_norms_of_blocks(self: L2Normalize, x: Tensor) -> Tensor:
    return x / torch.stack(
        [t.square().sum(1, keepdim=True).sqrt() for t in x.split(256, 1)]
    ).sum(0)


@L2_NORMALIZE.mistake()
def bit_hack_rsqrt_one_newton_step(self: L2Normalize, x: Tensor) -> Tensor:
    s = (x * x).sum(1, keepdim=True).clamp(min=1e-24)
    y = (0x5F3759DF - (s.view(torch.int32) >> 1)).view(torch.float32)
    return x * y * (1.5 - 0.5 * s * y * y)
