"""Maxima of windows that are searched place by place: with their indices, or after adding weights."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_MOST_PLACES = 1024
"""Each place of a window adds ops to the program."""


def _taps(image: Value, axes: Sequence[Window], filler: float) -> Iterator[Value]:
    """For each place, row by row, what every window holds there."""
    sizes, lengths = [axis.size for axis in axes], image.shape[1:3]
    if math.prod(sizes) > _MOST_PLACES:
        raise Unsupported(f"a window of more than {_MOST_PLACES} elements is not implemented")
    padded = hlo.pad(image, [(0, 0), *map(Window.padding, axes, lengths), (0, 0)], filler)
    for place in np.ndindex(*sizes):
        rows, columns = (
            slice(at * axis.dilation, at * axis.dilation + axis.positions(length) * axis.stride, axis.stride)
            for at, axis, length in zip(place, axes, lengths, strict=True)
        )
        yield padded[:, rows, columns]


@lowering("MaxPoolWithArgmax")
def max_pool_with_argmax(
    x: Value,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool,
    results: Sequence[StaticType],
) -> list[Value]:
    """The first maximum of each window. A NaN wins only if it is first."""
    axes = windows(spatial(ksize, "NHWC"), strides, padding, "NHWC")
    counted = x.shape if include_batch_in_index else (1, *x.shape[1:])
    indices = hlo.reshape(hlo.iota([math.prod(counted)], dtype=results[1].dtype), counted)
    best, best_index = hlo.full(results[0].shape, 0, x.dtype), hlo.full(results[1].shape, -1, indices.dtype)
    for value, index in zip(_taps(x, axes, 0), _taps(indices, axes, -1), strict=True):
        is_better = (index >= 0) & ((best_index < 0) | (value > best))
        best, best_index = hlo.select(is_better, value, best), hlo.select(is_better, index, best_index)
    return [best, best_index]


@lowering("Dilation2D")
def dilate(
    x: Value,
    filters: Value,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    result: StaticType,
) -> Value:
    """It passes over NaN and the padding."""
    axes = windows(filters.shape[:2], strides, padding, "NHWC", dilations=rates)
    image_area = hlo.full((1, *x.shape[1:3], 1), True, DType.BOOL)
    best = hlo.full(result.shape, lowest(x.dtype.numpy), x.dtype)
    places = np.ndindex(filters.shape[:2])
    for place, pixel, is_inside in zip(
        places, _taps(x, axes, 0), _taps(image_area, axes, False), strict=True
    ):
        raised = pixel + filters[place]
        best = hlo.select(is_inside & (raised > best), raised, best)
    return best
