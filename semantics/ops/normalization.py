"""Batch norm and local response normalization."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, flush_subnormals, widen
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, restore_layout
from tfg_dialect.semantics.ops.kernel_support.type_sets import HALVES, type_set
from tfg_dialect.semantics.ops.shape_support.common_rules import like_image
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.flop_rules import NodeShapes
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape
from tfg_dialect.semantics.ops.shape_support.symbols import Size, multiply
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["sum_of_neighbours"]


def batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float = 1e-4,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Array]:
    """The outputs are the result, the running mean and variance, and those that normalized this batch."""
    image = widen(channels_last(x, data_format))
    uses_history = not is_training or exponential_avg_factor != 1
    for values in (scale, offset, mean, variance) if uses_history else (scale, offset):
        require(
            values.shape == image.shape[-1:],
            f"a per-channel input has shape {values.shape}, but there are {image.shape[-1]} channels",
        )
    running = [mean, variance]
    if is_training:
        count, axes = math.prod(image.shape[:-1]), tuple(range(x.ndim - 1))
        mean = (image.sum(axes, np.float64) / count).astype(np.float32)
        variance = (np.square(image - mean).sum(axes, np.float64) / count).astype(np.float32)
        latest = [mean, variance * (count / max(count - 1, 1))]
        weight = exponential_avg_factor
        running = (
            [(1 - weight) * old + weight * new for old, new in zip(running, latest, strict=True)]
            if uses_history
            else latest
        )
    result = (image - mean) * (scale / np.sqrt(variance + epsilon)) + offset
    return [
        restore_layout(flush_subnormals(result).astype(x.dtype, copy=False), data_format),
        *running,
        mean,
        variance,
    ]


def batch_norm_shape(
    x: TensorInfo, scale: TensorInfo, offset: TensorInfo, *_: TensorInfo, data_format: str = "NHWC"
) -> list[PartialShape]:
    *outer, channels = image_dims(x, data_format)
    channels = merge_dims(channels, *scale.dims(1), *offset.dims(1))
    return [image_shape([*outer, channels], data_format), *[(channels,)] * 4]


def batch_norm_flops(node: NodeShapes) -> Size:
    """Each element is centered, scaled and shifted, and each channel's scale takes three operations more.

    In training, the mean takes one more for each element, and the variance three.
    """
    per_element = 7 if node.attrs["is_training"] else 3
    return multiply([per_element, *node.output()]) + multiply([3, *node.output(1)])


def _gradient_rule(op_type: str) -> Callable[..., Gradients]:
    def rule(g: Backward, node: NodeOp, dy: SSAValue, *_: SSAValue) -> Gradients:
        """As in TensorFlow, nothing flows through the statistics."""
        attrs = {name: node.attr(name) for name in ("epsilon", "data_format", "is_training")}
        statistics = (node.outputs if attrs["is_training"] else node.inputs)[3:5]
        gradients = g.node(op_type, dy, *node.inputs[:2], *statistics, *node.outputs[5:], **attrs).outputs
        return [*gradients[:3], None, None]

    return rule


_VECTORS = {name: [1] for name in ("scale", "offset", "mean", "variance")}

define(
    "FusedBatchNorm",
    kernel=batch_norm,
    types=type_set("float32"),
    shape=batch_norm_shape,
    gradient=_gradient_rule("FusedBatchNormGrad"),
    flops=batch_norm_flops,
    input_ranks=_VECTORS,
)

_MIXED = HALVES | type_set("float32")

define(
    "FusedBatchNormV2",
    kernel=batch_norm,
    types=_MIXED,
    shape=batch_norm_shape,
    gradient=_gradient_rule("FusedBatchNormGradV2"),
    flops=batch_norm_flops,
    input_ranks=_VECTORS,
)


def batch_norm_v3(
    *inputs: Array,
    epsilon: float = 1e-4,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> list[Array]:
    """The sixth output is scratch space that only a GPU fills."""
    outputs = batch_norm(
        *inputs,
        epsilon=epsilon,
        exponential_avg_factor=exponential_avg_factor,
        data_format=data_format,
        is_training=is_training,
    )
    return [*outputs, np.zeros((), np.float32)]


def batch_norm_v3_shape(*inputs: TensorInfo, data_format: str = "NHWC") -> list[PartialShape]:
    return [*batch_norm_shape(*inputs, data_format=data_format), None]


define(
    "FusedBatchNormV3",
    kernel=batch_norm_v3,
    types=_MIXED,
    shape=batch_norm_v3_shape,
    gradient=_gradient_rule("FusedBatchNormGradV3"),
    flops=batch_norm_flops,
    input_ranks=_VECTORS,
)


def sum_of_neighbours(x: Array, radius: int) -> Array:
    """For each channel of an image, the sum of those that are at most `radius` away."""
    require(x.ndim == 4, "the input must have four axes")
    radius = min(radius, x.shape[3])
    padded = np.pad(x, [(0, 0)] * 3 + [(radius, radius)])
    return reduce(np.add, (padded[..., i : i + x.shape[3]] for i in range(2 * radius + 1)))


@arithmetic
def local_response_norm(
    x: Array, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5
) -> Array:
    require(depth_radius < 2**31, "depth_radius is too large")
    return x * (bias + alpha * sum_of_neighbours(np.square(x), depth_radius)) ** -beta


def local_response_flops(node: NodeShapes) -> Size:
    """The sum over the neighbours, and five operations around it."""
    return multiply([2 * node.attrs["depth_radius"] + 5, *node.output()])


def local_response_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    attrs = {name: node.attr(name) for name in ("depth_radius", "bias", "alpha", "beta")}
    return [g.LRNGrad(dy, *node.inputs, *node.outputs, **attrs)]


define(
    "LRN",
    kernel=local_response_norm,
    types=type_set("float16 float32"),
    shape=like_image,
    gradient=local_response_gradient,
    flops=local_response_flops,
)
