"""Floats that are rounded as if they had been quantized, as in quantization-aware training.

Each step is in TensorFlow's order, since a last bit can move a result by a whole level.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape
from tfg_dialect.semantics.ops.reductions import sum_over
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["Grid", "gradients_shape", "nudged_grid", "snap"]


class Grid(NamedTuple):
    """Evenly spaced levels, of which one is zero."""

    low: Array
    high: Array
    step: Array
    inverse_step: Array
    is_unset: Array
    """The range is [0, 0], as it is before training."""


def nudged_grid(low: Array, high: Array, num_bits: int, narrow_range: bool) -> Grid:
    require(2 <= num_bits <= 16, f"num_bits is {num_bits}, not between 2 and 16")
    first, last = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (last - first)
    zero = round_half_away(np.clip(first - low / step, first, last))
    is_unset = (low == 0) & (high == 0)
    return Grid((first - zero) * step, (last - zero) * step, step, (last - first) / (high - low), is_unset)


def snap(x: Array, grid: Grid, *, divides: bool = False) -> Array:
    shifted = np.maximum(np.minimum(x, grid.high), grid.low) - grid.low
    levels = shifted / grid.step if divides else shifted * grid.inverse_step
    snapped = np.floor(levels - np.floor(-grid.low * grid.inverse_step + 0.5) + 0.5) * grid.step
    return np.where(grid.is_unset, 0, snapped) if grid.is_unset.any() else snapped


def _gradients(dy: Array, x: Array, grid: Grid) -> tuple[Array, Array, Array]:
    """By the input, and by the two ends of the range."""
    require_same_shape(dy, x)
    summed = tuple(range(x.ndim - grid.step.ndim))
    is_inside = (x >= grid.low) & (x <= grid.high) | grid.is_unset
    return dy * is_inside, sum_over(dy * (x < grid.low), summed), sum_over(dy * (x > grid.high), summed)


def _fixed_grid(low: float, high: float, num_bits: int, narrow_range: bool) -> Grid:
    require(low < high, f"the range [{low}, {high}] is empty")
    return nudged_grid(np.array(low, np.float32), np.array(high, np.float32), num_bits, narrow_range)


@arithmetic
def snap_to_fixed(x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    return snap(x, _fixed_grid(min, max, num_bits, narrow_range))


@arithmetic
def fixed_gradient(
    dy: Array, x: Array, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Array:
    return _gradients(dy, x, _fixed_grid(min, max, num_bits, narrow_range))[0]


def _gradient_rule(op_type: str, *attribute_names: str) -> Callable[..., Gradients]:
    def rule(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
        return g.node(
            op_type, dy, *node.inputs, **{name: node.attr(name) for name in attribute_names}
        ).outputs

    return rule


define(
    "FakeQuantWithMinMaxArgs",
    kernel=snap_to_fixed,
    shape=like_first_input,
    gradient=_gradient_rule("FakeQuantWithMinMaxArgsGradient", "min", "max", "num_bits", "narrow_range"),
)
define("FakeQuantWithMinMaxArgsGradient", kernel=fixed_gradient, shape=all_alike)


def _require_ends(low: Array, high: Array, shape: tuple[int, ...]) -> None:
    require(low.shape == high.shape == shape, f"the ends of the range must have shape {shape}")


def _channels(x: Array) -> tuple[int, ...]:
    require(x.ndim, "the input must have rank 1 or more")
    return x.shape[-1:]


@arithmetic
def snap_to_learned(x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool) -> Array:
    _require_ends(low, high, ())
    return snap(x, nudged_grid(low, high, num_bits, narrow_range), divides=True)


@arithmetic
def snap_each_channel(x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool) -> Array:
    _require_ends(low, high, _channels(x))
    return snap(x, nudged_grid(low, high, num_bits, narrow_range))


@arithmetic
def learned_gradients(
    dy: Array, x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool
) -> Any:
    _require_ends(low, high, ())
    return _gradients(dy, x, nudged_grid(low, high, num_bits, narrow_range))


@arithmetic
def channel_gradients(
    dy: Array, x: Array, low: Array, high: Array, *, num_bits: int, narrow_range: bool
) -> Any:
    _require_ends(low, high, _channels(x))
    return _gradients(dy, x, nudged_grid(low, high, num_bits, narrow_range))


def gradients_shape(dy: TensorInfo, x: TensorInfo, low: TensorInfo, high: TensorInfo) -> list[SymbolicShape]:
    return [all_alike(dy, x), low.shape, high.shape]


def channel_gradients_shape(
    dy: TensorInfo, x: TensorInfo, low: TensorInfo, high: TensorInfo
) -> list[SymbolicShape]:
    shape = all_alike(dy, x)
    ends = merge_shapes(low.dims(1), high.dims(1), shape and shape[-1:])
    return [shape, ends, ends]


define(
    "FakeQuantWithMinMaxVars",
    kernel=snap_to_learned,
    shape=like_first_input,
    gradient=_gradient_rule("FakeQuantWithMinMaxVarsGradient", "num_bits", "narrow_range"),
)
define(
    "FakeQuantWithMinMaxVarsPerChannel",
    kernel=snap_each_channel,
    shape=like_first_input,
    gradient=_gradient_rule("FakeQuantWithMinMaxVarsPerChannelGradient", "num_bits", "narrow_range"),
)
define("FakeQuantWithMinMaxVarsGradient", kernel=learned_gradients, shape=gradients_shape)
define("FakeQuantWithMinMaxVarsPerChannelGradient", kernel=channel_gradients, shape=channel_gradients_shape)
