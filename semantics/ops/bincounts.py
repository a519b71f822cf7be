"""Ops that count how often each integer occurs, in a whole tensor or in each row."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import widen
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, scalar, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    lengths_of,
    row_numbers,
    sparse_operand,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, total
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_matrix, sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _count(rows: Array, height: int, values: Array, size: Array, weights: Array, is_binary: bool) -> Array:
    """A matrix of bins. Without weights each value counts once, and one beyond the bins does not count."""
    require(scalar(size) >= 0 and (values >= 0).all(), "the size and the values must not be negative")
    require(
        not weights.size or weights.shape == values.shape, f"weights {weights.shape} do not fit the values"
    )
    require_in_range(rows, height)
    bins, inside = zeros((height, scalar(size)), weights.dtype), values < size
    places = np.broadcast_to(rows, values.shape)[inside], values[inside]
    if is_binary:
        bins[places] = 1
    else:
        np.add.at(bins, places, widen(weights)[inside] if weights.size else 1)
    return bins


def bincount(values: Array, size: Array, weights: Array) -> Array:
    return _count(np.array(0), 1, values, size, weights, False)[0]


def bincount_shape(values: TensorInfo, size: TensorInfo, weights: TensorInfo) -> SymbolicShape:
    return (size.as_size(),)


define("Bincount", kernel=bincount, types=INDICES, shape=bincount_shape)


def dense_bincount(values: Array, size: Array, weights: Array, *, binary_output: bool = False) -> Array:
    require(values.ndim <= 2, "the values must have at most two axes")
    if values.ndim < 2:
        return _count(np.array(0), 1, values, size, weights, binary_output)[0]
    limit_elements([len(values)])
    return _count(np.arange(len(values))[:, None], len(values), values, size, weights, binary_output)


def dense_bincount_shape(values: TensorInfo, size: TensorInfo, weights: TensorInfo) -> SymbolicShape:
    return None if values.shape is None else (*values.shape[:-1], size.as_size())


define("DenseBincount", kernel=dense_bincount, types=INDICES, shape=dense_bincount_shape)


def sparse_bincount(
    indices: Array, values: Array, shape: Array, size: Array, weights: Array, *, binary_output: bool = False
) -> Array:
    sparse_operand(indices, values, shape).require_in_bounds()
    if len(shape) == 1:
        return dense_bincount(values, size, weights, binary_output=binary_output)
    return _count(indices[:, 0], int(shape[0]), values, size, weights, binary_output)


def sparse_bincount_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, size: TensorInfo, weights: TensorInfo
) -> SymbolicShape:
    dense = shape.as_shape()
    return None if dense is None else (*dense[:-1][:1], size.as_size())


define("SparseBincount", kernel=sparse_bincount, types=INDICES, shape=sparse_bincount_shape)


def ragged_bincount(
    splits: Array, values: Array, size: Array, weights: Array, *, binary_output: bool = False
) -> Array:
    lengths = lengths_of(splits, values.size)
    return _count(row_numbers(lengths), len(lengths), values.ravel(), size, weights.ravel(), binary_output)


def ragged_bincount_shape(
    splits: TensorInfo, values: TensorInfo, size: TensorInfo, weights: TensorInfo
) -> SymbolicShape:
    return total([splits.dims(1)[0], -1]), size.as_size()


define("RaggedBincount", kernel=ragged_bincount, types=INDICES, shape=ragged_bincount_shape)


def _count_sparsely(
    rows: Array | None, height: int, values: Array, weights: Array, least: int, most: int, is_binary: bool
) -> SparseTensor:
    """Gives a vector if there are no rows. Values from `most` on do not count, unless it is negative."""
    require((values >= 0).all(), "the values must not be negative")
    require(
        not weights.size or weights.shape == values.shape, f"weights {weights.shape} do not fit the values"
    )
    inside = (values < most) | (most < 0)
    points = np.column_stack(
        [x[inside] for x in np.broadcast_arrays(*([] if rows is None else [rows]), values)]
    )
    indices, places = np.unique(points.astype(np.int64), axis=0, return_inverse=True)
    counts = np.full(len(indices), is_binary, weights.dtype)
    if not is_binary:
        np.add.at(counts, places.ravel(), widen(weights)[inside] if weights.size else 1)
    width = most if most >= 0 else max(int(values.max(initial=0)) + 1, least)
    return SparseTensor(indices, counts, np.array([width] if rows is None else [height, width], np.int64))


def count_dense(
    values: Array, weights: Array, *, binary_output: bool, minlength: int = -1, maxlength: int = -1
) -> SparseTensor:
    require(
        values.ndim == 1 or (values.ndim == 2 and len(values)),
        "the values must be a vector, or a matrix with rows",
    )
    limit_items(len(values))
    rows = np.arange(len(values))[:, None] if values.ndim == 2 else None
    return _count_sparsely(rows, len(values), values, weights, minlength, maxlength, binary_output)


def count_dense_shape(values: TensorInfo, weights: TensorInfo) -> list[PartialShape]:
    return sparse_parts(values.rank)


define("DenseCountSparseOutput", kernel=count_dense, types=INDICES, shape=count_dense_shape)


def count_sparse(
    indices: Array,
    values: Array,
    shape: Array,
    weights: Array,
    *,
    binary_output: bool,
    minlength: int = -1,
    maxlength: int = -1,
) -> SparseTensor:
    sparse_operand(indices, values, shape).require_in_bounds()
    rows = indices[:, 0] if len(shape) > 1 else None
    return _count_sparsely(rows, int(shape[0]), values, weights, minlength, maxlength, binary_output)


def count_sparse_shape(indices: TensorInfo, *_: TensorInfo) -> list[PartialShape]:
    rank = indices.dims(2)[1]
    return sparse_parts(min(rank, 2) if isinstance(rank, int) else None)


define("SparseCountSparseOutput", kernel=count_sparse, types=INDICES, shape=count_sparse_shape)


def count_ragged(
    splits: Array,
    values: Array,
    weights: Array,
    *,
    binary_output: bool,
    minlength: int = -1,
    maxlength: int = -1,
) -> SparseTensor:
    lengths = lengths_of(splits, len(vector(values)))
    require(lengths.size, "the tensor must have at least one row")
    return _count_sparsely(
        row_numbers(lengths), len(lengths), values, weights, minlength, maxlength, binary_output
    )


define("RaggedCountSparseOutput", kernel=count_ragged, types=INDICES, shape=sparse_matrix)
