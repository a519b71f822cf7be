"""Ops that count how often each number occurs, in all values or in each row."""

from __future__ import annotations

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.ragged import row_numbers
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, flat, put_rows
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__: list[str] = []


def _amounts(weights: Value, count: Size) -> Value:
    """Without weights each value counts once. Whether there are any may show only when the graph runs."""
    ones = ox.full([count], 1, weights.dtype)
    if 0 in weights.shape:
        return ones
    if ox.are_known(weights.shape):
        return flat(weights)
    return ox.slice_axis(ox.concatenate([flat(weights), ones], 0), 0, 0, count)


def _count(
    values: Value, size: Value, weights: Value, is_binary: bool, rows: tuple[Value, Size] | None = None
) -> Value:
    """`rows` has the row of each value, and how many there are. Values beyond the bins go to a spare one."""
    width = ox.elements_of(size)[0]
    places, sizes = op.Min(ox.int64(values), width), [width + 1]
    if rows is not None:
        places, sizes = places + rows[0] * (width + 1), [rows[1], width + 1]
    places, bins = flat(places), ox.full([ox.product(sizes)], 0, weights.dtype)
    if is_binary:
        bins = put_rows(bins, places, ox.full(places.sizes, 1, weights.dtype))
    else:
        bins = combine_rows("add", bins, places, _amounts(weights, places.size(0)))
    return ox.slice_axis(ox.reshape(bins, sizes), -1, 0, -1)


onnx_rule("Bincount")(lambda values, size, weights: _count(values, size, weights, False))


@onnx_rule("DenseBincount")
def dense_bincount(values: Value, size: Value, weights: Value, *, binary_output: bool) -> Value:
    rows = (ox.positions(values, 0), values.size(0)) if values.rank == 2 else None
    return _count(values, size, weights, binary_output, rows)


@onnx_rule("SparseBincount")
def sparse_bincount(
    indices: Value, values: Value, shape: Value, size: Value, weights: Value, *, binary_output: bool
) -> Value:
    height, *others = ox.elements_of(shape)
    return _count(
        values, size, weights, binary_output, (ox.pick(indices, ..., 0), height) if others else None
    )


@onnx_rule("RaggedBincount")
def ragged_bincount(
    splits: Value, values: Value, size: Value, weights: Value, *, binary_output: bool
) -> Value:
    values = flat(values)
    return _count(
        values, size, weights, binary_output, (row_numbers(splits, values.size(0)), splits.size(0) - 1)
    )
