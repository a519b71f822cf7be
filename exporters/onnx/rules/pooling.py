"""Maxima and means over windows."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.window_geometry import (
    from_onnx_layout,
    margins_of,
    padded,
    pads_attribute,
    positions_in,
    to_onnx_layout,
)
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest

__all__ = ["require_small_window", "window_taps"]

_MOST_PLACES = 1024
"""Each place of a window adds nodes to the file."""


def _pool(op_type: str, image: Value, axes: Sequence[Window], pad_by_hand: Callable[..., Value]) -> Value:
    attrs = {"kernel_shape": [window.size for window in axes], "strides": [window.stride for window in axes]}
    margins = [margins_of(image.size(axis), window) for axis, window in enumerate(axes, 2)]
    pads = pads_attribute(margins)
    if pads is not None and all(
        amount < window.size for amount, window in zip(pads, [*axes] * 2, strict=True)
    ):
        return getattr(op, op_type)(image, pads=pads, **attrs)
    if pads is None and all(window.size >= window.stride for window in axes):
        return getattr(op, op_type)(image, auto_pad="SAME_UPPER", **attrs)
    return pad_by_hand(margins, attrs)


def _largest(image: Value, axes: Sequence[Window]) -> Value:
    def pad_by_hand(margins: Sequence[tuple[Size, Size]], attrs: Mapping[str, Any]) -> Value:
        least = -math.inf if image.dtype.is_floating else np.iinfo(image.dtype.numpy).min
        return op.MaxPool(padded(image, margins, least), **attrs)

    if image.dtype in (DType.INT16, DType.UINT16, DType.INT32):  # The kernel has no type that is as narrow.
        return ox.cast(_largest(ox.cast(image, DType.FLOAT64), axes), image.dtype)
    return _pool("MaxPool", image, axes, pad_by_hand)


@onnx_rule("MaxPool", "MaxPool3D")
def max_pool(
    x: Value,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
) -> Value:
    if (depth := ksize[data_format.index("C")]) > 1:
        image = ox.move_axis(x, data_format.index("C"), -1)
        groups = ox.reshape(image, [*image.sizes[:-1], image.size(-1) // depth, depth])
        return ox.move_axis(ox.reduce("Max", groups, [-1]), -1, data_format.index("C"))
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    return from_onnx_layout(_largest(to_onnx_layout(x, data_format), axes), data_format)


@onnx_rule("MaxPoolV2")
def max_pool_by_inputs(x: Value, ksize: Value, strides: Value, *, padding: str, data_format: str) -> Value:
    return max_pool(
        x, ksize=ksize.integers(), strides=strides.integers(), padding=padding, data_format=data_format
    )


@onnx_rule("AvgPool", "AvgPool3D")
def average_pool(
    x: Value, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> Value:
    image = to_onnx_layout(x, data_format)

    def pad_by_hand(margins: Sequence[tuple[Size, Size]], attrs: Mapping[str, Any]) -> Value:
        ones = ox.full([1, 1, *image.sizes[2:]], 1, x.dtype)
        return op.AveragePool(padded(image, margins), **attrs) / op.AveragePool(
            padded(ones, margins), **attrs
        )

    axes = windows(spatial(ksize, data_format), strides, padding, data_format)
    return from_onnx_layout(_pool("AveragePool", image, axes, pad_by_hand), data_format)


def require_small_window(axes: Sequence[Window]) -> None:
    if math.prod(window.size for window in axes) > _MOST_PLACES:
        raise Unsupported(f"a window of more than {_MOST_PLACES} elements is not implemented")


def window_taps(x: Value, axes: Sequence[Window], filler: float) -> list[Value]:
    """For each place in the window, what lies there at all positions. The image has channels last."""
    lengths = x.sizes[1:-1]
    x = ox.pad(x, [(0, 0), *map(margins_of, lengths, axes), (0, 0)], filler)
    counts = [*map(positions_in, lengths, axes)]

    def tap(place: int, count: Size, window: Window) -> slice:
        start = place * window.dilation
        return slice(start, start + count * window.stride, window.stride)

    places = np.ndindex(*(window.size for window in axes))
    return [ox.pick(x, slice(None), *map(tap, place, counts, axes)) for place in places]


@onnx_rule("MaxPoolWithArgmax")
def max_pool_with_argmax(
    x: Value,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool,
    Targmax: DType,
) -> list[Value]:
    """The first maximum of each window. A NaN wins only if it is first, which ONNX's MaxPool does not promise."""
    axes = windows(spatial(ksize, "NHWC"), strides, padding, "NHWC")
    require_small_window(axes)
    counted = x.sizes if include_batch_in_index else [1, *x.sizes[1:]]
    indices = ox.reshape(ox.arange(ox.product(counted), Targmax), counted)
    (best, best_index), *others = zip(window_taps(x, axes, 0), window_taps(indices, axes, -1), strict=True)
    for value, index in others:
        is_better = (index >= 0) & ((best_index < 0) | (value > best))
        best, best_index = ox.select(is_better, value, best), ox.select(is_better, index, best_index)
    return [best, best_index if others else ox.broadcast_to(best_index, best.sizes)]


@onnx_rule("ExtractImagePatches", "ExtractVolumePatches")
def patches(
    x: Value, *, ksizes: Sequence[int], strides: Sequence[int], padding: str, rates: Sequence[int] = ()
) -> Value:
    layout = "NHWC" if len(ksizes) == 4 else "NDHWC"
    if layout == "NDHWC" and padding == "SAME" and any(map(operator.lt, ksizes, strides)):
        raise Unsupported("SAME padding with a stride that exceeds the window is not implemented")
    return ox.concatenate(
        window_taps(x, windows(spatial(ksizes, layout), strides, padding, layout, (), rates), 0), -1
    )


@onnx_rule("Dilation2D")
def dilate(x: Value, filters: Value, *, strides: Sequence[int], rates: Sequence[int], padding: str) -> Value:
    if not x.dtype.is_floating:
        raise Unsupported("it is implemented only for floats")
    window = filters.known_size(0), filters.known_size(1)
    taps = window_taps(x, windows(window, strides, padding, "NHWC", (), rates), -math.inf)
    sums = (tap + ox.pick(filters, *place) for tap, place in zip(taps, np.ndindex(window), strict=True))
    return op.Max(reduce(op.Max, sums), lowest(x.dtype.numpy))
