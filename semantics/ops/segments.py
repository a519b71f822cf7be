"""Running totals, and reductions over segments of rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.exactness import sums_without_rounding
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import (
    scalar,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS, NUMBERS, REALS, lowest
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["reduce_rows", "segment_count", "segment_shape", "segment_sizes", "unsorted_segment_shape"]


def _scan(ufunc: np.ufunc) -> Callable[..., Array]:
    @arithmetic
    def scan(x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False) -> Array:
        along = positive_axis(scalar(axis), x.ndim)
        order = slice(None, None, -1 if reverse else 1)
        rows = np.moveaxis(x, along, 0)[order]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], ufunc.identity), rows[:-1]])
        return np.moveaxis(ufunc.accumulate(rows, 0, x.dtype)[order], 0, along)

    return scan


def cumsum_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [
        g.Cumsum(dy, node.inputs[1], exclusive=node.attr("exclusive"), reverse=not node.attr("reverse")),
        None,
    ]


define(
    "Cumsum",
    kernel=_scan(np.add),
    types=NUMBERS,
    exact_if=sums_without_rounding,
    shape=like_first_input,
    gradient=cumsum_gradient,
)
define("Cumprod", kernel=_scan(np.multiply), types=NUMBERS, shape=like_first_input)


def _neutral(combine: np.ufunc, dtype: np.dtype[Any]) -> Any:
    """What a segment without rows reduces to."""
    if combine is np.minimum:
        return np.iinfo(dtype).max if dtype in INTEGERS else -lowest(dtype)
    return lowest(dtype) if combine is np.maximum else combine.identity


def reduce_rows(combine: np.ufunc, x: Array, ids: Array, count: int, start: Any) -> Array:
    """Rows with a negative id are dropped."""
    require(x.shape[: ids.ndim] == ids.shape, f"ids {ids.shape} do not fit {x.shape}")
    require(count >= 0 and (ids < count).all(), f"an id is not below {count}")
    if combine.identity is None and np.isnan(x).any():
        raise Unsupported("the minimum or maximum of a segment with a NaN depends on the order of its rows")
    limit_elements(shape := (count, *x.shape[ids.ndim :]))
    totals = np.full(shape, start, x.dtype)
    combine.at(totals, ids[ids >= 0], x[ids >= 0])
    return totals


def _unsorted(combine: np.ufunc) -> Callable[[Array, Array, Array], Array]:
    def reduce_segments(x: Array, ids: Array, count: Array) -> Array:
        start = _neutral(combine, x.dtype)
        return arithmetic(lambda wide: reduce_rows(combine, wide, ids, scalar(count), start))(x)

    return reduce_segments


def unsorted_segment_shape(x: TensorInfo, ids: TensorInfo, count: TensorInfo) -> SymbolicShape:
    return None if x.shape is None or ids.rank is None else (count.as_size(), *x.shape[ids.rank :])


def segment_sum_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """A dropped row gathers from a row of zeros that is put before the others."""
    ids, axis = node.inputs[1], g.constant(0)
    zero_row = g.ZerosLike(g.Sum(dy, axis, keep_dims=True))
    rows = g.GatherV2(g.ConcatV2([zero_row, dy], axis), g.Maximum(g.AddV2(ids, 1), 0), axis)
    return [rows, *[None] * len(node.inputs[1:])]


define(
    "UnsortedSegmentSum",
    kernel=_unsorted(np.add),
    types=NUMBERS,
    shape=unsorted_segment_shape,
    gradient=segment_sum_gradient,
)
define("UnsortedSegmentProd", kernel=_unsorted(np.multiply), types=NUMBERS, shape=unsorted_segment_shape)
define("UnsortedSegmentMax", kernel=_unsorted(np.maximum), types=REALS, shape=unsorted_segment_shape)
define("UnsortedSegmentMin", kernel=_unsorted(np.minimum), types=REALS, shape=unsorted_segment_shape)


def segment_count(ids: Array) -> int:
    require(ids.ndim == 1 and (ids[:-1] <= ids[1:]).all(), "the ids must be a sorted vector")
    require((ids >= 0).all(), "an id is negative")
    return int(ids.max(initial=-1)) + 1


def segment_sizes(ids: Array, like: Array) -> Array:
    """As a divisor for the rows of `like`, and so at least 1."""
    counts = np.maximum(np.bincount(ids, minlength=len(like)), 1)
    return counts.reshape(-1, *[1] * (like.ndim - 1))


def _sorted(combine: np.ufunc) -> Callable[[Array, Array], Array]:
    @arithmetic
    def reduce_segments(x: Array, ids: Array) -> Array:
        """Unlike in the unsorted ops, the extreme of no rows is zero."""
        count = segment_count(ids)
        if combine.identity is not None:
            return reduce_rows(combine, x, ids, count, combine.identity)
        start = _neutral(combine, x.dtype)
        totals = reduce_rows(combine, x, ids, count, start if x.dtype in INTEGERS else start * np.inf)
        totals[np.bincount(ids, minlength=count) == 0] = 0
        return totals

    return reduce_segments


@arithmetic
def segment_mean(x: Array, ids: Array) -> Array:
    totals = reduce_rows(np.add, x, ids, segment_count(ids), 0)
    counts = segment_sizes(ids, totals).astype(x.dtype)
    return (totals - np.fmod(totals, counts)) // counts if x.dtype in INTEGERS else totals / counts


def segment_shape(x: TensorInfo, ids: TensorInfo) -> PartialShape:
    count = None if ids.integers is None else max(ids.integers, default=-1) + 1
    return None if x.shape is None else (count, *x.shape[1:])


def segment_mean_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x, ids = node.inputs
    return [g.GatherV2(g.RealDiv(dy, g.SegmentSum(g.OnesLike(x), ids)), ids, g.constant(0)), None]


define(
    "SegmentSum", kernel=_sorted(np.add), types=NUMBERS, shape=segment_shape, gradient=segment_sum_gradient
)
define("SegmentMean", kernel=segment_mean, types=NUMBERS, shape=segment_shape, gradient=segment_mean_gradient)
define("SegmentProd", kernel=_sorted(np.multiply), types=NUMBERS, shape=segment_shape)
define("SegmentMax", kernel=_sorted(np.maximum), types=REALS, shape=segment_shape)
define("SegmentMin", kernel=_sorted(np.minimum), types=REALS, shape=segment_shape)
