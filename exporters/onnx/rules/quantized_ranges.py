"""How integer codes stand for the floats of a range that may be known only when the graph runs.

Each step has the order and the precision of TensorFlow's, since a last bit can move a result by a whole code.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.kernel_support import halfway

__all__ = [
    "CodeRange",
    "along_axis",
    "clip",
    "float32",
    "float64",
    "quotient",
    "round_half_away",
    "scale_to_reach",
]

_LAST_FLOAT_IN_INT32 = 2**31 - 128


def float32(x: Value) -> Value:
    return ox.cast(x, DType.FLOAT32)


def float64(x: Value) -> Value:
    return ox.cast(x, DType.FLOAT64)


def quotient(x: Value | float, y: Value | float) -> Value:
    """That of constants is a constant, so that a known range leaves no nodes. One of the two must be a `Value`."""
    dtype = next(operand.dtype for operand in (x, y) if isinstance(operand, Value))
    x, y = (operand if isinstance(operand, Value) else ox.constant(operand, dtype) for operand in (x, y))
    with np.errstate(all="ignore"):
        return x / y if x.known is None or y.known is None else ox.constant(x.known / y.known)


def round_half_away(x: Value) -> Value:
    """ONNX's Round sends a half to the even neighbour."""
    if x.known is not None:
        with np.errstate(all="ignore"):
            return ox.constant(halfway.round_half_away(x.known))
    whole = op.Floor(size := op.Abs(x))
    return op.Sign(x) * (whole + ox.cast(size - whole >= 0.5, x.dtype))


def clip(x: Value, low: Value, high: Value) -> Value:
    """ONNX's Clip takes only scalar ends."""
    return op.Min(op.Max(x, low), high)


def along_axis(end: Value, x: Value, axis: int) -> Value:
    """One end of a range, shaped to broadcast with `x`. There is one for each slice, unless `axis` is -1."""
    return ox.reshape(end, []) if axis == -1 else ox.unsqueeze(end, *range(1, x.rank - axis))


def scale_to_reach(code: int, end: Value) -> Value:
    """The factor that takes `end` to `code`, or the largest float if their signs differ."""
    return ox.select(end * float(code) > 0, quotient(code, end), float(np.finfo(end.dtype.numpy).max))


class CodeRange(NamedTuple):
    """It computes what the kernels' `QuantizedRange` does. `low` and `high` are float32."""

    low: Value
    high: Value
    dtype: DType

    @staticmethod
    def of(codes: Value, low: Value, high: Value) -> CodeRange:
        return CodeRange(ox.reshape(low, []), ox.reshape(high, []), codes.dtype)

    @property
    def least(self) -> int:
        return np.iinfo(self.dtype.numpy).min

    @property
    def steps(self) -> int:
        return np.iinfo(self.dtype.numpy).max - self.least

    @property
    def width(self) -> Value:
        return self.high - self.low

    @property
    def _exact_step(self) -> Value:
        """It takes one factor, since ONNX Runtime drops a product with one that is 1 in float32."""
        return float64(self.width) * ((self.steps + 1) / self.steps / (self.steps + 1))

    def _unless_empty(self, x: Value, otherwise: Value | float) -> Value:
        return ox.select(ox.equal(self.low, self.high), otherwise, x)

    def clamp(self, codes: Value) -> Value:
        exact = float64(codes) if self.dtype == DType.INT32 else codes
        return ox.cast(op.Clip(exact, self.least, self.least + self.steps), self.dtype)

    def quantize(self, x: Value) -> Value:
        scale = self._unless_empty(float32(quotient(self.steps, float64(self.width))), 0)
        codes = round_half_away(x * scale) - (round_half_away(self.low * scale) - self.least)
        return self.clamp(op.Min(codes, _LAST_FLOAT_IN_INT32) if self.dtype == DType.INT32 else codes)

    def dequantize(self, codes: Value) -> Value:
        step = float32(quotient(float64(self.width), self.steps))
        low = self._unless_empty(round_half_away(quotient(self.low, step)) * step, self.low)
        return (low - step * self.least) + float32(codes) * step

    def code_of(self, x: Value | float) -> Value:
        """It is a whole float64, and may lie beyond the codes of the type."""
        scale = self._unless_empty(quotient(1, self._exact_step), 0)
        code = round_half_away(scale * (float64(x) if isinstance(x, Value) else x))
        return code - round_half_away(float64(self.low) * scale) + self.least

    def value_of(self, code: Value | int) -> Value:
        step = self._exact_step
        low = self._unless_empty(round_half_away(quotient(self.low, float32(step))) * float32(step), self.low)
        return float32(
            float64(low) + step * ((float64(code) if isinstance(code, Value) else code) - self.least)
        )
