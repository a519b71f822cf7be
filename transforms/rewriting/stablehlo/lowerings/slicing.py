"""Slices. Where one starts may be known only when the graph runs, since the result's type gives its size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.geometry.strided_slice import strided_index
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import as_index
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Slice")
def slice_of(x: Value, begin: Value, size: Value, *, result: StaticType) -> Value:
    if begin.known is None:
        return _read(x, [begin[axis] for axis in range(x.rank)], result.shape)
    return _read(x, begin.integers(), result.shape)


def _read(x: Value, starts: Sequence[Value | int], sizes: Sequence[int]) -> Value:
    if x.shape == tuple(sizes):
        return x
    known = [start for start in starts if isinstance(start, int)]
    if len(known) < x.rank:
        return hlo.dynamic_slice(x, starts, sizes)
    require(
        all(0 <= at <= n - size for at, size, n in zip(known, sizes, x.shape, strict=True)),
        f"the slice is not within shape {x.shape}",
    )
    return x[tuple(slice(start, start + size) for start, size in zip(known, sizes, strict=True))]


class _Selection(NamedTuple):
    """For each axis the lowest position that a strided slice has, how many it has, and the step between them."""

    starts: list[Value | int]
    counts: list[int]
    steps: list[int]

    @property
    def spans(self) -> list[int]:
        return [(count - 1) * abs(step) + 1 for count, step in zip(self.counts, self.steps, strict=True)]

    def read(self, x: Value) -> Value:
        return _read(x, self.starts, self.spans)[tuple(slice(None, None, step) for step in self.steps)]

    def spread(self, part: Value) -> Value:
        """The box that the slice spans, with zeros between the elements of `part`."""
        part = hlo.reverse(
            hlo.reshape(part, self.counts), [axis for axis, step in enumerate(self.steps) if step < 0]
        )
        return hlo.pad(part, [(0, 0)] * part.rank, 0, [abs(step) - 1 for step in self.steps])

    def write(self, x: Value, part: Value) -> Value:
        box = self.spread(part)
        if self.spans != self.counts:
            is_written = self.spread(hlo.full(self.counts, True, DType.BOOL))
            box = hlo.select(is_written, box, _read(x, self.starts, self.spans))
        return box if box.shape == x.shape else hlo.dynamic_update_slice(x, box, self.starts)


def _selection(
    shape: Sequence[int], begin: Value, strides: Value, masks: Sequence[int], sliced: Sequence[int]
) -> _Selection:
    """The shape `sliced` of the slice, which must not be empty, stands in for its ends."""

    def position(entry: int, length: int) -> Value | int:
        if begin.known is None:
            at = as_index(begin[entry])
            return hlo.select(at < 0, at + length, at)
        number = begin.integers()[entry]
        return number + length if number < 0 else number

    entries = range(begin.size)
    selection, lengths, sizes = _Selection([], [], []), iter(shape), iter(sliced)
    for part in strided_index(len(shape), entries, entries, strides.integers(), masks):
        if part is None:
            next(sizes)
            continue
        length = next(lengths)
        if isinstance(part, slice):
            count, step = next(sizes), part.step or 1
            span = (count - 1) * abs(step) + 1
            if part.start is None or span == length:
                start = 0 if step > 0 else length - span
            else:
                start = position(part.start, length)
                start = start if step > 0 else start - (span - 1)
                # A dynamic slice is moved inside in the same way.
                start = min(max(start, 0), length - span) if isinstance(start, int) else start
        else:
            start, count, step = position(part, length), 1, 1
        selection.starts.append(start)
        selection.counts.append(count)
        selection.steps.append(step if count > 1 else 1)
    return selection


@lowering("StridedSlice")
def strided_slice(
    x: Value,
    begin: Value,
    end: Value,
    strides: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
    result: StaticType,
) -> Value:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return hlo.reshape(_selection(x.shape, begin, strides, masks, result.shape).read(x), result.shape)


@lowering("StridedSliceGrad")
def strided_slice_grad(
    shape: Value,
    begin: Value,
    end: Value,
    strides: Value,
    dy: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
    result: StaticType,
) -> Value:
    if not dy.size:
        return hlo.full(result.shape, 0, dy.dtype)
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    selection = _selection(result.shape, begin, strides, masks, dy.shape)
    box, known = selection.spread(dy), [start for start in selection.starts if isinstance(start, int)]
    if len(known) < box.rank:
        return hlo.dynamic_update_slice(hlo.full(result.shape, 0, dy.dtype), box, selection.starts)
    return hlo.pad(
        box, [(at, n - at - span) for at, span, n in zip(known, box.shape, result.shape, strict=True)]
    )


@lowering("TensorStridedSliceUpdate")
def strided_update(
    x: Value,
    begin: Value,
    end: Value,
    strides: Value,
    value: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Value:
    def bounds(vector: Value, mask: int) -> Sequence[int]:
        """Those of open ends and single positions have no bearing on the slice's shape."""
        matters = ~(mask | ellipsis_mask | new_axis_mask | shrink_axis_mask) & (2**vector.size - 1)
        return vector.integers() if matters else [0] * vector.size

    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    index = strided_index(x.rank, bounds(begin, begin_mask), bounds(end, end_mask), strides.integers(), masks)
    sliced = np.broadcast_to(False, x.shape)[*index, ...].shape
    if 0 in sliced:
        return x
    value = hlo.reshape(value, value.shape[max(value.rank - len(sliced), 0) :])
    return _selection(x.shape, begin, strides, masks, sliced).write(x, hlo.broadcast_to(value, sliced))
