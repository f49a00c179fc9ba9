"""TensorFlow's convolutions, pools and resizing. Its channels come last."""

import tensorflow as tf
from aliases import WIDE, require
from tensorflow_ways import check

PLANAR = {"rank": (4, 4)}
SOLID = {"rank": (5, 5)}
PADDINGS = {"valid": "VALID", "same_upper": "SAME"}
NAMED_PADS = {"padding": list(PADDINGS)}


def channels_last(x):
    return tf.transpose(x, [0, *range(2, x.shape.rank), 1])


def channels_first(x):
    return tf.transpose(x, [0, x.shape.rank - 1, *range(1, x.shape.rank - 1)])


def their_filter(w, channels=(1, 0)):
    return tf.transpose(w, [*range(2, w.shape.rank), *channels])


def our_filter(w, channels=(1, 0)):
    spatial = w.shape.rank - 2
    return tf.transpose(w, [*(spatial + i for i in channels), *range(spatial)])


def extent(x, axis):
    return tf.shape(x)[axis]


def geometry(padding, pads_begin, pads_end, **lists):
    """Returns the attributes that place the windows."""
    attrs = {name: [1, *entries, 1] for name, entries in lists.items()}
    if padding in PADDINGS:
        return attrs | {"padding": PADDINGS[padding]}
    pads = [pad for pair in zip(pads_begin, pads_end) for pad in pair]
    return attrs | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, *pads, 0, 0]}


def conv(f, x, w, groups, **steps):
    return channels_first(f(channels_last(x), their_filter(w), **geometry(**steps)))


def conv_input_grad(f, g, w, size, groups, **steps):
    shape = [extent(g, 0), *size, extent(w, 1) * groups]
    dx = f(shape, their_filter(w), channels_last(g), **geometry(**steps))
    return channels_first(dx)


def conv_filter_grad(f, x, g, window, groups, **steps):
    shape = [*window, extent(x, 1) // groups, extent(g, 1)]
    return our_filter(f(channels_last(x), shape, channels_last(g), **geometry(**steps)))


def dilated_only_by_xla(attrs):
    """The eager kernels say that they take no dilations."""
    return {"attrs": attrs, "eager": {"attrs": attrs | {"dilations": [1]}}}


# These document no groups.
UNGROUPED = {"groups": [1]}
IN_2D = {**dilated_only_by_xla(UNGROUPED), **PLANAR}
IN_3D = {**dilated_only_by_xla(UNGROUPED | NAMED_PADS), **SOLID}
check("Conv2D", [*WIDE, "i32"], conv, **PLANAR)
check("Conv3D", WIDE, conv, **IN_3D)
check("Conv2DBackpropInput", WIDE, conv_input_grad, **IN_2D)
check("Conv3DBackpropInputV2", WIDE, conv_input_grad, **IN_3D)
check("Conv2DBackpropFilter", WIDE, conv_filter_grad, **IN_2D)
check("Conv3DBackpropFilterV2", WIDE, conv_filter_grad, **IN_3D)

# A depthwise filter has its two channel axes in our order.
IN_ORDER = (0, 1)


def depthwise_geometry(strides, **steps):
    # The eager kernels say that they take only equal strides.
    require(strides[0] == strides[1] or not tf.executing_eagerly())
    return geometry(strides=strides, **steps)


def depthwise(f, x, w, **steps):
    y = f(channels_last(x), their_filter(w, IN_ORDER), **depthwise_geometry(**steps))
    return channels_first(y)


def depthwise_input_grad(f, g, w, size, **steps):
    shape = [extent(g, 0), *size, extent(w, 0)]
    attrs = depthwise_geometry(**steps)
    dx = f(shape, their_filter(w, IN_ORDER), channels_last(g), **attrs)
    return channels_first(dx)


def depthwise_filter_grad(f, x, g, window, **steps):
    shape = [*window, extent(x, 1), extent(g, 1) // extent(x, 1)]
    dw = f(channels_last(x), shape, channels_last(g), **depthwise_geometry(**steps))
    return our_filter(dw, IN_ORDER)


check("DepthwiseConv2dNative", WIDE, depthwise, **dilated_only_by_xla({}), **PLANAR)
check("DepthwiseConv2dNativeBackpropInput", WIDE, depthwise_input_grad, **PLANAR)
check("DepthwiseConv2dNativeBackpropFilter", WIDE, depthwise_filter_grad, **PLANAR)


def pool(f, x, window, strides, padding, pads_begin, pads_end):
    attrs = geometry(padding, pads_begin, pads_end, ksize=window, strides=strides)
    return channels_first(f(channels_last(x), **attrs))


def avg_pool_grad(f, g, size, window, strides, padding):
    attrs = geometry(padding, (), (), ksize=window, strides=strides)
    shape = [extent(g, 0), *size, extent(g, 1)]
    return channels_first(f(shape, channels_last(g), **attrs))


def max_pool_grad(f, x, g, window, strides, padding, pads_begin, pads_end):
    attrs = geometry(padding, pads_begin, pads_end, ksize=window, strides=strides)
    x = channels_last(x)
    y = tf.raw_ops.MaxPool(input=x, **attrs)
    return channels_first(f(x, y, channels_last(g), **attrs))


MAXIMUM = {"ceil_mode": [False], "dilations": [1]}
AVERAGE = {"ceil_mode": [False], "count_include_pad": [False], **NAMED_PADS}
# XLA says that it takes no explicit pads here.
MAXIMUM_2D = {"attrs": MAXIMUM | NAMED_PADS, "eager": {"attrs": MAXIMUM}, **PLANAR}
check("MaxPool", ["f16", "bf16", *WIDE, "i32"], pool, **MAXIMUM_2D)
check("MaxPool3D", ["bf16", "f32"], pool, attrs=MAXIMUM | NAMED_PADS, **SOLID)
check("MaxPoolGrad", WIDE, max_pool_grad, **MAXIMUM_2D)
check("AvgPool", WIDE, pool, attrs=AVERAGE, **PLANAR)
check("AvgPool3D", ["f32"], pool, attrs=AVERAGE, **SOLID)
check("AvgPoolGrad", WIDE, avg_pool_grad, attrs=AVERAGE, **PLANAR)
check("AvgPool3DGrad", ["f32"], avg_pool_grad, attrs=AVERAGE, **SOLID)


def flags_of(coordinates):
    return coordinates == "align_corners", coordinates == "half_pixel"


def resize(f, x, size, coordinates):
    return channels_first(f(channels_last(x), size, *flags_of(coordinates)))


def resize_grad(f, g, size, coordinates):
    x = tf.zeros([extent(g, 0), *size, extent(g, 1)], g.dtype)
    return channels_first(f(channels_last(g), x, *flags_of(coordinates)))


# Both compute in f32.
check("ResizeBilinear", ["f32"], resize, **PLANAR)
check("ResizeBilinearGrad", ["f32"], resize_grad, **PLANAR)
