"""Floats that are rounded to levels symmetric around zero."""

from __future__ import annotations

import math

from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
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
    count, unbounded = 2 ** (num_bits - signed_input), -float(lowest(x.dtype.numpy))
    first, last = narrow_range - count if signed_input else 0, count - 1
    from_low = hlo.select(first * low > 0, first / low, unbounded)
    from_high = hlo.select(last * high > 0, last / high, unbounded)
    is_low_tight = from_low < from_high
    step = hlo.select(is_low_tight, low, high) / hlo.select(is_low_tight, hlo.constant(first, x.dtype), last)
    if range_given:
        x = hlo.minimum(x, hlo.select(is_low_tight, last * step, high))
        x = hlo.maximum(x, hlo.select(is_low_tight, low, first * step))
    levels = x * hlo.select(is_low_tight, from_low, from_high)
    return (hlo.floor(levels + 0.5) if round_mode == "HALF_UP" else hlo.round_nearest_even(levels)) * step


@lowering("QuantizeAndDequantize")
def round_trip_v1(
    x: Value, *, signed_input: bool, num_bits: int, range_given: bool, input_min: float, input_max: float
) -> Value:
    ends = hlo.constant(input_min, x.dtype), hlo.constant(input_max, x.dtype)
    return round_trip(x, *ends, signed_input=signed_input, num_bits=num_bits, range_given=range_given)


@lowering("QuantizeAndDequantizeV3")
def round_trip_v3(
    x: Value,
    low: Value,
    high: Value,
    bits: Value,
    *,
    signed_input: bool,
    range_given: bool,
    narrow_range: bool,
    axis: int,
) -> Value:
    return round_trip(
        x,
        low,
        high,
        signed_input=signed_input,
        num_bits=bits.integers()[0],
        range_given=range_given,
        narrow_range=narrow_range,
        axis=axis,
    )
