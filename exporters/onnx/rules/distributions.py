"""Turns uniform random numbers into samples of other distributions. It converts no op itself."""

from __future__ import annotations

import math

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.elementary import is_finite
from tfg_dialect.exporters.onnx.rules.ranking import upper_bound
from tfg_dialect.exporters.onnx.values import Value, op

__all__ = ["box_muller", "draw_classes", "sampling_type", "within"]


def sampling_type(dtype: DType) -> DType:
    """In which samples of `dtype` are computed."""
    return DType.FLOAT64 if dtype == DType.FLOAT64 else DType.FLOAT32


def box_muller(size: Value, turn: Value) -> list[Value]:
    """The method of Box and Muller, which makes two normal samples of two fractions."""
    radius, angle = op.Sqrt(-2 * op.Log(op.Max(size, 1e-7))), math.tau * turn
    return [op.Sin(angle) * radius, op.Cos(angle) * radius]


def within(numbers: Value, low: Value, high: Value) -> Value:
    """Brings `numbers` of uint64 into a range, whose width may exceed its own type."""
    start, stop = (ox.cast(ox.cast(bound, DType.INT64), DType.UINT64) for bound in (low, high))
    return ox.cast(numbers % (stop - start) + start, low.dtype)


def draw_classes(logits: Value, fractions: Value) -> Value:
    """A class for each of the float64 `fractions` in a row. A logit that is not finite has no chance."""
    wide = ox.cast(logits, DType.FLOAT64)
    has_chance = is_finite(wide)
    highest = ox.reduce("Max", ox.select(has_chance, wide, -math.inf), [1], keep_dims=True)
    totals = op.CumSum(ox.select(has_chance, op.Exp(wide - highest), 0), 1)
    return upper_bound(totals, fractions * ox.slice_axis(totals, 1, -1, None), out_type=DType.INT64)
