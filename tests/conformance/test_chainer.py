"""Every `chainer:` name on Chainer's CPU kernels, and their backward passes.

scripts/conformance runs this. docs/findings.md has what it found.
"""

import operator

import aliases
import chainer
import chainer.functions as F
import numpy as np
import tensorcheck
from aliases import WIDE

DATA = ["bool", "f16", "f32", "i64"]
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "bool": "?"}
GROUPS = []


def variables(arrays):
    return [chainer.Variable(x) if x.dtype.kind == "f" else x for x in arrays]


def check(name, function=None, dtypes=WIDE, grad=True, **contract):
    """Adds test_NAME, and test_NAME_backward for a function of one output."""
    GROUPS.append([f"chainer:{name}"])
    call = function or (lambda *xs: getattr(F, name)(*xs))

    def forward(*arrays, **attrs):
        with np.errstate(all="ignore"):
            ys = call(*variables(arrays), **attrs)
        return [y.array for y in (ys if isinstance(ys, (tuple, list)) else [ys])]

    def backward(*arrays, **attrs):
        xs = variables(arrays[:-1])
        varying = [x for x in xs if isinstance(x, chainer.Variable)]
        with np.errstate(all="ignore"):
            y = call(*xs, **attrs)
            gradients = chainer.grad([y], varying, variables(arrays[-1:]))
        return [gradient.array for gradient in gradients]

    def add(suffix, op, kernel, **own):
        kernel.__signature__ = aliases.signature_of(call)
        globals()[f"test_{name}{suffix}"] = tensorcheck.kernel(
            op, name=f"chainer.{name}{suffix}", **{**contract, **own}
        )(kernel)

    add("", f"chainer:{name}", forward, dtypes=dtypes)
    if grad:
        op = f"chainer:{name}.vjp"
        add("_backward", op, backward, dtypes=["f32"], values="moderate")


def check_each(names, **options):
    for name in names.split():
        check(name, **options)


def require(condition):
    if not condition:
        raise tensorcheck.Unsupported


check_each(
    "absolute square sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan arcsin "
    "arccos arctan sinh cosh tanh relu relu6 sigmoid hard_sigmoid erf erfc erfcx "
    "erfinv erfcinv ndtr ndtri log_ndtr lgamma digamma"
)
check_each("sign floor ceil fix", grad=False)
check_each("arctan2 fmod linear_interpolate", broadcast=False)
check_each("maximum minimum squared_difference", broadcast=False)
check("neg", lambda x: -x)
for name in ("add", "sub", "mul", "pow"):
    check(name, lambda a, b, *, _name=name: getattr(operator, _name)(a, b))
check("div", lambda a, b: a / b)
check("floordiv", lambda a, b: a // b, grad=False)
check("where", lambda condition, a, b: F.where(condition, a, b))
check("cast", lambda x, to: F.cast(x, DTYPES[to]), grad=False, attrs={"to": [*DTYPES]})
check(
    "polygamma",
    lambda n, x: F.polygamma(n, x),
    broadcast=False,
    # SciPy takes a step for each unit of x below 0.
    tensors={"n": {"dtype": "i32", "range": [0, "inf"]}, "x": {"range": [-1e4, "inf"]}},
)


def clip(x, low, high):
    # Its limits are numbers.
    require(low.size == high.size == 1 and low.item() < high.item())
    y = F.clip(x, low.item(), high.item())
    return F.broadcast_to(y, np.broadcast_shapes(x.shape, low.shape, high.shape))


check("clip", clip, grad=False, rank=(0, 1))
check("clipped_relu", lambda x, ceiling: F.clipped_relu(x, ceiling))
check("leaky_relu", lambda x, slope: F.leaky_relu(x, slope))
check("elu", lambda x, alpha: F.elu(x, alpha))
check("selu", lambda x, alpha, scale: F.selu(x, alpha, scale))
check("softplus", lambda x, beta: F.softplus(x, beta))
check("crelu", lambda x, axis: F.crelu(x, axis))
check("rrelu", lambda x, r: F.rrelu(x, r=r.array), grad=False, broadcast=False)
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
        grad=False,
        attrs={"keepdims": [False]},
        tensors={"out0": {"dtype": "i32"}},
    )
