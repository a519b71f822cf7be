"""Ops that read or write diagonals. Their kernels, run on the numbers of the elements, say what goes where."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.diagonals import read_band, set_band
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import pad_axis, take_known
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _numbered(shape: Sequence[int]) -> Array:
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)


def _picked(x: Value, batch_rank: int, origins: Array, others: Value) -> Value:
    """The elements of each item of `x` that have the flat numbers `origins`. Where one is -1, that of `others`."""
    if not x.size:
        return hlo.broadcast_to(others, (*x.shape[:batch_rank], *origins.shape))
    picked = take_known(hlo.reshape(x, (*x.shape[:batch_rank], -1)), origins, batch_rank)
    return picked if (origins >= 0).all() else hlo.select(hlo.constant(origins >= 0), picked, others)


@lowering("MatrixDiagPartV2", "MatrixDiagPartV3")
def read_diagonals(x: Value, k: Value, padding: Value, *, align: str = "LEFT_LEFT") -> Value:
    origins = read_band(_numbered(x.shape[-2:]), k.constant(), np.array(-1, np.int32), align=align)
    return _picked(x, x.rank - 2, origins, hlo.reshape(padding, ()))


def _on_main_diagonal(diagonal: Value, others: Value) -> Value:
    shape = others.shape[-2:]
    columns = pad_axis(diagonal, diagonal.rank - 1, 0, shape[1] - diagonal.shape[-1])
    return hlo.select(hlo.equal(hlo.iota(shape, 0), hlo.iota(shape, 1)), columns[..., None, :], others)


@lowering("MatrixSetDiagV2", "MatrixSetDiagV3")
def set_diagonals(x: Value, packed: Value, k: Value, *, align: str = "LEFT_LEFT") -> Value:
    if not any(k.integers()):
        return _on_main_diagonal(packed, x)
    untouched = np.full(x.shape[-2:], -1, np.int32)
    origins = set_band(untouched, _numbered(packed.shape[x.rank - 2 :]), k.constant(), align=align)
    return _picked(packed, x.rank - 2, origins, x)


@lowering("MatrixDiagV2", "MatrixDiagV3")
def from_diagonals(
    packed: Value,
    k: Value,
    rows: Value,
    columns: Value,
    padding: Value,
    *,
    align: str = "LEFT_LEFT",
    result: StaticType,
) -> Value:
    return set_diagonals(hlo.broadcast_to(hlo.reshape(padding, ()), result.shape), packed, k, align=align)


@lowering("Diag")
def tensor_from_diagonal(x: Value, *, result: StaticType) -> Value:
    zeros = hlo.full((x.size, x.size), 0, x.dtype)
    return hlo.reshape(_on_main_diagonal(hlo.reshape(x, [-1]), zeros), result.shape)


@lowering("DiagPart")
def tensor_diagonal(x: Value, *, result: StaticType) -> Value:
    return hlo.reshape(hlo.reshape(x, [-1])[:: math.prod(result.shape) + 1], result.shape)
