"""Ops that rank elements, or look for their places."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import take_in_batches
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["largest_first"]


def largest_first(x: Value, count: int) -> list[Value]:
    """The `count` largest elements along the last axis, and their indices. Of equal ones the earlier is first."""
    ordered = hlo.sort([x, hlo.iota(x.shape, x.rank - 1)], x.rank - 1, lambda a, b, *_: a > b)
    return [tensor[..., :count] for tensor in ordered]


@lowering("TopKV2")
def top_k(x: Value, k: Value, *, results: Sequence[StaticType]) -> list[Value]:
    # XLA turns the sort into a search of its own, in which -0 is less than 0.
    keys = hlo.select(hlo.equal(x, 0), 0, x) if x.dtype.is_floating else x
    _, indices = largest_first(keys, results[0].shape[-1])
    return [take_in_batches(x, indices, x.rank - 1), hlo.convert(indices, results[1].dtype)]


@lowering("NthElement")
def nth_element(x: Value, n: Value, *, reverse: bool) -> Value:
    [ordered] = hlo.sort([x], x.rank - 1, lambda a, b: a > b if reverse else a < b)
    return hlo.dynamic_slice(ordered, [*[0] * (x.rank - 1), n], (*x.shape[:-1], 1))[..., 0]


def _count(flags: Value, dtype: DType) -> Value:
    return sum_over(hlo.convert(flags, dtype), [flags.rank - 1])


@lowering("InTopKV2")
def in_top_k(predictions: Value, targets: Value, k: Value, *, result: StaticType) -> Value:
    if not predictions.size:
        return hlo.full(result.shape, False, DType.BOOL)
    larger = predictions > take_in_batches(predictions, targets[:, None], 1)
    is_finite = hlo.reduce(hlo.is_finite(predictions), [1], hlo.and_, True)
    return (targets >= 0) & (targets < predictions.shape[1]) & is_finite & (_count(larger, k.dtype) < k)


def _places(rows: Value, values: Value, is_passed: Callable[[Value, Value], Value]) -> Value:
    """Bisects as the kernel does, so that NaNs and rows that are not sorted give TensorFlow's answers too."""
    first, count = (hlo.full(values.shape, start, DType.INT32) for start in (0, rows.shape[1]))
    for _ in range(rows.shape[1].bit_length()):
        half = count / 2
        moves = is_passed(take_in_batches(rows, first + half, 1), values) & (count > 0)
        first, count = hlo.select(moves, first + half + 1, first), hlo.select(moves, count - half - 1, half)
    return first


@lowering("LowerBound")
def lower_bound(rows: Value, values: Value, *, out_type: DType) -> Value:
    return hlo.convert(_places(rows, values, lambda element, value: element < value), out_type)


@lowering("UpperBound")
def upper_bound(rows: Value, values: Value, *, out_type: DType) -> Value:
    return hlo.convert(_places(rows, values, lambda element, value: ~(value < element)), out_type)


_MOST_COMPARED = 64
"""More boundaries than this are bisected."""


@lowering("Bucketize")
def bucketize(x: Value, *, boundaries: Sequence[float]) -> Value:
    dtype = x.dtype if x.dtype == DType.FLOAT64 else DType.FLOAT32
    values = hlo.reshape(hlo.convert(x, dtype), (1, -1))
    edges = hlo.constant(np.array([boundaries], np.float32), dtype)
    if 0 < len(boundaries) <= _MOST_COMPARED:
        return hlo.reshape(_count(~(values[..., None] < edges), DType.INT32), x.shape)
    return hlo.reshape(upper_bound(edges, values, out_type=DType.INT32), x.shape)
