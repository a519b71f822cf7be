"""Ops that make a tensor from a recipe. Where all elements are equal, the result is a broadcast view."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.ranges import range_length
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.operands import scalar, sizes, zeros
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import BOOL, FLOATS, INDICES, NUMBERS, WIDE_FLOATS
from tfg_dialect.semantics.kernels.values import Array, TensorList

__all__: list[str] = []


@kernel("Fill", exact=True)
def fill(dims: Array, value: Array) -> Array:
    require(value.shape in ((), (1,)), f"expected a scalar, not shape {value.shape}")
    return np.broadcast_to(value.reshape(()), sizes(dims))


@kernel("ZerosLike", exact=True, takes_handles=True)
def zeros_like(x: Any) -> Any:
    if isinstance(x, TensorList):
        return replace(x, items=tuple(None if item is None else zeros_like(item) for item in x.items))
    require(isinstance(x, np.ndarray), "a resource has no zero")
    return np.broadcast_to(zeros((), x.dtype), x.shape)


@kernel("OnesLike", types=NUMBERS | BOOL, exact=True)
def ones_like(x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


@kernel("BroadcastTo", exact=True)
def broadcast_to(x: Array, shape: Array) -> Array:
    return np.broadcast_to(x, sizes(shape))


@kernel("Range", types=FLOATS | INDICES)
def range_of(start: Array, limit: Array, delta: Array) -> Array:
    first, last, step = (x.reshape(()) for x in (start, limit, delta))
    count = range_length(first, last, step)
    if start.dtype in INDICES:
        return first + np.arange(count, dtype=start.dtype) * step
    return arithmetic(lambda a, d: a + np.arange(count).astype(a.dtype) * d)(first, step)


@kernel("LinSpace", types=WIDE_FLOATS)
@arithmetic
def lin_space(start: Array, stop: Array, num: Array) -> Array:
    require(scalar(num) > 0, "the count must be positive")
    return np.linspace(scalar(start), scalar(stop), scalar(num)).astype(start.dtype)


@kernel("OneHot", exact=True)
def one_hot(indices: Array, depth: Array, on: Array, off: Array, *, axis: int = -1) -> Array:
    require(on.ndim == off.ndim == 0, "the on and off values must be scalars")
    require(scalar(depth) >= 0 and -1 <= axis <= indices.ndim, "the depth or the axis is out of range")
    return np.moveaxis(np.where(indices[..., None] == np.arange(scalar(depth)), on, off), -1, axis)
