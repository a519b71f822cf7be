"""Ops that rearrange sparse tensors."""

from __future__ import annotations

import math

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import unary
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import (
    require_in_range,
    require_same_shape,
    scalar,
    vector,
    zeros,
)
from tfg_dialect.semantics.ops.kernel_support.sparse import SparseTensor, by_part, sparse_operand, splits_of
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES
from tfg_dialect.semantics.ops.shape_support.dims import (
    MAX_SIZE,
    PartialShape,
    Symbol,
    merge_dims,
    merge_shapes,
    total,
)
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def sparse_reshape(indices: Array, shape: Array, wanted: Array) -> tuple[Array, Array]:
    old, new = vector(shape), vector(wanted)
    require(indices.ndim == 2 and indices.shape[1] == len(old), f"indices {indices.shape} do not fit {old}")
    require(
        min(old, default=0) >= 0 and min(new, default=0) >= -1 and new.count(-1) < 2, "a size is negative"
    )
    count, known = math.prod(old), math.prod(size for size in new if size != -1)
    require(known or -1 not in new, "a size cannot be inferred beside a size of zero")
    new = [count // known if size == -1 else size for size in new]
    require(math.prod(new) == count <= MAX_SIZE, f"cannot reshape {old} to {vector(wanted)}")
    if new == old:
        return indices, shape
    require(count or not len(indices), "an empty tensor has no indices")
    if not ((indices >= 0) & (indices < shape)).all():
        raise Unsupported("an index is outside the shape")
    numbers = indices @ np.array([math.prod(old[axis + 1 :]) for axis in range(len(old))], np.int64)
    moved = zeros((len(indices), len(new)), indices.dtype)
    for axis in reversed(range(len(new))):
        numbers, moved[:, axis] = np.divmod(numbers, new[axis])
    return moved, np.array(new, np.int64)


def sparse_reshape_shape(indices: TensorInfo, shape: TensorInfo, wanted: TensorInfo) -> list[PartialShape]:
    (rank,) = wanted.dims(1)
    return [(indices.dims(2)[0], rank), (rank,)]


define("SparseReshape", kernel=sparse_reshape, types=INDICES, shape=sparse_reshape_shape)


def _in_one_order(x: SparseTensor) -> SparseTensor:
    """TensorFlow's sort is not stable."""
    ordered = x.ordered()
    if not ordered.is_canonical() and not np.array_equal(ordered.indices, x.indices):
        raise Unsupported("the order of values with equal indices is not defined")
    return ordered


def sparse_reorder(indices: Array, values: Array, shape: Array) -> tuple[Array, Array]:
    return _in_one_order(sparse_operand(indices, values, shape))[:2]


def sparse_reorder_shape(indices: TensorInfo, values: TensorInfo, shape: TensorInfo) -> list[PartialShape]:
    return [indices.dims(2), values.dims(1)]


define("SparseReorder", kernel=sparse_reorder, exact=True, shape=sparse_reorder_shape)


def _fill_empty_rows(indices: Array, values: Array, height: int, default: Array) -> list[Array]:
    """Also gives which rows were empty, and where each value went. Values keep their order within a row."""
    require(default.ndim == 0, "the default must be a scalar")
    require_in_range(indices[:, 0], height)
    limit_elements([height, 8 * indices.shape[1]])
    is_empty = np.bincount(indices[:, 0], minlength=height) == 0
    added = np.zeros((int(is_empty.sum()), indices.shape[1]), np.int64)
    added[:, 0] = np.flatnonzero(is_empty)
    all_indices = np.concatenate([indices, added])
    all_values = np.concatenate([values, np.broadcast_to(default, len(added))])
    order = np.argsort(all_indices[:, 0], kind="stable")
    return [all_indices[order], all_values[order], is_empty, np.argsort(order)[: len(values)]]


def sparse_fill_empty_rows(indices: Array, values: Array, shape: Array, default: Array) -> list[Array]:
    sparse_operand(indices, values, shape)
    require(shape.size, "the tensor must have rank 1 or more")
    return _fill_empty_rows(indices, values, int(shape[0]), default)


def sparse_fill_empty_rows_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, default: TensorInfo
) -> list[PartialShape]:
    count, rank = indices.dims(2)
    height = (shape.flat() or (None,))[0]
    return [*sparse_parts(merge_dims(rank, shape.size))[:2], (height,), (merge_dims(count, values.size),)]


define("SparseFillEmptyRows", kernel=sparse_fill_empty_rows, exact=True, shape=sparse_fill_empty_rows_shape)


