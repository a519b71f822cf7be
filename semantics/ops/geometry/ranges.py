"""The length of a Range."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require

__all__ = ["range_length"]


def range_length(start: Any, limit: Any, delta: Any) -> int:
    """From integers or NumPy scalars. Floats divide in their own precision, which can add an element."""
    require(
        delta != 0 and (start <= limit if delta > 0 else start >= limit),
        f"cannot count from {start} to {limit} in steps of {delta}",
    )
    if np.asarray(start).dtype.kind in "iu":
        return -((int(start) - int(limit)) // int(delta))
    with np.errstate(all="ignore"):
        count = float(np.ceil(np.abs((limit - start) / delta)))
    require(count < 2**63, "the range is too long")
    return int(count)
