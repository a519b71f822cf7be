"""The gradients of convolutions with respect to the input (the transposed convolution) and to the filter."""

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
    Window,
    is_dilated_or_has_channels_first,
    window_attributes,
    windows,
)
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import sizes
from tfg_dialect.semantics.ops.kernel_support.patches import (
    channels_last,
    patches,
    restore_layout,
    spread,
    taps,
)
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import CONVOLUTION_2D, CONVOLUTION_3D
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, require_type, type_set
from tfg_dialect.semantics.ops.shape_support.dims import Dim, PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes, multiply_adds
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape
from tfg_dialect.semantics.ops.shape_support.symbols import Size
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _group_count(channels: int, filter_shape: Sequence[int], gradient: Array) -> int:
    *_, depth, outputs = filter_shape
    groups = channels // depth if depth else 0
    require(
        groups and groups * depth == channels and outputs % groups == 0 and gradient.shape[-1] == outputs,
        f"filter {tuple(filter_shape)} does not map {channels} channels to {gradient.shape[-1]}",
    )
    return groups


def _require_depthwise(channels: int, filter_shape: Sequence[int], gradient: Array) -> None:
    *_, depth, copies = filter_shape
    require(
        depth == channels and depth * copies == gradient.shape[-1],
        f"filter {tuple(filter_shape)} does not map {channels} channels to {gradient.shape[-1]}",
    )


def _dense_patch_gradients(gradient: Array, filters: Array, channels: int) -> Array:
    groups = _group_count(channels, filters.shape, gradient)
    pairs = zip(np.split(gradient, groups, -1), np.split(filters, groups, -1), strict=True)
    parts = [np.tensordot(dy, weights, (-1, -1)) for dy, weights in pairs]
    return parts[0] if groups == 1 else np.concatenate(parts, -1)


def _depthwise_patch_gradients(gradient: Array, filters: Array, channels: int) -> Array:
    _require_depthwise(channels, filters.shape, gradient)
    return np.einsum("nhwcm,ijcm->nhwijc", gradient.reshape(*gradient.shape[:3], *filters.shape[2:]), filters)


