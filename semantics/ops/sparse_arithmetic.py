"""Arithmetic on sparse tensors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, binary
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.sparse import SparseTensor, sparse_operand, splits_of
from tfg_dialect.semantics.ops.kernel_support.text import words
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS
from tfg_dialect.semantics.ops.scattering import scatter_add
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_parts
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _merged(a: SparseTensor, b: SparseTensor) -> tuple[Array, list[Array], Array]:
    """All indices, the values that each tensor has there, and which indices both have."""
    require(a.shape.size and np.array_equal(a.shape, b.shape), f"shapes {a.shape} and {b.shape} differ")
    if not (a.is_canonical() and b.is_canonical()):
        raise Unsupported("the indices repeat or are out of order")
    indices, places, counts = np.unique(
        np.concatenate([a.indices, b.indices]), axis=0, return_inverse=True, return_counts=True
    )
    spread = [zeros([len(indices)], a.values.dtype) for _ in (a, b)]
    spread[0][places.ravel()[: len(a.values)]], spread[1][places.ravel()[len(a.values) :]] = (
        a.values,
        b.values,
    )
    return indices, spread, counts == 2


def sparse_add(*operands: Array) -> SparseTensor:
    """A sum of two values is dropped if it is smaller than the last operand."""
    a, b = sparse_operand(*operands[:3]), sparse_operand(*operands[3:6])
    indices, spread, is_shared = _merged(a, b)
    sums = binary(np.add)(*spread)
    kept = ~is_shared | (np.abs(sums) >= scalar(operands[6]))
    return SparseTensor(indices[kept], sums[kept], a.shape)


def sparse_add_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, *_: TensorInfo
) -> list[PartialShape]:
    return sparse_parts(shape.dims(1)[0])


define("SparseAdd", kernel=sparse_add, shape=sparse_add_shape)


def _extreme(pick: np.ufunc) -> Callable[..., tuple[Array, Array]]:
    def kernel(*operands: Array) -> tuple[Array, Array]:
        indices, spread, _ = _merged(sparse_operand(*operands[:3]), sparse_operand(*operands[3:]))
        return indices, binary(pick)(*spread)

    return kernel


def extreme_shape(*inputs: TensorInfo) -> list[PartialShape]:
    return sparse_add_shape(*inputs)[:2]


define("SparseSparseMaximum", kernel=_extreme(np.maximum), shape=extreme_shape)
define("SparseSparseMinimum", kernel=_extreme(np.minimum), shape=extreme_shape)


def like_values(indices: TensorInfo, values: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return merge_shapes(indices.dims(2)[:1], values.shape)


def _at_indices(combine: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    def kernel(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
        """Only the dense tensor is broadcast."""
        sparse_operand(indices, values, shape).require_in_bounds()
        require(shape.size, "the tensor must have rank 1 or more")
        return combine(values, np.broadcast_to(dense, sizes(shape))[tuple(indices.T)])

    return kernel


def _divide(x: Array, y: Array) -> Array:
    return (x - np.fmod(x, y)) // y if x.dtype in INTEGERS else x / y


def divide_by_dense(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    """Even a float zero fails, and even one that no value meets."""
    require(dense.all() or not values.size, "division by zero")
    return _at_indices(binary(_divide))(indices, values, shape, dense)


define("SparseDenseCwiseAdd", kernel=_at_indices(binary(np.add)), shape=like_values)
define("SparseDenseCwiseMul", kernel=_at_indices(binary(np.multiply)), shape=like_values)
define("SparseDenseCwiseDiv", kernel=divide_by_dense, shape=like_values)


def add_to_dense(indices: Array, values: Array, shape: Array, dense: Array) -> Array:
    sparse_operand(indices, values, shape).require_in_bounds()
    require(dense.ndim and sizes(shape) == dense.shape, f"shapes {shape} and {dense.shape} differ")
    return scatter_add(dense, indices, values)


def add_to_dense_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, dense: TensorInfo
) -> SymbolicShape:
    return dense.shape


define("SparseTensorDenseAdd", kernel=add_to_dense, shape=add_to_dense_shape)


def times_dense(
    indices: Array,
    values: Array,
    shape: Array,
    dense: Array,
    *,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Array:
    @arithmetic
    def multiply(factors: Array, matrix: Array) -> Array:
        result = zeros((height, matrix.shape[1]), matrix.dtype)
        np.add.at(result, rows, factors[:, None] * matrix[columns])
        return result

    sparse_operand(indices, values, shape).require_in_bounds()
    require(len(shape) == dense.ndim == 2, "it needs two matrices")
    order = slice(None, None, -1 if adjoint_a else 1)
    (rows, columns), (height, depth) = indices.T[order], sizes(shape)[order]
    right = np.conj(dense.T) if adjoint_b else dense
    require(depth == len(right), f"cannot multiply {depth} columns by {len(right)} rows")
    limit_elements((len(values), right.shape[1]))
    return multiply(np.conj(values) if adjoint_a else values, right)


def times_dense_shape(
    indices: TensorInfo,
    values: TensorInfo,
    shape: TensorInfo,
    dense: TensorInfo,
    *,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> SymbolicShape:
    return TensorInfo(shape.as_shape()).dims(2)[int(adjoint_a)], dense.dims(2)[int(not adjoint_b)]


define("SparseTensorDenseMatMul", kernel=times_dense, shape=times_dense_shape)


def _reduce_groups(combine: np.ufunc, keys: Array, values: Array) -> tuple[Array, Array, Array]:
    """The distinct rows of `keys`, the reduction of the values of each, and the group of each value."""
    if combine is np.maximum and np.isnan(values).any():
        raise Unsupported("the maximum of values with a NaN depends on their order")
    padded = np.column_stack([keys, np.zeros(len(keys), np.int64)])  # NumPy cannot compare rows of nothing.
    distinct, groups, counts = np.unique(padded, axis=0, return_inverse=True, return_counts=True)
    order = np.argsort(groups.ravel(), kind="stable")
    totals = arithmetic(lambda x: combine.reduceat(x[order], splits_of(counts)[:-1], dtype=x.dtype))(values)
    return distinct[:, :-1], totals, groups.ravel()


def _to_sparse(combine: np.ufunc) -> Callable[..., SparseTensor]:
    def kernel(
        indices: Array, values: Array, shape: Array, axes: Array, *, keep_dims: bool = False
    ) -> SparseTensor:
        sparse_operand(indices, values, shape).require_in_bounds()
        reduced = np.isin(np.arange(len(shape)), [positive_axis(axis, len(shape)) for axis in words(axes)])
        kept = ~reduced | keep_dims
        distinct, totals, _ = _reduce_groups(combine, np.where(reduced, 0, indices)[:, kept], values)
        return SparseTensor(distinct, totals, np.where(reduced, 1, shape)[kept])

    return kernel


def _to_dense(combine: np.ufunc) -> Callable[..., Array]:
    def kernel(indices: Array, values: Array, shape: Array, axes: Array, *, keep_dims: bool = False) -> Array:
        reduced = _to_sparse(combine)(indices, values, shape, axes, keep_dims=keep_dims)
        dense = zeros(sizes(reduced.shape), values.dtype)
        dense[None][(np.zeros(len(reduced.values), np.int64), *reduced.indices.T)] = reduced.values
        return dense

    return kernel


def reduced_shape(
    indices: TensorInfo, values: TensorInfo, shape: TensorInfo, axes: TensorInfo, *, keep_dims: bool = False
) -> SymbolicShape:
    if (dense := shape.as_shape()) is None or axes.integers is None:
        return None
    reduced = {positive_axis(axis, len(dense)) for axis in axes.integers}
    return tuple(1 if i in reduced else size for i, size in enumerate(dense) if keep_dims or i not in reduced)


def reduced_sparse_shape(*inputs: TensorInfo, keep_dims: bool = False) -> list[PartialShape]:
    return sparse_parts(TensorInfo(reduced_shape(*inputs, keep_dims=keep_dims)).rank)


define("SparseReduceSum", kernel=_to_dense(np.add), shape=reduced_shape)
define("SparseReduceMax", kernel=_to_dense(np.maximum), shape=reduced_shape)
define("SparseReduceSumSparse", kernel=_to_sparse(np.add), shape=reduced_sparse_shape)
define("SparseReduceMaxSparse", kernel=_to_sparse(np.maximum), shape=reduced_sparse_shape)


def sparse_softmax(indices: Array, values: Array, shape: Array) -> Array:
    """Over the last axis. The results are in row-major order, whatever that of the values."""

    @arithmetic
    def softmax(logits: Array) -> Array:
        _, peaks, groups = _reduce_groups(np.maximum, x.indices[:, :-1], logits)
        powers = np.exp(logits - peaks[groups])
        return powers / _reduce_groups(np.add, x.indices[:, :-1], powers)[1][groups]

    x = sparse_operand(indices, values, shape).ordered()
    require(len(shape) >= 2, "the tensor must have rank 2 or more")
    return softmax(x.values)


define("SparseSoftmax", kernel=sparse_softmax, shape=like_values)
