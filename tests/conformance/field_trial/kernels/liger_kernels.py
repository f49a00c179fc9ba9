"""Liger's kernels in Triton's interpreter, with the stand-ins of test_liger.py."""

from field_trial.library import Library
from test_liger import liger

# This limit is for the interpreter, which takes milliseconds for each row.
FEW_ROWS = {"0": {"max": 8}}
# `calculate_settings` says that it refuses a longer row.
ONE_BLOCK = FEW_ROWS | {"-1": {"max": 65536}}
library = Library("liger", globals(), "torch", rank=(2, 2), dims=ONE_BLOCK)


@library.kernel("softmax", attrs={"axis": [-1]}, dims=FEW_ROWS)
def softmax(x):
    return liger.liger_softmax(x)


@library.kernel("rms_norm", dtypes=["f16"])
def rms_norm(x, scale, *, epsilon):
    return liger.liger_rms_norm(x, scale, epsilon)


@library.kernel("layer_norm")
def layer_norm(x, scale, bias, *, epsilon):
    return liger.liger_layer_norm(x, scale, bias, epsilon)


@library.kernel("group_norm", rank=(3, 3), dims={"n": {"max": 2}, "c": {"max": 8}})
def group_norm(x, scale, bias, *, epsilon, groups):
    return liger.liger_group_norm(x, scale, bias, len(scale), groups, epsilon)


@library.kernel("swiglu")
def swiglu(gate, up):
    return liger.liger_swiglu(gate, up)


@library.kernel("geglu", attrs={"approximate": [True]})
def geglu(gate, up):
    return liger.liger_geglu(gate, up)


@library.kernel("cross_entropy", dims=FEW_ROWS)
def cross_entropy(logits, labels, *, ignore_index, reduction):
    options = {"ignore_index": ignore_index, "reduction": reduction}
    return liger.liger_cross_entropy(logits, labels, **options)
