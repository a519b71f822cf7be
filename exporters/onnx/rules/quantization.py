"""Conversions between floats and quantized types, which are plain integers here."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.quantized_ranges import (
    CodeRange,
    along_axis,
    clip,
    float32,
    float64,
    quotient,
    round_half_away,
    scale_to_reach,
)
from tfg_dialect.exporters.onnx.schemas import element_type_number
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported, require

__all__: list[str] = []

_ONE = 2**16
"""In the fixed point of requantization."""


def _scaled_limits(codes: CodeRange, narrow_range: bool) -> tuple[int, int]:
    return codes.least + narrow_range, codes.least + codes.steps


@onnx_rule("QuantizeV2")
def quantize(
    x: Value,
    low: Value,
    high: Value,
    *,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
    result: ResultType,
) -> list[Value]:
    """The range is widened until it holds zero and is not too narrow, and is returned as it was used."""
    require(round_mode != "HALF_TO_EVEN" or mode == "SCALED", "only the mode SCALED can round to even")
    require(mode != "MIN_FIRST" or axis == -1, "the mode MIN_FIRST takes no axis")
    low, high = along_axis(low, x, axis), along_axis(high, x, axis)
    margin = op.Max(op.Max(op.Abs(low), op.Abs(high)), 1) * ensure_minimum_range
    low = op.Min(low, 0)
    high = op.Max(op.Max(high, low + margin), 0)
    target = CodeRange(low, high, result.dtype)
    if mode == "MIN_FIRST":
        codes = target.quantize(x)
    elif mode == "MIN_COMBINED":
        levels = (clip(x, low, high) - low) * float32(target.steps / float64(target.width))
        codes = target.clamp(
            round_half_away(levels + target.least) if target.least else op.Floor(levels + 0.5)
        )
    else:
        first, last = _scaled_limits(target, narrow_range)
        scale = op.Min(scale_to_reach(first, low), scale_to_reach(last, high))
        low, high = first / scale, last / scale
        if first > 0:  # TensorFlow takes a subnormal number for zero.
            low = ox.select(low < float(np.finfo(np.float32).tiny), 0, low)
        rounded = op.Round if round_mode == "HALF_TO_EVEN" else round_half_away
        codes = target.clamp(rounded(clip(x, low, high) * scale))
    return [codes, *(ox.reshape(end, [] if axis == -1 else [-1]) for end in (low, high))]


@onnx_rule("Dequantize")
def dequantize(
    codes: Value, low: Value, high: Value, *, mode: str, narrow_range: bool, axis: int, dtype: DType
) -> Value:
    require(
        dtype is DType.FLOAT32 or mode == "MIN_COMBINED",
        f"the mode {mode} supports only float32 results, not {dtype}",
    )
    require(mode != "MIN_FIRST" or axis == -1, "the mode MIN_FIRST takes no axis")
    source = CodeRange(along_axis(low, codes, axis), along_axis(high, codes, axis), codes.dtype)
    # `ox.cast` would store compressed weights as floats.
    levels = op.Cast(codes, to=element_type_number(DType.FLOAT32))
    if mode == "MIN_FIRST":
        return source.dequantize(levels)
    if mode == "MIN_COMBINED":
        return ox.cast((levels - source.least) * quotient(source.width, source.steps) + source.low, dtype)
    first, last = _scaled_limits(source, narrow_range)
    step = quotient(source.high, last)
    return levels * (op.Max(quotient(source.low, first), step) if source.least else step)


def _truncated(x: Value) -> Value:
    return ox.cast(x, DType.INT64)


def _requantize(codes: Value, source: CodeRange, low: Value, high: Value, out_type: DType) -> list[Value]:
    """From 32 to 8 bits, in fixed point with 16 bits of fraction."""
    if codes.dtype != DType.INT32 or out_type is not DType.QUINT8:
        raise Unsupported("only qint32 can be requantized, and only to quint8")
    width, middle = float64(high - low), (source.low + source.high) / 2
    factor = _truncated(255.0 * _ONE * float64(source.width) / width)
    shift = _truncated(middle * float32(255 / width) * _ONE) - _truncated(
        round_half_away(255 * _ONE * float64(low) / width)
    )
    factor, shift = (ox.select(ox.equal(width, 0), 0, number) for number in (factor, shift))
    scaled = ox.cast(codes, DType.INT64) * factor
    fixed = (scaled - scaled % 2**32) / 2**32 + (shift + _ONE // 2)  # Div alone would round towards zero.
    return [CodeRange(low, high, DType.UINT8).clamp(float32(fixed / _ONE)), low, high]


@onnx_rule("Requantize")
def requantize(
    codes: Value, low: Value, high: Value, new_low: Value, new_high: Value, *, out_type: DType
) -> list[Value]:
    return _requantize(
        codes, CodeRange.of(codes, low, high), ox.reshape(new_low, []), ox.reshape(new_high, []), out_type
    )


@onnx_rule("RequantizationRange")
def used_range(codes: Value, low: Value, high: Value) -> tuple[Value, Value]:
    source = CodeRange.of(codes, low, high)
    least, most = (source.value_of(ox.reduce(kind, codes, range(codes.rank))) for kind in ("Min", "Max"))
    return op.Min(least, 0), most


@onnx_rule("QuantizeDownAndShrinkRange")
def shrink_range(codes: Value, low: Value, high: Value, *, out_type: DType) -> list[Value]:
    return _requantize(codes, CodeRange.of(codes, low, high), *used_range(codes, low, high), out_type)
