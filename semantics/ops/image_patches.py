"""Ops over the windows of an image that are neither convolutions nor pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.convolutions import convolve_shape
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.float_mode import binary
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS, REALS, lowest
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, merge_dims, product
from tfg_dialect.semantics.ops.shape_support.image_dims import window_count
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _layout(strides: Sequence[int]) -> str:
    return "NDHWC" if len(strides) == 5 else "NHWC"


def _centred(x: Array, axes: Sequence[Window]) -> Array:
    """Where the windows leave the end of a volume unseen, TensorFlow moves them by half of that rest."""
    starts = []
    for window, length in zip(axes, x.shape[1:-1], strict=True):
        seen = (window.positions(length) - 1) * window.stride + window.span
        starts.append(max(length - seen, 0) // 2)
    return x[:, *(slice(start, None) for start in starts)]


def extract_patches(
    x: Array, *, ksizes: Sequence[int], strides: Sequence[int], padding: str, rates: Sequence[int] = ()
) -> Array:
    layout = _layout(strides)
    axes = windows(spatial(ksizes, layout), strides, padding, layout, dilations=rates)
    x = channels_last(x, layout)
    view = patches(_centred(x, axes) if layout == "NDHWC" and padding == "SAME" else x, axes)
    limit_elements(view.shape)
    return view.reshape(*view.shape[: x.ndim - 1], math.prod(view.shape[x.ndim - 1 :]))


def extract_patches_shape(
    x: TensorInfo, *, ksizes: Sequence[int], strides: Sequence[int], padding: str, rates: Sequence[int] = ()
) -> PartialShape:
    layout = _layout(strides)
    batch, *lengths, channels = x.dims(len(layout))
    axes = windows(spatial(ksizes, layout), strides, padding, layout, dilations=rates)
    return (batch, *map(window_count, axes, lengths), product([*ksizes, channels]))


define("ExtractImagePatches", kernel=extract_patches, types=NUMBERS, exact=True, shape=extract_patches_shape)
define("ExtractVolumePatches", kernel=extract_patches, types=REALS, exact=True, shape=extract_patches_shape)


def dilate(x: Array, filters: Array, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Array:
    """Grey-scale morphology: the maximum of pixel plus weight. It passes over NaN, as over the padding."""
    x = channels_last(x, "NHWC")
    require(
        filters.ndim == 3 and filters.shape[2] == x.shape[3], f"filter {filters.shape} does not fit {x.shape}"
    )
    axes = windows(filters.shape[:2], strides, padding, "NHWC", dilations=rates)
    view, is_inside = patches(x, axes), patches(np.ones((1, *x.shape[1:3], 1), bool), axes)
    result = np.full((*view.shape[:3], x.shape[3]), lowest(x.dtype), x.dtype)
    for row, column in np.ndindex(filters.shape[:2]):
        raised = binary(np.add)(view[..., row, column, :], filters[row, column])
        result = np.where(is_inside[..., row, column, :] & (raised > result), raised, result)
    return result


def dilate_shape(
    x: TensorInfo, filters: TensorInfo, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> PartialShape:
    *window, depth = filters.dims(3)
    as_convolution = TensorInfo((*window, 1, merge_dims(depth, x.dims(4)[3])))
    return convolve_shape(x, as_convolution, strides=strides, padding=padding, dilations=rates)


define("Dilation2D", kernel=dilate, types=REALS, shape=dilate_shape)
