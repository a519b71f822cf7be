"""TensorFlow 1's quantized sums, activations and pools. Each also returns the float range of its result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.pooling import average_pool, max_pool
from tfg_dialect.exporters.onnx.rules.quantized_ranges import CodeRange, clip, float32, float64
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported, require

__all__: list[str] = []

_LARGEST_WINDOW = 2**13
"""In a larger one, float32 could not tell a whole mean from the next below it."""


def _range_of_sum(ends: Sequence[Value], spare_bits: int, result: ResultType) -> CodeRange:
    if result.dtype != DType.INT32:
        raise Unsupported("it is implemented only for a result of qint32")
    reach = reduce(op.Max, (op.Abs(ox.reshape(end, [])) for end in ends)) * 2**spare_bits
    return CodeRange(-reach, reach, DType.INT32)


def _is_single(x: Value) -> Value:
    if any(size not in (1, None) for size in x.shape):
        return ox.constant(False)
    return ox.equal(ox.as_value(ox.product(x.sizes)), 1)


@onnx_rule("QuantizedAdd")
def add(x: Value, y: Value, *ends: Value, result: ResultType) -> list[Value]:
    target = _range_of_sum(ends, 14, result)

    def widened(codes: Value, source: CodeRange, is_single: Value) -> Value:
        """TensorFlow converts a single number more exactly than many."""
        first, second = (target.code_of(source.value_of(code)) for code in (0, 1))
        stepped = first + float64(codes) * (second - first)
        if is_single.known is not None and not is_single.known:
            return target.clamp(stepped)
        return target.clamp(ox.select(is_single, target.code_of(source.value_of(codes)), stepped))

    left = widened(x, CodeRange.of(x, *ends[:2]), _is_single(x))
    right = widened(y, CodeRange.of(y, *ends[2:]), _is_single(y) & ~_is_single(x))
    return [left + right, target.low, target.high]


@onnx_rule("QuantizedBiasAdd")
def bias_add(x: Value, bias: Value, *ends: Value, result: ResultType) -> list[Value]:
    target = _range_of_sum(ends, 17, result)
    left = target.quantize(CodeRange.of(x, *ends[:2]).dequantize(x))
    right = target.quantize(CodeRange.of(bias, *ends[2:]).dequantize(bias))
    return [left + (right + target.clamp(target.code_of(0))), target.low, target.high]


def _unchanged_range(codes: Value, low: Value, high: Value, result: ResultType) -> CodeRange:
    if result.dtype != codes.dtype:
        raise Unsupported("its result must have the type of its input")
    return CodeRange.of(codes, low, high)


@onnx_rule("QuantizedRelu")
def relu(codes: Value, low: Value, high: Value, *, result: ResultType) -> list[Value]:
    source = _unchanged_range(codes, low, high, result)
    return [op.Max(codes, source.clamp(source.code_of(0))), source.low, source.high]


@onnx_rule("QuantizedRelu6")
def relu6(codes: Value, low: Value, high: Value, *, result: ResultType) -> list[Value]:
    source = _unchanged_range(codes, low, high, result)
    return [clip(codes, *(source.clamp(source.code_of(end)) for end in (0, 6))), source.low, source.high]


@onnx_rule("QuantizedMaxPool")
def largest(
    codes: Value, *ends: Value, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[Value]:
    pooled = max_pool(codes, ksize=ksize, strides=strides, padding=padding, data_format="NHWC")
    return [pooled, *(ox.reshape(end, []) for end in ends)]


@onnx_rule("QuantizedAvgPool")
def mean(
    codes: Value, *ends: Value, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[Value]:
    if codes.dtype != DType.UINT8 or (count := math.prod(ksize)) > _LARGEST_WINDOW:
        raise Unsupported(
            f"it is implemented only for quint8, and windows of up to {_LARGEST_WINDOW} elements"
        )
    means = average_pool(float32(codes), ksize=ksize, strides=strides, padding=padding, data_format="NHWC")
    # The cast rounds down, which must not take a whole mean that lacks its last bit to the code below.
    return [ox.cast(means + 0.5 / count, codes.dtype), *(ox.reshape(end, []) for end in ends)]


@onnx_rule("QuantizedConcat")
def concatenate(axis: Value, *inputs: Value, N: int) -> list[Value]:
    """Every part is converted to a range that holds them all."""
    require(axis.integers()[0] >= 0, "the axis is negative")
    parts = inputs[:N]
    sources = [*map(CodeRange.of, parts, inputs[N : 2 * N], inputs[2 * N :])]
    low = op.Min(reduce(op.Min, (source.low for source in sources)), 0)
    high = reduce(op.Max, (source.high for source in sources))
    if sources[0].least < 0:
        high = op.Max(-low, op.Abs(high))
        low = -high
    target = CodeRange(low, high, parts[0].dtype)

    def converted(codes: Value, source: CodeRange) -> Value:
        is_same = ox.equal(source.low, low) & ox.equal(source.high, high)
        return ox.select(is_same, codes, target.quantize(source.dequantize(codes)))

    return [ox.concatenate([*map(converted, parts, sources)], axis.integers()[0]), low, high]
