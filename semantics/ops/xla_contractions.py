"""XLA's general products and convolutions."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, binary
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS, require_type
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.xla import pad_and_dilate, parse_numbers

__all__: list[str] = []


def _free_axes(rank: int, batch: Sequence[int], contracted: Sequence[int]) -> list[int]:
    used = distinct_axes([*batch, *contracted], rank)
    return [axis for axis in range(rank) if axis not in used]


def _in_result_type(x: Array, y: Array, dtype: DType | None) -> list[Array]:
    """Narrow operands may be summed in a wider type."""
    require_type(y.dtype, NUMBERS)
    return [x, y] if dtype is None else [x.astype(dtype.numpy), y.astype(dtype.numpy)]


def dot(x: Array, y: Array, *, dimension_numbers: str, preferred_element_type: DType | None = None) -> Array:
    """The result has the batch axes, then the free axes of each operand."""

    def as_matrices(operand: Array, batch: Sequence[int], summed: Sequence[int]) -> Array:
        groups = list(batch), _free_axes(operand.ndim, batch, summed), list(summed)
        return operand.transpose([*itertools.chain(*groups)]).reshape(
            [math.prod(operand.shape[a] for a in axes) for axes in groups]
        )

    shape = dot_shape(TensorInfo(x.shape), TensorInfo(y.shape), dimension_numbers=dimension_numbers)
    numbers = parse_numbers("Dot", dimension_numbers)
    x, y = _in_result_type(x, y, preferred_element_type)
    left = as_matrices(x, numbers.lhs_batch_dimensions, numbers.lhs_contracting_dimensions)
    right = as_matrices(y, numbers.rhs_batch_dimensions, numbers.rhs_contracting_dimensions)
    return binary(np.matmul)(left, right.swapaxes(1, 2)).reshape(sizes(np.array(shape, np.int64)))


def dot_shape(x: TensorInfo, y: TensorInfo, *, dimension_numbers: str) -> SymbolicShape:
    numbers, left, right = parse_numbers("Dot", dimension_numbers), x.shape, y.shape
    if left is None or right is None:
        return None
    batch = numbers.lhs_batch_dimensions, numbers.rhs_batch_dimensions
    summed = numbers.lhs_contracting_dimensions, numbers.rhs_contracting_dimensions
    shared, _ = (
        [merge_dims(left[a], right[b]) for a, b in zip(*axes, strict=True)] for axes in (batch, summed)
    )
    free = (
        dims[axis]
        for i, dims in enumerate((left, right))
        for axis in _free_axes(len(dims), batch[i], summed[i])
    )
    return (*shared, *free)


define("XlaDotV2", "XlaDot", kernel=dot, types=NUMBERS, cpu_refuses=always, shape=dot_shape)


def einsum(g: Builder, x: SSAValue, y: SSAValue, *, equation: str) -> SSAValue:
    return g.Einsum([x, y], equation=equation)


define("XlaEinsum", decomposition=einsum, cpu_refuses=always)


@arithmetic
def _correlate(
    x: Array, kernel: Array, *, strides: Sequence[int], dilations: Sequence[int], groups: int
) -> Array:
    """From (batch, *space, channels) and (*window, channels of a group, filters), without padding."""
    *window, depth, filters = kernel.shape
    require(
        groups > 0 and x.shape[-1] == depth * groups and filters % groups == 0,
        f"{groups} groups do not fit the channels",
    )
    require(
        min([*strides, *dilations, *window], default=1) > 0, "strides, dilations and windows must be positive"
    )
    counts = [
        max((n - (w - 1) * d - 1) // s + 1, 0)
        for n, w, d, s in zip(x.shape[1:-1], window, dilations, strides, strict=True)
    ]
    limit_items(math.prod(window))
    places = len(x) * math.prod(counts)
    result = zeros((groups, places, filters // groups), x.dtype)
    for tap in np.ndindex(*window):
        cuts = (
            slice(t * d, t * d + n * s, s) for t, d, n, s in zip(tap, dilations, counts, strides, strict=True)
        )
        rows = x[(slice(None), *cuts)].reshape(places, groups, depth)
        result += rows.swapaxes(0, 1) @ kernel[tap].reshape(depth, groups, filters // groups).swapaxes(0, 1)
    return result.swapaxes(0, 1).reshape(len(x), *counts, filters)


def _layouts(attribute: str) -> list[tuple[int, ...]]:
    """The axes of the input, the kernel and the output, in the order that `_correlate` has them."""
    n = parse_numbers("Convolution", attribute)
    layouts = (
        (n.input_batch_dimension, *n.input_spatial_dimensions, n.input_feature_dimension),
        (*n.kernel_spatial_dimensions, n.kernel_input_feature_dimension, n.kernel_output_feature_dimension),
        (n.output_batch_dimension, *n.output_spatial_dimensions, n.output_feature_dimension),
    )
    require(
        all(sorted(axes) == list(range(len(layouts[0]))) for axes in layouts),
        "the dimension numbers must name each axis exactly once",
    )
    return list(layouts)


def convolve(
    x: Array,
    kernel: Array,
    strides: Array,
    padding: Array,
    input_dilations: Array,
    dilations: Array,
    groups: Array,
    *,
    dimension_numbers: str,
    preferred_element_type: DType | None = None,
    batch_group_count: int = 1,
) -> Array:
    if batch_group_count != 1:
        raise Unsupported(f"batch_group_count is {batch_group_count}, but only 1 is implemented")
    input_axes, kernel_axes, output_axes = _layouts(dimension_numbers)
    x, kernel = _in_result_type(
        x.transpose(input_axes), kernel.transpose(kernel_axes), preferred_element_type
    )
    require(padding.shape == (x.ndim - 2, 2), "expected a pair of paddings for each spatial axis")
    margins = [
        (*pair, step - 1) for pair, step in zip(padding.tolist(), vector(input_dilations), strict=True)
    ]
    padded = pad_and_dilate(x, np.zeros((), x.dtype), [(0, 0, 0), *margins, (0, 0, 0)])
    result = _correlate(
        padded, kernel, strides=vector(strides), dilations=vector(dilations), groups=scalar(groups)
    )
    return result.transpose(np.argsort(output_axes))


def convolve_shape(
    x: TensorInfo, kernel: TensorInfo, *_: TensorInfo, dimension_numbers: str, batch_group_count: int = 1
) -> PartialShape:
    input_axes, kernel_axes, output_axes = _layouts(dimension_numbers)
    rank = len(input_axes)
    batch = x.dims(rank)[input_axes[0]] if batch_group_count == 1 else None
    known = {output_axes[0]: batch, output_axes[-1]: kernel.dims(rank)[kernel_axes[-1]]}
    return tuple(map(known.get, range(rank)))


define("XlaConvV2", "XlaConv", kernel=convolve, types=NUMBERS, cpu_refuses=always, shape=convolve_shape)
