"""The sizes of batches of matrices."""

from __future__ import annotations

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.shape_support.dims import Dim, Symbol, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["matrix_dims", "smaller", "square_matrices"]


def matrix_dims(shape: tuple[Dim, ...]) -> tuple[tuple[Dim, ...], Dim, Dim]:
    """The batch, the rows and the columns."""
    require(len(shape) >= 2, f"shape {shape} has fewer than two axes")
    return shape[:-2], shape[-2], shape[-1]


def smaller(first: Dim, second: Dim) -> Dim:
    if isinstance(first, int) and isinstance(second, int):
        return min(first, second)
    return first if first in (second, 0) else 0 if second == 0 else Symbol()


def square_matrices(x: TensorInfo) -> SymbolicShape:
    if x.shape is None:
        return None
    batch, rows, columns = matrix_dims(x.shape)
    return (*batch, *[merge_dims(rows, columns)] * 2)
