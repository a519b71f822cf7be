"""Ops that read or write diagonals. A band is packed with a row for each diagonal, the uppermost first."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import flat
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__ = ["is_on_diagonal"]


def _offsets(x: Value) -> Value:
    """For each place in the matrices `x`, the number of its diagonal. Those above the main one are positive."""
    return _places(x.size(-1)) - ox.unsqueeze(_places(x.size(-2)), 1)


def _places(length: Size) -> Value:
    """Unlike `ox.arange` it is never a constant, so that no table of a whole matrix is stored in the file."""
    return op.Range(0, ox.as_value(length), 1)


def is_on_diagonal(x: Value) -> Value:
    """Which places of the matrices `x` are on the main diagonal."""
    return ox.equal(_places(x.size(-1)), ox.unsqueeze(_places(x.size(-2)), 1))


def _flat_matrices(x: Value) -> Value:
    return ox.reshape(x, [*x.sizes[:-2], x.size(-2) * x.size(-1)])


@onnx_rule("MatrixBandPart")
def band_part(x: Value, lower: Value, upper: Value) -> Value:
    """A negative limit keeps the whole triangle."""
    band = ox.cast(x, DType.INT64) if x.dtype == DType.UINT64 else x
    for limit, is_lower in (lower, True), (upper, False):
        if limit.known is None or limit.known >= 0:
            width = ox.select(limit < 0, ox.as_value(x.size(-2 if is_lower else -1)), ox.int64(limit))
            width = width if limit.known is None else ox.int64(limit)
            band = op.Trilu(band, -width if is_lower else width, upper=int(is_lower))
    return ox.cast(band, x.dtype)


def _longest(x: Value, lowest: int, highest: int) -> Size:
    return ox.lesser_of(x.size(-2) + min(highest, 0), x.size(-1) - max(lowest, 0))


def _lengths(x: Value, offsets: Value) -> Value:
    return op.Min(op.Min(offsets, 0) + x.size(-2), x.size(-1) - op.Max(offsets, 0))


def _indents(x: Value, offsets: Value, longest: Size, align: str) -> Value:
    """How much padding comes before each diagonal in the packed band."""
    above, below = (int(side == "RIGHT") for side in align.split("_"))
    return (longest - _lengths(x, offsets)) * ox.select(offsets > 0, ox.as_value(above), below)


def _diagonal(x: Value, offset: int) -> Value:
    start, step = offset if offset >= 0 else x.size(-1) * -offset, x.size(-1) + 1
    return op.Gather(_flat_matrices(x), ox.arange(_longest(x, offset, offset)) * step + start, axis=-1)


@onnx_rule("MatrixDiagPartV2", "MatrixDiagPartV3")
def read_band(x: Value, k: Value, padding: Value, *, align: str = "LEFT_LEFT") -> Value:
    lowest, highest = k.integers()[0], k.integers()[-1]
    if lowest == highest:
        return _diagonal(x, lowest)
    offsets, longest = ox.constant(np.arange(highest, lowest - 1, -1)[:, None]), _longest(x, lowest, highest)
    steps = _places(longest) - _indents(x, offsets, longest, align)
    is_used = (steps >= 0) & (steps < _lengths(x, offsets))
    places = (steps - op.Min(offsets, 0)) * x.size(-1) + steps + op.Max(offsets, 0)
    found = op.Gather(_flat_matrices(x), ox.select(is_used, places, 0), axis=-1)
    return ox.select(is_used, found, ox.reshape(padding, []))


@onnx_rule("MatrixSetDiagV2", "MatrixSetDiagV3")
def set_band(x: Value, packed: Value, k: Value, *, align: str = "LEFT_LEFT") -> Value:
    lowest, highest = k.integers()[0], k.integers()[-1]
    if lowest == highest:
        margins = max(lowest, 0), x.size(-1) - packed.size(-1) - max(lowest, 0)
        by_column = ox.unsqueeze(ox.pad(packed, [*[(0, 0)] * (packed.rank - 1), margins]), -2)
        return ox.select(ox.equal(_offsets(x), lowest) if lowest else is_on_diagonal(x), by_column, x)
    offsets, longest = _offsets(x), packed.size(-1)
    steps = _places(x.size(-1)) - op.Max(offsets, 0) + _indents(x, offsets, longest, align)
    is_inside = (offsets >= lowest) & (offsets <= highest)
    places = ox.select(is_inside, (highest - offsets) * longest + steps, 0)
    return ox.select(is_inside, op.Gather(_flat_matrices(packed), places, axis=-1), x)


@onnx_rule("MatrixDiagV2", "MatrixDiagV3")
def from_band(
    packed: Value, k: Value, rows: Value, columns: Value, padding: Value, *, align: str = "LEFT_LEFT"
) -> Value:
    """A size of -1 is as small as can be. If both are, the matrix is square."""
    lowest, highest, stated = k.integers()[0], k.integers()[-1], [*rows.integers(), *columns.integers()]
    margins = -min(highest, 0), max(lowest, 0)
    margins = [max(margins)] * 2 if stated == [-1, -1] else margins
    sizes = [
        packed.size(-1) + margin if size == -1 else size for size, margin in zip(stated, margins, strict=True)
    ]
    batch = packed.sizes[: -1 if lowest == highest else -2]
    return set_band(ox.broadcast_to(ox.reshape(padding, []), [*batch, *sizes]), packed, k, align=align)


@onnx_rule("Diag")
def tensor_from_diagonal(x: Value) -> Value:
    places = _places(ox.product(x.sizes))
    return ox.reshape(ox.select(ox.equal(places, ox.unsqueeze(places, 1)), flat(x), 0), x.sizes * 2)


@onnx_rule("DiagPart")
def tensor_diagonal(x: Value) -> Value:
    half = x.sizes[: x.rank // 2]
    return ox.reshape(op.Gather(flat(x), ox.arange(ox.product(half)) * (ox.product(half) + 1)), half)
