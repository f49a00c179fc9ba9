"""TensorFlow's products, transforms, normalisations and losses."""

import tensorflow as tf
from aliases import COMPLEX, WIDE
from tensorflow_ways import check, check_each, ints
from tensorflow_windows import PLANAR, channels_first, channels_last


def matmul(f, a, b, transpose_a, transpose_b):
    return f(a, b, transpose_a, transpose_b)


def batch_matmul(f, a, b, transpose_a, transpose_b):
    # Its flags conjugate too.
    a = tf.math.conj(a) if transpose_a else a
    b = tf.math.conj(b) if transpose_b else b
    return f(a, b, transpose_a, transpose_b)


def sparse_matmul(f, a, b, transpose_a, transpose_b):
    return f(a, b, transpose_a, transpose_b, a_is_sparse=True)


NUMBERS = [*WIDE, *COMPLEX, "i32", "i64"]
check("MatMul", NUMBERS, matmul, rank=(2, 2))
check("BatchMatMul", NUMBERS, batch_matmul, broadcast=False)
check(
    "SparseMatMul",
    ["f32", "bf16"],
    sparse_matmul,
    rank=(2, 2),
    tensors={"out0": {"dtype": "f32"}},
)


def data_format(x, axis):
    return "NHWC" if axis == x.shape.rank - 1 else "NCHW"


BIASED = {"rank": (2, 5), "attrs": {"axis": [1, -1]}}
check("BiasAdd", NUMBERS, lambda f, x, b, axis: f(x, b, data_format(x, axis)), **BIASED)
check("BiasAddV1", NUMBERS, rank=(2, 5), attrs={"axis": [-1]})
check("BiasAddGrad", NUMBERS, lambda f, g, axis: f(g, data_format(g, axis)), **BIASED)


def check_transforms(suffix, axes):
    def real(f, x):
        return f(x, tf.shape(x)[-axes:], f"complex{16 * x.dtype.size}")

    def inverse(f, x, odd):
        extents = tf.shape(x)[-axes:]
        lengths = tf.concat([extents[:-1], 2 * extents[-1:] - 2 + int(odd)], 0)
        return f(x, lengths, x.dtype.real_dtype)

    check_each(f"FFT{suffix}, IFFT{suffix}", COMPLEX)
    check(f"RFFT{suffix}", WIDE, real)
    check(f"IRFFT{suffix}", COMPLEX, inverse)


check_transforms("", 1)
check_transforms("2D", 2)
check_transforms("3D", 3)


def fused_batch_norm(f, x, scale, bias, mean, variance, epsilon, training):
    if training:
        mean = variance = tf.zeros([0])
    y, *moments = f(
        channels_last(x), scale, bias, mean, variance, epsilon, is_training=training
    )
    return channels_first(y), *moments[:2]


def local_response(f, *inputs, radius, bias, alpha, beta):
    return f(*inputs, radius, bias, alpha, beta)


check_each("Softmax, LogSoftmax", WIDE, attrs={"axis": [-1]})
check_each("softmax, log_softmax", WIDE, lambda f, x, axis: f(x, axis))
check("FusedBatchNorm", ["f32"], fused_batch_norm, attrs={"correction": [1]}, **PLANAR)
check_each("LRN, LRNGrad", ["f32"], local_response, attrs={"axis": [-1]}, **PLANAR)
check("l2_normalize", WIDE, lambda f, x, axes, epsilon: f(x, ints(axes), epsilon))
check("L2Loss", WIDE)
check_each(
    "SoftmaxCrossEntropyWithLogits, SparseSoftmaxCrossEntropyWithLogits",
    WIDE,
    lambda f, logits, labels: tuple(f(logits, labels)),
)
