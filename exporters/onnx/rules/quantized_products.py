"""TensorFlow 1's quantized products, from 8-bit operands to 32-bit results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.contractions import matrix_transpose
from tfg_dialect.exporters.onnx.rules.quantized_ranges import CodeRange, quotient
from tfg_dialect.exporters.onnx.rules.window_geometry import margins_of, padded, pads_attribute
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.geometry.windows import windows

__all__: list[str] = []


class _Factor(NamedTuple):
    """It stands for `codes - zero`. Both are uint8."""

    codes: Value
    zero: Value

    def ones(self) -> _Factor:
        return _Factor(ox.full(self.codes.sizes, 1, DType.UINT8), ox.constant(0, DType.UINT8))


def _code_of_zero(source: CodeRange) -> Value:
    return ox.cast(source.code_of(0), DType.INT32)


def _ranges(x: Value, y: Value, ends: Sequence[Value], result: ResultType) -> tuple[CodeRange, CodeRange]:
    if (x.dtype, y.dtype, result.dtype) != (DType.UINT8, DType.UINT8, DType.INT32):
        raise Unsupported("it is implemented only from quint8 to qint32")
    return CodeRange.of(x, *ends[:2]), CodeRange.of(y, *ends[2:])


def _with_range(codes: Value, ranges: Sequence[CodeRange]) -> list[Value]:
    left_step, right_step = (quotient(source.width, source.steps) for source in ranges)
    reach = left_step * right_step * 2**31
    return [codes, -reach, reach]


def _product(
    multiply: Callable[[_Factor, _Factor], Value], x: Value, y: Value, ranges: Sequence[CodeRange]
) -> Value:
    """ONNX's zero points are codes. What a range without zero has beyond that is multiplied out separately."""

    def split(codes: Value, source: CodeRange) -> tuple[_Factor, Value]:
        nearest = op.Min(op.Max(zero := _code_of_zero(source), 0), source.steps)
        return _Factor(codes, ox.cast(nearest, DType.UINT8)), nearest - zero

    (left, left_rest), (right, right_rest) = map(split, (x, y), ranges)

    def in_full() -> Value:
        terms = (
            multiply(left, right.ones()) * right_rest,
            multiply(left.ones(), right) * left_rest,
            multiply(left.ones(), right.ones()) * (left_rest * right_rest),
        )
        return sum(terms, multiply(left, right))

    hold_zero = ox.equal(left_rest, 0) & ox.equal(right_rest, 0)
    return ox.cond(hold_zero, lambda: [multiply(left, right)], lambda: [in_full()])[0]


@onnx_rule("QuantizedMatMul")
def mat_mul(
    a: Value, b: Value, *ends: Value, transpose_a: bool, transpose_b: bool, result: ResultType
) -> list[Value]:
    def multiply(left: _Factor, right: _Factor) -> Value:
        return op.MatMulInteger(left.codes, right.codes, left.zero, right.zero)

    ranges = _ranges(a, b, ends, result)
    a, b = matrix_transpose(a) if transpose_a else a, matrix_transpose(b) if transpose_b else b
    return _with_range(_product(multiply, a, b, ranges), ranges)


@onnx_rule("QuantizedConv2D")
def convolve(
    x: Value,
    filters: Value,
    *ends: Value,
    strides: Sequence[int],
    padding: str,
    dilations: Sequence[int],
    result: ResultType,
) -> list[Value]:
    require(set(dilations) == {1}, "dilation is not supported")
    ranges = _ranges(x, filters, ends, result)
    axes = windows([filters.known_size(0), filters.known_size(1)], strides, padding, "NHWC")
    margins = [*map(margins_of, x.sizes[1:3], axes)]

    def multiply(image: _Factor, weights: _Factor) -> Value:
        pads = pads_attribute(margins)
        codes = image.codes if pads else padded(image.codes, margins, image.zero)
        return op.ConvInteger(
            codes, weights.codes, image.zero, weights.zero, strides=strides[1:3], pads=pads or [0] * 4
        )

    product = _product(multiply, ox.channels_first(x), ox.transpose(filters, [3, 2, 0, 1]), ranges)
    return _with_range(ox.channels_last(product), ranges)


@onnx_rule("QuantizedMul")
def multiply_elements(x: Value, y: Value, *ends: Value, result: ResultType) -> list[Value]:
    ranges = _ranges(x, y, ends, result)
    left, right = (
        ox.cast(codes, DType.INT32) - _code_of_zero(source)
        for codes, source in zip((x, y), ranges, strict=True)
    )
    return _with_range(left * right, ranges)
