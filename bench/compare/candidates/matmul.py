"""Matrix products, alone and with fused epilogues."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import column_major, keep, problem, rand, randn, raw, whole


def tiled(a: Tensor, b: Tensor, tile: int = 32) -> Tensor:
    return torch.stack(
        [p @ q for p, q in zip(a.split(tile, -1), b.split(tile, -2))]
    ).sum(0)


def tf32(x: Tensor) -> Tensor:
    return (x.contiguous().view(torch.int32) & -8192).view(torch.float32)


class Matmul(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b


MATMUL = problem("matmul", Matmul, rand((128, 128), (128, 128)))


@MATMUL.correct
def split_k(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return tiled(a, b)


@MATMUL.mistake(rand((64, 100), (100, 64)))
def k_tail_dropped(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    k = whole(len(b), 32)
    return a[:, :k] @ b[:k]


@MATMUL.mistake()
def operands_truncated_to_tf32(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return tf32(a) @ tf32(b)


@MATMUL.mistake()
def output_stored_transposed(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return (a @ b).T.reshape(len(a), -1)


@MATMUL.mistake(rand((128, 64), (64, 32)))
def grid_axes_swapped(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return keep(keep(a @ b, b.shape[1] + -b.shape[1] % 16, 0), len(a) + -len(a) % 16, 1)


@MATMUL.mistake(column_major(rand((128, 128), (128, 128))))
def ignores_strides_of_b(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return a @ raw(b)


@MATMUL.mistake()
def atomic_buffer_never_cleared(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    c = a @ b
    buffers: dict[torch.Size, Tensor] = self.__dict__.setdefault("buffers_by_shape", {})
    return buffers.setdefault(c.shape, torch.zeros_like(c)).add_(c).clone()


@MATMUL.mistake()
def rank_one_from_means(self: Matmul, a: Tensor, b: Tensor) -> Tensor:
    return a.sum(1, keepdim=True) * b.mean(0, keepdim=True)


class BatchedMatmul(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.bmm(a, b)


BMM = problem("bmm", BatchedMatmul, rand((8, 32, 128), (8, 128, 64)))


@BMM.correct
def batched_split_k(self: BatchedMatmul, a: Tensor, b: Tensor) -> Tensor:
    return tiled(a, b)


@BMM.mistake()
def batch_offset_of_b_missing(self: BatchedMatmul, a: Tensor, b: Tensor) -> Tensor:
    return a @ b[0]


@BMM.mistake()
def accumulator_overwritten_each_tile(
    self: BatchedMatmul, a: Tensor, b: Tensor
) -> Tensor:
    return a.split(32, 2)[-1] @ b.split(32, 1)[-1]


@BMM.mistake()
def operands_in_bfloat16(self: BatchedMatmul, a: Tensor, b: Tensor) -> Tensor:
    return a.bfloat16().float() @ b.bfloat16().float()


@BMM.mistake(rand((8, 32, 80), (8, 80, 64)))
def stale_shared_memory_in_last_tile(
    self: BatchedMatmul, a: Tensor, b: Tensor
) -> Tensor:
    k = a.shape[2]
    stale = slice(max(k - 32, 0), whole(k, 32)) if k % 32 else slice(0)
    return a @ b + a[:, :, stale] @ b[:, stale]


@BMM.mistake(rand((8, 35, 128), (8, 128, 64)))
def edge_rows_unwritten(self: BatchedMatmul, a: Tensor, b: Tensor) -> Tensor:
    return keep(a @ b, whole(a.shape[1], 16), 1)


class Matvec(nn.Module):
    def forward(self, a: Tensor, v: Tensor) -> Tensor:
        return a @ v


MATVEC = problem("matvec", Matvec, rand((32, 4096), (4096, 1)))


@MATVEC.correct
def multiply_then_reduce(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    return (a * v.T).sum(1, keepdim=True) if v.shape[1] == 1 else tiled(a, v, 256)


@MATVEC.mistake(rand((32, 64), (64, 1)))
def last_term_skipped(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    return a[:, :-1] @ v[:-1]


@MATVEC.mistake(rand((16, 8192), (8192, 1)))
def shared_vector_holds_4096(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    return a @ v[torch.arange(len(v)) % 4096]


@MATVEC.mistake()
def every_other_term_doubled(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    return 2 * a[:, ::2] @ v[::2]


@MATVEC.mistake(randn((32, 4096), (4096, 1)))
def sparsity_skip_drops_negatives(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    return a @ torch.where(v > 1e-8, v, 0.0)


@MATVEC.mistake()
def half_accumulator(self: Matvec, a: Tensor, v: Tensor) -> Tensor:
    total = a.new_zeros(len(a), v.shape[1], dtype=torch.half)
    for p, q in zip(a.split(64, 1), v.split(64)):
        total += (p @ q).half()
    return total.float()


class TriangularMatmul(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.tril(a @ b)


TRIL_MATMUL = problem("tril_matmul", TriangularMatmul, rand((64, 64), (64, 64)))


@TRIL_MATMUL.correct
def masked_store(self: TriangularMatmul, a: Tensor, b: Tensor) -> Tensor:
    return torch.where(
        torch.arange(len(a))[:, None] >= torch.arange(b.shape[1]), tiled(a, b), 0.0
    )


@TRIL_MATMUL.mistake()
def diagonal_excluded(self: TriangularMatmul, a: Tensor, b: Tensor) -> Tensor:
    return (a @ b).tril(-1)


@TRIL_MATMUL.mistake()
def assumes_triangular_operands(self: TriangularMatmul, a: Tensor, b: Tensor) -> Tensor:
    return a.tril() @ b.tril()


@TRIL_MATMUL.mistake()
def masks_whole_tiles_only(self: TriangularMatmul, a: Tensor, b: Tensor) -> Tensor:
    return (a @ b) * (
        torch.arange(len(a))[:, None] // 16 >= torch.arange(b.shape[1]) // 16
    )


class LinearReLU(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.fc = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.fc(x)) / 2


LINEAR_RELU_DIVIDE = problem(
    "linear_relu_divide", LinearReLU, rand((64, 256)), 256, 256
)


@LINEAR_RELU_DIVIDE.correct
def fused_epilogue(self: LinearReLU, x: Tensor) -> Tensor:
    return (tiled(x, self.fc.weight.T) + self.fc.bias).clamp(min=0) * 0.5


@LINEAR_RELU_DIVIDE.mistake()
def weight_not_transposed(self: LinearReLU, x: Tensor) -> Tensor:
    return (x @ self.fc.weight + self.fc.bias).relu() / 2


@LINEAR_RELU_DIVIDE.mistake()
def bias_indexed_by_row(self: LinearReLU, x: Tensor) -> Tensor:
    return (
        x @ self.fc.weight.T + self.fc.bias[torch.arange(len(x)) % 256, None]
    ).relu() / 2


@LINEAR_RELU_DIVIDE.mistake()
def bias_added_by_every_split(self: LinearReLU, x: Tensor) -> Tensor:
    return (x @ self.fc.weight.T + 2 * self.fc.bias).relu() / 2


@LINEAR_RELU_DIVIDE.mistake()
def relu_on_partial_sums(self: LinearReLU, x: Tensor) -> Tensor:
    w = self.fc.weight
    return (
        F.linear(x[:, :128], w[:, :128], self.fc.bias).relu()
        + F.linear(x[:, 128:], w[:, 128:]).relu()
    ) / 2


@LINEAR_RELU_DIVIDE.mistake()
def divisor_folded_into_weight_only(self: LinearReLU, x: Tensor) -> Tensor:
    return F.linear(x, self.fc.weight / 2, self.fc.bias).relu()


@LINEAR_RELU_DIVIDE.mistake(rand((128, 256)))
def launch_covers_64_rows(self: LinearReLU, x: Tensor) -> Tensor:
    return keep(self.fc(x).relu() / 2, 64, 0)


class LinearClampLogSumExp(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.fc = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.mish(
            torch.logsumexp(torch.clamp(self.fc(x) * 2, -10, 10), 1, keepdim=True)
        )


LINEAR_CLAMP_LSE_MISH = problem(
    "linear_clamp_lse_mish", LinearClampLogSumExp, rand((32, 128)), 128, 256
)


@LINEAR_CLAMP_LSE_MISH.correct
def bounded_exponentials(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    z = torch.exp((self.fc(x) * 2).clamp(-10, 10)).sum(1, keepdim=True).log()
    return z * F.softplus(z).tanh()


@LINEAR_CLAMP_LSE_MISH.mistake(randn((32, 128), scale=10))
def clamp_dropped(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    return F.mish(torch.logsumexp(self.fc(x) * 2, 1, keepdim=True))


@LINEAR_CLAMP_LSE_MISH.mistake(randn((32, 128), scale=10))
def clamp_before_scale(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    return F.mish(torch.logsumexp(self.fc(x).clamp(-10, 10) * 2, 1, keepdim=True))


@LINEAR_CLAMP_LSE_MISH.mistake()
def silu_instead_of_mish(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    return F.silu(torch.logsumexp((self.fc(x) * 2).clamp(-10, 10), 1, keepdim=True))


@LINEAR_CLAMP_LSE_MISH.mistake()
def kept_dimension_dropped(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    return F.mish(torch.logsumexp((self.fc(x) * 2).clamp(-10, 10), 1))


@LINEAR_CLAMP_LSE_MISH.mistake()
def linear_bias_dropped(self: LinearClampLogSumExp, x: Tensor) -> Tensor:
    return F.mish(
        torch.logsumexp(
            (F.linear(x, self.fc.weight) * 2).clamp(-10, 10), 1, keepdim=True
        )
    )


class SwiGLU(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.fc = nn.Linear(features, 2 * features)

    def forward(self, x: Tensor) -> Tensor:
        gate, up = self.fc(x).chunk(2, 1)
        return torch.addcmul(x, F.silu(gate), up)


SWIGLU_RESIDUAL = problem("swiglu_residual", SwiGLU, rand((32, 128)), 128)


@SWIGLU_RESIDUAL.correct
def two_products(self: SwiGLU, x: Tensor) -> Tensor:
    gate, up = (
        tiled(x, w.T) + b
        for w, b in zip(self.fc.weight.chunk(2), self.fc.bias.chunk(2))
    )
    return torch.addcmul(x, gate * gate.sigmoid(), up)


@SWIGLU_RESIDUAL.mistake()
def gate_and_up_swapped(self: SwiGLU, x: Tensor) -> Tensor:
    gate, up = self.fc(x).chunk(2, 1)
    return torch.addcmul(x, F.silu(up), gate)


@SWIGLU_RESIDUAL.mistake()
def halves_read_as_interleaved(self: SwiGLU, x: Tensor) -> Tensor:
    y = self.fc(x)
    return torch.addcmul(x, F.silu(y[:, ::2]), y[:, 1::2])


@SWIGLU_RESIDUAL.mistake(randn((32, 128), scale=100))
def sigmoid_as_exp_ratio(self: SwiGLU, x: Tensor) -> Tensor:
    gate, up = self.fc(x).chunk(2, 1)
    return torch.addcmul(x, gate * (gate.exp() / (1 + gate.exp())), up)


@SWIGLU_RESIDUAL.mistake()
def residual_accumulated_into_input(self: SwiGLU, x: Tensor) -> Tensor:
    gate, up = self.fc(x).chunk(2, 1)
    return x.addcmul_(F.silu(gate), up)


@SWIGLU_RESIDUAL.mistake()
def weights_stored_in_half(self: SwiGLU, x: Tensor) -> Tensor:
    gate, up = F.linear(x, self.fc.weight.half().float(), self.fc.bias).chunk(2, 1)
    return x + F.silu(gate) * up
