"""Ops that read at given indices. Where TensorFlow fails on an index out of range, they read the nearest element."""

from __future__ import annotations

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.gathering import require_strict
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import (
    as_index,
    move_axis,
    take_in_batches,
    take_known,
)
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Gather")
def gather(x: Value, indices: Value) -> Value:
    return _take(x, indices, 0)


def _take(x: Value, indices: Value, axis: int) -> Value:
    require(x.size, "cannot gather from an empty tensor")
    if indices.known is not None:
        require_in_range(indices.known, x.shape[axis])
        return take_known(x, indices.known, axis)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    if indices.size == 1:
        starts = [hlo.reshape(as_index(indices), ()) if i == axis else 0 for i in range(x.rank)]
        taken = hlo.dynamic_slice(x, starts, (*before, 1, *after))
    else:
        taken = hlo.take(x, as_index(indices), axis)
    return hlo.reshape(taken, (*before, *indices.shape, *after))


@lowering("GatherV2")
def gather_v2(x: Value, indices: Value, axis: Value, *, batch_dims: int) -> Value:
    at = positive_axis(axis.integers()[0], x.rank)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not batch:
        return _take(x, indices, at)
    taken = take_in_batches(move_axis(x, at, batch), indices, batch)
    end = indices.rank + at - batch
    return hlo.transpose(
        taken,
        [*range(batch), *range(indices.rank, end), *range(batch, indices.rank), *range(end, taken.rank)],
    )


@lowering("GatherNd")
def gather_nd(x: Value, indices: Value, *, bad_indices_policy: str, result: StaticType) -> Value:
    require_strict(bad_indices_policy)
    require(x.size, "cannot gather from an empty tensor")
    depth = indices.shape[-1]
    if not depth:
        return hlo.broadcast_to(x, result.shape)
    return hlo.gather(
        x,
        as_index(indices),
        (*[1] * depth, *x.shape[depth:]),
        offset_dims=range(indices.rank - 1, result.rank),
        collapsed_slice_dims=range(depth),
        start_index_map=range(depth),
    )
