"""Ops that write at given indices.

Where TensorFlow fails on an index out of range, they drop that update. The exception is a TensorScatterUpdate with
one index, which writes to the nearest place.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.gathering import require_strict
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import (
    as_index,
    last_writes,
    pad_axis,
    row_numbers,
    scatter_rows,
    take_known,
)
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


_Combine = Callable[[Value, Value], Value]


def _as_rows(x: Value, indices: Value, updates: Value) -> tuple[Value, Value, Value]:
    """The operands of `scatter_rows`, from indices whose last axis has coordinates."""
    depth, count = indices.shape[-1], math.prod(indices.shape[:-1])
    numbers = row_numbers(hlo.reshape(indices, (count, depth)), x.shape[:depth])
    return hlo.reshape(x, (-1, *x.shape[depth:])), numbers, hlo.reshape(updates, (count, *x.shape[depth:]))


@lowering("TensorScatterUpdate")
def scatter_update(x: Value, indices: Value, updates: Value, *, bad_indices_policy: str = "") -> Value:
    require_strict(bad_indices_policy)
    if not updates.size:
        return x
    depth = indices.shape[-1]
    if math.prod(indices.shape[:-1]) == 1:
        point = hlo.reshape(as_index(indices), [depth])
        starts = [point[axis] if axis < depth else 0 for axis in range(x.rank)]
        return hlo.dynamic_update_slice(x, hlo.reshape(updates, (*[1] * depth, *x.shape[depth:])), starts)
    rows, numbers, updates = _as_rows(x, indices, updates)
    if (
        indices.known is None
        or len(np.unique(indices.known.reshape(numbers.size, depth), axis=0)) < numbers.size
    ):
        # StableHLO writes in any order, so all writes to a row are given the value of the last.
        updates = hlo.take(updates, hlo.take(last_writes(numbers, rows.shape[0]), numbers))
    return hlo.reshape(scatter_rows(rows, numbers, updates, lambda old, new: new), x.shape)


def _tensor_scatter(combine: _Combine) -> Callable[..., Value]:
    @in_float32
    def scatter(x: Value, indices: Value, updates: Value, *, bad_indices_policy: str = "") -> Value:
        require_strict(bad_indices_policy)
        return (
            hlo.reshape(scatter_rows(*_as_rows(x, indices, updates), combine), x.shape) if updates.size else x
        )

    return scatter


_scatter_add = _tensor_scatter(lambda old, new: old | new if old.dtype == DType.BOOL else old + new)
lowering("TensorScatterAdd", "ScatterNdNonAliasingAdd")(_scatter_add)
lowering("TensorScatterMax")(_tensor_scatter(hlo.maximum))
lowering("TensorScatterMin")(_tensor_scatter(hlo.minimum))


@lowering("TensorScatterSub")
def scatter_sub(x: Value, indices: Value, updates: Value, *, bad_indices_policy: str) -> Value:
    # A compiler may combine updates with each other first, which a subtraction does not allow.
    negated = 0 - updates if updates.dtype.is_integer else -updates
    return _scatter_add(x, indices, negated, bad_indices_policy=bad_indices_policy)


@lowering("ScatterNd")
def scatter_nd(
    indices: Value, updates: Value, shape: Value, *, bad_indices_policy: str, result: StaticType
) -> Value:
    return _scatter_add(
        hlo.full(result.shape, 0, result.dtype), indices, updates, bad_indices_policy=bad_indices_policy
    )


@lowering("SparseToDense")
def sparse_to_dense(
    indices: Value, shape: Value, values: Value, default: Value, *, result: StaticType
) -> Value:
    points = indices if indices.rank == 2 else hlo.reshape(indices, (indices.size, 1))
    dense = hlo.broadcast_to(default, result.shape)
    return scatter_update(dense, points, hlo.broadcast_to(values, points.shape[:1]))


@lowering("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(*operands: Value, result: StaticType) -> Value:
    all_indices, all_data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    numbers = np.concatenate([indices.constant().ravel() for indices in all_indices])
    require_in_range(numbers, result.shape[0])
    rows = [hlo.reshape(data, (-1, *result.shape[1:])) for data in all_data if data.size]
    origins = np.full(result.shape[0], len(numbers))
    origins[numbers] = np.arange(len(numbers))
    gaps = int((origins == len(numbers)).any())
    return take_known(pad_axis(hlo.concatenate(rows, 0), 0, 0, gaps), origins, 0)


@lowering("InvertPermutation")
def invert_permutation(x: Value) -> Value:
    return hlo.convert(last_writes(x, x.size), x.dtype)
