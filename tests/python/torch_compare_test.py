"""compare, with modules and gradients. These are skipped but under scripts/conformance."""

import pytest
import tensorcheck

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional


def compare(*args, **options):
    quick = {"seed": 1, "cases": 40, "large_time": 0, "shrink_time": 1}
    return tensorcheck.compare(*args, **quick, **options)


class Fused(nn.Module):
    def __init__(self, uses_bias=True):
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(torch.ones(6)),
            nn.Parameter(torch.zeros(6)),
        )
        self.uses_bias = uses_bias

    def forward(self, x):
        return F.layer_norm(x, (6,)) * self.weight + self.bias * self.uses_bias


def test_parameters_are_drawn():
    assert compare(Fused(), nn.LayerNorm(6), torch.randn(3, 6), grad=1)
    assert not compare(Fused(uses_bias=False), nn.LayerNorm(6), torch.randn(3, 6))


def test_a_stray_tensor_does_not_hide_an_ignored_parameter():
    def status(uses_bias, **options):
        kernel = Fused(uses_bias)
        kernel.register_buffer("scratch", torch.arange(3.0))
        report = compare(kernel, nn.LayerNorm(6), torch.randn(3, 6), **options)
        return report.kernels[0].status

    assert status(uses_bias=True) == "passed"
    assert status(uses_bias=False) == "inconclusive"
    assert status(uses_bias=False, keep=["bias"]) == "passed"


def test_a_kernel_cannot_do_without_a_parameter():
    bare = nn.LayerNorm(6, elementwise_affine=False)
    assert not compare(bare, nn.LayerNorm(6), torch.randn(3, 6))


def test_a_buffer_that_changes_is_an_output():
    x = torch.randn(5, 3)
    assert compare(nn.BatchNorm1d(3), nn.BatchNorm1d(3), x)
    report = compare(nn.BatchNorm1d(3, momentum=0.2), nn.BatchNorm1d(3), x)
    assert "_after[" in report.text and not report.passed


class LazySilu(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return F.silu(x)

    @staticmethod
    def backward(context, dy):
        return dy * context.saved_tensors[0].sigmoid()


def test_a_wrong_backward_pass():
    report = compare(lambda x: LazySilu.apply(x), F.silu, torch.randn(7), grad=1)
    assert [kernel.status for kernel in report.kernels] == ["passed", "failed"]


def test_a_gradient_that_cannot_be_checked_is_an_error():
    with pytest.raises(tensorcheck.Error, match="backward pass is its own"):
        compare(F.silu, lambda x: LazySilu.apply(x), torch.randn(7), grad=1)
    with pytest.raises(tensorcheck.Error, match="no input has a gradient"):
        compare(F.silu, F.silu, torch.randn(7), grad=1, keep=["input"])


def test_detach_stops_a_gradient():
    def reference(x):
        return x * x.detach()

    assert compare(reference, reference, torch.randn(7), grad=1)
    assert not compare(lambda x: x * x, reference, torch.randn(7), grad=1)


def mlp(x, w):
    return F.gelu(x @ w) * x.sum(-1, True)


def gated(x, w):
    return F.silu(x) * w[:, 0] + x.pow(3) / 7


def norm(x, w):
    return (x.float() * (x.float().pow(2).mean(-1, True) + 1e-6).rsqrt()).to(
        x.dtype
    ) * w[:, 0]


def loss(x, w):
    labels = torch.zeros(len(x), dtype=torch.long)
    return F.cross_entropy((x @ w).float(), labels).to(x.dtype)


def attention(x, w):
    return (x @ w / 3).softmax(-1) @ w.T


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("reference", [mlp, gated, norm, loss, attention])
def test_eager_and_fused_kernels_pass_in_16_bits(reference, dtype):
    def fused(x, w):
        return reference(x.float(), w.float()).to(dtype)

    examples = torch.randn(4, 8, dtype=dtype), torch.randn(8, 5, dtype=dtype)
    for kernel in (reference, fused):
        report = compare(kernel, reference, *examples, grad=1)
        assert report.passed, report.text
    assert not compare(lambda x, w: fused(x, w) * 1.05, reference, *examples)


def test_labels_are_drawn_with_the_one_that_is_ignored():
    def counts_ignored(x, labels):
        return F.cross_entropy(x, labels, reduction="none").mean()

    examples = torch.randn(4, 9), torch.tensor([0, -100, 3, 8])
    assert compare(F.cross_entropy, F.cross_entropy, *examples)
    weighted = compare(F.cross_entropy, F.cross_entropy, *examples, torch.rand(9))
    assert weighted.passed and weighted.kernels[0].unsupported == 0
    assert not compare(counts_ignored, F.cross_entropy, *examples)
