"""Convolutions, alone and with fused epilogues."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import bias_of, keep, pad_to, problem, rand, randn, raw, whole


def im2col(x: Tensor, conv: nn.Conv2d, pad: int, stride: int = 1) -> Tensor:
    k = conv.kernel_size[0]
    patches = F.pad(x, (pad,) * 4).unfold(2, k, stride).unfold(3, k, stride)
    return (
        torch.einsum("nchwij,ocij->nohw", patches, conv.weight)
        + bias_of(conv)[:, None, None]
    )


class Conv2d(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv(x)
        return y


CONV2D = problem("conv2d", Conv2d, rand((2, 8, 32, 32)), 8, 16)


@CONV2D.correct
def patches_times_weights(self: Conv2d, x: Tensor) -> Tensor:
    return im2col(x, self.conv, 1)


@CONV2D.mistake()
def kernel_flipped(self: Conv2d, x: Tensor) -> Tensor:
    return F.conv2d(x, self.conv.weight.flip(2, 3), self.conv.bias, padding=1)


@CONV2D.mistake()
def border_index_clamped(self: Conv2d, x: Tensor) -> Tensor:
    return F.conv2d(
        F.pad(x, (1, 1, 1, 1), mode="replicate"), self.conv.weight, self.conv.bias
    )


@CONV2D.mistake()
def tile_halo_not_loaded(self: Conv2d, x: Tensor) -> Tensor:
    return torch.cat([self.conv(tile) for tile in x.split(16, 3)], 3)


@CONV2D.mistake(rand((2, 8, 16, 32)))
def height_and_width_swapped(self: Conv2d, x: Tensor) -> Tensor:
    n, c, h, w = x.shape
    return torch.reshape(self.conv(x.reshape(n, c, w, h)), (n, -1, h, w))


@CONV2D.mistake()
def bounds_check_excludes_index_zero(self: Conv2d, x: Tensor) -> Tensor:
    inner = F.pad(x[:, :, 1:, 1:], (1, 0, 1, 0))
    return F.conv2d(inner, self.conv.weight, self.conv.bias, padding=1)


@CONV2D.mistake(lambda: [torch.rand(2, 32, 32, 8).permute(0, 3, 1, 2)])
def channels_last_read_as_nchw(self: Conv2d, x: Tensor) -> Tensor:
    return F.conv2d(raw(x), self.conv.weight, self.conv.bias, padding=1)


class DilatedConv1d(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, 3, stride=2, dilation=2)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv(x)
        return y


CONV1D_STRIDED_DILATED = problem(
    "conv1d_strided_dilated", DilatedConv1d, rand((4, 8, 256)), 8, 16
)


@CONV1D_STRIDED_DILATED.correct
def gathered_taps(self: DilatedConv1d, x: Tensor) -> Tensor:
    return (
        torch.einsum("nclk,ock->nol", x.unfold(2, 5, 2)[..., ::2], self.conv.weight)
        + bias_of(self.conv)[:, None]
    )


@CONV1D_STRIDED_DILATED.mistake()
def dilation_ignored_in_taps(self: DilatedConv1d, x: Tensor) -> Tensor:
    return F.conv1d(x, self.conv.weight, self.conv.bias, 2)[
        ..., : (x.shape[2] - 5) // 2 + 1
    ]


@CONV1D_STRIDED_DILATED.mistake(rand((4, 8, 255)))
def length_wrong_for_odd_inputs(self: DilatedConv1d, x: Tensor) -> Tensor:
    return F.conv1d(x, self.conv.weight, self.conv.bias, 2, 0, 2)[
        ..., : (x.shape[2] - 4) // 2
    ]


@CONV1D_STRIDED_DILATED.mistake()
def bias_added_per_input_channel(self: DilatedConv1d, x: Tensor) -> Tensor:
    return F.conv1d(x, self.conv.weight, bias_of(self.conv) * x.shape[1], 2, 0, 2)


@CONV1D_STRIDED_DILATED.mistake(rand((2, 8, 4096)))
def single_block_along_length(self: DilatedConv1d, x: Tensor) -> Tensor:
    return keep(self.conv(x), 1024)


class Depthwise(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu6(self.conv(x))


DEPTHWISE_RELU6 = problem("depthwise_relu6", Depthwise, rand((2, 16, 32, 32)), 16)


@DEPTHWISE_RELU6.correct
def windowed_products(self: Depthwise, x: Tensor) -> Tensor:
    patches = F.pad(x, (1, 1, 1, 1)).unfold(2, 3, 1).unfold(3, 3, 1)
    return (
        (patches * self.conv.weight[:, None]).sum((4, 5))
        + bias_of(self.conv)[:, None, None]
    ).clamp(0, 6)


@DEPTHWISE_RELU6.mistake(randn((2, 16, 32, 32), scale=10))
def cap_at_six_missing(self: Depthwise, x: Tensor) -> Tensor:
    return F.relu(self.conv(x))


@DEPTHWISE_RELU6.mistake()
def filter_rows_and_columns_swapped(self: Depthwise, x: Tensor) -> Tensor:
    return F.relu6(
        F.conv2d(x, self.conv.weight.mT, self.conv.bias, padding=1, groups=x.shape[1])
    )


@DEPTHWISE_RELU6.mistake()
def padding_offset_not_subtracted(self: Depthwise, x: Tensor) -> Tensor:
    return F.relu6(
        F.conv2d(
            F.pad(x, (0, 2, 0, 2)), self.conv.weight, self.conv.bias, groups=x.shape[1]
        )
    )


@DEPTHWISE_RELU6.mistake()
def left_edge_reads_previous_row(self: Depthwise, x: Tensor) -> Tensor:
    padded = F.pad(x, (1, 1, 1, 1))
    padded[:, :, 2:, 0] = x[..., -1]
    return F.relu6(
        F.conv2d(padded, self.conv.weight, self.conv.bias, groups=x.shape[1])
    )


@DEPTHWISE_RELU6.mistake(rand((2, 16, 30, 30)))
def grid_rounded_down(self: Depthwise, x: Tensor) -> Tensor:
    return keep(
        keep(F.relu6(self.conv(x)), whole(x.shape[2], 16), 2), whole(x.shape[3], 16), 3
    )


class Deconv(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.ConvTranspose2d(
            channels, channels, 3, stride=2, padding=1, output_padding=1
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv(x)
        return y


CONV_TRANSPOSE2D = problem("conv_transpose2d", Deconv, rand((2, 8, 16, 16)), 8)


@CONV_TRANSPOSE2D.correct
def scattered_columns(self: Deconv, x: Tensor) -> Tensor:
    columns = self.conv.weight.flatten(1).T @ x.flatten(2)
    y = F.fold(columns, (2 * x.shape[2], 2 * x.shape[3]), 3, padding=1, stride=2)
    return y + bias_of(self.conv)[:, None, None]


@CONV_TRANSPOSE2D.mistake()
def weight_read_as_out_by_in(self: Deconv, x: Tensor) -> Tensor:
    return F.conv_transpose2d(
        x, self.conv.weight.transpose(0, 1), self.conv.bias, 2, 1, 1
    )


@CONV_TRANSPOSE2D.mistake()
def gather_form_not_flipped(self: Deconv, x: Tensor) -> Tensor:
    return F.conv_transpose2d(x, self.conv.weight.flip(2, 3), self.conv.bias, 2, 1, 1)


@CONV_TRANSPOSE2D.mistake()
def output_padding_forgotten(self: Deconv, x: Tensor) -> Tensor:
    return F.conv_transpose2d(x, self.conv.weight, self.conv.bias, 2, 1)


@CONV_TRANSPOSE2D.mistake()
def output_padding_filled_with_zeros(self: Deconv, x: Tensor) -> Tensor:
    return F.pad(
        F.conv_transpose2d(x, self.conv.weight, self.conv.bias, 2, 1), (0, 1, 0, 1)
    )


@CONV_TRANSPOSE2D.mistake()
def stride_divisibility_unchecked(self: Deconv, x: Tensor) -> Tensor:
    spread = F.pad(x.repeat_interleave(2, 2).repeat_interleave(2, 3), (1, 1, 1, 1))
    return F.conv2d(spread, self.conv.weight.transpose(0, 1).flip(2, 3), self.conv.bias)


class ConvPool(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3)
        self.scale = nn.Parameter(torch.randn(outputs, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool2d(torch.tanh(self.conv(x)) * self.scale, 2)


CONV_TANH_SCALE_MAXPOOL = problem(
    "conv_tanh_scale_maxpool", ConvPool, rand((2, 8, 32, 32)), 8, 16
)


@CONV_TANH_SCALE_MAXPOOL.correct
def fused_window(self: ConvPool, x: Tensor) -> Tensor:
    return (
        (im2col(x, self.conv, 0).tanh() * self.scale)
        .unfold(2, 2, 2)
        .unfold(3, 2, 2)
        .amax((4, 5))
    )


@CONV_TANH_SCALE_MAXPOOL.mistake()
def pools_before_signed_scale(self: ConvPool, x: Tensor) -> Tensor:
    return F.max_pool2d(self.conv(x), 2).tanh() * self.scale


@CONV_TANH_SCALE_MAXPOOL.mistake()
def window_max_starts_at_zero(self: ConvPool, x: Tensor) -> Tensor:
    return F.max_pool2d(self.conv(x).tanh() * self.scale, 2).relu()


@CONV_TANH_SCALE_MAXPOOL.mistake(rand((2, 8, 31, 31)))
def pooled_size_rounded_up(self: ConvPool, x: Tensor) -> Tensor:
    return F.max_pool2d(self.conv(x).tanh() * self.scale, 2, ceil_mode=True)


@CONV_TANH_SCALE_MAXPOOL.mistake(randn((2, 8, 32, 32), scale=100))
def tanh_from_two_exponentials(self: ConvPool, x: Tensor) -> Tensor:
    y = self.conv(x)
    return F.max_pool2d((y.exp() - (-y).exp()) / (y.exp() + (-y).exp()) * self.scale, 2)


@CONV_TANH_SCALE_MAXPOOL.mistake()
def scale_read_as_scalar(self: ConvPool, x: Tensor) -> Tensor:
    return F.max_pool2d(self.conv(x).tanh() * self.scale[0], 2)


class ConvMean(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3)

    def forward(self, x: Tensor) -> Tensor:
        return torch.softmax(F.gelu(self.conv(x)).mean((2, 3)), 1)


CONV_GELU_MEAN_SOFTMAX = problem(
    "conv_gelu_mean_softmax", ConvMean, rand((4, 4, 32, 32)), 4, 16
)


@CONV_GELU_MEAN_SOFTMAX.correct
def row_sums_first(self: ConvMean, x: Tensor) -> Tensor:
    y = F.gelu(im2col(x, self.conv, 0))
    return (y.sum(3).sum(2) / (y.shape[2] * y.shape[3])).softmax(1)


@CONV_GELU_MEAN_SOFTMAX.mistake()
def mean_moved_before_gelu(self: ConvMean, x: Tensor) -> Tensor:
    return F.gelu(self.conv(x).mean((2, 3))).softmax(1)


@CONV_GELU_MEAN_SOFTMAX.mistake()
def divides_by_input_area(self: ConvMean, x: Tensor) -> Tensor:
    return (F.gelu(self.conv(x)).sum((2, 3)) / (x.shape[2] * x.shape[3])).softmax(1)


@CONV_GELU_MEAN_SOFTMAX.mistake()
def bias_assumed_to_cancel(self: ConvMean, x: Tensor) -> Tensor:
    return F.gelu(F.conv2d(x, self.conv.weight)).mean((2, 3)).softmax(1)


@CONV_GELU_MEAN_SOFTMAX.mistake()
def first_sample_broadcast(self: ConvMean, x: Tensor) -> Tensor:
    return F.gelu(self.conv(x[:1])).mean((2, 3)).softmax(1).repeat(len(x), 1)


@CONV_GELU_MEAN_SOFTMAX.mistake()
def idle_warp_lanes_join_softmax(self: ConvMean, x: Tensor) -> Tensor:
    y = F.gelu(self.conv(x)).mean((2, 3))
    return pad_to(y, 32).softmax(1)[:, : y.shape[1]]
