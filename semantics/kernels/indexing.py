"""Slices, gathers and scatters."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.geometry.axes import positive_axis
from tfg_dialect.semantics.geometry.strided_slice import strided_index
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.operands import (
    require_in_range,
    require_same_shape,
    scalar,
    sizes,
    vector,
    zeros,
)
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import BOOL, NUMBERS
from tfg_dialect.semantics.kernels.values import Array

__all__ = ["gather", "scatter_rows"]


@kernel("Slice", exact=True)
def slice_of(x: Array, begin: Array, size: Array) -> Array:
    require(begin.shape == size.shape == (x.ndim,), f"begin and size must have {x.ndim} elements")
    index = []
    for start, count, length in zip(vector(begin), vector(size), x.shape, strict=True):
        stop = length if count == -1 else start + count
        require(0 <= start <= stop <= length, f"[{start}, {stop}) is not within a length of {length}")
        index.append(slice(start, stop))
    return x[(*index, ...)]


@kernel("StridedSlice", exact=True)
def strided_slice(
    x: Array,
    begin: Array,
    end: Array,
    strides: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return x[(*strided_index(x.ndim, vector(begin), vector(end), vector(strides), masks), ...)]


@kernel("StridedSliceGrad", exact=True)
def strided_slice_grad(
    shape: Array,
    begin: Array,
    end: Array,
    strides: Array,
    gradient: Array,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    result = zeros(sizes(shape), gradient.dtype)
    part = result[(*strided_index(result.ndim, vector(begin), vector(end), vector(strides), masks), ...)]
    require_same_shape(part, gradient)
    part[...] = gradient
    return result


@kernel("Gather", "GatherV2", exact=True)
def gather(x: Array, indices: Array, axis: Array | None = None, *, batch_dims: int = 0) -> Array:
    along = positive_axis(0 if axis is None else scalar(axis), x.ndim)
    batch = batch_dims + indices.ndim if batch_dims < 0 else batch_dims
    require(
        0 <= batch <= min(along, indices.ndim) and x.shape[:batch] == indices.shape[:batch],
        f"{batch_dims} batch axes do not fit {x.shape} and {indices.shape}",
    )
    shape = x.shape[:along] + indices.shape[batch:] + x.shape[along + 1 :]
    if 0 in shape:
        return zeros(shape, x.dtype)
    require_in_range(indices, x.shape[along])
    if not batch:
        # Indexing reads a splat in place, where `take` would first expand it.
        return x[(*[slice(None)] * along, indices.ravel())].reshape(shape)
    count = math.prod(x.shape[:batch])
    rows = x.reshape(count, math.prod(x.shape[batch:along]), x.shape[along], -1)
    return np.take_along_axis(rows, indices.reshape(count, 1, -1, 1).astype(np.intp), 2).reshape(shape)


def _row_numbers(indices: Array, shape: tuple[int, ...]) -> tuple[Array, int, tuple[int, ...]]:
    """Reads the last axis as coordinates. Gives their flat numbers, the count of rows, and a row's shape."""
    require(
        indices.ndim >= 1 and indices.shape[-1] <= len(shape), f"indices {indices.shape} do not fit {shape}"
    )
    depth = indices.shape[-1]
    numbers = np.zeros(indices.shape[:-1], np.int64)
    for axis, length in enumerate(shape[:depth]):
        require_in_range(indices[..., axis], length)
        numbers = numbers * length + indices[..., axis]
    return np.asarray(numbers), math.prod(shape[:depth]), shape[depth:]


@kernel("GatherNd", exact=True)
def gather_nd(x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    require(x.ndim >= 1, "the input must have an axis")
    numbers, count, row = _row_numbers(indices, x.shape)
    require(x.size or not numbers.size, "cannot gather from an empty tensor")
    return x.reshape(count, *row)[numbers.ravel()].reshape(numbers.shape + row)


def _require_strict(bad_indices_policy: str) -> None:
    if bad_indices_policy == "IGNORE":
        raise Unsupported("ignoring bad indices is not implemented")


def scatter_rows(x: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    """A copy of `x` whose rows are combined with the updates or, without `combine`, replaced by the last."""
    require(
        updates.shape in ((), indices.shape + x.shape[1:]), f"updates {updates.shape} do not fit the indices"
    )
    require_in_range(indices, len(x))
    result = x.copy()
    if combine is None:
        result[indices.ravel()] = updates.reshape(indices.size, *x.shape[1:]) if updates.ndim else updates
    else:
        combine.at(result, indices, updates)
    return result


def _scatter_nd(x: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    require(x.ndim >= 1, "the output must have an axis")
    numbers, count, row = _row_numbers(indices, x.shape)
    require(updates.shape == numbers.shape + row, f"updates {updates.shape} do not fit the indices")
    return scatter_rows(x.reshape(count, *row), numbers, updates, combine).reshape(x.shape)


@kernel("TensorScatterUpdate", exact=True)
def scatter_update(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    return _scatter_nd(x, indices, updates, None)


@kernel("TensorScatterAdd", types=NUMBERS | BOOL)
@arithmetic
def scatter_add(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    return _scatter_nd(x, indices, updates, np.add)


@kernel("ScatterNd")
def scatter_nd(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str = "") -> Array:
    return scatter_add(
        zeros(sizes(shape), updates.dtype), indices, updates, bad_indices_policy=bad_indices_policy
    )


@kernel("SparseToDense", exact=True)
def sparse_to_dense(
    indices: Array, shape: Array, values: Array, default: Array, *, validate_indices: bool = True
) -> Array:
    require(
        indices.ndim <= 2 and default.ndim == 0, "expected at most a matrix of indices, and a scalar default"
    )
    points = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    require(shape.shape == points.shape[1:], f"shape {shape} does not fit the indices")
    dense = np.full(sizes(shape), default, values.dtype)
    numbers, _, _ = _row_numbers(points, dense.shape)
    require(not validate_indices or (np.diff(numbers) > 0).all(), "the indices repeat or are out of order")
    return scatter_rows(dense.ravel(), numbers, values, None).reshape(dense.shape)


@kernel("DynamicStitch", "ParallelDynamicStitch", exact=True)
def dynamic_stitch(*operands: Array) -> Array:
    all_indices, all_data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    count = max(int(indices.max(initial=-1)) for indices in all_indices) + 1
    result = zeros((count, *all_data[0].shape[all_indices[0].ndim :]), all_data[0].dtype)
    for indices, data in zip(all_indices, all_data, strict=True):
        require(data.shape == indices.shape + result.shape[1:], f"data {data.shape} does not fit its indices")
        result = scatter_rows(result, indices, data, None)
    return result


@kernel("DynamicPartition", exact=True)
def dynamic_partition(x: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    require(
        x.shape[: partitions.ndim] == partitions.shape, f"partitions {partitions.shape} do not fit {x.shape}"
    )
    require_in_range(partitions, num_partitions)
    return [x[partitions == number] for number in range(num_partitions)]
