"""Ops on ragged tensors, which are passed as their values and a row partition for each ragged axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, single, vector
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    coordinates_of,
    lengths_of,
    positions_in_rows,
    row_numbers,
    splits_of,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    merge_dims,
    merge_shapes,
    product,
    total,
)
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["nested_lengths"]


def nested_lengths(nested_splits: Sequence[Array], values: Array) -> list[Array]:
    """The lengths of the rows of each ragged axis, outermost first."""
    require(values.ndim >= 1, "the values must have rank 1 or more")
    counts = [*(splits.size - 1 for splits in nested_splits[1:]), len(values)]
    return [*map(lengths_of, nested_splits, counts)]


def _partition_lengths(partitions: Sequence[Array], kinds: Sequence[str]) -> list[Array]:
    """Row ids leave out the number of rows, which the partition before them has."""
    require(len(kinds) == len(partitions) > 0, "each partition needs a kind")
    count, lengths = None, []
    if kinds[0] == "FIRST_DIM_SIZE":
        count, partitions, kinds = single(partitions[0]), partitions[1:], kinds[1:]
    for partition, kind in zip(partitions, kinds, strict=True):
        require(partition.ndim == 1, "a partition must be a vector")
        if kind == "ROW_SPLITS":
            lengths.append(lengths_of(partition, int(partition[-1])) if partition.size else partition)
        else:
            require(
                kind == "VALUE_ROWIDS" and count is not None,
                f"a row partition of type {kind} is not supported at this position",
            )
            if (partition[1:] < partition[:-1]).any() or (partition < 0).any() or (partition >= count).any():
                raise Unsupported("the row ids are out of order or out of range")
            limit_elements([8 * (count or 0)])
            lengths.append(np.bincount(partition, minlength=count or 0))
        if count not in (None, len(lengths[-1])):
            raise Unsupported("the partitions do not fit each other")
        count = int(lengths[-1].sum())
        limit_elements([8 * count])
    require(lengths, "the tensor must have a ragged axis")
    return lengths


def to_dense(
    shape: Array, values: Array, default: Array, *partitions: Array, row_partition_types: Sequence[str]
) -> Array:
    """A size of -1 is as large as needed, and rows that are too long are cut."""
    lengths = _partition_lengths(partitions, row_partition_types)
    require(values.ndim >= 1, "the values must have rank 1 or more")
    needed = [len(lengths[0]), *(int(x.max(initial=0)) for x in lengths), *values.shape[1:]]
    stated = [-1] * len(needed) if shape.ndim == 0 and shape == -1 else vector(shape)
    require(len(stated) == len(needed) and min(stated) >= -1, f"shape {stated} does not fit {needed}")
    dims, depth = (
        [size if given == -1 else given for size, given in zip(needed, stated, strict=True)],
        len(lengths) + 1,
    )
    require(dims[depth:] == needed[depth:], f"shape {stated} does not fit the values")
    limit_elements(dims)
    dense = np.full(dims, np.broadcast_to(default, values.shape[1:]), values.dtype)
    if lengths[-1].sum() != len(values):
        raise Unsupported("the partitions do not fit the values")
    indices = coordinates_of(lengths)
    inside = (indices < dims[:depth]).all(axis=1)
    dense[tuple(indices[inside].T)] = values[inside]
    return dense


def to_dense_shape(
    shape: TensorInfo,
    values: TensorInfo,
    default: TensorInfo,
    *partitions: TensorInfo,
    row_partition_types: Sequence[str],
) -> PartialShape:
    stated = shape.flat() if shape.rank == 1 else None
    stated = stated and tuple(None if size == -1 else size for size in stated)
    if values.shape is None:
        return stated
    depth = 1 + sum(kind != "FIRST_DIM_SIZE" for kind in row_partition_types)
    return merge_shapes(stated, (*[None] * depth, *values.shape[1:]))


define("RaggedTensorToTensor", kernel=to_dense, exact=True, shape=to_dense_shape)


def to_sparse(*operands: Array) -> SparseTensor:
    *nested_splits, values = operands
    require(nested_splits, "the tensor must have a ragged axis")
    lengths = nested_lengths(nested_splits, values)
    limit_elements([values.size, 8 * (len(lengths) + values.ndim)])
    shape = [len(lengths[0]), *(x.max(initial=0) for x in lengths), *values.shape[1:]]
    uniform = [np.full(math.prod(values.shape[:axis]), values.shape[axis]) for axis in range(1, values.ndim)]
    return SparseTensor(coordinates_of([*lengths, *uniform]), values.ravel(), np.array(shape, np.int64))


def to_sparse_shape(*inputs: TensorInfo) -> list[PartialShape]:
    values = inputs[-1]
    if values.shape is None:
        return sparse_parts(None)
    count, rank = product(values.shape), len(inputs) - 1 + len(values.shape)
    return [(count, rank), (count,), (rank,)]


define("RaggedTensorToSparse", kernel=to_sparse, exact=True, shape=to_sparse_shape)


def ragged_range(
    starts: Array, limits: Array, steps: Array, *, Tsplits: DType = DType.INT64
) -> tuple[Array, Array]:
    def row(start: Any, limit: Any, step: Any) -> Array:
        require(step != 0, "a step is zero")
        if starts.dtype in INDICES:
            count = max(-((int(start) - int(limit)) // int(step)), 0)
        else:
            count = (
                0 if (limit < start if step > 0 else limit > start) else np.ceil(abs((limit - start) / step))
            )
        require(count < 2**31, "a range is too long")
        limit_elements([len(rows[0]), 8 * int(count)])
        # TensorFlow adds the step again and again, which rounds otherwise than a product.
        return np.cumsum(np.where(np.arange(int(count)) == 0, start, step), dtype=starts.dtype)

    operands = starts, limits, steps
    require(
        len({x.shape for x in operands} - {()}) <= 1 and all(x.ndim <= 1 for x in operands),
        "it needs scalars, or vectors of one length",
    )
    rows = np.broadcast_arrays(*(np.atleast_1d(widen(x)) for x in operands))
    limit_items(len(rows[0]))
    ranges = [*map(row, *rows)]
    return splits_of([*map(len, ranges)], Tsplits.numpy), np.concatenate([np.zeros(0, starts.dtype), *ranges])


def ragged_range_shape(*inputs: TensorInfo) -> list[PartialShape]:
    lengths = [x.shape[0] if x.shape else None for x in inputs if x.shape != ()]
    return [(total([merge_dims(*lengths) if lengths else 1, 1]),), (None,)]


define("RaggedRange", kernel=ragged_range, types=INDICES | WIDE_FLOATS, shape=ragged_range_shape)


def ragged_gather(*operands: Array) -> list[Array]:
    *nested_splits, values, indices = operands
    require(nested_splits, "the tensor must have a ragged axis")
    all_lengths, dtype = nested_lengths(nested_splits, values), nested_splits[0].dtype
    require_in_range(indices, len(all_lengths[0]))
    limit_elements([8 * math.prod(filter(None, indices.shape))])
    results = [
        splits_of(np.full(math.prod(indices.shape[:axis]), indices.shape[axis]), dtype)
        for axis in range(1, indices.ndim)
    ]
    rows = indices.ravel()
    for splits, lengths in zip(nested_splits, all_lengths, strict=True):
        chosen = lengths[rows]
        limit_elements([int(chosen.sum()), *values.shape[1:]])
        results.append(splits_of(chosen, dtype))
        rows = splits[rows][row_numbers(chosen)] + positions_in_rows(chosen)
    # A scalar index takes the outermost axis away.
    return [*results[int(indices.ndim == 0) :], values[rows]]


def ragged_gather_shape(*inputs: TensorInfo, OUTPUT_RAGGED_RANK: int) -> list[PartialShape]:
    values = inputs[-2].shape
    return [*[(None,)] * OUTPUT_RAGGED_RANK, values and (None, *values[1:])]


define("RaggedGather", kernel=ragged_gather, exact=True, shape=ragged_gather_shape)
