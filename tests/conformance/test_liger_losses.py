"""Liger's losses. test_liger.py says how they are run, and which cannot be."""

import liger_references as plain
import pytest
import test_liger
import torch
from test_liger import DTYPES, fixed, free, liger, ops

# isort: split
# After test_liger, which sets up the interpreter.
from liger_kernel.ops import grpo_loss, vocab_parallel_cross_entropy

check = test_liger.check

TARGET = torch.tensor([1, plain.IGNORED, 9, 0])
# The forward pass writes the gradient over the logits.
LOGITS = {"destroys": ["x"]}
# There is one more position of logits than of tokens.
SHIFTED = {"shapes": {"logits": "b 4 v", "ids": "b 3"}}


@DTYPES
def test_cross_entropy(check, dtype):
    x = free(4, 10, dtype=dtype)
    check(liger.liger_cross_entropy, plain.cross_entropy, x, TARGET, **LOGITS)


@pytest.mark.parametrize(
    "kwargs",
    [
        {"reduction": "none"},
        {"reduction": "sum", "label_smoothing": 0.1},
        {"softcap": 30.0},
        {"lse_square_scale": 1e-2},
    ],
    ids=["none", "smoothing", "softcap", "z_loss"],
)
def test_cross_entropy_with(check, kwargs):
    kernel = liger.liger_cross_entropy
    check(kernel, plain.cross_entropy, free(4, 10), TARGET, kwargs=kwargs, **LOGITS)


def test_weighted_cross_entropy(check):
    examples = free(4, 10), TARGET, fixed(10).abs()
    check(liger.liger_cross_entropy, plain.cross_entropy, *examples, **LOGITS)


def test_linear_cross_entropy(check):
    kernel = liger.liger_fused_linear_cross_entropy
    examples = free(4, 6), free(10, 6), TARGET, free(10)
    check(kernel, plain.linear_cross_entropy, *examples)


def vocab_parallel(x, target, smoothing):
    return vocab_parallel_cross_entropy.LigerVocabParallelCEFunction.apply(
        x, target, None, plain.IGNORED, smoothing, "pytorch", "global"
    )


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_vocab_parallel_cross_entropy(check, smoothing):
    examples = free(4, 1, 10), TARGET[:, None], smoothing
    # Short of the fault below.
    tensors = {"x": {"range": [-40, 40]}} if smoothing else {}
    check(
        vocab_parallel, plain.vocab_parallel_cross_entropy, *examples, tensors=tensors
    )


def test_vocab_parallel_smoothing_is_infinite(check):
    # It takes log(exp(x - max)), which is -inf once exp underflows. The loss is 6.4.
    examples = torch.tensor([[[128.0, 0.0]]]), torch.tensor([[0]]), 0.1
    check(vocab_parallel, plain.vocab_parallel_cross_entropy, *examples, fault="= inf")


def test_scaled_cross_entropy(check):
    kernel = ops.LigerFusedLinearScaledCrossEntropyFunction.apply
    check(kernel, plain.scaled_cross_entropy, free(4, 6), free(10, 6), TARGET, 0.7)


@pytest.mark.parametrize(
    ("reduction", "log_target"), [("batchmean", False), ("none", True)]
)
def test_kl_div(check, reduction, log_target):
    p = fixed(3, 10).softmax(-1)
    examples = free(3, 10), p.log() if log_target else p
    kwargs = {"reduction": reduction, "log_target": log_target}
    check(liger.liger_kl_div, plain.kl_div, *examples, kwargs=kwargs)


def test_linear_kl_div(check):
    examples = free(3, 6), free(10, 6), fixed(3, 10).softmax(-1)
    # Each row of p is a distribution. One that is all 0 gives NaN.
    tensors = {"p": {"range": [1e-9, 1]}}
    kernel = liger.liger_fused_linear_kl_div
    check(kernel, plain.linear_kl_div, *examples, tensors=tensors)


