"""Ops that sort values into buckets, and count them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, vector
from tfg_dialect.semantics.ops.kernel_support.type_sets import (
    BOOL,
    INDICES,
    INTEGERS,
    REALS,
    STRING,
    WIDE_FLOATS,
)
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, Symbol, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def bucketize(x: Array, *, boundaries: Sequence[float]) -> Array:
    """The boundaries are float32, and so is an integer when it is compared with them."""
    edges = widen(np.array(boundaries, np.float32))
    require(not (edges[1:] < edges[:-1]).any(), "the boundaries must be sorted")
    if np.isnan(edges).any():
        raise Unsupported("a boundary is NaN")
    return np.searchsorted(edges, widen(x.astype(np.float32) if x.dtype in INDICES else x), "right").astype(
        np.int32
    )


define("Bucketize", kernel=bucketize, types=INDICES | WIDE_FLOATS, shape=like_first_input)


def _bound(is_before: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def search(rows: Array, values: Array, *, out_type: DType = DType.INT32) -> Array:
        """Bisects as C++ does, so that NaNs and rows that are not sorted give TensorFlow's answers too."""
        require(
            rows.ndim == values.ndim == 2 and len(rows) == len(values),
            "it needs two matrices with the same number of rows",
        )
        rows, values = widen(rows), widen(values)
        first, count = np.zeros(values.shape, np.int64), np.full(values.shape, rows.shape[1])
        while count.any():
            half = count // 2
            middle = np.take_along_axis(rows, np.minimum(first + half, rows.shape[1] - 1), 1)
            moves = is_before(middle, values) & (count > 0)
            first, count = np.where(moves, first + half + 1, first), np.where(moves, count - half - 1, half)
        return first.astype(out_type.numpy)

    return search


def bound_shape(rows: TensorInfo, values: TensorInfo) -> SymbolicShape:
    return values.dims(2)


define("LowerBound", kernel=_bound(np.less), types=REALS, shape=bound_shape)
define("UpperBound", kernel=_bound(lambda middle, value: ~(value < middle)), types=REALS, shape=bound_shape)


def histogram(x: Array, limits: Array, count: Array, *, dtype: DType = DType.INT32) -> Array:
    """Values outside the range count for the first or the last bin."""
    require(
        limits.shape == (2,) and limits[0] < limits[1], "the range must be two numbers in increasing order"
    )
    require((bins := scalar(count)) > 0, "the number of bins must be positive")
    limit_elements([bins])
    x, limits = widen(x), widen(limits)
    if np.isnan(x).any() or not np.isfinite(limits).all():
        raise Unsupported("a histogram of NaN, or over an infinite range, is not implemented")
    low, high = limits.astype(np.float64)
    step = high / bins - low / bins
    positions = (np.maximum(x, limits[0]).astype(np.float64) - low) / step
    return np.bincount(np.minimum(positions, bins - 1).astype(np.int64).ravel(), minlength=bins).astype(
        dtype.numpy
    )


def histogram_shape(x: TensorInfo, limits: TensorInfo, count: TensorInfo) -> SymbolicShape:
    return (count.as_size(),)


define("HistogramFixedWidth", kernel=histogram, types=INDICES | WIDE_FLOATS, shape=histogram_shape)


def unique_with_counts(x: Array, axis: Array | None = None, *, out_idx: DType = DType.INT32) -> list[Array]:
    """Slices come in the order of their first appearance, and one with a NaN equals no other."""
    axes = [] if axis is None else vector(axis)
    require(len(axes) == 1 or (not axes and x.ndim == 1), "it needs a vector, or one axis")
    along = positive_axis(axes[0] if axes else 0, x.ndim)
    limit_items(max(x.size, x.shape[along]))
    rows = np.moveaxis(widen(x), along, 0)
    numbers: dict[tuple[Any, ...], int] = {}
    keys = map(tuple, rows.reshape(len(rows), math.prod(rows.shape[1:])).tolist())
    positions = np.array([numbers.setdefault(key, len(numbers)) for key in keys], out_idx.numpy)
    _, firsts, counts = np.unique(positions, return_index=True, return_counts=True)
    return [x.take(firsts, along), positions, counts.astype(out_idx.numpy)]


def unique_with_counts_shape(x: TensorInfo, axis: TensorInfo | None = None) -> list[PartialShape]:
    count = Symbol()
    if axis is None or axis.size == 0:
        return [(count,), x.dims(1), (count,)]
    if x.shape is None or axis.integer is None:
        return [x.shape and (None,) * len(x.shape), (None,), (count,)]
    along = positive_axis(axis.integer, len(x.shape))
    return [(*x.shape[:along], count, *x.shape[along + 1 :]), (x.shape[along],), (count,)]


define(
    "UniqueWithCounts",
    "UniqueWithCountsV2",
    kernel=unique_with_counts,
    types=REALS | BOOL | STRING,
    exact=True,
    shape=unique_with_counts_shape,
)


def unique_along_axis(
    g: Builder, x: SSAValue, axis: SSAValue, *, out_idx: DType = DType.INT32
) -> Sequence[SSAValue]:
    return g.node("UniqueWithCountsV2", x, axis, out_idx=out_idx).outputs[:2]


define("UniqueV2", decomposition=unique_along_axis)


def population_count(x: Array) -> Array:
    return np.bitwise_count(x.astype(f"u{x.itemsize}"))


define("PopulationCount", kernel=population_count, types=INTEGERS, shape=like_first_input)
