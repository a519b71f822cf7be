"""Ops on the bits of integers."""

from __future__ import annotations

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.elementwise import kind_of
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("BitwiseAnd")(lambda x, y: x & y)
lowering("BitwiseOr")(lambda x, y: x | y)
lowering("BitwiseXor")(lambda x, y: x ^ y)
lowering("Invert")(lambda x: ~x)


def _shift_count(y: Value) -> Value:
    """TensorFlow takes the nearest count that is in range."""
    return hlo.clamp(0, y, 8 * y.dtype.numpy.itemsize - 1)


@lowering("LeftShift")
def left_shift(x: Value, y: Value) -> Value:
    return hlo.shift_left(x, _shift_count(y))


@lowering("RightShift")
def right_shift(x: Value, y: Value) -> Value:
    shift = hlo.shift_right_logical if kind_of(x.dtype) == "u" else hlo.shift_right_arithmetic
    return shift(x, _shift_count(y))
