"""The 8-bit layers of TF1. Each takes and returns quantized values, with the float range that they represent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.contractions import mat_mul_shape
from tfg_dialect.semantics.ops.convolutions import convolve, convolve_shape
from tfg_dialect.semantics.ops.core.builders import Builder
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, single
from tfg_dialect.semantics.ops.kernel_support.quantized_ranges import QuantizedRange
from tfg_dialect.semantics.ops.pooling import average_pool, max_pool, pool_shape
from tfg_dialect.semantics.ops.quantization import codes_and_range
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, broadcast
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


_INT32 = np.dtype(np.int32)


def _centred(codes: Array, least: Array, most: Array) -> tuple[Array, Any]:
    """The codes counted from that of zero, as floats in which sums of products are exact; and one code's worth."""
    if codes.dtype != np.uint8:
        raise Unsupported("only quint8 is implemented")
    source = QuantizedRange.of(codes, least, most)
    return codes - source.code_of(0), (source.high - source.low) / np.float32(source.steps)


def _product(multiply: Callable[[Array, Array], Array], x: Array, y: Array, *ends: Array) -> list[Array]:
    (left, left_step), (right, right_step) = _centred(x, *ends[:2]), _centred(y, *ends[2:])
    reach = left_step * right_step * np.float32(2**31)
    return [np.asarray(multiply(left, right)).astype(np.int64).astype(np.int32), -reach, reach]


def _with_range(shape: PartialShape) -> list[PartialShape]:
    return [shape, (), ()]


def quantized_mat_mul(a: Array, b: Array, *ends: Array, transpose_a: bool, transpose_b: bool) -> list[Array]:
    require(a.ndim == b.ndim == 2, "the operands must be matrices")
    require(ends[0] < ends[1] and ends[2] < ends[3], "a range is empty")
    return _product(np.matmul, a.T if transpose_a else a, b.T if transpose_b else b, *ends)


def quantized_mat_mul_shape(
    a: TensorInfo, b: TensorInfo, *_: TensorInfo, transpose_a: bool, transpose_b: bool
) -> list[PartialShape]:
    return _with_range(mat_mul_shape(a, b, transpose_a=transpose_a, transpose_b=transpose_b))


define("QuantizedMatMul", kernel=quantized_mat_mul, shape=quantized_mat_mul_shape)


def quantized_convolve(
    *inputs: Array, strides: Sequence[int], padding: str, dilations: Sequence[int]
) -> list[Array]:
    require(set(dilations) == {1}, "dilation is not supported")
    require(len(strides) == 4 and strides[1] == strides[2], "the strides of rows and columns must be equal")
    return _product(partial(convolve, strides=strides, padding=padding), *inputs)


def quantized_convolve_shape(*inputs: TensorInfo, strides: Sequence[int], padding: str) -> list[PartialShape]:
    return _with_range(convolve_shape(*inputs, strides=strides, padding=padding))


define("QuantizedConv2D", kernel=quantized_convolve, shape=quantized_convolve_shape)


def quantized_multiply(*inputs: Array) -> list[Array]:
    return _product(np.multiply, *inputs)


def broadcast_with_range(x: TensorInfo, y: TensorInfo, *_: TensorInfo) -> list[PartialShape]:
    return _with_range(broadcast(x.shape, y.shape))


define("QuantizedMul", kernel=quantized_multiply, shape=broadcast_with_range)


def _range_of_sum(ends: Sequence[Array], spare_bits: int) -> QuantizedRange:
    reach = np.float32(max(abs(single(end)) for end in ends) * 2**spare_bits)
    return QuantizedRange(-reach, reach, _INT32)


def quantized_add(x: Array, y: Array, *ends: Array) -> list[Array]:
    target = _range_of_sum(ends, 14)

    def widened(codes: Array, least: Array, most: Array) -> Array:
        source = QuantizedRange.of(codes, least, most)
        if codes.size == 1 and (codes is x or x.size != 1):
            return target.clamp(target.code_of(source.value_of(codes)))
        first, second = (target.code_of(source.value_of(code)) for code in (0, 1))
        return target.clamp(first + codes * (second - first))

    return [widened(x, *ends[:2]) + widened(y, *ends[2:]), target.low, target.high]


