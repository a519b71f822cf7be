"""Resampling one axis of an image: each output pixel is a weighted sum of a few input pixels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import zeros

__all__ = ["Taps", "normalized", "resample", "resample_transposed", "scales"]


def scales(
    shape: Sequence[int], size: Array, align_corners: bool, half_pixel_centers: bool
) -> list[tuple[int, Array, np.float32]]:
    """For rows and columns: the axis, the output's positions, and the input pixels per output pixel."""
    require(
        not (align_corners and half_pixel_centers), "align_corners and half_pixel_centers exclude each other"
    )
    require(len(shape) == 4 and 0 not in shape[1:], f"cannot resize shape {tuple(shape)}")
    require(size.shape == (2,) and size.min() > 0, "the size must be two positive numbers")
    limit_elements(size.tolist())
    found = []
    for axis, length in enumerate(size.tolist(), 1):
        ends = int(align_corners and length > 1 and shape[axis] > 1)
        scale = np.float32(shape[axis] - ends) / np.float32(length - ends)
        found.append((axis, np.arange(length, dtype=np.float32), scale))
    return found


class Taps(NamedTuple):
    """A row of input pixels and of their weights for each output pixel. An index is clipped to the image."""

    axis: int
    indices: Array
    weights: Array


def normalized(weights: Array) -> Array:
    """Each row sums to 1, unless it sums to almost nothing."""
    totals = weights.sum(1, keepdims=True)
    return np.where(np.abs(totals) >= 1000 * np.finfo(np.float32).tiny, weights / totals, 0)


def _weighted(pixels: Array, weights: Array, axis: int) -> Array:
    """Rows are filled up with weights of zero, which must not spread an infinity or a NaN."""
    weighted = pixels * weights.reshape(-1, *[1] * (3 - axis))
    np.moveaxis(weighted, axis, 0)[weights == 0] = 0
    return weighted


def resample(x: Array, axes: Iterable[Taps]) -> Array:
    x = x.astype(np.float32, copy=False)
    for axis, indices, weights in axes:
        limit_elements((*x.shape[:axis], len(indices), *x.shape[axis + 1 :]))
        columns = zip(indices.astype(np.intp).T, weights.T, strict=True)
        x = reduce(np.add, (_weighted(x.take(at, axis, mode="clip"), weight, axis) for at, weight in columns))
    return flush_subnormals(x)


def resample_transposed(gradient: Array, axes: Iterable[Taps], shape: Sequence[int]) -> Array:
    """The gradient of `resample` by an image with the height and the width of `shape`."""
    for axis, indices, weights in axes:
        result = zeros((*gradient.shape[:axis], shape[axis], *gradient.shape[axis + 1 :]), gradient.dtype)
        for at, weight in zip(np.clip(indices, 0, shape[axis] - 1).astype(np.intp).T, weights.T, strict=True):
            np.add.at(
                np.moveaxis(result, axis, 0), at, np.moveaxis(_weighted(gradient, weight, axis), axis, 0)
            )
        gradient = result
    return flush_subnormals(gradient)
