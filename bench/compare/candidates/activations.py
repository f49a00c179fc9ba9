"""Elementwise activations and softmax."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import column_major, keep, pad_to, problem, rand, randn, raw, whole


class ReLU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x)


RELU = problem("relu", ReLU, rand((16, 1024)))


@RELU.correct
def select_positive(self: ReLU, x: Tensor) -> Tensor:
    return torch.where(x > 0, x, 0.0)


@RELU.mistake(randn((16, 1024)))
def copies_input(self: ReLU, x: Tensor) -> Tensor:
    return x.clone()


@RELU.mistake(rand((3, 333)))
def float4_tail_unwritten(self: ReLU, x: Tensor) -> Tensor:
    return keep(x.relu().flatten(), whole(x.numel(), 4)).view(x.shape)


@RELU.mistake(randn((16, 1024)))
def overwrites_input(self: ReLU, x: Tensor) -> Tensor:
    return x.relu_()


@RELU.mistake(rand((64, 4096)))
def capped_grid_without_stride_loop(self: ReLU, x: Tensor) -> Tensor:
    return keep(x.relu().flatten(), 512 * 256).view(x.shape)


@RELU.mistake(column_major(rand((16, 1024))))
def ignores_strides(self: ReLU, x: Tensor) -> Tensor:
    return raw(x).relu()


class LeakyReLU(nn.Module):
    def __init__(self, slope: float) -> None:
        super().__init__()
        self.slope = slope

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.slope)


LEAKY_RELU = problem("leaky_relu", LeakyReLU, rand((16, 1024)), 0.02)


@LEAKY_RELU.correct
def two_clamps(self: LeakyReLU, x: Tensor) -> Tensor:
    return x.clamp(min=0) + self.slope * x.clamp(max=0)


@LEAKY_RELU.mistake(randn((16, 1024)))
def default_slope_hardcoded(self: LeakyReLU, x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.01)


@LEAKY_RELU.mistake(randn((16, 1024)))
def slope_passed_as_int(self: LeakyReLU, x: Tensor) -> Tensor:
    return F.leaky_relu(x, int(self.slope))


@LEAKY_RELU.mistake(randn((16, 1024)))
def slope_times_magnitude(self: LeakyReLU, x: Tensor) -> Tensor:
    return torch.where(x > 0, x, self.slope * x.abs())


@LEAKY_RELU.mistake()
def min_instead_of_max(self: LeakyReLU, x: Tensor) -> Tensor:
    return torch.minimum(x, self.slope * x)


class GELU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.gelu(x)


GELU_PROBLEM = problem("gelu", GELU, rand((16, 1024)))


@GELU_PROBLEM.correct
def through_erfc(self: GELU, x: Tensor) -> Tensor:
    return 0.5 * x * torch.erfc(-x * math.sqrt(0.5))


@GELU_PROBLEM.mistake(randn((16, 1024)))
def tanh_approximation(self: GELU, x: Tensor) -> Tensor:
    return F.gelu(x, approximate="tanh")


@GELU_PROBLEM.mistake()
def sigmoid_approximation(self: GELU, x: Tensor) -> Tensor:
    return x * torch.sigmoid(1.702 * x)


@GELU_PROBLEM.mistake()
def erf_without_sqrt2(self: GELU, x: Tensor) -> Tensor:
    return 0.5 * x * (1 + torch.erf(x))


@GELU_PROBLEM.mistake(randn((16, 1024)))
def erf_polynomial_loses_sign(self: GELU, x: Tensor) -> Tensor:
    return 0.5 * x * (1 + torch.erf(x.abs() * math.sqrt(0.5)))


@GELU_PROBLEM.mistake(randn((16, 1024)))
def erf_by_taylor_series(self: GELU, x: Tensor) -> Tensor:
    z = x * math.sqrt(0.5)
    return (
        0.5
        * x
        * (
            1
            + 2
            / math.sqrt(math.pi)
            * (z - z**3 / 3 + z**5 / 10 - z**7 / 42 + z**9 / 216)
        )
    )


class Tanh(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.tanh(x)


TANH = problem("tanh", Tanh, rand((16, 1024)))


@TANH.correct
def through_expm1(self: Tanh, x: Tensor) -> Tensor:
    e = torch.expm1(-2 * x.abs())
    return torch.copysign(e / (e + 2), x)


@TANH.mistake(randn((16, 1024), scale=30))
def exp_ratio_overflows(self: Tanh, x: Tensor) -> Tensor:
    e = torch.exp(2 * x)
    return (e - 1) / (e + 1)


@TANH.mistake(randn((16, 1024), scale=3))
def unclamped_pade(self: Tanh, x: Tensor) -> Tensor:
    return x * (15 + x * x) / (15 + 6 * x * x)


@TANH.mistake(randn((16, 1024), scale=1e-5))
def sigmoid_form_cancels_near_zero(self: Tanh, x: Tensor) -> Tensor:
    return 2 * torch.sigmoid(2 * x) - 1


@TANH.mistake()
def computed_in_half(self: Tanh, x: Tensor) -> Tensor:
    return x.half().tanh().float()


@TANH.mistake()
def output_cached_by_shape(self: Tanh, x: Tensor) -> Tensor:
    cache: dict[torch.Size, Tensor] = self.__dict__.setdefault("cache", {})
    return cache.setdefault(x.shape, x.tanh())


class Softplus(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.softplus(x)


SOFTPLUS = problem("softplus", Softplus, rand((16, 1024)))


@SOFTPLUS.correct
def max_plus_log1p(self: Softplus, x: Tensor) -> Tensor:
    return x.relu() + torch.log1p(torch.exp(-x.abs()))


@SOFTPLUS.mistake(randn((16, 1024), scale=50))
def no_overflow_threshold(self: Softplus, x: Tensor) -> Tensor:
    return torch.log1p(x.exp())


@SOFTPLUS.mistake(randn((16, 1024), scale=4))
def threshold_too_low(self: Softplus, x: Tensor) -> Tensor:
    return torch.where(x > 5, x, F.softplus(x))


@SOFTPLUS.mistake(randn((16, 1024)))
def stable_form_adds_x_not_max(self: Softplus, x: Tensor) -> Tensor:
    return x + torch.log1p(torch.exp(-x.abs()))


@SOFTPLUS.mistake()
def log2_instead_of_ln(self: Softplus, x: Tensor) -> Tensor:
    return x.relu() + torch.log2(1 + torch.exp(-x.abs()))


class SELU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.selu(x)


SELU_PROBLEM = problem("selu", SELU, rand((16, 1024)))


@SELU_PROBLEM.correct
def branch_free(self: SELU, x: Tensor) -> Tensor:
    return 1.0507009873554805 * (
        x.relu() + 1.6732632423543772 * torch.expm1(x.clamp(max=0))
    )


@SELU_PROBLEM.mistake()
def constants_rounded(self: SELU, x: Tensor) -> Tensor:
    return 1.05 * F.elu(x, 1.67)


@SELU_PROBLEM.mistake(randn((16, 1024)))
def scale_on_positive_side_only(self: SELU, x: Tensor) -> Tensor:
    return torch.where(x > 0, 1.050700987 * x, 1.673263242 * torch.expm1(x))


@SELU_PROBLEM.mistake(randn((16, 1024)))
def minus_one_outside_alpha(self: SELU, x: Tensor) -> Tensor:
    return 1.050700987 * torch.where(x > 0, x, 1.673263242 * x.exp() - 1)


@SELU_PROBLEM.mistake(randn((16, 1024), scale=50))
def mask_multiplies_overflowed_branch(self: SELU, x: Tensor) -> Tensor:
    return 1.050700987 * ((x > 0) * x + (x <= 0) * 1.673263242 * torch.expm1(x))


class HardSwish(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.hardswish(x)


HARDSWISH = problem("hardswish", HardSwish, rand((16, 1024)))


@HARDSWISH.correct
def clamped_gate(self: HardSwish, x: Tensor) -> Tensor:
    return x * ((x + 3).clamp(0, 6) / 6)


@HARDSWISH.mistake(randn((16, 1024), scale=3))
def upper_clamp_missing(self: HardSwish, x: Tensor) -> Tensor:
    return x * (x + 3).relu() / 6


@HARDSWISH.mistake()
def keras_slope(self: HardSwish, x: Tensor) -> Tensor:
    return x * (0.2 * x + 0.5).clamp(0, 1)


@HARDSWISH.mistake()
def sixth_truncated(self: HardSwish, x: Tensor) -> Tensor:
    return x * (x + 3).clamp(0, 6) * 0.1667


@HARDSWISH.mistake(randn((16, 1024), scale=3))
def saturates_to_one(self: HardSwish, x: Tensor) -> Tensor:
    return torch.where(x >= 3, 1.0, F.hardswish(x))


class Softmax(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.softmax(x, 1)


def online_softmax(x: Tensor, rescale: bool) -> Tensor:
    top, total = torch.full_like(x[:, :1], -math.inf), torch.zeros_like(x[:, :1])
    for tile in x.split(256, 1):
        new = torch.maximum(top, tile.amax(1, keepdim=True))
        total = (total * (top - new).exp() if rescale else total) + (
            tile - new
        ).exp().sum(1, keepdim=True)
        top = new
    return (x - top).exp() / total


SOFTMAX = problem("softmax", Softmax, rand((16, 2048)))


@SOFTMAX.correct
def online(self: Softmax, x: Tensor) -> Tensor:
    return online_softmax(x, rescale=True)


@SOFTMAX.mistake(randn((16, 2048), scale=50))
def no_max_subtraction(self: Softmax, x: Tensor) -> Tensor:
    return x.exp() / x.exp().sum(1, keepdim=True)


@SOFTMAX.mistake(randn((16, 2048)))
def running_sum_not_rescaled(self: Softmax, x: Tensor) -> Tensor:
    return online_softmax(x, rescale=False)


@SOFTMAX.mistake(rand((16, 1000)))
def masked_lanes_load_zero(self: Softmax, x: Tensor) -> Tensor:
    return pad_to(x, 256).softmax(1)[:, : x.shape[1]]


@SOFTMAX.mistake(randn((16, 2048), shift=-200))
def max_starts_at_zero(self: Softmax, x: Tensor) -> Tensor:
    e = (x - x.amax(1, keepdim=True).clamp(min=0)).exp()
    return e / e.sum(1, keepdim=True)


@SOFTMAX.mistake()
def normalises_each_block(self: Softmax, x: Tensor) -> Tensor:
    return torch.cat([tile.softmax(1) for tile in x.split(1024, 1)], 1)


@SOFTMAX.mistake()
def returns_uniform(self: Softmax, x: Tensor) -> Tensor:
    return torch.full_like(x, 1 / x.shape[1])


class LogSoftmax(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.log_softmax(x, 1)


LOG_SOFTMAX = problem("log_softmax", LogSoftmax, rand((16, 1024)))


@LOG_SOFTMAX.correct
def shifted_log_sum(self: LogSoftmax, x: Tensor) -> Tensor:
    z = x - x.amax(1, keepdim=True)
    return z - z.exp().sum(1, keepdim=True).log()


@LOG_SOFTMAX.mistake(randn((16, 1024), scale=30))
def log_of_underflowed_softmax(self: LogSoftmax, x: Tensor) -> Tensor:
    return x.softmax(1).log()


@LOG_SOFTMAX.mistake(randn((16, 1024), scale=5))
def epsilon_inside_log(self: LogSoftmax, x: Tensor) -> Tensor:
    return (x.softmax(1) + 1e-8).log()


@LOG_SOFTMAX.mistake()
def max_not_added_back(self: LogSoftmax, x: Tensor) -> Tensor:
    return x - (x - x.amax(1, keepdim=True)).exp().sum(1, keepdim=True).log()


@LOG_SOFTMAX.mistake(lambda: [torch.randn(16, 1024) + 20 * torch.arange(16.0)[:, None]])
def one_max_for_all_rows(self: LogSoftmax, x: Tensor) -> Tensor:
    z = x - x.max()
    return z - z.exp().sum(1, keepdim=True).log()
