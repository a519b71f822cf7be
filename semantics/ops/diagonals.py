"""Reading and writing the diagonals of matrices.

A band is packed with a row for each diagonal, the uppermost first. A band of one diagonal has no such axis.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.matrices import require_matrices
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, INDICES, INEXACT, NUMBERS, type_set
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.matrix_dims import matrix_dims, smaller
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["read_band", "set_band"]


_TYPES = NUMBERS | BOOL


class _Band(NamedTuple):
    """The numbers of the lowest and the highest diagonal. Those above the main one are positive."""

    lowest: int
    highest: int

    @staticmethod
    def of(numbers: Sequence[int]) -> _Band:
        require(
            len(numbers) in (1, 2) and numbers[0] <= numbers[-1],
            f"{list(numbers)} is not a range of diagonals",
        )
        return _Band(numbers[0], numbers[-1])

    @property
    def outer_shape(self) -> tuple[int, ...]:
        return () if self.lowest == self.highest else (self.highest - self.lowest + 1,)

    def longest(self, rows: int, columns: int) -> int:
        require(
            all(-rows < k < columns or k == 0 for k in self), f"a diagonal lies outside {rows} by {columns}"
        )
        return min(rows + min(self.highest, 0), columns - max(self.lowest, 0))

    def matrix_size(self, length: int, rows: int, columns: int) -> tuple[int, int]:
        """Of the matrix whose longest diagonal in this band has `length`. A size of -1 is left to choose."""
        least_rows, least_columns = length - min(self.highest, 0), length + max(self.lowest, 0)
        if rows == columns == -1:
            side = max(least_rows, least_columns)
            return side, side
        rows, columns = least_rows if rows == -1 else rows, least_columns if columns == -1 else columns
        require(
            min(rows - least_rows, columns - least_columns) == 0,
            f"the diagonals do not fit {rows} by {columns}",
        )
        return rows, columns

    def places(self, rows: int, columns: int, length: int, align: str) -> tuple[Array, Array, Array]:
        """Which places of the packed band are not padding, and the row and the column of each of those."""
        limit_elements((*self.outer_shape, length or 1))
        k = np.arange(self.highest, self.lowest - 1, -1).reshape(*self.outer_shape, 1)
        lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
        above, below = align.split("_")
        is_left = (k >= 0) & (above == "LEFT") | (k <= 0) & (below == "LEFT")
        steps = np.arange(length) - np.where(is_left, 0, length - lengths)
        is_used = (steps >= 0) & (steps < lengths)
        return is_used, (steps - np.minimum(k, 0))[is_used], (steps + np.maximum(k, 0))[is_used]


def _band(k: Array) -> _Band:
    require(k.ndim <= 1, "the diagonals must be given by a scalar or a vector")
    return _Band.of(k.ravel().tolist())


def _filled(shape: Sequence[int], value: Array) -> Array:
    limit_elements(shape)
    return np.full(shape, value.reshape(()))


def read_band(x: Array, k: Array, padding: Array, *, align: str = "LEFT_LEFT") -> Array:
    require_matrices(x)
    band, (rows, columns) = _band(k), x.shape[-2:]
    is_used, row, column = band.places(rows, columns, band.longest(rows, columns), align)
    packed = _filled((*x.shape[:-2], *is_used.shape), padding)
    packed[..., is_used] = x[..., row, column]
    return packed


def read_band_shape(x: TensorInfo, k: TensorInfo, *_: TensorInfo) -> PartialShape:
    if x.shape is None or k.integers is None:
        return None
    band, (batch, rows, columns) = _Band.of(k.integers), matrix_dims(x.shape)
    if isinstance(rows, int) and isinstance(columns, int):
        return (*batch, *band.outer_shape, band.longest(rows, columns))
    return (*batch, *band.outer_shape, smaller(rows, columns) if band.lowest <= 0 <= band.highest else None)


define(
    "MatrixDiagPartV3", "MatrixDiagPartV2", kernel=read_band, types=_TYPES, exact=True, shape=read_band_shape
)


def _write(matrices: Array, packed: Array, band: _Band, align: str) -> Array:
    rows, columns = matrices.shape[-2:]
    is_used, row, column = band.places(rows, columns, packed.shape[-1], align)
    matrices[..., row, column] = packed[..., is_used]
    return matrices


def set_band(x: Array, packed: Array, k: Array, *, align: str = "LEFT_LEFT") -> Array:
    require_matrices(x)
    band = _band(k)
    shape = *x.shape[:-2], *band.outer_shape, band.longest(*x.shape[-2:])
    require(packed.shape == shape, f"the diagonals must have shape {shape}, not {packed.shape}")
    return _write(x.copy(), packed, band, align)


def set_band_shape(x: TensorInfo, packed: TensorInfo, k: TensorInfo) -> SymbolicShape:
    if x.shape is None:
        return None
    batch, rows, columns = matrix_dims(x.shape)
    return (*(merge_shapes(batch, packed.shape and packed.shape[: len(batch)]) or ()), rows, columns)


define("MatrixSetDiagV3", "MatrixSetDiagV2", kernel=set_band, types=_TYPES, exact=True, shape=set_band_shape)


def _batch_of(packed: tuple[Any, ...], band: _Band) -> tuple[Any, ...]:
    inner = len(band.outer_shape) + 1
    require(len(packed) >= inner, f"shape {packed} has too few axes for the diagonals")
    merge_shapes(packed[-inner:-1], band.outer_shape)
    return packed[:-inner]


def from_band(
    packed: Array, k: Array, rows: Array, columns: Array, padding: Array, *, align: str = "LEFT_LEFT"
) -> Array:
    band = _band(k)
    shape = *_batch_of(packed.shape, band), *band.matrix_size(packed.shape[-1], scalar(rows), scalar(columns))
    return _write(_filled(shape, padding), packed, band, align)


def from_band_shape(
    packed: TensorInfo, k: TensorInfo, rows: TensorInfo, columns: TensorInfo, _: TensorInfo
) -> PartialShape:
    if packed.shape is None or k.integers is None:
        return None
    band = _Band.of(k.integers)
    batch, length = _batch_of(packed.shape, band), packed.shape[-1]
    if isinstance(length, int) and rows.integer is not None and columns.integer is not None:
        return (*batch, *band.matrix_size(length, rows.integer, columns.integer))
    return (*batch, *(None if size == -1 else size for size in (rows.integer, columns.integer)))


define(
    "MatrixDiagV3",
    "MatrixDiagV2",
    kernel=from_band,
    types=_TYPES,
    exact=True,
    sized_by_values=True,
    shape=from_band_shape,
)


def _zero(g: Builder, dtype: DType) -> SSAValue:
    return g.constant(np.zeros((), dtype.numpy), dtype)


def from_main_diagonal(g: Builder, diagonal: SSAValue, *, T: DType) -> SSAValue:
    return g.MatrixDiagV3(diagonal, g.constant(0), g.constant(-1), g.constant(-1), _zero(g, T))


def read_main_diagonal(g: Builder, x: SSAValue, *, T: DType) -> SSAValue:
    return g.MatrixDiagPartV3(x, g.constant(0), _zero(g, T))


def set_main_diagonal(g: Builder, x: SSAValue, diagonal: SSAValue) -> SSAValue:
    return g.MatrixSetDiagV3(x, diagonal, g.constant(0))


define("MatrixDiag", decomposition=from_main_diagonal)
define("MatrixDiagPart", decomposition=read_main_diagonal)
define("MatrixSetDiag", decomposition=set_main_diagonal)

_TENSOR_TYPES = (INEXACT | INDICES) - type_set("bfloat16")


def tensor_from_diagonal(x: Array) -> Array:
    require(x.ndim, "the input must have rank 1 or more")
    return np.diag(x.ravel()).reshape(x.shape * 2)


def tensor_from_diagonal_shape(x: TensorInfo) -> SymbolicShape:
    return x.shape and x.shape * 2


define(
    "Diag",
    kernel=tensor_from_diagonal,
    types=_TENSOR_TYPES,
    exact=True,
    sized_by_values=True,
    shape=tensor_from_diagonal_shape,
)


def tensor_diagonal(x: Array) -> Array:
    half = x.shape[: x.ndim // 2]
    require(x.shape == half * 2, f"the halves of shape {x.shape} differ")
    return x.reshape(math.prod(half), math.prod(half)).diagonal().reshape(half)


def tensor_diagonal_shape(x: TensorInfo) -> SymbolicShape:
    return x.shape and merge_shapes(x.shape[: len(x.shape) // 2], x.shape[len(x.shape) // 2 :])


define("DiagPart", kernel=tensor_diagonal, types=_TENSOR_TYPES, exact=True, shape=tensor_diagonal_shape)
