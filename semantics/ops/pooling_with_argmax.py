"""Max pooling that also returns the position of each maximum, and its gradient."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.windows import spatial, window_attributes, windows
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, widen
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range
from tfg_dialect.semantics.ops.kernel_support.patches import channels_last, patches
from tfg_dialect.semantics.ops.kernel_support.sample_attributes import POOLING_2D
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS
from tfg_dialect.semantics.ops.pooling import pool_shape
from tfg_dialect.semantics.ops.pooling_gradients import add_at, places_of_maxima
from tfg_dialect.semantics.ops.shape_support.common_rules import like_image
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def max_pool_with_argmax(
    x: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool,
    Targmax: DType,
) -> list[Array]:
    require(x.size, "the input is empty")
    axes = windows(spatial(ksize, "NHWC"), strides, padding, "NHWC")
    places = places_of_maxima(widen(channels_last(x, "NHWC")), axes)
    indices = places if include_batch_in_index else places % x[0].size
    return [x.ravel()[places], indices.astype(Targmax.numpy)]


def max_pool_with_argmax_shape(
    x: TensorInfo, *, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[PartialShape]:
    return [TensorInfo.of_shape(pool_shape(x, ksize=ksize, strides=strides, padding=padding)).shape] * 2


def max_pool_with_argmax_gradient(g: Backward, node: NodeOp, dy: SSAValue, _: SSAValue) -> Gradients:
    attrs = window_attributes(node.attrs) | {"include_batch_in_index": node.attr("include_batch_in_index")}
    return [g.MaxPoolGradWithArgmax(node.inputs[0], dy, node.outputs[1], **attrs)]


define(
    "MaxPoolWithArgmax",
    kernel=max_pool_with_argmax,
    types=REALS,
    shape=max_pool_with_argmax_shape,
    gradient=max_pool_with_argmax_gradient,
    sample_attrs=POOLING_2D,
)


@arithmetic
def gradient_with_argmax(
    x: Array,
    gradient: Array,
    indices: Array,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    include_batch_in_index: bool,
) -> Array:
    view = patches(channels_last(x, "NHWC"), windows(spatial(ksize, "NHWC"), strides, padding, "NHWC"))
    require(indices.shape == (*view.shape[:3], x.shape[3]), f"the indices do not fit shape {x.shape}")
    if not include_batch_in_index:
        indices = indices + np.arange(len(x)).reshape(-1, 1, 1, 1) * math.prod(x.shape[1:])
    require_in_range(indices, x.size)
    return add_at(indices, gradient, x.shape)


define("MaxPoolGradWithArgmax", kernel=gradient_with_argmax, types=REALS, shape=like_image)
