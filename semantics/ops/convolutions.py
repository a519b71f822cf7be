"""Ordinary and depthwise convolutions. The kernels compute them as matrix products over image patches."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import (
    has_channels_first,
    is_dilated_or_has_channels_first,
    window_attributes,
    windows,
)
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches, restore_layout
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import CONVOLUTION_2D, CONVOLUTION_3D
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, type_set
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    PartialShape,
    exact_quotient,
    merge_dims,
    product,
)
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes, multiply_adds
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape, window_count
from tfg_dialect.semantics.ops.shape_support.symbols import Size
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


def convolve_flops(node: NodeShapes) -> Size:
    """Products with padding count too."""
    return multiply_adds(*node.output(), *node.input(1)[:-1])


def _gradient_rule(by_input: str, by_filter: str) -> Callable[..., Gradients]:
    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        (x, filters), attrs = node.inputs, window_attributes(node.attrs)
        return [
            g.node(by_input, g.Shape(x), filters, dy, **attrs).outputs[0],
            g.node(by_filter, x, g.Shape(filters), dy, **attrs).outputs[0],
        ]

    return rule


define(
    "Conv2D",
    kernel=convolve,
    types=_CONV_TYPES,
    cpu_refuses=has_channels_first,
    shape=convolve_shape,
    gradient=_gradient_rule("Conv2DBackpropInput", "Conv2DBackpropFilter"),
    sample_attrs=CONVOLUTION_2D,
    flops=convolve_flops,
)

define(
    "Conv3D",
    kernel=convolve,
    types=FLOATS,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=convolve_shape,
    gradient=_gradient_rule("Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    sample_attrs=CONVOLUTION_3D,
    flops=convolve_flops,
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
    gradient=_gradient_rule("DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"),
    sample_attrs=CONVOLUTION_2D,
    flops=lambda node: multiply_adds(*node.output(), *node.input(1)[:2]),
)
