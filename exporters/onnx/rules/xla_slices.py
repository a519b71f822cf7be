"""XLA's slices at computed places. A window that would stick out is moved inside."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value

__all__: list[str] = []


def _inside(x: Value, starts: Value, lengths: Sequence[Size]) -> list[Size]:
    return [
        ox.lesser_of(ox.greater_of(start, 0), size - length)
        for start, size, length in zip(ox.elements_of(starts), x.sizes, lengths, strict=True)
    ]


@onnx_rule("XlaDynamicSlice")
def dynamic_slice(x: Value, starts: Value, sizes: Value) -> Value:
    lengths = ox.elements_of(sizes)
    return ox.pick(
        x, *(slice(at, at + n) for at, n in zip(_inside(x, starts, lengths), lengths, strict=True))
    )


@onnx_rule("XlaDynamicUpdateSlice")
def dynamic_update_slice(x: Value, update: Value, starts: Value) -> Value:
    margins = [
        (at, size - length - at)
        for at, size, length in zip(_inside(x, starts, update.sizes), x.sizes, update.sizes, strict=True)
    ]
    is_inside = ox.pad(ox.full(update.sizes, True, DType.BOOL), margins)
    return ox.select(is_inside, ox.pad(update, margins), x)
