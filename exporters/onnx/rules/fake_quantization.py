"""Floats that are rounded as if they had been quantized, as in quantization-aware training."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.linear_quantization import Levels
from tfg_dialect.exporters.onnx.rules.quantized_ranges import round_half_away
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.fake_quantization import nudged_grid, snap

__all__: list[str] = []


class _Grid(NamedTuple):
    """The kernels' `Grid`, as values."""

    low: Value
    high: Value
    step: Value
    inverse_step: Value
    is_unset: Value


def _grid(low: Value, high: Value, num_bits: int, narrow_range: bool) -> _Grid:
    if low.known is not None and high.known is not None:
        with np.errstate(all="ignore"):
            return _Grid(*map(ox.constant, nudged_grid(low.known, high.known, num_bits, narrow_range)))
    require(2 <= num_bits <= 16, f"num_bits is {num_bits}, not between 2 and 16")
    first, last = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (last - first)
    zero = round_half_away(op.Clip(first - low / step, first, last))
    is_unset = ox.equal(low, 0) & ox.equal(high, 0)
    return _Grid((first - zero) * step, (last - zero) * step, step, (last - first) / (high - low), is_unset)


def _as_pair(
    x: Value, low: Value, high: Value, num_bits: int, narrow_range: bool, divides: bool
) -> Value | None:
    if low.known is None or high.known is None:
        return None
    with np.errstate(all="ignore"):
        grid, first = nudged_grid(low.known, high.known, num_bits, narrow_range), int(narrow_range)
        levels = Levels(grid.step, np.rint(first - grid.low / grid.step), first, 2**num_bits - 1)
    if not levels.have_pair_for(x):
        return None
    if x.known is None:
        return levels.clipped_pair(x)
    # Weights are rounded beforehand, so that their ties go TensorFlow's way.
    return levels.pair(ox.constant(snap(x.known, grid, divides=divides)))


def _snap(x: Value, low: Value, high: Value, num_bits: int, narrow_range: bool, *, divides: bool) -> Value:
    if (pair := _as_pair(x, low, high, num_bits, narrow_range, divides)) is not None:
        return pair
    grid = _grid(low, high, num_bits, narrow_range)
    shifted = op.Max(op.Min(x, grid.high), grid.low) - grid.low
    levels = shifted / grid.step if divides else shifted * grid.inverse_step
    snapped = op.Floor(levels - op.Floor(-grid.low * grid.inverse_step + 0.5) + 0.5) * grid.step
    is_set = grid.is_unset.known is not None and not grid.is_unset.known.any()
    return snapped if is_set else ox.select(grid.is_unset, 0, snapped)


def _fixed_ends(low: float, high: float) -> tuple[Value, Value]:
    require(low < high, f"the range [{low}, {high}] is empty")
    return ox.constant(low, DType.FLOAT32), ox.constant(high, DType.FLOAT32)


@onnx_rule("FakeQuantWithMinMaxArgs")
def snap_to_fixed(x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Value:
    return _snap(x, *_fixed_ends(min, max), num_bits, narrow_range, divides=False)


@onnx_rule("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def snap_to_learned(x: Value, low: Value, high: Value, *, num_bits: int, narrow_range: bool) -> Value:
    return _snap(x, low, high, num_bits, narrow_range, divides=not low.rank)


@onnx_rule("FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient")
def learned_gradients(
    dy: Value, x: Value, low: Value, high: Value, *, num_bits: int, narrow_range: bool
) -> list[Value]:
    """By the input, and by the two ends of the range."""
    grid = _grid(low, high, num_bits, narrow_range)
    is_inside = (x >= grid.low) & (x <= grid.high) | grid.is_unset
    inside, *outside = (dy * ox.cast(mask, dy.dtype) for mask in (is_inside, x < grid.low, x > grid.high))
    return [inside, *(ox.reduce("Sum", part, range(x.rank - low.rank)) for part in outside)]


@onnx_rule("FakeQuantWithMinMaxArgsGradient")
def fixed_gradient(
    dy: Value, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Value:
    return learned_gradients(dy, x, *_fixed_ends(min, max), num_bits=num_bits, narrow_range=narrow_range)[0]
