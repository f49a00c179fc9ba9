"""Reductions and scans."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import keep, pad_to, problem, rand, randn


class Sum(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.sum(1, keepdim=True)


SUM = problem("sum", Sum, rand((8, 256, 64)))


@SUM.correct
def partial_sums(self: Sum, x: Tensor) -> Tensor:
    return torch.stack([tile.sum(1, keepdim=True) for tile in x.split(32, 1)]).sum(0)


@SUM.mistake(rand((8, 200, 64)))
def tree_assumes_power_of_two(self: Sum, x: Tensor) -> Tensor:
    while x.shape[1] > 1:
        half = x.shape[1] // 2
        x = x[:, :half] + x[:, half : 2 * half]
    return x.clone()


@SUM.mistake()
def reduced_axis_taken_as_contiguous(self: Sum, x: Tensor) -> Tensor:
    return x.reshape(len(x), x.shape[2], -1).sum(2)[:, None]


@SUM.mistake()
def first_element_counted_twice(self: Sum, x: Tensor) -> Tensor:
    return x[:, :1] + x.sum(1, keepdim=True)


@SUM.mistake(rand((8, 250, 64)))
def tail_index_clamped_not_masked(self: Sum, x: Tensor) -> Tensor:
    return x.sum(1, keepdim=True) + (-x.shape[1] % 32) * x[:, -1:]


@SUM.mistake(rand((8, 256, 64), scale=1e-4))
def fixed_point_atomics(self: Sum, x: Tensor) -> Tensor:
    return (x * 65536).round().sum(1, keepdim=True) / 65536


class Mean(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(1)


MEAN = problem("mean", Mean, rand((32, 4096)))


@MEAN.correct
def tiled_sum_over_count(self: Mean, x: Tensor) -> Tensor:
    return pad_to(x, 256).unflatten(1, (-1, 256)).sum(2).sum(1) / x.shape[1]


@MEAN.mistake(rand((32, 1030)))
def mean_of_unequal_block_means(self: Mean, x: Tensor) -> Tensor:
    return torch.stack([tile.mean(1) for tile in x.split(256, 1)]).mean(0)


@MEAN.mistake(rand((32, 1000)))
def divides_by_padded_length(self: Mean, x: Tensor) -> Tensor:
    return pad_to(x, 256).mean(1)


@MEAN.mistake()
def returns_expected_value(self: Mean, x: Tensor) -> Tensor:
    return x.new_full((len(x),), 0.5)


@MEAN.mistake()
def race_loses_one_warp(self: Mean, x: Tensor) -> Tensor:
    return (x.sum(1) - x[:, 32:64].sum(1)) / x.shape[1]


@MEAN.mistake(rand((1, 4096)))
def squeezes_batch_of_one(self: Mean, x: Tensor) -> Tensor:
    return x.mean(1, keepdim=True).squeeze()


class Max(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.amax(1)


MAX = problem("max", Max, rand((64, 1024)))


@MAX.correct
def two_level_max(self: Max, x: Tensor) -> Tensor:
    return pad_to(x, 32, -math.inf).unflatten(1, (-1, 32)).amax(2).amax(1)


@MAX.mistake(rand((64, 1024), shift=-2))
def identity_is_zero(self: Max, x: Tensor) -> Tensor:
    return x.amax(1).clamp(min=0)


@MAX.mistake(rand((64, 1024), scale=1e9, shift=-4e9))
def identity_is_minus_1e9(self: Max, x: Tensor) -> Tensor:
    return x.amax(1).clamp(min=-1e9)


@MAX.mistake(lambda: [torch.rand(64, 1024).sort(1).values])
def last_element_skipped(self: Max, x: Tensor) -> Tensor:
    return x[:, :-1].amax(1)


@MAX.mistake()
def shuffle_starts_at_offset_8(self: Max, x: Tensor) -> Tensor:
    return x[:, torch.arange(x.shape[1]) % 32 < 16].amax(1)


@MAX.mistake(randn((64, 1024)))
def absolute_max(self: Max, x: Tensor) -> Tensor:
    return x.abs().amax(1)


class Argmax(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.argmax(1)


def with_ties() -> list[Tensor]:
    return [torch.randint(0, 16, (64, 512)).float()]


ARGMAX = problem("argmax", Argmax, rand((64, 512)))


@ARGMAX.correct
def lowest_matching_index(self: Argmax, x: Tensor) -> Tensor:
    return torch.where(
        x == x.amax(1, keepdim=True), torch.arange(x.shape[1]), x.shape[1]
    ).amin(1)


@ARGMAX.mistake(with_ties)
def last_tie_wins(self: Argmax, x: Tensor) -> Tensor:
    return x.shape[1] - 1 - x.flip(1).argmax(1)


@ARGMAX.mistake(with_ties)
def lowest_lane_wins_ties(self: Argmax, x: Tensor) -> Tensor:
    order = (torch.arange(x.shape[1]) % 32).argsort(stable=True)
    return order[x[:, order].argmax(1)]


@ARGMAX.mistake()
def block_offset_not_added(self: Argmax, x: Tensor) -> Tensor:
    return x.argmax(1) % 256


@ARGMAX.mistake(rand((64, 512), shift=10))
def keys_packed_as_half(self: Argmax, x: Tensor) -> Tensor:
    return x.half().argmax(1)


@ARGMAX.mistake(rand((64, 512), shift=-5))
def best_starts_at_minus_one(self: Argmax, x: Tensor) -> Tensor:
    return x.clamp(min=-1).argmax(1)


class Cumsum(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.cumsum(1)


CUMSUM = problem("cumsum", Cumsum, rand((16, 1024)))


@CUMSUM.correct
def scan_then_add_offsets(self: Cumsum, x: Tensor) -> Tensor:
    local = pad_to(x, 256).unflatten(1, (-1, 256)).cumsum(2)
    return (local + F.pad(local[:, :-1, -1].cumsum(1), (1, 0))[..., None]).flatten(1)[
        :, : x.shape[1]
    ]


@CUMSUM.mistake()
def exclusive_scan(self: Cumsum, x: Tensor) -> Tensor:
    return F.pad(x.cumsum(1), (1, -1))


@CUMSUM.mistake(rand((16, 2048)))
def no_carry_beyond_1024(self: Cumsum, x: Tensor) -> Tensor:
    return torch.cat([tile.cumsum(1) for tile in x.split(1024, 1)], 1)


@CUMSUM.mistake()
def block_totals_not_scanned(self: Cumsum, x: Tensor) -> Tensor:
    local = pad_to(x, 256).unflatten(1, (-1, 256)).cumsum(2)
    return (local + F.pad(local[:, :-1, -1], (1, 0))[..., None]).flatten(1)[
        :, : x.shape[1]
    ]


@CUMSUM.mistake()
def scans_in_place(self: Cumsum, x: Tensor) -> Tensor:
    return x.cumsum_(1)


@CUMSUM.mistake()
def carry_kept_in_half(self: Cumsum, x: Tensor) -> Tensor:
    tiles, carry = [], torch.zeros_like(x[:, :1])
    for tile in x.split(128, 1):
        tiles.append(tile.cumsum(1) + carry)
        carry = tiles[-1][:, -1:].half().float()
    return torch.cat(tiles, 1)


class Cumprod(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.cumprod(1)


CUMPROD = problem("cumprod", Cumprod, rand((32, 256)))


@CUMPROD.correct
def carried_product(self: Cumprod, x: Tensor) -> Tensor:
    tiles, carry = [], torch.ones_like(x[:, :1])
    for tile in x.split(64, 1):
        tiles.append(torch.cat([carry, tile], 1).cumprod(1)[:, 1:])
        carry = tiles[-1][:, -1:]
    return torch.cat(tiles, 1)


@CUMPROD.mistake(randn((32, 256)))
def log_space_rejects_negatives(self: Cumprod, x: Tensor) -> Tensor:
    return x.log().cumsum(1).exp()


@CUMPROD.mistake(randn((32, 256)))
def log_space_loses_sign(self: Cumprod, x: Tensor) -> Tensor:
    return x.abs().log().cumsum(1).exp()


@CUMPROD.mistake(rand((32, 256), scale=0.1, shift=0.95))
def stops_after_assumed_underflow(self: Cumprod, x: Tensor) -> Tensor:
    return keep(x.cumprod(1), 128)


@CUMPROD.mistake()
def carry_starts_at_zero(self: Cumprod, x: Tensor) -> Tensor:
    return torch.zeros_like(x) * x.cumprod(1)


class Variance(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.var(1)


VARIANCE = problem("variance", Variance, rand((32, 2048)))


@VARIANCE.correct
def corrected_two_pass(self: Variance, x: Tensor) -> Tensor:
    d = x - x.mean(1, keepdim=True)
    return (d.square().sum(1) - d.sum(1).square() / x.shape[1]) / (x.shape[1] - 1)


@VARIANCE.mistake()
def bessel_correction_missing(self: Variance, x: Tensor) -> Tensor:
    return x.var(1, correction=0)


@VARIANCE.mistake(randn((32, 2048), shift=500))
def sum_of_squares_cancels(self: Variance, x: Tensor) -> Tensor:
    return (x.square().sum(1) - x.sum(1).square() / x.shape[1]) / (x.shape[1] - 1)


@VARIANCE.mistake()
def welford_merge_without_delta(self: Variance, x: Tensor) -> Tensor:
    parts = [
        (tile - tile.mean(1, keepdim=True)).square().sum(1) for tile in x.split(256, 1)
    ]
    return torch.stack(parts).sum(0) / (x.shape[1] - 1)


@VARIANCE.mistake(rand((32, 64)))
def welford_squares_the_old_delta(self: Variance, x: Tensor) -> Tensor:
    means = x.cumsum(1) / torch.arange(1, x.shape[1] + 1)
    return (x[:, 1:] - means[:, :-1]).square().sum(1) / (x.shape[1] - 1)
