"""Floats that are rounded to levels symmetric around zero."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.linear_quantization import Levels
from tfg_dialect.exporters.onnx.rules.quantized_ranges import along_axis, scale_to_reach
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.quantize_and_dequantize import code_limits, other_versions, symmetric_grid

__all__: list[str] = []


def _extremes(x: Value, axis: int) -> tuple[Value, Value]:
    others = tuple(i for i in range(x.rank) if i != axis)
    if x.known is not None:
        return ox.constant(x.known.min(others)), ox.constant(x.known.max(others))
    return ox.reduce("Min", x, others), ox.reduce("Max", x, others)


def _as_pair(x: Value, low: Value, high: Value, first: int, last: int) -> Value | None:
    if low.known is None or high.known is None:
        return None
    with np.errstate(all="ignore"):
        grid = symmetric_grid(low.known, high.known, first, last, x.dtype.numpy)
    levels = Levels(grid.step, np.zeros_like(grid.step), first, last)
    if not levels.have_pair_for(x):
        return None
    if x.known is None:
        return levels.clipped_pair(x)
    # Weights are rounded beforehand, since QuantizeLinear divides where TensorFlow multiplies.
    return levels.pair(
        ox.constant(np.rint(x.known.clip(grid.low, grid.high) * grid.inverse_step) * grid.step)
    )


@onnx_rule("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
def round_trip(
    x: Value,
    low: Value,
    high: Value,
    *,
    signed_input: bool,
    num_bits: int,
    range_given: bool,
    round_mode: str = "HALF_TO_EVEN",
    narrow_range: bool = False,
    axis: int = -1,
) -> Value:
    if x.dtype not in (DType.FLOAT32, DType.FLOAT64):
        raise Unsupported("it is implemented only for float32 and float64")
    require(-1 <= axis < x.rank, f"its input has no axis {axis}")
    first, last = code_limits(num_bits, signed_input, narrow_range)
    low, high = (along_axis(end, x, axis) for end in ((low, high) if range_given else _extremes(x, axis)))
    if round_mode == "HALF_TO_EVEN" and (pair := _as_pair(x, low, high, first, last)) is not None:
        return pair
    from_low, from_high = scale_to_reach(first, low), scale_to_reach(last, high)
    is_low_tight = from_low < from_high
    step = ox.select(is_low_tight, low / first, high / last)
    if range_given:
        x = op.Min(x, ox.select(is_low_tight, last * step, high))
        x = op.Max(x, ox.select(is_low_tight, low, first * step))
    levels = x * ox.select(is_low_tight, from_low, from_high)
    return (op.Floor(levels + 0.5) if round_mode == "HALF_UP" else op.Round(levels)) * step


round_trip_v1, round_trip_v3 = other_versions(round_trip, ox.constant, lambda bits: bits.integers()[0])
onnx_rule("QuantizeAndDequantize")(round_trip_v1)
onnx_rule("QuantizeAndDequantizeV3")(round_trip_v3)


@onnx_rule("QuantizeAndDequantizeV4Grad")
def round_trip_gradients(dy: Value, x: Value, low: Value, high: Value, *, axis: int) -> list[Value]:
    is_inside = (x >= along_axis(low, x, axis)) & (x <= along_axis(high, x, axis))
    return [dy * ox.cast(is_inside, dy.dtype), *(ox.full(end.sizes, 0, end.dtype) for end in (low, high))]
