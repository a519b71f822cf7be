"""What "within rounding" means: which inputs it speaks of, and how far noise in the last bits moves a result."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.running.comparison import is_inexact

__all__ = ["Noise", "is_finite", "is_float", "is_moderate", "is_moderate_constant", "moderated"]

_MODERATE, _MODERATE_FLOAT16 = (1e-6, 1e6), (1 / 16, 8.0)
"""A product of several such numbers neither overflows nor underflows, in whichever order it is taken."""
_SMALLEST_EPSILON = 1e-13
_LAST_BITS = 2


def is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and is_inexact(value)


def is_finite(value: Any) -> bool:
    return not is_float(value) or bool(np.isfinite(value).all())


def moderated(x: Array) -> Array:
    """With each finite number that is not zero brought to a moderate size."""
    if not is_float(x):
        return x
    if x.dtype.kind == "c":
        result = np.empty_like(x)
        result.real, result.imag = moderated(np.real(x)), moderated(np.imag(x))
        return result
    low, high = _MODERATE_FLOAT16 if DType.from_numpy(x.dtype) is DType.FLOAT16 else _MODERATE
    wide = x.astype(np.float64)
    clipped = np.copysign(np.clip(np.abs(wide), low, high), wide)
    return np.where(np.isfinite(wide) & (wide != 0), clipped, wide).astype(x.dtype)


def is_moderate(x: Array) -> bool:
    return not is_float(x) or moderated(x).tobytes() == x.tobytes()


def is_moderate_constant(x: Array) -> bool:
    """One number may also be as small as the epsilons are that keep a divisor from zero."""
    is_epsilon = x.size == 1 and is_float(x) and _SMALLEST_EPSILON <= abs(complex(x.flat[0])) < _MODERATE[0]
    return is_moderate(x) or (is_epsilon and DType.from_numpy(x.dtype) is not DType.FLOAT16)


class Noise:
    """Disturbs the last bits of what comes out of a node, and of what goes in. `sign` turns all of it round."""

    def __init__(self, seed: int, sign: int) -> None:
        self._generator, self._sign = np.random.default_rng(seed), sign

    def on_input(self, x: Any) -> Any:
        """A small whole number stays, since an exponent or a tie must remain what it is."""
        if not is_float(x):
            return x
        is_whole = (np.real(x) % 1 == 0) & (np.imag(x) == 0) & (np.abs(x) < 0.25 / _limits(x).eps)
        return np.where(is_whole, x, self._disturbed(x, 0))

    def on_output(self, x: Any) -> Any:
        """A result that has underflowed is off by up to the smallest normal number."""
        return self._disturbed(x, 2 * float(_limits(x).tiny)) if is_float(x) else x

    def _disturbed(self, x: Array, floor: float) -> Array:
        wide: Any = x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)
        factors = self._sign * self._generator.choice([-1.0, -0.5, 0.5, 1.0], x.shape)
        relative = np.where(np.isfinite(wide), wide, 0) * float(_limits(x).eps) * _LAST_BITS
        return np.asarray(wide + factors * (relative + floor)).astype(x.dtype)


def _limits(x: Array) -> Any:
    return ml_dtypes.finfo(x.dtype)
