"""Ops that combine the elements along some axes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis
from tfg_dialect.semantics.ops.kernel_support.exactness import (
    has_no_ties,
    multiplies_without_rounding,
    sums_without_rounding,
)
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, FLOATS, INTEGERS, NUMBERS, REALS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, product, unknown_dims
from tfg_dialect.semantics.ops.shape_support.elements import SIZE_TYPES, held_by, wrapping
from tfg_dialect.semantics.ops.shape_support.flop_rules import per_input_element
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["reduction_shape", "sum_over"]

_AXES_RANKS = {"reduction_indices": [0, 1]}


def _reduction(reducer: Callable[[Array, tuple[int, ...]], Any]) -> Callable[..., Array]:
    @arithmetic
    def combine(x: Array, *, axes: tuple[int, ...]) -> Any:
        return reducer(x, axes)

    def reduce_axes(x: Array, axes: Array, *, keep_dims: bool = False) -> Array:
        dropped = distinct_axes(axes.ravel().tolist(), x.ndim)
        # With nothing to combine there is no arithmetic: minus zero and subnormals survive.
        is_trivial = all(x.shape[axis] == 1 for axis in dropped)
        result = x.squeeze(dropped) if is_trivial else combine(x, axes=dropped)
        return (
            result.reshape([1 if i in dropped else n for i, n in enumerate(x.shape)]) if keep_dims else result
        )

    return reduce_axes


def sum_over(x: Array, axes: tuple[int, ...]) -> Array:
    """Along an outer axis NumPy adds one by one, which in float32 drifts on long axes."""
    return np.asarray(x.sum(axes, np.float64 if x.dtype == np.float32 else x.dtype)).astype(x.dtype)


def reduction_shape(x: TensorInfo, axes: TensorInfo, *, keep_dims: bool = False) -> PartialShape:
    if x.shape is None:
        return None
    rank = len(x.shape)
    if axes.integers is not None:
        dropped = distinct_axes(axes.integers, rank)
        return tuple(1 if i in dropped else d for i, d in enumerate(x.shape) if keep_dims or i not in dropped)
    if keep_dims:
        return tuple(1 if dim == 1 else None for dim in x.shape)
    return None if axes.size is None else unknown_dims(rank - axes.size)


def _kept_shape(g: Backward, node: NodeOp) -> SSAValue:
    """The shape that a reduction would give with `keep_dims`."""
    x, axes = node.inputs
    rank, axes = g.Rank(x), g.cast(axes, DType.INT32)
    indices = [g.Range(0, rank, 1), g.FloorMod(axes, rank)]
    return g.DynamicStitch(indices, [g.Shape(x), g.OnesLike(axes)])


def sum_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x = node.inputs[0]
    if node.op_type == "Mean":
        sizes = [g.Size(value, out_type=DType.INT64) for value in (x, dy)]
        dy = g.Div(dy, g.cast(g.FloorDiv(sizes[0], g.Maximum(sizes[1], 1)), dtype_of(dy)))
    return [g.BroadcastTo(g.Reshape(dy, _kept_shape(g, node)), g.Shape(x)), None]


define(
    "Sum",
    kernel=_reduction(sum_over),
    types=NUMBERS,
    exact_if=sums_without_rounding,
    shape=reduction_shape,
    gradient=sum_gradient,
    flops=per_input_element(1),
    input_ranks=_AXES_RANKS,
)


def _mean(x: Array, axes: tuple[int, ...]) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if x.dtype not in INTEGERS:
        return sum_over(x, axes) / (count if x.dtype.kind == "f" else max(count, 1))
    # NumPy sums integers in 64 bits, as TensorFlow does for a mean.
    total, count = x.sum(axes), max(count, 1)
    return ((total - np.fmod(total, count)) // count).astype(x.dtype)


define(
    "Mean",
    kernel=_reduction(_mean),
    types=NUMBERS,
    shape=reduction_shape,
    gradient=sum_gradient,
    flops=per_input_element(1),
    input_ranks=_AXES_RANKS,
)


def prod_shape(
    x: TensorInfo, axes: TensorInfo, *, T: DType = DType.INVALID, keep_dims: bool = False
) -> TensorInfo:
    result = TensorInfo.of_shape(reduction_shape(x, axes, keep_dims=keep_dims))
    if result.size != 1 or x.elements is None or None in x.elements or T not in SIZE_TYPES:
        return result
    if len(x.elements) == 1:
        return replace(result, elements=x.elements)
    return replace(result, elements=(wrapping(held_by(T, product(x.elements))),))


define(
    "Prod",
    kernel=_reduction(lambda x, axes: x.prod(axes, x.dtype)),
    types=NUMBERS,
    exact_if=multiplies_without_rounding,
    shape=prod_shape,
    flops=per_input_element(1),
    input_ranks=_AXES_RANKS,
)


def _max(x: Array, axes: tuple[int, ...]) -> Array:
    return x.max(axes, initial=np.iinfo(x.dtype).min if x.dtype in INTEGERS else -np.inf)


def reduced_extremum_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """Equal extremes share the gradient."""
    (x, axes), kept = node.inputs, _kept_shape(g, node)
    chosen = g.cast(g.Equal(x, g.Reshape(node.outputs[0], kept)), dtype_of(x))
    return [g.Mul(chosen, g.Div(g.Reshape(dy, kept), g.Sum(chosen, axes, keep_dims=True))), None]


# Not exact: which of two zeros wins depends on the order.
define(
    "Max",
    kernel=_reduction(_max),
    types=REALS,
    exact_if=has_no_ties,
    shape=reduction_shape,
    gradient=reduced_extremum_gradient,
    flops=per_input_element(1),
    input_ranks=_AXES_RANKS,
)


def _min(x: Array, axes: tuple[int, ...]) -> Array:
    return x.min(axes, initial=np.iinfo(x.dtype).max if x.dtype in INTEGERS else np.inf)


define(
    "Min",
    kernel=_reduction(_min),
    types=REALS,
    exact_if=has_no_ties,
    shape=reduction_shape,
    gradient=reduced_extremum_gradient,
    flops=per_input_element(1),
    input_ranks=_AXES_RANKS,
)

define(
    "All", kernel=_reduction(np.all), types=BOOL, exact=True, shape=reduction_shape, input_ranks=_AXES_RANKS
)
define(
    "Any", kernel=_reduction(np.any), types=BOOL, exact=True, shape=reduction_shape, input_ranks=_AXES_RANKS
)


@arithmetic
def running_log_sum_exp(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    along, order = positive_axis(scalar(axis), x.ndim), slice(None, None, -1 if reverse else 1)
    rows = np.moveaxis(x, along, 0)[order]
    start = np.full((1, *rows.shape[1:]), -np.inf, x.dtype)
    totals = np.concatenate([start, rows])
    if np.isnan(rows).any():
        # TensorFlow's maximum and minimum both pass over a NaN, so that it adds the total to itself.
        for i in range(1, len(totals)):
            totals[i] = np.logaddexp(totals[i - 1], np.where(np.isnan(totals[i]), totals[i - 1], totals[i]))
    else:
        totals = np.logaddexp.accumulate(totals)
    return np.moveaxis((totals[:-1] if exclusive else totals[1:])[order], 0, along)


define("CumulativeLogsumexp", kernel=running_log_sum_exp, types=FLOATS, shape=like_first_input)
