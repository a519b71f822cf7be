"""Rounding as C's `round` does it. NumPy's sends a half to the even neighbour."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["round_half_away"]


def round_half_away(x: Array | np.floating[Any]) -> Array:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)
