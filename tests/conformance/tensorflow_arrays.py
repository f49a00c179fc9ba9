"""TensorFlow's functions that move data, or make it."""

import tensorflow as tf
from aliases import WIDE, require
from tensorflow_ways import check, check_each, ints

# One of each width.
DATA = ["bool", "f16", "f32", "i64", "c128"]
INDICES = ["i32", "i64"]


def pairs(before, after):
    return tf.reshape(ints([*zip(before, after)]), [-1, 2])


def slice_(f, x, begin, end):
    extents = tf.shape(x, tf.int64)
    first, last = (
        tf.clip_by_value(
            tf.where(ints(at) < 0, ints(at) + extents, ints(at)), 0, extents
        )
        for at in (begin, end)
    )
    return f(x, first, tf.maximum(last - first, 0))


def strided_slice(f, x, begin, end, step, **masks):
    return f(x, ints(begin), ints(end), ints(step), **masks)


def strided_slice_grad(f, g, shape, begin, end, step, **masks):
    return f(ints(shape), ints(begin), ints(end), ints(step), g, **masks)


check("Transpose", DATA, lambda f, x, perm: f(x, ints(perm)))
check(
    "Pad",
    DATA,
    lambda f, x, pads_begin, pads_end: f(x, pairs(pads_begin, pads_end)),
    attrs={"mode": ["constant"]},
    rank=(0, 6),
)
check("Slice", DATA, slice_, attrs={"step": [1]})
check("StridedSlice", DATA, strided_slice)
check("StridedSliceGrad", DATA, strided_slice_grad)
check("ReverseV2", DATA, lambda f, x, axes: f(x, ints(axes)))
check(
    "Reverse",
    DATA,
    lambda f, x, axes: f(
        x, tf.constant([i in axes for i in range(x.shape.rank)], tf.bool)
    ),
)
check(
    "ReverseSequence",
    DATA,
    lambda f, x, lengths, seq_axis, batch_axis: f(x, lengths, seq_axis, batch_axis),
    rank=(2, 5),
)
check("Tile", DATA, lambda f, x, multiples: f(x, ints(multiples)))
check_each("Reshape", DATA, lambda f, x, shape: f(x, ints(shape)))
check("Fill", DATA, lambda f, x, shape: f(ints(shape), x))
check("ExpandDims", DATA, lambda f, x, axis: f(x, axis))
check("Squeeze", DATA, lambda f, x, axes: f(x, list(axes)))

# These take two inputs or more.
check("Concat", DATA, lambda f, *xs, axis: require(len(xs) > 1) or f(axis, list(xs)))
check(
    "ConcatOffset",
    ["i32"],
    lambda f, *xs, axis: require(len(xs) > 1) or f(axis, list(xs)),
)
check("Pack", DATA, lambda f, *xs, axis: f(list(xs), axis))
check("Split", DATA, lambda f, x, axis, count: f(axis, x, count))
check("SplitV", DATA, lambda f, x, axis, sizes: f(x, ints(sizes), axis, len(sizes)))
check(
    "Unpack",
    DATA,
    lambda f, x, axis: f(x, 3, axis),
    dims={"n": {"in": [3]}},  # It must be told the number.
)
check("IdentityN", DATA, lambda f, *xs: f(list(xs)))


def depthwise(f, x, block_size):
    return f(x, block_size)


def to_batch(f, x, block_shape, pads_begin, pads_end):
    return f(x, ints(block_shape), pairs(pads_begin, pads_end))


def to_space(f, x, block_shape, crops_begin, crops_end):
    return f(x, ints(block_shape), pairs(crops_begin, crops_end))


def to_batch_in_squares(f, x, block_shape, pads_begin, pads_end):
    return f(x, pairs(pads_begin, pads_end), block_shape[0])


def to_space_in_squares(f, x, block_shape, crops_begin, crops_end):
    return f(x, pairs(crops_begin, crops_end), block_shape[0])


SQUARES = {"rank": (4, 4), "attrs": {"block_shape": [[2, 2], [3, 3]]}}
check_each(
    "SpaceToDepth, DepthToSpace", DATA, depthwise, attrs={"channels_first": [False]}
)
check("SpaceToBatchND", DATA[1:4], to_batch)
check("BatchToSpaceND", DATA[1:4], to_space)
check("SpaceToBatch", DATA[1:4], to_batch_in_squares, **SQUARES)
check("BatchToSpace", DATA[1:4], to_space_in_squares, **SQUARES)

check_each("Diag, DiagPart", DATA[1:])
check_each("MatrixDiag, MatrixDiagPart", DATA)


def stitch(f, *given):
    count = len(given) // 2
    return f(list(given[count:]), list(given[:count]))


check(
    "Gather",
    DATA,
    attrs={"axis": [0]},
    tensors={"indices": {"range": [0, "inf"]}},
)
check("DynamicStitch", DATA, stitch, tensors={"indices": {"dtype": "i32"}})
check("InvertPermutation invert_permutation", INDICES)

check_each("ZerosLike, OnesLike", DATA)
check("Range", WIDE + INDICES)
check("LinSpace", WIDE, lambda f, start, stop, num: f(start, stop, num), rank=(0, 0))
check(
    "OneHot",
    DATA,
    lambda f, indices, on, off, depth, axis: f(indices, depth, on, off, axis),
)

check_each("Shape, Size", DATA, lambda f, x: f(x, tf.int64))
check("ShapeN", DATA, lambda f, *xs: f(list(xs), tf.int64))
check("Rank", DATA, tensors={"out0": {"dtype": "i32"}})
check_each("BroadcastArgs, BroadcastGradientArgs", INDICES)
