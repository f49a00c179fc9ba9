"""Loss functions."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .registry import pad_to, problem, rand, randn, whole


class MSE(nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return F.mse_loss(x, y)


MSE_PROBLEM = problem("mse", MSE, rand((64, 1024), (64, 1024)))


@MSE_PROBLEM.correct
def row_partials(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return (x - y).square().sum(1).sum() / x.numel()


@MSE_PROBLEM.mistake()
def divides_by_batch(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return (x - y).square().sum() / len(x)


@MSE_PROBLEM.mistake(rand((64, 1024), (64, 1024), shift=1000))
def expanded_square_cancels(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return (x * x).mean() - 2 * (x * y).mean() + (y * y).mean()


@MSE_PROBLEM.mistake(rand((7, 100), (7, 100)))
def partial_block_dropped(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return (x - y).flatten()[: whole(x.numel(), 256)].square().sum() / x.numel()


@MSE_PROBLEM.mistake(rand((128, 1024), (128, 1024)))
def second_stage_reads_256_partials(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return (x - y).flatten()[: 256 * 256].square().sum() / x.numel()


@MSE_PROBLEM.mistake()
def estimated_from_half_the_rows(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return F.mse_loss(x[::2], y[::2])


@MSE_PROBLEM.mistake()
def difference_written_over_prediction(self: MSE, x: Tensor, y: Tensor) -> Tensor:
    return x.sub_(y).square().mean()


class SmoothL1(nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return F.smooth_l1_loss(x, y)


SMOOTH_L1 = problem("smooth_l1", SmoothL1, rand((64, 256), (64, 256)))


@SMOOTH_L1.correct
def clamped_quadratic(self: SmoothL1, x: Tensor, y: Tensor) -> Tensor:
    d = (x - y).abs()
    q = d.clamp(max=1)
    return (q * (d - 0.5 * q)).mean()


@SMOOTH_L1.mistake(randn((64, 256), (64, 256)))
def linear_branch_missing(self: SmoothL1, x: Tensor, y: Tensor) -> Tensor:
    return 0.5 * (x - y).square().mean()


@SMOOTH_L1.mistake(randn((64, 256), (64, 256)))
def linear_branch_without_offset(self: SmoothL1, x: Tensor, y: Tensor) -> Tensor:
    d = (x - y).abs()
    return torch.where(d < 1, 0.5 * d * d, d).mean()


@SMOOTH_L1.mistake(randn((64, 256), (64, 256)))
def branches_on_signed_difference(self: SmoothL1, x: Tensor, y: Tensor) -> Tensor:
    d = x - y
    return torch.where(d < 1, 0.5 * d * d, d.abs() - 0.5).mean()


@SMOOTH_L1.mistake()
def result_has_shape_one(self: SmoothL1, x: Tensor, y: Tensor) -> Tensor:
    return F.smooth_l1_loss(x, y).reshape(1)


class CrossEntropy(nn.Module):
    def forward(self, x: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(x, target)


def labelled(
    rows: int = 128, classes: int = 256, scale: float = 1.0, ignored: int = 0
) -> list[Tensor]:
    target = torch.randint(0, classes, (rows,))
    target[:ignored] = -100
    return [torch.rand(rows, classes) * scale, target]


CROSS_ENTROPY = problem("cross_entropy", CrossEntropy, labelled)


@CROSS_ENTROPY.correct
def shifted_gather(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    z, counted = x - x.amax(1, keepdim=True), target != -100
    losses = z.exp().sum(1).log() - z.gather(1, (target * counted)[:, None])[:, 0]
    return losses[counted].mean()


@CROSS_ENTROPY.mistake(lambda: labelled(scale=200))
def exponentials_unshifted(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    return F.nll_loss(x - x.exp().sum(1, keepdim=True).log(), target)


@CROSS_ENTROPY.mistake(lambda: labelled(scale=50))
def probability_clamped(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    return F.nll_loss(x.softmax(1).clamp(min=1e-12).log(), target)


@CROSS_ENTROPY.mistake(lambda: labelled(ignored=16))
def ignored_rows_counted(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    return F.cross_entropy(x, target, reduction="sum") / len(x)


@CROSS_ENTROPY.mistake()
def int64_labels_read_as_int32(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    return F.cross_entropy(x, target.contiguous().view(torch.int32)[: len(x)].long())


@CROSS_ENTROPY.mistake(lambda: labelled(rows=8, scale=5))
def target_logit_without_row_offset(
    self: CrossEntropy, x: Tensor, target: Tensor
) -> Tensor:
    return (x.logsumexp(1) - x[0, target]).mean()


@CROSS_ENTROPY.mistake(lambda: labelled(classes=100))
def padded_classes_load_zero(self: CrossEntropy, x: Tensor, target: Tensor) -> Tensor:
    return F.cross_entropy(pad_to(x, 128), target)


class KLDivergence(nn.Module):
    def forward(self, p: Tensor, q: Tensor) -> Tensor:
        return F.kl_div(p.log(), q, reduction="batchmean")


def distributions(p_scale: float = 1.0, q_scale: float = 1.0) -> list[Tensor]:
    return [(torch.rand(64, 256) * scale).softmax(1) for scale in (p_scale, q_scale)]


KL_DIVERGENCE = problem("kl_divergence", KLDivergence, distributions)


@KL_DIVERGENCE.correct
def guarded_terms(self: KLDivergence, p: Tensor, q: Tensor) -> Tensor:
    return torch.where(q > 0, q * (q.log() - p.log()), 0.0).sum(1).mean()


@KL_DIVERGENCE.mistake(lambda: distributions(p_scale=10))
def direction_reversed(self: KLDivergence, p: Tensor, q: Tensor) -> Tensor:
    return F.kl_div(q.log(), p, reduction="batchmean")


@KL_DIVERGENCE.mistake()
def mean_over_all_elements(self: KLDivergence, p: Tensor, q: Tensor) -> Tensor:
    return (torch.xlogy(q, q) - q * p.log()).mean()


@KL_DIVERGENCE.mistake(lambda: distributions(q_scale=500))
def zero_target_unguarded(self: KLDivergence, p: Tensor, q: Tensor) -> Tensor:
    return (q * (q.log() - p.log())).sum() / len(p)


@KL_DIVERGENCE.mistake(lambda: distributions(p_scale=30))
def epsilon_in_both_logs(self: KLDivergence, p: Tensor, q: Tensor) -> Tensor:
    return (q * ((q + 1e-8).log() - (p + 1e-8).log())).sum() / len(p)


class Triplet(nn.Module):
    def __init__(self, margin: float) -> None:
        super().__init__()
        self.margin = margin

    def forward(self, a: Tensor, p: Tensor, n: Tensor) -> Tensor:
        return F.triplet_margin_loss(a, p, n, self.margin)


def distance(x: Tensor, y: Tensor) -> Tensor:
    return (x - y + 1e-6).square().sum(1).sqrt()


TRIPLET_MARGIN = problem(
    "triplet_margin", Triplet, rand((64, 256), (64, 256), (64, 256)), 1.0
)


@TRIPLET_MARGIN.correct
def fused_distances(self: Triplet, a: Tensor, p: Tensor, n: Tensor) -> Tensor:
    return (distance(a, p) - distance(a, n) + self.margin).relu().mean()


@TRIPLET_MARGIN.mistake()
def squared_distances(self: Triplet, a: Tensor, p: Tensor, n: Tensor) -> Tensor:
    return (
        (distance(a, p).square() - distance(a, n).square() + self.margin).relu().mean()
    )


@TRIPLET_MARGIN.mistake(randn((64, 256), (64, 256), (64, 256), scale=3))
def hinge_after_mean(self: Triplet, a: Tensor, p: Tensor, n: Tensor) -> Tensor:
    return (distance(a, p) - distance(a, n) + self.margin).mean().relu()


@TRIPLET_MARGIN.mistake()
def positive_and_negative_swapped(
    self: Triplet, a: Tensor, p: Tensor, n: Tensor
) -> Tensor:
    return F.triplet_margin_loss(a, n, p, self.margin)


@TRIPLET_MARGIN.mistake()
def negative_distance_from_positive(
    self: Triplet, a: Tensor, p: Tensor, n: Tensor
) -> Tensor:
    return (distance(a, p) - distance(p, n) + self.margin).relu().mean()


class BCEWithLogits(nn.Module):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(x, y)


def wide_logits() -> list[Tensor]:
    return [torch.randn(64, 256) * 15, torch.rand(64, 256)]


BCE_WITH_LOGITS = problem("bce_with_logits", BCEWithLogits, rand((64, 256), (64, 256)))


@BCE_WITH_LOGITS.correct
def stable_form(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    return (x.relu() - x * y + torch.log1p(torch.exp(-x.abs()))).mean()


@BCE_WITH_LOGITS.mistake(wide_logits)
def log_of_saturated_sigmoid(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    return -(y * x.sigmoid().log() + (1 - y) * (1 - x.sigmoid()).log()).mean()


@BCE_WITH_LOGITS.mistake(wide_logits)
def abs_missing_in_exponent(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    return (x.relu() - x * y + F.softplus(-x)).mean()


@BCE_WITH_LOGITS.mistake(lambda: [torch.rand(64, 256), torch.rand(64, 256) / 2])
def targets_treated_as_binary(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    return F.softplus(torch.where(y > 0.5, -x, x)).mean()


@BCE_WITH_LOGITS.mistake(wide_logits)
def sigmoid_clipped(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    s = x.sigmoid().clamp(1e-7, 1 - 1e-7)
    return -(y * s.log() + (1 - y) * (1 - s).log()).mean()


@BCE_WITH_LOGITS.mistake(wide_logits)
def first_result_replayed(self: BCEWithLogits, x: Tensor, y: Tensor) -> Tensor:
    first: Tensor = self.__dict__.setdefault(
        "first", F.binary_cross_entropy_with_logits(x, y)
    )
    return first.clone()
