"""Projective transforms of images. Coordinates are float32."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, type_set
from tfg_dialect.semantics.ops.resizing import resize_shape
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _reflected(x: Array, length: int) -> Array:
    within_period = x - 2 * length * np.trunc(x / (2 * length))
    before = np.where(within_period < -length, within_period + 2 * length, -within_period - 1)
    after = np.where(within_period >= length, 2 * length - within_period - 1, within_period)
    return np.where(x < 0, before, after)


def _wrapped(x: Array, length: int) -> Array:
    """TensorFlow counts periods of `length - 1`, and moves by as many of `length`."""
    periods = np.trunc(np.abs(x) / max(length - 1, 1))
    return np.select([x < 0, x > length - 1], [x + length * (periods + 1), x - length * periods], x)


_FILL_MODES: dict[str, Callable[[Array, int], Array]] = {
    "CONSTANT": lambda x, length: x,
    "NEAREST": lambda x, length: np.clip(x, 0, length - 1),
    "REFLECT": lambda x, length: np.clip(_reflected(x, length), 0, length - 1),
    "WRAP": lambda x, length: np.clip(_wrapped(x, length), 0, length - 1),
}


def project(
    images: Array, transforms: Array, size: Array, fill_value: Array, *, interpolation: str, fill_mode: str
) -> Array:
    """A transform maps a pixel of the output to the place in the input that it shows."""
    require(interpolation in ("NEAREST", "BILINEAR"), f"there is no interpolation '{interpolation}'")
    require(fill_mode in _FILL_MODES, f"there is no fill mode '{fill_mode}'")
    require(images.ndim == 4, "the images must have four axes")
    require(
        transforms.shape in ((1, 8), (len(images), 8)), f"transforms {transforms.shape} do not fit the batch"
    )
    require(size.shape == (2,) and size.min() > 0, "the size must be two positive numbers")
    limit_elements((len(transforms), *size.tolist()))
    count, height, width, channels = images.shape
    fill = np.array(scalar(fill_value), np.float32).astype(images.dtype)
    if not images.size:
        return np.broadcast_to(fill, (count, *size.tolist(), channels))
    rows, columns = np.indices(size.tolist(), np.float32, sparse=True)
    t = transforms.T[..., None, None]
    depth = t[6] * columns + t[7] * rows + 1
    x = _FILL_MODES[fill_mode]((t[0] * columns + t[1] * rows + t[2]) / depth, width)
    y = _FILL_MODES[fill_mode]((t[3] * columns + t[4] * rows + t[5]) / depth, height)

    def read(at_y: Array, at_x: Array) -> Array:
        is_inside = (at_y >= 0) & (at_y < height) & (at_x >= 0) & (at_x < width)
        row, column = (np.where(is_inside, at, 0).astype(np.intp) for at in (at_y, at_x))
        return np.where(is_inside[..., None], images[np.arange(count)[:, None, None], row, column], fill)

    def blend(at: Array, pixels_at: Callable[[Array], Array]) -> Array:
        low, high = np.floor(at), np.floor(at) + 1
        before, after = (pixels_at(edge).astype(np.float32, copy=False) for edge in (low, high))
        return (high - at)[..., None] * before + (at - low)[..., None] * after

    if interpolation == "NEAREST":
        result = read(round_half_away(y), round_half_away(x))
    else:
        result = blend(y, lambda row: blend(x, partial(read, row))).astype(images.dtype)
    return np.where(depth[..., None] == 0, fill, result)


def project_onto_zeros(
    images: Array, transforms: Array, size: Array, *, interpolation: str, fill_mode: str
) -> Array:
    return project(images, transforms, size, np.zeros(()), interpolation=interpolation, fill_mode=fill_mode)


def project_shape(
    images: TensorInfo, transforms: TensorInfo, size: TensorInfo, *_: TensorInfo
) -> SymbolicShape:
    return resize_shape(images, size)


_PROJECTED = FLOATS | type_set("uint8 int32 int64")

# An integer pixel is a truncated float, so its last bit may show.
define(
    "ImageProjectiveTransformV2",
    kernel=project_onto_zeros,
    types=_PROJECTED,
    sized_by_values=True,
    varies_by_runtime=always,
    shape=project_shape,
)
define(
    "ImageProjectiveTransformV3",
    kernel=project,
    types=_PROJECTED,
    sized_by_values=True,
    varies_by_runtime=always,
    shape=project_shape,
)
