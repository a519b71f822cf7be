"""The gradients of pooling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, least, widened
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.pooling import FEW_PLACES, Pool
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_Sizes = Sequence[int]


def _first_maxima(x: Value, pool: Pool) -> Value:
    """For each window, the number of the place that wins."""
    winners = hlo.full(pool.positions, 0, DType.INT32)
    for axis, (before, _) in enumerate(pool.pads):  # The search starts at the first place that is no padding.
        skipped = (
            hlo.maximum(before - hlo.iota(pool.positions, axis) * pool.strides[axis], 0) if before else 0
        )
        winners = winners * pool.sizes[axis] + skipped
    best = hlo.full(pool.positions, least(x.dtype), x.dtype)
    for number, new in enumerate(pool.taps(x)):
        wins = hlo.equal(winners, number) | (new > best)
        best, winners = hlo.select(wins, new, best), hlo.select(wins, number, winners)
    return winners


@lowering("MaxPoolGrad")
@in_float32
def max_pool_gradient(
    x: Value,
    _pooled: Value,
    gradient: Value,
    *,
    ksize: _Sizes,
    strides: _Sizes,
    padding: str,
    data_format: str,
    explicit_paddings: _Sizes = (),
) -> Value:
    """The first maximum of a window gets its gradient. A NaN wins only if it is first."""
    pool = Pool(x.shape, ksize, strides, padding, data_format, explicit_paddings)
    if not gradient.size:
        return hlo.full(x.shape, 0, x.dtype)
    if math.prod(ksize) > FEW_PLACES:  # Only then, since XLA runs this op slowly and IREE lacks it.
        return hlo.select_and_scatter(x, gradient, ksize, strides, pool.pads, lambda best, new: ~(new > best))
    winners = _first_maxima(x, pool)
    shares = [
        pool.spread(hlo.select(hlo.equal(winners, number), gradient, 0), pool.pads_for(place))
        for number, place in enumerate(pool.places)
    ]
    return reduce(hlo.add, shares)


@lowering("MaxPoolGradV2")
def max_pool_gradient_v2(
    x: Value, pooled: Value, gradient: Value, ksize: Value, strides: Value, *, padding: str, data_format: str
) -> Value:
    return max_pool_gradient(
        x,
        pooled,
        gradient,
        ksize=ksize.integers(),
        strides=strides.integers(),
        padding=padding,
        data_format=data_format,
    )


@lowering("MaxPool3DGrad")
@in_float32
def max_pool_3d_gradient(
    x: Value,
    pooled: Value,
    gradient: Value,
    *,
    ksize: _Sizes,
    strides: _Sizes,
    padding: str,
    data_format: str,
) -> Value:
    """Unlike in two dimensions, every element that is close to its window's maximum gets the whole gradient."""
    pool, total = Pool(x.shape, ksize, strides, padding, data_format), hlo.full(x.shape, 0, x.dtype)
    for pads in map(pool.pads_for, pool.places) if gradient.size else ():
        is_maximum = hlo.abs(x - pool.spread(pooled, pads)) < 1e-5
        total += hlo.select(is_maximum, pool.spread(gradient, pads), 0)
    return total


@lowering("AvgPoolGrad", "AvgPool3DGrad")
def average_pool_gradient(
    _sizes: Value,
    gradient: Value,
    *,
    ksize: _Sizes,
    strides: _Sizes,
    padding: str,
    data_format: str,
    result: StaticType,
) -> Value:
    pool = Pool(result.shape, ksize, strides, padding, data_format)
    if not gradient.size:
        return hlo.full(result.shape, 0, result.dtype)
    pads = [
        (size - 1 - before, size - 1 - after)
        for size, (before, after) in zip(ksize, pool.tight_pads, strict=True)
    ]
    shares = pool.spread(pool.averaged(widened(gradient)), pads)
    return hlo.convert(hlo.reduce_window(shares, ksize, hlo.add, 0), result.dtype)
