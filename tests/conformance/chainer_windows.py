"""Chainer's convolutions and pools. Each pads both ends of an axis alike."""

import chainer.functions as F
import numpy as np
from aliases import require
from chainer_passes import check, check_alike, int32

PLANAR = {"rank": (4, 4)}
UNDILATED = {"dilations": [1]}


def evenly_padded(x, pads_begin, pads_end):
    """Returns the pads that both ends share, and x with zeros for the rest."""
    shared = tuple(map(min, pads_begin, pads_end))
    rest = [(b - p, e - p) for b, e, p in zip(pads_begin, pads_end, shared)]
    return F.pad(x, [(0, 0), (0, 0), *rest], "constant"), shared


def convolution(f, x, w, strides, pads_begin, pads_end, dilations, groups):
    x, pads = evenly_padded(x, pads_begin, pads_end)
    return f(x, w, None, strides, pads, dilate=dilations, groups=groups)


def dilated(x, w, strides, pads_begin, pads_end, dilations):
    x, pads = evenly_padded(x, pads_begin, pads_end)
    return F.dilated_convolution_2d(x, w, None, strides, pads, dilations)


def depthwise(x, w, strides, pads_begin, pads_end):
    x, pads = evenly_padded(x, pads_begin, pads_end)
    return F.depthwise_convolution_2d(x, F.swapaxes(w, 0, 1), None, strides, pads)


def deformable(x, w, offsets, strides, pads_begin, pads_end):
    x, pads = evenly_padded(x, pads_begin, pads_end)
    return F.deformable_convolution_2d_sampler(x, offsets, w, None, strides, pads)


def deconvolution(
    f, x, w, strides, dilations, pads_begin, pads_end, output_padding, groups
):
    # It takes only a size that a convolution turns into x's.
    require(all(np.less(output_padding, strides)))
    pads = np.minimum(pads_begin, pads_end)
    spans = np.subtract(w.shape[2:], 1) * dilations + 1
    size = np.subtract(x.shape[2:], 1) * strides + spans - 2 * pads + output_padding
    kept = map(slice, pads_begin - pads, size - (pads_end - pads))
    pads, size = tuple(pads.tolist()), tuple(size.tolist())
    y = f(x, w, None, strides, pads, size, dilate=dilations, groups=groups)
    return y[(..., *kept)]


check_alike("convolution_2d", convolution, **PLANAR)
check_alike("convolution_nd", convolution)
check("dilated_convolution_2d", dilated, attrs={"groups": [1]}, **PLANAR)
check("depthwise_convolution_2d", depthwise, attrs=UNDILATED, **PLANAR)
check("deformable_convolution_2d_sampler", deformable, attrs=UNDILATED)
check_alike("deconvolution_2d", deconvolution, **PLANAR)
check_alike("deconvolution_nd", deconvolution)
check(
    "local_convolution_2d",
    lambda x, w, strides: F.local_convolution_2d(x, w, None, strides),
)


def even_pads(size, window, strides, pads_begin, pads_end, ceil_mode, dilations=1):
    """Returns pads_begin, if it gives as many windows when it is at both ends."""

    def windows(end):
        room = np.add(size, pads_begin) + end - np.subtract(window, 1) * dilations - 1
        return -(-room // strides) + 1 if ceil_mode else room // strides + 1

    ours = windows(pads_end)
    # Chainer's cover_all keeps a last window that starts past x.
    if ceil_mode:
        ours -= (ours - 1) * strides >= np.add(size, pads_begin)
    require(all(windows(pads_begin) == ours))
    return pads_begin


def max_pooling(f, x, window, strides, pads_begin, pads_end, ceil_mode):
    pads = even_pads(x.shape[2:], window, strides, pads_begin, pads_end, ceil_mode)
    return f(x, window, strides, pads, ceil_mode)


def average_2d(x, window, strides, pads_begin, pads_end):
    x, pads = evenly_padded(x, pads_begin, pads_end)
    return F.average_pooling_2d(x, window, strides, pads)


def average_nd(x, window, strides, pads_begin, pads_end, count_include_pad):
    pads = even_pads(x.shape[2:], window, strides, pads_begin, pads_end, False)
    value = 0 if count_include_pad else None
    return F.average_pooling_nd(x, window, strides, pads, value)


def unpooling(f, *inputs, size, window, strides, pads_begin, pads_end, ceil_mode):
    pads = even_pads(size, window, strides, pads_begin, pads_end, ceil_mode)
    return f(*inputs, window, strides, pads, size, ceil_mode)


def upsampling(f, x, indices, size, window, strides, pads_begin, pads_end, ceil_mode):
    pads = even_pads(size, window, strides, pads_begin, pads_end, ceil_mode)
    return f(x, int32(indices), window, strides, pads, size, ceil_mode)


def im2col(x, window, strides, pads_begin, pads_end, ceil_mode, dilations):
    size = x.shape[2:]
    pads = even_pads(size, window, strides, pads_begin, pads_end, ceil_mode, dilations)
    return F.im2col(x, window, strides, pads, ceil_mode, dilations)


def shift(x, window, dilations):
    require(x.shape[1] >= np.prod(window))
    return F.shift(x, window, dilations)


def pyramid(x, levels):
    return F.squeeze(F.spatial_pyramid_pooling_2d(x, levels, "max"), (2, 3))


check_alike("max_pooling_2d", max_pooling, attrs=UNDILATED, **PLANAR)
check_alike("max_pooling_nd", max_pooling, attrs=UNDILATED)
check(
    "average_pooling_2d",
    average_2d,
    attrs={"ceil_mode": [False], "count_include_pad": [True]},
    **PLANAR,
)
check("average_pooling_nd", average_nd, attrs={"ceil_mode": [False]})
check_alike("unpooling_2d", unpooling, **PLANAR)
check_alike("unpooling_nd", unpooling)
check_alike("upsampling_2d", upsampling, **PLANAR)
check("im2col", im2col, **PLANAR)
check("shift", shift)
check("maxout", lambda x, axis, pool_size: F.maxout(x, pool_size, axis))
check("spatial_pyramid_pooling_2d", pyramid)
