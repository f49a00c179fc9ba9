"""Chainer's elementwise functions, reductions and scans."""

import operator

import chainer.functions as F
import numpy as np
from chainer_passes import check, check_each

DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "bool": "?"}

check_each(
    "absolute square sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan arcsin "
    "arccos arctan sinh cosh tanh relu relu6 sigmoid hard_sigmoid erf erfc erfcx "
    "erfinv erfcinv ndtr ndtri log_ndtr lgamma digamma"
)
check_each("sign floor ceil fix", grad=0)
check_each("arctan2 fmod linear_interpolate", broadcast=False)
check_each("maximum minimum squared_difference", broadcast=False)
check("neg", lambda x: -x)
for name in ("add", "sub", "mul", "pow"):
    check(name, lambda a, b, *, _name=name: getattr(operator, _name)(a, b))
check("div", lambda a, b: a / b)
check("floordiv", lambda a, b: a // b, grad=0)
check("where", lambda condition, a, b: F.where(condition, a, b))
check("cast", lambda x, to: F.cast(x, DTYPES[to]), grad=0, attrs={"to": [*DTYPES]})
check(
    "polygamma",
    lambda n, x: F.polygamma(n, x),
    broadcast=False,
    # SciPy takes a step for each unit of x below 0.
    tensors={"n": {"dtype": "i32", "range": [0, "inf"]}, "x": {"range": [-1e4, "inf"]}},
)


def clip(x, low, high):
    # Its limits are numbers, so it is called for each pair of them.
    x, low, high = np.broadcast_arrays(x.array, low.array, high.array)
    y = np.empty_like(x)
    for a, b in set(zip(low.flat, high.flat)):
        chosen = (low == a) & (high == b)
        y[chosen] = F.clip(x[chosen], float(a), float(b)).array
    return F.identity(y)


# It needs low < high.
APART = {"low": {"range": ["-inf", 0]}, "high": {"range": [2**-20, "inf"]}}
check("clip", clip, grad=0, rank=(0, 1), max_elements=128, tensors=APART)
check("clipped_relu", lambda x, ceiling: F.clipped_relu(x, ceiling))
check("leaky_relu", lambda x, slope: F.leaky_relu(x, slope))
check("elu", lambda x, alpha: F.elu(x, alpha))
check("selu", lambda x, alpha, scale: F.selu(x, alpha, scale))
check("softplus", lambda x, beta: F.softplus(x, beta))
check("crelu", lambda x, axis: F.crelu(x, axis))
check("rrelu", lambda x, r: F.rrelu(x, r=r.array), grad=0, broadcast=False)
check_each("prelu swish", attrs={"axis": [1]})
check("bias", lambda x, b, axis: F.bias(x, b, axis))
check("scale", lambda x, s, axis: F.scale(x, s, axis))

for name in ("sum", "prod", "max", "min"):
    check(name, lambda x, axes, keepdims, *, _f=name: getattr(F, _f)(x, axes, keepdims))
check("mean", lambda x, axes, keepdims: F.mean(x, axes, None, keepdims), empty=False)
check("average", lambda x, w, axis, keepdims: F.average(x, axis, w, keepdims))
check(
    "logsumexp",
    lambda x, axes: F.logsumexp(x, axes),
    attrs={"keepdims": [False]},
    empty=False,
)
check(
    "batch_l2_norm_squared",
    attrs={"axes": [[1, 2]], "keepdims": [False]},
    rank=(3, 3),
    empty=False,
)
for name in ("argmax", "argmin"):
    check(
        name,
        lambda x, axis, *, _name=name: getattr(F, _name)(x, axis),
        grad=0,
        attrs={"keepdims": [False]},
        tensors={"out0": {"dtype": "i32"}},
    )
PLAIN_SCAN = {"exclusive": [False], "reverse": [False]}
check("cumsum", lambda x, axis: F.cumsum(x, axis), attrs=PLAIN_SCAN)
check("cumprod", lambda x, axis: F.cumprod(x, axis), attrs=PLAIN_SCAN)
check("sum_to", lambda x, shape: F.sum_to(x, shape))
