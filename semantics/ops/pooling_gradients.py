"""The gradients of pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import (
    Window,
    has_channels_first,
    spatial,
    windows,
)
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, widen
from tfg_dialect.semantics.ops.kernel_support.operands import (
    require_same_shape,
    sizes,
    vector,
)
from tfg_dialect.semantics.ops.kernel_support.patches import (
    channels_last,
    patches,
    restore_layout,
    spread,
    taps,
)
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import POOLING_2D, POOLING_3D
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS, require_type, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import like_image
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["add_at", "places_of_maxima"]

_VOLUME_TYPES = type_set("float32 bfloat16")


def places_of_maxima(x: Array, axes: Sequence[Window]) -> Array:
    """For each window, the index in the flattened image of its first maximum. A NaN wins only if it is first."""
    places = patches(np.arange(x.size).reshape(x.shape), axes, -1)
    best_value, best_place = np.zeros((), x.dtype), np.array(-1)
    for value, place in zip(taps(patches(x, axes)), taps(places), strict=True):
        is_better = (place >= 0) & ((best_place < 0) | (value > best_value))
        best_value, best_place = (
            np.where(is_better, value, best_value),
            np.where(is_better, place, best_place),
        )
    if (best_place < 0).any():
        raise Unsupported("a window lies wholly in the padding")
    return best_place


def add_at(places: Array, gradient: Array, shape: Sequence[int]) -> Array:
    require_same_shape(places, gradient)
    result = np.zeros(math.prod(shape), gradient.dtype)
    np.add.at(result, places.ravel(), gradient.ravel())
    return result.reshape(shape)


@arithmetic
def max_pool_gradient(
    x: Array,
    pooled: Array,
    gradient: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
) -> Array:
    require_same_shape(pooled, gradient)
    x, gradient = channels_last(x, data_format), channels_last(gradient, data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    return restore_layout(add_at(places_of_maxima(x, axes), gradient, x.shape), data_format)


define(
    "MaxPoolGrad",
    kernel=max_pool_gradient,
    types=REALS,
    cpu_refuses=has_channels_first,
    shape=like_image,
    sample_attrs=POOLING_2D,
)


def max_pool_gradient_v2(
    x: Array, pooled: Array, gradient: Array, ksize: Array, strides: Array, *, padding: str, data_format: str
) -> Array:
    return max_pool_gradient(
        x,
        pooled,
        gradient,
        ksize=vector(ksize),
        strides=vector(strides),
        padding=padding,
        data_format=data_format,
    )


define(
    "MaxPoolGradV2",
    kernel=max_pool_gradient_v2,
    types=REALS,
    cpu_refuses=has_channels_first,
    shape=like_image,
)


def max_pool_second_gradient(
    x: Array,
    pooled: Array,
    gradient: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
) -> Array:
    """Picks from `gradient` where the pooling picked from `x`."""
    require_same_shape(x, gradient)
    x, gradient = channels_last(x, data_format), channels_last(gradient, data_format)
    places = places_of_maxima(widen(x), windows(spatial(ksize, data_format), strides, padding, data_format))
    if not np.array_equal(x.ravel()[places], channels_last(pooled, data_format)):
        raise Unsupported("the given maxima are not those of the input")
    return restore_layout(gradient.ravel()[places], data_format)


def like_pooled(x: TensorInfo, pooled: TensorInfo, gradient: TensorInfo) -> SymbolicShape:
    return pooled.dims(4)


define(
    "MaxPoolGradGrad",
    kernel=max_pool_second_gradient,
    types=REALS,
    cpu_refuses=has_channels_first,
    shape=like_pooled,
)


@arithmetic
def max_pool_3d_gradient(
    *volumes: Array, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> Array:
    """Unlike in two dimensions, every element that is close to its window's maximum gets the whole gradient."""
    x, pooled, gradient = (channels_last(volume, data_format) for volume in volumes)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format)
    view = patches(x, axes)
    require(
        pooled.shape == gradient.shape == (*view.shape[:4], x.shape[4]),
        f"the gradient does not fit an input of shape {x.shape}",
    )
    each_place = np.s_[..., None, None, None, :]
    is_maximum = np.abs(view - pooled[each_place]) < 1e-5
    return restore_layout(spread(np.where(is_maximum, gradient[each_place], 0), x.shape, axes), data_format)


def like_volume(x: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return x.dims(5)


define(
    "MaxPool3DGrad",
    kernel=max_pool_3d_gradient,
    types=_VOLUME_TYPES,
    cpu_refuses=has_channels_first,
    shape=like_volume,
    sample_attrs=POOLING_3D,
)


def average_pool_gradient(
    input_shape: Array,
    gradient: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str,
) -> Array:
    require_type(gradient.dtype, FLOATS if len(data_format) == 4 else _VOLUME_TYPES)
    shape = list(sizes(input_shape))
    require(len(shape) == len(data_format), f"shape {shape} does not fit {data_format}")
    shape.append(shape.pop(data_format.index("C")))
    axes = windows(window := spatial(ksize, data_format), strides, padding, data_format)

    @arithmetic
    def share_out(dy: Array) -> Array:
        counts = reduce(np.add, taps(patches(np.ones((1, *shape[1:-1], 1), dy.dtype), axes)))
        if counts.shape[1:-1] != dy.shape[1:-1]:
            raise Unsupported(
                f"the gradient does not fit an input of shape {shape}; TensorFlow does not check this"
            )
        shares = (dy / counts).reshape(*dy.shape[:-1], *[1] * len(window), dy.shape[-1])
        return spread(np.broadcast_to(shares, (*dy.shape[:-1], *window, dy.shape[-1])), shape, axes)

    return restore_layout(share_out(channels_last(gradient, data_format)), data_format)


def average_pool_gradient_shape(
    shape: TensorInfo, gradient: TensorInfo, *, data_format: str
) -> SymbolicShape:
    return TensorInfo(shape.as_shape()).dims(len(data_format))


define(
    "AvgPoolGrad",
    kernel=average_pool_gradient,
    sized_by_values=True,
    cpu_refuses=has_channels_first,
    shape=average_pool_gradient_shape,
    sample_attrs=POOLING_2D,
)

define(
    "AvgPool3DGrad",
    kernel=average_pool_gradient,
    sized_by_values=True,
    cpu_refuses=has_channels_first,
    shape=average_pool_gradient_shape,
    sample_attrs=POOLING_3D,
)
