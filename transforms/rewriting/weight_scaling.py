"""Multiplies weights by factors, unless the product would lose more than its rounding."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["scaled_weights"]

_LARGEST_SCALE = 2.0**20
"""The scale moves from a sum to its terms, which might overflow although they would have cancelled."""
_LARGEST_HALF_SCALE = 2.0**8
_BLOCK = 2**15


def scaled_weights(weights: Array, scale: Array) -> Array | None:
    """`scale` has the rank of the weights, and broadcasts to them."""
    is_half = weights.dtype == np.float16
    if not np.abs(scale).max(initial=0) <= (_LARGEST_HALF_SCALE if is_half else _LARGEST_SCALE):
        return None
    wide = weights if weights.itemsize > 2 else weights.astype(np.float32)
    with np.errstate(all="ignore"):
        factors = scale.astype(wide.dtype)
        scaled = (wide * factors).astype(weights.dtype, copy=False)
        if ((np.abs(factors) < _tiny(factors)) & (scale != 0)).any():
            return None
        if _is_all_normal(weights) and _is_all_normal(scaled):
            return scaled
        if not np.isfinite(scaled).all():
            return None
        loses_digits = _shrinks_a_slice_away if is_half else _crosses_the_least_normal
        return None if (loses_digits(weights, scaled, scale) & (scale != 0)).any() else scaled


def _tiny(array: Array) -> float:
    """NumPy knows no limits of bfloat16, which has the range of float32."""
    return float(np.finfo(array.dtype if array.dtype.kind == "f" else np.float32).tiny)


def _is_all_normal(array: Array) -> bool:
    """Blocks that fit the processor's cache spare the copies of a large tensor that a whole comparison makes."""
    flat, tiny = array.reshape(-1), _tiny(array)
    blocks = (np.abs(flat[start : start + _BLOCK]) for start in range(0, flat.size, _BLOCK))
    return all(tiny <= block.min() and block.max() < np.inf for block in blocks)


def _crosses_the_least_normal(weights: Array, scaled: Array, _: Array) -> Array:
    """TensorFlow reads a subnormal weight as 0."""
    return (np.abs(weights) < _tiny(weights)) != (np.abs(scaled) < _tiny(weights))


def _shrinks_a_slice_away(weights: Array, scaled: Array, scale: Array) -> Array:
    """Trained float16 weights are often subnormal, which does no harm beside a much larger one."""
    shared = tuple(axis for axis, size in enumerate(scale.shape) if size == 1)
    before, after = (np.abs(w).max(shared, keepdims=True, initial=0) for w in (weights, scaled))
    return (after < 16 * _tiny(weights)) & (after < before)
