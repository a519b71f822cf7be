"""The parts of sparse and ragged tensors, which ops take and give as separate tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.operands import vector

__all__ = [
    "SparseTensor",
    "by_part",
    "coordinates_of",
    "lengths_of",
    "positions_in_rows",
    "row_major_order",
    "row_numbers",
    "rows_of",
    "sparse_from_rows",
    "sparse_operand",
    "splits_of",
]


class SparseTensor(NamedTuple):
    indices: Array
    values: Array
    shape: Array

    def require_in_bounds(self) -> None:
        require(
            ((self.indices >= 0) & (self.indices < self.shape)).all(), f"an index is outside {self.shape}"
        )

    def ordered(self) -> SparseTensor:
        order = row_major_order(self.indices)
        return SparseTensor(self.indices[order], self.values[order], self.shape)

    def is_canonical(self) -> bool:
        """Whether the indices are in row-major order, and none repeats."""
        return all(a < b for a, b in itertools.pairwise(self.indices.tolist()))


def sparse_operand(indices: Array, values: Array, shape: Array) -> SparseTensor:
    require(
        values.ndim == shape.ndim == 1 and indices.shape == (len(values), len(shape)),
        f"indices {indices.shape}, values {values.shape} and a shape {shape.shape} do not form a sparse tensor",
    )
    require((shape >= 0).all(), "a size is negative")
    return SparseTensor(indices, values, shape)


def row_major_order(indices: Array) -> Array:
    return np.lexsort(indices.T[::-1]) if indices.shape[1] else np.arange(len(indices))


def splits_of(lengths: Any, dtype: Any = np.int64) -> Array:
    """Where each row starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]).astype(dtype)


def lengths_of(splits: Array, count: int) -> Array:
    """The lengths of rows that must cover `count` values."""
    require(splits.ndim == 1 and splits.size, "row splits must be a vector that is not empty")
    require(
        splits[0] == 0 and splits[-1] == count and (splits[:-1] <= splits[1:]).all(),
        f"row splits must be sorted, start at 0 and end at {count}",
    )
    return np.diff(splits).astype(np.int64)


def rows_of(values: Array, splits: Array) -> list[list[Any]]:
    items = vector(values)
    lengths_of(splits, len(items))
    return [items[start:stop] for start, stop in itertools.pairwise(splits.tolist())]


def row_numbers(lengths: Any) -> Array:
    """For each value, the row that it is in."""
    return np.repeat(np.arange(len(lengths), dtype=np.int64), np.asarray(lengths, np.int64))


def positions_in_rows(lengths: Any) -> Array:
    rows = row_numbers(lengths)
    return np.arange(len(rows)) - splits_of(lengths)[rows]


def coordinates_of(nested_lengths: Sequence[Any]) -> Array:
    """The index of each value of a ragged tensor, from the lengths of its rows, outermost first."""
    indices = np.arange(len(nested_lengths[0]), dtype=np.int64)[:, None]
    for lengths in nested_lengths:
        indices = np.column_stack([indices[row_numbers(lengths)], positions_in_rows(lengths)])
    return indices


def sparse_from_rows(rows: Sequence[Sequence[Any]], dtype: Any) -> SparseTensor:
    lengths = [len(row) for row in rows]
    values = np.array([item for row in rows for item in row], dtype)
    return SparseTensor(
        coordinates_of([lengths]), values, np.array([len(rows), max(lengths, default=0)], np.int64)
    )


def by_part(tensors: Iterable[Sequence[Any]]) -> list[Any]:
    """The first part of each tensor, then the second of each, and so on, as ops order the parts of several outputs."""
    return [part for parts in zip(*tensors, strict=True) for part in parts]
