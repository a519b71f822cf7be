"""Reductions, running totals and segment sums."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.axes import channel_axis, distinct_axes, positive_axis
from tfg_dialect.semantics.kernels.float_mode import arithmetic
from tfg_dialect.semantics.kernels.operands import scalar, vector, zeros
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import BOOL, INTEGERS, NUMBERS, REALS
from tfg_dialect.semantics.kernels.values import Array

__all__ = ["lowest"]


def lowest(dtype: np.dtype[Any]) -> Any:
    """The least finite value of a type."""
    return np.iinfo(dtype).min if dtype in INTEGERS else np.nextafter(dtype.type(-np.inf), dtype.type(0))


def _reduction(reducer: Callable[[Array, tuple[int, ...]], Any]) -> Callable[..., Array]:
    def reduce_axes(x: Array, axes: Array, *, keep_dims: bool = False) -> Array:
        dropped = distinct_axes(axes.ravel().tolist(), x.ndim)
        # With nothing to combine there is no arithmetic: minus zero and subnormals survive.
        if all(x.shape[axis] == 1 for axis in dropped):
            result = x.squeeze(dropped)
        else:
            result = arithmetic(lambda wide: reducer(wide, dropped))(x)
        return np.expand_dims(result, dropped) if keep_dims else result

    return reduce_axes


def _sum(x: Array, axes: tuple[int, ...]) -> Array:
    """Along an outer axis NumPy adds one by one, which in float32 drifts on long axes."""
    return np.asarray(x.sum(axes, np.float64 if x.dtype == np.float32 else x.dtype)).astype(x.dtype)


def _mean(x: Array, axes: tuple[int, ...]) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if x.dtype not in INTEGERS:
        return _sum(x, axes) / (count if x.dtype.kind == "f" else max(count, 1))
    # NumPy sums integers in 64 bits, as TensorFlow does for a mean.
    total, count = x.sum(axes), max(count, 1)
    return ((total - np.fmod(total, count)) // count).astype(x.dtype)


def _max(x: Array, axes: tuple[int, ...]) -> Array:
    return x.max(axes, initial=np.iinfo(x.dtype).min if x.dtype in INTEGERS else -np.inf)


def _min(x: Array, axes: tuple[int, ...]) -> Array:
    return x.min(axes, initial=np.iinfo(x.dtype).max if x.dtype in INTEGERS else np.inf)


kernel("Sum", types=NUMBERS)(_reduction(_sum))
kernel("Mean", types=NUMBERS)(_reduction(_mean))
kernel("Prod", types=NUMBERS)(_reduction(lambda x, axes: x.prod(axes, x.dtype)))
# Not exact: which of two zeros wins depends on the order.
kernel("Max", types=REALS)(_reduction(_max))
kernel("Min", types=REALS)(_reduction(_min))
kernel("All", types=BOOL, exact=True)(_reduction(np.all))
kernel("Any", types=BOOL, exact=True)(_reduction(np.any))


@kernel("BiasAddGrad", types=NUMBERS)
@arithmetic
def bias_add_grad(gradient: Array, *, data_format: str = "NHWC") -> Array:
    require(gradient.ndim >= 2, "the gradient must have two axes or more")
    kept = channel_axis(data_format, gradient.ndim)
    return _sum(gradient, tuple(axis for axis in range(gradient.ndim) if axis != kept))


def _scan(ufunc: np.ufunc) -> Callable[..., Array]:
    @arithmetic
    def scan(x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False) -> Array:
        along = positive_axis(scalar(axis), x.ndim)
        order = slice(None, None, -1 if reverse else 1)
        rows = np.moveaxis(x, along, 0)[order]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], ufunc.identity), rows[:-1]])
        return np.moveaxis(ufunc.accumulate(rows, 0, x.dtype)[order], 0, along)

    return scan


kernel("Cumsum", types=NUMBERS)(_scan(np.add))
kernel("Cumprod", types=NUMBERS)(_scan(np.multiply))


@kernel("UnsortedSegmentSum", types=NUMBERS)
@arithmetic
def unsorted_segment_sum(x: Array, ids: Array, count: Array) -> Array:
    """Rows with a negative id are dropped."""
    require(x.shape[: ids.ndim] == ids.shape, f"ids {ids.shape} do not fit {x.shape}")
    totals = zeros((scalar(count), *x.shape[ids.ndim :]), x.dtype)
    np.add.at(totals, ids[ids >= 0], x[ids >= 0])
    return totals


@kernel("SegmentSum", types=NUMBERS)
def segment_sum(x: Array, ids: Array) -> Array:
    order = vector(ids)
    require(order == sorted(order) and (ids >= 0).all(), "the ids must be sorted and not negative")
    return unsorted_segment_sum(x, ids, np.array(max(order, default=-1) + 1))
