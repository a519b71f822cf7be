"""Ops that combine the rows that have the same id. A row whose id is out of range is dropped."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import (
    as_index,
    row_numbers,
    scatter_rows,
    stack,
)
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import greatest, in_float32, least, widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_Combine = Callable[[Value, Value], Value]


def _reduce_rows(x: Value, ids: Value, count: int, combine: _Combine, start: float) -> Value:
    row, ids = x.shape[ids.rank :], hlo.reshape(as_index(ids), [ids.size])
    # Dropped rows go to a spare one, since not every compiler checks the indices of a scatter.
    numbers = hlo.select((ids >= 0) & (ids < count), ids, count)
    totals = hlo.full((count + 1, *row), start, x.dtype)
    return scatter_rows(totals, numbers, hlo.reshape(x, (ids.size, *row)), combine)[:count]


def _unsorted(combine: _Combine, start_for: Callable[[DType], Any]) -> Callable[..., Value]:
    def reduce_segments(x: Value, ids: Value, count: Value, *, result: StaticType) -> Value:
        return hlo.convert(
            _reduce_rows(widened(x), ids, result.shape[0], combine, start_for(x.dtype)), x.dtype
        )

    return reduce_segments


lowering("UnsortedSegmentSum")(_unsorted(hlo.add, lambda dtype: 0))
lowering("UnsortedSegmentProd")(_unsorted(hlo.multiply, lambda dtype: 1))
lowering("UnsortedSegmentMax")(_unsorted(hlo.maximum, lambda dtype: lowest(dtype.numpy)))
lowering("UnsortedSegmentMin")(
    _unsorted(hlo.minimum, lambda dtype: greatest(dtype) if dtype.is_integer else -lowest(dtype.numpy))
)


def _sizes(ids: Value, totals: Value) -> Value:
    """How many rows went into each element of `totals`."""
    sizes = _reduce_rows(hlo.full(ids.shape, 1, DType.INT32), ids, totals.shape[0], hlo.add, 0)
    return hlo.broadcast_in_dim(sizes, totals.shape, [0])


@lowering("SegmentSum")
@in_float32
def segment_sum(x: Value, ids: Value, *, result: StaticType) -> Value:
    return _reduce_rows(x, ids, result.shape[0], hlo.add, 0)


@lowering("SegmentProd")
@in_float32
def segment_product(x: Value, ids: Value, *, result: StaticType) -> Value:
    return _reduce_rows(x, ids, result.shape[0], hlo.multiply, 1)


@lowering("SegmentMean")
@in_float32
def segment_mean(x: Value, ids: Value, *, result: StaticType) -> Value:
    totals = segment_sum(x, ids, result=result)
    return totals / hlo.convert(hlo.maximum(_sizes(ids, totals), 1), x.dtype)


def _sorted_extreme(combine: _Combine, start_for: Callable[[DType], float]) -> Callable[..., Value]:
    def reduce_segments(x: Value, ids: Value, *, result: StaticType) -> Value:
        totals = _reduce_rows(x, ids, result.shape[0], combine, start_for(x.dtype))
        return hlo.select(_sizes(ids, totals) > 0, totals, 0)

    return reduce_segments


lowering("SegmentMax")(_sorted_extreme(hlo.maximum, least))
lowering("SegmentMin")(_sorted_extreme(hlo.minimum, greatest))


@lowering("Bincount", "DenseBincount")
def bincount(
    values: Value, size: Value, weights: Value, *, binary_output: bool = False, result: StaticType
) -> Value:
    if binary_output or not weights.size:
        weights = hlo.full(values.shape, 1, result.dtype)
    if result.rank == 2:
        points = stack([hlo.iota(values.shape, 0, values.dtype), values], -1)
        values = hlo.reshape(row_numbers(hlo.reshape(points, (values.size, 2)), result.shape), values.shape)
    bins = _reduce_rows(
        weights, values, math.prod(result.shape), hlo.maximum if binary_output else hlo.add, 0
    )
    return hlo.reshape(bins, result.shape)
