"""Copies arrays without expanding a large broadcast constant."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["copy_of", "without_repeats"]

_MAX_SPELLED_BYTES = 2**26


def without_repeats(*arrays: Array) -> list[Array]:
    """Cuts the axes along which all are broadcast: spelled out, a splat may not fit in memory."""
    axes = zip(*(array.strides for array in arrays), strict=True)
    index = [slice(None if any(strides) else 1) for strides in axes]
    return [array[*index, ...] for array in arrays]


def copy_of(array: Array) -> Array:
    """The copy of a large splat is a splat too, and cannot be written to."""
    if array.nbytes <= _MAX_SPELLED_BYTES or all(array.strides):
        return array.copy()
    return np.broadcast_to(without_repeats(array)[0].copy(), array.shape)