def _by_input(patch_gradients: Callable[[Array, Array, int], Array]) -> Callable[..., Array]:
    def input_gradient(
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
        require_type(filters.dtype, FLOATS | type_set("int32"))
        gradient, shape = channels_last(gradient, data_format), list(sizes(input_sizes))
        require(filters.ndim == gradient.ndim, f"the filter must have {gradient.ndim} axes")
        if len(shape) == 2:
            shape = [len(gradient), *shape, filters.shape[2]]
        else:
            shape.append(shape.pop(data_format.index("C")))
        require(len(shape) == gradient.ndim, f"the input must have {gradient.ndim} axes")
        axes = windows(filters.shape[:-2], strides, padding, data_format, explicit_paddings, dilations)
        transposed = arithmetic(lambda dy, w: spread(patch_gradients(dy, w, shape[-1]), shape, axes))
        return restore_layout(transposed(gradient, filters), data_format)

    return input_gradient


def input_gradient_shape(
    sizes: TensorInfo, filters: TensorInfo, gradient: TensorInfo, *, data_format: str = "NHWC"
) -> PartialShape:
    batch, dims = image_dims(gradient, data_format)[0], sizes.as_shape()
    if dims is not None and len(dims) == 2:
        return image_shape([batch, *dims, filters.dims(4)[2]], data_format)
    return merge_shapes(dims, (batch, *[None] * (len(data_format) - 1)))


def _flops(node: NodeShapes, window: Sequence[Dim]) -> Size:
    """As in the convolution, each element of the incoming gradient meets one `window` of the filter."""
    return multiply_adds(*node.input(2), *window)


def _transposed_rule(convolution: str, by_filter: str) -> Callable[..., Gradients]:
    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        (_, filters, x), attrs = node.inputs, window_attributes(node.attrs)
        return [
            None,
            g.node(by_filter, dy, g.Shape(filters), x, **attrs).outputs[0],
            g.node(convolution, dy, filters, **attrs).outputs[0],
        ]

    return rule


_dense_by_input = _by_input(_dense_patch_gradients)

define(
    "Conv2DBackpropInput",
    kernel=_dense_by_input,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=input_gradient_shape,
    gradient=_transposed_rule("Conv2D", "Conv2DBackpropFilter"),
    input_ranks={"input_sizes": [1], "filter": [4], "out_backprop": [4]},
    sample_attrs=CONVOLUTION_2D,
    flops=lambda node: _flops(node, node.input(1)[:-1]),
)

define(
    "Conv3DBackpropInputV2",
    kernel=_dense_by_input,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=input_gradient_shape,
    gradient=_transposed_rule("Conv3D", "Conv3DBackpropFilterV2"),
    input_ranks={"input_sizes": [1], "filter": [5], "out_backprop": [5]},
    sample_attrs=CONVOLUTION_3D,
    flops=lambda node: _flops(node, node.input(1)[:-1]),
)

define(
    "DepthwiseConv2dNativeBackpropInput",
    kernel=_by_input(_depthwise_patch_gradients),
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=input_gradient_shape,
    gradient=_transposed_rule("DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropFilter"),
    sample_attrs=CONVOLUTION_2D,
    flops=lambda node: _flops(node, node.input(1)[:2]),
)


def _dense_weight_gradients(view: Array, gradient: Array, shape: Sequence[int]) -> Array:
    groups, summed = _group_count(view.shape[-1], shape, gradient), range(gradient.ndim - 1)
    pairs = zip(np.split(view, groups, -1), np.split(gradient, groups, -1), strict=True)
    return np.concatenate([np.tensordot(x, dy, (summed, summed)) for x, dy in pairs], -1)


def _depthwise_weight_gradients(view: Array, gradient: Array, shape: Sequence[int]) -> Array:
    _require_depthwise(view.shape[-1], shape, gradient)
    by_copy = gradient.reshape(*gradient.shape[:3], *shape[2:])
    return np.stack([np.einsum("nhwc,nhwcm->cm", x, by_copy) for x in taps(view)]).reshape(shape)


def _require_same_positions(x: Array, gradient: Array, axes: Sequence[Window]) -> None:
    counts = len(x), *(window.positions(length) for window, length in zip(axes, x.shape[1:-1], strict=True))
    require(counts == gradient.shape[:-1], f"the gradient does not fit an input of shape {x.shape}")


def _by_filter(weight_gradients: Callable[[Array, Array, Sequence[int]], Array]) -> Callable[..., Array]:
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
        x, gradient = channels_last(x, data_format), channels_last(gradient, data_format)
        shape = sizes(filter_sizes)
        require(len(shape) == x.ndim, f"the filter must have {x.ndim} axes")
        axes = windows(shape[:-2], strides, padding, data_format, explicit_paddings, dilations)
        _require_same_positions(x, gradient, axes)
        return weight_gradients(patches(x, axes), gradient, shape)

    return filter_gradient


def filter_gradient_shape(
    x: TensorInfo, sizes: TensorInfo, gradient: TensorInfo, *, data_format: str = "NHWC"
) -> SymbolicShape:
    return TensorInfo(sizes.as_shape()).dims(len(data_format))


_dense_by_filter = _by_filter(_dense_weight_gradients)

define(
    "Conv2DBackpropFilter",
    kernel=_dense_by_filter,
    types=FLOATS,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=filter_gradient_shape,
    sample_attrs=CONVOLUTION_2D,
    flops=lambda node: _flops(node, node.output()[:-1]),
)

define(
    "Conv3DBackpropFilterV2",
    kernel=_dense_by_filter,
    types=FLOATS,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=filter_gradient_shape,
    sample_attrs=CONVOLUTION_3D,
)

define(
    "DepthwiseConv2dNativeBackpropFilter",
    kernel=_by_filter(_depthwise_weight_gradients),
    types=FLOATS,
    sized_by_values=True,
    cpu_refuses=is_dilated_or_has_channels_first,
    shape=filter_gradient_shape,
    sample_attrs=CONVOLUTION_2D,
    flops=lambda node: _flops(node, node.output()[:2]),
)
