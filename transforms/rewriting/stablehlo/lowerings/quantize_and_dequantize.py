"""Floats that are rounded to levels symmetric around zero."""

from __future__ import annotations

import math

from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.semantics.ops.quantize_and_dequantize import code_limits, other_versions
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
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
    """The levels are as fine as they can be while they cover the range. Each slice along `axis` has its own."""
    if not range_given:
        others = [i for i in range(x.rank) if i != axis]
        low, high = (
            hlo.reduce(x, others, hlo.minimum, math.inf),
            hlo.reduce(x, others, hlo.maximum, -math.inf),
        )
    low, high = (hlo.reshape(end, [-1 if i == axis else 1 for i in range(x.rank)]) for end in (low, high))
    first, last = code_limits(num_bits, signed_input, narrow_range)
    unbounded = -float(lowest(x.dtype.numpy))
    from_low = hlo.select(first * low > 0, first / low, unbounded)
    from_high = hlo.select(last * high > 0, last / high, unbounded)
    is_low_tight = from_low < from_high
    step = hlo.select(is_low_tight, low, high) / hlo.select(is_low_tight, hlo.constant(first, x.dtype), last)
    if range_given:
        x = hlo.minimum(x, hlo.select(is_low_tight, last * step, high))
        x = hlo.maximum(x, hlo.select(is_low_tight, low, first * step))
    levels = x * hlo.select(is_low_tight, from_low, from_high)
    return (hlo.floor(levels + 0.5) if round_mode == "HALF_UP" else hlo.round_nearest_even(levels)) * step


round_trip_v1, round_trip_v3 = other_versions(round_trip, hlo.constant, lambda bits: bits.integers()[0])
lowering("QuantizeAndDequantize")(round_trip_v1)
lowering("QuantizeAndDequantizeV3")(round_trip_v3)
