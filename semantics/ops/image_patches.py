"""Ops over the windows of an image that are neither convolutions nor pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.convolutions import convolve_shape
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.float_mode import binary
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches, spread
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS, REALS, lowest
from tfg_dialect.semantics.ops.reductions import sum_over
from tfg_dialect.semantics.ops.shape_support.common_rules import like_image
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_dims, product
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


def _dilation_windows(
    x: Array, filters: Array, strides: Sequence[int], rates: Sequence[int], padding: str
) -> list[Window]:
    require(
        x.ndim == 4 and filters.shape[2:] == x.shape[3:], f"filter {filters.shape} does not fit {x.shape}"
    )
    return windows(filters.shape[:2], strides, padding, "NHWC", dilations=rates)


def _highest(x: Array, filters: Array, axes: Sequence[Window]) -> tuple[Array, Array]:
    """For each window the maximum of pixel plus weight, and where it lies. It passes over NaN and the padding."""
    view, is_inside = patches(x, axes), patches(np.ones((1, *x.shape[1:3], 1), bool), axes)
    best, places = np.full((*view.shape[:3], x.shape[3]), lowest(x.dtype), x.dtype), np.array(-1)
    for place, (row, column) in enumerate(np.ndindex(filters.shape[:2])):
        raised = binary(np.add)(view[..., row, column, :], filters[row, column])
        is_better = is_inside[..., row, column, :] & (raised > best)
        best, places = np.where(is_better, raised, best), np.where(is_better, place, places)
    return best, places


def dilate(x: Array, filters: Array, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Array:
    return _highest(x, filters, _dilation_windows(x, filters, strides, rates, padding))[0]


def dilate_shape(
    x: TensorInfo, filters: TensorInfo, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> PartialShape:
    *window, depth = filters.dims(3)
    as_convolution = TensorInfo((*window, 1, merge_dims(depth, x.dims(4)[3])))
    return convolve_shape(x, as_convolution, strides=strides, padding=padding, dilations=rates)


def dilate_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    attrs = {name: node.attr(name) for name in ("strides", "rates", "padding")}
    return [
        g.Dilation2DBackpropInput(*node.inputs, dy, **attrs),
        g.Dilation2DBackpropFilter(*node.inputs, dy, **attrs),
    ]


define("Dilation2D", kernel=dilate, types=REALS, shape=dilate_shape, gradient=dilate_gradient)


def _patch_gradients(x: Array, filters: Array, dy: Array, axes: Sequence[Window]) -> Array:
    places = _highest(x, filters, axes)[1]
    require_same_shape(places, dy)
    if (places < 0).any():
        raise Unsupported("a window has no maximum")
    each_place, numbers = np.s_[..., None, None, :], np.arange(math.prod(filters.shape[:2]))
    return np.where(
        places[each_place] == numbers.reshape(*filters.shape[:2], 1), dy[each_place], dy.dtype.type(0)
    )


def dilate_by_input(
    x: Array, filters: Array, dy: Array, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> Array:
    axes = _dilation_windows(x, filters, strides, rates, padding)
    return spread(_patch_gradients(x, filters, dy, axes), x.shape, axes)


def dilate_by_filter(
    x: Array, filters: Array, dy: Array, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> Array:
    return sum_over(
        _patch_gradients(x, filters, dy, _dilation_windows(x, filters, strides, rates, padding)), (0, 1, 2)
    )


def like_filter(x: TensorInfo, filters: TensorInfo, dy: TensorInfo) -> SymbolicShape:
    return filters.dims(3)


define("Dilation2DBackpropInput", kernel=dilate_by_input, types=REALS, shape=like_image)
define("Dilation2DBackpropFilter", kernel=dilate_by_filter, types=REALS, shape=like_filter)
