"""XLA's own ops, as jax2tf emits them. TensorFlow runs them only when it compiles, so none of them folds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.forwarding import identity, identity_shape
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.messages import parse_message
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, sizes, vector
from tfg_dialect.semantics.ops.kernel_support.text import raw
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, REALS
from tfg_dialect.semantics.ops.shape_support.common_rules import all_alike, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, unknown_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["pad_and_dilate", "parse_numbers"]


def parse_numbers(kind: str, attribute: str) -> Proto:
    return parse_message(f"xla.{kind}DimensionNumbers", raw(attribute))


define(
    "XlaSharding",
    "XlaOptimizationBarrier",
    kernel=identity,
    exact=True,
    cpu_refuses=always,
    shape=identity_shape,
)


def pad_and_dilate(x: Array, fill: Array, margins: Sequence[Sequence[int]]) -> Array:
    """For each axis, how much goes before, after and between the elements. A negative margin cuts."""
    require(len(margins) == x.ndim, f"expected paddings for {x.ndim} axes")
    shape = [
        before + after + n + between * max(n - 1, 0)
        for n, (before, after, between) in zip(x.shape, margins, strict=True)
    ]
    require(min([*shape, *(between for _, _, between in margins)], default=0) >= 0, "a size is negative")
    limit_elements(shape)
    padded, sources, targets = np.full(shape, fill, x.dtype), [], []
    for length, size, (before, _, between) in zip(x.shape, shape, margins, strict=True):
        step = between + 1
        kept = range(length)[max(-(before // step), 0) : max(-((before - size) // step), 0)]
        sources.append(slice(kept.start, kept.stop))
        targets.append(
            slice(before + kept.start * step, before + kept.stop * step, step) if kept else slice(0)
        )
    padded[(*targets, ...)] = x[(*sources, ...)]
    return padded


def pad(x: Array, fill: Array, before: Array, after: Array, between: Array) -> Array:
    require(fill.ndim == 0, "the padding value must be a scalar")
    return pad_and_dilate(x, fill, list(zip(vector(before), vector(after), vector(between), strict=True)))


def pad_shape(x: TensorInfo, fill: TensorInfo, *margins: TensorInfo) -> PartialShape:
    if x.shape is None:
        return None
    known = [margin.integers for margin in margins if margin.integers is not None]
    if len(known) < len(margins):
        return unknown_dims(len(x.shape))
    return tuple(
        before + after + n + between * max(n - 1, 0) if isinstance(n, int) else None
        for n, before, after, between in zip(x.shape, *known, strict=True)
    )


define("XlaPad", kernel=pad, exact=True, cpu_refuses=always, shape=pad_shape)


def _window(shape: Sequence[int], starts: Array, lengths: Sequence[int]) -> tuple[Any, ...]:
    """A window that would stick out is moved inside."""
    require(len(vector(starts)) == len(lengths) == len(shape), f"expected {len(shape)} starts and sizes")
    require(
        all(0 <= n <= size for n, size in zip(lengths, shape, strict=True)), f"{lengths} does not fit {shape}"
    )
    inside = [
        min(max(start, 0), size - n) for start, n, size in zip(vector(starts), lengths, shape, strict=True)
    ]
    return (*(slice(start, start + n) for start, n in zip(inside, lengths, strict=True)), ...)


def dynamic_slice(x: Array, starts: Array, lengths: Array) -> Array:
    return x[_window(x.shape, starts, vector(lengths))]


def dynamic_slice_shape(x: TensorInfo, starts: TensorInfo, lengths: TensorInfo) -> SymbolicShape:
    return lengths.as_shape()


define(
    "XlaDynamicSlice",
    kernel=dynamic_slice,
    exact=True,
    cpu_refuses=always,
    shape=dynamic_slice_shape,
)


def dynamic_update_slice(x: Array, update: Array, starts: Array) -> Array:
    limit_elements(x.shape)
    result = x.copy()
    result[_window(x.shape, starts, update.shape)] = update
    return result


define(
    "XlaDynamicUpdateSlice",
    kernel=dynamic_update_slice,
    exact=True,
    cpu_refuses=always,
    shape=like_first_input,
)


def _gathered_axes(numbers: Proto, batch: Sequence[Any], window: Sequence[Any]) -> tuple[Any, ...]:
    """Interleaves the axes of the indices with those of a slice that are not collapsed."""
    if getattr(numbers, "operand_batching_dims", None):
        raise Unsupported("batching axes are not implemented")
    kept = [size for axis, size in enumerate(window) if axis not in numbers.collapsed_slice_dims]
    rank, places = len(batch) + len(kept), list(numbers.offset_dims)
    require(
        len(places) == len(kept) and places == [i for i in range(rank) if i in places],
        "offset_dims must be sorted and in range, with one entry for each axis that is not collapsed",
    )
    from_window, from_batch = iter(kept), iter(batch)
    return tuple(next(from_window if axis in places else from_batch) for axis in range(rank))


def gather(x: Array, starts: Array, lengths: Array, *, dimension_numbers: str) -> Array:
    numbers, window = parse_numbers("Gather", dimension_numbers), sizes(lengths)
    _window(x.shape, np.zeros(x.ndim, int), window)
    collapsed, mapped = (
        distinct_axes(axes, x.ndim) for axes in (numbers.collapsed_slice_dims, numbers.start_index_map)
    )
    require(all(window[axis] == 1 for axis in collapsed), "a collapsed axis must have a size of 1")
    points = (
        starts[..., None]
        if numbers.index_vector_dim == starts.ndim
        else np.moveaxis(starts, numbers.index_vector_dim, -1)
    )
    require(points.shape[-1] == len(mapped), f"an index must have {len(mapped)} coordinates")
    batch = points.shape[:-1]
    limit_elements([*filter(None, batch + window)])
    index = [offsets[(None,) * len(batch)] for offsets in np.indices(window, sparse=True)]
    for column, axis in enumerate(mapped):
        inside = np.clip(points[..., column].astype(np.int64), 0, x.shape[axis] - window[axis])
        index[axis] = index[axis] + inside.reshape(batch + (1,) * x.ndim)
    slices = np.broadcast_to(x[(*index, ...)], batch + window)
    order = _gathered_axes(numbers, range(len(batch)), range(len(batch), slices.ndim))
    return slices.transpose([*order, *(len(batch) + axis for axis in collapsed)]).reshape(
        _gathered_axes(numbers, batch, window)
    )


def gather_shape(
    x: TensorInfo, starts: TensorInfo, lengths: TensorInfo, *, dimension_numbers: str
) -> SymbolicShape:
    numbers, window = parse_numbers("Gather", dimension_numbers), lengths.as_shape()
    if starts.shape is None or window is None:
        return None
    return _gathered_axes(
        numbers, [n for axis, n in enumerate(starts.shape) if axis != numbers.index_vector_dim], window
    )


define("XlaGather", kernel=gather, exact=True, cpu_refuses=always, shape=gather_shape)


def sort(keys: Array, *values: Array) -> list[Array]:
    """Along the last axis. Floats are ordered by their sign and magnitude, so that -0 comes before 0."""
    require(keys.ndim >= 1, "the keys must have rank 1 or more")
    require_same_shape(keys, *values)
    ranks = keys
    if keys.dtype in FLOATS:
        bits = keys.view(f"i{keys.itemsize}")
        ranks = np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
    order = np.argsort(ranks, kind="stable")
    return [np.take_along_axis(x, order, -1) for x in (keys, *values)]


def sort_shape(*inputs: TensorInfo) -> list[SymbolicShape]:
    return [all_alike(*inputs)] * len(inputs)


define(
    "XlaSort",
    "XlaKeyValueSort",
    kernel=sort,
    types=REALS,
    exact=True,
    cpu_refuses=always,
    shape=sort_shape,
)


def align_ranks(x: Array, y: Array, axes: Array) -> list[Array]:
    """`axes` says which axes of the operand of higher rank those of the other stand for."""
    low, high = sorted((x, y), key=np.ndim)
    if not axes.size:
        require(low.ndim in (0, high.ndim), "operands of different ranks need axes")
        return [x, y]
    places = distinct_axes(vector(axes), high.ndim)
    require(len(places) == low.ndim and (axes >= 0).all(), f"expected {low.ndim} axes")
    shape = [low.shape[places.index(axis)] if axis in places else 1 for axis in range(high.ndim)]
    return [x.reshape(shape), y] if x.ndim < y.ndim else [x, y.reshape(shape)]


def align_ranks_shape(x: TensorInfo, y: TensorInfo, axes: TensorInfo) -> list[PartialShape]:
    if axes.size == 0:
        return [x.shape, y.shape]
    if x.shape is None or y.shape is None or axes.size is None:
        return [None, None]
    return (
        [unknown_dims(len(y.shape)), y.shape]
        if len(x.shape) < len(y.shape)
        else [x.shape, unknown_dims(len(x.shape))]
    )


define("XlaBroadcastHelper", kernel=align_ranks, exact=True, cpu_refuses=always, shape=align_ranks_shape)
