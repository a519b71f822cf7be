"""Convolutions, as matrix products over patches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.geometry.windows import windows
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.operands import sizes
from tfg_dialect.semantics.kernels.patches import channels_last, patches, restore_layout, spread
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import FLOATS, require_type, type_set
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []

_CONV_TYPES = FLOATS | type_set("int32")


@kernel("Conv2D", types=_CONV_TYPES)
@kernel("Conv3D", types=FLOATS)
@arithmetic
def convolve(
    x: Array,
    filters: Array,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> Array:
    x = channels_last(x, data_format)
    require(filters.ndim == x.ndim and filters.size, f"filter {filters.shape} does not fit {x.shape}")
    *window, depth, outputs = filters.shape
    groups = x.shape[-1] // depth
    require(
        groups and groups * depth == x.shape[-1] and outputs % groups == 0,
        f"filter {filters.shape} does not fit {x.shape[-1]} channels",
    )
    view = patches(x, windows(window, strides, padding, data_format, explicit_paddings, dilations))
    weights = filters.reshape(-1, groups, outputs // groups)
    result = np.empty((*view.shape[: x.ndim - 1], outputs), x.dtype)
    # One image at a time bounds the memory that the copied patches take.
    for image, target in zip(view, result, strict=True):
        columns = target.reshape(-1, groups, outputs // groups)
        for group in range(groups):
            rows = image[..., group * depth : (group + 1) * depth].reshape(-1, len(weights))
            np.matmul(np.ascontiguousarray(rows), weights[:, group], out=columns[:, group])
    return restore_layout(result, data_format)


@kernel("DepthwiseConv2dNative", types=FLOATS)
@arithmetic
def depthwise(
    x: Array,
    filters: Array,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> Array:
    x = channels_last(x, data_format)
    require(
        filters.ndim == 4 and filters.shape[2] == x.shape[3], f"filter {filters.shape} does not fit {x.shape}"
    )
    axes = windows(filters.shape[:2], strides, padding, data_format, explicit_paddings, dilations)
    require(axes[0].stride == axes[1].stride, "the strides of rows and columns must be equal")
    if filters.shape[3] != 1:
        x = np.repeat(x, filters.shape[3], -1)
    weights = filters.reshape(*filters.shape[:2], x.shape[3])
    return restore_layout(np.einsum("nhwijc,ijc->nhwc", patches(x, axes), weights), data_format)


@kernel("Conv2DBackpropInput")
def convolve_transposed(
    input_sizes: Array,
    filters: Array,
    gradient: Array,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> Array:
    require_type(filters.dtype, _CONV_TYPES)
    require(filters.ndim == 4, "the filter must have four axes")
    gradient, shape = channels_last(gradient, data_format), list(sizes(input_sizes))
    if len(shape) == 2:
        shape = [len(gradient), *shape, filters.shape[2]]
    else:
        shape.append(shape.pop(data_format.index("C")))
    if shape[-1] != filters.shape[2] and filters.shape[2] and shape[-1] % filters.shape[2] == 0:
        raise Unsupported("a grouped transposed convolution is not implemented")
    axes = windows(filters.shape[:2], strides, padding, data_format, explicit_paddings, dilations)
    transposed = arithmetic(lambda dy, weights: spread(np.tensordot(dy, weights, (3, 3)), shape, axes))
    return restore_layout(transposed(gradient, filters), data_format)


@kernel("Conv2DBackpropFilter", types=FLOATS)
@arithmetic
def filter_gradient(
    x: Array,
    filter_sizes: Array,
    gradient: Array,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
    dilations: Sequence[int] = (),
) -> Array:
    x, gradient, shape = (
        channels_last(x, data_format),
        channels_last(gradient, data_format),
        sizes(filter_sizes),
    )
    if shape[2] and shape[2] != x.shape[3] and x.shape[3] % shape[2] == 0:
        raise Unsupported("the gradient of a grouped convolution is not implemented")
    view = patches(x, windows(shape[:2], strides, padding, data_format, explicit_paddings, dilations))
    result = np.tensordot(view, gradient, ((0, 1, 2), (0, 1, 2)))
    require(result.shape == shape, f"the gradient does not fit a filter of shape {shape}")
    return result