PLAIN_SCAN = {"exclusive": [False], "reverse": [False]}
check("cumsum", lambda x, axis: F.cumsum(x, axis), attrs=PLAIN_SCAN)
check("cumprod", lambda x, axis: F.cumprod(x, axis), attrs=PLAIN_SCAN)
check("sum_to", lambda x, shape: F.sum_to(x, shape))


def moving(name, function=None, **options):
    check(name, function, DATA, **options)


def pad(x, pads_begin, pads_end, mode, value):
    constant = {"constant_values": value} if mode == "constant" else {}
    return F.pad(x, [*zip(pads_begin, pads_end)], mode, **constant)


def get_item(x, begin, end, step, **masks):
    def entry(i):
        has = {name[: -len("_mask")]: mask >> i & 1 for name, mask in masks.items()}
        if has["ellipsis"] or has["new_axis"]:
            return ... if has["ellipsis"] else None
        if has["shrink_axis"]:
            return begin[i]
        first = None if has["begin"] else begin[i]
        return slice(first, None if has["end"] else end[i], step[i])

    return F.get_item(x, tuple(map(entry, range(len(begin)))))


def transpose_sequence(x, lengths):
    require(lengths[-1] > 0)
    sequences = F.split_axis(x, np.cumsum(lengths)[:-1], 0)
    return F.concat(F.transpose_sequence(sequences), 0)


moving("copy", lambda x: F.copy(x, -1))
moving("transpose", lambda x, perm: F.transpose(x, perm))
check("moveaxis", lambda x, perm: F.moveaxis(x, perm, tuple(range(len(perm)))))
moving("swapaxes", lambda x: F.swapaxes(x, 0, 2), attrs={"perm": [[2, 1, 0, 3]]})
moving("rollaxis", lambda x: F.rollaxis(x, 2, 0), attrs={"perm": [[2, 0, 1, 3]]})
check(
    "pad",
    pad,
    grad=False,  # Its backward pass is a constant pad's, in every mode.
    rank=(1, 8),
    attrs={
        "mode": ["constant", "reflect", "edge", "symmetric", "wrap"],
        "value": [0, -1.5],
    },
)
moving("reshape", lambda x, shape: F.reshape(x, shape))
moving("flatten")
moving("expand_dims", lambda x, axis: F.expand_dims(x, axis))
moving("squeeze", lambda x, axes: F.squeeze(x, axes or None))
moving("broadcast_to", lambda x, shape: F.broadcast_to(x, shape))
moving("broadcast", grad=False)
moving("concat", lambda *xs, axis: F.concat(xs, axis))
moving("stack", lambda *xs, axis: F.stack(xs, axis))
for name in ("hstack", "vstack", "dstack"):
    moving(name, lambda *xs, _name=name: getattr(F, _name)(xs))
check(
    "pad_sequence",
    lambda *xs, length, value: F.pad_sequence(xs, length or None, value),
)
moving("transpose_sequence", transpose_sequence)
moving(
    "split_axis",
    lambda x, axis, sizes: F.split_axis(x, np.cumsum(sizes)[:-1], axis),
    grad=False,
)
moving("separate", lambda x, axis: F.separate(x, axis), grad=False)
moving("get_item", get_item)
moving("flip", lambda x, axes: F.flip(x, *axes), attrs={"axes": [[0], [1], [-1]]})
check("fliplr", attrs={"axes": [[1]]})
check("flipud", attrs={"axes": [[0]]})
moving("tile", lambda x, multiples: F.tile(x, multiples))
moving("repeat", lambda x, axis, repeats: F.repeat(x, repeats, axis))
for name in ("space2depth", "depth2space"):
    check(
        name,
        lambda x, block_size, *, _name=name: getattr(F, _name)(x, block_size),
        attrs={"channels_first": [True]},
    )
moving("diagonal", lambda x, offset, axis1, axis2: F.diagonal(x, offset, axis1, axis2))
check("scatter_add", lambda x, indices, updates: F.scatter_add(x, (indices,), updates))
moving("select_item")
moving(
    "permutate",
    lambda x, indices, axis, inverse: F.permutate(x, indices, axis, inverse),
)


def test_every_name_is_checked():
    assert not aliases.unchecked({"chainer"}, GROUPS)
