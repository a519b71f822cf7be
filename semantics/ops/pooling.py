"""Max and average pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import has_channels_first, spatial, window_attributes, windows
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, widen
from tfg_dialect.semantics.ops.kernel_support.operands import vector
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches, restore_layout, taps
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import POOLING_2D, POOLING_3D
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS, lowest, type_set
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, exact_quotient
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape, window_count
from tfg_dialect.semantics.ops.shape_support.symbols import Size, multiply
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["pool_shape"]


def max_pool(
    x: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
) -> Array:
    image, floor = widen(channels_last(x, data_format)), lowest(x.dtype)
    if (depth := ksize[data_format.index("C")]) > 1:
        require(x.ndim == 4 and math.prod(ksize) == depth, "it cannot pool across both channels and space")
        require(strides[data_format.index("C")] == depth, "the stride across channels must equal the window")
        if math.prod(strides) != depth:
            raise Unsupported("pooling across channels is not implemented with strides in space")
        groups = image.reshape(*image.shape[:-1], image.shape[-1] // depth, depth)
        return restore_layout(groups.max(-1).astype(x.dtype, copy=False), data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    # The maximum starts from the least finite value, which hides minus infinity. It passes over NaN.
    pooled = reduce(np.fmax, taps(patches(image, axes, floor)), np.array(floor, image.dtype))
    return restore_layout(pooled.astype(x.dtype, copy=False), data_format)


def pool_shape(
    x: TensorInfo,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
    explicit_paddings: Sequence[int] = (),
) -> PartialShape:
    if "VECT" in data_format:
        return None
    batch, *lengths, channels = image_dims(x, data_format)
    if (depth := ksize[data_format.index("C")]) > 1:
        return image_shape([batch, *lengths, exact_quotient(channels, depth)], data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
    return image_shape([batch, *map(window_count, axes, lengths), channels], data_format)


def pool_flops(node: NodeShapes) -> Size:
    return multiply([*node.output(), *node.attrs["ksize"]])


def max_pool_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.MaxPoolGrad(*node.inputs, *node.outputs, dy, **window_attributes(node.attrs))]


define(
    "MaxPool",
    kernel=max_pool,
    types=REALS - type_set("uint32 uint64"),
    cpu_refuses=has_channels_first,
    shape=pool_shape,
    gradient=max_pool_gradient,
    sample_attrs=POOLING_2D,
    flops=pool_flops,
)


def max_pool_3d_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.MaxPool3DGrad(*node.inputs, *node.outputs, dy, **window_attributes(node.attrs))]


define(
    "MaxPool3D",
    kernel=max_pool,
    types=type_set("float32 bfloat16"),
    cpu_refuses=has_channels_first,
    shape=pool_shape,
    gradient=max_pool_3d_gradient,
    sample_attrs=POOLING_3D,
    flops=pool_flops,
)


def max_pool_v2(x: Array, ksize: Array, strides: Array, *, padding: str, data_format: str = "NHWC") -> Array:
    return max_pool(x, ksize=vector(ksize), strides=vector(strides), padding=padding, data_format=data_format)


def max_pool_v2_shape(
    x: TensorInfo, ksize: TensorInfo, strides: TensorInfo, *, padding: str, data_format: str = "NHWC"
) -> PartialShape:
    if ksize.integers is None or strides.integers is None:
        return None if "VECT" in data_format else (x.dims(4)[0], None, None, None)
    return pool_shape(
        x, ksize=ksize.integers, strides=strides.integers, padding=padding, data_format=data_format
    )


def max_pool_v2_flops(node: NodeShapes) -> Size:
    if (window := node.inputs[1].integers) is None:
        raise Unsupported("the window is not constant")
    return multiply([*node.output(), *window])


def max_pool_v2_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, *window = node.inputs
    return [g.MaxPoolGradV2(x, *node.outputs, dy, *window, **window_attributes(node.attrs)), None, None]


define(
    "MaxPoolV2",
    kernel=max_pool_v2,
    types=REALS - type_set("uint32 uint64"),
    cpu_refuses=has_channels_first,
    shape=max_pool_v2_shape,
    gradient=max_pool_v2_gradient,
    flops=max_pool_v2_flops,
)


@arithmetic
def average_pool(
    x: Array, *, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str = "NHWC"
) -> Array:
    """Padding does not count towards the average."""
    x = channels_last(x, data_format)
    axes = windows(spatial(ksize, data_format), strides, padding, data_format)
    ones = np.ones((1, *x.shape[1:-1], 1), x.dtype)
    totals, counts = (reduce(np.add, taps(patches(image, axes))) for image in (x, ones))
    return restore_layout(totals / counts, data_format)


def average_pool_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.AvgPoolGrad(g.Shape(*node.inputs), dy, **window_attributes(node.attrs))]


define(
    "AvgPool",
    kernel=average_pool,
    types=FLOATS,
    cpu_refuses=has_channels_first,
    shape=pool_shape,
    gradient=average_pool_gradient,
    sample_attrs=POOLING_2D,
    flops=pool_flops,
)


def average_pool_3d_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.AvgPool3DGrad(g.Shape(*node.inputs), dy, **window_attributes(node.attrs))]


define(
    "AvgPool3D",
    kernel=average_pool,
    types=type_set("float32 bfloat16"),
    cpu_refuses=has_channels_first,
    shape=pool_shape,
    gradient=average_pool_3d_gradient,
    sample_attrs=POOLING_3D,
    flops=pool_flops,
)
