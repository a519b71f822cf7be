"""Max and average pooling, and their gradients."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Operand, Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, least, widened
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_Sizes = Sequence[int]
_FEW_PLACES = 16
"""A window up to this size is searched place by place, since IREE has no select_and_scatter."""


class _Pool:
    """The windows over an image of a `shape`, with one for every axis, the batch and the channels too."""

    def __init__(
        self,
        shape: _Sizes,
        ksize: _Sizes,
        strides: _Sizes,
        padding: str,
        data_format: str,
        explicit_paddings: _Sizes = (),
    ) -> None:
        if "VECT" in data_format:
            raise Unsupported(f"the layout {data_format} is not implemented")
        channels = data_format.index("C")
        if (depth := ksize[channels]) > 1:
            if not math.prod(ksize) == math.prod(strides) == strides[channels] == depth:
                raise Unsupported(
                    "pooling across channels is implemented only in whole groups, and not in space too"
                )
            axes = [Window(size, size, 1, (0, 0)) for size in ksize]
        else:
            axes = windows(spatial(ksize, data_format), strides, padding, data_format, explicit_paddings)
            for axis in 0, channels:
                axes.insert(axis, Window(1, 1, 1, (0, 0)))
        self.shape, self.sizes, self.strides = tuple(shape), ksize, strides
        self.pads = [*map(Window.padding, axes, shape)]
        self.tight_pads = [*map(Window.tight_padding, axes, shape)]
        self.positions = tuple(map(Window.positions, axes, shape))

    def reduce(self, x: Value, combine: Callable[[Value, Value], Value], start: Operand) -> Value:
        return hlo.reduce_window(x, self.sizes, combine, start, self.pads, window_strides=self.strides)

    def averaged(self, totals: Value) -> Value:
        """Divides by the number of elements in each window. Padding does not count."""
        counts = np.ones((), int)
        for length, size, stride, (before, _), positions in zip(
            self.shape, self.sizes, self.strides, self.pads, self.positions, strict=True
        ):
            starts = np.arange(positions) * stride - before
            inside = np.minimum(starts + size, length) - np.maximum(starts, 0)
            counts = counts[..., None] * (inside[:1] if (inside == inside[:1]).all() else inside)
        return totals / (counts.item() if counts.size == 1 else counts)

    @property
    def places(self) -> list[tuple[int, ...]]:
        """Those within a window."""
        return [*product(*map(range, self.sizes))]

    def pads_for(self, place: _Sizes) -> list[tuple[int, int]]:
        """The padding that moves each element, when spread, to this `place` of its window."""
        return [
            (offset - before, size - 1 - offset - after)
            for offset, size, (before, after) in zip(place, self.sizes, self.tight_pads, strict=True)
        ]

    def spread(self, pooled: Value, pads: Sequence[tuple[int, int]]) -> Value:
        """Puts the elements as far apart as their windows are."""
        if pooled.shape != self.positions:
            raise Unsupported(f"the gradient does not fit an input of shape {self.shape}")
        return hlo.pad(pooled, pads, interior=[stride - 1 for stride in self.strides])


@lowering("MaxPool", "MaxPool3D")
def max_pool(
    x: Value,
    *,
    ksize: _Sizes,
    strides: _Sizes,
    padding: str,
    data_format: str,
    explicit_paddings: _Sizes = (),
) -> Value:
    pool = _Pool(x.shape, ksize, strides, padding, data_format, explicit_paddings)
    if ksize[data_format.index("C")] > 1:
        return pool.reduce(x, hlo.maximum, least(x.dtype))
    # TensorFlow's maximum starts from the least finite value, and passes over NaN.
    floor = lowest(x.dtype.numpy)
    return pool.reduce(hlo.select(x > floor, x, floor) if x.dtype.is_floating else x, hlo.maximum, floor)


@lowering("MaxPoolV2")
def max_pool_v2(x: Value, ksize: Value, strides: Value, *, padding: str, data_format: str) -> Value:
    return max_pool(
        x, ksize=ksize.integers(), strides=strides.integers(), padding=padding, data_format=data_format
    )


@lowering("AvgPool", "AvgPool3D")
@in_float32
def average_pool(x: Value, *, ksize: _Sizes, strides: _Sizes, padding: str, data_format: str) -> Value:
    pool = _Pool(x.shape, ksize, strides, padding, data_format)
    return pool.averaged(pool.reduce(x, hlo.add, 0))


def _first_maxima(x: Value, pool: _Pool) -> Value:
    """For each window, the number of the place that wins."""
    padded = hlo.pad(x, pool.pads, least(x.dtype))
    winners = hlo.full(pool.positions, 0, DType.INT32)
    for axis, (before, _) in enumerate(pool.pads):  # The search starts at the first place that is no padding.
        skipped = (
            hlo.maximum(before - hlo.iota(pool.positions, axis) * pool.strides[axis], 0) if before else 0
        )
        winners = winners * pool.sizes[axis] + skipped
    best = hlo.full(pool.positions, least(x.dtype), x.dtype)
    for number, place in enumerate(pool.places):
        steps = zip(place, pool.positions, pool.strides, strict=True)
        new = padded[tuple(slice(start, start + count * stride, stride) for start, count, stride in steps)]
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
    pool = _Pool(x.shape, ksize, strides, padding, data_format, explicit_paddings)
    if not gradient.size:
        return hlo.full(x.shape, 0, x.dtype)
    if math.prod(ksize) > _FEW_PLACES:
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
    pool, total = _Pool(x.shape, ksize, strides, padding, data_format), hlo.full(x.shape, 0, x.dtype)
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
    pool = _Pool(result.shape, ksize, strides, padding, data_format)
    if not gradient.size:
        return hlo.full(result.shape, 0, result.dtype)
    pads = [
        (size - 1 - before, size - 1 - after)
        for size, (before, after) in zip(ksize, pool.tight_pads, strict=True)
    ]
    shares = pool.spread(pool.averaged(widened(gradient)), pads)
    return hlo.convert(hlo.reduce_window(shares, ksize, hlo.add, 0), result.dtype)
