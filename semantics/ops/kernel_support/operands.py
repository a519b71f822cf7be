"""Reading and checking the small operands that carry axes, sizes and indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements

__all__ = [
    "pairs",
    "require_in_range",
    "require_same_shape",
    "scalar",
    "single",
    "sizes",
    "vector",
    "zeros",
]


def scalar(x: Array) -> Any:
    require(x.ndim == 0, f"expected a scalar, not shape {x.shape}")
    return x.item()


def single(x: Array) -> Any:
    """For the operands where TensorFlow also lets a vector of one element pass as a scalar."""
    require(x.size == 1, f"expected one element, not shape {x.shape}")
    return x.item()


def vector(x: Array) -> list[Any]:
    require(x.ndim == 1, f"expected a vector, not shape {x.shape}")
    return x.tolist()


def sizes(x: Array) -> tuple[int, ...]:
    require(x.ndim <= 1 and (x >= 0).all(), "a shape must be a vector of sizes")
    return tuple(x.ravel().tolist())


def pairs(x: Array, count: int) -> list[list[int]]:
    require(x.shape == (count, 2) and (x >= 0).all(), f"expected {count} pairs of sizes")
    return x.tolist()


def require_same_shape(*values: Array) -> None:
    shapes = {x.shape for x in values}
    require(len(shapes) == 1, f"shapes {sorted(shapes)} differ")


def require_in_range(indices: Array, limit: int) -> None:
    """NumPy would count a negative index from the end."""
    if indices.size:
        low, high = (indices.item(),) * 2 if indices.size == 1 else (indices.min(), indices.max())
        require(low >= 0 and high < limit, f"an index is not in [0, {limit})")


def zeros(shape: Any, dtype: np.dtype[Any]) -> Array:
    """A fresh array of zeros, or of empty strings."""
    limit_elements(shape)
    return np.full(shape, b"", object) if dtype.kind == "O" else np.zeros(shape, dtype)
