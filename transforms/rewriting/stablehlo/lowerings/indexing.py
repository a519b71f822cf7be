"""What the families that move elements share. It lowers no op itself."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Operand, Value

__all__ = [
    "along",
    "as_index",
    "last_writes",
    "move_axis",
    "pad_axis",
    "row_numbers",
    "scatter_rows",
    "stack",
    "take_in_batches",
    "take_known",
]


def along(x: Value, axis: int, part: slice | int | None) -> Value:
    return x[(*[slice(None)] * axis, part)]


def pad_axis(x: Value, axis: int, before: int, after: int, element: Operand = 0) -> Value:
    return hlo.pad(x, [(before, after) if i == axis else (0, 0) for i in range(x.rank)], element)


def move_axis(x: Value, source: int, target: int) -> Value:
    order = [*range(x.rank)]
    order.insert(target % x.rank, order.pop(source))
    return hlo.transpose(x, order)


def stack(parts: Sequence[Value], axis: int) -> Value:
    axis %= parts[0].rank + 1
    return hlo.concatenate([along(part, axis, None) for part in parts], axis)


def as_index(x: Value) -> Value:
    """In a signed type that has room for sizes."""
    return hlo.convert(
        x, DType.INT32 if x.dtype.numpy.itemsize < 4 or x.dtype == DType.INT32 else DType.INT64
    )


def take_known(x: Value, indices: Array, axis: int) -> Value:
    """Like `hlo.take`. Indices that step evenly, or repeat each slice, need no gather."""
    length = x.shape[axis]
    flat = np.clip(indices, 0, length - 1).astype(np.int32 if length < 2**31 else np.int64).ravel()
    step = int(flat[1] - flat[0]) if flat.size > 1 else 1
    if step > 0 and (np.diff(flat) == step).all():
        taken = along(x, axis, slice(int(flat[0]), int(flat[-1]) + 1, step))
    elif flat.size % length == 0 and (flat.reshape(length, -1) == np.arange(length)[:, None]).all():
        shape = (*x.shape[: axis + 1], flat.size // length, *x.shape[axis + 1 :])
        taken = hlo.broadcast_in_dim(x, shape, [i + (i > axis) for i in range(x.rank)])
    else:
        taken = hlo.take(x, hlo.constant(flat), axis)
    return hlo.reshape(taken, (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


def take_in_batches(x: Value, indices: Value, batch_rank: int) -> Value:
    """Takes along the first axis after the `batch_rank` axes that `x` and `indices` share."""
    count, length, row = math.prod(x.shape[:batch_rank]), x.shape[batch_rank], x.shape[batch_rank + 1 :]
    places = hlo.reshape(hlo.clamp(0, as_index(indices), length - 1), (count, -1))
    if count * length >= 2**31:
        places = hlo.convert(places, DType.INT64)
    places += hlo.iota(places.shape, 0, places.dtype) * length
    rows = hlo.take(hlo.reshape(x, (count * length, *row)), hlo.reshape(places, [-1]))
    return hlo.reshape(rows, (*indices.shape, *row))


def row_numbers(points: Value, shape: Sequence[int]) -> Value:
    """A vector of flat positions in `shape`, from a matrix of coordinates. A point outside gives -1."""
    points = as_index(points) if math.prod(shape) < 2**31 else hlo.convert(points, DType.INT64)
    if not shape:
        return hlo.full(points.shape[:1], 0, points.dtype)
    numbers = points[:, 0]
    for axis, length in enumerate(shape[1:], 1):
        at = points[:, axis]
        is_inside = (numbers >= 0) & (numbers < math.prod(shape[:axis])) & (at >= 0) & (at < length)
        numbers = hlo.select(is_inside, numbers * length + at, -1)
    return numbers


def scatter_rows(x: Value, numbers: Value, updates: Value, combine: Callable[[Value, Value], Value]) -> Value:
    """Combines the rows of `x` at a vector of `numbers` with those of `updates`."""
    if not updates.size:
        return x
    return hlo.scatter(
        x,
        numbers[:, None],
        updates,
        combine,
        update_window_dims=range(1, x.rank),
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0],
    )


def last_writes(numbers: Value, count: int) -> Value:
    """For each of `count` rows, the last place in `numbers` that names it, or else -1."""
    return scatter_rows(hlo.full([count], -1, DType.INT32), numbers, hlo.iota(numbers.shape), hlo.maximum)
