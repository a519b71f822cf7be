"""The shapes of the parts of sparse tensors."""

from __future__ import annotations

from tfg_dialect.semantics.ops.shape_support.dims import Element, PartialShape, Symbol, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["sparse_matrix", "sparse_parts"]


def sparse_parts(rank: Element) -> list[PartialShape]:
    """The indices, values and dense shape of a tensor with any number of values."""
    count, axes = Symbol(), merge_dims(rank)
    return [(count, axes), (count,), (axes,)]


def sparse_matrix(*_: TensorInfo) -> list[PartialShape]:
    return sparse_parts(2)
