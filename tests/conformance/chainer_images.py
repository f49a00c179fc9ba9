"""Chainer's functions that sample an image, or pool its regions."""

import chainer.functions as F
import numpy as np
from chainer_passes import check, check_alike, int32

BOXES = (1,)

# resize_images still uses this name, which NumPy 1.24 has dropped.
np.float = float


def resize(x, size, coordinates):
    return F.resize_images(x, size, align_corners=coordinates == "align_corners")


def roi_pooling(x, boxes, images, size, scale):
    # Each row is (image, x1, y1, x2, y2).
    rois = np.column_stack([images.astype(boxes.dtype), boxes[:, [1, 0, 3, 2]]])
    return F.roi_pooling_2d(x, rois, *size, scale)


def pooling(f, x, boxes, images, size, scale):
    return f(x, boxes, int32(images), size, scale)


def aligning(f, x, boxes, images, size, scale, samples):
    return f(x, boxes, int32(images), size, scale, samples or None)


check(
    "resize_images",
    resize,
    ["f32"],
    rank=(4, 4),
    attrs={"coordinates": ["half_pixel", "align_corners"]},
)
check(
    "spatial_transformer_grid",
    lambda theta, size: F.spatial_transformer_grid(theta, size),
)
check("spatial_transformer_sampler")
check("roi_pooling_2d", roi_pooling, frozen=BOXES)
check_alike("roi_max_pooling_2d roi_average_pooling_2d", pooling, frozen=BOXES)
check_alike(
    "roi_max_align_2d roi_average_align_2d", aligning, dtypes=["f32"], frozen=BOXES
)
