"""The gradients of batch norm and of local response normalization."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, flush_subnormals, widen
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, restore_layout
from tfg_dialect.semantics.ops.kernel_support.type_sets import HALVES, type_set
from tfg_dialect.semantics.ops.normalization import sum_of_neighbours
from tfg_dialect.semantics.ops.reductions import sum_over
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.image_dims import image_dims, image_shape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def batch_norm_gradients(
    dy: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    *_: Array,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> list[Array]:
    """By the input, the scale and the offset. Two empty outputs follow them."""
    require_same_shape(dy, x)
    gradient, image = (widen(channels_last(value, data_format)) for value in (dy, x))
    for values in scale, mean, variance:
        require(
            values.shape == image.shape[-1:],
            f"a per-channel input has shape {values.shape}, but there are {image.shape[-1]} channels",
        )
    axes, inverse_deviation = tuple(range(x.ndim - 1)), 1 / np.sqrt(variance + epsilon)
    normalized = (image - mean) * inverse_deviation
    by_scale, by_offset = sum_over(gradient * normalized, axes), sum_over(gradient, axes)
    if is_training:  # The mean and the variance then depend on the input too.
        gradient = gradient - (by_offset + normalized * by_scale) / math.prod(image.shape[:-1])
    by_input = flush_subnormals(gradient * (scale * inverse_deviation)).astype(x.dtype)
    return [restore_layout(by_input, data_format), by_scale, by_offset, scale[:0], scale[:0]]


def batch_norm_gradients_shape(
    dy: TensorInfo, x: TensorInfo, scale: TensorInfo, *_: TensorInfo, data_format: str
) -> list[PartialShape]:
    *outer, channels = image_dims(TensorInfo(all_alike(dy, x)), data_format)
    channels = merge_dims(channels, *scale.dims(1))
    return [image_shape([*outer, channels], data_format), (channels,), (channels,), (0,), (0,)]


define(
    "FusedBatchNormGrad",
    "FusedBatchNormGradV2",
    "FusedBatchNormGradV3",
    kernel=batch_norm_gradients,
    types=HALVES | type_set("float32"),
    shape=batch_norm_gradients_shape,
)


@arithmetic
def local_response_gradient(
    dy: Array, x: Array, y: Array, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Array:
    require_same_shape(dy, x, y)
    norm = bias + alpha * sum_of_neighbours(np.square(x), depth_radius)
    return dy * norm**-beta - 2 * alpha * beta * x * sum_of_neighbours(dy * y / norm, depth_radius)


def local_response_gradient_shape(*inputs: TensorInfo) -> SymbolicShape:
    return TensorInfo(all_alike(*inputs)).dims(4)


define(
    "LRNGrad",
    kernel=local_response_gradient,
    types=type_set("float16 float32"),
    shape=local_response_gradient_shape,
)
