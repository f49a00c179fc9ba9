"""Chainer's products, matrix functions, transforms and normalisations."""

import chainer
import chainer.functions as F
from aliases import require
from chainer_passes import check, check_alike, check_each


def matmul(f, a, b, transpose_a, transpose_b):
    return f(a, b, transpose_a, transpose_b)


def sparse_matmul(values, rows, columns, b, m):
    a = chainer.utils.CooMatrix(values.array, rows, columns, (m, len(b)))
    a.data = values
    return F.sparse_matmul(a, b)


check_alike("matmul", matmul)
# It says that it takes only f32.
check_alike("batch_matmul", matmul, dtypes=["f32"], rank=(3, 3), broadcast=False)
check("linear", lambda x, w, bias: F.linear(x, w, bias, x.ndim - 1), rank=(2, 8))
check("bilinear", dtypes=["f32"])
check("einsum", lambda *xs, equation: F.einsum(equation, *xs))
check("tensordot", lambda a, b, axes_a, axes_b: F.tensordot(a, b, (axes_a, axes_b)))
check("sparse_matmul", sparse_matmul)
check(
    "embed_id",
    lambda w, ids, padded: (
        require(ids.ndim > 0) or F.embed_id(ids, w, -1 if padded else None)
    ),
)
check_each("det inv", rank=(2, 2))
check_each("batch_det batch_inv", rank=(3, 3))
check_alike("fft ifft", lambda f, real, imag: f((real, imag)), grad=2)


def renormalization(x, scale, bias, mean, variance, epsilon, r_max, d_max):
    return F.batch_renormalization(
        x, scale, bias, r_max, d_max, epsilon, mean, variance
    )


def local_response(x, radius, bias, alpha, beta):
    return F.local_response_normalization(x, 2 * radius + 1, bias, alpha, beta)


check_alike("softmax log_softmax", lambda f, x, axis: f(x, axis))
check_alike("batch_normalization", lambda f, *inputs, epsilon: f(*inputs, eps=epsilon))
check_alike(
    "fixed_batch_normalization fixed_batch_renormalization",
    lambda f, *inputs, epsilon: f(*inputs, eps=epsilon),
)
check("batch_renormalization", renormalization, frozen=(3, 4))
check(
    "group_normalization",
    lambda x, scale, bias, groups, epsilon: F.group_normalization(
        x, groups, scale, bias, epsilon
    ),
)
check(
    "layer_normalization",
    lambda *inputs, epsilon: F.layer_normalization(*inputs, epsilon),
    rank=(2, 2),
)
check("local_response_normalization", local_response, attrs={"axis": [1]})
check("normalize", lambda x, axes, epsilon: F.normalize(x, epsilon, axes))
