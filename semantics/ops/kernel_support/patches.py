"""The windows of an image as array views, with channels last."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.geometry.windows import Window
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements

__all__ = ["channels_last", "patches", "restore_layout", "spread", "taps"]


def channels_last(x: Array, data_format: str) -> Array:
    if "VECT" in data_format:
        raise Unsupported(f"the layout {data_format} is not implemented")
    require(x.ndim == len(data_format), f"shape {x.shape} does not fit {data_format}")
    return np.moveaxis(x, data_format.index("C"), -1)


def restore_layout(x: Array, data_format: str) -> Array:
    return np.moveaxis(x, -1, data_format.index("C"))


def _padding(shape: Sequence[int], axes: Sequence[Window]) -> tuple[list[int], tuple[slice, ...]]:
    """The padded shape, and where the image lies in it."""
    padded, inner = list(shape), [slice(None)]
    for i, window in enumerate(axes, 1):
        before, after = window.padding(shape[i])
        padded[i] += before + after
        inner.append(slice(before, before + shape[i]))
    limit_elements(padded)
    return padded, tuple(inner)


def _view(padded: Array, shape: Sequence[int], axes: Sequence[Window]) -> Array:
    counts = [window.positions(length) for window, length in zip(axes, shape[1:-1], strict=True)]
    batch, *steps, channel = padded.strides
    between = [step * window.stride for step, window in zip(steps, axes, strict=True)]
    inside = [step * window.dilation for step, window in zip(steps, axes, strict=True)]
    view_shape = shape[0], *counts, *(window.size for window in axes), shape[-1]
    return np.lib.stride_tricks.as_strided(padded, view_shape, (batch, *between, *inside, channel))


def patches(x: Array, axes: Sequence[Window], fill: Any = 0) -> Array:
    """A view with the axes (batch, *window's position, *place in the window, channel)."""
    shape, inner = _padding(x.shape, axes)
    padded = x
    if tuple(shape) != x.shape:
        padded = np.full(shape, fill, x.dtype)
        padded[inner] = x
    return _view(padded, x.shape, axes)


def taps(view: Array) -> Iterator[Array]:
    """From a view of patches, the image that each place in the window sees."""
    for place in np.ndindex(view.shape[view.ndim // 2 : -1]):
        yield view[(..., *place, slice(None))]


def spread(values: Array, shape: Sequence[int], axes: Sequence[Window]) -> Array:
    """The transpose of `patches`: adds up patches into an image of this shape."""
    padded_shape, inner = _padding(shape, axes)
    padded = np.zeros(padded_shape, values.dtype)
    view = _view(padded, shape, axes)
    require(view.shape == values.shape, f"the gradient does not fit an input of shape {tuple(shape)}")
    for target, source in zip(taps(view), taps(values), strict=True):
        target += source
    return padded[inner]
