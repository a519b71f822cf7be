"""Max and average pooling."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import Window, spatial, windows
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Operand, Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, least
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["FEW_PLACES", "Pool"]

_Sizes = Sequence[int]
FEW_PLACES = 16
"""A window up to this size can be searched place by place."""


class Pool:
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

    def taps(self, x: Value) -> list[Value]:
        """For each place, what every window holds there. The padding is the least value."""
        padded = hlo.pad(x, self.pads, least(x.dtype))
        spans = [count * stride for count, stride in zip(self.positions, self.strides, strict=True)]
        return [
            padded[tuple(map(slice, place, map(add, place, spans), self.strides))] for place in self.places
        ]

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
    pool = Pool(x.shape, ksize, strides, padding, data_format, explicit_paddings)
    if ksize[data_format.index("C")] > 1:
        return pool.reduce(x, hlo.maximum, least(x.dtype))
    # TensorFlow's maximum starts from the least finite value, and passes over NaN.
    floor = lowest(x.dtype.numpy)
    if not x.dtype.is_floating:
        return pool.reduce(x, hlo.maximum, floor)
    if tuple(ksize) == tuple(strides) and math.prod(ksize) <= FEW_PLACES:
        # Where windows do not overlap, a pass of its own to take out NaN would cost as much as the pooling.
        start = hlo.full(pool.positions, floor, x.dtype)
        return reduce(lambda best, new: hlo.select(new > best, new, best), pool.taps(x), start)
    return pool.reduce(hlo.select(x > floor, x, floor), hlo.maximum, floor)


@lowering("MaxPoolV2")
def max_pool_v2(x: Value, ksize: Value, strides: Value, *, padding: str, data_format: str) -> Value:
    return max_pool(
        x, ksize=ksize.integers(), strides=strides.integers(), padding=padding, data_format=data_format
    )


@lowering("AvgPool", "AvgPool3D")
@in_float32
def average_pool(x: Value, *, ksize: _Sizes, strides: _Sizes, padding: str, data_format: str) -> Value:
    pool = Pool(x.shape, ksize, strides, padding, data_format)
    return pool.averaged(pool.reduce(x, hlo.add, 0))