def ragged_fill_empty_rows(rows: Array, values: Array, height: Array, default: Array) -> list[Array]:
    require(rows.ndim == 1 and rows.shape == values.shape, "it needs a vector of values, and the row of each")
    indices, *rest = _fill_empty_rows(rows[:, None], values, scalar(height), default)
    return [indices[:, 0], *rest]


def ragged_fill_empty_rows_shape(
    rows: TensorInfo, values: TensorInfo, height: TensorInfo, default: TensorInfo
) -> list[PartialShape]:
    count = Symbol()
    return [(count,), (count,), (height.as_size(),), merge_shapes(rows.dims(1), values.shape)]


define("RaggedFillEmptyRows", kernel=ragged_fill_empty_rows, exact=True, shape=ragged_fill_empty_rows_shape)


def fill_empty_rows_grad(places: Array, dy: Array) -> tuple[Array, Array]:
    """What does not go back to a value goes to the default."""
    require(places.ndim == dy.ndim == 1, "it needs two vectors")
    require_in_range(places, len(dy))
    return dy[places], unary(lambda filled: filled.sum(dtype=filled.dtype))(np.delete(dy, places))


def fill_empty_rows_grad_shape(places: TensorInfo, dy: TensorInfo) -> list[PartialShape]:
    return [places.dims(1), ()]


define(
    "SparseFillEmptyRowsGrad",
    "RaggedFillEmptyRowsGrad",
    kernel=fill_empty_rows_grad,
    shape=fill_empty_rows_grad_shape,
)


def sparse_concat(*operands: Array, concat_dim: int) -> SparseTensor:
    count = len(operands) // 3
    parts = [sparse_operand(*operands[i::count]) for i in range(count)]
    require(parts, "there is nothing to join")
    axis = positive_axis(concat_dim, len(parts[0].shape))
    require(len({tuple(np.delete(x.shape, axis)) for x in parts}) == 1, "the shapes differ on another axis")
    along = np.arange(len(parts[0].shape)) == axis
    starts = splits_of([x.shape[axis] for x in parts])
    indices = np.concatenate([x.indices + along * start for x, start in zip(parts, starts, strict=False)])
    values = np.concatenate([x.values for x in parts])
    return _in_one_order(SparseTensor(indices, values, np.where(along, starts[-1], parts[0].shape)))


def sparse_concat_shape(*inputs: TensorInfo) -> list[PartialShape]:
    third = len(inputs) // 3
    indices, values, shapes = inputs[:third], inputs[third : 2 * third], inputs[2 * third :]
    count = total(merge_dims(at.dims(2)[0], x.size) for at, x in zip(indices, values, strict=True))
    rank = merge_dims(*(at.dims(2)[1] for at in indices), *(shape.size for shape in shapes))
    return [(count, rank), (count,), (rank,)]


define("SparseConcat", kernel=sparse_concat, exact=True, shape=sparse_concat_shape)


def _box(x: SparseTensor, start: Array, size: Array) -> SparseTensor:
    inside = ((x.indices >= start) & (x.indices - start < size)).all(axis=1)
    return SparseTensor(x.indices[inside] - start, x.values[inside], np.clip(x.shape - start, 0, size))


def sparse_slice(indices: Array, values: Array, shape: Array, start: Array, size: Array) -> SparseTensor:
    require_same_shape(shape, start, size)
    if (start < 0).any() or (size < 0).any() or (start + size < 0).any():
        raise Unsupported("a slice with a negative or overflowing bound is not implemented")
    return _box(sparse_operand(indices, values, shape), start, size)


def sparse_slice_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, *_: TensorInfo
) -> list[PartialShape]:
    return sparse_parts(merge_dims(indices.dims(2)[1], shape.size))


define("SparseSlice", kernel=sparse_slice, exact=True, shape=sparse_slice_shape)


def sparse_split(axis: Array, indices: Array, values: Array, shape: Array, *, num_split: int) -> list[Array]:
    """The first parts are one longer if the axis does not divide evenly."""
    x = sparse_operand(indices, values, shape)
    x.require_in_bounds()
    at = positive_axis(scalar(axis), len(shape))
    require(1 <= num_split <= shape[at], f"cannot split {shape[at]} into {num_split}")
    limit_items(num_split)
    along, lengths = (
        np.arange(len(shape)) == at,
        shape[at] // num_split + (np.arange(num_split) < shape[at] % num_split),
    )
    parts = [
        _box(x, along * start, np.where(along, n, shape))
        for start, n in zip(splits_of(lengths), lengths, strict=False)
    ]
    return by_part(parts)


def sparse_split_shape(axis: TensorInfo, *parts: TensorInfo, num_split: int) -> list[PartialShape]:
    return by_part(sparse_slice_shape(*parts) for _ in range(num_split))


define("SparseSplit", kernel=sparse_split, exact=True, shape=sparse_split_shape)
