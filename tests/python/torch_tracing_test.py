"""Each PyTorch operation means in a formula what it does in PyTorch.

These are skipped but under scripts/conformance.
"""

import pytest
import tensorcheck
from tracing import assert_same_results

torch = pytest.importorskip("torch")
F = torch.nn.functional

EXPRESSIONS = """
x + 1, 2 - x, torch.add(x, x, alpha=3), x * w.T[0], x / 3, 1 / x, -x, x.abs(), x**2, x**3, 2**x, x.abs() ** -0.5
x // 0.3, x % 0.7, x.fmod(0.7), x.div(0.3, rounding_mode="trunc"), x.exp2(), x.abs().rsqrt(), x.erf(), x.frac()
x.clamp(min=0), x.clamp(-x.abs(), x[0]), x.clamp_max(0.2), torch.max(x, x[0]), x.lerp(x[0], 0.3), x.addcmul(x, x, value=2)
x > 0, (x > 0) & (x < 1), ~(x > 0), (x > 0) ^ (q > 99), x.isnan(), torch.where(x > 0, x, 0.1), x.masked_fill(x > 0, -9)
(x > 0) + (x > 1), (x > 0) * x, (x > 0) * 2, x.logical_and(q), x.nan_to_num(), x.sign(), x.round(), x.xlogy(x.abs())
x.double() * 2, x * torch.tensor(2.0).double(), (x * 9).to(torch.int8), x.bool(), x.type_as(q.float()), q.sqrt()
q + 200, q * q, q >> 4, q & 15, q << 3, ~q, q // 7, q % 7, q / 2, q.char() - 100, q * x, -q, q | 1, ids**2, ids + q[:, 0]
F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.mish(x), F.elu(x, 2), F.selu(x), F.celu(x, 2), F.softsign(x)
F.leaky_relu(x), F.hardtanh(x), F.hardswish(x), F.hardsigmoid(x), F.softplus(x, 2, 1), F.logsigmoid(x), F.relu6(x * 9)
F.glu(x), F.prelu(x, w[:, 0]), F.threshold(x, 0.1, 7), F.tanhshrink(x), F.softshrink(x), F.hardshrink(x), F.dropout(x, 0.5, False)
x.sum(), x.sum(0), x.mean(-1, True), x.max(1), x.amin((0, 1)), x.min(), x.prod(1), q.sum(1), x.sum(dtype=torch.float64)
x.var(1), x.std(0, unbiased=False), x.var(correction=2), torch.var_mean(x, 1, keepdim=True), torch.std_mean(x), x.logsumexp(1)
x.norm(), x.norm(1, 1), x.norm(3, 0), x.norm(torch.inf), F.normalize(x), torch.linalg.norm(x, dim=1), F.cosine_similarity(x, x + 1)
(x > 1).any(1), (x > -2).all(), x.count_nonzero(), x.cumsum(1), x.cumprod(0), x.logcumsumexp(1), x.softmax(0), x.log_softmax(1)
x.argmax(1), (x * 2).argmin(), x.sort(), x.sort(dim=0, descending=True, stable=True), x.argsort(), x.exp().topk(2), x.topk(1, 0, False)
x @ w, x[0] @ w, x @ w[:, 0], x[0].dot(x[1]), x[0].outer(w[0]), torch.tensordot(x, w, 1), F.linear(x, w.T, w[0]), image @ image.mT
torch.addmm(w[0], x, w, beta=2, alpha=3), torch.einsum("...j,jk->k...", x, w), torch.bmm(x[None], w[None]), x[:, :4].trace()
x.T, x.view(2, -1, 3).permute(2, 0, 1), x.T.reshape(-1), x[None].movedim(0, -1), x.unsqueeze(1).squeeze(), x.unflatten(1, (2, 3))
x[1:, ::2], x[..., None, 0], x[ids], x[:, ids], x[ids, ids], x[[0, 2]], x.view(4, 2, 3)[ids, :, 1], x[ids > 0], x[1].expand(2, 6)
x.chunk(4, 1), x.split([1, 3]), x.unbind(1), x.unfold(1, 3, 2), x.diagonal(1), x[0].diag(), x.diag_embed(1), x.narrow(1, 1, 2)
x.gather(1, ids[None]), x.take_along_dim(x.argsort(1), 1), x.index_select(1, ids), F.embedding(ids, w), F.one_hot(ids, 5)
x.scatter(1, ids[:, None], 7), x.scatter_add(1, ids[None], x), x.index_add(0, ids, x, alpha=2), x.index_copy(1, ids[:2], x[:, 4:])
x.scatter_reduce(1, ids[None], x, "amax", include_self=False), x.index_put((ids,), x[0], accumulate=True), x.index_fill(0, ids, 2)
torch.cat([x, w.T]), torch.stack([x, q], -1), x.flip(1), x.roll(2, 1), x.roll(-1), x.repeat(2, 1, 2), x.repeat_interleave(2, 0)
x.repeat_interleave(ids, 0), x.triu(1), x.tril(), F.pad(x, (1, -2, 0, 1), value=3), F.pad(image, (2, 1, 1, 0), "reflect"), ids.nonzero()
torch.arange(6) * x, torch.arange(0, 1, 0.25), torch.full((4, 1), 2.5) * x, x.new_ones(3), torch.eye(6) @ w, torch.linspace(0, 1, 6) * x
F.conv2d(image, filters, w[0], 2, 1), F.conv2d(image, filters, padding="same", dilation=2), F.conv1d(image[0], filters[:, :1, 0].repeat(1, 7, 1))
F.conv_transpose2d(image[:, :3], filters, None, 2, 1, 1), F.conv2d(image[0], filters[:2, :2], groups=2), F.pixel_shuffle(image, 2)
F.max_pool2d(image, 3, 2, 1, ceil_mode=True), F.max_pool1d(x, 2), F.avg_pool2d(image, 3, 2, 1, count_include_pad=False), F.avg_pool3d(image, 2)
F.adaptive_avg_pool2d(image, 1), F.adaptive_avg_pool2d(image, (3, 4)), F.interpolate(image, scale_factor=2), F.unfold(image, 2)
F.layer_norm(x, (6,), w[:, 0], w[:, 1]), F.layer_norm(image, (7, 6)), F.rms_norm(x, (6,), w[:, 0]), F.group_norm(image, 2, x[:, 0])
F.instance_norm(image), F.batch_norm(x, w[:, 0], w[:, 1].abs(), w[:, 2]), F.batch_norm(image, x[:, 0], x[:, 1], training=True)
F.instance_norm(image, x[:, 0], x[:, 1], momentum=0.3), F.local_response_norm(image, 2)
F.scaled_dot_product_attention(image, image, image, is_causal=True), F.scaled_dot_product_attention(x, w.T, w.T, x[:, :3], scale=2)
F.scaled_dot_product_attention(image, image[:, :2], image[:, 2:], image[0, 0, :, 0] > -1 + 0 * image[0, 0, :, :1], enable_gqa=True)
F.cross_entropy(x, ids), F.cross_entropy(x, ids, w[:, 0].abs(), ignore_index=3, label_smoothing=0.1), F.cross_entropy(x, x.softmax(0))
F.nll_loss(x, ids, reduction="none"), F.mse_loss(x, x * x), F.l1_loss(x, x * x), F.huber_loss(x, -x, delta=2), F.smooth_l1_loss(x, -x, beta=0.5)
F.kl_div(x, x.abs(), reduction="batchmean"), F.kl_div(x, -x, reduction="sum", log_target=True), F.triplet_margin_loss(x, -x, x * x)
F.binary_cross_entropy_with_logits(x, x.sigmoid(), pos_weight=w[:, 0]), F.binary_cross_entropy(x.sigmoid(), (x > 0).float())
"""


