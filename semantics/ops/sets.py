"""Ops that treat the last axis of a tensor as a set or a sequence."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    row_major_order,
    sparse_from_rows,
    sparse_operand,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS, STRING
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []

_OPERATIONS: dict[str, Callable[[set[Any], set[Any]], set[Any]]] = {
    "a-b": lambda a, b: a - b,
    "b-a": lambda a, b: b - a,
    "intersection": lambda a, b: a & b,
    "union": lambda a, b: a | b,
}


class _Groups(NamedTuple):
    """The values along the last axis, by their index on the others."""

    shape: tuple[int, ...]
    members: dict[tuple[int, ...], list[Any]]


def _dense_groups(x: Array) -> _Groups:
    require(x.ndim >= 2, "the tensor must have rank 2 or more")
    limit_items(max(x.size, math.prod(x.shape[:-1])))
    return _Groups(x.shape[:-1], {index: x[index].tolist() for index in np.ndindex(x.shape[:-1])})


def _sparse_groups(parts: Sequence[Array], must_be_ordered: bool) -> _Groups:
    x = sparse_operand(*parts)
    require(len(x.shape) >= 2, "the tensor must have rank 2 or more")
    x.require_in_bounds()
    if not x.is_canonical():
        require(not must_be_ordered, "the indices repeat or are out of order")
        if (row_major_order(x.indices[:, :-1]) != np.arange(len(x.values))).any():
            raise Unsupported("the rows are out of order")
    members: dict[tuple[int, ...], list[Any]] = {}
    for index, value in zip(x.indices.tolist(), x.values.tolist(), strict=True):
        members.setdefault(tuple(index[:-1]), []).append(value)
    return _Groups(sizes(x.shape)[:-1], members)


def _combine(a: _Groups, b: _Groups, operation: str, dtype: np.dtype[Any]) -> SparseTensor:
    require(a.shape == b.shape, f"shapes {a.shape} and {b.shape} differ")
    require(operation.lower() in _OPERATIONS, f"there is no set operation {operation!r}")
    keys, combine = sorted({*a.members, *b.members}), _OPERATIONS[operation.lower()]
    rows = [sorted(combine(set(a.members.get(key, ())), set(b.members.get(key, ())))) for key in keys]
    flat = sparse_from_rows(rows, dtype)
    leading = np.array(keys, np.int64).reshape(len(keys), len(a.shape))[flat.indices[:, 0]]
    return SparseTensor(
        np.column_stack([leading, flat.indices[:, 1]]),
        flat.values,
        np.array([*a.shape, flat.shape[1]], np.int64),
    )


def dense_with_dense(a: Array, b: Array, *, set_operation: str) -> SparseTensor:
    return _combine(_dense_groups(a), _dense_groups(b), set_operation, a.dtype)


def dense_with_sparse(a: Array, *b: Array, set_operation: str, validate_indices: bool = True) -> SparseTensor:
    return _combine(_dense_groups(a), _sparse_groups(b, validate_indices), set_operation, a.dtype)


def sparse_with_sparse(*parts: Array, set_operation: str, validate_indices: bool = True) -> SparseTensor:
    a, b = _sparse_groups(parts[:3], validate_indices), _sparse_groups(parts[3:], validate_indices)
    return _combine(a, b, set_operation, parts[1].dtype)


def dense_set_shape(a: TensorInfo, *_: TensorInfo) -> list[PartialShape]:
    return sparse_parts(a.rank)


def sparse_set_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, *_: TensorInfo
) -> list[PartialShape]:
    return sparse_parts(merge_dims(indices.dims(2)[1], shape.size))


define("DenseToDenseSetOperation", kernel=dense_with_dense, types=INTEGERS | STRING, shape=dense_set_shape)
define("DenseToSparseSetOperation", kernel=dense_with_sparse, types=INTEGERS | STRING, shape=dense_set_shape)
define("SparseToSparseSetOperation", kernel=sparse_with_sparse, shape=sparse_set_shape)


def set_size(*parts: Array, validate_indices: bool = True) -> Array:
    groups = _sparse_groups(parts, validate_indices)
    counts = zeros(groups.shape, np.dtype(np.int32))
    for key, members in groups.members.items():
        counts[key] = len(set(members))
    return counts


def set_size_shape(indices: TensorInfo, values: TensorInfo, shape: TensorInfo) -> SymbolicShape:
    dense = shape.as_shape()
    return dense and dense[:-1]


define("SetSize", kernel=set_size, shape=set_size_shape)


def _levenshtein(a: Sequence[Any], b: Sequence[Any]) -> int:
    limit_items(len(a) * len(b))
    costs = list(range(len(b) + 1))
    for i, left in enumerate(a, 1):
        above, costs = costs, [i]
        for j, right in enumerate(b):
            costs.append(min(above[j] + (left != right), above[j + 1] + 1, costs[j] + 1))
    return costs[-1]


def edit_distance(*parts: Array, normalize: bool = True) -> Array:
    guess, truth = _sparse_groups(parts[:3], False), _sparse_groups(parts[3:], False)
    require(len(guess.shape) == len(truth.shape), "the ranks differ")
    distances = zeros([*map(max, guess.shape, truth.shape)], np.dtype(np.float32))
    require(distances.size, "the batch of sequences is empty")
    for key in {*guess.members, *truth.members}:
        expected = truth.members.get(key, [])
        distances[key] = _levenshtein(guess.members.get(key, []), expected)
        if normalize:
            distances[key] /= np.float32(len(expected))
    return distances


def edit_distance_shape(*parts: TensorInfo) -> PartialShape:
    guess, truth = parts[2].integers, parts[5].integers
    return None if guess is None or truth is None else tuple(map(max, guess[:-1], truth[:-1]))


define("EditDistance", kernel=edit_distance, exact=True, shape=edit_distance_shape)