define("QuantizedAdd", kernel=quantized_add, shape=broadcast_with_range)


def quantized_bias_add(x: Array, bias: Array, *ends: Array) -> list[Array]:
    require(
        x.ndim >= 2 and bias.size and bias.shape == x.shape[-1:], f"bias {bias.shape} does not fit {x.shape}"
    )
    target = _range_of_sum(ends, 17)
    left = target.quantize(QuantizedRange.of(x, *ends[:2]).dequantize(x))
    right = target.quantize(QuantizedRange.of(bias, *ends[2:]).dequantize(bias))
    return [left + right + target.clamp(target.code_of(0)), target.low, target.high]


define("QuantizedBiasAdd", kernel=quantized_bias_add, shape=codes_and_range)


def quantized_relu(codes: Array, least: Array, most: Array) -> list[Array]:
    source = QuantizedRange.of(codes, least, most)
    return [np.maximum(codes, source.clamp(source.code_of(0))), source.low, source.high]


def quantized_relu6(codes: Array, least: Array, most: Array) -> list[Array]:
    source = QuantizedRange.of(codes, least, most)
    return [np.clip(codes, *(source.clamp(source.code_of(end)) for end in (0, 6))), source.low, source.high]


define("QuantizedRelu", kernel=quantized_relu, shape=codes_and_range)
define("QuantizedRelu6", kernel=quantized_relu6, shape=codes_and_range)


def _pooling(pool: Callable[..., Array]) -> Callable[..., list[Array]]:
    def kernel(
        codes: Array, least: Array, most: Array, *, ksize: Sequence[int], strides: Sequence[int], padding: str
    ) -> list[Array]:
        pooled = pool(codes.astype(np.float64), ksize=ksize, strides=strides, padding=padding)
        return [pooled.astype(codes.dtype), least.reshape(()), most.reshape(())]

    return kernel


def quantized_pool_shape(
    codes: TensorInfo, *_: TensorInfo, ksize: Sequence[int], strides: Sequence[int], padding: str
) -> list[PartialShape]:
    return _with_range(pool_shape(codes, ksize=ksize, strides=strides, padding=padding))


define("QuantizedMaxPool", kernel=_pooling(max_pool), shape=quantized_pool_shape)
define("QuantizedAvgPool", kernel=_pooling(average_pool), shape=quantized_pool_shape)


def quantized_reshape(g: Builder, codes: SSAValue, shape: SSAValue, *ends: SSAValue) -> list[SSAValue]:
    return [g.Reshape(codes, shape), *(g.Reshape(end, g.constant([])) for end in ends)]


define("QuantizedReshape", decomposition=quantized_reshape)


def quantized_concat(axis: Array, *inputs: Array, N: int) -> list[Any]:
    """Every part is converted to a range that holds them all."""
    parts = inputs[:N]
    require(scalar(axis) >= 0, "the axis is negative")
    sources = [*map(QuantizedRange.of, parts, inputs[N : 2 * N], inputs[2 * N :])]
    low, high = np.min([np.float32(0), *(s.low for s in sources)]), np.max([s.high for s in sources])
    if sources[0].least < 0:
        high = np.maximum(-low, np.abs(high))
        low = -high
    target = QuantizedRange(low, high, parts[0].dtype)
    converted = [
        codes if source == target else target.quantize(source.dequantize(codes))
        for codes, source in zip(parts, sources, strict=True)
    ]
    return [np.concatenate(converted, scalar(axis)), low, high]


def quantized_concat_shape(axis: TensorInfo, *inputs: TensorInfo, N: int) -> list[Any]:
    return [*infer("Concat", [axis, *inputs[:N]], {"N": N}), (), ()]


define("QuantizedConcat", kernel=quantized_concat, shape=quantized_concat_shape)
