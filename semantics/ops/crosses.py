"""Feature crosses: for each example, every choice of one value from each column, joined or hashed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.hashing import combine_fingerprints, fingerprinter, keyed_hasher
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, single, vector
from tfg_dialect.semantics.ops.kernel_support.sparse import (
    SparseTensor,
    rows_of,
    sparse_from_rows,
    sparse_operand,
    splits_of,
)
from tfg_dialect.semantics.ops.kernel_support.type_sets import INDICES, STRING
from tfg_dialect.semantics.ops.shape_support.dims import MAX_SIZE, PartialShape, merge_dims, total
from tfg_dialect.semantics.ops.shape_support.sparse_shapes import sparse_matrix
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []

_Column: TypeAlias = list[list[Any]]
"""The values of each example, which are integers or strings."""


def _dense_column(x: Array) -> _Column:
    require(
        x.ndim == 2 and x.dtype in INDICES | STRING, "a dense column must be a matrix of integers or strings"
    )
    limit_items(max(x.size, len(x)))
    return x.tolist()


def _sparse_column(indices: Array, values: Array, shape: Array) -> _Column:
    sparse_operand(indices, values, shape)
    require(
        len(shape) == 2 and values.dtype in INDICES | STRING,
        "a sparse column must be a matrix of integers or strings",
    )
    limit_items(height := int(shape[0]))
    rows = indices[:, 0]
    if (rows[1:] < rows[:-1]).any() or (rows < 0).any() or (rows >= height).any():
        raise Unsupported("the rows of a sparse column are out of order, or outside its shape")
    return rows_of(values, splits_of(np.bincount(rows, minlength=height)))


def _sparse_columns(operands: Sequence[Array], count: int) -> list[_Column]:
    return [_sparse_column(*operands[i : 3 * count : count]) for i in range(count)]


def _columns(operands: Sequence[Array], sparse_count: int) -> list[_Column]:
    return [*_sparse_columns(operands, sparse_count), *map(_dense_column, operands[3 * sparse_count :])]


def _cross(columns: Sequence[_Column], combine: Callable[[Sequence[Any]], Any]) -> _Column:
    require(len({len(column) for column in columns}) <= 1, "the columns differ in their number of examples")
    examples = list(zip(*columns, strict=True))
    limit_items(sum(math.prod(map(len, example)) for example in examples))
    return [[*map(combine, itertools.product(*example))] for example in examples]


def _joiner(separator: bytes) -> Callable[[Sequence[Any]], bytes]:
    return lambda values: separator.join(v if isinstance(v, bytes) else b"%d" % v for v in values)


def _bucket(hashes: Iterable[int], count: int) -> int:
    return reduce(combine_fingerprints, hashes) % 2**64 % (count if count > 0 else MAX_SIZE)


def _hasher(key: int, count: int) -> Callable[[Sequence[Any]], int]:
    """An integer is its own hash."""
    hash_of = fingerprinter()
    return lambda values: _bucket([key, *(hash_of(v) if isinstance(v, bytes) else v for v in values)], count)


def sparse_cross(
    *operands: Array, N: int, num_buckets: int, hash_key: int, out_type: DType, internal_type: DType
) -> SparseTensor:
    """The type of the output decides, whatever `hashed_output` says."""
    if internal_type is DType.STRING:
        values = [*operands[N : 2 * N], *operands[3 * N :]]
        require(all(x.dtype in STRING for x in values), "an internal type of string takes only strings")
    combine = _joiner(b"_X_") if out_type is DType.STRING else _hasher(hash_key, num_buckets)
    return sparse_from_rows(_cross(_columns(operands, N), combine), out_type.numpy)


def sparse_cross_v2(*operands: Array, N: int) -> SparseTensor:
    return sparse_from_rows(_cross(_columns(operands[:-1], N), _joiner(scalar(operands[-1]))), object)


def sparse_cross_hashed(*operands: Array, N: int) -> SparseTensor:
    *parts, count, is_strong, salt = operands
    hash_of = keyed_hasher(vector(salt)) if scalar(is_strong) else fingerprinter()

    def hashed(value: Any, is_sparse: bool) -> int:
        if isinstance(value, bytes):
            return hash_of(value)
        if is_sparse:  # TensorFlow hashes only the lower half of such a number.
            return hash_of((value % 2**32).to_bytes(4, "little"))
        if scalar(is_strong):
            raise Unsupported("TensorFlow's strong hash of a dense integer is not defined")
        return value

    def combine(values: Sequence[Any]) -> int:
        return _bucket([hashed(value, i < N) for i, value in enumerate(values)], single(count))

    return sparse_from_rows(_cross(_columns(parts, N), combine), np.int64)


define("SparseCross", kernel=sparse_cross, shape=sparse_matrix)
define("SparseCrossV2", kernel=sparse_cross_v2, shape=sparse_matrix)
define("SparseCrossHashed", kernel=sparse_cross_hashed, shape=sparse_matrix)


def ragged_cross(
    *operands: Array,
    input_order: str,
    num_buckets: int,
    hash_key: int,
    out_values_type: DType,
    out_row_splits_type: DType,
) -> tuple[Array, Array]:
    """`input_order` has a letter for each column: ragged, sparse or dense."""
    ragged, sparse, dense = (input_order.count(kind) for kind in "RSD")
    require(
        ragged + sparse + dense == len(input_order) and 2 * ragged + 3 * sparse + dense == len(operands),
        f"the order {input_order!r} does not fit the inputs",
    )
    others = _columns(operands[2 * ragged :], sparse)
    kinds = {
        "R": map(rows_of, operands[:ragged], operands[ragged:]),
        "S": iter(others[:sparse]),
        "D": iter(others[sparse:]),
    }
    combine = _joiner(b"_X_") if out_values_type is DType.STRING else _hasher(hash_key, num_buckets)
    rows = _cross([next(kinds[kind]) for kind in input_order], combine)
    return np.array([*itertools.chain(*rows)], out_values_type.numpy), splits_of(
        [*map(len, rows)], out_row_splits_type.numpy
    )


def ragged_cross_shape(*inputs: TensorInfo, input_order: str) -> list[PartialShape]:
    ragged, dense = input_order.count("R"), input_order.count("D")
    lengths = [x.dims(1)[0] for x in inputs[ragged : 2 * ragged]]
    lengths += [total([x.dims(2)[0], 1]) for x in inputs[len(inputs) - dense :]]
    return [(None,), (merge_dims(*lengths),)]


define("RaggedCross", kernel=ragged_cross, shape=ragged_cross_shape)
