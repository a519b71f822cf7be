"""Ops that find the distinct values of a tensor, in the order of their first appearance."""

from __future__ import annotations

from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import flat
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.geometry.axes import positive_axis

__all__: list[str] = []


class _Groups(NamedTuple):
    firsts: Value
    """Where each group first appears."""
    numbers: Value
    """The group of each element."""
    counts: Value


def _keys(x: Value) -> Value:
    """Integers or strings that are equal where the elements of `x` are. ONNX's Unique cannot be given a NaN."""
    if not x.dtype.is_floating:
        return x if x.dtype == DType.STRING else ox.cast(x, DType.INT64)
    elements = flat(x)
    is_number = ox.equal(elements, elements)
    numbers = op.Unique(ox.select(is_number, elements, 0), outputs=3)[2].with_shape([None])
    return ox.reshape(ox.select(is_number, numbers, -1 - ox.arange(elements.size(0))), x.sizes)


def _slice_keys(x: Value, axis: int) -> Value:
    """A key for each slice along the `axis`."""
    moved = ox.move_axis(_keys(x), axis, 0)
    rows = ox.reshape(moved, [moved.size(0), ox.product(moved.sizes[1:])])
    if x.dtype == DType.STRING:
        rows = ox.reshape(_groups(flat(rows)).numbers, rows.sizes)
    # ONNX Runtime aborts on a matrix without elements, so this one gets a spare row and a spare column.
    padded = ox.concatenate([rows, ox.full([rows.size(0), 1], 0, DType.INT64)], 1)
    padded = ox.concatenate([padded, ox.full([1, padded.size(1)], 0, DType.INT64)], 0)
    return ox.slice_axis(op.Unique(padded, axis=0, outputs=3)[2].with_shape([None]), 0, 0, -1)


def _groups(x: Value, axis: int = 0) -> _Groups:
    _, *found = op.Unique(_slice_keys(x, axis) if x.rank > 1 else _keys(x), sorted=0, outputs=4)
    return _Groups(*(vector.with_shape([None]) for vector in found))


@onnx_rule("UniqueWithCounts", "UniqueWithCountsV2")
def unique_with_counts(x: Value, axis: Value | None = None, *, out_idx: DType) -> list[Value]:
    along = positive_axis(axis.integers()[0], x.rank) if axis is not None and x.rank > 1 else 0
    firsts, numbers, counts = _groups(x, along)
    return [op.Gather(x, firsts, axis=along), ox.cast(numbers, out_idx), ox.cast(counts, out_idx)]


onnx_rule("Unique")(lambda x, *, out_idx: unique_with_counts(x, out_idx=out_idx)[:2])


@onnx_rule("ListDiff")
def list_difference(x: Value, y: Value, *, out_idx: DType) -> list[Value]:
    """With `y` put before `x`, a value stays if it first appears after `y`."""
    firsts, numbers, _ = _groups(ox.concatenate([y, x], 0))
    stays = op.Gather(firsts, ox.slice_axis(numbers, 0, y.size(0), None)) >= y.size(0)
    places = flat(op.NonZero(stays))
    return [op.Gather(x, places), ox.cast(places, out_idx)]
