"""Chainer's functions that move data."""

import chainer.functions as F
import numpy as np
from aliases import require
from chainer_passes import check

DATA = ["bool", "f16", "f32", "i64"]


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
    grad=0,  # Its backward pass is a constant pad's, in every mode.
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
moving("broadcast", grad=0)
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
    grad=0,
)
moving("separate", lambda x, axis: F.separate(x, axis), grad=0)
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