def examples():
    torch.manual_seed(0)
    shapes = (4, 6), (6, 3), (2, 4, 7, 6), (3, 4, 3, 3)
    return (
        *map(torch.randn, shapes),
        torch.tensor([3, 0, 1, 3]),
        torch.randint(256, (4, 6), dtype=torch.uint8),
    )


@pytest.mark.parametrize("text", EXPRESSIONS.strip().splitlines())
def test_expressions(text):
    assert_same_results(
        eval(f"lambda x, w, image, filters, ids, q: ({text})"), *examples()
    )


def test_writes_reach_every_view_and_no_copy():
    def function(x, ids):
        y = x.clone()
        row, columns, copy = y[1], y.T[::2], y.T.reshape(-1)
        y[1, 2:4] = 5
        columns.mul_(2).relu_()
        copy += 100
        y[ids[:2]] += 1
        y[y > 3] = -1
        y.diagonal().zero_()
        y.index_add_(0, ids, x)
        torch.exp(row, out=x[0])
        x[1:, 0].copy_(row[:3])
        for place in ids.tolist():
            y[place] /= 2
        return y, row, copy

    assert_same_results(function, *examples()[::4])


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x: torch.linalg.svdvals(x), "linalg_svdvals"),
        (lambda x: F.dropout(x), "dropout"),
        (lambda x: x + torch.rand_like(x), "rand_like"),
        (lambda x: x[x > 0].sum(), "indexing by a mask"),
        (lambda x: x * x.max().item(), "item"),
        (lambda x: x.view(torch.int32), "view"),
    ],
)
def test_what_cannot_be_traced_is_named_with_its_line(function, words):
    with pytest.raises(
        tensorcheck.Error,
        match=f"(?s)cannot trace [^\\n]*{words}.*torch_tracing_test.py:",
    ):
        tensorcheck.compare(function, function, examples()[0])
