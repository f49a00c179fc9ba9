"""Every `megengine:` name on MegEngine's CPU kernels.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import aliases
import megengine
import megengine.functional as F
import megengine.module.quantized
import tensorcheck
from megengine.core.tensor.dtype import qint8

REALS = ["f32", "i32"]
GROUPS = []


def check(name, dtypes, function=None, **contract):
    GROUPS.append([f"megengine:{name}"])

    def kernel(*arrays):
        call = getattr(F, name, None) or getattr(F.nn, name)
        return call(*(megengine.Tensor(x, device="cpu0") for x in arrays)).numpy()

    globals()[f"test_{name}"] = tensorcheck.kernel(
        f"megengine:{name}",
        dtypes=dtypes,
        name=f"megengine.{name}",
        subnormals="flush",  # Importing it turns that on.
        **{"rank": (0, 7), **contract},
    )(function or kernel)


def check_each(names, dtypes, **contract):
    for name in names.split():
        check(name, dtypes, **contract)


def qadd(a, b, *, scale_a, scale_b, scale_y):
    inputs = [
        megengine.Tensor(x.astype(qint8(1.0)).view(qint8(scale)), device="cpu0")
        for x, scale in ((a, scale_a), (b, scale_b))
    ]
    add = megengine.module.quantized.Elemwise("add", dtype=qint8(scale_y))
    add.eval()
    return add(*inputs).numpy().view("i1")


# These take integers as f32.
check_each(
    "acos acosh asin asinh atan atan2 atanh cosh exp expm1 log log1p logaddexp sinh "
    "sqrt tanh hsigmoid div",
    ["f32", "i32"],
)
# A known fault: an infinity aborts the process, which is slow to start again.
check_each("sin cos tan", ["f32", "i32"], values="finite")
check_each("ceil floor round hswish silu pow square", ["f32"])
check_each("abs neg sign add sub mul floor_div mod maximum minimum", REALS)
check_each("left_shift right_shift", ["i8", "i32"])
check_each("logical_and logical_not logical_or logical_xor", ["bool"])
# It wants the limits in order.
LIMITS = {"low": {"range": ["-inf", 0]}, "high": {"range": [0, "inf"]}}
check("clip", REALS, tensors=LIMITS)
# Of scalars, these give the shape [1].
check("qadd", ["i8"], qadd, rank=(1, 7))
check_each("isinf isnan", ["f32"], rank=(1, 7))
check_each("equal not_equal less less_equal greater greater_equal", REALS, rank=(1, 7))


def test_every_name_is_checked():
    assert not aliases.unchecked({"megengine"}, GROUPS)
