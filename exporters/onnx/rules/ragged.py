"""Ragged tensors, which ops take as their values and a partition for each ragged axis."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import count_ids, flat, largest
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__ = ["row_numbers", "splits_of"]


def splits_of(lengths: Value) -> Value:
    """Where each row starts, and then where the last one ends."""
    return op.CumSum(ox.concatenate([ox.vector([0]), lengths], 0), 0)


def _lengths_of(splits: Value) -> Value:
    return ox.slice_axis(splits, 0, 1, None) - ox.slice_axis(splits, 0, 0, -1)


def row_numbers(splits: Value, count: Size) -> Value:
    """For each of `count` values, the row that it is in. That is how many rows have ended before it."""
    ends = count_ids(ox.slice_axis(splits, 0, 1, None), count + 1)
    return ox.slice_axis(op.CumSum(ends, 0), 0, 0, -1)


def _rows_and_positions(splits: Value) -> tuple[Value, Value]:
    """For each value, the row that it is in, and its place there."""
    count = ox.pick(splits, -1)
    rows = row_numbers(splits, count)
    return rows, ox.arange(count) - op.Gather(splits, rows)


def _nested_splits(partitions: Sequence[Value], kinds: Sequence[str]) -> list[Value]:
    """Row ids leave out the number of rows, which the partition before them has."""
    count, nested = None, list[Value]()
    for partition, kind in zip(map(ox.int64, partitions), kinds, strict=True):
        if kind == "FIRST_DIM_SIZE":
            count = ox.reshape(partition, [])
        elif kind == "ROW_SPLITS":
            count = largest(partition, 0)
            nested.append(partition)
        elif kind == "VALUE_ROWIDS" and count is not None:
            nested.append(splits_of(count_ids(partition, count)))
            count = partition.size(0)
        else:
            raise Unsupported(f"a row partition of type {kind} is not supported at this position")
    return nested


def _stated_or(stated: Size, needed: Size) -> Size:
    if isinstance(stated, int):
        return needed if stated < 0 else stated
    return ox.select(stated < 0, needed, stated)


@onnx_rule("RaggedTensorToTensor")
def to_dense(
    shape: Value, values: Value, default: Value, *partitions: Value, row_partition_types: Sequence[str]
) -> Value:
    """Finds the origin of each place, axis by axis. Padding comes from a spare row after the last."""
    nested = _nested_splits(partitions, row_partition_types)
    stated = [ox.pick(ox.int64(shape), axis) if shape.rank else -1 for axis in range(len(nested) + 1)]
    stated = [int(s.known) if isinstance(s, Value) and s.known is not None else s for s in stated]
    counts = [*(ox.greater_of(splits.size(0) - 1, 0) for splits in nested), values.size(0)]
    origins = op.Min(ox.arange(_stated_or(stated[0], counts[0])), counts[0])
    for splits, size, spare in zip(nested, stated[1:], counts[1:], strict=True):
        bounds, rows = ox.concatenate([splits, ox.vector([0, 0])], 0), ox.unsqueeze(origins, -1)
        places = op.Gather(bounds, rows) + ox.arange(_stated_or(size, largest(_lengths_of(splits), 0)))
        origins = ox.select(places < op.Gather(bounds, rows + 1), places, spare)
    padding = ox.broadcast_to(default, [1, *values.sizes[1:]])
    return op.Gather(ox.concatenate([values, padding], 0), origins)


@onnx_rule("RaggedTensorToSparse")
def to_sparse(*operands: Value) -> list[Value]:
    nested, values = [*map(ox.int64, operands[:-1])], operands[-1]
    sizes = [
        nested[0].size(0) - 1,
        *(largest(_lengths_of(splits), 0) for splits in nested),
        *values.sizes[1:],
    ]
    uniform = [
        ox.arange(ox.product(values.sizes[:axis]) + 1) * values.size(axis) for axis in range(1, values.rank)
    ]
    columns = [*_rows_and_positions(nested[0])]
    for rows, positions in map(_rows_and_positions, [*nested[1:], *uniform]):
        columns = [*(op.Gather(column, rows) for column in columns), positions]
    return [ox.stack(columns, 1), flat(values), ox.vector(sizes)]


@onnx_rule("RaggedRange")
def ragged_range(starts: Value, limits: Value, steps: Value, *, Tsplits: DType) -> list[Value]:
    dtype = starts.dtype
    starts, limits, steps = (flat(ox.int64(x) if dtype.is_integer else x) for x in (starts, limits, steps))
    if dtype.is_integer:
        lengths = (limits - starts + steps - op.Sign(steps)) / steps
    else:
        lengths = ox.cast(op.Ceil((limits - starts) / steps), DType.INT64)
    splits = splits_of(op.Max(lengths, 0))
    rows, positions = _rows_and_positions(splits)
    start, step = (op.Gather(ox.broadcast_to(x, lengths.sizes), rows) for x in (starts, steps))
    return [ox.cast(splits, Tsplits), ox.cast(start + ox.cast(positions, step.dtype) * step, dtype)]


@onnx_rule("RaggedGather")
def ragged_gather(*operands: Value) -> list[Value]:
    *nested, values, indices = operands
    found = [
        ox.arange(ox.product(indices.sizes[:axis]) + 1) * indices.size(axis)
        for axis in range(1, indices.rank)
    ]
    chosen = flat(ox.int64(indices))
    for splits in map(ox.int64, nested):
        found.append(splits_of(op.Gather(_lengths_of(splits), chosen)))
        rows, positions = _rows_and_positions(found[-1])
        chosen = op.Gather(op.Gather(splits, chosen), rows) + positions
    # A scalar index takes the outermost axis away.
    kept = found if indices.rank else found[1:]
    return [*(ox.cast(splits, nested[0].dtype) for splits in kept), op.Gather(values, chosen)]
