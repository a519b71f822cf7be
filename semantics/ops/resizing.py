"""Resizing. Coordinates are computed in float32, since their rounding decides which pixel is read."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS, type_set
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _scales(
    x: Array, size: Array, align_corners: bool, half_pixel_centers: bool
) -> Iterator[tuple[int, Array, np.float32]]:
    """For rows and columns: the axis, the output's positions, and the input pixels per output pixel."""
    require(
        not (align_corners and half_pixel_centers), "align_corners and half_pixel_centers exclude each other"
    )
    require(x.ndim == 4 and 0 not in x.shape[1:], f"cannot resize shape {x.shape}")
    require(size.shape == (2,) and size.min() > 0, "the size must be two positive numbers")
    for axis, length in enumerate(size.tolist(), 1):
        ends = int(align_corners and length > 1)
        yield (
            axis,
            np.arange(length, dtype=np.float32),
            np.float32(x.shape[axis] - ends) / np.float32(length - ends),
        )


def resize_nearest(
    x: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    for axis, positions, scale in list(_scales(x, size, align_corners, half_pixel_centers)):
        source = ((positions + 0.5 * half_pixel_centers) * scale).astype(np.float64)
        x = x.take(np.floor(source + 0.5 * align_corners).astype(np.intp), axis, mode="clip")
    return x


_PIXELS = REALS - type_set("uint32 uint64")


def resize_shape(x: TensorInfo, size: TensorInfo) -> SymbolicShape:
    batch, _, _, channels = x.dims(4)
    return (batch, *TensorInfo(size.as_shape()).dims(2), channels)


define(
    "ResizeNearestNeighbor",
    kernel=resize_nearest,
    types=_PIXELS,
    exact=True,
    sized_by_values=True,
    shape=resize_shape,
)


def resize_bilinear(
    x: Array, size: Array, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Array:
    scales = list(_scales(x, size, align_corners, half_pixel_centers))
    x, shift = x.astype(np.float32), 0.5 * half_pixel_centers
    if x.shape[1:3] == tuple(size):
        return x
    for axis, positions, scale in reversed(scales):
        source = (positions + shift) * scale - shift
        low, high = (x.take(edge(source).astype(np.intp), axis, mode="clip") for edge in (np.floor, np.ceil))
        x = low + (high - low) * (source - np.floor(source)).reshape(-1, *[1] * (3 - axis))
    return flush_subnormals(x)


define("ResizeBilinear", kernel=resize_bilinear, types=_PIXELS, sized_by_values=True, shape=resize_shape)
define("ResizeBicubic", "ResizeArea", shape=resize_shape)
