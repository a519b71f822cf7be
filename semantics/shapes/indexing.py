"""Slices and gathers. Partly known values move with the data."""

from __future__ import annotations

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.axes import positive_axis
from tfg_dialect.semantics.geometry.strided_slice import strided_index
from tfg_dialect.semantics.shapes.dims import (
    Dim,
    Element,
    PartialShape,
    Shape,
    Symbol,
    merge_dims,
    merge_shapes,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__ = ["gather"]


@shape_rule("Slice")
def slice_of(x: TensorInfo, begin: TensorInfo, size: TensorInfo) -> TensorInfo | PartialShape:
    rank = merge_dims(x.rank, begin.size, size.size)
    if isinstance(rank, Symbol):
        return None
    starts, counts = (operand.flat() or (None,) * rank for operand in (begin, size))
    dims = [
        count if count != -1 else total([length, -start]) if isinstance(start, int) else None
        for length, start, count in zip(x.dims(rank), starts, counts, strict=True)
    ]
    result, array = TensorInfo.of_shape(dims), x.array()
    if x.elements is None or array is None or begin.integers is None or result.size is None:
        return result
    return TensorInfo.of_elements(
        array[tuple(slice(i, None) for i in begin.integers)][tuple(map(slice, dims))]
    )


class _Opaque:
    """An unknown bound, where None would mean an open end."""


def _slice_length(part: slice, length: Dim) -> Element:
    bounds = part.start, part.stop, part.step
    if isinstance(length, int) and all(bound is None or isinstance(bound, int) for bound in bounds):
        return len(range(length)[part])
    whole = (part.start is None and part.stop is None and part.step in (None, 1, -1)) or (
        part.start in (None, 0) and part.stop in (None, length) and part.step == 1 and length != 0
    )
    return length if whole else None


@shape_rule("StridedSlice")
def strided_slice(
    x: TensorInfo,
    begin: TensorInfo,
    end: TensorInfo,
    strides: TensorInfo,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> TensorInfo | PartialShape:
    count = merge_dims(begin.size, end.size, strides.size)
    if x.shape is None or isinstance(count, Symbol):
        return None
    starts, stops, steps = (
        [_Opaque() if bound is None else bound for bound in operand.flat() or (None,) * count]
        for operand in (begin, end, strides)
    )
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    index = strided_index(len(x.shape), starts, stops, steps, masks)
    array = x.array() if x.elements is not None else None
    if array is not None and None not in (begin.integers, end.integers, strides.integers):
        return TensorInfo.of_elements(array[index])
    lengths, dims = iter(x.shape), []
    for part in index:
        length = 1 if part is None else next(lengths)
        if isinstance(part, slice):
            dims.append(_slice_length(part, length))
        elif part is None:
            dims.append(1)
        elif isinstance(part, int) and isinstance(length, int):
            require(-length <= part < length, f"position {part} is not within a length of {length}")
    return tuple(dims)


@shape_rule("Gather", "GatherV2")
def gather(
    x: TensorInfo, indices: TensorInfo, axis: TensorInfo | None = None, *, batch_dims: int = 0
) -> TensorInfo | Shape:
    if x.shape is None or indices.shape is None:
        return None
    batch = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
    along = 0 if axis is None else axis.integer
    if along is None:
        return unknown_dims(len(x.shape) - 1 + len(indices.shape) - batch)
    along, array = positive_axis(along, len(x.shape)), x.array()
    if x.elements and array is not None and indices.integers and not batch:
        positions = np.array(indices.array(), np.int64)
        return TensorInfo.of_elements(array.take(positions, along))
    shared = map(merge_dims, x.shape[:batch], indices.shape)
    return (*shared, *x.shape[batch:along], *indices.shape[batch:], *x.shape[along + 1 :])


@shape_rule("GatherNd")
def gather_nd(x: TensorInfo, indices: TensorInfo) -> Shape:
    if x.shape is None or indices.shape is None or isinstance(depth := indices.shape[-1], Symbol):
        return None
    return indices.shape[:-1] + x.shape[depth:]


@shape_rule("DynamicStitch", "ParallelDynamicStitch")
def dynamic_stitch(*inputs: TensorInfo) -> PartialShape:
    pieces = list(zip(inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :], strict=True))
    row = merge_shapes(
        *(x.shape[at.rank :] for at, x in pieces if x.shape is not None and at.rank is not None)
    )
    known = all(at.integers is not None for at, _ in pieces)
    count = max((i for at, _ in pieces for i in at.integers or ()), default=-1) + 1 if known else None
    return None if row is None else (count, *row)


@shape_rule("DynamicPartition")
def dynamic_partition(x: TensorInfo, partitions: TensorInfo, *, num_partitions: int) -> list[PartialShape]:
    known = x.shape is not None and partitions.rank is not None
    return [(None, *(x.shape or ())[partitions.rank :]) if known else None] * num_partitions
