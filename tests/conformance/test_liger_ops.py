"""Liger's kernels against ops of the catalogue. test_liger.py says how they are run."""

import tensorcheck
from test_liger import liger, ops


def kernel(op, name=None, **contract):
    usual = {"dtypes": ["f32"], "framework": "torch", "cases": 30, "timeout": 120}
    usual |= {"empty": False, "large_time": 0}
    return tensorcheck.kernel(op, name=f"liger_ops.{name or op}", **usual | contract)


# The interpreter takes milliseconds for each row.
FEW_ROWS = {"0": {"max": 8}}


@kernel(
    "cross_entropy",
    grad=1,
    dims=FEW_ROWS,
    attrs={"label_smoothing": [0, 0.1], "softcap": [0, 30]},
)
def test_cross_entropy(logits, labels, *, softcap, **options):
    # It writes the gradient over the logits.
    return liger.liger_cross_entropy(
        logits.clone(), labels, softcap=softcap or None, **options
    )


@kernel("kl_div", grad=1, dims=FEW_ROWS)
def test_kl_div(log_q, p, *, log_target, reduction):
    return liger.liger_kl_div(log_q, p, reduction=reduction, log_target=log_target)


@kernel("add_rms_norm", dtypes=["f16", "f32"], rank=(2, 2), dims=FEW_ROWS)
def test_add_rms_norm(x, residual, scale, *, epsilon):
    return liger.liger_fused_add_rms_norm(x, residual, scale, epsilon)


# The interpreter takes seconds over each call.
@kernel("moe_layer", cases=20, dims={"t": {"max": 8}, "e": {"max": 4}})
def test_moe_layer(x, w_in, w_out, weights, ids):
    return ops.LigerFusedMoEFunction.apply(x, w_in, w_out, ids, weights)


@kernel("softmax", rank=(2, 2), dims=FEW_ROWS, attrs={"axis": [-1]}, large_time=30)
def test_softmax_large(x):
    return liger.liger_softmax(x)
