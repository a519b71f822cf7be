"""Conversions between floats and quantized types. By default they are not folded, to keep a model compressed."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.quantized_ranges import QuantizedRange, along_axis
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["codes_and_range"]


def _scaled_limits(dtype: np.dtype[Any], narrow_range: bool) -> tuple[np.float32, np.float32]:
    return np.float32(np.iinfo(dtype).min + narrow_range), np.float32(np.iinfo(dtype).max)


def _require_whole_tensor(axis: int) -> None:
    require(axis == -1, "the mode MIN_FIRST takes no axis")


def quantize(
    x: Array,
    least: Array,
    most: Array,
    *,
    T: DType,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
) -> list[Array]:
    """The range is widened until it holds zero and is not too narrow, and is returned as it was used."""
    require(T.is_quantized, f"{T} is not a quantized type")
    require(round_mode != "HALF_TO_EVEN" or mode == "SCALED", "only the mode SCALED can round to even")
    low, high = along_axis(least, x, axis), along_axis(most, x, axis)
    require(not (high < low).any(), "the minimum of the range is greater than its maximum")
    margin = np.maximum(1, np.maximum(np.abs(low), np.abs(high))) * ensure_minimum_range
    low = np.minimum(low, 0)
    high = np.maximum(0, np.maximum(high, low + margin))
    target = QuantizedRange(low, high, T.numpy)
    if mode == "MIN_FIRST":
        _require_whole_tensor(axis)
        codes = target.quantize(x)
    elif mode == "MIN_COMBINED":
        levels = (np.clip(x, low, high) - low) * (target.steps / (high - low)).astype(np.float32)
        codes = round_half_away(levels + np.float32(target.least)) if target.least else np.floor(levels + 0.5)
    else:
        first, last = _scaled_limits(T.numpy, narrow_range)
        unbounded = np.finfo(np.float32).max
        scale = np.minimum(
            np.where(first * low > 0, first / low, unbounded), np.where(high > 0, last / high, unbounded)
        )
        low, high = flush_subnormals(first / scale), last / scale
        codes = (np.rint if round_mode == "HALF_TO_EVEN" else round_half_away)(np.clip(x, low, high) * scale)
    if (codes >= 2**31).any():
        raise Unsupported("the highest code of qint32 overflows, in a way that differs between platforms")
    return [target.clamp(codes), *(np.reshape(end, () if axis == -1 else -1) for end in (low, high))]


def quantize_shape(x: TensorInfo, least: TensorInfo, most: TensorInfo, *, axis: int) -> list[SymbolicShape]:
    ends = (
        () if axis == -1 else merge_shapes(least.dims(1), most.dims(1), x.shape and x.shape[axis : axis + 1])
    )
    return [x.shape, ends, ends]


define("QuantizeV2", kernel=quantize, shape=quantize_shape)


def dequantize(
    codes: Array, least: Array, most: Array, *, mode: str, narrow_range: bool, axis: int, dtype: DType
) -> Array:
    require(dtype is DType.FLOAT32 or mode == "MIN_COMBINED", f"the mode {mode} produces only float32")
    low, high = along_axis(least, codes, axis), along_axis(most, codes, axis)
    source = QuantizedRange(low, high, codes.dtype)
    if mode == "MIN_FIRST":
        _require_whole_tensor(axis)
        return source.dequantize(codes)
    if mode == "MIN_COMBINED":
        levels = codes.astype(np.float32) - np.float32(source.least)
        return (levels * ((high - low) / np.float32(source.steps)) + low).astype(dtype.numpy)
    first, last = _scaled_limits(codes.dtype, narrow_range)
    return codes.astype(np.float32) * (np.maximum(low / first, high / last) if source.least else high / last)


define("Dequantize", kernel=dequantize, shape=like_first_input)


def _scales_and_zeros(x: Array, scales: Array, zero_points: Array, axis: int) -> tuple[Array, Array]:
    require((scales > 0).all(), "a scale is not positive")
    return along_axis(scales, x, axis), along_axis(zero_points, x, axis)


def uniform_quantize(
    x: Array,
    scales: Array,
    zero_points: Array,
    *,
    Tout: DType,
    quantization_axis: int,
    quantization_min_val: int,
    quantization_max_val: int,
) -> Array:
    scale, zero = _scales_and_zeros(x, scales, zero_points, quantization_axis)
    codes = np.floor(x * (1 / scale) + 0.5).astype(np.float64) + zero
    return QuantizedRange(0, 0, Tout.numpy).clamp(np.clip(codes, quantization_min_val, quantization_max_val))


def uniform_dequantize(codes: Array, scales: Array, zero_points: Array, *, quantization_axis: int) -> Array:
    scale, zero = _scales_and_zeros(codes, scales, zero_points, quantization_axis)
    return (codes.astype(np.int32) - zero).astype(np.float32) * scale


define("UniformQuantize", kernel=uniform_quantize, varies_by_runtime=always, shape=like_first_input)
define("UniformDequantize", kernel=uniform_dequantize, shape=like_first_input)


def _requantize(codes: Array, source: QuantizedRange, low: Any, high: Any, out_type: DType) -> list[Array]:
    """From 32 to 8 bits, in fixed point with 16 bits of fraction."""
    if codes.dtype != np.int32 or out_type is not DType.QUINT8:
        raise Unsupported("only qint32 can be requantized, and only to quint8")
    one, width = 2**16, np.float64(high - low)
    factor = shift = 0
    if width:
        middle = np.float32((source.low + source.high) / 2)
        factor = int(255.0 * one * np.float64(source.high - source.low) / width)
        shift = int(middle * np.float32(255 / width) * one) - int(
            round_half_away(one * 255 * np.float64(low) / width)
        )
    fixed = ((codes.astype(np.int64) * factor) >> 32) + shift + one // 2
    return [np.clip(fixed >> 16, 0, 255).astype(np.uint8), low, high]


def requantize(
    codes: Array, least: Array, most: Array, new_least: Array, new_most: Array, *, out_type: DType
) -> list[Array]:
    low, high = np.float32(scalar(new_least)), np.float32(scalar(new_most))
    require(low <= 0 and high >= low, f"cannot requantize to [{low}, {high}]")
    return _requantize(codes, QuantizedRange.of(codes, least, most), low, high, out_type)


def used_range(codes: Array, least: Array, most: Array) -> list[Any]:
    source = QuantizedRange.of(codes, least, most)
    return [np.minimum(source.value_of(codes.min()), 0), source.value_of(codes.max())]


def shrink_range(codes: Array, least: Array, most: Array, *, out_type: DType) -> list[Array]:
    low, high = used_range(codes, least, most)
    return _requantize(codes, QuantizedRange.of(codes, least, most), low, high, out_type)


def codes_and_range(codes: TensorInfo, *_: TensorInfo) -> list[SymbolicShape]:
    return [codes.shape, (), ()]


def one_range(*_: TensorInfo) -> list[SymbolicShape]:
    return [(), ()]


define("Requantize", kernel=requantize, shape=codes_and_range)
define("RequantizationRange", kernel=used_range, shape=one_range)
define("QuantizeDownAndShrinkRange", kernel=shrink_range, shape=codes_and_range)
