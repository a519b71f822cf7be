"""The numbers that stand for float32 weights in a smaller type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["NarrowWeights", "as_float16", "as_int8"]

_LARGEST_INT8 = 127


@dataclass(frozen=True)
class NarrowWeights:
    """The weights are about `values` as float32, times the `scales` if there are any."""

    values: Array
    scales: Array | None = None

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (0 if self.scales is None else self.scales.nbytes)

    def error(self, weights: Array) -> float:
        """The root of the sum of the squared errors."""
        errors = self.values.astype(np.float32)
        if self.scales is not None:
            errors *= self.scales
        errors -= weights
        return float(np.sqrt(np.square(errors, dtype=np.float64).sum()))


def as_float16(weights: Array) -> NarrowWeights:
    with np.errstate(over="ignore"):
        return NarrowWeights(weights.astype(np.float16))


def as_int8(weights: Array, channel_axes: Sequence[int]) -> NarrowWeights:
    """The largest weight of each channel becomes 127 or -127, and zero stays zero."""
    others = tuple(axis for axis in range(-weights.ndim, 0) if axis not in channel_axes)
    peaks = np.abs(weights).max(others, keepdims=True)
    # TensorFlow would take a subnormal scale for zero.
    scales = np.maximum(peaks / np.float32(_LARGEST_INT8), np.finfo(np.float32).tiny)
    values = np.rint(weights / scales).astype(np.int8)
    return NarrowWeights(values, scales.reshape(scales.shape[min(channel_axes) :] if channel_axes else ()))
