"""Gathers and scatters."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, NUMBERS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    Symbol,
    SymbolicShape,
    merge_dims,
    merge_shapes,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["gather", "gather_shape", "scatter_add", "scatter_rows"]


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


def gather_shape(
    x: TensorInfo, indices: TensorInfo, axis: TensorInfo | None = None, *, batch_dims: int = 0
) -> TensorInfo | SymbolicShape:
    if x.shape is None or indices.shape is None:
        return None
    batch = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
    along = 0 if axis is None else axis.integer
    if along is None:
        return unknown_dims(len(x.shape) - 1 + len(indices.shape) - batch)
    along, array = positive_axis(along, len(x.shape)), x.array()
    if x.elements and array is not None and indices.integers and not batch:
        positions = np.array(indices.array(), np.int64)
        return TensorInfo.of_elements(array.take(positions, along))
    shared = map(merge_dims, x.shape[:batch], indices.shape)
    return (*shared, *x.shape[batch:along], *indices.shape[batch:], *x.shape[along + 1 :])


define("GatherV2", "Gather", kernel=gather, exact=True, shape=gather_shape)


def _require_strict(bad_indices_policy: str) -> None:
    if bad_indices_policy == "IGNORE":
        raise Unsupported("ignoring bad indices is not implemented")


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


def gather_nd(x: Array, indices: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    require(x.ndim >= 1, "the input must have an axis")
    numbers, count, row = _row_numbers(indices, x.shape)
    require(x.size or not numbers.size, "cannot gather from an empty tensor")
    return x.reshape(count, *row)[numbers.ravel()].reshape(numbers.shape + row)


def gather_nd_shape(x: TensorInfo, indices: TensorInfo) -> SymbolicShape:
    if x.shape is None or indices.shape is None or isinstance(depth := indices.shape[-1], Symbol):
        return None
    return indices.shape[:-1] + x.shape[depth:]


define("GatherNd", kernel=gather_nd, exact=True, shape=gather_nd_shape)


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


def _update_rows(combine: np.ufunc | None) -> Callable[[Array, Array, Array], Array]:
    """The interpreter writes the result into the buffer of `x`. A row's number wraps around."""

    def update(x: Array, rows: Array, updates: Array) -> Array:
        require(x.ndim >= 1 and rows.ndim == 1, "it needs a tensor with rows, and a vector of their numbers")
        require(updates.shape == rows.shape + x.shape[1:], f"updates {updates.shape} do not fit the rows")
        return scatter_rows(x, rows % len(x), updates, combine) if x.size and updates.size else x

    return update


define("InplaceUpdate", kernel=_update_rows(None), exact=True, shape=like_first_input)
define("InplaceAdd", kernel=_update_rows(np.add), types=NUMBERS, shape=like_first_input)
define("InplaceSub", kernel=_update_rows(np.subtract), types=NUMBERS, shape=like_first_input)


def _scatter_nd(x: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    require(x.ndim >= 1, "the output must have an axis")
    numbers, count, row = _row_numbers(indices, x.shape)
    require(updates.shape == numbers.shape + row, f"updates {updates.shape} do not fit the indices")
    return scatter_rows(x.reshape(count, *row), numbers, updates, combine).reshape(x.shape)


def scatter_update(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    return _scatter_nd(x, indices, updates, None)


define("TensorScatterUpdate", kernel=scatter_update, exact=True, shape=like_first_input)


@arithmetic
def scatter_add(x: Array, indices: Array, updates: Array, *, bad_indices_policy: str = "") -> Array:
    _require_strict(bad_indices_policy)
    return _scatter_nd(x, indices, updates, np.add)


define("TensorScatterAdd", kernel=scatter_add, types=NUMBERS | BOOL, shape=like_first_input)


def scatter_nd(indices: Array, updates: Array, shape: Array, *, bad_indices_policy: str = "") -> Array:
    return scatter_add(
        zeros(sizes(shape), updates.dtype), indices, updates, bad_indices_policy=bad_indices_policy
    )


def scatter_nd_shape(indices: TensorInfo, updates: TensorInfo, shape: TensorInfo) -> SymbolicShape:
    return shape.as_shape()


define("ScatterNd", kernel=scatter_nd, sized_by_values=True, shape=scatter_nd_shape)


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


def sparse_to_dense_shape(indices: TensorInfo, shape: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return shape.as_shape()


define("SparseToDense", kernel=sparse_to_dense, exact=True, sized_by_values=True, shape=sparse_to_dense_shape)


def dynamic_stitch(*operands: Array) -> Array:
    all_indices, all_data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    count = max(int(indices.max(initial=-1)) for indices in all_indices) + 1
    result = zeros((count, *all_data[0].shape[all_indices[0].ndim :]), all_data[0].dtype)
    for indices, data in zip(all_indices, all_data, strict=True):
        require(data.shape == indices.shape + result.shape[1:], f"data {data.shape} does not fit its indices")
        result = scatter_rows(result, indices, data, None)
    return result


def dynamic_stitch_shape(*inputs: TensorInfo) -> PartialShape:
    pieces = list(zip(inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :], strict=True))
    row = merge_shapes(
        *(x.shape[at.rank :] for at, x in pieces if x.shape is not None and at.rank is not None)
    )
    known = all(at.integers is not None for at, _ in pieces)
    count = max((i for at, _ in pieces for i in at.integers or ()), default=-1) + 1 if known else None
    return None if row is None else (count, *row)


define(
    "DynamicStitch", "ParallelDynamicStitch", kernel=dynamic_stitch, exact=True, shape=dynamic_stitch_shape
)


def dynamic_partition(x: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    require(
        x.shape[: partitions.ndim] == partitions.shape, f"partitions {partitions.shape} do not fit {x.shape}"
    )
    require_in_range(partitions, num_partitions)
    return [x[partitions == number] for number in range(num_partitions)]


def dynamic_partition_shape(
    x: TensorInfo, partitions: TensorInfo, *, num_partitions: int
) -> list[PartialShape]:
    known = x.shape is not None and partitions.rank is not None
    return [(None, *(x.shape or ())[partitions.rank :]) if known else None] * num_partitions


define("DynamicPartition", kernel=dynamic_partition, exact=True, shape=dynamic_partition_shape)
