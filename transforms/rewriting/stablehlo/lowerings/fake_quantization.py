"""Floats that are rounded as if they had been quantized.

Each step is in TensorFlow's order, since a last bit can move a result by a whole level.
"""

from __future__ import annotations

from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Operand, Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


class _Grid(NamedTuple):
    """Evenly spaced levels, of which one is zero."""

    low: Value
    high: Value
    step: Value
    inverse_step: Value
    is_unset: Value
    """The range is [0, 0], as it is before training."""


def _grid(low: Operand, high: Operand, num_bits: int, narrow_range: bool) -> _Grid:
    require(2 <= num_bits <= 16, f"num_bits is {num_bits}, not between 2 and 16")
    low, high = (end if isinstance(end, Value) else hlo.constant(end, DType.FLOAT32) for end in (low, high))
    first, last = int(narrow_range), 2**num_bits - 1
    is_unset = hlo.equal(low, 0) & hlo.equal(high, 0)
    # XLA would multiply by the reciprocal of a constant divisor. Zero often lies halfway between two levels,
    # where that last bit would shift the whole grid.
    step = (high - low) / hlo.select(is_unset, 1, hlo.constant(last - first, DType.FLOAT32))
    zero = hlo.round_nearest_afz(hlo.clamp(first, first - low / hlo.select(is_unset, 1, step), last))
    return _Grid((first - zero) * step, (last - zero) * step, step, (last - first) / (high - low), is_unset)


def _snap(x: Value, grid: _Grid, *, divides: bool = False) -> Value:
    shifted = hlo.maximum(hlo.minimum(x, grid.high), grid.low) - grid.low
    levels = shifted / grid.step if divides else shifted * grid.inverse_step
    snapped = hlo.floor(levels - hlo.floor(-grid.low * grid.inverse_step + 0.5) + 0.5) * grid.step
    return hlo.select(grid.is_unset, 0, snapped)


def _gradients(dy: Value, x: Value, grid: _Grid) -> list[Value]:
    """By the input, and by the two ends of the range."""
    is_inside = (x >= grid.low) & (x <= grid.high) | grid.is_unset
    inside, *outside = (hlo.select(mask, dy, dy * 0) for mask in (is_inside, x < grid.low, x > grid.high))
    return [inside, *(sum_over(part, range(x.rank - grid.step.rank)) for part in outside)]


@lowering("FakeQuantWithMinMaxArgs")
def snap_to_fixed(x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Value:
    return _snap(x, _grid(min, max, num_bits, narrow_range))


@lowering("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def snap_to_learned(x: Value, low: Value, high: Value, *, num_bits: int, narrow_range: bool) -> Value:
    return _snap(x, _grid(low, high, num_bits, narrow_range), divides=not low.rank)


@lowering("FakeQuantWithMinMaxArgsGradient")
def fixed_gradient(
    dy: Value, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Value:
    return _gradients(dy, x, _grid(min, max, num_bits, narrow_range))[0]


@lowering("FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient")
def learned_gradients(
    dy: Value, x: Value, low: Value, high: Value, *, num_bits: int, narrow_range: bool
) -> list[Value]:
    return _gradients(dy, x, _grid(low, high, num_bits, narrow_range))
