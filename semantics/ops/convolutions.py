"""Convolutions, as matrix products over patches."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import (
    has_channels_first,
    is_dilated_or_has_channels_first,
    windows,
)
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import sizes
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches, restore_layout, spread
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, require_type, type_set
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    PartialShape,
    SymbolicShape,
    exact_quotient,
    merge_dims,
    merge_shapes,
    product,
)
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape, window_count
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["convolve_shape"]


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


_CONV_TYPES = FLOATS | type_set("int32")


def _convolution_shape(channels_of: Callable[[Dim, Dim, Dim], Dim]) -> Callable[..., PartialShape]:
    def rule(
        x: TensorInfo,
        filters: TensorInfo,
        *_: TensorInfo,
        strides: Sequence[int],
        padding: str,
        data_format: str = "NHWC",
        explicit_paddings: Sequence[int] = (),
        dilations: Sequence[int] = (),
    ) -> PartialShape:
        if "VECT" in data_format:
            return None
        batch, *lengths, channels = image_dims(x, data_format)
        *sizes, depth, outputs = filters.dims(len(data_format))
        # Under SAME padding the window's size does not matter, so 1 can stand for an unknown one.
        numbers = [size if isinstance(size, int) else 1 for size in sizes]
        axes = windows(numbers, strides, padding, data_format, explicit_paddings, dilations)
        counts = [
            window_count(window, length) if window.size == size or padding == "SAME" else None
            for window, length, size in zip(axes, lengths, sizes, strict=True)
        ]
        return image_shape([batch, *counts, channels_of(channels, depth, outputs)], data_format)

    return rule


def _grouped_channels(channels: Dim, depth: Dim, outputs: Dim) -> Dim:
    exact_quotient(channels, depth)
    return outputs


convolve_shape = _convolution_shape(_grouped_channels)

define("Conv2D", kernel=convolve, types=_CONV_TYPES, cpu_refuses=has_channels_first, shape=convolve_shape)

define(
    "Conv3D",
    kernel=convolve,
    types=FLOATS,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=convolve_shape,
)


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


define(
    "DepthwiseConv2dNative",
    kernel=depthwise,
    types=FLOATS,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=_convolution_shape(lambda channels, depth, copies: product([merge_dims(channels, depth), copies])),
)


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


def convolve_transposed_shape(
    sizes: TensorInfo, filters: TensorInfo, gradient: TensorInfo, *, data_format: str = "NHWC"
) -> PartialShape:
    batch, dims = image_dims(gradient, data_format)[0], sizes.as_shape()
    if dims is not None and len(dims) == 2:
        return image_shape([batch, *dims, filters.dims(4)[2]], data_format)
    return merge_shapes(dims, (batch, None, None, None))


define(
    "Conv2DBackpropInput",
    kernel=convolve_transposed,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=convolve_transposed_shape,
)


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


def filter_gradient_shape(x: TensorInfo, sizes: TensorInfo, gradient: TensorInfo) -> SymbolicShape:
    return TensorInfo(sizes.as_shape()).dims(4)


define(
    "Conv2DBackpropFilter",
    kernel=filter_gradient,
    types=FLOATS,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=filter_gradient_shape,
)
