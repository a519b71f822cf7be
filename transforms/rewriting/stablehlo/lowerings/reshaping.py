"""The ops that give the same elements another shape or order."""

from __future__ import annotations

import numpy as np

from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import along, take_in_batches
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Reshape", "ExpandDims", "Squeeze")
def reshape(x: Value, *_: Value, result: StaticType) -> Value:
    return hlo.reshape(x, result.shape)


@lowering("Transpose")
def transpose(x: Value, permutation: Value) -> Value:
    return hlo.transpose(x, [axis % x.rank for axis in permutation.integers()])


@lowering("ReverseV2")
def reverse(x: Value, axes: Value) -> Value:
    return hlo.reverse(x, distinct_axes(axes.integers(), x.rank)) if x.rank else x


@lowering("Reverse")
def reverse_by_mask(x: Value, is_reversed: Value) -> Value:
    return hlo.reverse(x, np.flatnonzero(is_reversed.constant()).tolist()) if x.rank else x


@lowering("ReverseSequence")
def reverse_sequence(x: Value, lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    order = [batch_dim, seq_dim, *(axis for axis in range(x.rank) if axis not in (batch_dim, seq_dim))]
    rows = hlo.transpose(x, order)
    steps, ends = hlo.iota(rows.shape[:2], 1, lengths.dtype), lengths[:, None]
    rows = take_in_batches(rows, hlo.select(steps < ends, ends - 1 - steps, steps), 1)
    return hlo.transpose(rows, np.argsort(order).tolist())


@lowering("Roll")
def roll(x: Value, shifts: Value, axes: Value) -> Value:
    for entry, stated in enumerate(axes.integers()):
        axis = positive_axis(stated, x.rank)
        length = x.shape[axis]
        if shifts.known is None:
            start = (length - hlo.reshape(shifts, [-1])[entry] % length) % length
            starts = [start if i == axis else 0 for i in range(x.rank)]
            x = hlo.dynamic_slice(hlo.concatenate([x, x], axis), starts, x.shape)
        elif cut := -shifts.integers()[entry] % length:
            x = hlo.concatenate([along(x, axis, slice(cut, None)), along(x, axis, slice(cut))], axis)
    return x