@pytest.mark.parametrize("beta", [0.0, 0.3, 1.0])
def test_jsd(check, beta):
    log_q, log_p = (fixed(3, 10).log_softmax(-1) for _ in range(2))
    examples = log_q.requires_grad_(), log_p
    # Both are logarithms of probabilities.
    tensors = {name: {"range": [-1024, 0]} for name in ("log_q", "log_p")}
    check(liger.liger_jsd, plain.jsd, *examples, kwargs={"beta": beta}, tensors=tensors)


def test_linear_jsd(check):
    examples = free(3, 6), free(10, 6), fixed(3, 5).tanh(), fixed(10, 5).tanh()
    # Short of the fault below: the teacher's logits are within 64 of each other.
    tensors = {name: {"range": [-1, 1]} for name in ("teacher_x", "teacher_weight")}
    options = {"tensors": tensors, "dims": {"*": {"max": 32}}, "cases": 8}
    check(liger.liger_fused_linear_jsd, plain.linear_jsd, *examples, **options)


def test_linear_jsd_drops_what_the_teacher_rules_out(check):
    # Where the teacher's probability underflows to 0, the student's is left out of the
    # ratio of their normalisers. The loss is 0.253 and not 0.365, and dx is wrong too.
    one = torch.ones(1, 1)
    student, teacher = torch.tensor([[1.0], [0.0]]), torch.tensor([[0.0], [200.0]])
    examples = one, student, one.clone(), teacher
    kernel = liger.liger_fused_linear_jsd
    check(kernel, plain.linear_jsd, *examples, fault="but the exact result is")


def test_tvd(check):
    def kernel(p, q):
        return liger.liger_tvd(p, q, reduction="batchmean")

    check(kernel, plain.tvd, free(3, 10), fixed(3, 10))


def test_ce_tvd(check):
    examples = free(4, 10), fixed(4, 10), TARGET
    check(ops.LigerFusedCETVDFunction.apply, plain.ce_tvd, *examples)


def test_selective_log_softmax(check):
    kernel = grpo_loss.fused_selective_log_softmax
    examples = fixed(2, 4, 10), torch.randint(10, (2, 3)), 0.9
    check(kernel, plain.selective_log_softmax, *examples, grad=0, **SHIFTED)


@pytest.mark.parametrize("level", ["token", "sequence"])
def test_grpo(check, level):
    def kernel(logits, old, ref, ids, advantages, level):
        settings = 0.9, 0.04, 0.2, 0.2, False, "grpo", None, True, level
        return grpo_loss.GrpoLossFunction.apply(
            logits, old, ref, ids, advantages, None, *settings
        )[0]

    old, ref, ids = -fixed(2, 3).abs(), -fixed(2, 3).abs(), torch.randint(10, (2, 3))
    examples = free(2, 4, 10), old, ref, ids, fixed(2), level
    check(kernel, plain.grpo, *examples, **SHIFTED)


def test_score_centering(check):
    def kernel(x, weight, ids, advantages, head_ids, head_log_q):
        mask, unused = torch.ones_like(ids), torch.zeros(ids.shape)
        return liger.liger_fused_linear_score_centering(
            x, weight, ids, mask, advantages, unused, head_ids, head_log_q
        )[0]

    head_log_q, head_ids = fixed(2, 3, 10).log_softmax(-1).topk(4)
    examples = free(2, 3, 6), free(10, 6), torch.randint(10, (2, 3)), fixed(2)
    # These are a top k: the ids differ, and the probabilities add up to at most 1.
    keep = ["head_ids", "head_log_q"]
    # With logits in the hundreds its gradient loses digits: docs/findings.md.
    small = {name: {"range": [-1, 1]} for name in ("x", "weight")}
    check(
        kernel,
        plain.score_centering,
        *examples,
        head_ids,
        head_log_q,
        keep=keep,
        tensors=small,
    )
