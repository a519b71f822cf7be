"""Ops that take elements by their indices or by a mask."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.geometry.axes import positive_axis

__all__ = ["as_indices", "positions_where"]


def as_indices(indices: Value) -> Value:
    return indices if indices.dtype == DType.INT32 else ox.cast(indices, DType.INT64)


onnx_rule("Gather")(lambda x, indices: op.Gather(x, as_indices(indices)))


@onnx_rule("GatherV2")
def gather(x: Value, indices: Value, axis: Value, *, batch_dims: int) -> Value:
    along, batch = (
        positive_axis(axis.integers()[0], x.rank),
        batch_dims + (indices.rank if batch_dims < 0 else 0),
    )
    if not batch:
        if x.elements is not None and indices.known is not None and indices.rank <= 1 and indices.known.size:
            picked = [x.elements[index] for index in indices.integers()]
            return ox.from_elements(picked, x.dtype, is_scalar=not indices.rank)
        return op.Gather(x, as_indices(indices), axis=along)
    # The batch and the axis become one axis, on which each batch has its own offset.
    moved, count = ox.move_axis(x, along, batch), ox.product(x.sizes[:batch])
    rows = ox.reshape(moved, [count * x.size(along), *moved.sizes[batch + 1 :]])
    offsets = ox.reshape(ox.arange(count) * x.size(along), [*x.sizes[:batch], *[1] * (indices.rank - batch)])
    found = op.Gather(rows, ox.cast(indices, DType.INT64) + offsets)
    skipped = range(indices.rank, indices.rank + along - batch)
    order = [*range(batch), *skipped, *range(batch, indices.rank), *range(skipped.stop, found.rank)]
    return ox.transpose(found, order)


@onnx_rule("GatherNd")
def gather_nd(x: Value, indices: Value) -> Value:
    depth = indices.known_size(-1)
    if depth == 0:
        return ox.broadcast_to(x, [*indices.sizes[:-1], *x.sizes])
    if depth == 1:
        return op.Gather(x, as_indices(ox.squeeze(indices, -1)))
    return op.GatherND(x, ox.cast(indices, DType.INT64))


def positions_where(mask: Value) -> Value:
    """A row of coordinates for each element that is true."""
    if not mask.rank:
        return ox.full([ox.cast(mask, DType.INT64), 0], 0, DType.INT64)
    return ox.transpose(op.NonZero(mask), [1, 0])


onnx_rule("Where")(lambda x: positions_where(x if x.dtype == DType.BOOL else ~ox.equal(x, 0)))


@onnx_rule("DynamicPartition")
def partition(x: Value, partitions: Value, *, num_partitions: int) -> list[Value]:
    rows = ox.reshape(x, [ox.product(partitions.sizes), *x.sizes[partitions.rank :]])
    numbers = ox.reshape(partitions, [-1])
    return [ox.compress(rows, ox.equal(numbers, number)) for number in range(num_partitions)]
