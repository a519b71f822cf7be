"""Cutting a rectangle out of each image, and drawing rectangles into it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import type_set
from tfg_dialect.semantics.ops.resizing import resize_shape
from tfg_dialect.semantics.ops.shape_support.common_rules import like_image

__all__: list[str] = []


def _glimpses(images: Array, size: Array, corners: Array, uniform_noise: bool, noise: str) -> Array:
    require(not uniform_noise or noise in ("", "uniform"), "uniform_noise contradicts noise")
    if not np.isfinite(corners).all():
        raise Unsupported("an offset is not finite")
    (height, width), result = (
        size.tolist(),
        zeros((len(images), *size.tolist(), images.shape[3]), images.dtype),
    )
    for image, glimpse, corner in zip(images, result, corners.tolist(), strict=True):
        top, left = map(int, corner)
        seen = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if seen.size < glimpse.size and noise != "zero":
            raise Unsupported("filling a glimpse with random noise is not implemented")
        glimpse[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
    return result


def _image_size(images: Array, size: Array, offsets: Array) -> Array:
    require(images.ndim == 4 and size.shape == (2,), "expected images and two sizes")
    require(offsets.shape == (len(images), 2), "expected an offset for each image")
    return np.array(images.shape[1:3], np.float32)


def glimpse_v1(
    images: Array,
    size: Array,
    offsets: Array,
    *,
    centered: bool,
    normalized: bool,
    uniform_noise: bool,
    noise: str,
) -> Array:
    whole = _image_size(images, size, offsets)
    centres = offsets * whole if normalized else offsets
    centres = centres / 2 + whole / 2 if centered else centres
    return _glimpses(images, size, centres - size.astype(np.float32) / 2, uniform_noise, noise)


def glimpse_v2(
    images: Array,
    size: Array,
    offsets: Array,
    *,
    centered: bool,
    normalized: bool,
    uniform_noise: bool,
    noise: str,
) -> Array:
    """An offset is that of the upper left corner, unless it is both centered and normalized."""
    if centered and normalized:
        return glimpse_v1(
            images, size, offsets, centered=True, normalized=True, uniform_noise=uniform_noise, noise=noise
        )
    whole = _image_size(images, size, offsets)
    corners = offsets * whole if normalized else offsets + centered * whole / 2
    return _glimpses(images, size, corners, uniform_noise, noise)


define("ExtractGlimpse", kernel=glimpse_v1, exact=True, shape=resize_shape)
define("ExtractGlimpseV2", kernel=glimpse_v2, exact=True, shape=resize_shape)

_DEFAULT_COLORS = np.array(
    [
        *([1, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1], [0.5, 0, 0.5, 1]),
        *([0.5, 0.5, 0, 1], [0.5, 0, 0, 1], [0, 0, 0.5, 1], [0, 1, 1, 1], [1, 0, 1, 1]),
    ]
)


def _draw_outline(image: Array, edges: Sequence[int], color: Array) -> None:
    top, left, bottom, right = edges
    if top > bottom or left > right or min(bottom, right) < 0:
        return
    for row in {top, bottom} & {*range(image.shape[0])}:
        image[row, max(left, 0) : right + 1] = color
    for column in {left, right} & {*range(image.shape[1])}:
        image[max(top, 0) : bottom + 1, column] = color


def draw_boxes(images: Array, boxes: Array, colors: Array) -> Array:
    require(
        images.ndim == 4 and images.shape[3] in (1, 3, 4),
        f"the images must have rank 4 and 1, 3 or 4 channels, not shape {images.shape}",
    )
    require(
        boxes.ndim == 3 and boxes.shape[::2] == (len(images), 4), f"boxes {boxes.shape} do not fit the images"
    )
    height, width, channels = images.shape[1:]
    require(colors.ndim == 2 and colors.shape[1] >= channels, f"colours {colors.shape} do not fit the images")
    if not len(colors):
        colors = np.ones((1, 1)) if channels == 1 else _DEFAULT_COLORS
    edges = boxes * np.array([height - 1, width - 1] * 2, np.float32)
    if not np.isfinite(edges).all():
        raise Unsupported("a box is not finite")
    result = images.copy()
    for image, outlines in zip(result, edges.tolist(), strict=True):
        for outline, color in zip(outlines, itertools.cycle(colors[:, :channels])):
            _draw_outline(image, [*map(int, outline)], color)
    return result


def draw_boxes_in_default_colors(images: Array, boxes: Array) -> Array:
    return draw_boxes(images, boxes, np.zeros((0, 4)))


_DRAWN = type_set("float16 float32")

define("DrawBoundingBoxes", kernel=draw_boxes_in_default_colors, types=_DRAWN, shape=like_image)
define("DrawBoundingBoxesV2", kernel=draw_boxes, types=_DRAWN, shape=like_image)
