"""Ops on the bits of integers."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.arithmetic import is_unsigned
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []

onnx_rule("BitwiseAnd")(lambda x, y: x & y)
onnx_rule("BitwiseOr")(lambda x, y: x | y)
onnx_rule("BitwiseXor")(lambda x, y: x ^ y)
onnx_rule("Invert")(lambda x: ~x)


def _shifted(x: Value, count: Value, direction: str) -> Value:
    """ONNX shifts only unsigned numbers. TensorFlow clips the count to the width."""
    unsigned = x.dtype if is_unsigned(x) else DType[f"U{x.dtype.name}"]
    count = op.Min(op.Max(count, 0), 8 * x.dtype.numpy.itemsize - 1)
    return ox.cast(op.BitShift(ox.cast(x, unsigned), ox.cast(count, unsigned), direction=direction), x.dtype)


onnx_rule("LeftShift")(lambda x, count: _shifted(x, count, "LEFT"))


@onnx_rule("RightShift")
def right_shift(x: Value, count: Value) -> Value:
    if is_unsigned(x):
        return _shifted(x, count, "RIGHT")
    return ox.select(x < 0, -1 - _shifted(-1 - x, count, "RIGHT"), _shifted(x, count, "RIGHT"))
