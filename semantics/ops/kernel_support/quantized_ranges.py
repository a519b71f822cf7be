"""How integer codes stand for the floats of a range. The range is moved so that zero has a code of its own.

TensorFlow has each conversion twice: in float32 for whole tensors, and in float64 for single numbers.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.operands import single

__all__ = ["QuantizedRange", "along_axis"]


def along_axis(bound: Array, x: Array, axis: int) -> Array:
    """One end of a range, shaped to broadcast with `x`. There is one for each slice, unless `axis` is -1."""
    if axis == -1:
        return np.array(single(bound), bound.dtype)
    require(
        0 <= axis < x.ndim and bound.shape == (x.shape[axis],),
        f"a range does not fit axis {axis} of {x.shape}",
    )
    return bound.reshape(-1, *[1] * (x.ndim - 1 - axis))


class QuantizedRange(NamedTuple):
    """`low` and `high` are float32 scalars."""

    low: Any
    high: Any
    dtype: np.dtype[Any]

    @staticmethod
    def of(codes: Array, low: Array, high: Array) -> QuantizedRange:
        return QuantizedRange(np.float32(single(low)), np.float32(single(high)), codes.dtype)

    @property
    def least(self) -> int:
        return np.iinfo(self.dtype).min

    @property
    def steps(self) -> np.float64:
        return np.float64(np.iinfo(self.dtype).max - self.least)

    @property
    def _padded_width(self) -> np.float64:
        """One step more than the range. Going by it decides ties as TensorFlow does."""
        return (self.high - self.low) * ((self.steps + 1) / self.steps)

    def clamp(self, codes: Array) -> Array:
        if np.isnan(codes).any():
            raise Unsupported("the quantized value of NaN differs between platforms")
        return np.clip(np.asarray(codes, np.float64), self.least, self.least + self.steps).astype(self.dtype)

    def quantize(self, x: Array) -> Array:
        scale = np.float32(0 if self.low == self.high else self.steps / (self.high - self.low))
        codes = round_half_away(x * scale) - (round_half_away(self.low * scale) - np.float32(self.least))
        return self.clamp(np.minimum(codes, np.nextafter(np.float32(2**31), np.float32(0))))

    def dequantize(self, codes: Array) -> Array:
        step = np.float32((self.high - self.low) / self.steps)
        low = self.low if self.low == self.high else round_half_away(self.low / step) * step
        return (low - np.float32(self.least) * step) + codes.astype(np.float32) * step

    def code_of(self, x: Any) -> Array:
        """It is a whole float64, and may lie beyond the codes of the type."""
        scale = 0 if self.low == self.high else (self.steps + 1) / self._padded_width
        return round_half_away(np.float64(x) * scale) - round_half_away(self.low * scale) + self.least

    def value_of(self, code: Any) -> Any:
        step = self._padded_width / (self.steps + 1)
        low = self.low if step == 0 else round_half_away(self.low / np.float32(step)) * np.float32(step)
        return np.float32(low + (np.float64(code) - self.least) * step)
