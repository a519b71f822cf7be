"""Resizing. Coordinates are computed in float32, since their rounding decides which pixel is read."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.operands import sizes
from tfg_dialect.semantics.ops.kernel_support.resampling import (
    Taps,
    normalized,
    resample,
    resample_transposed,
    scales,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS, require_type, type_set
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = [
    "area_taps",
    "cubic_taps",
    "like_original_image",
    "linear_taps",
    "nearest_pixels",
    "resize_shape",
    "source_positions",
]

_PIXELS = REALS - type_set("uint32 uint64")
_CUBIC_STEPS = 1024
"""TensorFlow looks its bicubic weights up in a table with this many steps to a pixel."""


def nearest_pixels(
    positions: Array, scale: np.float32, align_corners: bool, half_pixel_centers: bool
) -> Array:
    source = ((positions + 0.5 * half_pixel_centers) * scale).astype(np.float64)
    return np.floor(source + 0.5 * align_corners).astype(np.intp)


def source_positions(positions: Array, scale: np.float32, half_pixel_centers: bool) -> Array:
    shift = 0.5 * half_pixel_centers
    return (positions + shift) * scale - shift


def _corner_attributes(node: NodeOp) -> dict[str, bool]:
    return {name: node.attr(name) for name in ("align_corners", "half_pixel_centers")}


def resize_nearest(
    x: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    for axis, positions, scale in scales(x.shape, size, align_corners, half_pixel_centers):
        x = x.take(nearest_pixels(positions, scale, align_corners, half_pixel_centers), axis, mode="clip")
    return x


def resize_shape(x: TensorInfo, size: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    batch, channels = x.dims(4)[::3]
    return (batch, *TensorInfo(size.as_shape()).dims(2), channels)


def resize_nearest_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    size = g.Slice(g.Shape(node.inputs[0]), g.constant([1]), g.constant([2]))
    return [g.ResizeNearestNeighborGrad(dy, size, **_corner_attributes(node)), None]


define(
    "ResizeNearestNeighbor",
    kernel=resize_nearest,
    types=_PIXELS,
    exact=True,
    sized_by_values=True,
    shape=resize_shape,
    gradient=resize_nearest_gradient,
)


@arithmetic
def nearest_transposed(
    gradient: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool
) -> Array:
    require(gradient.ndim == 4 and size.shape == (2,), "expected an image and two sizes")
    shape = len(gradient), *sizes(size), gradient.shape[3]
    taps = [
        Taps(
            axis,
            nearest_pixels(positions, scale, align_corners, half_pixel_centers)[:, None],
            np.ones((len(positions), 1), gradient.dtype),
        )
        for axis, positions, scale in scales(
            shape, np.array(gradient.shape[1:3]), align_corners, half_pixel_centers
        )
    ]
    return resample_transposed(gradient, taps, shape)


define(
    "ResizeNearestNeighborGrad",
    kernel=nearest_transposed,
    types=REALS,
    sized_by_values=True,
    shape=resize_shape,
)


def resize_bilinear(
    x: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    axes = scales(x.shape, size, align_corners, half_pixel_centers)
    x = x.astype(np.float32)
    if x.shape[1:3] == tuple(size):
        return x
    for axis, positions, scale in reversed(axes):
        source = source_positions(positions, scale, half_pixel_centers)
        low, high = (x.take(edge(source).astype(np.intp), axis, mode="clip") for edge in (np.floor, np.ceil))
        x = low + (high - low) * (source - np.floor(source)).reshape(-1, *[1] * (3 - axis))
    return flush_subnormals(x)


def resize_bilinear_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.ResizeBilinearGrad(dy, node.inputs[0], **_corner_attributes(node)), None]


define(
    "ResizeBilinear",
    kernel=resize_bilinear,
    types=_PIXELS,
    sized_by_values=True,
    shape=resize_shape,
    gradient=resize_bilinear_gradient,
)


def linear_taps(
    shape: Sequence[int], size: Array, align_corners: bool, half_pixel_centers: bool
) -> Iterator[Taps]:
    for axis, positions, scale in scales(shape, size, align_corners, half_pixel_centers):
        source = source_positions(positions, scale, half_pixel_centers)[:, None]
        indices = np.floor(source) + np.arange(2, dtype=np.float32)
        yield Taps(axis, indices, 1 - np.abs(source - indices))


def cubic_taps(
    shape: Sequence[int], size: Array, align_corners: bool, half_pixel_centers: bool
) -> Iterator[Taps]:
    """With half-pixel centres, the curve is Keys's, and pixels beyond the edge are left out, not repeated."""
    a, offsets = -0.5 if half_pixel_centers else -0.75, np.arange(-1, 3, dtype=np.float32)
    for axis, positions, scale in scales(shape, size, align_corners, half_pixel_centers):
        source = source_positions(positions, scale, half_pixel_centers)[:, None]
        indices = np.floor(source) + offsets
        d = np.abs(np.rint((source - np.floor(source)) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
        weights = np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
        if half_pixel_centers:
            weights = normalized(np.where((indices >= 0) & (indices < shape[axis]), weights, 0))
        yield Taps(axis, indices, weights)


def resize_bicubic(x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
    return resample(x, cubic_taps(x.shape, size, align_corners, half_pixel_centers))


def resize_bicubic_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.ResizeBicubicGrad(dy, node.inputs[0], **_corner_attributes(node)), None]


define(
    "ResizeBicubic",
    kernel=resize_bicubic,
    types=REALS,
    sized_by_values=True,
    shape=resize_shape,
    gradient=resize_bicubic_gradient,
)


def _transposed(
    taps_for: Callable[[Sequence[int], Array, bool, bool], Iterator[Taps]],
) -> Callable[..., Array]:
    def kernel(gradient: Array, image: Array, *, align_corners: bool, half_pixel_centers: bool) -> Array:
        require_type(image.dtype, FLOATS)
        require(
            gradient.ndim == 4 and gradient.shape[::3] == image.shape[::3],
            f"the gradient does not fit an image of shape {image.shape}",
        )
        taps = taps_for(image.shape, np.array(gradient.shape[1:3]), align_corners, half_pixel_centers)
        return resample_transposed(gradient, taps, image.shape).astype(image.dtype)

    return kernel


def like_original_image(gradient: TensorInfo, image: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    batch, channels = gradient.dims(4)[::3]
    return (batch, *image.dims(4)[1:3], channels)


define("ResizeBilinearGrad", kernel=_transposed(linear_taps), types=FLOATS, shape=like_original_image)
define("ResizeBicubicGrad", kernel=_transposed(cubic_taps), types=FLOATS, shape=like_original_image)


def area_taps(axis: int, positions: Array, scale: np.float32) -> Taps:
    """A pixel counts by how much of it the output pixel covers."""
    start, end = positions[:, None] * scale, (positions[:, None] + 1) * scale
    indices = np.floor(start) + np.arange(math.ceil(scale) + 1, dtype=np.float32)
    covered = np.where(
        (indices < start) & (indices + 1 > end),
        scale,
        np.minimum(indices + 1, end) - np.maximum(indices, start),
    )
    return Taps(axis, indices, np.maximum(covered, 0) / scale)


def resize_area(x: Array, size: Array, *, align_corners: bool) -> Array:
    return resample(x, [area_taps(*axis) for axis in scales(x.shape, size, align_corners, False)])


define("ResizeArea", kernel=resize_area, types=REALS, sized_by_values=True, shape=resize_shape)
